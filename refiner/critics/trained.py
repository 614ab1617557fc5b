"""A run's critic: a calibrated probability that a draft is wrong and, if it likely is, well-formed flaws."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from data_gen.flaws import UNREADABLE, parse_flaws, render_flaws
from refiner.critics.verifier import Judge, Signs
from refiner.models.examples import END, WRONG, Prompt
from refiner.models.seq2seq.search import Allowed
from refiner.tasks.parts import Repair
from refiner.types import Feedback, Flaw, Trace

_MOST_FLAWS = 3


@dataclass(frozen=True)
class Calibration:
    weights: tuple[float, ...] = (1.0, 0.0, 0.0)
    """One for each of the `Signs`."""
    bias: float = 0.0
    threshold: float = 0.5
    """A draft with a higher `p_wrong` is sent back."""

    def p_wrong(self, signs: Signs | None) -> float:
        if signs is None:
            return 1.0
        odds = self.bias + sum(weight * sign for weight, sign in zip(self.weights, signs, strict=True))
        return 1 / (1 + math.exp(-max(min(odds, 30), -30)))


class TrainedCritic:
    """`located` and `whole` are the kinds of flaw that it learnt with a step and without one."""

    def __init__(self, judge: Judge, located: Sequence[str], whole: Sequence[str], calibration: Calibration) -> None:
        self.judge, self.task, self.model = judge, judge.task, judge.model
        self.located, self.whole, self.calibration = located, whole, calibration
        self.threshold = calibration.threshold
        self._grammar = lru_cache(maxsize=None)(self._build_grammar)

    def review(self, traces: Sequence[Trace]) -> list[Feedback]:
        chances = [self.calibration.p_wrong(signs) for signs in self.judge.signs(traces)]
        readable = [place for place, trace in enumerate(traces) if trace.turns[-1].answer is not None]
        doubted = [place for place in readable if chances[place] > self.threshold]
        flaws = dict(zip(doubted, self._flaws([traces[place] for place in doubted]), strict=True))
        flaws |= {place: (Flaw(UNREADABLE),) for place in set(range(len(traces))) - set(readable)}
        return [
            Feedback("revise", render_flaws(flaws[place]), flaws[place], p) if place in flaws else Feedback.of((), p)
            for place, p in enumerate(chances)
        ]

    def _flaws(self, traces: Sequence[Trace]) -> list[tuple[Flaw, ...]]:
        """Where each draft parts from the critic's own best solution; failing that, the flaw that the model names."""
        contrasts = [
            tuple(Repair.of(self.task).contrast(trace.problem, trace.turns[-1].text, rival)[:_MOST_FLAWS])
            if rival
            else ()
            for trace, rival in zip(traces, self.judge.rivals(traces), strict=True)
        ]
        named = iter(self._named([trace for trace, flaws in zip(traces, contrasts, strict=True) if not flaws]))
        return [flaws or next(named) for flaws in contrasts]

    def _named(self, traces: Sequence[Trace]) -> list[tuple[Flaw, ...]]:
        if not (self.located or self.whole):
            return [()] * len(traces)
        prompts = [Prompt(p.problem, p.attached, f"{p.prefix} {WRONG}".strip()) for p in map(self.judge.prompt, traces)]
        grammars = [self._grammar(max(len(trace.turns[-1].steps), 1)) for trace in traces]
        found = []
        for trace, prompt, outputs in zip(traces, prompts, self.model.write(prompts, allowed=grammars), strict=True):
            self.model.charge(trace, prompt, outputs)
            head, _, hint = outputs[0].text.partition("(")
            hint = "" if outputs[0].cut_off else hint.removesuffix(")").strip()
            found.append(tuple(Flaw(f.kind, f.step, hint) for f in parse_flaws(head, self.task.kinds) or ()))
        return found

    def _build_grammar(self, steps: int) -> Allowed:
        """Only a known kind at a step that exists; after a hinted kind's bracket, any words."""
        flaws = [Flaw(kind, step) for kind in self.located for step in range(steps)] + list(map(Flaw, self.whole))
        following: dict[tuple[int, ...], set[int]] = {}
        for flaw in flaws:
            for ending in (END, " (")[: 1 + (flaw.kind in self.task.hinted)]:
                tokens = self.model.tokens.of(render_flaws([flaw]) + ending)
                for place, token in enumerate(tokens):
                    following.setdefault(tokens[:place], set()).add(token)
        end = self.model.tokens.end
        return lambda written: [end] if end in written else sorted(following.get(written, ())) or None
