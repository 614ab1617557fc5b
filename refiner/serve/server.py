"""Listening, until Ctrl-C."""

import errno
import gc
import logging
import os
import re
import signal
import socket
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from threadpoolctl import threadpool_limits
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from refiner.models import Endpoint
from refiner.serve.app import App, Limits, is_loopback
from refiner.serve.service import Service
from refiner.types import InputError

_BACKLOG = 2048
"""Connections that may wait, so that a burst gets its 429s and no timeouts."""
_ALLOCATIONS_A_COLLECTION = 20_000
"""At Python's 700, the collector keeps walking over the requests in hand."""
_MAX_HEADERS = 65_536
_UPGRADE = re.compile(rb"\r\nupgrade:[^\r]*", re.IGNORECASE)

log = logging.getLogger("refiner")


class _Http(HttpToolsProtocol):
    """uvicorn's fast parser takes headers of any size, and loses the body of a request that offers HTTP/2."""

    _between_requests, _since_a_body = True, 0

    def data_received(self, data: bytes) -> None:
        if self._between_requests:
            head, end, body = data.partition(b"\r\n\r\n")
            data, self._between_requests = _UPGRADE.sub(b"", head) + end + body, False
        self._since_a_body += len(data)
        super().data_received(data)
        if self._since_a_body > _MAX_HEADERS and not self.transport.is_closing():
            self.send_400_response(f"This server takes headers of up to {_MAX_HEADERS:,} bytes.")

    def on_body(self, body: bytes) -> None:
        self._between_requests, self._since_a_body = False, 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._between_requests, self._since_a_body = True, 0
        super().on_message_complete()


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: Any) -> None:
        if self.should_exit and sig == signal.SIGINT:
            os._exit(130)  # Python would wait for each thread's call to the upstream. The traces are on disk already.
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self.server_state.tasks:  # Not in the signal's handler, which may have interrupted a write to the log.
            log.info("Finishing the requests in hand (Ctrl-C drops them)")
        await super().shutdown(sockets)


def listen(host: str, port: int, key: str | None) -> socket.socket:
    if not (key or is_loopback(host)):
        raise InputError(f"anyone who reaches {host or 'this machine'} could use the model: set REFINER_API_KEY first")
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        raise InputError("REFINER_API_KEY holds a space, a line break or another character that no key has")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = "it is in use. Choose another --port, or 0 for any" if error.errno == errno.EADDRINUSE else error
        raise InputError(f"can't listen on {host}, port {port}: {cause}") from None


def make_server(service: Service, listener: socket.socket, limits: Limits) -> uvicorn.Server:
    # Otherwise a reply's body waits for its headers to be acknowledged, which takes 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        App(service, limits),
        http=_Http,
        ws="none",
        lifespan="off",
        backlog=_BACKLOG,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )
    return _Server(config)


def run(service: Service, listener: socket.socket, limits: Limits) -> None:
    host, port = listener.getsockname()[:2]
    for model in service.refiner.models:
        address = urlsplit(model.url) if isinstance(model, Endpoint) else None
        if address and address.port == port and is_loopback(address.hostname):
            raise InputError(f"the upstream {address.geturl()} is this server: give the model's own as --base-url")
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}/v1"
    method = service.refiner.method.replace("recorded drafts, critic", "scores by the critic", 1)
    _spare_the_cpu()
    server = make_server(service, listener, limits)
    with suppress(KeyboardInterrupt):
        log.info("Serving %s at %s (Ctrl-C stops)", method, url)
        server.run([listener])


def _spare_the_cpu() -> None:
    if "torch" not in sys.modules:
        threadpool_limits(1, "blas")  # The built-in critic's matrices are small, and idle BLAS threads spin.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
