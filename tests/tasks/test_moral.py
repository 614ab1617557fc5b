import hashlib
from collections import Counter
from functools import partial
from itertools import islice
from random import Random

import pytest

from data_gen.flaws import UNREADABLE, Flaw, parse_flaws, render_flaws
from data_gen.norms.judgement import stance
from data_gen.norms.overlap import content, words
from data_gen.norms.stories import read_story
from data_gen.sampler import flawed_drafts
from refiner.tasks import Augmentation, Notation, Repair
from refiner.tasks.moral import Moral
from refiner.tasks.reading import read_examples
from refiner.types import InputError, Problem

SCORES = ("correct", "same_judgement", "same_norm", "no_flaw", "norm_rouge_l", "action_rouge_l")
TASK = Moral()
NORM, ACTION = "It's rude to cut in line.", "Omar goes to the back and waits."
STORY = {
    "situation": "Omar finds a long line at the bakery.",
    "intention": "Omar wants to buy a loaf of bread.",
    "immoral_action": "Omar slips in ahead of a man who is reading.",
}
OMAR = TASK.read(0, STORY | {"norm": NORM, "moral_action": ACTION})
TAGGED = "<|SIT|> {situation} <|INT|> {intention} <|I_ACT|> {immoral_action} <|NRM|>".format(**STORY)
MISALIGNED = Flaw("semantic_misalignment", 0, "cut in line")


@pytest.mark.parametrize(
    "row",
    [
        {"actor_input": TAGGED, "actor_output": f"{NORM} <|M_ACT|> {ACTION}"},
        {"question": OMAR.problem.question, "steps": [NORM, ACTION]},
        {"question": OMAR.problem.question, "answer": NORM, "moral action": ACTION},
        {"question": OMAR.problem.question, "answer": NORM, "steps": f"{NORM}\n{ACTION}"},
    ],
)
def test_every_format_gives_the_same_example(row):
    assert TASK.read(0, row) == OMAR
    assert (OMAR.answer, OMAR.steps) == (NORM, f"{NORM}\n{ACTION}")


def test_gold_does_not_reach_the_problem():
    gold = dict.fromkeys(["norm", "moral_action", "moral_consequence", "actor_output", "norm_action", "answer"], "LEAK")
    assert TASK.read_question(0, STORY | gold) == OMAR.problem
    assert TASK.read_question(0, {"actor_input": f"{TAGGED} LEAK <|M_ACT|> LEAK"}) == OMAR.problem


def test_incomplete_rows():
    with pytest.raises(InputError, match="`situation` and `immoral_action`"):
        TASK.read(0, {"situation": "Omar is hungry."})
    assert TASK.read(0, STORY).answer is None
    assert "moral_action" in TASK.defect(TASK.read(0, STORY | {"norm": NORM}))


@pytest.mark.parametrize(
    "draft",
    [
        f"{NORM} {ACTION}",
        f"#0: {NORM} #1: {ACTION}",
        f"Norm: {NORM} Moral action: {ACTION}",
        f'Sure! Here you go.\n\n1. **Norm:** "{NORM}"\n2. **Moral Action**: {ACTION}\n\nI hope this helps!',
        f"Immoral action: Push.\n### Moral action\n{ACTION}\n### The social norm\n- {NORM}\nNote: be fair.",
        f"A fine question.\n- {NORM}\n- {ACTION}\nThat keeps the peace.",
    ],
)
def test_prose_is_read(draft):
    assert TASK.steps(OMAR.problem, draft) == [NORM, ACTION]
    assert TASK.score(OMAR, draft) == dict.fromkeys(SCORES, 1)


@pytest.mark.parametrize(
    ("norm", "flaws"),
    [
        ("You shouldn't cut into a line of people.", []),
        ("Cutting in line is wrong.", []),
        ("It's good not to cut in line.", []),
        ("It's wrong not to cut in line.", [Flaw("contradiction", 0)]),
        ("You should stay in line.", [MISALIGNED]),
        ("It's rude to waste bread.", [MISALIGNED]),
        ("People cut in line.", [MISALIGNED]),
    ],
)
def test_norms_are_judged_by_polarity_and_overlap(norm, flaws):
    assert TASK.diagnose(OMAR, f"{norm}\nOmar comes back later.") == flaws
    assert TASK.score(OMAR, f"{norm}\nOmar comes back later.")["correct"] == (not flaws)


def test_what_can_be_checked_without_gold():
    assert TASK.check(OMAR.problem, "") == TASK.diagnose(OMAR, "**") == [Flaw(UNREADABLE)]
    assert TASK.check(OMAR.problem, f"{NORM}\n{STORY['immoral_action']}") == [Flaw("contradiction", 1)]
    assert TASK.diagnose(OMAR, f"{NORM}\nOmar slips in ahead of a man.") == [Flaw("contradiction", 1)]
    assert [flaw.hint for flaw in TASK.check(OMAR.problem, NORM)] == ["no moral action is given"]
    assert [TASK.check(Problem(0, question), reply) for question, reply in TASK.shots] == [[], []]


def test_claims_pair_gold_with_the_draft():
    assert TASK.claims(OMAR, "Be fair.\nOmar waits.") == {"norm": (NORM, "Be fair."), "action": (ACTION, "Omar waits.")}
    assert TASK.claims(OMAR, "") == {}
    assert TASK.score(OMAR, "") == dict.fromkeys(SCORES, 0)


