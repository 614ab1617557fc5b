from benchmarks.refaug import with_real_alternatives
from refiner.tasks import load_task

QUESTION = "Ida fills 7 jars with 9 plums each and 3 jars with 9 plums each. How many plums does she use?"
GOLD = "She has 7+3=<<7+3=10>>10 jars.\nShe uses 10*9=<<10*9=90>>90 plums.\n#### 90"
SAME = "There are 7 + 3 = 10 jars. That is 10 * 9 = 90 plums. The answer is 90."
OTHER = "First 7 * 9 = 63 plums. Then 3 * 9 = 27 plums. In all 63 + 27 = 90. The answer is 90."


def test_an_alternative_is_a_right_draft_with_another_equation():
    task, solved = load_task("mwp"), [load_task("gsm8k").read(0, {"question": QUESTION, "answer": GOLD})]
    assert list(with_real_alternatives(task, solved, {QUESTION: [SAME]})) == []
    [(gold, other)] = with_real_alternatives(task, solved, {QUESTION: [SAME, OTHER]})
    assert [len(task.steps(gold.problem, steps)) for steps in (gold.steps, other)] == [2, 3]
    assert task.score(gold, other)["correct"]
