"""Everyday stories that need more than the four operations: whole groups, what is left over, the larger and smaller."""

from __future__ import annotations

from .grammar import singular
from .scene import Scene
from .vocabulary import GOODS

_RIDES = (
    ("students campers tourists fans players", "buses vans cars boats cabins"),
    ("guests people children visitors", "tables benches rooms tents rows teams"),
    ("photos stickers stamps", "pages albums sheets"),
    ("eggs muffins books bottles plants", "cartons trays boxes crates shelves"),
)


def uneven_groups(scene: Scene) -> None:
    who = scene.actor()
    if scene.chance(0.5):
        items, boxes = (scene.pick(names.split()) for names in scene.pick(_RIDES))
    else:
        goods = scene.pick([goods for goods in GOODS if goods.category])
        items, boxes = scene.pick(goods.items), scene.pick(goods.containers)
    box, size = singular(boxes), scene.number(high=scene.pick((9, 12, 50)), low=3)
    whole = scene.state(size.value * scene.amount(high=15) + scene.rng.randrange(1, int(size.value)))
    scene.tell(
        f"[there are {whole} {items}|{who} [has|is packing|must find room for|is in charge of] {whole} {items}"
        f"|{whole} {items} [must go|are to be put|are going] in {boxes}]",
        f"[[each|a|every] {box} [holds|can hold|fits|takes|has room for] [up to|at most|only|||] {size} [{items}|]"
        f"|{size} {items} [fit|go] in [each|a] {box}]",
        shuffle=0.35,
    )
    scene.ask(
        f"[how many {boxes} [are needed|will be needed|does {who} need|will it take|are required|must {who} get] "
        f"[for all of them|to hold all the {items}|||]|what is the [least|smallest|fewest] number of {boxes} needed]",
        whole.call("ceil", size),
        2,
    )
    scene.ask(
        f"how many [[full|complete|whole] {boxes} [are there|can {who} make]|{boxes} can [{who} fill|be filled] "
        "[completely|]]",
        whole.call("floor", size),
    )
    scene.ask(
        f"how many {items} [[are|will be] [left over|left|left out]|remain] [after filling the {boxes}|]"
        if scene.chance(0.7)
        else f"how many {items} [are|will be] in the [last {box}|{box} that is not full]",
        whole.call("mod", size),
        1.5,
    )


def uneven_shares(scene: Scene) -> None:
    who, count = scene.actor(), scene.number(high=12, low=3)
    whole = scene.state(count.value * scene.amount(high=15) + scene.rng.randrange(1, int(count.value)))
    items, plot = scene.pick(scene.pick([goods for goods in GOODS if goods.category]).items), scene.rng.randrange(4)
    if plot < 2:
        takers = scene.word("[friends|children|students|cousins|bags|plates|groups]")
        scene.tell(
            f"{who} [has|made|bought] {whole} {items}",
            f"{who} [[shares|divides|splits] them [equally|evenly] [among|between]|gives the same number to each of] "
            f"{count} {takers} [and keeps the rest|]",
        )
        scene.ask(
            f"how many [{items}|] [[are|will be] left [over|]|remain|does {who} have left]", whole.call("mod", count)
        )
        scene.ask(f"what is the [most|greatest number of] {items} that each can get", whole.call("floor", count), 0.3)
    elif plot == 2:
        scene.tell(
            f"{who} has ${whole}", f"[each {singular(items)} costs ${count}|{items} cost ${count} each]", shuffle=0.3
        )
        scene.ask(f"how many [whole|] {items} can {who} [afford|buy at most]", whole.call("floor", count))
        scene.ask(f"how much is left if {who} buys as many as possible", whole.call("mod", count))
    else:
        thing, unit = scene.word("[rope|ribbon|board|pipe|wire]"), scene.word("[feet|inches|meters]")
        scene.tell(f"a {thing} is {whole} {unit} long", f"{who} cuts it into pieces of {count} {unit} [each|]")
        scene.ask(f"how many [whole|full|complete] pieces [can {who} cut|are there]", whole.call("floor", count))
        scene.ask(f"how [much {thing} is|many {unit} are] left over", whole.call("mod", count))


def extremes(scene: Scene) -> None:
    who, plot = scene.actor(), scene.rng.randrange(3)
    first, second = (scene.state(value) for value in scene.several(range(3, 90), 2))
    one, two = scene.several(scene.pick([goods for goods in GOODS if goods.category]).items, 2)
    if plot == 0:
        scene.tell(f"a {singular(one)} costs ${first} [online|at the market] and ${second} at [the mall|a shop]")
        scene.ask(
            f"[what is the [lower|lowest|best] price|what does {who} pay at the cheaper place]",
            first.call("min", second),
        )
        scene.ask("what is the [higher|highest] price", first.call("max", second), 0.5)
    elif plot == 1:
        scene.tell(
            f"{who} has {first} {one} and {second} {two}",
            f"each [kit|gift|set] needs a {singular(one)} and a {singular(two)}",
        )
        scene.ask(f"how many can {who} [make|complete]", first.call("min", second))
    else:
        scene.tell(f"{who} [scored|got] {first} points [in the first game|on Monday] and {second} points the next day")
        scene.ask(f"what [is|was] {who:p} [best|highest|top] score", first.call("max", second))
        scene.ask(f"what [is|was] {who:p} [worst|lowest] score", first.call("min", second), 0.5)
