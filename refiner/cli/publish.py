"""`refiner export` and `refiner push`"""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from refiner import api
from refiner.publish.export import export_critic
from refiner.runs import Run
from refiner.types import InputError

_Run = Annotated[Path, Option("--run", metavar="RUN", help="A run's folder, or its id on the hub.")]

log = logging.getLogger("refiner")


def export(run: _Run, out: Annotated[Path, Option(metavar="FOLDER", help="A new folder.")]) -> None:
    export_critic(Run.open(run), out)
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    log.info("Wrote %s (%.1f MB). Next: refiner serve --run %s", out, size / 1e6, out)


def push(
    repo: Annotated[str, Argument(metavar="OWNER/NAME", help="The repository, which is made if it is missing.")],
    run: _Run,
    public: Annotated[bool, Option("--public", help="Without this, the repository is private.")] = False,
    licence: Annotated[
        str | None, Option("--licence", "--license", help="Of the weights, by the hub's name for it, such as mit.")
    ] = None,
    traces: Annotated[Path | None, Option(metavar="TRACES.jsonl", help="With --gold: figures for the card.")] = None,
    gold: Annotated[str | None, Option(metavar="FILE", help="The answers to those traces' problems.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the card, list the files, and push nothing.")] = False,
) -> None:
    from refiner.publish import push as hub

    if (traces is None) != (gold is None):
        raise InputError("--traces and --gold go together")
    opened = Run.open(run)
    report = replace(api.evaluate(traces, gold), name=traces.name) if traces and gold else None
    if report and "trained" not in report.method:
        raise InputError(f"{traces} was not made with a run's models, but by {report.method or 'another program'}")
    card = hub.card_for(opened, repo, licence, report)
    with hub.staged(opened, card) as folder:
        print(card.rstrip() if dry_run else hub.push(folder, repo, public))
        for file in sorted(filter(Path.is_file, folder.rglob("*"))) if dry_run else ():
            log.info("Would send %s bytes: %s", f"{file.stat().st_size:>13,}", file.relative_to(folder).as_posix())
