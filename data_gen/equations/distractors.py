"""Add an irrelevant quantity to a solved problem, so that its equation no longer uses every number in order."""

import re
from random import Random

from data_gen.arithmetic.numbers import find_numbers

_THINGS = (
    "lamps buttons kites spoons ribbons candles postcards magnets whistles napkins puzzles towels badges brushes "
    "ladders mittens plums onions muffins walnuts lemons notebooks envelopes baskets drums helmets vases maps"
)
_ASIDES = (
    "{name} also has {number} {things}.",
    "{name} saw {number} {things} at a shop.",
    "{name} is {number} years old.",
    "A neighbor owns {number} {things}.",
    "There are {number} {things} in a drawer.",
    "The nearest town is {number} miles away.",
)
_SENTENCE = re.compile(r"[A-Z][^?!]*?[.](?= [A-Z])")
_NAME = re.compile(r"\b([A-Z][a-z]+) (?:has|had|bought|made|found|picked|needs|wants)\b")
_NOT_NAMES = frozenset({"He", "She", "They", "We", "You", "It", "There", "Each", "Who"})


def add_distractor(text: str, rng: Random) -> tuple[str, int] | None:
    """The text with one more number, and that number's index; None if there is no safe place for it."""
    sentences = list(_SENTENCE.finditer(text))
    unused = [thing for thing in _THINGS.split() if thing[:-2] not in text.lower()]
    if not sentences or not unused:
        return None
    taken = {number.value for number in find_numbers(text)}
    number, things = rng.choice([n for n in range(2, 100 + len(taken)) if n not in taken]), rng.choice(unused)
    asked = re.findall(r"[Hh]ow many (?:more )?([a-z]+s)\b", text)
    twins = [
        (sentence.end(), re.sub(rf"\d[\d,.]* (more )?{asked[-1]}\b", f"{number} {things}", sentence[0]))
        for sentence in sentences
        if asked and len(find_numbers(sentence[0])) == 1 and re.search(rf"\d {asked[-1]}\b(?! of)", sentence[0])
    ]
    if twins and rng.random() < 0.8:
        at, aside = rng.choice(twins)
    else:
        name = next((name for name in _NAME.findall(text) if name not in _NOT_NAMES), None)
        pattern = rng.choice([aside for aside in _ASIDES if name or "{name}" not in aside])
        at, aside = rng.choice(sentences).end(), pattern.format(name=name, number=number, things=things)
    return f"{text[:at]} {aside}{text[at:]}", len(find_numbers(text[:at]))
