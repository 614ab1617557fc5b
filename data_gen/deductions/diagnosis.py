"""The symbolic checker. It solves the puzzle, so it needs no gold."""

from collections.abc import Iterator, Sequence
from itertools import islice

from data_gen.deductions.puzzles import Puzzle
from data_gen.deductions.solver import NOTHING, Statement, known, solve
from data_gen.deductions.vocabulary import MEANING
from data_gen.flaws import UNREADABLE, Flaw

INVALID = "logically_invalid"
MISSING_LINK = "missing_link"
MISSING_KNOWLEDGE = "missing_implicit_knowledge"


def diagnose(puzzle: Puzzle, steps: Sequence[Statement]) -> list[Flaw]:
    """False steps, missing steps and a wrong conclusion. True steps may be spare, or in any order."""
    if not steps:
        return [Flaw(UNREADABLE)]
    *working, conclusion = steps
    *needed, right = solve(puzzle)
    true_of_subject = {*known(puzzle), *right.attributes, puzzle.category}
    flaws = list(_missing(puzzle, working, needed))
    for index, (topic, words) in enumerate(working):
        if not all(word in true_of_subject if topic == puzzle.subject else _alike(topic, word) for word in words):
            flaws.append(Flaw(INVALID, index))
    if conclusion.topic != right.topic or not set(conclusion.attributes) <= set(right.attributes):
        flaws.append(Flaw(INVALID, len(working)))
    elif conclusion != NOTHING and set(conclusion.attributes) != set(right.attributes):
        flaws.append(Flaw(MISSING_LINK, len(working)))
    return sorted(dict.fromkeys(flaws), key=lambda flaw: flaw.step or 0)


def contrast(puzzle: Puzzle, steps: Sequence[Statement], other: Sequence[Statement]) -> list[Flaw]:
    """The flaws that a draft has if `other` is right. The solver is not asked. A step out of order is missing early."""
    if not steps or not other:
        return []
    flaws = [Flaw(INVALID, index) for index, step in enumerate(steps) if step not in other]
    flaws += _missing(puzzle, steps[:-1], other[:-1])
    moved = (
        Flaw(kind_if_missing(puzzle, right), at)
        for at, (step, right) in enumerate(zip(steps, other, strict=False))
        if step != right
    )
    return sorted(dict.fromkeys(flaws), key=lambda flaw: flaw.step or 0) or list(islice(moved, 1))


def kind_if_missing(puzzle: Puzzle, step: Statement) -> str:
    """Synonyms and categories are implicit knowledge. That the subject meets a condition is a link."""
    implicit = step.topic != puzzle.subject or step.attributes == (puzzle.category,)
    return MISSING_KNOWLEDGE if implicit else MISSING_LINK


def _missing(puzzle: Puzzle, working: Sequence[Statement], needed: Sequence[Statement]) -> Iterator[Flaw]:
    """Each needed step that is absent, at the step before which it belongs."""
    places: dict[frozenset[str], int] = {}
    for index, step in enumerate(working):
        for word in step.attributes:
            places.setdefault(frozenset((step.topic, word)), index)
    place = 0
    for step in needed:
        found = places.get(frozenset((step.topic, *step.attributes)))
        if found is None:
            yield Flaw(kind_if_missing(puzzle, step), place)
        else:
            place = max(place, found + 1)


def _alike(one: str, other: str) -> bool:
    return MEANING.get(one, one) == MEANING.get(other, other)
