"""What the built-in networks make of a token, and of the tokens beside a value."""

from collections.abc import Iterable, Sequence

from data_gen.arithmetic.tokens import Memo
from data_gen.flow import Flow, Sentence, Value
from data_gen.flow.values import Token

UNKNOWN, NUMBER, EDGE = range(3)
"""The ids of a word outside the vocabulary, of any number, and of the space beyond a sentence's ends."""
NEIGHBOURS = 5
"""The words that the network sees with a value: two before it, and three after."""

_COMMON = """
the and for that this with has had have was were are will would can does did how many much what his her their its they
she him them there then than from each every per all total number answer which into out more left also since because
therefore thus find need get first now let step think you not but after before when being been some
"""
_FUNCTION_WORDS = frozenset(_COMMON.split())


class Vocabulary(Memo[Token, int]):
    """The id of any token. The empty one stands for the space beyond a sentence's ends."""

    def __init__(self, words: Iterable[str]) -> None:
        super().__init__(self._id)
        self.words = list(words)
        self._ids = {word: index for index, word in enumerate(["", *self.words], EDGE)}

    def _id(self, token: Token) -> int:
        return self._ids.get(token, UNKNOWN) if isinstance(token, str) else NUMBER


def _as_topic(token: Token) -> str:
    """Empty for a token that says nothing by coming again."""
    return token if isinstance(token, str) and len(token) > 2 and token not in _FUNCTION_WORDS else ""


def _as_unit(token: Token) -> str | None:
    """None for a word that may stand between a number and its unit."""
    if isinstance(token, str) and token.isalpha():
        return as_topic(token) or None
    return "%" if token == "%" else ""


as_topic, _unit = Memo(_as_topic).__getitem__, Memo(_as_unit).__getitem__


def neighbours_of(flow: Flow, value: Value) -> list[Token]:
    tokens, at = flow.sentences[value.sentence].tokens, value.place
    beside = tokens[at - 2 : at + 4] if 2 <= at < len(tokens) - 3 else ["", "", *tokens, *[""] * 6][at : at + 6]
    del beside[2]
    return beside


def unit_among(neighbours: Sequence[Token]) -> str:
    """What a value counts, as far as the signs and words next to it tell."""
    if neighbours[1] == "$":
        return "dollar"
    for token in neighbours[2:]:
        if (unit := _unit(token)) is not None:
            return unit
    return ""


def asking(problem: Sequence[Sentence]) -> tuple[int, int]:
    """The sentence that asks, and the place of its `how` or `what`, before which may come a condition."""
    asked = len(problem) - 1
    if "?" not in problem[asked].tokens:
        asked = max((index for index, sentence in enumerate(problem) if "?" in sentence.tokens), default=asked)
    for place, token in enumerate(problem[asked].tokens):
        if token in ("how", "what", "calculate"):
            return asked, place
    return asked, 0
