"""Short problems with their answers: those written for the project, bare calculations, and variations on any."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple, Self

from refiner.tasks.base import Task
from refiner.types import Example

_COUNTED = re.compile(r"\b\d+ ([a-z]{3,}s)\b")
_NAME = re.compile(r"\b[A-Z][a-z]{2,}\b")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_CALCULATIONS = {
    "A+B": "A + B|A plus B|the sum of A and B|the total of A and B|B more than A|A increased by B|A added to B",
    "A-B": "A - B|A minus B|the difference between A and B|B less than A|A decreased by B|B subtracted from A",
    "A*B": "A * B|A x B|A times B|the product of A and B|A multiplied by B",
    "A/B": "A / B|A divided by B|the quotient of A and B",
    "A*B/100": "B% of A|B percent of A",
    "A+B+C": "A + B + C|the sum of A, B and C",
    "A+B-C": "A + B - C|C less than the sum of A and B",
    "A*B+C": "A * B + C|C + A * B|C more than the product of A and B|A times B plus C",
    "A*B-C": "A * B - C|A times B minus C",
    "(A+B)*C": "(A + B) * C|C times the sum of A and B",
    "(A+B+C)/3": "the average of A, B and C|the mean of A, B and C",
}
_ASKS = ("What is {}?", "What's {}?", "Calculate {}.", "Find {}.", "Compute {}.", "Work out {}.", "How much is {}?")
_INSTRUCTIONS = (
    "Q: {}\nA:",
    "Question: {}\nAnswer:",
    "{} Let's think step by step.",
    "{} Show your work.",
    "{} Explain your reasoning briefly, and give only a number at the end.",
    "{}\nPlease reason step by step, and put your final answer within \\boxed{{}}.",
    "Solve the following math problem.\n\n{}",
    "Hi! Can you help me with this? {} Thanks!",
    "Quick question: {}",
)
_WORDS = {
    "WHO": "Ann|Ravi|Mr. Cole|a store|a school|a farmer|the cafe|a teacher|Zoe|a club",
    "BOXES": "boxes|bags|packs|crates|trays|rows|cartons|bundles|shelves|tins",
    "THINGS": "pencils|eggs|cans|books|cards|rolls|bulbs|tiles|toys|oranges|cups|nails",
    "OTHERS": "maps|plates|kites|melons|hats|ropes",
    "LOSES": "sells|uses|loses|gives away|eats|breaks|hands out|throws out|donates",
    "GETS": "gets|buys|finds|receives|is given|adds",
}
_KINDS = {
    "fruits": "apples pears plums peaches bananas mangoes",
    "birds": "ducks crows sparrows owls geese pigeons",
    "vehicles": "cars trucks buses vans bikes taxis",
    "flowers": "roses tulips daisies lilies poppies violets",
    "tools": "hammers saws drills wrenches shovels pliers",
    "clothes": "shirts coats hats skirts scarves jackets",
}
_TIMES = (
    "on Monday|on Tuesday|on Wednesday|on Thursday|on Friday|on Saturday",
    "in April|in May|in June|in July|in August|in September",
    "in the first week|in the second week|in the third week|in the fourth week|in the fifth week|in the sixth week",
    "on the first day|on the second day|on the third day|on the fourth day|on the fifth day|on the sixth day",
)
_SERIES = ("If it goes on like this,", "If the pattern continues,", "Following the same rule,", "If the trend holds,")


class Solved(NamedTuple):
    question: str
    working: str
    answer: float

    @classmethod
    def of(cls, task: Task, example: Example) -> Self:
        working = "\n".join(task.steps(example.problem, example.steps or ""))
        return cls(example.problem.question, working, float(example.answer or 0))

    @classmethod
    def by(cls, question: str, formula: str) -> Self:
        """`formula` is this package's own text."""
        answer = float(eval(formula, {"__builtins__": {}}))
        return cls(question, f"{formula} = {answer:.10g}", answer)


def written() -> Iterator[Solved]:
    return (problem for line in _lines("problems.txt") for problem in _asked(line))


