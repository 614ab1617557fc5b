"""A task's examples and problems, from a file or a published name."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from refiner.files import Row, fetch, paths, read_rows
from refiner.files.messages import question_in
from refiner.files.rows import Absent, Source, name_of
from refiner.files.source import STANDARD_INPUT
from refiner.runtime.ranks import rank_count
from refiner.tasks.base import Task
from refiner.tasks.choice import OPTION_COLUMNS
from refiner.tasks.columns import DEFAULT_TASK, NAMES
from refiner.types import Example, Id, InputError, Problem

MAX_QUESTION = 20_000
QUESTION_KEYS = ("question", "problem")
GOLD_KEYS = ("ground_truth", "answer", "target")

AS_TEXT = replace(
    NAMES,
    verbatim=NAMES.verbatim | {"answer", *(f"{s}{a}" for s in ("", "option_", "choice_") for a in ascii_lowercase)},
)
"""For a file whose answers and options are not quantities."""

_ROWS_NAMED = 10
_WHOLE = re.compile(r"(-?\d+)[.,]00?")
"""Not three zeros, which may be thousands."""

Columns = Mapping[str, str] | None
_Read = tuple[Row, Example, str]
"""If its gold can't be read, the example has none, and comes with the cause."""

log = logging.getLogger("refiner")


def locate(task: Task, source: str | Path) -> str:
    """A path as it is; a name such as `svamp:train` as the publisher's file, fetched once."""
    if source == STANDARD_INPUT and rank_count() > 1:
        raise InputError("several processes cannot share standard input: give a file in place of `-`")
    return str(fetch(task.published[source]) if isinstance(source, str) and source in task.published else source)


def task_rows(task: Task, source: Source, columns: Columns = None, absent: Absent | None = None) -> Iterator[Row]:
    """The rows that the readers below make their problems of."""
    names = AS_TEXT if task.verbatim else NAMES
    for row in read_rows(locate(task, source) if isinstance(source, str) else source, columns, names, absent):
        with at(row.where):
            values = _unwrapped(row.values, columns)
        yield replace(row, values=values)


@contextmanager
def at(where: str) -> Iterator[None]:
    """Say where an error in the input is."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    except RecursionError:
        raise InputError(f"{where}: it is nested too deeply") from None


def _unwrapped(values: Mapping[str, Any], columns: Columns = None) -> dict[str, Any]:
    """With the question of a conversation in its place, and the answer of an object that holds one."""
    row = dict(values)
    if isinstance(row.get("id"), list | dict):
        raise InputError(f"its `id` is a list or an object. Name one value with --column id=NAME: {offered(row)}")
    if isinstance(whole := row.get("question"), dict) and "stem" in whole:  # It holds its options too.
        row |= whole | {"question": whole["stem"]}
    if key := next((key for key in QUESTION_KEYS if key in row), None):
        row[key] = question_in(row[key], (columns or {}).get(key, key))
    if isinstance(answer := row.get("answer"), dict):
        row["answer"] = next((answer[key] for key in GOLD_KEYS if key in answer), answer)
    return row


def offered(values: Mapping[str, Any]) -> str:
    return ", ".join(paths(values))


def read_problems(
    task: Task, source: str | Path, columns: Columns = None, absent: Absent | None = None
) -> Iterator[Problem]:
    """For inference: gold is not read."""
    rows = _distinct(task, task_rows(task, source, columns, absent), gold=False)
    return (_problem(task, id, row) for row, id in rows)


def read_examples(task: Task, source: str | Path, columns: Columns = None) -> Iterator[Example]:
    """Problems with whatever gold they have. A row whose gold can't be read is named, counted and left out."""
    found = _examples(task, source, _distinct(task, task_rows(task, source, columns)))
    _report(source, found)
    yield from (example for _, example, fault in found if not fault)


def read_answers(
    task: Task,
    source: Source,
    columns: Columns = None,
    questions: Mapping[str, str] | None = None,
    absent: Absent | None = None,
) -> list[Example]:
    """For scoring. A row of only `id` and `answer` takes its question from `questions`, by id, or has an empty one.

    A row whose gold is missing or can't be read is named and counted, and comes back with no gold.
    """
    found = _examples(task, source, _distinct(task, task_rows(task, source, columns, absent)), questions or {})
    _report(source, [(row, e, fault or "it has no answer" * (not has_gold(e))) for row, e, fault in found])
    return [example for _, example, _ in found]


def read_solved(task: Task, source: str | Path, columns: Columns = None) -> Iterator[Example]:
    """For training: a row whose gold is missing or does not hold is reported, counted and left out."""
    kept = left_out = 0
    for row, example, fault in _examples(task, source, _identified(task_rows(task, source, columns))):
        if defect := fault or task.defect(example):
            left_out += 1
            log.warning("%s: left out: %s", row.where, defect)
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
    with at(f"problem {row_id(row, index)}"):
        return _checked(task.read_question(row_id(row, index), _unwrapped(row)))


