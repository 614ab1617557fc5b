"""The public functions that take a task's name or a file's path where the inner ones take objects."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, starmap
from pathlib import Path
from typing import Any

from refiner import evaluation
from refiner.evaluation.joining import questions_of
from refiner.evaluation.task_choice import scoring_task
from refiner.files.rows import name_of
from refiner.records.reviews import left_out_beside
from refiner.records.traces import load_trace, read_traces
from refiner.tasks import load_task
from refiner.tasks.base import Task
from refiner.tasks.reading import Columns, at, read_answers
from refiner.types import Example, InputError, Trace

Row = Mapping[str, Any]
Traces = str | Path | Iterable[Trace | Row]
Gold = str | Path | Iterable[Example | Row]


def evaluate(
    traces: Traces, gold: Gold, *, task: str | Task | None = None, nli: bool | str = False
) -> evaluation.Report:
    """Did the critic help? Print the report, or use its `as_dict()` and `write_html(path)`.

    Traces and gold are each a file, or objects, or rows as a file would hold them.
    """
    return next(reports([traces], gold, task, nli))


def reports(
    several: Sequence[Traces], gold: Gold, task: str | Task | None, nli: bool | str, columns: Columns = None
) -> Iterator[evaluation.Report]:
    """One for each set of traces, by the same task and one reading of the gold."""
    loaded = list(map(_loaded, several))
    every = [trace for _, traces in loaded for trace in traces]
    source: Any = gold if isinstance(gold, str | Path) else list(gold)
    ready = isinstance(source, list) and all(isinstance(item, Example) for item in source)
    scorer = load_task(task or scoring_task(every, None if ready else source, columns))
    examples = source if ready else read_answers(scorer, source, columns, questions_of(every))
    for file, traces in loaded:
        left_out = left_out_beside(file) if file else ()
        with at(f"{file or 'the traces'} against {name_of(source)}"):
            report = evaluation.evaluate(scorer, traces, examples, name=file, nli=nli, left_out=left_out)
        yield report


def _loaded(traces: Traces) -> tuple[str, list[Trace]]:
    """With the name of their file, if they have one."""
    if isinstance(traces, str | Path):
        return str(traces), list(read_traces(traces))
    return "", list(starmap(_as_trace, enumerate(traces, 1)))


def _as_trace(number: int, given: Trace | Row) -> Trace:
    try:
        return given if isinstance(given, Trace) else load_trace(given)
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else "a trace has `id`, `answer` and `turns`"
        raise InputError(f"item {number} of the traces is not a trace: {cause}") from None


def generate_problems(task: str | Task, count: int, *, seed: int = 0, simple: bool = False) -> list[Example]:
    """Solved problems from the task's generator. Training draws on none of these streams, whatever the seed."""
    return list(islice(load_task(task).generate(seed, simple), count))
