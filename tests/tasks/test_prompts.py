import pytest

from refiner.tasks.base import Task
from refiner.tasks.prompts import Prompts
from refiner.types import Feedback, Flaw, InputError, Problem, Trace, Turn


class Sums(Task):
    instruction = "Add."
    shots = (("1 + 1", "one and one\n2"),)


def trace(*feedback):
    return Trace(Problem(0, "2 + 2"), [Turn(f"draft {index}", "5", review) for index, review in enumerate(feedback)])


def test_the_generator_sees_the_whole_history():
    history = trace(Feedback.of([Flaw("slip", 0)]), Feedback("revise", "Mind the {carry}."), Feedback("revise"))
    messages = Prompts(revise="Fix: {feedback}", try_again="Again.").for_generator(Sums(), history)
    assert [message.role for message in messages] == ["system", *["user", "assistant"] * 4, "user"]
    assert [message.content for message in messages] == [
        *("Add.", "1 + 1", "one and one\n2", "2 + 2"),
        *("draft 0", 'Fix: In "draft 0", slip.', "draft 1", "Fix: Mind the {carry}.", "draft 2", "Again."),
    ]


def test_the_critic_sees_both_verdicts_and_the_history():
    messages = Prompts(stop_score=9, critic_request="Well?").for_critic(
        Sums(), trace(Feedback("revise", "Too big.", p_wrong=0.8), None)
    )
    assert messages[2].content.endswith("Verdict: revise") and messages[4].content.endswith("Verdict: accept")
    assert [message.content for message in messages[5:]] == [
        "2 + 2\n\nAttempt:\ndraft 0\n\nWell?",
        "Too big.\nScore: 2/10\nVerdict: revise",
        "Revised attempt:\ndraft 1\n\nWell?",
    ]


def test_a_file_replaces_only_what_it_names(tmp_path):
    (path := tmp_path / "prompts.yaml").write_text("shots: [{question: 3 + 3, reply: 6}]\ncritic_shots: []")
    prompts = Prompts.from_yaml(path)
    assert [message.content for message in prompts.for_generator(Sums(), trace())] == ["Add.", "3 + 3", "6", "2 + 2"]
    assert len(prompts.for_critic(Sums(), trace(None))) == 2


@pytest.mark.parametrize(
    ("text", "cause"), [("shot: []", "shot"), ("revise: Again", "feedback"), ("stop_score: 11", "10")]
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "prompts.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"(?s)prompts\.yaml.*{cause}"):
        Prompts.from_yaml(path)
