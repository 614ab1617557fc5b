from pathlib import Path

import pytest

from refiner.critics.basic import FunctionCritic
from refiner.generators.prompted import PromptedGenerator
from refiner.loop import refine
from refiner.models import open_model
from refiner.tasks import load_task
from refiner.tasks.base import Task
from refiner.tasks.prompts import Prompts
from refiner.types import Completion, Feedback, Flaw, Problem, Stopped, Trace, Turn

TASK, PROBLEM = Task(), Problem(0, "2 + 2")


class Scripted:
    def __init__(self, *replies):
        self.replies = replies

    def complete(self, requests):
        self.requests = requests
        return self.replies


def test_a_function_critics_reason_reaches_the_next_prompt():
    generator = PromptedGenerator(TASK, open_model(lambda prompt: "4" if "One too many." in prompt else "5"))
    critic = FunctionCritic(TASK, lambda question, draft: draft == "4" or "One too many.")
    (trace,) = refine(TASK, [PROBLEM], generator, critic)
    assert (trace.answer, trace.stop_reason, len(trace.turns)) == ("4", "accepted", 2)


def test_samples_keep_their_indices_and_failures_their_places():
    replies = (
        Completion("a", False, 5, 1, ("note",), 0.5),
        OSError("lost"),
        Stopped("spent"),
        Completion("b", True, 5, 2),
    )
    model, traces = Scripted(*replies), [Trace(PROBLEM, context="first"), Trace(PROBLEM)]
    assert PromptedGenerator(TASK, model).sample(traces, [4, 7]) == [list(replies[:2]), list(replies[2:])]
    asked = [(request.sample, request.temperature, request.context) for request in model.requests]
    assert asked == [(4, 0.7, "first"), (7, 0.7, "first"), (4, 0.7, None), (7, 0.7, None)]
    assert [(trace.cost.output_tokens, trace.cost.dollars, trace.notes) for trace in traces] == [
        (1, 0.5, ["note"]),
        (2, None, []),
    ]


def test_a_restart_is_a_new_sample_that_sees_the_feedback_and_not_the_draft():
    model = Scripted(Completion("4"))
    generator = PromptedGenerator(TASK, model, Prompts(restart="Hint: {feedback}"))
    trace, asked = Trace(PROBLEM), []
    for words in ("One too many.", "", None):
        generator.propose([trace])
        asked += model.requests
        trace.turns.append(Turn("5", "5", Feedback("revise", words)))
    assert [[m.content for m in r.messages[1:]] for r in asked] == [
        ["2 + 2"],
        ["2 + 2\nHint: One too many."],
        ["2 + 2"],
    ]
    assert [request.temperature for request in asked] == [0, 0.7, 0.7]
    assert len({request.sample for request in asked}) == 3


def test_a_restart_is_told_nothing_about_steps_that_it_cannot_see():
    whole, located = Flaw("missing", None, "Nothing uses the second 2."), Flaw("slip", 0, 'Step 1, "5", is wrong.')

    def asked(*flaws):
        feedback = Feedback("revise", " ".join(flaw.hint for flaw in flaws), flaws)
        trace = Trace(PROBLEM, [Turn("5", "5", feedback)])
        return Prompts(restart="Note: {feedback}").for_generator(TASK, trace)[-1].content

    assert (asked(whole, located), asked(located)) == ("2 + 2\nNote: Nothing uses the second 2.", "2 + 2")


@pytest.mark.parametrize(
    ("prompts", "ending"), [(Prompts(), "to it."), (Prompts(revise="{feedback} Again."), "Again.")]
)
def test_a_broken_rule_of_a_text_is_told_alone_unless_the_user_words_it(prompts, ending):
    task = load_task(str(Path(__file__).parents[2] / "examples" / "constrained_sentence.yaml"))
    problem, text = Problem(0, "oven, bread"), "The oven in the kitchen is hot."
    turn = Turn(text, feedback=Feedback.of(task.check(problem, text)))
    assert prompts.for_generator(task, Trace(problem, [turn]))[-1].content.endswith(ending)
