"""Acting on a step: a restart from the flawed one, and a search step by step."""

import pytest

from refiner import Completion, Feedback, Flaw, InputError, Refiner
from refiner.records.traces import dump_trace, load_trace
from refiner.scorers.base import Evidence, Scorer
from refiner.search.restart import first_likely_flaw

PENS = "A shop has 4 boxes of 12 pens, sells 15 and buys 7. How many has it?"
FIRST = "It has 4 * 12 = 48 pens.\n"
GOOD = "That leaves 48 - 15 = 33.\nThen it has 33 + 7 = 40.\nAnswer: 40"
SLIP = "That leaves 48 - 15 = 23.\nThen it has 23 + 7 = 30.\nAnswer: 30"
ADDS = "That makes 48 + 15 = 63.\nThen it has 63 + 7 = 70.\nAnswer: 70"


class Adding(Scorer):
    """It doubts a step that adds what was sold."""

    name, weights = "adding", {"adding": 1.0}

    def __init__(self):
        self.seen = []

    def score(self, traces):
        self.seen += [trace.turns[-1] for trace in traces]
        shares = [[float("+ 15" in step) for step in trace.turns[-1].steps] for trace in traces]
        return [Evidence({"adding": 4 * sum(each) - 2}, each) for each in shares]


def served(mock, owner, draft, rest=GOOD):
    mock.listed = [{"id": "m", "owned_by": owner}]
    mock.respond = lambda body: rest if len(mock.bodies) > 1 else draft
    return Refiner(task="gsm8k", generator="openai:m", base_url=mock.url, critic=Adding(), revise="restart").solve(PENS)


@pytest.mark.parametrize(("owner", "echo"), [("vllm", ""), ("library", ""), ("llamacpp", FIRST)])
def test_a_doubted_step_is_written_again_from_the_servers_prefill(mock, owner, echo):
    trace = served(mock, owner, FIRST + ADDS, echo + GOOD)
    assert (trace.answer, trace.turns[1].text, trace.turns[1].kept_steps) == (40, FIRST + GOOD, 1)
    sent = mock.bodies[1]
    assert sent["messages"][-2:] == [{"role": "user", "content": PENS}, {"role": "assistant", "content": FIRST}]
    assert (sent["continue_final_message"], sent["add_generation_prompt"], sent["temperature"]) == (True, False, 0.7)
    assert load_trace(dump_trace(trace)).turns[1].kept_steps == 1


@pytest.mark.parametrize("repeated", ["", FIRST, FIRST.replace("*", "\N{MULTIPLICATION SIGN}")])
def test_with_no_prefill_the_kept_steps_are_in_the_prompt(mock, repeated):
    trace = served(mock, "openai", FIRST + ADDS, repeated + GOOD)
    last = mock.bodies[1]["messages"][-1]
    assert last["role"] == "user"
    assert FIRST in last["content"]
    assert "63" not in last["content"]
    assert "continue_final_message" not in mock.bodies[1]
    assert trace.turns[1].text == (repeated or FIRST) + GOOD


@pytest.mark.parametrize("rest", ["", "I cannot go on."])
def test_the_kept_steps_are_no_answer_if_the_model_adds_none(mock, rest):
    trace = served(mock, "vllm", f"{FIRST}That leaves 48 - 15 = 33.\nThen it has 33 + 7 = 41.\nAnswer: 41", rest)
    assert (trace.turns[1].text, trace.turns[1].answer, trace.unsure) == (rest, None, True)


@pytest.mark.parametrize(
    "draft",
    [
        f"**Answer: 30**\n\n{FIRST}That leaves 48 - 15 = 23.\nThen it has 23 + 7 = 30.",
        f"```\n{FIRST}{SLIP}\n```",
        f'```json\n{{"steps": ["{FIRST.strip()}", "48 - 15 = 23", "23 + 7 = 30"], "answer": 30}}\n```',
    ],
)
def test_a_draft_that_cannot_be_cut_at_its_flaw_is_revised_whole(mock, draft):
    trace = served(mock, "openai", draft, FIRST + GOOD)
    assert (trace.answer, trace.turns[1].text) == (40, FIRST + GOOD)
    assert mock.bodies[1]["messages"][-2] == {"role": "assistant", "content": draft}


def test_a_proof_comes_with_its_hint(mock):
    assert served(mock, "vllm", FIRST + SLIP).answer == 40
    question, kept = (message["content"] for message in mock.bodies[1]["messages"][-2:])
    assert kept == FIRST
    assert question.startswith(f"{PENS}\nNote: ")
    assert "33" in question


def test_a_model_that_thinks_gets_no_prefill(mock):
    trace = served(mock, "vllm", f"<think>Hm.</think>{FIRST}{ADDS}", f"<think>Ah.</think>{GOOD}")
    assert mock.bodies[1]["messages"][-1]["role"] == "user"
    assert (trace.turns[1].text, trace.turns[1].reasoning) == (FIRST + GOOD, "Ah.")


def test_a_doubt_of_the_first_step_is_an_independent_sample(mock):
    trace = served(mock, "vllm", ADDS, FIRST + GOOD)
    assert mock.bodies[1]["messages"] == mock.bodies[0]["messages"]
    assert trace.turns[1].resampled


@pytest.mark.parametrize(
    ("feedback", "step"),
    [
        (Feedback("revise", flaws=(Flaw("a", 3), Flaw("b", 1), Flaw("c"))), 1),
        (Feedback("revise", flaws=(Flaw("a", 2),), step_scores=(0.1, 0.3, 0.4), doubt=True), 1),
        (Feedback("revise", step_scores=(0.1, 0.1, 0.6), doubt=True), 2),
        (Feedback("revise", "No.", step_scores=(0.0, 0.0)), None),
    ],
)
def test_the_first_likely_flaw(feedback, step):
    assert first_likely_flaw(feedback) == step


