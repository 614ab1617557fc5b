"""The model behind the server: a chat endpoint or a local model, as a function from a request's body to a reply's."""

import asyncio
import random
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from refiner.models.connection import Access
from refiner.models.replies import error_in, parse_body
from refiner.serve import protocol
from refiner.serve.batching import Batcher
from refiner.serve.protocol import ApiError, Json
from refiner.serve.triage import beyond_text, text_of
from refiner.types import MAX_TOKENS, Completion, InputError, Message, Model, Request

MAX_REPLY_BYTES = 32_000_000

_ROUTING = {"api_base", "api_key", "base_url", "deployment_id", "fallbacks", "models", "provider", "route"}
"""With these fields, gateways such as LiteLLM and OpenRouter let a request choose another model or server."""
_RELAYED = {400, 403, 404, 409, 413, 422, 429, 503}


class Remote(Access):
    """A chat endpoint, asked once: the app's own client retries, and sees the status that it would have seen.

    The SDK is not used here, as it takes half of the CPU time that a request may cost.
    """

    def __init__(self, name: str, base_url: str | None, concurrency: int, timeout: float) -> None:
        if not name.strip():
            raise InputError("an endpoint needs a model's name, as in openai:NAME")
        if not timeout > 0:
            raise InputError(f"the timeout must be above 0, not {timeout}")
        super().__init__(base_url)
        self.name, self._concurrency, self._timeout = name, concurrency, timeout

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        address = urlsplit(self.url)
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=self._concurrency, keepalive_timeout=4),  # uvicorn hangs up at 5.
            headers={"Authorization": f"Bearer {self._key or 'none'}"},
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=None if proxy_bypass(address.netloc) else getproxies().get(address.scheme),
        ) as self._session:
            yield

    async def chat(self, body: Json) -> Json:
        async with self._post(body, aiohttp.ClientTimeout(total=self._timeout)) as response:
            return await self._whole(response)

    async def stream(self, body: Json) -> AsyncGenerator[Json, None]:
        """Each chunk as it comes, or the whole completion from a server that does not stream."""
        async with self._post(body, aiohttp.ClientTimeout(connect=self._timeout, sock_read=self._timeout)) as response:
            if response.status != 200 or response.content_type != "text/event-stream":
                yield await self._whole(response)
                return
            finished = False
            async for line in response.content:
                if line.startswith(b"data:") and (data := line[5:].strip()):
                    if data == b"[DONE]":
                        return
                    chunk = self._read(data)
                    if failure := error_in(chunk):
                        raise self._error(*failure)
                    finished |= bool(re.search(rb'"finish_reason":\s*"', data))
                    yield chunk
            if not finished:
                raise ApiError(502, "The upstream's reply broke off.", "upstream_error")

    @asynccontextmanager
    async def _post(self, body: Json, timeout: aiohttp.ClientTimeout) -> AsyncIterator[aiohttp.ClientResponse]:
        sent = {key: value for key, value in body.items() if key not in _ROUTING} | {"model": self.name}
        url = f"{self.url}/chat/completions"
        try:
            async with self._session.post(url, json=sent, timeout=timeout, allow_redirects=False) as response:
                yield response
        except TimeoutError:
            raise ApiError(504, f"The upstream gave no reply within {self._timeout:g} s.", "upstream_timeout") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise ApiError(502, f"The upstream failed: {self.quote(error)}", "upstream_error") from None

    async def _whole(self, response: aiohttp.ClientResponse) -> Json:
        data = bytearray()
        async for piece in response.content.iter_any():
            data += piece
            if len(data) > MAX_REPLY_BYTES:
                raise ApiError(502, f"The upstream's reply is over {MAX_REPLY_BYTES:,} bytes.", "upstream_error")
        record = self._read(bytes(data))
        said = record.get("error") or record or data[:1000].decode(errors="replace")
        if failure := error_in(record) if response.status == 200 else (response.status, said):
            raise self._error(*failure, response.headers.get("retry-after", ""))
        match record.get("choices"):
            case [_, *_] as choices if all(isinstance(c, dict) and isinstance(c.get("message"), dict) for c in choices):
                return record
        raise ApiError(502, f"The upstream's reply is no chat completion: {self.quote(said)}", "upstream_error")

    def _read(self, data: bytes) -> Json:
        return parse_body(self.hide_key(data.decode(errors="replace")).encode())

    def _error(self, status: int, said: Any, retry_after: str = "") -> ApiError:
        if status == 401:  # Its text is left out: servers echo parts of a key here.
            return ApiError(502, "The upstream refused this server's OPENAI_API_KEY.", "upstream_error")
        message = f"The upstream answered HTTP {status}: {self.quote(said)}"
        if status not in _RELAYED:
            return ApiError(504 if status in (408, 504) else 502, message, "upstream_error")
        fields = said if isinstance(said, dict) else {}
        code, param = (self.quote(fields[key]) if fields.get(key) else None for key in ("code", "param"))
        return ApiError(status, message, code, param, retry_after if re.fullmatch(r"[0-9.]{1,9}", retry_after) else "")


class Local:
    """A model in this process. Concurrent requests go through it as a batch."""

    def __init__(self, name: str, model: Model) -> None:
        self.name = name
        self._complete: Batcher[Request, Completion] = Batcher(model.complete)

    async def chat(self, body: Json) -> Json:
        if reason := beyond_text(body):
            raise ApiError(400, f"{self.name} is a local model, and can't serve this request: {reason}.")
        stop = body.get("stop") or ()
        request = Request(
            tuple(Message(m["role"].replace("developer", "system"), text_of(m)) for m in body["messages"]),
            body.get("temperature") or 0.0,
            body.get("max_completion_tokens") or body.get("max_tokens") or MAX_TOKENS,
            (stop,) if isinstance(stop, str) else tuple(stop),
            random.getrandbits(32) if body.get("seed") is None else body["seed"],
        )
        reply = await asyncio.wrap_future(self._complete.submit([request])[0])
        if isinstance(reply, Exception):
            raise ApiError(400 if isinstance(reply, ValueError) else 500, str(reply))
        tokens = protocol.usage(reply.input_tokens, reply.output_tokens)
        return protocol.completion(protocol.new_id(), self.name, [protocol.choice(reply.text, reply.cut_off)], tokens)

    async def stream(self, body: Json) -> AsyncGenerator[Json, None]:
        yield await self.chat(body)


Upstream = Remote | Local
