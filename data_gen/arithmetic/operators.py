"""The one table of operators. Every reader, writer and rule takes them from here."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

_LARGEST_EXPONENT = 64


@dataclass(frozen=True)
class Operator:
    apply: Callable[[Fraction, Fraction], Fraction]
    """Raises an `ArithmeticError` where there is no exact value."""
    name: str
    """In the steps notation."""
    word: str
    """In a chain: one T5 token."""
    precedence: int
    commutes: bool
    mistaken_for: str
    """The signs of the operators that a flawed step has in its place, set apart by spaces."""
    inverse: str = ""
    """The sign of the operator that undoes it; empty if there is none."""
    spellings: str = ""
    """Its other signs, LaTeX commands and words in prose, set apart by `|`."""
    shown: str = "{left} {sign} {right} = {value}"
    """A step, as a person reads it."""


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    """An exponent of 1/2 or 1/3 gives the root, if that is exact."""
    if abs(exponent.numerator) > _LARGEST_EXPONENT or exponent.denominator > 3:
        raise ArithmeticError("has too large an exponent, or one that is no simple fraction")
    root = Fraction(*(round(abs(part) ** (1 / exponent.denominator)) for part in base.as_integer_ratio()))
    if exponent.denominator > 1 and root**exponent.denominator != base:
        raise ArithmeticError("has no exact value")
    return (root if exponent.denominator > 1 else base) ** exponent.numerator


def _rounded(rounding: Callable[[Fraction], int], name: str, word: str, others: str, way: str) -> Operator:
    shown = f"{{left}} / {{right}} = {{quotient}}, rounded {way} to {{value}}"
    return Operator(lambda left, right: Fraction(rounding(left / right)), name, word, 2, False, others, shown=shown)


BASIC = {
    "+": Operator(operator.add, "add", "plus", 1, True, "- * /", "-", "＋|plus|added to"),
    "-": Operator(operator.sub, "subtract", "less", 1, False, "+ * /", "+", "−|–|minus|take away"),
    "*": Operator(
        operator.mul, "multiply", "times", 2, True, "+ - /", "/", r"×|·|∙|⋅|✕|∗|\times|\cdot|times|multiplied by"
    ),
    "/": Operator(operator.truediv, "divide", "over", 2, False, "+ - *", "*", r"÷|⁄|∕|\div|divided by"),
}
"""Those that are read in prose, and that a search for unshown working tries. Seeded rules draw from this order."""
OPERATORS = BASIC | {
    "^": Operator(_power, "power", "power", 3, False, "* +"),
    "ceil": _rounded(math.ceil, "divide_up", "ceiling", "/ floor mod", "up"),
    "floor": _rounded(math.floor, "divide_down", "floor", "/ ceil mod", "down"),
    "mod": Operator(
        operator.mod, "remainder", "remainder", 2, False, "/ floor -", shown="{left} / {right} leaves {value} over"
    ),
    "min": Operator(min, "min", "minimum", 2, True, "max + -", shown="The smaller of {left} and {right} is {value}"),
    "max": Operator(max, "max", "maximum", 2, True, "min + -", shown="The larger of {left} and {right} is {value}"),
}
SIGNS = {spelling: sign for sign, op in BASIC.items() for spelling in (sign, *op.spellings.split("|")) if spelling}
"""The plain sign for each way to write a basic operator."""


def replacements(sign: str) -> list[str]:
    """The operators that may be meant where this one is wrong."""
    own = OPERATORS[sign].mistaken_for.split()
    return [other for other, op in OPERATORS.items() if other in own or sign in op.mistaken_for.split()]