def _checked(problem: Problem) -> Problem:
    if not problem.question.strip():
        raise InputError("its question is empty")
    if len(problem.question) > MAX_QUESTION:
        raise InputError(f"its question has {len(problem.question):,} characters; the limit is {MAX_QUESTION:,}")
    return problem


def has_gold(example: Example) -> bool:
    return example.answer is not None or example.steps is not None


def row_id(values: Mapping[str, Any], default: int) -> Id:
    return plain_id(values.get("id", default))


def plain_id(id: object) -> Id:
    """pandas and spreadsheets save the id 7 as `7.0`, which a CSV file then holds as text."""
    if isinstance(id, float) and id.is_integer():
        return int(id)
    if type(id) is int:
        return id
    text = str(id).strip()
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def _question(task: Task, values: Mapping[str, Any]) -> str | None:
    """A row's question, in whichever columns its task looks for one."""
    try:
        return task.read_question(0, values).question
    except InputError:
        return None


def _examples(
    task: Task, source: Source, rows: Iterable[tuple[Row, Id]], questions: Mapping[str, str] | None = None
) -> list[_Read]:
    """With `questions`, a row may lack its own."""
    rows = list(rows)
    lent = {
        id: questions.get(str(id), "")
        for row, id in rows
        if questions is not None
        and "id" in row.values
        and "question" not in row.values
        and not _question(task, row.values)
    }
    asked = [row.values | ({"question": lent[id] or f"Problem {id}"} if id in lent else {}) for row, id in rows]
    with at(name_of(source)):
        settled = task.settle_gold(asked)
    found = []
    for (row, id), values in zip(rows, settled, strict=True):
        try:
            # A task that can read nothing without the question takes the answer as it stands.
            as_it_stands = id in lent and not _question(task, values)
            example, fault = (
                Example(Problem(id, ""), values.get("answer")) if as_it_stands else task.read(id, values),
                "",
            )
            if questions is None:
                _checked(example.problem)
        except InputError as error:
            example, fault = Example(Problem(id, "") if id in lent else _problem(task, id, row)), str(error)
        found.append((row, replace(example, problem=Problem(id, "")) if lent.get(id) == "" else example, fault))
    return found


def _report(source: Source, rows: list[_Read]) -> None:
    """One warning for the rows that have a fault, or an error if all have."""
    if not (bad := [(row, fault) for row, _, fault in rows if fault]):
        return
    first, fault = bad[0]
    if len(bad) == len(rows):
        advice = f"this one has {offered(first.values)}; name the answers with --column answer=NAME"
        raise InputError(f"{first.where}: {fault}. No row has usable gold ({advice})")
    named = "".join(f"\n  row {row.number}: {fault}" for row, fault in bad[:_ROWS_NAMED])
    if rest := bad[_ROWS_NAMED:]:
        named += f"\n  also: row {', '.join(str(row.number) for row, _ in rest[:100])}{', ...' * (len(rest) > 100)}"
    log.warning(
        "%s: %d of %d rows have no usable gold, and are left out:%s", name_of(source), len(bad), len(rows), named
    )


def _identified(rows: Iterable[Row]) -> Iterator[tuple[Row, Id]]:
    return ((row, row_id(row.values, index)) for index, row in enumerate(rows))


def _distinct(task: Task, rows: Iterable[Row], gold: bool = True) -> Iterable[tuple[Row, Id]]:
    """A row for each id. A log repeats a problem for each sample or metric, but two problems may not share an id."""
    seen: dict[str, tuple[Row, Id]] = {}
    for row, id in _identified(rows):
        first = seen.setdefault(str(id), (row, id))[0]
        if first is row:
            continue
        asked = {" ".join(text.split()) for one in (row, first) if (text := _question(task, one.values))}
        other = "question" * (len(asked) > 1)
        other = other or ("answer" if gold and str(row.values.get("answer")) != str(first.values.get("answer")) else "")
        if other or ("id" in row.values) != ("id" in first.values):
            cause = f", which has another {other}" if other else ""
            raise InputError(f"{row.where}: the id {id!r} is also that of row {first.number}{cause}")
        if row.values.get("steps") != first.values.get("steps"):  # They are the samples' own, and not gold.
            first.values.pop("steps", None)
    listing = (row for row, _ in seen.values() if task.name == DEFAULT_TASK and row.values.keys() & OPTION_COLUMNS)
    for row in islice(listing, 1):
        log.warning(
            "%s has options, which the task %s does not read. Did you mean --task choice?", row.where, task.name
        )
    return seen.values()


def _problem(task: Task, id: Id, row: Row) -> Problem:
    try:
        return _checked(task.read_question(id, row.values))
    except InputError as error:
        hint = f" (it has {offered(row.values)}; map a column with --column question=NAME)"
        raise InputError(f"{row.where}: {error}{hint if 'question' not in row.values else ''}") from None
