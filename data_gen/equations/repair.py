"""The programs that follow from a draft when each of its flaws is taken at its word."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product

from data_gen.arithmetic.operators import BASIC, replacements
from data_gen.arithmetic.program import Given
from data_gen.equations.trees import Node, Tree, canonical, leaves, size
from data_gen.flaws import Flaw

_MOST = 64


def repairs(draft: Node, flaws: Sequence[Flaw], count: int, constants: Sequence[Fraction] = ()) -> list[Tree]:
    """For a problem that states `count` numbers and implies `constants`. Steps count as in `to_program`."""
    givens: list[Tree] = [*map(Given, range(count)), *constants]

    def repaired(tree: Tree, first: int) -> Iterator[Tree]:
        if not isinstance(tree, Node):
            yield tree
            return
        kinds = {flaw.kind for flaw in flaws if flaw.step == first + size(tree) - 1}
        lefts = operands(tree.left, first, "wrong_first_operand" in kinds)
        rights = operands(tree.right, first + size(tree.left), "wrong_second_operand" in kinds)
        operators = replacements(tree.op) if "wrong_operator" in kinds else [tree.op]
        for left, right, op in product(lefts, rights, operators):
            node = Node(op, right, left) if "swapped_operands" in kinds else Node(op, left, right)
            for kept in (left, right) if "extra_step" in kinds else (node,):
                yield from longer(kept, tree) if "missing_step" in kinds else (kept,)

    def operands(tree: Tree, first: int, wrong: bool) -> list[Tree]:
        return [given for given in givens if given != tree] if wrong else list(islice(repaired(tree, first), _MOST))

    def longer(tree: Tree, whole: Node) -> Iterator[Tree]:
        """One more step, after this one or on a number of it, with a number that it does not use if there is one."""
        used = leaves(tree) + [leaf for leaf in leaves(draft) if leaf not in leaves(whole)]
        for given in [given for given in givens if given not in used] or givens:
            yield from _joined(tree, given)
            if isinstance(tree, Node):
                yield from (replace(tree, left=left) for left in _joined(tree.left, given))
                yield from (replace(tree, right=right) for right in _joined(tree.right, given))

    found = dict.fromkeys(canonical(tree) for tree in islice(repaired(draft, 0), 4 * _MOST) if tree != draft)
    return list(found)[:_MOST]


def _joined(tree: Tree, given: Tree) -> Iterator[Node]:
    yield from (Node(op, tree, given) for op in BASIC)
    yield from (Node(op, given, tree) for op in BASIC if not BASIC[op].commutes)
