"""Which model stands behind a name. A local server may be started again with another, and an alias may move."""

import threading
from contextlib import suppress
from functools import cached_property
from typing import Any

from refiner.models.cache import ReplyCache, digest
from refiner.models.connection import Connection
from refiner.models.faults import EndpointError
from refiner.models.replies import Json
from refiner.types import Stopped

_SECONDS_TO_LIST = 10.0
_PREFILLING = ("vllm", "sglang", "llamacpp", "library")
"""The `owned_by` of the servers that go on from a last message of the assistant's. The last is Ollama's."""


class ServedModel:
    """A server tells it in two ways: in its list of models, which is free, and in each reply."""

    def __init__(self, name: str, connection: Connection, memory: ReplyCache | None) -> None:
        self.name, self._connection, self._memory = name, connection, memory
        self._reported: set[str] = set()
        self._greeted = False
        self._lock = threading.Lock()

    def __str__(self) -> str:
        served = f", served as {digest(self.listed)[:8]}" if self.listed else ""
        return f"{self.name} at {self._connection.access.url}{served}"

    @cached_property
    def listed(self) -> Json:
        """What the list says of the model beyond its name."""
        return {field: value for field, value in self._entry.items() if field != "owned_by"}

    @property
    def prefills(self) -> bool:
        return self._entry.get("owned_by") in _PREFILLING

    @cached_property
    def _entry(self) -> Json:
        """While the server is down, what it said last."""
        key, models = [self._connection.access.url, self.name], None
        last = (self._memory and self._memory.get(key)) or {}
        with suppress(EndpointError):
            models = self._connection.send("models", None, method="GET", timeout=_SECONDS_TO_LIST).record.get("data")
        if not isinstance(models, list):
            return last
        models = [model for model in models if isinstance(model, dict)]
        named = [model for model in models if model.get("id") in (self.name, f"{self.name}:latest")]
        found = _lasting((named or models)[0]) if named or len(models) == 1 else {}  # One model answers to any name.
        found = {field: value for field, value in found.items() if value not in (None, self.name)}
        if self._memory and found != last:
            self._memory.put(key, found)
        return found

    def note(self, record: Json) -> None:
        """A reply that has just come."""
        if isinstance(model := record.get("model"), str):
            self._reported.add(model)

    def wrote(self, record: Json) -> bool:
        """Whether a cached reply is this model's. If only a new reply can tell, one token is asked for, once."""
        model = record.get("model")
        if not isinstance(model, str) or model in (self.name, self.listed.get("id")):
            return True
        with self._lock, suppress(EndpointError, Stopped):
            if not (self._reported or self._greeted):
                self._greeted = True
                greeting = {"model": self.name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
                self.note(self._connection.send("chat/completions", greeting).record)
        return model in self._reported or not self._reported


def _lasting(model: Json) -> dict[str, Any]:
    """What a restart leaves as it is: vLLM's `root`, llama.cpp's sizes, and the date of Ollama's file."""
    meta = model["meta"] if isinstance(model.get("meta"), dict) else {}
    made = model.get("created") if model.get("owned_by") == "library" else None
    return {key: model.get(key) for key in ("id", "root", "owned_by")} | {"size": meta.get("size"), "created": made}
