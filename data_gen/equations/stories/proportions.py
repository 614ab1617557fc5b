"""Everyday stories about percentages, fractions, ratios and scaling."""

from __future__ import annotations

from fractions import Fraction

from .grammar import Noun, singular, verb
from .quantities import Quantity
from .scene import Scene
from .vocabulary import ACTIVITIES, GOODS, PROPERTIES

_PERCENTS = (5, 8, 10, 12, 15, 18, 20, 25, 30, 35, 40, 45, 60, 70, 75, 80, 90)
_PRODUCT = "[jacket|bike|lamp|phone|sofa|laptop|dress|watch|tent|guitar|pair of boots|desk|camera|ticket|game|rug]"
_FOOD = "[flour|sugar|milk|butter|rice|oats|water|broth|juice|cream|oil|honey|cheese]"


def _percent(scene: Scene) -> tuple[Quantity, str]:
    rate = scene.state(scene.pick(_PERCENTS))
    return rate, scene.word(f"[{rate}%|{rate}%|{rate}%|{rate} percent]")


def _things(scene: Scene) -> list[str]:
    return scene.several(scene.pick([goods for goods in GOODS if goods.category]).items, 2)


def sale(scene: Scene) -> None:
    who, thing, price = scene.actor(), scene.word(_PRODUCT), scene.number(high=300, low=10)
    rate, percent = _percent(scene)
    if scene.chance(0.2):
        scene.tell(f"{who} [wants|finds|buys] a ${price} {thing} [that is {percent} off|with a {percent} coupon]")
    else:
        scene.tell(
            f"[a {thing} [normally|usually|] [costs|sells for|is priced at] ${price}"
            f"|the [regular|original|list|usual] price of a {thing} is ${price}|{who} picks out a ${price} {thing}]",
            f"[it is [on sale for|now|] {percent} off|the [store|shop] [takes {percent} off|gives a {percent} discount]"
            f"|its price is [reduced|cut|lowered|marked down] by {percent}|there is a discount of {percent}]",
        )
    saved = price * rate / 100
    paid = f"[what is the [sale|new|final|discounted] price|[what|how much] does it cost now|how much [does|will] {who}"
    scene.ask(f"{paid} pay [for it|after the discount|]]", price - saved, 2, divisible=True)
    scene.ask(f"[how much [money|] [does|will] {who} save|[how much|what] is the discount]", saved, divisible=True)


def surcharge(scene: Scene) -> None:
    who, price = scene.actor(), scene.number(high=200, low=10)
    rate, percent = _percent(scene)
    if scene.chance(0.5):
        extra, meal = "tip", scene.word("[dinner|lunch|meal|haircut|taxi ride|restaurant bill]")
        scene.tell(
            f"[{who:p} {meal} [costs|came to|was|is] ${price}|the bill [is|comes to|was] ${price}]",
            f"{who} [leaves|adds|wants to leave|gave|left] [a {percent} tip|a tip of {percent}]",
        )
    else:
        extra, thing = scene.word("[tax|sales tax|service charge|delivery fee|commission]"), scene.word(_PRODUCT)
        scene.tell(
            f"[{who} buys a {thing} for ${price}|a {thing} [costs|is] ${price} [before {extra}|]]",
            f"[the {extra} is {percent}|there is a {percent} {extra}|a {extra} of {percent} is added]",
        )
    added = price * rate / 100
    scene.ask(f"[[how much|what] is the {extra}|how much {extra} does {who} pay]", added, divisible=True)
    total = (
        f"[what is the total [cost|price|] [with the {extra}|]|how much [does|did] {who} [pay|spend] [in all|in total"
    )
    scene.ask(f"{total}|altogether|including the {extra}]]", price + added, 1.5, divisible=True)


