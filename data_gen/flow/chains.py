"""Runs of numbers joined by operators, picked out of a step's words; and whether they are all plainly right.

A step is first reduced to its shape, a letter a token: `She has 6 * 8 = 48 pens.` is `w.n*n=nw.`. What stands between
two numbers decides how they are linked, and few such gaps are common, so the work is by the number and not by the word.
"""

import math
import re
from typing import NamedTuple

from data_gen.arithmetic.numbers import has_any
from data_gen.arithmetic.operators import BASIC
from data_gen.arithmetic.phrases import find_phrases
from data_gen.arithmetic.tokens import Memo
from data_gen.flow.values import Token, read_tokens

_LONGEST_UNIT = 5
"""The most words between a number and its operator."""
_LONGEST_SHARE = 20
"""The most numbers and signs between a fraction's bar and its `of`."""
_LETTERS = {
    token: letter
    for letter, tokens in {
        ".": ". , ; : ? ! and so are then which because has",
        "i": "is",
        "y": "be make making yield give giving leave leaving come work result get obtain equal equivalent →",
        "f": "to us you him her them with out in a total about approximately roughly exactly just",
        "b": "by the",
        "o": "of",
        "t": "times",
        "v": "b c d e f h j k n o p q r s t u v w y z",
    }.items()
    for token in tokens.split()
} | {sign: sign for sign in "+-*/=()%$x"}
"""Ends of a clause; words that may bring in a result, and that may follow those; words of operators; variables."""
_SHAPES: Memo[Token, str] = Memo(lambda token: _LETTERS.get(token, "w") if isinstance(token, str) else "n")
_MULTIPLIES = re.compile(r"\((?<=n\()(?<!=n\()(?=.{0,10}=)")
"""A bracket after a number, as in `2(3 + 4) = 14`, that is no aside, as in `7 (3 + 4).` Its letter is `m`."""
_LEADS_ON = re.compile(r"[($b]{0,3}\Z")
_STATES = re.compile(r"[=iy][fo]*[-$(*]*\Z")
_ODD = re.compile(r"(?<![vx])[-+*/xt][($b]*\Z|\A[)%*]*.?\(=?\$?\Z")
"""An operator or a bracket before a number that is not taken into the chain."""
_SIGNED = re.compile(r"(?:[-+*/xt]|y[fo]*)\$?-\$?\Z")
"""A minus that is taken for an operator, and may be a sign."""
_UNPLAIN = re.compile(r"[^ -\[\]a-z×÷·−–—’‘“”€£°]|\d(?:,\d\d?\b| (?:and )?\d+/)|//")
_UNPLAIN_WORDS = ("added to", "take away", "mod", "ceil", "floor(", "min(", "max(", "sqrt", "root")
"""What the calculator reads and chains do not."""
_MAY_STATE = re.compile(r"\d\**(?: [a-z]+)? \(|[a-z] \$?-")
"""With no equals sign: `12 (3 * 4)`, or `1 - 3 gives -2`."""
_MOST_NOTED, _LONGEST_NOTED = 20_000, 1000
_NOTED: dict[str, bool] = {}
"""What `read_step` saw of each step, until `is_plainly_right` collects it. It serves once, so it is no cache."""

Written = tuple[float, int, bool]
"""A number, its place in its step, and whether it is a percentage."""


class Link(NamedTuple):
    """What the gap after a number says."""

    signs: str
    """The operators and brackets that it adds to the chain."""
    percent: bool
    joins: bool
    """The next number is of the same chain."""
    negates: bool
    equates: bool
    """An equals sign leads to the next chain."""
    states: bool
    """That or a word such as `is` may do so."""
    ends: bool
    """It ends a clause."""
    algebra: bool
    odd: bool


Chain = tuple[list[Written], str, float, Link]
"""Its numbers, its working in postfix with an `n` for each, its value or NaN, and the link that leads to it."""


def read_step(step: str) -> tuple[list[Token], list[Chain], bool]:
    """Its tokens; its chains, lone numbers among them; and whether it is algebra."""
    tokens = read_tokens(step)
    chains, algebra, odd = _find_chains(tokens)
    if len(_NOTED) >= _MOST_NOTED:
        _NOTED.clear()
    if len(step) <= _LONGEST_NOTED:
        _NOTED[step] = _is_settled(step, chains, odd)
    return tokens, chains, algebra


def is_plainly_right(step: str) -> bool:
    """Whether the calculator can be spared, since the step states no result but those that its chains come to."""
    if (noted := _NOTED.pop(step, None)) is not None:
        return noted
    chains, _, odd = _find_chains(read_tokens(step))
    return _is_settled(step, chains, odd)


def ends_in_result(text: str) -> bool:
    """Whether its last number is the right result of a chain before it."""
    chains, _, odd = _find_chains(read_tokens(text))
    if odd or len(chains) < 2:
        return False
    (_, worked, value, _), (_, alone, stated, lead) = chains[-2:]
    return worked != alone == "n" and lead.equates and abs(value - stated) < 1e-9


