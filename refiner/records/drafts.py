"""First drafts that were recorded elsewhere: what one file's rows say of them."""

import logging
import math
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from refiner.files import Row, read_rows
from refiner.files.messages import TEXT_KEYS, THINKING_KEYS, Reply, question_in, replies_in, role_of, unquoted
from refiner.files.names import key_of
from refiner.files.nested import column_of, fields, parsed
from refiner.files.rows import Absent
from refiner.records.traces import load_trace, question_key
from refiner.tasks.reading import AS_TEXT, GOLD_KEYS, QUESTION_KEYS, Columns, at, offered, plain_id
from refiner.types import Draft, InputError

FIELDS = ("samples", "completion", "steps")
"""Those that may hold a row's drafts. The first and the last do so only where `--column` names them."""

_ROWS_SEEN = 200
_SAVED_BY_FIT = {"id", "completion", "cut_off", "format"}
_STATES_AN_ANSWER = re.compile(r"\\boxed|####|\banswer\W{0,3}(is\b|:|\n)", re.IGNORECASE)
_CUT_OFF = {"cut_off": ("true", "1", "1.0", "yes"), "status": ("incomplete",)} | dict.fromkeys(
    ("finish_reason", "finish_reasons", "finishreason", "stop_reason", "stopreason", "done_reason"),
    ("length", "max_tokens", "max_output_tokens", "model_length"),
)
_NO_SCORE = re.compile("|".join([*GOLD_KEYS, *QUESTION_KEYS, "options", "events", r"(.*_)?(ids?|logprobs)"]))

log = logging.getLogger("refiner")


class Recorded(NamedTuple):
    """One row of a file of drafts."""

    where: str
    id: str | None
    question: str
    """As `question_key` has it. Empty if the row has none."""
    drafts: list[Draft]


def read_drafts(path: str | Path, columns: Columns = None) -> dict[str, list[Draft]]:
    """Each id's drafts, in the file's order. Of a file of traces, the first drafts."""
    drafts: dict[str, list[Draft]] = {}
    for index, row in enumerate(read_recorded(path, columns)):
        if row.drafts:
            drafts.setdefault(row.id or str(index), []).extend(row.drafts)
    return drafts


def read_recorded(
    path: str | Path, columns: Columns = None, absent: Absent | None = None, sampled: bool = False
) -> list[Recorded]:
    """The rows all have an id, or none has. With `sampled`, a trace gives its samples, and not its choice of them."""
    columns = {ours: theirs for ours, theirs in (columns or {}).items() if (ours, theirs) != ("answer", "completion")}
    rows = read_rows(path, columns, AS_TEXT, absent)
    top = list(islice(rows, _ROWS_SEEN))
    mapped = {key_of(ours): theirs for ours, theirs in columns.items() if key_of(ours) not in (absent or ())}
    field, kind = _layout(top, mapped)
    thinking = "reasoning" in mapped or all(row.values.keys() >= _SAVED_BY_FIT for row in top)
    if not thinking and (unread := [key for key in THINKING_KEYS if any(key in row.values for row in top)]):
        advice = f"If it is the drafts' own thinking, give --column reasoning={unread[0]}"
        log.warning("%s: '%s' is not read, as it may be a gold rationale. %s", path, unread[0], advice)
    found: list[Recorded] = []
    filters: dict[str | None, tuple[Any, list[Draft]]] = {}
    for row in chain(top, rows):
        with at(row.where):
            if field not in row.values and _is_trace(row.values):
                drafts = _first_drafts(row.values, sampled)
            else:
                drafts = row_drafts(row.values, field, kind, mapped.get(field, field), thinking)
        id = str(plain_id(row.values["id"])) if "id" in row.values else None
        first_filter, first_drafts = filters.setdefault(id, (row.values.get("filter"), drafts))
        if first_filter != row.values.get("filter") and first_drafts == drafts:  # The same, graded another way.
            if id:
                continue
            advice = f"Name the ids with --column id=NAME: {offered(row.values)}"
            raise InputError(f"{row.where}: it repeats the first row, under another `filter`. {advice}")
        found.append(Recorded(row.where, id, _asked(row.values), drafts))
    if not any(draft.text or draft.cut_off for row in found for draft in row.drafts):
        raise next((error for ours, error in (absent or {}).items() if ours in FIELDS[:2]), None) or InputError(
            f"{path}: no row has a `completion`; map a column with --column completion=NAME: {offered(top[0].values)}"
        )
    if not any(row.id for row in found):
        return found
    for one in (row for row in found if not row.id):
        if any(draft.text for draft in one.drafts):
            raise InputError(f"{one.where}: this draft has no `id`, though others have")
        log.warning("%s: left out: it has no `id` and no `completion`", one.where)
    return [row for row in found if row.id]


