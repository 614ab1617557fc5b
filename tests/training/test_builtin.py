import gzip
import json
import zipfile
from random import Random

import numpy as np
import pytest

from refiner.scorers.builtin.graph import VALUE_FEATURES
from refiner.scorers.builtin.network import Network
from refiner.scorers.builtin.tokens import Vocabulary
from refiner.training.builtin import examples, sources
from refiner.training.builtin.sources import Drafted
from refiner.training.builtin.twins import algebra, equations, one_line, result, tree_of, twin
from refiner.training.builtin.variations import listed, written

QUESTION = "A shop has {a} boxes of 8 pens. It sells 15 pens and then 3 more. How many pens are left?"


def drafts(a):
    start = f"It has {a} * 8 = {a * 8} pens. "
    return (
        f"{start}Then {a * 8} - 15 = {a * 8 - 15}. Then {a * 8 - 15} - 3 = {a * 8 - 18}. The answer is {a * 8 - 18}.",
        f"{start}Then {a * 8} + 15 = {a * 8 + 15}. Then {a * 8 + 15} - 3 = {a * 8 + 12}. The answer is {a * 8 + 12}.",
    )


@pytest.mark.parametrize(
    ("draft", "step"),
    [
        (drafts(6)[1], 1),
        ("It sells 15 + 3 = 18. It has 6 * 8 = 48. So 48 - 18 = 30. Then 30 + 6 = 36. The answer is 36.", 3),
        ("It has 6 * 8 = 48 pens. Then 48 - 15 = 33. So 33 are left. The answer is 33.", 3),
        ("It has 6 * 8 = 48. Then 48 / 6 = 8. Then 15 - 8 = 7. The answer is 7.", 1),
        ("Let x be the pens. Then x + 15 = 48 + 3. So x = 36. The answer is 36.", None),
    ],
    ids=["astray", "by another way", "stopped short", "a given's number by chance", "algebra"],
)
def test_the_first_flawed_step_is_where_a_draft_leaves_the_right_ones_for_good(draft, step):
    right, wrong = examples.flows_of(QUESTION.format(a=6), [drafts(6)[0], draft])
    assert examples.Reference([right]).first_flaw(wrong) == step
    assert examples.Reference([]).first_flaw(wrong) is None


def test_a_beginning_has_its_drafts_label_and_its_own_values(monkeypatch):
    monkeypatch.setattr(examples, "_BEGUN", 1)
    problem = Drafted(QUESTION.format(a=6), *([draft] for draft in drafts(6)))
    for seed in range(10):
        made = list(examples.label_drafts(problem, Vocabulary([]), Random(seed)))
        assert [(each.wrong, each.graph.values[0]) for each in made] == [(0, 0), (0, 1), (1, 0), (1, 1)]
        assert all(len(each.sound) * len(VALUE_FEATURES) == len(each.graph.values) for each in made)


def test_a_listed_problem_has_the_numbers_that_its_working_uses():
    for problem in (listed(Random(seed)) for seed in range(100)):
        flow = examples.flow_of(problem.question, problem.working)
        assert problem.answer > 0 and {value.origin for value in flow.values if value.needed} == {"given", "calculated"}


def test_a_tree_is_written_in_each_style_and_its_twins_are_wrong():
    tree = tree_of(examples.flow_of(QUESTION.format(a=6), drafts(6)[0]))
    assert equations(tree) == ["6 * 8 = 48", "48 - 15 = 33", "33 - 3 = 30"]
    assert one_line(("*", ("-", 9.0, ("+", 1.0, 2.0)), 4.0)) == ["(9 - (1 + 2)) * 4 = 24"]
    assert {"3x + 8 = 41", "3x = 33", "x = 11"} <= set(algebra(("/", ("-", 41.0, 8.0), 3.0), Random(1)))
    assert all(result(twin(tree, [7.0], Random(seed))) != 30 for seed in range(50))


def test_each_written_problem_has_a_positive_answer():
    assert all(problem.answer > 0 and problem.question[-1] in "?." for problem in written())


def save(path, rows):
    path.parent.mkdir(exist_ok=True)
    text = "".join(json.dumps(row) + "\n" for row in rows).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


@pytest.fixture
def data(tmp_path):
    """The published files, each with a few rows, and a tiny encoder."""
    from transformers import BertConfig, BertModel, BertTokenizer

    (tmp_path / "real_mistakes").mkdir()
    for label, batch in sources._SHA256:
        wrong = label == "incorrect"
        rows = [
            {
                "inputs": f"Solve.\nQ: {QUESTION.format(a=a)}\nA: Let's think step by step.\n"
                f"{drafts(a)[wrong]}\nVerification: Is it right?",
                "targets": " No" if wrong else " Yes",
            }
            for a in range(20 + 5 * int(batch[:2]), 25 + 5 * int(batch[:2]))
        ]
        with zipfile.ZipFile(tmp_path / "real_mistakes" / f"rm_{label}_solutions_batch_{batch}.zip", "w") as archive:
            archive.writestr("rows.jsonl", "\n".join(map(json.dumps, rows)))
    rows = [{"id": a, "question": QUESTION.format(a=a), "answer": a * 8 - 18} for a in range(20, 65)]
    save(tmp_path / "gsm8k" / "train.jsonl", [row | {"steps": drafts(row["id"])[0].split(". ")} for row in rows])
    mixed = [row | {"question": ("Factor $x^2$. ", "")[row["id"] % 5 > 0] + row["question"]} for row in rows]
    save(tmp_path / "recorded_drafts" / "ASDiv_test.jsonl", mixed)  # So that the domain's boundary parts them.
    for model in sources._ASDIV_MODELS:
        recorded = [{"id": a, "completion": drafts(a)[a % 3 == 0]} for a in range(20, 65)]
        save(tmp_path / "recorded_drafts" / f"ASDiv_{model}_COT.jsonl", recorded)
    for name in sources._OTHER_SUBJECTS:
        save(tmp_path / f"{name}.jsonl.gz", [{"question": f"Factor $x^2 - {a}$."} for a in range(9)])
    (tmp_path / "svamp").mkdir()
    (tmp_path / "svamp" / "train.csv").write_text(
        "Question,Numbers,Equation,Answer\n"
        "Al has number0 figs and eats number1 . How many left ?,9 4,- number0 number1,5"
    )
    letters = [*"abcdefghijklmnopqrstuvwxyz"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}).save_pretrained(tmp_path / "encoder")
    config = BertConfig(
        vocab_size=len(pieces), hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8
    )
    BertModel(config).save_pretrained(tmp_path / "encoder")
    return tmp_path


@pytest.mark.slow
def test_one_seed_rebuilds_the_same_weights(data):
    from refiner.training.builtin.__main__ import main

    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        (data / name).mkdir()
        main(data, data / name, str(data / "encoder"), share=0.0004, epochs=1, seed=seed)
    for file in ("weights.safetensors", "domain.json"):
        assert (data / "a" / file).read_bytes() == (data / "b" / file).read_bytes()
    assert not np.allclose(*(Network.load(data / name / "weights.safetensors").weights["wrong"] for name in "ac"))