def growth(scene: Scene) -> None:
    what = scene.word("the [rent|population of a town|price of a ticket|number of members|salary|harvest|fee]")
    start, (rate, percent), rose = scene.state(20 * scene.amount(high=90)), _percent(scene), scene.chance(0.65)
    change = scene.word("[rose|went up|increased|grew]" if rose else "[fell|went down|decreased|dropped]")
    scene.tell(f"{what} was {start} [last year|in March|]", f"[then|this year|since then] it {change} by {percent}")
    step = start * rate / 100
    scene.ask(f"[what|how much] is [it|{what}] now", start + step if rose else start - step, 3)
    scene.ask(f"[how big|what] was the {'increase' if rose else 'decrease'}", step)


def share_of(scene: Scene) -> None:
    """A percentage or a fraction of a whole, with any of the three unknown."""
    nouns, labels = scene.pick(PROPERTIES)
    items, label, who = scene.pick(nouns), scene.pick(labels), scene.actor()
    if scene.chance(0.55):
        rate, share = _percent(scene)
        whole = scene.state(100 * scene.amount(high=6) / scene.pick((1, 2, 5)))
        part = whole * rate / 100
    else:
        bottom = scene.pick((3, 4, 5, 6, 8, 10))
        rate = scene.fraction(Fraction(scene.rng.randrange(1, bottom), bottom))
        whole, share = scene.state(bottom * scene.amount(high=15)), str(rate)
        part = whole * rate
    have, known, plot = f"[there are|{who} [counts|sees|has]]", scene.state(part.value), scene.rng.randrange(6)
    if not float(known.value).is_integer():
        return
    if plot < 4:
        if scene.chance(0.7):
            scene.tell(f"{have} {whole} {items}", f"{share} of [them|the {items}] are {label}")
        else:
            scene.tell(f"[{share} of the {whole} {items} are {label}|of {whole} {items}, {share} are {label}]")
        scene.ask(f"how many [{items}|of them] are {label}", part, 2)
        scene.ask(f"how many [{items}|of them] are not {label}", whole - part)
    elif plot == 4:
        scene.tell(
            f"[{known} [out of|of the] {whole} {items} are {label}|{have} {whole} {items} and {known} are {label}]"
        )
        scene.ask(f"what [percent|percentage] [of the {items}|] are {label}", known / whole * 100, divisible=True)
    else:
        scene.tell(f"{known} {items} are {label}", f"[that|this] is {share} of all the {items}")
        scene.ask(f"how many {items} are there [in all|]", known / rate * 100 if rate.value > 1 else known / rate)


def multiples(scene: Scene) -> None:
    """`Twice` and `half`, which state no number."""
    who, factor = scene.actor(), scene.pick((2, 2, 3, -2, -2))
    number = scene.state(2 * scene.amount(high=20))
    scaled = number * factor if factor > 0 else number / 2
    if scene.chance(0.4):
        food, unit = scene.word(_FOOD), scene.word("[cups|grams|tablespoons|ounces]")
        also = f" and {scene.number(high=6)} [eggs|lemons|onions]" * scene.chance(0.3)
        changed = {2: "[doubles|is doubling|wants to double]", 3: "[triples|is tripling]", -2: "[halves|makes half of]"}
        scene.tell(f"a recipe [calls for|needs|uses|takes] {number} {unit} of {food}{also}")
        scene.tell(f"{who} {changed[factor]} [it|the recipe]")
        scene.ask(f"how [much {food}|many {unit} of {food}] [does {who} need|will {who} use|is needed]", scaled)
        return
    other, items = scene.actor(), _things(scene)[0]
    times = {2: "twice as many", 3: "thrice as many", -2: "half as many"}[factor]
    scene.tell(f"{who:n} has {number} {items}", f"{other:n} has {times} [{items}|] as {who:n}", shuffle=0.3)
    scene.ask(f"how many {items} does {other:n} have", scaled, 2)
    scene.ask(f"how many {items} do they have [together|in all|altogether]", scaled + number)


