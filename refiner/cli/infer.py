"""`refiner infer`"""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from refiner.assembly import names_a_file, task_of
from refiner.cli import options
from refiner.cli.output import Tally, hashes, records_to
from refiner.cli.showing import show_trace
from refiner.generators.replay import Replay
from refiner.pipeline import Refiner
from refiner.records.inputs import read_inputs
from refiner.records.traces import BY_PERSON, dump_trace
from refiner.runs import CALIBRATION, PLAN, RECORD, Run
from refiner.runtime.progress import progress
from refiner.runtime.ranks import is_main, sharded
from refiner.tasks.base import Task
from refiner.tasks.reading import as_problem, locate, read_examples
from refiner.types import Draft, InputError, Problem, Trace

log = logging.getLogger("refiner")


@options.with_settings()
def infer(
    question: Annotated[str | None, Argument(help="One problem, instead of --input.")] = None,
    run: options.RunFolder = None,
    input: Annotated[str | None, Option(metavar="FILE", help="The problems. Gold is not needed.")] = None,
    out: Annotated[Path | None, Option(metavar="TRACES.jsonl", help="By default, standard output.")] = None,
    drafts: options.Drafts = None,
    draft: Annotated[
        list[str] | None,
        Option("--draft", metavar="TEXT", help="The one problem's first draft. Repeat it for samples."),
    ] = None,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
    ask: options.Ask = None,
    sure: options.Sure = None,
    *,
    settings: dict[str, Any],
) -> None:
    if "budget" in settings and not is_main():  # Ranks share no count of tokens, so one does all the spending.
        return
    if draft and (question is None or drafts):
        raise InputError('--draft TEXT goes with "one problem" alone: for a file of drafts, give --drafts FILE')
    if draft and (files_named := list(filter(os.path.isfile, draft))):
        raise InputError(f"--draft takes the draft's text, and {files_named[0]} is a file: did you mean --drafts?")
    opened = Run.open(run) if run else None
    task = settings["task"] = task_of(opened, settings.get("task"))
    settings["generator"] = options.generator_for(settings.get("generator"), drafts or draft)
    if draft and len(draft) > 1:
        settings.setdefault("samples", len(draft))
    if human := settings.get("critic", "").split("+")[-1] == "human":
        settings["critic"] = settings["critic"].removesuffix("human").rstrip("+") or (None if run else "none")
    elif ask is not None or sure is not None:
        raise InputError("--ask and --sure go with --critic human")

    input, columns = input and locate(task, input), options.column_map(column)
    replay = settings["escalate"] if names_a_file(settings.get("escalate", "")) else None
    stored = {name: opened.path / name for name in (RECORD, CALIBRATION, PLAN) if opened and opened.has(name)}
    files = hashes(out, task, input=input, drafts=drafts, replay=replay, prompts=settings.get("prompts"), **stored)
    plan = opened.plan() if opened else None
    samples = settings.get("samples") or (plan.settings.get("samples", 1) if plan else 1)
    inputs = read_inputs(task, _source(task, question, input), drafts, columns, samples=samples, replay=replay)
    problems = inputs.items
    if draft and question:
        problems = [Trace(as_problem(task, 0, question), recorded=tuple(map(Draft, draft)))]
    if replay:
        settings["escalate"] = Replay(replay, inputs.replay)
    refiner = Refiner(run, gold=read_examples(task, input, inputs.columns) if input else None, **settings)
    refiner.require_generator()
    fingerprint = refiner.fingerprint() if out else {}
    fingerprint |= files | {"question": question, "draft": draft or None, "columns": columns, "human": human}

    def left_to_the_critic(record: Mapping[str, Any]) -> bool:
        """A larger --ask may give it to the person now. If not, the review's store gives it back."""
        return human and BY_PERSON not in record.get("notes", ())

    total, tally = len(problems), Tally()
    with records_to(out if is_main() else None, fingerprint, overwrite, left_to_the_critic) as (earlier, write):
        done = {str(record["id"]) for record in earlier}
        if done:
            log.info("%s already has %d of the %d traces", out, len(done), total)
        if human:
            traces = _by_a_person(refiner, problems, out, overwrite, ask, sure)
        elif "budget" in settings:
            traces = refiner.refine(problem for problem in problems if str(problem.id) not in done)
        else:
            traces = sharded(refiner.refine, problems, done, refiner.batch_size)
        with progress("refining", show=bool(out) and not human) as bar:
            bar.update(len(done), total)
            for count, trace in enumerate((trace for trace in traces if str(trace.id) not in done), len(done) + 1):
                if question is not None:
                    show_trace(task, trace)
                if question is None or out:
                    write(dump_trace(trace))
                tally.add(trace, with_notes=not human)
                bar.update(count, total)
    if question is None:
        tally.report()
    if tally.failed and tally.failed == total:
        log.error("every problem failed")
        raise Exit(1)


def _source(task: Task, question: str | None, input: str | None) -> str | list[Problem]:
    if (question is not None and input) or (question is None and not input and not task.problems):
        raise InputError('give either --input FILE or "one problem"')
    return [as_problem(task, 0, question)] if question is not None else input or list(task.problems)


def _by_a_person(
    refiner: Refiner,
    problems: Iterable[Problem | Trace],
    out: Path | None,
    overwrite: bool,
    ask: int | None,
    sure: float | None,
) -> Iterator[Trace]:
    from refiner.records.reviews import store_beside
    from refiner.review.terminal import review_in_terminal

    store = store_beside(out) if out and out.is_file() else None
    if store and overwrite and store.exists():
        raise InputError(f"--overwrite never discards a person's verdicts: move or delete {store} yourself")
    return review_in_terminal(refiner, problems, store, ask=ask, sure=sure)
