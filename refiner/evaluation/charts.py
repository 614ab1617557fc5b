"""Where the marks of the page's charts go. The template draws them as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

from refiner.evaluation.figures import CriticFigures, Summary
from refiner.evaluation.wording import percent

WIDTH, HEIGHT = 400, 250
LEFT, RIGHT, TOP, BOTTOM = 48, 376, 20, 208
_MOST_TICKS = 8


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    text: str = ""


@dataclass(frozen=True)
class Line:
    name: str
    points: list[Point]


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    x_ticks: list[Point]
    y_ticks: list[Point]
    lines: list[Line]
    dots: bool = False
    labels: bool = False
    diagonal: bool = False


def charts(summary: Summary) -> dict[str, Chart]:
    """Those that these traces have something to show in."""
    drawn = {"turns": _by_turn(summary.by_turn)} if len(summary.by_turn) > 1 else {}
    if summary.critic and summary.critic.scored:
        drawn |= {"calibration": _calibration(summary.critic), "thresholds": _thresholds(summary.critic)}
    return drawn


def _by_turn(shares: Sequence[float]) -> Chart:
    """The axis starts at 0, so that a small gain looks small."""
    top = next(top for top in (0.2, 0.4, 0.6, 0.8, 1.0) if top >= min(max(shares) * 1.1, 1))
    places = [(turn + 0.3) / (len(shares) - 0.4) for turn in range(len(shares))]
    line = Line("right", [_point(x, share / top, percent(share)) for x, share in zip(places, shares, strict=True)])
    ticks = [_point(x, 0, str(turn or "draft")) for turn, x in enumerate(places)]
    stride = -(-len(ticks) // _MOST_TICKS)
    title = "Accuracy by turn"
    return Chart(title, "revisions allowed", ticks[::stride], _y_ticks(top), [line], dots=True, labels=stride == 1)


def _calibration(critic: CriticFigures) -> Chart:
    points = [
        _point(bin["p_wrong"], bin["wrong"], f"{percent(bin['wrong'])} of {bin['drafts']:,} drafts were wrong")
        for bin in critic.calibration
    ]
    lines = [Line("share that were wrong", points)]
    return Chart("Calibration", "the critic's p(wrong)", _x_ticks(), _y_ticks(1), lines, dots=True, diagonal=True)


def _thresholds(critic: CriticFigures) -> Chart:
    lines = [
        Line(name, [_point(at["threshold"], at[key]) for at in critic.thresholds if at[key] is not None])
        for key, name in (("recall", "recall"), ("false_alarm_rate", "false positive rate"), ("precision", "precision"))
    ]
    return Chart("Choosing a threshold", "flag a draft when p(wrong) is at least", _x_ticks(), _y_ticks(1), lines)


def _x_ticks() -> list[Point]:
    return [_point(step / 5, 0, f"{step / 5:g}") for step in range(6)]


def _y_ticks(top: float) -> list[Point]:
    return [_point(0, step / 4, f"{top * step / 4:.0%}") for step in range(5)]


def _point(x: float, y: float, text: str = "") -> Point:
    """From shares of the plot's width and height to the SVG's coordinates."""
    return Point(round(LEFT + x * (RIGHT - LEFT), 1), round(BOTTOM - y * (BOTTOM - TOP), 1), text)