def _find_chains(tokens: list[Token]) -> tuple[list[Chain], bool, bool]:
    """Also whether the step is algebra, and whether any link is odd."""
    shape = "".join(map(_SHAPES.__getitem__, tokens))
    if "=" not in shape:
        shape = shape.replace("v", "w").replace("x", "t")
    elif "n(" in shape:
        shape = _MULTIPLIES.sub("m", shape)
    if "n" not in shape and "=" not in shape:
        return [], False, False
    first, *gaps = (shape + ".").split("n")
    chains: list[Chain] = []
    numbers: list[Written] = []
    place, infix, lead = len(first), "", _LINKS["." + first]
    negates, algebra, odd = lead.negates, lead.algebra, first.rstrip("$(").endswith("-") and not lead.negates
    for gap in gaps:
        link = _LINKS[gap.replace("o", "O") if "/" in infix[-_LONGEST_SHARE:] else gap]
        number: float = tokens[place]  # type: ignore[assignment]
        number = -number if negates else number
        signs, percent, joins, negates, _, _, _, is_algebra, is_odd = link
        numbers.append((number, place, percent))
        place, algebra, odd = place + len(gap) + 1, algebra or is_algebra, odd or is_odd
        if joins:
            infix += "n" + signs
        elif infix:
            postfix = _POSTFIX[f"{infix}n{signs}"]
            chains.append((numbers, postfix, _evaluate(numbers, postfix), lead))
            numbers, infix, lead = [], "", link
        else:
            chains.append((numbers, "n", number / 100 if percent else number, lead))
            numbers, lead = [], link
    return chains, algebra, odd


def _is_settled(step: str, chains: list[Chain], odd: bool) -> bool:
    """A chain of several numbers must equal what is stated after it, or else end with its clause."""
    states = in_words = worked = works = unsettled = opens_with_result = False
    before = None
    for numbers, postfix, value, lead in chains:
        equal = False
        if lead.states and before is not None:
            equal = abs(value - before) < 1e-9 or (postfix == "n" and abs(numbers[0][0] - before) < 1e-9)
            if (worked and not equal) or abs(before) > 1e12:
                return False
            states, in_words = True, in_words or not (worked and lead.equates)
        elif unsettled:
            odd = odd or opens_with_result or not lead.ends
        worked, before = postfix != "n", value
        if worked:
            works, odd = True, odd or "/n/" in postfix or value != value
        unsettled = worked and not equal
        opens_with_result = unsettled and lead.equates
    if not states:
        return not (odd and works and _MAY_STATE.search(step))
    if odd or opens_with_result or _UNPLAIN.search(step) or has_any(step, _UNPLAIN_WORDS):
        return False
    return not (in_words and any(find_phrases(step)))


def _link(gap: str) -> Link:
    """An `O` is an `of` after a fraction."""
    signs, words = "", 0
    complete, percent, ended, equates, algebra = True, False, False, False, False
    for at, letter in enumerate(gap):
        is_product = letter in "xt" or (not words and (letter == "O" or (letter == "o" and percent)))
        if letter == "m":
            signs, complete = "*(", False
        elif letter == "(":
            signs += "(" * (not complete and not ended)
        elif complete and letter in ")%":
            signs, percent = signs + ")" * (letter == ")"), percent or letter == "%"
        elif complete and (is_product or letter in BASIC) and _LEADS_ON.match(gap, at + 1):
            signs, complete, words = signs + ("*" if is_product else letter), False, 0
        elif letter != "$":
            words += 1
            algebra |= letter in "vx" and not set("=+-*").isdisjoint(gap[max(at - 1, 0) : at + 2])
            if letter in "=vx.i" or words > (_LONGEST_UNIT if complete else 2):
                equates, ended, complete, words = letter == "=" and complete, True, False, 0
    joins, negates = not (complete or ended), not complete and gap.endswith(("=-", "(-", "m-"))
    states = equates or bool(_STATES.search(gap[-12:]))
    odd = "m" in gap or bool(_SIGNED.search(gap) if joins else not negates and _ODD.search(gap[-12:]))
    return Link(signs, percent, joins, negates, equates, states, "." in gap or "i" in gap, algebra, odd)


def _postfix(infix: str) -> str:
    """A bracket without a partner is passed over."""
    order: list[str] = []
    waiting: list[str] = []
    for item in infix:
        if item == "n":
            order.append(item)
        elif item == "(":
            waiting.append(item)
        else:
            least = 0 if item == ")" else BASIC[item].precedence
            while waiting and waiting[-1] != "(" and BASIC[waiting[-1]].precedence >= least:
                order.append(waiting.pop())
            if item != ")":
                waiting.append(item)
            elif waiting:
                waiting.pop()
    return "".join(order + waiting[::-1]).replace("(", "")


_LINKS, _POSTFIX = Memo(_link), Memo(_postfix)


def _evaluate(numbers: list[Written], postfix: str) -> float:
    stack: list[float] = []
    written = iter(numbers)
    for item in postfix:
        if item == "n":
            number, _, percent = next(written)
            stack.append(number / 100 if percent else number)
        elif len(stack) > 1:
            right = stack.pop()
            if item == "/" and not right:
                return math.nan
            stack[-1] = BASIC[item].apply(stack[-1], right)  # type: ignore[arg-type, call-overload]
    return stack[-1] if math.isfinite(stack[-1]) else math.nan
