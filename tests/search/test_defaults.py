"""What follows a review under default settings: a proof is told, a doubt is sampled, and no evidence is let be."""

import pytest

from refiner import Completion, Draft, Feedback, Flaw, InputError, Refiner
from refiner.critics.basic import Chain
from refiner.scorers.base import Evidence, Scorer

PENS = "A shop has 48 pens and sells 15. How many are left?"
RIGHT, SLIP, ADDED = "48 - 15 = 33\nAnswer: 33", "48 - 15 = 23\nAnswer: 23", "48 + 15 = 63\nAnswer: 63"
AGAIN, TIMES = "It leaves 48 - 15 = 33.\nAnswer: 33", "48 * 15 = 720\nAnswer: 720"
SURE, DOUBTFUL, HOPELESS = -3.0, 0.8, 3.0


class Given(Scorer):
    """It has log-odds for the drafts that it was told of, and abstains on the rest."""

    name, weights = "given", {"given": 1.0}

    def __init__(self, odds):
        self.odds = odds

    def score(self, traces):
        odds = [self.odds.get(trace.turns[-1].text) for trace in traces]
        return [Evidence(abstained="It is new to me.") if one is None else Evidence({"given": one}) for one in odds]


class GivesWay:
    """A chat model: its samples in order, and another reply whenever it is told that it is wrong."""

    def __init__(self, *samples, challenged=ADDED):
        self.samples, self.challenged, self.told = samples, challenged, []

    def complete(self, requests):
        self.told += [request.messages[-1].content for request in requests if request.messages[-1].content != PENS]
        fresh = (self.samples[r.sample] if r.messages[-1].content == PENS else self.challenged for r in requests)
        return list(map(Completion, fresh))


def solve(model, odds, **settings):
    return Refiner(task="gsm8k", generator=model, critic=Given(odds), **settings).solve(PENS)


def test_with_no_evidence_the_draft_is_returned_unjudged():
    trace = solve(GivesWay(RIGHT), {})
    assert trace.turns[0].feedback == Feedback("abstain", "It is new to me.")
    assert (trace.answer, trace.p_wrong, trace.unsure, trace.stop_reason) == (33, None, True, "abstained")
    assert trace.cost.generator_calls == 1


def test_a_proof_is_told_to_the_model_even_where_the_scorer_abstains():
    model = GivesWay(SLIP, challenged=RIGHT)
    trace = solve(model, {})
    assert trace.turns[0].feedback.p_wrong > 0.98 and trace.turns[0].feedback.step_scores[0] > 0.98
    assert (trace.answer, trace.cost.generator_calls) == (33, 2)
    assert len(model.told) == 1 and "48 - 15 = 23" in model.told[0]


def test_a_doubt_is_never_told_and_agreement_ends_it_with_the_first_draft():
    model = GivesWay(RIGHT, AGAIN)
    trace = solve(model, {RIGHT: DOUBTFUL, AGAIN: DOUBTFUL, ADDED: SURE})
    assert (trace.chosen, trace.stop_reason, trace.unsure, model.told) == (0, "agreed", False, [])
    assert trace.turns[1].resampled and trace.p_wrong < 0.5 < trace.turns[0].p_wrong


def test_a_sample_that_the_critic_trusts_replaces_one_that_it_does_not():
    trace = solve(GivesWay(ADDED, RIGHT), {ADDED: HOPELESS, RIGHT: SURE})
    assert (trace.answer, trace.stop_reason, trace.cost.generator_calls) == (33, "accepted", 2)


@pytest.mark.parametrize("odds", [{ADDED: -0.1}, {}], ids=["barely accepted", "not judged"])
def test_a_weak_dissenter_does_not_end_the_search(odds):
    trace = solve(GivesWay(RIGHT, ADDED, AGAIN), {RIGHT: 0.1, AGAIN: 0.1} | odds)
    assert (trace.answer, trace.chosen, trace.cost.generator_calls) == (33, 0, 3)


def test_a_revision_that_gave_way_is_no_second_vote():
    trace = solve(GivesWay(ADDED, challenged=f"So.\n{ADDED}"), {ADDED: DOUBTFUL, f"So.\n{ADDED}": 2}, revise="feedback")
    assert (trace.stop_reason, trace.unsure, trace.p_wrong) == ("max_turns", True, trace.turns[0].p_wrong)


@pytest.mark.parametrize("agreeing", [[RIGHT, AGAIN], [RIGHT, AGAIN, RIGHT]])
@pytest.mark.parametrize("place", [0, 2])
def test_samples_that_agree_outweigh_one_that_scores_better(agreeing, place):
    samples = [*agreeing[:place], ADDED, *agreeing[place:]]
    trace = solve(GivesWay(*samples), {RIGHT: DOUBTFUL, AGAIN: DOUBTFUL, ADDED: -1.5}, samples=len(samples))
    assert (trace.answer, len(trace.turns)) == (33, 1)
    assert trace.p_wrong < trace.turns[0].p_wrong


def test_a_refuted_sample_is_no_evidence_against_another():
    trace = solve(GivesWay(SLIP, SLIP, RIGHT), {RIGHT: SURE}, samples=3)
    assert (trace.answer, trace.unsure, trace.p_wrong) == (33, False, pytest.approx(trace.turns[0].p_wrong))


def test_samples_are_evidence_where_the_critic_has_none():
    assert not solve(GivesWay(RIGHT, AGAIN, RIGHT), {}, samples=3).unsure
    split = solve(GivesWay(RIGHT, ADDED, TIMES), {}, samples=3)
    assert (split.answer, split.unsure, split.stop_reason, split.cost.generator_calls) == (33, True, "abstained", 3)


