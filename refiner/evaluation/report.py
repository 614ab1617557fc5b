"""Whether the critic helped: the report on one set of traces, and the comparison of several."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from refiner.evaluation import figures, sentences, tradeoffs, verdicts, wording
from refiner.evaluation.figures import Spending, Summary
from refiner.evaluation.grading import Graded, grade
from refiner.evaluation.joining import join, join_key, name_ids, place_served
from refiner.evaluation.metrics import Change, paired_change
from refiner.evaluation.nli import judge_claims
from refiner.evaluation.page import write_page
from refiner.runtime.terminal import plain
from refiner.tasks.base import Task
from refiner.tasks.columns import DEFAULT_TASK
from refiner.tasks.reading import has_gold
from refiner.types import Example, InputError, Trace

FORMAT = 1


@dataclass(frozen=True)
class Report(Summary):
    """The figures of `Summary`, and the graded traces that they come from."""

    rows: list[Graded] = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        """What `refiner eval --json` prints."""
        summary = asdict(Summary(**{item.name: getattr(self, item.name) for item in fields(Summary)}))
        del summary["change"]
        result = _dump_change(self.change, "draft_accuracy", "final_accuracy")
        return {"format": FORMAT, "summary": sentences.headline(self)} | result | summary

    def table(self) -> str:
        warnings = (f"Warning: {plain(warning)}" for warning in self.warnings)
        opening = [sentences.headline(self), plain(sentences.about(self)), *warnings]
        return "\n\n".join(["\n".join(opening), *map(str, wording.tables(self).values())])

    def write_html(self, path: str | Path) -> None:
        """One page that needs no other file and no network."""
        write_page(Path(path), [(self, self.rows)])

    def __str__(self) -> str:
        return self.table()


@dataclass(frozen=True)
class Comparison:
    reports: list[Report]
    changes: list[Change | None]
    """Each later report's final answers against the first's, on the ids that both have; None if there are none."""

    @property
    def spending(self) -> list[Spending]:
        """Each report's accuracy and calls, on the ids that all have. Empty if there are none, or no calls."""
        common = set.intersection(*({join_key(row.trace.id) for row in report.rows} for report in self.reports))
        shared = ([row for row in report.rows if join_key(row.trace.id) in common] for report in self.reports)
        spending = list(map(figures.spending, shared)) if common else []
        return spending if any(spent.generator_calls is not None for spent in spending) else []

    def as_dict(self) -> dict[str, Any]:
        against = [None, *(change and _dump_change(change, "first_accuracy", "accuracy") for change in self.changes)]
        reports = [r.as_dict() | {"against_first": change} for r, change in zip(self.reports, against, strict=True)]
        return {"format": FORMAT, "reports": reports, "spending": list(map(asdict, self.spending))}

    def table(self) -> str:
        notes = [f"Warning: {sentences.label(r)}: {warning}" for r in self.reports for warning in r.warnings]
        tables = wording.comparison(self.reports, self.changes, self.spending)
        return "\n\n".join([*map(plain, notes), *map(str, tables.values())])

    def write_html(self, path: str | Path) -> None:
        runs = [(report, report.rows) for report in self.reports]
        write_page(Path(path), runs, self.changes, self.spending)

    def __str__(self) -> str:
        return self.table()


