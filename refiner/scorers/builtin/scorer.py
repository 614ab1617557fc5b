"""From a draft to its flow of values, to the network's scores, to evidence; or why there is none."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from data_gen.flow import Flow, key, trace_flow
from data_gen.flow.values import read_question, read_sentence
from data_gen.free_text import answer_line
from refiner.reading.steps import split_working
from refiner.scorers.base import Evidence, Scorer, softmax
from refiner.scorers.builtin.domain import Domain
from refiner.scorers.builtin.graph import trace_beginning
from refiner.scorers.builtin.network import Network, Scores
from refiner.scorers.builtin.words import suspicions
from refiner.tasks.base import Task
from refiner.types import Problem, Trace, Turn

WEIGHTS = Path(__file__).with_name("weights.safetensors")
DOMAIN = Path(__file__).with_name("domain.json")
MOST_STEPS, MOST_CHARACTERS = 200, 20_000
"""A longer draft is not read."""

_LONGEST_QUESTION = 1500
_MOST_THOUGHTS = 30
"""Steps of thinking. More go round in circles, unlike any draft that the network has seen."""
_BATCH = 128
_PROGRAM = re.compile(r"#\d+\s*:\s*\w+\s*\(|\bnumber\d")
_BEYOND_ARITHMETIC = re.compile(r"[\d)](?: ?\^ ?[{(]?-?\d|\*\*\d|[²³]| \*\* \d)|[√π]|sqrt|\\pi\b|\\binom|```py")
_TELLTALES = ("^", "**", "²", "³", "√", "π", "sqrt", "\\", "```")
"""What each of its matches has, which is ten times as quick to look for."""
_ANSWER = answer_line("")
_SILENT_SHARE = 0.1
"""Of a passage's score, what goes to its steps that bring in no value."""


class Followed(NamedTuple):
    flow: Flow
    owners: list[int]
    """For each of the flow's steps, the turn's step that it belongs to. Empty if the flow is of its thinking."""


@dataclass(frozen=True)
class Measured(Evidence):
    verified: Scores = field(kw_only=True, compare=False, repr=False)


@cache
def builtin_network() -> Network:
    return Network.load(WEIGHTS)


@cache
def builtin_domain() -> Domain:
    return Domain.load(DOMAIN)


class BuiltinScorer(Scorer):
    """`network` is one that `refiner fit` has adapted."""

    name = "builtin"
    weights: Mapping[str, float] = {"builtin": 1.0}

    def __init__(self, task: Task, network: Network | None = None, domain: Domain | None = None) -> None:
        self.task, self.network, self.domain = task, network or builtin_network(), domain or builtin_domain()

    def covers(self, problem: Problem) -> bool:
        return not self._why_not(problem.question)

    def score(self, traces: Sequence[Trace]) -> list[Evidence]:
        """It gives no proofs: those come from the task's `check`, in its domain and outside it."""
        return [
            found for start in range(0, len(traces), _BATCH) for found in self._score(traces[start : start + _BATCH])
        ]

    def explain(self, traces: Sequence[Trace], evidence: Sequence[Evidence]) -> list[Evidence]:
        explained = list(evidence)
        for place, (trace, found) in enumerate(zip(traces, evidence, strict=True)):
            turn = trace.turns[-1]
            if isinstance(found, Measured) and isinstance(seen := self.follow(trace.problem, turn), Followed):
                flaws = suspicions(
                    seen.flow, found.verified.sound, found.step_shares, seen.owners, turn.steps, self.task
                )
                explained[place] = replace(found, suspicions=flaws, text=" ".join(flaw.hint for flaw in flaws))
        return explained

    def _score(self, traces: Sequence[Trace]) -> Iterator[Evidence]:
        """No flow is kept: a batch of them costs the garbage collector more than tracing the rejected drafts again."""
        inputs, results = [], list[list[int] | str]()
        for trace in traces:
            if isinstance(found := self.follow(trace.problem, trace.turns[-1]), Followed):
                inputs.append(self.network.read(found.flow))
            results.append(found if isinstance(found, str) else found.owners)
        judged = self.network(inputs)
        for trace, result in zip(traces, results, strict=True):
            if isinstance(result, str):
                yield Evidence(abstained=f"The built-in critic {result}.")
                continue
            scores, shares = next(judged), [0.0] * len(trace.turns[-1].steps)
            for step, share in enumerate(_spread(scores.first_flaw) if shares else ()):
                shares[result[step] if result else -1] += share
            yield Measured({self.name: scores.log_odds}, shares, verified=scores)

    def _why_not(self, question: str) -> str:
        if not self.task.arithmetic:
            return f"knows arithmetic word problems, not the task {self.task.name}"
        if len(question) > _LONGEST_QUESTION:
            return f"reads no question of over {_LONGEST_QUESTION:,} characters"
        if self.domain.log_odds(question) < 0:
            return "knows everyday arithmetic word problems in English, and this question does not look like one"
        if [value.origin for value in read_question(question)[1]].count("given") < 2:
            return "follows a problem's numbers through a draft, and finds fewer than two in this question"
        return ""

    def follow(self, problem: Problem, turn: Turn) -> Followed | str:
        """The reply's working or, if it has none, the thinking's; or why neither can be judged."""
        if reason := self._why_not(problem.question):
            return reason
        answer = turn.answer if isinstance(turn.answer, int | float) and abs(turn.answer) <= 1e300 else None
        if turn.unfinished and not self.network.judges_beginnings:
            return "was fitted before it could judge an unfinished draft: run `refiner fit` again"
        if not turn.unfinished and (answer is None or not turn.steps):
            return "judges only an answer that is a plain number"
        if turn.steps and turn.steps[-1].startswith(_ANSWER):
            working = turn.steps[:-1]
        else:  # The steps may be equations or paragraphs, and then the sentences say more.
            working = turn.steps if _PROGRAM.search(turn.text) else []
        answer = None if turn.unfinished else answer
        flow = _trace(problem.question, turn.text, working, answer, MOST_STEPS)
        thinks = turn.reasoning and not isinstance(flow, str) and all(v.origin != "calculated" for v in flow.values)
        if thinks:
            flow = _trace(problem.question, turn.reasoning, [], answer, _MOST_THOUGHTS)
        if isinstance(flow, str):
            return flow
        if not (turn.unfinished or _shows_working(flow)):
            return "judges a draft by its working, and finds none in this reply"
        if flow.slips and (thinks or not self.task.check_draft(problem, turn)):
            return "cannot tell whether this draft stands by one of its calculations"
        return Followed(flow, [] if thinks or not turn.steps else _owners(flow, turn))


