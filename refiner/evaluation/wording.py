"""The figures as sentences and tables, shared by the terminal and the page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from refiner.evaluation.figures import Change, CriticFigures, Measure, Sampling, Spending, Summary, TurnFigures
from refiner.evaluation.tradeoffs import Answered, Threshold
from refiner.runtime.terminal import plain

ORACLE = "oracle ceiling"
UNDEFINED = "n/a"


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


def percent(share: float | None) -> str:
    return UNDEFINED if share is None else f"{share:.1%}"


def score(p_wrong: float) -> str:
    return f"{p_wrong:.3g}"


def points(gain: float) -> str:
    return f"{gain * 100:+.1f}"


def interval(change: Change) -> str:
    return " to ".join(map(points, change.interval))


def p_value(change: Change) -> str:
    return "< 0.001" if change.p_value < 0.001 else f"{change.p_value:.3f}"


def label(summary: Summary) -> str:
    name = ": ".join(filter(None, (summary.name, summary.method))) or "traces"
    used = " and ".join(map(score, summary.threshold.used)) if summary.threshold else ""
    return name + (used and f", threshold {used}") + suffix(summary)


def about(summary: Summary) -> str:
    sentence = f"Task {summary.task}; {label(summary)}"
    if not (threshold := summary.threshold) or threshold.used:
        return sentence
    accepted = f" (the highest p(wrong) accepted is {score(threshold.lowest)})" if threshold.lowest else ""
    return f"{sentence}; threshold not recorded{accepted}"


def suffix(summary: Summary) -> str:
    """What follows the name of anything that gold had a hand in."""
    return f" ({ORACLE})" if summary.used_gold else ""


def headline(summary: Summary) -> str:
    """Did the critic help? Only the paired interval may say yes or no."""
    change = summary.change
    who = " and ".join(_reviewers(summary))
    if not summary.revised and not change.fixed + change.broken:
        opening = f"{who.capitalize()} only reviewed, and nothing was revised" if who else "No critic took part"
        if summary.sampling:
            opening = f"{'The critic' if summary.critic else 'A vote'} chose among samples, and nothing was revised"
        sentence = f"{opening}: {percent(change.after)} of {_problems(change.problems)} are right."
    else:
        who = "the oracle" if summary.used_gold else who or "revising"
        who = f"escalating what {who} sent back" if summary.escalated else who
        opening = {
            "helped": f"{who.capitalize()} helped",
            "hurt": f"{who.capitalize()} hurt",
            "no_evidence": f"There is no evidence either way that {who} helped or hurt",
        }[change.verdict]
        sentence = (
            f"{opening}: accuracy went from {percent(change.before)} to {percent(change.after)} "
            f"on {_problems(change.problems)} ({points(change.gain)} points, 95% interval {interval(change)})."
        )
    ceiling = f" This is an {ORACLE}: the loop saw the gold answers, which it can't in real use."
    return _missing(summary) + sentence + (ceiling if summary.used_gold else "")


def _reviewers(summary: Summary) -> dict[str, CriticFigures]:
    return {who: found for who, found in (("the critic", summary.critic), ("a person", summary.person)) if found}


def _missing(summary: Summary) -> str:
    if not summary.untraced:
        return ""
    total = summary.untraced + summary.change.problems
    return (
        f"Incomplete: traces are missing for {summary.untraced:,} of the {total:,} problems. "
        "If the run was interrupted, the finished ones may be the easy ones. "
    )


def tables(summary: Summary) -> dict[str, Table]:
    """Those that these traces have something to put in."""
    every = {
        "result": _result(summary),
        "sampling": _sampling(summary.sampling),
        "turns": _turns(summary),
        "measures": _measures("Other measures", summary.measures),
        "nli": _measures("By an NLI model, a stand-in for human ratings", summary.nli),
        **{who: _first_drafts(who, found) for who, found in _reviewers(summary).items()},
        **{f"{who} by turn": _every_turn(who, summary, found) for who, found in _reviewers(summary).items()},
        "threshold": _threshold(summary.threshold),
        "coverage": _coverage(summary),
        "flaws": _flaws(summary),
        "endings": _endings(summary),
        "cost": _cost(summary),
    }
    return {key: replace(table, title=table.title + suffix(summary)) for key, table in every.items() if table.rows}


def comparison(
    summaries: Sequence[Summary], changes: Sequence[Change | None], spending: Sequence[Spending]
) -> dict[str, Table]:
    """`changes` holds each later summary's final result against the first's."""
    results = [[label(s), *_change_cells(s.change), interval(s.change), *_cost_cells(s)] for s in summaries]
    header = ["method", "problems", "draft", "final", "fixed", "broken", "95% interval", "calls", "tokens", "seconds"]
    paired = [[label(summary), *_paired_cells(change)] for summary, change in zip(summaries[1:], changes, strict=True)]
    note = "The interval is for final minus draft, in points. Cost is per problem, with the critic's."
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
    rows = [
        [
            f"{number}. {label(summary)}",
            percent(spent.accuracy),
            *(_decimal(calls, 2) for calls in (spent.generator_calls, spent.escalated_calls, spent.critic_calls)),
        ]
        for number, (summary, spent) in enumerate(zip(summaries, spending, strict=True), 1)
    ]
    header = ["method", "right", "generator calls", "of them escalated", "critic calls"]
    note = f"Calls are per problem, on the {_problems(spending[0].problems)} that every file has."
    return Table("Accuracy against calls", header, rows, note)


def _problems(count: int) -> str:
    return f"{count:,} problem{'' if count == 1 else 's'}"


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
    calls, tokens = cost["generator_calls"] + cost["critic_calls"], cost["input_tokens"] + cost["output_tokens"]
    return [f"{calls:.1f}", f"{tokens:,.0f}", f"{cost['seconds']:.2f}"]


def _result(summary: Summary) -> Table:
    change = summary.change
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
    rows = [[str(turn or "0 (draft)"), percent(share)] for turn, share in enumerate(summary.by_turn)]
    return Table("Accuracy by turn", ["revisions allowed", "right"], rows if len(rows) > 1 else [])


def _measures(title: str, measures: dict[str, Measure]) -> Table:
    rows = [[_words(name), percent(m.draft), percent(m.final), f"{m.problems:,}"] for name, m in measures.items()]
    return Table(title, ["measure", "draft", "final", "problems"], rows)


def _first_drafts(who: str, critic: CriticFigures) -> Table:
    title, header = f"{who.capitalize()} on first drafts", ["measure", "value", "drafts"]
    figures = [
        ("precision", percent(critic.precision), critic.flagged),
        ("recall", percent(critic.recall), critic.wrong),
        ("false positive rate", percent(critic.false_alarm_rate), critic.reviewed - critic.wrong),
    ]
    if critic.scored:
        figures += [
            ("AUROC", _decimal(critic.auroc), critic.scored),
            ("recall at 10% false positive rate", percent(critic.recall_at_10_false_alarms), critic.scored),
            ("calibration error", _decimal(critic.calibration_error), critic.scored),
            ("Brier score", _decimal(critic.brier), critic.scored),
        ]
    if critic.located:
        figures += [
            ("names the right kind", percent(critic.kind_match), critic.located),
            ("names the right step", percent(critic.step_match), critic.located),
        ]
    note = "" if critic.scored else "No scores were given, so there is no AUROC or calibration."
    return Table(title, header, [[name, value, f"{count:,}"] for name, value, count in figures], note)


def _every_turn(who: str, summary: Summary, critic: CriticFigures) -> Table:
    def row(name: str, turn: TurnFigures) -> list[str]:
        rates = [percent(turn.recall), percent(turn.false_alarm_rate), *([_decimal(turn.auroc)] * bool(critic.scored))]
        return [
            name,
            f"{turn.reviewed:,}",
            f"{turn.wrong:,}",
            *rates,
            f"{turn.accepted:,}",
            percent(turn.accepted_right),
        ]

    rates = ["recall", "false positive rate", *(["AUROC"] * bool(critic.scored))]
    rows = [row(f"revision {index}" if index else "draft", turn) for index, turn in enumerate(critic.by_turn)]
    return Table(
        f"{who.capitalize()} on every turn",
        ["turn", "reviewed", "wrong", *rates, "accepted", "of them right"],
        [*rows, row("all", critic.all_turns)] if len(rows) > 1 else rows,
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
    note = "Unsure: no attempt was accepted, or the answer is more likely wrong than right."
    return Table("Answering only some problems", ["answers kept", "problems", "share", "right"], rows, note)


def _flaws(summary: Summary) -> Table:
    rows = [
        [_words(kind), f"{f.drafts:,}", f"{f.flagged:,}", f"{f.repaired:,} of {f.revised:,}", f"{f.named:,}"]
        for kind, f in summary.flaws.items()
    ]
    header = ["kind", "drafts", "flagged", "repaired", "named"]
    who = " or ".join(_reviewers(summary)) or "a critic"
    note = f"Diagnosed against gold. Repaired: the next revision was right. Named: by {who}, rightly or not."
    return Table("Flaws in first drafts", header, rows, note)


def _endings(summary: Summary) -> Table:
    counts = [
        *((f"stopped: {_words(reason)}", count) for reason, count in summary.stop_reasons.items()),
        ("escalated", summary.escalated),
        ("with a cut-off draft", summary.cut_off),
        ("returned no answer", summary.no_answer),
    ]
    rows = [[name, f"{count:,}", percent(count / summary.change.problems)] for name, count in counts if count]
    note = "No answer counts as wrong." if summary.no_answer else ""
    return Table("How the problems ended", ["ending", "problems", "share"], rows, note)


def _cost(summary: Summary) -> Table:
    rows = [[_words(name), f"{amount:,.2f}"] for name, amount in (summary.cost or {}).items()]
    return Table("Cost", ["per problem", "mean"], rows)


def _decimal(value: float | None, places: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:.{places}f}"


def _words(name: str) -> str:
    return name.replace("_", " ")
