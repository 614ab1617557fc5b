"""A fit's figures in words, tables and charts: for the terminal, and as a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill

from refiner.evaluation.charts import Chart, Point, axis
from refiner.evaluation.sentences import dollars, mirrored, percent, points
from refiner.evaluation.shell import write_cards
from refiner.evaluation.wording import Table
from refiner.training.fitting.figures import CRITIC, LENGTH, VOTE, Figures
from refiner.training.fitting.guarantee import CONFIDENCE, fewest_answers
from refiner.training.fitting.planning import FEWEST_WRONG, Limits, Plan
from refiner.training.fitting.strategies import Strategy

_SHOWN_SAMPLES = (1, 4, 8, 16, 32)
_SHARES = axis([0, 1], shares=True)


@dataclass(frozen=True)
class FitReport:
    figures: Figures
    plan: Plan
    limits: Limits
    replayed: bool
    """Whether the plan says how to spend calls. From single drafts, and with no limit, it only names the critic."""

    def __str__(self) -> str:
        paragraphs = (fill(sentences, 116, break_on_hyphens=False) for sentences in self.findings())
        return "\n\n".join([*paragraphs, *map(str, self._tables()), fill(self._basis(), 116)])

    def write_page(self, path: Path) -> None:
        headline, *rest = self.findings()
        rows: list[Sequence[Table | Chart]] = [list(self._charts()), *([table] for table in self._tables())]
        write_cards(path, "The fitted plan", headline, rows, note=" ".join([*rest, self._basis()]))

    def findings(self) -> list[str]:
        grades = [mirrored(one["name"]) for one in self.figures["scorers"] if one["mirrors_grades"] and one["kept"]]
        return [" ".join([self._headline(), *grades]), self._of_the_critic(), *self._of_the_answers()]

    def _headline(self) -> str:
        found, scorers = self.figures["plan"], self.plan.blend.scorers
        how = f"scored by {' and '.join(scorers)}" if scorers else "with no critic"
        spent = f"{found['calls']:.2f} calls" + (f" and {dollars(found['dollars'])}" if found["dollars"] else "")
        words = (
            f"The plan: {_in_words(self.plan.strategy)}, {how}. On held-out problems, plans chosen in this way were "
            f"right {percent(found['accuracy'])} of the time, at {spent} a problem."
        )
        if found["calls"] > 1:
            words += f" In points, that is {_gain(found['gain_over_one_draft'])} over one draft"
            several = len(self.figures["strategies"][VOTE]) > 1
            words += f", and {_gain(found['gain_over_vote'])} over a plain vote at the same cost." if several else "."
        if (alone := self.figures["stronger_alone"]) is not None:
            words += f" They escalated {percent(found['escalated'])}; the stronger model alone gets {percent(alone)}."
        return words

    def _of_the_critic(self) -> str:
        figures, gain = self.figures, self.figures["gain_over_length"]
        if not self.plan.blend.scorers:
            useful = any(scorer["beyond_chance"] for scorer in figures["scorers"])
            baseline = "a plain vote at the same cost" if useful else "chance"
            return f"The scorers did no better than {baseline}, so no critic beats length, and the plan has none."
        if gain is None or figures["wrong"] - figures["unanswered"] < FEWEST_WRONG:
            return "There are too few wrong drafts to tell whether the critic beats length: it is only calibrated."
        verdict = "beats" if gain.low > 0 else "does not beat"
        mine, length = (figures["auroc"][name].value for name in (CRITIC, LENGTH))
        words = f"On single drafts the critic {verdict} length: an AUROC of {mine:.3f} against {length:.3f}."
        if left_out := [f"{one['name']} ({_fate(one)})" for one in figures["scorers"] if not one["kept"]]:
            words = f"Left out: {', '.join(left_out)}. {words}"
        if self.plan.strategy.threshold is not None:
            return words
        threshold, caught, false_alarms = figures["recommended"].values()
        return (
            f"{words} It rejects a draft above a p_wrong of {threshold:.3f}: {percent(caught)} of the wrong ones "
            f"that it judges, and {percent(false_alarms)} of the right."
        )

    def _of_the_answers(self) -> Iterator[str]:
        found, limit, above = self.figures["plan"], self.limits.error, self.plan.unsure_above
        if self.replayed and found["auroc"] is not None and (self.plan.blend.scorers or found["calls"] > 1):
            yield (
                f"The answer's p_wrong has an AUROC of {found['auroc']:.3f}, and a calibration error of "
                f"{found['calibration_error']:.3f}. {percent(found['answered'])} of the held-out answers are confident"
                + ("." if found["error"] is None else f", and {percent(found['error'])} of those are wrong.")
            )
        if limit and above:
            yield (
                f"Guarantee: with {CONFIDENCE:.0%} confidence, at most {100 * limit:g}% of the answers that are not "
                f"unsure (p_wrong up to {above:.3g}) are wrong. It holds for new problems that are drawn as these "
                "were, with the same model, prompts and scorers."
            )
        elif limit:
            yield (
                f"An error of at most {100 * limit:g}% can't be guaranteed from these problems, so every answer will "
                f"be unsure. It takes {fewest_answers(limit):,} confident answers with no mistake, or more with some: "
                "give more problems, a better scorer or a higher --max-error."
            )

    def _basis(self) -> str:
        words = (
            "From {problems:,} problems and {drafts:,} drafts: {wrong:,} are wrong, {unanswered:,} of them with no "
            "answer. The plan's figures are from nested cross-validation by problem, with 95% intervals."
        )
        if len(self.figures["strategies"][VOTE]) == 1:
            words += " Votes can be planned only from several samples of each problem."
        if self.plan.blend.scorers and not self.replayed:
            words += " `infer` will try again where the critic rejects a draft."
        return words.format(**self.figures)

    def _tables(self) -> list[Table]:
        families, priced = self.figures["strategies"], bool(self.figures["plan"]["dollars"])
        shown = [
            (_label(family, found), found)
            for family, line in families.items()
            for found in line
            if (found["samples"] in _SHOWN_SAMPLES or found is line[-1] or found["threshold"])
            and (family == VOTE or found["samples"] > 1 or found["threshold"])
        ]
        rows = [
            [name, percent(found["accuracy"]), f"{found['calls']:.2f}", *[dollars(found["dollars"])] * priced]
            for name, found in [*shown, ("THE PLAN", self.figures["plan"])]
        ]
        scorers = [
            [one["name"], percent(one["judged"]), f"{one['auroc'] or 0.5:.3f}", f"{one['adds']:+.1%}", _fate(one)]
            for one in self.figures["scorers"]
        ]
        note = (
            "AUROC is of the scorer as it comes. It adds as far as it lowers the log loss, given those kept above it."
        )
        return [
            Table("Strategies", ["", "accuracy", "calls", *["dollars"] * priced], rows),
            Table("Scorers", ["", "judged", "AUROC", "adds", ""], scorers, note),
        ]

    def _charts(self) -> Iterator[Chart]:
        plan, families = self.figures["plan"], self.figures["strategies"]
        unit, scale, label = (
            ("dollars", 1000, "dollars for 1,000 problems") if plan["dollars"] else ("calls", 1, "calls")
        )

        def point(found: Figures, name: str, mark: str = "") -> Point:
            return Point(scale * (found[unit] or 0), found["accuracy"], f"{name}: {percent(found['accuracy'])}", mark)

        lines = {family: [point(one, _label(family, one)) for one in line] for family, line in families.items()}
        for title, names in (("sampling", (VOTE, "weighted vote", "adaptive")), ("escalation", (VOTE, "escalation"))):
            shown = {name: sorted(lines[name], key=lambda one: one.x) for name in names if name in lines}
            every = [point(plan, "the plan", "the plan"), *(one for line in shown.values() for one in line)]
            if len(shown) > 1:
                x, y = axis([0, *(one.x for one in every)]), axis((one.y for one in every), shares=True)
                yield Chart(f"Accuracy against cost: {title}", label, x, y, shown, every[:1])
        bins = [Point(one["p_wrong"], one["wrong"], f"{one['drafts']:,} answers") for one in plan["calibration"]]
        yield Chart("How often an answer is wrong", "its p_wrong", axis([0, 1]), _SHARES, {"": bins}, diagonal=True)
        errors = [Point(share, error, percent(error)) for share, error in plan["error_by_share"]]
        mark = [Point(plan["answered"], plan["error"], label="confident")] if plan["error"] is not None else []
        y = axis([0, *(one.y for one in errors + mark)], shares=True)
        yield Chart("Error among the surest answers", "share answered", _SHARES, y, {"": errors}, mark)


def _in_words(strategy: Strategy) -> str:
    words = "one draft" if strategy.samples == 1 else f"{strategy.samples} samples"
    if strategy.adaptive:
        words = f"up to {words}, stopping " + (f"at a lead of {strategy.lead} votes" if strategy.lead else "when sure")
    return words + ("" if strategy.threshold is None else f", escalated above a p_wrong of {strategy.threshold:g}")


def _label(family: str, found: Figures) -> str:
    if found["threshold"]:
        return f"escalation above {found['threshold']:g}"
    if found["lead"]:
        return f"a lead of {found['lead']}, in up to {found['samples']}"
    return "one draft" if found["samples"] == 1 else f"{family} of {found['samples']}"


def _gain(estimate: tuple[float, float, float]) -> str:
    return "{} ({} to {})".format(*map(points, estimate))


def _fate(scorer: Figures) -> str:
    if scorer["kept"] or not scorer["beyond_chance"]:
        return "kept" if scorer["kept"] else "adds no more than chance"
    return "not worth its cost" if scorer["paid"] else "no better than a plain vote"
