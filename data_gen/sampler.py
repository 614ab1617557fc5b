"""Apply perturbation rules to a gold solution, verify that each result is wrong, and balance the kinds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random

from data_gen.flaws import Flaw

Rule = Callable[[str, Random], str | None]
"""Makes a draft flawed in one way, or returns None if it does not apply. The draft may already be flawed."""

Diagnose = Callable[[str], Sequence[Flaw]]

_TRIES = 6
_COMBINED = 0.2
"""The share of drafts that get a second rule on top of the first."""


def flawed_drafts(
    gold: str, rules: Mapping[str, Rule], diagnose: Diagnose, rng: Random
) -> Iterator[tuple[str, tuple[Flaw, ...]]]:
    """Distinct wrong drafts with their flaws, a round of every kind at a time, until the rules give no more.

    The flaws come from `diagnose`, never from the rule, so the feedback is true even where a rule had another
    effect than it meant to.
    """
    seen = {gold}
    kinds = list(rules)
    while kinds:
        rng.shuffle(kinds)
        for kind in list(kinds):
            for _ in range(_TRIES):
                draft = rules[kind](gold, rng)
                if draft is None or all(flaw.kind != kind for flaw in diagnose(draft)):
                    continue
                if rng.random() < _COMBINED:
                    draft = rules[rng.choice(sorted(rules))](draft, rng) or draft
                if draft not in seen and (flaws := tuple(diagnose(draft))):
                    seen.add(draft)
                    yield draft, flaws
                    break
            else:
                kinds.remove(kind)
