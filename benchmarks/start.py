"""How long a short command takes, as a whole process: python -m benchmarks.start"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

_REVIEW = ["A shop has 48 pens and sells 15. How many are left?", "--draft", "48 - 15 = 35. The answer is 35."]
_COMMANDS = {
    '`refiner infer "…" --draft "…"`': ["-m", "refiner", "infer", *_REVIEW],
    "`refiner --help`": ["-m", "refiner", "--help"],
    "`refiner --version`": ["-m", "refiner", "--version"],
    "Python, importing only NumPy, pydantic and Typer": ["-c", "import numpy, typer; from pydantic import BaseModel"],
}


def seconds(arguments: list[str]) -> float:
    """With bytecode, as an installed package has."""
    start, environment = time.perf_counter(), os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def table(repeats: int = 5) -> Iterator[str]:
    _, *rounds = [list(map(seconds, _COMMANDS.values())) for _ in range(repeats + 1)]
    yield f"| the whole process, {repeats} times | median | range |"
    yield "|---|---:|---:|"
    for name, times in zip(_COMMANDS, zip(*rounds, strict=True), strict=True):
        yield f"| {name} | {statistics.median(times):.2f} s | {min(times):.2f} to {max(times):.2f} |"


if __name__ == "__main__":
    print(*table(), sep="\n")