def row_drafts(
    row: Mapping[str, Any],
    field: str = "completion",
    kind: str = "completion",
    name: str = "completion",
    thinking: bool = False,
) -> list[Draft]:
    """The drafts in `field`, which the file calls `name`. Its `kind` says what a list in it holds.

    Data sets keep their gold rationale in `reasoning`, so that is read only if it is known to be their `thinking`.
    """
    cell = _cell(row.get(field), kind)
    if isinstance(cell, list) and cell and role_of(cell[-1]) == "user" and row.get("question") == row[field]:
        return []  # Its last question has no reply.
    replies = _of_steps(cell) if kind == "steps" else replies_in(cell, name)
    if not any(r.pieces for r in replies) and any(v and "error" in path.split(".") for path, v in fields(row)):
        return []  # The request failed.
    row = {key: value for key, value in row.items() if key != field and (thinking or key != "reasoning")} | {name: cell}
    if len(replies) > 1 or (isinstance(cell, list) and len(cell) == 1 and kind != "steps" and not role_of(cell[0])):
        return [_draft(reply, _share(row, index, len(replies)), name) for index, reply in enumerate(replies)]
    return [_draft(reply, row, name) for reply in replies]


def _is_trace(row: Mapping[str, Any]) -> bool:
    return "turns" in row or ("stop_reason" in row and not _is_cut_off(row))


def _first_drafts(trace: Mapping[str, Any], sampled: bool) -> list[Draft]:
    try:
        turns = load_trace({"id": 0, "answer": None, "turns": [], **trace}).turns[:1]
    except (KeyError, TypeError, AttributeError):
        raise InputError("it has no `completion`, and is not a readable trace") from None
    if sampled and turns and any(sample.text for sample in turns[0].samples):
        turns = list(turns[0].samples)
    return [Draft(turn.text, turn.cut_off, reasoning=turn.reasoning) for turn in turns]


def _cell(cell: Any, kind: str) -> Any:
    """A table holds a list as text. A draft may be such a text too, but its items then state no answer."""
    items = parsed(cell)
    if isinstance(items, list) and kind != "completion":
        return items
    texts = isinstance(items, list) and all(not isinstance(one, Mapping) or one.keys() & TEXT_KEYS for one in items)
    return items if texts and isinstance(cell, str) and _STATES_AN_ANSWER.search(cell) else unquoted(cell)


def _layout(top: Sequence[Row], mapped: Mapping[str, str]) -> tuple[str, str]:
    """The field that holds the drafts, and what a list in it is: `steps` of one draft, or samples."""
    if "samples" in mapped or ("steps" in mapped and not any("completion" in row.values for row in top)):
        return ("samples", "samples") if "samples" in mapped else ("steps", "steps")
    name = mapped.get("completion", "completion")
    if key_of(name).endswith("steps"):
        return "completion", "steps"
    cells = [
        (row.values, _cell(row.values.get("completion"), "completion")) for row in top if "cut_off" not in row.values
    ]
    lists = [
        (row, cell) for row, cell in cells if isinstance(cell, list) and cell[1:] and all(type(s) is str for s in cell)
    ]
    # Any sample may state an answer, but of steps only the last does. Data on steps has a label for each.
    unfinished = [(row, cell) for row, cell in lists if not any(map(_STATES_AN_ANSWER.search, cell[:-1]))]
    concluded = sum(bool(_STATES_AN_ANSWER.search(cell[-1])) for _, cell in unfinished) > len(lists) / 2
    labelled = sum(isinstance(parsed(row.get("labels")), list) for row, _ in unfinished) > len(lists) / 2
    if concluded != labelled:
        raise InputError(
            f"{top[0].where}: the list in '{name}' could be the steps of one draft, or several samples. "
            f"Say which: --column steps={name}, or --column samples={name}"
        )
    return "completion", "steps" if concluded else "completion"


