from fractions import Fraction as F
from random import Random

import pytest

from data_gen.arithmetic.numbers import WORDS, exact, find_numbers, parse_number, same_number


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
        ("12 000 hens, 1\u202f200.5 kg, 1'500 francs, 1,20,000 rupees", [12_000, F("1200.5"), 1500, 120_000]),
        ("On day 1 200 came with 3 200-page books, and in 2015 300 left.", [1, 200, 3, 200, 2015, 300]),
        ("3,5 kg for 1.200,50 € or 1.200.000 lire; sizes 3,5 and 7", [F("3.5"), F("1200.5"), 1_200_000, 3, 5, 7]),
        ("3 million, $2.5M, half a million, two million six hundred thousand", [3e6, 2.5e6, 5e5, 2.6e6]),
        ("It is negative 4, or was minus five; 72 minus 18; -$30", [-4, -5, 72, 18, -30]),
        ("1.5e-05, 6 x 10^3, 30 m^2, a 5k run", [F("1.5e-5"), 6000, 30, 5]),
        ("two point five, two thirds, three quarters, two third graders", [F(5, 2), F(2, 3), 3, 2]),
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


def test_every_number_word_is_read():
    assert [parse_number(word) for word in WORDS] == list(WORDS.values())
