"""Problems meet their recorded drafts here. A mismatch would give wrong figures that look right, so it is refused."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from refiner.files import read_rows
from refiner.files.names import key_of
from refiner.files.nested import fields
from refiner.files.rows import Absent
from refiner.records.drafts import FIELDS, Recorded, read_drafts, read_recorded, row_drafts
from refiner.records.traces import SERVED, question_key
from refiner.tasks.base import Task
from refiner.tasks.reading import Columns, as_problem, at, has_gold, locate, read_answers, read_problems, task_rows
from refiner.types import Draft, Example, InputError, Problem, Trace

Given = str | Mapping[str, Any] | Problem | Trace

_PROMPTS_SEARCHED = 200
"""For another problem's question. Ids that are off show in the first rows, and each search reads every question."""

log = logging.getLogger("refiner")


@dataclass(frozen=True)
class Inputs:
    items: list[Problem | Trace]
    """With a file of drafts, an open trace for each problem that has any."""
    columns: dict[str, str]
    """The part of the map that the problems' file has, to read its gold with."""
    replay: dict[str, list[Draft]]
    """By id, the drafts that stand in for a stronger model."""


def read_inputs(
    task: Task,
    input: str | Path | Iterable[Problem],
    drafts: str | Path | None = None,
    columns: Columns = None,
    *,
    samples: int = 1,
    replay: str | Path | None = None,
) -> Inputs:
    """All that a command is given, checked before any work is done. A mapped column need be in only one file."""
    files = _Files(input, columns, alone=not (drafts or replay))
    problems = list(read_problems(task, input, *files.of_problems()) if isinstance(input, str | Path) else input)
    recorded = files.drafts(drafts, sampled=samples > 1) if drafts else []
    replayed = files.drafts(replay, sampled=False) if replay else []
    files.require_columns()
    items: list[Problem | Trace] = list(problems)
    if drafts:
        matched = _matched(problems, recorded, drafts)
        items = [Trace(problem, recorded=tuple(found)) for problem, found in matched]
        if samples == 1 and (more := sum(len(found) > 1 for _, found in matched)):
            log.warning("%s: %d problems have several drafts: --samples N chooses among the first N", drafts, more)
        if fewer := sum(len(found) < samples for _, found in matched):
            message = "%s: %d problems have fewer than %d drafts, and choose among those they have"
            if len({problem.question for problem in problems}) < len(problems):
                message += ". Rows that repeat a question are one problem only if they share an id: --column id=NAME"
            log.warning(message, drafts, fewer, samples)
    stronger = _matched(problems, replayed, replay, complete=False) if replay else []
    return Inputs(items, files.problem_columns(), {str(problem.id): found for problem, found in stronger})


def solved_drafts(
    task: Task,
    input: str | Path,
    drafts: str | Path,
    columns: Columns = None,
    questions: Mapping[str, str] | None = None,
) -> list[tuple[Example, list[Draft]]]:
    """Each problem that has gold and drafts, with them. `questions` serve, by id, a file of answers alone."""
    files = _Files(input, columns, alone=False)
    of_problems, absent = files.of_problems()
    examples = {e.problem: e for e in read_answers(task, input, of_problems, questions, absent)}
    recorded = files.drafts(drafts, sampled=True)
    files.require_columns()
    usable = {problem for problem, example in examples.items() if problem.question and has_gold(example)}
    if not usable:
        raise InputError(f"{input}: no row has both a `question` and an `answer`")
    return [
        (examples[problem], found) for problem, found in _matched(list(examples), recorded, drafts) if problem in usable
    ]


def open_items(task: Task, given: str | Path | Iterable[Given]) -> Iterator[Problem | Trace]:
    """A program's problems, from a file or an iterable. A row that has a `completion` of its own is an open trace."""
    if not isinstance(given, str | Path):
        for index, one in enumerate(given):
            item = one if isinstance(one, Problem | Trace) else as_problem(task, index, one)
            yield _opened(item, one) if isinstance(one, Mapping) and isinstance(item, Problem) else item
        return
    problems = list(read_problems(task, given))
    drafted = any("completion" in row.values for row in task_rows(task, given))
    drafts = read_drafts(locate(task, given)) if drafted else {}
    for problem in problems:
        found = tuple(draft for draft in drafts.get(str(problem.id), ()) if draft.text or draft.cut_off)
        yield Trace(problem, recorded=found) if found else problem


def _opened(problem: Problem, row: Mapping[str, Any]) -> Problem | Trace:
    row = {key.lower(): value for key, value in row.items()}
    completion = row.get("completion")
    if completion != completion or completion in (None, "", []):  # The first is pandas' NaN for an empty cell.
        return problem
    with at(f"problem {problem.id}"):
        return Trace(problem, recorded=tuple(drafts)) if (drafts := row_drafts(row)) else problem


def paired(task: Task, questions: str | Iterable[str], drafts: str | Iterable[str]) -> list[tuple[Problem, str]]:
    """A program's drafts, each with its problem: one question may stand for all."""
    texts = _texts(drafts, "draft")
    asked = _texts(questions, "question") * (len(texts) if isinstance(questions, str) else 1)
    if len(asked) != len(texts):
        raise InputError(f"there are {len(asked)} questions and {len(texts)} drafts: give a draft for each question")
    return [(as_problem(task, index, question), texts[index]) for index, question in enumerate(asked)]


