"""`refiner demo`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from refiner import api, training
from refiner.cli.showing import show_trace
from refiner.config import parse_overrides
from refiner.pipeline import Refiner
from refiner.runs import Run
from refiner.training.data import Data

_TEST_PROBLEMS = 600


def demo(
    out: Annotated[Path, Option(metavar="RUN", help="The run's folder.")] = Path("runs/demo"),
    overrides: Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="As for train.")] = None,
) -> None:
    training.train("demo", out, **parse_overrides(overrides or []))
    refiner = Refiner(out)
    unseen = Data.load(refiner.task, Run.open(out).config).unseen(_TEST_PROBLEMS)
    report = api.evaluate(refiner.refine(example.problem for example in unseen), unseen, task=refiner.task)
    print(f"\nOn {len(unseen)} generated problems that training never saw:\n\n{report}\n")
    repaired = [row.trace for row in report.rows if row.final_right and not row.draft_right]
    if repaired:
        print("A repaired example:\n")
        show_trace(refiner.task, min(repaired, key=lambda trace: len(trace.turns)))
    report.write_html(out / "report.html")
    print(f'\nThe report: {out / "report.html"}\nYour turn:  refiner infer --run {out} "your problem"')
