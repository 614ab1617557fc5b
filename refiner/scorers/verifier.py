"""What a run's critic model makes of a draft: its verdict, and how the draft stands among the model's own solutions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from refiner.models.examples import END, WRONG, DraftIn, Prompt, TrainingExample, review_prompt
from refiner.models.trainable import TrainableModel
from refiner.scorers.domain import NEAR, Domain
from refiner.scorers.novelty import Familiar
from refiner.tasks.base import Task
from refiner.tasks.parts import Notation, Repair
from refiner.types import Answer, Draft, Flaw, Problem, Trace

_SURE = 1e-5
_SETTLED = 0.65
"""A draft this likely is the critic's own solution, and if its verdict agrees, a search would add little."""
_NEGLIGIBLE = 1e-3
_TRUST_IN_UNSEEN = 0.1
"""How often a solution that the search did not reach is taken to pass the verdict."""
_TRUST_IN_FAILED = 1e-3
"""How much a solution counts if it fails the task's checks. For a trained model they are strong evidence, not proof."""
_REMEMBERED = 4096
_FOREIGN = "This problem is unlike those that the critic was trained on, so it has no verdict."


@dataclass(frozen=True)
class _Reading:
    draft: str
    answer: Answer | None
    chance: float
    """That the critic would write this draft itself."""
    loss: float
    verdict: float
    fails: bool


