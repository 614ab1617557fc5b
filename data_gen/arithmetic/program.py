"""Equation programs: steps of arithmetic over a problem's numbers, run exactly and never through `eval`."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from data_gen.arithmetic.numbers import MAX_DIGITS
from data_gen.arithmetic.operators import OPERATORS

MAX_STEPS = 64


class Unreadable(ValueError):
    """Text that is not a program, or a program that can't be run. The message says why."""


@dataclass(frozen=True)
class Given:
    """The problem's `index`-th number."""

    index: int


@dataclass(frozen=True)
class Result:
    """The value of an earlier step."""

    index: int


Operand = Given | Result | Fraction


@dataclass(frozen=True)
class Step:
    op: str
    left: Operand
    right: Operand


Program = tuple[Step, ...]
"""The last step gives the answer. A bare number is written as that number times 1."""


def value_of(operand: Operand, numbers: Sequence[Fraction], results: Sequence[Fraction]) -> Fraction:
    if isinstance(operand, Fraction):
        return operand
    pool, name = (numbers, "number") if isinstance(operand, Given) else (results, "#")
    if operand.index >= len(pool):
        raise Unreadable(f"there is no {name}{operand.index}")
    return pool[operand.index]


def execute(program: Program, numbers: Sequence[Fraction]) -> list[Fraction]:
    """The value of each step."""
    results: list[Fraction] = []
    for step in program:
        left, right = value_of(step.left, numbers, results), value_of(step.right, numbers, results)
        try:
            value = OPERATORS[step.op].apply(left, right)
        except ZeroDivisionError:
            raise Unreadable("it divides by zero") from None
        except ArithmeticError as error:
            raise Unreadable(f"its power {error}") from None
        if abs(value) >= 10**MAX_DIGITS or value.denominator >= 10 ** (4 * MAX_DIGITS):
            raise Unreadable(f"it gives a number of more than {MAX_DIGITS} digits")
        results.append(value)
    return results
