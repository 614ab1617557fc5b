"""One timing of the built-in critic, of whichever release is on the path. `benchmarks.verifier speed` runs it.

It reads questions with their drafts as JSON, and writes its figures and its scores. It scores each draft once, in a
process of its own, so that no cache helps.
"""

import json
import sys
import time
import tracemalloc
from collections.abc import Callable
from itertools import starmap

from refiner import Refiner

_QUESTION = "A shop has 6 boxes of 8 pens. It gets 15 pens each day. How many pens does it have?"
_STEPS, _REPEATS = 18, 5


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
    first, *pairs = json.load(sys.stdin)
    alone, together, start = pairs[: len(pairs) // 6], pairs[len(pairs) // 6 :], time.process_time()
    critic = Refiner(task="gsm8k", critic="builtin")
    reviews = [critic.score(*first)]
    figures = {"loading and a first draft, ms": 1000 * (time.process_time() - start)}
    singly = seconds(reviews.extend, starmap(critic.score, alone))
    batched = seconds(lambda: reviews.extend(critic.score(*map(list, zip(*together, strict=True)))))
    figures |= {"drafts a second": len(together) / batched, "one at a time": len(alone) / singly}
    for place, (name, measure) in enumerate({"time": seconds, "memory": peak}.items()):
        for form, joint in {"many sentences": ". ", "one sentence": " and "}.items():
            figures[f"ten times as long, in {form}: {name}"] = growth(critic, measure, joint, 1000 + place)
    print(json.dumps([figures, [review.p_wrong for review in reviews]]))


if __name__ == "__main__":
    main()
