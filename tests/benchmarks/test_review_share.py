from benchmarks.review_share import table
from refiner.types import Example, Feedback
from tests.review.scripted import FIRST, FIXED, PROBLEMS, make_refiner


def test_the_benchmark_runs_the_critic_once_and_names_the_oracle():
    refiner = make_refiner()
    refiner.critic.review = lambda traces: seen.extend(traces) or [Feedback.of([], 0.3)] * len(traces)
    seen = []
    lines = list(table(refiner, [Example(PROBLEMS[1], 120, FIRST["eggs"]), Example(PROBLEMS[0], 11, FIXED)]))
    assert "oracle standing in for the person" in lines[0]
    assert (lines[2], lines[-1], len(seen)) == ("| 0% | 0 | 0 | 50.0 |", "| 100% | 2 | 3 | 100.0 |", 2)
