"""RefAug's reflections for training: by the task's rule, or from a file that a model wrote."""

from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import Any

from refiner.files import read_records, require_format
from refiner.tasks.base import Task
from refiner.tasks.parts import Augmentation
from refiner.types import Example, InputError

FORMAT = 1


def dump_reflection(example: Example, reflection: str) -> dict[str, Any]:
    return {"id": example.problem.id, "question": example.problem.question, "reflection": reflection, "format": FORMAT}


def rule_reflections(task: Task, examples: Iterable[Example], seed: int) -> Iterator[tuple[Example, str]]:
    return (
        (example, Augmentation.of(task).reflect(example, Random(f"{seed}:{example.problem.question}")))
        for example in examples
    )


def reflector(task: Task, source: str | None, rng: Random) -> Callable[[Example], str]:
    """Gives an example's reflection, or "" if it has none. `source` is `rule`, a file, or None."""
    if source == "rule":
        return lambda example: Augmentation.of(task).reflect(example, rng)
    written = {}
    for line, record in read_records(source) if source else ():
        if not isinstance(record.get("format"), int) or not {"question", "reflection"} <= record.keys():
            raise InputError(f"{source}, line {line}: not a row of `refiner data --format reflections`")
        require_format(record["format"], FORMAT, f"{source}, line {line}: it")
        written[record["question"]] = record["reflection"]
    return lambda example: str(written.get(example.problem.question, ""))
