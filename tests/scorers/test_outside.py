"""The scorers that bring in a user's own evidence, as `--critic` names them."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refiner import Draft, InputError, Problem, Refiner, Trace, Turn
from refiner.scorers.rewards import reward_evidence

DRAFT = "It is a colour.\nThe answer is red."


def reviewed(critic, draft=None, **more):
    refiner = Refiner(task="exact", critic=critic, generator="none", turns=0, cache=False, **more)
    [trace] = refiner.refine([Trace(Problem(0, "Which?"), recorded=(draft or Draft(DRAFT),))])
    return trace.turns[0].feedback, trace.cost


@pytest.mark.parametrize("cell", [0.2, "0.2", [0.9, 0.2], "[0.9, 0.2]", [0.9, None, 0.2]])
def test_a_column_gives_the_chance_of_its_worst_step(cell):
    feedback, _ = reviewed("column:rm.steps", Draft(DRAFT, columns={"rm": {"steps": cell}}))
    assert feedback.p_wrong == pytest.approx(0.8) and feedback.doubt


@pytest.mark.parametrize("cell", [None, "", [], math.nan, "high", {"a": 1}, [[1]]])
def test_a_cell_with_no_score_is_no_evidence(cell):
    assert reviewed("column:s", Draft(DRAFT, columns={"s": cell}))[0].verdict == "abstain"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(-1e6, 1e6), min_size=2, max_size=2).filter(lambda pair: pair[0] + 1e-3 < pair[1]))
def test_rewards_on_any_scale_keep_their_order(pair):
    worse, better = (reward_evidence("r", reward, Turn("")).features["r"] for reward in pair)
    assert worse > better


def test_step_rewards_point_at_the_first_bad_step():
    shares = reward_evidence("r", [0.99, 0.1, 0.05], Turn("", steps=list("abc"))).step_shares
    assert sum(shares) == pytest.approx(1) and shares[1] > 0.85


def test_a_function_that_fails_leaves_the_other_scorers_to_decide(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("def red(question, draft):\n    return 0.9 / ('red' in draft)\ndef one(draft): pass\n")
    assert reviewed(f"{file}:red")[0].p_wrong == pytest.approx(0.1)
    feedback, _ = reviewed(f"{file}:red,column:s", Draft("The answer is tan.", columns={"s": 0.1}))
    assert feedback.p_wrong > 0.7 and "mine.py:red" not in feedback.evidence
    for name, message in (("one", "must take a question and a draft"), ("absent", "no function absent")):
        with pytest.raises(InputError, match=message):
            reviewed(f"{file}:{name}")


def completion(text, tokens):
    def entry(token, chance):
        return {"token": token, "logprob": math.log(chance)}

    content = [entry(*top[0]) | {"top_logprobs": [entry(*each) for each in top]} for top in tokens]
    return 200, {"choices": [{"message": {"content": text}, "logprobs": {"content": content}}]}


@pytest.mark.slow
def test_logprobs_are_asked_of_the_generator(mock):
    mock.respond = lambda body: completion(DRAFT, [[("a", 0.9)], [("b", 0.4)]] * body["logprobs"])
    refiner = Refiner(task="exact", generator="openai:m", critic="logprobs", base_url=mock.url, turns=0, cache=False)
    assert refiner.solve("Which?").p_wrong == pytest.approx(0.4)
    assert refiner.score("Which?", DRAFT).verdict == "abstain"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "p_wrong"),
    [
        (completion("Yes", [[("Yes", 0.5), ("No", 0.2), (" yes", 0.1), ("The", 0.1)]]), 0.25),
        (completion("**No**, no.", [[("**", 1)], [("No", 0.7)], [("no", 0.99)]]), 0.7),
        (completion("There is no slip, so: yes", [[(" no", 0.99)], [(" yes", 0.8), (" no", 0.2)]]), 0.2),
        ("<think>Yes?</think>No.", 0.9),
        ("Nobody knows.", None),
    ],
)
def test_a_judge_is_read_at_its_verdict_and_counted(mock, reply, p_wrong):
    mock.respond = lambda body: reply
    feedback, cost = reviewed("judge:openai:j", base_url=mock.url)
    assert feedback.p_wrong == pytest.approx(p_wrong) and cost.paid_critic_calls == 1
    assert DRAFT in mock.bodies[0]["messages"][-1]["content"]
