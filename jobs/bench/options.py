"""The benchmark's command line."""

import argparse
import math
from dataclasses import dataclass, field
from pathlib import Path

from workloads import WORKLOADS


@dataclass
class Options:
    workloads: list[str] = field(default_factory=list)
    relmr: Path | None = None
    scale: float = 1.0
    repeat: int = 3
    ranks: int = 2
    only_relmr: bool = False
    folder: Path = Path("/dev/shm")
    keep: bool = False


def parse_options() -> Options:
    parser = argparse.ArgumentParser(
        prog="jobs/bench/run",
        description="Race relmr against DuckDB and Polars, HDF5 to HDF5, and print a Markdown table.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(WORKLOADS)} (default: all)")
    add("--relmr", type=Path, metavar="PATH", help="the program to race (default: a Release build in build/bench)")
    add("--python", metavar="PATH", help="a Python that has the peers (default: $RELMR_BENCH_PYTHON, or install one)")
    add("--scale", type=float, metavar="X", help="multiply every row count by X, such as 0.01")
    add("--repeat", type=int, metavar="N", help=f"take the best of N runs (default: {Options.repeat})")
    add("--ranks", type=int, metavar="N", help=f"relmr's ranks and the peers' threads (default: {Options.ranks})")
    add("--only-relmr", action="store_true", help="leave the peers out, for tuning")
    add("--folder", type=Path, metavar="DIR", help=f"where inputs and results go (default: {Options.folder})")
    add("--keep", action="store_true", help="keep the inputs, and reuse those that were kept")
    options = parser.parse_args(namespace=Options())

    for name in options.workloads:
        if name not in WORKLOADS:
            parser.error(f"no workload is called {name!r}; choose from {', '.join(WORKLOADS)}")
    if not (0 < options.scale < math.inf and options.repeat > 0 and options.ranks > 0):
        parser.error("--scale, --repeat and --ranks must be above zero")
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder; name one with --folder")
    options.workloads = list(dict.fromkeys(options.workloads or WORKLOADS))
    return options
