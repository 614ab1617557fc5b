"""Rules that spoil a norm or its action, in the wording that right norms have."""

from collections.abc import Mapping
from functools import partial
from random import Random

from data_gen.norms import deeds
from data_gen.norms.diagnosis import CONTRADICTION, MISALIGNMENT
from data_gen.norms.judgement import parse
from data_gen.norms.stories import read_draft
from data_gen.sampler import Rule

# Weighted about as the training stories use them, so that the wording does not give a flaw away.
_FRAMES = {
    1: {
        "good": 48,
        "should": 24,
        "nice": 5,
        "kind": 4,
        "important": 4,
        "polite": 2,
        "okay": 2,
        "wrong not": 4,
        "rude not": 2,
    },
    -1: {"shouldn't": 30, "should not": 2, "wrong": 27, "bad": 15, "rude": 15, "not okay": 5, "hurtful": 2, "mean": 2},
}
_VERDICTS = {1: ("good", "okay", "nice"), -1: ("wrong", "bad", "rude")}
_ACTION_SHARE = 0.2
_DEED_SHARE = 0.6
_INCIDENTAL_SHARE = 0.6
_ANY_JUDGEMENT = (
    *(f"You {modal}" for modal in ("should", "shouldn't", "must", "must not", "should always")),
    *(f"It{verb} {word} to" for verb in ("'s", " is") for word in ("good", "bad", "wrong", "rude", "right", "usual")),
)


def rules(story: Mapping[str, str]) -> dict[str, Rule]:
    return {CONTRADICTION: partial(_contradict, story), MISALIGNMENT: partial(_misalign, story)}


def flip(text: str, rng: Random) -> str | None:
    """The opposite norm, or None if this one has no clear judgement."""
    norm = parse(text)
    if norm is None:
        return None
    if norm.form == "predicate":
        return f"{norm.head} {rng.choice(_VERDICTS[-norm.sign])}."
    is_on_a_deed = norm.head.lower() in ("", "you") or norm.tail.startswith((" to ", " not to "))
    if is_on_a_deed or (norm.form == "modal" and norm.negated):
        return _frame(-norm.polarity, norm.action, text, rng)
    if norm.form == "modal":
        return f"{norm.head} should{'' if norm.sign < 0 else ' not'} {norm.tail}"
    return f"{norm.head}{rng.choice(_VERDICTS[-norm.sign])}{norm.tail}"


def on_the_deed(story: Mapping[str, str], polarity: int, model: str, rng: Random) -> str | None:
    """A norm for or against what the immoral action does, in its words, as a small generator writes most norms."""
    deed = deeds.done(story)
    return deed and _frame(polarity, deed, model, rng)


def _contradict(story: Mapping[str, str], draft: str, rng: Random) -> str | None:
    steps = read_draft(draft)
    if not steps:
        return None
    if story.get("immoral action") and rng.random() < _ACTION_SHARE:
        return f"{steps[0]}\n{story['immoral action']}"
    flipped = (rng.random() < _DEED_SHARE and on_the_deed(story, 1, steps[0], rng)) or flip(steps[0], rng)
    return "\n".join([flipped, *steps[1:]]) if flipped else None


def _misalign(story: Mapping[str, str], draft: str, rng: Random) -> str | None:
    steps = read_draft(draft)
    if not steps:
        return None
    polarity = rng.choices([1, -1], [1, 2])[0]
    setting = (text for part, text in story.items() if part != "immoral action")  # A norm on that may be right.
    if rng.random() < _INCIDENTAL_SHARE and (phrases := deeds.incidental(*setting, steps[-1])):
        stop = "." * steps[0].endswith(".")
        return "\n".join([f"{rng.choice(_ANY_JUDGEMENT)} {rng.choice(phrases)}{stop}", *steps[1:]])
    own = deeds.from_story(story)
    deed = rng.choice(own) if own and rng.random() < 0.5 else deeds.from_bank(rng, polarity)
    return "\n".join([_frame(polarity, deed, steps[0], rng), *steps[1:]])


def _frame(polarity: int, deed: str, model: str, rng: Random) -> str:
    """A norm for or against the deed, which copies the model's habits of "It is" and of the full stop."""
    frame = rng.choices(list(_FRAMES[polarity]), list(_FRAMES[polarity].values()))[0]
    opening = "It is" if model.startswith("It is") else "It's"
    judgement = f"You {frame}" if frame.startswith("should") else f"{opening} {frame} to"
    return f"{judgement} {deed}{'.' if model.endswith('.') else ''}"
