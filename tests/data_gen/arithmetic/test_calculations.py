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


@pytest.mark.parametrize(
    "piece", ["9", "1,", "(", "1+", "1+1=", "<<", r"\frac{", ".1", "2^", "half of 2 is ", "√", "Step 1 - "]
)
def test_degenerate_text_is_read_to_its_end(piece):
    assert find_calculations(piece * 3_000 + ".\nSo 2 + 2 = 4")[-1].stated == 4


@pytest.mark.parametrize(
    ("form", "right"),
    [
        ("8 times 7 is {}.", 56),
        ("72 minus 18 is {}.", 54),
        ("6 multiplied by 9 gives us {}.", 54),
        ("15% of 200 is {}.", 30),
        ("15 percent of $200 is ${}.", 30),
        ("2/3 of 90 is {}.", 60),
        ("½ of 90 = {}", 45),
        ("Half of 90 is {}.", 45),
        ("Half of $90 = ${}", 45),
        ("Half of the 90 pens is {} pens.", 45),
        ("A third of 90 is {}.", 30),
        ("Two thirds of 90 is {}.", 60),
        ("One quarter of 80 is {}.", 20),
        ("Three quarters of 40 is {}.", 30),
        ("30 less 12 is {}.", 18),
        ("(a) 12 plus 7 make {}", 19),
        ("For shop 2 - 4 + 9 = {}", 13),
        ("2^(3) + 1 = {}", 9),
        ("Twice 14 is {}.", 28),
        ("Doubling 14 gives {}.", 28),
        ("7 squared is {}.", 49),
        ("3² + 4² = {}", 25),
        ("The sum of 17 and 25 is {}.", 42),
        ("The product of 6 and 9 equals {}.", 54),
        ("Eight times seven is {}.", 56),
        ("The difference between 18 and 72 is {}.", 54),
        ("Subtracting 18 from 72 leaves {}.", 54),
        ("If we divide 45 by 9, we get {}.", 5),
        ("Adding 12 jars and 7 tins gives {} things.", 19),
        ("Multiply 6 by 9 to get {}.", 54),
        ("5 more than 12 is {}.", 17),
        ("5 less than 12 is {}.", 7),
        ("She has 12 + 7, which is {}.", 19),
        ("(12 + 7) * 2 comes to **{}**.", 38),
        ("12 plus 7 plus 3 makes {}", 22),
        ("So 72 - 18 would be {} pens.", 54),
        ("6 boxes times 12 eggs is {} eggs.", 72),
        ("20 take away 6 is {}", 14),
        ("Step 1 - 7 × 12 = {}", 84),
        ("Week 3 - 4 + 9 = {}", 13),
        ("**Day 2** – 30 / 5 = {}", 6),
        ("Box 2 - 4 + 9 = {}", 13),
        ("Each week 10 - 4 = {}", 6),
        ("Step 2: 20 - 3 * 5 = {}", 5),
        ("3 rode on the wheel - 3 * $5 = ${}", 15),
        ("30 m^2 + 12 m^2 = {} m^2", 42),
        ("5 cm * 6 cm = {} cm²", 30),
        ("8 ft^3 * 2 = {} ft^3", 16),
        ("9 cm2 + 4 cm2 = {} cm2", 13),
        (r"30 \text{{ m}}^2 + 12 \text{{ m}}^{{2}} = {}", 42),
        (r"6 \times 7 = \boxed{{{}}}", 42),
        ("10 - 2 ∙ 3 = {}", 4),
        ("√49 + 3 = {}", 10),
        (r"\sqrt{{16}} + 5 = {}", 9),
        ("2 * sqrt(25) = {}", 10),
        ("The square root of 81 + 1 = {}", 10),
        ("1 200 + 300 = {}", 1500),
        ("2,5 * 4 = {}", 10),
        ("2½ * 4 = {}", 10),
        ("-3/4 + 2.75 = {}", 2),
        ("T = 20 + 10\n  = {}", 30),
        ("8 hours * 5 days = {} hours", 40),
        ("2 hours + 3 hours = {} hours a day", 5),
        ("25 cents + 10 cents = {} cents", 35),
        ("3 pairs * 5 = {} pairs", 15),
        ("80 - 25% * 80 = {}", 60),
        ("7 + 5 = {} hours in 2 days", 12),
    ],
)
def test_a_slip_is_flagged_and_the_right_result_is_not(form, right):
    for stated in (right, right + 2):
        assert [found.wrong for found in find_calculations(form.format(stated))] == [stated != right]


@pytest.mark.parametrize(
    "text",
    [
        "1/4 - 1 = -3/4",
        "3/3 - 2/3 = 1/3 of $150",
        "20 / 240 = 8.333...%",
        "1 kg 50 g - 800 g = 250 g",
        "16^(1/2) + 1 = 5",
        "2^(3 + 1) = 16",
        "17 divided by 5 leaves 2",
        "5 feet squared is 5 square feet",
        "10/3 + 1 = 3.33 + 1",
        "√2 * 3 = 4.24",
        "√(9 + 16) = 5",
        "2√9 + 1 = 7",
        r"\sqrt[3]{27} + 1 = 4",
        "∛8 + 1 = 3",
        "sqrt(3^2 + 4^2) = 5",
        "17 mod 5 + 1 = 3",
        "17 % 5 + 1 = 3",
        "3! + 2 = 8",
        "2 * 3 pi = 18.85",
        "10^-2 * 300 = 3",
        "Day 1 - 5 = 5",
        "Day 1 + Day 2 = 30",
        "1 - 7 × 12 = 84",
        "Year 2020 - 5 * 3 = 15",
        "#2 - 5 * 3 = 15",
        "half of (100 - 30) = 35",
        "6 more than 2 times 13 = 32",
        "5 more than twice 8 is 21",
        "twice (3 + 4) = 14",
        "The cost of 3 x 5 is $20.",
        "Half of 6 pizzas is 24 slices.",
        "3 of the 12 is 25%.",
        "1/3 is 20 minutes.",
        "12 + 7 is 5 more than 14.",
        "Half of 90 is 90 / 2 = 45.",
        "The sum of 3 and 4 = 3 + 4 = 7",
        "Eight plus one is nine.",
        "200 * 70 = $140",
        "$10 * 10% off = $9",
        "1 hour 45 minutes * 8 = 14 hours",
        "4 * 30 minutes = 2 hours",
        "40 get $6 and 1/3 * 60 = 20 get $4",
        "Multiply $300 by 5/4 = $375",
        "20% of 50 pupils is 10 pupils",
        "10 / 3 is about 3",
        "The average of 4 + 6 = 5",
        "Pages 10-12 is 3 pages.",
        "From 9 - 5 is 8 hours.",
        "A 3 x 5 card is 4 dollars.",
        "3 * 50 minutes = 2 hours 30 minutes",
        "Half of 3 is 1 1/2.",
        "Half of 1 hour is 30 minutes.",
        "Twice 40% is 80%.",
    ],
)
def test_what_may_be_right_is_not_flagged(text):
    assert not any(found.wrong for found in find_calculations(text))
