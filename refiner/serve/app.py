"""HTTP: the limits that every request meets first, and the way of its reply. All else is done in a thread."""

import asyncio
import hmac
import ipaddress
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any
from urllib.parse import urlsplit

from refiner.models.replies import Reply
from refiner.serve import MAX_BYTES, MAX_REQUESTS
from refiner.serve.protocol import ApiError, Call
from refiner.serve.service import Service

UPLOAD_SECONDS = 30

Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]


@dataclass(frozen=True)
class Limits:
    key: str | None = None
    max_requests: int = MAX_REQUESTS
    max_bytes: int = MAX_BYTES


class App:
    """An ASGI application with no router, since every route is answered. Each failure has OpenAI's shape."""

    def __init__(self, service: Service, limits: Limits) -> None:
        self.service, self.limits = service, limits
        self._threads = ThreadPoolExecutor(limits.max_requests)
        self._in_hand = 0

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        self._in_hand += 1
        try:
            self._admit(headers)
            body = await self._read(receive)
            gone = asyncio.ensure_future(receive())  # After the body, only a hang-up or the reply's end can come.
            query = scope["query_string"].decode("latin-1")
            await self._answer(Call(scope["method"], scope["path"], query, headers, body, gone.done), send)
        except ApiError as refusal:
            await _send_whole(refusal.reply(), send)
        finally:
            self._in_hand -= 1

    async def _answer(self, call: Call, send: Send) -> None:
        parts: asyncio.Queue[Any] = asyncio.Queue()
        schedule: Callable[..., object] = asyncio.get_running_loop().call_soon_threadsafe
        hand_over = partial(schedule, parts.put_nowait)
        work = self._threads.submit(self._work, call, hand_over)
        reply = await parts.get()
        if reply.stream is None:
            return await _send_whole(reply, send)
        work.add_done_callback(hand_over)
        await _send_head(reply.status, reply.headers, send)
        while (piece := await parts.get()) is not work:
            await send({"type": "http.response.body", "body": piece, "more_body": True})
        work.result()
        return await send({"type": "http.response.body"})

    def _work(self, call: Call, hand_over: Callable[[Reply | bytes], object]) -> None:
        """In a thread: the reply, and then the pieces of its stream, each as soon as it comes."""
        hand_over(reply := self.service.answer(call))
        if reply.stream:
            with closing(reply.stream):
                for piece in takewhile(lambda _: not call.is_gone(), reply.stream):
                    hand_over(piece)

    def _admit(self, headers: Mapping[str, str]) -> None:
        limits = self.limits
        if limits.key:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            if not (scheme.lower() == "bearer" and key.isascii() and hmac.compare_digest(key.strip(), limits.key)):
                raise ApiError(401, "This server needs its own key, the one in REFINER_API_KEY.", "invalid_api_key")
        elif _from_a_web_page(headers):
            # A web page can call 127.0.0.1, or give it a name of its own, and would spend the upstream's key.
            raise ApiError(403, "With no REFINER_API_KEY, this server answers only as 127.0.0.1 or localhost.")
        self._check_size(int(headers.get("content-length", 0)))
        if self._in_hand > limits.max_requests:
            message = f"This server takes {limits.max_requests} requests at a time (--max-requests)."
            raise ApiError(429, message, "rate_limit_exceeded", retry_after="1")

    async def _read(self, receive: Receive) -> bytes:
        body, more = bytearray(), True
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                while more:
                    if (message := await receive())["type"] == "http.disconnect":
                        raise ApiError(400, "The request's body broke off.")
                    body += message["body"]
                    more = message["more_body"]
                    self._check_size(len(body))
        except TimeoutError:
            raise ApiError(408, f"The request did not arrive within {UPLOAD_SECONDS} s.") from None
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self.limits.max_bytes:
            message = f"This server takes requests of up to {self.limits.max_bytes:,} bytes (--max-bytes)."
            raise ApiError(413, message, "request_too_large")


def is_loopback(host: str | None) -> bool:
    try:
        return host in ("localhost", "127.0.0.1") or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _from_a_web_page(headers: Mapping[str, str]) -> bool:
    """A page's plain GET names no origin, but the browser marks it."""
    if "origin" not in headers and headers.get("sec-fetch-site") == "cross-site":
        return True
    try:
        names = (f"//{headers.get('host')}", headers.get("origin", "//localhost"))
        return not all(is_loopback(urlsplit(name).hostname) for name in names)
    except ValueError:
        return True


async def _send_head(status: int, headers: Mapping[str, str], send: Send) -> None:
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": pairs})


async def _send_whole(reply: Reply, send: Send) -> None:
    await _send_head(reply.status, {**reply.headers, "content-length": str(len(reply.body))}, send)
    await send({"type": "http.response.body", "body": reply.body})
