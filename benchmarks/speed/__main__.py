"""Our speed beside the baselines', on the same problems: python -m benchmarks.speed [PART ...]

The parts are training, inference, frozen, endpoint and streaming; all by default. Run it on an idle machine.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import frozen, inference, throughput, training
from benchmarks.speed.measuring import apart, matmul_rate, write_problems
from refiner import InputError, train

PARTS = ("training", "inference", "frozen", "endpoint", "streaming")
_SMALL = {"d_model": 512, "d_kv": 64, "d_ff": 1024, "num_layers": 8, "num_heads": 6, "vocab_size": 32128}


def blank_model(folder: Path) -> str:
    """A T5 of flan-t5-small's shape, for a machine with no hub."""
    from tests.tiny_models import save_t5

    return str(folder if folder.exists() else save_t5(folder, **_SMALL))


def has_gpu() -> bool:
    return not subprocess.run([sys.executable, "-c", "import torch; exit(not torch.cuda.is_available())"]).returncode


def measure(arguments: argparse.Namespace, scratch: Path) -> None:
    parts = arguments.parts or PARTS
    settings = {"model": apart(blank_model, Path("runs/blank-t5"))} if arguments.gpu else {}
    run = arguments.run or Path("runs/speed-gpu" if arguments.gpu else "runs/demo")
    if not arguments.run and {"inference", "streaming"} & set(parts):
        apart(train, "demo", run, **settings)
    device, peak = apart(matmul_rate)
    print(f"{device}: {peak / 1e9:,.0f} GFLOP/s in fp32 matrix products\n")
    tables = {
        "training": lambda: training.table(settings | {"train": arguments.train}, scratch, peak),
        "inference": lambda: inference.table(run, arguments.input or write_problems(scratch, 1000), scratch, peak),
        "frozen": lambda: frozen.table(arguments.model, scratch),
        "endpoint": throughput.endpoint_table,
        "streaming": lambda: throughput.streaming_table(run, scratch),
    }
    for part in parts:
        for line in (*tables[part](), ""):
            print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--run", type=Path, help="a word problem run; by default the demo's, trained if need be")
    parser.add_argument("--train", help="solved word problems to train on; by default generated ones")
    parser.add_argument("--input", help="solved word problems to refine; by default generated ones")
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
