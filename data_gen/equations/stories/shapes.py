"""Everyday stories about shapes and units, whose formulas and factors the text does not state."""

from __future__ import annotations

from .grammar import singular
from .quantities import constant, total
from .scene import Scene

_FLAT = "[garden|rug|room|field|poster|patio|tile|window|sign|floor|table|painting|park|sheet of paper|lawn|flag]"
_UNIT = "[feet|meters|inches|centimeters|yards|cm|m|ft]"
_AROUND = (
    "[what is [its|the] perimeter [of the #|]|how [much fence|much ribbon|long a border] is needed to go around it]"
)
_AREA = "[what is [its area|the area of the #]|how much [space|ground] does it cover|how many square & does it cover]"
_FACTORS = (
    ("hours", "minutes", 60, "[a [film|trip|shift|flight] lasts|@ [works|practices|drives] for]"),
    ("minutes", "seconds", 60, "[a [song|race|call] lasts|@ [waits|runs] for]"),
    ("days", "hours", 24, "a [voyage|storm|festival] lasts"),
    ("weeks", "days", 7, "[a [holiday|course] lasts|@ is away for]"),
    ("years", "months", 12, "[a [lease|loan] runs for|@ has had a dog for]"),
    ("feet", "inches", 12, "a [board|rope|shelf] measures"),
    ("yards", "feet", 3, "a [fence|path|cloth] measures"),
    ("meters", "centimeters", 100, "a [pole|ribbon|wall] measures"),
    ("kilometers", "meters", 1000, "[a [trail|road] measures|@ [walks|cycles]]"),
    ("kilograms", "grams", 1000, "a [parcel|melon|cat] weighs"),
    ("pounds", "ounces", 16, "a [parcel|baby|fish] weighs"),
    ("liters", "milliliters", 1000, "a [jug|tank|bottle] holds"),
    ("gallons", "quarts", 4, "a [bucket|tank] holds"),
    ("dollars", "cents", 100, "[a [toy|snack] costs|@ has]"),
)


def _asking(wording: str, thing: str, unit: str) -> str:
    return wording.replace("#", thing).replace("&", unit).replace("its perimeter of the", "the perimeter of the")


def square(scene: Scene) -> None:
    thing, unit, side = scene.word(_FLAT), scene.word(_UNIT), scene.number(high=25)
    area, around, plot = _asking(_AREA, thing, unit), _asking(_AROUND, thing, unit), scene.rng.randrange(6)
    length = "[how long is [each|a] side|what is the length of [each|a] side|how wide is it]"
    if plot < 3:
        scene.tell(
            f"[a square {thing} [has sides of {side} {unit}|is {side} {unit} [long|wide] on each side]"
            f"|each side of a square {thing} [is|measures] {side} {unit} [long|]]"
        )
        scene.ask(area, side**2)
        scene.ask(around, side * 4)
    elif plot == 3:
        rim = scene.state(4 * side.value)
        scene.tell(f"[the perimeter of a square {thing} is|a square {thing} has a perimeter of] {rim} {unit}")
        scene.ask(length, rim / 4, 2)
        scene.ask(area, (rim / 4) ** 2)
    elif plot == 4:
        covered = scene.state(side.value**2)
        scene.tell(
            f"[the area of a square {thing} is|a square {thing} [has an area of|covers]] {covered} square {unit}"
        )
        scene.ask(length, covered ** (constant(1) / 2), 2)
        scene.ask(around, covered ** (constant(1) / 2) * 4)
    else:
        scene.tell(f"[a [box|tank|block] is a cube with [edges|sides] of|each edge of a cube is] {side} {unit}")
        scene.ask(f"[what is its volume|how many cubic {unit} does it hold]", side**3)


