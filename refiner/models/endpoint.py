"""A model behind any OpenAI-compatible chat endpoint."""

import logging
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from refiner.models.access import Access, Role
from refiner.models.budget import Budget
from refiner.models.cache import ReplyCache, digest, hits
from refiner.models.chat import until, without_thinking
from refiner.models.connection import LIMITS, Connection
from refiner.models.cut_offs import CutOffs
from refiner.models.faults import EndpointError, Rejected, fault_in
from refiner.models.prices import Price, dollars
from refiner.models.replies import Json, estimate_tokens, read_completion, token_counts, written_tokens
from refiner.models.retries import Halt, Retrier
from refiner.models.served_model import ServedModel
from refiner.types import Completion, InputError, Request

CHAT = "chat/completions"
PREFILL = {"continue_final_message": True, "add_generation_prompt": False}
CONCURRENCY = 8
TIMEOUT = 600.0
"""A reasoning model may think for minutes."""

_ADAPTATIONS = {
    "max_tokens": "max_completion_tokens is sent in its place",
    "temperature": "the model's own is used",
    "stop": "replies are cut after they arrive",
    "top_logprobs": "replies come without them",
    "logprobs": "replies come without them",
}
_UNSUPPORTED = re.compile(
    r"unsupported|not support|n't support|not allowed|not permitted|not enabled|deprecated|unrecognized|unknown"
)
_NOT_PARAMETERS = ("model", "messages", "stream", "stream_options", "n")

log = logging.getLogger("refiner")


