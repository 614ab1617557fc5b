import hashlib
import json
from collections import Counter
from itertools import islice
from random import Random

import pytest

from data_gen.deductions.generate import renamed
from data_gen.deductions.puzzles import parse
from data_gen.deductions.solver import fired
from data_gen.flaws import UNREADABLE, Flaw
from data_gen.sampler import flawed_drafts
from refiner import Refiner, train
from refiner.tasks import Augmentation, Notation, Repair, load_task
from refiner.tasks.snlr import Snlr
from refiner.types import Draft, InputError, Problem

TASK = Snlr()
RULES = ["If a person is small or red, then the person is fast.", "If Dan is old, then Dan is sad."]
DAN = TASK.read(0, {"rules": RULES, "fact": "Dan is tiny and cool."})
GOLD = ["tiny is small", "Dan is person", "Dan is small", "Dan is fast"]


def test_rules_and_fact_are_solved_however_they_are_given():
    assert (DAN.steps.splitlines(), DAN.answer) == (GOLD, "Dan is fast")
    assert TASK.read(0, {"rules": "\n".join(RULES).replace(".", ""), "fact": "Dan is tiny and cool"}) == DAN
    assert TASK.read(0, {"question": DAN.problem.question}) == DAN
    with pytest.raises(InputError, match="both `rules` and `fact`"):
        TASK.read(0, {"rules": RULES, "question": "What follows?"})


def test_gold_does_not_reach_the_problem():
    row = {"rules": RULES, "fact": "Dan is tiny and cool.", "consequents": {"x": 1}, "explanations": 7}
    assert TASK.read_question(0, row) == DAN.problem


def test_notations():
    assert Notation.of(TASK).source(DAN.problem) == "person small or red then fast; old then sad; Dan is tiny and cool"
    assert Notation.of(TASK).encode(DAN.problem, DAN.steps) == "tiny is small, person, small, fast"
    paper = Snlr("paper")
    assert Notation.of(paper).source(DAN.problem) == DAN.problem.question
    assert Notation.of(paper).encode(DAN.problem, DAN.steps).startswith("#0: tiny is small #1: Dan is person")
    assert Notation.of(TASK).evidence(DAN.problem, "Dan is sad") == ""


@pytest.mark.parametrize(
    "gold", ["The cat is red and big", "cat is BIG and red.", "big, red", ["The cat is red.", "The cat is big."]]
)
def test_conclusions_compare_without_case_articles_or_order(gold):
    question = "If a cat is old, then the cat is red. If a cat is sad, then the cat is big. The cat is old and sad."
    example = TASK.read(0, {"question": question, "answer": gold})
    assert TASK.answer(example.problem, example.steps) == "The cat is red and big"
    assert TASK.score(example, example.steps)["correct"] == 1
    assert TASK.score(example, "The cat is red")["correct"] == 0


def test_steps_are_scored_in_order_and_as_sets():
    swapped = "\n".join([GOLD[1], GOLD[0], *GOLD[2:]])
    assert TASK.score(DAN, swapped) == {"correct": 1, "steps_in_order": 0, "steps_as_set": 1}
    assert TASK.diagnose(DAN, swapped) == []


@pytest.mark.parametrize(
    ("draft", "flaws"),
    [
        ("Dan is person\nDan is small\nDan is fast", [Flaw("missing_implicit_knowledge", 0)]),
        ("tiny is small\nDan is person\nDan is fast", [Flaw("missing_link", 2)]),
        ("tiny is small\nDan is person\nDan is small\nDan is sad", [Flaw("logically_invalid", 3)]),
        ("tiny is small\nDan is person\nDan is small\nDan is fast and shiny", [Flaw("logically_invalid", 3)]),
        ("cool is old\n" + DAN.steps, [Flaw("logically_invalid", 0)]),
        ("cool is cold\n" + DAN.steps, []),
        ("I would rather not.", [Flaw(UNREADABLE)]),
        ("", [Flaw(UNREADABLE)]),
    ],
)
def test_diagnosis(draft, flaws):
    assert TASK.diagnose(DAN, draft) == TASK.check(DAN.problem, draft) == flaws


