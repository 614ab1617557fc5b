"""What the server does with a request, apart from HTTP."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path
from typing import Any

from refiner.files import JsonlWriter
from refiner.models import ModelSpec, open_model
from refiner.models.endpoint import TIMEOUT
from refiner.models.replies import token_counts
from refiner.pipeline import Refiner
from refiner.records.traces import dump_feedback, dump_trace
from refiner.serve import protocol
from refiner.serve.batching import Batcher
from refiner.serve.exchange import Exchange, Relay, current
from refiner.serve.protocol import ApiError, Json
from refiner.serve.triage import NotReviewed, find_problem
from refiner.serve.upstream import Local, Remote
from refiner.tasks.prompts import Prompts
from refiner.tasks.reading import MAX_QUESTION
from refiner.types import Feedback, InputError, Model, Problem, Stopped, Trace

MAX_DRAFT = 100_000

log = logging.getLogger("refiner")


class ServedRefiner(Refiner):
    """Its frozen models answer within the exchange of the request that asks."""

    def __init__(
        self,
        run: str | Path | None,
        *,
        base_url: str | None = None,
        concurrency: int,
        timeout: float = TIMEOUT,
        max_tokens: int | None = None,
        **settings: Any,
    ) -> None:
        self.relays: list[Relay] = []
        self._remote, self._default_limit = (concurrency, timeout), max_tokens
        super().__init__(run, base_url=base_url, **settings)
        self.upstream = self._model.upstream if isinstance(self._model, Relay) else None
        """The generator's model, if it is a frozen one."""

    def exchange(self, problem: Problem, body: Json, is_gone: Callable[[], bool]) -> Exchange:
        """Word problems are read in any style, so there the app's prompt is left as it is unless asked otherwise."""
        prompts = self._prompts or Prompts()
        guided = not self.task.arithmetic or bool(prompts.instruction or prompts.shots)
        return Exchange(body, is_gone, prompts.for_generator(self.task, Trace(problem))[:-1], guided)

    def _open(self, spec: ModelSpec, base_url: str | None = None) -> Model:
        name = str(spec).removeprefix("openai:")
        upstream = (
            Local(name, open_model(spec))
            if name == str(spec)
            else Remote(name, base_url or self._base_url, *self._remote)
        )
        self.relays.append(Relay(upstream, self._default_limit))
        return self.relays[-1]


class Service:
    """`traces` gets each reviewed request. Once `budget` tokens are spent, no new request is taken."""

    def __init__(self, refiner: ServedRefiner, traces: JsonlWriter | None = None, budget: int | None = None) -> None:
        self.refiner, self._traces, self._budget = refiner, traces, budget
        self.name = refiner.upstream.name if refiner.upstream else "refiner"
        self._spent = 0
        self._score: Batcher[tuple[str, str], Feedback] = Batcher(self._score_batch)
        self._refine: Batcher[Problem, Trace] = Batcher(self._refine_batch)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for relay in self.refiner.relays:
                relay.loop = asyncio.get_running_loop()
                if isinstance(relay.upstream, Remote):
                    await stack.enter_async_context(relay.upstream.connected())
            yield

    async def score(self, question: str, draft: str) -> Json:
        for name, text, limit in (("question", question, MAX_QUESTION), ("draft", draft, MAX_DRAFT)):
            if len(text) > limit:
                raise ApiError(413, f"The {name} has {len(text):,} characters; the limit is {limit:,}.", param=name)
        self._check_budget()
        try:
            feedback = dump_feedback(await self._score((question, draft))) or {}
        except InputError as error:
            raise ApiError(400, str(error)) from None
        except Stopped as stop:
            raise ApiError(502, str(stop)) from None
        return feedback | {"feedback": feedback}

    async def chat(self, body: Json, is_gone: Callable[[], bool]) -> AsyncGenerator[Json, None]:
        """One whole completion, or the chunks of a stream that passes through."""
        if self.refiner.generator is None:
            raise ApiError(400, "This server has no generator, and only answers /v1/score. Start it with --generator.")
        self._check_budget()
        try:
            problem = find_problem(self.refiner.task, protocol.new_id(), body)
        except NotReviewed as reason:
            async with aclosing(self._passed_through(body, str(reason))) as records:
                async for record in records:
                    yield record
        else:
            yield await self._reviewed(problem, self.refiner.exchange(problem, body, is_gone))

    async def _reviewed(self, problem: Problem, exchange: Exchange) -> Json:
        if self.refiner.upstream:
            try:
                trace = await asyncio.to_thread(self._refine_one, problem, exchange)
            finally:
                self._spent += exchange.usage["total_tokens"]
        else:
            trace = await self._refine(problem)
            exchange.usage = protocol.usage(trace.cost.input_tokens, trace.cost.output_tokens)
        if trace.chosen is None:
            raise exchange.failure or ApiError(502, trace.error or "The generator gave no draft.")
        record, turn = dump_trace(trace), trace.turns[trace.chosen]
        self._keep(record)
        text = turn.text if self.refiner.upstream else "\n".join(turn.steps) or turn.text
        model, choice = exchange.replies.get(turn.text) or (self.name, {})
        choice = protocol.choice(text, turn.cut_off) | {key: value for key, value in choice.items() if value}
        choice["message"] = {"role": "assistant"} | choice["message"]
        reply = protocol.completion(str(problem.id), model, [choice], exchange.usage)
        return reply | {"refiner": {"reviewed": turn.feedback is not None} | record}

    async def _passed_through(self, body: Json, reason: str) -> AsyncGenerator[Json, None]:
        if (upstream := self.refiner.upstream) is None:
            raise ApiError(400, f"The run's generator only solves problems, and can't serve this request: {reason}.")
        mark = {"refiner": {"reviewed": False, "reason": reason, "p_wrong": None, "unsure": True}}
        counted = chunks = 0
        try:
            if body.get("stream"):
                async with aclosing(upstream.stream(body)) as records:
                    async for record in records:
                        counted, chunks = sum(token_counts(record)) or counted, chunks + 1
                        yield record | mark
            else:
                record = await upstream.chat(body)
                counted = sum(token_counts(record))
                yield record | mark
        finally:
            self._spent += counted or chunks

    def _refine_one(self, problem: Problem, exchange: Exchange) -> Trace:
        current.set(exchange)
        [trace] = self.refiner.refine([problem])
        return trace

    def _refine_batch(self, problems: list[Problem]) -> list[Trace]:
        current.set(exchange := Exchange())
        traces = {trace.id: trace for trace in self.refiner.refine(problems)}
        self._spent += exchange.usage["total_tokens"]
        return [traces[problem.id] for problem in problems]

    def _score_batch(self, pairs: list[tuple[str, str]]) -> list[Feedback]:
        current.set(exchange := Exchange())
        try:
            return self.refiner.score([question for question, _ in pairs], [draft for _, draft in pairs])
        finally:
            self._spent += exchange.usage["total_tokens"]

    def _check_budget(self) -> None:
        if self._budget is not None and self._spent >= self._budget:
            raise ApiError(429, f"This server's budget of {self._budget:,} tokens is spent.", "insufficient_quota")

    def _keep(self, record: Json) -> None:
        """A trace that can't be written costs a warning, never the reply."""
        try:
            if self._traces:
                self._traces.write(record)
        except (InputError, OSError) as error:
            log.warning("%s", error)