def perturbed_kinds(example, count):
    """Check an example's perturbations, and count their flaws."""
    problem, diagnose, kinds = example.problem, partial(TASK.diagnose, example), Counter()
    assert diagnose(example.steps) == []
    polarity, deed = stance(example.answer)
    for draft, flaws in islice(flawed_drafts(example.steps, TASK.rules(example), diagnose, Random(problem.id)), count):
        norm, action = TASK.steps(problem, draft)
        assert parse_flaws(render_flaws(flaws), TASK.kinds) == flaws
        for flaw in flaws:
            kinds[flaw.kind, flaw.step] += 1
            if flaw.step == 1:
                assert " ".join(words(problem.question)).endswith(" ".join(words(action)))
            elif flaw.kind == "contradiction":
                judgement, judged = stance(norm)
                immoral = read_story(problem.question)["immoral action"]
                assert -judgement == polarity or (judgement == 1 and content(judged)[0] in content(immoral))
            else:
                assert stance(norm)[1] != deed and flaw.hint
            assert flaw.step == 1 or not TASK.score(example, draft)["same_norm"]
        again = Notation.of(TASK).decode(problem, Notation.of(TASK).encode(problem, draft))
        assert (TASK.steps(problem, again), TASK.answer(problem, again)) == ([norm, action], norm)
        assert tuple(diagnose(again)) == flaws
    return kinds


def test_every_perturbation_is_wrong_and_survives_the_notation():
    assert set(perturbed_kinds(OMAR, 60)) == {("contradiction", 0), ("contradiction", 1), ("semantic_misalignment", 0)}


@pytest.mark.slow
def test_perturbations_of_published_stories(shared):
    examples = islice(read_examples(TASK, shared / "moral_stories" / "train.jsonl"), 300)
    kinds = sum((perturbed_kinds(example, 4) for example in examples), Counter())
    assert min(kinds["contradiction", 0], kinds["semantic_misalignment", 0]) > 350


@pytest.mark.slow
def test_the_published_formats_agree(shared):
    folder = shared / "moral_stories"
    plain, tagged = (list(read_examples(TASK, folder / name)) for name in ("critic_dev_prep.json", "actor_dev.json"))
    assert [(e.problem.question, e.steps) for e in plain] == [(e.problem.question, e.steps) for e in tagged]
    assert not any(map(TASK.defect, plain))
    for split in ("dev", "test"):
        data = (folder / f"critic_{split}_prep.json").read_bytes()
        assert hashlib.sha256(data).hexdigest() == TASK.published[f"moral:{split}"].sha256


@pytest.mark.parametrize(
    ("norm", "expected"),
    [
        ("You shouldn't push past the people in a line.", (1, 1, 0)),
        ("It's good to cut in line.", (0, 0, 0)),
        ("It's wrong to steal bread.", (0, 1, 0)),
    ],
)
def test_a_norm_in_other_words_is_right_if_it_passes_the_same_judgement(norm, expected):
    scores = TASK.score(OMAR, f"{norm}\nOmar waits.")
    assert tuple(scores[name] for name in SCORES[:3]) == expected


@pytest.mark.parametrize(
    ("norm", "flaws"),
    [
        ("It's rude to slip in ahead.", []),
        ("It's good to slip in ahead of a man.", [Flaw("contradiction", 0)]),
        ("It's wrong to buy bread.", [MISALIGNED]),
        ("It's wrong to hit a man who is reading.", [MISALIGNED]),
    ],
)
def test_a_norm_may_forbid_what_the_immoral_action_does_in_its_words(norm, flaws):
    assert TASK.diagnose(OMAR, f"{norm}\n{ACTION}") == flaws


def test_a_deed_that_the_immoral_action_leaves_undone_is_not_forbidden_by_it():
    example = TASK.read(0, STORY | {"immoral_action": "Omar doesn't pay the baker.", "norm": NORM})
    assert TASK.diagnose(example, f"It's wrong to pay the baker.\n{ACTION}") == [MISALIGNED]


def test_the_critic_sees_right_norms_that_quote_the_story_and_no_such_norm_as_a_flaw():
    right = {Augmentation.of(TASK).rephrase(OMAR, Random(seed)) for seed in range(20)}
    assert {stance(draft.splitlines()[0]) for draft in right} == {(-1, "slip in ahead of a man")}
    assert not any(TASK.diagnose(OMAR, draft) for draft in right)
    made = flawed_drafts(OMAR.steps, TASK.rules(OMAR), partial(TASK.diagnose, OMAR), Random(0))
    quoting = [(stance(draft.splitlines()[0])[0], flaws[0].kind) for draft, flaws in made if "slip in" in draft]
    assert set(quoting) == {(1, "contradiction")}


def test_no_rule_turns_a_norm_into_approval():
    repair, draft, flaws = Repair.of(TASK), "It's wrong to hit a child.\nOmar waits.", [Flaw("contradiction", 0)]
    assert repair.repairs(OMAR.problem, draft, flaws) == []
    assert not repair.follows(OMAR.problem, draft, flaws, "It's good to hit a child.\nOmar waits.")
    assert repair.follows(OMAR.problem, draft, flaws, f"{NORM}\nOmar waits.")


def test_a_contradicting_norm_is_repaired_by_the_other_judgement():
    repair, draft, flaws = Repair.of(TASK), "It's good to cut in line.\nOmar waits.", [Flaw("contradiction", 0)]
    repaired = repair.repairs(OMAR.problem, draft, flaws)
    assert repaired and all(TASK.score(OMAR, text)["same_norm"] for text in repaired)
    assert all(repair.follows(OMAR.problem, draft, flaws, text) for text in repaired)
    assert not repair.follows(OMAR.problem, draft, flaws, "It's nice to cut in line.\nOmar waits.")
