"""The ways in which a call to an endpoint fails, told apart by what they call for."""

import re

from refiner.models.access import Access
from refiner.models.replies import Reply, error_in
from refiner.types import Stopped

_NO_QUOTA = re.compile(r"insufficient_quota|credit balance is too low|spend_limit|specified .{0,20}usage limits")
_MODERATED = re.compile(r"moderation|flagged|guardrail|content.?(policy|filter)|safety.?(system|check|filter)")
_OF_THE_ACCOUNT = re.compile(r"(key|account) (was|is|has)")
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|model\b.{0,100}(not found|not exist)|server is pinned to"
)


class EndpointError(Exception):
    """One request failed."""


class Rejected(EndpointError):
    """The server works, but won't take this request. `words` is all that it said, in lower case."""

    def __init__(self, message: str, words: str = "") -> None:
        super().__init__(message)
        self.words = words


class Moderated(EndpointError):
    """The server takes the key and the settings, but not this text."""


class Transient(EndpointError):
    """Another try may succeed. `wait` is the seconds that the server asks for, or 0."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class RateLimited(Transient):
    pass


class TimedOut(Transient):
    @classmethod
    def after(cls, seconds: float) -> "TimedOut":
        return cls(f"no reply within {seconds:g} s: raise --timeout")


class Unreachable(Transient):
    pass


def fault_in(reply: Reply, access: Access, model: str) -> Exception | None:
    """What a reply's status calls for, or the error that it holds in spite of its status."""
    failure = error_in(reply.record) if reply.status < 300 else (reply.status, reply.record.get("error"))
    if failure is None:
        return None
    status, text, url = failure[0], reply.body.decode(errors="replace"), access.url
    said, words = f"HTTP {status}: {access.quote(failure[1] or reply.record or text)}", access.redact(text).lower()
    asked = reply.headers.get("retry-after", "")
    wait = float(asked) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else 0
    if status < 400:
        place = access.quote(reply.headers.get("location", "").partition("?")[0])
        return Stopped(f"{url} redirects to {place}, where its credentials are not sent: correct the base URL")
    if status in (400, 403) and _MODERATED.search(words) and not _OF_THE_ACCOUNT.search(said.lower()):
        return Moderated(said)
    if status == 401 or "api key not valid" in words:  # Its text is left out: servers echo parts of a key here.
        fault = "refused the key in" if access.key else "needs a key: set"
        return Stopped(f"{url} {fault} {access.key_name} (HTTP {status})")
    if status == 402 or _NO_QUOTA.search(words):
        return Stopped(f"the account at {url} has no quota left ({said})")
    if status == 403:
        return Stopped(f"{url} refused access to {model}: check {access.key_name} ({said})")
    if status == 429 and "request too large" not in words:
        return RateLimited(said, wait)
    if status in (408, 409) or status >= 500:
        return Transient(said, wait)
    if status in (404, 405) or _UNKNOWN_MODEL.search(words):
        return Stopped(f"{url} does not serve {model}: check the model's name and the base URL ({said})")
    return Rejected(said, words)
