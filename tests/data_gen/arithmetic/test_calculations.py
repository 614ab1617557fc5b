from fractions import Fraction

import pytest

from data_gen.arithmetic.calculations import find_calculations


@pytest.mark.parametrize(
    ("text", "expression", "stated"),
    [
        ("She sold 48/2 = <<48/2=24>>24 clips.", "48 / 2", "24"),
        ("He keeps $76 - $25 = $51.", "76 - 25", "51"),
        ("3 x 4 = 12", "3 * 4", "12"),
        ("3x4=12", "3 * 4", "12"),
        ("1,200 × 2 ÷ 3 = **800**", "1200 * 2 / 3", "800"),
        (r"\(\frac{12}{4} \times 2 = 6\)", "((12) / (4)) * 2", "6"),
        (r"$3 \text{ bags} \cdot 2 = 6$", "3 * 2", "6"),
        ("5 apples + 3 apples = 8", "5 + 3", "8"),
        ("7 guests/hour * 2 hours = 14 guests", "7 * 2", "14"),
        ("In 3 days she earns 5 * (11 - 2) = 5 * 9 = 45.", "5 * (11 - 2)", "45"),
        ("2(3 + 4) = 14", "2 * (3 + 4)", "14"),
        ("- 5 plus 3 equals 8", "5 + 3", "8"),
        ("(that is, 3 - 5 = -2)", "3 - 5", "-2"),
        ("20% of 50 = 10", "(20/100) * 50", "10"),
        ("3/4 = 75%", "3 / 4", "75"),
        ("17 / 5 = 3 remainder 2", "17 / 5", "3"),
        ("10 / 3 ≈ 3.33", "10 / 3", "3.33"),
        ("6 / 1/2 = 12", "6 / (1 / 2)", "12"),
        ("1 1/2 + 1/4 = 7/4", "(3/2) + 1 / 4", "7/4"),
        ("3^2 = 9", "3 ^ 2", "9"),
    ],
)
def test_reads_a_sound_calculation(text, expression, stated):
    (found,) = find_calculations(text)
    assert (found.expression, found.stated, found.wrong) == (expression, Fraction(stated), False)


def test_gives_the_span_and_the_true_value():
    text = "So he has 5 apples + 3 pears = 9 fruits."
    (found,) = find_calculations(text)
    assert (text[found.start : found.end], found.value, found.wrong) == ("5 apples + 3 pears = 9", 8, True)


def test_a_running_chain_is_several_calculations():
    assert [(c.expression, c.wrong) for c in find_calculations("5 + 3 = 8 + 2 = 11")] == [
        ("5 + 3", False),
        ("8 + 2", True),
    ]


@pytest.mark.parametrize(
    "text",
    ["7^7^7^7^7", "9**9**9 = 1", "5 / 0 = 0", "<<4/(2-2)=1>>", "1234 * 5678 = 7006653", "5 * (11 - 2) = 5 * 8 = 40"],
)
def test_flawed(text):
    assert find_calculations(text)[0].wrong


@pytest.mark.parametrize(
    "text",
    [
        "x + 3 + 5 = 19",
        "2x + 3x = 10",
        "5 + 3 = 2x",
        "100-x+40-30 = 60",
        "5 times the number minus 28 is equal to 232",
        "12 x 1 and 1/4 = 15",
        "3/4 = $15",
        "10 - 4 = 3 * y",
        "1 hour + 30 minutes = 90 minutes",
        "2 * 50 cents = $1",
        "50 + 10% = 55",
        "9:30 - 2 = 7:30",
        "__import__('os').getcwd()",
    ],
)
def test_no_false_alarm(text):
    assert not any(found.wrong for found in find_calculations(text))


@pytest.mark.parametrize("piece", ["9", "1,", "(", "1+", "1+1=", "<<", r"\frac{", ".1", "2^"])
def test_degenerate_text_is_read_to_its_end(piece):
    assert find_calculations(piece * 3_000 + ".\nSo 2 + 2 = 4")[-1].stated == 4
