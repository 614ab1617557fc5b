"""One request to a chat server through the official SDK, which retries it, and what its failure means."""

import json
import os
import re
import time
from typing import Any
from urllib.parse import urlsplit

from refiner.models.budget import Budget
from refiner.models.replies import error_in, parse_body, token_counts
from refiner.runtime.terminal import plain
from refiner.types import InputError, Stopped

OPENAI_URL = "https://api.openai.com/v1"
RETRIES = 4
MAX_REPLY_BYTES = 2_000_000

_NO_QUOTA = re.compile(r"insufficient_quota|credit balance is too low|spend_limit|specified .{0,20}usage limits")
_MODERATED = re.compile(r"moderation|flagged|guardrail|content.?(policy|filter)|safety.?(system|check|filter)")
_OF_THE_ACCOUNT = re.compile(r"(key|account) (was|is|has)")
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|model\b.{0,100}(not found|not exist)|server is pinned to"
)
_NOT_CONNECTED = ("ConnectError", "ConnectTimeout", "ProxyError")
_MASKED_KEY = re.compile(r"[\w-]*\*{3,}[\w-]*")
_SHORTEST_SECRET = 8
"""A shorter key is a local server's placeholder, such as `x`: hiding it in replies would garble them."""


class EndpointError(Exception):
    """One request failed."""


class Rejected(EndpointError):
    """The server works, but won't take this request. `words` is all that it said, in lower case."""

    def __init__(self, message: str, words: str = "") -> None:
        super().__init__(message)
        self.words = words


class Moderated(EndpointError):
    """The server takes the key and the settings, but not this text."""


class RateLimited(Exception):
    """`wait` is the seconds that the server asks for, or 0."""

    def __init__(self, message: str, wait: float) -> None:
        super().__init__(message)
        self.wait = wait


class Access:
    """A server's address and its key, which nothing else holds."""

    def __init__(self, base_url: str | None) -> None:
        self.url = _checked_url(base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL)
        self._key = _read_key(required=self.url == OPENAI_URL)

    def hide_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text

    def quote(self, said: object) -> str:
        """A server's words, short, printable and without the key."""
        text = self.hide_key(str(said.get("message", said) if isinstance(said, dict) else said))
        return _MASKED_KEY.sub("[key]", plain(" ".join(text.split())[:300]))


class Connection(Access):
    """The tokens of a try that fails are spent from `budget` here."""

    def __init__(self, name: str, base_url: str | None, timeout: float, budget: Budget | None) -> None:
        import openai

        super().__init__(base_url)
        self.name, self.timeout, self.budget = name, timeout, budget
        http = openai.DefaultHttpxClient(event_hooks={"request": [self._start], "response": [self._inspect]})
        self._client = openai.OpenAI(
            api_key=self._key or "none", base_url=self.url, timeout=timeout, max_retries=RETRIES, http_client=http
        )

    def post(self, **fields: Any) -> bytes:
        """The reply's body. A failure is a new exception: the SDK's own hold the key in their request."""
        import openai

        try:
            return bytes(self._client.chat.completions.with_raw_response.create(model=self.name, **fields).content)
        except openai.APIStatusError as error:
            raise self._meaning(error.response) from None
        except UnicodeError:
            raise Rejected("the prompt is not valid Unicode") from None
        except Exception as error:
            cause = error.__cause__ or error
            if type(cause).__name__ in _NOT_CONNECTED:
                advice = "check the server and --base-url"
                raise Stopped(f"{self.url} can't be reached ({self.quote(cause)}): {advice}") from None
            if isinstance(error, openai.APITimeoutError):
                raise EndpointError(self._too_slow()) from None
            raise EndpointError(f"the reply broke off: {self.quote(cause)}") from None

    def _start(self, request: Any) -> None:
        request.extensions["deadline"] = time.monotonic() + self.timeout

    def _inspect(self, response: Any) -> None:
        """Read each try's body before the SDK decides on a retry, and give it the status that the body calls for."""
        body, failure = bytearray(), None
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                failure = 413, f"the reply is larger than {MAX_REPLY_BYTES:,} bytes"
            elif time.monotonic() > response.request.extensions["deadline"]:
                failure = 408, self._too_slow()
            if failure:
                response.close()
                break
        if response.is_success and not failure:
            record = parse_body(bytes(body))
            failure = error_in(record)
            if failure and self.budget:
                self.budget.spend(sum(token_counts(record)))
        if failure:
            response.status_code, body = failure[0], bytearray(json.dumps({"error": failure[1]}).encode())
        response._content = bytes(body)  # What `read` would do, had it limits.
        # The SDK would wait out a rate limit for 8 seconds, in silence, and would repeat a request that has no quota.
        if response.status_code == 429 or (response.is_error and _NO_QUOTA.search(response.text.lower())):
            response.headers["x-should-retry"] = "false"

    def _meaning(self, response: Any) -> Exception:
        """What an error calls for, once the SDK has given up."""
        status, words, record = response.status_code, response.text.lower(), parse_body(response.content)
        said = f"HTTP {status}: {self.quote(record.get('error') or record or response.text)}"
        if status in (400, 403) and _MODERATED.search(words) and not _OF_THE_ACCOUNT.search(said.lower()):
            return Moderated(said)
        if status == 401 or "api key not valid" in words:  # Its text is left out: servers echo parts of a key here.
            fault = "refused the key in OPENAI_API_KEY" if self._key else "needs a key: set OPENAI_API_KEY"
            return Stopped(f"{self.url} {fault} (HTTP {status})")
        if status == 402 or _NO_QUOTA.search(words):
            return Stopped(f"the account at {self.url} has no quota left ({said})")
        if status == 403:
            return Stopped(f"{self.url} refused access to {self.name}: check OPENAI_API_KEY ({said})")
        if status == 429 and "request too large" not in words:
            wait = response.headers.get("retry-after", "")
            return RateLimited(said, float(wait) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", wait) else 0)
        if status in (408, 409) or status >= 500:
            return EndpointError(said)
        if status in (404, 405) or _UNKNOWN_MODEL.search(words):
            return Stopped(f"{self.url} does not serve {self.name}: check the model's name and --base-url ({said})")
        return Rejected(said, self.hide_key(response.text).lower())

    def _too_slow(self) -> str:
        return f"no reply within {self.timeout:g} s: raise --timeout"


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
