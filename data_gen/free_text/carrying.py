"""Carry a changed number through steps that write no calculation, as in `A foot is 12 inches. So 3 feet are 36`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import permutations

from data_gen.arithmetic.numbers import NUMERAL, find_numbers, parse_number, show
from data_gen.arithmetic.operators import BASIC

_NUMBER = re.compile(rf"(?<![\w.])(?>{NUMERAL})")
_RECENT = 8


def numbers_written(step: str) -> list[Fraction]:
    return [value for text in _NUMBER.findall(step) if (value := parse_number(text)) is not None]


def carried(question: str, steps: Sequence[str], at: int, old: Fraction, new: Fraction) -> list[str]:
    """`old` becomes `new` from step `at` on. A later number that follows from two earlier ones follows again."""
    earlier = [number.value for number in find_numbers(question)] + numbers_written("\n".join(steps[:at]))
    values = {value: value for value in earlier} | {old: new}

    def rewritten(match: re.Match[str]) -> str:
        value = parse_number(match[0])
        if value is None:
            return match[0]
        if value not in values:
            values[value] = _worked_again(value, values)
        return match[0] if values[value] == value else show(values[value])

    return [*steps[:at], *(_NUMBER.sub(rewritten, step) for step in steps[at:])]


def _worked_again(value: Fraction, values: dict[Fraction, Fraction]) -> Fraction:
    known = [number for number in values if number != 1][: -_RECENT - 1 : -1]
    for left, right in permutations(known, 2):
        for op in BASIC.values():
            with suppress(ZeroDivisionError):
                if op.apply(left, right) == value:
                    return op.apply(values[left], values[right])
    return value
