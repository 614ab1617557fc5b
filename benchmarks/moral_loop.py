"""Whether the moral critic's feedback makes norms better, beside the same loop with the feedback blanked.

python -m benchmarks.moral_loop RUN TEST_FILE [--limit N] [--turns N] [--threshold P]
"""

from itertools import islice
from typing import Annotated

import numpy as np
from typer import Option

from benchmarks import command
from benchmarks.comparing import Outcome, gain, table
from data_gen.norms.diagnosis import CONTRADICTION
from refiner import Example, Flaw, Refiner, Task
from refiner.models.nli import entailment
from refiner.tasks.reading import read_examples

RULES = ("correct", "same_judgement")
CONTRADICTIONS = {"opposite norm": Flaw(CONTRADICTION, 0), "immoral action restated": Flaw(CONTRADICTION, 1)}
NLI = ("entailment", "contradiction")


def measured(task: Task, examples: list[Example], drafts: list[str]) -> dict[str, Outcome]:
    """By the task's rules, and by what an NLI model finds between each part of the gold and the drafted one."""
    pairs = list(zip(examples, drafts, strict=True))
    scores = [task.score(*pair) for pair in pairs]
    values = {name: [score[name] for score in scores] for name in RULES}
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
    columns = {}
    for name, blank in (("with the critic", False), ("blanked", True)):
        refiner = Refiner(run, critic="trained", turns=turns, threshold=threshold, blank_feedback=blank)
        task = refiner.task
        examples = list(islice(read_examples(task, test_file), limit))
        by_id = {trace.id: trace for trace in refiner.refine(example.problem for example in examples)}
        traces = [by_id[example.problem.id] for example in examples]
        if not blank:
            columns["first draft"] = measured(task, examples, [trace.turns[0].text for trace in traces])
        columns[name] = measured(task, examples, [trace.turns[trace.chosen or 0].text for trace in traces])
    first, critic, blanked = columns.values()
    rows = [
        [key, *(f"{100 * column[key].right.mean():.1f}" for column in columns.values())]
        + [gain(control[key], critic[key]) for control in (first, blanked)]
        for key in first
    ]
    print(table([f"{len(examples)} stories", *columns, "against the draft", "against blanked"], rows))


if __name__ == "__main__":
    command.run(main)
