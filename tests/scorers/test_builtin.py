import json
import subprocess
import sys
from random import Random

import numpy as np
import pytest
from safetensors.numpy import save_file

from refiner import InputError, Refiner
from refiner.scorers.builtin import WEIGHTS, BuiltinScorer, builtin_network, solver
from refiner.scorers.builtin.network import Network
from refiner.scorers.builtin.scorer import MOST_STEPS
from refiner.tasks import load_task
from refiner.types import Draft, Problem, Trace

PENS = "A shop has 6 boxes of 8 pens. It sells 15 pens. How many pens are left?"
RIGHT = "The shop has 6 * 8 = 48 pens. After the sale, 48 - 15 = 33 pens are left. The answer is 33."
WORDY = r"""To find how many pens are left, we go step by step.

1. **Count the pens.** There are 6 boxes, and each holds 8 pens:
\[ \text{Total} = 6 \times 8 = 48 \text{ pens} \]

2. **Take away the 15 that are sold:**
\[ 48 - 15 = 33 \]

So the shop has \(\boxed{33}\) pens left."""
SHORT = "The shop has 6 * 8 = 48 pens. The answer is 48."


@pytest.fixture(params=["math", "gsm8k", "mwp"])
def critic(request):
    return Refiner(task=request.param, critic="builtin")


@pytest.mark.parametrize("draft", [RIGHT, WORDY, "6*8=48\n48-15=33\n#### 33"])
def test_a_right_draft_is_accepted_in_any_style(critic, draft):
    feedback = critic.score(PENS, draft)
    assert (feedback.verdict, feedback.text, feedback.flaws) == ("accept", "", ())
    assert feedback.p_wrong < 0.3


@pytest.mark.parametrize(
    ("draft", "words"),
    [
        (SHORT, 'No calculation seems to use the 15 in "It sells 15 pens"'),
        ("It has 6 * 8 = 48 pens. Then 15 - 8 = 7 are left. The answer is 7.", "Nothing seems to use the 48 of step 1"),
        ("It has 6 * 8 = 48 pens. Then 48 - 19 = 29 are left. The answer is 29.", "not clear where the 19 of step 2"),
        ("It has 6 * 8 = 48 pens. Then 15 - 48 = -33 are left. The answer is -33.", "can be negative, as -33 is"),
        ("I do not know.", "No answer can be read"),
    ],
)
def test_a_wrong_draft_is_sent_back_with_words_to_act_on(critic, draft, words):
    feedback = critic.score(PENS, draft)
    assert feedback.verdict == "revise" and words in feedback.text
    assert all(flaw.kind in {*critic.task.kinds, "unreadable"} for flaw in feedback.flaws)
    problem = critic.solve({"question": PENS, "completion": draft}).problem
    assert critic.task.explain(problem, draft, feedback) == feedback.text


def test_only_a_miscalculation_is_proof(critic):
    slip, doubt = critic.score(PENS, ["It has 6 * 8 = 46 pens. Then 46 - 15 = 31 are left. The answer is 31.", SHORT])
    assert (slip.verdict, slip.doubt, doubt.verdict, doubt.doubt) == ("revise", False, "revise", True)
    assert slip.p_wrong > 0.95


def test_an_amount_of_money_is_not_blamed_for_its_cents():
    question = "A chair costs $85 and is 12% off. How much does it cost now?"
    feedback = Refiner(threshold=0).score(question, "85 * 0.12 = 10.2. Then 85 - 10.2 = 74.8. The answer is 74.8.")
    assert feedback.text.startswith("If there is a mistake")


@pytest.mark.parametrize(
    "question",
    [
        "Hi! How are you today?",
        "Give me 3 facts about the 7 seas.",
        "Our club grew from 5 to 12 people this year. Please write a thank-you note.",
        "Ana tiene 12 manzanas y regala 5. ¿Cuántas le quedan?",
        "小明有12个苹果。他吃了5个。还剩几个?",
        r"Let $f(x) = x^2 - 12x + 5$. Find the sum of the roots of $f$.",
        "def f(n):\n    return n - 5\nassert f(12) == ??",
        "How many minutes are there in 12 hours?",
        " ".join([PENS] * 30),
    ],
)
def test_it_abstains_outside_its_domain_and_knows_so_from_the_question(question):
    feedback = Refiner().score(question, "12 - 5 = 7. The answer is 7.")
    assert (feedback.verdict, feedback.p_wrong) == ("abstain", None)
    assert not BuiltinScorer(load_task("math")).covers(Problem(0, question))


