"""The built-in verifier: a small graph network on a draft's flow, weighed with what the solver expects."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from data_gen.flow import Flow
from refiner.files import write_atomic
from refiner.scorers.builtin import solver
from refiner.scorers.builtin.arrays import Array, Numpy, Runs, one_hot, stacked
from refiner.scorers.builtin.graph import PASSAGE_FEATURES, VALUE_FEATURES, Graph, build_graph
from refiner.scorers.builtin.tokens import NEIGHBOURS, Vocabulary
from refiner.types import InputError

FORMAT = 3
"""The formats differ in the sizes of their layers, and in which they have. Format 1 has no solver, and neither it nor
format 2 has learnt from unfinished drafts."""
WIDTH, WORD_WIDTH, ROUNDS = 64, 24, 2
CORRECTION = "correction"
"""The layer that `refiner fit` adds: from a draft's summary to a change in its log-odds."""
EARLY, _LATE = "early", 6
"""Among the weights, what each of the first passages has over the next as the first flawed one. People put a flaw
earlier than training can: often it is in a step's words, before any value shows it."""


class Batch(NamedTuple):
    """Many graphs as one. Features are one-hot, and links count through the whole batch."""

    values: Array
    value_words: Array
    value_links: Array
    passages: Array
    passage_links: Array
    """The one before, and the nearest on the other side."""
    words: Array
    answer: Array
    asked: Array
    words_by_passage: Runs
    values_by_passage: Runs
    values_by_draft: Runs
    passages_by_draft: Runs


class Output(NamedTuple):
    hidden: Array
    """For each draft: what its log-odds are a linear function of."""
    wrong: Array
    """For each draft: the log-odds that it is wrong."""
    first_flaw: Array
    """For each passage: a softmax over a draft's steps says which is the first flawed one."""
    sound: Array
    """For each value: the log-odds that a right solution has it. For a given, that a right solution uses it."""


def shapes(words: int) -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each layer. All but `words` have a bias, as one more row."""
    layers = {
        "value": (sum(VALUE_FEATURES.values()) + NEIGHBOURS * WORD_WIDTH, WIDTH),
        "passage": (sum(PASSAGE_FEATURES.values()) + 2 * WORD_WIDTH, WIDTH),
        "draft": (6 * WIDTH, WIDTH),
        "wrong": (WIDTH, 1),
        "step": (3 * WIDTH, WIDTH // 2),
        "first_flaw": (WIDTH // 2, 1),
        "sound": (WIDTH, 1),
    }
    for turn in range(ROUNDS):
        layers |= {f"value{turn}": (6 * WIDTH, WIDTH), f"passage{turn}": (5 * WIDTH, WIDTH)}
    return {"words": (words, WORD_WIDTH)} | {name: (rows + 1, width) for name, (rows, width) in layers.items()}


def forward(weights: Mapping[str, Array], batch: Batch, ops: Numpy) -> Output:
    def linear(name: str, *inputs: Array) -> Array:
        return ops.linear(weights[name], *inputs)

    def layer(name: str, *inputs: Array) -> Array:
        return ops.layer(weights[name], *inputs)

    take, by_draft = ops.take, batch.passages_by_draft
    words, links, own = take(weights["words"], batch.words), batch.value_links[:, :4], batch.value_links[:, 4]
    values = layer("value", batch.values, take(weights["words"], batch.value_words))
    bags = ops.mean(words, batch.words_by_passage), ops.max(words, batch.words_by_passage)
    passages = layer("passage", batch.passages, *bags)
    for turn in takewhile(lambda turn: f"value{turn}" in weights, count()):
        values = values + layer(f"value{turn}", values, take(values, links), take(passages, own))
        held, asked = ops.max(values, batch.values_by_passage), take(passages, batch.asked[by_draft.owner])
        passages = passages + layer(f"passage{turn}", passages, held, take(passages, batch.passage_links), asked)
    pooled = ops.join(
        ops.mean(values, batch.values_by_draft),
        ops.max(values, batch.values_by_draft),
        take(values, batch.answer),
        ops.mean(passages, by_draft),
        ops.max(passages, by_draft),
        take(passages, batch.asked),
    )
    hidden = layer("draft", ops.noise(pooled))
    first_flaw = linear("first_flaw", layer("step", passages, held, take(hidden, by_draft.owner)))
    summary = ops.join(hidden, pooled)
    wrong = hidden @ weights["wrong"][-hidden.shape[1] - 1 : -1] + weights["wrong"][-1]
    return Output(summary, wrong[:, 0], first_flaw[:, 0], linear("sound", values)[:, 0])


def collate(graphs: Sequence[Graph]) -> Batch:
    values = Runs.of(np.array([len(graph.values) // len(VALUE_FEATURES) for graph in graphs]))
    passages = Runs.of(np.array([len(graph.lengths) for graph in graphs]))
    first_value, first_passage = values.starts, passages.starts
    links = stacked(graphs, "value_links", 5) + np.stack([first_value] * 4 + [first_passage], axis=1)[values.owner]
    own = first_passage[passages.owner]
    return Batch(
        one_hot(graphs, "values", VALUE_FEATURES),
        stacked(graphs, "value_words", NEIGHBOURS),
        links,
        one_hot(graphs, "passages", PASSAGE_FEATURES),
        np.column_stack([np.maximum(np.arange(len(own)) - 1, own), stacked(graphs, "nearest")[:, 0] + own]),
        stacked(graphs, "words")[:, 0],
        first_value + [graph.answer for graph in graphs],
        first_passage + [graph.asked for graph in graphs],
        Runs.of(stacked(graphs, "lengths")[:, 0]),
        Runs.of(np.bincount(links[:, 4], minlength=len(passages.owner))),
        values,
        passages,
    )


class Scores(NamedTuple):
    """`Output` for one draft."""

    log_odds: float
    hidden: Array
    first_flaw: dict[int, float]
    """For each passage of the draft, by the step that it ends with."""
    sound: Array
    expected: Array
    """What the first rows of the layer `wrong` weigh. The solver counts by the chance that the problem is of the short
    kind, and by that chance the graph's last layer comes again, since it is less to be trusted there."""


