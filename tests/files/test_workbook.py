import datetime
import gzip
import io

import pytest
from openpyxl import Workbook

from refiner.types import InputError


def sheet_of(*rows):
    sheet = Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def saved(sheet):
    out = io.BytesIO()
    sheet.parent.save(out)
    return out.getvalue()


def test_cells_are_read_as_they_are_shown(read):
    sheet = sheet_of(
        ["Week 3"], [], [None, "ID", "Question", "Answer"], [None, 7, "Why?", 0.15], [None, "008", "How?", 1.234]
    )
    sheet["B4"].number_format, sheet["D4"].number_format = "000", "0%"
    assert read(saved(sheet), "a.xlsx") == [
        {"id": "007", "question": "Why?", "answer": "15%"},
        {"id": "008", "question": "How?", "answer": 1.234},
    ]


def test_the_sheet_with_the_table_is_found_and_the_others_are_named(read, logged):
    sheet = sheet_of(["question", "answer"], ["Why?", 0])
    sheet.parent.create_sheet("Notes", 0).append(["Read me first"])
    assert read(saved(sheet), "a.xlsx") == [{"question": "Why?", "answer": 0}]
    assert "and not 'Notes'" in logged[0]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (datetime.date(2024, 2, 3), "row 2: 'answer' is 2024-02-03.*a date"),
        ("=1+1", "cell B2: a formula with no saved"),
    ],
)
def test_a_cell_that_has_lost_its_value_is_refused(read, answer, message):
    with pytest.raises(InputError, match=message):
        read(saved(sheet_of(["question", "answer"], ["Why?", answer])), "a.xlsx")


def test_a_gzipped_workbook(read):
    assert read(gzip.compress(saved(sheet_of(["question"], ["Why?"]))), "a.xlsx.gz") == [{"question": "Why?"}]


def test_a_damaged_workbook(read):
    with pytest.raises(InputError, match=r"as an \.xlsx workbook"):
        read(saved(sheet_of(["question"]))[:500], "a.xlsx")
