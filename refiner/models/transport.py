"""HTTP to one server, on connections that are kept open. No redirect is followed, and nothing is tried again."""

import math
import os
import ssl
import time
from collections.abc import Generator, Mapping
from contextlib import closing
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import truststore
import urllib3
from urllib3.exceptions import HTTPError, ReadTimeoutError
from urllib3.util import Url, parse_url

from refiner.models.access import Access
from refiner.models.faults import TimedOut, Transient, Unreachable
from refiner.models.replies import Reply
from refiner.types import InputError

_SECONDS_TO_CONNECT = 10.0
_SECONDS_IDLE = 4.0
"""uvicorn hangs up at 5 seconds, and a router may forget an older connection without a word."""
_MOST_IDLE = 1024
_PIECE = 65_536


class Transport:
    """Any number of threads may use it."""

    def __init__(self, access: Access) -> None:
        self._access = access
        try:
            url = parse_url(access.url)
            manager = _manager(url)
        except HTTPError:
            raise InputError(f"{access.url} or its proxy is no usable address: check it, and HTTPS_PROXY") from None
        self._pool: Any = manager.connection_from_url(access.url)
        self._pool.ConnectionCls = _with_time_limits(self._pool.ConnectionCls, access)
        self._root = f"http://{url.netloc}" if manager.proxy and url.scheme == "http" else ""
        self._base = url.path or ""

    def request(
        self, method: str, path: str, content: bytes | None, headers: Mapping[str, str], timeout: float
    ) -> Generator[Any, None, None]:
        """A `Reply` with no body, and then the pieces of the body. `timeout` is the longest silence."""
        target = self._root + (path if path.startswith("/") else f"{self._base}/{path}")
        try:
            response = self._pool.urlopen(
                method,
                target,
                content,
                {**self._access.headers, **headers},
                timeout=timeout,
                redirect=False,
                assert_same_host=False,
                preload_content=False,
            )
            with closing(response):
                connection = response.connection
                yield Reply(response.status, {name.lower(): value for name, value in response.headers.items()})
                while piece := response.read1(_PIECE, decode_content=True):
                    yield piece
                connection.last_used = time.monotonic()
        except ReadTimeoutError:
            raise TimedOut.after(timeout) from None
        except HTTPError as error:
            raise Transient(f"the reply broke off: {self._access.quote(error.args[-1])}") from None


def _manager(url: Url) -> urllib3.PoolManager:
    """With the environment's proxy, and OpenSSL's certificates (`SSL_CERT_FILE`) or else the system's."""
    options: dict[str, Any] = {"maxsize": _MOST_IDLE, "retries": False}
    if url.scheme == "https":
        has_bundle = ssl.get_default_verify_paths().cafile or os.environ.get("SSL_CERT_DIR")
        trust = ssl.create_default_context() if has_bundle else truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        options["ssl_context"] = trust
    proxies = getproxies()
    if not (named := proxies.get(url.scheme or "") or proxies.get("all")) or proxy_bypass(url.netloc or ""):
        return urllib3.PoolManager(**options)
    proxy = parse_url(named if "://" in named else f"http://{named}")
    login = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
    return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=login, **options)


def _with_time_limits(plain: Any, access: Access) -> type:
    class Limited(plain):
        last_used = -math.inf
        timeout: float

        @property
        def is_connected(self) -> bool:
            return time.monotonic() - self.last_used < _SECONDS_IDLE and super().is_connected

        def connect(self) -> None:
            """Its time limit is short, and does not hold for the upload that follows."""
            timeout, self.timeout = self.timeout, min(self.timeout, _SECONDS_TO_CONNECT)
            try:
                super().connect()
            except (HTTPError, OSError, ValueError) as error:
                cause = access.quote(error.__cause__ or error)
                advice = "the proxy that the environment names" if self.proxy else "the server and its base URL"
                raise Unreachable(f"{access.url} can't be reached ({cause}): check {advice}") from None
            self.timeout = timeout
            self.sock.settimeout(timeout)

    return Limited
