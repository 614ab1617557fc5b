"""What `refiner serve` costs, in front of an upstream that answers at once: python -m benchmarks.serve

The clients, each server and the upstream are processes on this machine. Run it when the machine is idle. A relay that
only copies bytes shows the least that any proxy in Python adds. Another server can stand beside them:

    --peer optillm 'optillm --approach none --log error --port {port} --base-url {upstream}'
"""

import argparse
import asyncio
import json
import math
import multiprocessing
import os
import re
import shlex
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from random import Random
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

import psutil
import uvicorn
import uvloop
from fastapi import Request
from fastapi.responses import JSONResponse, StreamingResponse

from refiner import Feedback, Refiner
from refiner.serve import protocol
from tests.serving import serving

_QUESTION = "A shop sells {} shirts for ${} each and {} hats for ${} each. How much money does the shop make in total?"
_MODEL = "gpt-4o-mini"
"""A name with a price, so that working out the cost is timed too."""
_WRONG_SHARE = 0.2
_CHAT = "chat/completions"
_UNJUDGED = {"response_format": {"type": "json_object"}}
_KINDS = {"passed through": _UNJUDGED, "first token": _UNJUDGED | {"stream": True}, "reviewed": {}}
_ROUND = 20
"""The requests of a server's turn. Servers take turns, so that a slow spell of the machine meets them all."""


def request(index: int) -> dict[str, Any]:
    """Problems hardly repeat, so that no cache helps."""
    rng = Random(index)
    question = _QUESTION.format(rng.randint(41, 69), rng.randint(21, 39), rng.randint(71, 99), rng.randint(11, 19))
    return {"model": _MODEL, "messages": [{"role": "user", "content": question}]}


def draft(question: str, slips: bool) -> str:
    shirts, shirt, hats, hat = map(int, re.findall(r"\d+", question))
    total = shirts * shirt + hats * hat + 10 * slips
    return (
        f"The shirts bring in {shirts} * {shirt} = ${shirts * shirt}.\n"
        f"The hats bring in {hats} * {hat} = ${hats * hat}.\n"
        f"In total the shop makes {shirts * shirt} + {hats * hat} = ${total}.\nThe answer is {total}."
    )


def upstream(listener: socket.socket) -> None:
    """A share of its first drafts have a slip, which its revision mends."""

    async def events(text: str) -> Any:
        for piece in (text[:3], text[3:]):
            yield protocol.event({"choices": [{"index": 0, "delta": {"content": piece}}]})
            await asyncio.sleep(0.002)
        yield b"data: [DONE]\n\n"

    async def reply(scope: Any, receive: Any, send: Any) -> None:
        body = await Request(scope, receive).json()
        question, *turns = (message["content"] for message in body["messages"] if message["role"] != "system")
        text = draft(question, slips=not turns and Random(question).random() < _WRONG_SHARE)
        whole = protocol.completion("1", _MODEL, [protocol.choice(text, False)], protocol.usage(1, 1))
        stream = body.get("stream") and StreamingResponse(events(text), media_type="text/event-stream")
        await (stream or JSONResponse(whole))(scope, receive, send)

    uvicorn.Server(uvicorn.Config(reply, lifespan="off", log_level="error", timeout_keep_alive=600)).run([listener])


