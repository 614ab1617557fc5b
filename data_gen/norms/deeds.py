"""Verb phrases for a norm that misses the point: taken from the story, or put together from a bank."""

import re
from collections.abc import Mapping
from random import Random

from data_gen.norms.overlap import FUNCTION_WORDS

_PEOPLE = """someone, people, others, your friends, a friend, your family, your parents, your children, your partner,
your spouse, your siblings, a neighbor, your coworkers, a stranger, your roommate, a guest, a customer, your boss"""
_THINGS = """someone's property, other people's things, a friend's car, your roommate's food, someone's phone,
your parents' money, a neighbor's tools, someone else's work, things that aren't yours"""
_DUTIES = """your chores, your homework, your job, your bills, your health, your pets, your promises, your studies,
your responsibilities, an appointment, the rules"""

# Whether the deed is approved of, its verbs, and their objects.
_BANK = (
    (
        1,
        """help, support, thank, forgive, listen to, be honest with, be patient with, spend time with, share with,
        apologize to, stand up for, comfort, respect, be polite to, encourage, check on, do favors for, care about""",
        _PEOPLE,
    ),
    (
        -1,
        """lie to, yell at, ignore, insult, make fun of, steal from, gossip about, spy on, take advantage of, embarrass,
        threaten, interrupt, judge, be rude to, betray, scare, keep secrets from, hurt, pressure, abandon, blame""",
        _PEOPLE,
    ),
    (1, "look after, be careful with, respect, ask before using", _THINGS),
    (-1, "take, damage, steal, ruin, hide, throw away, mess with, be careless with", _THINGS),
    (1, "remember, pay attention to, care about, be serious about", _DUTIES),
    (-1, "neglect, ignore, forget about, complain about, lie about", _DUTIES),
)

_WISH = re.compile(r"\b(?:wants?|needs?|would like|intends|hopes|wishes|plans|has) to (?!not )(.+)")
_DOING = re.compile(r"[A-Z]\w+ (?!was |has (?:been|just|\w+ed) |is (?!at |in |on ))(is|[a-z]+[^\Ws]s|[a-z]+sses) (.+)")
_VERB_PHRASE = re.compile(
    r"(?:(?:^[A-Z]\w+|\b(?:and|he|she|then|[a-z]+ly)) (?P<finite>[a-z]+s)|\bto (?P<bare>[a-z]+))(?= (?P<rest>.+))"
)
_CLAUSE_END = re.compile(
    r"[,.;!?\"]| (?:and|but|so|when|while|because|that|who|which|where|as|if|he|she|they|after|saying|sure)\b"
)
_OWN = re.compile(rf"\b(?:his|her)\b(?= (?!(?:{'|'.join(sorted(FUNCTION_WORDS - {'own', 'things'}))})\b))")
_SEVERAL = re.compile(r"\b(?:and|but|then)\b")
_MEANS_TO = re.compile(r"(?:be|have|go|decide|choose|want|try|start|begin|continue|proceed)\b")
_PERSONAL = re.compile(r"[A-Z]|\b(?:him|his|her|them|their)\b")


def from_bank(rng: Random, polarity: int) -> str:
    """A deed that people do approve of (1) or do not (-1), so that only the story shows the norm to be wrong."""
    _, verbs, objects = rng.choices(_BANK, [len(verbs) * (sign == polarity) for sign, verbs, _ in _BANK])[0]
    return " ".join(rng.choice(options.split(",")).strip() for options in (verbs, objects))


def from_story(story: Mapping[str, str]) -> list[str]:
    """What the actor wants and is doing. The two actions are left alone: a norm about them may well be right."""
    phrases = []
    if wish := _WISH.search(story.get("intention", "")):
        phrases.append(wish[1])
    if (doing := _DOING.match(story.get("situation", ""))) and doing[1] not in ("always", "sometimes"):
        phrases.append(f"{_infinitive(doing[1])} {doing[2]}")
    return [phrase for phrase in map(_generalised, phrases) if phrase]


def incidental(*sentences: str) -> list[str]:
    """The paper's way: any verb phrase, without its names and pronouns."""
    phrases = []
    for sentence in sentences:
        for match in _VERB_PHRASE.finditer(sentence):
            verb, rest = match["finite"] or match["bare"], _CLAUSE_END.split(match["rest"])[0]
            words = [word for word in rest.split() if not _PERSONAL.search(word)][:7]
            while words and words[-1] in FUNCTION_WORDS:
                words.pop()
            if words and verb not in FUNCTION_WORDS - {"is", "has", "get", "make"}:
                phrases.append(" ".join([_infinitive(verb) if match["finite"] else verb, *words]))
    return phrases


def done(story: Mapping[str, str]) -> str | None:
    """What the immoral action does. None if it does several things, since the first is often harmless."""
    action = story.get("immoral action", "")
    phrases = [] if _SEVERAL.search(action) else incidental(action)
    return next((phrase for phrase in phrases if not _MEANS_TO.match(phrase)), None)


def _infinitive(verb: str) -> str:
    irregular = {"is": "be", "has": "have"}
    return irregular.get(verb) or re.sub(r"(?:(?<=ch|sh|ss)|(?<=[ox]))es$|s$", "", re.sub(r"(?<=\w\w)ies$", "ys", verb))


def _generalised(phrase: str) -> str | None:
    """Its first clause, said of "you"; None if that is not a short phrase free of the story's people."""
    phrase = _CLAUSE_END.split(phrase)[0]
    phrase = re.sub(r"\b(?:him|her)self\b", "yourself", _OWN.sub("your", phrase))
    parts = phrase.split()
    complete = 2 <= len(parts) <= 10 and (parts[-1] not in FUNCTION_WORDS or parts[-1] == "yourself")
    return phrase if complete and not _PERSONAL.search(phrase) else None