@pytest.mark.parametrize(
    ("beginning", "flaws"),
    [
        ("Dan is person", []),
        ("Dan is small\nDan is fast", []),
        ("Dan is person\nDan is old", [Flaw("logically_invalid", 1)]),
    ],
)
def test_a_beginning_is_faulted_only_for_a_false_step(beginning, flaws):
    assert TASK.check_draft(DAN.problem, Draft(beginning, unfinished=True)) == flaws


def test_a_renamed_puzzle_has_the_same_logic_in_other_words():
    for before in (parse(example.problem.question) for example in islice(TASK.generate(0), 100)):
        after = parse(renamed(before, Random(0)))
        assert before.rules != after.rules
        assert len(fired(before)) == len(fired(after))


def test_varied_puzzles_fire_two_rules_more_often():
    rng, examples = Random(0), list(islice(TASK.generate(0), 200))
    varied = [Augmentation.of(TASK).vary(example, rng) for example in examples]
    before, after = (sum(len(fired(parse(e.problem.question))) > 1 for e in some) for some in (examples, varied))
    assert after > 2 * before > 0
    assert not any(map(TASK.defect, varied))


def test_words_that_the_vocabulary_lacks_are_not_renamed():
    example = TASK.read(0, {"question": "If Zed is shiny, then Zed is loud. Zed is shiny."})
    assert Augmentation.of(TASK).vary(example, Random(0)).answer == "Zed is loud"


def test_a_revision_drops_the_refuted_step():
    flaws = [Flaw("logically_invalid", 1)]
    assert Repair.of(TASK).follows(DAN.problem, "Dan is old\nDan is sad", flaws, DAN.steps)
    assert not Repair.of(TASK).follows(DAN.problem, "Dan is old\nDan is sad", flaws, "Dan is sad")


def test_a_question_beyond_the_solver_passes_through_and_is_judged_by_its_answer():
    question = "If a bird is red, then the bird is loud. The robin is red."
    example = TASK.read(0, {"question": question, "answer": "The robin is loud."})
    assert Notation.of(TASK).source(example.problem) == question
    assert TASK.diagnose(example, "1. A robin is a bird.\n**Conclusion:** the robin is loud.") == []
    assert TASK.diagnose(example, "Nothing") == [Flaw("logically_invalid", 0)]
    assert "cannot read" in TASK.defect(example)


def test_the_files_answer_outranks_the_solver():
    example = TASK.read(0, {"question": DAN.problem.question, "answer": "Dan is sad"})
    assert "its answer is Dan is sad" in TASK.defect(example)
    assert TASK.diagnose(example, "Dan is sad") == []


def test_the_shots_pass_the_checker():
    assert [TASK.check(Problem(0, question), reply) for question, reply in TASK.shots] == [[]] * len(TASK.shots)


def test_generated_problems_are_seeded_and_varied():
    examples = list(islice(TASK.generate(1), 400))
    assert examples[:5] == list(islice(TASK.generate(1), 5)) != list(islice(TASK.generate(2), 5))
    assert [name for name, _ in Counter(e.problem.id.split("-")[0] for e in examples).most_common(1)] == ["hard"]
    assert 0.1 < sum(example.answer == "Nothing" for example in examples) / 400 < 0.35
    assert sum(" and " in example.answer for example in examples) > 10
    for example in islice(TASK.generate(1, simple=True), 50):
        assert not {"person", "animal", "plant"} & set(example.problem.question.split())


@pytest.mark.parametrize("task", [Snlr(), Snlr("paper")], ids=["compact", "paper"])
@pytest.mark.slow
def test_every_perturbation_is_wrong_and_survives_the_notation(task):
    kinds = Counter()
    for example in islice(task.generate(3), 100):
        problem, gold = example.problem, task.steps(example.problem, example.steps)
        assert task.defect(example) is None
        assert (
            task.diagnose(example, Notation.of(task).decode(problem, Notation.of(task).encode(problem, example.steps)))
            == []
        )
        sampled = flawed_drafts(example.steps, task.rules(example), lambda d, e=example: task.diagnose(e, d), Random(0))
        for draft, flaws in islice(sampled, 5):
            steps = task.steps(problem, draft)
            assert not task.score(example, draft)["steps_in_order"]
            for flaw in flaws:
                kinds[flaw.kind] += 1
                if flaw.kind == "logically_invalid":
                    assert steps[flaw.step] not in (gold[-1:] if flaw.step == len(steps) - 1 else gold)
                else:
                    assert set(gold) - set(steps) and flaw.step < len(steps)
            again = Notation.of(task).decode(problem, Notation.of(task).encode(problem, draft))
            assert (task.steps(problem, again), task.answer(problem, again)) == (steps, task.answer(problem, draft))
            assert tuple(task.diagnose(example, again)) == flaws
    assert kinds.keys() == task.kinds.keys()


