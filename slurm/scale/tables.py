"""A study's figures, and the two tables that hold them."""

from __future__ import annotations

import csv
import io
from dataclasses import dataclass
from statistics import median
from typing import Any

from .study import Run

PHASES = ("read", "map", "partition", "exchange", "reduce", "write")
COPIED = ("rows_out", "rows_shuffled", "bytes_shuffled", "spilled_bytes", "peak_memory_bytes")
RUN_COLUMNS = (
    *("ranks", "repeat", "status", "seconds", "launch_seconds", *COPIED, "imbalance"),
    *(f"{phase}_seconds" for phase in PHASES),
    *("oversubscribed", "cpus", "hosts", "version", "started", "exit_status", "error"),
)
SUMMARY_COLUMNS = (
    *("ranks", "runs", "failed", "median_seconds", "min_seconds", "max_seconds", "speedup", "efficiency"),
    *("imbalance", "bytes_shuffled", "rows_out", "launch_seconds", "oversubscribed"),
)


def imbalance(stages: list[dict[str, Any]]) -> float:
    """The rows of the busiest rank over the mean: those received or, where none were shuffled, those produced."""
    for counted in ("rows_received", "rows_produced"):
        loads = [sum(rows) for rows in zip(*(stage[counted] for stage in stages))]
        if any(loads):
            return max(loads) * len(loads) / sum(loads)
    return 1.0


def run_row(run: Run) -> dict[str, Any]:
    row = {name: getattr(run, name) for name in ("ranks", "repeat", "started", "exit_status", "error")}
    stats = run.stats
    if not stats:
        return {**row, "status": "failed"}
    return {
        **row,
        **{name: stats[name] for name in ("seconds", "version", *COPIED)},
        **{f"{phase}_seconds": sum(stage["seconds"][phase] for stage in stats["stages"]) for phase in PHASES},
        "status": "ok",
        "launch_seconds": max(0.0, run.wall_seconds - stats["seconds"]),
        "imbalance": imbalance(stats["stages"]),
        "oversubscribed": any(host["ranks"] > host["cpus"] for host in stats["hosts"]),
        "cpus": sum(host["cpus"] for host in stats["hosts"]),
        "hosts": " ".join(host["name"] for host in stats["hosts"]),
    }


@dataclass
class Point:
    """The runs on one number of ranks. The figures are None or absent if none of them succeeded."""

    ranks: int
    good: list[dict[str, Any]]  # rows of runs.csv
    failed: int
    speedup: float | None = None
    efficiency: float | None = None

    def median(self, column: str) -> float:
        return float(median(row[column] for row in self.good))

    def extremes(self) -> tuple[float, float]:
        seconds = [row["seconds"] for row in self.good]
        return min(seconds), max(seconds)

    def is_oversubscribed(self) -> bool:
        return any(row["oversubscribed"] for row in self.good)


def summarise(kind: str, rows: list[dict[str, Any]]) -> list[Point]:
    """Speedup and efficiency are against the smallest point that succeeded."""
    points = []
    for ranks in sorted({row["ranks"] for row in rows}):
        own = [row for row in rows if row["ranks"] == ranks]
        good = [row for row in own if row["status"] == "ok"]
        points.append(Point(ranks, good, len(own) - len(good)))
    measured = [point for point in points if point.good]
    for point in measured:
        growth = point.ranks / measured[0].ranks
        point.speedup = measured[0].median("seconds") / point.median("seconds") * (growth if kind == "weak" else 1)
        point.efficiency = point.speedup / growth
    return points


def summary_row(point: Point) -> dict[str, Any]:
    row = {"ranks": point.ranks, "runs": len(point.good), "failed": point.failed}
    if not point.good:
        return row
    return {
        **row,
        **dict(zip(("min_seconds", "max_seconds"), point.extremes())),
        **{name: point.median(name) for name in ("imbalance", "launch_seconds")},
        **{name: round(point.median(name)) for name in ("bytes_shuffled", "rows_out")},
        "median_seconds": point.median("seconds"),
        "speedup": point.speedup,
        "efficiency": point.efficiency,
        "oversubscribed": point.is_oversubscribed(),
    }


def cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.6f}"
    # A spreadsheet would run it as a formula.
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def as_csv(columns: tuple[str, ...], rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([cell(row.get(name)) for name in columns] for row in rows)
    return text.getvalue()
