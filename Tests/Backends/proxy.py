"""What the backends of this folder share. Each is started as:  NAME_backend.py PORT FOLDER INSTALLED

A backend keeps its data in FOLDER, and finds what Scripts/check-backends has made in INSTALLED. It listens on 127.0.0.1:INNER_PORT,
behind a proxy on 127.0.0.1:PORT. If FOLDER/lose exists, the next write has its effect, and then the proxy closes its connection with
no reply. FOLDER/ready is created once both listen, and FOLDER/failed if they cannot. Both end after ten minutes.
"""

import http.client
import http.server
import signal
import socket
import sys
import time
import traceback
from pathlib import Path

PORT, FOLDER, INSTALLED = int(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3])

with socket.create_server(("127.0.0.1", 0)) as free:
    INNER_PORT = free.getsockname()[1]


def serve(is_running=lambda: True):
    """Waits until the backend listens, and then forwards requests to it."""
    while True:
        try:
            socket.create_connection(("127.0.0.1", INNER_PORT)).close()
            break
        except ConnectionRefusedError:
            if not is_running():
                raise RuntimeError("The backend has ended.") from None
            time.sleep(0.05)
    proxy = http.server.ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    (FOLDER / "ready").touch()
    proxy.serve_forever()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    OF_ONE_HOP = ("connection", "content-length", "expect", "transfer-encoding")

    def forward(self):
        self.close_connection = True
        headers = {name: value for name, value in self.headers.items() if name.lower() not in self.OF_ONE_HOP}
        connection = http.client.HTTPConnection("127.0.0.1", INNER_PORT)
        connection.request(self.command, self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))) or None, headers)
        reply = connection.getresponse()
        body = reply.read()
        if self.command != "GET" and (FOLDER / "lose").exists():
            (FOLDER / "lose").unlink()
            return
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in self.OF_ONE_HOP:
                self.send_header(name, value)
        self.send_header("Content-Length", len(body))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = forward

    def log_message(self, *_):
        pass


def report_failure(*error):
    traceback.print_exception(*error)
    sys.stderr.flush()
    (FOLDER / "failed").touch()


sys.excepthook = report_failure
signal.alarm(600)
