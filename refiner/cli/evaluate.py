"""`refiner eval`"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from refiner import api, evaluation
from refiner.cli import options
from refiner.runtime.terminal import plain
from refiner.types import InputError


def evaluate(
    traces: Annotated[
        list[Path], typer.Argument(help="Traces from `refiner infer`. Further files are compared with the first.")
    ],
    gold: Annotated[str, typer.Option(metavar="FILE", help="The answers, by id; - is standard input.")],
    task: Annotated[str | None, typer.Option(help="By default, the task that the traces name.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="REPORT.html", help="Also write a page to look at.")] = None,
    column: options.Columns = None,
    nli: Annotated[bool, typer.Option("--nli", help="Have an NLI model judge the drafts (the moral task).")] = False,
    nli_model: Annotated[str | None, typer.Option(metavar="MODEL", help="--nli, with this model.")] = None,
) -> None:
    if html and html.exists() and any(path.exists() and html.samefile(path) for path in [*traces, Path(gold)]):
        raise InputError(f"--html {html} would overwrite an input file")
    reports = list(api.reports(traces, gold, task, nli_model or nli, options.column_map(column)))
    if as_json or not sys.stdout.isatty():  # At a terminal the table shows them.
        for report in reports:
            for warning in report.warnings:
                _tell(f"Warning: {report.name}: {warning}")
    result = reports[0] if len(reports) == 1 else evaluation.compare(reports)
    if html:
        result.write_html(html)
        _tell(f"Wrote {html}")
    print(json.dumps(result.as_dict(), indent=2, allow_nan=False) if as_json else result)


def _tell(message: str) -> None:
    print(plain(message), file=sys.stderr)
