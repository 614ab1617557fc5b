"""How well a trained critic, the calculator and a draft's length tell GPT-3's wrong GSM8K drafts from its right ones.

python -m benchmarks.gsm8k_drafts RUN DATA/gsm8k/example_model_solutions.jsonl [--limit N]
"""

from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
from sklearn.metrics import roc_auc_score
from typer import Option

from benchmarks import command
from refiner.files import read_records
from refiner.loop import make_turn
from refiner.pipeline import Refiner
from refiner.tasks.base import Task
from refiner.types import Critic, InputError, Problem, Trace

MODELS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")
RESAMPLES = 1000


def read_drafts(task: Task, path: Path, limit: int | None) -> tuple[list[Trace], np.ndarray]:
    """A trace for each draft, and the published labels: true for wrong, a row a problem and a column a model."""
    traces, wrong = [], []
    for line, row in islice(read_records(path), limit):
        try:
            for model in MODELS:
                problem = Problem(f"{line}:{model}", row["question"])
                traces.append(Trace(problem, [make_turn(task, problem, row[model]["solution"])]))
            wrong.append([not row[model]["is_correct"] for model in MODELS])
        except KeyError as error:
            raise InputError(f"{path}, line {line}: it has no {error}") from None
    if not traces:
        raise InputError(f"{path}: it has no drafts")
    return traces, np.array(wrong)


def judge(task: Task, critic: Critic, traces: list[Trace]) -> dict[str, np.ndarray]:
    """Each judge's scores, shaped like the labels; higher means more likely wrong."""
    scores = {
        "trained critic": [review.p_wrong for review in command.scored(task, critic, traces)],
        "calculator": [bool(task.check(trace.problem, trace.turns[0].text)) for trace in traces],
        "length": [len(trace.turns[0].text) for trace in traces],
    }
    return {name: np.array(values, dtype=float).reshape(-1, len(MODELS)) for name, values in scores.items()}


def auroc(wrong: np.ndarray, scores: np.ndarray) -> str:
    """With a 95% interval. Problems are resampled, not drafts: the four drafts of a problem go together."""
    if wrong.all() or not wrong.any():
        return "n/a"
    samples = np.random.default_rng(0).integers(len(wrong), size=(RESAMPLES, len(wrong)))
    mixed = [rows for rows in samples if wrong[rows].any() and not wrong[rows].all()]
    low, high = np.percentile([roc_auc_score(wrong[rows].ravel(), scores[rows].ravel()) for rows in mixed], [2.5, 97.5])
    return f"{roc_auc_score(wrong.ravel(), scores.ravel()):.3f} ({low:.3f} to {high:.3f})"


def table(wrong: np.ndarray, scores: dict[str, np.ndarray]) -> str:
    groups = {"all": list(range(len(MODELS)))} | {model: [column] for column, model in enumerate(MODELS)}
    rows = [["drafts by", "drafts", "wrong", *scores], ["---"] * (3 + len(scores))]
    for name, columns in groups.items():
        labels = wrong[:, columns]
        areas = [auroc(labels, values[:, columns]) for values in scores.values()]
        rows.append([name, str(labels.size), str(labels.sum()), *areas])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main(run: Path, file: Path, limit: Annotated[int | None, Option(min=1)] = None) -> None:
    """RUN is a gsm8k run; FILE is example_model_solutions.jsonl, of which --limit takes the first problems."""
    refiner = Refiner(run, generator="none", threshold=1)
    if refiner.task.name != "gsm8k" or refiner.critic is None:
        raise InputError(f"{run}: not a gsm8k run with a critic")
    traces, wrong = read_drafts(refiner.task, file, limit)
    print(table(wrong, judge(refiner.task, refiner.critic, traces)))


if __name__ == "__main__":
    command.run(main)
