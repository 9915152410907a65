"""The results, the hardware and the versions, as Markdown."""

import os
import platform
import re
import statistics
from importlib.metadata import version
from pathlib import Path

from comparisons import COMPARISONS
from entrants import FLOOR, ONE_RANK, PEERS, RELMR, UNDER_MPIRUN, launch_in_words, packages
from groups import LEAST_EFFICIENCY, MEAN_TARGETS, MOST_SIZE_RATIO, RACES, WORKLOADS
from measure import output_of
from options import GROUPS, Options
from results import Results, Row

Cells = dict[str, str]  # by heading
RATIO = "Fastest peer / relmr"
EFFICIENCY = "Efficiency"


def verdict(target: float, met: bool, results: Results) -> Cells:
    outcome = f"{target:g}x, {'met' if met else 'missed'}" if target else ""
    return {"Target": outcome} if results.has_targets else {}


def peers_beside(name: str) -> list[str]:
    """The peers of any workload in the same group, so that all its lines have the same columns."""
    group = next(races for races in RACES.values() if name in races)
    return [label for peer, label in PEERS.items() if any(peer in workload.peers for workload in group.values())]


def peer_seconds(row: Row, peer: str) -> str:
    return f"{'> ' if row.runs[peer][0].stopped else ''}{row.best(peer):.2f}" if peer in row.runs else ""


def parquet_line(name: str, results: Results) -> Cells:
    row, target = results.rows[name], WORKLOADS[name].target
    cells = {"Workload": f"`{name}`", "relmr's query, s": f"{row.best_own(RELMR):.3f}"}
    if results.only_relmr:
        return cells
    cells["DuckDB's query, s"] = f"{row.best_own(row.fastest_peer()):.3f}"
    cells["DuckDB / relmr"] = f"{results.speedup(name):.2f}x"
    return cells | verdict(target, results.speedup(name) >= target, results)


def frame_line(name: str, results: Results) -> Cells:
    row, target = results.rows[name], WORKLOADS[name].target
    cells = {"Workload": f"`{name}`"} | {f"{entrant}, s": f"{row.best_own(entrant):.2f}" for entrant in row.runs}
    if results.only_relmr:
        return cells
    cells[RATIO] = f"{results.speedup(name):.2f}x"
    cells |= verdict(target, results.speedup(name) >= target, results)
    return cells | {"With Python's start and imports": f"{row.best(row.fastest_peer()) / row.best(RELMR):.2f}x"}


def race_line(name: str, results: Results) -> Cells:
    row, target = results.rows[name], WORKLOADS[name].target
    cells = {"Workload": f"`{name}`", "relmr, s": f"{row.best(RELMR):.2f}"}
    if not results.only_relmr:
        cells |= {f"{peer}, s": peer_seconds(row, peer) for peer in peers_beside(name)}
        cells[RATIO] = f"{results.speedup(name):.2f}x"
        cells |= verdict(target, results.speedup(name) >= target, results)
        cells["Its query alone, s"] = f"{row.best_own(row.fastest_peer()):.2f}"
        if WORKLOADS[name].gzip_level:
            ratio = row.runs[RELMR][0].result_bytes / row.runs[row.fastest_peer()][0].result_bytes
            cells["Size / its size"] = f"{ratio:.3f}, {'met' if ratio <= MOST_SIZE_RATIO else 'missed'}"
    if ONE_RANK in row.runs:
        cells[EFFICIENCY] = f"{results.efficiency(name):.2f}"
    cells["Floor, s"] = f"{row.best(FLOOR):.2f}"
    return cells | {"relmr's peak per rank, MB": f"{row.peak_bytes(RELMR) / 1e6:.0f}"}


