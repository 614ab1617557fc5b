"""The calculator is spared only where it would find nothing wrong."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_gen.arithmetic.calculations import find_calculations
from data_gen.arithmetic.tokens import Memo, split
from data_gen.flow import chains, trace_flow
from data_gen.flow.chains import is_plainly_right
from data_gen.flow.values import read_tokens

NUMBERS = st.sampled_from(["1", "2", "3", "4", "6", "$2", "0.5", "50%", "1/2", "-2", "(2", "3)", "2 pens", "1 1/2"])
GAPS = st.sampled_from(
    [" + ", " - ", " * ", "/", " x ", " = ", "=", " is ", " of ", " times ", ", so ", " (", "^", " more than ", " for "]
)


@pytest.mark.slow
@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["", "So ", "Half of "]), st.lists(st.tuples(NUMBERS, GAPS), min_size=1, max_size=4), NUMBERS)
def test_a_step_with_a_slip_is_never_plainly_right(opening, parts, last):
    step = opening + "".join(number + gap for number, gap in parts) + last + "."
    assert not (is_plainly_right(step) and any(found.wrong and found.stated for found in find_calculations(step)))


@pytest.mark.parametrize(
    ("form", "right"),
    [
        ("She has 6 * 8 = {} rolls.", 48),
        ("Cost for 3 days = 3 days x $4/day = ${}.", 12),
        ("Left = (6 × 8) - 15 = 48 - 15 = {}.", 33),
        ("3/4 of them are ripe, so 3/4 * 20 = {} are.", 15),
        ("20% of 50 is {}.", 10),
    ],
)
def test_common_steps_need_the_calculator_only_if_they_are_wrong(form, right):
    assert [is_plainly_right(form.format(stated)) for stated in (right, right + 1)] == [True, False]


@pytest.mark.parametrize("step", ["1 + 3 gives us -2.", "6 * -2/0.5 = 2.", "-5 + 3 = 8.", "It is 13 (3 * 4)."])
def test_what_chains_misread_is_left_to_the_calculator(step):
    assert not is_plainly_right(step)


def test_the_checks_do_not_read_again_a_step_that_the_flow_has_read(monkeypatch):
    trace_flow("Add 3 to 4.", ["So 3 + 4 = 8 hens.", "Answer: 8"], 8)
    read = []
    monkeypatch.setattr(chains, "read_tokens", lambda step: read.append(step) or read_tokens(step))
    assert not is_plainly_right("So 3 + 4 = 8 hens.") and not read
    assert not is_plainly_right("So 3 + 4 = 8 hens.") and read


def test_numerals_words_and_signs():
    assert split("$1,200.50*number1 5 100 2nd 1e-05") == ["$", "1,200.50", "*", "number1", "5", "100", "2nd", "1e-05"]
    assert read_tokens("Ann's eleven hens cost 1,20,000.") == ["ann", 11.0, "hen", "cost", 120_000.0, "."]


def test_a_memo_keeps_no_long_text():
    lengths = Memo(len)
    assert (lengths["hen"], lengths["hen" * 100], list(lengths)) == (3, 300, ["hen"])
