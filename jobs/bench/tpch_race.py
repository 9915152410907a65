"""Run the queries of TPC-H, check each answer, and print the times as Markdown."""

from __future__ import annotations

import argparse
import json
import math
import statistics
import sys
import tempfile
from dataclasses import astuple, dataclass, field
from importlib.metadata import version
from pathlib import Path

import entrants
import report
from measure import BenchError, measure, output_of
from tpch_kit import QUERY_NUMBERS, Kit, Query


@dataclass
class Options:
    kit: Path = Path()
    queries: list[int] = field(default_factory=lambda: list(QUERY_NUMBERS))
    scale: float = 1.0
    ranks: list[int] = field(default_factory=lambda: [2])
    mpirun: bool = False
    seed: int | None = None
    repeat: int = 3
    data: Path = entrants.HERE.parent.parent / "build" / "bench" / "tpch"
    relmr: Path | None = None


@dataclass(frozen=True)
class Times:
    whole: float  # relmr's process, with the launch
    own: float  # relmr's statements
    duckdb: float
    shuffled: int  # bytes


def parse_options() -> Options:
    parser = argparse.ArgumentParser(
        prog="jobs/bench/tpch",
        description="Run the queries of TPC-H on HDF5 tables, and compare their answers and times with DuckDB's.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("kit", type=Path, metavar="KIT", help="a folder that holds the TPC-H kit, with dbgen and qgen built")
    add("--queries", type=int, nargs="+", choices=QUERY_NUMBERS, metavar="N", help="run only these (default: 1 to 22)")
    add("--scale", type=float, metavar="X", help="the scale factor (default: 1)")
    add("--ranks", type=int, nargs="+", metavar="N", help="relmr's ranks and DuckDB's threads, in turn (default: 2)")
    add("--mpirun", action="store_true", help="start relmr with plain mpirun, not with -n, which older builds lack")
    add("--seed", type=int, metavar="N", help="draw the queries' parameters from this seed (default: the kit's own)")
    add("--repeat", type=int, metavar="N", help=f"take the best of N runs (default: {Options.repeat})")
    add("--data", type=Path, metavar="DIR", help="where the tables are made and reused (default: build/bench/tpch)")
    add("--relmr", type=Path, metavar="PATH", help="the program to race (default: a Release build in build/bench)")
    add("--python", metavar="PATH", help="a Python that has the peers (default: $RELMR_BENCH_PYTHON, or install one)")
    options = parser.parse_args(namespace=Options())
    if not (0 < options.scale < math.inf and options.repeat > 0 and min(options.ranks) > 0):
        parser.error("--scale, --repeat and --ranks must be above zero")
    return options


def race(query: Query, relmr: Path, tables: Path, ranks: int, options: Options) -> Times:
    from tpch_answers import check, run_duckdb

    answer, _ = run_duckdb(tables, query, ranks, limited=False)
    whole = own = duckdb = math.inf
    with tempfile.TemporaryDirectory(prefix="relmr-bench-") as folder:
        job, result, stats = (Path(folder) / name for name in ("query.sql", "result.csv", "stats.json"))
        job.write_text(query.text)
        command = [*entrants.launch(relmr, ranks, options.mpirun), "sql", "-f", str(job), "--stats", str(stats)]
        command += ["-o", str(result), "--overwrite", "--no-escape-formulas"]
        command += [f"--table={file.stem}={file.name}" for file in tables.glob("*.h5")]
        for _ in range(options.repeat):
            whole = min(whole, measure(command, entrants.environment(), tables, None).seconds)
            figures = json.loads(stats.read_text())
            own = min(own, figures["seconds"])
            check(result, answer, query.rows)
            duckdb = min(duckdb, run_duckdb(tables, query, ranks, limited=True)[1])
    return Times(whole, own, duckdb, figures["bytes_shuffled"])


def line(label: str, times: Times) -> report.Cells:
    return {
        "Query": label,
        "relmr with its launch, s": f"{times.whole:.2f}",
        "relmr's query, s": f"{times.own:.3f}",
        "DuckDB's query, s": f"{times.duckdb:.3f}",
        "DuckDB / relmr": f"{times.duckdb / times.own:.2f}x",
        "Shuffled, MB": f"{times.shuffled / 1e6:.1f}",
    }


def print_times(rows: dict[int, Times], ranks: int) -> None:
    total = Times(*map(sum, zip(*map(astuple, rows.values()))))
    mean = statistics.geometric_mean(times.duckdb / times.own for times in rows.values())
    lines = [line(str(number), times) for number, times in rows.items()] + [line("**Total**", total)]
    lines.append({"Query": "**Geometric mean**", "DuckDB / relmr": f"**{mean:.2f}x**"})
    print(f"With {ranks} as the number of ranks and of threads, these {len(rows)} answers are right:\n")
    print(report.table(lines), end="\n\n", flush=True)


def main(options: Options) -> None:
    entrants.check_packages(["duckdb", "pyarrow", "h5py", "numpy"])
    from tpch_tables import find_or_make

    kit = Kit.find(options.kit)
    relmr = entrants.find_relmr(options.relmr)
    tables = find_or_make(kit, options.scale, options.data)
    failed = set()
    for ranks in options.ranks:
        rows = {}
        for number in options.queries:
            try:
                rows[number] = race(kit.query(number, options.scale, options.seed), relmr, tables, ranks, options)
                print(
                    f"query {number}: relmr {rows[number].own:.3f} s, DuckDB {rows[number].duckdb:.3f} s",
                    file=sys.stderr,
                )
            except BenchError as error:
                print(f"bench: query {number}, with --ranks {ranks}: {error}", file=sys.stderr)
                failed.add(number)
        if rows:
            print_times(rows, ranks)
    parameters = "the kit's own parameters" if options.seed is None else f"parameters from the seed {options.seed}"
    files = report.file_system(tables)
    started = entrants.launch_in_words(options.mpirun)
    print(f"- Method: best of {options.repeat}, {started}, scale {options.scale:g}, {parameters}, files on {files}")
    print(f"- Hardware: {report.hardware()}")
    print(f"- Versions: {output_of(relmr, '--version').splitlines()[0]}, duckdb {version('duckdb')}")
    if failed:
        raise BenchError(f"failed: {', '.join(f'query {number}' for number in sorted(failed))}")


if __name__ == "__main__":
    try:
        main(parse_options())
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")
