"""The benchmark's command line."""

from __future__ import annotations

import argparse
import math
from dataclasses import dataclass, field
from pathlib import Path

from comparisons import COMPARISONS
from groups import RACES, WORKLOADS

NAMES = [*WORKLOADS, *COMPARISONS]
GROUPS = {group: list(races) for group, races in RACES.items()} | {"limits": list(COMPARISONS), "all": NAMES}
GROUPS["tpch"] = []  # a script of its own runs it


@dataclass
class Options:
    workloads: list[str] = field(default_factory=list)
    relmr: Path | None = None
    scale: float = 1.0
    repeat: int = 3
    ranks: int = 2
    mpirun: bool = False
    only_relmr: bool = False
    folder: Path = Path("/dev/shm")
    disk: Path = Path("/var/tmp")
    kit: Path | None = None
    keep: bool = False
    out: Path | None = None
    redraw: bool = False


def parse_options() -> Options:
    parser = argparse.ArgumentParser(
        prog="jobs/bench/run",
        description="Race relmr against DuckDB, Polars, NumPy and SciPy, HDF5 to HDF5, and print a Markdown table.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    choices = f"{', '.join(NAMES)}, or the groups {', '.join(GROUPS)}"
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"any of {choices} (default: fifteen)")
    add("--relmr", type=Path, metavar="PATH", help="the program to race (default: a Release build in build/bench)")
    add("--python", metavar="PATH", help="a Python that has the peers (default: $RELMR_BENCH_PYTHON, or install one)")
    add("--scale", type=float, metavar="X", help="multiply every row count by X, such as 0.01")
    add("--repeat", type=int, metavar="N", help=f"take the best of N runs (default: {Options.repeat})")
    add("--ranks", type=int, metavar="N", help=f"relmr's ranks and the peers' threads (default: {Options.ranks})")
    add("--mpirun", action="store_true", help="start relmr with plain mpirun, not with -n, which older builds lack")
    add("--only-relmr", action="store_true", help="leave the peers out, for tuning")
    add("--folder", type=Path, metavar="DIR", help=f"where inputs and results go (default: {Options.folder})")
    add("--keep", action="store_true", help="keep the inputs, and reuse those that were kept")
    add("--disk", "--scratch", type=Path, metavar="DIR", help=f"for the group disk, and to spill to ({Options.disk})")
    add("--kit", type=Path, metavar="DIR", help="the TPC-H kit, which the group tpch needs")
    add("--out", type=Path, metavar="DIR", help="add the rows to DIR/results.json, and write results.md and chart.svg")
    add("--redraw", action="store_true", help="run nothing, and write the table and chart from the rows in --out")
    options = parser.parse_args(namespace=Options())

    for name in options.workloads:
        if name not in NAMES and name not in GROUPS:
            parser.error(f"no workload is called {name!r}; choose from {choices}")
    if not (0 < options.scale < math.inf and options.repeat > 0 and options.ranks > 0):
        parser.error("--scale, --repeat and --ranks must be above zero")
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder; name one with --folder")
    if options.redraw and not (options.out and (options.out / "results.json").exists()):
        parser.error("--redraw needs an --out that holds a results.json")
    if ("tpch" in options.workloads) != (options.kit is not None) and "all" not in options.workloads:
        parser.error("the group tpch and --kit go together")
    named = [name for entry in options.workloads or ["fifteen"] for name in GROUPS.get(entry, [entry])]
    options.workloads = list(dict.fromkeys(named))
    if set(named) & {*COMPARISONS, *GROUPS["disk"]} and not options.disk.is_dir():
        parser.error(f"{options.disk} is not a folder; name one with --disk")
    return options
