"""Stories in which an amount rises or falls, with the start, a change or the result unknown."""

from __future__ import annotations

from dataclasses import replace
from itertools import permutations

from .grammar import Noun, verb
from .quantities import signed_total
from .scene import Scene
from .stocks import IN_ALL, Event, Possession, draw_stock
from .vocabulary import ACTIVITIES, GOODS, TIMES

COMPARED = "compared_changes"
"""The kind of a question that sets one change against another, or against what is left."""
THEN = "[then|later|after that,|later on,|afterwards,|||]"


def change(scene: Scene) -> None:
    """Start, changes and end, any of them withheld."""
    signs = [scene.pick((1, -1)) for _ in range(scene.pick((1, 1, 1, 1, 2, 2, 2, 2, 2, 3)))]
    stock, other, events = draw_stock(scene, signs)
    divisible = stock.noun.divisible
    distracted = len(events) < 3 and scene.distracts(0.45 if len(events) == 1 else 0.15)
    unknown = scene.pick(("end", "end", "start", "change", "change"))
    if not distracted and not divisible and scene.chance(0.5):
        stock = replace(stock, terse=True)
    sizes = [scene.number(divisible) for _ in events]
    losses = sum(size.value for size, sign in zip(sizes, signs, strict=True) if sign < 0)
    start = scene.state(losses + scene.amount(divisible))
    moves = list(zip(signs, sizes, strict=True))
    end = scene.state(start.value + sum(sign * size.value for sign, size in moves))
    fell = end.value < start.value
    hidden = scene.rng.randrange(len(events)) if unknown == "change" else None

    if unknown != "start":
        scene.tell(stock.start(start))
    elif stock.terse or scene.chance(0.5):
        scene.tell(stock.start("some"))
    for index, (event, size) in enumerate(zip(events, sizes, strict=True)):
        more = "more" if event.sign > 0 and scene.facts and scene.chance(0.5) else ""
        clause = stock.change(event, "some" if index == hidden else size, more)
        scene.tell(f"{THEN} {clause}" if scene.facts and not event.time else clause)
    if unknown != "end":
        scene.tell(stock.end(end, fell))

    known = [move for index, move in enumerate(moves) if index != hidden]
    if unknown == "end":
        scene.ask(stock.ask_end(fell), signed_total([(1, start), *moves]), 3, divisible=divisible)
    elif unknown == "start":
        undone = [(-sign, size) for sign, size in moves]
        scene.ask(stock.ask_start(), signed_total([(1, end), *undone]), 3, divisible=divisible)
    elif hidden is not None:
        terms = [(1, end), (-1, start), *((-sign, size) for sign, size in known)]
        answer = signed_total([(sign * signs[hidden], size) for sign, size in terms])
        scene.ask(stock.ask_change(events[hidden]), answer, 4, divisible=divisible)
    if signs == [-1] and isinstance(stock, Possession) and scene.chance(0.4):
        gone, kept = start - end if hidden == 0 else sizes[0], start - sizes[0] if unknown == "end" else end
        scene.ask(stock.ask_against_rest(events[0], kept_more=True), kept - gone, divisible=divisible, kind=COMPARED)
        scene.ask(stock.ask_against_rest(events[0], kept_more=False), gone - kept, divisible=divisible, kind=COMPARED)
    if hidden is None and len(events) == 2:
        for first, second in permutations(range(2)):
            scene.ask(
                stock.ask_excess(events[first], events[second]),
                sizes[first] - sizes[second],
                divisible=True,
                kind=COMPARED,
            )
        net = signed_total([(-sign if fell else sign, size) for sign, size in moves])
        scene.ask(stock.ask_net(fell), net, 0.4, divisible=divisible, kind=COMPARED)
        if signs[0] == signs[1]:
            act = events[0].verb
            overall = Event(signs[0], replace(act, tail=act.tail.removesuffix(events[0].time)))
            scene.ask(f"{stock.ask_change(overall)} [in all|altogether]", sizes[0] + sizes[1], 1.5, divisible=divisible)
    if distracted:
        extra = scene.number(other.noun.divisible)
        if scene.chance(0.5):
            scene.aside(other.start(extra))
        else:
            scene.facts.insert(scene.rng.randint(1, len(scene.facts)), other.change(scene.pick(events), extra))


