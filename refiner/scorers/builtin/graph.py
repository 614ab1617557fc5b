"""A draft's flow of values as the network reads it: a node for each value and each passage, with features and links.

A passage is a sentence of the problem, or a step that brings in a value together with the steps before it that bring
in none. So a wordy draft and a terse one of the same reasoning give nearly the same graph.
"""

from array import array
from bisect import bisect, bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from operator import attrgetter
from typing import NamedTuple, get_args

from data_gen.arithmetic.tokens import Memo
from data_gen.flow import Flow, key, trace_flow
from data_gen.flow.values import Origin, Token
from refiner.scorers.builtin.tokens import Vocabulary, as_topic, asking, neighbours_of, unit_among

_ORIGINS = {name: index for index, name in enumerate(get_args(Origin))}
_FORMS = "plain percent fraction part multiple mixed pair one scaled rounded unequal slip"
_FORM = {name: index for index, name in enumerate(_FORMS.split())}
_SIGNS = {"": 0, "+": 1, "-": 2, "*": 3, "/": 4}
_SIZES = (1, 2, 5, 13, 50, 200, 1000, 20_000)
_LENGTHS = (7, 13, 20, 30, 45)
_NO_ANSWER = -1e18
_TOKENS = attrgetter("tokens")

VALUE_FEATURES = {
    "more steps will follow": 2,
    "origin": len(_ORIGINS),
    "form": len(_FORM),
    "operator": 6,
    "operator and side in its first user": 11,
    "users": 4,
    "mentioned": 2,
    "needed, or the answer": 3,
    "has the number of a needed value": 2,
    "kind of number": 8,
    "size": len(_SIZES) + 1,
    "size beside the givens": 5,
    "is asked about": 2,
    "its unit is asked for": 3,
    "its unit beside its first operand's": 3,
    "its unit beside its second operand's": 3,
    "its operands' units": 3,
    "its operands' sizes": 5,
    "its operands share a passage": 2,
    "its user speaks of its passage": 3,
    "its user names its unit": 3,
}
PASSAGE_FEATURES = {
    "more steps will follow": 2,
    "role": 4,
    "first or last": 4,
    "values": 5,
    "values not needed": 4,
    "algebra": 2,
    "slip": 2,
    "share of the question's words": 6,
    "is nearest the question": 2,
    "share of its words on the other side": 6,
    "words on the other side": 5,
    "words that the other side lacks": 5,
    "length": 6,
}
"""Each feature, with the number of values that it takes. New ones go first, where older weights are padded."""


@dataclass(slots=True)
class Graph:
    """Flat tables, a row a node. A link to nothing points at the node itself."""

    values: bytes
    value_words: "array[int]"
    value_links: "array[int]"
    """First operand, second operand, first user, that user's other operand, and passage."""
    passages: bytes
    nearest: "array[int]"
    """The passage on the other side that shares most words with it."""
    words: "array[int]"
    lengths: "array[int]"
    """Of each passage, in words."""
    answer: int
    asked: int
    ends: list[int]
    """For each passage of the draft, the step that it ends with."""


class _Text(NamedTuple):
    """A flow's words, by passage."""

    ends: list[int]
    """The last sentence of each."""
    passage: dict[int, int]
    """By its last sentence."""
    lengths: list[int]
    topics: list[set[Token]]
    asked: int
    question: set[Token]
    nearest: list[int]


def trace_beginning(question: str, steps: Sequence[str]) -> Flow:
    """The flow of an unfinished draft. Its last sentence is empty, any value may yet be needed, and the latest stands
    for the answer."""
    flow = trace_flow(question, [*steps, ""], _NO_ANSWER)
    flow.values = flow.values[:-1] or flow.values
    flow.answer = flow.values[-1]
    for value in flow.values:
        value.needed = True
    return flow


def is_beginning(flow: Flow) -> bool:
    return not flow.sentences[-1].text


def build_graph(flow: Flow, vocabulary: Vocabulary) -> Graph:
    """This runs for every draft, so each loop over tokens is left to `map` and `filter`."""
    sentences, first, id_of = flow.sentences, flow.first_step, vocabulary.__getitem__
    ends = sorted({*range(first), *[value.sentence for value in flow.values], *flow.slips, len(sentences) - 1})
    words: list[Token] = []
    lengths, topics, start = [], [], 0
    for end in ends:
        bag = sentences[end].tokens if start == end else [*chain(*map(_TOKENS, sentences[start : end + 1]))]
        words += bag or [""]
        lengths.append(len(bag) or 1)
        topics.append(set(filter(as_topic, bag)))
        start = end + 1
    asked, start = asking(sentences[:first])
    question = topics[asked].intersection(sentences[asked].tokens[start:])
    shared = [[*map(len, map(step.intersection, topics[:first]))] for step in topics[first:]]
    nearest = [first + column.index(max(column)) for column in zip(*shared, strict=True)]
    nearest += [row.index(max(row)) for row in shared]
    text = _Text(ends, {end: place for place, end in enumerate(ends)}, lengths, topics, asked, question, nearest)
    values, neighbours, links = _values(flow, text)
    return Graph(
        bytes(values),
        array("I", [*map(id_of, neighbours)]),
        array("I", links),
        bytes(_passages(flow, text)),
        array("I", nearest),
        array("I", [*map(id_of, words)]),
        array("I", lengths),
        flow.values.index(flow.answer),
        asked,
        [end - first for end in ends[first:]],
    )


