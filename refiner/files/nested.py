"""Fields inside a row's objects and lists, named as in `response.choices.0.text`."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from refiner.files.names import key_of

_HEAD = re.compile(r"[^.\[]*")
_STEP = re.compile(r'"[^"]*"|\[[^\]]*\]|\.(?:(-?\d+|\*)(?![^.\[])|([^.\["|]+))')
"""JMESPath's own quotes and brackets, or a dot and then an index or a bare name."""
_NUMPY = re.compile(
    r"""(?P<item>'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[\d.}\])]|True|False)(?P<gap>\s++(?=[-\w'"{\[]))?"""
    r"|\b(?:array|list)(?=\()|,\s++dtype=\w+"
)
"""What NumPy prints and Python does not: items with only a gap between them, and `array(..., dtype=object)`."""
_MOST_SHOWN = 40


def pick(row: Mapping[str, Any], name: str) -> Any:
    """The column of this name, else the nested field, else None. After the column's name comes any JMESPath."""
    if name in row:
        return row[name]
    cells, (column, path) = {key_of(key): cell for key, cell in row.items()}, _split(name)
    if path != "@":
        import jmespath

        with suppress(jmespath.exceptions.JMESPathError):
            if (nested := jmespath.search(path, parsed(cells.get(column)))) is not None:
                return nested
    return cells.get(key_of(name))


def has(row: Mapping[str, Any], name: str) -> bool:
    """An empty cell counts."""
    return key_of(name) in map(key_of, row) or pick(row, name) is not None


def column_of(name: str) -> str:
    """The key of the column in which a nested field lies."""
    return _split(name)[0]


@lru_cache(maxsize=256)
def _split(name: str) -> tuple[str, str]:
    head = _HEAD.findall(name)[0]
    path = _STEP.sub(
        lambda m: f"[{m[1]}]" if m[1] else f".{json.dumps(m[2].strip())}" if m[2] else m[0], name[len(head) :]
    )
    return key_of(head), f"@{path}"


def parsed(cell: Any) -> Any:
    """The list or object that a table's cell holds as JSON, or as Python or NumPy prints it. Else the cell."""
    if isinstance(cell, str) and (text := cell.strip()).startswith(("[", "{")):
        for parse in (json.loads, lambda text: ast.literal_eval(_NUMPY.sub(_as_python, text))):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                with warnings.catch_warnings(action="ignore"):
                    value = parse(text)
                return value if isinstance(value, list | dict) else cell
    return cell


def _as_python(match: re.Match[str]) -> str:
    return (match["item"] or "") + "," * bool(match["gap"])


def fields(value: Any, path: str = "", depth: int = 8) -> Iterator[tuple[str, Any]]:
    """Each innermost field with its name. A list's first item stands for all; a conversation is one field."""
    first = value[0] if isinstance(value, list) and value else None
    if depth and isinstance(value, Mapping):
        for key, inner in value.items():
            name = key if not path or re.fullmatch(r"[^\W\d][\w -]*", str(key)) else json.dumps(key)
            yield from fields(inner, f"{path}.{name}" if path else name, depth - 1)
    elif depth and isinstance(first, Mapping) and "role" not in first:
        yield from fields(first, f"{path}.0", depth - 1)
    elif value is not None:
        yield path, value


def paths(value: Any, path: str = "") -> list[str]:
    """The names to offer in a message. Of very many, the least deep."""
    names = [name for name, _ in islice(fields(value, path), 10_000)]
    shown = set(sorted(names, key=lambda name: name.count("."))[:_MOST_SHOWN])
    return [name for name in names if name in shown] + ["..."] * (len(names) > _MOST_SHOWN)
