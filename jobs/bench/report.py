"""The results, the hardware and the versions, as Markdown."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from comparisons import COMPARISONS
from entrants import FLOOR, PEERS, RELMR, launch_in_words, packages
from groups import MEAN_TARGETS, RACES, WORKLOADS
from measure import output_of
from options import GROUPS, Options
from results import Results, Row

Cells = dict[str, str]  # by heading
RATIO = "Fastest peer / relmr"


def verdict(target: float, met: bool, results: Results) -> Cells:
    return {"Target": f"{target:g}x, {'met' if met else 'missed'}"} if results.has_targets else {}


def peers_beside(name: str) -> list[str]:
    """The peers of any workload in the same group, so that all its lines have the same columns."""
    group = next(races for races in RACES.values() if name in races)
    return [label for peer, label in PEERS.items() if any(peer in workload.peers for workload in group.values())]


def peer_seconds(row: Row, peer: str) -> str:
    return f"{'> ' if row.runs[peer][0].stopped else ''}{row.best(peer):.2f}" if peer in row.runs else ""


def race_line(name: str, results: Results) -> Cells:
    row, target = results.rows[name], WORKLOADS[name].target
    cells = {"Workload": f"`{name}`", "relmr, s": f"{row.best(RELMR):.2f}"}
    if not results.only_relmr:
        cells |= {f"{peer}, s": peer_seconds(row, peer) for peer in peers_beside(name)}
        cells[RATIO] = f"{row.speedup():.2f}x"
        cells |= verdict(target, row.speedup() >= target, results)
        cells["Its query alone, s"] = f"{row.best_own(row.fastest_peer()):.2f}"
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
    return comparison_lines(name, results) if name in COMPARISONS else [race_line(name, results)]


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
        if group in MEAN_TARGETS and (mean := results.mean_speedup(group)):
            cells = {"Workload": "**Geometric mean**", RATIO: f"**{mean:.2f}x**"}
            lines.append(cells | verdict(MEAN_TARGETS[group], mean >= MEAN_TARGETS[group], results))
        if lines:
            parts.append(table(lines))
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
    scratch = f", scratch on {file_system(options.scratch)}" if options.scratch.is_dir() else ""
    return (
        f"- Method: best of {options.repeat}, {sides}, {launch_in_words(options.mpirun)}, scale {options.scale:g}, "
        f"files on {file_system(options.folder)}{scratch}\n"
        f"- Hardware: {hardware()}\n"
        f"- Versions: {', '.join(versions)}"
    )
