"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from refiner.types import InputError, Precision, Selection

_FROZEN = "Frozen models"
_CONTROLS = "Samples, escalation and controls"

RunFolder = Annotated[
    Path | None, Option("--run", metavar="RUN", help="A run's folder or hub id: its task, generator and critic.")
]
TaskName = Annotated[
    str | None, Option("--task", metavar="TASK", help="mwp, snlr, moral, gsm8k, steps, FILE.py:CLASS or CRITERIA.yaml.")
]
Columns = Annotated[
    list[str] | None, Option("--column", metavar="OURS=THEIRS", help="Map a column, as in question=Text. Repeatable.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace --out instead of going on with it.")]
GeneratorName = Annotated[
    str | None, Option("--generator", metavar="MODEL", help="A hub id, a folder, openai:NAME, or trained (the run's).")
]
Drafts = Annotated[
    Path | None, Option("--drafts", metavar="FILE", help="First drafts: rows of id and completion, or traces.")
]
Turns = Annotated[int, Option("--turns", min=0, help="The most revisions; 0 only reviews the first draft.")]
Ask = Annotated[
    int | None, Option("--ask", metavar="N", help="A person gets only the trained critic's N most doubtful.")
]
Sure = Annotated[
    float | None, Option("--sure", metavar="P", help="The trained critic settles what it is this sure of.")
]
Threshold = Annotated[
    float | None, Option("--threshold", min=0, max=1, help="The p_wrong above which the critic asks for a revision.")
]
ModelPrecision = Annotated[Precision, Option("--precision", help="Of the run's models; auto is the fastest here.")]
Samples = Annotated[int, Option("--samples", min=1, help="Samples for each attempt.", rich_help_panel=_CONTROLS)]
Select = Annotated[
    Selection | None,
    Option("--select", help="How one of the samples is chosen; by default, vote.", rich_help_panel=_CONTROLS),
]
Adaptive = Annotated[
    bool, Option("--adaptive", help="Draw samples one at a time, until the critic is sure.", rich_help_panel=_CONTROLS)
]
Escalate = Annotated[
    str | None,
    Option(
        "--escalate",
        metavar="MODEL",
        help="Solves afresh what is sent back. A file of drafts is replayed.",
        rich_help_panel=_CONTROLS,
    ),
]
EscalateBaseUrl = Annotated[
    str | None,
    Option("--escalate-base-url", metavar="URL", help="Its endpoint, if not --base-url.", rich_help_panel=_CONTROLS),
]
BlankFeedback = Annotated[
    bool, Option("--blank-feedback", help="Keep the verdict, drop the words.", rich_help_panel=_CONTROLS)
]
NoEdits = Annotated[
    bool, Option("--no-edits", help="No rule picks or makes a trained generator's revision.", rich_help_panel=_CONTROLS)
]
BaseUrl = Annotated[
    str | None, Option("--base-url", metavar="URL", help="The endpoint for openai:NAME.", rich_help_panel=_FROZEN)
]
PromptsFile = Annotated[
    Path | None, Option("--prompts", metavar="FILE", help="Your own prompts, in YAML.", rich_help_panel=_FROZEN)
]
MaxTokens = Annotated[int, Option("--max-tokens", min=1, help="The longest reply.", rich_help_panel=_FROZEN)]
Concurrency = Annotated[int, Option("--concurrency", min=1, help="Requests at once.", rich_help_panel=_FROZEN)]
Timeout = Annotated[float, Option("--timeout", help="Seconds to wait for a reply.", rich_help_panel=_FROZEN)]
TokenBudget = Annotated[
    int | None, Option("--budget", metavar="TOKENS", help="Stop once this many are spent.", rich_help_panel=_FROZEN)
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor keep replies on disk.", rich_help_panel=_FROZEN)]


def column_map(pairs: list[str] | None) -> dict[str, str]:
    if bad := [pair for pair in pairs or () if not all(pair.partition("="))]:
        raise InputError(f"--column takes OURS=THEIRS, as in question=Body, not {bad[0]!r}")
    return dict(pair.split("=", 1) for pair in pairs or ())


def generator_for(generator: str | None, drafts: Path | list[str] | None) -> str | None:
    """Recorded drafts are revised only by a generator that is named."""
    return generator or ("none" if drafts else None)
