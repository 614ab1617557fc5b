import json
import shutil
from pathlib import Path

import pytest

from refiner import Refiner, evaluate
from refiner.records.traces import dump_trace
from refiner.review import review_rows, reviewed_task, store_beside
from refiner.review.session import BY_PERSON, open_session
from refiner.review.triage import Triage
from refiner.types import Constraint, Draft, Feedback, Flaw, InputError, Problem, Trace
from tests.review.scripted import FIRST, FIXED, OPERATOR, PROBLEMS, make_refiner
from tests.search.test_steps import PENS, Forking

ACCEPT, REVISE = Feedback("accept"), Feedback.of([OPERATOR])


@pytest.fixture
def sitting(tmp_path):
    def start(refiner=None, problems=PROBLEMS, **triage):
        return open_session(refiner or make_refiner(), problems, store_beside(tmp_path / "t.jsonl"), Triage(**triage))

    return start


def judge(session, *verdicts):
    for verdict in verdicts:
        session.judge(session.current(), verdict)


def test_a_verdict_outlives_a_kill_before_its_revision(sitting, tmp_path):
    with sitting() as session:
        judge(session, REVISE)
    with store_beside(tmp_path / "t.jsonl").open("a") as store:
        store.write('{"format": 1, "eve')
    with sitting() as session:
        assert [(turn.text, turn.feedback) for turn in session.current().turns] == [
            (FIRST["pens"], REVISE),
            (FIXED, None),
        ]


def test_a_person_who_repeats_their_words_is_heard_again(sitting, mock):
    mock.respond, words = lambda body: "48 + 15 = 63\nAnswer: 63", Feedback("revise", "They were sold.")
    with sitting(Refiner(task="gsm8k", generator="openai:m", base_url=mock.url), PROBLEMS[:1]) as session:
        judge(session, words, words)
        assert not session.current().turns[-1].resampled
    assert [json.dumps(body).count(words.text) for body in mock.bodies] == [0, 1, 2]


def test_a_marked_step_is_where_the_model_goes_on_from_its_cache(sitting):
    model = Forking()
    with sitting(Refiner(task="gsm8k", generator=model), [Problem(0, PENS)]) as session:
        judge(session, Feedback.of([Flaw("wrong_operator", 1)]))
        assert session.current().turns[-1].kept_steps == 1
    assert [(one.prefill.count("\n"), one.keep_cache) for one in model.requests] == [(0, True), (1, True)]


def test_a_second_restart_still_tells_the_model_what_the_person_said_first(sitting):
    model, remarks = Forking(), ["They were sold.", "Seven were bought."]
    with sitting(Refiner(task="gsm8k", generator=model), [Problem(0, PENS)]) as session:
        judge(session, *(Feedback("revise", words, (Flaw("wrong_operator", 1),)) for words in remarks))
        assert len(session.current().turns) == 3
    assert all(words in model.requests[-1].messages[-2].content for words in remarks)


def test_undo_goes_back_through_problems_and_restarts(sitting):
    with sitting() as session:
        judge(session, REVISE, ACCEPT, ACCEPT)
        session.undo()
    with sitting() as session:
        assert session.current().id == "eggs"
        session.undo()
        session.undo()
        assert [turn.feedback for turn in session.current().turns] == [None]
        assert (session.current().id, session.finished(), session.last_judged()) == ("pens", [], None)


def test_later_left_out_and_redo_outlive_a_restart(sitting, tmp_path):
    with sitting() as session:
        session.skip(session.current())
        judge(session, ACCEPT)
        session.visit("eggs")
        session.leave_out(session.current())
        session.undo()
    with sitting() as session:
        assert [trace.id for trace in session.finished()] == ["eggs"]
        session.redo()
        assert (session.current().id, session.finished()) == ("odd", [])
        judge(session, ACCEPT)
        assert session.current().id == "pens"
    assert [draft.problem.id for draft in review_rows(tmp_path / "t.jsonl")] == ["odd"]


def test_a_problem_that_the_critic_settled_can_be_judged(sitting):
    with sitting(ask=0) as session:
        session.visit("pens")
        judge(session, ACCEPT)
    with sitting(ask=0) as session:
        assert (session.finished()[0].answer, session.finished()[0].notes) == (21, [BY_PERSON])


def test_a_format_1_log_goes_on(sitting, tmp_path):
    """It has the critic's work, an undone verdict, and a problem that is still open."""
    for stored in (Path(__file__).parents[1] / "stored/1").glob("sitting.*"):
        shutil.copy(stored, tmp_path / stored.name.replace("sitting", "t"))
    with sitting(ask=2) as session:
        assert [(turn.text, turn.feedback) for turn in session.current().turns] == [
            (FIRST["pens"], REVISE),
            (FIXED, None),
        ]
        session.undo()
        session.undo()
        assert (session.current().id, session.last_judged()) == ("odd", None)


def test_the_turn_limit_holds(sitting):
    with sitting(make_refiner(turns=0)) as session:
        judge(session, REVISE)
        assert [(trace.stop_reason, len(trace.turns)) for trace in session.finished()] == [("max_turns", 1)]


def test_a_failed_revision_is_tried_again_at_the_next_start(sitting):
    refiner = make_refiner()
    with sitting(refiner) as session:
        judge(session, REVISE)
        refiner.generator.propose = lambda traces: [OSError("down")] * len(traces)
        assert session.current().id == "eggs"
        assert session.finished()[0].error == "OSError: down"
    with sitting() as session:
        assert session.current().turns[-1].text == FIXED


