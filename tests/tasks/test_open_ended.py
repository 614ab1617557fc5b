from pathlib import Path

import pytest

from refiner.tasks import load_task
from refiner.tasks.open_ended import Definition, OpenEnded
from refiner.tasks.prompts import Prompts
from refiner.types import Feedback, Flaw, InputError, Problem, Trace, Turn

EXAMPLES = Path(__file__).parents[2] / "examples"


def flaws(draft, question="", **checks):
    return OpenEnded(Definition(task="Write.", criteria=("Good.",), checks=checks)).check(Problem(0, question), draft)


@pytest.mark.parametrize("name", ["constrained_sentence", "rewrite", "code_readability"])
def test_an_example_passes_its_own_checks_and_briefs_the_critic(name):
    task = load_task(str(EXAMPLES / f"{name}.yaml"))
    assert task.shots and not any(task.check(Problem(0, question), reply) for question, reply in task.shots)
    briefing = Prompts().for_critic(task, Trace(task.problems[0], [Turn("text")]))[0].content
    assert all(criterion in briefing for criterion in task.criteria) and "Score" in briefing


def test_coverage_allows_inflections_but_not_parts_of_words():
    found = flaws("Napping, she carries baked cares home.", "nap, carry, bake, car, me", cover_input=True)
    assert found == [Flaw("missing_words", hint="car, me")]


def test_required_phrases_length_and_emptiness():
    assert flaws("It's ice cream time", required_words=["ice cream"], max_words=4) == []
    assert flaws("a b c", max_words=2) == [Flaw("too_long", hint="3, and the limit is 2")]
    assert flaws(" \n") == [Flaw("unreadable")]


def test_missing_words_are_asked_for_and_other_flaws_are_still_told():
    task, problem = load_task(str(EXAMPLES / "constrained_sentence.yaml")), Problem(0, "kettle, nap, sofa")

    def told(draft):
        return task.explain(problem, draft, Feedback.of(task.check(problem, draft)))

    assert told("A nap.") == 'Add the word "kettle" and the word "sofa" to it.'
    assert told("A kettle, a nap" + " z" * 27).startswith('Add the word "sofa" to it. In the solution, there are too')


def test_code_is_parsed_and_never_run(tmp_path):
    assert flaws(f"Here:\n```python\nopen({str(tmp_path / 'ran')!r}, 'w')\n```", python_syntax=True) == []
    assert not (tmp_path / "ran").exists()
    for broken in ("def f(:", "(" * 5000, "\0"):
        assert flaws(broken, python_syntax=True)[0].kind == "bad_syntax"


def test_a_file_without_criteria_is_refused(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("task: Write.")
    with pytest.raises(InputError, match=r"(?s)mine\.yaml.*criteria"):
        OpenEnded.from_yaml(path)
