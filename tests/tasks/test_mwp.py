import logging
from collections import Counter
from itertools import islice
from random import Random

import pytest

from data_gen.arithmetic.notation import parse
from data_gen.arithmetic.numbers import numbers_in
from data_gen.arithmetic.program import execute
from refiner import Feedback, Flaw, Problem, generate_problems
from refiner.records.critic_data import perturbed
from refiner.tasks import Augmentation, Notation, Repair, load_task
from refiner.tasks.reading import read_examples, read_solved

TASK = load_task("mwp")
PENS = TASK.read(
    0,
    {
        "question": "Of 48 pens and 7 inks, 15 pens are sold. 3 go in a box. How many boxes?",
        "equation": "(48 - 15) / 3",
    },
)
VAN = Problem(0, "A van holds 1,200 kg. Three crates of 85.5 kg go in. How much more fits?")


def test_a_fraction_of_something_counted_is_rounded_as_the_feedback_asks():
    problem, repair = Problem(0, "A box holds 4 cans. 45 cans come, and 3 go. How many boxes?"), Repair.of(TASK)
    draft = Notation.of(TASK).decode(problem, "( C less D ) over B")
    rounded = repair.repairs(problem, draft, TASK.check(problem, draft))
    assert [TASK.answer(problem, text) for text in rounded] == [11, 10, 2]
    flaws = repair.contrast(problem, draft, rounded[0])
    assert flaws == [Flaw("wrong_operator", 1, "round the quotient up")]
    assert repair.repairs(problem, draft, flaws) == rounded[:1]
    assert [repair.follows(problem, draft, flaws, text) for text in rounded] == [True, False, False]


@pytest.mark.parametrize(("asked", "flagged"), [("cups", False), ("more kilograms", False), ("eggs", True)])
def test_a_fraction_of_something_measured_is_no_flaw(asked, flagged):
    problem = Problem(0, f"A recipe takes 5 for 2 cakes. How many {asked} does a cake take?")
    assert bool(TASK.check(problem, "#0: divide(number0, number1)")) == flagged


def test_a_raw_problem_is_shown_with_its_real_numbers():
    draft = Notation.of(TASK).decode(VAN, "B less ( C times D)")
    assert Notation.of(TASK).source(VAN) == "A van holds B kg. C crates of D kg go in. How much more fits?"
    assert TASK.steps(VAN, draft) == ["3 * 85.5 = 256.5", "1200 - 256.5 = 943.5"]
    assert TASK.answer(VAN, draft) == 943.5


@pytest.mark.parametrize(
    ("draft", "flaws"),
    [
        ("48 / 3 - 15 / 3", []),
        ("(48 + 15) / 3", [("wrong_operator", 0)]),
        ("(7 - 15) / 3", [("wrong_first_operand", 0)]),
        ("(48 - 15) / 7", [("wrong_second_operand", 1)]),
        ("(15 - 48) / 3", [("swapped_operands", 0)]),
        ("48 - 15", [("missing_step", 0)]),
        ("(48 - 15) / 3 + 7", [("extra_step", 2)]),
        ("(48 - 7) * 3", [("wrong_second_operand", 0), ("wrong_operator", 1)]),
        ("Left are 48 - 15 = 30 pens, so 30 / 3 = 10 boxes. The answer is 10.", [("miscalculation", 0)]),
    ],
)
def test_diagnosis_names_the_kind_and_the_step(draft, flaws):
    assert [(flaw.kind, flaw.step) for flaw in TASK.diagnose(PENS, draft)] == flaws


@pytest.mark.parametrize(
    "draft", ["7^7^7^7^7", "48 / (3 - 3)", "import os\nprint(11)", "__import__('os').system('11')", ""]
)
def test_a_draft_that_cannot_run_is_flawed_and_has_no_answer(draft):
    assert TASK.answer(PENS.problem, draft) is None
    assert TASK.check(PENS.problem, draft)[0].kind == TASK.diagnose(PENS, draft)[0].kind == "unreadable"


def test_swapping_the_operands_of_an_addition_is_no_flaw():
    example = TASK.read(0, {"question": "4 cats meet 9 cats. How many?", "equation": "4 + 9"})
    assert TASK.diagnose(example, "9 + 4") == []
    assert TASK.score(example, "9 + 4") == {"correct": 1, "equation_match": 1}
    assert TASK.score(example, "The answer is 13.") == {"correct": 1, "equation_match": 0}


def test_checks_doubt_a_fraction_only_of_what_is_counted():
    assert TASK.check(PENS.problem, "#0: divide(number0, 7)") == [Flaw("implausible_value", 0, "not whole")]
    assert TASK.check(PENS.problem, "#0: subtract(15, 48)") == [Flaw("implausible_value", 0, "negative")]
    assert TASK.check(Problem(0, "4 pies cost 10 dollars. How much is a pie?"), "#0: divide(10, 4)") == []


@pytest.mark.slow
def test_every_perturbation_is_wrong_and_its_feedback_true():
    """A single named edit is checked by making it: some change of just that part must give the answer."""
    kinds = Counter()
    for seed, example in enumerate(generate_problems(TASK, 300, seed=1)):
        numbers = numbers_in(example.problem.question)
        for row in islice(perturbed(TASK, example, Random(seed)), 6):
            program = parse(row.draft)
            assert TASK.answer(example.problem, row.draft) != example.answer
            kinds.update(flaw.kind for flaw in row.flaws)
            if len(row.flaws) == 1 and row.flaws[0].kind not in ("missing_step", "unreadable"):
                values = {value(mended, numbers) for mended in mendings(program, row.flaws[0], parse(example.steps))}
                assert execute(parse(example.steps), numbers)[-1] in values, row
    assert min(kinds[kind] for kind in TASK.rules(PENS)) > 100


