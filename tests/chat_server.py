"""A chat endpoint on loopback, with scripted replies."""

import json
import sys
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Mock(ThreadingHTTPServer):
    """A chat endpoint. `respond(body)` gives the reply's text, or a status, a payload and perhaps headers.

    None drops the connection. A payload that is an iterator is sent piece by piece, with no length.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.bodies, self.keys = [], []
        self.respond = lambda body: "re: " + body["messages"][-1]["content"]

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # Clients hang up on purpose.
            super().handle_error(request, address)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.keys.append(self.headers["Authorization"])
        reply = self.server.respond(body)
        if reply is None:
            return
        if isinstance(reply, str):
            choice = {"message": {"content": reply}, "finish_reason": "stop"}
            reply = 200, {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}
        status, payload, *headers = reply
        if isinstance(payload, Iterator):
            self.send_response(status)
            for name, value in dict(*headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines(payload)
            return
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(data)} | dict(*headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass
