"""Our speed beside the baselines', with accuracy beside it: python -m benchmarks.speed [PART ...]

The parts are critic, server, command, scale, demo, inference and training, which run by default; and frozen and
endpoint, which run when named. Use an idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from benchmarks import scale, serve, start, verifier
from benchmarks.speed import endpoint, frozen, inference, training
from benchmarks.speed.measuring import apart, lines
from refiner import InputError
from refiner.runs import RECORD

USUAL = ("critic", "server", "command", "scale", "demo", "inference", "training")
PARTS = (*USUAL, "frozen", "endpoint")
_SMALL = {"d_model": 512, "d_kv": 64, "d_ff": 1024, "num_layers": 8, "num_heads": 6, "vocab_size": 32128}


def blank_model(folder: Path) -> str:
    """A T5 of flan-t5-small's shape, for a machine with no hub."""
    from tests.tiny_models import save_t5

    return str(folder if folder.exists() else save_t5(folder, **_SMALL))


def has_gpu() -> bool:
    return not subprocess.run([sys.executable, "-c", "import torch; exit(not torch.cuda.is_available())"]).returncode


def demo(run: Path, settings: dict[str, str]) -> Iterator[str]:
    """The whole process. It makes the run that `inference` times."""
    if (run / "report.html").exists():
        yield f"The demo is not timed: {run} is finished. To time it, name a new folder with --run."
        return
    resumed, before, began = (run / RECORD).exists(), os.times(), time.perf_counter()
    command = [sys.executable, "-m", "refiner", "demo", "--out", str(run), *map("=".join, settings.items())]
    if (done := subprocess.run(command, stdout=subprocess.PIPE, text=True)).returncode:
        raise InputError("the demo failed")
    wall, used = time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])
    result = next(line for line in done.stdout.splitlines() if "%" in line)
    yield from ("| `refiner demo` | minutes | core-minutes | result |", "|---|---:|---:|---|")
    yield f"| {'resumed' if resumed else 'afresh'} | {wall / 60:.1f} | {used / 60:.1f} | {result} |"


def measure(arguments: argparse.Namespace, scratch: Path) -> None:
    settings = {"model": apart(blank_model, Path("runs/blank-t5").resolve())} if arguments.gpu else {}
    run = arguments.run or Path("runs/speed-gpu" if arguments.gpu else "runs/demo")
    parts = arguments.parts or USUAL
    if "inference" in parts and not (run / RECORD).exists():
        parts = [*parts, "demo"]
    data = arguments.data if arguments.data.is_dir() else None
    tables: dict[str, Callable[[], Iterable[str]]] = {
        "critic": lambda: verifier.speed_table(data, arguments.against),
        "server": serve.table,
        "command": start.table,
        "scale": lambda: scale.table(arguments.drafts // 10, arguments.drafts),
        "demo": lambda: demo(run, settings),
        "inference": lambda: apart(lines, inference.table, run, arguments.input, scratch),
        "training": lambda: apart(
            lines, training.table, settings | {"train": arguments.train}, scratch, arguments.learn
        ),
        "frozen": lambda: frozen.table(arguments.model, scratch),
        "endpoint": endpoint.table,
    }
    for part in (part for part in PARTS if part in parts):
        print(*tables[part](), "", sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="published drafts, for the critic")
    parser.add_argument("--against", type=Path, help="an older checkout, whose critic is timed beside this one's")
    parser.add_argument("--drafts", type=int, default=10_000, help="the larger input of `scale`; the other is a tenth")
    parser.add_argument("--run", type=Path, help="a word problem run; by default the demo's, trained if need be")
    parser.add_argument("--input", help="solved word problems to refine; by default generated ones")
    parser.add_argument("--train", help="solved word problems to train on; by default generated ones")
    parser.add_argument("--learn", type=int, default=0, help="train on so many problems, and give the dev accuracy")
    parser.add_argument("--model", default=frozen.MODEL, help="a frozen chat model")
    parser.add_argument("--gpu", action="store_true", help="skip without a GPU, and build the T5 from a config")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}, not {min(unknown)}")
    if arguments.gpu and not has_gpu():
        print("Skipped: this benchmark needs a CUDA GPU.")
        return
    try:
        with tempfile.TemporaryDirectory() as scratch:
            measure(arguments, Path(scratch))
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