def mendings(program, flaw, gold):
    step = program[flaw.step]
    operands = [operand for other in gold for operand in (other.left, other.right)]
    options = {
        "wrong_operator": [(op, step.left, step.right) for op in "+-*/"],
        "wrong_first_operand": [(step.op, operand, step.right) for operand in operands],
        "wrong_second_operand": [(step.op, step.left, operand) for operand in operands],
        "swapped_operands": [(step.op, step.right, step.left)],
        "extra_step": [("*", kept, parse("1")[0].right) for kept in (step.left, step.right)],
    }
    return [(*program[: flaw.step], type(step)(*option), *program[flaw.step + 1 :]) for option in options[flaw.kind]]


def value(program, numbers):
    try:
        return execute(program, numbers)[-1]
    except ValueError:
        return None


@pytest.mark.slow
def test_varied_rephrased_and_reflected_problems_keep_their_answer():
    varied = follow_ups = 0
    for seed, example in enumerate(generate_problems(TASK, 200)):
        harder = Augmentation.of(TASK).vary(example, Random(seed))
        varied += len(numbers_in(harder.problem.question)) - len(numbers_in(example.problem.question))
        follow_ups += "If the answer is" in Augmentation.of(TASK).reflect(example, Random(seed))
        assert TASK.answer(harder.problem, harder.steps) == example.answer
        assert TASK.score(example, Augmentation.of(TASK).rephrase(example, Random(seed)))["correct"]
    assert varied > 150
    assert follow_ups > 150


def test_the_papers_notation_reads_back():
    paper = load_task("mwp", "paper")
    assert "number3 go in a box" in Notation.of(paper).source(PENS.problem)
    assert Notation.of(paper).decode(PENS.problem, Notation.of(paper).encode(PENS.problem, PENS.steps)) == PENS.steps


def test_a_row_whose_equation_misses_its_answer_is_reported_and_counted(tmp_path, caplog):
    path = tmp_path / "train.csv"
    rows = [
        "Question,Numbers,Equation,Answer",
        *(f"Two boys had number0 and lost number1 . Left ?,9 4,- number0 number1,{n}" for n in (5, 6)),
    ]
    path.write_text("\n".join(rows))
    with caplog.at_level(logging.WARNING):
        [kept] = read_solved(TASK, path)
    assert kept.steps == "#0: subtract(number1, number2)"
    assert "train.csv, row 3: left out: its steps give 5, but its answer is 6" in caplog.text
    assert "1 of 2 rows were left out" in caplog.text


@pytest.mark.slow
def test_the_published_files(shared):
    assert len(list(read_solved(TASK, shared / "svamp/train.csv"))) == 3138 - 13
    test = list(read_examples(TASK, shared / "svamp/SVAMP.json"))
    assert len(test) == 1000
    assert [example.problem.id for example in test if TASK.defect(example)] == ["chal-680"]
    assert len(list(read_solved(TASK, shared / "refiner_mwp/critique_train.json"))) > 3000


@pytest.mark.parametrize(
    "draft",
    [
        "11.",
        "**11**",
        "33 / 3\n11",
        "That is 5.5(2) = 11. The answer is 11.",
        "They import 33 pens, so 33 / 3 = 11.",
        "```text\n#0: subtract(number0, number2) | #1: divide(#0, number3)\n```",
        "#0: subtract(number0, number2)\nThe answer is 11.",
    ],
)
def test_an_answer_is_read_through_its_dressing(draft):
    assert TASK.answer(PENS.problem, draft) == 11


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        ("80*25%", 20),
        ("=80+25", 105),
        ("80+25=", 105),
        ("Add the number of cups: 80 + 25 = 105", 105),
        ("x-25=80", None),
    ],
)
def test_a_gold_equation_is_read_or_refused_and_never_guessed(gold, answer):
    example = TASK.read(0, {"question": "There are 80 cups and 25 more.", "equation": gold})
    assert example.answer == answer
    assert (TASK.defect(example) is None) == (answer is not None)


def test_flaws_in_prose_are_located_and_repaired_by_written_calculation():
    task = load_task("mwp")
    question = "20 red and 10 blue pens go in 5 cups. Each cup gets 2 more. How many are in each?"
    example = task.read(0, {"question": question, "equation": "(20 + 10) / 5 + 2"})
    slip, draft = "(20 + 10) / 5 = 6. Then 6 + 2 = 9.", "(20 - 10) / 5 = 2. Then 2 + 2 = 4."
    assert task.steps(example.problem, slip) == ["(20 + 10) / 5 = 6", "6 + 2 = 9"]
    assert task.check(example.problem, slip) == [Flaw("miscalculation", 1, "6 + 2 is 8, not 9")]
    assert task.diagnose(example, draft) == [Flaw("wrong_operator", 0)]
    repairs = Repair.of(task).repairs(example.problem, draft, [Flaw("wrong_operator", 0)])
    assert {8, 52} <= {task.answer(example.problem, repair) for repair in repairs}


def test_a_step_to_be_replaced_is_explained_once():
    task = load_task("mwp")
    problem = task.read_question(0, {"question": "Dinner was $64. How much is a 15% tip?"})
    feedback = Feedback.of([Flaw("missing_step", 0), Flaw("extra_step", 0)])
    assert (
        task.explain(problem, "64 * 15", feedback) == 'In "64 * 15 = 960", another calculation is needed in its place.'
    )
