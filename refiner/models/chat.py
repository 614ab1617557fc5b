"""What every frozen model shares: messages as plain text, stop strings, and replies without their thinking."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from data_gen.thinking import remove_thinking
from refiner.types import Completion, Message, Model, Request, Trace

NEXT_QUESTION = "\nQ:"
"""Where a model that continues a `transcript` has finished its reply."""

_LABELS = {"system": "", "user": "Q: ", "assistant": "A: "}


def transcript(messages: Iterable[Message]) -> str:
    """A conversation for a model with no chat template."""
    return "\n\n".join([*(_LABELS[message.role] + message.content for message in messages), "A:"])


def until(text: str, stops: Iterable[str]) -> str:
    """`text` up to its first stop string."""
    return text[: min((text.index(stop) for stop in stops if stop in text), default=len(text))]


def without_thinking(reply: Completion) -> Completion:
    """Thinking that never ends is a cut-off."""
    text, unfinished = remove_thinking(reply.text)
    return replace(reply, text=text.strip(), cut_off=reply.cut_off or unfinished)


def ask(model: Model, requests: Sequence[Request]) -> list[Completion | Exception]:
    """One reply for each request, without its thinking."""
    replies = zip(requests, model.complete(requests), strict=True)
    return [reply if isinstance(reply, Exception) else without_thinking(reply) for _, reply in replies]


def ask_for(traces: Sequence[Trace], model: Model, requests: Sequence[Request]) -> list[Completion | Exception]:
    """`ask`, with each reply's tokens and notes recorded on its trace."""
    replies = ask(model, requests)
    for trace, reply in zip(traces, replies, strict=True):
        if isinstance(reply, Completion):
            trace.cost.input_tokens += reply.input_tokens
            trace.cost.output_tokens += reply.output_tokens
            trace.notes += [note for note in reply.notes if note not in trace.notes]
    return replies
