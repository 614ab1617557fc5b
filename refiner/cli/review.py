"""`refiner review`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from refiner.cli import options
from refiner.pipeline import Refiner
from refiner.records.drafts import split_columns, with_drafts
from refiner.tasks import load_task
from refiner.tasks.reading import locate, read_problems


def review(
    input: Annotated[str, Option(metavar="FILE", help="The problems.")],
    out: Annotated[Path, Option(metavar="TRACES.jsonl", help="Finished traces. Verdicts are kept beside it.")],
    run: options.RunFolder = None,
    task: options.TaskName = None,
    generator: options.GeneratorName = None,
    critic: Annotated[
        str | None, Option(help="What ranks the drafts and suggests: trained, builtin, checks, none or MODEL.")
    ] = None,
    base_url: options.BaseUrl = None,
    drafts: options.Drafts = None,
    column: options.Columns = None,
    turns: options.Turns = 3,
    ask: options.Ask = None,
    sure: options.Sure = None,
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1; 0 takes any free port.")] = 8765,
) -> None:
    """Be the critic, on a page in your browser."""
    from refiner.review.commands import next_commands
    from refiner.review.server import review_on_page
    from refiner.review.triage import Triage

    triage = Triage(ask, sure)
    generator = options.generator_for(generator, drafts)
    if not (critic or run):
        critic = "builtin" if load_task(task or "mwp").arithmetic else "none"
    refiner = Refiner(run, task=task, generator=generator, critic=critic, base_url=base_url, turns=turns)
    refiner.require_generator()
    columns, draft_columns = split_columns(options.column_map(column), locate(refiner.task, input), drafts)
    problems = list(read_problems(refiner.task, input, columns))
    items = with_drafts(refiner.task, problems, drafts, draft_columns) if drafts else problems
    commands = next_commands(refiner.task, task or refiner.task.name, run, input, out, column or [])
    review_on_page(refiner, items, out, triage, port, commands)
