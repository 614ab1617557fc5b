"""Where each step begins in a draft. A task may reword its steps, so they are found again by their words."""

import re
from collections.abc import Sequence

from data_gen.arithmetic.numbers import lower
from refiner.reading.steps import mask_blocks

_WORD = re.compile(r"\\[a-z]+|[^\W\d_]+|\d")
_REACH = 60
"""The most words in a row that a task may leave out."""
_REST_OF_NOTE = re.compile(r"(?:[^<>\n]{0,200}>>(?:[-$\d,.]{0,30}\d)?)?")
_BREAKS = [re.compile(pattern) for pattern in (r"\n(?:[^\S\n]*\n)*", r"[.!?;|][\"')*]{0,3}\s+", r"\s+")]
"""Best first."""


def find_starts(text: str, steps: Sequence[str]) -> list[int]:
    """Whatever stands between two steps, such as a list marker, belongs to the second. Empty if one is not found.

    The last may be an answer line that the task adds. It begins where the working ends, perhaps at the end of the text.
    """
    found = list(_WORD.finditer(lower(text)))
    words, masked = [word[0] for word in found], mask_blocks(text)
    starts: list[int] = []
    end = at = 0
    for index, step in enumerate(steps):
        own, places = _WORD.findall(lower(step)), []
        for word in own:
            if word in (ahead := words[at : at + _REACH]):
                at += ahead.index(word) + 1
                places.append(found[at - 1])
        is_found = 10 * len(places) >= 8 * len(own)
        if not is_found and (index < len(steps) - 1 or not step.startswith("Answer: ")):
            return []
        first, last = (places[0].start(), places[-1].end()) if places else (len(text), end)
        if (verbatim := text.find(step, end, (last if places else end + _REACH) + len(step))) >= 0:
            first, last = verbatim, verbatim + len(step)
        breaks = (pattern.search(where, end, first) for pattern in _BREAKS for where in (masked, text))
        starts.append(next((gap.end() for gap in breaks if gap), first) if index else 0)
        end = (note.end() if (note := _REST_OF_NOTE.match(text, last)) else last) if verbatim < 0 else last
        while at < len(found) and found[at].start() < end:
            at += 1
    return starts
