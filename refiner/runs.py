"""A run is a folder: its settings, and the models that its stages have finished. docs/formats.md describes it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

from refiner.config import Config, Stage
from refiner.critics.calibrated import CalibratedCritic
from refiner.critics.calibration import Calibration
from refiner.critics.pooling import Pooling
from refiner.files import read_versioned, validate
from refiner.models.trainable import TrainableModel, read_settings
from refiner.records import migrations
from refiner.records.hub import HubFolder
from refiner.runtime.threads import one_call_at_a_time
from refiner.scorers.base import Scorer
from refiner.scorers.checks import Proofs
from refiner.settings import PLANNED, Settings
from refiner.tasks import load_task, runs_code
from refiner.tasks.base import Task
from refiner.types import InputError, Precision

if TYPE_CHECKING:
    from refiner.generators.trained import CriticsOwnSolution, TrainedGenerator
    from refiner.scorers.trained import TrainedScorer

FORMAT = 1
RECORD = "run.json"
CALIBRATION = "calibration.json"
PLAN, PLAN_FORMAT = "plan.json", 1
VERIFIER = "verifier.safetensors"
"""The adapted built-in network, in a fitted run's `critic` folder."""
MAKES: dict[Stage, str] = {"warmup": "warmup", "critic": "critic", "interact": "generator", "calibrate": CALIBRATION}


@dataclass(frozen=True)
class Plan:
    """How `refiner fit` found that calls are best spent."""

    settings: dict[str, Any]
    pooling: Pooling

    @property
    def scorers(self) -> list[str]:
        return [name for name in self.settings.get("critic", "none").split(",") if name != "none"]


