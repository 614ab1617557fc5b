import pytest

from benchmarks.scale import rows, table


def test_no_two_drafts_are_the_same():
    assert len({(row["question"], row["completion"]) for row in rows(2000, 4)}) == 2000


@pytest.mark.slow
def test_each_command_has_a_row_of_figures():
    _, _, *lines = table(40, 80)
    assert [line.split("`")[1] for line in lines] == ["infer", "eval", "fit"]
    assert all(float(cell.replace(",", "")) > 0 for line in lines for cell in line.split("|")[2:-1])
