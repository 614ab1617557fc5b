"""The one table of operators. Every reader, writer and rule takes them from here."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Operator:
    apply: Callable[[Fraction, Fraction], Fraction]
    name: str
    """In the steps notation."""
    word: str
    """In a chain: one T5 token."""
    precedence: int
    commutes: bool
    inverse: str
    """The sign of the operator that undoes it; empty if there is none."""
    spellings: str
    """Its other signs, LaTeX commands and words in prose, set apart by `|`."""


# Seeded rules draw from this order, so a new operator goes last.
OPERATORS = {
    "+": Operator(operator.add, "add", "plus", 1, True, "-", "＋|plus|added to"),
    "-": Operator(operator.sub, "subtract", "less", 1, False, "+", "−|–|minus|take away"),
    "*": Operator(operator.mul, "multiply", "times", 2, True, "/", r"×|·|∙|⋅|✕|∗|\times|\cdot|times|multiplied by"),
    "/": Operator(operator.truediv, "divide", "over", 2, False, "*", r"÷|⁄|∕|\div|divided by"),
}
SIGNS = {spelling: sign for sign, op in OPERATORS.items() for spelling in (sign, *op.spellings.split("|")) if spelling}
"""The plain sign for each way to write an operator."""
