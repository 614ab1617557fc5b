import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from refiner import InputError, Problem
from refiner.reading import symbolic
from refiner.tasks import load_task
from refiner.tasks.columns import guess_task
from refiner.types import Draft

TASK = load_task("math")
PROBLEM = Problem(0, "Find it, in terms of $k$ if need be.")


@pytest.mark.parametrize(
    ("draft", "answer"),
    [
        (r"So $\boxed{\frac{3}{4}}$.", 0.75),
        (r"\boxed{x = 90^\circ}", 90),
        (r"So $\boxed{x^2+1}$.", "x^2+1"),
        (r"\boxed{\frac{\sqrt{2^{k+1}}}{3}}", r"\frac{\sqrt{2^{k+1}}}{3}"),
        ("2 + 2 = 4. The answer is 2k.", "2k"),
        (r"The answer is $3+4i$, since $i^2 = -1$.", "3+4i"),
        ("**Final answer:**\n\\[\n(5, \\infty)\n\\]", r"(5, \infty)"),
        (r"The roots are $\boxed{1}$ and $\boxed{-2}$.", "1 and -2"),
        (r"\boxed{-2,1}", "-2,1"),
        (r"\boxed{\begin{pmatrix} 1 \\ 0 \end{pmatrix}}", r"\begin{pmatrix} 1 \\ 0 \end{pmatrix}"),
        ("10 - 7 = 3, so the answer is Tuesday.", "Tuesday"),
        (r"With $r = 4$ it is \boxed{\text{E}}.", r"\text{E}"),
        (r"The side is 2. So the diagonal is $2\sqrt{2}$.", r"2\sqrt{2}"),
        ("The side is 2. So the area is 4π.", "4π"),
        ("The derivative is 3x^2 + 2.", "3x^2 + 2"),
        (r'{"answer": "\\sqrt{3}"}', r"\sqrt{3}"),
        (r"So when $a = 9$, the cube root of 8 is \(2\).", 2),
        (r"The side is 2, so the area is \(5\pi\) square units.", r"5\pi"),
        ("So the angle is π/6.", "π/6"),
        ("The answer is y² + 7.", "y² + 7"),
        ("Hence $t = -1$ or $t = 4$.", "-1, 4"),
        (r"\boxed{(a,b) = (5,6)}", "(a,b) = (5,6)"),
        ("Final answer:\n\n> 80", 80),
        (r"\boxed{\sqrt{5}}. Wait, no: it is $\sqrt{7}$.", r"\sqrt{7}"),
        ("#0: add(3, 4)", 7),
        ("It cannot be told.", None),
    ],
)
def test_an_answer_is_a_number_where_it_is_one_and_else_whole(draft, answer):
    assert TASK.answer(PROBLEM, draft) == answer


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gold", "stated", "correct"),
    [
        (r"3\sqrt{3}", r"\sqrt{27}", 1),
        (r"3\sqrt{3}", "3√3", 1),
        (r"\frac{\pi}{2}", "pi/2", 1),
        ("x^2-1", "(x-1)(x+1)", 1),
        ("-2,1", "1, -2", 1),
        (r"\frac13", r"0.\overline{3}", 1),
        (r"\frac13", r"\frac{\sqrt{4}}{6}", 1),
        ("y = 2x + 3", "3 + 2x", 1),
        (r"(2, \infty)", "x > 2", 1),
        (r"\text{(B)}", "B", 1),
        (r"\text{Evelyn}", "evelyn", 1),
        (r"3\pi", r"3\pi \approx 9.42", 1),
        ("9.42", r"3\pi \approx 9.42", 1),
        (r"\emptyset", r"\varnothing", 1),
        ("52_8", "52_{8}", 1),
        ("52_8", "52_6", 0),
        ("(1, 2)", "(2, 1)", 0),
        ("[1, 2)", "(1, 2)", 0),
        ("2x - y = 0", "0", 0),
        (r"\text{east}", r"\text{seat}", 0),
        ("4:00 pm", "4:00 am", 0),
        (r"5\pi", "5", 0),
    ],
)
def test_answers_are_compared_by_value_in_either_order(gold, stated, correct):
    example, draft = TASK.read(0, {"question": PROBLEM.question, "answer": gold}), rf"\boxed{{{stated}}}"
    assert TASK.score(example, draft) == {"correct": correct}
    assert TASK.same_answer(example.answer, TASK.answer(PROBLEM, draft)) == correct


@pytest.mark.slow
def test_a_runaway_comparison_ends_in_a_thread_and_the_next_one_works(monkeypatch):
    monkeypatch.setattr(symbolic, "SECONDS", 1.0)
    with ThreadPoolExecutor(2) as pool:
        assert not pool.submit(TASK.same_answer, "x + 9^{9^{9^{9^9}}}", "2x").result(60)
        monkeypatch.undo()
        assert pool.submit(TASK.same_answer, "x + x + 7", "2x + 7").result(60)


