"""Listening, until Ctrl-C."""

import errno
import logging
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import uvicorn

from refiner.serve.app import Limits, is_loopback, make_app
from refiner.serve.service import Service
from refiner.serve.upstream import Remote
from refiner.types import InputError

log = logging.getLogger("refiner")


def listen(host: str, port: int, key: str | None) -> socket.socket:
    if not (key or is_loopback(host)):
        raise InputError(f"anyone who reaches {host or 'this machine'} could use the model: set REFINER_API_KEY first")
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        raise InputError("REFINER_API_KEY holds a space, a line break or another character that no key has")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = "it is in use. Choose another --port, or 0 for any" if error.errno == errno.EADDRINUSE else error
        raise InputError(f"can't listen on {host}, port {port}: {cause}") from None
    # asyncio leaves this out for such a socket, and each reply's body would wait 40 ms for its header's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_server(service: Service, limits: Limits) -> uvicorn.Server:
    app = make_app(service, limits)
    # A connection outlives the 5 s for which the official client keeps it, so that neither is surprised by its end.
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_keep_alive=75))


def run(service: Service, listener: socket.socket, limits: Limits) -> None:
    host, port = listener.getsockname()[:2]
    for upstream in (relay.upstream for relay in service.refiner.relays):
        address = urlsplit(upstream.url) if isinstance(upstream, Remote) else None
        if address and address.port == port and is_loopback(address.hostname):
            raise InputError(f"the upstream {address.geturl()} is this server: give the model's own as --base-url")
    server = make_server(service, limits)
    with suppress(KeyboardInterrupt):
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}/v1"
        log.info("Serving %s at %s (Ctrl-C stops)", service.refiner.method, url)
        server.run([listener])