@pytest.mark.parametrize(
    ("triage", "asked"),
    [
        ({"ask": 0}, []),
        ({"ask": 9}, ["odd", "pens", "eggs"]),
        ({"sure": 0.9}, ["odd", "pens"]),
        ({"sure": 0.9, "ask": 1}, ["odd"]),
    ],
)
def test_the_person_gets_the_most_doubtful(sitting, triage, asked):
    with sitting(**triage) as session:
        assert list(session.queue) == asked
        assert {trace.id for trace in session.finished()} == set(FIRST) - set(asked)


def test_an_abstention_is_never_sure_and_comes_between_the_suspect_and_the_accepted(sitting):
    reviews = {
        "pens": Feedback("accept", p_wrong=0.2),
        "eggs": Feedback("abstain"),
        "odd": Feedback.of([OPERATOR], 0.9),
    }
    refiner = make_refiner(turns=0)
    refiner.critic.review = lambda traces: [reviews[trace.id] for trace in traces]
    for triage, asked in [({"ask": 3}, ["odd", "eggs", "pens"]), ({"sure": 0}, ["eggs"])]:
        with sitting(refiner, **triage) as session:
            assert list(session.queue) == asked
    with sitting(refiner, ask=0) as session:
        assert session.finished()[1].notes[0].startswith("Not judged")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "answers"), [("math", ["x^2", r"\frac12", "0.5"]), ("choice", "ABB"), ("exact", ["a", "b c", "B c"])]
)
def test_a_persons_word_outweighs_samples_that_agree(sitting, task, answers):
    drafts = tuple(Draft(rf"So \boxed{{{answer}}}") for answer in answers)
    problems = [Trace(Problem(0, "Which?\nA. one\nB. two"), recorded=drafts)]
    refiner = Refiner(task=task, generator=lambda prompt: drafts[0].text, critic="none", samples=3)
    with sitting(refiner, problems) as session:
        assert session.current().turns[0].text == drafts[1].text
        judge(session, Feedback("revise", "No."), ACCEPT)
    with sitting(refiner, problems) as session:
        [trace] = session.finished()
    assert (trace.chosen, trace.stop_reason, trace.unsure, trace.cost.generator_calls) == (1, "accepted", False, 4)
    assert [sample.feedback for sample in trace.turns[0].samples] == [None] * 3
    assert "critic human" in trace.method


def test_the_budget_and_the_critics_work_last_across_sittings(sitting):
    with sitting(ask=1, sure=0.9) as session:
        judge(session, ACCEPT)
    refiner = make_refiner()
    with sitting(refiner, ask=1, sure=0.9) as session:
        assert session.current() is None
        assert [trace.notes for trace in session.finished()] == [
            ["Verdicts by the critic; not within the person's budget."],
            ["Verdicts by the critic, which was sure."],
            [BY_PERSON],
        ]
    with sitting(refiner, ask=2) as session:
        assert session.suggestion(session.current()).p_wrong == 0.87
    assert refiner.critic.calls == 0


def test_rows_are_the_persons_standing_verdicts(sitting, tmp_path):
    out = tmp_path / "t.jsonl"
    with sitting(ask=2) as session:
        judge(session, REVISE)
        session.undo()
        judge(session, ACCEPT, REVISE)
        assert [(row.draft, row.wrong) for row in review_rows(out)] == [(FIRST["odd"], False), (FIRST["pens"], True)]
        judge(session, ACCEPT)
        out.write_text("".join(json.dumps(dump_trace(trace)) + "\n" for trace in session.finished()))
    rows = list(review_rows(store_beside(out)))
    assert [(row.flaws, row.gold, row.source) for row in rows[1:]] == [
        ((OPERATOR,), FIXED, "person"),
        ((), FIXED, "person"),
    ]
    store_beside(out).unlink()
    assert reviewed_task(out) == "mwp" and sorted(review_rows(out), key=repr) == sorted(rows, key=repr)


def test_a_step_that_was_only_pointed_at_is_a_flaw_for_those_who_ask(sitting, tmp_path):
    with sitting() as session:
        judge(session, Feedback("revise", constraints=(Constraint("step", 0), Constraint("step", 1, wanted=False))))
    assert [next(review_rows(tmp_path / "t.jsonl", pointed=p)).flaws for p in (False, True)] == [(), (Flaw("", 1),)]


def test_a_problem_that_was_left_out_does_not_make_a_report_incomplete(sitting, tmp_path):
    out, gold = tmp_path / "t.jsonl", [{"id": problem.id, "answer": 120} for problem in PROBLEMS]
    with sitting() as session:
        session.leave_out(session.current())
        for untraced in (1, 0):
            judge(session, ACCEPT)
            out.write_text("".join(json.dumps(dump_trace(trace)) + "\n" for trace in session.finished()))
            report = evaluate(out, gold)
            assert (report.left_out, report.untraced) == (1, untraced)
            assert ("incomplete" in str(report).lower()) == bool(untraced)
    assert "the reviewer left out are in no figure: 1 (ids pens)" in str(report)


def test_what_is_refused(sitting, tmp_path):
    def refused(message, **options):
        with pytest.raises(InputError, match=message), sitting(**options):
            pass

    refused("need a critic or a vote", refiner=make_refiner(critic=False), ask=1)
    refused("from 0 to 1", sure=90)
    with sitting() as session:
        judge(session, ACCEPT)
        refused("in use")
    refused("another question for problem pens", problems=[Problem("pens", "What is 2 and 2?")])
    with store_beside(tmp_path / "t.jsonl").open("a") as store:
        store.write('{"format": 3}\n')
    refused("has format 3.*upgrade")