def scaling(scene: Scene) -> None:
    """Two amounts that go together, and the same rate for another amount."""
    who, (one, two) = scene.actor(), _things(scene)
    unit, count, other = scene.amount(high=12), scene.number(high=9), scene.number(high=30, low=3)
    total, plot = scene.state(unit * count.value), scene.rng.randrange(5)
    verbs, items, _, _ = scene.pick(ACTIVITIES)
    act, noun, food = verb(scene.pick(verbs)), Noun(scene.pick(items)), scene.word(_FOOD)
    time, rate = scene.word("[minutes|hours|days|weeks]"), "[at [that|this|the same] rate,|]"
    fact, forward, backward = [
        (
            f"[{count} {one} cost ${total}|{who} [paid|spent] ${total} [for|on] {count} {one}"
            f"|a shop sells {count} {one} for ${total}]",
            f"[how much [do|would|will]|what do] # {one} cost",
            f"how many {one} can {who} [buy|get] [for|with] $#",
        ),
        (
            f"[{who} [{act.present}|can {act.base}|{act.past}] {noun.count(total)} [in|every] {count} {time}"
            f"|it takes {who:o} {count} {time} to {act.base} {noun.count(total)}]",
            f"{rate} {noun.how_many()} [can|will|would] {who} {act.base} in # {time}",
            f"{rate} how [long|many {time}] [will|would] it take [{who:o}|] to {act.base} # {noun}",
        ),
        (
            f"[a recipe for {count} people [needs|uses] {total} grams of {food}"
            f"|it takes {total} grams of {food} to serve {count} people]",
            f"how [much {food} is|many grams of {food} are] needed [for|to serve] # people",
            f"how many people can be served with # grams of {food}",
        ),
        (
            f"[for every {count} {one}, [{who} has|there are] {total} {two}"
            f"|the ratio of [{one} to {two} is {count}:{total}|{two} to {one} is {total} to {count}]]",
            f"[if there are # {one}, how many {two} are there|how many {two} [go with|are there for] # {one}]",
            f"[if there are # {two}, how many {one} are there|how many {one} [go with|are there for] # {two}]",
        ),
        (
            f"[a [car|van|scooter] [goes|travels|can drive] {total} miles on {count} gallons of [gas|fuel]"
            f"|a [truck|bus|boat] [uses|needs] {count} gallons of fuel to go {total} miles]",
            "how [far|many miles] can it [go|travel] [on|with] # gallons",
            "how [much fuel|many gallons] [does|will] it need [for|to go] # miles",
        ),
    ][plot]
    scene.tell(fact)
    target = scene.state(unit * other.value)
    scene.ask(forward.replace("#", str(other)), total / count * other)
    scene.ask(backward.replace("#", str(target)), target * count / total)


def ratio_parts(scene: Scene) -> None:
    (one, two), who = _things(scene), scene.actor()
    first, second = (scene.state(part) for part in scene.several(range(1, 10), 2))
    whole = scene.state((first.value + second.value) * scene.amount(high=15))
    scene.tell(
        f"[the ratio of {one} to {two} [in a box|at a shop|] is {first}[:| to ]{second}"
        f"|{who} [has|mixes|keeps] {one} and {two} in [the|a] ratio [of|] {first}[:| to ]{second}]",
        f"[there are {whole} [{one} and {two}|of them] [in all|altogether|in total]|together they number {whole}]",
        shuffle=0.2,
    )
    for part, items in ((first, one), (second, two)):
        scene.ask(f"how many {items} are there", whole * part / (first + second))
    scene.ask(f"how many more {one} than {two} are there", whole / (first + second) * (first - second), 0.3)


