import random
from decimal import Decimal

import pytest

from refiner.types import InputError


@pytest.fixture
def answers(read):
    def answers(separator, cells):
        text = f"question{separator}answer\n" + "".join(f'Is it 3,5?{separator}"{cell}"\n' for cell in cells)
        rows = read(text.replace("Is it 3,5?", '"Is it 3,5?"'))
        assert {row["question"] for row in rows} == {"Is it 3,5?"}
        return [row["answer"] for row in rows]

    return answers


@pytest.mark.parametrize(
    ("separator", "cells", "expected"),
    [
        (";", ["3,5", "4", "-0,125"], ["3.5", "4", "-0.125"]),
        (";", ["1,234", "3,5"], ["1.234", "3.5"]),
        (";", ["1.234", "2.500,75"], ["1234", "2500.75"]),
        (";", ["1.234", "3.5", "1,234"], ["1.234", "3.5", "1234"]),
        (";", ["1 250,5", "3,50 €", "12,5%", "1,5E+03", "n/a"], ["1250.5", "3.50 €", "12.5%", "1.5E+03", "n/a"]),
        (",", ["3,5", "4"], ["3.5", "4"]),
        (",", ["1,234", "1.234", "007"], ["1234", "1.234", "007"]),
        (",", ["−4", "(4)", "4-", "1'250.5", "1,250.25"], ["-4", "-4", "-4", "1250.5", "1250.25"]),
        (",", ["12 100", "1,2,3", "2/3", "3-4"], ["12 100", "1,2,3", "2/3", "3-4"]),
        (",", ["(1,2)", "3", "4", "10,000"], ["(1,2)", "3", "4", "10,000"]),
        (",", ["\\frac12", "-2,3", "4", "0.5"], ["\\frac12", "-2,3", "4", "0.5"]),
        (";", ["red", "blue", "3,5"], ["red", "blue", "3,5"]),
    ],
)
def test_what_is_certain_is_normalised(answers, separator, cells, expected):
    assert answers(separator, cells) == expected


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (";", ["1,234", "4"]),
        (";", ["1.234", "4"]),
        (";", ["1.234", "3,5"]),
        ("\t", ["1,234"]),
        (",", ["1,234", "3,5", "2.5"]),
    ],
)
def test_what_is_not_is_refused(answers, separator, cells):
    with pytest.raises(InputError, match=r"row 2: 1.234 in the column 'answer' could be 1234 or 1\.234"):
        answers(separator, cells)


def test_another_column_settles_it_and_ids_are_left_alone(read):
    assert read("id;answer;price\n1.100;1,234;3,5\n") == [{"id": "1.100", "answer": "1.234", "price": "3.5"}]


@pytest.mark.slow
def test_a_number_is_read_right_or_refused(answers):
    rng = random.Random(0)
    refused = 0
    for _ in range(200):
        numbers = [
            Decimal(rng.randint(-(10**7), 10**7) // 10 ** rng.randrange(6)).scaleb(-rng.randrange(4)) for _ in "ab"
        ]
        cells = [format(number, rng.choice([",f", "f"])) for number in numbers]
        if rng.random() < 0.5:
            cells = [cell.translate(str.maketrans(",.", ".,")) for cell in cells]
        try:
            assert list(map(Decimal, answers(";", cells))) == numbers
        except InputError:
            refused += 1
    assert 0 < refused < 50
