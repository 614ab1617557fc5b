"""Link each number of a draft to where it comes from: the problem, a calculation, or nowhere."""

from collections.abc import Sequence
from dataclasses import dataclass

from data_gen.arithmetic.calculations import find_calculations
from data_gen.arithmetic.operators import BASIC
from data_gen.flow.chains import Written, read_step
from data_gen.flow.values import Origin, Sentence, Value, read_question, read_sentence

_CONSTANTS = frozenset({0, 1, 2, 3, 4, 5, 7, 10, 12, 24, 30, 52, 60, 100, 365, 1000})
"""Numbers that a solver brings along."""
_RECENT = 8
"""How many of the values last spoken of are searched for working that is not shown."""
_NAMESAKES = 32
"""How many values of one number are remembered, so that tracing takes linear time."""


@dataclass(slots=True)
class Flow:
    sentences: list[Sentence]
    """The problem's, then the draft's steps."""
    first_step: int
    values: list[Value]
    """Each comes after its operands."""
    answer: Value
    algebra: set[int]
    """The sentences with variables."""
    slips: set[int]
    """The sentences in which the calculator finds a wrong result."""


def trace_flow(question: str, steps: Sequence[str], answer: float) -> Flow:
    """The last of the steps states the answer."""
    sentences, givens = read_question(question)
    first_step, tracer = len(sentences), _Tracer(givens)
    sentences += [tracer.follow(index, step) for index, step in enumerate(steps[:-1], first_step)]
    sentences += map(read_sentence, steps[-1:])
    tracer.sentence = len(sentences) - 1
    final = tracer.conclusion(answer)
    final.needed = True
    for value in reversed(tracer.values):
        if value.needed:
            for operand in value.operands:
                operand.needed = True
    return Flow(sentences, first_step, tracer.values, final, tracer.algebra, tracer.slips)


def key(number: float) -> float:
    """Equal for numbers that differ only in how far they are rounded."""
    return number if number % 1 == 0 else round(number + 1e-9, 2 if abs(number) >= 0.1 else 4)


