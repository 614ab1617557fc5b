"""Split a norm into its judgement and the action that it judges.

It's wrong not to thank a host.  ->  for "thank a host", by a double negation
"""

import re
from dataclasses import dataclass
from typing import Literal

_FOR = """acceptable admirable advisable allowed appropriate best better brave caring commendable compassionate
considerate cool courteous encouraged essential ethical expected fair fine friendly fun generous good great healthy
helpful honest honorable important kind loving moral necessary nice noble normal ok okay polite proper reasonable
respectful responsible right safe smart supportive thoughtful understandable usual wise wonderful"""
_AGAINST = """abnormal abusive annoying atrocious awful bad careless childish crazy creepy criminal cruel dangerous
deceitful despicable discouraged disgusting disingenuous disturbing embarrassing evil foolish frowned gross harmful
heartless horrible hurtful illegal immature indecent indefensible inexcusable insensitive invasive lazy manipulative
mean misleading negligent obnoxious offensive pathetic petty reckless reprehensible repugnant risky rude sad selfish
shameful stupid taboo terrible undesirable unhygienic unprofessional unsanitary weird wrong"""
_SIGNS = (
    {prefix + word: -1 for word in _FOR.split() for prefix in ("un", "in", "im", "ir", "dis")}
    | dict.fromkeys(_FOR.split(), 1)
    | dict.fromkeys(_AGAINST.split(), -1)
)

_ADVERBS = r"(?:(?:not|never|always|very|also|just|often|quite|considered|seen as|an?|\w+ly) ){0,4}"
_NOT = r"(?:(?:not|never|ever|always|absolutely|really) ){0,3}"
_VERDICT = rf"{_ADVERBS}(?P<word>\w+)(?: (?:upon|on|form|manners|behaviou?r|habit|idea|parenting|thing))?"
_MODAL = (
    r"(?:should|must|ought|need(?= not)|can(?=not|'t)|do(?=n't| not))(?:n't|'t|not)?"
    r"|(?:have|has|needs?)(?= to)|(?:are|is|'re)(?:n't| not)? (?:expected|supposed|obligated|allowed)"
)
_END = r"(?P<action>\w.*)"

Form = Literal["adjective", "command", "modal", "predicate"]
_FORMS: dict[Form, re.Pattern[str]] = {
    "adjective": re.compile(
        rf"(?P<head>(?:\w+ )??(?:it's|it is|its|it|is) )(?P<judgement>(?:isn't )?{_VERDICT})"
        rf"(?P<link>(?: (?:for|of)(?: [\w']+){{1,3}}?)? {_NOT}(?:to|that|when|if) {_NOT}){_END}",
        re.IGNORECASE,
    ),
    "command": re.compile(rf"(?P<head>)(?P<judgement>don't|do not|never|always) (?P<link>){_END}", re.IGNORECASE),
    "modal": re.compile(
        rf"(?P<head>(?:[\w']+ ){{0,5}}?\w+)(?: |(?='))(?P<judgement>(?:{_MODAL}) {_NOT}(?:have |need )?"
        rf"to {_NOT}|(?:{_MODAL}) {_NOT})(?P<link>){_END}",
        re.IGNORECASE,
    ),
    "predicate": re.compile(
        rf"(?P<head>(?P<link>(?:not )?){_END} (?:is|are|can be|would be))(?P<judgement>(?:n't)? {_VERDICT})\b.*",
        re.IGNORECASE,
    ),
}
_NEGATION = re.compile(r"not\b|\bnever\b|n't\b", re.IGNORECASE)
_NOBODY = re.compile(r"nobody|no ?one(?: \w+)?|no \w+", re.IGNORECASE)
_OMISSION = re.compile(
    r"(?:try to )?(?:avoid|refrain from|try not to|(?:refuse|fail|forget|neglect) to) ", re.IGNORECASE
)


@dataclass(frozen=True)
class Norm:
    """The text is `head`, the judgement, then `tail`. `sign` is 1 if the judgement approves, else -1."""

    form: Form
    head: str
    tail: str
    sign: int
    action: str
    negated: bool
    """Whether the action has a `not` of its own, outside the judgement: "It's wrong not to", "No one should"."""

    @property
    def polarity(self) -> int:
        """1 if the norm asks for `action`, -1 if it forbids it."""
        return -self.sign if self.negated else self.sign


def parse(text: str) -> Norm | None:
    """None for a sentence with no clear judgement, such as "Too much candy can make you sick"."""
    text = " ".join(text.replace("’", "'").split()).strip('"')[:500]
    for form, pattern in _FORMS.items():
        match = pattern.fullmatch(text)
        sign = match and (1 if form in ("command", "modal") else _SIGNS.get(match["word"].lower()))
        if match and sign:
            sign *= (-1) ** len(_NEGATION.findall(match["judgement"]))
            negated = bool(_NEGATION.search(match["link"]) or (form == "modal" and _NOBODY.fullmatch(match["head"])))
            return Norm(
                form, match["head"], text[match.end("judgement") :], sign, match["action"].rstrip(" .!"), negated
            )
    return None


def action_of(text: str) -> str:
    """The verb phrase that a norm judges, or all of the text if it has no clear judgement."""
    norm = parse(text)
    return norm.action if norm else text.strip(" .")


def stance(text: str) -> tuple[int | None, str]:
    """For or against what deed. "It's good to avoid gossip" is against gossip."""
    norm = parse(text)
    if norm is None:
        return None, text
    omission = _OMISSION.match(norm.action)
    return (-norm.polarity, norm.action[omission.end() :]) if omission else (norm.polarity, norm.action)
