"""OpenAI's chat protocol: what a request must hold, and the shapes of completions, streams and errors."""

import json
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from refiner.models.budget import BudgetSpent
from refiner.models.faults import EndpointError, TimedOut
from refiner.models.replies import Json, Reply, read_completion
from refiner.records.traces import SERVED
from refiner.types import InputError, Stopped

_EVENTS = "text/event-stream"
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class ApiError(Exception):
    """A reply that the official client raises as the error class of its status."""

    relayed: Reply | None = None
    """The upstream's own, which is sent in its place."""

    def __init__(
        self, status: int, message: str, code: str | None = None, param: str | None = None, retry_after: str = ""
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param
        self.headers = {"retry-after": retry_after} if retry_after else {}

    @classmethod
    def of(cls, fault: Exception) -> "ApiError":
        if isinstance(fault, ApiError):
            return fault
        if isinstance(fault, BudgetSpent):
            return cls(429, f"This server takes no more requests: {fault}.", "insufficient_quota")
        if isinstance(fault, TimedOut):
            return cls(504, f"The upstream gave {fault}.", "upstream_timeout")
        if isinstance(fault, EndpointError | Stopped):
            return cls(502, f"The upstream failed: {fault}", "upstream_error")
        if isinstance(fault, InputError):
            return cls(400, str(fault))
        return cls(500, f"The server failed: {type(fault).__name__}: {fault}")

    def reply(self) -> Reply:
        return self.relayed or json_reply(self.body(), self.headers, self.status)

    def body(self) -> Json:
        kind = "server_error" if self.status >= 500 else _ERROR_TYPES.get(self.status, "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}


@dataclass(frozen=True)
class Call:
    """An app's HTTP request."""

    method: str
    path: str
    query: str
    headers: Mapping[str, str]
    body: bytes
    is_gone: Callable[[], bool]

    def check(self) -> None:
        """Nothing more is asked for a client that has hung up."""
        if self.is_gone():
            raise ApiError(499, "The client hung up.")


class _Message(BaseModel, strict=True):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Json] | None = None


class ChatRequest(BaseModel, strict=True):
    """The fields that the server reads. The others are the model's to judge."""

    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: Json | None = None
    n: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, allow_inf_nan=False)
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    seed: int | None = None
    stop: str | list[str] | None = None
    response_format: Json | None = None
    modalities: list[str] | None = None


class ScoreRequest(BaseModel, strict=True):
    question: str
    draft: str


def parse(data: bytes, shape: type[BaseModel]) -> Json:
    """A request's body, as it was sent, once it is known to have this shape."""
    try:
        body = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ApiError(400, f"The body is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise ApiError(400, "The body must be a JSON object.")
    try:
        shape.model_validate(body)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        param = ".".join(map(str, fault["loc"][: 3 if fault["loc"][0] == "messages" else 1]))
        raise ApiError(400, f"`{param}`: {fault['msg']}.", param=param) from None
    return body


def json_reply(record: Json, headers: Mapping[str, str] | None = None, status: int = 200) -> Reply:
    return Reply(status, {**(headers or {}), "content-type": "application/json"}, json.dumps(record).encode())


def is_stream(reply: Reply) -> bool:
    return reply.headers.get("content-type", "").startswith(_EVENTS)


def new_id() -> str:
    return SERVED + uuid.uuid4().hex


def choice(text: str, cut_off: bool) -> Json:
    message = {"role": "assistant", "content": text}
    return {"index": 0, "message": message, "logprobs": None, "finish_reason": "length" if cut_off else "stop"}


def usage(prompt: int, reply: int) -> Json:
    return {"prompt_tokens": prompt, "completion_tokens": reply, "total_tokens": prompt + reply}


def add_usage(total: Json, more: Mapping[str, Any]) -> None:
    """Every count, with those in the details: cached and reasoning tokens are billed apart."""
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(total.setdefault(key, {}), dict):
            add_usage(total[key], value)
        elif type(value) in (int, float) and not isinstance(total.get(key), dict):
            total[key] = total.get(key, 0) + value


def completion(id: str, model: str, choices: list[Json], tokens: Json) -> Json:
    head = {"id": id, "object": "chat.completion", "created": int(time.time()), "model": model}
    return head | {"choices": choices, "usage": tokens}


def event(record: Json) -> bytes:
    return f"data: {json.dumps(record)}\n\n".encode()


def as_stream(reply: Reply, request: Json) -> Reply:
    """For an app that asked for one. A completion may have come whole: reviewed, or from a model that can't stream."""
    if is_stream(reply) or read_completion(reply.record) is None:
        return reply
    return Reply(200, {**reply.headers, "content-type": _EVENTS}, b"".join(_events(reply.record, request)))


def _events(whole: Json, request: Json) -> Iterator[bytes]:
    """The chunks that end a reviewed completion carry `refiner`."""
    head = {key: whole.get(key) for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    last = head | {key: value for key, value in whole.items() if key == "refiner"}
    for index, said in enumerate(whole["choices"]):
        delta = {"role": "assistant"} | said["message"]
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [{"index": place} | call for place, call in enumerate(calls)]
        yield event(head | {"choices": [{"index": index, "delta": delta, "finish_reason": None}]})
        ending = said.get("finish_reason") or "stop"
        yield event(last | {"choices": [{"index": index, "delta": {}, "finish_reason": ending}]})
    if (request.get("stream_options") or {}).get("include_usage"):
        yield event(last | {"choices": [], "usage": whole.get("usage")})
    yield b"data: [DONE]\n\n"
