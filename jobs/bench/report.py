"""The results, the hardware and the versions, as Markdown."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from entrants import RELMR
from measure import Measurement, output_of
from options import Options
from workloads import WORKLOADS, Workload

Runs = dict[str, list[Measurement]]  # by entrant


def row(workload: Workload, runs: Runs, options: Options) -> dict[str, str]:
    best = {name: min(run.seconds for run in measurements) for name, measurements in runs.items()}
    cells = {"Workload": workload.name} | {f"{name}, s": f"{seconds:.2f}" for name, seconds in best.items()}
    if peers := [seconds for name, seconds in best.items() if name != RELMR]:
        ratio = min(peers) / best[RELMR]
        cells["Fastest peer / relmr"] = f"{ratio:.2f}x"
        if (options.scale, options.ranks) == (Options.scale, Options.ranks):  # the targets are set for these alone
            cells["Target"] = f"{workload.target:g}x, {'met' if ratio >= workload.target else 'missed'}"
    cells["relmr's peak per rank, MB"] = f"{max(run.peak_bytes for run in runs[RELMR]) / 1e6:.0f}"
    return cells


def table(results: dict[str, Runs], options: Options) -> str:
    rows = [row(WORKLOADS[name], runs, options) for name, runs in results.items()]
    header = list(rows[0])
    rule = ["---"] + ["---:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *(list(cells.values()) for cells in rows)])


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
        f"{memory / 2**30:.0f} GiB, {platform.system()} {platform.release()}"
    )


def setting(relmr: Path, options: Options) -> str:
    file_system = output_of("stat", "--file-system", "--format=%T", options.folder)
    versions = [output_of(program, "--version").partition("\n")[0] for program in (str(relmr), "mpirun")]
    if options.only_relmr:
        sides = f"{options.ranks} ranks, results not checked against a peer"
    else:
        sides = f"{options.ranks} ranks against {options.ranks} threads"
        versions.append(f"Python {platform.python_version()}")
        versions += [f"{name} {version(name)}" for name in ("duckdb", "polars", "pyarrow", "h5py", "numpy")]
    return (
        f"- Method: best of {options.repeat}, {sides}, scale {options.scale:g}, files on {file_system}\n"
        f"- Hardware: {hardware()}\n"
        f"- Versions: {', '.join(versions)}"
    )
