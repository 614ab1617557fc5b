"""Training settings: a preset or a YAML file, then KEY=VALUE overrides. docs/reference.md is made from the fields."""

import os
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from refiner.files import parse_yaml_value, read_yaml, validate
from refiner.types import InputError

Stage = Literal["warmup", "critic", "interact", "calibrate"]
STAGES: tuple[Stage, ...] = get_args(Stage)
Share = Annotated[float, Field(ge=0, le=1)]
_A_MODEL = object()
"""Marks a setting that is an id on the hub or a folder. Any other free text is taken for a path, when published."""


def _listed(value: Any) -> Any:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


class Tuning(BaseModel):
    """How a model is fine-tuned, in any stage."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Seeds the data's order and the training."""
    learning_rate: PositiveFloat = 3e-4
    """The peak learning rate."""
    batch_size: PositiveInt = 16
    """Inputs in a batch, each with its drafts, on each rank."""
    accumulation: PositiveInt = 1
    """Batches in a step."""
    micro_batches: PositiveInt = 1
    """Pieces of a batch, to save memory. The step is the same."""
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    """`auto`, `bf16` or `fp32`."""
    lora_rank: NonNegativeInt = 0
    """0 trains all weights."""
    lora_alpha: PositiveFloat | None = None
    """By default, twice the rank."""
    lora_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The adapters' dropout."""
    lora_targets: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    """Layers, as in `q_proj,v_proj`. By default, all linear ones."""
    dropout: bool = False
    """Keep the model's own dropout on."""
    freeze_embeddings: bool = True
    """Leave the embeddings untrained."""
    decoder_layers: PositiveInt | None = None
    """Cut a pretrained T5's decoder to so many layers: faster, and less accurate. Other models, and LoRA, keep all."""
    gradient_checkpointing: bool = False
    """Trade speed for memory."""
    max_input: Annotated[int, Field(ge=8)] = 512
    """Tokens. A longer problem loses its middle; drafts and feedback are never cut."""
    save_steps: PositiveInt = 200
    """Steps between checkpoints."""
    report_to: str = "none"
    """A tracker that transformers knows, such as `tensorboard`."""

    @field_validator("precision", mode="before")
    @classmethod
    def _no_fp16(cls, value: Any) -> Any:
        if value in ("fp16", "float16"):
            raise ValueError("models overflow in fp16 and their loss turns to NaN: use bf16, or fp32")
        return value


