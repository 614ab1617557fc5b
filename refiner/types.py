"""The whole vocabulary: problems, traces, and the three protocols that the loop is built on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, Self, runtime_checkable

from data_gen.flaws import Constraint, Feedback, Flaw

__all__ = ["Constraint", "Feedback", "Flaw"]

Id = str | int
"""An id as the user's file has it. Files are joined on `str(id)`."""

Answer = int | float | str

Precision = Literal["auto", "int8", "bf16", "fp32"]
Selection = Literal["vote", "critic", "weighted"]
Revision = Literal["auto", "feedback", "resample", "restart"]
StopReason = Literal[
    "accepted", "agreed", "abstained", "max_turns", "no_critic", "no_generator", "no_new_draft", "error"
]

BATCH = 256
"""Problems that go through the loop together, by default."""
MAX_TOKENS = 512
"""In a local model's reply, by default. An endpoint gets no limit that the user did not ask for."""
PROVEN = 0.99
"""The `p_wrong` of a draft with a verified flaw."""


class InputError(ValueError):
    """Something that the user can put right. The command line prints the message and exits with 2."""


class Stopped(Exception):
    """The whole run must end now, keeping what is finished: a spent budget, a refused key, a person who quit."""


class NoDraft(Exception):
    """A generator's result for a problem that it has nothing to draft with. No call was made; a message is noted."""


@dataclass(frozen=True)
class Problem:
    """All that a generator or a critic may see."""

    id: Id
    question: str


@dataclass(frozen=True)
class Example:
    """A problem with whatever gold its file has. Only training, scoring and the oracle get one."""

    problem: Problem
    answer: Answer | None = None
    steps: str | None = None
    """The gold solution, written as a draft."""
    published: str | None = None
    """The file's own steps, where `steps` is derived by a solver."""


@dataclass(unsafe_hash=True)
class Draft:
    """What a model wrote."""

    text: str
    cut_off: bool = False
    _: KW_ONLY
    reasoning: str = ""
    """Its thinking, which `text` does not hold."""
    logprobs: tuple[float, ...] = ()
    """Of its tokens, where they were asked for."""
    columns: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """What stood beside a recorded draft, for `column:NAME`."""
    unfinished: bool = False
    """It is a beginning that more steps will follow, so a scorer judges only the steps that it has."""


@dataclass
class Completion(Draft):
    """A frozen model's reply, with what it cost."""

    input_tokens: int = 0
    output_tokens: int = 0
    notes: tuple[str, ...] = ()
    dollars: float | None = None
    paid: bool = field(default=False, kw_only=True, compare=False)
    """It came from an endpoint, so without `dollars` its price is unknown, not nothing."""
    top_logprobs: tuple[Mapping[str, float], ...] = ()
    filtered: bool = field(default=False, kw_only=True, compare=False)
    """A content filter cut it off, so more tokens would not help it."""


@dataclass
class Turn(Draft):
    """A draft as its task read it, with its review."""

    cut_off: bool = field(default=False, kw_only=True)
    answer: Answer | None = None
    feedback: Feedback | None = None
    steps: list[str] = field(default_factory=list)
    """The draft as a person reads it; a flaw's `step` is an index into this."""
    _: KW_ONLY
    samples: tuple["Turn", ...] = ()
    """The drafts among which it was chosen, itself included."""
    escalated: bool = False
    """The stronger model wrote it."""
    resampled: bool = False
    """It was drawn without sight of the turns before it."""
    kept_steps: int = 0
    """How many steps of the turn before it were its beginning."""

    @property
    def p_wrong(self) -> float | None:
        """The critic's probability for this draft alone."""
        return self.feedback.p_wrong if self.feedback else None


@dataclass
class Cost:
    """What one problem took. A call is one draft or one review, however it was batched, cached or recorded."""

    generator_calls: int = 0
    critic_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    escalated_calls: int = 0
    """Those of the `generator_calls` that went to the stronger model."""
    paid_critic_calls: int = 0
    """Those of the `critic_calls` that went to a frozen model."""
    dollars: float | None = None
    """Where the price of every endpoint that was asked is known."""
    unpriced = False  # Not a field, so it is not stored.


class Pooled(NamedTuple):
    """What several attempts together say of the answer."""

    p_wrong: float | None
    unsure: bool


class Beginning(NamedTuple):
    """What a draft is to start with."""

    steps: str = ""
    tail: str = ""
    """The first words of the next step, which only a model that takes a prefill can keep."""
    tokens: int | None = None
    """The most that may be added. A draft that reaches them is `unfinished`."""


