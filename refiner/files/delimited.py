"""CSV and its relatives, with the separator found from the header."""

import csv
import io
import re
from collections.abc import Iterator

from refiner.files.names import Names
from refiner.files.table import Items, Line, Notices, find_header, table_items, top_of
from refiner.types import InputError

_ONE_COLUMN = "\x1f"
"""A separator that no text holds, so that the commas of a lone column stay in it."""
_DECLARED = re.compile(r'"?sep=([^" \n])"?[,;\t]*\n', re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'^="([^"]*)"$')
"""Exports write `="007"` to stop a spreadsheet from making a number of it."""


def delimited_items(text: str, name: str, names: Names, notices: Notices, surely: bool) -> Items | None:
    """None for a file that is not `surely` a table by its name, and has no header that we know."""
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        fits = {separator: _fit(text[:200_000], separator, names) for separator in _ONE_COLUMN + ",;\t|"}
        separator = max(fits, key=lambda separator: fits[separator][:3])
        if not (surely or fits[separator][3]):
            return None
    grid = list(_grid(text, separator, name, strict=True))
    return table_items(grid, name, names, notices, separator.replace(_ONE_COLUMN, ","))


def _fit(sample: str, separator: str, names: Names) -> tuple[int, int, int, bool]:
    """The known names in the header, the rows that are as wide as it, its width, and whether it is surely a header."""
    top = top_of(_grid(sample, separator, "", strict=False))
    header = find_header(top, names)[1]
    known, as_wide = names.among(header), sum(len(cells) == len(header) > 1 for _, cells in top)
    return len(known), as_wide, len(header), len(known) > 1 or bool(known & names.subjects)


def _grid(text: str, separator: str, name: str, strict: bool) -> Iterator[Line]:
    csv.field_size_limit(2**31 - 1)
    reader, number = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict), 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, [_KEPT_AS_TEXT.sub(r"\1", cell.strip()) for cell in cells]
    except csv.Error as error:
        raise InputError(f"{name}, row {number + 1}: a quote is left open, or is not doubled: {error}.") from None
