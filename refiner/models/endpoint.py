"""Any OpenAI-compatible chat endpoint: many requests at once, cached, within a budget and a rate limit."""

import logging
import math
import random
import re
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict
from typing import Any

from refiner.models.budget import Budget
from refiner.models.cache import ReplyCache
from refiner.models.chat import until
from refiner.models.connection import Connection, EndpointError, Moderated, RateLimited, Rejected
from refiner.models.cut_offs import CutOffs
from refiner.models.replies import content_text, parse_body, token_counts
from refiner.runtime.progress import heartbeat
from refiner.types import Completion, InputError, Request, Stopped

CONCURRENCY = 8
TIMEOUT = 120.0
FIRST_WAIT = 1.0
LONGEST_WAIT = 30.0
PATIENCE = 600.0
"""The seconds that one request waits for a rate limit, in all."""
MAX_FAILURES = 10
"""So many failed requests, with no reply since they were sent, stop the run: the fault is the server's."""

_ADAPTATIONS = {
    "max_tokens": "max_completion_tokens is sent in its place",
    "temperature": "the model's own is used",
    "stop": "replies are cut after they arrive",
}
_UNSUPPORTED = re.compile(
    r"unsupported|not support|n't support|not allowed|not permitted|deprecated|unrecognized|unknown"
)
_OUT_OF_TOKENS = ("length", "model_length", "max_tokens")

log = logging.getLogger("refiner")


class _Halt(threading.Event):
    """Tells the requests of one call that it is stopping, and why."""

    reason = Stopped("interrupted")


