"""The finished rows, and the file that keeps them."""

from __future__ import annotations

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from entrants import ONE_RANK, PEERS, RELMR
from groups import RACES, WORKLOADS
from measure import BenchError, Measurement
from options import Options

Runs = dict[str, list[Measurement]]  # by entrant


@dataclass
class Row:
    runs: Runs
    setting: str  # method, hardware and versions

    def best(self, name: str) -> float:
        return min(run.seconds for run in self.runs[name])

    def best_own(self, name: str) -> float:
        return min(run.own_seconds for run in self.runs[name])

    def peak_bytes(self, name: str) -> int:
        return max(run.peak_bytes for run in self.runs[name])

    def finished_peers(self) -> list[str]:
        return [name for name, runs in self.runs.items() if name in PEERS.values() and not runs[0].stopped]

    def fastest_peer(self) -> str:
        return min(self.finished_peers(), key=self.best)


@dataclass
class Results:
    scale: float
    ranks: int
    only_relmr: bool
    rows: dict[str, Row] = field(default_factory=dict)

    @property
    def has_targets(self) -> bool:
        return (self.scale, self.ranks) == (Options.scale, Options.ranks)

    def speedup(self, name: str, entrant: str = RELMR) -> float:
        row = self.rows[name]
        best = row.best_own if WORKLOADS[name].on_parquet or WORKLOADS[name].to_frame else row.best
        return min(map(best, row.finished_peers())) / best(entrant)

    def efficiency(self, name: str) -> float:
        """From one rank to all, without the launch."""
        return self.rows[name].best_own(ONE_RANK) / self.rows[name].best_own(RELMR) / self.ranks

    def all_have(self, group: str, entrant: str) -> bool:
        return all(name in self.rows and entrant in self.rows[name].runs for name in RACES[group])

    def mean_speedup(self, group: str, entrant: str = RELMR) -> float | None:
        """Only of the whole group: the mean of a few would pass for the headline."""
        if self.only_relmr or not self.all_have(group, entrant):
            return None
        return statistics.geometric_mean(self.speedup(name, entrant) for name in RACES[group])

    def save(self, file: Path) -> None:
        draft = file.with_suffix(".partial")
        draft.write_text(json.dumps(asdict(self), indent=1) + "\n")
        draft.replace(file)


def load(file: Path) -> Results:
    try:
        stored = json.loads(file.read_text())
        for name, row in stored["rows"].items():
            runs = {entrant: [Measurement(**run) for run in runs] for entrant, runs in row["runs"].items()}
            stored["rows"][name] = Row(runs, row["setting"])
        return Results(**stored)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BenchError(f"{file} does not hold this benchmark's results; choose another --out") from error


def resume(options: Options) -> Results:
    """The rows already in --out, if new ones can stand beside them."""
    fresh = Results(options.scale, options.ranks, options.only_relmr)
    if options.out is None or not (options.out / "results.json").exists():
        return fresh
    kept = load(options.out / "results.json")
    if not options.redraw and Results(kept.scale, kept.ranks, kept.only_relmr) != fresh:
        raise BenchError(f"the rows in {options.out} have another --scale, --ranks or --only-relmr; use another --out")
    return kept
