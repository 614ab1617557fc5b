"""A run's critic. The verifier gives a draft's features, the calibration its `p_wrong`, and this the feedback."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from data_gen.flaws import UNREADABLE, parse_flaws, render_flaws
from refiner.critics.calibration import Calibration
from refiner.critics.verifier import Verifier
from refiner.models.examples import END, WRONG, Prompt
from refiner.tasks.parts import Repair
from refiner.types import Feedback, Flaw, Trace

_MOST_FLAWS = 3
_TRY_ANOTHER_WAY = "This does not look right either: try another way."


class TrainedCritic:
    """`located` and `whole` are the kinds of flaw that it learnt with a step and without one."""

    def __init__(
        self, verifier: Verifier, located: Sequence[str], whole: Sequence[str], calibration: Calibration
    ) -> None:
        self.verifier, self.task, self.model = verifier, verifier.task, verifier.model
        self.located, self.whole, self.calibration = located, whole, calibration
        self.threshold, verifier.familiar = calibration.threshold, calibration.familiar
        self._openings = cache(self._list_openings)

    def review(self, traces: Sequence[Trace]) -> list[Feedback]:
        refusals = [self.verifier.notation.refusal(trace.problem) for trace in traces]
        reviews = iter(self._review([trace for trace, refusal in zip(traces, refusals, strict=True) if not refusal]))
        return [Feedback("revise", refusal) if refusal else next(reviews) for refusal in refusals]

    def _review(self, traces: Sequence[Trace]) -> list[Feedback]:
        p_wrong = [self.calibration.p_wrong(features) for features in self.verifier.features(traces)]
        readable = {place: trace for place, trace in enumerate(traces) if trace.turns[-1].answer is not None}
        rejected = {place: trace for place, trace in readable.items() if p_wrong[place] > self.threshold}
        contrasts = self._contrasts(rejected)
        flaws = contrasts | self._named({place: trace for place, trace in rejected.items() if place not in contrasts})
        flaws |= {place: (Flaw(UNREADABLE),) for place in range(len(traces)) if place not in readable}
        likelihoods = self._step_likelihoods(readable)
        feedback = []
        for place, (trace, p) in enumerate(zip(traces, p_wrong, strict=True)):
            shares = _shares(likelihoods.get(place, [0.0] * len(trace.turns[-1].steps)), contrasts.get(place, ()))
            mine, scores = flaws.get(place, ()), tuple(p * share for share in shares)
            if self._undoes(trace, mine):
                feedback.append(Feedback("revise", _TRY_ANOTHER_WAY, (), p, scores))
            else:
                feedback.append(Feedback("revise" if place in flaws else "accept", render_flaws(mine), mine, p, scores))
        return feedback

    def _undoes(self, trace: Trace, flaws: Sequence[Flaw]) -> bool:
        """Whether the flaws would lead a reader back to the attempt before."""
        if len(trace.turns) < 2 or not flaws or any(turn.answer is None for turn in trace.turns[-2:]):
            return False
        back = Repair.of(self.task).contrast(trace.problem, trace.turns[-1].text, trace.turns[-2].text)
        return bool(back) and {(f.kind, f.step) for f in back} <= {(f.kind, f.step) for f in flaws}

    def _contrasts(self, traces: dict[int, Trace]) -> dict[int, tuple[Flaw, ...]]:
        """Where each draft parts from the best candidate, if there is one and the task can tell."""
        contrast, candidates = Repair.of(self.task).contrast, self.verifier.candidates(list(traces.values()))
        return {
            place: tuple(flaws[:_MOST_FLAWS])
            for (place, trace), candidate in zip(traces.items(), candidates, strict=True)
            if candidate and (flaws := contrast(trace.problem, trace.turns[-1].text, candidate))
        }

    def _named(self, traces: dict[int, Trace]) -> dict[int, tuple[Flaw, ...]]:
        """The flaw that the model names."""
        if not (self.located or self.whole):
            return dict.fromkeys(traces, ())
        prompts = list(map(self._after_wrong, traces.values()))
        openings = [self._openings(max(len(trace.turns[-1].steps), 1)) for trace in traces.values()]
        found = {}
        for place, prompt, outputs in zip(
            traces, prompts, self.model.generate(prompts, openings=openings), strict=True
        ):
            self.model.record_usage(traces[place], prompt, outputs)
            head, _, hint = outputs[0].text.partition("(")
            hint = "" if outputs[0].cut_off else hint.removesuffix(")").strip()
            found[place] = tuple(Flaw(f.kind, f.step, hint) for f in parse_flaws(head, self.task.kinds) or ())
        return found

    def _step_likelihoods(self, traces: dict[int, Trace]) -> dict[int, list[float]]:
        """The log-probability that the model names each step, where it has a choice."""
        asked = {place: trace for place, trace in traces.items() if self.located and len(trace.turns[-1].steps) > 1}
        options = [[f"#{step}" for step in range(len(trace.turns[-1].steps))] for trace in asked.values()]
        return dict(zip(asked, self.model.choose(list(map(self._after_wrong, asked.values())), options), strict=True))

    def _after_wrong(self, trace: Trace) -> Prompt:
        prompt = self.verifier.prompt(trace)
        return replace(prompt, prefix=f"{prompt.prefix} {WRONG}".strip())

    def _list_openings(self, steps: int) -> tuple[str, ...]:
        """Only a known kind at a step that exists; after a hinted kind's bracket, any words."""
        flaws = [Flaw(kind, step) for kind in self.located for step in range(steps)] + list(map(Flaw, self.whole))
        hinted = [flaw for flaw in flaws if flaw.kind in self.task.hinted]
        return (*(render_flaws([flaw]) + END for flaw in flaws), *(render_flaws([flaw]) + " (" for flaw in hinted))


def _shares(likelihoods: Sequence[float], contrast: Sequence[Flaw]) -> list[float]:
    """Each step's share of `p_wrong`. The first step that parts from the best candidate gets half outright."""
    most = max(likelihoods, default=0.0)
    weights = [math.exp(likelihood - most) for likelihood in likelihoods]
    if steps := [flaw.step for flaw in contrast if flaw.step is not None and flaw.step < len(weights)]:
        weights[min(steps)] += sum(weights)
    total = sum(weights)
    return [weight / total for weight in weights]
