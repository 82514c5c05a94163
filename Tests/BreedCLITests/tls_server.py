"""Serves HTTPS on 127.0.0.1 while a command runs:  tls_server.py FAULT PEM COMMAND...

The first connection meets the fault, and later ones get a feed. The command gets the URL as its last argument. The
number of connections is printed after the command's own output.
"""

import socket
import ssl
import subprocess
import sys
import threading

fault, pem, *command = sys.argv[1:]
FEED = b'[{"name": "Manx"}]'
listener = socket.create_server(("127.0.0.1", 0))
connections = 0


def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + payload


def serve_http2(stream, fault):
    reader = stream.makefile("rb")
    reader.read(24)
    stream.sendall(frame(4, 0, 0))
    while head := reader.read(9):
        reader.read(int.from_bytes(head[:3], "big"))
        if head[3] == 1:  # The request's headers.
            break
    # Status 200 and the length, in HPACK, and then the start of the body.
    start = frame(1, 4, 1, b"\x88\x5c\x02%d" % len(FEED)) + frame(0, 0, 1, FEED[:5])
    reset = frame(3, 0, 1, (2).to_bytes(4, "big"))
    stream.sendall({"http2-cut": start, "http2-reset": start + reset, "http2-refused": reset}[fault])
    stream.shutdown(socket.SHUT_WR)
    while stream.recv(65536):
        pass


def serve(connection, fault):
    if fault == "handshake":
        return connection.recv(65536)
    if fault == "plain":
        connection.recv(65536)
        return connection.sendall(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    context.set_alpn_protocols(["h2" if fault.startswith("http2") else "http/1.1"])
    with context.wrap_socket(connection, server_side=True) as stream:
        if fault.startswith("http2"):
            return serve_http2(stream, fault)
        stream.recv(65536)
        head = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n" % len(FEED)
        stream.sendall(head + (FEED[:5] if fault == "body" else FEED))


def accept():
    global connections
    while True:
        with listener.accept()[0] as connection:
            connections += 1
            try:
                serve(connection, fault if connections == 1 else "none")
            except OSError:
                pass  # The client may refuse the certificate.


threading.Thread(target=accept, daemon=True).start()
status = subprocess.run([*command, f"https://127.0.0.1:{listener.getsockname()[1]}/"]).returncode
print(connections, "connections")
sys.exit(status)
