"""Any table of questions, steps and answers, with no code.

question: Ann is older than Bo, and Bo than Cy. Who is youngest?
steps:    Bo is younger than Ann. | Cy is younger than Bo. | So Cy is youngest.
answer:   Cy
"""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from data_gen.arithmetic.calculations import find_calculations
from data_gen.arithmetic.numbers import as_json, parse_number, same_number
from data_gen.flaws import UNREADABLE, Flaw
from data_gen.free_text import KINDS, answer_line, stated_answer
from data_gen.free_text.arithmetic_diagnosis import first_flaw, miscalculations, reaches_answer
from data_gen.free_text.arithmetic_rules import arithmetic_rules
from data_gen.free_text.wording import wording_flaw, wording_rules
from data_gen.sampler import Rule
from refiner.reading import split_thinking
from refiner.reading.answers import final_number
from refiner.reading.expressions import is_typeset
from refiner.reading.marks import plain_text
from refiner.reading.quantities import read_clock, same_clock
from refiner.reading.slips import find_slips, has_calculation
from refiner.reading.steps import split_cell, split_lines
from refiner.tasks.base import Task
from refiner.tasks.gold import only_answer
from refiner.tasks.parts import Notation
from refiner.types import Answer, Draft, Example, Id, InputError, Problem, Turn

_CLOSING_TIME = re.compile(r"\b(\d\d?:[0-5]\d(?: ?[ap]\.?m\b)?)\W*\Z", re.IGNORECASE)
_NAMES = {"|": "bar", "{": "brace", "}": "endbrace", "<": "less", "\\": "backslash", "^": "power", "~": "tilde"}
_ESCAPES = {sign: f"[{name}]" for sign, name in (_NAMES | {"`": "tick"}).items()}
"""The step separator and the characters that a trained model's vocabulary may lack."""


class EscapedNotation(Notation):
    def encode(self, problem: Problem, draft: str) -> str:
        steps = map(self._styled, self.task.steps(problem, draft))
        return " | ".join(step.translate(str.maketrans(_ESCAPES)) for step in steps)

    def decode(self, problem: Problem, output: str) -> str:
        draft = super().decode(problem, output)
        for sign, escape in _ESCAPES.items():
            draft = draft.replace(escape, sign)
        return draft

    def _styled(self, step: str) -> str:
        return step


