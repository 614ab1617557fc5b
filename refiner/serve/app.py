"""The routes, and the limits that every request meets first.

They are on aiohttp, as the calls to the upstream are: it takes far less CPU time for a request than FastAPI does.
"""

import asyncio
import hmac
import ipaddress
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from refiner.serve import MAX_BYTES, MAX_REQUESTS, protocol
from refiner.serve.protocol import ApiError, ChatRequest, Json, ScoreRequest
from refiner.serve.service import Service

UPLOAD_SECONDS = 30

_EVENTS = {"Content-Type": "text/event-stream", "Cache-Control": "no-cache"}

log = logging.getLogger("refiner")


@dataclass(frozen=True)
class Limits:
    key: str | None = None
    max_requests: int = MAX_REQUESTS
    max_bytes: int = MAX_BYTES


def make_app(service: Service, limits: Limits) -> web.Application:
    async def lifespan(_: web.Application) -> AsyncIterator[None]:
        # A thread for each request in hand, and a few to look up the upstream's name, which those may be waiting for.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(limits.max_requests + 8))
        async with service.running():
            yield

    async def chat(request: web.Request) -> web.StreamResponse:
        body = protocol.parse(await _read(request), ChatRequest)
        async with aclosing(service.chat(body, lambda: request.transport is None)) as records:
            first = await anext(records, None)  # Before any header is sent, so that a failure has its status.
            if first is None:
                raise ApiError(502, "The upstream's stream was empty.", "upstream_error")
            if not body.get("stream"):
                return web.json_response(first)
            if any("message" in choice for choice in first.get("choices") or ()):
                return web.Response(body=b"".join(protocol.as_events(first, body)), headers=_EVENTS)
            return await _relay(request, first, records)

    async def score(request: web.Request) -> web.Response:
        body = protocol.parse(await _read(request), ScoreRequest)
        return web.json_response(await service.score(body["question"], body["draft"]))

    model = {"id": service.name, "object": "model", "created": int(time.time()), "owned_by": "refiner"}

    async def models(request: web.Request) -> web.Response:
        if (name := request.match_info.get("name")) not in (None, service.name):
            raise ApiError(404, f"This server has only the model {service.name}.", "model_not_found")
        return web.json_response(model if name else {"object": "list", "data": [model]})

    app = web.Application(middlewares=[_Gate(limits).handle], client_max_size=limits.max_bytes + 1)
    app.cleanup_ctx.append(lifespan)
    app.router.add_post("/v1/chat/completions", chat)
    app.router.add_post("/v1/score", score)
    app.router.add_get("/v1/models", models)
    app.router.add_get("/v1/models/{name:.+}", models)
    return app


def is_loopback(host: str | None) -> bool:
    try:
        return host in ("localhost", "127.0.0.1") or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class _Gate:
    """Refuses a request before its body is read, and gives every failure OpenAI's shape."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.in_hand = 0

    @web.middleware
    async def handle(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._admit(request)
            self.in_hand += 1
            try:
                return await handler(request)
            finally:
                self.in_hand -= 1
        except ApiError as error:
            failure = error
        except web.HTTPRequestEntityTooLarge:
            failure = self._too_large()
        except web.HTTPException as error:
            routes = "POST /v1/chat/completions, POST /v1/score and GET /v1/models"
            failure = ApiError(error.status, f"This server answers {routes}, not {request.method} {request.path}.")
        except Exception as error:
            failure = ApiError(500, f"The server failed: {type(error).__name__}: {error}")
        if failure.status >= 500:
            log.warning("%s", failure)
        return web.json_response(failure.body(), status=failure.status, headers=failure.headers)

    def _admit(self, request: web.Request) -> None:
        limits, headers = self.limits, request.headers
        if limits.key:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            if not (scheme.lower() == "bearer" and key.isascii() and hmac.compare_digest(key.strip(), limits.key)):
                raise ApiError(401, "This server needs its own key, the one in REFINER_API_KEY.", "invalid_api_key")
        elif not all(map(_names_loopback, (f"//{headers.get('host')}", headers.get("origin", "//localhost")))):
            # A web page can call 127.0.0.1, or give it a name of its own, and would spend the upstream's key.
            raise ApiError(403, "With no REFINER_API_KEY, this server answers only as 127.0.0.1 or localhost.")
        if (request.content_length or 0) > limits.max_bytes:
            raise self._too_large()
        if self.in_hand >= limits.max_requests:
            message = f"This server takes {limits.max_requests} requests at a time (--max-requests)."
            raise ApiError(429, message, "rate_limit_exceeded", retry_after="1")

    def _too_large(self) -> ApiError:
        message = f"This server takes requests of up to {self.limits.max_bytes:,} bytes (--max-bytes)."
        return ApiError(413, message, "request_too_large")


def _names_loopback(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False


async def _read(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            return await request.read()
    except TimeoutError:
        raise ApiError(408, f"The request did not arrive within {UPLOAD_SECONDS} s.") from None
    except (ConnectionError, web.RequestPayloadError):
        raise ApiError(400, "The request's body broke off.") from None


async def _relay(request: web.Request, first: Json, others: AsyncGenerator[Json, None]) -> web.StreamResponse:
    """Once a stream has begun, a failure is an event, which the official client raises."""
    response = web.StreamResponse(headers=_EVENTS)
    with suppress(ConnectionError):
        await response.prepare(request)
        await response.write(protocol.event(first))
        try:
            async for record in others:
                await response.write(protocol.event(record))
        except ApiError as error:
            log.warning("%s", error)
            await response.write(protocol.event(error.body()))
        else:
            await response.write(protocol.DONE)
    return response
