"""A word problem run on those problems of another set that are unlike any in its training file.

python -m benchmarks.elsewhere RUN TEST_FILE
"""

from contextlib import suppress

from benchmarks import command
from benchmarks.overlap import nearest
from refiner import InputError, Refiner, compare, evaluate
from refiner.files import read_rows
from refiner.runs import Run
from refiner.tasks.reading import read_problems

NEAR = 0.5


def main(folder: str, test_file: str) -> None:
    run, rows, examples = Run.open(folder), list(read_rows(test_file)), []
    task = run.task()
    for row in rows:
        with suppress(InputError):
            examples.append(task.read(row.number, row.values))
    trained = [task.source(problem) for problem in read_problems(task, run.config.train or "")]
    similarities = nearest([task.source(example.problem) for example in examples], trained)
    far = [example for example, similarity in zip(examples, similarities, strict=True) if similarity < NEAR]
    print(f"{len(rows)} rows, {len(examples)} with one number as the answer, {len(far)} of those unlike training")
    problems = [example.problem for example in far]
    reports = [evaluate(Refiner(folder, critic=critic).refine(problems), far) for critic in ("trained", "checks")]
    print(reports[0], compare(reports), sep="\n\n")


if __name__ == "__main__":
    command.run(main)
