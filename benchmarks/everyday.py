"""A word problem run on a test set, with its controls and what it marks unsure.

python -m benchmarks.everyday RUN TEST_FILE [--far] [--test-half] [--only METHOD]
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

from typer import Option

from benchmarks import command
from benchmarks.comparing import Outcome, gain, table
from benchmarks.overlap import nearest
from refiner import Example, InputError, Notation, Refiner, evaluate
from refiner.evaluation.metrics import score_figures
from refiner.files import read_rows
from refiner.runs import Run
from refiner.tasks.reading import read_problems
from refiner.training.builtin.sources import for_testing

NEAR = 0.5
METHODS: dict[str, dict[str, Any]] = {
    "trained": {"critic": "trained"},
    "checks": {"critic": "checks"},
    "own solution": {"generator": "trained-critic", "critic": "none"},
    "no edits": {"critic": "trained", "edits": False, "turns": 1},
    "no edits, blanked": {"critic": "trained", "edits": False, "turns": 1, "blank_feedback": True},
    "oracle, no edits": {"critic": "oracle", "edits": False, "turns": 1},
    "oracle, no edits, blanked": {"critic": "oracle", "edits": False, "turns": 1, "blank_feedback": True},
}


def examples_in(run: Run, file: str, far: bool) -> list[Example]:
    """Those with one number as the answer; if `far`, only those with no neighbour in the run's training file."""
    task, examples = run.task(), []
    for row in read_rows(file):
        with suppress(InputError):
            examples.append(task.read(row.number, row.values))
    if not far:
        return examples
    trained = [Notation.of(task).source(problem) for problem in read_problems(task, run.config.train or "svamp:train")]
    similarities = nearest([Notation.of(task).source(example.problem) for example in examples], trained)
    return [example for example, similarity in zip(examples, similarities, strict=True) if similarity < NEAR]


def doubt(rows: Sequence[Any]) -> str:
    """Of the answers that are returned, and not of first drafts."""
    sure = [row.final_right for row in rows if not row.trace.unsure]
    scored = [row for row in rows if row.trace.p_wrong is not None]
    scores = score_figures([not row.final_right for row in scored], [row.trace.p_wrong for row in scored])
    fifth = [row.final_right for row in sorted(scored, key=lambda row: row.trace.p_wrong)[: len(rows) // 5]]
    return (
        f"Confident: {len(sure)} of {len(rows)} answers, and {sum(sure)} of those are right. "
        f"Of the least doubted fifth, {sum(fifth)} of {len(fifth)} are. "
        f"Of all answers: AUROC {scores['auroc']:.3f}, calibration error {scores['calibration_error']:.3f}."
    )


def main(
    folder: str,
    test_file: str,
    far: Annotated[bool, Option(help="Leave out problems that are near one of the training file.")] = False,
    test_half: Annotated[bool, Option(help="Leave out the half that settings were chosen on.")] = False,
    only: Annotated[list[str] | None, Option(help=f"Of: {'; '.join(METHODS)}. Repeatable.")] = None,
) -> None:
    run = Run.open(folder)
    task, examples = run.task(), examples_in(run, test_file, far)
    examples = [example for example in examples if not test_half or for_testing(example.problem.question)]
    outcomes, rows = {}, []
    for name in only or METHODS:
        traces = list(Refiner(folder, gold=examples, **METHODS[name]).refine(e.problem for e in examples))
        report, outcomes[name] = evaluate(traces, examples), Outcome.of(task, examples, traces)
        change, first = report.change, next(iter(outcomes.values()))
        accuracies = (f"{100 * share:.1f}" for share in (change.before, change.after))
        rows.append([name, *accuracies, str(change.fixed), str(change.broken), gain(first, outcomes[name])])
        if name == "trained":
            print(report, doubt(report.rows), sep="\n\n", end="\n\n", flush=True)
    print(table([f"{len(examples)} problems", "draft", "final", "fixed", "broken", "against the first"], rows))


if __name__ == "__main__":
    command.run(main)
