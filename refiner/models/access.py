"""A server's address, and the credentials that belong to it and to no other."""

import os
import re
from typing import Literal
from urllib.parse import urlsplit

from refiner.runtime.terminal import plain
from refiner.types import InputError

OPENAI_URL = "https://api.openai.com/v1"

Role = Literal["critic", "escalate"]

_HEADERS = {"accept": "application/json", "content-type": "application/json", "user-agent": "refiner"}
_ACCOUNT = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
_MASKED_KEY = re.compile(r"(?<![\w-])[\w-]*\*{3,}[\w-]*")
_SHORTEST_SECRET = 8
"""A shorter key is a local server's placeholder, such as `x`: hiding it in errors would garble them."""


class Access:
    """The `OPENAI_` variables (key, organisation, project, custom headers) belong to the origin of `base_url`.

    A model in another `role` may be at its `own_url`. Its key is `REFINER_ROLE_API_KEY`; without one, it has those
    variables if it is at that same origin, and no credentials elsewhere.
    """

    def __init__(self, base_url: str | None, role: Role | None = None, own_url: str | None = None) -> None:
        main = _checked_url(base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL)
        self.url = _checked_url(own_url) if own_url else main
        own_key = f"REFINER_{role}_API_KEY".upper()
        apart = _origin(self.url) != _origin(main) or bool(role and os.environ.get(own_key, "").strip())
        self.key_name = own_key if apart else "OPENAI_API_KEY"
        self.key = _header_value(self.key_name)
        if not self.key and _origin(self.url) == _origin(OPENAI_URL):
            raise InputError(f"set {self.key_name}, or give the base URL of a server that needs no key")
        self._custom = _custom_headers()
        account = {name: value for name, variable in _ACCOUNT.items() if (value := _header_value(variable))}
        self.headers = {**_HEADERS, "authorization": f"Bearer {self.key or 'none'}"}
        """What every request to this server carries."""
        self.headers |= {} if apart else account | self._custom

    def redact(self, error: str) -> str:
        """For errors and logs. A model's own text is never edited."""
        for secret in (self.key, *(value.removeprefix("Bearer ") for value in self._custom.values())):
            error = error.replace(secret, "[key]") if len(secret) >= _SHORTEST_SECRET else error
        return _MASKED_KEY.sub("[key]", error)

    def quote(self, said: object) -> str:
        """A server's words, short, printable and without the key."""
        text = self.redact(str(said.get("message", said) if isinstance(said, dict) else said))
        return plain(" ".join(text.split())[:300])


def _header_value(variable: str) -> str:
    if not re.fullmatch(r"[!-~]*", value := os.environ.get(variable, "").strip()):
        raise InputError(f"{variable} holds a space, a line break or another character that no key has")
    return value


def _custom_headers() -> dict[str, str]:
    lines = filter(str.strip, os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
    headers = {}
    for line in lines:
        if not (header := re.fullmatch(r"([\w.-]+)\s*:([\t -~]*)", line.strip(), re.ASCII)):
            raise InputError("each line of OPENAI_CUSTOM_HEADERS must be `Name: value`, in ASCII")
        headers[header[1].lower()] = header[2].strip()
    return headers


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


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