class _Tracer:
    def __init__(self, givens: list[Value]) -> None:
        self.values: list[Value] = []
        self.known: dict[float, list[Value]] = {}
        self.recent: list[Value] = []
        self.algebra: set[int] = set()
        self.slips: set[int] = set()
        self.sentence = 0
        self.miscalculates: dict[int, bool] = {}
        for value in givens:
            self._add(value)

    def follow(self, index: int, step: str) -> Sentence:
        """Calculations first, since a step may name a result before it works it out."""
        self.sentence = index
        tokens, chains, algebra = read_step(step)
        if algebra:
            self.algebra.add(index)
        lone: list[Written] = []
        result = None
        for numbers, postfix, number, lead in chains:
            if result and lead.equates and self._restates(numbers, number, result, step):
                continue
            if postfix == "n" or number != number:
                result = None
                lone += numbers
            else:
                result = self._calculate(numbers, postfix)
        for written in lone:
            self._source(written, operand=False)
        return Sentence(step, tokens)

    def conclusion(self, answer: float) -> Value:
        results = [value for value in self.known.get(key(answer), ()) if value.operands]
        return results[-1] if results else self._source((answer, 2, False), operand=False)

    def _restates(self, numbers: list[Written], number: float, result: Value, step: str) -> bool:
        """Whether what follows an equals sign is the result again, rightly or not, and no new calculation."""
        stated, place, _ = numbers[0]
        agrees = stated == result.number or key(stated) == key(result.number)
        if len(numbers) > 1:
            if key(number) == key(result.number):
                return True
            if agrees or self.known.get(key(stated)):
                return False
        if result.sentence == self.sentence:
            result.place = place
        if not agrees:
            scaled = key(stated) in (key(result.number * 100), key(result.number / 100))
            rounded = abs(stated - result.number) < 1 and result.number % 1 != 0
            result.form = "scaled" if scaled else "rounded" if rounded else "unequal"
            if not scaled and self._miscalculates(step):
                result.form = "slip"
                self.slips.add(self.sentence)
            if result.form != "rounded":
                self.known[key(result.number)] = [v for v in self.known.get(key(result.number), ()) if v is not result]
                result.number = stated
            self._remember(key(stated), result)
        return len(numbers) == 1

    def _miscalculates(self, step: str) -> bool:
        if self.sentence not in self.miscalculates:
            self.miscalculates[self.sentence] = any(found.wrong for found in find_calculations(step))
        return self.miscalculates[self.sentence]

    def _calculate(self, numbers: list[Written], postfix: str) -> Value:
        stack: list[tuple[float, Value | Written]] = []
        written = iter(numbers)
        for sign in postfix:
            if sign == "n":
                one = next(written)
                stack.append((one[0] / 100 if one[2] else one[0], one))
            elif len(stack) > 1:
                (second, right), (first, left) = stack.pop(), stack.pop()
                number: float = BASIC[sign].apply(first, second)  # type: ignore[arg-type, assignment]
                stack.append((number, self._result(sign, left, right, number, numbers[-1][1])))
        return self._resolved(stack[-1][1])

    def _result(self, sign: str, left: Value | Written, right: Value | Written, number: float, place: int) -> Value:
        """A calculation that the draft has already made gives no new value, and neither does a given fraction."""
        for value in self.known.get(key(number), ()):
            if value.origin == "given" and sign == "/" and isinstance(left, tuple) and value.also and number < 2:
                return self._mention(value)
            if value.operator == sign and {key(o.number) for o in value.operands} == {_number(left), _number(right)}:
                value.origin = "calculated"
                return self._mention(value)
        first = self._resolved(left)
        value = Value(number, "calculated", self.sentence, place, "plain", (), sign)
        first.users.append(value)
        second = self._resolved(right)
        second.users.append(value)
        value.operands = first, second
        self._add(value)
        return self._mention(value)

    def _resolved(self, operand: Value | Written) -> Value:
        return operand if isinstance(operand, Value) else self._source(operand, operand=True)

    def _source(self, written: Written, operand: bool) -> Value:
        """Of the values with this number: one not yet used, a result before a given, a given in its own form."""
        number, place, percent = written
        if known := self.known.get(key(number)) or (percent and self.known.get(key(number / 100))):
            value = known[0] if len(known) == 1 else max(reversed(known), key=lambda v: _fit(v, number, percent))
        else:
            origin: Origin = "constant" if number in _CONSTANTS else "nowhere"
            value = Value(number, origin, self.sentence, place, "percent" if percent else "plain")
            if not (operand and number in (0, 1, 2, 100)):
                self._imply(value)
            self._add(value)
        value.mentioned = True
        self.recent.append(value)
        return value

    def _imply(self, value: Value) -> None:
        """Find the working that a draft leaves out: a rounding, one operation, or a sum."""
        number, recent = value.number, list(dict.fromkeys(reversed(self.recent[-2 * _RECENT :])))[:_RECENT]
        near = [other for other in recent[:3] if other.operands and other.number % 1 and abs(other.number - number) < 1]
        near = near or [other for other in recent[:2] if other.operands and abs(100 * other.number - number) < 0.51]
        near = near or [other for other in recent[:3] if _leaves(other, number)]
        if near:
            value.origin, value.operands = "rounded", (near[0],)
        elif found := self._pair(number, recent) or _summands(number, recent):
            value.origin, (value.operator, value.operands) = "implied", found
        for operand in value.operands:
            operand.users.append(value)

    def _pair(self, number: float, recent: list[Value]) -> tuple[str, tuple[Value, ...]] | None:
        unspoken = [value for value in self.values[:12] if value.origin == "given" and not value.mentioned]
        pool = sorted(recent + unspoken, key=lambda value: bool(value.users) or value.form == "one")[: 2 * _RECENT]
        for count, second in enumerate(pool):
            b = second.number / 100 if second.form == "percent" else second.number
            for first in pool[:count]:
                a = first.number / 100 if first.form == "percent" else first.number
                if abs(a + b - number) < 1e-6:
                    return "+", (second, first)
                if abs(a * b - number) < 1e-6:
                    return "*", (second, first)
                if abs(abs(a - b) - number) < 1e-6:
                    return "-", (first, second) if a > b else (second, first)
                if b and abs(a / b - number) < 0.006:
                    return "/", (first, second)
                if a and abs(b / a - number) < 0.006:
                    return "/", (second, first)
        return None

    def _add(self, value: Value) -> None:
        self.values.append(value)
        for number in {key(value.number), *map(key, value.also)} if value.also else (key(value.number),):
            self._remember(number, value)

    def _remember(self, number: float, value: Value) -> None:
        namesakes = self.known.get(number)
        self.known[number] = [*namesakes[1 - _NAMESAKES :], value] if namesakes else [value]

    def _mention(self, value: Value) -> Value:
        value.mentioned = True
        self.recent.append(value)
        return value


def _number(operand: Value | Written) -> float:
    return operand.number if isinstance(operand, Value) else operand[0]


def _fit(value: Value, number: float, percent: bool) -> tuple[bool, ...]:
    own = value.number == number or key(value.number) == key(number)
    real = value.origin not in ("unit", "constant", "nowhere")
    return (value.form == "percent") == percent or not own, real, not value.users, own, bool(value.operands)


def _leaves(value: Value, remainder: float) -> bool:
    divisor = value.operands[-1].number if value.operator == "/" else 0
    return bool(remainder and divisor) and value.operands[0].number % divisor == remainder


def _summands(number: float, recent: list[Value]) -> tuple[str, tuple[Value, ...]] | None:
    for pool in (recent, [value for value in recent if not value.users]):
        total = 0.0
        for count, value in enumerate(pool, 1):
            total += value.number
            if count > 2 and abs(total - number) < 1e-6:
                return "+", tuple(pool[:count])
    return None
