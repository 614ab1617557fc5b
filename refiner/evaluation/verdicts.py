"""How good the verdicts and the probabilities were. None means that a figure is not defined for these traces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from refiner.evaluation import metrics
from refiner.evaluation.grading import Attempt, Graded
from refiner.types import Feedback

UNDIAGNOSED = "undiagnosed"

Judged = tuple[Feedback, Attempt]


@dataclass(frozen=True)
class TurnFigures:
    """The verdicts on one turn's attempts, or on all. Past the first two counts, abstentions are left out."""

    reviewed: int
    abstained: int
    wrong: int
    accepted: int
    accepted_right: float | None
    precision: float | None
    recall: float | None
    false_alarm_rate: float | None
    auroc: float | None


@dataclass(frozen=True, kw_only=True)
class ScoreFigures:
    """Of `p_wrong`, where there is one."""

    scored: int = 0
    auroc: float | None = None
    recall_at_10_false_alarms: float | None = None
    calibration_error: float | None = None
    brier: float | None = None
    calibration: list[dict[str, Any]] = field(default_factory=list)
    thresholds: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class CriticFigures(ScoreFigures):
    """The critic, or a person, on first drafts. One that was judged and not accepted is flagged."""

    reviewed: int
    abstained: int
    judged_share: float
    """Every figure below is of the drafts that were judged."""
    wrong: int
    flagged: int
    invalid: int
    located: int
    """Wrong drafts in which both the critic and the diagnosis against gold name a flaw."""
    kind_match: float | None
    step_match: float | None
    precision: float | None
    recall: float | None
    false_alarm_rate: float | None
    by_turn: list[TurnFigures]
    all_turns: TurnFigures
    length_auroc: float | None = None
    """Of taking the longer draft to be the likelier wrong."""
    beats_length: bool | None = None
    """The paired 95% interval of `auroc` minus `length_auroc` lies above 0."""


@dataclass
class FlawFigures:
    """First drafts with one kind of flaw, by the diagnosis against gold, and what became of them."""

    drafts: int = 0
    flagged: int = 0
    revised: int = 0
    repaired: int = 0
    named: int = 0
    """First drafts, right or wrong, in which the critic named this kind."""


def critic_figures(rows: Sequence[Graded]) -> CriticFigures | None:
    turns: dict[int, list[Judged]] = {}
    for row in rows:
        for index, attempt in enumerate([row.reviewed, *row.attempts[1:]]):
            if attempt and attempt.turn.feedback:
                turns.setdefault(index, []).append((attempt.turn.feedback, attempt))
    if not (reviews := turns.get(0)):
        return None
    by_turn = [_turn_figures(turns.get(index, [])) for index in range(max(turns) + 1)]
    first = by_turn[0]
    named = [(row.review.flaws[0], row.diagnosis) for row in rows if row.review and row.review.flaws and row.diagnosis]
    return CriticFigures(
        reviewed=first.reviewed,
        abstained=first.abstained,
        judged_share=1 - first.abstained / first.reviewed,
        wrong=first.wrong,
        flagged=first.reviewed - first.abstained - first.accepted,
        invalid=sum(review.verdict not in ("accept", "revise", "abstain") for review, _ in reviews),
        located=len(named),
        kind_match=fmean(flaw.kind in [f.kind for f in true] for flaw, true in named) if named else None,
        step_match=fmean(flaw.step in [f.step for f in true] for flaw, true in named) if named else None,
        precision=first.precision,
        recall=first.recall,
        false_alarm_rate=first.false_alarm_rate,
        by_turn=by_turn,
        all_turns=_turn_figures([review for each in turns.values() for review in each]),
        **_against_length([(review.p_wrong, draft) for review, draft in reviews if review.p_wrong is not None]),
    )


def answer_figures(rows: Sequence[Graded]) -> ScoreFigures | None:
    """Of the returned answers' own `p_wrong`, which agreement gives even where there is no critic."""
    if not (scored := [(not row.final_right, p) for row in rows if (p := row.trace.p_wrong) is not None]):
        return None
    return ScoreFigures(scored=len(scored), **metrics.score_figures(*zip(*scored, strict=True)))


def mirroring_columns(rows: Sequence[Graded]) -> list[str]:
    """Those in the evidence on first drafts that may be grades themselves. A column's own feature comes first."""
    found: dict[str, list[tuple[bool, float]]] = {}
    for row in rows:
        for feature, value in row.review.evidence.items() if row.review else ():
            found.setdefault(feature, []).append((not (row.reviewed and row.reviewed.right), value))
    return [name for name, pairs in found.items() if metrics.mirrors_grades(name, *zip(*pairs, strict=True))][:1]


def flaws_by_kind(rows: Sequence[Graded]) -> dict[str, FlawFigures]:
    """A draft counts once for each kind that it has. It is repaired if the attempt that follows it is right."""
    kinds: dict[str, FlawFigures] = {}
    for row in rows:
        for kind in {str(flaw.kind) for flaw in row.review.flaws} if row.review else ():
            kinds.setdefault(kind, FlawFigures()).named += 1
        if not row.reviewed or row.reviewed.right:
            continue
        revised = len(row.attempts) > 1
        for kind in {flaw.kind for flaw in row.diagnosis} or {UNDIAGNOSED}:
            figures = kinds.setdefault(kind, FlawFigures())
            figures.drafts += 1
            figures.flagged += bool(row.review and row.review.rejects)
            figures.revised += revised
            figures.repaired += revised and row.attempts[1].right
    return dict(sorted(kinds.items(), key=lambda item: (-item[1].drafts, item[0])))


def _turn_figures(reviews: Sequence[Judged]) -> TurnFigures:
    judged = [(review, not attempt.right) for review, attempt in reviews if review.verdict != "abstain"]
    accepted = [not wrong for review, wrong in judged if review.verdict == "accept"]
    scored = [(wrong, review.p_wrong) for review, wrong in judged if review.p_wrong is not None]
    return TurnFigures(
        reviewed=len(reviews),
        abstained=len(reviews) - len(judged),
        wrong=sum(wrong for _, wrong in judged),
        accepted=len(accepted),
        accepted_right=fmean(accepted) if accepted else None,
        auroc=metrics.auroc(*zip(*scored, strict=True)) if scored else None,
        **metrics.rates([wrong for _, wrong in judged], [review.verdict != "accept" for review, _ in judged]),
    )


def _against_length(scored: Sequence[tuple[float, Attempt]]) -> dict[str, Any]:
    """The figures of a critic's scores, and those of the drafts' length beside them."""
    if not scored:
        return {}
    wrong, scores = [not draft.right for _, draft in scored], [p_wrong for p_wrong, _ in scored]
    figures = {"scored": len(scored)} | metrics.score_figures(wrong, scores)
    if figures["auroc"] is None:
        return figures
    lengths = [len(draft.turn.reasoning or "") + len(draft.turn.text) for _, draft in scored]
    gain = metrics.auroc_gain(wrong, scores, lengths, range(len(scored)))
    return figures | {"length_auroc": metrics.auroc(wrong, lengths), "beats_length": gain.low > 0}