class Endpoint:
    """A `Model`. A fault that concerns the whole run comes back as `Stopped`, in place of every unsent request.

    Any number of threads may call it: they share its `concurrency`, and a stop ends only the call that met it.
    """

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        concurrency: int = CONCURRENCY,
        timeout: float = TIMEOUT,
        budget: Budget | None = None,
        cache: bool = True,
    ) -> None:
        if not name.strip():
            raise InputError("an endpoint needs a model's name, as in openai:NAME")
        if concurrency < 1 or not timeout > 0:
            raise InputError(f"concurrency and timeout must be above 0, not {concurrency} and {timeout}")
        self.name, self.concurrency, self.budget = name, concurrency, budget
        # A batch's first drafts must all be in before any trace ends, so a budget is spent on few at a time.
        self.batch_size = concurrency * (1 if budget else 8)
        self._connection = Connection(name, base_url, timeout, budget)
        self.url = self._connection.url
        self._cache = ReplyCache(self.url, name) if cache else None
        self._cut_offs = CutOffs(name)
        self._slots = threading.Semaphore(concurrency)
        self._lock = threading.Lock()
        self._refused: frozenset[str] = frozenset()
        self._answers = self._failures = 0
        self._noted_limit = -math.inf

    def complete(self, requests: Sequence[Request]) -> list[Completion | Exception]:
        replies: dict[Request, Completion | Exception] = {}
        if self._cache:
            replies |= {request: reply for request in requests if (reply := self._cache.get(request))}
        with self._lock:
            self._answers += len(replies)
        distinct, halt = dict.fromkeys(requests), _Halt()
        unsent = deque(request for request in distinct if request not in replies)

        def work() -> None:
            with suppress(IndexError):
                while request := unsent.popleft():
                    replies[request] = self._settle(request, halt)

        # Not a pool, whose threads Python waits for at exit: Ctrl-C must not wait for a request that hangs.
        workers = [threading.Thread(target=work, daemon=True) for _ in range(min(self.concurrency, len(unsent)))]
        try:
            with heartbeat(lambda: f"{self.name}: {len(replies)} of the {len(distinct)} replies in hand have come"):
                for worker in workers:
                    worker.start()
                for worker in workers:
                    worker.join()
        except BaseException:
            halt.set()
            self._slots = threading.Semaphore(self.concurrency)  # Nor must the next call, in a notebook.
            raise
        self._cut_offs.count(replies)
        return [replies[request] for request in requests]

    def _settle(self, request: Request, halt: _Halt) -> Completion | Exception:
        """The reply or the failure, as a new exception: the one that was raised leads back to the key."""
        answers = self._answers
        try:
            reply = self._patiently(request, halt)
        except Stopped as stop:
            reason = str(stop)
        except Exception as error:
            its_own = isinstance(error, Moderated) or (isinstance(error, Rejected) and answers > 0)
            with self._lock:
                if its_own or self._answers > answers:
                    return EndpointError(str(error))
                self._failures += 1
                if self._failures < MAX_FAILURES:
                    return EndpointError(str(error))
            reason = f"{MAX_FAILURES} requests in a row to {self.url} failed; the last: {error}"
        else:
            with self._lock:
                self._answers, self._failures = self._answers + 1, 0
            if self._cache:
                self._cache.put(request, reply)
            return reply
        with self._lock:
            if not halt.is_set():
                halt.reason = Stopped(reason)
                halt.set()
        return halt.reason

    def _patiently(self, request: Request, halt: _Halt) -> Completion:
        """The two faults that the SDK's retries don't serve: a setting that is refused, and a rate limit."""
        waited = 0.0
        while True:
            refused = self._refused
            try:
                return self._send(request, refused, halt)
            except Rejected as rejection:
                if not self._adapt(rejection.words, _settings(request, refused)):
                    raise
            except RateLimited as limit:
                wait = max(limit.wait, min(FIRST_WAIT + waited, LONGEST_WAIT) * random.uniform(0.75, 1.25))
                if (waited := waited + wait) > PATIENCE:
                    advice = "lower --concurrency, or go on later"
                    raise Stopped(f"{self.url} keeps limiting the rate: {advice} ({limit})") from None
                self._note_limit(limit, wait)
                halt.wait(wait)

    def _send(self, request: Request, refused: frozenset[str], halt: _Halt) -> Completion:
        most = _prompt_tokens(request) + request.max_tokens
        with self._slots, self.budget.hold(most) if self.budget else nullcontext():
            if halt.is_set():
                raise Stopped(str(halt.reason))
            messages = [asdict(message) for message in request.messages]
            reply = self._read(
                self._connection.post(messages=messages, **_settings(request, refused)), request, refused
            )
            if self.budget:
                self.budget.spend(reply.input_tokens + reply.output_tokens)
            return reply

    def _adapt(self, words: str, sent: dict[str, Any]) -> bool:
        """Whether the server's words refuse a setting, which is then changed for every later request."""
        named = [key for key in sent if key in _ADAPTATIONS and re.search(rf"\b{key}\b", words)]
        if not (named and _UNSUPPORTED.search(words)):
            return False
        with self._lock:
            if named[0] not in self._refused:
                self._refused |= {named[0]}
                log.warning("%s.", self._note(named[0]))
        return True

    def _note_limit(self, limit: RateLimited, wait: float) -> None:
        with self._lock:
            if time.monotonic() - self._noted_limit > LONGEST_WAIT:
                self._noted_limit = time.monotonic()
                message = "Rate limit at %s: waiting %.0f s, and up to %.0f minutes in all (%s)"
                log.warning(message, self.url, wait, PATIENCE / 60, limit)

    def _read(self, body: bytes, request: Request, refused: frozenset[str]) -> Completion:
        record = parse_body(body)
        try:
            choice = record["choices"][0]
            content, ending = content_text(choice["message"].get("content")), choice.get("finish_reason")
        except (LookupError, TypeError, AttributeError, RecursionError):
            said = self._connection.quote(body.decode(errors="replace"))
            raise EndpointError(f"not a chat completion: {said}") from None
        content = self._connection.hide_key(content.encode(errors="replace").decode())
        notes = [self._note(key) for key in sorted(refused)]
        if not any(counts := token_counts(record)):
            counts = _prompt_tokens(request), _tokens(content)
            notes.append(f"{self.name} reports no token counts: they are estimated")
        if ending == "content_filter":
            notes.append(f"the content filter of {self.name} ended a reply")
        text = until(content, request.stop)
        cut_off = ending in (*_OUT_OF_TOKENS, "content_filter") and text == content
        return Completion(text, cut_off, counts[0], counts[1], tuple(notes))

    def _note(self, setting: str) -> str:
        return f"{self.name} refuses `{setting}`: {_ADAPTATIONS[setting]}"


def _settings(request: Request, refused: frozenset[str]) -> dict[str, Any]:
    limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
    settings = {limit: request.max_tokens, "temperature": request.temperature, "stop": list(request.stop)}
    return {key: value for key, value in settings.items() if key not in refused and value != []}


def _tokens(text: str) -> int:
    """An estimate that errs high for English."""
    return len(text) // 3 + 1


def _prompt_tokens(request: Request) -> int:
    return sum(_tokens(message.content) + 4 for message in request.messages)