class Forking:
    """After the first step, its even samples go wrong. A token is a character."""

    def __init__(self):
        self.requests = []

    def prefills(self):
        return True

    def complete(self, requests):
        self.requests += requests
        return list(map(self._reply, requests))

    def _reply(self, request):
        drafts = [draft for rest in (ADDS, GOOD) if (draft := FIRST + rest).startswith(request.prefill)]
        rest = drafts[request.sample % len(drafts)].removeprefix(request.prefill)
        return Completion(rest[: request.max_tokens], len(rest) > (request.max_tokens or len(rest)))


def test_a_beam_drops_a_beginning_once_its_flawed_step_is_complete():
    model, scorer = Forking(), Adding()
    trace = Refiner(task="gsm8k", generator=model, critic=scorer, beam=2).solve(PENS)
    assert (trace.answer, [turn.text for turn in trace.turns]) == (40, [FIRST + ADDS, FIRST + GOOD])
    assert trace.cost.generator_calls == len(model.requests)
    beginnings = {turn.text for turn in scorer.seen if turn.unfinished}
    assert FIRST.strip() in beginnings
    assert all(text.endswith(".") for text in beginnings)
    assert "beam of 2" in trace.method


def test_a_beam_s_drafts_are_not_counted_as_independent():
    trace = Refiner(task="gsm8k", generator=Forking(), critic=Adding(), beam=3).solve(PENS)
    assert [len(turn.samples) for turn in trace.turns] == [0, 0]
    assert trace.p_wrong >= trace.turns[1].p_wrong


def test_a_beam_leaves_an_accepted_draft_alone(mock):
    mock.respond = lambda body: FIRST + GOOD
    trace = Refiner(task="gsm8k", generator="openai:m", base_url=mock.url, critic=Adding(), beam=2).solve(PENS)
    assert (trace.answer, [body["temperature"] for body in mock.bodies]) == (40, [0])


def test_a_beam_is_one_plain_draft_where_the_critic_has_nothing_to_say():
    model = Forking()
    Refiner(generator=model, beam=4).solve("Who wrote Emma?")
    assert [(one.temperature, one.max_tokens) for one in model.requests] == [(0, None)]


def test_a_beam_that_gets_only_thinking_ends_in_a_whole_draft(mock):
    thinking = {"choices": [{"message": {"content": "", "reasoning": "Hm"}, "finish_reason": "length"}]}
    trace = beam(mock, "openai", lambda body: (200, thinking) if "max_tokens" in body else FIRST + GOOD)
    assert (trace.answer, trace.cost.generator_calls) == (40, 6)


def ending(text, reason):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": reason}]}


def beam(mock, owner, respond):
    """The first draft is rejected."""
    mock.listed = [{"id": "m", "owned_by": owner}]
    mock.respond = lambda body: respond(body) if body["temperature"] else FIRST + ADDS
    return Refiner(task="gsm8k", generator="openai:m", base_url=mock.url, critic=Adding(), beam=2).solve(PENS)


def goes_on(body):
    return body["messages"][-1]["role"] == "assistant" or "begins" in body["messages"][-1]["content"]


def test_a_character_that_a_stride_cuts_in_two_is_written_again(mock):
    begun, rest = ending(f"{FIRST}That leaves 48 \ufffd", "length"), " \N{MINUS SIGN} 15 = 33.\nAnswer: 33"
    trace = beam(mock, "vllm", lambda body: rest if goes_on(body) else begun)
    assert trace.turns[1].text == f"{FIRST}That leaves 48{rest}"


def test_with_no_prefill_each_beginning_has_its_own_samples(mock):
    tails = iter(["That", "So", "Then", "Now"])
    trace = beam(mock, "openai", lambda body: GOOD if goes_on(body) else ending(FIRST + next(tails), "length"))
    assert trace.cost.generator_calls == len(mock.bodies) == 9


def test_a_beam_does_not_go_on_from_what_a_content_filter_ended(mock):
    trace = beam(mock, "vllm", lambda body: ending(FIRST + "So", "content_filter"))
    assert (trace.turns[1].answer, len(mock.bodies)) == (None, 6)


def test_a_beam_gives_way_to_a_whole_draft_once_it_finds_that_it_was_thinking(mock):
    def respond(body):
        return ending(f"Hm.</think>{FIRST}So", "length") if "max_tokens" in body else FIRST + GOOD

    assert (beam(mock, "vllm", respond).answer, len(mock.bodies)) == (40, 6)


def test_a_limit_that_would_override_a_beam_s_strides_is_refused(mock):
    with pytest.raises(InputError, match="give --max-tokens"):
        Refiner(generator="openai:m", base_url=mock.url, beam=2, params={"max_tokens": 500})


def test_a_beam_keeps_to_max_tokens():
    model = Forking()
    Refiner(task="gsm8k", generator=model, critic=Adding(), beam=1, max_tokens=50).solve(PENS)
    assert max(len(one.prefill) + one.max_tokens for one in model.requests) == 50


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"beam": 2}, "--beam needs a frozen model"),
        ({"revise": "restart"}, "--revise restart needs a frozen model"),
        ({"beam": 2, "generator": Forking(), "critic": "self"}, "a critic that scores steps"),
        ({"beam": 2, "generator": Forking(), "samples": 4}, "leave out --samples"),
        ({"revise": "restart", "generator": Forking(), "escalate": Forking()}, "leave out one"),
        ({"beam": 2, "generator": Forking(), "turns": 0}, "what follows a rejection"),
    ],
)
def test_what_cannot_act_on_steps_is_refused(settings, words):
    with pytest.raises(InputError, match=words):
        Refiner(**settings)
