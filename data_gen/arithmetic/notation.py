"""Reading and writing equation programs.

    steps    #0: subtract(number0, number1) | #1: multiply(#0, number2)      the paper's, and our drafts
    prefix   * - number0 number1 number2                                     SVAMP's training file
    infix    ceil((12 - 5) / 3)                                              SVAMP's test file, and people
    chain    B less C times D                                                what the trained models use

A chain is worked from left to right, so it needs few brackets, and each of its words is one T5 token.
"""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction

from data_gen.arithmetic.numbers import exact, parse_number, show
from data_gen.arithmetic.operators import BASIC, OPERATORS, SIGNS
from data_gen.arithmetic.program import MAX_STEPS, Given, Operand, Program, Result, Step, Unreadable, execute, value_of
from data_gen.arithmetic.tokens import split
from data_gen.equations.trees import Node, Tree, to_program, to_tree

MAX_LENGTH = 4000

_BY_NAME = {op.name: sign for sign, op in OPERATORS.items()} | {"substract": "-"}
_BY_WORD = {op.word: sign for sign, op in OPERATORS.items()}
_SIGNS = str.maketrans(
    {spelling: sign for spelling, sign in SIGNS.items() if len(spelling) == 1} | {"[": "(", "]": ")"}
)
_PRECEDENCE = {sign: op.precedence for sign, op in OPERATORS.items()}
_PREFIX = re.compile(rf"\s*[{re.escape(''.join(BASIC))}]\s")
_LEFT_TO_RIGHT = dict.fromkeys(_PRECEDENCE, 1)
_FUNCTIONS = ("ceil", "floor", "min", "max")
_STEP = re.compile(r"(?:#(\d{1,3}) ?: ?)?([a-z_]+) ?\( ?([^,()]+?) ?, ?([^,()]+?) ?\)", re.IGNORECASE)


def parse(text: str, numbers: Sequence[Fraction] = ()) -> Program:
    """A program from steps, prefix or infix. A written value that the problem has becomes that `Given`."""
    if len(text) > MAX_LENGTH:
        raise Unreadable(f"it is longer than {MAX_LENGTH} characters")
    opening = re.match(r"\s*(#\d+\s*:\s*)?([a-z_]{3,})\s*\(", text, re.IGNORECASE)
    if opening and (opening[1] or opening[2] not in _FUNCTIONS):
        return _parse_steps(text)
    text = re.sub(r"^\s*[a-z]?\s*=|=\s*[a-z?]?\s*$", "", text.translate(_SIGNS), flags=re.IGNORECASE)
    text = re.sub(r"(?<![\d.])([\d.]+) ?%", r"(\1 / 100)", text).replace("//", " floor ").replace("**", "^")
    tokens = ["*" if token in "xX" else token for token in split(text.replace("$", " "))]
    reader = _Reader(tokens, numbers, {})
    return reader.program(prefix=bool(_PREFIX.match(text)), precedence=_PRECEDENCE)


def parse_chain(text: str, letters: Sequence[str]) -> Program:
    """`letters` name the problem's numbers."""
    tokens = [_BY_WORD.get(token, token) for token in split(text[:MAX_LENGTH].replace("$", " "))]
    names = {letter: Given(index) for index, letter in enumerate(letters)}
    return _Reader(tokens, (), names).program(prefix=False, precedence=_LEFT_TO_RIGHT)


def write_steps(program: Program) -> str:
    def name(operand: Operand) -> str:
        if isinstance(operand, Fraction):
            return exact(operand)
        return f"number{operand.index}" if isinstance(operand, Given) else f"#{operand.index}"

    return " | ".join(f"#{i}: {OPERATORS[s.op].name}({name(s.left)}, {name(s.right)})" for i, s in enumerate(program))


def write_chain(program: Program, letters: Sequence[str]) -> str:
    def write(tree: Tree) -> str:
        if isinstance(tree, Node):
            right = f"({write(tree.right)})" if isinstance(tree.right, Node) else write(tree.right)
            return f"{write(tree.left)} {OPERATORS[tree.op].word} {right}".replace("(", "( ").replace("(  ", "( ")
        if isinstance(tree, Given) and tree.index >= len(letters):
            raise Unreadable(f"there is no number{tree.index}")
        return letters[tree.index] if isinstance(tree, Given) else show(tree)

    return write(to_tree(program))


