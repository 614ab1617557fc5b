from itertools import islice
from random import Random

import pytest

from data_gen.arithmetic.operators import OPERATORS
from data_gen.equations.constants import implied
from data_gen.equations.stories import EVERYDAY
from refiner import Augmentation, Notation
from refiner.records.critic_data import perturbed
from refiner.tasks import load_task
from refiner.tasks.mwp_parts import gold_program

TASK = load_task("mwp")


@pytest.fixture(scope="module")
def sample():
    return list(islice(Augmentation.of(TASK).everyday(0), 1200))


@pytest.mark.slow
def test_every_kind_and_every_operator_is_told(sample):
    assert {Augmentation.of(TASK).kind(example) for example in sample} == {build.__name__ for build in EVERYDAY}
    assert {step.op for example in sample for step in gold_program(example)} == set(OPERATORS)


def test_each_is_plain_text_whose_equation_survives_the_notation(sample):
    notation = Notation.of(TASK)
    for example in sample:
        problem = example.problem
        assert not set("[]|<>@#&{}") & set(problem.question), problem.question
        assert TASK.defect(example) is None and example.answer > 0
        assert TASK.answer(problem, notation.decode(problem, notation.encode(problem, example.steps))) == example.answer


@pytest.mark.slow
def test_rules_spoil_every_operator_and_the_diagnosis_names_it(sample):
    spoilt = {
        gold_program(example)[0].op
        for example in sample
        if len(gold_program(example)) == 1
        for row in islice(perturbed(TASK, example, Random(0)), 6)
        if [flaw.kind for flaw in row.flaws] == ["wrong_operator"]
    }
    assert spoilt >= set(OPERATORS) - {"+", "-"}


@pytest.mark.parametrize(
    ("draft", "same"), [("6 * 6", True), ("6 ^ 2", True), ("6 * 2", False), ("max(6, 2)", False), ("6 ^ 3", False)]
)
def test_a_square_is_the_same_formula_however_it_is_written(draft, same):
    example = TASK.read(0, {"question": "A square has sides of 6 m. What is its area?", "equation": "6 ^ 2"})
    assert TASK.score(example, draft)["equation_match"] == same


@pytest.mark.parametrize(
    ("question", "constants"),
    [("How many days are 3 weeks?", (7,)), ("Half a dozen eggs", (2, 12)), ("It is 5% off", (100,)), ("3 figs", ())],
)
def test_words_imply_constants(question, constants):
    assert implied(question) == constants


def test_what_cannot_be_run_is_shown_without_internals():
    problem = TASK.read_question(0, {"question": "Al has 4 figs, eats 4, and shares 12 plums. How many each?"})
    for output, shown in (("D over (B less C)", "4 - 4 = 0, then 12 / 0"), ("B less F", "(no equation that fits")):
        draft = Notation.of(TASK).decode(problem, output)
        assert TASK.answer(problem, draft) is None and TASK.steps(problem, draft)[0].startswith(shown)
