"""A seeded, endless source of arithmetic word problems with gold equations."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

from . import change, compare, groups, measuring, money, proportions, puzzles, rounding, shapes, subsets
from .scene import Question, Scene

__all__ = ["KINDS", "Story", "stories"]

WEIGHTS: dict[Callable[[Scene], None], float] = {
    change.change: 21,
    change.parallel_changes: 2,
    change.transfer: 1.5,
    change.goal: 3,
    compare.combine: 8,
    compare.missing_part: 5,
    compare.comparison: 10,
    groups.equal_groups: 21,
    groups.shifted_groups: 10,
    groups.groups_then_change: 3,
    subsets.subsets: 3,
    subsets.grid: 2,
    subsets.change_then_compare: 3,
    subsets.containers: 4,
    subsets.remaining_work: 3,
    money.shopping: 3,
    money.two_purchases: 2,
    money.budget: 3,
    money.discount: 1.5,
    money.wages: 1.5,
    money.split_bill: 1.5,
    measuring.rectangle: 1,
    measuring.travel: 2,
    measuring.recipe: 1.5,
    measuring.average: 2,
    measuring.portions: 4,
    measuring.conversion: 0.8,
}
EVERYDAY: dict[Callable[[Scene], None], float] = {
    proportions.sale: 4,
    proportions.surcharge: 4,
    proportions.growth: 2,
    proportions.share_of: 8,
    proportions.multiples: 4,
    proportions.scaling: 11,
    proportions.ratio_parts: 3,
    proportions.fee_and_rate: 3,
    proportions.unknown: 10,
    rounding.uneven_groups: 8,
    rounding.uneven_shares: 5,
    rounding.extremes: 2,
    shapes.square: 5,
    shapes.oblong: 6,
    shapes.triangle: 3,
    shapes.units: 6,
    shapes.per_period: 2,
    puzzles.puzzle: 8,
}
"""What published problems hardly teach: constants, percentages and the operators beyond the basic four."""
KINDS = frozenset({change.COMPARED, *(build.__name__ for build in WEIGHTS | EVERYDAY)})
SIMPLE_MAX_WORDS = 36


@dataclass(frozen=True)
class Story:
    """A problem; `equation` is infix over `number0`, `number1`, ..., the numbers of `text` in order."""

    text: str
    equation: str
    kind: str


def stories(seed: int | str, *, simple: bool = False, everyday: bool = False) -> Iterator[Story]:
    """Yield problems without end. Different questions on the same facts come one after another.

    `simple` keeps to short problems of one or two steps.
    """
    builders, weights = zip(*(EVERYDAY if everyday else WEIGHTS).items(), strict=True)
    for index in count():
        scene = Scene(Random(f"{seed}/{index}"), simple=simple, most_steps=6 if everyday else 3)
        build = scene.rng.choices(builders, weights)[0]
        build(scene)
        if not scene.questions:
            continue
        questions = _choose_questions(scene)
        for question, (text, equation) in zip(questions, scene.render(questions), strict=True):
            if not simple or len(text.split()) <= SIMPLE_MAX_WORDS:
                yield Story(text, equation, question.kind or build.__name__)


def _choose_questions(scene: Scene) -> list[Question]:
    chosen, remaining = [], scene.questions
    for _ in range(scene.pick((1, 1, 2, 2, 2, 3))):
        if remaining:
            chosen += scene.rng.choices(remaining, [question.weight for question in remaining])
            remaining = [question for question in remaining if question.answer.formula != chosen[-1].answer.formula]
    return chosen
