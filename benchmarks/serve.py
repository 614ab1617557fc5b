"""What `refiner serve` costs, in front of an upstream that answers at once: python -m benchmarks.serve

The clients, the server and the upstream are three processes on this machine. Run it when the machine is idle.
"""

import argparse
import asyncio
import json
import math
import multiprocessing
import re
import socket
import statistics
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import aiohttp
import psutil
from aiohttp import web

from refiner import Feedback, Refiner
from refiner.serve import protocol
from tests.serving import serving

_QUESTION = (
    "A school orders {0} boxes with {1} pencils in each box. The teachers hand out {2} pencils on Monday and {3} on "
    "Tuesday. How many pencils are left?"
)
_WRONG_SHARE = 0.2


def numbers(index: int) -> list[int]:
    """Problems hardly repeat, so that no cache helps."""
    rng = Random(index)
    return [rng.randint(20, 99), rng.randint(12, 48), rng.randint(50, 99), rng.randint(100, 139)]


def request(index: int) -> dict[str, Any]:
    return {"model": "instant", "messages": [{"role": "user", "content": _QUESTION.format(*numbers(index))}]}


def draft(question: str, slips: bool) -> str:
    boxes, each, monday, tuesday = map(int, re.findall(r"\d+", question))
    left = boxes * each - monday - tuesday + 10 * slips
    return (
        f"The school has {boxes} * {each} = {boxes * each} pencils.\n"
        f"The teachers hand out {monday} + {tuesday} = {monday + tuesday} pencils.\n"
        f"That leaves {boxes * each} - {monday + tuesday} = {left} pencils.\nThe answer is {left}."
    )


def upstream(listener: socket.socket) -> None:
    """A share of its first drafts have a slip, which its revision mends."""

    async def reply(asked: web.Request) -> web.Response:
        question, *turns = (message["content"] for message in (await asked.json())["messages"])
        text = draft(question, slips=not turns and Random(question).random() < _WRONG_SHARE)
        return web.json_response(
            protocol.completion("1", "instant", [protocol.choice(text, False)], protocol.usage(1, 1))
        )

    app = web.Application()
    app.router.add_post("/v1/chat/completions", reply)
    web.run_app(app, sock=listener, print=None, access_log=None)


async def post(session: aiohttp.ClientSession, url: str, body: dict[str, Any]) -> tuple[float, dict[str, Any]]:
    start = time.perf_counter()
    async with session.post(url, json=body, raise_for_status=True) as response:
        reply = await response.json()
    return time.perf_counter() - start, reply


async def check_chat(session: aiohttp.ClientSession, url: str, index: int) -> str:
    question = request(index)["messages"][0]["content"]
    _, reply = await post(session, f"{url}/chat/completions", request(index))
    turns = len(reply["refiner"]["turns"])
    its_own = reply["choices"][0]["message"]["content"] in (draft(question, False), draft(question, True))
    if not (its_own and reply["refiner"]["question"] == question and reply["usage"]["total_tokens"] == 2 * turns):
        return "mixed up"
    return "revised" if turns > 1 else "kept"


def pair(index: int) -> dict[str, str]:
    """Every other draft has a slip."""
    question = request(index)["messages"][0]["content"]
    return {"question": question, "draft": draft(question, slips=index % 2 == 1)}


async def check_score(expected: list[Feedback], session: aiohttp.ClientSession, url: str, index: int) -> str:
    _, found = await post(session, f"{url}/score", pair(index))
    own = expected[index]
    same = found["text"] == own.text and math.isclose(found.get("p_wrong", 0), own.p_wrong or 0, rel_tol=1e-3)
    return "kept" if same else "mixed up"


async def load(session: aiohttp.ClientSession, server: Any, check: Any, requests: int, clients: int) -> str:
    process, waiting = psutil.Process(server.pid), iter(range(requests))
    outcomes: Counter[str] = Counter()
    memory = []

    async def client() -> None:
        for index in waiting:
            try:
                outcome = await check(session, server.url, index)
            except (aiohttp.ClientError, TimeoutError):
                outcome = "lost"
            outcomes[outcome] += 1
            if outcomes.total() in (requests // 5, requests // 2, requests):
                memory.append(f"{process.memory_info().rss / 1e6:.0f}")

    start, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
    await asyncio.gather(*(client() for _ in range(clients)))
    seconds, cpu = time.perf_counter() - start, sum(process.cpu_times()[:2]) - cpu
    counts = " | ".join(f"{outcomes[outcome]:,}" for outcome in ("revised", "lost", "mixed up"))
    return f"{requests / seconds:,.0f} | {1000 * cpu / requests:.1f} ms | {counts} | {', '.join(memory)} MB"


async def measure(server: Any, direct: str, expected: list[Feedback], clients: int) -> None:
    requests = len(expected)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        added = []
        for index in range(requests, requests + requests // 10):
            alone, _ = await post(session, f"{direct}/chat/completions", request(index))
            served, _ = await post(session, f"{server.url}/chat/completions", request(index))
            added.append(1000 * (served - alone))
        median, high = statistics.median(added), statistics.quantiles(added, n=20)[-1]
        print(f"One client, {len(added):,} requests: {median:.1f} ms added at the median, {high:.1f} ms at p95\n")
        title = f"{clients} clients, {requests:,} requests"
        memory = "memory after 20%, 50% and all"
        print(f"| {title} | a second | the server's CPU time for each | revised | lost | mixed up | {memory} |")
        print("|---|" + "---:|" * 6)
        for route, check in (("chat/completions", check_chat), ("score", partial(check_score, expected))):
            print(f"| `/v1/{route}` | {await load(session, server, check, requests, clients)} |", flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--critic", default="builtin")
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--clients", type=int, default=64)
    given = parser.parse_args(arguments)
    questions, drafts = zip(*(pair(index).values() for index in range(given.requests)), strict=True)
    expected = Refiner(task="gsm8k", critic=given.critic).score(questions, drafts)
    with socket.create_server(("127.0.0.1", 0)) as listener, tempfile.TemporaryDirectory() as scratch:
        model = multiprocessing.get_context("spawn").Process(target=upstream, args=(listener,), daemon=True)
        model.start()
        direct, traces = f"http://127.0.0.1:{listener.getsockname()[1]}/v1", Path(scratch, "traces.jsonl")
        flags = ("--task", "gsm8k", "--critic", given.critic, "--generator", "openai:instant", "--base-url", direct)
        try:
            with serving(*flags, "--out", traces) as server:
                asyncio.run(measure(server, direct, expected, given.clients))
        finally:
            model.terminate()
        ids = {json.loads(line)["id"] for line in traces.read_text().splitlines()}
        print(f"\n{len(ids):,} traces were kept, of {given.requests + given.requests // 10:,} chat requests.")


if __name__ == "__main__":
    main()
