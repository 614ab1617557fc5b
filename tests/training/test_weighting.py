import json

import pytest
import torch

from refiner import train
from refiner.models.backbones import backbone_of
from refiner.models.batches import IGNORED
from refiner.models.examples import END, REFLECTION, Prompt, TrainingExample
from refiner.models.loading import load_tokenizer, read_config
from refiner.runs import Run
from refiner.training.weighting import token_weights
from tests.tiny_models import save_chat, save_t5


@pytest.mark.parametrize("save", [save_t5, save_chat])
def test_solutions_weigh_as_without_reflections_however_long_those_are(tmp_path, save):
    folder = save(tmp_path)
    tokens = backbone_of(folder).tokens_type(load_tokenizer(folder), read_config(folder), 64)
    solutions, reflections = ["B less C", "B plus C less D", "B"], [" also B" * 9, "", " also C"]
    examples = [
        TrainingExample(Prompt(f"pens {place}"), solution + (after and f" {REFLECTION}{after}") + END)
        for place, (solution, after) in enumerate(zip(solutions, reflections, strict=True))
    ]
    rows = tokens.rows(examples)
    weigh, labels = token_weights(tokens, rows, 0.5), tokens.collate(rows)["labels"]
    weights = weigh(labels) / (labels != IGNORED).sum()
    lengths = [len(tokens.of(solution)) + 1 for solution in solutions]
    by_row = weights.split((labels != IGNORED).sum(1).tolist())
    of_solutions = torch.cat([mine[:length] for mine, length in zip(by_row, lengths, strict=True)])
    assert of_solutions.tolist() == pytest.approx([1 / sum(lengths)] * sum(lengths))
    assert float(weights.sum()) == pytest.approx(1.5)
    assert torch.equal(weigh(labels), torch.cat([weigh(row[None]) for row in labels]))


def test_the_weight_counts_only_where_there_are_reflections(tiny, tmp_path):
    def loss(reflections, weight):
        out = tmp_path / f"{reflections}-{weight}"
        train("demo", out, **tiny, stages="warmup", reflections=reflections, reflection_weight=weight)
        return json.loads((out / "metrics.jsonl").read_text().splitlines()[-1])["train_loss"]

    assert loss(None, 2) == loss(None, None)
    assert loss("rule", 2) > 2 * loss("rule", None)


def test_a_run_from_before_the_weight_goes_on_counting_all_tokens_alike(tiny, tmp_path):
    settings = tiny | {"reflections": "rule", "stages": "warmup"}
    record = train("demo", tmp_path, **settings, reflection_weight=None) / "run.json"
    stored = json.loads(record.read_text())
    del stored["config"]["reflection_weight"]
    record.write_text(json.dumps(stored))
    assert Run.open(train("demo", tmp_path, **settings)).config.reflection_weight is None
