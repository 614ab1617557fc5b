from fractions import Fraction

import pytest

from data_gen.arithmetic.notation import parse, parse_chain, write_chain, write_steps, write_working
from data_gen.arithmetic.operators import BASIC, OPERATORS, replacements
from data_gen.arithmetic.program import Unreadable, execute

NUMBERS = [Fraction(14), Fraction(4)]
RESULTS = {"+": 18, "-": 10, "*": 56, "/": 3.5, "^": 38416, "ceil": 4, "floor": 3, "mod": 2, "min": 4, "max": 14}


@pytest.mark.parametrize("sign", OPERATORS)
def test_an_operator_is_run_and_written_in_every_notation(sign):
    program = parse(f"14 {sign} 4", NUMBERS)
    assert execute(program, NUMBERS) == [RESULTS[sign]]
    assert parse(write_steps(program)) == program
    assert sign not in BASIC or parse(f"{sign} number0 number1") == program
    assert parse_chain(write_chain(program, "BC"), "BC") == program


@pytest.mark.parametrize("op", OPERATORS.values())
def test_the_table_tells_the_truth(op):
    a, b = NUMBERS
    assert op.commutes == (op.apply(a, b) == op.apply(b, a))
    assert not op.inverse or OPERATORS[op.inverse].apply(op.apply(a, b), b) == a


@pytest.mark.parametrize("sign", OPERATORS)
def test_what_an_operator_is_mistaken_for_can_be_repaired_to_it(sign):
    mistakes = OPERATORS[sign].mistaken_for.split()
    assert mistakes and all(sign in replacements(mistake) for mistake in mistakes)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("ceil((40 + 10) / 12)", "50 / 12 = 4.1667, rounded up to 5"),
        ("50 // 12", "50 / 12 = 4.1667, rounded down to 4"),
        ("50 mod 12", "50 / 12 leaves 2 over"),
        ("1 + min(3, 2 * 4) * 2", "1 + 6 = 7"),
        ("max(3, 4)", "The larger of 3 and 4 is 4"),
        ("2 * 3 ** 2", "2 * 9 = 18"),
        ("2 ^ 3 ^ 2", "2 ^ 9 = 512"),
        ("81 ^ (1 / 2)", "81 ^ 0.5 = 9"),
    ],
)
def test_infix_is_read_and_shown(text, last):
    assert write_working(parse(text), [])[-1] == last


@pytest.mark.parametrize("text", ["9 ^ 9 ^ 9", "2 ^ (1 / 2)", "(0 - 4) ^ (1 / 2)", "0 ^ (0 - 1)", "5 mod 0", "99 ^ 60"])
def test_what_has_no_exact_value_is_unreadable(text):
    with pytest.raises(Unreadable):
        execute(parse(text), [])