class Endpoint:
    """A `Model` that any number of threads may call. `params` go into every request; None leaves a field out."""

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        concurrency: int = CONCURRENCY,
        timeout: float = TIMEOUT,
        budget: Budget | None = None,
        cache: bool = True,
        params: Mapping[str, Any] | None = None,
        price: Price | None = None,
        role: Role | None = None,
        own_url: str | None = None,
    ) -> None:
        if not name.strip():
            raise InputError("an endpoint needs a model's name, as in openai:NAME")
        if concurrency < 1 or not timeout > 0:
            raise InputError(f"concurrency and timeout must be above 0, not {concurrency} and {timeout}")
        self.name, self.role, self.params, self.price = name, role, dict(params or {}), price
        if ours := [key for key in _NOT_PARAMETERS if key in self.params]:
            raise InputError(f"--param can't set `{ours[0]}`: each request is for one whole reply of the named model")
        # A batch's first drafts must all be in before any trace ends, so a budget is spent on few at a time.
        self.batch_size = concurrency * (1 if budget else 8)
        self.connection = Connection(Access(base_url, role, own_url), concurrency, timeout, budget)
        self.url = self.connection.access.url
        self._cache = ReplyCache() if cache else None
        self.served = ServedModel(name, self.connection, self._cache)
        self._retrier, self._cut_offs = Retrier(name, self.connection), CutOffs(name)
        self._refused: set[str] = set()

    def complete(self, requests: Sequence[Request]) -> list[Completion | Exception]:
        entries = self._ask(CHAT, [(self.body(request), request.sample) for request in requests])
        replies = [
            entry if isinstance(entry, Exception) else self.read(request, entry["reply"], entry["refused"])
            for request, entry in zip(requests, entries, strict=True)
        ]
        stop = self._cut_offs.count(dict(zip(requests, replies, strict=True)), may_stop=True)
        return [stop] * len(replies) if stop else replies

    def prefills(self) -> bool:
        return self.served.prefills

    def post_all(self, path: str, bodies: Sequence[Json]) -> list[Json | Exception]:
        """The replies of another route, such as vLLM's `/pooling`. One that begins with `/` is at the server's root."""
        entries = self._ask(path, [({"model": self.name} | body, 0) for body in bodies])
        return [entry if isinstance(entry, Exception) else entry["reply"] for entry in entries]

    def body(self, request: Request) -> Json:
        """What is sent. Samples have to differ, so `params` can neither make them greedy nor give them one seed."""
        asked: Json = {
            "max_tokens": None if self.params.keys() & LIMITS else request.max_tokens,
            "temperature": request.temperature,
            "stop": list(request.stop) or None,
            "logprobs": request.logprobs or request.top_logprobs > 0 or None,
            "top_logprobs": request.top_logprobs or None,
        } | self.params
        if request.prefill:
            asked |= PREFILL
        if request.temperature and asked["temperature"] == 0:
            asked["temperature"] = request.temperature
        if request.temperature and isinstance(asked.get("seed"), int):
            asked["seed"] += request.sample + 1
        head: Json = {"model": self.name, "messages": [vars(message) for message in request.messages]}
        return head | {key: value for key, value in asked.items() if value is not None}

    def read(self, request: Request, record: Json, refused: Sequence[str] = ()) -> Completion | Exception:
        """A chat completion, with what it cost."""
        if (reply := read_completion(record)) is None:
            return EndpointError(f"not a chat completion: {self.connection.access.quote(record)}")
        notes = list(map(self._note, refused))
        if not any(counts := token_counts(record)):
            counts = sum(estimate_tokens(message.content) + 4 for message in request.messages), written_tokens(record)
            notes.append(f"{self.name} reports no token counts: they are estimated")
        reply.filtered = record["choices"][0].get("finish_reason") == "content_filter"
        if reply.filtered:
            notes.append(f"the content filter of {self.name} ended a reply")
        if (text := until(reply.text, request.stop)) != reply.text:
            reply.text, reply.cut_off = text, False
        reply.input_tokens, reply.output_tokens, reply.notes, reply.paid = *counts, tuple(notes), True
        reply.dollars = dollars(str(record.get("model") or self.name), *counts, self.url, self.price)
        return reply

    def _ask(self, path: str, calls: Sequence[tuple[Json, int]]) -> list[Json | Exception]:
        """For each body and its sample's index, the `reply` and the settings that were `refused`."""
        scope = [self.url, self.served.listed if self._cache and calls else None, path]
        keys = [digest([*scope, *call]) for call in calls]
        bodies = {key: body for key, (body, _) in zip(keys, calls, strict=True)}
        entries: dict[str, Json | Exception] = {key: entry for key in bodies if (entry := self._cached(key))}
        unsent = {key: body for key, body in bodies.items() if key not in entries}
        fresh = self._retrier.run(partial(self._attempt, path), list(unsent.items()), known=len(entries))
        entries.update(zip(unsent, fresh, strict=True))
        return [entries[key] for key in keys]

    def _cached(self, key: str) -> Json | None:
        match entry := self._cache.get(key) if self._cache else None:
            case {"reply": dict() as record, "refused": list()} if self.served.wrote(record):
                hits[self.name] += 1
                return entry
        return None

    def _attempt(self, path: str, call: tuple[str, Json], halt: Halt) -> Json:
        key, body = call
        refused = sorted(self._refused & body.keys())
        sent = {field: value for field, value in body.items() if field not in refused}
        if "max_tokens" in refused:
            sent["max_completion_tokens"] = body["max_tokens"]
        reply = self.connection.send(path, sent, check=halt.check)
        if fault := fault_in(reply, self.connection.access, self.name):
            if isinstance(fault, Rejected) and self._adapt(fault.words, sent):
                return self._attempt(path, call, halt)
            raise fault
        completion = read_completion(reply.record)
        if not (completion if path == CHAT else reply.record):
            said = self.connection.access.quote(reply.body.decode(errors="replace"))
            raise EndpointError(f"not {'a chat completion' if path == CHAT else 'a JSON object'}: {said}")
        self.served.note(reply.record)
        entry = {"reply": reply.record, "refused": refused}
        if self._cache and (completion is None or _is_final(completion, sent)):
            self._cache.put(key, entry)
        return entry

    def _adapt(self, words: str, sent: Json) -> bool:
        """Whether the server's words refuse a setting of ours, which is then changed for every later request."""
        named = [key for key in _ADAPTATIONS if key in sent and re.search(rf"\b{key}\b", words)]
        if not named or named[0] in self.params or not _UNSUPPORTED.search(words):
            return False
        if named[0] not in self._refused:
            self._refused |= {named[0], "top_logprobs"} if named[0] == "logprobs" else {named[0]}
            log.warning("%s.", self._note(named[0]))
        return True

    def _note(self, setting: str) -> str:
        return f"{self.name} refuses `{setting}`: {_ADAPTATIONS.get(setting)}"


def _is_final(reply: Completion, sent: Json) -> bool:
    """An empty reply is asked for again. So is one that the server's own limit ended, since that may be raised."""
    return bool(without_thinking(reply).text) and not (reply.cut_off and sent.keys().isdisjoint(LIMITS))
