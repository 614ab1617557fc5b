"""`refiner reproduce`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from refiner.config import parse_overrides
from refiner.files import write_atomic
from refiner.paper import tables
from refiner.paper.experiments import EXPERIMENTS, Plan
from refiner.types import InputError

_FILES: dict[tables.Format, str] = {"markdown": "table.md", "csv": "table.csv", "latex": "table.tex"}


def reproduce(
    out: Annotated[Path, Option(metavar="FOLDER", help="For the runs, and the table in each format.")],
    overrides: Annotated[
        list[str] | None,
        Argument(metavar="[[TASK.]KEY=VALUE]...", help="Settings, and `preset` and `test`: moral.train=stories.jsonl."),
    ] = None,
    task: Annotated[list[str] | None, Option(help="mwp, snlr or moral; all by default. Repeatable.")] = None,
    seeds: Annotated[int, Option(min=1, help="Runs for each task.")] = 3,
    scale: Annotated[float, Option(min=0, max=100, help="The share of each preset's training problems.")] = 1.0,
    limit: Annotated[int | None, Option(min=1, help="Score only so many test problems, the first.")] = None,
    format: Annotated[tables.Format, Option(help="Of the table that is printed.")] = "markdown",
) -> None:
    settings: dict[str, list[str]] = {name: [] for name in (*EXPERIMENTS, "")}
    for pair in overrides or ():
        owner = pair.partition("=")[0].rpartition(".")[0] if "=" in pair else ""
        settings.setdefault(owner, []).append(pair.removeprefix(f"{owner}."))
    if unknown := sorted({*(task or ()), *filter(None, settings)} - EXPERIMENTS.keys()):
        raise InputError(f"the paper's tasks are {', '.join(EXPERIMENTS)}, not {unknown[0]!r}")
    names = dict.fromkeys(task or EXPERIMENTS)
    plans = [Plan.of(name, parse_overrides(settings[""] + settings[name]), scale, limit) for name in names]
    results = [result for plan in plans for result in plan.run(out, seeds)]
    for each, file in _FILES.items():
        write_atomic(out / file, tables.write(results, each) + "\n")
    print(tables.write(results, format))
