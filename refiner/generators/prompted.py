"""A frozen model as the generator."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

from refiner.models.chat import ask_for, joined
from refiner.tasks.base import Task
from refiner.tasks.prompts import Prompts
from refiner.types import Beginning, Completion, Draft, InputError, Message, Model, Prefilling, Request, Trace

_TURN = 1000
"""What a turn adds to the index of a sample, so that each restart is a new draw."""


class PromptedGenerator:
    """Drafts and revises from a few-shot prompt that holds the whole history."""

    continues = True
    logprobs: bool = False
    """Whether drafts come with the log-probabilities of their tokens."""
    keep_cache: bool = False
    """Whether it may be asked to go on from a part of a draft."""

    def __init__(self, task: Task, model: Model, prompts: Prompts | None = None, max_tokens: int | None = None) -> None:
        if max_tokens is not None and max_tokens < 1:
            raise InputError(f"max_tokens must be 1 or more, not {max_tokens}")
        self.task, self.model, self.prompts, self.max_tokens = task, model, prompts or Prompts(), max_tokens

    def propose(self, traces: Sequence[Trace]) -> list[Draft | Exception]:
        """A first draft, or a revision in the conversation of the trace's turns."""
        return self._drafts(traces, [self._request(trace) for trace in traces])

    def sample(self, traces: Sequence[Trace], indices: Sequence[int]) -> list[list[Draft | Exception]]:
        """For each trace, a result for each index. The same index of the same prompt is the same draw."""
        requests = [self._request(trace, self.prompts.temperature, index) for trace in traces for index in indices]
        drafts = iter(self._drafts([trace for trace in traces for _ in indices], requests))
        return [[next(drafts) for _ in indices] for _ in traces]

    def _request(self, trace: Trace, temperature: float = 0.0, sample: int = 0) -> Request:
        if self.prompts.restart and trace.turns:  # The prompt may be an earlier turn's, and the reply must not.
            temperature, sample = self.prompts.temperature, _TURN * len(trace.turns) + sample
        steps, tail, tokens = trace.beginning or Beginning()
        if (text := steps + tail) and self._prefills(trace):
            # A word's token holds the space before it, so a prefill that ends in one is off the model's path.
            messages = (*self.prompts.for_generator(self.task, trace), Message("assistant", text.rstrip(" \t")))
        else:
            messages = self.prompts.for_generator(self.task, trace, steps)
            sample += _TURN * (zlib.crc32(tail.encode()) % _TURN)  # Beginnings may differ only in their tails.
        return Request(
            messages,
            temperature,
            tokens or self.max_tokens,
            sample=sample,
            logprobs=self.logprobs,
            partial=tokens is not None,
            keep_cache=self.keep_cache,
        )

    def _prefills(self, trace: Trace) -> bool:
        """A model that thinks is told of the steps instead, since a prefill would come before its thinking."""
        thinks = any(turn.reasoning for turn in trace.turns)
        return not thinks and isinstance(self.model, Prefilling) and self.model.prefills()

    def _drafts(self, traces: Sequence[Trace], requests: Sequence[Request]) -> list[Draft | Exception]:
        drafts: list[Draft | Exception] = []
        for trace, request, reply in zip(traces, requests, ask_for(traces, self.model, requests), strict=True):
            if isinstance(reply, Completion) and trace.beginning:
                reply = reply if request.prefill else joined(trace.beginning.steps, reply)
                if request.partial and reply.cut_off and not reply.filtered:
                    reply = replace(reply, cut_off=False, unfinished=True)
            drafts.append(reply)
        return drafts
