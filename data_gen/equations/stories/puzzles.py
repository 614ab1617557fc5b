"""Stories that need an insight of their own. The presets leave them out, to calibrate on what it never met."""

from __future__ import annotations

from .quantities import constant
from .scene import Scene


def puzzle(scene: Scene) -> None:
    who, other = scene.actor(), scene.actor()
    a, b, c = scene.number(high=9, low=3), scene.number(high=30, low=10), scene.number(high=8)
    double, times = scene.state(2 * a.value), scene.state(a.value * b.value)
    terms = [scene.state(b.value + a.value * place) for place in range(3)]
    legs = scene.state(2 * b.value + 2 * a.value)
    fact, question, answer = scene.pick(
        [
            (
                f"{b} [guests|players] meet, and everyone shakes hands with everyone else",
                "how many handshakes take place",
                b * (b - 1) / 2,
            ),
            (
                f"a path of {times} meters gets a [post|lamp|tree] every {a} meters, with both ends included",
                "how many are put up",
                times / a + 1,
            ),
            (
                f"sawing through a log takes {c} minutes",
                f"how long does {who} need to saw it into {a} pieces",
                (a - 1) * c,
            ),
            (f"{a} painters finish a house in {b} days", f"how long would {double} painters take", a * b / double),
            (
                f"a theater's rows have {terms[0]}, {terms[1]} and {terms[2]} seats, and so on",
                "how many seats does the following row have",
                terms[2] + terms[1] - terms[0],
            ),
            (
                f"a farm has {b} animals, all hens or goats, and they have {legs} legs",
                "how many goats live there",
                (legs - b * 2) / 2,
            ),
            (
                f"{who:n} is {b} years old and {other:n} is {a}",
                f"how old will {other:n} be when {who:n} turns {times}",
                times - b + a,
            ),
            (f"{who} reads from page {a} to page {b}, including both", "how many pages is that", b - a + 1),
            (f"{who} owns {a} shirts, {c} hats and {b} scarves", "how many different outfits are possible", a * c * b),
            (f"a colony of {b} cells doubles every hour", f"how large is it after {c} hours", constant(2) ** c * b),
            (
                f"{who} averages {b} points over {a} games",
                f"what must {who} score next to raise that by {c}",
                (b + c) * (a + 1) - b * a,
            ),
            (f"{who} stands in a queue with {a} people in front and {b} behind", "how long is the queue", a + b + 1),
            (
                f"a shop opens at {a} in the morning and shuts at {c} in the evening",
                "for how many hours is it open",
                c + 12 - a,
            ),
            (
                f"{who} empties a jar and finds {a} quarters, {b} nickels and {c} dimes",
                "what are they worth in cents",
                a * 25 + b * 5 + c * 10,
            ),
            (
                f"trains {times} miles apart head towards each other at {a} and {double} miles an hour",
                "when do they meet",
                times / (a + double),
            ),
            (
                f"in a class of {terms[2]}, {b} play chess, {terms[1]} swim, and everyone does something",
                "how many do both",
                b + terms[1] - terms[2],
            ),
        ]
    )
    scene.tell(fact)
    scene.ask(question, answer, divisible=True)
