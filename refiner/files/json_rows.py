"""The rows of JSON or JSON Lines. The content tells which, because each is often saved under the other's name."""

import json
import re
from typing import Any

from refiner.files.names import Names, key_of
from refiner.files.table import Items
from refiner.types import InputError

_VALUE = re.compile(r"\S")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and (twice := [key for key, value in pairs if found[key] != value]):
        raise ValueError(f"the key {twice[0]!r} appears twice in one object, with different values")
    return found


# Not strict about a raw tab or line break inside a string, which can mean only itself. NaN is pandas' missing value.
DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_constant=lambda text: None if text == "NaN" else float(text), strict=False
)


def json_items(text: str, name: str, names: Names) -> Items:
    values: Items = []
    line, counted, end = 1, 0, 0
    while start := _VALUE.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = DECODER.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}: the JSON that starts on line {line} is not valid: {error}.") from None
        values.append((line, value))
    items = list(enumerate(_rows_in(value, name, names), 1)) if len(values) == 1 else values
    for number, item in items:
        if not isinstance(item, dict | str | None):
            raise InputError(f'{name}, row {number}: expected an object like {{"question": "..."}}, not {item!s:.40}.')
    return [(number, item if isinstance(item, dict) else {"question": item}) for number, item in items]


def _rows_in(document: Any, name: str, names: Names) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [[document]]
    plain = {key_of(key) for key, value in document.items() if not isinstance(value, dict | list)}
    lists = [key for key, value in document.items() if isinstance(value, list)]
    tables = [key for key in lists if document[key] and isinstance(document[key][0], dict)]
    if not tables and len(lists) == 1 and (not plain or key_of(*lists) in ("questions", "problems")):
        tables = lists
    if plain & names.subjects or (plain and not tables):
        return [document]
    if len(tables) > 1:
        raise InputError(f"{name} holds several lists of rows: {', '.join(tables)}. Save one as a file of its own.")
    if not tables:
        raise InputError(f"{name} holds no list of rows, [{{...}}, {{...}}]. From pandas, use orient='records'.")
    return document[tables[0]]
