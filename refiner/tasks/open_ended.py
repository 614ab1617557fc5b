"""Writing with no gold, from a user's YAML file:

task: Write one sentence that uses all the given words.
criteria: [It describes an everyday scene.]
checks: {cover_input: true, max_words: 30}
inputs: ["kettle, whistle, nap"]
"""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field

from data_gen.flaws import UNREADABLE, Flaw
from data_gen.sampler import Rule
from refiner.tasks.base import Task
from refiner.tasks.yaml_form import Form, Shot
from refiner.types import Example, Feedback, InputError, Problem

_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_CODE_BLOCK = re.compile(r"^```\w*[ \t]*\n(.*?)^```", re.DOTALL | re.MULTILINE)


class TextChecks(Form):
    cover_input: bool = False
    """Every word of the input must be used."""
    required_words: tuple[str, ...] = ()
    max_words: int | None = Field(default=None, gt=0)
    python_syntax: bool = False
    """The text, or its first code block, must parse as Python. It is never run."""


class Definition(Form):
    task: str = Field(min_length=1)
    criteria: tuple[str, ...] = Field(min_length=1)
    checks: TextChecks = TextChecks()
    shots: tuple[Shot, ...] = ()
    inputs: tuple[str, ...] = ()


class OpenEnded(Task):
    """The answer is the text itself."""

    kinds: ClassVar[Mapping[str, str]] = {
        "missing_words": "required words are missing",
        "too_long": "there are too many words",
        "bad_syntax": "the code is not valid Python",
    }

    def __init__(self, definition: Definition, name: str = "open_ended") -> None:
        super().__init__()
        self.name, self.criteria, self.checks = name, definition.criteria, definition.checks
        self.instruction = "\n".join([definition.task.strip(), "Criteria:", *(f"- {line}" for line in self.criteria)])
        self.shots = [(shot.question, shot.reply) for shot in definition.shots]
        self.problems = [Problem(index, text) for index, text in enumerate(definition.inputs)]
        """The file's own inputs."""

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        return cls(Definition.from_yaml(path), str(path))

    def steps(self, problem: Problem, draft: str) -> list[str]:
        return [line.rstrip() for line in draft.splitlines() if line.strip()]

    def answer(self, problem: Problem, draft: str) -> str | None:
        return draft.strip() or None

    def check(self, problem: Problem, draft: str) -> list[Flaw]:
        return list(self._flaws(problem, draft)) if draft.strip() else [Flaw(UNREADABLE)]

    def can_check(self, problem: Problem, draft: str) -> bool:
        return self.checks != TextChecks()

    def explain(self, problem: Problem, draft: str, feedback: Feedback) -> str:
        """Missing words are asked for. A small model that is only told that they are missing repeats its draft."""
        missing = [flaw for flaw in feedback.flaws if flaw.kind == "missing_words" and flaw.hint]
        if not missing or feedback.text != Feedback.of(feedback.flaws).text:
            return super().explain(problem, draft, feedback)
        words = " and ".join(f'the word "{word}"' for flaw in missing for word in flaw.hint.split(", "))
        others = Feedback.of([flaw for flaw in feedback.flaws if flaw not in missing])
        return f"Add {words} to it. {super().explain(problem, draft, others)}".strip()

    def rules(self, example: Example) -> Mapping[str, Rule]:
        raise InputError(f"{self.name} is open-ended: it has no gold to make critic data from")

    def _flaws(self, problem: Problem, draft: str) -> Iterator[Flaw]:
        required = [*self.checks.required_words, *(_WORD.findall(problem.question) if self.checks.cover_input else ())]
        if missing := [word for word in dict.fromkeys(required) if not _uses(draft, word)]:
            yield Flaw("missing_words", hint=", ".join(missing))
        if self.checks.max_words and (count := len(_WORD.findall(draft))) > self.checks.max_words:
            yield Flaw("too_long", hint=f"{count}, and the limit is {self.checks.max_words}")
        if self.checks.python_syntax and (fault := _syntax_fault(draft)):
            yield Flaw("bad_syntax", hint=fault)


def _uses(text: str, word: str) -> bool:
    """Whether `text` has the word or a regular English inflection of it: `carries`, `baking`, `napped`."""
    forms = [word, word + "s", word + "ed", word + "ing"]
    if word.endswith(("s", "x", "z", "ch", "sh", "o")):
        forms.append(word + "es")
    if word.endswith("e"):
        forms += [word + "d", word[:-1] + "ing"]
    elif word.endswith("y"):
        forms += [word[:-1] + "ies", word[:-1] + "ied"]
    else:
        forms += [word + word[-1:] + "ed", word + word[-1:] + "ing"]
    return re.search(rf"(?<!\w)(?:{'|'.join(map(re.escape, forms))})(?!\w)", text, re.IGNORECASE) is not None


def _syntax_fault(draft: str) -> str | None:
    block = _CODE_BLOCK.search(draft)
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(block[1] if block else draft)
    except SyntaxError as error:
        return f"{error.msg}, line {error.lineno or 1}"
    except (ValueError, RecursionError, MemoryError):
        return "it can't be parsed"
    return None
