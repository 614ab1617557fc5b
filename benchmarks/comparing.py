"""What the benchmarks of selection and revision share: the outcomes of a method, paired intervals, a plot."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from refiner import Example, Task, Trace

RESAMPLES = 2000
_WIDTH = 400
_COLOURS = ("#666666", "#0072b2", "#d55e00")


@dataclass(frozen=True)
class Outcome:
    """One value for each problem. `right` is a probability where the method has chance in it."""

    right: np.ndarray
    drafts: np.ndarray
    reviews: np.ndarray

    @classmethod
    def of(cls, task: Task, examples: Sequence[Example], traces: Iterable[Trace]) -> Self:
        by_id = {trace.id: trace for trace in traces}
        rows = []
        for example in examples:
            trace = by_id[example.problem.id]
            if trace.error:
                raise RuntimeError(f"problem {trace.id}: {trace.error}")
            right = trace.answer is not None and task.score(example, trace.turns[trace.chosen].text)["correct"]
            rows.append((right, trace.cost.generator_calls, trace.cost.critic_calls))
        return cls(*np.array(rows, dtype=float).T)

    def mixed(self, other: Self, share: float) -> Self:
        """What is expected if a random `share` of the problems gets the other method."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*((1 - share) * mine + share * theirs for mine, theirs in pairs))


def gain(control: Outcome, method: Outcome) -> str:
    """In points, with a 95% interval from resampling the problems."""
    differences = 100 * (method.right - control.right)
    resampled = np.random.default_rng(0).choice(differences, (RESAMPLES, len(differences))).mean(axis=1)
    low, high = np.percentile(resampled, [2.5, 97.5])
    return f"{differences.mean():+.1f} ({low:+.1f} to {high:+.1f})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def plot(panels: Mapping[str, Mapping[str, Sequence[Outcome]]]) -> str:
    """Accuracy against calls as SVG: a panel for each title, and in it a line for each method. The first is dashed."""
    drawn = [_panel(title, lines, place * _WIDTH) for place, (title, lines) in enumerate(panels.items()) if lines]
    size = f'viewBox="0 0 {_WIDTH * len(drawn)} 280" font-family="sans-serif" font-size="12"'
    parts = ["<title>Accuracy against calls</title>", '<rect width="100%" height="100%" fill="#fff"/>']
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, *chain(*drawn), "</svg>\n"])


def _panel(title: str, lines: Mapping[str, Sequence[Outcome]], shift: int) -> list[str]:
    points = {name: [(o.drafts.mean(), 100 * o.right.mean()) for o in line] for name, line in lines.items()}
    calls, accuracies = zip(*chain(*points.values()), strict=True)
    most, low, high = round(max(calls)), 2 * math.floor(min(accuracies) / 2), 2 * math.floor(max(accuracies) / 2) + 2

    def x(count: float) -> str:
        return f"{shift + 50 + 330 * (count - 1) / (most - 1):.1f}"

    def y(accuracy: float) -> str:
        return f"{235 - 200 * (accuracy - low) / (high - low):.1f}"

    parts = [f'<text x="{x(1)}" y="20" font-weight="bold">{title}</text>']
    for accuracy in range(low, high + 1, 2):
        parts.append(f'<path d="M{x(1)} {y(accuracy)}H{x(most)}" stroke="#e5e5e5"/>')
        parts.append(f'<text x="{x(1)}" y="{y(accuracy)}" dx="-8" dy="4" text-anchor="end">{accuracy}%</text>')
    for count in np.linspace(1, most, most if most > 2 else 5):
        parts.append(f'<text x="{x(count)}" y="252" text-anchor="middle">{count:g}</text>')
    parts.append(f'<text x="{x((1 + most) / 2)}" y="272" text-anchor="middle">generator calls per problem</text>')
    for place, ((name, line), colour) in enumerate(zip(points.items(), _COLOURS, strict=False)):
        path, dashes = " ".join(f"{x(a)},{y(b)}" for a, b in line), "none" if place else "5 4"
        parts.append(
            f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"/>'
        )
        parts += [f'<circle cx="{x(a)}" cy="{y(b)}" r="3" fill="{colour}"/>' for a, b in line]
        parts.append(f'<text x="{x(most)}" y="{227 - 16 * place}" text-anchor="end" fill="{colour}">{name}</text>')
    return parts