def parallel_changes(scene: Scene) -> None:
    """The fortunes of two kinds of thing, or of two owners, told together."""
    stock, other, events = draw_stock(scene, [scene.pick((1, -1)), scene.pick((1, -1))])
    if scene.chance(0.5):
        events[1] = events[0]
    unknown = scene.pick(("end", "change", "start"))
    openings, middles, closings = [], [], []
    for tracked, event in zip((stock, other), events, strict=True):
        divisible, fell = tracked.noun.divisible, event.sign < 0
        size, low = scene.number(divisible), scene.number(divisible)
        high = scene.state(size.value + low.value)
        start, end = (high, low) if fell else (low, high)
        if unknown != "start":
            openings.append(tracked.start(start))
        middles.append(tracked.change(event, "some" if unknown == "change" else size))
        if unknown != "end":
            closings.append(tracked.end(end, fell))
        if unknown == "end":
            scene.ask(tracked.ask_end(fell), start - size if fell else start + size, divisible=divisible)
        elif unknown == "start":
            scene.ask(tracked.ask_start(), end + size if fell else end - size, divisible=divisible)
        else:
            scene.ask(tracked.ask_change(event), high - low, divisible=divisible)
    for facts in (openings, middles, closings):
        scene.tell(*facts, shuffle=0.5)


def transfer(scene: Scene) -> None:
    """A gift between two people, seen from either side and from before or after."""
    noun = Noun(scene.pick(scene.pick(GOODS).items))
    giver, taker = Possession(scene.actor(), noun), Possession(scene.actor(), noun)
    gift, kept, held = (scene.number(noun.divisible) for _ in range(3))
    what, source, target = noun.count(gift), giver.owner, taker.owner
    act = (
        f"[{source} gave {target:o} {what}|{source} [gave|passed"
        f"|lent] {what} to {target:o}|{target} [took|got] {what} from {source:o}]"
    )
    if scene.chance(0.6):
        owned = scene.state(gift.value + kept.value)
        scene.tell(giver.start(owned), taker.start(held), shuffle=0.5)
        scene.tell(f"{THEN} {act}")
        scene.ask(giver.ask_end(True), owned - gift, divisible=True)
        scene.ask(taker.ask_end(False), held + gift, divisible=True)
        scene.ask(f"{noun.how_many()} do they have [together|in all|between them]", owned + held, 0.3, divisible=True)
    else:
        owned = scene.state(gift.value + held.value)
        scene.tell(act)
        scene.tell(giver.end(kept, True), taker.end(owned, False), shuffle=0.5)
        scene.ask(giver.ask_start(), kept + gift, divisible=True)
        scene.ask(taker.ask_start(), owned - gift, divisible=True)


def goal(scene: Scene) -> None:
    """Progress towards a target."""
    verbs, items, _, roles = scene.pick(ACTIVITIES)
    act, who = verb(verbs[0]), scene.actor(roles)
    noun, *others = map(Noun, scene.several(items, 2))
    parts = [scene.number(noun.divisible) for _ in range(scene.pick((1, 1, 2)))]
    rest = scene.number(noun.divisible)
    target = scene.state(rest.value + sum(part.value for part in parts))
    wants = scene.word("[wants|needs|has|plans|hopes]")
    aim = f"[{who} {wants} to {act.base}|{who:p} goal is to {act.base}] {noun.count(target)} {IN_ALL}"
    remainder = (
        f"{who} [still [has|needs] to {act.base} {noun.count(rest, scene.word('[more|]'))}"
        f"|has {noun.count(rest)} left to {act.base}]"
    )
    progress = [f"[so far {who} has|{who} has already|{who} has] {act.participle} {noun.count(parts[0])}"]
    if len(parts) == 2:
        progress = [
            f"{who} {act.past} {noun.count(n)} {when}" for n, when in zip(parts, scene.pick(TIMES), strict=False)
        ]
    unknown = scene.rng.random()
    if unknown < 0.6:
        scene.tell(*([aim, *progress] if scene.chance(0.7) else [*progress, aim]))
        left = (
            f"[{noun.how_many('more')} [does {who} [need|have] to|must {who}] {act.base}"
            f"|{noun.how_many()} does {who} [still have|have left] to {act.base}]"
        )
        scene.ask(left, signed_total([(1, target), *((-1, part) for part in parts)]), 2, divisible=True)
    elif unknown < 0.8:
        scene.tell(*progress, remainder)
        whole = f"{noun.how_many()} will {who} have {act.participle} [in all|altogether] [in the end|by the end]"
        scene.ask(whole, signed_total([(1, part) for part in [*parts, rest]]), 2, divisible=True)
    else:
        scene.tell(aim, f"[after a while|after working hard|now], {remainder}")
        scene.ask(f"{noun.how_many()} has {who} {act.participle} [so far|already]", target - rest, divisible=True)
    if unknown < 0.8 and len(parts) == 2:
        scene.ask(f"{noun.how_many()} has {who} {act.participle} so far", parts[0] + parts[1], divisible=True)
    if others and not (others[0].divisible and not noun.mass) and scene.distracts(0.45):
        scene.aside(f"{who} [{act.past}|{wants} to {act.base}] {others[0].count(scene.number())}")