def write_working(program: Program, numbers: Sequence[Fraction]) -> list[str]:
    """Each step as a person reads it, with the real numbers and its value: `3 * 85.5 = 256.5`."""
    results = execute(program, numbers)

    def write(step: Step, value: Fraction) -> str:
        left, right = (value_of(operand, numbers, results) for operand in (step.left, step.right))
        first, second = (f"({show(number)})" if number < 0 else show(number) for number in (left, right))
        quotient = show(left / right) if right and step.op not in BASIC else ""
        return OPERATORS[step.op].shown.format(
            left=first, sign=step.op, right=second, quotient=quotient, value=show(value)
        )

    return [write(step, value) for step, value in zip(program, results, strict=True)]


def _parse_steps(text: str) -> Program:
    steps: list[Step] = []
    for part in re.split(r"[|\n]", re.sub(r"(?:EOS|<END>)\s*$", "", text)):
        if not (part := " ".join(part.split())):
            continue
        match = _STEP.fullmatch(part)
        if not match or match[2].lower() not in _BY_NAME:
            raise Unreadable(f"`{part[:60]}` is not a step")
        if match[1] and int(match[1]) != len(steps):
            raise Unreadable(f"step #{len(steps)} is numbered #{match[1]}")
        steps.append(Step(_BY_NAME[match[2].lower()], _operand(match[3]), _operand(match[4])))
    to_tree(tuple(steps))
    return tuple(steps)


def _operand(token: str) -> Operand:
    if match := re.fullmatch(r"(number|#) ?([0-9]{1,3})", token):
        return Given(int(match[2])) if match[1] == "number" else Result(int(match[2]))
    value = parse_number(token.removeprefix("const_")) if token[-1:].isdigit() else None
    if value is None:
        raise Unreadable(f"`{token[:40]}` is not a number")
    return value


class _Reader:
    """Recursive descent over tokens. Their count is bounded, and so the depth is."""

    def __init__(self, tokens: list[str], numbers: Sequence[Fraction], names: Mapping[str, Given]) -> None:
        if len(tokens) > 4 * MAX_STEPS:
            raise Unreadable(f"it has more than {MAX_STEPS} steps")
        self.tokens, self.numbers, self.names = tokens[::-1], numbers, names
        self.used: set[int] = set()

    def program(self, prefix: bool, precedence: Mapping[str, int]) -> Program:
        tree = self.prefix() if prefix else self.infix(precedence)
        if self.tokens:
            raise Unreadable(f"`{self.tokens[-1][:40]}` is not expected there")
        program = to_program(tree)
        to_tree(program)
        return program

    def take(self) -> str:
        if not self.tokens:
            raise Unreadable("it ends too early")
        return self.tokens.pop()

    def prefix(self) -> Tree:
        token = self.take()
        return Node(token, self.prefix(), self.prefix()) if token in _PRECEDENCE else self.leaf(token)

    def infix(self, precedence: Mapping[str, int], least: int = 1) -> Tree:
        token = self.take()
        if token == "(":
            tree = self.until(")", precedence)
        elif token in _FUNCTIONS and self.take() == "(":
            tree = self.call(token, precedence)
        elif token == "-" and self.tokens[-2:-1] == ["^"] and precedence["^"] > precedence["-"]:
            tree = Node("-", Fraction(0), self.infix(precedence, precedence["^"]))
        else:
            tree = self.leaf(token + self.take() if token == "-" else token)
        while self.tokens and precedence.get(self.tokens[-1], 0) >= least:
            op = self.take()
            tree = Node(op, tree, self.infix(precedence, precedence[op] + (precedence[op] < _PRECEDENCE["^"])))
        return tree

    def until(self, end: str, precedence: Mapping[str, int]) -> Tree:
        tree = self.infix(precedence)
        if self.take() != end:
            raise Unreadable("a bracket is not closed")
        return tree

    def call(self, name: str, precedence: Mapping[str, int]) -> Tree:
        if name in ("min", "max"):
            return Node(name, self.until(",", precedence), self.until(")", precedence))
        inner = self.until(")", precedence)
        if isinstance(inner, Node) and inner.op == "/":
            return Node(name, inner.left, inner.right)
        return Node(name, inner, Fraction(1))

    def leaf(self, token: str) -> Tree:
        operand = self.names.get(token) or _operand(token)
        if isinstance(operand, Result):
            raise Unreadable(f"`{token}` is not a number")
        places = [index for index, number in enumerate(self.numbers) if number == operand]
        if not places:
            return operand
        index = next((index for index in places if index not in self.used), places[0])
        self.used.add(index)
        return Given(index)
