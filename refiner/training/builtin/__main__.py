"""One seeded command that rebuilds the built-in critic's weights and its domain."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from data_gen.equations.stories import stories
from data_gen.flow.values import read_question
from refiner.records.critic_data import LabelledDraft
from refiner.scorers.builtin import solver
from refiner.scorers.builtin.network import Network
from refiner.scorers.builtin.scorer import DOMAIN, WEIGHTS, BuiltinScorer
from refiner.scorers.builtin.tokens import Vocabulary
from refiner.tasks import load_task
from refiner.tasks.base import Task
from refiner.tasks.mwp_parts import solved_stories
from refiner.tasks.reading import read_examples
from refiner.training.builtin.calibration import calibrated
from refiner.training.builtin.domain import learn_domain
from refiner.training.builtin.examples import GraphExample, flow_of, from_real, label_drafts, twins
from refiner.training.builtin.sources import Drafted, asdiv_drafts, held_out, mawps, other_subjects, real_drafts
from refiner.training.builtin.styles import Frames
from refiner.training.builtin.trainer import LONGEST_SOLVED, train_graph, train_solver
from refiner.training.builtin.variations import Solved, calculation, listed, patterned, varied, written
from refiner.training.builtin.vectors import ENCODER, common_words, word_vectors
from refiner.types import Example, Problem

_WORDS = 5000
_SHARES = {
    "stories": (1500, 14_000, 28),
    "unusual stories": (1500, 2500, 4),
    "published": (2000, 7600, 9),
    "written": (500, 6000, 9),
    "calculations": (400, 800, 1),
    "patterns": (0, 0, 5),
    "lists": (0, 2500, 4),
}
"""Of each kind of short problem: how many teach the domain, how many the graph, and how many a solver's batch has."""
_LONG_IN_A_BATCH, _SOLVER_STEPS = 8, 8000
_DRAFTS_TO_CALIBRATE = 4
"""Of each held-out problem."""

log = logging.getLogger("refiner")


def main(
    data: Annotated[Path, typer.Argument(help="The folder of published data sets that the benchmarks read.")],
    out: Annotated[Path, typer.Option(help="The folder where the weights and the domain go.")] = WEIGHTS.parent,
    encoder: Annotated[str, typer.Option(help="The model that gives the word vectors.")] = ENCODER,
    share: Annotated[float, typer.Option(help="Of the generated problems and the solver's steps, for a trial.")] = 1,
    epochs: int = 4,
    seed: int = 0,
) -> None:
    task, equations = load_task("gsm8k"), load_task("mwp")
    drafted, gold = real_drafts(data / "real_mistakes"), list(read_examples(task, data / "gsm8k" / "train.jsonl"))
    solutions = {example.problem.question.strip(): [example.steps] for example in gold if example.steps}
    real = [Drafted(p.question, solutions.get(p.question, []) + p.right, p.wrong) for p in drafted]
    real = [problem for problem in real if not held_out(problem.question)]
    long = [Solved(e.problem.question, "", float(e.answer or 0)) for e in gold if not held_out(e.problem.question)]
    short = _short([Solved.of(equations, example) for example in mawps(data)], share, Random(f"{seed}:short"))
    sample = [problem.question for name, problems in short.items() for problem in problems[: _SHARES[name][0]]]
    words = common_words([*(" ".join([p.question, *p.right[:1], *p.wrong[:2]]) for p in real), *sample], _WORDS)
    vocabulary, vectors = Vocabulary(list(words)), word_vectors(list(words.values()), encoder)

    log.info("training the solver")
    pools = [(list(_questions(problems, vocabulary)), _SHARES[name][2]) for name, problems in short.items()]
    longer, steps = (list(_questions(long, vocabulary)), _LONG_IN_A_BATCH), math.ceil(_SOLVER_STEPS * share)
    weights = train_solver(pools, longer, vectors, steps, Random(f"{seed}:solver"))

    log.info("training the graph network")
    paired = [problem for name, problems in short.items() for problem in problems[: _SHARES[name][1]]]
    examples = _graphs(real, paired, vocabulary, Random(f"{seed}:drafts"))
    weights |= train_graph(examples, vectors, epochs, Random(f"{seed}:graph"))

    log.info("learning the domain, and calibrating")
    unseen_short = [drafts for _, drafts in asdiv_drafts(task, data, testing=False)]
    unseen_long = _held_out(task, drafted, gold, Random(f"{seed}:held out"))
    boundary = list(dict.fromkeys(d.problem.question for drafts in (*unseen_short, *unseen_long) for d in drafts))
    inside = [*(problem.question for problem in long), *sample]
    domain = learn_domain(inside, other_subjects(data), boundary, Random(f"{seed}:domain"))
    scorer = BuiltinScorer(task, Network(vocabulary, weights), domain)
    calibrated(scorer, unseen_short, unseen_long).save(out / WEIGHTS.name)
    domain.save(out / DOMAIN.name)


def _short(published: list[Solved], share: float, rng: Random) -> dict[str, list[Solved]]:
    task, own = load_task("mwp"), list(written())

    def generated(unusual: bool) -> Iterator[Solved]:
        told = solved_stories(task, stories(rng.randrange(2**32), everyday=unusual))
        return (Solved.of(task, example) for example in told)

    others = published + own
    streams = {
        "stories": (generated(False), 80_000),
        "unusual stories": (generated(True), 10_000),
        "published": ((varied(problem, others, rng) for problem in cycle(published)), 15_000),
        "written": ((varied(problem, others, rng) for problem in cycle(own)), 10_000),
        "calculations": ((calculation(rng) for _ in count()), 1500),
        "patterns": ((varied(problem, others, rng) for problem in patterned(rng)), 6000),
        "lists": ((listed(rng) for _ in count()), 6000),
    }
    return {name: list(islice(stream, math.ceil(size * share))) for name, (stream, size) in streams.items()}


def _held_out(task: Task, drafted: list[Drafted], gold: list[Example], rng: Random) -> list[list[LabelledDraft]]:
    """A model's drafts, and people's solutions."""
    drafts = []
    for problem in (problem for problem in drafted if held_out(problem.question)):
        asked = Problem(problem.question, problem.question)
        every = [(draft, False) for draft in problem.right] + [(draft, True) for draft in problem.wrong]
        for draft, wrong in rng.sample(every, min(len(every), _DRAFTS_TO_CALIBRATE)):
            drafts.append(LabelledDraft(asked, task.read_draft(asked, draft), wrong))
    return [drafts, [LabelledDraft.of_gold(task, example) for example in gold if held_out(example.problem.question)]]


def _questions(problems: Sequence[Solved], vocabulary: Vocabulary) -> Iterator[tuple[solver.Question, float]]:
    for problem in problems:
        question = solver.read(*read_question(problem.question), vocabulary)
        if question and len(question.words) <= LONGEST_SOLVED:
            yield question, problem.answer


def _graphs(
    real: Sequence[Drafted], short: Sequence[Solved], vocabulary: Vocabulary, rng: Random
) -> list[GraphExample]:
    frames = Frames([problem.right[-1] for problem in real if problem.right])
    made = [each for problem in real for each in from_real(problem, rng.choice(real), frames, rng)]
    for question, working, _ in short:
        if flow := flow_of(question, working):
            made += twins(flow, question, frames, rng)
    return [example for problem in made for example in label_drafts(problem, vocabulary, rng)]


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    typer.run(main)
