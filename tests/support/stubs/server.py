"""What the stubs share: the server's thread, the scripts, and the record of requests."""

import json
import re
import select
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar

NOTE_PATH = re.compile(r"/[^\s\"'`<>]+\.md(?![A-Za-z0-9])")


@dataclass(frozen=True)
class Request:
    """One call of the model. Times are `time.time()`; `ended` is None while it is open."""

    kind: str
    flush: bool
    prompt: str
    tool_results: int
    body: dict
    started: float
    ended: float | None = None


class Exchange(BaseHTTPRequestHandler):
    """One HTTP request, and the ways of answering it."""

    def log_message(self, *_args):
        pass

    def do_GET(self):
        self.send_json(404, {"error": {"message": "stub"}})

    def do_HEAD(self):
        self.send_error(404)

    def do_POST(self):
        size = int(self.headers.get("content-length", 0))
        raw = self.rfile.read(size)
        if len(raw) == size:  # else the agent died while it was sending
            self.tokens = size // 4
            self.server.stub.serve(self, self.path.partition("?")[0], json.loads(raw or "{}"))

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def send_json(self, code, payload, retry_after=None, headers=None):
        data = json.dumps(payload).encode()
        self.send_response(code)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        if retry_after:
            self.send_header("retry-after", retry_after)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def start_stream(self):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()

    def event(self, name, **fields):
        self.wfile.write(
            f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n".encode()
        )

    def pause(self, seconds):
        """Sleeps, for ever if None, but not once the client has hung up or the stub has closed."""
        if select.select([self.connection, self.server.closed], [], [], seconds)[0]:
            raise ConnectionResetError


class Stub:
    """A context manager that serves at `url`. A subclass gives `SCRIPTS` and `serve`."""

    SCRIPTS: ClassVar[dict[str, str]]

    def __init__(self):
        self._scripts = dict(self.SCRIPTS)
        self._requests = []
        self._lock = threading.Lock()
        self.limited_until = 0  # until then, every request meets a subscription's usage limit

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Exchange)
        self._server.stub = self
        self._server.closed, self._closer = socket.socketpair()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_error):
        self._server.shutdown()
        self._server.server_close()
        self._closer.close()

    def script(self, **scripts):
        """Sets how prompts with no directive of their own are answered.

        `flush` is for those that name an absolute .md path, which `{note}` stands for.
        `default` is for the rest.
        """
        if wrong := scripts.keys() - self._scripts.keys():
            raise TypeError(f"no script is called {sorted(wrong)}; there are {list(self._scripts)}")
        self._scripts.update(scripts)

    def requests(self, kind="main"):
        """The requests of one kind so far, or of all if None, oldest first."""
        with self._lock:
            return [request for request in self._requests if kind in {None, request.kind}]

    @property
    def is_limited(self):
        return time.time() < self.limited_until

    def serve(self, exchange, path, body):
        raise NotImplementedError

    def has_directive(self, prompt):
        raise NotImplementedError

    @contextmanager
    def turn(self, kind, prompt, tool_results, body):
        """Records a request while it is being answered, and yields its script."""
        note = None
        if kind != "main":
            script = self._scripts.get(kind, "")
        elif self.has_directive(prompt):
            script = prompt
        elif note := NOTE_PATH.search(prompt):
            script = self._scripts["flush"].replace("{note}", note[0])
        else:
            script = self._scripts["default"]
        request = Request(kind, bool(note), prompt, tool_results, body, time.time())
        with self._lock:
            index = len(self._requests)
            self._requests.append(request)
        try:
            yield script
        finally:
            with self._lock:
                self._requests[index] = replace(request, ended=time.time())