class Steps(Task):
    name = "steps"
    kinds = KINDS
    supplies = (EscapedNotation,)
    instruction = "Solve the problem, one step a line. End with a line `Answer: ...` that holds the answer alone."

    def read(self, id: Id, row: Mapping[str, Any]) -> Example:
        problem = self.read_question(id, row)
        steps, answer = row.get("steps", []), only_answer(row.get("answer"))
        if isinstance(answer, list | dict):
            raise InputError("its `answer` must be a number or text")
        if "steps" not in row and re.search(r"\n\s*(?:####|Answer:)|^####", str(answer)):
            steps, answer = str(answer).splitlines(), None
        steps = steps if isinstance(steps, list) else split_cell(steps) if isinstance(steps, str) else [steps]
        if any(isinstance(step, list | dict | None) for step in steps):
            raise InputError("its `steps` must be text, or a list of texts")
        lines = split_lines("\n".join(" ".join(str(step).split()) for step in steps))
        last = "" if answer is None else answer_line(" ".join(str(answer).split()))
        if last and not (lines and stated_answer(lines[-1])):
            lines.append(last)
        gold = "\n".join(lines)
        value = self.answer(problem, gold) if answer is None else self.read_answer(problem, answer)
        if lines and value is None:
            raise InputError(f"no answer can be read from {last or lines[-1]!r}")
        lines = self.steps(problem, gold)
        if lines and not stated_answer(lines[-1]):
            lines.append(answer_line(value))
        return Example(problem, value, "\n".join(lines) if len(lines) > 1 else None)

    def read_question(self, id: Id, row: Mapping[str, Any]) -> Problem:
        question = row.get("question", row.get("problem"))
        if question is None:
            raise InputError("it has no `question`")
        if isinstance(question, list | dict):
            raise InputError("its `question` must be text")
        return Problem(id, str(question))

    def read_answer(self, problem: Problem, cell: object) -> Answer | None:
        """The `answer` of a row."""
        return self.answer(problem, answer_line(" ".join(str(cell).split())))

    def defect(self, example: Example) -> str | None:
        steps = _gold(example)
        if slips := miscalculations(steps):
            return f"it miscalculates in {steps[slips[0].step or 0]!r}"
        if steps and self._calculates(example) and not reaches_answer(steps):
            return f"its steps do not reach its answer, {example.answer}"
        return super().defect(example)

    def steps(self, problem: Problem, draft: str) -> list[str]:
        steps = split_lines(draft)
        if steps and (stated := stated_answer(steps[-1])):
            steps[-1] = answer_line(stated)
        return steps

    def answer(self, problem: Problem, draft: str) -> Answer | None:
        """What the last answer line states; else a closing time or calculated number; else the last line."""
        steps = self.steps(problem, draft)
        sentences = (text for step in reversed(steps) for text in (step, step.rpartition(". ")[2]))
        text = next(filter(None, map(stated_answer, sentences)), None)
        if text is None and steps and (clock := _CLOSING_TIME.search(steps[-1])):
            return clock[1]
        if text is None and steps and find_calculations(steps[-1]) and (value := final_number(draft)) is not None:
            return as_json(value)
        text = text or (steps[-1] if steps else None)
        value = parse_number(text)
        return text if value is None else as_json(value)

    def check(self, problem: Problem, draft: str) -> list[Flaw]:
        reply = split_thinking(draft)[0]
        slips = self._slips(problem, reply, self.steps(problem, reply))
        return slips or (super().check(problem, draft) if self._needs_answer(problem, draft) else [])

    def check_draft(self, problem: Problem, draft: Draft) -> list[Flaw]:
        """A turn is not read again, unless a subclass has checks of its own."""
        if isinstance(draft, Turn) and draft.steps and draft.answer is not None and type(self).check is Steps.check:
            return self._slips(problem, draft.text, draft.steps)
        return super().check_draft(problem, draft)

    def can_check(self, problem: Problem, draft: str) -> bool:
        reply = split_thinking(draft)[0]
        return has_calculation(problem.question, self.steps(problem, reply), self._is_typeset(problem, reply))

    def rules(self, example: Example) -> Mapping[str, Rule]:
        if self._calculates(example):
            return arithmetic_rules(example.problem.question)
        return wording_rules(example.problem.question, lambda answer: bool(self.score(example, answer)["correct"]))

    def diagnose(self, example: Example, draft: str) -> list[Flaw]:
        problem, correct = example.problem, bool(self.score(example, draft)["correct"])
        steps, gold = self.steps(problem, draft), _gold(example)
        if (answer := self.answer(problem, draft)) is None:
            return [Flaw(UNREADABLE)]
        whole = steps if stated_answer(steps[-1]) else [*steps, answer_line(answer)]
        flaw: Flaw | None
        if self._calculates(example):
            flaw = None if correct else first_flaw(problem.question, gold, whole)
        else:
            flaw = wording_flaw(problem.question, gold, whole, correct)
        return [Flaw(flaw.kind, min(flaw.step or 0, len(steps) - 1))] if flaw else miscalculations(steps)[:1]

    def same_answer(self, first: Answer, second: Answer) -> bool:
        """Against a number, `18 eggs` is 18."""
        if read_clock(str(first)) or read_clock(str(second)):
            return same_clock(str(first), str(second))
        if isinstance(first, str) and isinstance(second, str):
            return plain_text(first) == plain_text(second)
        one, other = (final_number(answer) if isinstance(answer, str) else answer for answer in (first, second))
        return one is not None and other is not None and same_number(one, other)

    def _slips(self, problem: Problem, reply: str, steps: list[str]) -> list[Flaw]:
        slips = find_slips(problem.question, steps, self._is_typeset(problem, reply))
        return [Flaw("wrong_result", step, hint) for step, hint in slips]

    def _is_typeset(self, problem: Problem, reply: str) -> bool:
        """Whether its steps keep their LaTeX."""
        return is_typeset(problem.question, reply)

    def _needs_answer(self, problem: Problem, draft: str) -> bool:
        return True

    def _calculates(self, example: Example) -> bool:
        """Whether the solution is arithmetic, so that mistakes can be worked through to the answer."""
        worked = any(found.result for step in _gold(example) for found in find_calculations(step))
        return worked and (not isinstance(example.answer, str) or _amount(example.answer) is not None)


def _gold(example: Example) -> list[str]:
    return (example.steps or "").splitlines()


def _amount(answer: str) -> Fraction | None:
    """The number of an answer such as `3,000 m`."""
    match = re.fullmatch(r"(\S*\d) ?[^\W\d][^\d]{0,30}", answer)
    return parse_number(match[1]) if match else None
