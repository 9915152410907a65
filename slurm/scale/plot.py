"""scaling.svg: the curve against the ideal, and the time by phase."""

from __future__ import annotations

import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from .study import Plan
from .tables import PHASES, Point

WIDTH, HEIGHT, TOP, BOTTOM = 1000, 500, 95, 385
INK, FAINT, GRID, CURVE, ALARM = "#222222", "#777777", "#e4e4e4", "#0072b2", "#c62828"
COLOURS = dict(zip(PHASES, ("#0072b2", "#56b4e9", "#009e73", "#d55e00", "#e69f00", "#cc79a7")), other="#999999")
LONGEST_TITLE = 125


class Canvas:
    def __init__(self) -> None:
        size = {"width": str(WIDTH), "height": str(HEIGHT), "viewBox": f"0 0 {WIDTH} {HEIGHT}"}
        style = {"font-family": "Helvetica, Arial, sans-serif", "font-size": "12"}
        self.root = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", **size, **style})
        self.add("rect", width=WIDTH, height=HEIGHT, fill="white")

    def add(self, tag: str, **attributes: object) -> ElementTree.Element:
        shown = {name: f"{value:.1f}" if isinstance(value, float) else str(value) for name, value in attributes.items()}
        return ElementTree.SubElement(self.root, tag, {name.replace("_", "-"): text for name, text in shown.items()})

    def text(self, x: float, y: float, words: str, anchor: str = "middle", fill: str = INK, **style: object) -> None:
        # XML cannot hold control characters, escaped or not.
        printable = "".join(character if character.isprintable() else " " for character in words)
        self.add("text", x=x, y=y, text_anchor=anchor, fill=fill, **style).text = printable

    def line(self, x1: float, y1: float, x2: float, y2: float, stroke: str, **style: object) -> None:
        self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, **style)

    def dot(self, x: float, y: float, hollow: bool) -> None:
        self.add("circle", cx=x, cy=y, r=4.5, stroke=CURVE, stroke_width=2, fill="white" if hollow else CURVE)


@dataclass
class Axis:
    """Maps values from `low` to `high` onto pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    logarithmic: bool = False

    def __call__(self, value: float) -> float:
        low, high, place = (math.log(v) if self.logarithmic else v for v in (self.low, self.high, value))
        return self.start + (self.end - self.start) * (place - low) / (high - low)

    def ticks(self) -> list[float]:
        if self.logarithmic:
            powers = range(math.ceil(math.log2(self.low)), math.floor(math.log2(self.high)) + 1)
            return [2.0**power for power in powers]
        unit = 10.0 ** math.floor(math.log10(self.high / 6))
        step = next(unit * factor for factor in (1, 2, 5, 10) if self.high / (unit * factor) <= 6.5)
        return [step * count for count in range(int(self.high / step) + 1)]


def draw_frame(canvas: Canvas, left: float, right: float, y: Axis, title: str) -> None:
    for tick in y.ticks():
        canvas.line(left, y(tick), right, y(tick), GRID)
        canvas.text(left - 7, y(tick) + 4, f"{tick:g}", "end")
    canvas.line(left, BOTTOM, right, BOTTOM, INK)
    canvas.text(left, TOP - 14, title, "start", font_size=14, font_weight="bold")
    canvas.text((left + right) / 2, BOTTOM + 38, "ranks")


def draw_rank_label(canvas: Canvas, x: float, point: Point) -> None:
    canvas.text(x, BOTTOM + 18, f"{point.ranks}{'*' if point.is_oversubscribed() else ''}")
    if point.failed:
        note = f"{point.failed} failed" if point.good else "failed"
        canvas.text(x, BOTTOM + 29 if point.good else BOTTOM - 8, note, fill=ALARM, font_size=10)


def curve_values(kind: str, point: Point) -> list[float]:
    """The height of the median run, of the slowest and of the fastest."""
    height = (point.speedup if kind == "strong" else point.efficiency) or 0
    fastest, slowest = point.extremes()
    return [height * point.median("seconds") / seconds for seconds in (point.median("seconds"), slowest, fastest)]


def draw_curve(canvas: Canvas, kind: str, points: list[Point]) -> None:
    left, right = 60, 450
    measured = [point for point in points if point.good]
    base = (measured or points)[0].ranks
    ends = [points[0].ranks, points[-1].ranks]
    ideal = [ranks / base if kind == "strong" else 1.0 for ranks in ends]
    heights = ideal + [value for point in measured for value in curve_values(kind, point)]
    x = Axis(ends[0] / 1.25, ends[1] * 1.25, left, right, logarithmic=True)
    if kind == "strong":
        y = Axis(min(heights) / 1.2, max(heights) * 1.2, BOTTOM, TOP, logarithmic=True)
    else:
        y = Axis(0, max(heights) * 1.15, BOTTOM, TOP)
    measure = "Speedup" if kind == "strong" else "Efficiency"
    draw_frame(canvas, left, right, y, f"{measure} against {base} rank{'s' * (base > 1)}")
    canvas.line(x(ends[0]), y(ideal[0]), x(ends[1]), y(ideal[1]), FAINT, stroke_dasharray="6 4")
    path = " ".join(f"{x(point.ranks):.1f},{y(curve_values(kind, point)[0]):.1f}" for point in measured)
    canvas.add("polyline", points=path, fill="none", stroke=CURVE, stroke_width=2)
    for point in measured:
        middle, low, high = map(y, curve_values(kind, point))
        canvas.line(x(point.ranks), low, x(point.ranks), high, CURVE)
        canvas.dot(x(point.ranks), middle, point.is_oversubscribed())
        canvas.text(x(point.ranks), min(max(low, middle + 3) + 15, BOTTOM - 3), f"{point.efficiency:.0%}", fill=CURVE)
    for point in points:
        draw_rank_label(canvas, x(point.ranks), point)
    canvas.line(left, 446, left + 26, 446, FAINT, stroke_dasharray="6 4")
    canvas.text(left + 32, 450, "ideal", "start")
    canvas.dot(left + 86, 446, hollow=False)
    canvas.text(left + 98, 450, "median, with its efficiency and the range of the runs", "start")
    if any(point.is_oversubscribed() for point in points):
        canvas.dot(left + 86, 468, hollow=True)
        canvas.text(left + 98, 472, "* more ranks than cores", "start")


def time_by_phase(point: Point) -> Iterator[tuple[str, float]]:
    """Each phase is its slowest rank's, so together they can exceed the run. They are then shrunk to fit it."""
    total = point.median("seconds")
    typical = min(point.good, key=lambda row: abs(row["seconds"] - total))
    phases = {phase: typical[f"{phase}_seconds"] * total / typical["seconds"] for phase in PHASES}
    counted = sum(phases.values())
    yield from ((phase, seconds * total / max(total, counted)) for phase, seconds in phases.items())
    yield "other", max(0, total - counted)


