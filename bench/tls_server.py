"""Serves one file over HTTPS on loopback, as fast as Python can."""

import contextlib
import socket
import ssl
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path


def serve(listener: socket.socket, context: ssl.SSLContext, path: Path) -> None:
    chunk = memoryview(bytearray(256 << 10))
    with contextlib.suppress(OSError):  # the listener was shut down
        while True:
            with context.wrap_socket(listener.accept()[0], server_side=True) as line, \
                    path.open("rb", buffering=0) as file:
                line.recv(4096)
                line.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % path.stat().st_size)
                while size := file.readinto(chunk):
                    line.sendall(chunk[:size])


@contextlib.contextmanager
def served(path: Path) -> Iterator[tuple[str, Path]]:
    """Yields the file's URL, and the certificate to trust."""
    pem = path.with_name("server.pem")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=bench",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem],
                   check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = threading.Thread(target=serve, args=(listener, context, path))
        server.start()
        try:
            yield f"https://127.0.0.1:{listener.getsockname()[1]}/{path.name}", pem
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            server.join()
