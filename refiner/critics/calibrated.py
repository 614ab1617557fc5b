"""The one critic that decides by scores: evidence from any scorers, to `p_wrong`, to a verdict."""

from collections.abc import Sequence

from data_gen.flaws import UNREADABLE, render_flaws
from refiner.critics.calibration import Calibration
from refiner.scorers.base import Evidence, Scorer
from refiner.types import PROVEN, Feedback, Flaw, InputError, Problem, Stopped, Trace, Turn


class CalibratedCritic:
    """With no `calibration`, the scorers' own log-odds are averaged."""

    def __init__(self, scorers: Sequence[Scorer], calibration: Calibration | None = None) -> None:
        self.scorers, self.calibration = scorers, calibration or _averaged(scorers)
        self.threshold = self.calibration.threshold
        self.batch_size = min((scorer.batch_size for scorer in scorers if scorer.batch_size), default=None)

    def covers(self, problem: Problem) -> bool:
        """False if nothing but a proof could come of reviewing a draft of this problem."""
        return any(scorer.covers(problem) for scorer in self.scorers)

    def review(self, traces: Sequence[Trace]) -> list[Feedback]:
        answered = [trace for trace in traces if not _lacks_answer(trace)]
        table = self.measure(answered)
        chances = [self.calibration.p_wrong(_features(row)) for row in table]
        doubted = [
            place
            for place, (row, p_wrong) in enumerate(zip(table, chances, strict=True))
            if p_wrong is not None and p_wrong > self.threshold and not any(found.proofs for found in row)
            if not answered[place].turns[-1].unfinished
        ]
        for column, scorer in enumerate(self.scorers):
            if places := [place for place in doubted if table[place][column].features]:
                explained = scorer.explain([answered[i] for i in places], [table[i][column] for i in places])
                for place, found in zip(places, explained, strict=True):
                    table[place][column] = found
        reviews = map(self._feedback, (trace.turns[-1] for trace in answered), table, chances)
        return [self._unanswered(trace) if _lacks_answer(trace) else next(reviews) for trace in traces]

    def measure(self, traces: Sequence[Trace]) -> list[list[Evidence]]:
        """For each trace's last draft, each scorer's evidence."""
        columns = [_measured(scorer, traces) for scorer in self.scorers] if traces else []
        return [[column[place] for column in columns] for place in range(len(traces))]

    def _feedback(self, turn: Turn, row: Sequence[Evidence], p_wrong: float | None) -> Feedback:
        features = _features(row)
        shares = next((found.step_shares for found in row if len(found.step_shares) == len(turn.steps)), ())
        if proofs := tuple(next((found.proofs for found in row if found.proofs), ())):
            if located := [flaw.step for flaw in proofs if flaw.step is not None and flaw.step < len(turn.steps)]:
                shares = [float(step == min(located)) for step in range(len(turn.steps))]
            p_wrong = max(p_wrong or 0, PROVEN)
            return Feedback("revise", _words(proofs), proofs, p_wrong, _scaled(shares, p_wrong), evidence=features)
        if p_wrong is None:
            reasons = " ".join(dict.fromkeys(found.abstained for found in row if found.abstained))
            return Feedback("abstain", reasons or "No scorer has evidence on this draft.")
        if p_wrong <= self.threshold:
            return Feedback("accept", "", (), p_wrong, _scaled(shares, p_wrong), evidence=features)
        found = next((found for found in row if found.suspicions or found.text), Evidence())
        flaws, scores = tuple(found.suspicions), _scaled(shares, p_wrong)
        words = found.text or render_flaws(flaws)
        return Feedback("revise", words, flaws, p_wrong, scores, doubt=True, evidence=features)

    def _unanswered(self, trace: Trace) -> Feedback:
        """A reply with no answer is a flaw only where the critic knows that the problem has one."""
        turn = trace.turns[-1]
        words = "It was cut off before its answer." if turn.cut_off else "No answer can be read from it."
        if not self.covers(trace.problem):
            return Feedback("abstain", f"{words} The critic does not know this kind of problem.")
        scores = tuple(float(step == len(turn.steps) - 1) for step in range(len(turn.steps)))
        return Feedback("revise", words, (Flaw(UNREADABLE, None, words),), 1.0, scores)


def _lacks_answer(trace: Trace) -> bool:
    return trace.turns[-1].answer is None and not trace.turns[-1].unfinished


def _measured(scorer: Scorer, traces: Sequence[Trace]) -> list[Evidence]:
    """A scorer that fails on a draft has no evidence on it."""
    results: Sequence[Evidence | Exception]
    try:
        results = scorer.score(traces)
    except Exception as error:
        results = [error] * len(traces)
    column = []
    for trace, result in zip(traces, results, strict=True):
        if isinstance(result, Stopped | InputError):
            raise result
        if isinstance(result, Exception):
            result = Evidence(abstained=f"The scorer {scorer.name} failed: {type(result).__name__}: {result}")
            trace.notes += [result.abstained] * (result.abstained not in trace.notes)
        column.append(result)
    return column


def _averaged(scorers: Sequence[Scorer]) -> Calibration:
    count = sum(bool(scorer.weights) for scorer in scorers) or 1
    weights = {name: weight / count for scorer in scorers for name, weight in scorer.weights.items()}
    return Calibration(weights, sum(scorer.bias for scorer in scorers) / count)


def _features(row: Sequence[Evidence]) -> dict[str, float]:
    return {name: value for found in row for name, value in found.features.items()}


def _scaled(shares: Sequence[float], p_wrong: float) -> tuple[float, ...] | None:
    return tuple(p_wrong * share for share in shares) or None


def _words(proofs: Sequence[Flaw]) -> str:
    """Hints that are whole sentences speak for themselves."""
    hints = [flaw.hint for flaw in proofs]
    return " ".join(hints) if all(hint.endswith(".") for hint in hints) else render_flaws(proofs)
