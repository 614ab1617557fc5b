"""What a report says in words, in the terminal and on the page."""

from collections.abc import Iterator

from refiner.evaluation.figures import Summary
from refiner.evaluation.metrics import Change
from refiner.evaluation.verdicts import CriticFigures

ORACLE = "oracle ceiling"
UNDEFINED = "n/a"


def percent(share: float | None) -> str:
    return UNDEFINED if share is None else f"{share:.1%}"


def decimal(value: float | None, places: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:,.{places}f}"


def dollars(amount: float | None) -> str:
    """A problem may cost a small part of a cent."""
    if amount is None:
        return UNDEFINED
    return "$" + (f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{float(f'{amount:.2g}'):.10f}".rstrip("0"))


def score(p_wrong: float) -> str:
    return f"{p_wrong:.3g}"


def points(gain: float) -> str:
    return f"{gain * 100:+.1f}"


def interval(change: Change) -> str:
    return " to ".join(map(points, change.interval))


def p_value(change: Change) -> str:
    return "< 0.001" if change.p_value < 0.001 else f"{change.p_value:.3f}"


def counted(count: float, noun: str) -> str:
    number = f"{count:,.2f}".rstrip("0").rstrip(".")
    return f"{number} {noun}{'s' * (number != '1')}"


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


def reviewers(summary: Summary) -> dict[str, CriticFigures]:
    return {who: found for who, found in (("the critic", summary.critic), ("a person", summary.person)) if found}


def headline(summary: Summary) -> str:
    """One sentence: what was gained, whether that is beyond noise, and at what cost."""
    sentence = (_gain(summary) if summary.compared else _no_change(summary)) + _cost(summary) + _vote(summary)
    total = summary.untraced + summary.change.problems
    lacking = {"have no trace": summary.untraced, "ended in an error": summary.errors}
    if gaps := [f"{count:,} of the {total:,} problems {how}" for how, count in lacking.items() if count]:
        sentence = f"incomplete ({'; '.join(gaps)}), but so far {sentence}"
    ceiling = f"; this is an {ORACLE}, as the loop saw the gold answers" if summary.used_gold else ""
    return f"{sentence[0].upper()}{sentence[1:]}{ceiling}."


def doubts(critic: CriticFigures | None) -> Iterator[str]:
    """What to know before quoting the critic's figures."""
    if critic is None:
        return
    judged = critic.reviewed - critic.abstained
    if critic.beats_length is False:
        noise = ", as far as these drafts can show" * ((critic.auroc or 0) > (critic.length_auroc or 0))
        yield (
            f"The critic did no better than the draft's length{noise}: its AUROC is {decimal(critic.auroc)}, and "
            f"suspecting the longer drafts gives {decimal(critic.length_auroc)}."
        )
    if critic.invalid:
        yield f"{critic.invalid:,} reviews of first drafts had no clear verdict, and count as flags."
    if 0 < critic.scored < judged:
        yield f"Only {critic.scored:,} of {judged:,} verdicts have a score: AUROC and calibration cover those."


def mirrored(column: str) -> str:
    return f"{column} is a yes or no that mirrors the grades. If it was made from gold, this is an {ORACLE}."


def _gain(summary: Summary) -> str:
    """Only the paired interval may say yes or no."""
    change, who = summary.change, _cause(summary)
    opening = f"{who} {change.verdict}, beyond noise"
    if change.verdict == "no_evidence":
        opening = f"there is no evidence either way that {who} helped or hurt"
    return (
        f"{opening}: accuracy went from {percent(change.before)} to {percent(change.after)} on "
        f"{counted(change.problems, 'problem')} ({points(change.gain)} points, 95% interval {interval(change)})"
    )


def _cause(summary: Summary) -> str:
    """What a change is put down to."""
    judges = (who for who, found in reviewers(summary).items() if found.judged_share)
    who = "the oracle" if summary.used_gold else " and ".join(judges)
    if summary.escalated:
        return f"{'sampling and ' * bool(summary.sampling)}escalating what {who or 'the vote'} doubted"
    if summary.sampling:
        return f"sampling with {who}" if who else "voting among samples"
    return who or "revising"


def _vote(summary: Summary) -> str:
    """What sampling alone gave, so that its gain is not taken for that of a critic or a stronger model."""
    sampling = summary.sampling
    more = summary.revised or any(found.judged_share for found in reviewers(summary).values())
    if not (summary.compared and more and sampling and sampling.problems == summary.change.problems):
        return ""
    return f"; a plain vote of the same samples gives {percent(sampling.vote)}"


def _no_change(summary: Summary) -> str:
    critic, change = summary.critic, summary.change
    right = f"{percent(change.after)} of {counted(change.problems, 'problem')} are right"
    if summary.sampling and summary.sampling.samples > 1:
        return f"{'the critic' if critic else 'a vote'} chose among samples, and nothing was revised: {right}"
    if not (who := " and ".join(reviewers(summary))):
        return f"no critic took part: {right}"
    if critic and not critic.judged_share and not summary.person:
        return f"the critic abstained on every draft, and nothing was revised: {right}"
    sentence = f"{who} only reviewed, and nothing was revised: {right}"
    if critic and (critic.abstained or critic.auroc is not None):
        ranking = "" if critic.auroc is None else f" with an AUROC of {decimal(critic.auroc)}"
        sentence += f", and the critic judged {percent(critic.judged_share)} of the drafts{ranking}"
    return sentence


def _cost(summary: Summary) -> str:
    if not (cost := summary.cost):
        return ""
    calls = counted(cost["generator_calls"] + cost["paid_critic_calls"], "model call")
    price = "" if cost["dollars"] is None else f" ({dollars(cost['dollars'])})"
    return f", at a cost of {calls}{price} a problem"
