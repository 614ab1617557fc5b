"""Random puzzles. Easy: every rule names the subject. Medium: some name its category. Hard: synonyms as well."""

from dataclasses import replace
from random import Random
from typing import Literal

from data_gen.deductions.puzzles import Conditional, Puzzle
from data_gen.deductions.solver import known
from data_gen.deductions.vocabulary import ATTRIBUTES, CATEGORY, MEANING, SUBJECTS, SYNONYMS

Difficulty = Literal["easy", "medium", "hard"]

_RULES = 5


def make_question(rng: Random, difficulty: Difficulty) -> str:
    """The text of a new puzzle. No attribute occurs twice in its rules."""
    name = rng.choice(SUBJECTS)
    subject = name.lower()
    unused = rng.sample(ATTRIBUTES, len(ATTRIBUTES))
    rules = []
    for _ in range(_RULES):
        about = subject if difficulty == "easy" else rng.choice([subject, CATEGORY[subject]])
        conditions = tuple(unused.pop() for _ in range(rng.randint(1, 2)))
        rules.append(Conditional(about, conditions, rng.choice(["and", "or"]), unused.pop()))
    facts = _facts(rules, rng)
    if difficulty == "hard":
        facts = [rng.choice(SYNONYMS[word]) if SYNONYMS[word] and rng.random() < 0.6 else word for word in facts]
    return _question(Puzzle(tuple(rules), name, tuple(facts), article=name == subject), rng)


def harder(puzzle: Puzzle, rng: Random) -> Puzzle:
    """With a fact that no rule asks for changed to one that a rule does, if there is such a fact.

    Few published puzzles use both their facts, and those are the ones that a model gets wrong.
    """
    conditions = [word for rule in puzzle.rules for word in rule.conditions]
    idle = [word for word in puzzle.facts if MEANING.get(word, word) not in conditions]
    unmet = [word for word in conditions if word not in known(puzzle)]
    if not (idle and unmet):
        return puzzle
    old, new = rng.choice(idle), rng.choice(unmet)
    new = rng.choice(SYNONYMS.get(new) or [new]) if old in MEANING else new
    return replace(puzzle, facts=tuple(new if word == old else word for word in puzzle.facts))


def renamed(puzzle: Puzzle, rng: Random) -> str:
    """The text of a puzzle with the same logic: other attributes, another subject, and its rules in another order.

    A word that the vocabulary lacks stays as it is.
    """
    words = dict(zip(ATTRIBUTES, rng.sample(ATTRIBUTES, len(ATTRIBUTES)), strict=True))
    words |= {word: rng.choice(SYNONYMS[words[meant]] or [words[meant]]) for word, meant in MEANING.items()}
    name, article = puzzle.name, puzzle.article
    if puzzle.category and all(rule.about in (puzzle.subject, puzzle.category) for rule in puzzle.rules):
        name = rng.choice(SUBJECTS)
        words |= {puzzle.subject: name.lower(), puzzle.category: CATEGORY[name.lower()]}
        article = name.islower()

    def new(*old: str) -> tuple[str, ...]:
        return tuple(words.get(word, word) for word in old)

    rules = [
        Conditional(new(rule.about)[0], new(*rule.conditions), rule.connective, new(rule.consequent)[0])
        for rule in rng.sample(puzzle.rules, len(puzzle.rules))
    ]
    return _question(Puzzle(tuple(rules), name, new(*puzzle.facts), article), rng)


def _question(puzzle: Puzzle, rng: Random) -> str:
    return " ".join([*(_sentence(puzzle, rule, rng) for rule in puzzle.rules), f"{puzzle.say(puzzle.facts)}."])


def _facts(rules: list[Conditional], rng: Random) -> list[str]:
    """Two attributes. The close calls are common: half an `and`, both halves, a consequent that is already a fact."""
    rule = rng.choices(rules, [2 if len(rule.conditions) > 1 and rule.connective == "and" else 5 for rule in rules])[0]
    first = rng.choice(rule.conditions if rng.random() < 0.96 else ATTRIBUTES)
    pool = rng.choices([ATTRIBUTES, (*rule.conditions, rule.consequent)], weights=[88, 12])[0]
    return rng.sample([first, rng.choice([word for word in pool if word != first])], 2)


def _sentence(puzzle: Puzzle, rule: Conditional, rng: Random) -> str:
    first = second = puzzle.name if rule.about == puzzle.subject else rule.about
    # The published puzzles say "If person is", with no article; a user would not. Both are made.
    if puzzle.article or (rule.about != puzzle.subject and rng.random() < 0.3):
        first, second = f"{'an' if first[0] in 'aeiou' else 'a'} {first}", f"the {second}"
    return f"If {first} is {f' {rule.connective} '.join(rule.conditions)}, then {second} is {rule.consequent}."
