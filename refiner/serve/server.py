"""Listening, until Ctrl-C."""

import errno
import gc
import logging
import socket
import sys
from urllib.parse import urlsplit

from aiohttp import web
from threadpoolctl import threadpool_limits

from refiner.serve.app import Limits, is_loopback, make_app
from refiner.serve.service import Service
from refiner.serve.upstream import Remote
from refiner.types import InputError

_BACKLOG = 2048
"""Connections that may wait, so that a burst gets its 429s and no timeouts."""
_ALLOCATIONS_A_COLLECTION = 20_000
"""At Python's 700, the collector keeps walking over the requests in hand."""

log = logging.getLogger("refiner")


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


def run(service: Service, listener: socket.socket, limits: Limits) -> None:
    host, port = listener.getsockname()[:2]
    for upstream in (relay.upstream for relay in service.refiner.relays):
        address = urlsplit(upstream.url) if isinstance(upstream, Remote) else None
        if address and address.port == port and is_loopback(address.hostname):
            raise InputError(f"the upstream {address.geturl()} is this server: give the model's own as --base-url")
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}/v1"
    # A request that is no HTTP is the client's fault, and aiohttp's traceback would quote its headers.
    logging.getLogger("aiohttp.server").disabled = True
    method = service.refiner.method.replace("none, critic", "scores by the critic", 1)
    _spare_the_cpu()
    web.run_app(
        make_app(service, limits),
        sock=listener,
        backlog=_BACKLOG,
        access_log=None,
        print=lambda _: log.info("Serving %s at %s (Ctrl-C stops)", method, url),
    )


def _spare_the_cpu() -> None:
    if "torch" not in sys.modules:
        threadpool_limits(1, "blas")  # The built-in critic's matrices are small, and idle BLAS threads spin.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
