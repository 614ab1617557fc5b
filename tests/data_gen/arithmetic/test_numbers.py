from fractions import Fraction as F
from random import Random

import pytest

from data_gen.arithmetic.numbers import exact, find_numbers, parse_number, same_number


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("A van holds 1,200 kg. Three crates of 85.5 kg go in. How much more fits?", [1200, 3, F("85.5")]),
        ("It costs $.50, or 1 1/2 tokens, or 2/3 of a ticket.", [F(1, 2), F(3, 2), F(2, 3)]),
        ("It was -4 degrees on pages 10-12, and 7 - 2 more.", [-4, 10, 12, 7, 2]),
        ("The 5th mp3 weighs 10kg.", [10]),
        ("twenty-one hens, two hundred and five ducks, a thousand geese", [21, 205, 1000]),
        ("One day each one of them got one apple and two-thirds of a pie.", [1, F(2, 3)]),
        ("2½ cups, ¾ of a jar, two and a half hours", [F(5, 2), F(3, 4), F(5, 2)]),
        ("Scores of 3,4,15.", [3, 4, 15]),
        ("9" * 5000, []),
    ],
)
def test_finds_the_quantities(text, values):
    assert [number.value for number in find_numbers(text)] == values


@pytest.mark.parametrize(
    ("text", "value"),
    [("$1,250.00", 1250), (51.0, 51), ("1e-05", F(1, 10**5)), ("12 cats", None), (float("nan"), None)],
)
def test_parses_a_whole_value_only(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        (0.33, F(1, 3), True),
        (0.3, F(1, 3), False),
        (0.01, 0.014, False),
        (0.1 + 0.2, 0.3, True),
        (10**12, 10**12 + 1, False),
    ],
)
def test_rounding_is_forgiven_only_for_endless_decimals(a, b, same):
    assert same_number(a, b) is same_number(b, a) is same


def test_exact_text_reads_back():
    rng = Random(0)
    for _ in range(500):
        value = F(rng.randint(-(10**6), 10**6), rng.choice([1, 2, 3, 7, 8, 100, 625]))
        assert parse_number(exact(value)) == value
