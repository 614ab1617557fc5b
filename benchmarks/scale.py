"""Whether time and memory grow in step with the input, for `infer`, `eval` and `fit`.

    python -m benchmarks.scale [--few 10000] [--many 100000] [--samples 4]

Each command has a process to itself, and its figures are that whole process's. The drafts are made up and all differ,
so no cache helps. Each is scored by the built-in critic.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from benchmarks import command

_NAMES = ["Ana", "Ben", "Chloe", "Dev", "Elif", "Femi", "Grace", "Hugo"]
_THINGS = ["pens", "apples", "stamps", "cookies", "marbles", "candles"]
_WORDINGS = list(
    product(
        ["The boxes hold", "At first there are", "That makes", "In all, the boxes have", "We start with", "There are"],
        ["The friends get", "Then the friends take", "The gifts come to", "The friends have", "They receive"],
        ["So there remain", "That leaves", "What is left is", "In the end there are"],
    )
)


class Usage(NamedTuple):
    seconds: float
    """Of CPU time."""
    megabytes: float
    """At the peak."""


def rows(drafts: int, samples: int) -> Iterator[dict[str, Any]]:
    """A row for each draft. Some problems are hard, and a wrong draft takes a wrong operation or miscalculates."""
    rng = Random(0)
    numbers = product(range(12, 500), range(5, 30), range(2, 7), range(2, 10))
    for id, (each, boxes, friends, gift) in enumerate(islice(numbers, drafts // samples)):
        name, things, skill = rng.choice(_NAMES), rng.choice(_THINGS), rng.choice([0.3, 0.7, 0.95])
        question = (
            f"{name} buys {boxes} boxes with {each} {things} in each, and gives {gift} {things} to each of {friends} "
            f"friends. How many {things} does {name} have left?"
        )
        for first, second, third in rng.sample(_WORDINGS, samples):
            flaw = None if rng.random() < skill else rng.choice(["total", "gifts", "left", "slip"])
            total = boxes + each if flaw == "total" else boxes * each
            gifts = friends + gift if flaw == "gifts" else friends * gift
            left = (total + gifts if flaw == "left" else total - gifts) + 10 * (flaw == "slip")
            draft = (
                f"{first} {boxes} {'+' if flaw == 'total' else '*'} {each} = {total} {things}.\n"
                f"{second} {friends} {'+' if flaw == 'gifts' else '*'} {gift} = {gifts} {things}.\n"
                f"{third} {total} {'+' if flaw == 'left' else '-'} {gifts} = {left} {things}.\nThe answer is {left}."
            )
            yield {"id": id, "question": question, "answer": boxes * each - friends * gift, "completion": draft}


def usage(*arguments: object) -> Usage:
    """Of `refiner` with these arguments, on one thread."""
    words, environment = [sys.executable, "-m", "refiner", *map(str, arguments)], os.environ | {"OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        _, process.returncode, used = os.wait4(process.pid, 0)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"refiner {arguments[0]} failed:\n{errors.read()}")
    return Usage(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def measure(drafts: int, samples: int) -> dict[str, Usage]:
    with tempfile.TemporaryDirectory() as scratch:
        data, traces = Path(scratch, "drafts.jsonl"), Path(scratch, "traces.jsonl")
        with data.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows(drafts, samples))
        given = "--input", data, "--drafts", data
        return {
            "infer": usage("infer", *given, "--samples", samples, "--out", traces),
            "eval": usage("eval", traces, "--gold", data),
            "fit": usage("fit", *given, "--out", Path(scratch, "run")),
        }


def table(few: int, many: int, samples: int = 4) -> Iterator[str]:
    """A ratio up to `many / few` is growth in step with the input; start-up makes it less."""
    small, large = measure(few, samples), measure(many, samples)
    sizes = f"{few:,} drafts | {many:,} | ratio"
    yield f"| command | CPU seconds: {sizes} | peak MB: {sizes} |"
    yield "|---|" + "---:|" * 6
    for name in small:
        pairs = zip(small[name], large[name], (1, 0), strict=True)
        cells = (
            f"{before:,.{places}f} | {after:,.{places}f} | {after / before:.1f}" for before, after, places in pairs
        )
        yield f"| `{name}` | {' | '.join(cells)} |"


def main(few: int = 10_000, many: int = 100_000, samples: int = 4) -> None:
    """The two numbers of drafts, and how many of them a problem has."""
    print("\n".join(table(few, many, samples)))


if __name__ == "__main__":
    command.run(main)