@pytest.mark.parametrize("prompt", ["{}", "Q: {}\nA:", r"{} Think step by step, and put the answer in \boxed{{}}."])
def test_it_covers_a_word_problem_in_a_prompt(prompt):
    assert BuiltinScorer(load_task("math")).covers(Problem(0, prompt.format(PENS)))


@pytest.mark.parametrize(
    ("draft", "reason"),
    [
        ("33", "finds none"),
        ("Pens are blue, so the answer is 33.", "finds none"),
        (r"It has 6 * 8 = 48 pens, so \boxed{x+1}", "a plain number"),
        ("It has 6 * 2^3 = 48 pens. Then 48 - 15 = 33. The answer is 33.", "not powers"),
        ("6 * 8 = 48.\n" * MOST_STEPS + "Answer: 48", "reads no working of"),
        ("It has 48 pens " * 1400 + "Answer: 48", "reads no working of"),
        ("<think>6 * 8 = 46. No, 6 * 8 = 48. 48 - 15 = 33.</think>33", "stands by"),
        ("6 * 8 = 46. Wait, that is wrong: 6 * 8 = 48. Then 48 - 15 = 33. The answer is 33.", "stands by"),
        ("After it sells 15 pens, the answer is 33.", "finds none"),
    ],
    ids=lambda text: text[:20],
)
def test_it_abstains_on_a_draft_that_it_cannot_follow(draft, reason):
    feedback = Refiner().score(PENS, draft)
    assert feedback.verdict == "abstain" and reason in feedback.text


def test_it_reads_the_thinking_behind_a_bare_answer():
    thoughts = [
        "<think>6 * 8 = 48 pens. 48 - 15 = 33.</think>Selling 15 leaves **33**.",
        "<think>6 * 8 = 48 pens.</think>48",
    ]
    assert [feedback.verdict for feedback in Refiner().score(PENS, thoughts)] == ["accept", "revise"]


def test_step_scores_match_the_steps_and_point_at_the_flaw(critic):
    draft = "There are 6 boxes. It has 6 * 8 = 48 pens. Then 48 - 15 = 35 are left. The answer is 35."
    [turn] = critic.solve({"question": PENS, "completion": draft}).turns
    scores = turn.feedback.step_scores
    assert len(scores) == len(turn.steps) and sum(scores) == pytest.approx(turn.feedback.p_wrong)
    assert "48 - 15" in turn.steps[int(np.argmax(scores))]


def traced(task, *drafts, question=PENS):
    problem = Problem(0, question)
    return [Trace(problem, [task.read_draft(problem, draft)]) for draft in drafts]


def test_a_beginning_is_judged_by_the_steps_that_it_has(critic):
    texts = "", "Let us count the pens.", "It has 6 * 8 = 48 pens.", "It has 6 + 15 = 21 pens.", WORDY.split("2.")[0]
    traces = traced(critic.task, *(Draft(text, unfinished=True) for text in texts), SHORT)
    evidence = BuiltinScorer(critic.task).score(traces)
    empty, silent, right, wrong, wordy, stopped = (found.features["builtin"] for found in evidence)
    assert max(empty, silent, right, wordy) < 0 < min(wrong, stopped)
    assert [len(found.step_shares) for found in evidence] == [len(trace.turns[0].steps) for trace in traces]


def test_a_draft_that_stops_short_is_flawed_where_it_concludes():
    feedback = Refiner().score(PENS, "It has 6 * 8 = 48 pens. So the shop is left with 48 pens. The answer is 48.")
    assert np.argmax(feedback.step_scores) == 1


def test_a_beginning_is_not_told_of_what_it_has_yet_to_do():
    task = load_task("math")
    traces = traced(task, Draft("It has 6 - 8 = -2 pens.", unfinished=True))
    [explained] = BuiltinScorer(task).explain(traces, BuiltinScorer(task).score(traces))
    assert explained.text == 'If there is a mistake, the first is most likely in step 1, "It has 6 - 8 = -2 pens".'


def test_it_reads_the_notation_of_a_trained_generator():
    right, wrong = Refiner(task="mwp", critic="builtin").score(
        PENS, ["#0: multiply(number0, number1) | #1: subtract(#0, number2)", "#0: divide(number0, number1)"]
    )
    assert (right.verdict, wrong.verdict) == ("accept", "revise")


def test_a_score_does_not_depend_on_its_batch(critic):
    drafts = [RIGHT, "no idea", SHORT, WORDY] * 40
    alone = [critic.score(PENS, draft).p_wrong for draft in drafts[:4]]
    assert [feedback.p_wrong for feedback in critic.score(PENS, drafts)] == pytest.approx(alone * 40, abs=1e-4)


def test_the_threshold_decides_the_verdict():
    assert Refiner(task="gsm8k", critic="builtin", threshold=0).score(PENS, RIGHT).verdict == "revise"
    assert Refiner(task="gsm8k", critic="builtin", threshold=1).score(PENS, SHORT).verdict == "accept"


