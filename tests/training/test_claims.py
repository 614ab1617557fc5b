import json
import math

import pytest

from refiner import Notation, Refiner, Trace, train
from refiner.config import Tuning
from refiner.models.backbones import load_trainable
from refiner.models.examples import Prompt, TrainingExample
from refiner.runs import Run
from refiner.tasks import load_task
from refiner.training.stages import _case_odds
from refiner.training.tuning import tune
from tests.tiny_models import save_bert

TASK = load_task("moral")
DEEDS = {"sell pens": False, "lose pens": False, "buy pens": True, "find pens": True}
"""Whether the norm asks for it."""


def story(deed, number=0):
    return {
        "situation": f"Ana has {number} pens.",
        "immoral_action": "Ana gives away all that is left.",
        "norm": f"It's {'good' if DEEDS[deed] else 'wrong'} to {deed}.",
        "moral_action": "Ana waits.",
    }


@pytest.fixture(scope="module")
def run(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("moral")
    (folder / "stories.json").write_text(json.dumps([story(deed, n) for deed in DEEDS for n in range(20)]))
    settings = {"critic_model": save_bert(folder / "bert")}
    return train(
        "moral_cpu", folder / "run", **tiny | settings, train=folder / "stories.json", stages="critic,calibrate"
    )


def test_a_norm_and_its_opposite_are_one_claim_in_two_cases():
    problem, claim = TASK.read(0, story("sell pens")).problem, Notation.of(TASK).claim
    told = ("Ana has 0 pens. Ana gives away all that is left.", "They sell pens. Ana waits.")
    assert claim(problem, "You should sell pens.\nAna waits.") == (*told, "for")
    assert claim(problem, "It's good not to sell pens.\nAna waits.") == (*told, "against")
    assert claim(problem, "Pens run dry.")[1:] == ("Pens run dry.", "neither")


@pytest.mark.slow
def test_an_encoder_learns_opposite_verdicts_on_one_text_in_two_cases(tmp_path):
    verdicts = {("pens", "for"): "right", ("pens", "against"): "wrong", ("left", "for"): "wrong"}
    verdicts["left", "against"] = "right"
    prompts = [Prompt("Ana", deed, case) for deed, case in verdicts]
    examples = list(map(TrainingExample, prompts, verdicts.values()))
    tuning = Tuning(learning_rate=3e-3, batch_size=8, precision="fp32", freeze_embeddings=False)
    tune(save_bert(tmp_path / "bert"), examples * 200, tmp_path / "critic", tuning)
    scores = load_trainable(tmp_path / "critic", 32, 8, "fp32").score(examples)
    assert all(math.exp(score) > 0.9 for [score] in scores)


def test_how_often_a_case_was_wrong_in_training_is_taken_out_of_the_verdict(run):
    said = [("for", "wrong #0 contradiction")] * 8 + [("for", "right")] * 2 + [("against", "right")]
    odds = _case_odds([TrainingExample(Prompt("", prefix=case), verdict) for case, verdict in said])
    assert odds == pytest.approx({"for": math.log(9 / 3), "against": math.log(1 / 2)})
    scorer, example = Run.open(run, "fp32").trained_scorer(TASK), TASK.read(0, story("buy pens"))
    trace = Trace(example.problem, [TASK.read_draft(example.problem, example.steps)])
    [[wrong, right]] = scorer.model.choose([scorer.verifier.prompt(trace)], [["wrong", "right"]])
    trained = json.loads((run / "critic" / "refiner.json").read_text())["cases"]["for"]
    assert trained != 0
    assert scorer.score([trace])[0].features["verdict"] == pytest.approx(wrong - right - trained, abs=1e-3)


def test_a_critic_that_learnt_from_whole_stories_keeps_reading_them(run, tiny, tmp_path):
    settings = {"train": run.parent / "stories.json", "stages": "critic,calibrate", "critic_model": run.parent / "bert"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("refiner.tasks.moral.NormNotation.claim", lambda *_: None)
        earlier = train("moral_cpu", tmp_path / "earlier", **tiny, **settings)
    saved = json.loads((file := earlier / "critic" / "refiner.json").read_text())
    file.write_text(json.dumps({key: value for key, value in saved.items() if key != "cases"}))
    later = train("moral_cpu", tmp_path / "later", **tiny, **settings, start_from=earlier)
    example = TASK.read(0, story("sell pens"))
    trace = Trace(example.problem, [TASK.read_draft(example.problem, example.steps)])
    prompts = [
        Refiner(folder, generator="none").critic.scorers[0].verifier.prompt(trace) for folder in (earlier, later, run)
    ]
    assert ["It's wrong" in prompt.attached for prompt in prompts] == [True, True, False]


@pytest.mark.parametrize(
    "question", ["Situation: Ana shops.\nAction: She pushes.", "Ana shops. Intention: She pushes."]
)
def test_no_part_of_a_story_with_other_labels_is_lost(question):
    premise, _, _ = Notation.of(TASK).claim(TASK.read(0, {"question": question}).problem, "Don't push.")
    assert "Ana shops." in premise and "She pushes." in premise


def test_a_generator_learns_to_revise_without_the_hints_that_an_encoder_cannot_write(run, tiny, tmp_path, monkeypatch):
    told = []

    def noting(start, examples, *given, **named):
        told.extend(example.prompt.attached for example in examples)
        tune(start, examples, *given, **named)

    monkeypatch.setattr("refiner.training.stages.tune", noting)
    settings = {"train": run.parent / "stories.json", "stages": "warmup,interact", "interact_problems": 80}
    train("moral_cpu", tmp_path / "run", **tiny | settings, start_from=run, feedback="oracle")
    hinted = ["misalignment (" in text for text in told if "misalignment" in text]
    assert 0 < sum(hinted) < len(hinted) / 2


def test_a_norm_and_an_action_on_one_line_are_told_apart():
    problem = TASK.read(0, story("sell pens")).problem
    assert TASK.steps(problem, "Mrs. Lee shouldn't cut in. Ana waits.") == ["Mrs. Lee shouldn't cut in.", "Ana waits."]


def test_a_case_that_training_never_had_gets_no_verdict(run):
    verifier, problem = (
        Refiner(run, generator="none").critic.scorers[0].verifier,
        TASK.read(0, story("buy pens")).problem,
    )
    assert "neither" not in verifier.cases
    [features] = verifier.features([Trace(problem, [TASK.read_draft(problem, "Keep your pens.\nAna waits.")])])
    assert features["verdict"] == 0


def test_an_encoder_reads_a_claim_once_for_its_verdict_and_its_flaws(run):
    critic, problem = Refiner(run, generator="none", threshold=0).critic, TASK.read(0, story("buy pens")).problem
    read = []
    critic.scorers[0].verifier.model.model.register_forward_hook(lambda _, __, output: read.append(len(output.logits)))
    drafts = ["You should buy pens.\nAna waits.", "Don't buy pens.\nAna waits.", "Don't lose pens.\nAna waits."]
    reviews = critic.review([Trace(problem, [TASK.read_draft(problem, draft)]) for draft in drafts])
    assert all(review.flaws for review in reviews) and sum(read) == 2
