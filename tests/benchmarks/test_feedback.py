from itertools import islice

import pytest

from benchmarks.feedback import phrasings, table
from refiner.generators.constrained import candidates
from refiner.pipeline import Refiner
from refiner.tasks import load_task
from refiner.types import Draft

pytestmark = pytest.mark.slow

TASK = load_task("mwp")


class Generator:
    """Drafts badly. Then it meets the constraints, or is deaf and repeats itself."""

    def __init__(self, deaf):
        self.deaf = deaf

    def propose(self, traces):
        return [self._draft(trace) for trace in traces]

    def _draft(self, trace):
        if trace.turns:
            return next(iter([] if self.deaf else candidates(TASK, trace, [])), Draft(trace.turns[0].text))
        return Draft("#0: subtract(number0, number1)" + " | #1: add(#0, number2)" * (len(trace.problem.question) % 2))


def totals(deaf):
    refiner = Refiner(task=TASK, generator=Generator(deaf), critic="none")
    *_, last = table(refiner, list(islice(TASK.generate(0), 300)), kept_aside=False, drafts_each=1)
    return [int(cell) for cell in last.split("|")[2:5]]


def test_a_quarter_of_the_phrasings_is_kept_aside():
    aside, others = set(phrasings(True)), set(phrasings(False))
    assert (len(aside), len(others), aside & others) == (50, 150, set())


def test_only_a_generator_that_listens_does_what_is_asked():
    assert totals(deaf=False)[0] >= 135
    assert totals(deaf=True) == [10, 140, 0]  # Ten of the phrasings accept.
