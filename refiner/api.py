"""The public functions that take a task's name or a file's path where the inner ones take objects."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from refiner import evaluation
from refiner.evaluation.joining import questions_of
from refiner.evaluation.task_choice import scoring_task
from refiner.records.traces import read_traces
from refiner.tasks import load_task
from refiner.tasks.base import Task
from refiner.tasks.reading import read_answers
from refiner.types import Example, Trace


def evaluate(
    traces: str | Path | Iterable[Trace],
    gold: str | Path | Iterable[Example],
    *,
    task: str | Task | None = None,
    nli: bool | str = False,
) -> evaluation.Report:
    """Did the critic help? Print the report, or use its `as_dict()` and `write_html(path)`."""
    name = str(traces) if isinstance(traces, str | Path) else ""
    found = list(read_traces(traces) if isinstance(traces, str | Path) else traces)
    scorer = load_task(task or scoring_task(found, gold if isinstance(gold, str | Path) else None))
    examples = read_answers(scorer, gold, None, questions_of(found)) if isinstance(gold, str | Path) else gold
    return evaluation.evaluate(scorer, found, examples, name=name, nli=nli)


def generate_problems(task: str | Task, count: int, *, seed: int = 0, simple: bool = False) -> list[Example]:
    """Solved problems from the task's generator. Training draws on none of these streams, whatever the seed."""
    return list(islice(load_task(task).generate(seed, simple), count))
