"""Where a command's results go: a file that can be resumed, or the terminal."""

import json
import logging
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
from refiner.types import InputError, Trace

Write = Callable[[Mapping[str, Any]], None]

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


def show_trace(task: Task, trace: Trace) -> None:
    """Each draft and its feedback, as a person reads them."""
    console = Console(highlight=False, soft_wrap=True)

    def say(text: str, style: str = "") -> None:
        console.print(Text(plain(text), style))

    say(trace.problem.question, "bold")
    for number, turn in enumerate(trace.turns):
        say(f"\nRevision {number}" if number else "\nDraft", "cyan")
        if has_prose(turn):
            say(f"  {turn.text.strip()}", "dim")
        for index, step in enumerate(turn.steps):
            say(f"  #{index}  {step}")
        if turn.cut_off:
            say("  (cut off)", "yellow")
        if feedback := turn.feedback:
            words = task.explain(trace.problem, turn.text, feedback)
            doubted = feedback.verdict == "accept" and (feedback.p_wrong or 0) > 0.5
            verdict = "not sent back, but doubtful" if doubted else feedback.verdict
            say(
                f"  Feedback: {verdict}{_chance(feedback.p_wrong)}. {words}".rstrip(),
                "green" if verdict == "accept" else "yellow",
            )
    for note in [*trace.notes, *filter(None, [trace.error])]:
        say(f"\nNote: {note}", "yellow")
    source = f", from {f'revision {trace.chosen}' if trace.chosen else 'the draft'}" if len(trace.turns) > 1 else ""
    unsure = trace.unsure and any(turn.feedback for turn in trace.turns)
    doubt = f". The critic is unsure of it{_chance(trace.p_wrong)}." if unsure else ""
    say(f"\nAnswer: {'none' if trace.answer is None else trace.answer}{source}{doubt}", "bold")


def _chance(p_wrong: float | None) -> str:
    return "" if p_wrong is None else f" ({p_wrong:.0%} likely to be wrong)"
