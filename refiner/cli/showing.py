"""One trace, for a person at a terminal."""

import os
from collections.abc import Iterator

import typer

from refiner.runtime.terminal import has_prose, plain
from refiner.tasks.base import Task
from refiner.types import Answer, Problem, Trace, Turn

_SUSPECT = 0.1
"""The step score from which a step of a rejected draft is marked."""


def show_trace(task: Task, trace: Trace) -> None:
    """Each draft and its feedback, as a person reads them."""

    def say(text: str, style: str = "") -> None:
        colour = None if style in ("", "bold", "dim") or os.environ.get("NO_COLOR") else style
        typer.secho(plain(text), fg=colour, bold=style == "bold", dim=style == "dim")

    say(trace.problem.question, "bold")
    for number, turn in enumerate(trace.turns):
        restart = f", from step {turn.kept_steps + 1}" if turn.kept_steps else ""
        say(f"\n{_name(trace, number).removeprefix('the ').capitalize()}{restart}", "cyan")
        for line, style in _turn_lines(task, trace.problem, turn):
            say(f"  {line}", style)
    for note in [*trace.notes, *filter(None, [trace.error])]:
        say(f"\nNote: {note}", "yellow")
    source = f", from {_name(trace, trace.chosen or 0)}" if len(trace.turns) > 1 else ""
    answer, remark = _shown(trace.answer), _remark(trace)
    say(f"\nAnswer: {answer.removesuffix('.') if source or remark else answer}{source}{remark}", "bold")


def _remark(trace: Trace) -> str:
    if trace.stop_reason == "abstained" and trace.p_wrong is None:
        return " (not judged)"
    reviewed = trace.p_wrong is not None or any(turn.feedback for turn in trace.turns)
    return _chance(trace.p_wrong) + ". Marked unsure." * (trace.unsure and reviewed)


def _name(trace: Trace, number: int) -> str:
    turn = trace.turns[number]
    if turn.escalated:
        return "the stronger model"
    if turn.resampled:
        return f"sample {1 + sum(earlier.resampled for earlier in trace.turns[: number + 1])}"
    return f"revision {number}" if number else "the draft"


def _turn_lines(task: Task, problem: Problem, turn: Turn) -> Iterator[tuple[str, str]]:
    """Each with its style."""
    feedback = turn.feedback
    if len(turn.samples) > 1:
        answers = (f"{_shown(sample.answer)}{_chance(sample.p_wrong, 'wrong')}" for sample in turn.samples)
        yield f"Chosen among {len(turn.samples)} samples: {', '.join(answers)}", "dim"
    if has_prose(turn):
        yield turn.text.strip(), "dim"
    scores = dict(enumerate(feedback.step_scores or ())) if feedback and feedback.rejects else {}
    for index, step in enumerate(turn.steps):
        suspect = scores.get(index, 0) >= _SUSPECT and len(scores) > 1
        yield f"{index + 1}. {step}" + (f"   <- {scores[index]:.0%} likely the first flaw" if suspect else ""), ""
    if turn.cut_off:
        yield "(cut off)", "yellow"
    if feedback:
        doubted = feedback.verdict == "accept" and (feedback.p_wrong or 0) > 0.5
        verdict = "accept, with doubts" if doubted else feedback.verdict
        words = task.explain(problem, turn.text, feedback)
        yield (
            f"Feedback: {verdict}{_chance(feedback.p_wrong)}. {words}".rstrip(),
            "green" if verdict == "accept" else "yellow",
        )


def _shown(answer: Answer | None) -> str:
    return "none" if answer is None else str(answer)


def _chance(p_wrong: float | None, words: str = "likely to be wrong") -> str:
    return "" if p_wrong is None else f" ({p_wrong:.0%} {words})"