@dataclass(frozen=True)
class Run:
    path: Path
    config: Config
    precision: Precision = "auto"
    """Of its models, when they are used and not trained."""
    hub: HubFolder | None = None
    _bases: WeakValueDictionary[str, Any] = field(default_factory=WeakValueDictionary, compare=False, repr=False)
    """The loaded models and encoders that its parts share."""

    @classmethod
    def open(cls, path: str | Path, precision: Precision = "auto") -> Self:
        """A folder, or an id on the hub, whose models are fetched when they are first used."""
        hub = HubFolder.find(path, RECORD)
        folder = hub.path if hub else Path(path)
        stored = read_record(folder).get("config", {})
        config = migrations.run_config(stored) if isinstance(stored, dict) else stored
        return cls(folder, validate(Config, config, str(folder / RECORD)), precision, hub)

    def task(self, named: str | Task | None = None) -> Task:
        """The run's task. One that lives in a file must be named again: opening a run executes nothing unasked."""
        own = self.config.task
        if named is None and runs_code(own):
            raise InputError(f"{self.path} was trained on a task in a Python file. To run that code, pass --task {own}")
        if isinstance(named, str) and named != own and not runs_code(named):
            raise InputError(f"{self.path} was trained for the task {own}, not {named}")
        return load_task(named or own, self.config.notation)

    def has(self, part: str) -> bool:
        return (self.path / part).exists()

    def part(self, name: str) -> Path:
        """A finished part, whole."""
        path = self._finished(name)
        if self.hub:
            self.hub.fetch(name)
        return path

    def finished(self) -> list[Stage]:
        return [stage for stage, part in MAKES.items() if self.has(part)]

    def generator(self, task: Task, part: str | None = None) -> "TrainedGenerator":
        """After interaction training if that has run, else after the warm-up."""
        from refiner.generators.trained import TrainedGenerator

        model = self._model(part or ("generator" if self.has("generator") else "warmup"))
        return TrainedGenerator(task, model, self.config.draft_in, self.config.beams)

    def plan(self) -> Plan | None:
        if not self.has(PLAN):
            return None
        path = self.path / PLAN
        stored = read_versioned(path, PLAN_FORMAT)
        settings = stored.get("settings")
        if not isinstance(settings, dict) or not PLANNED.issuperset(settings):
            raise InputError(f"{path} is damaged: its `settings` may hold only {', '.join(sorted(PLANNED))}")
        if not all(isinstance(settings.get(name) or "", str) for name in ("critic", "escalate")):
            raise InputError(f"{path} is damaged: its critic and its stronger model must be names")
        validate(Settings, settings, str(path))
        return Plan(settings, Pooling.from_dict(stored.get("pooling", {})))

    @property
    def is_fitted(self) -> bool:
        return self.has(PLAN) or bool(read_settings(self.path / "critic").get("fitted"))

    def calibration(self) -> Calibration:
        return Calibration.load(self._finished(CALIBRATION), self.is_fitted)

    def critic(self, task: Task, calibrated: bool = True) -> CalibratedCritic:
        """That of a run with no plan."""
        return CalibratedCritic(self.scorers(task, calibrated), self.calibration() if calibrated else None)

    def scorers(self, task: Task, calibrated: bool = True) -> list[Scorer]:
        """The run's own models."""
        if not self.is_fitted:
            return [self.trained_scorer(task, calibrated)]
        builtin = [self.builtin_scorer(task, calibrated)] if task.arithmetic else []
        reader = [self.reader(task)] if read_settings(self.path / "critic").get("reader") else []
        return [*builtin, *reader, Proofs(task)]

    def trained_scorer(self, task: Task, calibrated: bool = True) -> "TrainedScorer":
        from refiner.scorers.trained import TrainedScorer
        from refiner.scorers.verifier import Verifier

        settings, config, model = read_settings(self.path / "critic"), self.config, self._model("critic")
        calibration = self.calibration() if calibrated else Calibration()
        verifier = Verifier(
            task, model, config.draft_in, config.critic_beams, calibration.format > 1, config.judge == "steps"
        )
        verifier.by_checks = not calibrated or "failed_check" in calibration.weights
        verifier.cases = settings.get("cases", {})
        verifier.familiar, verifier.domain = calibration.familiar, calibration.domain
        scorer = TrainedScorer(verifier, settings["located"], settings["whole"])
        scorer.weights, scorer.bias = calibration.weights, calibration.bias
        return one_call_at_a_time(scorer, "score", "explain")

    def builtin_scorer(self, task: Task, adapted: bool = True) -> Scorer:
        from refiner.scorers.builtin import BuiltinScorer
        from refiner.scorers.builtin.network import Network

        path = self.part("critic") / VERIFIER if adapted and self.has("critic") else None
        return BuiltinScorer(task, Network.load(path) if path and path.exists() else None)

    def reader(self, task: Task) -> Scorer:
        from refiner.scorers.reader import Reader

        return one_call_at_a_time(Reader(task, self._model("critic")), "score")

    def critics_own_solution(self, task: Task) -> "CriticsOwnSolution":
        from refiner.generators.trained import CriticsOwnSolution

        verifier = None if self.is_fitted else self.trained_scorer(task).verifier
        if not (verifier and verifier.beams and verifier.by_verdict):
            raise InputError(f"the critic of {self.path} finds no solutions of its own: that takes critic_beams")
        return CriticsOwnSolution(verifier.refusal, verifier.candidates)

    def _model(self, part: str) -> TrainableModel:
        folder, config = self.part(part), self.config

        from refiner.models.backbones import load_trainable

        return load_trainable(
            folder, config.max_input, config.max_output, self.precision, self._bases, config.share_encoder
        )

    def _finished(self, part: str) -> Path:
        if not self.has(part):
            raise InputError(f"{self.path} has no {part} yet: finish the `refiner train` or `fit` that began it")
        return self.path / part


def read_record(folder: Path) -> dict[str, Any]:
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder} is not a run: it has no {RECORD}. `refiner fit`, `train` and `demo` make one")
    return read_versioned(folder / RECORD, FORMAT)