def draw_phases(canvas: Canvas, points: list[Point]) -> None:
    left, right = 540, 980
    tallest = [point.median(column) for point in points if point.good for column in ("seconds", "launch_seconds")]
    y = Axis(0, max(tallest, default=1) * 1.1, BOTTOM, TOP)
    draw_frame(canvas, left, right, y, "Seconds by phase, and the launch apart")
    slot = (right - left) / len(points)
    width = min(56.0, slot * 0.55)
    for position, point in enumerate(points):
        middle = left + slot * (position + 0.5) - width * 0.15
        draw_rank_label(canvas, middle, point)
        if not point.good:
            continue
        below = 0.0
        for phase, seconds in time_by_phase(point):
            top = y(below + seconds)
            canvas.add("rect", x=middle - width / 2, y=top, width=width, height=y(below) - top, fill=COLOURS[phase])
            below += seconds
        canvas.text(middle, y(below) - 5, f"{below:.3g}" if below < 1000 else f"{below:.0f}")
        top = y(point.median("launch_seconds"))
        canvas.add("rect", x=middle + width * 0.6, y=top, width=width / 4, height=BOTTOM - top, fill="none", stroke=INK)
    for position, (name, colour) in enumerate({**COLOURS, "launch": "none"}.items()):
        x, baseline = left + 110 * (position % 4), 450 + 22 * (position // 4)
        canvas.add("rect", x=x, y=baseline - 10, width=12, height=12, fill=colour, stroke=colour.replace("none", INK))
        canvas.text(x + 18, baseline, name, "start")


def draw(plan: Plan, points: list[Point], warning: str) -> str:
    canvas = Canvas()
    command = shlex.join(["relmr", *plan.command])
    canvas.text(20, 26, f"{plan.kind.capitalize()} scaling", "start", font_size=17, font_weight="bold")
    canvas.text(WIDTH - 20, 26, warning or ", ".join(plan.versions[:3]), "end", ALARM if warning else FAINT)
    shown = command if len(command) <= LONGEST_TITLE else command[: LONGEST_TITLE - 3] + "..."
    canvas.text(20, 47, shown, "start", font_family="monospace")
    draw_curve(canvas, plan.kind, points)
    draw_phases(canvas, points)
    return ElementTree.tostring(canvas.root, encoding="unicode").replace("><", ">\n<") + "\n"
