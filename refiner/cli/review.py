"""`refiner review`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from refiner.cli import options
from refiner.pipeline import Refiner
from refiner.records.inputs import read_inputs


@options.with_settings(
    leave_out=("revise", "blank_feedback", "escalate", "escalate_base_url"),
    critic="What ranks the drafts and suggests a verdict, as for `refiner infer`; or none.",
)
def review(
    input: Annotated[str, Option(metavar="FILE", help="The problems.")],
    out: Annotated[Path, Option(metavar="TRACES.jsonl", help="Finished traces. Verdicts are kept beside it.")],
    run: options.RunFolder = None,
    drafts: options.Drafts = None,
    column: options.Columns = None,
    ask: options.Ask = None,
    sure: options.Sure = None,
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1; 0 takes any free port.")] = 8765,
    *,
    settings: dict[str, Any],
) -> None:
    from refiner.review.commands import next_commands
    from refiner.review.server import review_on_page
    from refiner.review.triage import Triage

    triage = Triage(ask, sure)
    settings["generator"] = options.generator_for(settings.get("generator"), drafts)
    settings.setdefault("turns", 3)  # A run may find its critic worth fewer, which says nothing of a person.
    refiner = Refiner(run, **settings)
    refiner.require_generator()
    inputs = read_inputs(refiner.task, input, drafts, options.column_map(column), samples=refiner.settings.samples)
    mapped = [f"{ours}={theirs}" for ours, theirs in inputs.columns.items()]
    commands = next_commands(refiner.task, settings.get("task", refiner.task.name), run, input, out, mapped)
    review_on_page(refiner, inputs.items, out, triage, port, commands)
