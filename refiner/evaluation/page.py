"""The report's page. Traces go in packed, and its script unpacks only those that it draws."""

import gzip
import json
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from refiner.evaluation import display, wording
from refiner.evaluation.figures import Spending, Summary
from refiner.evaluation.grading import Graded, is_right
from refiner.evaluation.metrics import Change
from refiner.evaluation.shell import write_template
from refiner.records.traces import BY_PERSON
from refiner.runtime.progress import progress
from refiner.runtime.terminal import plain

PACK = 25
"""Traces that are compressed together."""
_QUICK = 1000
"""So many traces are written too soon to need a progress bar."""

_CHANGES = {
    (False, True): "fixed",
    (True, False): "broken",
    (True, True): "stayed right",
    (False, False): "stayed wrong",
}


def write_page(
    path: Path,
    runs: Sequence[tuple[Summary, Sequence[Graded]]],
    changes: Sequence[Change | None] = (),
    spending: Sequence[Spending] = (),
) -> None:
    lists = [[_listed(row, summary.compared) for row in rows] for summary, rows in runs]
    counts = [dict.fromkeys(_CHANGES.values(), 0) | Counter(row["outcome"] for row in rows) for rows in lists]
    write_template(
        path,
        "report.html",
        ["drafts.js", "report.js"],
        title="Refiner report",
        runs=[(summary, count) for (summary, _), count in zip(runs, counts, strict=True)],
        data={"lists": lists, "pack": PACK},
        packs=[_packs(rows) for _, rows in runs],
        comparison=wording.comparison([summary for summary, _ in runs], changes, spending) if changes else {},
        spending=spending,
    )


def _words(name: object) -> str:
    return plain(str(name)).replace("_", " ")


def _listed(row: Graded, compared: bool) -> dict[str, Any]:
    """What the filters need."""
    outcome = _CHANGES[row.draft_right, row.final_right] if compared else "right" if row.final_right else "wrong"
    return {
        "outcome": outcome,
        "verdict": [display.verdict_word(row.review)] if row.review else [],
        "kind": list(dict.fromkeys(_words(flaw.kind) for flaw in row.diagnosis)),
        "stop": _words(row.trace.stop_reason or "unknown"),
    }


def _packs(rows: Sequence[Graded]) -> dict[int | str, str]:
    """The traces as they are drawn, and apart from those their much shorter text, for searching."""
    packs: dict[int | str, str] = {}
    texts: list[str] = []
    with progress("writing the page", show=len(rows) > _QUICK) as bar:
        for start in range(0, len(rows), PACK):
            traces = list(map(_trace, rows[start : start + PACK]))
            packs[start // PACK] = _packed(traces)
            texts += map(_searched, traces)
            bar.update(len(texts), len(rows))
    return packs | {"texts": _packed(texts)}


def _packed(value: object) -> str:
    return b64encode(gzip.compress(json.dumps(value).encode(), 6, mtime=0)).decode()


def _searched(trace: dict[str, Any]) -> str:
    texts = [trace["id"], trace["question"]["raw"], *trace["notes"]]
    for turn in trace["turns"]:
        shown = turn["answer"], turn["review"] and turn["review"]["words"]
        texts += [turn["text"], *(view["raw"] for view in shown if view)]
    return "\n".join(texts).lower()


def _trace(row: Graded) -> dict[str, Any]:
    trace, example = row.trace, row.example
    turns = [
        view | {"right": attempt.right, "review": display.review_view(attempt.turn.feedback, len(view["steps"]))}
        for view, attempt in zip(display.turn_views(trace), row.attempts, strict=True)
    ]
    return {
        "id": plain(str(trace.id)),
        "question": display.text_view(example.problem.question),
        "gold": display.answer_view(example.steps if example.answer is None else example.answer),
        "pWrong": trace.p_wrong,
        "notes": [plain(str(note)) for note in (trace.error, *trace.notes) if note and note != BY_PERSON],
        "reviewer": "The reviewer" if row.by_person else "The critic",
        "unsure": trace.unsure and (trace.p_wrong is not None or any(turn.feedback for turn in trace.turns)),
        "chosen": trace.chosen,
        "turns": turns,
        "samples": display.sample_views(row.task, trace, partial(is_right, row.task, example)),
    }
