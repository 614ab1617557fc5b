"""The settings of inference: keywords of `Refiner`, flags of `infer`, `serve` and `review`, and a fitted run's plan."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from refiner.models.endpoint import CONCURRENCY, TIMEOUT
from refiner.models.prices import read_price
from refiner.types import Precision, Revision, Selection

_SEARCH, _CONTROLS, _FROZEN = "Samples and escalation", "Controls", "Frozen models"

Part = Any
"""A name, as on the command line. In Python, also an object or a function."""
Price = Annotated[Any, AfterValidator(read_price)]
Probability = Annotated[float, Field(ge=0, le=1)]


def _setting(default: Any, help: str, metavar: str | None = None, group: str | None = None, **limits: Any) -> Any:
    return Field(default, description=help, json_schema_extra={"metavar": metavar, "group": group}, **limits)


class Settings(BaseModel):
    """A setting that is None, or left out, is the run's, or else follows from the task."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    task: Part = _setting(
        None,
        "math (the default), choice, exact, gsm8k, mwp, snlr, moral, steps, FILE.py:CLASS or CRITERIA.yaml.",
        "TASK",
    )
    generator: Part = _setting(None, "A hub id, a folder, openai:NAME, or trained (the run's).", "MODEL")
    critic: Part = _setting(
        None,
        "Scorers, which A,B blends: builtin, trained, checks, length, logprobs, prm:MODEL, judge:MODEL, column:NAME, "
        "FILE.py:NAME. Or self, MODEL, oracle, again, none. A+B is a chain.",
        "CRITIC",
    )
    turns: int = _setting(3, "The most attempts after the first; 0 only reviews the first draft.", "N", ge=0)
    threshold: Probability | None = _setting(None, "The p_wrong above which the critic rejects a draft.", "P")
    revise: Revision = _setting(
        "auto",
        "What follows a rejection. With auto, a proof is told to the model and a doubt draws a new sample. "
        "restart keeps the steps before the flaw.",
    )
    precision: Precision = _setting("auto", "Of the run's models; auto is the fastest here.")

    samples: int = _setting(1, "Samples for each attempt.", "N", _SEARCH, ge=1)
    select: Selection | None = _setting(
        None, "How a sample is chosen: by default weighted, or vote if a model reviews in words.", None, _SEARCH
    )
    adaptive: bool = _setting(False, "Draw samples one at a time, until an answer is likely enough.", None, _SEARCH)
    stop_at: Probability | None = _setting(None, "The p_wrong at which adaptive sampling stops.", "P", _SEARCH)
    stop_rise: Probability = _setting(0.0, "What each further sample adds to --stop-at.", "P", _SEARCH)
    lead: int = _setting(2, "The lead in votes at which adaptive sampling stops; 0 for none.", "N", _SEARCH, ge=0)
    unsure_above: Probability | None = _setting(None, "The p_wrong above which an answer is unsure.", "P", _SEARCH)
    beam: int | None = _setting(None, "After a rejection, search step by step, N wide.", "N", _SEARCH, ge=1)
    escalate: Part = _setting(None, "Solves afresh what is rejected. A file of drafts is replayed.", "MODEL", _SEARCH)
    escalate_base_url: str | None = _setting(None, "Its endpoint, if not --base-url.", "URL", _SEARCH)

    blank_feedback: bool = _setting(False, "Keep the verdict, drop the words.", None, _CONTROLS)
    edits: bool = _setting(True, "No rule picks or makes a trained generator's revision.", None, _CONTROLS)

    base_url: str | None = _setting(None, "The endpoint for openai:NAME.", "URL", _FROZEN)
    critic_base_url: str | None = _setting(None, "The critic's endpoint, if not --base-url.", "URL", _FROZEN)
    prompts: Path | None = _setting(None, "Your own prompts, in YAML.", "FILE", _FROZEN)
    params: dict[str, Any] = _setting({}, "A parameter of the generator's requests. Repeatable.", "KEY=VALUE", _FROZEN)
    max_tokens: int | None = _setting(
        None, "The longest reply. An endpoint has no limit without it.", "N", _FROZEN, ge=1
    )
    concurrency: int = _setting(CONCURRENCY, "Requests at once.", "N", _FROZEN, ge=1)
    timeout: float = _setting(TIMEOUT, "Seconds to wait for a reply.", "SECONDS", _FROZEN, gt=0)
    budget: int | None = _setting(None, "Stop once this many tokens are spent.", "TOKENS", _FROZEN)
    price: Price | None = _setting(None, "The generator's dollars for a million tokens.", "IN,OUT", _FROZEN)
    escalate_price: Price | None = _setting(None, "Those of the --escalate model.", "IN,OUT", _FROZEN)
    cache: bool = _setting(True, "Neither read nor keep replies on disk.", None, _FROZEN)


PLANNED = frozenset(
    ["critic", "turns", "threshold", "samples", "select", "adaptive", "stop_at", "stop_rise", "lead", "unsure_above"]
) | {"escalate"}
"""What a run's plan may set. It may be a stranger's, so it chooses no address."""
