"""Published drafts with their labels, read from a folder of the publishers' files."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from string import ascii_uppercase

from refiner.files import read_records, read_rows
from refiner.records.critic_data import LabelledDraft, by_answer
from refiner.records.drafts import read_drafts
from refiner.tasks.base import Task
from refiner.tasks.reading import read_answers
from refiner.training.builtin.examples import Reference, flows_of, perhaps_restyled, steps_of
from refiner.training.builtin.sources import asdiv_drafts, for_testing, held_out, real_drafts
from refiner.types import Draft, Problem

_GPT3 = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")
_FILES = {
    "gsm8k": {
        "text-davinci-002": "GSM8K_text002_COT",
        "gpt-3.5-turbo": "GSM8K_gpt-3.5-turbo_COT",
        "gpt-3.5-turbo, four prompts": "GSM8K_gpt-3.5-turbo_several",
        "gpt-4o-mini, two prompts": "GSM8K_gpt-4o-mini_several",
    },
    "svamp": {"text-davinci-002": "SVAMP_text002_COT", "gpt-3.5-turbo": "SVAMP_gpt-3.5-turbo_COT"},
}
_GOLD = {"gsm8k": "gsm8k/test.jsonl", "svamp": "recorded_drafts/SVAMP_test.jsonl"}
_OTHERS = {
    "MATH-500": "math/math500_samples",
    "MATH level 5": "math/level5_drafts",
    "MMLU-Pro": "choice/mmlu_pro_drafts",
    "CRUXEval": "code/cruxeval_drafts",
}


def judged(task: Task, question: str, draft: Draft | str, wrong: bool) -> LabelledDraft:
    problem = Problem(question, question)
    return LabelledDraft(problem, task.read_draft(problem, draft), wrong)


def recorded_sets(task: Task, data: Path, problems: str) -> Iterator[tuple[str, list[LabelledDraft]]]:
    """Each model's drafts of `gsm8k`, `svamp` or `asdiv`, labelled by their answers. Of ASDiv, the test half."""
    if problems == "asdiv":
        yield from asdiv_drafts(task, data, testing=True)
        return
    examples = [example for example in read_answers(task, data / _GOLD[problems]) if example.answer is not None]
    for model, name in _FILES[problems].items():
        drafts = read_drafts(data / "recorded_drafts" / f"{name}.jsonl")
        yield model, [by_answer(task, e, draft) for e in examples for draft in drafts.get(str(e.problem.id), ())]
    if problems == "gsm8k":
        rows = [row for _, row in read_records(data / "gsm8k" / "example_model_solutions.jsonl")]
        for model in _GPT3:
            solutions = ((row["question"], row[model]) for row in rows)
            yield f"GPT-3 {model}", [judged(task, q, one["solution"], not one["is_correct"]) for q, one in solutions]


def other_sets(task: Task, data: Path, most: int = 1500) -> Iterator[tuple[str, list[LabelledDraft]]]:
    """A sample of the drafts on other subjects, of problems whose words the domain has not seen."""
    for name, file in _OTHERS.items():
        rows = [row.values for row in read_rows(data / f"{file}.jsonl.gz") if for_testing(row.values["question"])]
        drafts = []
        for row in Random(0).sample(rows, min(len(rows), most)):
            # With its answer as a value, an exam's draft is as hard to turn away as it can be.
            answer = dict(zip(ascii_uppercase, row.get("options", ()), strict=False)).get(
                row.get("pred"), row.get("pred")
            )
            stated = f"\nThe answer is {answer}." if "sample" not in row else ""
            drafts.append(judged(task, row["question"], f"{row.get('draft', '')}{stated}", not row["correct"]))
        yield name, drafts


def styled(task: Task) -> list[LabelledDraft]:
    """Model-written drafts in many styles, on which choices were made."""
    rows = [row for _, row in read_records(Path(__file__).with_name("styled_drafts.jsonl"))]
    return [
        judged(task, r["question"], draft, draft != r["right"]) for r in rows for draft in (r["right"], *r["wrong"])
    ]


def processbench(data: Path) -> list[tuple[str, list[str], int, bool]]:
    """Each solution's problem, its steps, its first wrong step or -1, and whether its answer is wrong."""
    rows = json.loads((data / "step_labels" / "processbench_gsm8k.json").read_text())
    return [(row["problem"], row["steps"], row["label"], not row["final_answer_correct"]) for row in rows]


def inferred_labels(data: Path) -> list[tuple[str, list[str], int, bool]]:
    """The same of held-out training problems: people's solutions and a model's drafts, some in other styles. A wrong
    draft's step is inferred as in training."""
    gold = {row["question"].strip(): row["answer"] for _, row in read_records(data / "gsm8k" / "train.jsonl")}
    rng, solutions = Random(0), []
    for problem in (problem for problem in real_drafts(data / "real_mistakes") if held_out(problem.question)):
        question = problem.question
        right, wrong = flows_of(question, [gold.get(question, ""), *problem.right]), flows_of(question, problem.wrong)
        reference = Reference(right)
        for flow in (*right[:2], *wrong[:3]):
            written = perhaps_restyled(flow, question, rng)
            first = reference.first_flaw(written) if (is_wrong := any(flow is one for one in wrong)) else -1
            if first is not None:  # The last step and the line that states the answer are one paragraph.
                *steps, answer = steps_of(written)
                steps[-1:] = ["\n".join([*steps[-1:], answer])]
                solutions.append((question, steps, min(first, len(steps) - 1), is_wrong))
    return solutions
