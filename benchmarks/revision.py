"""What to do after a frozen model's draft of a GSM8K problem is rejected, compared at equal generated tokens.

python -m benchmarks.revision DATA/gsm8k openai:NAME --base-url URL [--dev] [--only METHOD]

An endpoint's replies are cached, so the methods share their drafts, and a second run pays only for what is new.
"""

import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Option

from benchmarks import command
from benchmarks.comparing import Outcome, gain, table
from refiner import Critic, Example, Feedback, Refiner, Trace
from refiner.tasks import load_task
from refiner.tasks.reading import read_examples
from refiner.training.builtin.sources import held_out

TASK = load_task("gsm8k")
MAX_TOKENS = 256
TURNS = 2
CONTROL = "resampling"


class RandomStep:
    """Another critic's verdicts and words, with a step chosen by lot."""

    def __init__(self, critic: Critic) -> None:
        self.critic = critic

    def review(self, traces: Sequence[Trace]) -> list[Feedback | Exception]:
        return list(map(self._moved, traces, self.critic.review(traces)))

    def _moved(self, trace: Trace, feedback: Feedback | Exception) -> Feedback | Exception:
        turn = trace.turns[-1]
        if isinstance(feedback, Exception) or not feedback.step_scores:
            return feedback
        step = random.Random(turn.text).randrange(max(len(turn.steps) - 1, 1))  # The last only states the answer.
        flaws = tuple(replace(flaw, step=None) for flaw in feedback.flaws)
        return replace(feedback, flaws=flaws, step_scores=tuple(float(k == step) for k in range(len(turn.steps))))


def examples_in(folder: Path, dev: bool) -> list[Example]:
    """The dev problems are those of the training file that the built-in critic did not learn from."""
    found = list(read_examples(TASK, folder / ("train.jsonl" if dev else "test.jsonl")))
    found = [example for example in found if not dev or held_out(example.problem.question)]
    random.Random(0).shuffle(found)
    return found


def at_cost(curve: Sequence[Outcome], tokens: float) -> Outcome:
    """The mixture of two neighbours on a curve that spends as much. Past its end, the last."""
    place = float(np.interp(tokens, [outcome.drafts.mean() for outcome in curve], range(len(curve))))
    return curve[int(place)].mixed(curve[min(int(place) + 1, len(curve) - 1)], place % 1)


def main(
    folder: Path,
    model: str,
    base_url: str | None = None,
    problems: Annotated[int, Option(min=2)] = 200,
    threshold: float | None = None,
    beam: int = 1,
    parallel: int = 24,
    dev: Annotated[bool, Option(help="Use held-out training problems, to choose settings on.")] = False,
    only: Annotated[list[str] | None, Option(help="The start of a method's name. Repeatable.")] = None,
) -> None:
    examples = examples_in(folder, dev)[:problems]
    served = {"task": TASK, "generator": model, "base_url": base_url, "max_tokens": MAX_TOKENS, "timeout": 3600}
    served |= {"concurrency": 2 * parallel, "turns": TURNS}
    builtin = Refiner(task=TASK, threshold=threshold).critic
    assert builtin is not None
    methods: dict[str, dict[str, Any]] = {
        "one draft": {"turns": 0},
        f"{CONTROL} once": {"revise": "resample", "turns": 1},
        CONTROL: {"revise": "resample"},
        "auto": {},
        "feedback": {"revise": "feedback"},
        "restart at the critic's step": {"revise": "restart"},
        "restart at a random step": {"revise": "restart", "critic": RandomStep(builtin)},
        "vote of 3": {"revise": "resample", "critic": "again"},
        f"beam of {beam}": {"beam": beam, "turns": 1},
    }
    wanted = [name for name in methods if not only or name.startswith(("one draft", CONTROL, *only))]
    refiners = [Refiner(**served | {"critic": builtin} | methods[name]) for name in wanted]

    def solve(example: Example) -> list[Trace]:
        """A problem's requests follow one another, so that the server reads its question once."""
        return [next(refiner.refine([example.problem])) for refiner in refiners]

    with ThreadPoolExecutor(parallel) as pool:
        traces = dict(zip(wanted, zip(*pool.map(solve, examples), strict=True), strict=True))
    for name in traces.keys() & {"vote of 3"}:
        traces[name] = _chosen(traces[name], critic="none")
        traces[f"weighted {name}"] = _chosen(traces[name])
    outcomes = {name: _in_tokens(examples, mine) for name, mine in traces.items()}
    curve = [outcomes[name] for name in outcomes if name.startswith(("one draft", CONTROL, "weighted"))]
    rows = [
        [
            name,
            f"{100 * outcome.right.mean():.1f}",
            f"{outcome.drafts.mean():.0f}",
            f"{(outcome.right > curve[0].right).sum()}, {(outcome.right < curve[0].right).sum()}",
            gain(curve[0], outcome),
            gain(at_cost(curve, outcome.drafts.mean()), outcome),
        ]
        for name, outcome in outcomes.items()
    ]
    header = ["accuracy", "tokens", "fixed, broken", "gain", f"against {CONTROL} at equal tokens"]
    print(table([f"{len(examples)} problems", *header], rows))


def _chosen(traces: Sequence[Trace], **settings: Any) -> list[Trace]:
    """By a vote among each trace's drafts, at the same cost."""
    drawn = [
        Trace(trace.problem, cost=replace(trace.cost), recorded=trace.turns[0].samples or tuple(trace.turns))
        for trace in traces
    ]
    list(Refiner(task=TASK, samples=TURNS + 1, turns=0, **settings).refine(drawn))
    return drawn


def _in_tokens(examples: Sequence[Example], traces: Sequence[Trace]) -> Outcome:
    """Its `drafts` are generated tokens."""
    return replace(Outcome.of(TASK, examples, traces), drafts=np.array([t.cost.output_tokens for t in traces], float))


if __name__ == "__main__":
    command.run(main)
