"""A critic on other models' recorded drafts: the built-in one, or a run's.

python -m benchmarks.verifier (ranking | twins | steps | beginnings | fit) DATA [--problems NAME] [--run RUN]
python -m benchmarks.verifier speed DATA [--against CHECKOUT]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Literal

import numpy as np

from benchmarks import command
from benchmarks.recorded import inferred_labels, judged, other_sets, processbench, recorded_sets, styled
from refiner import Feedback, Refiner
from refiner.evaluation.metrics import auroc, auroc_interval, calibration_error
from refiner.reading.steps import split_working
from refiner.records.critic_data import LabelledDraft, by_problem
from refiner.runs import Run
from refiner.scorers.builtin import BuiltinScorer
from refiner.tasks import load_task
from refiner.tasks.reading import read_examples
from refiner.training.builtin.examples import flow_of
from refiner.training.builtin.sources import held_out, real_drafts
from refiner.training.builtin.twins import equations, result, shown, tree_of, twin
from refiner.training.fitting.planning import Limits
from refiner.training.fitting.session import fit_config, fit_plan
from refiner.training.session import session
from refiner.types import Draft

TASK = load_task("math")
_THRESHOLDS = np.arange(1, 20) / 20
_FITTED_PROBLEMS = 500
_RESAMPLES, _TIMINGS = 2000, 3
_FEWEST_TO_RANK = 10

Row = Sequence[object]


def ranking(critic: Refiner, data: Path, problems: str) -> Iterator[Row]:
    """Both AUROCs are of the drafts that were judged. The rejected are a share of all right drafts."""
    yield "drafts", "count", "wrong", "abstained", "right, rejected", "above 0.9", "wrong, rejected", "AUROC", "length"
    for name, drafts in _sets(data, problems):
        scores, wrong = _p_wrong(critic, drafts), np.array([draft.wrong for draft in drafts])
        kept, areas = ~np.isnan(scores), ["", ""]
        if min(wrong[kept].sum(), (~wrong[kept]).sum()) >= _FEWEST_TO_RANK:
            questions, lengths = (
                np.array(each) for each in zip(*((d.problem.question, len(d.draft)) for d in drafts), strict=True)
            )
            area = auroc_interval(wrong[kept], scores[kept], questions[kept])
            areas = ["{:.3f} ({:.3f} to {:.3f})".format(*area), f"{auroc(wrong[kept], lengths[kept]):.2f}"]
        shares = wrong, ~kept, scores[~wrong] > 0.5, scores[~wrong] > 0.9, scores[wrong] > 0.5
        yield name, f"{len(drafts):,}", *(f"{share.mean():.1%}" for share in shares), *areas


def twins(critic: Refiner, data: Path) -> Iterator[Row]:
    """Each SVAMP problem's equations against those with one flaw. An abstention or a tie counts as a miss."""
    task, rng, pairs = load_task("mwp"), Random(0), defaultdict(list)
    for example in read_examples(task, data / "svamp" / "SVAMP.json"):
        question = example.problem.question
        flow = flow_of(question, "\n".join(task.steps(example.problem, example.steps or "")))
        for flaw, name in (("operator", "a wrong operation"), ("short", "a step too few")):
            if flow and (right := tree_of(flow)) and (wrong := twin(right, [], rng, flaw)):
                written = (". ".join([*equations(tree), f"The answer is {shown(tree)}."]) for tree in (right, wrong))
                pair = [judged(TASK, question, draft, bool(place)) for place, draft in enumerate(written)]
                pairs[name] += pair
                pairs[f"{name}, with a whole and positive answer"] += pair * (result(wrong) > 0 == result(wrong) % 1)
    yield "the twin has", "pairs", "abstained", "the right one scores better"
    for name, drafts in sorted(pairs.items()):
        of_right, of_wrong = _p_wrong(critic, drafts).reshape(-1, 2).T
        yield name, len(of_right), f"{np.isnan(of_right + of_wrong).mean():.1%}", f"{(of_right < of_wrong).mean():.1%}"


def steps(critic: Refiner, data: Path) -> Iterator[Row]:
    """ProcessBench's F1, with the threshold that is best on held-out training problems."""
    labels, first, p_wrong, _ = _first_flaws(critic, inferred_labels(data))
    threshold = max(_THRESHOLDS, key=lambda threshold: _f1(labels, np.where(p_wrong > threshold, first, -1))[2])
    labels, first, p_wrong, slips = _first_flaws(critic, processbench(data))
    yield "first flawed step", "wrong solutions", "right solutions", "F1"
    for name, guesses in {
        f"the critic, threshold {threshold:.2f}": np.where(p_wrong > threshold, first, -1),
        "the critic, default threshold": np.where(p_wrong > 0.5, first, -1),
        "the same verdicts, always the first step": np.where(p_wrong > 0.5, 0, -1),
        "always the first step": np.zeros_like(first),
        "the calculator": slips,
    }.items():
        draws = np.random.default_rng(0).integers(len(labels), size=(_RESAMPLES, len(labels)))
        low, high = np.percentile([_f1(labels[rows], guesses[rows])[2] for rows in draws], [2.5, 97.5])
        wrong, right, f1 = _f1(labels, guesses)
        yield name, f"{wrong:.1f}", f"{right:.1f}", f"{f1:.1f} ({low:.1f} to {high:.1f})"