def _trace(question: str, text: str, working: Sequence[str], answer: float | None, most: int) -> Flow | str:
    """`working` has the text's sentences, if they are at hand. With no answer, the text is a beginning."""
    if len(text) > MOST_CHARACTERS or len(working := working or split_working(text, question)) >= most:
        return f"reads no working of {most} steps or more, or of over {MOST_CHARACTERS:,} characters"
    if any(sign in text for sign in _TELLTALES) and _BEYOND_ARITHMETIC.search(text):
        return "follows the four operations, and not powers, roots, pi or code"
    if answer is None:
        return trace_beginning(question, working)
    return trace_flow(question, [*working, answer_line(answer)], float(answer))


def _shows_working(flow: Flow) -> bool:
    """It calculates; or it names other numbers, and its answer can be worked out from them."""
    if any(value.origin == "calculated" for value in flow.values):
        return True
    written = {token for step in flow.sentences[flow.first_step :] for token in step.tokens if isinstance(token, float)}
    return bool(flow.answer.operands and written - {abs(flow.answer.number)})


def _spread(logits: Mapping[int, float]) -> list[float]:
    """From a logit for each passage to a share for each step."""
    shares: list[float] = []
    for end, chance in zip(logits, softmax(list(logits.values())), strict=True):
        if silent := end - len(shares):
            shares += [_SILENT_SHARE * chance / silent] * silent
        shares.append(chance * (1 - _SILENT_SHARE) if silent else chance)
    return shares


def _owners(flow: Flow, turn: Turn) -> list[int]:
    """An equation owns the sentence that first has its result, and those since the equation before."""
    count, last = len(flow.sentences) - flow.first_step, len(turn.steps) - 1
    if turn.steps[-1].startswith(_ANSWER):
        return list(range(count))
    if [sentence.text for sentence in flow.sentences[flow.first_step : -1]] == turn.steps:
        return [*range(count - 1), last]
    made = {key(value.number): value.sentence - flow.first_step for value in reversed(flow.values) if value.operands}
    owners: dict[int, int] = {}
    for place, step in enumerate(turn.steps):
        numbers = [token for token in read_sentence(step).tokens if isinstance(token, float)]
        if numbers and (sentence := made.get(key(numbers[-1]), made.get(key(-numbers[-1])))) is not None:
            owners.setdefault(sentence, place)
    return [owners.get(min((s for s in owners if s >= sentence), default=-1), last) for sentence in range(count)]