def relay(listener: socket.socket, direct: str) -> None:
    async def copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with closing(sink):
            while data := await source.read(65_536):
                sink.write(data)

    async def join(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        replies, requests = await asyncio.open_connection("127.0.0.1", urlsplit(direct).port)
        await asyncio.gather(copy(reader, requests), copy(replies, writer), return_exceptions=True)

    async def listen() -> None:
        await (await asyncio.start_server(join, sock=listener)).serve_forever()

    uvloop.run(listen())


@contextmanager
def started(server: Callable[..., None], *arguments: str) -> Iterator[Any]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("spawn").Process(target=server, args=(listener, *arguments), daemon=True)
        process.start()
        try:
            yield SimpleNamespace(pid=process.pid, url=f"http://127.0.0.1:{listener.getsockname()[1]}/v1")
        finally:
            process.terminate()


@contextmanager
def peer(command: str, direct: str) -> Iterator[Any]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words, keyed = shlex.split(command.format(port=port, upstream=direct)), os.environ | {"OPENAI_API_KEY": "unused"}
    with subprocess.Popen(words, env=keyed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not psutil.Process(process.pid).net_connections():
                if process.poll() is not None:
                    raise SystemExit(f"The peer ended before it listened: {shlex.join(words)}")
                time.sleep(0.2)
            yield SimpleNamespace(pid=process.pid, url=f"http://127.0.0.1:{port}/v1")
        finally:
            process.terminate()


def connect(url: str) -> closing[HTTPConnection]:
    return closing(HTTPConnection(urlsplit(url).netloc, timeout=300))


def post(connection: HTTPConnection, route: str, body: dict[str, Any]) -> tuple[float, bytes]:
    """The seconds to the reply's first line, which is all of it unless it is a stream; and the reply."""
    start = time.perf_counter()
    connection.request("POST", f"/v1/{route}", json.dumps(body).encode(), {"content-type": "application/json"})
    response = connection.getresponse()
    first, seconds = response.readline(), time.perf_counter() - start
    reply = first + response.read()
    if response.status != 200:
        raise HTTPException(reply)
    return seconds, reply


def check_chat(connection: HTTPConnection, index: int) -> str:
    question = request(index)["messages"][0]["content"]
    reply = json.loads(post(connection, _CHAT, request(index))[1])
    trace = reply.get("refiner", {"question": question})
    turns = len(trace.get("turns", [None]))
    its_own = reply["choices"][0]["message"]["content"] in (draft(question, False), draft(question, True))
    if not (its_own and trace["question"] == question and reply["usage"]["total_tokens"] == 2 * turns):
        return "mixed up"
    return "revised" if turns > 1 else "kept"


def pair(index: int) -> dict[str, str]:
    """Every other draft has a slip."""
    question = request(index)["messages"][0]["content"]
    return {"question": question, "draft": draft(question, slips=index % 2 == 1)}


def check_score(expected: list[Feedback], connection: HTTPConnection, index: int) -> str:
    found = json.loads(post(connection, "score", pair(index))[1])
    own = expected[index]
    same = found["text"] == own.text and math.isclose(found.get("p_wrong") or 0, own.p_wrong or 0, rel_tol=1e-3)
    return "kept" if same else "mixed up"


def cpu_seconds(server: Any) -> float:
    return sum(psutil.Process(server.pid).cpu_times()[:2])


def load(server: Any, check: Any, requests: int, clients: int) -> str:
    waiting, outcomes, memory = iter(range(requests)), [], []

    def client(_: int) -> None:
        with connect(server.url) as connection:
            for index in waiting:
                try:
                    outcomes.append(check(connection, index))
                except (HTTPException, OSError):
                    outcomes.append("lost")
                if index + 1 in (requests // 5, requests // 2, requests):
                    memory.append(f"{psutil.Process(server.pid).memory_info().rss / 1e6:.0f}")

    start, cpu = time.perf_counter(), cpu_seconds(server)
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    seconds, cpu = time.perf_counter() - start, cpu_seconds(server) - cpu
    counts = " | ".join(f"{outcomes.count(outcome):,}" for outcome in ("revised", "lost", "mixed up"))
    return f"{requests / seconds:,.0f} | {1000 * cpu / requests:.1f} ms | {counts} | {', '.join(memory)} MB"


def one_client(servers: dict[str, Any], direct: str, bodies: list[dict[str, Any]]) -> Iterator[str]:
    added: dict[tuple[str, str], list[float]] = {(name, kind): [] for name in servers for kind in _KINDS}
    for start in range(0, len(bodies), _ROUND):
        for (name, kind), found in added.items():
            with connect(direct) as alone, connect(servers[name].url) as served:
                for body in (body | _KINDS[kind] for body in bodies[start : start + _ROUND]):
                    found.append(1000 * (post(served, _CHAT, body)[0] - post(alone, _CHAT, body)[0]))
    yield f"| one client, {len(bodies):,} requests: added at the median, and at p95 | {' | '.join(_KINDS)} |"
    yield "|---|" + "---:|" * len(_KINDS)
    for name in servers:
        cuts = (statistics.quantiles(added[name, kind], n=20) for kind in _KINDS)
        yield f"| {name} | {' | '.join(f'{cut[9]:.2f}, {cut[18]:.1f} ms' for cut in cuts)} |"


def many_clients(servers: dict[str, Any], expected: list[Feedback], clients: int) -> Iterator[str]:
    requests = len(expected)
    title = f"{clients} clients, {requests:,} requests"
    memory = "memory after 20%, 50% and all"
    yield f"\n| {title} | a second | the server's CPU time for each | revised | lost | mixed up | {memory} |"
    yield "|---|" + "---:|" * 6
    yield f"| refiner, `/v1/score` | {load(servers['refiner'], partial(check_score, expected), requests, clients)} |"
    for name, server in servers.items():
        yield f"| {name} | {load(server, check_chat, requests, clients)} |"


def table(
    requests: int = 1000, clients: int = 64, critic: str = "builtin", peers: Iterable[tuple[str, str]] = ()
) -> Iterator[str]:
    questions, drafts = zip(*(pair(index).values() for index in range(requests)), strict=True)
    expected = Refiner(critic=critic).score(questions, drafts)
    bodies = list(map(request, range(requests, requests + requests // 5)))
    with ExitStack() as stack:
        direct = stack.enter_context(started(upstream)).url
        traces = Path(stack.enter_context(tempfile.TemporaryDirectory()), "traces.jsonl")
        flags = ("--critic", critic, "--generator", f"openai:{_MODEL}", "--base-url", direct, "--out", traces)
        starting = {"refiner": serving(*flags), "a relay of bytes": started(relay, direct)}
        starting |= {name: peer(command, direct) for name, command in peers}
        servers = {name: stack.enter_context(server) for name, server in starting.items()}
        yield from one_client(servers, direct, bodies)
        yield from many_clients(servers, expected, clients)
        ids = {json.loads(line)["id"] for line in traces.read_text().splitlines()}
        yield f"\n{len(ids):,} traces were kept, of {requests + len(bodies):,} reviewed requests."


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--critic", default="builtin")
    parser.add_argument("--requests", type=int, default=1000, help="Of many clients. One client sends a fifth.")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--peer", dest="peers", nargs=2, action="append", default=[], metavar=("NAME", "COMMAND"))
    for line in table(**vars(parser.parse_args(arguments))):
        print(line, flush=True)


if __name__ == "__main__":
    main()
