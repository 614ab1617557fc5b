"""The task to score with, when the user names none."""

import logging
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

from data_gen.arithmetic.numbers import parse_number
from refiner.files import read_rows
from refiner.tasks import BUILT_IN, load_task
from refiner.types import InputError, Trace

_ROWS_SEEN = 50

log = logging.getLogger("refiner")


def scoring_task(traces: Iterable[Trace], gold: str | Path | None, columns: Mapping[str, str] | None = None) -> str:
    """The task that the traces name, else the one that the gold file looks like."""
    if name := recorded_task(traces):
        return name
    name = "mwp" if gold is None else guess_task(str(gold), columns)
    log.warning("The traces name no task, so they are scored as %s. Use --task to choose another.", name)
    return name


def recorded_task(traces: Iterable[Trace]) -> str | None:
    """Only a built-in task is taken from traces: a file that someone sends must not choose code to run."""
    names = sorted({str(trace.task) for trace in traces if trace.task})
    if len(names) > 1:
        raise InputError(f"the traces come from different tasks ({', '.join(names)}): choose one with --task")
    if names and names[0] not in BUILT_IN:
        raise InputError(f"the traces come from the task {names[0]}, which is not built in: name it with --task")
    return names[0] if names else None


def guess_task(gold: str, columns: Mapping[str, str] | None) -> str:
    """The built-in task that a gold file looks like, by its first rows, or `mwp`."""
    if not Path(gold).is_file():
        return next((name for name in BUILT_IN if gold in load_task(name).published), "mwp")
    rows = [row.values for row in islice(read_rows(gold, columns), _ROWS_SEEN)]
    keys = {key for row in rows for key in row}
    answers = [str(row["answer"]) for row in rows if "answer" in row]
    if {"rules", "fact"} <= keys:
        return "snlr"
    if keys & {"situation", "actor_input"}:
        return "moral"
    if any("####" in answer for answer in answers):
        return "gsm8k"
    numeric = sum(parse_number(answer) is not None for answer in answers)
    return "steps" if numeric < len(answers) / 2 and "equation" not in keys else "mwp"