def _texts(given: str | Iterable[str], what: str) -> list[str]:
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping) else [given]
    if others := [text for text in texts if not isinstance(text, str)]:
        raise InputError(f"a {what} must be text, not {type(others[0]).__name__}")
    return list(map(str, texts))


class _Files:
    """One `--column` map over several files."""

    def __init__(self, input: object, columns: Columns, alone: bool) -> None:
        self._input = input
        self._columns = {key_of(ours): theirs for ours, theirs in (columns or {}).items()}
        self._own = {ours: theirs for ours, theirs in self._columns.items() if alone or ours not in FIELDS[:2]}
        self._of_problems: Absent | None = None if alone else {}
        self._of_drafts: list[Absent] = []

    def of_problems(self) -> tuple[dict[str, str], Absent | None]:
        return self._own, self._of_problems

    def problem_columns(self) -> dict[str, str]:
        return {ours: theirs for ours, theirs in self._own.items() if ours not in (self._of_problems or ())}

    def drafts(self, path: str | Path, sampled: bool) -> list[Recorded]:
        self._of_drafts.append({})
        rows = read_recorded(path, self._columns, self._of_drafts[-1], sampled)
        own = isinstance(self._input, str | Path) and Path(self._input) == Path(path)
        return [row._replace(question="") for row in rows] if own else rows  # They need no check of their pairing.

    def require_columns(self) -> None:
        for ours in self._columns if self._of_drafts else ():
            files = [self._of_problems or {}] * (ours in self._own) + self._of_drafts
            if all(ours in absent for absent in files):
                raise files[0][ours]


def _matched(
    problems: Sequence[Problem], rows: Sequence[Recorded], path: str | Path, complete: bool = True
) -> list[tuple[Problem, list[Draft]]]:
    """Each problem that has drafts, with them. If all should have some, what does not match is counted."""
    found: dict[int, list[Draft]] = {}
    left: list[Recorded] = []
    for row, place in zip(rows, _places(problems, rows, path), strict=True):
        if place is None:
            left.append(row)
        else:
            found.setdefault(place, []).extend(row.drafts)
    if not found:
        raise InputError(_no_match(problems, rows[0], path))
    if complete and (without := [problem.id for place, problem in enumerate(problems) if not found.get(place)]):
        log.warning("%s: %d problems have no draft and were left out, such as %r", path, len(without), without[0])
    if complete and (count := sum(len(row.drafts) for row in left)):
        log.warning(
            "%s: %d drafts match no problem and were left out, such as %r", path, count, left[0].id or left[0].where
        )
    return [(problem, found[place]) for place, problem in enumerate(problems) if found.get(place)]


def _places(problems: Sequence[Problem], rows: Sequence[Recorded], path: str | Path) -> Iterator[int | None]:
    """The index of each row's problem: by id, else by position if all agree, else by question."""
    questions = [question_key(problem.question) for problem in problems]
    by_id = {str(problem.id): place for place, problem in enumerate(problems)}
    by_question = {question: place for place, question in reversed(list(enumerate(questions))) if question}
    if rows[0].id is None:
        if len(rows) == len(problems) and all(map(_agree, rows, questions)):
            yield from range(len(rows))
            return
        if not any(row.question for row in rows):
            raise InputError(
                f"{path} has no ids, and its {len(rows):,} rows can't be paired by position with {len(problems):,} "
                "problems. Map a column with --column id=NAME, or --column question=NAME"
            )
    for number, row in enumerate(rows):
        place, asked = by_id.get(row.id or ""), by_question.get(row.question)
        if place is not None and not _agree(row, questions[place]):
            if asked is None and number < _PROMPTS_SEARCHED:
                asked = next((other for question, other in by_question.items() if question in row.question), None)
            if asked is not None:
                raise InputError(
                    f"{row.where}: its id is {row.id}, but its question is that of problem {problems[asked].id}. "
                    "Map the ids with --column id=NAME, or give this file as the problems too"
                )
        yield asked if place is None and (row.id or SERVED).startswith(SERVED) else place


def _agree(row: Recorded, question: str) -> bool:
    """A prompt holds more than the question, and a problem more than its stem."""
    return question in row.question or row.question in question


def _no_match(problems: Sequence[Problem], first: Recorded, path: str | Path) -> str:
    if first.id is None:
        return f"{path} has no ids, and none of its questions is a problem's. Map a column with --column id=NAME"
    ids = {str(problem.id) for problem in problems}
    row: Mapping[str, Any] = {}
    with suppress(InputError):
        row = next(read_rows(path)).values
    likely = (name for name, value in fields(row) if re.search("(?i)(id|idx|index)$", name) and str(value) in ids)
    return (
        f"{path}: none of its ids (the first is {first.id!r}) is a problem's id "
        f"(the first is {next((problem.id for problem in problems), None)!r}). "
        f"If another column has them, give --column id={next(likely, 'NAME')}"
    )
