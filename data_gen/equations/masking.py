"""A problem's text with its numbers hidden, as the trained models read it, and back."""

import re
from collections.abc import Sequence
from fractions import Fraction

from data_gen.arithmetic.numbers import exact, find_numbers
from data_gen.arithmetic.program import Given, Operand, Program, Step, Unreadable

# Each is one T5 token. A and I are words.
_LETTERS = "BCDEFGHJKLMNPQRSTUVWZ"


def letters_for(text: str, count: int) -> list[str]:
    """A name for each number, leaving out letters that the text itself uses (`Team B`)."""
    taken = set(re.findall(r"\b[A-Z]\b", text))
    free = [letter for letter in _LETTERS if letter not in taken]
    return [free[index % len(free)] * (1 + index // len(free)) if free else "A" * (index + 2) for index in range(count)]


def mask(text: str, names: Sequence[str]) -> str:
    """The text with each number replaced by its name."""
    for number, name in zip(find_numbers(text)[::-1], names[::-1], strict=True):
        glued = text[number.end : number.end + 1].isalnum()
        text = f"{text[: number.start]} {name}{' ' * glued}{text[number.end :]}"
    return respace(text)


def respace(text: str) -> str:
    """Ordinary spacing, for text that came tokenised."""
    return re.sub(r" (?=[.,?!;:%)](?!\d)|'s\b|n't\b)", "", " ".join(text.split()))


def unmask(text: str, values: Sequence[Fraction]) -> tuple[str, list[Operand]]:
    """Fill in `number0`, `number1`, ... Also gives what each became among the numbers found in the new text."""
    filled = ""
    starts: dict[int, int] = {}
    for place, piece in enumerate(re.split(r"number(\d{1,3})", text)):
        if place % 2 and int(piece) >= len(values):
            raise Unreadable(f"its text has number{piece}, but it lists {len(values)} numbers")
        if place % 2:
            starts.setdefault(int(piece), len(filled))
        filled += _written(values[int(piece)]) if place % 2 else piece
    found = {number.start: Given(index) for index, number in enumerate(find_numbers(filled))}
    return filled, [found.get(starts.get(index, -1), value) for index, value in enumerate(values)]


def renumber(program: Program, operands: Sequence[Operand]) -> Program:
    """The program with each `Given` replaced by its entry in `operands`."""

    def move(operand: Operand) -> Operand:
        if isinstance(operand, Given) and operand.index >= len(operands):
            raise Unreadable(f"there is no number{operand.index}")
        return operands[operand.index] if isinstance(operand, Given) else operand

    return tuple(Step(step.op, move(step.left), move(step.right)) for step in program)


def _written(value: Fraction) -> str:
    """Files hold a third as 0.3333333333333333."""
    return exact(value) if value.denominator <= 10**8 else exact(value.limit_denominator(10**4))
