import json
from collections import Counter

import pytest

from refiner import Augmentation, InputError, Refiner, generate_problems, train
from refiner.config import load_config
from refiner.critics.calibration import fit
from refiner.tasks import load_task
from refiner.training.data import Data

TASK = load_task("mwp")
KIND = Augmentation.of(TASK).kind


def data(**settings):
    return Data.load(TASK, load_config("demo", {"dev_size": 10} | settings))


@pytest.fixture
def worked(tmp_path):
    rows = [
        {
            "question": f"Lia picks {n} figs and 3 times as many plums. She sells 7 plums. How many plums are left?",
            "answer": f"Lia has {n} * 3 = <<{n}*3={3 * n}>>{3 * n} plums.\nThat leaves {3 * n} - 7 = {3 * n - 7}.\n"
            f"#### {3 * n - 7}",
        }
        for n in range(20, 80)
    ]
    (path := tmp_path / "worked.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return str(path)


@pytest.mark.slow
def test_a_draw_has_each_source_by_its_share(worked):
    loaded = data(worked=worked, worked_share=0.5, generated_share=0.3, everyday_share=0.2, leave_out="puzzle")
    drawn = loaded.draw(400, "warmup")
    assert Counter(example in loaded.worked for example in drawn) == {True: 200, False: 200}
    assert "sale" in (kinds := set(map(KIND, drawn))) and "puzzle" not in kinds
    assert not any(map(TASK.defect, drawn))


def test_all_that_is_made_of_one_solution_stays_on_one_side_of_the_split(worked):
    loaded = data(worked=worked, worked_share=0.5, generated_share=0.5)
    origins = [
        {str(e.problem.id).partition(".")[0] for e in side if "Lia" in e.problem.question}
        for side in (loaded.worked, loaded.dev)
    ]
    assert all(origins) and not origins[0] & origins[1]


@pytest.mark.slow
def test_unfamiliar_problems_are_of_kinds_that_no_stage_draws():
    for loaded in (data(), data(generated_share=0.5, everyday_share=0.5, leave_out="sale,recipe", simple=False)):
        unfamiliar = set(map(KIND, loaded.unfamiliar()))
        assert len(unfamiliar) > 1 and not unfamiliar & set(map(KIND, loaded.draw(600, "warmup")))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"leave_out": "sales"}, "generates no kind sales"),
        ({"everyday_share": 0.5}, "more than 1"),
        ({"everyday_share": 0.5, "generated_share": 0.5}, "name some in leave_out"),
        ({"worked": "solutions.jsonl"}, "go together"),
        ({"share_encoder": True, "lora_rank": 4}, "without LoRA"),
    ],
)
def test_settings_that_do_not_fit_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        data(**settings)


def test_a_run_doubts_a_problem_for_being_unlike_those_it_learnt(tiny_run):
    known = "Ana has 3 pens and buys 4 more pens. How many pens does Ana have?"
    strange = "Ana 3 has pens and 4 buys pens more. How many have Ana pens does?"
    reviews = Refiner(tiny_run, generator="none").score([known, strange], ["3 + 4"] * 2)
    assert reviews[0].evidence["novelty"] + 0.2 < reviews[1].evidence["novelty"]
    drafts = [({"verdict": n % 3, "novelty": 0.1 + 0.2 * (n % 2)}, bool(n % 2)) for n in range(60)]
    fitted = fit(drafts, [], 0.1)
    assert fitted.p_wrong({"verdict": 1, "novelty": 0.1}) < 0.2 and fitted.p_wrong({"verdict": 1, "novelty": 0.3}) > 0.8


def test_a_shared_encoder_reads_a_problem_once_for_both_models(tiny, tiny_run, tmp_path):
    run = train("demo", tmp_path / "run", **tiny, start_from=tiny_run, stages="interact,calibrate", share_encoder=True)
    shared, apart = (Refiner(folder, precision="fp32") for folder in (run, tiny_run))
    assert apart.generator.model.encoder is not apart.critic.scorers[0].model.encoder
    passes = []
    shared.generator.model.encoder.encoder.register_forward_hook(lambda *_: passes.append(1))
    trace = shared.solve("Ana has 12 pens and gives away 5. How many are left?")
    assert shared.generator.model.encoder is shared.critic.scorers[0].model.encoder
    assert trace.cost.critic_calls and passes == [1]


def test_the_critics_own_solution_is_returned_with_no_loop(tiny_run):
    problems = [example.problem for example in generate_problems("mwp", 8)]
    traces = list(Refiner(tiny_run, generator="trained-critic", critic="none").refine(problems))
    best = Refiner(tiny_run).critic.scorers[0].verifier.candidates([type(trace)(trace.problem) for trace in traces])
    assert any(best) and [[turn.text for turn in trace.turns] for trace in traces] == [[text or ""] for text in best]


def test_the_critic_offers_no_solution_of_a_problem_that_it_does_not_know(tiny_run):
    trace = Refiner(tiny_run, generator="trained-critic", critic="none").solve("Wie viel sind 14 Stifte weniger 6?")
    assert (trace.turns, trace.answer) == ([], None) and "unlike those" in trace.notes[0]


def test_without_edits_no_rule_makes_a_revision(tiny_run, monkeypatch):
    asked = []
    monkeypatch.setattr("refiner.tasks.mwp_parts.EquationRepair.repairs", lambda *given: asked.append(given) or [])
    examples = list(generate_problems("mwp", 12))
    for edits in (False, True):
        traces = list(
            Refiner(tiny_run, critic="oracle", gold=examples, edits=edits).refine(e.problem for e in examples)
        )
        assert any(len(trace.turns) > 1 for trace in traces) and bool(asked) == edits


def test_the_demo_takes_a_task_that_has_no_everyday_problems(tiny, tmp_path):
    assert Refiner(train("demo", tmp_path / "run", **tiny, task="snlr")).critic.calibration.familiar is None
    with pytest.raises(InputError, match="snlr has no everyday problems"):
        train("demo", tmp_path / "other", **tiny, task="snlr", everyday_share=0.5, generated_share=0.5)
