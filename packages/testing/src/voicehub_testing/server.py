"""A loopback HTTP server that notices when its client hangs up."""

import json
import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from voicehub_testing.replies import Reply


@dataclass
class Request:
    """An HTTP request that a `Server` received."""

    method: str
    path: str
    #: Its headers, with their names in lower case.
    headers: dict[str, str]
    body: bytes
    #: Whether the client hung up before the reply was complete.
    aborted: bool = False
    #: Whether the server is done with it.
    finished: bool = False

    @property
    def json(self) -> Any:
        """The body, parsed as JSON."""
        return json.loads(self.body)


class Server(ThreadingHTTPServer):
    """Gives `answer(request)` to each request, or hangs up if that is None."""

    request_queue_size = 1024
    daemon_threads = False  # so that closing waits for them

    def __init__(self, answer: Callable[[Request], Reply | None], port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer = answer
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.sockets: list[socket.socket] = []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Accept every connection, and record it for `stop`."""
        self.sockets.append(request)
        return True

    def stop(self) -> None:
        """Stop listening, break the open connections, and wait for their threads."""
        self.shutdown()
        for open_socket in self.sockets:
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def __exit__(self, *_: object) -> None:
        self.stop()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def _serve(self) -> None:
        length = int(self.headers.get("Content-Length", -1 if self.command == "POST" else 0))
        body = self.rfile.read(max(length, 0))
        if len(body) != length:  # the client died while it sent, and an engine would see nothing
            self.close_connection = True
            return
        request = Request(
            self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body
        )
        try:
            reply = self.server.answer(request)
            self.close_connection = reply is None or reply.breaks
            if reply:
                self._send(reply)
        except OSError:
            request.aborted = self.close_connection = True
        finally:
            request.finished = True

    do_GET = do_POST = do_DELETE = _serve

    def _send(self, reply: Reply) -> None:
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if isinstance(reply.body, bytes):
            self.send_header("Content-Length", str(len(reply.body)))
            self.end_headers()
            self.wfile.write(reply.body)
            return
        self.send_header("Transfer-Encoding", "chunked")
        due, started = time.monotonic(), False
        for part in reply.body:
            if not isinstance(part, bytes):
                self._wait_until(due := due + part)
                continue
            if not started:  # like the engines, which send headers with their first audio
                self.end_headers()
                started = True
            self.wfile.write(b"%x\r\n%b\r\n" % (len(part), part) if part else b"")
        if not started:
            self.end_headers()
        self.wfile.write(b"" if reply.breaks else b"0\r\n\r\n")

    def _wait_until(self, due: float) -> None:
        if (wait := due - time.monotonic()) > 0:
            with selectors.DefaultSelector() as selector:
                selector.register(self.connection, selectors.EVENT_READ)
                if selector.select(wait):
                    raise ConnectionAbortedError

    def log_message(self, *_: Any) -> None:
        pass
