"""`refiner fit`"""

import json
import logging
import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from refiner.cli import options
from refiner.config import parse_overrides
from refiner.tasks import runs_code

log = logging.getLogger("refiner")

_PLAN = "The plan's limits"
_CHOSEN_BY_FIT = ("turns", "threshold", "select", "adaptive", "stop_at", "stop_rise", "lead", "unsure_above")
_NOT_IN_A_PLAN = ("base_url", "critic_base_url", "escalate_base_url", "prompts", "max_tokens")
"""What it was measured with, and must be given again."""


@options.with_settings(
    leave_out=(*_CHOSEN_BY_FIT, "revise", "beam", "precision", "blank_feedback", "edits"),
    generator="The model to sample: openai:NAME, a hub id or a folder.",
    critic="Scorers to try, as A,B: builtin, checks, logprobs, prm:MODEL, judge:MODEL, column:NAME, FILE.py:NAME; or "
    "none. By default, builtin and checks. Agreement and length are always tried.",
    samples="Drafts for each problem, and so the most that a plan draws: 4 by default, or all of --drafts.",
    escalate="A stronger model that a plan may ask, or a file of its drafts. It solves each problem once.",
)
def fit(
    out: Annotated[Path, Option(metavar="RUN", help="The run to make, for `refiner infer --run`.")],
    training: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Training settings, such as learning_rate=1e-4.")
    ] = None,
    input: Annotated[str | None, Option(metavar="SOLVED", help="Questions with their final answers.")] = None,
    drafts: Annotated[
        Path | None, Option(metavar="FILE", help="Recorded drafts or traces, or a person's reviews.")
    ] = None,
    column: options.Columns = None,
    model: Annotated[
        str | None, Option(metavar="BACKBONE", help="Also fine-tune this model to read the drafts.")
    ] = None,
    max_calls: Annotated[
        float | None, Option(metavar="X", help="Calls for a problem, on average.", rich_help_panel=_PLAN)
    ] = None,
    max_cost: Annotated[
        float | None, Option(metavar="X", help="Dollars for a problem, on average.", rich_help_panel=_PLAN)
    ] = None,
    max_error: Annotated[
        float | None,
        Option(
            metavar="X", help="The share of confident answers that may be wrong, as in 0.03.", rich_help_panel=_PLAN
        ),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what it would spend.")] = False,
    *,
    settings: dict[str, Any],
) -> None:
    from refiner.training.fitting.planning import Limits
    from refiner.training.fitting.session import PAGE
    from refiner.training.fitting.sources import Fitting

    limits, overrides = Limits(max_calls, max_cost, max_error), parse_overrides(training or ())
    fitting = Fitting(settings, input, drafts, options.column_map(column), model, overrides)
    if dry_run:
        return print("\n".join(fitting.spending()) or "It would call no model.")
    report = fitting.run(out, limits)
    print(report)
    source = ["--generator", settings["generator"]] if "generator" in settings else ["--drafts", "DRAFTS"]
    for name in filter(settings.get, _NOT_IN_A_PLAN):
        source += [f"--{name.replace('_', '-')}", "URL" if name.endswith("url") else str(settings[name])]
    for key, value in settings.get("params", {}).items():
        source += ["--param", f"{key}={json.dumps(value)}"]
    if runs_code(fitting.task.name):
        source += ["--task", fitting.task.name]
    if files := ",".join(filter(runs_code, report.plan.blend.scorers)):
        source += ["--critic", files]
    command = ["refiner", "infer", "--run", str(out), *source, "--input", "PROBLEMS", "--out", "traces.jsonl"]
    return log.info("\nThe report, with charts: %s\nUse the plan with: %s", out / PAGE, shlex.join(command))
