"""What is wrong with a program: the fewest edits that turn it into any form of the gold one."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from data_gen.arithmetic.operators import OPERATORS
from data_gen.equations.trees import Node, Tree, forms, same_meaning, size
from data_gen.flaws import Flaw

Edits = tuple[Flaw, ...]


def differences(draft: Node, gold: Tree, numbers: Sequence[Fraction]) -> list[Flaw]:
    """Empty only if the two mean the same. Steps are counted as `to_program` writes the draft.

    A missing step is located at the draft's step that it belongs next to.
    """

    @cache
    def edits(mine: Tree, right: Tree, first: int, parent: int, kind: str) -> Edits:
        """`mine` starts at step `first`. If it is a number, it is an operand of step `parent`, flawed as `kind`."""
        if same_meaning(mine, right, numbers):
            return ()
        options: list[Edits] = []
        here = first + size(mine) - 1 if isinstance(mine, Node) else parent
        if isinstance(mine, Node):
            sides = [
                (mine.left, first, "wrong_first_operand"),
                (mine.right, first + size(mine.left), "wrong_second_operand"),
            ]
            if isinstance(right, Node):
                for theirs, swap in (((right.left, right.right), False), ((right.right, right.left), True)):
                    if swap and (OPERATORS[right.op].commutes or mine.op != right.op):
                        continue
                    inner = [
                        edits(part, other, at, here, k) for (part, at, k), other in zip(sides, theirs, strict=True)
                    ]
                    own = ["swapped_operands"] * swap + ["wrong_operator"] * (mine.op != right.op)
                    options.append((*inner[0], *inner[1], *(Flaw(k, here) for k in own)))
            for (part, at, k), (dropped, start, _) in zip(sides, sides[::-1], strict=True):
                extra = [Flaw("extra_step", step) for step in (*range(start, start + size(dropped)), here)]
                options.append((*edits(part, right, at, here, k), *extra))
        elif not isinstance(right, Node):
            options.append((Flaw(kind, parent),))
        if isinstance(right, Node):
            for part, added in ((right.left, right.right), (right.right, right.left)):
                missing = [Flaw("missing_step", here)] * (1 + size(added))
                options.append((*edits(mine, part, first, parent, kind), *missing))
        return min(options, key=_weight)

    best = min((edits(draft, form, 0, 0, "") for form in forms(gold)), key=_weight)
    return sorted(dict.fromkeys(best), key=lambda flaw: flaw.step or 0)


def _weight(found: Edits) -> tuple[int, int]:
    """Fewest edits; among those, the ones that keep the program's shape."""
    return len(found), sum(flaw.kind.endswith("_step") for flaw in found)
