"""Serves replies that are cut short, on 127.0.0.1, while a command runs:  cut_server.py http|https PEM COMMAND...

/KIND/N gets the first N bytes of that kind of reply, and then the connection ends. /KIND/length gets the length of the
whole reply. The command gets the server's origin as its last argument.
"""

import socket
import ssl
import subprocess
import sys
import threading

scheme, pem, *command = sys.argv[1:]
BODY = b'[{"name": "Manx"}]'
HEAD = b"HTTP/1.1 200 OK\r\nConnection: close\r\n"
REPLIES = {
    "plain": HEAD + b'ETag: "1"\r\nContent-Length: %d\r\n\r\n%s' % (len(BODY), BODY),
    "chunked": HEAD + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\nX-Sum: 1\r\n\r\n" % (len(BODY), BODY),
    "redirect": b"HTTP/1.1 302 Found\r\nConnection: close\r\nLocation: /plain/999\r\nContent-Length: 5\r\n\r\nmoved",
}
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(pem)
listener = socket.create_server(("127.0.0.1", 0), backlog=1024)


def serve(stream):
    try:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if scheme == "https":
            stream = context.wrap_socket(stream, server_side=True)
        _, kind, cut = stream.recv(65536).decode().split(" ")[1].split("/")
        reply = REPLIES[kind]
        stream.sendall(HEAD + b"Content-Length: 4\r\n\r\n%04d" % len(reply) if cut == "length" else reply[: int(cut)])
        # Every other TLS connection is closed in good order, and the rest are just dropped.
        if scheme == "https" and cut[-1] in "02468":
            stream.unwrap()
    except (OSError, IndexError):
        pass  # The client has hung up.
    finally:
        stream.close()


def accept():
    while True:
        threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()


threading.Thread(target=accept, daemon=True).start()
sys.exit(subprocess.run([*command, f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"]).returncode)