Input = tuple[Graph, solver.Claim | None]


@dataclass(frozen=True)
class Network:
    vocabulary: Vocabulary
    weights: Mapping[str, Array]

    @cached_property
    def judges_beginnings(self) -> bool:
        return bool(self.weights["value"][0].any())

    @cached_property
    def reach(self) -> float:
        """Format 2 has a solver with no limit."""
        return np.asarray(self.weights.get(solver.REACH, np.inf if "solver.words" in self.weights else -1)).item()

    def read(self, flow: Flow) -> Input:
        return build_graph(flow, self.vocabulary), solver.claim(flow, self.vocabulary, self.reach)

    def __call__(self, inputs: Sequence[Input]) -> Iterator[Scores]:
        weights, (graphs, claims) = self.weights, zip(*inputs, strict=True)
        hidden, wrong, first_flaw, sound = forward(weights, batch := collate(graphs), Numpy())
        (surprise, short), width = solver.expect(weights, claims), weights["draft"].shape[1]
        expected = short[:, None] * np.column_stack([np.ones_like(short), surprise, hidden[:, :width]])
        if len(weights["wrong"]) > width + 1:
            wrong += expected @ weights["wrong"][: -width - 1, 0]
        if CORRECTION in weights:
            wrong += hidden @ weights[CORRECTION][:, 0]
        logits, passage, values = first_flaw.tolist(), 0, [*batch.values_by_draft.starts.tolist(), None]
        for row, (graph, log_odds) in enumerate(zip(graphs, wrong.tolist(), strict=True)):
            passage += len(graph.lengths)
            steps = self._by_step(graph.ends, logits[passage - len(graph.ends) : passage])
            yield Scores(log_odds, hidden[row], steps, sound[values[row] : values[row + 1]], expected[row])

    def _by_step(self, ends: list[int], logits: list[float]) -> dict[int, float]:
        """The last passage's goes to its conclusion in words, if it has one before the line that states the answer."""
        if EARLY not in self.weights:
            return dict(zip(ends, logits, strict=True))
        early, last = self.weights[EARLY].item(), max(ends[-1] - 1, ends[-2] + 1 if len(ends) > 1 else 0)
        return {end: logits[at] - early * min(at, _LATE) for at, end in enumerate([*ends[:-1], last])}

    def save(self, path: Path) -> None:
        """Each column is stored as bytes and one scale, except in the layers with one output, which stay whole."""
        tensors: dict[str, Array] = {}
        for name, table in self.weights.items():
            scale = np.abs(table).max(axis=0).clip(min=1e-9) / 127
            small = {name: np.round(table / scale).astype(np.int8), f"{name}.scale": scale}
            tensors |= small if table.shape[1] > 1 else {name: table}
        about = json.dumps({"format": FORMAT, "words": " ".join(self.vocabulary.words)})
        write_atomic(path, save(tensors, {"refiner": about}))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                about = json.loads((file.metadata() or {})["refiner"])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if about["format"] > FORMAT:
                raise InputError(f"{path} has format {about['format']}, from a later release: upgrade refiner-lm")
            names = {*shapes(0), *(name.removesuffix(".scale") for name in tensors)}
            weights = {name: tensors[name] * tensors.get(f"{name}.scale", np.float32(1)) for name in names}
            for name in ("value", "passage") if about["format"] < FORMAT else ():
                weights[name] = np.pad(weights[name], ((VALUE_FEATURES["more steps will follow"], 0), (0, 0)))
        except (OSError, KeyError, SafetensorError) as error:
            raise InputError(f"{path} is not a verifier's weights: {error}") from None
        return cls(Vocabulary(about["words"].split()), weights)
