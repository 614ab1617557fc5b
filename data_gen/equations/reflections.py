"""RefAug's reflections for equations, made by rule and verified by execution."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random

from data_gen.arithmetic.operators import OPERATORS
from data_gen.arithmetic.program import Given, Program, Unreadable, execute
from data_gen.equations.trees import Node, Tree, forms, to_program, to_tree


def alternative(program: Program, numbers: Sequence[Fraction], rng: Random) -> Program:
    """Another order or grouping that gives the same answer; the program itself if it has none."""
    answer = execute(program, numbers)[-1]
    others = [to_program(form) for form in forms(to_tree(program))[1:]]
    return rng.choice([other for other in others if _gives(other, numbers, answer)] or [program])


def follow_up(program: Program, numbers: Sequence[Fraction], rng: Random) -> tuple[int, Program] | None:
    """The analogous problem with the answer known, as one more `Given`, and a number unknown: its index and steps."""
    known = [*numbers, execute(program, numbers)[-1]]
    solved = [
        (unknown.index, steps)
        for unknown, tree in _isolated(to_tree(program), Given(len(numbers)))
        if all(unknown not in (step.left, step.right) for step in to_program(tree))
        and _gives(steps := to_program(tree), known, numbers[unknown.index])
    ]
    return rng.choice(solved) if solved else None


def _isolated(tree: Tree, value: Tree) -> Iterator[tuple[Given, Tree]]:
    """Solve `tree = value` for each of the tree's numbers."""
    if isinstance(tree, Given):
        yield tree, value
    elif isinstance(tree, Node) and (op := OPERATORS[tree.op]).inverse:
        yield from _isolated(tree.left, Node(op.inverse, value, tree.right))
        right = Node(op.inverse, value, tree.left) if op.commutes else Node(tree.op, tree.left, value)
        yield from _isolated(tree.right, right)


def _gives(program: Program, numbers: Sequence[Fraction], answer: Fraction) -> bool:
    try:
        return execute(program, numbers)[-1] == answer
    except Unreadable:
        return False
