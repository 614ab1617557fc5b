"""What the built-in tasks' files look like: their columns, and which task a gold file is for."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from data_gen.arithmetic.numbers import parse_number
from refiner.files import read_rows
from refiner.files.names import Names
from refiner.tasks import BUILT_IN, load_task
from refiner.tasks.gold import only_answer

NAMES = Names(
    subjects=Names.subjects | {"problem", "body", "situation", "rules"},
    others=Names.others | {"equation", "solution", "numbers", "intention", "norm", "fact"},
    verbatim=Names.verbatim | {"numbers"},
)
DEFAULT_TASK = "mwp"

_ROWS_SEEN = 50


def guess_task(gold: str, columns: Mapping[str, str] | None) -> str:
    """The built-in task that publishes this name, or that a gold file looks like by its first rows."""
    if not Path(gold).exists():
        return next((name for name in BUILT_IN if gold in load_task(name).published), DEFAULT_TASK)
    rows = [row.values for row in islice(read_rows(gold, columns, NAMES), _ROWS_SEEN)]
    keys = {key for row in rows for key in row}
    answers = [str(only_answer(row["answer"])) for row in rows if "answer" in row]
    if {"rules", "fact"} <= keys:
        return "snlr"
    if keys & {"situation", "actor_input"}:
        return "moral"
    if any("####" in answer for answer in answers):
        return "gsm8k"
    numeric = sum(parse_number(answer) is not None for answer in answers)
    return "steps" if numeric < len(answers) / 2 and "equation" not in keys else DEFAULT_TASK
