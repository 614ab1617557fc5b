"""Any OpenAI-compatible chat endpoint, through the official SDK."""

import json
import logging
import os
import random
import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any
from urllib.parse import urlsplit

from refiner.models.budget import Budget
from refiner.models.cache import ReplyCache
from refiner.models.chat import until
from refiner.runtime.terminal import plain
from refiner.types import Completion, InputError, Request, Stopped

OPENAI_URL = "https://api.openai.com/v1"
CONCURRENCY = 8
TIMEOUT = 120.0
RETRIES = 4
FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0
MAX_REPLY_BYTES = 2_000_000
MAX_FAILURES = 10
"""So many failed requests in a row stop the run: the fault is the server's, not the problems'."""

_ADAPTATIONS = {
    "max_tokens": "max_completion_tokens is sent in its place",
    "temperature": "the model's own is used",
    "stop": "replies are cut after they arrive",
}
_UNSUPPORTED = re.compile(
    r"unsupported|not support|n't support|not allowed|not permitted|deprecated|unrecognized|unknown"
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|model\b.{0,100}(not found|not exist)|server is pinned to"
)
_MASKED_KEY = re.compile(r"[\w-]*\*{3,}[\w-]*")
_SHORTEST_SECRET = 8
"""A shorter key is a local server's placeholder, such as `x`: hiding it in replies would garble them."""

log = logging.getLogger("refiner")


class EndpointError(Exception):
    """One request failed."""


class _Rejected(EndpointError):
    """The server works, but won't take this request."""


class _Adapted(Exception):
    """The server refused a setting, which has been changed."""


class _Retry(Exception):
    """A fault that may pass. `outcome` is what the request comes to if it doesn't."""

    def __init__(self, outcome: Exception, wait: float = 0.0) -> None:
        self.outcome, self.wait = outcome, wait


class _Halt(threading.Event):
    """Tells the requests of one batch that the run is stopping, and why."""

    reason = Stopped("interrupted")


