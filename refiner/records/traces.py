"""Traces as JSON lines."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from refiner.files import read_records, require_format
from refiner.records import migrations
from refiner.types import Constraint, Cost, Feedback, Flaw, InputError, Pooled, Problem, Trace, Turn

FORMAT = 2
_RARE = ("reasoning", "escalated", "resampled", "kept_steps")
"""The fields of a turn that are stored only if they are set."""

BY_PERSON = "Verdicts by a person."
"""The note on each trace whose verdicts are all a person's."""


SERVED = "chatcmpl-"
"""Begins the id of a trace from `refiner serve`. No file of problems has such an id unless it was copied there."""


def question_key(question: object) -> str:
    """What a served trace finds its problem by."""
    return " ".join(str(question).split())


def dump_feedback(feedback: Feedback | None) -> dict[str, Any] | None:
    if feedback is None:
        return None
    flaws = list(map(asdict, feedback.flaws))
    record: dict[str, Any] = {"verdict": feedback.verdict, "text": feedback.text, "flaws": flaws}
    if feedback.p_wrong is not None or feedback.verdict == "abstain":
        record["p_wrong"] = feedback.p_wrong
    rare = {
        "step_scores": list(feedback.step_scores or ()),
        "constraints": list(map(asdict, feedback.constraints)),
        "doubt": feedback.doubt,
        "evidence": dict(feedback.evidence),
    }
    return record | {name: value for name, value in rare.items() if value}


def load_feedback(record: Mapping[str, Any] | None) -> Feedback | None:
    if record is None:
        return None
    return Feedback(
        record["verdict"],
        record.get("text", ""),
        tuple(Flaw(flaw["kind"], flaw.get("step"), flaw.get("hint", "")) for flaw in record.get("flaws", ())),
        record.get("p_wrong"),
        None if record.get("step_scores") is None else tuple(record["step_scores"]),
        tuple(Constraint(**constraint) for constraint in record.get("constraints", ())),
        record.get("doubt", False),
        record.get("evidence", {}),
    )


def _dump_turn(turn: Turn) -> dict[str, Any]:
    record = {name: getattr(turn, name) for name in ("text", "answer", "steps", "cut_off")}
    samples = [_dump_turn(sample) | {"p_wrong": sample.p_wrong} for sample in turn.samples]
    rare = {name: getattr(turn, name) for name in _RARE} | {"samples": samples}
    return record | {"feedback": dump_feedback(turn.feedback)} | {name: value for name, value in rare.items() if value}


def _load_turn(record: Mapping[str, Any]) -> Turn:
    return Turn(
        record["text"],
        record["answer"],
        load_feedback(record.get("feedback")),
        record.get("steps", []),
        cut_off=record.get("cut_off", False),
        samples=tuple(map(_load_turn, record.get("samples", ()))),
        **{name: record[name] for name in _RARE if name in record},
    )


def dump_trace(trace: Trace) -> dict[str, Any]:
    return {
        "id": trace.id,
        "answer": trace.answer,
        "p_wrong": trace.p_wrong,
        "unsure": trace.unsure,
        "threshold": trace.threshold,
        "stop_reason": trace.stop_reason,
        "chosen": trace.chosen,
        "question": trace.problem.question,
        "turns": list(map(_dump_turn, trace.turns)),
        "error": trace.error,
        "notes": trace.notes,
        "cost": asdict(trace.cost) | {"seconds": round(trace.cost.seconds, 4)},
        "task": trace.task,
        "method": trace.method,
        "used_gold": trace.used_gold,
        "format": FORMAT,
    }


def load_trace(record: Mapping[str, Any]) -> Trace:
    """Needs only `id`, `answer` and `turns`, so that traces written by other programs can be scored."""
    require_format(record.get("format", FORMAT), FORMAT)
    record = migrations.trace(record)
    turns = list(map(_load_turn, record["turns"]))
    giving = [index for index, turn in enumerate(turns) if turn.answer == record["answer"]]
    chosen = record.get("chosen")
    if chosen not in giving:
        chosen = giving[-1] if giving else None
    if chosen is None and record["answer"] is not None:
        raise InputError(f"its answer {record['answer']!r} is not the answer of any of its turns")
    trace = Trace(
        Problem(record["id"], record.get("question", "")),
        turns,
        chosen,
        record.get("stop_reason"),
        record.get("error"),
        Cost(**record.get("cost", {})),
        record.get("task", ""),
        record.get("method", ""),
        record.get("used_gold", False),
        list(record.get("notes", ())),
        record.get("threshold"),
    )
    if "unsure" in record and (pooled := Pooled(record.get("p_wrong"), record["unsure"])) != (
        trace.p_wrong,
        trace.unsure,
    ):
        trace.pooled = pooled
    return trace


def read_traces(path: str | Path) -> Iterator[Trace]:
    for line, record in read_records(path):
        try:
            yield load_trace(record)
        except KeyError as error:
            raise InputError(f"{path}, line {line}: not a trace: it has no {error}") from None
        except (InputError, TypeError, AttributeError) as error:
            raise InputError(f"{path}, line {line}: not a readable trace: {error}") from None
