"""A story under construction, and its rendering to text.

Prose is written with three kinds of markup: `[a|b]` picks a wording, `<3>` is a stated number, and `@0s@` mentions
an actor, who gets a name or a pronoun only once the order of the sentences is known.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import TypeVar

from .quantities import Quantity, is_whole
from .vocabulary import FEMALE, FILLERS, MALE, RELATIVES

T = TypeVar("T")
CHOICE = re.compile(r"\[([^\[\]]*)\]")
NUMBER = re.compile(r"(\$?)<(\d+)>")
MENTION = re.compile(r"@(\d+)(\w)@")
GENDERED = set(RELATIVES["m"]) ^ set(RELATIVES["f"])
PRONOUNS = {"m": ("he", "him", "his"), "f": ("she", "her", "her"), "n": ("it", "it", "its")}


@dataclass(frozen=True)
class Actor:
    """Formats as a subject, with `:o` as an object or with `:p` as a possessive, by name or by pronoun.

    `:n` always gives the name, `:h` the subject pronoun and `:r` the possessive pronoun.
    """

    index: int
    name: str
    gender: str

    def __format__(self, case: str) -> str:
        if case in ("h", "r"):
            return PRONOUNS[self.gender][0 if case == "h" else 2]
        return f"@{self.index}{case or 's'}@"

    def resembles(self, other: Actor) -> bool:
        """Whether a pronoun could mean either. Only a name or a word such as `sister` reveals a gender."""
        if "n" in (self.gender, other.gender):
            return self.gender == other.gender
        hidden = any(" " in each.name and each.name.split()[-1] not in GENDERED for each in (self, other))
        return hidden or self.gender == other.gender


@dataclass(frozen=True)
class Question:
    text: str
    answer: Quantity
    weight: float
    kind: str = ""
    """Where it is not its story's."""


