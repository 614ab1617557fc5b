import math

import pytest

from refiner import Problem, Refiner, Trace
from refiner.loop import make_turn

PROBLEM = Problem(0, "A shop has 48 pens and sells 16. How many are left?")


@pytest.fixture
def judge(tiny_run):
    judge = Refiner(tiny_run, precision="fp32").critic.judge
    judge.beams = 8
    return judge


def attempts(judge, *drafts):
    return Trace(PROBLEM, [make_turn(judge.task, PROBLEM, draft) for draft in drafts])


def test_the_rival_is_the_least_doubted_answer_that_has_not_been_tried(judge):
    drafts = ["48 * 48 * 48"]
    while rival := judge.rivals([attempts(judge, *drafts)])[0]:
        drafts.append(rival)
    answers = [turn.answer for turn in attempts(judge, *drafts).turns]
    assert len(set(answers)) == len(answers) > 2
    doubts = [signs.doubt for signs in judge.signs([attempts(judge, draft) for draft in drafts])]
    assert doubts[1] < doubts[-1] <= doubts[0]
    assert sum(1 / (1 + math.exp(doubt)) for doubt in doubts) <= 1


def test_prose_is_judged_by_its_answer_and_a_slip_is_doubted(judge):
    drafts = ["48 - 16", "So 48 - 16 = 32 are left. The answer is 32.", "48 - 16 = 33. The answer is 33.", "Who knows?"]
    equation, prose, slip, nothing = judge.signs([attempts(judge, draft) for draft in drafts])
    assert prose == equation
    assert slip.doubt > prose.doubt
    assert nothing is None


def test_signs_do_not_depend_on_what_was_asked_before(judge, tiny_run):
    fresh = Refiner(tiny_run, precision="fp32").critic.judge
    fresh.beams = judge.beams
    judge.rivals([attempts(judge, "48 + 16")])
    [after], [alone] = judge.signs([attempts(judge, "48 + 16", "48 - 16")]), fresh.signs([attempts(fresh, "48 - 16")])
    assert after[:2] == pytest.approx(alone[:2], abs=1e-3)
    assert (after.revised, alone.revised) == (1, 0)


def test_the_cost_of_the_critics_own_solutions_goes_to_the_trace(judge):
    trace = attempts(judge, "48 * 48 * 48")
    judge.signs([trace])
    assert trace.cost.input_tokens > 3 * len(judge.model.tokens.source(judge.prompt(trace)))
    assert len(trace.turns) == 1


def test_problems_that_differ_only_in_their_numbers_cost_the_same(judge):
    problems = [Problem(n, f"A shop has {n} pens and sells 16. How many are left?") for n in (48, 64)]
    traces = [Trace(problem, [make_turn(judge.task, problem, f"{problem.id} + 16")]) for problem in problems]
    judge.signs(traces)
    assert traces[0].cost.input_tokens == traces[1].cost.input_tokens > 0
