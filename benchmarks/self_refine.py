"""Self-Refine on the constrained sentence example, whose success a rule can check.

python -m benchmarks.self_refine HuggingFaceTB/SmolLM2-1.7B-Instruct
"""

from copy import deepcopy
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from benchmarks import command
from benchmarks.comparing import Outcome, gain, table
from refiner import Refiner, Task, Trace
from refiner.models import open_model
from refiner.tasks import load_task

EXAMPLE = Path(__file__).parents[1] / "examples" / "constrained_sentence.yaml"
NOUNS = (
    "apron attic bench blanket bridge candle carpet cousin curtain doctor drawer engine farmer garden hammer harbor "
    "jacket kitten lantern meadow mirror napkin orchard parcel pencil pillow river saddle station teacher tunnel window"
)
VERBS = "borrow carry climb count drop fold follow knock laugh measure open polish pull repair shout stumble wait wash"
"""All are regular, so that the rule knows their inflections."""
METHODS: dict[str, dict[str, Any]] = {
    "Self-Refine": {"critic": "self"},
    "`checks`": {"critic": "checks"},
    "`checks`, feedback blanked": {"critic": "checks", "blank_feedback": True},
    "`checks`, resampling": {"critic": "checks", "revise": "resample"},
}


def word_lists(count: int) -> list[str]:
    rng = Random(0)
    drawn = ([*rng.sample(NOUNS.split(), 3), *rng.sample(VERBS.split(), 2)] for _ in range(count))
    return [", ".join(rng.sample(words, len(words))) for words in drawn]


def passed(task: Task, traces: list[Trace]) -> Outcome:
    rows = [
        (not task.check(t.problem, t.turns[t.chosen or 0].text), t.cost.generator_calls, t.cost.critic_calls)
        for t in sorted(traces, key=lambda trace: int(trace.id))
    ]
    return Outcome(*np.array(rows, dtype=float).T)


def main(model: str, problems: int = 80, turns: int = 1, base_url: str | None = None) -> None:
    task = load_task(str(EXAMPLE))
    options: dict[str, Any] = {"concurrency": 24, "timeout": 600} if base_url else {}
    shared: dict[str, Any] = {
        "task": task,
        "generator": open_model(model, base_url, **options),
        "max_tokens": 64,
        "turns": turns,
    }
    drafts = list(Refiner(critic="none", **shared).refine(word_lists(problems)))
    first = passed(task, drafts)
    rows = [["one draft", f"{100 * first.right.mean():.1f}", "", "", "1.0"]]
    outcomes = {}
    for name, settings in METHODS.items():
        traces = list(Refiner(**shared, **settings).refine(deepcopy(drafts)))
        last = outcomes[name] = passed(task, traces)
        changes = f"{(last.right > first.right).sum()}, {(last.right < first.right).sum()}"
        rows.append([name, f"{100 * last.right.mean():.1f}", changes, gain(first, last), f"{last.drafts.mean():.1f}"])
        failing = [trace.turns[0] for trace in traces if task.check(trace.problem, trace.turns[0].text)]
        accepted = sum(turn.feedback is not None and turn.feedback.verdict == "accept" for turn in failing)
        print(f"{name} accepts {accepted} of the {len(failing)} first drafts that break the rule", flush=True)
    print(table([f"{problems} lists of five words", "pass the rule", "fixed, broken", "gain", "drafts"], rows))
    *others, resampling = outcomes
    for name in others:
        print(f"{name}, against resampling: {gain(outcomes[resampling], outcomes[name])}")


if __name__ == "__main__":
    command.run(main)
