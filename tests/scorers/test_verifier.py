import json
import math
import shutil

import pytest

from refiner import Completion, Problem, Refiner, Trace

PROBLEM = Problem(0, "A shop has 48 pens and sells 16. How many are left?")


@pytest.fixture
def verifier(tiny_run):
    verifier = Refiner(tiny_run, precision="fp32").critic.scorers[0].verifier
    verifier.beams = 8
    return verifier


def attempts(verifier, *drafts):
    return Trace(PROBLEM, [verifier.task.read_draft(PROBLEM, draft) for draft in drafts])


def test_the_candidate_is_the_least_doubted_answer_that_has_not_been_tried(verifier):
    drafts = ["48 * 48 * 48"]
    while candidate := verifier.candidates([attempts(verifier, *drafts)])[0]:
        drafts.append(candidate)
    answers = [turn.answer for turn in attempts(verifier, *drafts).turns]
    assert len(set(answers)) == len(answers) > 2
    doubts = [
        features["disagreement"] for features in verifier.features([attempts(verifier, draft) for draft in drafts])
    ]
    assert doubts[1] < doubts[-1] <= doubts[0]
    assert sum(1 / (1 + math.exp(doubt)) for doubt in doubts) <= 1


def test_a_draft_that_fails_the_checks_counts_for_less_unless_the_calibration_predates_that(tiny_run, tmp_path):
    run, verifiers = shutil.copytree(tiny_run, tmp_path / "run"), []
    stored = json.loads((run / "calibration.json").read_text())
    for weights in ({"verdict": 1, "failed_check": 1}, {"verdict": 1}):
        (run / "calibration.json").write_text(json.dumps(stored | {"weights": weights}))
        verifiers.append(Refiner(run, precision="fp32").critic.scorers[0].verifier)
    negative = "#0: subtract(number1, number0)"
    [new], [old] = (verifier.features([attempts(verifier, negative)]) for verifier in verifiers)
    assert (new["failed_check"], "failed_check" in old) == (1, False)
    assert new["disagreement"] > old["disagreement"]


def test_the_roundings_of_its_own_fractional_solution_are_candidates(verifier, monkeypatch):
    problem = Problem(0, "A shop has 50 pens, 16 in a box. How many boxes are there?")
    draft = "#0: divide(number0, number1)"
    verifier.by_checks = True
    written = Completion(verifier.notation.encode(problem, draft))
    monkeypatch.setattr(verifier.model, "generate", lambda prompts, *_, **__: [[written]] * len(prompts))
    trace = Trace(problem, [verifier.task.read_draft(problem, draft)])
    while candidate := verifier.candidates([trace])[0]:
        trace.turns.append(verifier.task.read_draft(problem, candidate))
    assert sorted(turn.answer for turn in trace.turns[1:]) == [2, 3, 4]


def test_a_run_says_from_which_p_wrong_its_own_critic_is_unsure(tiny_run, tmp_path):
    run = shutil.copytree(tiny_run, tmp_path / "run")
    stored = json.loads((run / "run.json").read_text())
    stored["config"]["unsure_above"] = 1.0
    (run / "run.json").write_text(json.dumps(stored))
    row = {"question": PROBLEM.question, "completion": "48 * 48 * 48"}
    asked = [{}, {"unsure_above": 0.01}, {"critic": "none"}]
    assert [Refiner(run, turns=0, **settings).solve(row).unsure for settings in asked] == [False, True, True]


def test_prose_is_verified_by_its_answer_and_a_slip_is_doubted(verifier):
    drafts = ["48 - 16", "So 48 - 16 = 32 are left. The answer is 32.", "48 - 16 = 33. The answer is 33.", "Who knows?"]
    equation, prose, slip, nothing = verifier.features([attempts(verifier, draft) for draft in drafts])
    assert prose == equation
    assert slip["disagreement"] > prose["disagreement"]
    assert nothing is None


def test_features_do_not_depend_on_what_was_asked_before(verifier, tiny_run):
    fresh = Refiner(tiny_run, precision="fp32").critic.scorers[0].verifier
    fresh.beams = verifier.beams
    verifier.candidates([attempts(verifier, "48 + 16")])
    [after], [alone] = (
        verifier.features([attempts(verifier, "48 + 16", "48 - 16")]),
        fresh.features([attempts(fresh, "48 - 16")]),
    )
    assert after == pytest.approx(alone | {"revised": 1}, abs=1e-3)
    assert alone["revised"] == 0


def test_the_cost_of_the_critics_own_solutions_goes_to_the_trace(verifier):
    trace = attempts(verifier, "48 * 48 * 48")
    verifier.features([trace])
    assert trace.cost.input_tokens > 3 * len(verifier.model.tokens.source(verifier.prompt(trace)))
    assert len(trace.turns) == 1


def test_problems_that_differ_only_in_their_numbers_cost_the_same(verifier):
    problems = [Problem(n, f"A shop has {n} pens and sells 16. How many are left?") for n in (48, 64)]
    traces = [Trace(problem, [verifier.task.read_draft(problem, f"{problem.id} + 16")]) for problem in problems]
    verifier.features(traces)
    assert traces[0].cost.input_tokens == traces[1].cost.input_tokens > 0
