"""RefAug against plain fine-tuning: the same problems, batches and number of steps.

python -m benchmarks.refaug FOLDER TEST_FILE [KEY=VALUE ...]
"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from benchmarks import command
from refiner import Refiner, compare, evaluate, train
from refiner.config import parse_overrides


def main(folder: str, test_file: str, overrides: Annotated[list[str] | None, Argument()] = None) -> None:
    settings = {"stages": "warmup", "warmup_problems": 2400} | parse_overrides(overrides or ())
    reports = []
    for name, reflections in (("plain", None), ("refaug", "rule")):
        run = train("mwp_cpu", Path(folder) / name, reflections=reflections, **settings)
        traces = list(Refiner(run, critic="none").refine(test_file))
        written = sum(trace.cost.output_tokens for trace in traces) / len(traces)
        steps = sum(len(turn.steps) for trace in traces for turn in trace.turns) / len(traces)
        print(f"{name}: {written:.2f} tokens written a problem, for {steps:.2f} steps")
        reports.append(evaluate(traces, test_file))
    print(compare(reports))


if __name__ == "__main__":
    command.run(main)
