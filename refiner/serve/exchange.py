"""One request's dealings with the frozen models, which the loop sees as plain `Model`s."""

import asyncio
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field

from refiner.models.chat import without_thinking
from refiner.models.replies import content_text, token_counts
from refiner.serve import protocol
from refiner.serve.protocol import ApiError, Json
from refiner.serve.triage import text_of
from refiner.serve.upstream import Upstream
from refiner.types import Completion, Message, Request

_OURS = ("messages", "stream", "stream_options")
_CUT_OFF = ("length", "model_length", "max_tokens", "content_filter")


@dataclass
class Exchange:
    """What the app sent, and what has been spent and said in answering it."""

    body: Json = field(default_factory=dict)
    is_gone: Callable[[], bool] | None = None
    preamble: tuple[Message, ...] = ()
    """The instruction and the shots that begin each of the generator's prompts, and none of the critic's."""
    guided: bool = False
    """Whether the model is given the preamble."""
    usage: Json = field(default_factory=lambda: protocol.usage(0, 0))
    replies: dict[str, tuple[str, Json]] = field(default_factory=dict)
    """For each draft, the model that wrote it and its choice as it came."""
    failure: ApiError | None = None

    def drafting(self, request: Request) -> Json | None:
        """For a request of the generator's, the app's own request with the drafts and the feedback so far."""
        if not self.preamble or request.messages[: len(self.preamble)] != self.preamble:
            return None
        question, *turns = map(vars, request.messages[len(self.preamble) :])
        *earlier, last = self.body["messages"]
        if question["content"].split() == text_of(last).split():
            question = last
        settings = {key: value for key, value in self.body.items() if key not in _OURS}
        if settings.get("seed") is not None:
            settings["seed"] += request.sample
        opening = _with_preamble(earlier, self.preamble) if self.guided else earlier
        return settings | {"messages": [*opening, question, *turns]}

    def count(self, record: Json) -> None:
        if isinstance(record.get("usage"), dict):
            protocol.add_usage(self.usage, record["usage"] | protocol.usage(*token_counts(record)))


current: ContextVar[Exchange] = ContextVar("exchange")
"""That of the request which this thread works for."""


class Relay:
    """A `Model` that asks an upstream on the server's event loop, within the current exchange."""

    loop: asyncio.AbstractEventLoop

    def __init__(self, upstream: Upstream, max_tokens: int | None) -> None:
        self.upstream, self._max_tokens = upstream, max_tokens

    def complete(self, requests: Sequence[Request]) -> list[Completion | Exception]:
        asked = [self._answer(current.get(), request) for request in requests]
        return [future.result() for future in [asyncio.run_coroutine_threadsafe(one, self.loop) for one in asked]]

    async def _answer(self, exchange: Exchange, request: Request) -> Completion | Exception:
        drafting = exchange.drafting(request)
        body = drafting or {"messages": list(map(vars, request.messages))}
        if self._max_tokens and not (body.get("max_tokens") or body.get("max_completion_tokens")):
            body["max_tokens"] = self._max_tokens
        # A single draft is drawn as the app asks. Samples have to differ, and a review is greedy.
        keeps_temperature = drafting and (body.get("temperature") or not request.temperature)
        try:
            if exchange.is_gone and exchange.is_gone():
                raise ApiError(499, "The client hung up.")
            record = await self._ask(body, None if keeps_temperature else request.temperature)
        except ApiError as failure:
            exchange.failure = failure
            return failure
        exchange.count(record)
        choice = record["choices"][0]
        text = content_text(choice["message"].get("content"))
        reply = Completion(text, choice.get("finish_reason") in _CUT_OFF, *token_counts(record))
        if drafting:
            exchange.replies[without_thinking(reply).text] = str(record.get("model") or self.upstream.name), choice
        return reply

    async def _ask(self, body: Json, temperature: float | None) -> Json:
        """Reasoning models refuse any temperature but their own, and the app is not to blame for ours."""
        if temperature is not None:
            try:
                return await self.upstream.chat(body | {"temperature": temperature})
            except ApiError as error:
                if error.status != 400 or "temperature" not in str(error):
                    raise
        return await self.upstream.chat(body)


def _with_preamble(earlier: list[Json], preamble: Sequence[Message]) -> list[Json]:
    """The instruction joins the app's system prompt, since many chat templates take only one."""
    instruction, *shots = map(vars, preamble)
    if earlier and earlier[0]["role"] in ("system", "developer"):
        return [earlier[0] | {"content": f"{text_of(earlier[0])}\n\n{instruction['content']}"}, *shots, *earlier[1:]]
    return [instruction, *shots, *earlier]
