"""A run is a folder: its settings, and the models that its stages have finished. docs/formats.md describes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from refiner.config import Config, Stage
from refiner.files import read_versioned, validate
from refiner.tasks import load_task, runs_code
from refiner.tasks.base import Task
from refiner.types import InputError, Precision

if TYPE_CHECKING:
    from refiner.critics.trained import TrainedCritic
    from refiner.generators.trained import TrainedGenerator
    from refiner.models.seq2seq.model import Seq2Seq

FORMAT = 1
CALIBRATION_FORMAT = 2
RECORD = "run.json"
CALIBRATION = "calibration.json"
MAKES: dict[Stage, str] = {"warmup": "warmup", "critic": "critic", "interact": "generator", "calibrate": CALIBRATION}


@dataclass(frozen=True)
class Run:
    path: Path
    config: Config
    precision: Precision = "auto"
    """Of its models, when they are used and not trained."""

    @classmethod
    def open(cls, path: str | Path, precision: Precision = "auto") -> Self:
        record = read_record(Path(path))
        return cls(Path(path), validate(Config, record.get("config", {}), str(Path(path) / RECORD)), precision)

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

    def finished(self) -> list[Stage]:
        return [stage for stage, part in MAKES.items() if self.has(part)]

    def generator(self, task: Task, part: str | None = None) -> "TrainedGenerator":
        """After interaction training if that has run, else after the warm-up."""
        from refiner.generators.trained import TrainedGenerator

        model = self._model(part or ("generator" if self.has("generator") else "warmup"))
        return TrainedGenerator(task, model, self.config.draft_in, self.config.beams)

    def critic(self, task: Task, calibrated: bool = True) -> "TrainedCritic":
        from refiner.critics.trained import Calibration, TrainedCritic
        from refiner.critics.verifier import Judge
        from refiner.models.seq2seq.model import read_settings

        model, settings = self._model("critic"), read_settings(self.path / "critic")
        calibration, weighs = Calibration(), True
        if calibrated:
            saved = read_versioned(self._finished(CALIBRATION), CALIBRATION_FORMAT)
            # Format 1 was fitted to solutions that were not weighed, and had no weight for being a revision.
            weighs = saved["format"] > 1
            weights = (*saved["weights"], *[0.0] * (not weighs))
            calibration = Calibration(weights, saved["bias"], saved["threshold"])
        judge = Judge(task, model, self.config.draft_in, self.config.critic_beams, weighs)
        return TrainedCritic(judge, settings["located"], settings["whole"], calibration)

    def _model(self, part: str) -> "Seq2Seq":
        from refiner.models.seq2seq.model import Seq2Seq

        return Seq2Seq.load(self._finished(part), self.config.max_input, self.config.max_output, self.precision)

    def _finished(self, part: str) -> Path:
        if not self.has(part):
            raise InputError(f"{self.path} has no {part} yet: finish `refiner train ... --out {self.path}` first")
        return self.path / part


def read_record(folder: Path) -> dict[str, Any]:
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder} is not a run: it has no {RECORD}. `refiner train` and `refiner demo` make one")
    return read_versioned(folder / RECORD, FORMAT)
