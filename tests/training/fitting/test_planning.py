from dataclasses import replace

import numpy as np
import pytest

from refiner import Draft, Problem, Refiner, Trace
from refiner.critics.calibrated import CalibratedCritic
from refiner.evaluation.metrics import auroc
from refiner.generators.replay import Replay as Recorded
from refiner.scorers.base import Evidence, Scorer
from refiner.training.fitting.adapting import corrected
from refiner.training.fitting.blend import fit_blend
from refiner.training.fitting.figures import figures
from refiner.training.fitting.guarantee import certified, fewest_answers
from refiner.training.fitting.planning import ALL, Limits, Planner
from refiner.training.fitting.pools import Pools
from refiner.training.fitting.regression import chances, regress
from refiner.training.fitting.samples import Samples, Scores
from refiner.training.fitting.strategies import Outcome, Replay, Strategy
from refiner.types import PROVEN, Flaw


def made_up(problems, each, signal=2.0, seed=0):
    """Answer 0 is right. Some drafts are copies, or have no answer, no score or a proof. The last is a stronger one."""
    rng, size = np.random.default_rng(seed), problems * (each + 1)
    problem, stronger = np.arange(size) // (each + 1), np.arange(size) % (each + 1) == each
    answers = np.where(rng.random(size) < rng.uniform(0.2, 0.9, problems)[problem], 0, rng.integers(-1, 4, size))
    answers[stronger] = answers[stronger].clip(0)
    feature = np.where(rng.random(size) < 0.1, np.nan, signal * (answers != 0) + rng.normal(size=size))
    proven, zeros = rng.random(size) < np.where(answers > 0, 0.1, 0.02) * signal, np.zeros(size)
    scores = {"s": Scores({"s": feature}, {"s": 1.0}, proven, zeros, zeros)}
    texts = np.where((answers == 1) & ~stronger, -1 - problem, np.arange(size))
    return Samples(problem, texts, answers, answers != 0, stronger, zeros + np.nan, scores, each)


class Looked(Scorer):
    def __init__(self, scores):
        self.scores = scores

    def score(self, traces):
        rows = [trace.turns[-1].columns["row"] for trace in traces]
        return [
            Evidence({} if np.isnan(value) else {"s": value}, proofs=[Flaw("slip")] * int(proven))
            for value, proven in zip(self.scores.features["s"][rows], self.scores.proven[rows], strict=True)
        ]


@pytest.mark.parametrize(
    ("scorers", "strategy"),
    [
        ((), Strategy(1)),
        ((), Strategy(4)),
        ((), Strategy(5, lead=2)),
        ((), Strategy(3, threshold=0.35)),
        (("s",), Strategy(1)),
        (("s",), Strategy(4)),
        (("s",), Strategy(5, bar=0.05)),
        (("s",), Strategy(5, lead=2)),
        (("s",), Strategy(1, threshold=0.2)),
        (("s",), Strategy(4, bar=0.15, threshold=0.1)),
    ],
)
def test_the_replay_is_what_the_search_does(scorers, strategy):
    samples = made_up(20, 5)
    pools = Pools(samples, np.arange(20))
    blend = fit_blend(samples, scorers, [pools])

    def draft(row):
        text = f"Text {samples.texts[row]}{' goes on' * 60}.\nThe answer is w{samples.answers[row]}."
        return Draft(text, bool(samples.answers[row] < 0), columns={"row": row})

    critic = CalibratedCritic([Looked(samples.scores["s"])], blend.calibration) if scorers else "none"
    settings = strategy.settings(bool(scorers)) | {"unsure_above": 0.5}
    if strategy.threshold:
        settings["escalate"] = Recorded("big", {str(id): [draft(row)] for id, row in enumerate(pools.stronger)})
        if scorers:
            critic.threshold = strategy.threshold
    refiner = Refiner(task="exact", generator="none", critic=critic, **settings)
    refiner.search = replace(refiner.search, pooling=blend.pooling)
    given = (Trace(Problem(id, f"{id}?"), recorded=tuple(map(draft, rows))) for id, rows in enumerate(pools.drafts))
    traces = sorted(refiner.refine(given), key=lambda trace: trace.id)

    replayed = Replay(blend, pools)(strategy)
    assert [trace.answer != "w0" for trace in traces] == replayed.wrong.ravel().tolist()
    assert [trace.cost.generator_calls for trace in traces] == replayed.calls.ravel().tolist()
    p_wrong = [PROVEN if trace.answer is None else min(trace.p_wrong, PROVEN) for trace in traces]
    assert p_wrong == pytest.approx(replayed.p_wrong.ravel().clip(max=PROVEN))


