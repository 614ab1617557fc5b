"""One reviewed request's dealings with the frozen models. It is the context of the request's trace."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from refiner.models.chat import Caller, without_thinking
from refiner.models.replies import Json, Reply
from refiner.pipeline import Refiner
from refiner.serve import MAX_DRAFT, protocol
from refiner.serve.protocol import ApiError, Call
from refiner.serve.triage import NotReviewed, text_of
from refiner.serve.upstream import Upstream
from refiner.types import Completion, Message, Model, Problem, Request, Trace

_STREAMING = ("stream", "stream_options")
_RESTRICTIONS = ("provider", "store")
"""What an app says of who may see or keep its data holds for reviews too."""

log = logging.getLogger("refiner")


@dataclass(eq=False)
class Exchange(Caller):
    """The first draft is the reply to the app's request as it was sent, so that it can be handed back untouched."""

    refiner: Refiner
    upstreams: Mapping[int, Upstream]
    """By the `id` of each of the refiner's frozen models."""
    call: Call
    body: Json
    problem: Problem
    first: Reply | None = None
    failure: Exception | None = None
    calls: int = 0
    usage: Json = field(default_factory=lambda: protocol.usage(0, 0))
    records: dict[str, Json] = field(default_factory=dict)
    """For each draft, the completion that it came in, unless it was joined to steps that were kept."""

    def __post_init__(self) -> None:
        prompts, task = self.refiner.prompts, self.refiner.task
        self._preamble = prompts.for_generator(task, Trace(self.problem))[:-1]
        """The instruction and the shots that begin each of the generator's prompts, and none of the critic's."""
        self._guided = not task.any_style or bool(prompts.instruction or prompts.shots)
        """Whether the model is given them. Otherwise the app's prompt is left as it is."""

    def complete(self, model: Model, requests: Sequence[Request]) -> list[Completion | Exception]:
        upstream = self.upstreams[id(model)]
        if not self.calls and model is self.refiner.model:
            first, rest = self._first_draft(upstream, requests[0]), requests[1:]
            return [first, *self.complete(model, rest)] if rest and not self.failure else [first] * len(requests)
        bodies = [self._body(upstream, request, self.calls + index) for index, request in enumerate(requests)]
        self.calls += len(requests)
        with ThreadPoolExecutor(len(requests)) as pool:
            results = list((pool.map if len(requests) > 1 else map)(partial(self._ask, upstream), requests, bodies))
        for (said, reply), body in zip(results, bodies, strict=True):
            self._keep(upstream, said, reply, body)
            if isinstance(said, Exception):
                log.warning("%s: a further call, to %s, failed: %s", self.problem.id, upstream.name, said)
        return [said for said, _ in results]

    def _first_draft(self, upstream: Upstream, request: Request) -> Completion | Exception:
        """A reply that gives no answer, or that the app's own limit ended, is not the critic's business."""
        self.calls = 1
        body = self._body(upstream, request, 0) | {key: self.body[key] for key in _STREAMING if key in self.body}
        said, self.first = self._ask(upstream, request, body)
        self._keep(upstream, said, self.first, body)
        if isinstance(said, Completion):
            draft = without_thinking(said)
            if draft.cut_off or len(draft.text) > MAX_DRAFT:
                self.failure = NotReviewed("its reply was cut off" if draft.cut_off else "its reply is too long")
            elif not self._guided and self.refiner.task.answer(self.problem, draft.text) is None:
                self.failure = NotReviewed("its reply gives no answer")
        return self.failure or said

    def _ask(self, upstream: Upstream, request: Request, body: Json) -> tuple[Completion | Exception, Reply | None]:
        try:
            return upstream.complete(self.call, request, body)
        except ApiError as failure:
            return failure, None

    def _keep(self, upstream: Upstream, said: Completion | Exception, reply: Reply | None, body: Json) -> None:
        if isinstance(said, Exception):
            self.failure = said
        elif reply:
            details = reply.record["usage"] if isinstance(reply.record.get("usage"), dict) else {}
            protocol.add_usage(self.usage, details | protocol.usage(said.input_tokens, said.output_tokens))
            if "messages" in body:
                self.records[without_thinking(said).text] = {"model": upstream.name} | reply.record

    def _body(self, upstream: Upstream, request: Request, number: int) -> Json:
        """For a draft, the app's own request with the drafts and the feedback so far. Samples have to differ."""
        if request.messages[: len(self._preamble)] != self._preamble:
            return {key: self.body[key] for key in _RESTRICTIONS if key in self.body}
        question, *turns = map(vars, request.messages[len(self._preamble) :])
        *earlier, last = self.body["messages"]
        question = last if question["content"] == self.problem.question else question
        opening = _with_preamble(earlier, self._preamble) if self._guided else earlier
        body = {key: value for key, value in self.body.items() if key not in _STREAMING}
        settings = upstream.params | body
        if number and isinstance(settings.get("seed"), int):
            body["seed"] = settings["seed"] + number
        if number and request.temperature and settings.get("temperature") == 0:
            body["temperature"] = request.temperature
        return body | {"messages": [*opening, question, *turns]}


def _with_preamble(earlier: list[Json], preamble: Sequence[Message]) -> list[Json]:
    """The instruction joins the app's system prompt, since many chat templates take only one."""
    instruction, *shots = map(vars, preamble)
    if earlier and earlier[0]["role"] in ("system", "developer"):
        return [earlier[0] | {"content": f"{text_of(earlier[0])}\n\n{instruction['content']}"}, *shots, *earlier[1:]]
    return [instruction, *shots, *earlier]