class Scene:
    """The facts of a story and every question that they answer."""

    def __init__(self, rng: Random, *, simple: bool, most_steps: int = 3) -> None:
        self.most_steps = 2 if simple else most_steps
        self.rng = rng
        self.simple = simple
        self.values: list[float | Fraction] = []
        self.actors: list[Actor] = []
        self.facts: list[str] = []
        self.questions: list[Question] = []
        self.scale = rng.choice((12, 20, 20, 40, 60, 99, 99, 500))
        self.decimals = rng.random() < 0.4  # applies to measures and money only

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        return self.rng.choice(options)

    def several(self, options: Sequence[T], count: int) -> list[T]:
        return self.rng.sample(options, min(count, len(options)))

    def word(self, markup: str) -> str:
        """Settle every `[a|b]` choice, innermost first."""
        while "[" in markup:
            markup = CHOICE.sub(lambda match: self.pick(match[1].split("|")), markup)
        return markup

    def amount(self, divisible: bool = False, high: int | None = None, low: int = 2) -> float:
        value = self.rng.randint(low, high or self.scale)
        if divisible and self.decimals:
            return value + self.pick((0.5, 0.25, 0.75, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 0.9, 0.35, 0.95, 0))
        return value

    def state(self, value: float) -> Quantity:
        """Register a number for use in the text."""
        self.values.append(round(value, 4))
        return Quantity(round(value, 4), f"<{len(self.values) - 1}>")

    def fraction(self, value: Fraction) -> Quantity:
        """As `state`, for a number that is written `2/3`."""
        self.values.append(value)
        return Quantity(float(value), f"<{len(self.values) - 1}>")

    def number(self, divisible: bool = False, high: int | None = None, low: int = 2) -> Quantity:
        return self.state(self.amount(divisible, high, low))

    def actor(self, roles: Sequence[str] = ()) -> Actor:
        """A new character, sometimes in one of `roles`; a role that starts with `*` is not a person."""
        gender = self.pick("mf")
        name = self.pick(MALE if gender == "m" else FEMALE)
        if roles and self.chance(0.25):
            role = self.pick(roles)
            name, gender = f"the {role.lstrip('*')}", "n" if role[0] == "*" else gender
        elif len(self.actors) == 1 and self.actors[0].name[0].isupper() and self.chance(0.15):
            name = f"{self.actors[0]:p} {self.pick(RELATIVES[gender])}"
        if any(name == other.name for other in self.actors):
            return self.actor()
        self.actors.append(Actor(len(self.actors), name, gender))
        return self.actors[-1]

    def tell(self, *facts: str, shuffle: float = 0) -> None:
        self.facts += self.several(facts, len(facts)) if self.chance(shuffle) else facts

    def aside(self, fact: str) -> None:
        """Put a fact that depends on no other at any position."""
        self.facts.insert(self.rng.randint(0, len(self.facts)), fact)

    def distracts(self, probability: float = 0.3) -> bool:
        return self.chance(probability / 2 if self.simple else probability)

    def ask(self, text: str, answer: Quantity, weight: float = 1, *, divisible: bool = False, kind: str = "") -> None:
        """Offer a question, unless its answer is trivial, not positive, or an unsuitable fraction."""
        neat = is_whole(answer.value * 1000) if divisible else answer.exact and is_whole(answer.value)
        if neat and answer.positive and 1 <= answer.steps <= self.most_steps:
            self.questions.append(Question(text, answer, weight, kind))

    def render(self, questions: list[Question]) -> list[tuple[str, str]]:
        """The text and equation for each question, all on the same wording of the facts."""
        layout = self.rng.random()
        facts = [self.word(fact).strip() for fact in self.facts]
        if not self.simple and self.chance(0.07):
            filler = self.pick(FILLERS)
            if "#" not in filler or (self.actors and self.actors[0].gender != "n" and "@0" in facts[0]):
                facts.insert(0, filler.replace("#", "@0s@"))
        condition = ""
        if layout < 0.2 and self._is_plain(facts[-1]) and len(facts) > 1 and "<" in facts[-1]:
            condition = facts.pop()
        elif layout < 0.26 and len(facts) == 2 and all("<" in fact and self._is_plain(fact) for fact in facts):
            condition, facts = " and ".join(facts), []
        body = self._paragraph(facts)
        trailing = self.chance(0.3 if facts else 0.6)
        pronoun_draws = [self.rng.random() for _ in range(16)]
        rendered = []
        for question in questions:
            asked = self.word(question.text)
            if condition and not re.search(r"\bif\b", asked):
                asked = f"{asked} if {condition}" if trailing else f"if {condition}, {asked}"
            elif condition:
                asked = f"{condition}. {asked}"
            text = self._name_actors(f"{body}{asked}?", pronoun_draws)
            rendered.append(self._write_numbers(text, question.answer.formula))
        return rendered

    @staticmethod
    def _is_plain(clause: str) -> bool:
        return not re.search(
            r"[,.]|^(then|later|next|but|after|so|now|finally|afterwards|today|from)\b|\bsome\b", clause
        )

    def _paragraph(self, facts: list[str]) -> str:
        text, joined = "", True
        for previous, fact in zip(["", *facts], facts, strict=False):
            joinable = all("<" in each and self._is_plain(each) and " and " not in each for each in (previous, fact))
            joined = not joined and joinable and self.chance(0.25)
            text = f"{text[:-2]} and {fact}. " if joined else f"{text}{fact}. "
        return text

    def _name_actors(self, text: str, draws: list[float]) -> str:
        mentioned: list[Actor] = []

        def mention(match: re.Match[str]) -> str:
            actor, case = self.actors[int(match[1])], match[2]
            rivals = any(other != actor and other.resembles(actor) for other in mentioned[-3:])
            clear = actor in mentioned[-2:] and not rivals and case != "n"
            if clear and draws[len(mentioned) % len(draws)] < (0.8 if mentioned[-1] == actor else 0.25):
                mentioned.append(actor)
                return PRONOUNS[actor.gender]["sop".index(case)]
            name = MENTION.sub(mention, actor.name)
            if name.startswith("the ") and actor not in mentioned and draws[-1] < 0.6:
                name = ("an " if name[4] in "aeiou" else "a ") + name[4:]
            mentioned.append(actor)
            return f"{name}'s" if case == "p" else name

        return MENTION.sub(mention, text)

    def _write_numbers(self, text: str, formula: str) -> tuple[str, str]:
        order = [int(index) for _, index in NUMBER.findall(text)]

        def digits(match: re.Match[str]) -> str:
            value = self.values[int(match[2])]
            if isinstance(value, Fraction):
                return str(value)
            if is_whole(value):
                return f"{match[1]}{round(value):,}"
            is_money = match[1] or match.string.startswith(" dollars", match.end())
            return f"{match[1]}{value:,.2f}" if is_money else f"{value:,}"

        text = " ".join(NUMBER.sub(digits, text).split())
        text = re.sub(r" in in (all|total)\b", " in altogether", text)
        text = re.sub(r" ([,.?])", r"\1", text)
        text = re.sub(r"(^|[.?] )([a-z])", lambda match: match[1] + match[2].upper(), text)
        return text, NUMBER.sub(lambda match: f"number{order.index(int(match[2]))}", formula)
