"""What the built-in tasks' files look like: their columns, and which task a gold file is for."""

import re
from collections.abc import Mapping
from itertools import islice

from refiner.files import read_rows
from refiner.files.names import Names
from refiner.files.rows import Source
from refiner.reading.options import options_in
from refiner.tasks import BUILT_IN, load_task
from refiner.tasks.choice import OPTION_COLUMNS
from refiner.tasks.gold import only_answer

NAMES = Names(
    subjects=Names.subjects | {"problem", "body", "situation", "rules"},
    others=Names.others | {"equation", "solution", "numbers", "intention", "norm", "fact", "options", "choices"},
    verbatim=Names.verbatim | {"numbers"},
)
DEFAULT_TASK = "math"

_ROWS_SEEN = 50
_MATHEMATICAL = re.compile(r"""(?![\[{'"]).*(?:\\[a-z]{2}|\^)|[-−$€£(.a-z]{0,2}\d""")


def guess_task(gold: Source, columns: Mapping[str, str] | None) -> str:
    """The built-in task that publishes this name, or that a gold file looks like by its first rows."""
    if isinstance(gold, str) and (name := next((name for name in BUILT_IN if gold in load_task(name).published), "")):
        return name
    rows = [row.values for row in islice(read_rows(gold, columns, NAMES), _ROWS_SEEN)]
    keys = {key for row in rows for key in row}
    answers = [str(only_answer(row["answer"])) for row in rows if "answer" in row]
    if {"rules", "fact"} <= keys:
        return "snlr"
    if keys & {"situation", "actor_input"}:
        return "moral"
    if any("####" in answer for answer in answers):
        return "gsm8k"
    if "equation" in keys:
        return "mwp"
    listed = [options_in(str(row.get("question"))) for row in rows if len(str(row.get("answer")).strip("()")) == 1]
    if keys & {*OPTION_COLUMNS, "answerkey"} or {"a", "b", "c"} <= keys or sum(map(bool, listed)) > len(rows) / 2:
        return "choice"
    if 2 * sum(bool(_MATHEMATICAL.match(answer)) for answer in answers) >= len(answers):
        return DEFAULT_TASK
    return "steps" if "steps" in keys else "exact"
