"""A frozen model as the critic. On the generator's own model, this is Self-Refine."""

import re
from collections.abc import Sequence
from dataclasses import replace

from data_gen.flaws import Verdict
from refiner.models.chat import ask_for
from refiner.tasks.base import Task
from refiner.tasks.prompts import Prompts
from refiner.types import MAX_TOKENS, Completion, Feedback, InputError, Model, Request, Trace

_VERDICTS: dict[str, Verdict] = {"accept": "accept", "correct": "accept", "revise": "revise", "incorrect": "revise"}

# A field starts a line or a sentence, may be dressed in Markdown, and has nothing after it but the next field.
_FIELD = r"(?:^|(?<=[.!] ))[ \t*_#-]{{0,8}}{name}[*_ ]{{0,4}}:[*_ \t]{{0,8}}{value}[*_.! \t\r]{{0,8}}(?:$|(?=verdict))"
_FLAGS = re.IGNORECASE | re.MULTILINE
_VERDICT = re.compile(_FIELD.format(name="verdict", value=f"({'|'.join(_VERDICTS)})"), _FLAGS)
_SCORE = re.compile(_FIELD.format(name="score", value=r"(\d{1,3}(?:\.\d{1,3})?)(?: ?(?:/|out of) ?(\d{1,3}))?"), _FLAGS)


class PromptedCritic:
    """Reviews a draft with the earlier drafts and reviews in view."""

    def __init__(self, task: Task, model: Model, prompts: Prompts | None = None, max_tokens: int = MAX_TOKENS) -> None:
        if max_tokens < 1:
            raise InputError(f"max_tokens must be 1 or more, not {max_tokens}")
        self.task, self.model, self.prompts, self.max_tokens = task, model, prompts or Prompts(), max_tokens

    def review(self, traces: Sequence[Trace]) -> list[Feedback | Exception]:
        requests = [Request(self.prompts.for_critic(self.task, trace), max_tokens=self.max_tokens) for trace in traces]
        return [
            reply if isinstance(reply, Exception) else self._feedback(trace, reply)
            for trace, reply in zip(traces, ask_for(traces, self.model, requests), strict=True)
        ]

    def _feedback(self, trace: Trace, reply: Completion) -> Feedback:
        feedback = parse_review(reply, self.prompts.stop_score)
        if feedback.verdict == "accept" and trace.turns[-1].answer is None:
            # An acceptance would end the loop with nothing to return.
            fault = "It was cut off: be briefer." if trace.turns[-1].cut_off else "No answer can be read from it."
            return replace(feedback, verdict="revise", text=fault, p_wrong=None)
        return feedback


def parse_review(reply: Completion, stop_score: float | None = None) -> Feedback:
    """A reply with no clear verdict, or with two that differ, is `invalid`. The rest of its words are the feedback."""
    whole_lines = reply.text.rpartition("\n")[0] if reply.cut_off else reply.text
    verdicts = {_VERDICTS.get(word.lower(), "invalid") for word in _VERDICT.findall(whole_lines)}
    verdict: Verdict = verdicts.pop() if len(verdicts) == 1 else "invalid"
    score = _score(whole_lines)
    if stop_score is not None and score is not None and verdict != "accept":
        verdict = "accept" if score >= stop_score else "revise"
    words = _SCORE.sub("", _VERDICT.sub("", reply.text)).strip()
    return Feedback(verdict, words, p_wrong=None if score is None else round(1 - score / 10, 4))


def _score(text: str) -> float | None:
    """Out of 10, if the reply gives one score and it is within its scale."""
    scores = {(float(points), float(scale or 10)) for points, scale in _SCORE.findall(text)}
    if len(scores) != 1:
        return None
    points, scale = scores.pop()
    return 10 * points / scale if scale and points <= scale else None
