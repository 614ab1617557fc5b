"""What the server does with a request, apart from HTTP."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from contextvars import copy_context
from typing import TypeVar

from refiner.files import JsonlWriter
from refiner.models.replies import token_counts
from refiner.records.traces import dump_feedback, dump_trace
from refiner.serve import protocol
from refiner.serve.exchange import Exchange, current
from refiner.serve.pipeline import ServedRefiner
from refiner.serve.protocol import ApiError, Json
from refiner.serve.triage import NotReviewed, find_problem, is_unicode
from refiner.serve.upstream import Remote
from refiner.tasks.reading import MAX_QUESTION
from refiner.types import InputError, Problem

MAX_DRAFT = 100_000

Result = TypeVar("Result")

log = logging.getLogger("refiner")


class Service:
    """`traces` gets each reviewed request. Once `budget` tokens are spent, no new request is taken."""

    def __init__(self, refiner: ServedRefiner, traces: JsonlWriter | None = None, budget: int | None = None) -> None:
        self.refiner, self._traces, self._budget = refiner, traces, budget
        self.name = refiner.upstream.name if refiner.upstream else "refiner"
        self._spent = 0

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
            if not is_unicode(text):
                raise ApiError(400, f"The {name} is not valid Unicode.", param=name)
        self._check_budget()
        try:
            feedback = dump_feedback(await self._within(Exchange(), lambda: self.refiner.score(question, draft))) or {}
        except InputError as error:
            raise ApiError(400, str(error)) from None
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
        [trace] = await self._within(exchange, lambda: list(self.refiner.refine([problem])))
        if self.refiner.upstream is None:  # A run's own generator, whose tokens only the trace counts.
            exchange.usage |= protocol.usage(trace.cost.input_tokens, trace.cost.output_tokens)
        if trace.chosen is None:
            raise exchange.failure or ApiError(502, trace.error or "The generator gave no draft.")
        record, turn = dump_trace(trace), trace.turns[trace.chosen]
        self._keep(record)
        text = turn.text if turn.text in exchange.replies else "\n".join(turn.steps) or turn.text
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

    async def _within(self, exchange: Exchange, work: Callable[[], Result]) -> Result:
        """In a thread, since the loop and the critics wait for their models."""
        context = copy_context()
        context.run(current.set, exchange)
        try:
            return await asyncio.get_running_loop().run_in_executor(None, context.run, work)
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
