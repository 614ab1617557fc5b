"""Programs as expression trees: the form in which they are compared by meaning and rearranged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import islice, permutations, product

from data_gen.arithmetic.operators import OPERATORS
from data_gen.arithmetic.program import MAX_STEPS, Given, Operand, Program, Result, Step, Unreadable

_FAMILY = {sign: sign if op.commutes else op.inverse for sign, op in OPERATORS.items() if op.inverse}
"""The sum or product that an operator belongs to, whose terms may be rearranged."""
_PRIME = 2**61 - 1
_MOST_FORMS = 48


@dataclass(frozen=True)
class Node:
    op: str
    left: "Tree"
    right: "Tree"


Tree = Node | Given | Fraction


def post_order(program: Program) -> list[int]:
    """The steps that the answer depends on, in the order in which `to_program` writes them."""
    order: list[int] = []

    def visit(index: int) -> None:
        for operand in (program[index].left, program[index].right):
            if isinstance(operand, Result):
                if operand.index >= index:
                    raise Unreadable(f"#{index} uses #{operand.index}, which does not come before it")
                visit(operand.index)
        order.append(index)
        if len(order) > MAX_STEPS:
            raise Unreadable(f"it has more than {MAX_STEPS} steps")

    if not 0 < len(program) <= MAX_STEPS:
        raise Unreadable(f"it must have 1 to {MAX_STEPS} steps")
    visit(len(program) - 1)
    return order


def to_tree(program: Program) -> Node:
    nodes: dict[int, Node] = {}
    for index in post_order(program):
        step = program[index]
        left, right = (nodes[x.index] if isinstance(x, Result) else x for x in (step.left, step.right))
        nodes[index] = Node(step.op, left, right)
    return nodes[len(program) - 1]


def to_program(tree: Tree) -> Program:
    steps: list[Step] = []

    def emit(part: Tree) -> Operand:
        if not isinstance(part, Node):
            return part
        steps.append(Step(part.op, emit(part.left), emit(part.right)))
        return Result(len(steps) - 1)

    emit(tree if isinstance(tree, Node) else Node("*", tree, Fraction(1)))
    return tuple(steps)


def size(tree: Tree) -> int:
    return 1 + size(tree.left) + size(tree.right) if isinstance(tree, Node) else 0


def leaves(tree: Tree) -> list[Tree]:
    return leaves(tree.left) + leaves(tree.right) if isinstance(tree, Node) else [tree]


def same_meaning(first: Tree, second: Tree, numbers: Sequence[Fraction]) -> bool:
    """Whether two trees are the same formula, whatever their order and grouping.

    Each number of the problem is replaced by an arbitrary one, and both are computed modulo a large prime. Equal
    numbers get the same replacement, since a written `5` does not say which five it is.
    """
    mine = _fingerprint(first, tuple(numbers))
    return mine is not None and mine == _fingerprint(second, tuple(numbers))


@lru_cache(maxsize=4096)
def _fingerprint(tree: Tree, numbers: tuple[Fraction, ...]) -> int | None:
    if isinstance(tree, Given) and tree.index >= len(numbers):
        return None
    if not isinstance(tree, Node):
        value = numbers[tree.index] if isinstance(tree, Given) else tree
        if value in numbers:
            return pow(7, (numbers.index(value) + 1_000_003) ** 3, _PRIME)
        return _modular(value)
    left, right = _fingerprint(tree.left, numbers), _fingerprint(tree.right, numbers)
    if left is None or right is None:
        return None
    if tree.op == "^" and isinstance(tree.right, Fraction) and tree.right in (2, 3):
        return pow(left, int(tree.right), _PRIME)
    if tree.op not in _FAMILY:  # Rounding and order mean nothing modulo a prime, so these only equal themselves.
        operands = sorted([left, right]) if OPERATORS[tree.op].commutes else [left, right]
        return hash((list(OPERATORS).index(tree.op), *operands)) % _PRIME
    try:
        return _modular(OPERATORS[tree.op].apply(Fraction(left), Fraction(right)))
    except ZeroDivisionError:
        return None


def _modular(value: Fraction) -> int:
    return value.numerator * pow(value.denominator, _PRIME - 2, _PRIME) % _PRIME


def canonical(tree: Tree) -> Tree:
    """One form for all orders and groupings of a sum or product, so that a model has one target to learn.

    What is added comes before what is taken away; then brackets first, numbers as the problem has them, constants.
    """
    if not isinstance(tree, Node):
        return tree
    if tree.op not in _FAMILY:
        return Node(tree.op, canonical(tree.left), canonical(tree.right))
    family = _FAMILY[tree.op]
    terms = [(inverted, canonical(term)) for inverted, term in _terms(tree, family)]
    return _chain(family, sorted(terms, key=lambda term: (term[0], _rank(term[1]))))


@lru_cache(maxsize=256)
def forms(tree: Tree) -> tuple[Tree, ...]:
    """The tree, then other orders and groupings of it: all of them for short programs."""
    return tuple(dict.fromkeys([tree, *islice(_forms(tree), _MOST_FORMS)]))


def _forms(tree: Tree) -> Iterator[Tree]:
    if not isinstance(tree, Node) or tree.op not in _FAMILY:
        yield tree
        return
    family = _FAMILY[tree.op]
    terms = sorted(_terms(tree, family), key=lambda term: term[0])
    for order in permutations(terms):
        if order[0][0]:
            return
        for parts in product(*(forms(term) for _, term in order)):
            signed = [(inverted, part) for (inverted, _), part in zip(order, parts, strict=True)]
            yield _chain(family, signed)
            if len(signed) > 2:
                flip = signed[1][0]
                rest = _chain(family, [(inverted != flip, part) for inverted, part in signed[1:]])
                yield _chain(family, [signed[0], (flip, rest)])


def _terms(tree: Tree, family: str, inverted: bool = False) -> list[tuple[bool, Tree]]:
    if not isinstance(tree, Node) or _FAMILY.get(tree.op) != family:
        return [(inverted, tree)]
    return _terms(tree.left, family, inverted) + _terms(tree.right, family, inverted != (tree.op != family))


def _chain(family: str, terms: Sequence[tuple[bool, Tree]]) -> Tree:
    return reduce(
        lambda tree, term: Node(OPERATORS[family].inverse if term[0] else family, tree, term[1]), terms[1:], terms[0][1]
    )


def _rank(tree: Tree) -> tuple[int, float]:
    if isinstance(tree, Node):
        return 0, _rank(tree.left)[1]
    return (1, tree.index) if isinstance(tree, Given) else (2, float(tree))
