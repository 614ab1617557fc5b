"""First drafts that were recorded elsewhere."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from refiner.files import read_rows
from refiner.loop import make_turn
from refiner.tasks.base import Task
from refiner.tasks.reading import row_id
from refiner.types import InputError, Problem, Trace

log = logging.getLogger("refiner")


def with_drafts(task: Task, problems: Iterable[Problem], path: str | Path) -> Iterator[Trace]:
    """An open trace for each problem that has a draft in the file. What does not match is counted and reported."""
    drafts = _read_drafts(path)
    total, without = len(drafts), []
    for problem in problems:
        if str(problem.id) in drafts:
            yield Trace(problem, [make_turn(task, problem, drafts.pop(str(problem.id)))])
        else:
            without.append(problem.id)
    if len(drafts) == total:
        raise InputError(
            f"{path}: none of its ids (the first is {next(iter(drafts))!r}) is a problem's id "
            f"(the first is {next(iter(without), None)!r})"
        )
    if without:
        log.warning("%s: %d problems have no draft and were left out, such as %r", path, len(without), without[0])
    if drafts:
        log.warning(
            "%s: %d drafts match no problem and were left out, such as %r", path, len(drafts), next(iter(drafts))
        )


def _read_drafts(path: str | Path) -> dict[str, str]:
    drafts: dict[str, str] = {}
    for row in read_rows(path):
        if "id" not in row.values:
            if "completion" in row.values:
                raise InputError(f"{row.where}: a recorded draft needs an `id`")
            log.warning("%s: left out: it has no `id` and no `completion`", row.where)
        elif (id := str(row_id(row.values, 0))) in drafts:
            raise InputError(f"{row.where}: there is already a draft with the id {id!r}")
        else:
            drafts[id] = str(row.values.get("completion", ""))
    if not any(drafts.values()):
        raise InputError(f"{path}: no row has an `id` and a `completion`")
    return drafts
