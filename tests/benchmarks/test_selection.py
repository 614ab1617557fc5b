import json
from xml.etree import ElementTree

import numpy as np
import pytest

from benchmarks import revision, selection
from benchmarks.comparing import Outcome, gain

PENS = "A shop has 48 pens and sells 15. How many are left?"
RIGHT, SLIP = "48 - 15 = 33. The answer is 33.", "48 - 15 = 23. The answer is 23."


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_a_random_share_is_an_expectation_and_intervals_are_paired():
    weak, strong = (
        Outcome(np.array(right), np.full(2, calls), np.zeros(2)) for right, calls in (([0, 1], 1), ([1, 1], 2))
    )
    mixed = weak.mixed(strong, 0.25)
    assert (mixed.right.tolist(), mixed.drafts.mean()) == ([0.25, 1], 1.25)
    assert (gain(weak, weak), gain(weak, strong)) == ("+0.0 (+0.0 to +0.0)", "+50.0 (+0.0 to +100.0)")


def test_selection_gives_a_table_and_a_plot(tmp_path, capsys):
    write(tmp_path / "gsm8k/test.jsonl", [{"question": PENS, "answer": 33}] * 2)
    for model, drafts in (("gpt-3.5-turbo", [[SLIP] * 3 + [RIGHT], [RIGHT] * 4]), ("gpt-4o-mini", [RIGHT] * 2)):
        rows = [{"id": id, "completion": texts} for id, texts in enumerate(drafts)]
        write(tmp_path / f"recorded_drafts/GSM8K_{model}_several.jsonl", rows)
    selection.main(tmp_path, svg=tmp_path / "plot.svg")
    table = capsys.readouterr().out
    assert "| --select critic | 100.0 | 4.00 | vote of 4 | 50.0 | 4.00 | +50.0" in table
    assert "| 100.0 | 1.50 | a random 50% | 75.0 | 1.50 | +25.0" in table
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall("{*}polyline")) == 5


@pytest.mark.slow
def test_revision_compares_each_method_with_resampling_at_its_tokens(tmp_path, mock, capsys):
    write(tmp_path / "test.jsonl", [{"question": PENS, "answer": "#### 33"}] * 2)
    mock.respond = lambda body: RIGHT if "33" in body["messages"][-1]["content"] else "48 - 15 = 23\nAnswer: 23"
    revision.main(tmp_path, "openai:m", mock.url)
    table = capsys.readouterr().out
    assert "| feedback | 100.0 | 6 | 2, 0 | +100.0 (+100.0 to +100.0) | +100.0 (" in table
    assert "| resampling | 0.0 | 9 | 0, 0 |" in table
    assert "| weighted vote of 3 | 0.0 | 9 |" in table
