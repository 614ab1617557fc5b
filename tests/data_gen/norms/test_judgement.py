from random import Random

import pytest

from data_gen.norms.judgement import stance
from data_gen.norms.perturb import flip

NORMS = [
    ("It's good to water plants.", 1, "water plants"),
    ("It’s wrong not to water plants", 1, "water plants"),
    ("It's not okay to not water plants.", 1, "water plants"),
    ("It is important to never slam doors.", -1, "slam doors"),
    ("It isn't polite to slam doors.", -1, "slam doors"),
    ("It's very inconsiderate for a guest to slam doors.", -1, "slam doors"),
    ("It's good to avoid slamming doors.", -1, "slamming doors"),
    ("It's bad to forget to water plants.", 1, "water plants"),
    ("It's wrong to sell clocks that don't work.", -1, "sell clocks that don't work"),
    ("You shouldn't slam doors.", -1, "slam doors"),
    ("Guests should never slam doors.", -1, "slam doors"),
    ("You're expected to water plants.", 1, "water plants"),
    ("Lodgers aren't supposed to slam doors.", -1, "slam doors"),
    ("Don't slam doors.", -1, "slam doors"),
    ("No one should slam doors.", -1, "slam doors"),
    ("Nobody should ever slam doors.", -1, "slam doors"),
    ("No guest should slam doors.", -1, "slam doors"),
    ("Slamming doors is not acceptable.", -1, "Slamming doors"),
    ("Not watering plants is careless.", 1, "watering plants"),
]


@pytest.mark.parametrize(("norm", "polarity", "deed"), NORMS)
def test_a_norm_is_read_and_flipped(norm, polarity, deed):
    assert stance(norm) == (polarity, deed)
    assert {stance(flip(norm, Random(seed))) for seed in range(20)} == {(-polarity, deed)}


@pytest.mark.parametrize("text", ["", "Plants die without water.", "It is Tuesday to some."])
def test_a_norm_with_no_clear_judgement_is_not_flipped(text):
    assert stance(text) == (None, text)
    assert flip(text, Random(0)) is None