def oblong(scene: Scene) -> None:
    thing, unit, width = scene.word(_FLAT), scene.word(_UNIT), scene.number(high=20)
    length, plot = scene.state(width.value + scene.amount(high=20)), scene.rng.randrange(7)
    subject = scene.word(f"[a|a rectangular|{scene.actor():p}] {thing}")
    side, other = scene.several([(length, "long", "length"), (width, "wide", "width")], 2)
    known = f"[it is {side[0]} {unit} {side[1]}|[its|the] {side[2]} is {side[0]} {unit}]"
    missing = f"[how {other[1]} is [it|the {thing}]|what is [its|the] {other[2]}]"
    if plot < 3:
        scene.tell(
            f"{subject} [is {side[0]} {unit} {side[1]} and {other[0]} {unit} {other[1]}|measures {length} {unit} by "
            f"{width} {unit}|has a {side[2]} of {side[0]} {unit} and a {other[2]} of {other[0]} {unit}]"
        )
        scene.ask(_asking(_AREA, thing, unit), length * width)
        scene.ask(_asking(_AROUND, thing, unit), (length + width) * 2)
    elif plot == 3:
        rim = scene.state(2 * (length.value + width.value))
        scene.tell(f"[the perimeter of {subject} is|{subject} has a perimeter of] {rim} {unit}", known)
        scene.ask(missing, rim / 2 - side[0], divisible=True)
    elif plot == 4:
        covered = scene.state(length.value * width.value)
        scene.tell(f"[the area of {subject} is|{subject} has an area of] {covered} square {unit}", known)
        scene.ask(missing, covered / side[0])
    else:
        box, height = scene.word("[box|tank|pool|crate|drawer|trunk]"), scene.number(high=12)
        if plot == 5:
            scene.tell(f"a {box} is {length} {unit} long, {width} {unit} wide and {height} {unit} [high|deep|tall]")
            scene.ask(f"[what is [its|the] volume|how many cubic {unit} does it hold]", length * width * height)
        else:
            volume = scene.state(length.value * width.value * height.value)
            scene.tell(f"a {box} [holds|has a volume of] {volume} cubic {unit}")
            scene.tell(f"it is {length} {unit} long and {width} {unit} wide")
            scene.ask("[how [high|deep|tall] is it|what is its height]", volume / length / width)


def triangle(scene: Scene) -> None:
    thing, unit = scene.word("[triangle|triangular [sail|flag|sign|garden]]"), scene.word(_UNIT)
    sides, plot = [scene.number(high=19, low=10) for _ in range(3)], scene.rng.randrange(4)
    if plot == 0:
        scene.tell(f"a {thing} has a base of {sides[0]} {unit} and a height of {sides[1]} {unit}")
        scene.ask("what is [its|the] area", sides[0] * sides[1] / 2, divisible=True)
    elif plot == 1:
        covered = scene.state(sides[0].value * sides[1].value / 2)
        known, asked = scene.several(("base", "height"), 2)
        scene.tell(f"a {thing} has an area of {covered} square {unit}", f"its {known} is {sides[0]} {unit}")
        scene.ask(f"what is [its|the] {asked}", covered * 2 / sides[0])
    elif plot == 2:
        scene.tell(f"the sides of a {thing} [are|measure] {sides[0]} {unit}, {sides[1]} {unit} and {sides[2]} {unit}")
        scene.ask("[what is its perimeter|how far is it around]", total(sides))
    else:
        rim = scene.state(total(sides).value)
        scene.tell(f"a {thing} has a perimeter of {rim} {unit}", f"it has sides of {sides[0]} and {sides[1]} {unit}")
        scene.ask("how long is the [third|other|last] side", rim - sides[0] - sides[1])


def units(scene: Scene) -> None:
    large, small, factor, opening = scene.pick(_FACTORS)
    opening, many, plot = opening.replace("@", f"{scene.actor()}"), scene.number(True, 12), scene.rng.randrange(5)
    ask = "[how many # is that|what is that in #|how much is this in #]"
    if plot < 2:
        scene.tell(f"{opening} {many} {large}")
        scene.ask(ask.replace("#", small), many * factor, divisible=True)
    elif plot < 4:
        scene.tell(f"{opening} {(few := scene.state(many.value * factor))} {small}")
        scene.ask(ask.replace("#", large), few / factor, divisible=True)
    else:
        scene.tell(f"{opening} {many} {large} [and|] {(rest := scene.number(high=factor - 1))} {small}")
        scene.ask(ask.replace("#", small), many * factor + rest)


def per_period(scene: Scene) -> None:
    """A rate for one period, and a question about another."""
    who, rate, count = scene.actor(), scene.number(high=60), scene.number(high=9)
    short, long, factor = scene.pick(
        (("day", "weeks", 7), ("month", "years", 12), ("minute", "hours", 60), ("week", "years", 52))
    )
    does, do, what = scene.pick(
        (
            ("saves $#", "save", "much"),
            ("pays $#", "pay", "much"),
            ("reads # pages", "read", "many pages"),
            ("makes # cups", "make", "many cups"),
        )
    )
    scene.tell(f"{who} {does.replace('#', str(rate))} [a|per|each|every] {short}")
    scene.ask(f"how {what} [does|will] {who} {do} [in|over] {count} {long}", rate * count * factor)
    scene.ask(f"how {what} [does|will] {who} {do} [in a|per|each] {singular(long)}", rate * factor)
