"""The model behind the server, a chat endpoint or a local model, as it answers an app's own request."""

import json
import logging
import random
import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

from refiner.models.endpoint import CHAT, PREFILL, Endpoint
from refiner.models.faults import EndpointError
from refiner.models.replies import Json, Reply, error_in, parse_body
from refiner.serve import protocol
from refiner.serve.batching import Batcher
from refiner.serve.protocol import ApiError, Call
from refiner.serve.triage import beyond_text, text_of
from refiner.types import Completion, Message, Model, Request, Stopped

_ROUTING = {"api_base", "api_key", "base_url", "custom_llm_provider", "deployment_id", "fallbacks", "models", "route"}
"""With these fields, gateways such as LiteLLM and OpenRouter let a request choose another model or server."""
_GENERATING = ("completions", "responses", "messages")
"""The last words of the routes on which the model is the server's, whatever a request names."""
_JOBS = ("batches", "fine_tuning", "runs")
"""Words of the routes that start work which is billed after they have replied."""
_ROUTE = re.compile(r"/v1(/\.*[\w:@-][\w.:@-]*)+/?", re.ASCII)
_ASKED = ("accept", "content-type", "idempotency-key", "openai-beta")
_ANSWERED = re.compile(
    r"content-(type|disposition)|cache-control|retry-after.*|x-(request-id|should-retry|ratelimit-.*)"
)

log = logging.getLogger("refiner")


class Remote:
    """A chat endpoint, asked once: the app's own client retries, and sees the status that it would have seen."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.name, self.params, self._endpoint = endpoint.name, endpoint.params, endpoint
        self._access = endpoint.connection.access

    def chat(self, call: Call, body: Json, live: bool = True) -> Reply:
        sent = {key: value for key, value in self.params.items() if value is not None} | body
        reply = self._send(call, CHAT, _unrouted(sent) | {"model": self.name}, live=live)
        if reply.stream is None and not protocol.is_stream(reply):
            if failure := error_in(reply.record):
                raise self._error(replace(reply, status=failure[0]))
            if not reply.record:
                said = self._access.quote(reply.body.decode(errors="replace"))
                raise ApiError(502, f"The upstream's reply is no chat completion: {said}", "upstream_error")
        return reply

    def complete(self, call: Call, request: Request, body: Json) -> tuple[Completion | Exception, Reply]:
        """`body` is the app's for a draft. For a review it has no messages, and only adds to what is asked."""
        asked = self._endpoint.body(request)
        if "messages" in body:
            asked = {key: asked[key] for key in ("max_tokens", "logprobs") if key in asked}
        if body.get("max_completion_tokens"):
            asked.pop("max_tokens", None)
        asked.pop("temperature", None)  # Reasoning models refuse any but their own.
        reply = self.chat(call, asked | body | (PREFILL if request.prefill else {}), live=False)
        if failure := error_in(reply.record):
            return EndpointError(self._access.quote(failure[1])), reply
        return self._endpoint.read(request, reply.record), reply

    def forward(self, call: Call) -> Reply:
        """A request on any other route."""
        if not _ROUTE.fullmatch(call.path) or call.method not in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            raise ApiError(404, f"This server answers the routes under /v1, not {call.method} {call.path}.")
        is_upload = call.body.startswith(b"--")
        path, asked = call.path.removeprefix("/v1/"), {} if is_upload else parse_body(call.body)
        starts_a_job = asked.get("background") or any(word in _JOBS for word in path.lower().split("/"))
        if starts_a_job and call.method == "POST" and self._endpoint.connection.budget:
            raise ApiError(403, "This server has a budget, and can't count a job that runs in the background.")
        sent = _unrouted(asked)
        if asked and path.rstrip("/").lower().endswith(_GENERATING) and "threads" not in path:
            sent["model"] = self.name
        content = call.body if sent == asked else json.dumps(sent).encode()
        headers = {name: value for name in _ASKED if (value := call.headers.get(name, "")).isascii() and value}
        return self._send(
            call, f"{path}?{call.query}".rstrip("?"), content or None, method=call.method, headers=headers
        )

    def _send(self, call: Call, path: str, body: Json | bytes | None, live: bool = True, **options: Any) -> Reply:
        try:
            reply = self._endpoint.connection.send(path, body, live=live, check=call.check, **options)
        except (Stopped, EndpointError) as fault:
            raise ApiError.of(fault) from None
        said = reply.headers.items()
        reply.headers = {name: value for name, value in said if _ANSWERED.fullmatch(name) and value.isascii()}
        if reply.status >= 300:
            raise self._error(reply)
        if protocol.is_stream(reply):
            reply.body = b"".join(map(self._redacted, reply.body.splitlines(keepends=True)))
            reply.stream = reply.stream and self._events(reply.stream)
        elif error_in(reply.record):
            reply.body = self._redact(reply.body)
        return reply

    def _events(self, pieces: Generator[bytes, None, None]) -> Generator[bytes, None, None]:
        """Whole lines as they come. Once a stream has begun, a failure is an event, which the app's client raises."""
        begun: list[bytes] = []
        with closing(pieces):
            try:
                for piece in pieces:
                    ended, newline, rest = piece.rpartition(b"\n")
                    if newline:
                        lines = b"".join([*begun, ended, newline]).splitlines(keepends=True)
                        yield b"".join(map(self._redacted, lines))
                        begun.clear()
                    begun.append(rest)
            except EndpointError as fault:
                log.warning("%s", error := ApiError.of(fault))
                begun = [b"\n", protocol.event(error.body())]
        yield self._redacted(b"".join(begun))

    def _redacted(self, line: bytes) -> bytes:
        return self._redact(line) if b'"error"' in line and error_in(parse_body(line)) else line

    def _redact(self, error: bytes) -> bytes:
        return self._access.redact(error.decode("latin-1")).encode("latin-1")

    def _error(self, reply: Reply) -> ApiError:
        """The upstream's own, unless it would tell the app something untrue of its key or its address."""
        if reply.status == 401:  # Its text is left out: servers echo parts of a key here.
            return ApiError(502, f"The upstream refused this server's {self._access.key_name}.", "upstream_error")
        if reply.status < 400:
            return ApiError(502, "The upstream redirects: correct this server's base URL.", "upstream_error")
        said = self._access.quote(reply.record.get("error") or reply.body.decode(errors="replace"))
        error = ApiError(reply.status, f"The upstream answered HTTP {reply.status}: {said}")
        error.relayed = replace(reply, body=self._redact(reply.body))
        return error