def fee_and_rate(scene: Scene) -> None:
    who, unit = scene.actor(), scene.word("[hours|miles|days|rides|months|lessons]")
    fee, rate, count = scene.number(high=50), scene.number(high=25), scene.number(high=12)
    seller = scene.word("[plumber|taxi|gym|rental shop|tutor|park|club]")
    each = f"${rate} [per|for each|for every] {singular(unit)}"
    scene.tell(f"a {seller} charges [a [flat|fixed|basic] fee of ${fee} [plus|and] {each}|{each} plus a ${fee} fee]")
    if scene.chance(0.5):
        scene.ask(f"[how much does {who} pay|what is the [total|] cost] for {count} {unit}", rate * count + fee)
    else:
        bill = scene.state(fee.value + rate.value * count.value)
        scene.tell(f"[{who} [paid|spent|has] ${bill} [in all|]|the bill was ${bill}]")
        scene.ask(f"how many {unit} [did {who} pay for|does that buy|was that]", (bill - fee) / rate)


def unknown(scene: Scene) -> None:
    """The story tells what became of an amount, and asks for the amount."""
    who, other, (one, two) = scene.actor(), scene.actor(), _things(scene)
    value, step, times, plot = (
        scene.amount(high=40),
        scene.number(high=15),
        scene.number(high=6),
        scene.rng.randrange(5),
    )
    first, second, ask = scene.pick(
        [
            (f"{who:n} has", f"{other:n}", f"how many {one} does # have"),
            ("the first [box|shelf|bag] holds", "the second", f"how many {one} does # hold"),
        ]
    )
    larger, smaller = (
        ask.replace("#", first.rpartition(" ")[0] if "@" in first else "the first"),
        ask.replace("#", second),
    )
    together = f"[together|in all|between them] they {'have' if '@' in first else 'hold'}"
    doubled = scene.chance(0.4)
    factor, many = (2, "twice") if doubled else (times, f"{times} times")
    size, sign = 2 if doubled else times.value, scene.pick((1, -1))
    if plot == 0:
        whole = scene.state(2 * value + step.value)
        scene.tell(f"{first} {step} more {one} than {second}", f"{together} {whole} {one}")
        scene.ask(smaller, (whole - step) / 2)
        scene.ask(larger, (whole + step) / 2)
    elif plot == 1:
        whole = scene.state((size + 1) * value)
        scene.tell(f"{first} {many} as many {one} as {second}", f"{together} {whole} {one}")
        scene.ask(smaller, whole / (3 if doubled else times + 1))
        scene.ask(larger, whole / (3 if doubled else times + 1) * factor)
    elif plot == 2:
        known, offset = (
            scene.state(size * value + sign * step.value),
            f"{step} {'more' if sign > 0 else '[fewer|less]'}",
        )
        scene.tell(f"the number of {one} is {offset} than {many} the number of {two}")
        if scene.chance(0.5):
            scene.tell(f"there are {known} {one}")
            scene.ask(f"how many {two} are there", (known - step if sign > 0 else known + step) / factor)
        else:
            scene.tell(f"there are {(base := scene.state(value))} {two}")
            scene.ask(f"how many {one} are there", base * factor + step if sign > 0 else base * factor - step)
    elif plot == 3:
        known = scene.state(size * value + sign * step.value)
        scaled = "doubles it" if doubled else f"multiplies it by {times}"
        scene.tell(
            f"[{who} thinks of a number, {scaled} and {'adds' if sign > 0 else 'subtracts'} {step}. the result is "
            f"{known}"
            f"|{step} {'more' if sign > 0 else 'less'} than {many} a number is {known}"
            f"|{many} a number {'[plus|increased by]' if sign > 0 else '[minus|decreased by]'} {step} is {known}]"
        )
        scene.ask("what [is|was] the number", (known - step if sign > 0 else known + step) / factor)
    else:
        whole, pair = scene.state(2 * value + step.value), scene.state(2)
        scene.tell(
            f"[the sum of {pair} numbers is {whole}|{pair} numbers add up to {whole}]",
            f"[their difference is {step}|they differ by {step}|the larger is {step} more than the smaller]",
        )
        scene.ask("what is the [larger|greater] number", (whole + step) / 2)
        scene.ask("what is the smaller number", (whole - step) / 2)
