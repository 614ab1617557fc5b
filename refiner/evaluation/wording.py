"""The figures as tables, shared by the terminal and the page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from refiner.evaluation.figures import Measure, Sampling, Spending, Summary
from refiner.evaluation.metrics import Change
from refiner.evaluation.sentences import (
    ORACLE,
    UNDEFINED,
    counted,
    decimal,
    dollars,
    interval,
    label,
    p_value,
    percent,
    points,
    reviewers,
    score,
    suffix,
)
from refiner.evaluation.tradeoffs import Answered, Threshold
from refiner.evaluation.verdicts import UNDIAGNOSED, CriticFigures, ScoreFigures, TurnFigures
from refiner.runtime.terminal import plain

Figure = tuple[str, str, int]
"""Its name, its value, and how many drafts it rests on."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def __str__(self) -> str:
        """Columns of text: the first is set left, and the figures right."""
        lines = [[" ".join(plain(cell).split()) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        body = ["  " + "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for first, *rest in lines]
        return "\n".join([self.title, *body, *([f"  {plain(self.note)}"] if self.note else [])])


def tables(summary: Summary) -> dict[str, Table]:
    """Those that these traces have something to put in."""
    every = {
        "result": _result(summary),
        "sampling": _sampling(summary.sampling),
        "turns": _turns(summary),
        "measures": _measures("Other measures", summary.measures),
        "nli": _measures("By an NLI model, a stand-in for human ratings", summary.nli),
        **{who: _first_drafts(who, found) for who, found in reviewers(summary).items()},
        **{f"{who} by turn": _every_turn(who, summary, found) for who, found in reviewers(summary).items()},
        "answers": _answers(summary),
        "threshold": _threshold(summary.threshold),
        "coverage": _coverage(summary),
        "flaws": _flaws(summary),
        "endings": _endings(summary),
        "cost": _cost(summary),
    }
    return {key: replace(table, title=table.title + suffix(summary)) for key, table in every.items() if table.rows}


def tiles(summary: Summary) -> dict[str, str]:
    """The few figures that head the page."""
    change, critic = summary.change, summary.critic
    shown = {f"Answers right{suffix(summary)}": percent(change.after)}
    if summary.compared:
        gain = {"Change, in points": points(change.gain), "95% interval": interval(change)}
        shown = {"First drafts right": percent(change.before)} | shown | gain
    if critic:
        shown["Drafts judged"] = percent(critic.judged_share)
    if critic and critic.auroc is not None:
        shown["AUROC on those"] = decimal(critic.auroc)
    return shown


def comparison(
    summaries: Sequence[Summary], changes: Sequence[Change | None], spending: Sequence[Spending]
) -> dict[str, Table]:
    """`changes` holds each later summary's final result against the first's."""
    results = [[label(s), *_result_cells(s), *_cost_cells(s)] for s in summaries]
    header = ["method", "problems", "draft", "final", "fixed", "broken", "95% interval"]
    header += ["model calls", "tokens", "seconds"]
    paired = [[label(summary), *_paired_cells(change)] for summary, change in zip(summaries[1:], changes, strict=True)]
    note = "The interval is for final minus draft, in points. Cost is per problem, with a paid critic's."
    return {
        "methods": Table("Each method", header, results, note),
        "paired": Table(
            "Final answers against the first file's",
            ["method", "in common", "first", "this", "wins", "losses", "points", "95% interval", "p", "verdict"],
            paired,
            f"The first file is {label(summaries[0])}.",
        ),
    } | ({"calls": _against_calls(summaries, spending)} if spending else {})


def _against_calls(summaries: Sequence[Summary], spending: Sequence[Spending]) -> Table:
    priced = any(spent.dollars is not None for spent in spending)

    def cells(spent: Spending) -> list[str]:
        free = spent.critic_calls and spent.critic_calls - (spent.paid_critic_calls or 0)
        calls = (spent.generator_calls, spent.escalated_calls, spent.paid_critic_calls, free)
        return [percent(spent.accuracy), *(decimal(each, 2) for each in calls), *[dollars(spent.dollars)] * priced]

    rows = [
        [f"{n}. {label(s)}", *cells(spent)] for n, (s, spent) in enumerate(zip(summaries, spending, strict=True), 1)
    ]
    header = ["method", "right", "generator calls", "of them escalated", "paid critic calls", "free reviews"]
    note = f"Per problem, on the {counted(spending[0].problems, 'problem')} that every file has."
    return Table("Accuracy against calls", header + ["dollars"] * priced, rows, note)


def _result_cells(summary: Summary) -> list[str]:
    cells = [*_change_cells(summary.change), interval(summary.change)]
    return cells if summary.compared else [*cells[:3], *[UNDEFINED] * 3]


def _change_cells(change: Change) -> list[str]:
    before, after = percent(change.before), percent(change.after)
    return [f"{change.problems:,}", before, after, f"{change.fixed:,}", f"{change.broken:,}"]


def _paired_cells(change: Change | None) -> list[str]:
    if change is None:
        return ["0", *[UNDEFINED] * 8]
    verdict = {"helped": "better", "hurt": "worse", "no_evidence": "no evidence"}[change.verdict]
    return [*_change_cells(change), points(change.gain), interval(change), p_value(change), verdict]


def _cost_cells(summary: Summary) -> list[str]:
    if not (cost := summary.cost):
        return [UNDEFINED] * 3
    calls = cost["generator_calls"] + cost["paid_critic_calls"]
    tokens = cost["input_tokens"] + cost["output_tokens"]
    return [f"{calls:.1f}", f"{tokens:,.0f}", f"{cost['seconds']:.2f}"]


def _result(summary: Summary) -> Table:
    change = summary.change
    if not summary.compared:
        return Table("Accuracy", ["problems", "right"], [[f"{change.problems:,}", percent(change.after)]])
    header = ["problems", "draft", "final", "fixed", "broken", "points", "95% interval", "McNemar p"]
    return Table("Accuracy", header, [[*_change_cells(change), points(change.gain), interval(change), p_value(change)]])


def _sampling(sampling: Sampling | None) -> Table:
    title, header = "Choosing the draft among samples", ["choice", "right"]
    if not sampling:
        return Table(title, header, [])
    ways = {"the first sample": sampling.first, "a plain vote": sampling.vote, "as run": sampling.chosen}
    rows = [[way, percent(share)] for way, share in (ways | {f"any sample ({ORACLE})": sampling.best}).items()]
    return Table(title, header, rows, f"Of the {sampling.samples:.3g} samples drawn per problem, on average.")


def _turns(summary: Summary) -> Table:
    rows = [[str(turn), percent(share)] for turn, share in enumerate(summary.by_turn)]
    return Table("Accuracy by turn", ["further attempts allowed", "right"], rows if len(rows) > 1 else [])


def _measures(title: str, measures: dict[str, Measure]) -> Table:
    rows = [[_words(name), percent(m.draft), percent(m.final), f"{m.problems:,}"] for name, m in measures.items()]
    return Table(title, ["measure", "draft", "final", "problems"], rows)


def _first_drafts(who: str, critic: CriticFigures) -> Table:
    judged = critic.reviewed - critic.abstained
    figures = [("judged", percent(critic.judged_share), critic.reviewed), *_scores(critic)]
    if critic.length_auroc is not None:
        figures.insert(2, ("AUROC of the draft's length", decimal(critic.length_auroc), critic.scored))
    if judged:
        figures += [
            ("precision", percent(critic.precision), critic.flagged),
            ("recall", percent(critic.recall), critic.wrong),
            ("false positive rate", percent(critic.false_alarm_rate), judged - critic.wrong),
        ]
    if critic.located:
        figures += [
            ("names the right kind", percent(critic.kind_match), critic.located),
            ("names the right step", percent(critic.step_match), critic.located),
        ]
    note = "No scores were given, so there is no AUROC or calibration." if judged and not critic.scored else ""
    if critic.abstained:
        note = f"It abstained on {critic.abstained:,}, which count as neither accepted nor rejected. {note}".strip()
    return _figures(f"{who.capitalize()} on first drafts", figures, note)


def _answers(summary: Summary) -> Table:
    """Left out where they are the first drafts' own."""
    answers, critic = summary.answers, summary.critic
    figures = _scores(answers) if answers and not (critic and critic.calibration == answers.calibration) else []
    return _figures("p(wrong) of the returned answers", figures, "From the critic's scores and the samples' agreement.")


def _scores(found: ScoreFigures) -> list[Figure]:
    values = {
        "AUROC": decimal(found.auroc),
        "recall at 10% false positive rate": percent(found.recall_at_10_false_alarms),
        "calibration error": decimal(found.calibration_error),
        "Brier score": decimal(found.brier),
    }
    return [(name, value, found.scored) for name, value in values.items() if found.scored]


def _figures(title: str, figures: Sequence[Figure], note: str) -> Table:
    return Table(title, ["measure", "value", "of"], [[name, value, f"{n:,}"] for name, value, n in figures], note)


def _every_turn(who: str, summary: Summary, critic: CriticFigures) -> Table:
    def row(name: str, turn: TurnFigures) -> list[str]:
        rates = [percent(turn.recall), percent(turn.false_alarm_rate), *([decimal(turn.auroc)] * bool(critic.scored))]
        return [
            name,
            f"{turn.reviewed - turn.abstained:,}",
            f"{turn.wrong:,}",
            *rates,
            f"{turn.accepted:,}",
            percent(turn.accepted_right),
        ]

    rates = ["recall", "false positive rate", *(["AUROC"] * bool(critic.scored))]
    rows = [row(f"attempt {index + 1}" if index else "draft", turn) for index, turn in enumerate(critic.by_turn)]
    return Table(
        f"{who.capitalize()} on every turn",
        ["turn", "judged", "wrong", *rates, "accepted", "of them right"],
        [*rows, row("all", critic.all_turns)] if len(rows) > 1 else rows if critic.judged_share else [],
        "The critic and a person judged different problems." if summary.critic and summary.person else "",
    )


def _threshold(threshold: Threshold | None) -> Table:
    header = ["", "threshold", "right", "generator calls"]
    if not (threshold and (best := threshold.recommended)):
        return Table("Threshold", header, [])
    named = {"as run": threshold.sweep[0], "recommended": best, "highest": threshold.sweep[-1]}
    rows = [
        [name, score(at.threshold), percent(at.accuracy), f"{at.generator_calls:.2f}"] for name, at in named.items()
    ]
    note = "Recommended: the most accurate, then the cheapest, on these same problems."
    if threshold.lowest > 0:
        note += f" To see those below {score(threshold.lowest)}, run with a lower --threshold."
    return Table("Threshold", header, rows, note)


def _coverage(summary: Summary) -> Table:
    firsts = (next((k for k in summary.coverage if k.share >= share), None) for share in (0.25, 0.5, 0.75, 0.9))
    kept = {f"p(wrong) up to {score(k.p_wrong or 0)}": k for k in firsts if k and k.share < 1}
    if summary.sure and summary.sure.share < 1:
        kept["all but the unsure"] = summary.sure
    everything = {"all": Answered(summary.change.problems, 1, summary.change.after)} if kept else {}
    rows = [[name, f"{k.problems:,}", percent(k.share), percent(k.accuracy)] for name, k in (kept | everything).items()]
    note = "Unsure: neither the critic nor another sample backs the answer, or its p(wrong) is too high."
    return Table("Answering only some problems", ["answers kept", "problems", "share", "right"], rows, note)


def _flaws(summary: Summary) -> Table:
    rows = [
        [_words(kind), f"{f.drafts:,}", f"{f.flagged:,}", f"{f.repaired:,} of {f.revised:,}", f"{f.named:,}"]
        for kind, f in summary.flaws.items()
    ]
    header = ["kind", "drafts", "flagged", "repaired", "named"]
    who = " or ".join(reviewers(summary)) or "a critic"
    note = f"Diagnosed against gold. Repaired: the next attempt was right. Named: by {who}, rightly or not."
    diagnosed = any(found.drafts for kind, found in summary.flaws.items() if kind != UNDIAGNOSED)
    return Table("Flaws in first drafts", header, rows if diagnosed else [], note)


def _endings(summary: Summary) -> Table:
    counts = [
        *((f"stopped: {_words(reason)}", count) for reason, count in summary.stop_reasons.items()),
        ("sampled again", summary.resampled),
        ("escalated", summary.escalated),
        ("with a cut-off draft", summary.cut_off),
        ("returned no answer", summary.no_answer),
    ]
    rows = [[name, f"{count:,}", percent(count / summary.change.problems)] for name, count in counts if count]
    note = "No answer counts as wrong." if summary.no_answer else ""
    return Table("How the problems ended", ["ending", "problems", "share"], rows, note)


def _cost(summary: Summary) -> Table:
    if not (cost := summary.cost):
        return Table("Cost", [], [])
    amounts = {
        "generator calls": cost["generator_calls"],
        "of them escalated": cost["escalated_calls"],
        "paid critic calls": cost["paid_critic_calls"],
        "free reviews": cost["critic_calls"] - cost["paid_critic_calls"],
        **{_words(name): cost[name] for name in ("input_tokens", "output_tokens", "seconds")},
    }
    rows = [[name, decimal(amount, 2)] for name, amount in amounts.items() if amount]
    price = cost["dollars"]
    note = "" if price is None else f"{dollars(price * summary.change.problems)} in all."
    return Table("Cost", ["per problem", "mean"], [*rows, ["dollars", dollars(price)]], note)


def _words(name: str) -> str:
    return name.replace("_", " ")
