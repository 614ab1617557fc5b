"""Training problems from a solution in prose: the problem itself, and shorter ones made of its steps.

Nothing is guessed. Each number of a calculation must be a number of the problem, an earlier result, or a constant that
the problem's words imply; and the equation must give the result that the solution states.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random

from data_gen.arithmetic.calculations import find_calculations
from data_gen.arithmetic.markup import ANNOTATION
from data_gen.arithmetic.numbers import find_numbers, show
from data_gen.arithmetic.program import Given, Program, Unreadable, execute
from data_gen.equations.constants import implied
from data_gen.equations.trees import Node, Tree, canonical, leaves, size, to_program, to_tree

_LONGEST, _LONGEST_SHORT = 6, 3
"""Operations in a whole problem, and in a shorter one."""
_ONE, _HUNDRED = Fraction(1), Fraction(100)
_SENTENCES = re.compile(r"(?<!\bMr\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bMrs\.)(?<=[.?!])\s+(?=[A-Z0-9$])")
_LEAD = re.compile(
    r"^(?:(?:so|thus|therefore|then|hence|now|finally|first|next|and|(?:this|that|which) means(?: that)?)\b[, ]*)+",
    re.I,
)
_INSTRUCTION = re.compile(r"\b(?:find|calculate|add|subtract|multiply|divide|figure|determine|let|we|you)\b|[=:]", re.I)
_GAP = "\0"
_QUESTIONS = [
    (re.compile(pattern.replace("_", _GAP), re.IGNORECASE), question)
    for pattern, question in (
        (r"(the [^_,]+?) (is|was) \$?_[a-z ]{0,12}", r"What \2 \1?"),
        (r"there (are|were) (?:a total of )?_ (\w+s)\b([^_,]*)", r"How many \2 \1 there\3?"),
        (r"(\w+) has (?:a total of )?_ (\w+s)\b([^_,]*)", r"How many \2 does \1 have\3?"),
        (r"(\w+) (?:pays|paid|spends|spent) (?:a total of )?\$_([^_,]*)", r"How much did \1 spend\2?"),
        (r"(\w+(?: \w+){0,3}?) (will|would|can) (\w+) (?:a total of )?_ (\w+s)\b([^_,]*)", r"How many \4 \2 \1 \3\5?"),
        (r"([^_]+)\$_([^_]*)", r"\1how much\2?"),
        (r"([^_]+)_( [a-z][^_]*)", r"\1how many\2?"),
    )
]


@dataclass(frozen=True)
class Worked:
    question: str
    program: Program


@dataclass(frozen=True)
class _Calculation:
    tree: Tree
    """Over written values."""
    value: Fraction
    statement: str
    """Its sentence, with a gap for the result; empty if it says nothing of the story."""


def problems_from(question: str, solution: str, answer: Fraction, rng: Random) -> list[Worked]:
    """The whole problem first, unless it is too long. None if the solution can't be followed to its answer."""
    question, calculations = " ".join(question.split()), list(_calculations(solution))
    if not calculations or calculations[-1].value != answer or not (whole := _linked(question, calculations)):
        return []
    found = [Worked(question, whole)] * (len(whole) <= _LONGEST)
    for last in range(len(calculations)):
        found += filter(None, [_shorter(question, calculations, last, rng)])
    return list(dict.fromkeys(found))


def _calculations(solution: str) -> Iterator[_Calculation]:
    for line in (sentence for text in solution.splitlines() for sentence in _SENTENCES.split(text)):
        plain, notes = ANNOTATION.sub("", line), " ; ".join(ANNOTATION.findall(line))
        written = [one for one in find_calculations(plain) if one.program and one.value is not None and not one.wrong]
        noted = [one for one in find_calculations(notes) if one.program and one.value is not None]
        for one in written if len(written) >= len(noted) else noted:
            assert one.value is not None
            statement = _statement(plain, one.start, one.end, one.value) if written == [one] else ""
            yield _Calculation(to_tree(one.program), one.value, statement)


def _statement(line: str, start: int, end: int, value: Fraction) -> str:
    before, after = line[:start].removesuffix("$"), line[end:]
    if (reason := re.search(r",? because $", before)) and (said := _places(before, value)):
        text = before[: said[0][0]] + _GAP + before[said[0][1] : reason.start()]
    else:
        text = before + "$" * ("$" in line[start:end].rpartition("=")[2]) + _GAP + after
    text = _LEAD.sub("", " ".join(text.split())).rstrip(". ")
    plain = len(text.split()) >= 4 and not _INSTRUCTION.search(text) and not re.search(r"[+*/]|\d", text)
    return text if plain and not text.lstrip("$").startswith(_GAP) else ""


def _places(text: str, value: Fraction) -> list[tuple[int, int]]:
    return [(number.start, number.end) for number in find_numbers(text) if number.value == value]