def _of_steps(cell: Any) -> list[Reply]:
    """One draft, or one for each list in a list. A step is a line or, if any has several, a paragraph."""
    if isinstance(cell, list) and all(isinstance(item, list) for item in cell):
        return [reply for item in cell for reply in _of_steps(item or None)]
    steps = ["".join(step.pieces).strip() for step in replies_in(cell)]
    return [Reply([("\n\n" if any("\n" in step for step in steps) else "\n").join(steps)])]


def _asked(row: Mapping[str, Any]) -> str:
    """The question, or the prompt that holds it. It shows that a draft is paired with the right problem."""
    for cell in [*map(row.get, (*QUESTION_KEYS, "prompt", "input")), unquoted(row.get("completion"))]:
        with suppress(InputError, RecursionError):
            if cell and (cell != row.get("completion") or (isinstance(cell, list) and role_of(cell[0]))):
                return sys.intern(question_key(question_in(cell)))
    return ""


def _draft(reply: Reply, row: Mapping[str, Any], name: str) -> Draft:
    """Its thinking is sought only in its own cell or message: another object may hold the same text as gold."""

    def around(value: Any) -> list[dict[str, Any]]:
        holders = _around(value, reply.pieces[-1] if reply.pieces else "") or ()
        return [{key_of(str(key)): inner for key, inner in holder.items()} for holder in holders]

    beside = [*around(row), row]
    own = [*around(row[name]), *filter(role_of, around(row.get(column_of(name))))]
    found = [*(one.get(key) for one in own for key in THINKING_KEYS), row.get("reasoning")]
    thoughts = (text for text in found if text and isinstance(text, str))
    return Draft(
        "".join(reply.pieces),
        any(map(_is_cut_off, beside)),
        reasoning=reply.reasoning or next(thoughts, ""),
        logprobs=next(filter(None, map(_logprobs, beside)), ()),
        columns=_numbers(row) or {},
    )


def _share(value: Any, index: int, count: int) -> Any:
    """What concerns one of `count` samples: of each list that is as long as theirs, its item."""
    value = parsed(value)
    if isinstance(value, Mapping):
        return {key: _share(inner, index, count) for key, inner in value.items()}
    if not isinstance(value, list):
        return value
    if len(value) == count:
        return value[index]
    return value if count == 1 else [_share(item, index, count) for item in value if isinstance(item, list | Mapping)]


def _around(value: Any, text: str) -> list[Mapping[str, Any]] | None:
    """The objects that hold this text, innermost first: its message, choice and response. An empty text is in all."""
    if not isinstance(value, list | Mapping):
        return [] if text in ("", value) else None
    items = value.values() if isinstance(value, Mapping) else value
    inner = [found for item in items if (found := _around(item, text)) is not None]
    return [*chain(*inner), *([value] if isinstance(value, Mapping) else [])] if inner else None


def _is_cut_off(holder: Mapping[str, Any]) -> bool:
    return any(str(holder[key]).lower() in words for key, words in _CUT_OFF.items() if key in holder)


def _logprobs(value: Any) -> tuple[float, ...]:
    """From a list of numbers, or from the objects that an API gives for its tokens."""
    if isinstance(value, Mapping) and (key := next((k for k in ("token_logprobs", "logprobs") if value.get(k)), None)):
        found = parsed(value[key])
        tokens = found.get("content") or found.get("token_logprobs") if isinstance(found, Mapping) else found
        numbers = (
            [t.get("logprob") if isinstance(t, Mapping) else t for t in tokens] if isinstance(tokens, list) else []
        )
        return tuple(float(number) for number in numbers if isinstance(number, int | float))
    return ()


def _numbers(value: Any) -> Any:
    """The scores in a row, nested as they were. Its texts and its gold are not kept."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    value = parsed(value)
    if isinstance(value, Mapping):
        kept = {key: _numbers(inner) for key, inner in value.items() if not _NO_SCORE.fullmatch(str(key))}
        return {str(key): inner for key, inner in kept.items() if inner is not None} or None
    if isinstance(value, list):
        items = list(map(_numbers, value))
        return items if any(item is not None for item in items) else None
    with suppress(ValueError, TypeError, OverflowError):
        number = float({"true": 1, "false": 0}.get(value.lower(), value) if isinstance(value, str) else value)
        return number if math.isfinite(number) else None
    return None