def test_resample_draws_afresh_even_after_a_proof_and_replays_recorded_drafts():
    model = GivesWay(SLIP, RIGHT)
    assert (solve(model, {RIGHT: SURE}, revise="resample").answer, model.told) == (33, [])
    row = {"question": PENS, "completion": [ADDED, RIGHT, TIMES]}
    for revise, expected in (("resample", (33, 2)), ("auto", (63, 1))):
        trace = Refiner(task="gsm8k", critic=Given({ADDED: HOPELESS, RIGHT: SURE}), revise=revise).solve(row)
        assert (trace.answer, trace.cost.generator_calls) == expected


def test_a_generator_that_cannot_sample_gets_the_feedback():
    class Reviser:
        def propose(self, traces):
            return [Draft(RIGHT if trace.turns else ADDED) for trace in traces]

    assert solve(Reviser(), {ADDED: HOPELESS, RIGHT: SURE}).answer == 33
    for settings in ({"samples": 2}, {"revise": "resample"}):
        with pytest.raises(InputError, match="no `sample` method"):
            solve(Reviser(), {}, **settings)


@pytest.mark.parametrize(("result", "told"), [(0.1, False), (False, True), ((0.1, "Take away."), True)])
def test_a_functions_bare_score_is_a_doubt_and_its_word_is_told(result, told):
    model = GivesWay(RIGHT, RIGHT)
    Refiner(task="gsm8k", generator=model, critic=lambda question, draft: result, turns=1).solve(PENS)
    assert bool(model.told) == told


def test_a_reply_with_no_answer_is_a_flaw_only_in_a_problem_that_the_critic_knows():
    scorer = Given({})
    refiner = Refiner(task="gsm8k", critic=scorer)
    assert refiner.score(PENS, "Hello!").flaws == (Flaw("unreadable", None, "No answer can be read from it."),)
    scorer.covers = lambda problem: False
    assert refiner.score("Good morning!", "Hello!").verdict == "abstain"


def test_a_slip_in_one_sample_of_a_plain_vote_does_not_void_those_that_agree():
    model = GivesWay("48 - 15 = 23\n23 + 10 = 33\nAnswer: 33", RIGHT, AGAIN)
    trace = solve(model, {}, samples=3, select="vote")
    assert (trace.turns[0].text, trace.cost.generator_calls, model.told) == (RIGHT, 3, [])


def test_samples_that_are_doubted_draw_no_more():
    odds = dict.fromkeys([RIGHT, ADDED, TIMES], HOPELESS)
    trace = solve(GivesWay(RIGHT, ADDED, TIMES), odds, samples=3)
    assert (trace.answer, trace.unsure, trace.cost.generator_calls) == (33, True, 3)


@pytest.mark.parametrize("samples", [1, 4])
def test_copies_from_a_server_that_does_not_sample_are_no_agreement(samples):
    long = "Let me think about it. " * 20 + f"\n{ADDED}"
    trace = solve(GivesWay(*[long] * 4), {long: DOUBTFUL}, samples=samples)
    assert (trace.unsure, trace.p_wrong) == (True, pytest.approx(trace.turns[0].p_wrong))
    assert trace.cost.generator_calls == max(samples, 2)


def test_a_limit_on_p_wrong_makes_up_none():
    trace = solve(GivesWay(RIGHT), {}, unsure_above=0.4)
    assert (trace.p_wrong, trace.unsure, trace.stop_reason) == (None, True, "abstained")


@pytest.mark.parametrize(("critic", "unsure"), [(lambda question, draft: "33" in draft, False), ("checks", True)])
def test_a_verdict_settles_samples_that_differ_but_a_lack_of_slips_does_not(critic, unsure):
    model = GivesWay(RIGHT, ADDED, TIMES)
    trace = Refiner(task="gsm8k", generator=model, critic=critic, samples=3, adaptive=True).solve(PENS)
    assert (trace.answer, trace.unsure, trace.cost.generator_calls) == (33, unsure, 3 if unsure else 1)


def test_a_review_that_cannot_be_understood_refutes_nothing():
    class Mumbles:
        def complete(self, requests):
            return [Completion("Hmm.")] * len(requests)

    trace = Refiner(task="gsm8k", generator=GivesWay(RIGHT, AGAIN), critic=Mumbles(), samples=2).solve(PENS)
    assert (trace.answer, trace.stop_reason, trace.unsure) == (33, "agreed", False)


def test_the_stronger_models_answer_is_not_returned_if_it_is_proven_wrong():
    assert solve(GivesWay(RIGHT), {RIGHT: DOUBTFUL}, escalate=GivesWay(SLIP)).answer == 33
    assert solve(GivesWay(ADDED), {ADDED: DOUBTFUL, RIGHT: HOPELESS}, escalate=GivesWay(RIGHT)).answer == 33


@pytest.mark.parametrize(("first", "verdict"), [(lambda question, draft: True, "accept"), ("checks", "abstain")])
def test_in_a_chain_an_acceptance_outlasts_an_abstention_unless_it_is_only_the_checks(first, verdict):
    critics = [Refiner(task="gsm8k", critic=critic).critic for critic in (first, Given({}))]
    assert Refiner(task="gsm8k", critic=Chain(*critics)).score(PENS, RIGHT).verdict == verdict


def test_a_model_that_repeats_its_slip_when_told_is_sampled_afresh():
    model = GivesWay(SLIP, SLIP, RIGHT, challenged=SLIP)
    trace = solve(model, {RIGHT: SURE})
    assert (trace.answer, len(model.told), [turn.resampled for turn in trace.turns]) == (33, 1, [False, False, True])
