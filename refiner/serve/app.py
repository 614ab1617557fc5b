"""The routes, and the limits that every request meets first."""

import asyncio
import hmac
import ipaddress
import json
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from refiner.serve import MAX_BYTES, MAX_REQUESTS, protocol
from refiner.serve.protocol import ApiError, ChatRequest, Json, ScoreRequest
from refiner.serve.service import Service

UPLOAD_SECONDS = 30

_EVENTS = "text/event-stream"

log = logging.getLogger("refiner")


@dataclass(frozen=True)
class Limits:
    key: str | None = None
    max_requests: int = MAX_REQUESTS
    max_bytes: int = MAX_BYTES


def make_app(service: Service, limits: Limits) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # A thread for each request in hand, and a few for batches, which those threads may be waiting for.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(limits.max_requests + 8))
        async with service.running():
            yield

    async def chat(request: Request) -> Response:
        body = protocol.parse(await _read(request, limits.max_bytes), ChatRequest)
        records = service.chat(body, request.is_disconnected)
        first = await anext(records, None)  # Before any header is sent, so that a failure has its status.
        if first is None:
            raise ApiError(502, "The upstream's stream was empty.", "upstream_error")
        if body.get("stream") and not any("message" in choice for choice in first.get("choices") or ()):
            return StreamingResponse(_relayed(first, records), media_type=_EVENTS)
        await records.aclose()
        if body.get("stream"):
            return Response(b"".join(protocol.as_events(first, body)), media_type=_EVENTS)
        return _json(first)

    async def score(request: Request) -> Response:
        body = protocol.parse(await _read(request, limits.max_bytes), ScoreRequest)
        return _json(await service.score(body["question"], body["draft"]))

    model = {"id": service.name, "object": "model", "created": int(time.time()), "owned_by": "refiner"}

    async def models(request: Request) -> Response:
        if (name := request.path_params.get("name")) not in (None, service.name):
            raise ApiError(404, f"This server has only the model {service.name}.", "model_not_found")
        return _json(model if name else {"object": "list", "data": [model]})

    async def no_route(request: Request, error: Exception) -> Response:
        routes = "POST /v1/chat/completions, POST /v1/score and GET /v1/models"
        status = error.status_code if isinstance(error, HTTPException) else 404
        raise ApiError(status, f"This server answers {routes}, not {request.method} {request.url.path}.")

    app = FastAPI(openapi_url=None, lifespan=lifespan, exception_handlers={HTTPException: no_route})
    app.add_route("/v1/chat/completions", chat, ["POST"])
    app.add_route("/v1/score", score, ["POST"])
    app.add_route("/v1/models", models, ["GET"])
    app.add_route("/v1/models/{name:path}", models, ["GET"])
    app.add_middleware(_Gate, limits=limits)
    return app


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class _Gate:
    """Refuses a request before its body is read, and gives every failure OpenAI's shape."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self.app, self.limits = app, limits
        self.in_hand = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            self._admit(Headers(scope=scope))
            self.in_hand += 1
            try:
                return await self.app(scope, receive, send)
            finally:
                self.in_hand -= 1
        except ApiError as error:
            failure = error
        except ClientDisconnect:
            return None
        except Exception as error:
            failure = ApiError(500, f"The server failed: {type(error).__name__}: {error}")
        if failure.status >= 500:
            log.warning("%s", failure)
        return await _json(failure.body(), failure.status, failure.headers)(scope, receive, send)

    def _admit(self, headers: Headers) -> None:
        limits = self.limits
        if limits.key:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            if not (scheme.lower() == "bearer" and hmac.compare_digest(key.strip().encode(), limits.key.encode())):
                raise ApiError(401, "This server needs its own key, the one in REFINER_API_KEY.", "invalid_api_key")
        elif not all(map(_names_loopback, (f"//{headers.get('host')}", headers.get("origin", "//localhost")))):
            # A web page can call 127.0.0.1, or give it a name of its own, and would spend the upstream's key.
            raise ApiError(403, "With no REFINER_API_KEY, this server answers only as 127.0.0.1 or localhost.")
        if int(headers.get("content-length", 0)) > limits.max_bytes:
            raise _too_large(limits.max_bytes)
        if self.in_hand >= limits.max_requests:
            message = f"This server takes {limits.max_requests} requests at a time (--max-requests)."
            raise ApiError(429, message, "rate_limit_exceeded", retry_after="1")


def _names_loopback(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False


def _too_large(limit: int) -> ApiError:
    return ApiError(413, f"This server takes requests of up to {limit:,} bytes (--max-bytes).", "request_too_large")


async def _read(request: Request, limit: int) -> bytes:
    data = bytearray()
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            async for piece in request.stream():
                data += piece
                if len(data) > limit:
                    raise _too_large(limit)
    except TimeoutError:
        raise ApiError(408, f"The request did not arrive within {UPLOAD_SECONDS} s.") from None
    return bytes(data)


async def _relayed(first: Json, others: AsyncGenerator[Json, None]) -> AsyncIterator[bytes]:
    """Once a stream has begun, a failure is an event, which the official client raises."""
    async with aclosing(others):
        yield protocol.event(first)
        try:
            async for record in others:
                yield protocol.event(record)
        except ApiError as error:
            log.warning("%s", error)
            yield protocol.event(error.body())
        else:
            yield protocol.DONE


def _json(record: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(record), status, headers, "application/json")