def _shorter(question: str, calculations: Sequence[_Calculation], last: int, rng: Random) -> Worked | None:
    """It asks for the result of one step. Some earlier results are told as facts, in the place of their working."""
    *sentences, own = _SENTENCES.split(question)
    if last < len(calculations) - 1:
        condition = re.match(r"If (.+?), (?:how|what)\b", own, re.IGNORECASE)
        sentences += [f"{_capital(condition[1])}."] if condition else []
        own = _asked(calculations[last].statement)
    worked, wanted = [calculations[last]], set(leaves(calculations[last].tree))
    facts: list[str] = []
    for earlier in reversed(calculations[:last]):
        if earlier.value in wanted:
            wanted.remove(earlier.value)
            if earlier.statement and rng.random() < 0.7:
                facts.insert(0, f"{_capital(earlier.statement.replace(_GAP, show(earlier.value)))}.")
            else:
                worked.insert(0, earlier)
                wanted |= set(leaves(earlier.tree))

    def matters(sentence: str) -> bool:
        numbers = {number.value for number in find_numbers(sentence)}
        values = numbers | set(implied(sentence))
        return bool(wanted & {form for v in values for form in (v, v / 100, 1 + v / 100, 1 - v / 100, v and 1 / v)})

    kept = [s for at, s in enumerate(sentences) if matters(s) or rng.random() < (0.7 if at == 0 else 0.15)]
    text = " ".join([*kept, *facts, own])
    program = _linked(text, worked) if own and (facts or last < len(calculations) - 1) else None
    return Worked(text, program) if program and len(program) <= _LONGEST_SHORT else None


def _asked(statement: str) -> str:
    for pattern, question in _QUESTIONS:
        if match := pattern.fullmatch(statement):
            asked = re.sub(r"(?<= )(The|He|She|They|It|Each)\b", lambda word: word[0].lower(), match.expand(question))
            return _capital(asked)
    return ""


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _linked(question: str, calculations: Sequence[_Calculation]) -> Program | None:
    """The last calculation's program over the problem's numbers, if execution bears it out."""
    linker = _Linker(question)
    try:
        for calculation in calculations:
            tree = linker.link(calculation.tree)
            linker.results.insert(0, (tree, calculation.value))
        program = to_program(canonical(tree))
        if size(tree) and execute(program, [value for _, value in linker.givens])[-1] == calculations[-1].value:
            return program
    except Unreadable:
        pass
    return None


class _Linker:
    def __init__(self, question: str) -> None:
        numbers = find_numbers(question)
        self.givens: list[tuple[Tree, Fraction]] = [(Given(at), number.value) for at, number in enumerate(numbers)]
        self.percents = [
            given
            for given, number in zip(self.givens, numbers, strict=True)
            if re.match(r" ?(?:%|percent)", question[number.end : number.end + 8])
        ]
        self.results: list[tuple[Tree, Fraction]] = []
        self.constants, self.used = implied(question), set[Tree]()
        self.doubles = bool(re.search(r"twice|half|doubl", question))

    def link(self, tree: Tree) -> Tree:
        if not isinstance(tree, Node):
            assert isinstance(tree, Fraction)
            return self._source(tree)
        if tree.op == "/" and isinstance(tree.left, Fraction) and isinstance(tree.right, Fraction):
            quotient = tree.left / tree.right
            if quotient < 1 and (given := next((one for one, value in self.givens if value == quotient), None)):
                return given
        for factor, other in ((tree.left, tree.right), (tree.right, tree.left)) if tree.op == "*" else ():
            if isinstance(factor, Fraction) and (scaled := self._scaled(other, factor)):
                return scaled
        left, right = self.link(tree.left), self.link(tree.right)
        if tree.op == "*" and _ONE in (left, right):
            return right if left == _ONE else left
        return Node(tree.op, left, right)

    def _scaled(self, tree: Tree, factor: Fraction) -> Tree | None:
        """`0.8 * price` after 20% off, and `0.5 * price` for half."""
        if any(value == factor for _, value in self.results + self.givens):
            return None
        for percent, value in self.percents:
            for op, product in (("+", 1 + value / 100), ("-", 1 - value / 100)):
                if factor == product and all(factor != other / 100 for _, other in self.percents):
                    whole = self.link(tree)
                    return Node(op, whole, Node("/", Node("*", whole, percent), _HUNDRED))
        if factor.numerator == 1 and 1 / factor in self.constants and all(v / 100 != factor for _, v in self.percents):
            return Node("/", self.link(tree), 1 / factor)
        return None

    def _twins(self, value: Fraction, sources: Sequence[Tree]) -> bool:
        """Whether they are all plain numbers of the problem, which a solution takes in their order."""
        percents = [tree for tree, _ in self.percents]
        return value != 2 and all(isinstance(tree, Given) and tree not in percents for tree in sources)

    def _source(self, value: Fraction) -> Tree:
        shares: list[tuple[Tree, Fraction]] = [(Node("/", tree, _HUNDRED), part / 100) for tree, part in self.percents]
        sources = [tree for tree, known in self.results + self.givens + shares if known == value]
        if len(sources) + (value == 2 and self.doubles) > 1 and not self._twins(value, sources):
            raise Unreadable(f"{show(value)} could be one of several numbers")
        fresh = [tree for tree in sources if tree not in self.used]
        found = next(iter(fresh or [value] * (value in (*self.constants, _ONE)) or sources), None)
        if found is None:
            raise Unreadable(f"{show(value)} comes from nowhere")
        self.used.add(found)
        return found
