import logging
import threading
from dataclasses import replace

import pytest
import torch
import transformers
from peft import LoraConfig, get_peft_model

from refiner import Refiner
from refiner.models import open_model
from refiner.models.chat import transcript
from refiner.models.kept_caches import Cached
from refiner.types import Message, Request

pytestmark = pytest.mark.slow
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SYSTEM = Message("system", "Answer each question briefly, and keep to the facts.")
QUESTIONS = ["Why?", "What is the capital of France?", "Name a colour that a ripe banana may have, please."]
SMALL = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
SMALL |= {"num_key_value_heads": 1, "initializer_range": 0.5, "max_position_embeddings": 160}
CONFIGS = {
    "llama": transformers.LlamaConfig(vocab_size=384, eos_token_id=1, **SMALL),
    "window": transformers.Starcoder2Config(vocab_size=384, eos_token_id=1, sliding_window=24, **SMALL),
    "gpt2": transformers.GPT2Config(
        vocab_size=384, eos_token_id=1, n_embd=16, n_layer=2, n_head=2, initializer_range=0.5
    ),
}


def requests(**settings):
    return [Request((SYSTEM, Message("user", question)), **{"max_tokens": 20} | settings) for question in QUESTIONS]


@pytest.fixture(scope="module", autouse=True)
def _fp32():
    """In bf16, rounding alone can make a batch differ from one prompt at a time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("refiner.models.local.inference_dtype", lambda *_: torch.float32)
        yield


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Random models with a byte tokenizer and no chat template."""
    torch.manual_seed(0)
    made = {name: tmp_path_factory.mktemp(name) for name in CONFIGS}
    for name, folder in made.items():
        transformers.AutoModelForCausalLM.from_config(CONFIGS[name]).save_pretrained(folder)
        transformers.ByT5Tokenizer().save_pretrained(folder)
    return made


@pytest.fixture(scope="module")
def tiny(folders):
    return open_model(folders["llama"])


def plain(model, prompt, max_tokens, **tokenizing):
    """One prompt through stock `generate`: its reply and the reply's length."""
    inputs = model.tokenizer(prompt, return_tensors="pt", **tokenizing).to(model.model.device)
    reply = model.model.generate(**inputs, max_new_tokens=max_tokens)[0, inputs["input_ids"].shape[1] :]
    return model.tokenizer.decode(reply, skip_special_tokens=True), len(reply)


@pytest.mark.parametrize("name", CONFIGS)
def test_a_batch_equals_stock_generation_one_at_a_time(folders, name):
    model = open_model(folders[name])
    expected = [plain(model, transcript(request.messages), 20) for request in requests()]
    assert [(reply.text, reply.output_tokens) for reply in model.complete(requests())] == expected
    assert len(set(expected)) == 3


def test_a_chat_model_reads_the_shared_prefix_once_and_answers_the_same():
    model, batch, read = open_model(SMOL), requests(max_tokens=10), []
    hook = model.model.get_input_embeddings().register_forward_hook(lambda _, ids, out: read.append(ids[0].shape))
    replies = model.complete(batch)
    hook.remove()
    (prefix_rows, prefix), (rows, rest) = read[:2]
    assert (prefix_rows, rows, prefix + rest) == (1, 3, max(reply.input_tokens for reply in replies)) and prefix > 15
    for request, reply in zip(batch, replies, strict=True):
        chat = [vars(message) for message in request.messages]
        prompt = model.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        assert (reply.text, reply.output_tokens) == plain(model, prompt, 10, add_special_tokens=False)
    assert "Paris" in replies[1].text and not replies[1].cut_off


def test_a_stop_string_ends_one_row_and_the_rest_are_cut_off(tiny):
    batch = requests(max_tokens=40)
    whole = tiny.complete(batch)
    stop = whole[1].text[0]
    first, stopped, last = tiny.complete([batch[0], replace(batch[1], stop=(stop,)), batch[2]])
    assert stopped.text == whole[1].text.partition(stop)[0] and not stopped.cut_off and stopped.output_tokens < 30
    assert [first, last] == [whole[0], whole[2]] and first.cut_off


def test_a_sample_depends_on_its_index_and_not_on_its_batch(tiny):
    samples = [replace(requests(temperature=1.0)[0], sample=index) for index in range(3)]
    together = tiny.complete([*samples, *requests(temperature=0.5)])[:3]
    assert together == [tiny.complete([sample])[0] for sample in samples]
    assert len({reply.text for reply in together}) == 3


def test_log_probabilities_are_the_models_own_at_any_temperature(tiny):
    asked = [*requests(logprobs=True), *requests(logprobs=True, temperature=2.0)]
    rows = list(map(tiny._row, asked))
    tiny._generate(rows, Cached())
    for row, reply in zip(rows, tiny.complete(asked), strict=True):
        logits = tiny.model(tiny._tensor([row.prompt + row.reply])).logits[0, len(row.prompt) - 1 : -1]
        expected = logits.log_softmax(1)[range(len(row.reply)), row.reply]
        assert reply.logprobs == pytest.approx(expected.tolist(), abs=1e-3)
    assert tiny.complete(requests())[0].logprobs == ()
    reply = tiny.complete(requests(logprobs=True, top_logprobs=3))[0]
    assert tuple(max(top.values()) for top in reply.top_logprobs) == reply.logprobs


