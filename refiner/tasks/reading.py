"""A task's examples and problems, from a file or a published name."""

import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from refiner.files import fetch, read_rows
from refiner.tasks.base import Task
from refiner.types import Example, Id, InputError, Problem

MAX_QUESTION = 20_000

Columns = Mapping[str, str] | None
Item = TypeVar("Item", Example, Problem)

log = logging.getLogger("refiner")


def locate(task: Task, source: str | Path) -> str:
    """A path as it is; a name such as `svamp:train` as the publisher's file, fetched once."""
    return str(fetch(task.published[source])) if isinstance(source, str) and source in task.published else str(source)


def read_problems(task: Task, source: str | Path, columns: Columns = None) -> Iterator[Problem]:
    """For inference: gold is not read."""
    return (problem for _, problem in _read(task.read_question, locate(task, source), columns, unique=True))


def read_examples(task: Task, source: str | Path, columns: Columns = None) -> Iterator[Example]:
    """For scoring and the oracle."""
    return (example for _, example in _read(task.read, locate(task, source), columns, unique=True))


def read_solved(task: Task, source: str | Path, columns: Columns = None) -> Iterator[Example]:
    """For training: a row whose gold is missing or does not hold is reported, counted and left out."""
    kept = left_out = 0
    unreadable: dict[Problem, str] = {}

    def read(id: Id, row: Mapping[str, Any]) -> Example:
        try:
            return task.read(id, row)
        except InputError as error:
            problem = task.read_question(id, row)
            unreadable[problem] = str(error)
            return Example(problem)

    for where, example in _read(read, locate(task, source), columns, unique=False):
        if defect := unreadable.pop(example.problem, None) or task.defect(example):
            left_out += 1
            log.warning("%s: left out: %s", where, defect)
        else:
            kept += 1
            yield example
    if not kept:
        raise InputError(f"{source}: none of its {left_out} rows has gold steps that give its answer")
    if left_out:
        log.warning("%s: %d of %d rows were left out", source, left_out, kept + left_out)


def as_problem(task: Task, index: int, given: str | Mapping[str, Any]) -> Problem:
    """A question's text, or a row, that came from a program or the command line."""
    row = {"question": given} if isinstance(given, str) else {key.lower(): value for key, value in given.items()}
    try:
        return _checked(task.read_question(row_id(row, index), row))
    except InputError as error:
        raise InputError(f"problem {row_id(row, index)}: {error}") from None


def _checked(problem: Problem) -> Problem:
    if not problem.question.strip():
        raise InputError("its question is empty")
    if len(problem.question) > MAX_QUESTION:
        raise InputError(f"its question has {len(problem.question):,} characters; the limit is {MAX_QUESTION:,}")
    return problem


def row_id(values: Mapping[str, Any], default: int) -> Id:
    """A spreadsheet's `7.0` is the id 7."""
    id = values.get("id", default)
    if isinstance(id, float) and id.is_integer():
        return int(id)
    return id if type(id) is int else str(id).strip()


def _read(
    read: Callable[[Id, Mapping[str, Any]], Item], path: str, columns: Columns, unique: bool
) -> Iterator[tuple[str, Item]]:
    seen: dict[str, int] = {}
    for index, row in enumerate(read_rows(path, columns)):
        id = row_id(row.values, index)
        if unique and seen.setdefault(str(id), row.number) != row.number:
            raise InputError(f"{row.where}: the id {id!r} is also that of row {seen[str(id)]}")
        try:
            item = read(id, row.values)
            _checked(item if isinstance(item, Problem) else item.problem)
        except InputError as error:
            hint = f" (it has {', '.join(row.values)}; map a column with --column question=NAME)"
            raise InputError(f"{row.where}: {error}{hint if 'question' not in row.values else ''}") from None
        yield row.where, item
