"""A task, a generator, a critic and a search, put together from names, folders, functions or objects."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from refiner.critics.basic import Chain, Checks, FunctionCritic, Oracle
from refiner.critics.calibrated import CalibratedCritic
from refiner.critics.controls import Blanked, TryAgain
from refiner.critics.pooling import Pooling
from refiner.files import validate
from refiner.generators.prompted import PromptedGenerator
from refiner.generators.replay import Replay
from refiner.models import Budget, Endpoint, ModelSpec, identity, open_model
from refiner.records.drafts import read_drafts
from refiner.runs import CALIBRATION, Plan, Run
from refiner.runtime.threads import one_call_at_a_time
from refiner.scorers import NAMES, is_scorer, load_scorer
from refiner.scorers.base import Scorer
from refiner.search.adaptive import Adaptive
from refiner.search.from_settings import make_search
from refiner.settings import Settings
from refiner.tasks import load_task, runs_code
from refiner.tasks.base import Task
from refiner.tasks.columns import DEFAULT_TASK
from refiner.tasks.prompts import Prompts
from refiner.tasks.reading import read_examples
from refiner.types import (
    BATCH,
    Critic,
    Example,
    Generator,
    InputError,
    Model,
    Traits,
)

CriticSpec = str | Path | Critic | Scorer | Model | Callable[[str, str], Any]

log = logging.getLogger("refiner")


class Assembly:
    """The parts that a run and the settings name, opened and ready."""

    def __init__(
        self, run: str | Path | None = None, *, gold: str | Path | Iterable[Example] | None = None, **keywords: Any
    ) -> None:
        given = {name: value for name, value in keywords.items() if value is not None}
        self.settings = validate(Settings, given, "the settings")
        self.run = None if run is None else Run.open(run, self.settings.precision)
        self.task = task_of(self.run, self.settings.task)
        self.plan = self._for_new_drafts(self._plan_to_follow())
        self.settings = settings = validate(Settings, self._defaults(given) | given, "the settings")
        self.turns = settings.turns if settings.escalate is None else min(settings.turns, 1)
        self.prompts = Prompts() if settings.prompts is None else Prompts.from_yaml(settings.prompts)
        self.model: Model | None = None
        """The generator's, if it is a frozen one."""
        self.models: list[Model] = []
        self._gold, self._batches = gold, list[int]()
        self._budget = None if settings.budget is None else Budget(settings.budget)
        self._lacks_generator = "generator" not in given and settings.generator == "none"
        self.generator = self._make_generator(settings.generator)
        self.critic = self._make_critic("trained" if self.plan else settings.critic)
        if settings.threshold is not None and Traits.of(self.critic).threshold is None and settings.samples == 1:
            log.warning("the threshold is for a critic with scorers: it has no effect on %s", _label(settings.critic))
        fitted = self.plan.pooling if self.plan else None
        self.search = make_search(settings, self.generator, self.critic, self._stronger(), fitted)
        if settings.blank_feedback and self.critic:
            self.critic = Blanked(self.critic)
        self.method = self._describe()

    @property
    def batch_size(self) -> int:
        """The most problems that are in the loop at a time."""
        return Traits.of(self.critic).batch_size or min(self._batches, default=BATCH)

    def require_generator(self) -> None:
        """Refuse a problem that comes with no draft, if no generator was named and the run has none."""
        if self._lacks_generator:
            if self.run:
                raise InputError(f"{self.run.path} has no generator: give --generator MODEL, or --drafts FILE")
            raise InputError(
                "there is nothing to write a draft: give --run RUN, or --generator MODEL, or --drafts FILE"
            )

    def fingerprint(self) -> dict[str, Any]:
        """What decides the traces, apart from the problems. An output is resumed only with the same."""
        settings = self.settings
        spending = {"concurrency", "timeout", "budget", "cache", "price", "escalate_price"}
        chosen = settings.model_dump(exclude={"prompts", *spending}, warnings=False)
        chosen["endpoints"] = {str(place): name for place, name in enumerate(map(identity, self.models)) if name}
        parts = {name: _label(part) for name in ("generator", "critic", "escalate") if (part := chosen[name])}
        chosen["select"] = self.search.sampling.select if settings.samples > 1 else None
        return chosen | parts | {"task": self.task.name, "finished stages": self.run.finished() if self.run else []}

    def _plan_to_follow(self) -> Plan | None:
        """A plan holds for the critic that it was fitted with. Its Python files run only if they are named again."""
        if self.run is None or (plan := self.run.plan()) is None:
            return None
        critic, files = self.settings.critic, list(filter(runs_code, plan.scorers))
        if critic in (None, "trained"):
            if files:
                named = ",".join(files)
                raise InputError(f"{self.run.path} scores with Python files. To run them, pass --critic {named}")
            return plan
        given = {_without_folder(name): name for name in critic.split(",")} if isinstance(critic, str) else {}
        if given and set(given) in [set(map(_without_folder, names)) for names in (plan.scorers or ["none"], files)]:
            scorers = ",".join(given.get(_without_folder(name), name) for name in plan.scorers)
            return replace(plan, settings=plan.settings | {"critic": scorers or "none"})
        own = plan.settings.get("critic", "none")
        log.warning("%s was fitted with the critic %s, so its plan is not followed", self.run.path, own)
        return None

    def _for_new_drafts(self, plan: Plan | None) -> Plan | None:
        """A generator's drafts have no column, so probabilities and limits that were fitted with one do not hold."""
        columns = [name for name in plan.scorers if name.startswith("column:")] if plan else []
        if not (plan and columns) or self.settings.generator in (None, "none"):
            return plan
        log.warning(
            "new drafts have no %s, so only the plan's number of samples is followed, and not its limits", *columns[:1]
        )
        fitted = ("stop_at", "stop_rise", "lead", "threshold", "unsure_above")
        return Plan({name: value for name, value in plan.settings.items() if name not in fitted}, Pooling())

    def _defaults(self, given: Mapping[str, Any]) -> dict[str, Any]:
        run = self.run
        can_draft = run and (run.has("generator") or run.has("warmup"))
        generator = given.get("generator", "trained" if can_draft else "none")
        ready = "builtin" if self.task.arithmetic and generator != "trained" else "checks"
        defaults = {"generator": generator, "critic": "trained" if run and run.has("critic") else ready}
        if run and given.get("critic", defaults["critic"]) == "trained":
            turns = run.calibration().turns if generator == "trained" and run.has(CALIBRATION) else None
            own = {"turns": turns, "unsure_above": run.config.unsure_above}
            defaults |= {name: value for name, value in own.items() if value is not None}
        beam = {"turns": 1, "samples": 1, "adaptive": False}
        return defaults | (self.plan.settings if self.plan else {}) | (beam if "beam" in given else {})

    def _open(self, spec: ModelSpec, **options: Any) -> Model:
        settings = self.settings
        model = open_model(
            spec,
            settings.base_url,
            concurrency=settings.concurrency,
            timeout=settings.timeout,
            budget=self._budget,
            cache=settings.cache,
            **options,
        )
        if isinstance(spec, str | Path | Endpoint):
            self._batches.append(Traits.of(model).batch_size or BATCH)
        self.models.append(model)
        return model

    def _open_critic(self, spec: ModelSpec) -> Model:
        return self._open(spec, role="critic", own_url=self.settings.critic_base_url)

    def _need_run(self, role: str, others: str) -> Run:
        if self.run is None:
            raise InputError(f"there is no trained {role}: give --run RUN, or --{role} {others}")
        return self.run

    def _make_generator(self, spec: ModelSpec | Generator) -> Generator | None:
        if spec == "none":
            return None
        if spec == "trained":
            trained = self._need_run("generator", "MODEL, or --drafts FILE").generator(self.task)
            trained.guided = self.settings.edits
            return one_call_at_a_time(trained, "propose", "sample")
        if spec == "trained-critic":
            return one_call_at_a_time(self._need_run("generator", "MODEL").critics_own_solution(self.task), "propose")
        if isinstance(spec, Generator):
            return spec
        self.model = self._open(spec, params=self.settings.params, price=self.settings.price)
        generator = PromptedGenerator(self.task, self.model, self.prompts, self.settings.max_tokens)
        generator.keep_cache = self.settings.revise == "restart" or self.settings.beam is not None
        return generator

    def _make_critic(self, spec: CriticSpec) -> Critic | None:
        if isinstance(spec, Critic):
            return spec
        if isinstance(spec, Scorer):
            return self._calibrated([spec, self._scorer("checks")])
        if callable(spec) and not isinstance(spec, Model):
            return FunctionCritic(self.task, spec)
        if not isinstance(spec, str):
            return self._prompted_critic(self._open_critic(spec))
        named: dict[str, Callable[[], Critic | None]] = {
            "none": lambda: None,
            "again": TryAgain,
            "checks": lambda: Checks(self.task),
            "trained": self._runs_critic,
            "oracle": self._oracle,
            "self": lambda: self._prompted_critic(self.model),
        }
        if spec in named:
            return named[spec]()
        if not Path(spec).exists() or is_scorer(spec):
            if "+" in spec:
                if {"", "none", "human"} & set(parts := spec.split("+")):
                    raise InputError(f"can't chain {spec!r}: each part must be a critic, and human can only come last")
                return Chain(*filter(None, map(self._make_critic, parts)))
            if "," in spec or is_scorer(spec):
                return self._calibrated(self._blend(spec.split(",")))
            if not {"/", ":"} & set(spec):
                known = ", ".join(dict.fromkeys([*NAMES, *named]))
                raise InputError(f"unknown critic {spec!r}: use {known}, human (in `refiner infer`), or a model")
        return self._prompted_critic(self._open_critic(spec))

    def _runs_critic(self) -> Critic | None:
        run = self._need_run("critic", "builtin, checks, self or MODEL")
        if self.plan and not self.plan.scorers:
            return None
        return self._calibrated(self._blend(self.plan.scorers, run) if self.plan else run.scorers(self.task), run)

    def _blend(self, names: Sequence[str], fitted: Run | None = None) -> list[Scorer]:
        """With the task's checks, unless a plan has weighed them or a run's own critic applies them itself."""
        scorers: list[Scorer] = []
        for name in dict.fromkeys(map(str.strip, [*names, *["checks"] * (not fitted and "trained" not in names)])):
            if name == "trained":
                scorers += self._need_run("critic", "builtin").scorers(self.task)
            elif fitted and name in ("builtin", "reader"):
                scorers.append(fitted.builtin_scorer(self.task) if name == "builtin" else fitted.reader(self.task))
            else:
                scorers.append(self._scorer(name))
        return scorers

    def _scorer(self, name: str) -> Scorer:
        return load_scorer(name, self.task, self._open_critic)

    def _calibrated(self, scorers: Sequence[Scorer], run: Run | None = None) -> Critic:
        critic = CalibratedCritic(scorers, run.calibration() if run else None)
        if self.settings.threshold is not None:
            critic.threshold = self.settings.threshold
        if isinstance(self.generator, PromptedGenerator):
            self.generator.logprobs |= any(scorer.needs_logprobs for scorer in scorers)
        return critic

    def _oracle(self) -> Critic:
        if self._gold is None:
            raise InputError("the oracle needs gold: give an --input file with answers, or gold=FILE in Python")
        gold = self._gold
        return Oracle(self.task, read_examples(self.task, gold) if isinstance(gold, str | Path) else gold)

    def _prompted_critic(self, model: Model | None) -> Critic:
        from refiner.critics.prompted import PromptedCritic

        if model is None:
            raise InputError("--critic self needs a frozen model to ask: give --generator MODEL")
        return PromptedCritic(self.task, model, self.prompts, self.settings.max_tokens)

    def _stronger(self) -> Generator | None:
        settings, spec = self.settings, self.settings.escalate
        if isinstance(spec, str | Path) and names_a_file(spec):
            return Replay(str(spec), read_drafts(spec))
        if spec is None or isinstance(spec, Generator):
            return spec
        model = self._open(spec, role="escalate", own_url=settings.escalate_base_url, price=settings.escalate_price)
        return PromptedGenerator(self.task, model, self.prompts, settings.max_tokens)

    def _describe(self) -> str:
        settings, sampling = self.settings, self.search.sampling
        generator = "recorded drafts" if self.generator is None else _label(settings.generator)
        choice = {"vote": "vote", "weighted": "weighted vote", "critic": "best"}[sampling.select]
        extras = {
            f"{choice} of {'up to ' * isinstance(sampling, Adaptive)}{sampling.samples}": sampling.samples > 1,
            f"beam of {settings.beam}": settings.beam is not None,
            f"revised by {settings.revise}": settings.revise != "auto",
            f"escalated to {_label(settings.escalate)}": settings.escalate is not None,
            "feedback blanked": isinstance(self.critic, Blanked),
            "no rule-made edits": not settings.edits,
        }
        return ", ".join([generator, f"critic {_label(settings.critic)}", *filter(extras.get, extras)])


def task_of(run: Run | None, named: str | Task | None) -> Task:
    return run.task(named) if run else load_task(named or DEFAULT_TASK)


def names_a_file(model: str | Path) -> bool:
    """Whether a file of recorded drafts stands in a model's place. One that is missing is known by its ending."""
    return os.path.isfile(model) or str(model).endswith((".jsonl", ".json", ".csv", ".tsv", ".parquet", ".xlsx", ".gz"))


def _without_folder(scorer: str) -> str:
    return os.path.basename(scorer) if runs_code(scorer) else scorer


def _label(spec: object) -> str:
    return str(spec) if isinstance(spec, str | Path) else getattr(spec, "__name__", type(spec).__name__)