class Verifier:
    """Each candidate, a solution by the critic's own model, counts as far as its verdict trusts it.

    `by_verdict` is off for a calibration of format 1, which was fitted to their bare likelihoods. With `by_steps`, two
    drafts agree only if their steps do, and not whenever their answers do. An encoder that learnt from the task's
    `Notation.claim` has `cases`: for each, the log-odds of `wrong` in its training, which its verdict is rid of.
    """

    def __init__(
        self, task: Task, model: TrainableModel, draft_in: DraftIn, beams: int, by_verdict: bool, by_steps: bool = False
    ) -> None:
        self.task, self.model, self.by_verdict, self.by_steps = task, model, by_verdict, by_steps
        self.familiar: Familiar | None = None
        self.domain = Domain()
        self.by_checks = True
        """Whether the task's checks count. A calibration with no weight for them was fitted without."""
        self.cases: Mapping[str, float] = {}
        self.draft_in: DraftIn = draft_in if model.solves else "encoder"
        self.beams = beams * model.solves
        self.notation = Notation.of(task)
        self._scores: dict[Prompt, list[float]] = {}
        self._solved: dict[str, list[_Reading]] = {}

    def refusal(self, problem: Problem, margin: float = NEAR) -> str:
        """Why it knows nothing of this problem; empty if it does."""
        return self.notation.refusal(problem) or ("" if self.domain.holds(problem.question, margin) else _FOREIGN)

    def features(self, traces: Sequence[Trace]) -> list[dict[str, float] | None]:
        """For each trace's last draft; None for one with no answer, which is wrong whatever the model thinks.

        `verdict` is the log-odds of `wrong`. `disagreement` is the log-odds against its answer among the candidates
        or, without `beams`, its loss per token. `revised` is 1 if it follows a draft that was rejected. With
        `familiar`, the problem's novelty is added.
        """
        if len(self._scores) + len(self._solved) > _REMEMBERED:
            self._scores.clear()
            self._solved.clear()
        answered = [trace for trace in traces if trace.turns[-1].answer is not None]
        readings = self._read(answered)
        self._solve([trace for trace, mine in zip(answered, readings, strict=True) if not self._settled(mine)])
        found = (
            {
                "verdict": mine.verdict,
                "disagreement": self._disagreement(trace.problem, mine),
                "revised": float(len(trace.turns) > 1),
            }
            | ({"failed_check": float(mine.fails)} if self.by_checks else {})
            | (self.familiar.features(self.notation.source(trace.problem)) if self.familiar else {})
            for trace, mine in zip(answered, readings, strict=True)
        )
        return [None if trace.turns[-1].answer is None else next(found) for trace in traces]

    def candidates(self, traces: Sequence[Trace]) -> list[str | None]:
        """For each trace, the best candidate whose answer has not been tried."""
        if not (self.beams and self.by_verdict):
            return [None] * len(traces)
        self._solve(traces)
        best = []
        for trace in traces:
            solutions = self._solved[trace.problem.question]
            untried = [
                one
                for one in solutions
                if not any(self._agree(trace.problem, one, t.text, t.answer) for t in trace.turns)
            ]
            best.append(max(untried, key=self._weight).draft if untried else None)
        return best

    def prompt(self, trace: Trace) -> Prompt:
        return verdict_prompt(self.notation, trace.problem, trace.turns[-1].text, self.draft_in, bool(self.cases))

    def _agree(self, problem: Problem, reading: _Reading, draft: str, answer: Answer | None) -> bool:
        if self.by_steps:
            return self.task.steps(problem, reading.draft) == self.task.steps(problem, draft)
        return self._same(reading.answer, answer)

    def _same(self, first: Answer | None, second: Answer | None) -> bool:
        return first == second if first is None or second is None else self.task.same_answer(first, second)

    def _settled(self, mine: _Reading) -> bool:
        return not self.beams or (mine.chance >= _SETTLED and self._weight(mine) > mine.chance / 2)

    def _weight(self, reading: _Reading) -> float:
        chance = reading.chance * (_TRUST_IN_FAILED if reading.fails else 1)
        return chance / (1 + math.exp(reading.verdict)) if self.by_verdict else chance

    def _disagreement(self, problem: Problem, mine: _Reading) -> float:
        if not self.beams:
            return mine.loss
        solutions = [] if self._settled(mine) else self._solved[problem.question]
        agreeing = [one for one in solutions if self._agree(problem, one, mine.draft, mine.answer)]
        others = [one for one in solutions if one not in agreeing]
        seen = max(mine.chance, sum(one.chance for one in agreeing)) + sum(one.chance for one in others)
        unseen = max(1 - seen, _SURE) * (_TRUST_IN_UNSEEN if self.by_verdict else 1)
        against = sum(map(self._weight, others)) + unseen
        return _log_odds(against / (against + max(self._weight(mine), sum(map(self._weight, agreeing)))))

    def _read(self, traces: Sequence[Trace]) -> list[_Reading]:
        prompts = list(map(self.prompt, traces))
        new = {prompt: trace for prompt, trace in zip(prompts, traces, strict=True) if prompt not in self._scores}
        examples = {prompt: self._examples(prompt, trace) for prompt, trace in new.items()}
        scores = iter(self.model.score([example for mine in examples.values() for example in mine]))
        self._scores |= {prompt: [score for _ in mine for score in next(scores)] for prompt, mine in examples.items()}
        for trace, prompt in zip(traces, prompts, strict=True):
            self.model.record_usage(trace, prompt)
        return [self._reading(trace, prompt) for trace, prompt in zip(traces, prompts, strict=True)]

    def _examples(self, prompt: Prompt, trace: Trace) -> list[TrainingExample]:
        """Their tokens begin with the draft's and end with the verdict's."""
        if self.draft_in == "decoder" or not self.model.solves:
            return [TrainingExample(prompt, WRONG, whole=True)]
        return [TrainingExample(Prompt(prompt.problem), self._encoded(trace) + END), TrainingExample(prompt, WRONG)]

    def _reading(self, trace: Trace, prompt: Prompt) -> _Reading:
        turn, encoded, scores = trace.turns[-1], self._encoded(trace), self._scores[prompt]
        draft = scores[: self.model.count_tokens(encoded + END)]
        # The notation has no room for a slip in the arithmetic, so a draft with one is not what the critic would write.
        decoded = self.notation.decode(trace.problem, encoded)
        faithful = self._same(self.task.answer(trace.problem, decoded), turn.answer)
        verdict = _log_odds(math.exp(sum(scores[self.model.count_tokens(prompt.prefix) or len(draft) :])))
        if self.cases:  # Of a case that training never had, it knows nothing.
            verdict = verdict - self.cases[prompt.prefix] if prompt.prefix in self.cases else 0.0
        loss = -sum(draft) / max(len(draft), 1)
        fails = bool(self._failed(trace.problem, turn.text))
        return _Reading(turn.text, turn.answer, math.exp(sum(draft)) * faithful, loss, verdict, fails)

    def _failed(self, problem: Problem, draft: str) -> list[Flaw]:
        return self.task.check(problem, draft) if self.by_checks else []

    def _solve(self, traces: Sequence[Trace]) -> None:
        new = {t.problem.question: t for t in traces if t.problem.question not in self._solved}
        prompts = [Prompt(self.notation.source(trace.problem)) for trace in new.values()]
        attempts: dict[tuple[str, str], Trace] = {}
        written = self.model.generate(prompts, self.beams, least=_NEGLIGIBLE)
        for trace, prompt, outputs in zip(new.values(), prompts, written, strict=True):
            self.model.record_usage(trace, prompt, outputs)
            problem = trace.problem
            drafts = [Draft(self.notation.decode(problem, output.text), output.cut_off) for output in outputs]
            if drafts and (flaws := self._failed(problem, drafts[0].text)):  # Its repairs are too unlikely for a beam.
                drafts += map(Draft, Repair.of(self.task).repairs(problem, drafts[0].text, flaws))
            for draft in drafts:
                turn = self.task.read_draft(problem, draft)
                if turn.answer is not None:
                    attempts[problem.question, turn.text] = replace(trace, turns=[turn])
        readings = self._read(list(attempts.values()))
        self._solved |= {question: [] for question in new}
        for (question, _), reading in zip(attempts, readings, strict=True):
            self._solved[question].append(reading)

    def _encoded(self, trace: Trace) -> str:
        return self.notation.encode(trace.problem, trace.turns[-1].text)


def verdict_prompt(notation: Notation, problem: Problem, draft: str, draft_in: DraftIn, claims: bool) -> Prompt:
    if claims and (claim := notation.claim(problem, draft)):
        premise, hypothesis, case = claim
        return Prompt(premise, hypothesis, prefix=case)
    evidence = notation.evidence(problem, draft)
    return review_prompt(notation.source(problem), notation.encode(problem, draft), evidence, draft_in)


def _log_odds(chance: float) -> float:
    chance = min(max(chance, _SURE), 1 - _SURE)
    return math.log(chance / (1 - chance))
