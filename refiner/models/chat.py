"""What every frozen model shares: messages as plain text, stop strings, and replies without their thinking."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from refiner.reading import split_thinking
from refiner.types import Completion, Message, Model, Request, Trace

NEXT_QUESTION = "\nQ:"
"""Where a model that continues a `transcript` has finished its reply."""

_WORD = re.compile(r"\w+")
_LABELS = {"system": "", "user": "Q: ", "assistant": "A: "}


def transcript(messages: Sequence[Message]) -> str:
    """A conversation for a model with no chat template. It ends where the assistant is to write."""
    opening = [] if messages and messages[-1].role == "assistant" else ["A:"]
    return "\n\n".join([*(_LABELS[message.role] + message.content for message in messages), *opening])


def joined(beginning: str, reply: Completion) -> Completion:
    """The whole of a reply that goes on from `beginning`. Some servers and models repeat that, and others don't."""
    words = _WORD.findall(beginning) if beginning.endswith("\n") else []  # A model may repeat steps with other signs.
    repeats = reply.text.lstrip().startswith(beginning.strip()) or (
        words and _WORD.findall(reply.text)[: len(words)] == words
    )
    return reply if repeats else replace(reply, text=beginning + reply.text)


def until(text: str, stops: Iterable[str]) -> str:
    """`text` up to its first stop string."""
    return text[: min((text.index(stop) for stop in stops if stop in text), default=len(text))]


def without_thinking(reply: Completion) -> Completion:
    """Thinking in the text joins the `reasoning`. Thinking that never ends is a cut-off."""
    text, thinking, unfinished = split_thinking(reply.text)
    reasoning = "\n".join(filter(None, [reply.reasoning, thinking]))
    return replace(reply, text=text, reasoning=reasoning, cut_off=reply.cut_off or unfinished)


class Caller(ABC):
    """A context that makes its requests' calls in its own way, as the server does for an app."""

    @abstractmethod
    def complete(self, model: Model, requests: Sequence[Request]) -> Sequence[Completion | Exception]: ...


def ask(model: Model, requests: Sequence[Request]) -> list[Completion | Exception]:
    """One reply for each request, with its prefill, and with its thinking set apart."""
    replies: list[Completion | Exception] = []
    for caller, group in groupby(requests, lambda one: one.context if isinstance(one.context, Caller) else None):
        asked = list(group)
        for one, reply in zip(asked, caller.complete(model, asked) if caller else model.complete(asked), strict=True):
            replies.append(reply if isinstance(reply, Exception) else without_thinking(joined(one.prefill, reply)))
    return replies


def ask_for(traces: Sequence[Trace], model: Model, requests: Sequence[Request]) -> list[Completion | Exception]:
    """`ask` in each trace's context, with the reply's cost and notes recorded on the trace."""
    replies = ask(model, [replace(one, context=trace.context) for trace, one in zip(traces, requests, strict=True)])
    for trace, reply in zip(traces, replies, strict=True):
        if isinstance(reply, Completion):
            trace.cost.input_tokens += reply.input_tokens
            trace.cost.output_tokens += reply.output_tokens
            if trace.cost.unpriced or (reply.paid and reply.dollars is None):
                trace.cost.unpriced, trace.cost.dollars = True, None
            elif reply.dollars is not None:
                trace.cost.dollars = (trace.cost.dollars or 0) + reply.dollars
            trace.notes += [note for note in reply.notes if note not in trace.notes]
    return replies