def comparison_lines(name: str, results: Results) -> list[Cells]:
    row, comparison = results.rows[name], COMPARISONS[name]
    lines, previous = [], 0.0
    for variant in comparison.variants(results.scale, Path()):
        seconds = (row.best_own if comparison.own_seconds else row.best)(variant.label)
        cost = seconds / (variant.rows or 1)
        cells = {"Comparison": "" if previous else f"`{name}`", "Run": f"`{variant.label}`", "s": f"{seconds:.3f}"}
        cells["ns per row"] = f"{cost * 1e9:.1f}" if variant.rows else ""
        cells["Peak per rank, MiB"] = f"{row.peak_bytes(variant.label) / 2**20:.0f}"
        if previous:
            cells["Ratio to the line above"] = f"{cost / previous:.3f}x"
            cells |= verdict(comparison.target, cost / previous <= comparison.target, results)
        lines.append(cells)
        previous = cost
    return lines


def lines_of(name: str, results: Results) -> list[Cells]:
    if name in COMPARISONS:
        return comparison_lines(name, results)
    workload = WORKLOADS[name]
    return [(parquet_line if workload.on_parquet else frame_line if workload.to_frame else race_line)(name, results)]


def mean_lines(group: str, results: Results) -> list[Cells]:
    if group not in MEAN_TARGETS or not (mean := results.mean_speedup(group)):
        return []
    cells = {"Workload": "**Geometric mean**", RATIO: f"**{mean:.2f}x**"}
    cells |= verdict(MEAN_TARGETS[group], mean >= MEAN_TARGETS[group], results)
    if not results.all_have(group, ONE_RANK):
        return [cells]
    efficiency = statistics.geometric_mean(map(results.efficiency, RACES[group]))
    outcome = f", {'met' if efficiency >= LEAST_EFFICIENCY else 'missed'}" if results.has_targets else ""
    cells[EFFICIENCY] = f"**{efficiency:.2f}**{outcome}"
    return [cells, {"Workload": "The same under `mpirun`", RATIO: f"{results.mean_speedup(group, UNDER_MPIRUN):.2f}x"}]


def table(lines: list[Cells]) -> str:
    header = list(dict.fromkeys(heading for cells in lines for heading in cells))
    rule = ["---"] + ["---:"] * (len(header) - 1)
    body = ([cells.get(heading, "") for heading in header] for cells in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *body])


def progress(name: str, results: Results) -> str:
    return table(lines_of(name, results))


def markdown(results: Results) -> str:
    parts = []
    for group in (*RACES, "limits"):
        lines = [cells for name in GROUPS[group] if name in results.rows for cells in lines_of(name, results)]
        if lines:
            parts.append(table(lines + mean_lines(group, results)))
    settings: dict[str, list[str]] = {}
    for name, row in results.rows.items():
        settings.setdefault(row.setting, []).append(name)
    parts += [text if len(settings) == 1 else f"For {', '.join(names)}:\n\n{text}" for text, names in settings.items()]
    return "\n\n".join(parts)


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
        f"{memory / 2**30:.0f} GiB, {platform.system()} {platform.release()}"
    )


def file_system(folder: Path) -> str:
    return output_of("df", "--output=fstype", folder).split()[-1]


def setting(relmr: Path, options: Options) -> str:
    versions = [output_of(program, "--version").partition("\n")[0] for program in (str(relmr), "mpirun")]
    if options.only_relmr:
        sides = f"{options.ranks} ranks, results not checked against a peer"
    else:
        sides = f"{options.ranks} ranks against {options.ranks} threads"
        versions.append(f"Python {platform.python_version()}")
        versions += [f"{name} {version(name)}" for name in packages(options)]
    disk = f", the group disk and scratch on {file_system(options.disk)}" if options.disk.is_dir() else ""
    return (
        f"- Method: best of {options.repeat}, {sides}, {launch_in_words(options.mpirun)}, scale {options.scale:g}, "
        f"files on {file_system(options.folder)}{disk}\n"
        f"- Hardware: {hardware()}\n"
        f"- Versions: {', '.join(versions)}"
    )
