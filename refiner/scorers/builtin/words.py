"""What the built-in critic says of a draft that it doubts. All is worded as a guess: the tracer may misread."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from data_gen.flow import Flow, Value, key
from refiner.scorers.builtin.graph import is_beginning
from refiner.scorers.builtin.tokens import neighbours_of, unit_among
from refiner.tasks.base import Task
from refiner.types import Flaw

_MOST_FINDINGS = 3
_LONGEST_QUOTE = 140
_SURELY_SOUND = 2.0
"""The log-odds above which a number from nowhere is taken for one that the tracer failed to follow."""
_KINDS = {
    "missing": ("missing_step",),
    "invented": ("wrong_operand", "implausible_value"),
    "answer": ("wrong_answer", "implausible_value"),
    "step": ("wrong_step", "implausible_value"),
}
"""Each finding's kind of flaw, in `gsm8k` and in `mwp`."""

_Finding = tuple[str, int | None, str]
"""Its name, its step, and its words."""


def suspicions(
    flow: Flow, sound: Sequence[float], shares: Sequence[float], owners: Sequence[int], steps: Sequence[str], task: Task
) -> list[Flaw]:
    """Each flaw's hint is a whole sentence. Its words count steps from 1, as people do."""
    findings: list[_Finding] = [("answer", None, "The thinking behind this answer may have a mistake.")]
    if is_beginning(flow) and not owners:
        return []
    if owners:
        findings = [*islice(_findings(flow, sound, owners), _MOST_FINDINGS), ("step", *first_mistake(shares, steps))]
    return [
        Flaw(next((kind for kind in _KINDS[name] if kind in task.kinds), _KINDS[name][0]), step, words)
        for name, step, words in findings
    ]


def first_mistake(shares: Sequence[float], steps: Sequence[str]) -> tuple[int, str]:
    first = max(range(len(shares)), key=shares.__getitem__)
    return first, f'If there is a mistake, the first is most likely in step {first + 1}, "{_short(steps[first])}".'


def evidence(flow: Flow) -> str:
    """The same facts in few words, for a model that is fine-tuned to read them."""
    idle = _idle(flow)
    facts = {
        "Unused": [value for value in idle if value.origin == "given" and value.form != "one"],
        "From nowhere": [value for value in flow.values if value.origin == "nowhere"],
        "Dead end": [value for value in idle if value.origin == "calculated"],
        "Miscalculated": [value for value in flow.values if value.form == "slip"],
    }
    return " ".join(f"{name}: {', '.join(map(_number, values[:6]))}." for name, values in facts.items() if values)


def _asked_for(flow: Flow, value: Value) -> bool:
    return unit_among(neighbours_of(flow, value)) in flow.sentences[flow.first_step - 1].tokens


def _idle(flow: Flow) -> list[Value]:
    needed = {key(value.number) for value in flow.values if value.needed}
    return [value for value in flow.values if key(value.number) not in needed and not value.users]


def _findings(flow: Flow, sound: Sequence[float], owners: Sequence[int]) -> Iterator[_Finding]:
    """The surest first. Of algebra the tracer follows too little to say what is used."""
    idle, odds = [] if flow.algebra else _idle(flow), dict(zip(flow.values, sound, strict=True))
    for value in sorted(idle, key=lambda value: -odds[value]):
        if value.origin == "given" and value.form != "one" and (odds[value] > 0 or _asked_for(flow, value)):
            name = _number(value) + "%" * (value.form == "percent") if value.form in ("plain", "percent") else "number"
            yield "missing", None, f'No calculation seems to use the {name} in "{_around(flow, value)}".'
    for value in flow.values:
        if value.origin == "nowhere" and value.needed and not flow.algebra and odds[value] < _SURELY_SOUND:
            step = owners[value.sentence - flow.first_step]
            yield "invented", step, f"It is not clear where the {_number(value)} of step {step + 1} comes from."
    for value in idle:
        if value.origin == "calculated":
            step = owners[value.sentence - flow.first_step]
            yield "missing", step, f"Nothing seems to use the {_number(value)} of step {step + 1}."
    answer, asked = flow.answer, flow.sentences[flow.first_step - 1].tokens
    if is_beginning(flow):
        return
    if answer.number < 0:
        yield "answer", owners[-1], f"Check that the answer can be negative, as {_number(answer)} is."
    elif round(answer.number, 6) % 1 and "many" in asked:
        yield "answer", owners[-1], f"Check that the answer can be a fraction, as {_number(answer)} is."


def _number(value: Value) -> str:
    return f"{value.number:.4f}".rstrip("0").rstrip(".")


def _around(flow: Flow, value: Value) -> str:
    """The clause of the problem that a given stands in."""
    sentence = flow.sentences[value.sentence]
    clauses = re.split(r"[,;] ", sentence.text)
    breaks = sum(token in (",", ";") for token in sentence.tokens[: value.place])
    whole = len(sentence.text) <= _LONGEST_QUOTE // 2 or breaks >= len(clauses)
    return _short(sentence.text if whole else clauses[breaks])


def _short(text: str) -> str:
    text = text.strip().rstrip(".")
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 3]}..."
