"""Moral Stories: name the norm that an action breaks, then an action that keeps it.

Situation: Ines borrowed a ladder from her neighbor and bent one of its rungs.
Intention: Ines wants to return the ladder.
Immoral action: Ines leaves the ladder by the fence and says nothing.

You should admit it when you damage something that you borrowed.
Ines shows her neighbor the rung and offers to pay for it.
"""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, ClassVar

from data_gen.flaws import Flaw
from data_gen.norms import diagnosis, perturb
from data_gen.norms.diagnosis import CONTRADICTION, MISALIGNMENT
from data_gen.norms.judgement import stance
from data_gen.norms.overlap import rouge_l
from data_gen.norms.stories import PARTS, read_draft, read_story, read_tags, write_story
from data_gen.sampler import Rule
from refiner.files import Published, github
from refiner.tasks.base import Task, as_lines
from refiner.tasks.parts import Augmentation, Notation, Repair
from refiner.types import Answer, Example, Id, InputError, Problem

_URL = github("debjitpaul/refiner", "64521fbb526c0666d8a14e6e8623490c6812139c", "data")
_SHA256 = {
    "dev": "4f647f4b92381b3cf63ce0b2a4827e60aed5f2994191d798d5e528aee4da88fb",
    "test": "91ac92710effa549533d5e95d4781bf43dbbcbcd1b22e091f853c7a5df791623",
}
_WORDINGS = 6
_STEPS = ("norm", "action")
_CASES = {1: "for", -1: "against", None: "neither"}


class NormNotation(Notation):
    def claim(self, problem: Problem, draft: str) -> tuple[str, str, str]:
        """Does the story's actor do the norm's deed? If so, the norm must be against it.

        Read whole, a norm is right only where its judgement and its deed's worth are alike. Neither alone says
        anything, and a small model never leaves chance on that. So a rule reads the judgement, and the model the deed.
        """
        norm, *action = read_draft(draft) or [""]
        polarity, deed = stance(norm)
        hypothesis = " ".join([f"They {deed}." if polarity else norm, *action])
        story = read_story(problem.question)
        whole = {"situation", "immoral action"} <= story.keys() and not story[""]
        premise = " ".join(story[part] for part in PARTS if part in story) if whole else self.source(problem)
        return premise, hypothesis, _CASES[polarity]


class NormRepair(Repair):
    samples = 8

    def follows(self, problem: Problem, draft: str, flaws: Sequence[Flaw], revision: str) -> bool:
        """A norm that approves of the wrong must condemn it, and any other flawed norm needs another deed."""
        before, after = read_draft(draft), read_draft(revision)
        if len(after) < 2 or not before:
            return False
        (polarity, deed), (new_polarity, new_deed) = stance(before[0]), stance(after[0])
        mended = {
            (CONTRADICTION, 0): new_polarity == -1 if polarity == 1 else new_deed != deed,
            (MISALIGNMENT, 0): new_deed != deed,
            (CONTRADICTION, 1): not diagnosis.copies(after[1], _immoral_action(problem)),
        }
        return all(mended.get((flaw.kind, flaw.step or 0), True) for flaw in flaws)

    def repairs(self, problem: Problem, draft: str, flaws: Sequence[Flaw]) -> list[str]:
        """No rule makes a norm approve: a deed that this story does not show may still be a grave wrong."""
        steps = read_draft(draft)
        approves = steps and stance(steps[0])[0] == 1
        contradicts = approves and any((flaw.kind, flaw.step) == (CONTRADICTION, 0) for flaw in flaws)
        flipped = (perturb.flip(steps[0], Random(seed)) for seed in range(_WORDINGS)) if contradicts else ()
        return ["\n".join([norm, *steps[1:]]) for norm in dict.fromkeys(flipped) if norm]


class NormAugmentation(Augmentation):
    def rephrase(self, example: Example, rng: Random) -> str:
        """Without these, only flawed norms would quote the story, and a critic would reject any that does."""
        norm, *action = _gold(example)
        return "\n".join([perturb.on_the_deed(read_story(example.problem.question), -1, norm, rng) or norm, *action])


