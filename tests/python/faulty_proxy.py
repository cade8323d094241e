"""An HTTP server on loopback that passes requests on, late, wrongly or not at all."""

import http.client
import socket
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    cut_after: int | None = None  # Bytes of the body.


@dataclass
class Call:
    method: str
    target: str
    headers: Message
    body: bytes
    pass_on: Callable[["Call"], Answer]
    round: int  # One more than that of any call that was answered before this one came.

    def forward(self) -> Answer:
        return self.pass_on(self)


def s3_error(status: int, code: str, message: str = "") -> Answer:
    return Answer(
        status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()
    )


class FaultyProxy(ThreadingHTTPServer):
    """`rule` answers each call, or returns None to close the connection instead."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, upstream_port: int | None = None, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.upstream_port = upstream_port
        self.endpoint = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.rule: Callable[[Call], Answer | None] = lambda call: call.forward()
        self.delay = 0.0
        self.forget()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def forget(self) -> None:
        self.calls: list[Call] = []
        self.rounds = 0

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: object) -> None:
        """Clients hang up when they are stopped."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FaultyProxy
    _upstream: http.client.HTTPConnection | None = None

    def _handle(self) -> None:
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.command, self.path, self.headers, body, self._ask, proxy.rounds + 1)
        proxy.calls.append(call)
        time.sleep(proxy.delay)
        answer = proxy.rule(call)
        proxy.rounds = max(proxy.rounds, call.round)
        if answer is not None:
            self.send_response_only(answer.status)
            headers = {name.lower(): value for name, value in answer.headers.items()}
            headers.pop("transfer-encoding", None)
            if self.command != "HEAD":
                headers["content-length"] = str(len(answer.body))
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(answer.body[: answer.cut_after])
        if answer is None or answer.cut_after is not None:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _handle

    def _ask(self, call: Call) -> Answer:
        assert self.server.upstream_port is not None
        if self._upstream is None:
            self._upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream_port)
        self._upstream.request(call.method, call.target, call.body or None, dict(call.headers))
        reply = self._upstream.getresponse()
        return Answer(reply.status, reply.read(), dict(reply.getheaders()))

    def finish(self) -> None:
        if self._upstream is not None:
            self._upstream.close()
        super().finish()

    def log_message(self, *_: object) -> None:
        pass
