"""Where a command's results go: a file that can be resumed, or the terminal."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from refiner.files import JsonlWriter, sha256
from refiner.runtime.terminal import has_prose, plain
from refiner.tasks import task_file
from refiner.tasks.base import Task
from refiner.types import Answer, InputError, Problem, Trace, Turn

Write = Callable[[Mapping[str, Any]], None]

_SUSPECT = 0.1
"""The step score from which a step is marked."""

log = logging.getLogger("refiner")


def hashes(out: Path | None, task: Task, **inputs: str | Path | None) -> dict[str, str]:
    """The input files' part of an output's fingerprint."""
    inputs["task_file"] = task_file(task.name)
    given = {name: path for name, path in inputs.items() if path}
    if out and out.is_file() and any(Path(path).is_file() and out.samefile(path) for path in given.values()):
        raise InputError(f"--out {out} is also an input file")
    return {name: sha256(path) for name, path in given.items()} if out else {}


@contextmanager
def records_to(
    out: Path | None,
    fingerprint: Mapping[str, Any],
    overwrite: bool,
    stale: Callable[[Mapping[str, Any]], bool] = lambda record: False,
) -> Iterator[tuple[Iterator[dict[str, Any]], Write]]:
    """The records that an earlier try left, less any that failed or are `stale`, and a function that adds one."""
    if out is None:
        yield iter(()), lambda record: print(json.dumps(record), flush=True)
        return
    if out.is_file() and not overwrite:
        with JsonlWriter(out, fingerprint) as writer:
            if failed := sum(map(_failed, writer.existing())):
                log.info("%d problems ended in an error last time, and are tried again", failed)
            writer.discard(lambda record: _failed(record) or stale(record))
    with JsonlWriter(out, fingerprint, overwrite=overwrite) as writer:
        yield writer.existing(), writer.write
        writer.finish()


def _failed(record: Mapping[str, Any]) -> bool:
    return record.get("stop_reason") == "error"


class Tally:
    """What a run's last lines say of its traces."""

    def __init__(self) -> None:
        self.notes: Counter[str] = Counter()
        self.reviewed = self.unsure = self.escalated = self.failed = 0

    def add(self, trace: Trace, with_notes: bool = True) -> None:
        self.notes.update(filter(None, [trace.error, *(trace.notes if with_notes else ())]))
        self.failed += trace.stop_reason == "error"
        if any(turn.feedback for turn in trace.turns):
            self.reviewed += 1
            self.unsure += trace.unsure
            self.escalated += bool(trace.cost.escalated_calls)

    def report(self) -> None:
        for note, count in self.notes.most_common(5):
            log.warning("%d of the problems: %s", count, note)
        if self.reviewed:
            escalated = f", and escalated {self.escalated}" if self.escalated else ""
            log.info(
                "The critic is unsure of %d of the %d answers it reviewed%s", self.unsure, self.reviewed, escalated
            )


def show_trace(task: Task, trace: Trace) -> None:
    """Each draft and its feedback, as a person reads them."""
    console = Console(highlight=False, soft_wrap=True)

    def say(text: str, style: str = "") -> None:
        console.print(Text(plain(text), style))

    say(trace.problem.question, "bold")
    for number, turn in enumerate(trace.turns):
        say(f"\n{_name(trace, number).removeprefix('the ').capitalize()}", "cyan")
        for line, style in _turn_lines(task, trace.problem, turn):
            say(f"  {line}", style)
    for note in [*trace.notes, *filter(None, [trace.error])]:
        say(f"\nNote: {note}", "yellow")
    source = f", from {_name(trace, trace.chosen or 0)}" if len(trace.turns) > 1 else ""
    unsure = trace.unsure and any(turn.feedback for turn in trace.turns)
    doubt = f". The critic is unsure of it{_chance(trace.p_wrong)}." if unsure else _chance(trace.p_wrong)
    answer = _shown(trace.answer)
    say(f"\nAnswer: {answer.removesuffix('.') if source or doubt else answer}{source}{doubt}", "bold")


def _name(trace: Trace, number: int) -> str:
    if trace.turns[number:] and trace.turns[number].escalated:
        return "the stronger model"
    return f"revision {number}" if number else "the draft"


def _turn_lines(task: Task, problem: Problem, turn: Turn) -> Iterator[tuple[str, str]]:
    """Each with its style."""
    feedback = turn.feedback
    if len(turn.samples) > 1:
        answers = (f"{_shown(sample.answer)}{_chance(sample.p_wrong, 'wrong')}" for sample in turn.samples)
        yield f"Chosen among {len(turn.samples)} samples: {', '.join(answers)}", "dim"
    if has_prose(turn):
        yield turn.text.strip(), "dim"
    scores = dict(enumerate(feedback.step_scores or ())) if feedback else {}
    for index, step in enumerate(turn.steps):
        suspect = scores.get(index, 0) >= _SUSPECT and len(scores) > 1
        label = f"{index + 1}." if scores else f"#{index} "  # The words that come with step scores count from 1.
        yield f"{label} {step}" + (f"   <- {scores[index]:.0%} likely the first flaw" if suspect else ""), ""
    if turn.cut_off:
        yield "(cut off)", "yellow"
    if feedback:
        doubted = feedback.verdict == "accept" and (feedback.p_wrong or 0) > 0.5
        verdict = "not sent back, but doubtful" if doubted else feedback.verdict
        words = task.explain(problem, turn.text, feedback)
        yield (
            f"Feedback: {verdict}{_chance(feedback.p_wrong)}. {words}".rstrip(),
            "green" if verdict == "accept" else "yellow",
        )


def _shown(answer: Answer | None) -> str:
    return "none" if answer is None else str(answer)


def _chance(p_wrong: float | None, words: str = "likely to be wrong") -> str:
    return "" if p_wrong is None else f" ({p_wrong:.0%} {words})"
