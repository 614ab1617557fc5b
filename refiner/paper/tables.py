"""Results beside the published figures, as Markdown, CSV or LaTeX."""

import csv
import io
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev
from typing import Literal

from refiner.paper.experiments import COLUMNS, Result

Format = Literal["markdown", "csv", "latex"]


def write(results: Sequence[Result], format: Format) -> str:
    if format == "csv":
        return _csv(results)
    sign = " ± " if format == "markdown" else r" $\pm$ "
    header = ["task", "measure", "seeds", *(cell for column in COLUMNS for cell in (column, "published"))]
    rows = [[r.task, r.measure.label, str(len(r.by_seed)), *_cells(r, sign)] for r in results]
    if format == "markdown":
        rule = ["---"] * 2 + ["---:"] * (len(header) - 2)
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    head, *body = (" & ".join(row) + r" \\" for row in (header, *rows))
    return "\n".join([rf"\begin{{tabular}}{{ll{'r' * (len(header) - 2)}}}", head, r"\hline", *body, r"\end{tabular}"])


def _figures(result: Result) -> Iterator[tuple[float, float | None, float | None]]:
    """For each column: the mean over the seeds, their standard deviation, and the paper's figure."""
    for values, published in zip(zip(*result.by_seed, strict=True), result.measure.published, strict=True):
        yield fmean(values), stdev(values) if len(values) > 1 else None, published


def _cells(result: Result, sign: str) -> Iterator[str]:
    for mean, spread, published in _figures(result):
        yield sign.join(filter(None, map(_number, (mean, spread))))
        yield _number(published)


def _csv(results: Sequence[Result]) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["task", "measure", "setting", "problems", "seeds", "mean", "standard_deviation", "published"])
    for result in results:
        for column, figures in zip(COLUMNS, _figures(result), strict=True):
            counts = [result.problems, len(result.by_seed)]
            writer.writerow([result.task, result.measure.label, column, *counts, *map(_number, figures)])
    return text.getvalue().rstrip("\n")


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"