@dataclass
class Trace:
    """One problem's way through the loop. Generators and critics get it while it is open, and add to `cost`."""

    problem: Problem
    turns: list[Turn] = field(default_factory=list)
    chosen: int | None = None
    """The index of the turn that is returned."""
    stop_reason: StopReason | None = None
    error: str | None = None
    cost: Cost = field(default_factory=Cost)
    task: str = ""
    method: str = ""
    """The generator and the critic, in words, for tables."""
    used_gold: bool = False
    notes: list[str] = field(default_factory=list)
    """What the user should know of this problem: that it was cut to fit, that a setting was adapted."""
    threshold: float | None = None
    """The `p_wrong` above which the critic rejects a draft, if it has such a threshold."""
    pooled: Pooled | None = None
    """None where the chosen turn's own review says it all."""
    recorded: tuple["Draft", ...] = field(default=(), compare=False, repr=False)
    """Samples that were drawn elsewhere, to choose the first attempt among. They are not stored."""
    context: Any = field(default=None, compare=False, repr=False)
    """What the caller hands on to the models, in each `Request` for this problem. It is not stored."""
    beginning: Beginning | None = field(default=None, compare=False, repr=False)
    """Of the draft that is asked for, from a generator that `continues`. It is not stored."""

    def reopen(self) -> None:
        self.stop_reason = self.chosen = self.error = self.pooled = None

    @property
    def id(self) -> Id:
        return self.problem.id

    @property
    def answer(self) -> Answer | None:
        return None if self.chosen is None else self.turns[self.chosen].answer

    @property
    def p_wrong(self) -> float | None:
        """The probability that the returned answer is wrong, from the critic and from agreement, if there is one."""
        if self.pooled:
            return self.pooled.p_wrong
        return None if self.chosen is None else self.turns[self.chosen].p_wrong

    @property
    def unsure(self) -> bool:
        """Neither the critic nor another sample backs the answer, or it is more likely wrong than right."""
        if self.pooled:
            return self.pooled.unsure
        accepted = any(turn.feedback and turn.feedback.verdict == "accept" for turn in self.turns)
        return not accepted or (self.p_wrong or 0) > 0.5


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    """One prompt to a frozen model. `sample` tells apart several draws from the same prompt.

    For a model that `prefills`, the last message may be the assistant's: the reply then goes on from it.
    """

    messages: tuple[Message, ...]
    temperature: float = 0.0
    max_tokens: int | None = None
    stop: tuple[str, ...] = ()
    sample: int = 0
    logprobs: bool = False
    """Whether to return the log-probabilities of the reply's tokens."""
    top_logprobs: int = 0
    """How many of the likeliest tokens to return for each place."""
    context: Any = field(default=None, compare=False, repr=False)
    partial: bool = False
    """It is meant to end at `max_tokens`."""
    keep_cache: bool = field(default=False, compare=False)
    """A later request may go on from a part of the reply."""

    @property
    def prefill(self) -> str:
        return self.messages[-1].content if self.messages and self.messages[-1].role == "assistant" else ""


# Each protocol returns one result for each input, in order. A failure that concerns one input is returned in its
# place as an exception, so that it costs the others nothing.


@runtime_checkable
class Model(Protocol):
    def complete(self, requests: Sequence[Request]) -> Sequence[Completion | Exception]: ...


@runtime_checkable
class Prefilling(Model, Protocol):
    def prefills(self) -> bool:
        """Whether it can go on from a reply that has been begun for it."""


@runtime_checkable
class Generator(Protocol):
    def propose(self, traces: Sequence[Trace]) -> Sequence[Draft | Exception | None]:
        """A first draft for a trace with no turns, else a revision of its last turn; None if it has no new one."""


@runtime_checkable
class Sampler(Generator, Protocol):
    def sample(self, traces: Sequence[Trace], indices: Sequence[int]) -> Sequence[Sequence[Draft | Exception]]:
        """For each trace, a random draw for each index. The same index gives the same draw."""


@runtime_checkable
class Critic(Protocol):
    def review(self, traces: Sequence[Trace]) -> Sequence[Feedback | Exception]:
        """Feedback on each trace's last turn."""


@dataclass(frozen=True)
class Traits:
    """All that a generator or a critic may offer beyond its one method. It declares each as an attribute."""

    uses_gold: bool = False
    """It sees gold, so its traces are a ceiling and say so."""
    threshold: float | None = None
    """A critic that scores every draft rejects those whose `p_wrong` is above this."""
    batch_size: int | None = None
    """The most problems that a critic wants in the loop at a time."""
    covers: Callable[[Problem], bool] = lambda problem: True
    """False if the problem alone shows that a critic has no more than a proof to give on its drafts."""
    only_refutes: bool = False
    """A critic's acceptance says only that it found no fault, as the checks' does."""
    structured_feedback: bool = False
    """A generator understands only flaws, and no free words."""
    continues: bool = False
    """A generator's samples start with the trace's `beginning`."""

    @classmethod
    def of(cls, part: object) -> Self:
        return cls(**{name: getattr(part, name, default) for name, default in _NO_TRAITS.items()})


_NO_TRAITS = vars(Traits())