def test_with_no_limit_a_reply_gets_the_room_that_the_model_has(tiny):
    [reply] = tiny.complete(requests(max_tokens=None)[:1])
    assert reply.cut_off and reply.input_tokens + reply.output_tokens == SMALL["max_position_embeddings"]


def test_a_prompt_that_is_too_long_fails_alone(tiny):
    long, short = tiny.complete([Request((Message("user", "x" * 200),), max_tokens=4), requests()[0]])
    assert "don't fit" in str(long) and short.output_tokens == 20


def test_a_template_without_a_system_role_still_gets_the_instruction(folders):
    model = open_model(folders["llama"])
    model.tokenizer.chat_template = (
        "{% for m in messages %}{{ raise_exception('no') if m.role == 'system' else m.content }}{% endfor %}"
    )
    assert model.complete(requests()[:1])[0].input_tokens == len(f"{SYSTEM.content}\n\n{QUESTIONS[0]}")


def test_an_adapter_folder_changes_the_replies(folders, tiny, tmp_path):
    base = transformers.AutoModelForCausalLM.from_pretrained(folders["llama"])
    lora = LoraConfig(task_type="CAUSAL_LM", target_modules=["v_proj"], lora_alpha=512, init_lora_weights=False)
    get_peft_model(base, lora).save_pretrained(tmp_path)
    tiny.tokenizer.save_pretrained(tmp_path)
    assert open_model(tmp_path).complete(requests()) != tiny.complete(requests())


def test_a_seq2seq_model():
    model = open_model("google/flan-t5-small")
    batch = [Request((Message("user", f"Translate to German: {text}"),), max_tokens=8) for text in ("Thank you.", "No")]
    replies = model.complete(batch)
    assert replies == [model.complete([request])[0] for request in batch]
    assert replies[0].text and not replies[0].cut_off


def test_a_batch_that_does_not_fit_is_answered_in_halves(tiny, monkeypatch):
    asked = requests(temperature=1.0)
    expected, generate = tiny.complete(asked), tiny.model.generate

    def cramped(input_ids, **options):
        written = generate(input_ids=input_ids, **options)
        if len(input_ids) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return written

    monkeypatch.setattr(tiny.model, "generate", cramped)
    assert tiny.complete(asked) == expected


def test_progress_shows_during_a_batch_and_traces_come_before_the_last_batch(folders, monkeypatch, caplog):
    monkeypatch.setattr("refiner.runtime.progress._SECONDS_A_BEAT", 0.01)
    caplog.set_level(logging.INFO, "refiner")
    refiner, shown, rows = Refiner(task="steps", generator=folders["gpt2"], max_tokens=3), threading.Event(), []
    monkeypatch.setattr(caplog.handler, "filters", [lambda line: "4 tokens" in line.getMessage() and shown.set()])

    def hold_the_second_step(module, ids, out):
        if ids[0].shape[1] == 1:
            rows.append(len(ids[0]))
            shown.wait(30)

    refiner.generator.model.model.get_input_embeddings().register_forward_hook(hold_the_second_step)
    next(refiner.refine(f"Why {index}?" for index in range(200)))
    assert shown.is_set() and max(rows) == 4


@pytest.mark.parametrize("name", CONFIGS)
def test_a_prefill_goes_on_alike_from_a_kept_cache_and_from_none(folders, name):
    model, read = open_model(folders[name]), []
    model.complete(begun := [replace(one, keep_cache=True) for one in prefilled(["It is so, I say", "Paris", "Red"])])
    later = [*prefilled(["It is so", "Paris it is", "Yellow"]), Request((Message("user", "New?"),), max_tokens=20)]
    embedding = model.model.get_input_embeddings()
    embedding.register_forward_hook(lambda _, inputs, __: read.append(inputs[0].shape[1]))
    replies = model.complete(later)
    assert replies == [open_model(folders[name]).complete([one])[0] for one in later]
    assert all(reply.text.startswith(one.prefill) for one, reply in zip(later, replies, strict=True))
    read.clear()
    model.complete(begun)
    assert (max(read) == 1) == (name != "window")


def test_kept_caches_stay_within_their_memory(folders, monkeypatch):
    monkeypatch.setattr("refiner.models.kept_caches._MOST_BYTES", 20_000)
    model = open_model(folders["llama"])
    model.complete(requests(keep_cache=True))
    assert 0 < sum(tensor.nbytes for kept in model._kept._kept for tensor in kept.tensors) <= 20_000


def prefilled(texts):
    pairs = zip(requests(), texts, strict=True)
    return [replace(one, messages=(*one.messages, Message("assistant", text))) for one, text in pairs]
