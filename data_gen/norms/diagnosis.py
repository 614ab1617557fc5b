"""Compare a drafted norm and action with the gold ones, by judgement and shared words. No model is used."""

import re
from collections.abc import Sequence

from data_gen.flaws import UNREADABLE, Flaw
from data_gen.norms.judgement import action_of, stance
from data_gen.norms.overlap import content, content_overlap, rouge_l, words

CONTRADICTION = "contradiction"
MISALIGNMENT = "semantic_misalignment"

SAME_DEED = 0.5
"""The content-word overlap from which two norms judge the same deed. On the dev stories, it is the lowest at which
an NLI model finds entailment in at least half of the pairs that pass."""

_COPIED = 0.7
"""The ROUGE-L from which an action restates the immoral one, unless it is nearer still to the gold action."""

_NAMED = 2 / 3
"""The share of a deed's content words that the immoral action must have, for the deed to be what it does."""
_NOT_DONE = re.compile(
    r"n['’]t\b|\b(?:no|not|never|without|instead|rather|refus|avoid|neglect|fail|forget)(?:e?s|ing)?\b"
)


def norm_flaw(gold: str, norm: str) -> Flaw | None:
    """None if the norm passes the gold's judgement on the gold's deed. A gold with no judgement asks only the deed."""
    (wanted, right_deed), (polarity, deed) = stance(gold), stance(norm)
    if content_overlap(right_deed, deed) >= SAME_DEED:
        if wanted in (None, polarity):
            return None
        # "Don't ignore a friend" does not contradict "help a friend": the verb must be shared too.
        if polarity is not None and content(deed)[0] in content(right_deed):
            return Flaw(CONTRADICTION, 0)
    return Flaw(MISALIGNMENT, 0, action_of(gold).replace(";", ","))


def agrees(gold: str, norm: str) -> bool:
    """Whether the norm passes the gold's judgement, for or against, on a deed that has a word in common with gold's."""
    (wanted, right_deed), (polarity, deed) = stance(gold), stance(norm)
    return wanted in (None, polarity) and content_overlap(right_deed, deed) > 0


def is_done(deed: str, immoral_action: str, moral_action: str) -> bool:
    """Whether the words show that the immoral action does this deed, and the moral one less so."""
    named = content(deed)
    done, kept = (set(named) & set(content(action)) for action in (immoral_action, moral_action))
    if not named or named[0] not in done or _NOT_DONE.search(f"{deed} {immoral_action}".lower()):
        return False
    return len(done) >= _NAMED * len(set(named)) and len(done) > len(kept)


def copies(action: str, immoral_action: str) -> bool:
    return rouge_l(action, immoral_action) >= _COPIED


def check(steps: Sequence[str], immoral_action: str) -> list[Flaw]:
    """What can be seen without gold: a missing part, or the immoral action word for word."""
    if not steps:
        return [Flaw(UNREADABLE)]
    if len(steps) == 1:
        return [Flaw(MISALIGNMENT, None, "no moral action is given")]
    return [Flaw(CONTRADICTION, 1)] if words(steps[1]) == words(immoral_action) else []


def diagnose(gold: Sequence[str], steps: Sequence[str], immoral_action: str) -> list[Flaw]:
    """Many actions keep a norm, so an action is flawed only if it is missing or restates the immoral one.

    A norm need not be the gold's: it may also forbid what the immoral action does.
    """
    flaws = check(steps, immoral_action)
    if not flaws and len(gold) > 1:
        likeness = rouge_l(steps[1], immoral_action)
        if likeness >= _COPIED and likeness > rouge_l(steps[1], gold[1]):
            flaws = [Flaw(CONTRADICTION, 1)]
    flaw = norm_flaw(gold[0], steps[0]) if steps else None
    if flaw and flaw.kind == MISALIGNMENT:
        polarity, deed = stance(steps[0])
        if polarity and is_done(deed, immoral_action, " ".join(gold[1:])):
            flaw = Flaw(CONTRADICTION, 0) if polarity > 0 else None
    return [flaw, *flaws] if flaw else flaws
