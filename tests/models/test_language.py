"""What every seq2seq and causal model must do as a `TrainableModel`, on the fast path or off it."""

from functools import partial

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from refiner import finetune
from refiner.models.backbones import load_trainable
from refiner.models.examples import END, Prompt, TrainingExample
from tests.models.searching import likeliest
from tests.tiny_models import save_bart, save_chat, save_gpt2, save_t5

pytestmark = pytest.mark.slow

PROBLEM = "A shop has B pens and sells C. How many are left?"
PAIRS = [(PROBLEM, "B less C"), (PROBLEM, "B less C"), (PROBLEM, "B plus C times D"), ("B cups.", "C")]
PROMPTS = [Prompt(PROBLEM, prefix="B"), Prompt("B cups."), Prompt(PROBLEM)]
SAVERS = {"t5": save_t5, "bart": save_bart, "gpt2": save_gpt2}
SAVERS |= {family: partial(save_chat, family=family) for family in ("llama", "mistral", "qwen2", "qwen3")}


@pytest.fixture(scope="module", params=SAVERS)
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    settings = {"batch_size": 4, "learning_rate": 1e-2, "precision": "fp32", "freeze_embeddings": False}
    tuned = finetune(str(SAVERS[request.param](folder / "base")), PAIRS * 40, folder / "tuned", **settings)
    return load_trainable(tuned, 64, 10, "fp32")


def test_drafts_packed_behind_one_problem_score_as_they_do_alone(model):
    examples = [TrainingExample(Prompt(PROBLEM, prefix=prefix), f"B less C{END}") for prefix in ("", "fix B | =", "B")]
    assert len(model.tokens.rows(examples)) == (1 if model.tokens.fast else 3)
    examples.append(TrainingExample(Prompt("B cups."), "C"))
    for packed, example in zip(model.score(examples), examples, strict=True):
        assert packed == pytest.approx(model.score([example])[0], abs=1e-3)


@pytest.mark.parametrize("n", [1, 2])
def test_a_batch_gets_what_transformers_finds_for_each_prompt_alone(model, n, monkeypatch):
    together = [found[0] for found in likeliest(model, PROMPTS, n)] if model.tokens.fast else []
    written = [outputs[0].text for outputs in model.generate(PROMPTS, n)]
    monkeypatch.setattr(model.tokens, "fast", False)
    alone = [likeliest(model, [prompt], n)[0][0] for prompt in PROMPTS]
    assert written == [text for text, _ in together or alone]
    for (text, score), (stock, its_score) in zip(together or alone, alone, strict=True):
        if text != stock:  # Ours also weighs the endings that are not among a step's best.
            assert n > 1
            assert score > its_score
        elif n > 1:
            assert score == pytest.approx(its_score, abs=1e-3)


def test_samples_differ_and_an_output_begins_with_one_of_its_openings(model):
    torch.manual_seed(0)
    assert len({output.text for output in model.generate([Prompt(PROBLEM)], 16, top_p=0.99)[0]}) > 1
    openings = [(f"#0 wrong operator{END}", f"#1 extra step{END}")] * len(PROMPTS)
    assert {mine[0].text + END for mine in model.generate(PROMPTS, openings=openings)} <= set(openings[0])


def test_choosing_among_options_is_scoring_each(model):
    prompts = [Prompt(PROBLEM, prefix=f"B less C{END} wrong"), Prompt("B cups.", prefix="wrong")]
    options = [[f"#{step}" for step in range(12)], ["B", "B less", "C"]]
    for prompt, mine, found in zip(prompts, options, model.choose(prompts, options), strict=True):
        alone = [sum(model.score([TrainingExample(prompt, option)])[0]) for option in mine]
        assert found == pytest.approx(alone, abs=1e-3)


class Waits(TorchFunctionMode):
    """Counts the calls at which a host would wait for a GPU, taking all that comes of the weights to be on one."""

    def __init__(self):
        super().__init__()
        self.count = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        def on_device(values):
            tensors = (value for value in tree_leaves(values) if isinstance(value, torch.Tensor))
            return [t for t in tensors if isinstance(t, torch.nn.Parameter) or getattr(t, "on_device", False)]

        name, result = function.__name__, function(*args, **kwargs or {})
        if name in ("cpu", "tolist", "item", "nonzero", "__bool__", "__int__", "__float__") and on_device(args):
            self.count += 1
            return result.clone() if name == "cpu" else result
        if name in ("__getitem__", "__setitem__") and on_device(args):
            indices = [index for index in tree_leaves(args[1]) if isinstance(index, torch.Tensor)]
            self.count += any(index.dtype == torch.bool or not on_device(index) for index in indices)
        sent = name == "to" and "non_blocking" in (kwargs or {})
        result = result.clone() if sent else result
        if sent or on_device((args, kwargs)):
            for tensor in (value for value in tree_leaves(result) if isinstance(value, torch.Tensor)):
                tensor.on_device = True
        return result


@pytest.mark.parametrize("model", ["t5", "llama"], indirect=True)
@pytest.mark.parametrize("search", [{"n": 1}, {"n": 3}, {"n": 3, "top_p": 0.9}])
def test_the_fast_path_waits_for_the_device_once_a_token(model, search, monkeypatch):
    model.generate(PROMPTS)  # So that the encoder has read them.
    tokens, logits = [], model.head.logits
    monkeypatch.setattr(model.head, "logits", lambda hidden: tokens.append(1) or logits(hidden))
    with Waits() as waits:
        model.generate(PROMPTS, openings=[(f"C{END}",), ("B less C times",), ("B",)], **search)
    assert waits.count == len(tokens) > 2
