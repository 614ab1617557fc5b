"""A session as the page shows it."""

import hashlib
from collections import Counter
from typing import Any

from data_gen.flaws import render_flaws
from refiner.evaluation.changes import mark_changes
from refiner.records.traces import dump_feedback
from refiner.review.session import Session, ending
from refiner.review.wording import kind_label
from refiner.runtime.terminal import plain
from refiner.types import Feedback, Trace


def token(session: Session, trace: Trace | None) -> str:
    """Names the draft on show. It changes with every verdict and undo, and survives a restart."""
    shown = trace and (trace.problem, len(trace.turns), trace.turns[-1].text)
    return hashlib.sha256(ascii((session.store.version, shown)).encode()).hexdigest()


def view(session: Session) -> dict[str, Any]:
    trace, last = session.current(), session.last_judged()
    finished = [trace for trace in session.queue.values() if trace.stop_reason]
    failed = [trace for trace in finished if trace.error]
    return _as_text(
        {
            "token": token(session, trace),
            "task": session.task.name,
            "kinds": [{"name": k, "label": kind_label(k), "meaning": m} for k, m in session.task.kinds.items()],
            "done": len(finished),
            "total": len(session.queue),
            "settled": len(session.settled),
            "outcomes": Counter(_outcome(trace) for trace in finished),
            "can_undo": last is not None,
            "last": ending(last) if last and last.stop_reason else "",
            "failure": f"{len(failed)} failed. {ending(failed[-1])}" if failed else "",
            "problem": trace and _problem(session, trace),
        }
    )


def _outcome(trace: Trace) -> str:
    if trace.stop_reason == "accepted":
        return "accepted as drafted" if len(trace.turns) == 1 else "accepted after revision"
    return "failed" if trace.error else "left unsolved"


def _problem(session: Session, trace: Trace) -> dict[str, Any]:
    suggested = session.suggestion(trace)
    return {
        "id": trace.id,
        "question": trace.problem.question,
        "can_revise": session.revisions_left(trace) > 0,
        "suggestion": dump_feedback(suggested) if suggested and suggested.verdict != "invalid" else None,
        "drafts": [
            {
                "steps": mark_changes(before.steps, turn.steps),
                "text": turn.text,
                "answer": None if turn.answer is None else str(turn.answer),
                "cut_off": turn.cut_off,
                "feedback": turn.feedback and _said(turn.feedback),
            }
            for before, turn in zip([trace.turns[0], *trace.turns], trace.turns, strict=False)
        ],
    }


def _said(feedback: Feedback) -> dict[str, Any]:
    flaws = render_flaws(feedback.flaws)
    words = "" if feedback.text == flaws else feedback.text
    return {"flaws": flaws, "words": words, "steps": [flaw.step for flaw in feedback.flaws]}


def _as_text(value: Any) -> Any:
    """Control characters are written out: a browser hides them, or lets them reorder a number."""
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_text(item) for item in value]
    return plain(value) if isinstance(value, str) else value
