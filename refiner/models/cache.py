"""An endpoint's replies on disk, so that nothing is paid for twice."""

import hashlib
import json
import logging
from dataclasses import asdict
from pathlib import Path

from refiner.files import cache_dir, write_atomic
from refiner.types import Completion, InputError, Request

FORMAT = 1

log = logging.getLogger("refiner")


class ReplyCache:
    """A file for each reply, moved into place whole: a kill or a second process can't leave half of one."""

    def __init__(self, url: str, model: str) -> None:
        self._scope = [url, model]
        self._folder = cache_dir() / "replies"
        self._warned = False

    def get(self, request: Request) -> Completion | None:
        """None for a reply that is missing or damaged."""
        path = self._path(request)
        try:
            record = json.loads(path.read_bytes())
            if record.pop("format") <= FORMAT:
                return Completion(**record | {"notes": tuple(record["notes"])})
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None
        raise InputError(f"{path}: a newer release wrote this cached reply: upgrade, or use --no-cache")

    def put(self, request: Request, reply: Completion) -> None:
        """A cache that can't be written costs a warning, never the reply."""
        try:
            write_atomic(self._path(request), json.dumps(asdict(reply) | {"format": FORMAT}))
        except (OSError, InputError) as error:
            if not self._warned:
                self._warned = True
                log.warning("Replies can't be cached, so another run will pay for them again: %s", error)

    def _path(self, request: Request) -> Path:
        key = hashlib.sha256(json.dumps([*self._scope, asdict(request)], sort_keys=True).encode()).hexdigest()
        return self._folder / key[:2] / f"{key}.json"
