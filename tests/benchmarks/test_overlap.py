import pytest

from benchmarks.overlap import nearest

pytestmark = pytest.mark.slow


def test_each_text_gets_the_similarity_of_its_nearest_neighbour():
    others = ["a shop has B pens", "a van holds B crates"]
    assert nearest(["A shop has B pens", "a shop has B cups", "no such words"], others) == pytest.approx([1, 0.6, 0])
