"""Showing text from files, models and people in a terminal."""

import re

from refiner.types import Turn

_HIDDEN = re.compile(
    "["
    "\x00-\x08\x0b-\x1f\x7f-\x9f"  # Controls but for tab and line feed: every terminal escape starts with one.
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # Marks that reorder the text around them.
    "\u2028\u2029"  # Line and paragraph separators.
    "\ud800-\udfff"  # Lone surrogates, which no stream can encode.
    "]"
)


def plain(text: str) -> str:
    r"""`text` with each control character written out, as in `\x1b[2J`. Tabs and line breaks stay.

    Rich also reads `[bold]` in a string: wrap the result in `rich.text.Text`, or print it with `markup=False`.
    """
    return _HIDDEN.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def has_prose(turn: Turn) -> bool:
    """Whether its steps are only an extract, so that a reader needs the text too."""
    return len(turn.text.split()) > 1.5 * len(" ".join(turn.steps).split())
