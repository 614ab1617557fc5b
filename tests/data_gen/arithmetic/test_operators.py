from fractions import Fraction

import pytest

from data_gen.arithmetic.notation import parse, parse_chain, write_chain, write_steps
from data_gen.arithmetic.operators import OPERATORS
from data_gen.arithmetic.program import execute

NUMBERS = [Fraction(12), Fraction(3)]
RESULTS = {"+": 15, "-": 9, "*": 36, "/": 4}


@pytest.mark.parametrize("sign", OPERATORS)
def test_an_operator_is_run_and_written_in_every_notation(sign):
    program = parse(f"12 {sign} 3", NUMBERS)
    assert execute(program, NUMBERS) == [RESULTS[sign]]
    assert parse(f"{sign} number0 number1") == parse(write_steps(program)) == program
    assert parse_chain(write_chain(program, "BC"), "BC") == program


@pytest.mark.parametrize("op", OPERATORS.values())
def test_the_table_tells_the_truth(op):
    a, b = NUMBERS
    assert op.commutes == (op.apply(a, b) == op.apply(b, a))
    assert not op.inverse or OPERATORS[op.inverse].apply(op.apply(a, b), b) == a
