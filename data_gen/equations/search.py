"""The programs that meet a person's constraints with the least change to a draft."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from heapq import heappop, heappush
from itertools import combinations, count, permutations

from data_gen.arithmetic.numbers import same_number
from data_gen.arithmetic.operators import BASIC, OPERATORS
from data_gen.arithmetic.program import Given, Unreadable, execute
from data_gen.equations.constraints import Working, patterns, unmet, working_of
from data_gen.equations.trees import Node, Tree, leaves, size, to_program
from data_gen.flaws import Constraint

# What each edit costs. Changing a step is less than adding or dropping one, and an unused number is the likelier.
_CHANGE, _RESHAPE, _REUSE = 2, 3, 1
_DETOUR = 3
"""For going below zero on the way to a result that is asked for, which a person seldom means."""
_PER_UNMET = 4
_MOST_TRIED, _LEAST_TRIED = 4000, 400
"""Programs, for a short draft and for a long one: each costs the square of its length to check."""
_MOST_FOUND = 64
_MOST_GIVENS, _MOST_JOINED = 7, 4


def meeting(draft: Tree | None, constraints: Sequence[Constraint], numbers: Sequence[Fraction]) -> list[list[Tree]]:
    """Other programs that meet all the constraints, in groups of equal change, the least first."""
    search = _Search(draft, constraints, numbers)
    costs = search.by_edits()
    if min(costs.values(), default=_RESHAPE + 1) > _RESHAPE:
        costs |= dict.fromkeys(search.by_answer(), _RESHAPE + 1)
    return [[tree for tree in costs if costs[tree] == cost][:_MOST_FOUND] for cost in sorted(set(costs.values()))]


class _Search:
    def __init__(self, draft: Tree | None, constraints: Sequence[Constraint], numbers: Sequence[Fraction]) -> None:
        self.draft, self.constraints, self.numbers = draft, constraints, numbers
        self.before = (None if draft is None else self._working(draft)) or Working((), None)
        self.typed = [c for c in constraints if c.wanted and c.kind in ("calculation", "ending", "steps")]
        named = [Fraction(c.value) for c in constraints if c.wanted and c.kind in ("number", "first", "second")]
        named += [x for c in self.typed for left, _, right in patterns(c.value) for x in (left, right) if x is not None]
        known = {*numbers, *(operation.value for operation in self.before.operations)}
        self.operands: list[Tree] = [
            *map(Given, range(len(numbers))),
            *dict.fromkeys(x for x in named if x not in known),
        ]

    def by_edits(self) -> dict[Tree, int]:
        """Best first, where a program that fails fewer constraints is nearer to its goal."""
        found: dict[Tree, int] = {}
        seen: dict[Tree, int] = {}
        frontier: list[tuple[int, int, int, Tree]] = []
        order = count()

        def offer(tree: Tree, cost: int) -> None:
            if seen.get(tree, cost + 1) > cost:
                seen[tree], failed = cost, self._failed(tree)
                if failed == 0 and tree != self.draft:
                    found[tree] = cost + _DETOUR * self._dips(tree)
                elif failed is not None:
                    heappush(frontier, (cost + _PER_UNMET * failed, next(order), cost, tree))

        for start in self._starts():
            offer(start, 0)
        most = max(9 * _MOST_TRIED // max(len(self.before.operations), 3) ** 2, _LEAST_TRIED)
        while frontier and len(seen) < most:
            _, _, cost, tree = heappop(frontier)
            if found and cost + _CHANGE > min(found.values()):
                continue
            for edited, price in sorted(self._edits(tree, leaves(tree)), key=lambda edit: edit[1]):
                if len(seen) >= most or (found and cost + price > min(found.values())):
                    break
                offer(edited, cost + price)
        return found

    def by_answer(self) -> list[Tree]:
        """The shortest programs, whatever the draft was, that give the answer that is asked for."""
        asked = [Fraction(c.value) for c in self.constraints if c.kind == "result" and c.step is None and c.wanted]
        givens = range(min(len(self.numbers), _MOST_GIVENS))
        made: dict[frozenset[int], dict[Fraction, Tree]] = {frozenset([i]): {self.numbers[i]: Given(i)} for i in givens}
        for length in range(2, _MOST_JOINED + 1) if asked else ():
            groups = [frozenset(group) for group in combinations(givens, length)]
            made |= {group: dict(_joins(group, made)) for group in groups}
            giving = (tree for group in groups for value, tree in made[group].items() if same_number(value, asked[0]))
            if found := [tree for tree in giving if self._failed(tree) == 0]:
                return found
        return []

    def _working(self, tree: Tree) -> Working | None:
        with suppress(Unreadable):
            return working_of(to_program(tree), self.numbers)
        return None

    def _dips(self, tree: Tree) -> bool:
        aims = any(constraint.kind == "result" for constraint in self.constraints)
        return aims and any(value < 0 for value in execute(to_program(tree), self.numbers)[:-1])

    def _failed(self, tree: Tree) -> int | None:
        after = self._working(tree) if isinstance(tree, Node) else None
        return None if after is None else len(unmet(self.constraints, self.before, after))

    def _starts(self) -> list[Tree]:
        """The draft, and the draft with the calculations that were typed in full put in their places."""
        tree, starts = self.draft, []
        for constraint in sorted(self.typed, key=lambda typed: -(typed.step or 0)):  # A later step's change moves none.
            if (typed := self._built(constraint)) is None:
                continue
            if constraint.kind != "calculation" or tree is None:
                tree = typed
            elif constraint.step is not None:
                tree = _with_step(tree, constraint.step, typed)
            else:
                starts += [_with_step(tree, step, typed) for step in range(size(tree))]
        return [start for start in (tree, *starts, self.draft) if start is not None]

    def _built(self, constraint: Constraint) -> Tree | None:
        """A typed number is a result that was typed before it, else the problem's, else a result of the draft."""
        own = zip(self.before.operations, _nodes(self.draft), strict=False)
        earlier = [(one.value, node) for one, node in own if constraint.step is None or one.step < constraint.step]
        unused: list[tuple[Fraction, Tree]] = [(number, Given(index)) for index, number in enumerate(self.numbers)]
        spare = [*unused, *reversed(earlier)]
        node = None

        def operand(value: Fraction) -> Tree:
            source = next((pair for pair in [*unused, *spare] if same_number(pair[0], value)), (value, value))
            if source in unused:
                unused.remove(source)
            return source[1]

        for left, op, right in patterns(constraint.value):
            if left is None or right is None:
                return None
            node = Node(op, operand(left), operand(right))
            for pool in (unused, spare):
                pool.insert(0, (OPERATORS[op].apply(left, right), node))
        return node

    def _edits(self, tree: Tree, used: list[Tree]) -> Iterator[tuple[Tree, int]]:
        prices = [(operand, _REUSE * (operand in used)) for operand in self.operands]
        if isinstance(tree, Node):
            yield from ((replace(tree, op=op), _CHANGE) for op in BASIC if op != tree.op)
            if not OPERATORS[tree.op].commutes:
                yield Node(tree.op, tree.right, tree.left), _CHANGE
            yield from ((tree.left, _RESHAPE), (tree.right, _RESHAPE))
            yield from ((replace(tree, left=left), price) for left, price in self._edits(tree.left, used))
            yield from ((replace(tree, right=right), price) for right, price in self._edits(tree.right, used))
        else:
            yield from ((operand, _CHANGE + price) for operand, price in prices if operand != tree)
        for operand, price in prices:
            for op in BASIC:
                yield Node(op, tree, operand), _RESHAPE + price
                if not OPERATORS[op].commutes:
                    yield Node(op, operand, tree), _RESHAPE + price


def _nodes(tree: Tree | None) -> list[Tree]:
    """In the order of their steps."""
    return [*_nodes(tree.left), *_nodes(tree.right), tree] if isinstance(tree, Node) else []


def _with_step(tree: Tree, step: int, new: Tree) -> Tree:
    if not isinstance(tree, Node) or step >= size(tree) - 1:
        return new
    if step < size(tree.left):
        return replace(tree, left=_with_step(tree.left, step, new))
    return replace(tree, right=_with_step(tree.right, step - size(tree.left), new))


def _joins(group: frozenset[int], made: dict[frozenset[int], dict[Fraction, Tree]]) -> Iterator[tuple[Fraction, Tree]]:
    """Each way to use every number of the group once."""
    for first, second in permutations([part for part in made if part < group], 2):
        if first | second == group and not first & second:
            operators = [op for op in BASIC if min(first) < min(second) or not OPERATORS[op].commutes]
            for left, one in made[first].items():
                for right, other in made[second].items():
                    for op in operators if min(left, right) >= 0 else ():
                        with suppress(ZeroDivisionError):
                            yield OPERATORS[op].apply(left, right), Node(op, one, other)
