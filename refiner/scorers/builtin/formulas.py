"""The short formulas that a problem's numbers can be put in, and the role that each number then has."""

import ast
from collections.abc import Iterator
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from refiner.scorers.builtin.arrays import Array

MOST_NUMBERS = 5
_SHAPES = """
a  a+b  a-b  a*b  a/b  a//b  a//b+1  a%b
a+b+c  a+b-c  a-b-c  a*b*c  a*b/c  a/b/c  a*b+c  a*b-c  c-a*b  a/b+c  a/b-c  c-a/b
(a+b)*c  (a-b)*c  (a+b)/c  (a-b)/c  c/(a+b)  c/(a-b)
a+a+b  a+a-b  a+a*b  a-a*b  a*b-a  a+a/b  a-a/b  (a+b)/2  (a-b)/2  (a+b)*2  (a+b+c)/3
a+b+c+d  a+b+c-d  a+b-c-d  a-b-c-d  a*b+c*d  a*b-c*d  a*b*c-d  (a+b+c)*d
"""
_LETTERS = "abcd"
_UNRELATED = np.array([971.3, 311.7, 83.9, 17.3, 5.9])
"""Numbers for which two formulas agree only if they are the same."""
_CODE = {shape: eval(f"lambda a, b=0, c=0, d=0: {shape}") for shape in _SHAPES.split()}


class Formulas(NamedTuple):
    places: dict[str, Array]
    """For each shape and each of its letters, which number stands for the letter in each formula."""
    roles: Array
    """A column a formula, with ones at the roles of each number in turn."""

    def results(self, numbers: Array) -> Array:
        """A row a problem and a column a formula. A number that a problem lacks is NaN."""
        with np.errstate(all="ignore"):
            return np.concatenate([_CODE[shape](*numbers.T[places]) for shape, places in self.places.items()]).T


@cache
def formulas() -> Formulas:
    places, columns = {}, []
    for shape in _CODE:
        roles = list(_roles(ast.parse(shape, mode="eval").body, shape))
        orders = np.array(list(permutations(range(MOST_NUMBERS), len({letter for letter, _ in roles})))).T
        distinct = np.unique(_CODE[shape](*_UNRELATED[orders]).round(6), return_index=True)[1]
        places[shape] = orders if "//" in shape or "%" in shape else orders[:, np.sort(distinct)]
        columns += [[(order[letter], role) for letter, role in roles] for order in places[shape].T.tolist()]
    names = {name: index for index, name in enumerate(sorted({role for column in columns for _, role in column}))}
    table = np.zeros((MOST_NUMBERS, len(names), len(columns)), np.float32)
    for index, column in enumerate(columns):
        for number, role in column:
            table[number, names[role], index] = 1
    return Formulas(places, table.reshape(-1, len(columns)))


def _roles(node: ast.expr, shape: str, under: str = "", lowers: bool = False) -> Iterator[tuple[int, str]]:
    """Each letter's roles, from one that every formula has to one of this shape alone."""
    if isinstance(node, ast.Name):
        for role in ("used", f"lowers {lowers}", f"{under} {lowers}", f"{shape} {under} {lowers}"):
            yield _LETTERS.index(node.id), role
    elif isinstance(node, ast.BinOp):
        under = "sum" if isinstance(node.op, ast.Add | ast.Sub) else "product"
        yield from _roles(node.left, shape, under, lowers)
        yield from _roles(node.right, shape, under, lowers == isinstance(node.op, ast.Add | ast.Mult))
