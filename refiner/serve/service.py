"""What the server does with a request. Each has a thread of its own."""

import logging
import time
from dataclasses import replace
from urllib.parse import quote

from refiner.critics.calibrated import CalibratedCritic
from refiner.files import JsonlWriter
from refiner.models import Endpoint
from refiner.models.replies import Json, Reply
from refiner.pipeline import Refiner
from refiner.records.traces import dump_feedback, dump_trace
from refiner.serve import MAX_DRAFT, protocol
from refiner.serve.batching import Batcher
from refiner.serve.exchange import Exchange
from refiner.serve.protocol import ApiError, Call, ChatRequest, ScoreRequest
from refiner.serve.triage import NotReviewed, find_problem, is_unicode
from refiner.serve.upstream import Local, Remote, Upstream
from refiner.tasks.reading import MAX_QUESTION
from refiner.types import InputError, Trace

log = logging.getLogger("refiner")


class Service:
    """`traces` gets each request that the critic has seen."""

    def __init__(self, refiner: Refiner, traces: JsonlWriter | None = None) -> None:
        self.refiner, self._traces = refiner, traces
        self._upstreams: dict[int, Upstream] = {
            id(model): Remote(model) if isinstance(model, Endpoint) else Local(model) for model in refiner.models
        }
        self._upstream = self._upstreams.get(id(refiner.model))
        """The generator's model, if it is a frozen one."""
        self.name = self._upstream.name if self._upstream else "refiner"
        self._listed = {"id": self.name, "object": "model", "created": int(time.time()), "owned_by": "refiner"}
        # Concurrent requests go through this process's own models as a batch, unless it would wait for an endpoint.
        waits = any(isinstance(model, Endpoint) and model.role == "critic" for model in refiner.models)
        if isinstance(refiner.critic, CalibratedCritic) and not waits:
            vars(refiner.critic)["review"] = Batcher(refiner.critic.review)
        self._refine = self._refine_all if refiner.models else Batcher(self._refine_all)

    def answer(self, call: Call) -> Reply:
        try:
            return self._route(call)
        except Exception as fault:
            error = ApiError.of(fault)
            if error.status >= 500:
                log.warning("%s", error)
            return error.reply()

    def _route(self, call: Call) -> Reply:
        match call.method, call.path.rstrip("/"):
            case "POST", "/v1/chat/completions":
                body = protocol.parse(call.body, ChatRequest)
                reply = self._chat(call, body)
                return protocol.as_stream(reply, body) if body.get("stream") else reply
            case "POST", "/v1/score":
                return protocol.json_reply(self._scored(protocol.parse(call.body, ScoreRequest)))
            case "GET", "/v1/models":
                return protocol.json_reply({"object": "list", "data": [self._listed]})
            case "GET", path if path == f"/v1/models/{self.name}":
                return protocol.json_reply(self._listed)
            case _, path if path.startswith("/v1/models/"):
                raise ApiError(404, f"This server has only the model {self.name}.", "model_not_found")
        if isinstance(self._upstream, Remote):
            return self._upstream.forward(call)
        routes = "POST /v1/chat/completions, POST /v1/score and GET /v1/models"
        raise ApiError(404, f"With no endpoint behind it, this server answers {routes}, not {call.method} {call.path}.")

    def _scored(self, body: Json) -> Json:
        for name, limit in (("question", MAX_QUESTION), ("draft", MAX_DRAFT)):
            if (length := len(body[name])) > limit:
                raise ApiError(413, f"The {name} has {length:,} characters; the limit is {limit:,}.", param=name)
            if not is_unicode(body[name]):
                raise ApiError(400, f"The {name} is not valid Unicode.", param=name)
        feedback = dump_feedback(self.refiner.score(body["question"], body["draft"])) or {}
        return feedback | {"feedback": feedback}

    def _chat(self, call: Call, body: Json) -> Reply:
        if self.refiner.generator is None:
            raise ApiError(400, "This server has no generator, and only answers /v1/score. Start it with --generator.")
        try:
            problem = find_problem(self.refiner.task, protocol.new_id(), body)
            # A whole reply is checked for slips at no cost. A stream would have to be held back for it.
            if self._upstream and body.get("stream") and not self.refiner.can_judge(problem):
                raise NotReviewed("the critic does not know such problems")
        except NotReviewed as reason:
            if self._upstream is None:
                message = f"The run's generator only solves problems, and can't serve this request: {reason}."
                raise ApiError(400, message) from None
            return _unreviewed(self._upstream.chat(call, body), reason)
        return self._reviewed(Exchange(self.refiner, self._upstreams, call, body, problem))

    def _reviewed(self, exchange: Exchange) -> Reply:
        """Whatever goes wrong after the first reply has come, the app gets an answer."""
        trace = Trace(exchange.problem, context=exchange)
        try:
            [failure] = self._refine([trace])
        except Exception as error:
            failure = error
        failure = failure or exchange.failure or (ApiError(502, trace.error) if trace.error else None)
        if failure and failure is not exchange.failure:
            log.warning("%s: the review failed: %s", trace.id, failure)
        if trace.chosen is None:
            if exchange.first is None:
                raise failure or ApiError(502, "The generator gave no draft.")
            return _unreviewed(exchange.first, failure)
        record, turn = dump_trace(trace), trace.turns[trace.chosen]
        self._keep(record)
        judged = any(one.feedback and one.feedback.verdict != "abstain" for one in trace.turns)
        if exchange.first and trace.cost.generator_calls == 1 and not judged:
            return _unreviewed(exchange.first, failure or (turn.feedback.text if turn.feedback else "no critic"))
        text = turn.text
        if self._upstream is None:  # A run's own generator: it writes a notation, and only the trace counts its tokens.
            text = "\n".join(turn.steps) or text
            exchange.usage |= protocol.usage(trace.cost.input_tokens, trace.cost.output_tokens)
        first = exchange.first or Reply(200, {})
        came = exchange.records.get(turn.text) or {"model": first.record.get("model", self.name), "choices": [{}]}
        choice = protocol.choice(text, turn.cut_off)
        choice |= {key: value for key, value in came["choices"][0].items() if value and key != "logprobs"}
        choice["message"] = {"role": "assistant"} | choice["message"]
        whole = came | protocol.completion(str(trace.id), came["model"], [choice], exchange.usage)
        headers = {**first.headers, "x-refiner-reviewed": "true"}
        return protocol.json_reply(whole | {"refiner": {"reviewed": True} | record}, headers)

    def _refine_all(self, traces: list[Trace]) -> list[None]:
        """Each trace is finished in its place."""
        return [None for _ in self.refiner.refine(traces)]

    def _keep(self, record: Json) -> None:
        """A trace that can't be written costs a warning, never the reply."""
        try:
            if self._traces:
                self._traces.write(record)
        except (InputError, OSError) as error:
            log.warning("%s", error)


def _unreviewed(reply: Reply, reason: object) -> Reply:
    """Its body is the upstream's, byte for byte, so the reason goes in a header."""
    words = quote(str(reason)[:200], safe=" ',.:;()/", errors="replace").strip()
    return replace(reply, headers={**reply.headers, "x-refiner-reviewed": "false", "x-refiner-reason": words})