def test_the_regression_recovers_the_weights_of_a_choice_among_rows():
    rng = np.random.default_rng(0)
    inputs, groups = rng.normal(size=(9000, 2)), np.arange(9000) // 3
    p = chances(inputs @ [1.0, -0.5], groups).reshape(-1, 3)
    chosen = (p.cumsum(1) < rng.random((3000, 1))).sum(1)[:, None] == np.arange(3)
    weights, _ = regress(inputs, chosen.ravel(), np.ones(9000), np.zeros(2), np.ones(2), groups)
    assert weights == pytest.approx([1.0, -0.5], abs=0.06)


@pytest.mark.parametrize("signal", [0, 1.5])
def test_the_hidden_layer_counts_only_where_it_knows_more(signal):
    rng = np.random.default_rng(0)
    table = np.column_stack([np.ones(1500), rng.normal(size=(1500, 17))])
    wrong = rng.random(1500) < chances(0.7 * table[:, 1] + signal * table[:, 2] - 2)
    weights, _ = corrected(table[:1000], wrong[:1000], np.arange(1000))
    gain = auroc(wrong[1000:], table[1000:] @ weights) - auroc(wrong[1000:], table[1000:, 1])
    assert gain > 0.1 if signal else np.abs(weights[2:]).max() < 0.05


def answers(p_wrong, wrong):
    return Outcome(wrong[:, None], p_wrong[:, None], *[None] * 3)


def test_a_guarantee_fails_no_more_often_than_it_says_even_if_p_wrong_flatters():
    """The true chance is three times `p_wrong`, which is uniform: up to t, the error is 1.5 t."""
    rng, found = np.random.default_rng(0), []
    for _ in range(200):
        p_wrong = rng.uniform(0, 0.3, 1500)
        found.append(certified(answers(p_wrong, rng.random(1500) < 3 * p_wrong), 0.2))
    assert np.mean(1.5 * np.array(found) > 0.2) <= 0.1 and np.median(found) > 0.07


def test_a_guarantee_takes_as_many_faultless_answers_as_it_says():
    needed = fewest_answers(0.03)
    enough, too_few = (certified(answers(np.zeros(n), np.zeros(n, bool)), 0.03) for n in (needed, needed - 1))
    assert enough > 0 == too_few


@pytest.mark.slow
def test_the_labels_of_a_fold_do_not_reach_its_plan_nor_reserved_ones_the_blend():
    samples = replace(made_up(100, 3), reserving=True)
    for flipped, folds in ((samples.problems % 5 == 0, ALL - {0}), (samples.is_reserved(samples.problems), ALL)):
        other = replace(samples, wrong=samples.wrong | flipped)
        first, second = (Planner(each, Limits(error=0.2)).plan(folds) for each in (samples, other))
        assert (first.blend, first.strategy) == (second.blend, second.strategy)
        assert first.unsure_above > 0 and second.unsure_above == (0 if folds == ALL else first.unsure_above)


def test_a_task_that_accepts_several_answers_is_not_made_sure_of_wrong_ones():
    """Each sample gives an answer of its own, and is right seven times in ten."""
    rows, wrong = np.arange(800), np.random.default_rng(0).random(800) < 0.3
    samples = Samples(rows // 4, rows, rows % 4, wrong, rows < 0, rows + np.nan, {}, 4)
    pools = Pools(samples, np.arange(200))
    assert Replay(fit_blend(samples, (), [pools]), pools)(Strategy(1)).p_wrong.mean() > 0.2


def test_samples_that_a_problem_lacks_still_cost_their_calls():
    problems = np.repeat(np.arange(10), [4] * 9 + [1])
    rows = np.arange(len(problems))
    samples = Samples(problems, rows, rows % 2, rows % 2 > 0, rows < 0, rows + np.nan, {}, 4)
    pools = Pools(samples, np.arange(10))
    assert (Replay(fit_blend(samples, (), [pools]), pools)(Strategy(4)).calls == 4).all()


def test_the_threshold_counts_no_abstention_as_a_rejection():
    samples = made_up(100, 1, signal=1)
    feature = np.where(samples.problems % 3, np.nan, samples.scores["s"].features["s"])
    samples = replace(samples, scores={"s": replace(samples.scores["s"], features={"s": feature}, proven=feature > 99)})
    planner = Planner(samples, Limits(), ("s",))
    threshold = figures(planner, np.ones(len(feature)), 0.2)["recommended"]["threshold"]
    p_wrong = planner.plan(ALL).blend.p_wrong(samples)[~samples.wrong & ~samples.stronger & ~np.isnan(feature)]
    assert (p_wrong > threshold).mean() == pytest.approx(0.2, abs=0.1)


def test_a_threshold_rejects_no_right_draft_for_nothing():
    planner = Planner(made_up(100, 1, signal=12), Limits(), ("s",))
    planner.samples.scores["s"].proven[:] = False
    recommended = figures(planner, np.ones(200), 0.2)["recommended"]
    assert (recommended["wrong_caught"], recommended["right_sent_back"]) == (1, 0)
