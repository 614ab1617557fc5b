"""`refiner data`"""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from refiner.cli import options
from refiner.cli.output import hashes, records_to
from refiner.files import validate
from refiner.models import Budget, identity, open_model
from refiner.records.critic_data import LabelledDraft, dump_row, dump_stepwise, labelled_together, rule_rows
from refiner.records.inputs import solved_drafts
from refiner.records.reflections import dump_reflection, rule_reflections
from refiner.review import review_rows, reviewed_task, store_beside
from refiner.runtime.progress import progress
from refiner.settings import Settings
from refiner.tasks import load_task, runs_code
from refiner.tasks.base import Task
from refiner.tasks.columns import DEFAULT_TASK
from refiner.tasks.reading import locate, read_solved
from refiner.training.model_written import written_reflections, written_rows
from refiner.types import Draft, Example, InputError

log = logging.getLogger("refiner")


@options.with_settings(leave_out=Settings.model_fields.keys() - {"task", "base_url", "concurrency", "budget"})
def data(
    input: Annotated[str | None, Option(metavar="FILE", help="Solved problems.")] = None,
    out: Annotated[Path | None, Option(metavar="ROWS.jsonl", help="By default, standard output.")] = None,
    seed: int = 0,
    per_problem: Annotated[int, Option(min=1, help="The most flawed drafts of one problem.")] = 3,
    generate: Annotated[
        int | None, Option(min=1, metavar="N", help="N generated problems, instead of --input.")
    ] = None,
    drafts: Annotated[Path | None, Option(metavar="FILE", help="Label these recorded drafts against --input.")] = None,
    reviews: Annotated[Path | None, Option(metavar="FILE", help="A person's verdicts: the --out of a review.")] = None,
    writer: Annotated[str | None, Option(metavar="MODEL", help="Have a prompted model write, not the rules.")] = None,
    format: Annotated[
        Literal["critic", "trl", "reflections", "problems"],
        Option(help="Critic data; the same as TRL's stepwise rows; RefAug's reflections; or the solved problems."),
    ] = "critic",
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
    *,
    settings: dict[str, Any],
) -> None:
    if sum(source is not None for source in (input, generate, reviews)) != 1:
        raise InputError("give one of --input FILE, --generate N and --reviews FILE")
    if drafts and (not input or writer):
        raise InputError("--drafts goes with --input, and not with --writer")
    if (drafts or reviews) and format not in ("critic", "trl"):
        raise InputError(f"--format {format} is made from solved problems, not from drafts or reviews")
    reader, columns = load_task(settings.get("task") or _task_of(reviews)), options.column_map(column)
    input = input and locate(reader, input)
    store = store_beside(reviews) if reviews and store_beside(reviews).exists() else None
    fingerprint: dict[str, Any] = hashes(out, reader, input=input, drafts=drafts, reviews=reviews, verdicts=store)
    fingerprint |= {"task": reader.name, "seed": seed, "per_problem": per_problem, "generate": generate}
    fingerprint |= {"writer": writer, "format": format, "columns": columns}
    recorded = solved_drafts(reader, input, drafts, columns) if input and drafts else None
    examples = (
        read_solved(reader, input, columns) if input else islice(reader.generate(seed), generate) if generate else ()
    )
    given = validate(Settings, settings, "the flags")
    limit = None if given.budget is None else Budget(given.budget)
    if writer and (reviews or format == "problems"):
        log.warning("--writer has no effect with --reviews or --format problems")
        writer = None
    model = open_model(writer, given.base_url, concurrency=given.concurrency, budget=limit) if writer else None
    fingerprint |= {"endpoint": identity(model)} if model else {}

    records: Iterable[dict[str, Any]]
    if format == "problems":
        records = map(_dump_example, examples)
    elif format == "reflections":
        pairs = written_reflections(reader, examples, model) if model else rule_reflections(reader, examples, seed)
        records = (dump_reflection(example, reflection) for example, reflection in pairs)
    else:
        if reviews:
            rows = review_rows(reviews)
        elif recorded is not None:
            rows = _labelled_drafts(reader, recorded)
        elif model:
            rows = written_rows(reader, examples, model, per_problem, seed)
        else:
            rows = rule_rows(reader, examples, seed, per_problem)
        records = _stepwise(reader, rows) if format == "trl" else (dump_row(reader, row) for row in rows)

    with records_to(out, fingerprint, overwrite) as (earlier, write), progress("rows", show=bool(out)) as bar:
        count = done = sum(1 for _ in earlier)
        for count, record in enumerate(islice(records, done, None), done + 1):
            write(record)
            bar.update(count)
        if not count:
            raise InputError("no row could be made from these problems")
    log.info("%d rows%s", count, f" in {out}" if out else "")


def _task_of(reviews: Path | None) -> str:
    if reviews is None:
        return DEFAULT_TASK
    if runs_code(name := reviewed_task(reviews)):
        raise InputError(f"{reviews} is of a task in a Python file. To run that code, pass --task {name}")
    return name


def _labelled_drafts(task: Task, solved: Iterable[tuple[Example, list[Draft]]]) -> Iterator[LabelledDraft]:
    cut_off = 0
    for example, drafts in solved:
        cut_off += sum(draft.cut_off for draft in drafts)
        yield from labelled_together(task, example, [draft.text for draft in drafts if not draft.cut_off], "recorded")
    if cut_off:
        log.warning("%d drafts were cut off, so they have no answer to label, and were left out", cut_off)


def _stepwise(task: Task, rows: Iterable[LabelledDraft]) -> Iterator[dict[str, Any]]:
    unknown = 0
    for row in rows:
        if record := dump_stepwise(task, row):
            yield record
        unknown += not record
    if unknown:
        log.warning(
            "%d wrong drafts were left out, since it is not known which step is their first flawed one", unknown
        )


def _dump_example(example: Example) -> dict[str, Any]:
    problem = example.problem
    return {"id": problem.id, "question": problem.question, "steps": example.steps, "answer": example.answer}