class Local:
    """A model in this process. Concurrent requests go through it as a batch."""

    def __init__(self, model: Model) -> None:
        self.name: str = getattr(model, "name", "refiner")
        self.params: Json = {}
        self._complete: Batcher[Request, Completion] = Batcher(model.complete)

    def chat(self, call: Call, body: Json) -> Reply:
        if reason := beyond_text(body):
            raise ApiError(400, f"{self.name} is a local model, and can't serve this request: {reason}.")
        return self.complete(call, Request(()), body)[1]

    def complete(self, call: Call, request: Request, body: Json) -> tuple[Completion | Exception, Reply]:
        if "messages" in body:
            stop = body.get("stop") or ()
            limit = body.get("max_completion_tokens") or body.get("max_tokens") or 0
            request = replace(
                request,
                messages=tuple(Message(m["role"].replace("developer", "system"), text_of(m)) for m in body["messages"]),
                temperature=body.get("temperature") or request.temperature,
                max_tokens=limit if limit > 0 else request.max_tokens,
                stop=(stop,) if isinstance(stop, str) else tuple(stop),
                sample=random.getrandbits(32) if body.get("seed") is None else body["seed"],
            )
        call.check()
        [said] = self._complete([request])
        if isinstance(said, Exception):
            raise ApiError(400 if isinstance(said, ValueError) else 500, str(said))
        choice, tokens = protocol.choice(said.text, said.cut_off), protocol.usage(said.input_tokens, said.output_tokens)
        return said, protocol.json_reply(protocol.completion(protocol.new_id(), self.name, [choice], tokens))


Upstream = Remote | Local


def _unrouted(body: Json) -> Json:
    """OpenRouter's `provider` object stays: it restricts who may see the request. A provider's bare name chooses."""
    dropped = _ROUTING if isinstance(body.get("provider"), dict) else _ROUTING | {"provider"}
    return {key: value for key, value in body.items() if key not in dropped}
