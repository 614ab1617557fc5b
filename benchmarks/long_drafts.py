"""A draft ten times as long must take at most 12 times the time and memory to read, check and trace.

python -m benchmarks.long_drafts [CHARACTERS [SHAPE ...]]
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from itertools import count

from data_gen.flow import trace_flow
from refiner.tasks import load_task
from refiner.types import Problem

PROBLEM = Problem(0, "A baker fills 6 trays with 8 rolls each and sells 30 rolls. How many are left?")
TASK = load_task("math")
SHAPES: dict[str, Callable[[int], str]] = {
    "many sentences": lambda n: f"She bakes {n} * 8 = {n * 8} rolls. ",
    "one sentence": lambda n: f"she bakes {n} * 8 = {n * 8} rolls, ",
    "slips, many sentences": lambda n: f"She bakes {n} * 8 = {n * 8 + 3} rolls.\n",
    "slips, one sentence": lambda n: f"she bakes {n} * 8 = {n * 8 + 3} rolls, ",
    "annotations": lambda n: f"she has <<{n}*8={n * 8}>>{n * 8} rolls, ",
    "phrases": lambda n: f"half of {2 * n} is {n}, ",
    "LaTeX": lambda n: rf"$\sqrt{{{n * n}}} + \frac{{{2 * n}}}{{2}} = {2 * n}$ and ",
    "table": lambda n: f"| {n} * 8 | {n * 8} |\n",
    "markers": lambda n: f"the answer is {n} or ",
    "code": lambda n: "```py\n",
    "one sum": lambda n: f"{n} + ",
    "digits": str,
    "digits and commas": lambda n: f",{n % 900 + 100}",
    "lone numbers": lambda n: f"{n} ",
    "equals signs": lambda n: f"{n} = ",
    "signs": lambda n: "=-*",
    "open brackets": lambda n: "(({[",
    "nested brackets": lambda n: f"{n} * (",
    "words": lambda n: "and rolls ",
    "spaces": lambda n: " \t",
    "blank lines": lambda n: " \n",
}
_FRESH = count(1000)


def draft(shape: str, length: int) -> str:
    """With new numbers each time, so that no cache helps."""
    pieces, size = [f"So 6 * {next(_FRESH)} = 48, and "], 0
    while size < length:
        pieces.append(SHAPES[shape](next(_FRESH) % 9000 + 1000))
        size += len(pieces[-1])
    return "".join(pieces) + " 48 - 30 = 18 are left."


def read(text: str) -> None:
    turn = TASK.read_draft(PROBLEM, text)
    trace_flow(PROBLEM.question, turn.steps, 18.0)
    TASK.check_draft(PROBLEM, turn)
    TASK.step_starts(PROBLEM, text)


def seconds(shape: str, length: int, drafts: int) -> float:
    texts = [draft(shape, length) for _ in range(drafts)]
    start = time.process_time()
    for text in texts:
        read(text)
    return (time.process_time() - start) / drafts


def peak_bytes(text: str) -> int:
    tracemalloc.start()
    read(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main(length: int, shapes: list[str]) -> None:
    print(f"| shape | ms at {length:,} characters | ten times as long: time | memory |\n|---|---:|---:|---:|")
    for shape in shapes:
        read(draft(shape, 200))
        pairs = [(seconds(shape, length, 3), seconds(shape, 10 * length, 1)) for _ in range(2)]
        short, long = map(min, zip(*pairs, strict=True))
        small, large = (peak_bytes(draft(shape, size)) for size in (length, 10 * length))
        print(f"| {shape} | {1000 * short:.1f} | {long / short:.1f} | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000, sys.argv[2:] or list(SHAPES))
