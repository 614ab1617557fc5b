"""`refiner fit`"""

import logging
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from refiner.cli import options
from refiner.config import parse_overrides
from refiner.evaluation.joining import questions_of
from refiner.generators.prompted import PromptedGenerator
from refiner.models.endpoint import CONCURRENCY, TIMEOUT
from refiner.pipeline import Refiner
from refiner.records.traces import read_traces
from refiner.review.store import SUFFIX, judged_drafts
from refiner.tasks import load_task
from refiner.tasks.reading import locate
from refiner.types import MAX_TOKENS, InputError

log = logging.getLogger("refiner")


def fit(
    out: Annotated[Path, Option(metavar="RUN", help="The run to make, for `refiner infer --run`.")],
    settings: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Training settings, such as learning_rate=1e-4.")
    ] = None,
    task: options.TaskName = "gsm8k",
    input: Annotated[str | None, Option(metavar="SOLVED", help="Questions with their final answers.")] = None,
    generator: Annotated[
        str | None, Option(metavar="MODEL", help="The model to sample: openai:NAME, a hub id or a folder.")
    ] = None,
    samples: Annotated[int | None, Option(min=1, help="Drafts to sample for each problem; 4 by default.")] = None,
    drafts: Annotated[
        Path | None, Option(metavar="FILE", help="Recorded drafts or traces; without --input, a person's reviews.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="BACKBONE", help="Also fine-tune this model to read the drafts.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what sampling would spend.")] = False,
    column: options.Columns = None,
    base_url: options.BaseUrl = None,
    prompts: options.PromptsFile = None,
    max_tokens: options.MaxTokens = MAX_TOKENS,
    concurrency: options.Concurrency = CONCURRENCY,
    timeout: options.Timeout = TIMEOUT,
    budget: options.TokenBudget = None,
    no_cache: options.NoCache = False,
) -> None:
    """Fit a critic to one model's own mistakes, and report on held-out problems. The same command goes on."""
    from refiner.training.fitting import session
    from refiner.training.fitting.drafts import spending

    if bool(generator) == bool(drafts):
        raise InputError("give either --generator MODEL, to sample drafts, or --drafts FILE")
    if drafts and (samples or dry_run):
        raise InputError("--samples and --dry-run go with --generator: every draft of --drafts is used, at no cost")
    reader, columns = load_task(task or "gsm8k"), options.column_map(column)
    input = input and locate(reader, input)
    files = {
        name: session.digest(reader, path)
        for name, path in (("input", input), ("drafts", drafts), ("prompts", prompts))
    }
    samples = samples or 4
    inputs = files | {"generator": generator, "samples": samples, "max_tokens": max_tokens, "columns": columns}
    fitting = session.Fitting(reader, out, model, parse_overrides(settings or ()), inputs)
    if drafts and (not input or drafts.name.endswith(SUFFIX)):
        try:
            verdicts = judged_drafts(drafts)
        except InputError as error:
            raise InputError(f"without --input SOLVED, --drafts must be a person's reviews. {error}") from None
        judged = session.by_a_person(reader, [(one.problem, one.text, one.wrong) for one in verdicts])
    elif not input:
        raise InputError("give --input SOLVED: a file of questions with their final answers")
    elif drafts:
        questions = {}
        with suppress(InputError):  # Only traces carry their questions.
            questions = questions_of(read_traces(drafts))
        judged = session.recorded(reader, input, drafts, columns, questions)
    else:
        examples = session.read_solved_problems(reader, input, columns)
        sampler = Refiner(
            task=reader,
            generator=generator,
            critic="none",
            prompts=prompts,
            max_tokens=max_tokens,
            base_url=base_url,
            concurrency=concurrency,
            timeout=timeout,
            budget=budget,
            cache=not no_cache,
        ).generator
        if not isinstance(sampler, PromptedGenerator):
            raise InputError("--generator is the model to sample: openai:NAME, a hub id or a folder")
        if dry_run:
            return print(
                f"Sampling would take {spending(sampler, [example.problem for example in examples], samples)}."
            )
        judged = fitting.sample(sampler, examples, samples)
    print(fitting.fit(judged))
    source = (
        ["--generator", generator, *["--base-url", "URL"] * bool(base_url)] if generator else ["--drafts", "DRAFTS"]
    )
    command = ["refiner", "infer", "--run", str(out), *source, "--input", "PROBLEMS", "--out", "traces.jsonl"]
    return log.info("\nUse it with: %s", shlex.join(command))
