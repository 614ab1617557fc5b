"""Which answers a short problem leads one to expect, whatever the draft's style.

A small network reads the question alone, and gives a chance to each short formula over its numbers, and to none.
"""

import re
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from data_gen.arithmetic.tokens import Memo
from data_gen.flow import Flow, Sentence, Value
from data_gen.flow.values import Token
from refiner.scorers.builtin.arrays import Array, Numpy, Runs, one_hot, stacked
from refiner.scorers.builtin.formulas import MOST_NUMBERS, formulas
from refiner.scorers.builtin.graph import is_beginning
from refiner.scorers.builtin.tokens import Vocabulary, as_topic, asking

WIDTH = 64
LUCK = 0.02
"""The chance of any one answer to a problem that no short formula solves."""
REACH = "solver.reach"
"""Among the weights, the largest problem that is worth solving: its tokens, and some for each operation of the draft.
On a larger one the solver would take long, and count for little."""
TOKENS_AN_OPERATION = 15

_DOUBT = 1e-4
"""Added to every chance, since the solver is too sure of its mistakes."""
_TEMPERED, _USUAL_OPERATIONS = 0.4, 2
"""It is also too sure of a problem's kind. Each further operation of a draft speaks for the long kind."""
_MOST_TOKENS = 80
_REACHES = (1, 2, 1, 4)
"""How far to either side a word looks, in each layer."""
_ROUNDS = 2
_CLAUSES = frozenset({",", "if", "but", "while", "and", "then"})
_FORMS = {"plain": 1, "one": 2, "percent": 3, "multiple": 4}
_FEATURES = {"form": 6, "asks": 2, "place in what is asked": 5, "times that it is used": 4, "opens the problem": 2}
_STEMS = Memo[Token, str](lambda token: re.sub(r"(?<=...)(?:ing|ie?d?|ed?|y)$", "", as_topic(token)))


@dataclass(slots=True)
class Question:
    """Flat tables, a row a token."""

    words: "array[int]"
    features: bytes
    echoes: "array[int]"
    """The next use of the same word, and after the last one the first."""
    clauses: "array[int]"
    """The length of each."""
    asked: int
    """The clause in which the asking begins."""
    places: list[int]
    numbers: list[float]


class Claim(NamedTuple):
    """What a draft says of a short problem."""

    question: Question
    answer: float
    operations: int


class Batch(NamedTuple):
    words: Array
    features: Array
    links: Array
    """For each layer and token: the tokens to its left and right, and its echo."""
    by_clause: Runs
    asked: Array
    """For each clause."""
    places: Array
    by_question: Runs
    """Of the numbers."""
    beside: Array
    """For each number: the one before, and the one after."""
    slots: Array
    """For each question, `MOST_NUMBERS` numbers. The last is repeated to fill them."""
    results: Array
    oddities: Array
    """For each question and formula: whether the result is zero, or a fraction from whole numbers."""
    barred: Array
    """Very low for a formula whose result is negative or missing, else 0."""


def read(sentences: Sequence[Sentence], values: Sequence[Value], vocabulary: Vocabulary) -> Question | None:
    """None if the problem is not short."""
    givens = [value for value in values if value.origin == "given"]
    givens = givens if len(givens) <= MOST_NUMBERS else [value for value in givens if value.form != "one"]
    tokens = [token for sentence in sentences for token in sentence.tokens]
    if not 0 < len(givens) <= MOST_NUMBERS or len(tokens) > _MOST_TOKENS:
        return None
    starts = [0]
    for sentence in sentences:
        starts.append(starts[-1] + len(sentence.tokens))
    sentence_asked, place = asking(sentences)
    begin = min(starts[sentence_asked] + place, len(tokens) - 1)
    end = next(
        (at for at in range(begin, starts[sentence_asked + 1]) if tokens[at] == "if"), starts[sentence_asked + 1]
    )
    cuts = sorted({*starts, begin, *(at for at, t in enumerate(tokens) if t in _CLAUSES and not begin < at < end)})
    stems = list(map(_STEMS.__getitem__, tokens))
    forms = {starts[v.sentence] + v.place: _FORMS.get(v.form, 5) for v in givens}
    than = next((at for at in range(begin, end) if tokens[at] == "than"), end)
    wanted = {stems[at]: 4 if at > than else 1 + (at > begin + 2) + (at > begin + 4) for at in range(begin, end)}
    uses, echoes = Counter(stems), list(range(len(tokens)))
    lasts: dict[str, int] = {}
    rows: list[int] = []
    for at, stem in enumerate(stems):
        if stem:
            rows += forms.get(at, 0), begin <= at < end, wanted.get(stem, 0), min(uses[stem], 3), stem == stems[0]
        else:
            rows += forms.get(at, 0), begin <= at < end, 0, 0, 0
    for at in reversed(range(len(tokens))):
        if stems[at]:
            last = lasts.setdefault(stems[at], at)
            echoes[at], echoes[last] = echoes[last], at
    return Question(
        array("I", map(vocabulary.__getitem__, tokens)),
        bytes(rows),
        array("I", echoes),
        array("I", [after - before for before, after in pairwise(cuts)]),
        cuts.index(begin),
        list(forms),
        [value.number / 100 if value.form == "percent" else value.number for value in givens],
    )


