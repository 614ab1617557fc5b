"""Quantities that carry both a value and the equation that yields it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

from data_gen.arithmetic.operators import OPERATORS

ATOM, POWER, PRODUCT, SUM = 3, 2, 1, 0


@dataclass(frozen=True)
class Quantity:
    """A value with its infix formula. A stated number's formula is a marker such as `<3>`, also used in prose."""

    value: float
    formula: str
    precedence: int = ATOM
    steps: int = 0
    positive: bool = True  # the value and every intermediate are above zero
    exact: bool = True  # no division left a remainder

    def __str__(self) -> str:
        return self.formula

    def __add__(self, other: Quantity | int) -> Quantity:
        other = constant(other)
        return self._join("+", SUM, other, self.value + other.value)

    def __sub__(self, other: Quantity | int) -> Quantity:
        other = constant(other)
        return self._join("-", SUM, other, self.value - other.value)

    def __mul__(self, other: Quantity | int) -> Quantity:
        other = constant(other)
        return self._join("*", PRODUCT, other, self.value * other.value)

    def __truediv__(self, other: Quantity | int) -> Quantity:
        other = constant(other)
        return self._join("/", PRODUCT, other, self.value / other.value if other.value else 0)

    def __pow__(self, other: Quantity | int) -> Quantity:
        other = constant(other)
        return replace(self._join("^", POWER, other, self.value**other.value), exact=self.exact)

    def call(self, sign: str, other: Quantity) -> Quantity:
        """One of the operators that are written as a word."""
        value = OPERATORS[sign].apply(Fraction(self.value), Fraction(other.value))
        return self._join(sign, PRODUCT, other, float(value))

    def _join(self, operator: str, precedence: int, other: Quantity, value: float) -> Quantity:
        left = f"({self})" if self.precedence < precedence else self.formula
        right = f"({other})" if other.precedence <= precedence else other.formula
        return Quantity(
            value,
            f"{left} {operator} {right}",
            precedence,
            self.steps + other.steps + 1,
            self.positive and other.positive and value > 1e-6,
            self.exact and other.exact and (operator != "/" or is_whole(value)),
        )


def constant(value: Quantity | int) -> Quantity:
    """Wrap a number that the text implies but does not state."""
    return value if isinstance(value, Quantity) else Quantity(value, str(value))


def is_whole(value: float) -> bool:
    return abs(value - round(value)) < 1e-6


def total(terms: list[Quantity]) -> Quantity:
    return sum(terms[1:], terms[0])


def signed_total(terms: list[tuple[int, Quantity]]) -> Quantity:
    """Add and subtract in the given order, postponing any subtraction that would not stay positive."""
    pending = list(terms)
    result = pending.pop(next((i for i, (sign, _) in enumerate(pending) if sign > 0), 0))[1]
    while pending:
        index = next((i for i, (sign, term) in enumerate(pending) if sign > 0 or term.value < result.value), 0)
        sign, term = pending.pop(index)
        result = result + term if sign > 0 else result - term
    return result
