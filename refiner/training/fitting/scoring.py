"""Group labelled drafts by problem and by answer, and have each scorer measure them."""

import logging
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from refiner.critics.calibrated import CalibratedCritic
from refiner.files import paths
from refiner.records.critic_data import LabelledDraft, by_problem
from refiner.runtime.progress import progress
from refiner.scorers.base import Scorer
from refiner.search.answers import by_answer, is_copy
from refiner.tasks.base import Task
from refiner.training.fitting.samples import FOLDS, Samples, Scores
from refiner.types import BATCH, InputError

STRONGER = "stronger"
"""The `source` of a draft that an escalation would give."""
READY = ("builtin", "checks")
"""Scorers that are tried unasked, and may well abstain."""
MOST_SAMPLES = 32
"""No plan draws more."""
_SHORT = 0.1
"""The share of problems that may have fewer samples than a plan draws. They are often the easy ones, or the hard."""

log = logging.getLogger("refiner")


def measured(
    task: Task, drafts: Sequence[LabelledDraft], scorers: Mapping[str, Scorer], *, sampled: bool, reserving: bool
) -> Samples:
    """A problem's drafts vote only if they were `sampled`, each without sight of the others."""
    groups = by_problem(drafts)
    if (answered := sum(any(d.turn.answer is not None for d in group) for group in groups.values())) < FOLDS:
        raise InputError(f"fitting needs drafts with an answer for at least {FOLDS} problems, and has {answered}")
    if all(draft.wrong for draft in drafts):
        raise InputError(f"no draft is right, as the task {task.name} reads them: check --task and the `answer` column")
    if not any(task.can_check(draft.problem, draft.draft) for draft in drafts):
        scorers = {name: scorer for name, scorer in scorers.items() if name != "checks"}
    scores = {name: found for name, scorer in scorers.items() if (found := _scores(name, scorer, drafts))}
    problem_of, text_of, answer_of = (dict[int, int]() for _ in range(3))
    with progress("comparing answers") as bar:
        for number, question in enumerate(sorted(groups, key=lambda q: (zlib.crc32(q.encode(errors="replace")), q))):
            turns = [draft.turn for draft in groups[question]]
            problem_of |= dict.fromkeys(map(id, turns), number)
            by_text = {turn.text: turn for turn in turns}
            text_of |= {id(turn): id(by_text[turn.text] if is_copy(turn, [turn]) else turn) for turn in turns}
            answer_of |= {id(turn): at for at, (_, same) in enumerate(by_answer(task, turns)) for turn in same}
            bar.update(number + 1, len(groups))
    problems, stronger = (
        np.array([problem_of[id(d.turn)] for d in drafts]),
        np.array([d.source == STRONGER for d in drafts]),
    )
    usual = int(np.quantile(np.bincount(problems[~stronger]), _SHORT, method="lower"))
    return Samples(
        problems,
        np.array([text_of[id(draft.turn)] for draft in drafts]),
        np.array([answer_of.get(id(draft.turn), -1) for draft in drafts]),
        np.array([draft.wrong or draft.turn.answer is None for draft in drafts]),
        stronger,
        np.array([draft.turn.columns.get("dollars") for draft in drafts], float),
        scores,
        min(usual, MOST_SAMPLES) if sampled else 1,
        reserving,
    )


def _scores(name: str, scorer: Scorer, drafts: Sequence[LabelledDraft]) -> Scores | None:
    """None if it has nothing to say. As in a search, a draft with no answer is not scored."""
    traces, critic = [draft.trace() for draft in drafts], CalibratedCritic([scorer])
    rows, size = [row for row, d in enumerate(drafts) if d.turn.answer is not None], scorer.batch_size or BATCH
    features: dict[str, np.ndarray] = {}
    proven, reasons, hidden = np.zeros(len(drafts), bool), Counter[str](), None
    with progress(f"scoring with {name}") as bar:
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            for row, (found,) in zip(batch, critic.measure([traces[row] for row in batch]), strict=True):
                for feature in found.features.keys() - features.keys():
                    features[feature] = np.full(len(drafts), np.nan)
                for feature, value in found.features.items():
                    features[feature][row] = value
                proven[row] = bool(found.proofs)
                if verified := getattr(found, "verified", None):
                    hidden = np.zeros((len(drafts), len(verified.hidden)), np.float32) if hidden is None else hidden
                    hidden[row] = verified.hidden
                reasons.update([found.abstained] * (not found.features))
            bar.update(start + len(batch), len(rows))
    if reasons and name not in READY:
        why = reasons.most_common(1)[0][0]
        if name.startswith("column:") and not features:
            why = f"Their numbers are in: {', '.join(paths(drafts[0].turn.columns)) or 'no column'}."
        if not features:
            raise InputError(f"{name} scored none of the drafts. {why}")
        log.warning("%s has no score for %d of the %d drafts. %s", name, reasons.total(), len(rows), why)
    calls = np.array([trace.cost.paid_critic_calls for trace in traces])
    dollars = np.array([trace.cost.dollars if trace.cost.paid_critic_calls else 0 for trace in traces], float)
    scores = Scores(dict(sorted(features.items())), scorer.weights, proven, calls, dollars, hidden)
    return scores if features or name == "checks" else None
