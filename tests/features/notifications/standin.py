"""A real HTTP server on loopback that stands in for an engine, a hub or a subscriber."""

import json
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    status: int | None = None

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200
    body: bytes | str = b""
    headers: dict = field(default_factory=dict)


# Answers nothing until the server closes. See `quick_silence`.
SILENCE = object()


class StandIn:
    """Keeps `requests`, and answers each with the next of `script`, or else by `handler`.

    An answer is a status, a `Reply` or `SILENCE`. A handler asserts what the protocol demands:
    a failed assertion is answered with 400, and fails the test when the server closes.
    """

    def __init__(self, handler=lambda request: 200):
        self.handler = handler
        self.requests, self.script, self.violations = [], [], []
        self.closing, self.fell_silent = threading.Event(), threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.standin = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.005], daemon=True).start()

    def answer(self, request):
        self.requests.append(request)
        try:
            reply = self.handler(request)
        except Exception as error:  # noqa: BLE001
            self.violations.append(error)
            return 400
        return self.script.pop(0) if self.script else reply

    def close(self):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()
        if self.violations:
            raise self.violations[0]


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        reply = self.server.standin.answer(request)
        if reply is SILENCE:
            self.server.standin.fell_silent.set()
            self.server.standin.closing.wait()
            return
        reply = Reply(reply) if isinstance(reply, int) else reply
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        request.status = reply.status
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = serve  # noqa: N815

    def log_message(self, *args):
        pass
