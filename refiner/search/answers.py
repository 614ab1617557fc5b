"""Evidence, pooled by answer: which attempts vote, which answer leads, and how likely it is to be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from refiner.critics.pooling import Pooling
from refiner.tasks.base import Task
from refiner.types import PROVEN, Answer, Turn

_LONG = 400


@dataclass(frozen=True)
class Candidate:
    answer: Answer
    votes: list[Turn]
    p_wrong: float

    @property
    def backers(self) -> int:
        """Its votes, less those that were refuted."""
        return 0 if _is_ruled_out(self.votes) else len(_scores(self.votes))


def by_answer(task: Task, turns: Sequence[Turn]) -> list[tuple[Answer, list[Turn]]]:
    """In the order in which the answers first come. A turn with no answer is left out."""
    groups: list[tuple[Answer, list[Turn]]] = []
    for turn in turns:
        if turn.answer is not None:
            if agreeing := next((group for answer, group in groups if task.same_answer(answer, turn.answer)), None):
                agreeing.append(turn)
            else:
                groups.append((turn.answer, [turn]))
    return groups


def ranked(task: Task, turns: Sequence[Turn], pooling: Pooling) -> list[Candidate]:
    """The distinct answers of independent drafts, best first. A tie goes to the earlier one.

    An answer whose drafts were all refuted is no rival to the others, and is not counted against them.
    """
    groups = by_answer(task, without_copies(turns))
    refuted = [group for group in groups if _is_ruled_out(group[1])]
    standing = [group for group in groups if not _is_ruled_out(group[1])]
    chances = pooling.p_wrong([_scores(group) for _, group in standing], sum(turn.answer is None for turn in turns))
    candidates = [Candidate(*group, round(p_wrong, 12)) for group, p_wrong in zip(standing, chances, strict=True)]
    candidates.sort(key=lambda candidate: candidate.p_wrong)
    return candidates + [Candidate(*group, PROVEN) for group in sorted(refuted, key=lambda group: -len(group[1]))]


def votes(turns: Sequence[Turn]) -> list[Turn]:
    """The independent drafts. A draft and its revisions have one vote, since a model that is told gives way."""
    found: list[Turn] = []
    for line in lines(turns):
        best = best_of(line)
        found += best.samples if best is line[0] and best.samples else [best]
    return found


def lines(turns: Sequence[Turn]) -> list[list[Turn]]:
    """Each independent attempt with its revisions."""
    found: list[list[Turn]] = []
    for turn in turns:
        if not found or turn.resampled or turn.escalated:
            found.append([])
        found[-1].append(turn)
    return found


def best_of(line: Sequence[Turn]) -> Turn:
    return line[best_turn(line) or 0]


def latest_line(turns: Sequence[Turn]) -> list[Turn]:
    return lines(turns)[-1] if turns else []


def best_turn(turns: Sequence[Turn]) -> int | None:
    """Of a draft and its revisions: the one that passed, else the best-scored, else the last.

    One that has no answer comes after all that have one, and the stronger model's before the others.
    """
    if not turns:
        return None
    last = turns[-1].feedback
    if last and (last.verdict == "accept" or (last.verdict == "abstain" and turns[-1].answer is not None)):
        return len(turns) - 1
    answered = [index for index, turn in enumerate(turns) if turn.answer is not None] or list(range(len(turns)))
    answered = [index for index in answered if turns[index].escalated] or answered
    scored = [(p_wrong, index) for index in answered if (p_wrong := turns[index].p_wrong) is not None]
    return min(scored)[1] if scored else answered[-1]


def is_copy(turn: Turn, earlier: Sequence[Turn]) -> bool:
    """Sampling does not repeat a long text. A server that ignores the temperature does, and that is no agreement."""
    return len(turn.text) > _LONG and any(turn.text == other.text for other in earlier)


def without_copies(turns: Sequence[Turn]) -> list[Turn]:
    return [turn for place, turn in enumerate(turns) if not is_copy(turn, turns[:place])]


def is_refuted(turn: Turn) -> bool:
    """Rejected for a reason, and not for a score."""
    feedback = turn.feedback
    if feedback is None or feedback.verdict != "revise" or feedback.doubt:
        return False
    return feedback.p_wrong is None or feedback.p_wrong >= PROVEN


def _is_ruled_out(agreeing: Sequence[Turn]) -> bool:
    """Every draft of it that was reviewed was refuted."""
    reviewed = [turn for turn in agreeing if turn.feedback]
    return bool(reviewed) and all(map(is_refuted, reviewed))


def _scores(agreeing: Sequence[Turn]) -> list[float | None]:
    return [turn.p_wrong for turn in agreeing if not is_refuted(turn)]
