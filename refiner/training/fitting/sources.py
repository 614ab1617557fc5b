"""What `refiner fit` is given: solved problems, the models or files that its drafts come from, and scorers."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from refiner.critics.calibrated import CalibratedCritic
from refiner.evaluation.joining import questions_of
from refiner.evaluation.task_choice import recorded_task
from refiner.files import sha256
from refiner.files.binary import HUB_PREFIX
from refiner.generators.prompted import PromptedGenerator
from refiner.generators.replay import Replay
from refiner.models import Endpoint, identity
from refiner.models.prices import Price, dollars
from refiner.pipeline import Refiner
from refiner.records.critic_data import LabelledDraft, by_answer
from refiner.records.inputs import solved_drafts
from refiner.records.reviews import SUFFIX, judged_traces, review_rows
from refiner.records.traces import read_traces
from refiner.runs import Run
from refiner.scorers import NAMES, is_scorer
from refiner.search.escalate import Escalate
from refiner.tasks import load_task
from refiner.tasks.columns import DEFAULT_TASK
from refiner.tasks.reading import has_gold, locate, read_examples
from refiner.training.fitting.drafts import priced, sample_drafts, spending
from refiner.training.fitting.planning import Limits
from refiner.training.fitting.report import FitReport
from refiner.training.fitting.scoring import READY, STRONGER
from refiner.training.fitting.session import NO_MODEL, fit_config, fit_plan
from refiner.training.session import session
from refiner.types import Draft, Example, InputError, Trace

DRAFTS, ESCALATED = "drafts.jsonl", "escalated.jsonl"
SAMPLES = 4

log = logging.getLogger("refiner")


class Fitting:
    """Making one reads the files and opens the models. Nothing is spent or written before `run`."""

    def __init__(
        self,
        settings: Mapping[str, Any],
        input: str | None,
        drafts: Path | None,
        columns: Mapping[str, str],
        model: str | None = None,
        training: Mapping[str, Any] | None = None,
    ) -> None:
        if ("generator" in settings) == bool(drafts):
            raise InputError("give either --generator MODEL, to sample drafts, or --drafts FILE")
        traces = _traces_in(drafts) if drafts else []
        self.task = load_task(settings.get("task") or recorded_task(traces) or DEFAULT_TASK)
        self.config, self.names = fit_config(self.task, model, training or {}), _scorer_names(settings.get("critic"))
        self.samples: int | None = settings.get("samples", None if drafts else SAMPLES)
        input = input and locate(self.task, input)
        self.reviewed: list[LabelledDraft] = []
        self.solved = self._read(input, drafts, columns, questions_of(traces))

        self.refiner = Refiner(**{**settings, "task": self.task, "critic": ",".join(self.names)})
        if not (drafts or isinstance(self.refiner.generator, PromptedGenerator)):
            raise InputError("--generator is the model to sample: openai:NAME, a hub id or a folder")
        self.scorers = dict(zip(self.names, cast(CalibratedCritic, self.refiner.critic).scorers, strict=False))
        follow_up = self.refiner.search.follow_up
        self.stronger = follow_up.stronger if isinstance(follow_up, Escalate) else None

        files = {"input": input, "drafts": drafts, "prompts": settings.get("prompts")}
        self.inputs = {
            name: sha256(path) if path and not str(path).startswith(HUB_PREFIX) else path
            for name, path in files.items()
        }
        self.inputs |= {name: settings.get(name) for name in ("generator", "max_tokens", "params")}
        self.inputs |= {"samples": self.samples, "columns": columns, "critics": self.names}
        self.inputs |= {"escalate": settings.get("escalate")}

    def spending(self) -> Iterator[str]:
        problems = [example.problem for example, _ in self.solved]
        drafts = len(self.reviewed) + sum(len(recorded) or self.samples or 0 for _, recorded in self.solved)
        if isinstance(generator := self.refiner.generator, PromptedGenerator):
            yield f"Sampling takes {spending(generator, problems, self.samples or SAMPLES)}."
        if isinstance(self.stronger, PromptedGenerator):
            yield f"The stronger model takes {spending(self.stronger, problems, 1)}."
        for name in (name for name, scorer in self.scorers.items() if scorer.paid):
            yield f"{name} takes up to {drafts + len(problems) * bool(self.stronger):,} calls, one for each draft."

    def run(self, out: Path, limits: Limits) -> FitReport:
        if self.config.model != NO_MODEL:  # Before anything is spent.
            from refiner.training.tuning import require_usable

            require_usable(self.config.model, self.config, writes=False)
        if limits.dollars and not (self.refiner.settings.price or _has_price(self.refiner.generator)):
            raise InputError("--max-cost needs the generator's price: give --price, or use --max-calls")
        served = {"endpoint": _endpoint(self.refiner.generator), "stronger endpoint": _endpoint(self.stronger)}
        with session(Run(out, self.config), fit=self.inputs | served) as run:
            for words in self.spending():
                log.info("%s", words)
            drafts = self.reviewed or self._labelled(run, self.inputs | served)
            return fit_plan(run, self.task, drafts, self.scorers, limits, self.refiner.settings.escalate)

    def _read(
        self, input: str | None, drafts: Path | None, columns: Mapping[str, str], questions: Mapping[str, str]
    ) -> list[tuple[Example, list[Draft]]]:
        if drafts is None:
            if not input:
                raise InputError("give --input SOLVED: a file of questions with their final answers")
            if solved := [(e, list[Draft]()) for e in read_examples(self.task, input, columns) if has_gold(e)]:
                return solved
            raise InputError(f"{input}: no row has an `answer`, and drafts are labelled by it")
        if not input or drafts.name.endswith(SUFFIX):
            try:
                self.reviewed = list(review_rows(drafts, pointed=True))
                return []
            except InputError:
                if drafts.name.endswith(SUFFIX):
                    raise
        try:
            solved = solved_drafts(self.task, input or drafts, drafts, columns, questions)
        except InputError as error:
            advice = "" if input else "without --input SOLVED, --drafts must be a person's reviews or hold answers. "
            raise InputError(f"{advice}{error}") from None
        return [(example, recorded[: self.samples]) for example, recorded in solved]

    def _labelled(self, run: Run, fingerprint: Mapping[str, Any]) -> list[LabelledDraft]:
        settings, problems = self.refiner.settings, [example.problem for example, _ in self.solved]
        own: Mapping[str, Sequence[Draft]] = {str(example.problem.id): recorded for example, recorded in self.solved}
        if isinstance(generator := self.refiner.generator, PromptedGenerator):
            own = sample_drafts(generator, problems, self.samples or SAMPLES, run.path / DRAFTS, fingerprint)
        theirs = self.stronger.drafts if isinstance(self.stronger, Replay) else {}
        if isinstance(self.stronger, PromptedGenerator):
            theirs = sample_drafts(self.stronger, problems, 1, run.path / ESCALATED, fingerprint)
        labelled = []
        for example, _ in self.solved:
            if mine := own.get(str(example.problem.id)):
                escalated = theirs.get(str(example.problem.id), [])[:1]
                labelled += self._graded(example, mine, settings.price, "generator")
                labelled += self._graded(example, escalated, settings.escalate_price, STRONGER)
        if self.stronger and not any(draft.source == STRONGER for draft in labelled):
            raise InputError(f"{settings.escalate}: none of its ids is a problem's id")
        return labelled

    def _graded(
        self, example: Example, drafts: Sequence[Draft], price: Price | None, source: str
    ) -> list[LabelledDraft]:
        return [by_answer(self.task, example, priced(example.problem, draft, price), source) for draft in drafts]


def _traces_in(drafts: Path) -> list[Trace]:
    """Traces and reviews name their task and their questions. Other files of drafts give none."""
    for read in (read_traces, judged_traces):
        with suppress(InputError):
            if traces := list(read(drafts)):
                return traces
    return []


def _scorer_names(critic: str | None) -> list[str]:
    """Length comes first, so that every other must add to it. The built-in scorer's proofs are the checks."""
    names = list(READY) if critic is None else [name.strip() for name in critic.split(",") if name.strip() != "none"]
    if unknown := [name for name in names if not is_scorer(name)]:
        raise InputError(f"{unknown[0]!r} is not a scorer that fit can weigh: use {', '.join(NAMES)} or none")
    return list(dict.fromkeys(["length", *map(_located, names), *["checks"] * ("builtin" in names)]))


def _located(name: str) -> str:
    """A plan may be followed from any folder."""
    kind, _, model = name.partition(":")
    return f"{kind}:{Path(model).resolve()}" if kind in ("prm", "judge") and model and Path(model).is_dir() else name


def _has_price(generator: object) -> bool:
    """Recorded drafts may have their own."""
    if not isinstance(generator, PromptedGenerator):
        return True
    return isinstance(model := generator.model, Endpoint) and dollars(model.name, 1, 1, model.url) is not None


def _endpoint(generator: object) -> str | None:
    """As a digest, since a run may be published."""
    served = identity(generator.model) if isinstance(generator, PromptedGenerator) else None
    return served and hashlib.sha256(served.encode()).hexdigest()[:12]