def collate(questions: Sequence[Question]) -> Batch:
    tokens, clauses, numbers = (
        Runs.of(np.array([len(getattr(question, name)) for question in questions]))
        for name in ("words", "clauses", "places")
    )

    def beside(runs: Runs, reach: int) -> list[Array]:
        own, first = np.arange(len(runs.owner)), runs.starts[runs.owner]
        return [np.maximum(own - reach, first), np.minimum(own + reach, first + runs.lengths[runs.owner] - 1)]

    echoes = stacked(questions, "echoes")[:, 0] + tokens.starts[tokens.owner]
    given = np.array([[*each.numbers, *[np.nan] * (MOST_NUMBERS - len(each.numbers))] for each in questions])
    results = formulas().results(given)
    with np.errstate(invalid="ignore"):
        broken = (np.abs(results - results.round()) > 1e-6) & ~(given % 1 > 0).any(axis=1, keepdims=True)
    return Batch(
        stacked(questions, "words")[:, 0],
        one_hot(questions, "features", _FEATURES),
        np.array([[*beside(tokens, reach), echoes] for reach in _REACHES]).transpose(0, 2, 1),
        Runs.of(stacked(questions, "clauses")[:, 0]),
        (clauses.starts + [question.asked for question in questions])[clauses.owner],
        np.concatenate([question.places for question in questions]) + tokens.starts[numbers.owner],
        numbers,
        np.stack(beside(numbers, 1), axis=1),
        numbers.starts[:, None] + np.minimum(np.arange(MOST_NUMBERS), numbers.lengths[:, None] - 1),
        results,
        np.array([results == 0, broken], np.float32),
        np.where((results >= 0) & (results < np.inf), np.float32(0), np.float32(-1e4)),
    )


def shapes(words: int) -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each layer. All but the words and the oddities have a bias, as one more row."""
    layers = {
        "token": (sum(_FEATURES.values()), WIDTH),
        "number": (3 * WIDTH, WIDTH),
        "roles": (WIDTH, len(formulas().roles) // MOST_NUMBERS),
        "none": (WIDTH, 1),
        "short": (WIDTH, 1),
    }
    for turn in range(len(_REACHES)):
        layers |= {f"token{turn}": (4 * WIDTH, WIDTH), f"clause{turn}": (2 * WIDTH, WIDTH)}
    layers |= {f"number{turn}": (4 * WIDTH, WIDTH) for turn in range(_ROUNDS)}
    biased = {name: (rows + 1, width) for name, (rows, width) in layers.items()}
    return {f"solver.{name}": shape for name, shape in {"words": (words, WIDTH), "oddities": (2, 1), **biased}.items()}


def forward(weights: Mapping[str, Array], batch: Batch, ops: Numpy) -> tuple[Array, Array]:
    """A row a question: the logit of each formula, then that of none. And for each question, the log-odds that it is of
    the short kind, on which the solver is to be trusted."""
    own = {name.removeprefix("solver."): table for name, table in weights.items() if name.startswith("solver.")}
    take, clause = ops.take, batch.by_clause.owner
    tokens = ops.noise(take(own["words"], batch.words)) + ops.linear(own["token"], batch.features)
    for turn, links in enumerate(batch.links):
        clauses = ops.mean(tokens, batch.by_clause)
        around = take(ops.linear(own[f"clause{turn}"], clauses, take(clauses, batch.asked)), clause)
        tokens = tokens + ops.relu(ops.linear(own[f"token{turn}"], tokens, take(tokens, links)) + around)
    clauses, inside = ops.mean(tokens, batch.by_clause), clause[batch.places]
    read = ops.join(take(tokens, batch.places), take(clauses, inside), take(clauses, batch.asked[inside]))
    numbers = ops.layer(own["number"], ops.noise(read))
    for turn in range(_ROUNDS):
        others = take(ops.mean(numbers, batch.by_question), batch.by_question.owner)
        numbers = numbers + ops.layer(own[f"number{turn}"], numbers, take(numbers, batch.beside), others)
    roles = take(ops.linear(own["roles"], ops.noise(numbers)), batch.slots)
    odd = own["oddities"][0] * batch.oddities[0] + own["oddities"][1] * batch.oddities[1]
    none, short = (ops.linear(own[name], ops.mean(numbers, batch.by_question)) for name in ("none", "short"))
    return ops.join(ops.product(roles, formulas().roles) + odd + batch.barred, none), short[:, 0]


def likelihoods(batch: Batch, answers: Array) -> Array:
    """Of each question's answer under each formula, then under none. An answer may be rounded."""
    answers = np.asarray(answers)[:, None]
    same = np.abs(batch.results - answers) < 0.006
    return np.concatenate([same, np.full_like(answers, LUCK, float)], axis=1).astype(np.float32)


def claim(flow: Flow, vocabulary: Vocabulary, reach: float) -> Claim | None:
    """None for a beginning, and beyond the solver's reach."""
    problem, operations = flow.sentences[: flow.first_step], len([v for v in flow.values if v.needed and v.operator])
    if sum([len(each.tokens) for each in problem]) + TOKENS_AN_OPERATION * operations > reach or is_beginning(flow):
        return None
    question = read(problem, flow.values, vocabulary)
    return Claim(question, flow.answer.number, operations) if question else None


def expect(weights: Mapping[str, Array], claims: Sequence[Claim | None]) -> tuple[Array, Array]:
    """For each draft: by how much its answer is less likely than by luck, as a logarithm; and the chance that its
    problem is of the short kind. Both are 0 with no claim."""
    surprise, short = np.zeros((2, len(claims)), np.float32)
    if places := [place for place, made in enumerate(claims) if made]:
        questions, answers, operations = zip(*filter(None, claims), strict=True)
        logits, odds = forward(weights, batch := collate(questions), Numpy())
        chances = np.exp((logits - logits.max(axis=1, keepdims=True)).clip(min=-30))
        chance = (chances * likelihoods(batch, answers)).sum(axis=1) / chances.sum(axis=1)
        surprise[places] = np.log((LUCK + _DOUBT) / (chance + _DOUBT))
        short[places] = (1 + np.tanh(_TEMPERED * (odds + _USUAL_OPERATIONS - operations) / 2)) / 2
    return surprise, short