class Config(Tuning):
    task: str = "mwp"
    """As `--task`."""
    notation: Literal["compact", "paper"] = "compact"
    """`compact`, or `paper` for the published form of the steps."""
    model: Annotated[str, _A_MODEL] = "google/flan-t5-small"
    """A seq2seq or causal model: a hub id or a folder."""
    critic_model: Annotated[str | None, _A_MODEL] = None
    """A seq2seq, causal or encoder model. By default, the warmed-up generator."""
    stages: Annotated[tuple[Stage, ...], BeforeValidator(_listed)] = STAGES
    """The stages to run."""
    start_from: str | None = None
    """A run that supplies the stages left out. Its critic is trained further."""

    train: str | None = None
    """Solved problems: a file or a published name."""
    dev: str | None = None
    """Problems to calibrate on. By default, part of `train`."""
    columns: dict[str, str] = {}
    """Maps columns, as in `{question: Text}`."""
    dev_size: PositiveInt = 300
    """Taken from `train`, it is about a fifth of that at most."""
    generated_share: Share = 0.0
    """The share of problems that the task generates."""
    simple: bool = False
    """Generate only short problems."""
    varied_share: Share = 0.0
    """The share of the file's problems made harder by rule."""
    everyday_share: Share = 0.0
    """The share of everyday stories: percentages, ratios, remainders, units."""
    worked: str | None = None
    """A file of solutions in prose, to make problems from."""
    worked_share: Share = 0.0
    """The share of problems made from it."""
    worked_drafts: NonNegativeInt = 0
    """Published right drafts to try where a GSM8K solution can't be followed."""
    leave_out: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    """Kinds of generated problem that no stage trains on."""
    unfamiliar_size: NonNegativeInt = 0
    """Problems of untaught kinds to calibrate on."""

    warmup_problems: PositiveInt = 4000
    """Problems that the warm-up draws."""
    warmup_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The share of the file that the warm-up may see."""
    reflections: str | None = None
    """RefAug's reflections: `rule`, or a file."""
    reflection_weight: PositiveFloat | None = 0.5
    """Of their mean loss. `null` counts all tokens alike, as RefAug's paper does."""

    critic_kind: Literal["solver", "fitted"] = "solver"
    """`solver` continues from the generator; `fitted` is a reader beside the built-in critic."""
    real_drafts: str | None = None
    """A folder of published GSM8K drafts, in place of their download."""
    critic_problems: NonNegativeInt = 2000
    """Problems that the critic's stage draws."""
    critic_learning_rate: PositiveFloat | None = None
    """By default `learning_rate`, and at most 5e-5 for an encoder."""
    rule_drafts: NonNegativeInt = 1
    """Rule-made flawed drafts of each problem."""
    critic_mistakes: NonNegativeInt = 2
    """The most wrong drafts by the generator for each problem."""
    critic_data: str | None = None
    """More rows for the critic. Real drafts among them also calibrate it."""
    critic_data_epochs: PositiveInt = 2
    """Passes over those rows."""
    critic_beams: NonNegativeInt = 0
    """Solutions of its own that the critic compares an answer with."""
    judge: Literal["answer", "steps", "rules"] = "answer"
    """What makes a draft wrong: its `answer`, any of its `steps`, or a flaw by the `rules`."""
    false_positive_rate: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """The most right dev drafts that the threshold rejects, as a share. It is less if the loop then does better."""
    unsure_above: Annotated[float, Field(ge=0, le=1)] | None = None
    """The run's default for `--unsure-above`."""

    interact_problems: PositiveInt = 2000
    """Problems that the interaction draws."""
    interact_rounds: PositiveInt = 1
    """Drafts are drawn afresh for each round."""
    interact_mistakes: NonNegativeInt = 2
    """As `critic_mistakes`, for the interaction."""
    own_drafts: bool = False
    """Also teach the generator's likeliest draft, if it is right."""
    share_encoder: bool = False
    """One frozen encoder serves both models. For seq2seq models without LoRA."""
    feedback: Literal["oracle", "critic", "noisy", "none"] = "noisy"
    """In the interaction: `oracle`, `critic`, `noisy` or `none`."""
    feedback_noise: Share = 0.2
    """The share of `noisy` feedback that is mistaken, partial or blank."""
    exploration: Literal["beam", "nucleus"] = "beam"
    """How mistakes are drawn: `beam` or `nucleus`."""
    top_p: Annotated[float, Field(gt=0, le=1)] = 0.5
    """For `nucleus`."""

    draft_in: Literal["decoder", "encoder"] = "decoder"
    """Where the critic reads the draft: `decoder`, or `encoder` to compare two texts."""
    trim_head: bool = False
    """Compute only the output tokens that training used. For a small, closed notation."""
    max_output: PositiveInt = 128
    """Tokens in a draft."""
    beams: PositiveInt = 4
    """Candidates for a revision."""

    @model_validator(mode="after")
    def _shares_add_up(self) -> Self:
        if round(self.generated_share + self.everyday_share + self.worked_share, 6) > 1:
            raise ValueError("generated_share, everyday_share and worked_share add up to more than 1")
        if bool(self.worked) != bool(self.worked_share):
            raise ValueError("worked=FILE and a worked_share above 0 go together")
        if self.share_encoder and (self.lora_rank or self.critic_model or self.critic_kind != "solver"):
            raise ValueError("share_encoder needs a critic that goes on from the generator, without LoRA")
        return self

    @field_validator("critic_beams")
    @classmethod
    def _no_single_beam(cls, value: int) -> int:
        if value == 1:
            raise ValueError("one beam gives no probabilities: use 0, or 2 or more")
        return value


MODEL_SETTINGS = {name for name, field in Config.model_fields.items() if _A_MODEL in field.metadata}


def presets() -> list[str]:
    files = resources.files("refiner.configs").iterdir()
    return sorted(file.name.removesuffix(".yaml") for file in files if file.name.endswith(".yaml"))


def load_config(source: str | Path, overrides: Mapping[str, Any]) -> Config:
    if str(source) in presets():
        with resources.as_file(resources.files("refiner.configs") / f"{source}.yaml") as path:
            values = read_yaml(path)
    elif Path(source).is_file():
        values = read_yaml(source)
    else:
        close = "".join(f" (did you mean {name}?)" for name in get_close_matches(str(source), presets(), 1))
        raise InputError(f"{source}: no such file or preset{close}. The presets are {', '.join(presets())}")
    return with_overrides(values, overrides, str(source))


def with_overrides(values: Mapping[str, Any], overrides: Mapping[str, Any], source: str) -> Config:
    plain = {key: str(value) if isinstance(value, Path) else value for key, value in overrides.items()}
    config: Config = validate(Config, {**values, **plain}, f"{source} and its overrides" if overrides else source)
    return config


def located(config: Config) -> Config:
    """With each model that is a folder named by its whole path: `models/mine` could be taken for an id on the hub."""
    names = config.model_dump(include=MODEL_SETTINGS)
    folders = {key: os.path.abspath(name) for key, name in names.items() if name and os.path.isdir(name)}
    return config.model_copy(update=folders)


def parse_overrides(pairs: Iterable[str]) -> dict[str, Any]:
    overrides = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or key in ("config", "out"):
            raise InputError(f"{pair!r} is not KEY=VALUE for a setting, such as train=mine.csv")
        text = key in Config.model_fields and Config.model_fields[key].annotation in (str, str | None)
        overrides[key] = value if text and value not in ("", "null") else parse_yaml_value(value)
    return overrides
