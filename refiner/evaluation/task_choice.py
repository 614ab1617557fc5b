"""The task to score with, when the user names none."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from refiner.tasks import BUILT_IN
from refiner.tasks.columns import DEFAULT_TASK, guess_task
from refiner.types import InputError, Trace

Rows = Sequence[Mapping[str, Any]]

log = logging.getLogger("refiner")


def scoring_task(
    traces: Iterable[Trace], gold: str | Path | Rows | None, columns: Mapping[str, str] | None = None
) -> str:
    """The task that the traces name, else the one that the gold file looks like."""
    if name := recorded_task(traces):
        return name
    name = DEFAULT_TASK if gold is None else guess_task(gold, columns)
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
