"""The one client of an endpoint: a single call, within the limits of concurrency, time, size and budget."""

import json
import re
import threading
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from typing import Any

from refiner.models.access import Access
from refiner.models.budget import Budget
from refiner.models.faults import EndpointError, TimedOut, Transient, Unreachable
from refiner.models.replies import Json, Reply, estimate_tokens, parse_body, token_counts, written_tokens

MAX_REPLY_BYTES = 64_000_000
LIMITS = ("max_completion_tokens", "max_tokens", "max_output_tokens")
"""The names of a request's limit on its reply."""

_LONGEST_TIMEOUT = 1e6
"""A socket can wait no longer than 24 days."""
_IMAGE, _IMAGE_TOKENS = re.compile(r"data:image/[\w.+-]+;base64,[\w+/=]+"), 2000
_STREAMS = ("text/event-stream", "audio/")

_Call = Generator[Any, None, None]
"""It is made when first asked, and gives a `Reply` with no body and then the pieces of the body."""


class Connection:
    """Any number of threads may use it; `concurrency` calls are in flight at most."""

    def __init__(self, access: Access, concurrency: int, timeout: float, budget: Budget | None) -> None:
        from refiner.models.transport import Transport

        self.access, self.concurrency, self.budget = access, concurrency, budget
        self.timeout, self._transport = min(timeout, _LONGEST_TIMEOUT), Transport(access)
        self.forget_calls()

    def forget_calls(self) -> None:
        """Let new calls go without waiting for those in flight."""
        self._slots = threading.Semaphore(self.concurrency)

    def send(
        self,
        path: str,
        body: Json | bytes | None,
        *,
        method: str = "POST",
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        live: bool = False,
        check: Callable[[], object] = bool,
    ) -> Reply:
        """The reply, whatever its status. `path` is under the base URL or, if it begins with `/`, the server's root.

        With `live`, a stream is handed on unread, and must be closed. `check` raises if the call is no longer wanted.
        It is asked when the call's turn has come, and while a stream is gathered.
        """
        content, timeout = json.dumps(body).encode() if isinstance(body, dict) else body, timeout or self.timeout
        call = self._transport.request(method, path, content, headers or {}, timeout)
        call = self._limited(call, timeout, live, check)
        if self.budget and method == "POST":
            call = _billed(call, body if isinstance(body, dict) else parse_body(body or b""), self.budget)
        reply: Reply = next(call)
        if live and _is_stream(reply):
            reply.stream = call
        else:
            reply.body = b"".join(call)
        return reply

    def _limited(self, call: _Call, timeout: float, live: bool, check: Callable[[], object]) -> _Call:
        """A live stream may take any time, if it is never silent."""
        with self._slots, closing(call):
            check()
            deadline, size = time.monotonic() + timeout, 0
            streams = _is_stream(reply := next(call))
            yield reply
            for piece in call:
                if (size := size + len(piece)) > MAX_REPLY_BYTES:
                    raise EndpointError(f"the reply is larger than {MAX_REPLY_BYTES:,} bytes")
                if time.monotonic() > deadline and not (streams and live):
                    raise TimedOut.after(timeout)
                yield piece
                if streams and not live:
                    check()


def _billed(call: _Call, asked: Json, budget: Budget) -> _Call:
    """A call costs what its reply reports, or else an estimate. A refusal is free.

    One that times out may have been answered in full, so it costs all that it reserved.
    """
    words, images = _IMAGE.subn("", str(asked))
    prompt, received = estimate_tokens(words) + images * _IMAGE_TOKENS, bytearray()
    reserved, unreported = budget.reserve(estimate_tokens(asked), *_reply_limit(asked)), 0
    try:
        with closing(call):
            status = (reply := next(call)).status
            unreported = prompt if status < 300 else reserved if status == 504 else 0
            yield reply
            for piece in call:
                received += piece
                yield piece
    except Transient as fault:
        unreported = reserved if isinstance(fault, TimedOut) else 0 if isinstance(fault, Unreachable) else prompt
        raise
    finally:
        record = parse_body(bytes(received))
        counts = token_counts(record)
        budget.settle(reserved, *(counts if any(counts) else (unreported, written_tokens(record))))


def _is_stream(reply: Reply) -> bool:
    return reply.status == 200 and reply.headers.get("content-type", "").startswith(_STREAMS)


def _reply_limit(asked: Json) -> tuple[int | None, int]:
    """The most tokens in a reply, if the request says, and how many replies it asks for."""
    numbers = {key: value for key, value in asked.items() if isinstance(value, int) and value > 0}
    return max((numbers[key] for key in LIMITS if key in numbers), default=None), numbers.get("n", 1)