@pytest.mark.slow
def test_no_text_breaks_it(critic):
    rng = Random(0)
    pieces = [*"+-*/=()%$.,:x\n", "0", "1/0", "6", "8", "15", "2.5", "9" * 25, "half", "of", "twenty", "٣", "²", "1e99"]

    def noise():
        return " ".join(rng.choices(pieces, k=rng.randrange(1, 30)))

    questions = [rng.choice([PENS, f"{noise()}. {PENS}"]) for _ in range(150)]
    drafts = [f"{noise()}\nThe answer is {rng.choice(['6', '0', '-2.5', '9' * 25])}." for _ in questions]
    traces = [
        trace
        for question, draft in zip(questions, drafts, strict=True)
        for trace in traced(critic.task, draft, Draft(draft.partition("\n")[0], unfinished=True), question=question)
    ]
    scorer = BuiltinScorer(critic.task)
    judged = [found for found in scorer.explain(traces, scorer.score(traces)) if found.features]
    assert len(judged) > 100 and all(np.isfinite(found.features["builtin"]) for found in judged)
    assert all(sum(found.step_shares) == pytest.approx(1) for found in judged if found.step_shares)


def test_it_abstains_on_another_task():
    task, problem = load_task("snlr"), Problem(0, PENS)
    [evidence] = BuiltinScorer(task).score([Trace(problem, [task.read_draft(problem, RIGHT)])])
    assert not evidence.features and "not the task snlr" in evidence.abstained


@pytest.mark.slow
def test_it_needs_no_torch():
    code = f"import sys, refiner; refiner.Refiner(critic='builtin').score({PENS!r}, {RIGHT!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "refiner.scorers.builtin" in loaded and not {"torch", "transformers", "sklearn"} & set(loaded)


def test_the_weights_are_small_and_survive_saving(tmp_path):
    assert WEIGHTS.stat().st_size < 1_500_000
    builtin_network().save(tmp_path / "copy")
    copy = Network.load(tmp_path / "copy")
    assert copy.vocabulary.words == builtin_network().vocabulary.words
    assert all(np.allclose(copy.weights[name], table) for name, table in builtin_network().weights.items())


def test_damaged_or_later_weights_are_refused(tmp_path):
    (tmp_path / "cut").write_bytes(WEIGHTS.read_bytes()[:5000])
    with pytest.raises(InputError, match="is not a verifier's weights"):
        Network.load(tmp_path / "cut")
    save_file({}, tmp_path / "later", {"refiner": json.dumps({"format": 99})})
    with pytest.raises(InputError, match="later release"):
        Network.load(tmp_path / "later")


def stored(path, format, width, word_width, **more):
    """Random weights, as a fitted run of an earlier release stored its own."""
    layers = {"words": (6, word_width), "value": (97 + 5 * word_width, width), "passage": (52 + 2 * word_width, width)}
    layers |= {"draft": (6 * width + 1, width), "wrong": (width + 1, 1), "sound": (width + 1, 1)}
    layers |= {"step": (3 * width + 1, width // 2), "first_flaw": (width // 2 + 1, 1), "correction": (7 * width, 1)}
    for turn in range(3):
        layers |= {f"value{turn}": (6 * width + 1, width), f"passage{turn}": (5 * width + 1, width)}
    rng, sizes = np.random.default_rng(0), sorted((layers | more).items())
    weights = {name: np.float32(rng.normal(size=size) * size[0] ** -0.5) for name, size in sizes}
    save_file(weights, path, {"refiner": json.dumps({"format": format, "words": "pen left the"})})
    return Network.load(path)


@pytest.mark.parametrize(
    ("layout", "more", "scores"),
    [((1, 64, 20), {}, [-0.1524, -0.2906]), ((2, 96, 32), solver.shapes(6) | {"wrong": (195, 1)}, [0.8684, 0.6643])],
    ids=["format 1", "format 2"],
)
def test_earlier_weights_give_the_scores_that_they_gave(tmp_path, layout, more, scores):
    task = load_task("gsm8k")
    scorer = BuiltinScorer(task, stored(tmp_path / "old", *layout, **more))
    drafts = RIGHT, SHORT, Draft("The shop has 6 * 8 = 48 pens.", unfinished=True)
    *judged, begun = scorer.score(traced(task, *drafts))
    assert [found.features["builtin"] for found in judged] == pytest.approx(scores, abs=1e-4)
    assert "run `refiner fit` again" in begun.abstained
    assert not scorer.covers(Problem(0, "Write 3 haiku about the 4 seasons."))
