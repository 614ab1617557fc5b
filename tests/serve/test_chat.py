"""The official client, a real server, and an upstream on loopback."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.serving import KEY, PENS, RIGHT, WRONG, ask, user, wrong_at_first

TOOLS = [{"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}]
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
CALL = {"id": "call_1", "type": "function", "function": {"name": "add", "arguments": "{}"}}


def whole(message, finish_reason="stop", **usage):
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}], "usage": usage}


def events(*records):
    return b"".join(f"data: {json.dumps(record)}\n\n".encode() for record in records)


def chunk(text, finish_reason=None):
    return {"id": "theirs", "choices": [{"index": 0, "delta": {"content": text}, "finish_reason": finish_reason}]}


def test_a_wrong_answer_is_revised_and_usage_is_the_total(serve, mock):
    mock.respond = wrong_at_first
    reply = ask(serve())
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == (RIGHT, "stop")
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens, reply.usage.total_tokens) == (14, 6, 20)
    summary = reply.refiner
    assert (summary["reviewed"], summary["answer"], summary["unsure"], summary["id"]) == (True, 33, False, reply.id)
    assert [turn["feedback"]["verdict"] for turn in summary["turns"]] == ["revise", "accept"]
    assert mock.keys == [f"Bearer {KEY}"] * 2


def test_an_answer_that_is_never_accepted_says_so(serve, mock):
    mock.respond = lambda body: WRONG
    reply = ask(serve(turns=1))
    assert (reply.choices[0].message.content, reply.refiner["unsure"], len(mock.bodies)) == (WRONG, True, 2)


def test_the_model_gets_the_apps_conversation_and_settings(serve, mock):
    mock.respond = wrong_at_first
    earlier = [{"role": "system", "content": "Be brief."}, user("Hi"), {"role": "assistant", "content": "Hello"}]
    messages = [*earlier, user([{"type": "text", "text": PENS}]) | {"name": "ana"}]
    settings = {"temperature": 0.3, "max_completion_tokens": 99, "stop": ["END"], "top_p": 0.9, "user": "u1"}
    ask(serve(), messages=messages, **settings)
    first, second = mock.bodies
    assert first == {"model": "small", "messages": messages} | settings
    assert second["messages"][:5] == [*messages, {"role": "assistant", "content": WRONG}]
    assert "48 - 15 = 35" in second["messages"][5]["content"]


def test_an_instruction_of_ones_own_joins_the_system_prompt(serve, mock, tmp_path):
    mock.respond = lambda body: RIGHT
    (tmp_path / "prompts.yaml").write_text("instruction: Show your work.\nshots: []\n")
    client = serve(prompts=tmp_path / "prompts.yaml", max_tokens=77)
    ask(client, messages=[{"role": "system", "content": "Be brief."}, user(PENS)])
    assert mock.bodies[0]["messages"] == [{"role": "system", "content": "Be brief.\n\nShow your work."}, user(PENS)]
    assert mock.bodies[0]["max_tokens"] == 77


def test_a_model_as_critic_is_counted_and_gets_none_of_the_apps_settings(serve, mock):
    mock.respond = lambda body: "Verdict: accept" if "Attempt:" in body["messages"][-1]["content"] else RIGHT
    reply = ask(serve(critic="openai:judge"), stop=["Verdict"])
    assert [(body["model"], body.get("stop")) for body in mock.bodies] == [("small", ["Verdict"]), ("judge", None)]
    assert (reply.usage.total_tokens, reply.refiner["unsure"]) == (20, False)


def test_samples_differ_even_if_the_app_asks_for_greedy_replies(serve, mock):
    mock.respond = lambda body: RIGHT if body["seed"] == 7 else WRONG
    reply = ask(serve(samples=3, select="critic", turns=0), temperature=0, seed=5)
    assert sorted((body["seed"], body["temperature"]) for body in mock.bodies) == [(5, 0), (6, 0.7), (7, 0.7)]
    assert (reply.choices[0].message.content, reply.usage.total_tokens) == (RIGHT, 30)


@pytest.mark.parametrize(("first", "calls"), [(RIGHT, 1), (WRONG, 2)])
def test_adaptive_sampling_stops_once_the_critic_is_sure(serve, mock, first, calls):
    mock.respond = lambda body: first if body["seed"] == 0 else RIGHT
    reply = ask(serve(critic="builtin", samples=8, select="weighted", adaptive=True), seed=0)
    assert (reply.refiner["answer"], len(mock.bodies), reply.usage.total_tokens) == (33, calls, 10 * calls)


def test_a_plan_with_agreement_alone_votes(serve, mock, tmp_path):
    plan = {"critic": "none", "samples": 5, "select": "vote", "adaptive": True}
    (tmp_path / "run.json").write_text(json.dumps({"format": 1, "config": {"task": "exact"}}))
    (tmp_path / "plan.json").write_text(json.dumps({"format": 1, "settings": plan}))
    mock.respond = lambda body: "Answer: Lima" if body["seed"] else "Answer: Cusco"
    *_, last = ask(serve(tmp_path, task=None, critic=None), "Name the capital of Peru.", seed=0, stream=True)
    assert (last.refiner["answer"], len(mock.bodies)) == ("Lima", 4)


def test_a_rejected_draft_is_escalated_with_the_apps_conversation(serve, mock):
    mock.respond = lambda body: RIGHT if body["model"] == "large" else WRONG
    messages = [{"role": "system", "content": "Be brief."}, user(PENS)]
    reply = ask(serve(critic="builtin", escalate="openai:large"), messages=messages)
    assert mock.bodies == [{"model": model, "messages": messages} for model in ("small", "large")]
    assert (reply.choices[0].message.content, reply.model, reply.usage.total_tokens) == (RIGHT, "large", 20)
    assert reply.refiner["p_wrong"] < 0.5 < reply.refiner["turns"][0]["feedback"]["p_wrong"]


def test_no_limit_and_no_temperature_is_added(serve, mock):
    mock.respond = lambda body: "Verdict: accept" if body["model"] == "judge" else RIGHT
    assert ask(serve(samples=2, select="critic", critic="openai:judge")).refiner["answer"] == 33
    assert {(body["model"], *sorted(body)) for body in mock.bodies} == {
        (model, "messages", "model") for model in ("small", "judge")
    }


def test_params_lie_under_the_apps_own_settings(serve, mock):
    mock.respond, client = lambda body: RIGHT, serve(params={"reasoning_effort": "low", "top_p": 0.5})
    ask(client, top_p=1), ask(client, "Hello", top_p=1)
    assert [(body["reasoning_effort"], body["top_p"]) for body in mock.bodies] == [("low", 1)] * 2


def test_the_chosen_reply_comes_as_the_model_gave_it_with_the_details_of_usage_summed(serve, mock):
    details = {"prompt_tokens": 5, "completion_tokens": 9, "completion_tokens_details": {"reasoning_tokens": 4}}
    mock.respond = lambda body: whole({"content": f"<think>1</think>{wrong_at_first(body)}", "extra": 1}, **details)
    reply = ask(serve())
    assert reply.choices[0].message.to_dict() == {
        "role": "assistant",
        "content": f"<think>1</think>{RIGHT}",
        "extra": 1,
    }
    assert (reply.usage.total_tokens, reply.usage.completion_tokens_details.reasoning_tokens) == (28, 8)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("owner", "repeats"), [("vllm", False), ("llamacpp", True), ("openai", False)])
def test_a_restarted_draft_comes_whole(serve, mock, owner, repeats, stream):
    kept, rest = "Let me see.\n\n**First**, it has 40 + 8 = 48 pens.\n", RIGHT
    mock.listed = [{"id": "small", "owned_by": owner}]
    mock.respond = lambda body: kept * repeats + rest if len(mock.bodies) > 1 else kept + WRONG
    question = "A shop has 40 pens, buys 8 and sells 15. How many are left?"
    reply = ask(serve(revise="restart"), question, stream=stream, stream_options={"include_usage": True})
    first, *_, last = reply if stream else (reply, reply)
    assert (first.choices[0].delta if stream else first.choices[0].message).content == kept + rest
    assert (last.usage.total_tokens, last.model, last.refiner["turns"][1]["kept_steps"] > 0) == (20, "small", True)
    sent = mock.bodies[1]
    prefilled = sent["messages"][-1] == {"role": "assistant", "content": kept}
    assert prefilled == sent.get("continue_final_message", False) == (owner != "openai")


def test_a_reviewed_reply_keeps_the_upstreams_headers(serve, mock):
    mock.respond = lambda body: (*whole({"content": RIGHT}), {"X-RateLimit-Remaining-Requests": 7})
    headers = ask(serve().with_raw_response).headers
    assert (headers["x-refiner-reviewed"], headers["x-ratelimit-remaining-requests"]) == ("true", "7")


def test_only_the_chosen_answer_is_streamed(serve, mock):
    mock.respond = wrong_at_first
    client = serve()
    chunks = list(ask(client, stream=True, stream_options={"include_usage": True}))
    assert "".join(choice.delta.content or "" for one in chunks for choice in one.choices) == RIGHT
    assert (chunks[-2].choices[0].finish_reason, chunks[-1].usage.total_tokens) == ("stop", 20)
    assert chunks[-1].refiner["answer"] == 33
    assert [body.get("stream") for body in mock.bodies] == [True, None]
    with client.chat.completions.stream(model="small", messages=[user(PENS)]) as stream:
        assert stream.get_final_completion().choices[0].message.content == RIGHT


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"tools": TOOLS}, "tools"),
        ({"messages": [user(PENS), {"role": "tool", "tool_call_id": "1", "content": "33"}, user(PENS)]}, "tools"),
        ({"messages": [user([{"type": "text", "text": PENS}, IMAGE])]}, "image"),
        ({"response_format": {"type": "json_object"}}, "JSON"),
        ({"n": 2}, "several"),
        ({"logprobs": True}, "log-prob"),
        ({"messages": [user(PENS), {"role": "assistant", "content": "Well,"}]}, "last message"),
        ({"messages": [user("Write a poem about rain.")]}, "mathematical problem"),
        ({"messages": [user(" ")]}, "empty"),
        ({"messages": [user(PENS * 500)]}, "limit"),
    ],
)
def test_what_the_critic_cannot_judge_passes_through_unchanged(serve, mock, settings, reason):
    message = {"role": "assistant", "content": None, "tool_calls": [CALL]}
    mock.respond = lambda body: whole(message, "tool_calls", total_tokens=4)
    reply = ask(serve(samples=3, max_tokens=9).with_raw_response, **settings)
    assert mock.bodies == [{"model": "small", "messages": [user(PENS)]} | settings]
    assert reply.content == json.dumps(mock.respond({})[1]).encode()
    assert (reply.headers["x-refiner-reviewed"], reason in reply.headers["x-refiner-reason"]) == ("false", True)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("text", "ending"), [("Ask the shop.", "stop"), ("48 - 15 = 35, and", "length"), ("I make it 33.", "stop")]
)
def test_a_reply_that_cannot_be_judged_costs_one_call_and_comes_byte_for_byte(serve, mock, text, ending, stream):
    body = json.dumps(whole({"content": text}, ending)[1], indent=3).encode()
    body = b": hi\r\n\r\n" + events(chunk(text[:5]), chunk(text[5:], ending)) if stream else body
    mock.respond = lambda _: (200, body, {"Content-Type": "text/event-stream"} if stream else {})
    reply = ask(serve(task="math").with_raw_response, stream=stream)
    assert (reply.http_response.read(), len(mock.bodies), reply.headers["x-refiner-reviewed"]) == (body, 1, "false")


def test_a_first_draft_that_comes_as_a_stream_is_reviewed(serve, mock):
    first = 200, events(chunk(WRONG[:9]), chunk(WRONG[9:], "stop")), {"Content-Type": "text/event-stream"}
    mock.respond = lambda body: first if body.get("stream") else wrong_at_first(body)
    assert "".join(one.choices[0].delta.content or "" for one in ask(serve(), stream=True)) == RIGHT


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "question", "replies", "answer"),
    [
        (
            "math",
            "Find the root of $x^2 = 8$.",
            [r"\boxed{3}", r"\boxed{2\sqrt{2}}", r"\boxed{\sqrt{8}}"],
            r"2\sqrt{2}",
        ),
        ("choice", "Which is a fish?\nA. Cat\nB. Cod\nC. Cow", ["It is (A).", "Answer: B", "The answer is B."], "B"),
        ("exact", "Name the capital of Peru.", ["Answer: Cusco", "Answer: Lima", "Answer: lima"], "Lima"),
    ],
)
def test_any_task_votes_with_no_critic_and_leaves_the_apps_prompt_alone(serve, mock, task, question, replies, answer):
    mock.respond = lambda body: replies[body["seed"]]
    reply = ask(serve(task=task, critic="none", samples=3), question, seed=0)
    assert (reply.refiner["answer"], reply.choices[0].message.content) == (answer, replies[1])
    assert [body["messages"] for body in mock.bodies] == [[user(question)]] * 3


@pytest.mark.parametrize(("question", "critic"), [("Write a poem.", "builtin"), (PENS, "none")])
def test_a_stream_that_passes_through_is_not_held_back(serve, mock, question, critic):
    seen = threading.Event()

    def pieces():
        yield events(chunk("Rain "))
        yield events(chunk("falls." if seen.wait(30) else "late", "stop")) + b"data: [DONE]\n\n"

    mock.respond = lambda body: (200, pieces(), {"Content-Type": "text/event-stream"})
    stream = ask(serve(critic=critic), question, stream=True)
    first = next(stream)
    seen.set()
    assert [one.choices[0].delta.content for one in (first, *stream)] == ["Rain ", "falls."]
    assert stream.response.headers["x-refiner-reviewed"] == "false"


def test_a_large_event_passes(serve, mock):
    body = events(chunk("x" * 2_000_000, "stop"))
    mock.respond = lambda _: (200, body, {"Content-Type": "text/event-stream"})
    assert ask(serve().with_raw_response, "Write a poem.", stream=True).http_response.read() == body


@pytest.mark.parametrize(("ending", "said"), [(b"", "broke off"), (events({"error": {"message": KEY}}), r"\[key\]")])
def test_a_stream_that_fails_midway_raises(serve, mock, ending, said):
    headers = {"Content-Type": "text/event-stream", "Content-Length": 999}
    mock.respond = lambda body: (200, events(chunk("Rain ")) + ending, headers)
    with pytest.raises(openai.APIError, match=said):
        list(ask(serve(), "Write a poem.", stream=True))


def test_an_upstream_that_does_not_stream_is_streamed_for(serve, mock):
    mock.respond = lambda body: whole({"content": None, "tool_calls": [CALL]}, "tool_calls")
    first, last = ask(serve(), tools=TOOLS, stream=True)
    assert (first.choices[0].delta.tool_calls[0].index, last.choices[0].finish_reason) == (0, "tool_calls")


@pytest.mark.slow
def test_concurrent_conversations_are_not_mixed_up(serve, mock):
    together = threading.Barrier(24)

    def respond(body):
        if len(body["messages"]) == 2:
            together.wait(30)
            return WRONG
        return f"{RIGHT}\n{body['messages'][0]['content']}"

    mock.respond, client = respond, serve()
    names = ["x" * count for count in range(1, 25)]
    with ThreadPoolExecutor(24) as pool:
        replies = list(pool.map(lambda n: ask(client, messages=[{"role": "system", "content": n}, user(PENS)]), names))
    assert [reply.choices[0].message.content for reply in replies] == [f"{RIGHT}\n{name}" for name in names]
    assert {reply.usage.total_tokens for reply in replies} == {20}


def test_the_model_is_listed(serve):
    client = serve()
    assert [model.id for model in client.models.list()] == ["small"] == [client.models.retrieve("small").id]
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("large")


def test_a_function_is_served_with_the_apps_conversation(serve):
    client = serve(generator=lambda prompt: RIGHT if WRONG in prompt and "Be brief." in prompt else WRONG)
    reply = ask(client, messages=[{"role": "system", "content": "Be brief."}, user(PENS)])
    assert (reply.choices[0].message.content, len(reply.refiner["turns"])) == (RIGHT, 2)
    with pytest.raises(openai.NotFoundError, match="/v1/chat/completions"):
        client.embeddings.create(model="small", input="a")


@pytest.mark.slow
def test_a_local_model_is_served(serve, tmp_path):
    from tests.tiny_models import save_gpt2

    client = serve(generator=str(save_gpt2(tmp_path)), turns=1)
    reply = ask(client, max_tokens=4)
    assert (reply.choices[0].finish_reason, reply.usage.completion_tokens) == ("length", 4)
    assert list(ask(client, "Hello", max_tokens=4, stream=True))[-1].choices[0].finish_reason == "length"
    for settings, cause in (({"tools": TOOLS}, "tools"), ({"max_tokens": 5000}, "don't fit")):
        with pytest.raises(openai.BadRequestError, match=cause):
            ask(client, **settings)


@pytest.mark.slow
def test_a_runs_generator_is_served(serve, mock, tiny_run):
    client = serve(tiny_run, task=None, generator=None, critic=None, turns=1)
    questions = [f"A shop has {count} pens and sells 15. How many are left?" for count in range(40, 46)]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda question: ask(client, question), questions))
    assert [reply.refiner["question"] for reply in replies] == questions
    assert all(reply.refiner["p_wrong"] is not None and reply.usage.total_tokens for reply in replies)
    with pytest.raises(openai.BadRequestError, match="only solves problems"):
        ask(client, "Hello")
    mock.respond = lambda body: RIGHT
    reply = ask(serve(tiny_run, task=None, generator=None, critic="again", escalate="openai:large"))
    assert (reply.choices[0].message.content, reply.model, reply.usage.total_tokens > 10) == (RIGHT, "large", True)