def _values(flow: Flow, text: _Text) -> tuple[list[int], list[Token], list[int]]:
    """Their features, the words beside them, and their links."""
    _, passage, _, topics, asked, question, nearest = text
    values, unfinished = flow.values, is_beginning(flow)
    answer, givens = None if unfinished else flow.answer, {v.number for v in values if v.origin == "given"} or {0.0}
    least, most = min(givens), max(givens)
    needed = {_facts(value.number)[0] for value in values if value.needed}
    places, units = dict(zip(values, count(), strict=False)), list[str]()
    rows: list[int] = []
    words: list[Token] = []
    links: list[int] = []
    for place, value in enumerate(values):
        number, own, operands, users = value.number, passage[value.sentence], value.operands, value.users
        words += (beside := neighbours_of(flow, value))
        units.append(unit := unit_among(beside))
        rounded, kind, size = _facts(number)
        left = right = used_by = partner = place
        use = near = named = like_left = like_right = alike = order = together = 0
        if operands:
            first, second = operands[0], operands[-1]
            left, right = places[first], places[second]
            one, other = units[left], units[right]
            like_left, like_right = (
                1 + (unit == one) if unit and one else 0,
                1 + (unit == other) if unit and other else 0,
            )
            alike, together = 1 + (one == other) if one and other else 0, first.sentence == second.sentence
            order = 1 + (first.number >= second.number) + (first.number > second.number) + (first is second)
        if users:
            user = users[0]
            there, leads = passage[user.sentence], user.operands[0] is value
            used_by, partner = places[user], places[user.operands[-1 if leads else 0]]
            use = _SIGNS.get(user.operator, 5) + (0 if leads else 5)
            near, named = 2 if nearest[there] == own else 1, (2 if unit in topics[there] else 1) if unit else 0
        links += left, right, used_by, partner, own
        rows += (
            unfinished,
            _ORIGINS[value.origin],
            _FORM[value.form],
            _SIGNS.get(value.operator, 5),
            use,
            len(users) if len(users) < 3 else 3,
            value.mentioned,
            value.needed + (value is answer),
            not value.needed and rounded in needed,
            kind,
            size,
            4 if number in givens else 0 if number < least else 1 if number < most else 2 + (number > 20 * most),
            own == asked,
            (2 if unit in question else 1) if unit else 0,
            like_left,
            like_right,
            alike,
            order,
            together,
            near,
            named,
        )
    return rows, words, links


def _passages(flow: Flow, text: _Text) -> list[int]:
    ends, passage, lengths, topics, asked, question, _ = text
    first, last, unfinished = flow.first_step, len(ends) - 1, is_beginning(flow)
    counts, idle = [0] * len(ends), [0] * len(ends)
    for value in flow.values:
        if value.origin != "unit":
            counts[own := passage[value.sentence]] += 1
            idle[own] += not value.needed
    algebra = {bisect_left(ends, sentence) for sentence in flow.algebra}
    facts, steps = set().union(*topics[:first]), set().union(*topics[first:])
    answers, wanted = [*map(len, map(question.intersection, topics))], len(question)
    best = max(answers[first:last] or [0])
    rows: list[int] = []
    for index, topic in enumerate(topics):
        size, shared = len(topic), len(topic & (steps if index < first else facts))
        rows += (
            unfinished,
            index == asked if index < first else 3 if index == last else 2,
            (index in (0, first)) + (2 if index == last - 1 else 0),
            counts[index] if counts[index] < 4 else 4,
            idle[index] if idle[index] < 3 else 3,
            index in algebra,
            ends[index] in flow.slips,
            wanted and 1 + 4 * answers[index] // wanted,
            answers[index] >= best,
            size and 1 + 4 * shared // size,
            shared if shared < 4 else 4,
            size - shared if size - shared < 4 else 4,
            bisect(_LENGTHS, lengths[index]),
        )
    return rows


def _kind(number: float) -> int:
    if number <= 0:
        return number == 0
    if abs(number - (whole := round(number))) < 1e-9:
        return 2 if whole % 5 else 3 if whole % 10 else 4
    return 5 if number * 4 % 1 == 0 else 6 if abs(number * 10 - round(number * 10)) < 1e-6 else 7


_facts = Memo[float, tuple[float, int, int]](lambda n: (key(n), _kind(n), bisect(_SIZES, abs(n)))).__getitem__
"""A number's key, kind and size."""
