"""What stands between a host and its servers."""

import contextlib
import http.server
import socket
import ssl
import threading
from pathlib import Path

from lab.cluster import API_PORT


class Link:
    """A way to the API server. While it is down, it swallows all that is sent, as a dead switch port does."""

    def __init__(self, port: int) -> None:
        self.url = f"https://127.0.0.1:{port}"
        self.is_up = True
        threading.Thread(target=self.accept, args=[socket.create_server(("127.0.0.1", port))], daemon=True).start()

    def accept(self, listener: socket.socket) -> None:
        while True:
            near, _ = listener.accept()
            far = socket.create_connection(("127.0.0.1", API_PORT))
            for ends in [(near, far), (far, near)]:
                threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source: socket.socket, target: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if self.is_up:
                    target.sendall(data)
            if self.is_up:
                target.shutdown(socket.SHUT_RDWR)


class Failing(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_error(500)

    def log_message(self, format: str, *args: object) -> None:
        """Says nothing."""


def serve_errors(port: int, certificate: Path) -> str:
    """Answers each request with status 500, and returns its address. The key lies beside `certificate`."""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", port), Failing)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"https://127.0.0.1:{port}"
