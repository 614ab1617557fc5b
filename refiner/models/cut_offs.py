"""Telling the user early that a frozen model's replies run out of tokens."""

import logging
import threading
from collections.abc import Mapping

from refiner.models.chat import without_thinking
from refiner.types import Completion, Request, Stopped

_ENOUGH_TO_STOP = 4

log = logging.getLogger("refiner")


class CutOffs:
    """Warns once: at a quarter of the first 20 replies, at 5 and a twentieth later, or at one that is all thinking."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._seen = self._cut = 0
        self._warned = False
        self._lock = threading.Lock()

    def count(self, results: Mapping[Request, Completion | Exception], may_stop: bool = False) -> Stopped | None:
        """A stop, if every reply so far was cut off. One that was asked for its likeliest tokens is meant to be."""
        whole = {request: reply for request, reply in results.items() if not (request.top_logprobs or request.partial)}
        replies = {request: reply for request, reply in whole.items() if isinstance(reply, Completion)}
        cut = {request: reply for request, reply in replies.items() if reply.cut_off and not reply.filtered}
        with self._lock:
            self._seen, self._cut = self._seen + len(replies), self._cut + len(cut)
            if not cut:
                return None
            silent = any(not without_thinking(reply).text for reply in cut.values())
            cause = f"were cut off, and have no answer: {_remedy(*next(iter(cut.items())))}"
            cause += ". The model spent them all on thinking, which takes several thousand" * silent
            if may_stop and self._cut == self._seen >= _ENOUGH_TO_STOP:
                return Stopped(f"all of the first {self._seen} replies of {self.name} {cause}")
            if (silent or self._cut >= max(self._seen / 20, min(5, self._seen / 4))) and not self._warned:
                self._warned = True
                log.warning("%d of the first %d replies of %s %s.", self._cut, self._seen, self.name, cause)
        return None


def _remedy(request: Request, reply: Completion) -> str:
    if request.max_tokens:
        return f"raise --max-tokens from {request.max_tokens}"
    return f"one ended after {reply.output_tokens:,} tokens. Give a higher --max-tokens, or the server a longer context"
