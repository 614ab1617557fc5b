from fractions import Fraction

import pytest

from data_gen.arithmetic.answers import final_number


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The total comes to $41.00.", "41"),
        ("That makes 1,250", "1250"),
        ("It fell to -3.", "-3"),
        ("The answer is −3", "-3"),
        ("The answer is -$3.50.", "-3.5"),
        ("She ate 2/3", "2/3"),
        ("The rise is 15%", "15"),
        ("3 + 4 = <<3+4=7>>7\n#### 7", "7"),
        ("3 + 4 = 7 in 2 days\nA: 7", "7"),
        (r"So we get \boxed{7} after 2 days.", "7"),
        (r"$\boxed{\dfrac{3}{4}}$", "3/4"),
        (r"\[ \boxed{2\frac{1}{2} \text{ cups}} \]", "5/2"),
        (r"\boxed{\$1{,}250}", "1250"),
        ("We have 50 and 8.\n\nFinal Answer: **58**\n\nAsk if you want 2 more.", "58"),
        ("### Final Answer\n\n58 pens in 2 boxes", "58"),
        ("**Answer:** After 3 days she has **58** pens.", "58"),
        ("She has **58** pens after 3 days.", "58"),
        ("The answer is 12 boxes, 3 to a shelf.", "12"),
        ("The answer is 5 + 3 = 8", "8"),
        ("The answer is 2 * (1 + 3) = 8.", "8"),
        ("The answer is 8, because 8 - 3 = 5.", "8"),
        ("The answer is 8 (8 - 3 = 5).", "8"),
        ("The answer is 5. No, the answer is 6.", "6"),
        ("The answer is twelve.", "12"),
        ("The answer is 8.\n\nQ: Ann has 2 hats and buys 2.\nA: The answer is 4.", "8"),
        ("Question: Ann has 2 hats and buys 3.\nAnswer: 5", "5"),
        ("A: Tom has 3 bags of 4. So he has 12.", "12"),
        ("#### 1. Add them\n3 + 4 = 7", "7"),
        ("3 * 4 = 12. So she has 12 pens in 3 boxes.", "12"),
        ("She has 12 pens. That is one way to see it.", "12"),
        ("<think>The answer is 3.</think>It is 4.", "4"),
    ],
)
def test_reads_the_final_answer(reply, answer):
    assert final_number(reply) == Fraction(answer)


@pytest.mark.parametrize("reply", ["", "I cannot tell.", "The answer is", "<think>The answer is 3", r"\boxed{}"])
def test_a_reply_without_an_answer(reply):
    assert final_number(reply) is None


@pytest.mark.parametrize("piece", ["9", "1,", " ", "#", "*", "(", "<<", r"\boxed{", r"\frac{", "answer is ", "1/0 "])
def test_a_degenerate_reply_is_read_to_its_end(piece):
    assert final_number(piece * 5_000 + "\nThe answer is 7.") == 7
