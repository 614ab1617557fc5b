"""Perturbation rules for equation programs, one for each kind of flaw."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from random import Random

from data_gen.arithmetic.notation import parse, write_steps
from data_gen.arithmetic.operators import BASIC, OPERATORS
from data_gen.arithmetic.program import Given
from data_gen.equations.trees import Node, Tree, leaves, to_program, to_tree
from data_gen.sampler import Rule

Change = Callable[[Node, list[Given]], list[Tree]]
"""All the ways to spoil one step, given the problem's numbers."""

_CHANGES: dict[str, Change] = {
    "wrong_operator": lambda node, _: [replace(node, op=op) for op in OPERATORS[node.op].mistaken_for.split()],
    "wrong_first_operand": lambda node, givens: [replace(node, left=g) for g in givens if _differs(node.left, g)],
    "wrong_second_operand": lambda node, givens: [replace(node, right=g) for g in givens if _differs(node.right, g)],
    "swapped_operands": lambda node, _: [] if OPERATORS[node.op].commutes else [Node(node.op, node.right, node.left)],
    "missing_step": lambda node, _: [node.left, node.right],
    "extra_step": lambda node, givens: [Node(op, node, given) for op in BASIC for given in givens],
}


def rules(count: int) -> dict[str, Rule]:
    """The rules for a problem with `count` numbers."""
    givens = [Given(index) for index in range(count)]
    return {kind: partial(_apply, change, givens) for kind, change in _CHANGES.items()}


def _differs(operand: Tree, given: Given) -> bool:
    return not isinstance(operand, Node) and operand != given


def _apply(change: Change, givens: list[Given], draft: str, rng: Random) -> str | None:
    options = [tree for tree in _changed(to_tree(parse(draft)), change, givens) if isinstance(tree, Node)]
    # Real mistakes seldom use a number twice, so a critic could spot those that do without reading the problem.
    options = [tree for tree in options if len(set(used := leaves(tree))) == len(used)] or options
    return write_steps(to_program(rng.choice(options))) if options else None


def _changed(tree: Tree, change: Change, givens: list[Given]) -> Iterator[Tree]:
    if isinstance(tree, Node):
        yield from change(tree, givens)
        yield from (replace(tree, left=left) for left in _changed(tree.left, change, givens))
        yield from (replace(tree, right=right) for right in _changed(tree.right, change, givens))