def beginnings(critic: Refiner, data: Path) -> Iterator[Row]:
    """A model's drafts of held-out training problems, each cut after a random step and labelled by its answer.

    A pair is a right and a wrong draft of one problem, as a search meets them. A tie counts as half.
    """
    rng, parts = Random(0), defaultdict(list)
    for problem in (problem for problem in real_drafts(data / "real_mistakes") if held_out(problem.question)):
        for wrong, texts in enumerate((problem.right, problem.wrong)):
            for text in rng.sample(texts, min(len(texts), 3)):
                steps = split_working(text, problem.question)
                share = (count := rng.randint(1, len(steps) or 1)) / (len(steps) or 1)
                begun = judged(TASK, problem.question, Draft("\n".join(steps[:count]), unfinished=True), bool(wrong))
                parts["up to half of the steps" if share <= 0.5 else "more than half"].append(begun)
                parts["finished"].append(judged(TASK, problem.question, text, bool(wrong)))
    parts["any beginning"] = parts["up to half of the steps"] + parts["more than half"]
    yield "drafts", "count", "abstained", "wrong", "mean p_wrong", "AUROC", "length", "pairs won", "by length"
    for name, drafts in sorted(parts.items()):
        scores = _p_wrong(critic, drafts)
        wrong, lengths, questions = (
            np.array(each)[~np.isnan(scores)]
            for each in zip(*((d.wrong, len(d.draft), d.problem.question) for d in drafts), strict=True)
        )
        missed, scores = np.isnan(scores).mean(), scores[~np.isnan(scores)]
        problems = np.unique(questions, return_inverse=True)[1]
        pairs = np.nonzero(problems[wrong, None] == problems[~wrong])
        won = (np.sign(each[wrong][pairs[0]] - each[~wrong][pairs[1]]).mean() / 2 + 0.5 for each in (scores, lengths))
        area = "{:.3f} ({:.3f} to {:.3f})".format(*auroc_interval(wrong, scores, questions))
        shares = (f"{share:.1%}" for share in (missed, wrong.mean(), scores.mean()))
        yield name, f"{len(drafts):,}", *shares, area, f"{auroc(wrong, lengths):.2f}", *(f"{each:.1%}" for each in won)


def fit(builtin: Refiner, data: Path, problems: str) -> Iterator[Row]:
    """`refiner fit` on 500 of a model's problems, scored on its others."""
    yield "drafts by", "fitted on", "seconds", "AUROC before", "after", "calibration error before", "after"
    for name, drafts in _sets(data, problems):
        groups = list(by_problem(drafts).values())
        Random(0).shuffle(groups)
        seen, unseen = (
            [draft for group in part for draft in group]
            for part in (groups[:_FITTED_PROBLEMS], groups[_FITTED_PROBLEMS:])
        )
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            with session(Run(Path(folder), fit_config(TASK, None, {})), fit={}) as run:
                fit_plan(run, TASK, seen, {"builtin": BuiltinScorer(TASK)}, Limits())
            seconds = time.perf_counter() - start
            scores = _p_wrong(builtin, unseen), _p_wrong(Refiner(folder), unseen)
        kept = ~np.isnan(scores).any(axis=0)
        wrong = np.array([draft.wrong for draft in unseen])[kept]
        areas, errors = (
            [f"{figure(wrong, each[kept]):.3f}" for each in scores] for figure in (auroc, calibration_error)
        )
        yield name, f"{len(seen):,} drafts", f"{seconds:.0f}", *areas, *errors


