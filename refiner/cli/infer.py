"""`refiner infer`"""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from refiner.cli import options
from refiner.cli.output import Tally, hashes, records_to, show_trace
from refiner.generators.escalation import Replay
from refiner.models.endpoint import CONCURRENCY, TIMEOUT
from refiner.pipeline import Refiner, names_a_file
from refiner.records.drafts import columns_in, opened, read_drafts, split_columns, with_drafts
from refiner.records.traces import dump_trace
from refiner.review import BY_PERSON, review_in_terminal, store_beside
from refiner.runs import RECORD, Run
from refiner.runtime.progress import progress
from refiner.runtime.ranks import is_main, sharded
from refiner.tasks import load_task
from refiner.tasks.base import Task
from refiner.tasks.reading import as_problem, locate, read_examples, read_problems
from refiner.types import MAX_TOKENS, Draft, InputError, Problem, Trace

log = logging.getLogger("refiner")


def infer(
    question: Annotated[str | None, Argument(help="One problem, instead of --input.")] = None,
    run: options.RunFolder = None,
    task: options.TaskName = None,
    input: Annotated[str | None, Option(metavar="FILE", help="The problems. Gold is not needed.")] = None,
    out: Annotated[Path | None, Option(metavar="TRACES.jsonl", help="By default, standard output.")] = None,
    turns: options.Turns = 3,
    generator: options.GeneratorName = None,
    critic: Annotated[
        str | None, Option(help="builtin, trained, checks, self, oracle, human, again, none or MODEL; + chains them.")
    ] = None,
    threshold: options.Threshold = None,
    precision: options.ModelPrecision = "auto",
    drafts: options.Drafts = None,
    draft: Annotated[
        list[str] | None,
        Option("--draft", metavar="TEXT", help="The one problem's first draft. Repeat it for samples."),
    ] = None,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
    ask: options.Ask = None,
    sure: options.Sure = None,
    samples: options.Samples = 1,
    select: options.Select = None,
    adaptive: options.Adaptive = False,
    escalate: options.Escalate = None,
    escalate_base_url: options.EscalateBaseUrl = None,
    blank_feedback: options.BlankFeedback = False,
    no_edits: options.NoEdits = False,
    base_url: options.BaseUrl = None,
    prompts: options.PromptsFile = None,
    max_tokens: options.MaxTokens = MAX_TOKENS,
    concurrency: options.Concurrency = CONCURRENCY,
    timeout: options.Timeout = TIMEOUT,
    budget: options.TokenBudget = None,
    no_cache: options.NoCache = False,
) -> None:
    """Draft, review and revise. The same command goes on from where it stopped."""
    if budget is not None and not is_main():  # Ranks share no count of tokens, so one of them does all the spending.
        return
    if draft and (question is None or drafts):
        raise InputError('--draft TEXT goes with "one problem" alone: for a file of drafts, give --drafts FILE')
    if draft and (files_named := list(filter(os.path.isfile, draft))):
        raise InputError(f"--draft takes the draft's text, and {files_named[0]} is a file: did you mean --drafts?")
    opened_run = Run.open(run) if run else None
    reader = opened_run.task(task) if opened_run else load_task(task or ("gsm8k" if draft else "mwp"))
    if draft:
        critic = critic or ("builtin" if reader.arithmetic and not run else None)
        samples = len(draft) if samples == 1 else samples
        select = select or ("weighted" if len(draft) > 1 and critic != "none" else None)
    columns = options.column_map(column)
    input = input and locate(reader, input)
    human = (critic or "").split("+")[-1] == "human"
    if human:
        critic = (critic or "").removesuffix("human").rstrip("+") or (None if run else "none")
    elif ask is not None or sure is not None:
        raise InputError("--ask and --sure go with --critic human")
    settings: dict[str, Any] = {
        "generator": options.generator_for(generator, drafts or draft),
        "critic": critic,
        "turns": turns,
        "threshold": threshold,
        "precision": precision,
        "samples": samples,
        "select": select or "vote",
        "escalate_base_url": escalate_base_url,
        "blank_feedback": blank_feedback,
        "max_tokens": max_tokens,
        "base_url": base_url,
    }
    replay = escalate if escalate and names_a_file(escalate) else None
    record = opened_run.path / RECORD if opened_run else None
    files = hashes(out, reader, input=input, drafts=drafts, replay=replay, prompts=prompts, run=record)
    stages = opened_run.finished() if opened_run else []
    fingerprint = settings | files | {"task": reader.name, "question": question, "columns": columns, "human": human}
    fingerprint |= {
        "finished stages": stages,
        "draft": draft or None,
        "adaptive": adaptive or None,
        "escalate": escalate,
        "no_edits": no_edits or None,
    }
    stronger = Replay(replay, read_drafts(replay, columns_in(replay, columns))) if replay else escalate
    columns, draft_columns = split_columns(columns, input, drafts or replay)
    total = sum(1 for _ in _problems(reader, question, input, columns))  # A bad row is found before any work is done.
    problems: Iterable[Problem | Trace] = _problems(reader, question, input, columns)
    if drafts:
        problems = list(
            with_drafts(reader, _problems(reader, question, input, columns), drafts, draft_columns, samples)
        )
        total = len(problems)
    elif draft:
        problems = [
            opened(reader, next(_problems(reader, question, input, columns)), list(map(Draft, draft[:samples])))
        ]
    refiner = Refiner(
        run,
        task=reader,
        gold=read_examples(reader, input, columns) if input else None,
        adaptive=adaptive,
        escalate=stronger,
        prompts=prompts,
        concurrency=concurrency,
        timeout=timeout,
        budget=budget,
        cache=not no_cache,
        edits=not no_edits,
        **settings,
    )
    refiner.require_generator()

    def left_to_the_critic(record: Mapping[str, Any]) -> bool:
        """A larger --ask may give it to the person now. If not, the review's store gives it back."""
        return human and BY_PERSON not in record.get("notes", ())

    with records_to(out if is_main() else None, fingerprint, overwrite, left_to_the_critic) as (earlier, write):
        done = {str(record["id"]) for record in earlier}
        if done:
            log.info("%s already has %d of the %d traces", out, len(done), total)
        if human:
            traces = _by_a_person(refiner, problems, out, overwrite, ask, sure)
        elif budget is not None:
            traces = refiner.refine(problem for problem in problems if str(problem.id) not in done)
        else:
            traces = sharded(refiner.refine, problems, done, refiner.batch_size)
        tally = Tally()
        with progress("refining", show=bool(out) and not human) as bar:
            bar.update(len(done), total)
            for count, trace in enumerate((trace for trace in traces if str(trace.id) not in done), len(done) + 1):
                if question is not None:
                    show_trace(reader, trace)
                if question is None or out:
                    write(dump_trace(trace))
                tally.add(trace, with_notes=not human)
                bar.update(count, total)
    if question is None:
        tally.report()
    if tally.failed and tally.failed == total:
        log.error("every problem failed")
        raise Exit(1)


def _problems(task: Task, question: str | None, input: str | None, columns: dict[str, str]) -> Iterator[Problem]:
    if (question is not None and input) or (question is None and not input and not task.problems):
        raise InputError('give either --input FILE or "one problem"')
    if question is not None:
        return iter([as_problem(task, 0, question)])
    return read_problems(task, input, columns) if input else iter(task.problems)


def _by_a_person(
    refiner: Refiner,
    problems: Iterable[Problem | Trace],
    out: Path | None,
    overwrite: bool,
    ask: int | None,
    sure: float | None,
) -> Iterator[Trace]:
    store = store_beside(out) if out and out.is_file() else None
    if store and overwrite and store.exists():
        raise InputError(f"--overwrite never discards a person's verdicts: move or delete {store} yourself")
    return review_in_terminal(refiner, problems, store, ask=ask, sure=sure)
