"""Drafts, samples and feedback as a person reads them, for `drafts.js` to draw. People count steps from 1."""

import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from data_gen.flaws import render_flaws
from refiner.evaluation.changes import mark_changes
from refiner.evaluation.markup import render
from refiner.runtime.terminal import plain
from refiner.search.answers import by_answer
from refiner.tasks.base import Task
from refiner.types import Answer, Feedback, Flaw, Trace, Turn

_VERDICTS = {"accept": "accepts", "revise": "rejects", "abstain": "abstains"}


def flaw_words(flaws: Iterable[Flaw]) -> str:
    """`step 1: wrong operator`, where a trained model reads `#0 wrong operator`."""
    return "; ".join(
        ("" if flaw.step is None else f"step {flaw.step + 1}: ") + render_flaws([Flaw(flaw.kind, None, flaw.hint)])
        for flaw in flaws
    )


def feedback_words(feedback: Feedback) -> str:
    notation = render_flaws(feedback.flaws)
    return str(feedback.text or notation).replace(notation, flaw_words(feedback.flaws))


def verdict_word(feedback: Feedback) -> str:
    return "doubts" if feedback.doubt else _VERDICTS.get(feedback.verdict, "gives no clear verdict")


def text_view(text: str) -> dict[str, Any]:
    """As written, and as HTML if it has any markup."""
    return {"raw": plain(text), "html": render(text)}


def answer_view(answer: Answer | None) -> dict[str, Any] | None:
    """A mathematical answer is LaTeX with no delimiters around it."""
    if answer is None:
        return None
    text = str(answer)
    if isinstance(answer, float) and len(text) > 15 and float(ratio := Fraction(answer).limit_denominator()) == answer:
        text = str(ratio)  # 8/63, for 0.12698412698412698
    html = render(rf"\({text}\)") if re.search(r"\\[a-zA-Z{]|\^", text) else None
    return {"raw": plain(text), "html": html if html and "<math" in html else None}


def turn_views(trace: Trace) -> list[dict[str, Any]]:
    """A revision's steps are marked where they differ from those of the turn before it."""
    views, before = [], list[str]()
    for index, turn in enumerate(trace.turns):
        steps = [plain(str(step)) for step in turn.steps or turn.text.splitlines()]
        revision = index and not (turn.resampled or turn.escalated)
        marked = mark_changes(before if revision else steps, steps)
        name = "stronger model" if turn.escalated else "new sample" if turn.resampled else "revision"
        name = f"Attempt {index + 1}: {name}" if index else "Chosen sample" if turn.samples else "Draft"
        views.append(
            {
                "name": name + (f", from step {turn.kept_steps + 1}" if turn.kept_steps else ""),
                "steps": [{"pieces": pieces, "html": render(step)} for step, pieces in zip(steps, marked, strict=True)],
                "text": plain(turn.text),
                "thinking": turn.reasoning and text_view(turn.reasoning),
                "answer": answer_view(turn.answer),
                "cutOff": bool(turn.cut_off),
            }
        )
        before = steps
    return views


def review_view(feedback: Feedback | None, steps: int = 0) -> dict[str, Any] | None:
    if feedback is None:
        return None
    scores = [round(score, 3) for score in feedback.step_scores or ()]
    scores = scores if len(scores) == steps else []
    named = [part.step for part in feedback.constraints or feedback.flaws if part.step in range(steps)]
    if scores and feedback.verdict == "revise":
        named = sorted(named, key=lambda step: -scores[step or 0]) or [scores.index(max(scores))]
    return {
        "verdict": verdict_word(feedback),
        "words": text_view(feedback_words(feedback)),
        "pWrong": feedback.p_wrong,
        "evidence": [f"{plain(name)} {value:.3g}" for name, value in feedback.evidence.items()],
        "stepScores": scores,
        "flagged": named,
    }


def sample_views(task: Task, trace: Trace, is_right: Callable[[Turn], bool] | None = None) -> list[dict[str, Any]]:
    """The problem's samples by answer, the commonest first. None if there is only one."""
    independent = (turn for index, turn in enumerate(trace.turns) if not index or turn.resampled or turn.samples)
    samples = [sample for turn in independent for sample in turn.samples or [turn]]
    if len(samples) < 2:
        return []
    numbers = {id(sample): number for number, sample in enumerate(samples, 1)}
    groups = sorted((group for _, group in by_answer(task, samples)), key=len, reverse=True)
    return [
        {
            "answer": answer_view(group[0].answer),
            "right": is_right and is_right(group[0]),
            "samples": [_sample_view(sample, numbers[id(sample)]) for sample in group],
        }
        for group in filter(None, [*groups, [sample for sample in samples if sample.answer is None]])
    ]


def _sample_view(sample: Turn, number: int) -> dict[str, Any]:
    return {
        "number": number,
        "text": text_view(sample.text),
        "thinking": sample.reasoning and text_view(sample.reasoning),
        "cutOff": bool(sample.cut_off),
        "review": review_view(sample.feedback),
    }