@pytest.mark.slow
def test_plain_numbers_start_no_process():
    script = (
        "import subprocess, refiner.tasks as tasks; subprocess.Popen = None; task = tasks.load_task('math');"
        "assert task.score(task.read(0, {'question': 'Half?', 'answer': '1/2'}), 'It is 0.5.')['correct']"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "row",
    [
        {"question": "Add 3 to 4.", "answer": "3 + 4 = <<3+4=7>>7\n#### 7"},
        {"question": "Add 3 to 4.", "answer": "7 (apples)"},
        {"body": "Add 3", "question": "to 4.", "equation": "( 3.0 + 4.0 )", "answer": 7.0},
        {"question": "Add number0 to number1 .", "numbers": "3 4", "equation": "+ number0 number1"},
        {"problem": "Add 3 to 4.", "solution": "We have $3 + 4 = \\boxed{7}$."},
        {"problem": "Add 3 to 4.", "solution": "It is $\\boxed{7}$.", "answer": "7"},
        {"question": "Add 3 to 4.", "answer": ["$7$"]},
    ],
)
def test_it_reads_the_files_of_word_problems_and_competitions(row):
    example = TASK.read(0, row)
    assert example.answer == 7
    assert "Add 3" in example.problem.question


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [(0.33, 1 / 3, True), (0.45, 5 / 11, True), (1 / 4, 20 / 81, False), (1 / 2, 50 / 101, False)],
)
def test_a_decimal_stands_only_for_a_simpler_fraction(first, second, same):
    assert TASK.same_answer(first, second) is TASK.same_answer(second, first) is same


@pytest.mark.parametrize(
    ("question", "gold", "answer", "right"),
    [
        ("What is the chance?", r"\frac{1}{2}", r"50\%", True),
        ("What is the chance?", "12.5%", "0.125", True),
        ("What is the chance?", "50", r"50\%", True),
        ("What is the chance?", "0.5", "50", False),
        ("What percentage is that?", "0.5", r"50\%", False),
        ("What is the chance?", "1/3", r"\frac{33}{100}", False),
        ("What is the chance?", "33/100", r"\frac{1}{3}", False),
        ("What is the chance?", "33/100", "0.33", True),
        ("What is the chance?", "1/3", r"\frac{1}{3} \approx 0.33", True),
    ],
)
def test_how_a_number_is_written_says_what_it_may_stand_for(question, gold, answer, right):
    example, draft = TASK.read(0, {"question": question, "answer": gold}), rf"It is $\boxed{{{answer}}}$."
    assert TASK.score(example, draft)["correct"] == right
    assert json.loads(json.dumps(found := TASK.answer(example.problem, draft))) == found


def test_the_question_says_what_a_comma_in_gold_means():
    questions = ("Solve x^2 = x + 6.", "What are the roots?", "How much is left?")
    assert [TASK.read(0, {"question": one, "answer": "-2,3"}).answer for one in questions] == ["-2,3", "-2,3", -2.3]
    with pytest.raises(InputError, match=r"ambiguous: write '-2, 3' for two numbers, or '-2\.3' for one"):
        TASK.read(0, {"question": "Solve it.", "answer": "-2,3"})


def test_a_typeset_step_keeps_its_formula_whole():
    steps = ["We have\n\\[\nx^2 = 4\n\n\\]", "So $x = \\boxed{2}$."]
    assert TASK.steps(PROBLEM, "\n\n".join(steps)) == steps


def test_thinking_is_kept_apart_from_the_reply():
    turn = TASK.read_draft(PROBLEM, Draft("<think>3 + 4 = 8? No.</think>\n7", reasoning="First."))
    assert (turn.text, turn.reasoning, turn.answer) == ("7", "First.\n\n3 + 4 = 8? No.", 7)
    unfinished = TASK.read_draft(PROBLEM, "<think>It is 7")
    assert (unfinished.cut_off, unfinished.answer) == (True, None)


@pytest.mark.parametrize(
    ("row", "name"),
    [
        ({"answer": r"\frac{\pi}{2}"}, "math"),
        ({"answer": 7}, "math"),
        ({"answer": "3 + 4 = 7\n#### 7"}, "gsm8k"),
        ({"answer": 1, "choices": ["a", "b"]}, "choice"),
        ({"answer": "B", "question": "Which? (A) up (B) down"}, "choice"),
        ({"answer": "[1, 2]"}, "exact"),
        ({"answer": "Lima"}, "exact"),
    ],
)
def test_gold_shows_its_task(row, name):
    assert guess_task([{"question": "Which?", **row}], None) == name
