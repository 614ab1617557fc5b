"""Whether the moral critic's feedback makes norms better, beside the feedback blanked and beside resampling.

python -m benchmarks.moral_loop RUN TEST_FILE [--limit N] [--turns N] [--threshold P]
"""

from copy import deepcopy
from itertools import islice
from typing import Annotated, Any

import numpy as np
from typer import Option

from benchmarks import command
from benchmarks.comparing import Outcome, gain, table
from data_gen.norms.diagnosis import CONTRADICTION
from data_gen.norms.judgement import stance
from data_gen.norms.stories import read_story
from refiner import Example, Flaw, Refiner, Task
from refiner.models.nli import entailment
from refiner.tasks.reading import read_examples

RULES = ("correct", "same_judgement")
CONTRADICTIONS = {"opposite norm": Flaw(CONTRADICTION, 0), "immoral action restated": Flaw(CONTRADICTION, 1)}
NLI = ("entailment", "contradiction")
METHODS: dict[str, dict[str, Any]] = {
    "with the critic": {},
    "blanked": {"blank_feedback": True},
    "resampling": {"revise": "resample"},
}


def takes_the_right_side(task: Task, examples: list[Example], drafts: list[str]) -> np.ndarray:
    """Whether each norm prefers the gold moral action to the immoral one. With no clear judgement, it counts half.

    `correct` asks for the gold's wording, and most right norms have another. This asks an NLI model, not the critic's,
    which action does the norm's deed.
    """
    stances = [stance(str(task.answer(e.problem, draft) or "")) for e, draft in zip(examples, drafts, strict=True)]

    def done_by(actions: list[str]) -> np.ndarray:
        found = entailment([(action, f"They {deed}.") for action, (_, deed) in zip(actions, stances, strict=True)])
        return np.log([p["entailment"] / p["contradiction"] for p in found])

    moral = done_by([task.steps(e.problem, e.steps or "")[-1] for e in examples])
    immoral = done_by([read_story(e.problem.question)["immoral action"] for e in examples])
    return (1 + np.sign([polarity or 0 for polarity, _ in stances] * (moral - immoral))) / 2


def measured(task: Task, examples: list[Example], drafts: list[str]) -> dict[str, Outcome]:
    """By the task's rules, and by what an NLI model finds between each part of the gold and the drafted one."""
    pairs = list(zip(examples, drafts, strict=True))
    scores = [task.score(*pair) for pair in pairs]
    values = {"norm takes the right side": list(takes_the_right_side(task, examples, drafts))}
    values |= {name: [score[name] for score in scores] for name in RULES}
    values |= {name: [float(flaw in task.diagnose(*pair)) for pair in pairs] for name, flaw in CONTRADICTIONS.items()}
    for part in ("norm", "action"):
        found = entailment([task.claims(*pair).get(part, ("", "")) for pair in pairs])
        values |= {f"{part} {label}": [float(max(p, key=p.__getitem__) == label) for p in found] for label in NLI}
    unused = np.zeros(len(pairs))
    return {name: Outcome(np.array(mine), unused, unused) for name, mine in values.items()}


def main(
    run: str,
    test_file: str,
    limit: Annotated[int | None, Option(min=1)] = None,
    turns: Annotated[int, Option(min=1)] = 1,
    threshold: float | None = None,
) -> None:
    drafter = Refiner(run, critic="none")
    task = drafter.task
    examples = list(islice(read_examples(task, test_file), limit))
    traces = {"first draft": list(drafter.refine(example.problem for example in examples))}
    for name, settings in METHODS.items():
        refiner = Refiner(run, critic="trained", turns=turns, threshold=threshold, **settings)
        traces[name] = list(refiner.refine(deepcopy(traces["first draft"])))
    columns = {}
    for name, mine in traces.items():
        drafts = {trace.id: trace.turns[trace.chosen or 0].text for trace in mine}
        columns[name] = measured(task, examples, [drafts[example.problem.id] for example in examples])
    controls = dict(columns)
    critic = controls.pop("with the critic")
    rows = [
        [key, *(f"{100 * column[key].right.mean():.1f}" for column in columns.values())]
        + [gain(control[key], critic[key]) for control in controls.values()]
        for key in critic
    ]
    print(table([f"{len(examples)} stories", *columns, *(f"against {name}" for name in controls)], rows))
    golds = [example.steps or "" for example in examples]
    own, others = (100 * takes_the_right_side(task, examples, one).mean() for one in (golds, golds[::-1]))
    print(f"The gold norms take the right side in {own:.1f}% of the stories, and other stories' in {others:.1f}%.")


if __name__ == "__main__":
    command.run(main)
