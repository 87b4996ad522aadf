"""Proof that a browser is on this machine: it reaches a second port, which no proxy forwards."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from data_agent.core.providers import is_loopback


@contextmanager
def doorbell() -> Iterator[tuple[str, threading.Event]]:
    """An address that serves nothing, and the event of a local page posting to it."""
    path, rung = f"/{secrets.token_hex(16)}", threading.Event()

    class Bell(BaseHTTPRequestHandler):
        timeout = 5

        def do_POST(self) -> None:
            # Another site that the local user has open must not ring on a visitor's behalf.
            if self.path == path and is_loopback(urlsplit(self.headers.get("Origin", "")).hostname or ""):
                rung.set()
            self.send_response(204)
            self.end_headers()

        def log_message(self, format: str, *args: object) -> None:
            """The terminal is for the dashboard's own messages."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Bell) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{path}", rung
        finally:
            server.shutdown()
