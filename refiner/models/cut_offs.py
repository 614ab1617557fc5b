"""Telling the user early that a frozen model's replies run out of tokens."""

import logging
import threading
from collections.abc import Mapping

from refiner.models.chat import without_thinking
from refiner.types import Completion, Request

log = logging.getLogger("refiner")


class CutOffs:
    """Warns once: at a quarter of the first 20 replies, at 5 and a twentieth later, or at one that is all thinking."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._seen = self._cut = 0
        self._warned = False
        self._lock = threading.Lock()

    def count(self, results: Mapping[Request, Completion | Exception]) -> None:
        replies = {request: reply for request, reply in results.items() if isinstance(reply, Completion)}
        cut = {request: reply for request, reply in replies.items() if reply.cut_off and not _filtered(reply)}
        silent = any(not without_thinking(reply).text for reply in cut.values())
        with self._lock:
            self._seen, self._cut = self._seen + len(replies), self._cut + len(cut)
            many = self._cut >= max(self._seen / 20, min(5, self._seen / 4))
            if cut and (many or silent) and not self._warned:
                self._warned = True
                log.warning(
                    "%d of the first %d replies of %s were cut off, and have no answer: raise --max-tokens from %d.%s",
                    *(self._cut, self._seen, self.name, next(iter(cut)).max_tokens),
                    " The model spent them all on thinking, which takes several thousand." * silent,
                )


def _filtered(reply: Completion) -> bool:
    """More tokens would not help it."""
    return any("content filter" in note for note in reply.notes)
