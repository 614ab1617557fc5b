"""Concurrency against an endpoint that takes 200 ms."""

import json
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from benchmarks.speed.measuring import Meter, apart
from refiner import Refiner, generate_problems

_REPLY = json.dumps({"choices": [{"message": {"content": "The answer is 1."}, "finish_reason": "stop"}]}).encode()


class _Slow(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(0.2)
        self.send_response(200)
        self.send_header("Content-Length", str(len(_REPLY)))
        self.end_headers()
        self.wfile.write(_REPLY)

    def log_message(self, *_: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


def table() -> Iterator[str]:
    with _Server(("127.0.0.1", 0), _Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        meters = {count: apart(ask, f"http://127.0.0.1:{server.server_port}/v1", count) for count in (1, 32)}
        server.shutdown()
    yield from ("| requests at once, 200 ms each | problems a second | × serial |", "|---|---:|---:|")
    yield from (f"| {count} | {m.rate:.1f} | {m.rate / meters[1].rate:.1f} |" for count, m in meters.items())


def ask(url: str, concurrency: int) -> Meter:
    refiner = Refiner(generator="openai:slow", critic="none", base_url=url, concurrency=concurrency, cache=False)
    first, *problems = (example.problem for example in generate_problems("mwp", 1 + 16 * concurrency))
    list(refiner.refine([first]))  # The client loads on first use.
    meter = Meter(len(problems))
    meter.start()
    answers = {trace.answer for trace in refiner.refine(problems)}
    meter.stop()
    if answers != {1}:
        raise RuntimeError("some requests failed")
    return meter