def speed(data: Path | None, against: Path | None) -> Iterator[Row]:
    """`Refiner.score` in one thread's processor time, on gpt-3.5-turbo's GSM8K drafts or, with no data, on the few
    styled ones. The checkouts take turns, and each figure is the median."""
    drafts = (
        next(drafts for name, drafts in recorded_sets(TASK, data, "gsm8k") if "turbo" in name) if data else styled(TASK)
    )
    given = json.dumps([(draft.problem.question, draft.turn.text) for draft in drafts])
    wrong, timer = np.array([draft.wrong for draft in drafts]), Path(__file__).with_name("verifier_timer.py")
    timings: dict[Path, list[dict[str, float]]] = {tree: [] for tree in (timer.parents[1], against) if tree}
    for _ in range(_TIMINGS):
        for tree, found in timings.items():
            environment = os.environ | {"PYTHONPATH": str(tree), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            written = subprocess.check_output([sys.executable, timer], input=given, text=True, env=environment)
            figures, chances = json.loads(written)
            kept = ~np.isnan(scores := np.array(chances, float))
            found.append({"AUROC, in percent": 100 * auroc(wrong[kept], scores[kept])} | figures)
    yield f"{len(drafts):,} drafts", "this checkout", *[against, "ratio"] * bool(against)
    for name in found[0]:
        ours, *theirs = (statistics.median(each[name] for each in found) for found in timings.values())
        yield name, f"{ours:,.1f}", *(cell for other in theirs for cell in (f"{other:,.1f}", f"{ours / other:.2f}"))


def speed_table(data: Path | None, against: Path | None = None) -> Iterator[str]:
    return _markdown(speed(data, against))


def _markdown(rows: Iterator[Row]) -> Iterator[str]:
    for index, row in enumerate(rows):
        yield f"| {' | '.join(map(str, row))} |" + f"\n|---|{'---:|' * (len(row) - 1)}" * (index == 0)


def _sets(data: Path, problems: str) -> Iterator[tuple[str, list[LabelledDraft]]]:
    for kind in ("gsm8k", "svamp", "asdiv"):
        if problems in (kind, "all"):
            yield from ((f"{kind}: {model}", drafts) for model, drafts in recorded_sets(TASK, data, kind))
        if problems in (kind, "all") and kind == "gsm8k":
            drafts = [judged(TASK, asked, "\n\n".join(steps), wrong) for asked, steps, _, wrong in processbench(data)]
            yield "gsm8k: twelve open models (ProcessBench)", drafts
    if problems in ("others", "all"):
        yield "varied styles (used for choosing)", styled(TASK)
        yield from other_sets(TASK, data)


def _reviews(critic: Refiner, drafts: Sequence[LabelledDraft]) -> list[Feedback]:
    return critic.score([draft.problem.question for draft in drafts], [draft.turn.text for draft in drafts])


def _p_wrong(critic: Refiner, drafts: Sequence[LabelledDraft]) -> np.ndarray:
    """NaN where it abstains."""
    return np.array([feedback.p_wrong for feedback in critic.review([draft.trace() for draft in drafts])], float)


def _first_flaws(critic: Refiner, solutions: Sequence[tuple[str, list[str], int, bool]]) -> np.ndarray:
    """Rows of the label, the critic's step, its `p_wrong` and the calculator's step. A labelled step may be several
    sentences, whose scores add up."""
    drafts = [judged(critic.task, question, "\n\n".join(steps), wrong) for question, steps, _, wrong in solutions]
    rows = []
    for (_, written, label, _), draft, feedback in zip(solutions, drafts, _reviews(critic, drafts), strict=True):
        ends = [len(split_working("\n\n".join(written[:count]))) for count in range(1, len(written))]
        owners = np.searchsorted(np.maximum.accumulate([0, *ends])[1:], range(len(draft.turn.steps)), side="right")
        slips = [flaw.step for flaw in critic.task.check(draft.problem, draft.turn.text) if flaw.step is not None]
        first = np.bincount(owners, feedback.step_scores).argmax() if feedback.step_scores else -1
        rows.append((label, first, feedback.p_wrong or 0, owners[slips[0]] if slips else -1))
    return np.array(rows).T


def _f1(labels: np.ndarray, guesses: np.ndarray) -> tuple[float, float, float]:
    """The accuracy on wrong solutions and on right ones, and their harmonic mean, in percent."""
    wrong, right = (100 * float((guesses == labels)[side].mean()) for side in (labels >= 0, labels < 0))
    return wrong, right, statistics.harmonic_mean([wrong, right])


def main(
    measure: Literal["ranking", "twins", "steps", "beginnings", "fit", "speed"],
    data: Path,
    problems: Literal["all", "gsm8k", "svamp", "asdiv", "others"] = "all",
    run: Path | None = None,
    against: Path | None = None,
) -> None:
    """DATA holds the published files, in gsm8k/, svamp/, recorded_drafts/, step_labels/, math/, choice/ and code/."""
    task = "gsm8k" if measure == "steps" else TASK  # Its steps are always sentences.
    critic = Refiner(run, generator="none") if run else Refiner(task=task, critic="builtin")
    if measure == "speed":
        rows = speed(data, against)
    elif measure in ("ranking", "fit"):
        rows = {"ranking": ranking, "fit": fit}[measure](critic, data, problems)
    else:
        rows = {"twins": twins, "steps": steps, "beginnings": beginnings}[measure](critic, data)
    for line in _markdown(rows):
        print(line, flush=True)


if __name__ == "__main__":
    command.run(main)
