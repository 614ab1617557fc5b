"""One timing of the built-in critic, of whichever release is on the path. `benchmarks.verifier speed` runs it.

It reads questions and drafts as JSON. It scores each draft once, in a process of its own, so that no cache helps.
"""

import json
import sys
import time
import tracemalloc
from collections.abc import Callable

from refiner import Refiner

_QUESTION = "A shop has 6 boxes of 8 pens. It gets 15 pens each day. How many pens does it have?"
_ALONE, _STEPS, _REPEATS = 200, 18, 5


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def peak(work: Callable[..., object], *arguments: object) -> float:
    tracemalloc.start()
    work(*arguments)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def growth(critic: Refiner, measure: Callable[..., float], joint: str, seed: int) -> float:
    """What ten times the steps cost, in times. The numbers are new each time."""

    def draft(steps: int, start: int) -> str:
        sums = (f"It has {total} + 15 = {total + 15} pens" for total in range(start, start + 15 * steps, 15))
        return f"{joint.join(sums)}. The answer is {start + 15 * steps}."

    short, long = (
        min(measure(critic.score, _QUESTION, draft(steps, 3000 * repeat + seed + steps)) for repeat in range(_REPEATS))
        for steps in (_STEPS, 10 * _STEPS)
    )
    return long / short


def main() -> None:
    (question, *questions), (draft, *drafts) = json.load(sys.stdin)
    start = time.process_time()
    critic = Refiner(task="math", critic="builtin")
    critic.score(question, draft)
    figures = {"loading and a first draft, ms": 1000 * (time.process_time() - start)}
    figures["drafts a second"] = len(drafts[_ALONE:]) / seconds(critic.score, questions[_ALONE:], drafts[_ALONE:])
    alone = [seconds(critic.score, *pair) for pair in zip(questions[:_ALONE], drafts, strict=False)]
    figures["one at a time"] = len(alone) / sum(alone)
    for place, (name, measure) in enumerate({"time": seconds, "memory": peak}.items()):
        for form, joint in {"many sentences": ". ", "one sentence": " and "}.items():
            figures[f"ten times as long, in {form}: {name}"] = growth(critic, measure, joint, 1000 + place)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