@pytest.mark.parametrize("split", ["train", "val", "test"])
@pytest.mark.slow
def test_the_solver_gives_every_published_conclusion(shared, split):
    data = (shared / "snlr" / f"srn_{split}.json").read_bytes()
    assert hashlib.sha256(data).hexdigest() == TASK.published[f"snlr:{split}"].sha256
    for row in json.loads(data):
        assert TASK.read(0, {"rules": row["rules"], "fact": row["fact"]}).answer == row["consequents"]


@pytest.mark.parametrize("name", ["srn_train.json", "easy_train.json"])
@pytest.mark.slow
def test_published_rows_with_and_without_explanations(shared, name):
    examples = [TASK.read(0, row) for row in json.loads((shared / "snlr" / name).read_text())]
    scores = [TASK.score(example, example.steps) for example in examples]
    assert all(score["correct"] for score in scores)
    if name == "srn_train.json":
        assert sum(score["published_steps_in_order"] for score in scores) >= 980
    else:
        assert "published_steps_in_order" not in scores[0]


@pytest.mark.parametrize(
    ("draft", "flaws"),
    [
        ("tiny is small\nDan is person\nDan is small\nDan is fast", []),
        ("Dan is person\nDan is small\nDan is fast", [("missing_implicit_knowledge", 0)]),
        ("Dan is person\ntiny is small\nDan is small\nDan is fast", [("missing_implicit_knowledge", 0)]),
        ("tiny is small\nDan is person\nDan is small\nDan is red", [("logically_invalid", 3)]),
    ],
)
def test_a_draft_is_contrasted_with_a_candidate_step_by_step(draft, flaws):
    task = load_task("snlr")
    problem = task.read_question(0, {"question": "If a person is small or red, then the person is fast. Dan is tiny."})
    found = Repair.of(task).contrast(problem, draft, "tiny is small\nDan is person\nDan is small\nDan is fast")
    assert [(flaw.kind, flaw.step) for flaw in found] == flaws


@pytest.mark.slow
def test_a_run_refuses_a_puzzle_outside_the_format_and_shows_the_form(tiny, tmp_path):
    run = train("snlr_cpu", tmp_path / "run", **tiny, train=None, dev=None, generated_share=1, judge="steps")
    question = "All men are mortal. Socrates is a man. Is he mortal?"
    trace = Refiner(run).solve(question)
    assert (trace.answer, trace.unsure) == (None, True) and "If a person is small" in trace.notes[0]
    assert Refiner(run).score(question, "Answer: is").verdict == "abstain"
    own = Refiner(run, generator="trained-critic", critic="none").solve(question)
    assert own.answer is None and "If a person is small" in own.notes[0]


@pytest.mark.parametrize(
    ("gold", "draft"), [("Dan is not fast", "So Dan is not fast."), ("Nothing", "Therefore, nothing follows.")]
)
def test_a_conclusion_outside_the_format_may_be_worded_as_people_do(gold, draft):
    task = load_task("snlr")
    example = task.read(0, {"question": "If Dan is small, then he is not fast. Dan is small.", "answer": gold})
    assert task.score(example, draft)["correct"] and not task.diagnose(example, draft)


def test_checks_have_nothing_to_say_on_a_puzzle_that_the_solver_cannot_read():
    assert TASK.can_check(DAN.problem, DAN.steps)
    assert not TASK.can_check(Problem(0, "No cat barks, and Rex barks. What follows?"), "Rex is a cat")