def evaluate(
    task: Task,
    traces: Iterable[Trace],
    examples: Iterable[Example],
    *,
    name: str = "",
    nli: bool | str = False,
    left_out: Collection[str] = (),
) -> Report:
    """Score traces against gold. `nli` is True, or a model's name, to have an NLI model judge the task's claims.

    `left_out` are the ids that have no trace because a reviewer chose so.
    """
    examples = list(examples)
    traces, warnings = place_served(list(traces), examples)
    rows = [grade(task, trace, example) for trace, example in join(traces, examples)]
    traces = [row.trace for row in rows]
    judged = judge_claims(task, rows, None if nli is True else nli) if nli else {}
    traced = {join_key(trace.id) for trace in traces}
    absent = [id for e in examples if has_gold(e) and (id := join_key(e.problem.id)) not in traced]
    untraced, declined = [id for id in absent if id not in left_out], [id for id in absent if id in left_out]
    if task.name == DEFAULT_TASK and all(row.example.answer in tuple("ABCDEFGHIJ") for row in rows):
        warnings.append(f"Every gold answer is a letter, but the task is {task.name}. Did you mean --task choice?")
    no_gold = [join_key(example.problem.id) for example in examples if not has_gold(example)]
    critic = verdicts.critic_figures([row for row in rows if not row.by_person])
    if not (used_gold := any(trace.used_gold for trace in traces)):
        warnings += map(sentences.mirrored, verdicts.mirroring_columns(rows))
    return Report(
        name=name,
        task=task.name,
        method=" / ".join(dict.fromkeys(str(trace.method) for trace in traces if trace.method)),
        used_gold=used_gold,
        change=paired_change([row.draft_right for row in rows], [row.final_right for row in rows]),
        compared=any(row.could_change for row in rows),
        revised=sum(len(trace.turns) > 1 for trace in traces),
        resampled=sum(any(turn.resampled for turn in trace.turns) for trace in traces),
        escalated=sum(any(turn.escalated for turn in trace.turns) for trace in traces),
        sampling=figures.sampling(rows),
        by_turn=tradeoffs.accuracy_by_turn(rows),
        measures=figures.other_measures(rows),
        nli=judged,
        critic=critic,
        person=verdicts.critic_figures([row for row in rows if row.by_person]),
        answers=verdicts.answer_figures(rows),
        threshold=tradeoffs.replay_thresholds(rows),
        coverage=tradeoffs.coverage(rows),
        sure=tradeoffs.sure(rows),
        flaws=verdicts.flaws_by_kind(rows),
        stop_reasons=figures.stop_reasons(traces),
        errors=sum(trace.stop_reason == "error" for trace in traces),
        cut_off=sum(any(turn.cut_off for turn in trace.turns) for trace in traces),
        no_answer=sum(trace.answer is None for trace in traces),
        untraced=len(untraced),
        left_out=len(declined),
        no_gold=len(no_gold),
        cost=figures.cost_per_problem(traces),
        warnings=[*warnings, *_gaps(task, traces, untraced, declined, no_gold), *sentences.doubts(critic)],
        rows=rows,
    )


def compare(reports: Sequence[Report]) -> Comparison:
    """Several reports on the same gold, side by side. The first is the baseline."""
    if len(reports) < 2:
        raise InputError("a comparison needs two reports or more")
    first = {join_key(row.trace.id): row.final_right for row in reports[0].rows}
    changes = []
    for report in reports[1:]:
        common = [row for row in report.rows if join_key(row.trace.id) in first]
        before, after = [first[join_key(row.trace.id)] for row in common], [row.final_right for row in common]
        changes.append(paired_change(before, after) if common else None)
    return Comparison(list(reports), changes)


def _dump_change(change: Change, before: str, after: str) -> dict[str, Any]:
    record = {{"before": before, "after": after}.get(key, key): value for key, value in asdict(change).items()}
    return {"verdict": change.verdict} | record | {"interval": list(change.interval)}


def _gaps(task: Task, traces: list[Trace], untraced: list[str], declined: list[str], no_gold: list[str]) -> list[str]:
    """What the figures leave out or mix."""
    warnings = []
    if untraced:
        warnings.append(
            f"{len(untraced):,} of the {len(untraced) + len(traces):,} gold problems have no trace and are left out "
            f"of every figure (ids {name_ids(untraced)}). If the run was interrupted, the finished ones may be the "
            "easy ones."
        )
    if declined:
        warnings.append(
            f"Problems that the reviewer left out are in no figure: {len(declined):,} (ids {name_ids(declined)})."
        )
    if no_gold:
        warnings.append(
            f"Problems with no usable gold are left out of every figure: {len(no_gold):,} (ids {name_ids(no_gold)})."
        )
    if failed := [trace for trace in traces if trace.stop_reason == "error"]:
        warnings.append(
            f"{len(failed):,} of the {len(traces):,} problems ended in an error; they count, as wrong unless they "
            f"returned an earlier answer (id {failed[0].id}: {failed[0].error or 'no cause recorded'})."
        )
    if others := sorted({str(trace.task) for trace in traces if trace.task} - {task.name}):
        warnings.append(f"Traces of the task {', '.join(others)} are scored as {task.name}.")
    if len({str(trace.method) for trace in traces}) > 1:
        warnings.append("These traces come from more than one method, and the figures mix them.")
    return warnings