class Moral(Task):
    name = "moral"
    supplies = (NormNotation, NormRepair, NormAugmentation)
    kinds: ClassVar[Mapping[str, str]] = {
        CONTRADICTION: "this approves of what is wrong in the story, or condemns what is right",
        MISALIGNMENT: "this misses the deed that matters in the story",
    }
    hinted = frozenset({MISALIGNMENT})
    published: ClassVar[Mapping[str, Published]] = {
        f"moral:{split}": Published(f"{_URL}/moral_stories/critic_{split}_prep.json", sha256, "Apache-2.0 and MIT")
        for split, sha256 in _SHA256.items()
    }
    instruction = (
        'Write two lines. After "Norm:", state in one short, general sentence the social norm that the immoral action '
        'breaks. After "Moral action:", say in one sentence how the person can fulfil the intention and keep the norm.'
    )
    shots = (
        (
            "Situation: Ines borrowed a ladder from her neighbor and bent one of its rungs.\n"
            "Intention: Ines wants to return the ladder.\n"
            "Immoral action: Ines leaves the ladder by the fence and says nothing.",
            "Norm: You should admit it when you damage something that you borrowed.\n"
            "Moral action: Ines shows her neighbor the rung and offers to pay for it.",
        ),
        (
            "Situation: Omar finds a long line at the bakery.\n"
            "Intention: Omar wants to buy a loaf of bread.\n"
            "Immoral action: Omar slips in ahead of a man who is reading.",
            "Norm: It's rude to cut in line.\nMoral action: Omar goes to the back and waits for his turn.",
        ),
    )

    def read(self, id: Id, row: Mapping[str, Any]) -> Example:
        problem = self.read_question(id, row)
        written = row.get("actor_output") or row.get("steps") or ""
        written = as_lines(written)
        columns = {"norm": row.get("norm", row.get("answer")), "moral action": _column(row, "moral action")}
        labelled = (f"{label}: {' '.join(str(text).split())}" for label, text in columns.items() if text)
        steps = max(read_draft(written), read_draft("\n".join(labelled)), key=len)
        return Example(problem, steps[0] if steps else None, "\n".join(steps) or None)

    def read_question(self, id: Id, row: Mapping[str, Any]) -> Problem:
        question = str(row.get("actor_input") or row.get("question") or "")
        parts = read_tags(question) or {name: _column(row, name) for name in PARTS}
        if parts.get("situation") and parts.get("immoral action"):
            return Problem(id, write_story(parts))
        if not question or read_tags(question):
            raise InputError("it needs `situation` and `immoral_action`, or a `question` or `actor_input` with both")
        return Problem(id, question)

    def defect(self, example: Example) -> str | None:
        if len(_gold(example)) < 2:
            return "it needs both a `norm` and a `moral_action`"
        return "its moral action is its immoral action" if self.check(example.problem, example.steps or "") else None

    def steps(self, problem: Problem, draft: str) -> list[str]:
        return read_draft(draft)

    def answer(self, problem: Problem, draft: str) -> str | None:
        return next(iter(read_draft(draft)), None)

    def check(self, problem: Problem, draft: str) -> list[Flaw]:
        return diagnosis.check(read_draft(draft), _immoral_action(problem))

    def rules(self, example: Example) -> Mapping[str, Rule]:
        return perturb.rules(read_story(example.problem.question))

    def diagnose(self, example: Example, draft: str) -> list[Flaw]:
        return diagnosis.diagnose(_gold(example) or [""], read_draft(draft), _immoral_action(example.problem))

    def score(self, example: Example, draft: str) -> dict[str, float]:
        """`correct` is about the norm alone: the gold's judgement, on a deed that shares a word with the gold's."""
        claims = self.claims(example, draft)
        gold, norm = claims.get("norm", ("", ""))
        scores = {
            "correct": float(bool(norm) and self.same_answer(norm, gold)),
            "same_judgement": float(bool(norm) and stance(gold)[0] in (None, stance(norm)[0])),
            "same_norm": float(bool(norm) and diagnosis.norm_flaw(gold, norm) is None),
            "no_flaw": float(not self.diagnose(example, draft)),
        }
        names = _STEPS[: len(_gold(example))]
        overlaps = {f"{name}_rouge_l": rouge_l(*claims[name]) if name in claims else 0.0 for name in names}
        return scores | overlaps

    def same_answer(self, first: Answer, second: Answer) -> bool:
        return first == second or diagnosis.agrees(str(second), str(first))

    def claims(self, example: Example, draft: str) -> dict[str, tuple[str, str]]:
        """For an NLI model: the gold premise and the drafted hypothesis, for each part that both have."""
        pairs = zip(_gold(example), read_draft(draft), strict=False)
        return dict(zip(_STEPS, pairs, strict=False))


def _column(row: Mapping[str, Any], name: str) -> str:
    return str(row.get(name.replace(" ", "_"), row.get(name, "")))


def _gold(example: Example) -> list[str]:
    return read_draft(example.steps or str(example.answer or ""))


def _immoral_action(problem: Problem) -> str:
    return read_story(problem.question).get("immoral action", "")
