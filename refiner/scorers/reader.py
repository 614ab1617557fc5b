"""A model that `refiner fit` fine-tuned to tell one generator's right drafts from its wrong ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from refiner.models.examples import RIGHT, WRONG, Prompt, review_prompt
from refiner.models.trainable import TrainableModel
from refiner.scorers.base import Evidence, Scorer, softmax
from refiner.scorers.builtin import BuiltinScorer
from refiner.scorers.builtin.words import evidence as facts_of
from refiner.scorers.builtin.words import first_mistake
from refiner.tasks.base import Task
from refiner.tasks.parts import Notation
from refiner.types import Flaw, Problem, Trace, Turn


class Reader(Scorer):
    """Where the built-in scorer can read a draft, this sees its facts, and leaves the steps to it."""

    name = "reader"
    weights: Mapping[str, float] = {"text": 1.0}

    def __init__(self, task: Task, model: TrainableModel) -> None:
        self.task, self.model = task, model

    def score(self, traces: Sequence[Trace]) -> list[Evidence]:
        prompts = reader_prompts(self.task, [(trace.problem, trace.turns[-1]) for trace in traces])
        for trace, prompt in zip(traces, prompts, strict=True):
            self.model.record_usage(trace, prompt)
        chances = self.model.choose(prompts, [[WRONG, RIGHT]] * len(prompts))
        shares = [[]] * len(traces) if self.task.arithmetic else self._step_shares(traces, prompts)
        return [Evidence({"text": wrong - right}, mine) for (wrong, right), mine in zip(chances, shares, strict=True)]

    def explain(self, traces: Sequence[Trace], evidence: Sequence[Evidence]) -> list[Evidence]:
        return [self._explained(trace.turns[-1], found) for trace, found in zip(traces, evidence, strict=True)]

    def _explained(self, turn: Turn, found: Evidence) -> Evidence:
        if not found.step_shares:
            return found
        step, words = first_mistake(list(found.step_shares), turn.steps)
        return replace(found, suspicions=[Flaw(next(iter(self.task.kinds), "wrong_step"), step, words)], text=words)

    def _step_shares(self, traces: Sequence[Trace], prompts: Sequence[Prompt]) -> list[list[float]]:
        """How likely the reader is to name each step."""
        options = [[f"#{step}" for step in range(len(trace.turns[-1].steps) or 1)] for trace in traces]
        return list(map(softmax, self.model.choose([replace(prompt, prefix=WRONG) for prompt in prompts], options)))


def reader_prompts(task: Task, drafts: Sequence[tuple[Problem, Turn]]) -> list[Prompt]:
    notation, builtin, prompts = Notation.of(task), BuiltinScorer(task), []
    for problem, turn in drafts:
        found = builtin.follow(problem, turn)
        facts = notation.evidence(problem, turn.text) if isinstance(found, str) else facts_of(found.flow)
        prompt = review_prompt(notation.source(problem), notation.encode(problem, turn.text), facts, "encoder")
        prompts.append(Prompt(prompt.problem, prompt.attached))
    return prompts
