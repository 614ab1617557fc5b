import pytest

from refiner import Feedback, Problem, Refiner, Trace, generate_problems
from refiner.loop import make_turn


@pytest.mark.parametrize("beams", [0, 4])
def test_feedback_is_always_well_formed_and_no_revision_repeats(tiny_run, beams):
    refiner = Refiner(tiny_run, threshold=0)
    refiner.critic.judge.beams = beams
    traces = list(refiner.refine(example.problem for example in generate_problems("mwp", 30)))
    assert any(len(trace.turns) > 1 for trace in traces)
    for trace in traces:
        assert len({turn.answer for turn in trace.turns}) == len(trace.turns)
        for turn in trace.turns:
            assert turn.feedback.flaws
            assert turn.feedback == Feedback.of(turn.feedback.flaws, turn.feedback.p_wrong)
            for flaw in turn.feedback.flaws:
                assert flaw.kind == "unreadable" or (flaw.kind in refiner.task.kinds and flaw.step < len(turn.steps))


def test_mending_the_flaws_leads_to_the_critics_own_solution(tiny_run):
    refiner = Refiner(tiny_run, threshold=0, turns=0)
    traces = list(refiner.refine(example.problem for example in generate_problems("mwp", 30)))
    traces = [Trace(trace.problem, trace.turns) for trace in traces if trace.answer is not None]
    pairs = [(trace, rival) for trace, rival in zip(traces, refiner.critic.judge.rivals(traces), strict=True) if rival]
    assert len(pairs) > 10
    reached = []
    for trace, rival in pairs:
        problem, [turn] = trace.problem, trace.turns
        mended = refiner.task.mendings(problem, turn.text, turn.feedback.flaws)
        reached.append(any(refiner.task.repeats(problem, rival, draft) for draft in mended))
    assert sum(reached) > 0.8 * len(pairs)


@pytest.mark.parametrize(
    ("draft", "kinds"),
    [("48 - 15 = 33. The answer is 35.", ["implausible_value"]), (" + ".join(["48"] * 30), ["extra_step"] * 3)],
)
def test_feedback_is_short_and_blames_no_step_that_was_not_written(tiny_run, draft, kinds):
    refiner, problem = Refiner(tiny_run, threshold=0), Problem(0, "A shop has 48 pens and sells 15. How many are left?")
    [feedback] = refiner.critic.review([Trace(problem, [make_turn(refiner.task, problem, draft)])])
    assert len(feedback.flaws) == len(kinds)
    assert kinds[0] in {flaw.kind for flaw in feedback.flaws}