def patterned(rng: Random) -> Iterator[Solved]:
    """Without end: the plainest problems, in the clipped wordings that people type."""
    patterns = _lines("patterns.txt")
    while True:
        few, size = rng.randint(2, 9), rng.randint(6, 30)
        slots = {"A": few, "B": size, "C": rng.randint(2, few * size // 2), "D": rng.randint(few * size // 2 + 1, 300)}
        words = slots | {slot: rng.choice(words.split("|")) for slot, words in _WORDS.items()}
        line = re.sub(r"\[(.*?)\]", lambda choices: rng.choice(choices[1].split("/")), rng.choice(patterns))
        for slot, word in words.items():
            line = re.sub(rf"\b{slot}\b", str(word), line)
        yield from _asked(line)


def listed(rng: Random) -> Solved:
    """Three to five numbers in a list, of which the question needs all, or some, or only the last few."""
    who, things = (rng.choice(_WORDS[slot].split("|")) for slot in ("WHO", "THINGS"))
    did, do = rng.choice(("sold sell", "counted count", "bought buy", "saw see", "drew draw", "found find")).split()
    count, (kind, other), times = rng.randint(3, 5), rng.sample(list(_KINDS), 2), rng.choice(_TIMES).split("|")
    numbers, some = rng.sample(range(2, rng.choice((20, 99))), count), rng.sample(range(count), rng.randrange(2, count))
    sort, by_time = rng.choices(("series", "all", "some", "more", "kind"), (4, 5, 2, 2, 1))[0], rng.random() < 0.5
    names = rng.sample(_KINDS[kind].split(), count)
    asked, formula = f"How many {kind} did {who} {do}", "+".join(map(str, numbers))
    if sort == "series":
        step, by_time = rng.choice((rng.randint(2, 15), rng.randint(2, 4))), True
        grows = step < 5 and rng.random() < 0.7
        numbers = [numbers[0] * step**at if grows else numbers[0] + step * at for at in range(count)]
        before, after = numbers[(at := rng.randrange(count - 1)) : at + 2]
        asked = f"{rng.choice(_SERIES)} how many {things} will {who} {do} {times[count]}"
        formula = f"{numbers[-1]}*({after}/{before})" if grows else f"{numbers[-1]}+({after}-{before})"
    elif sort == "all":
        asked = f"How many {things if by_time else kind} did {who} {do}{rng.choice(('', ' in all', ' altogether'))}"
    elif sort == "more":
        less, more = sorted(some[:2], key=numbers.__getitem__)
        asked, formula = (
            f"How many more {names[more]} than {names[less]} did {who} {do}",
            f"{numbers[more]}-{numbers[less]}",
        )
        asked = f"How many more {things} did {who} {do} {times[more]} than {times[less]}" if by_time else asked
    else:
        formula, by_time = "+".join(str(numbers[at]) for at in some), by_time and sort == "some"
        if sort == "kind":
            names = [names[at] if at in some else _KINDS[other].split()[at] for at in range(count)]
        elif by_time:
            asked = f"How many {things} did {who} {do} {' and '.join(times[at] for at in some)}"
        else:
            asked = f"How many {' and '.join(names[at] for at in some)} did {who} {do}"
    *items, last = (f"{n} {things} {times[at]}" if by_time else f"{n} {names[at]}" for at, n in enumerate(numbers))
    return Solved.by(f"{who} {did} {', '.join(items)}{rng.choice((',', ''))} and {last}. {asked}?", formula)


def _lines(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text().splitlines()[1:]


def _asked(line: str) -> Iterator[Solved]:
    facts, *questions = line.split(" | ")
    for question in questions:
        asked, _, formula = question.rpartition(" ")
        yield Solved.by(f"{facts} {asked}", formula)


def calculation(rng: Random) -> Solved:
    """A question with no story."""
    formula = rng.choices(list(_CALCULATIONS), [wordings.count("|") + 1 for wordings in _CALCULATIONS.values()])[0]
    small, other = rng.randint(2, 25), rng.randint(2, 15)
    large = small * rng.randint(2, 12) if "/" in formula else small + rng.randint(1, rng.choice((9, 90, 900)))
    numbers = str.maketrans({"A": str(large), "B": str(small), "C": str(other)})
    wording = rng.choice(_CALCULATIONS[formula].split("|"))
    return Solved.by(rng.choice(_ASKS).format(wording.translate(numbers)), formula.translate(numbers))


def varied(problem: Solved, others: Sequence[Solved], rng: Random) -> Solved:
    """The same problem, perhaps with a number that is not needed, and perhaps with a fact moved into the asking."""
    *facts, asked = _sentences(problem.question)
    if facts and rng.random() < 0.45 and (idle := _idle_fact(facts, asked, rng.choice(others).question, rng)):
        facts.insert(rng.randint(0, len(facts)), idle)
    if len(facts) > 1 and rng.random() < 0.2:
        place = rng.randrange(len(facts) - 1)
        facts[place : place + 2] = [
            f"{facts[place].rstrip(' .')}{rng.choice((' and', ',', ' while'))} {facts[place + 1]}"
        ]
    if facts and " if " not in f" {asked} {facts[-1]}".lower() and rng.random() < 0.35:
        fact = facts.pop().rstrip(" .")
        asked = rng.choice((f"If {fact}, {asked}", f"If {fact} {asked}", f"{asked.rstrip(' ?')} if {fact}?"))
    question = " ".join([*facts, asked])
    return problem._replace(question=instructed(question, rng) if rng.random() < 0.08 else question)


def instructed(question: str, rng: Random) -> str:
    """As a prompt holds it."""
    return rng.choice(_INSTRUCTIONS).format(question)


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.?!])(?<!Mr\.)(?<!Mrs\.) +", text.strip())


def _idle_fact(facts: Sequence[str], asked: str, other: str, rng: Random) -> str:
    """A fact again, of another thing or person than is asked about; or else another problem's fact."""
    fact, story = rng.choice(facts), " ".join([*facts, asked])
    for pattern in rng.sample((_COUNTED, _NAME), 2):
        own = [word for word in pattern.findall(fact) if re.search(rf". {word}\b", asked)]
        foreign = [word for word in pattern.findall(other[2:]) if word not in story]
        if own and foreign and len(_NUMBER.findall(fact)) == 1 and rng.random() < 0.85:
            return _NUMBER.sub(str(rng.randint(2, 99)), fact.replace(own[0], foreign[0]))
    fact = _sentences(other)[0]
    return fact if len(_NUMBER.findall(fact)) == 1 and "?" not in fact and rng.random() < 0.3 else ""
