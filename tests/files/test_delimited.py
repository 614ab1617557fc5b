import csv
import io
import random

import pytest

from refiner.files import read_rows
from refiner.files.rows import MAX_CELL_CHARS
from refiner.types import InputError

HEADER = "id,question,answer\n"
BODY = '007,"Ann has 3, and buys 2. How many?",5\n008,What is 7 / 2?,3.5\n'
ROWS = [
    {"id": "007", "question": "Ann has 3, and buys 2. How many?", "answer": "5"},
    {"id": "008", "question": "What is 7 / 2?", "answer": "3.5"},
]
SEMICOLONS = "id;question;answer\n007;Ann has 3, and buys 2. How many?;5\n008;What is 7 / 2?;3,5\n"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + BODY,
        (HEADER + BODY).replace("\n", "\r\n"),
        (HEADER + BODY).replace("\n", "\r"),
        (HEADER + BODY).strip(),
        HEADER + BODY + "\x1a",
        " ID , Question: ,ANSWER\n" + BODY,
        (HEADER + BODY).replace("\n", ",\n"),
        HEADER + BODY.replace('007,"', '="007", "'),
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        SEMICOLONS.replace(";", "|"),
        "sep=^\n" + SEMICOLONS.replace(";", "^"),
    ],
)
def test_other_spellings_give_the_same_rows_without_a_word(read, logged, text):
    assert read(text) == ROWS
    assert logged == []


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("Week 3, set A, by Ann, final\nQuestions\n" + HEADER + BODY, "2 rows above the header (rows 1, 2)"),
        (HEADER + ",,\n" + BODY + "\n", "2 rows with nothing in it (rows 2, 5)"),
        (HEADER + BODY.replace("\n", "\n\ufeff" + HEADER, 1), "1 row repeating the header (row 3)"),
        (HEADER + BODY + "Total,,8.5\n", "1 row of totals"),
        (HEADER + BODY + "# exported today\n", "1 row of comment"),
        (HEADER + ",,(pens)\n" + BODY, "1 row of units"),
    ],
)
def test_rows_that_are_not_data_are_counted(read, logged, text, notice):
    assert read(text) == ROWS
    assert len(logged) == 1
    assert notice in logged[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,Ann has 3, and buys 2.,5\n", "row 2: 4 cells, but the header has 3"),
        (HEADER + BODY + '9,"Never closed,5\n10,Next,6\n', "row 4: a quote"),
        (HEADER + '1,"Never closed,5\n2,"Next",6\n', "row 2: a quote is left open"),
        (BODY, "no header row"),
        ("What is 2 + 2?\nWhat is 3 + 3?\n", "no header row"),
        ("question,Answer,answer\nWhy?,1,2\n", "two columns are named 'answer'"),
        (HEADER + BODY + "id,answer,question\n", "row 4: a second, different header"),
        (HEADER + "1,Why?,#DIV/0!\n", "row 2: 'answer' is #DIV/0!"),
        (HEADER, "has no rows"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_cell_has_a_limit(read):
    assert len(read(f"question,answer\n{'x' * 200_000},1\n")[0]["question"]) == 200_000
    with pytest.raises(InputError, match="row 2: 'question' is over the limit"):
        read(f"question,answer\n{'x' * (MAX_CELL_CHARS + 1)},1\n")


def test_a_short_row_is_kept_and_reported(read, logged):
    assert read(HEADER + "1,Why?\n") == [{"id": "1", "question": "Why?"}]
    assert "fewer cells than the header in 1 row" in logged[0]


@pytest.mark.parametrize("name", ["question", "prompt"])
def test_a_lone_column_keeps_its_commas(read, name):
    questions = ["Ann has 3, and buys 2. How many?", "Of 1,200 pens, 5 break; how many are left?"]
    assert read("\n".join([name, *questions])) == [{name: question} for question in questions]


def test_unknown_names_under_a_title_and_unnamed_columns(read):
    assert read("Week 3\n;Prompt;Note;Note\n0;Why?;a;b\n1;How?;c;d\n")[0] == {
        "column_1": "0",
        "prompt": "Why?",
        "note": "a",
        "note_4": "b",
    }


def test_rows_are_numbered_as_a_spreadsheet_shows_them(save):
    path = save('Title\n\nquestion,answer\n"Two\nlines",1\nNext,2\n')
    assert [(row.number, row.where) for row in read_rows(path)] == [(4, f"{path}, row 4"), (5, f"{path}, row 5")]


@pytest.mark.slow
def test_whatever_the_csv_module_writes_is_read_back(read):
    rng = random.Random(0)
    for _ in range(150):
        words = ["pens", "3,5", '"', ";", "|", "\t", "\n", "é", "何", "'", ",", "\\", " ", "\u2028"]
        rows = [
            {"id": f"{index:03}", "question": f"Q{''.join(rng.choices(words, k=8))}?", "answer": str(rng.randrange(99))}
            for index in range(rng.randint(1, 6))
        ]
        out = io.StringIO()
        quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        writer = csv.DictWriter(out, rng.sample(list(rows[0]), 3), delimiter=rng.choice(",;\t|"), quoting=quoting)
        writer.writeheader()
        writer.writerows(rows)
        assert read(out.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))) == rows
