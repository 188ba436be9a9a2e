"""A loopback HTTP server that logs its requests and can be told to misbehave."""

import contextlib
import json
import re
import threading
import time
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: object
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body or "null")


@dataclass
class Response:
    status: int = 200
    body: object = None  # bytes as they are, anything else as JSON
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, message, headers=None, **more):
        self.response = Response(status, {"message": message, **more}, headers or {})


HANG_UP = Response(0)


@dataclass
class Fault:
    pattern: str
    response: Response | None
    times: int
    skip: int
    lands: bool
    do: object


class Server:
    def __init__(self, handle, tls=None):
        self.requests = []
        self.crashes = []
        self.latency = 0
        self._handle = handle
        self._faults = []
        self._httpd = _Httpd(("127.0.0.1", 0), _Handler)
        self._httpd.answer = self._answer
        if tls:
            self._httpd.socket = tls.wrap_socket(self._httpd.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._httpd.server_port}"
        threading.Thread(target=self._httpd.serve_forever, args=(0.01,), daemon=True).start()

    def fault(self, pattern, response=None, *, times=1, skip=0, lands=False, do=None):
        """Upsets the requests whose "METHOD target body" matches, after the first `skip`.

        `do` runs first. Then `response` is sent in place of the answer; with `lands`, the request
        takes effect all the same.
        """
        self._faults.append(Fault(pattern, response, times, skip, lands, do))

    def count(self, pattern):
        return sum(bool(re.search(pattern, _line(request))) for request in self.requests)

    def close(self):
        self._httpd.shutdown()
        self._httpd.server_close()
        assert not self.crashes, "\n".join(self.crashes)

    def _answer(self, request):
        self.requests.append(request)
        time.sleep(self.latency)
        try:
            fault = self._take_fault(request)
            if fault and fault.do:
                fault.do()
            if not (fault and fault.response):
                return self._handle(request)
            if fault.lands:
                self._handle(request)
            return fault.response
        except Exception:
            self.crashes.append(f"{_line(request)[:300]}\n{traceback.format_exc()[-3000:]}")
            return Response(400, {"message": "the stand-in crashed"})

    def _take_fault(self, request):
        for fault in self._faults:
            if fault.times and re.search(fault.pattern, _line(request)):
                if fault.skip:
                    fault.skip -= 1
                    continue
                fault.times -= 1
                return fault
        return None


def _line(request):
    return f"{request.method} {request.target} {request.body.decode('latin-1')}"


class _Httpd(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.answer(Request(self.command, self.path, self.headers, body))
        if response is HANG_UP:
            self.close_connection = True
            return
        content = response.body
        if not isinstance(content, bytes):
            content = b"" if content is None else json.dumps(content).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in {"Content-Type": "application/json", **response.headers}.items():
                self.send_header(name, str(value))
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *_):
        pass
