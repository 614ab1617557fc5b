"""Whether a revision did what the person asked, whatever the generator is."""

from data_gen.equations.constraints import constraints_of, describe
from refiner.generators.constrained import unmet, working
from refiner.types import Constraint, Flaw, Problem, Trace, Turn

_NOTE = "Feedback not followed"


def asked_by(flaw: Flaw, problem: Problem, turn: Turn) -> list[Constraint]:
    """What a kind of flaw asks for. A step that is said to lack something may itself stay."""
    draft = working(problem, turn)
    if draft.operations:
        return constraints_of(flaw, draft)
    return [] if flaw.step is None or "missing" in flaw.kind else [Constraint("step", flaw.step, wanted=False)]


def missed(trace: Trace, revision: int) -> str:
    """What that revision leaves undone, as a sentence; nothing if it follows the feedback, as far as can be told."""
    if not revision or not (feedback := (draft := trace.turns[revision - 1]).feedback):
        return ""
    flaws = (constraint for flaw in feedback.flaws for constraint in asked_by(flaw, trace.problem, draft))
    asked = feedback.constraints or tuple(flaws)
    if revision == len(trace.turns):
        searched = asked and trace.stop_reason == "no_new_draft"
        return f"No draft was found that does what you asked ({'; '.join(map(describe, asked))})." if searched else ""
    if left := unmet(trace.problem, draft, asked, trace.turns[revision]):
        return f"The generator could not do what you asked ({'; '.join(map(describe, left))})."
    same = draft.text.split() == trace.turns[revision].text.split()
    return "The generator ignored your feedback: the draft is unchanged." if same else ""


def note_misses(trace: Trace) -> None:
    """Bring the trace's notes of feedback that was not followed up to date."""
    misses = ((revision, missed(trace, revision)) for revision in range(1, len(trace.turns) + 1))
    trace.notes = [note for note in trace.notes if not note.startswith(_NOTE)]
    trace.notes += [f"{_NOTE} in revision {revision}. {miss}" for revision, miss in misses if miss]