class Endpoint:
    """A `Model`. A fault that concerns the whole run comes back as `Stopped`, in place of every unsent request."""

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
        import openai

        if not name.strip():
            raise InputError("an endpoint needs a model's name, as in openai:NAME")
        if concurrency < 1 or not timeout > 0:
            raise InputError(f"concurrency and timeout must be above 0, not {concurrency} and {timeout}")
        self.name, self.concurrency, self.timeout, self.budget = name, concurrency, timeout, budget
        self.batch_size = concurrency * (1 if budget else 8)
        self.url = _checked_url(base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL)
        self._key = _read_key(required=self.url == OPENAI_URL)
        # The SDK's own retries are off: they would repeat a request that has no quota, and outlast a stop.
        self._client = openai.OpenAI(api_key=self._key or "none", base_url=self.url, timeout=timeout, max_retries=0)
        self._cache = ReplyCache(self.url, name) if cache else None
        self._lock = threading.Lock()
        self._refused: frozenset[str] = frozenset()
        self._answered = False
        self._failures = 0

    def complete(self, requests: Sequence[Request]) -> list[Completion | Exception]:
        replies: dict[Request, Completion | Exception] = {}
        if self._cache:
            replies |= {request: reply for request in requests if (reply := self._cache.get(request))}
            self._answered |= bool(replies)
        unsent = [request for request in dict.fromkeys(requests) if request not in replies]
        halt = _Halt()
        with ThreadPoolExecutor(self.concurrency) as pool:
            try:
                replies.update(zip(unsent, pool.map(lambda request: self._settle(request, halt), unsent), strict=True))
            finally:
                halt.set()  # After Ctrl-C, only the requests in flight finish, and reach the cache.
        return [replies[request] for request in requests]

    def _settle(self, request: Request, halt: _Halt) -> Completion | Exception:
        """The reply or the failure, as a new exception: the SDK's own hold the key in their request."""
        try:
            reply = self._retrying(request, halt)
        except Stopped as stop:
            reason = str(stop)
        except EndpointError as error:
            with self._lock:
                self._failures += not (self._answered and isinstance(error, _Rejected))
                if self._failures < MAX_FAILURES:
                    return EndpointError(str(error))
            reason = f"{MAX_FAILURES} requests in a row to {self.url} failed; the last: {error}"
        else:
            self._answered, self._failures = True, 0
            if self._cache:
                self._cache.put(request, reply)
            return reply
        with self._lock:
            if not halt.is_set():
                halt.reason = Stopped(reason)
                halt.set()
        return halt.reason

    def _retrying(self, request: Request, halt: _Halt) -> Completion:
        retries = 0
        while True:
            try:
                return self._paying(request, halt)
            except _Adapted:
                continue
            except _Retry as retry:
                if retries == RETRIES or retry.wait > LONGEST_WAIT:
                    raise retry.outcome from None
                halt.wait(max(retry.wait, FIRST_WAIT * 2**retries * random.uniform(0.75, 1.25)))
                retries += 1

    def _paying(self, request: Request, halt: _Halt) -> Completion:
        with self.budget.hold(_prompt_tokens(request) + request.max_tokens) if self.budget else nullcontext():
            if halt.is_set():
                raise Stopped(str(halt.reason))
            refused = self._refused
            reply = self._read(self._post(request, refused), request, refused)
            if self.budget:
                self.budget.spend(reply.input_tokens + reply.output_tokens)
            return reply

    def _post(self, request: Request, refused: frozenset[str]) -> bytes:
        import openai

        settings: dict[str, Any] = {"max_tokens": request.max_tokens, "temperature": request.temperature}
        if request.stop:
            settings["stop"] = list(request.stop)
        settings = {key: value for key, value in settings.items() if key not in refused}
        if "max_tokens" in refused:
            settings["max_completion_tokens"] = request.max_tokens
        messages: list[Any] = [asdict(message) for message in request.messages]
        create = self._client.chat.completions.with_streaming_response.create
        deadline, body = time.monotonic() + self.timeout, bytearray()
        try:
            with create(model=self.name, messages=messages, **settings) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        break
                    if time.monotonic() > deadline:
                        raise TimeoutError
                else:
                    return bytes(body)
        except openai.APIStatusError as error:
            raise self._meaning(error, list(settings)) from None
        except (openai.APITimeoutError, TimeoutError):
            raise _Retry(EndpointError(f"no reply within {self.timeout:g} s: raise --timeout")) from None
        except openai.APIConnectionError as error:
            cause = self._quote(error.__cause__ or error)
            raise _Retry(Stopped(f"{self.url} can't be reached ({cause}): check the server and --base-url")) from None
        except UnicodeError:
            raise _Rejected("the prompt is not valid Unicode") from None
        except Exception as error:  # While the body is read, the SDK lets its HTTP library's errors through.
            raise _Retry(EndpointError(f"the reply broke off: {self._quote(error)}")) from None
        raise EndpointError(f"the reply is larger than {MAX_REPLY_BYTES:,} bytes")

    def _meaning(self, error: Any, sent: list[str]) -> Exception:
        """What an HTTP error calls for."""
        status, words = error.status_code, str(error.body).lower()
        said = f"HTTP {status}: {self._quote(error.body)}"
        if status == 401:  # Its text is left out: this is where servers echo parts of a key.
            fault = "refused the key in OPENAI_API_KEY" if self._key else "needs a key: set OPENAI_API_KEY"
            return Stopped(f"{self.url} {fault} (HTTP 401)")
        if status == 403:
            return Stopped(f"{self.url} refused access to {self.name}: check OPENAI_API_KEY ({said})")
        if status == 402 or "insufficient_quota" in words:
            return Stopped(f"the account at {self.url} has no quota left ({said})")
        if status == 429:
            return _Retry(Stopped(f"{self.url} keeps limiting the rate: lower --concurrency ({said})"), _wait(error))
        if status in (408, 409) or status >= 500:
            return _Retry(EndpointError(said), _wait(error))
        if status in (404, 405) or _UNKNOWN_MODEL.search(words):
            return Stopped(f"{self.url} does not serve {self.name}: check the model's name and --base-url ({said})")
        named = [key for key in sent if key in _ADAPTATIONS and re.search(rf"\b{key}\b", words)]
        if named and _UNSUPPORTED.search(words):
            with self._lock:
                if named[0] not in self._refused:
                    self._refused |= {named[0]}
                    log.warning("%s.", self._note(named[0]))
            return _Adapted()
        return _Rejected(said)

    def _read(self, body: bytes, request: Request, refused: frozenset[str]) -> Completion:
        try:
            record = json.loads(body)
            choice = record["choices"][0]
            content, ending = choice["message"].get("content") or "", choice.get("finish_reason")
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
            content = content.encode(errors="replace").decode()
            usage = record.get("usage") or {}
            counts = [int(usage.get(key) or 0) for key in ("prompt_tokens", "completion_tokens")]
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise EndpointError(f"not a chat completion: {self._quote(body.decode(errors='replace'))}") from None
        notes = [self._note(key) for key in sorted(refused)]
        if not any(counts):
            counts = [_prompt_tokens(request), _tokens(content)]
            notes.append(f"{self.name} reports no token counts: they are estimated")
        if ending == "content_filter":
            notes.append(f"the content filter of {self.name} ended a reply")
        if len(self._key) >= _SHORTEST_SECRET:
            content = content.replace(self._key, "[key]")
        text = until(content, request.stop)
        cut_off = ending in ("length", "content_filter") and text == content
        return Completion(text, cut_off, counts[0], counts[1], tuple(notes))

    def _note(self, setting: str) -> str:
        return f"{self.name} refuses `{setting}`: {_ADAPTATIONS[setting]}"

    def _quote(self, said: object) -> str:
        """A server's words, short, printable and without the key."""
        text = str(said.get("message", said) if isinstance(said, dict) else said)
        text = text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text
        return _MASKED_KEY.sub("[key]", plain(" ".join(text.split())[:300]))


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        usable = False
    if "@" in url or "?" in url:
        raise InputError("the base URL can hold no password and no query: put the key in OPENAI_API_KEY")
    if not usable:
        raise InputError(f"the base URL must look like http://localhost:8000/v1, not {url!r}")
    return url.rstrip("/")


def _read_key(required: bool) -> str:
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if required and not key:
        raise InputError("set OPENAI_API_KEY, or give the --base-url of a server that needs no key")
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError("OPENAI_API_KEY holds a space, a line break or another character that no key has")
    return key


def _wait(error: Any) -> float:
    """The seconds that the server asks for, if it gives a number."""
    try:
        return max(0.0, float(error.response.headers.get("retry-after", 0)))
    except ValueError:
        return 0.0


def _tokens(text: str) -> int:
    """An estimate that errs high for English."""
    return len(text) // 3 + 1


def _prompt_tokens(request: Request) -> int:
    return sum(_tokens(message.content) + 4 for message in request.messages)
