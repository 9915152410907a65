"""The command line of relmr-scale."""

from __future__ import annotations

import argparse
import os
import shlex
import signal
from pathlib import Path

from . import plot, tables
from .launch import has_option, run_here, say, submit
from .study import Plan, Study, StudyError, job_digest, relmr_versions, write_whole

USAGE = """%(prog)s (--strong | --weak) --ranks N,N... --out DIR [OPTION]... -- RELMR_ARGUMENT...
       %(prog)s --collect --out DIR"""
DESCRIPTION = """Runs a relmr command on several numbers of ranks, and writes runs.csv, summary.csv and scaling.svg
in DIR. The same command again makes only the runs that are missing or failed."""
EXAMPLES = """examples:
  relmr-scale --strong --ranks 1,2,4,8 --out strong -- sql -f jobs/scaling_strong.sql
  relmr-scale --weak --ranks 64,256,1024 --slurm --sbatch=--exclusive --out weak -- sql -f jobs/scaling_weak.sql

exit status: 0 success, 1 a failed run or points that differ in their rows, 2 a wrong command."""

MOST_RANKS, MOST_REPEATS = 1 << 24, 1000
REFUSED = {
    "--stats": "each run's statistics are kept in the study's folder",
    "--resume": "runs would be skipped",
    "--explain": "nothing would run",
}


def count(text: str, most: int) -> int:
    if not text.strip().isdecimal() or not 1 <= int(text) <= most:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to {most}")
    return int(text)


def rank_counts(text: str) -> list[int]:
    return sorted({count(word, MOST_RANKS) for word in text.replace(",", " ").split() or [text]})


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "relmr-scale", USAGE, DESCRIPTION, EXAMPLES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--strong", action="store_true", help="the same work on every number of ranks")
    mode.add_argument("--weak", action="store_true", help="work that grows with the ranks: passes -D ranks=N")
    mode.add_argument("--collect", action="store_true", help="only write the tables and the plot of the runs so far")
    mode.add_argument("--point", type=int, help=argparse.SUPPRESS)  # for study.sbatch
    add = parser.add_argument
    add("--ranks", type=rank_counts, metavar="N,N...", help="the points")
    add(
        "--repeat", type=lambda text: count(text, MOST_REPEATS), default=3, metavar="N", help="runs a point (default 3)"
    )
    add("--out", required=True, metavar="DIR", help="the study's folder")
    add("--launcher", type=shlex.split, default="mpirun", metavar="COMMAND", help="gets -n N added (default mpirun)")
    add("--scratch", metavar="DIR", help="passed on to relmr")
    add("--slurm", action="store_true", help="submit a job for each point and one that collects, as site.sh says")
    add("--sbatch", action="append", default=[], metavar="OPTION", help="for sbatch, as in --sbatch=--time=2:00:00")
    split = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:split])
    options.command = words[split + 1 :]
    if (options.strong or options.weak) and not (options.ranks and options.command):
        parser.error("a study needs --ranks, and relmr's arguments after --")
    if options.sbatch and not options.slurm:
        parser.error("--sbatch needs --slurm")
    if options.weak and "sql" not in options.command:
        parser.error("--weak needs an sql job, which sizes its work by $ranks")
    for option, reason in REFUSED.items():
        if has_option(options.command, option):
            parser.error(f"leave out {option}: {reason}")
    return options


def disagreement(study: Study, points: list[tables.Point]) -> str:
    found = sorted({(point.ranks, row["rows_out"]) for point in points for row in point.good})
    if study.plan.kind == "weak" or len({rows for _, rows in found}) <= 1:
        return ""
    return "the results differ in their rows: " + ", ".join(f"{rows} on {ranks} ranks" for ranks, rows in found)


def print_summary(points: list[tables.Point]) -> None:
    print(" ranks    seconds   speedup  efficiency")
    for point in points:
        if point.good:
            figures = f"{point.median('seconds'):10.3f} {point.speedup:9.2f} {point.efficiency:11.2f}"
            print(f"{point.ranks:6} {figures}{'  more ranks than cores' * point.is_oversubscribed()}")
        else:
            print(f"{point.ranks:6}     failed")


def collect(study: Study) -> int:
    runs = study.runs()
    rows = [tables.run_row(run) for run in runs]
    points = tables.summarise(study.plan.kind, rows)
    problem = disagreement(study, points)
    write_whole(study.folder / "runs.csv", tables.as_csv(tables.RUN_COLUMNS, rows))
    summary = [tables.summary_row(point) for point in points]
    write_whole(study.folder / "summary.csv", tables.as_csv(tables.SUMMARY_COLUMNS, summary))
    write_whole(study.folder / "scaling.svg", plot.draw(study.plan, points, problem and "The results differ in rows"))
    print_summary(points)
    failures = {(run.ranks, run.error): run for run in runs if not run.stats}
    for run in failures.values():
        log = study.file(run, "log")
        say(f"error: ranks {run.ranks} failed: {run.error}" + (f" (see {log})" if log.exists() else ""))
    if problem:
        say(f"error: {problem}")
    return 1 if problem or failures else 0


def conduct(options: argparse.Namespace) -> int:
    folder = Path(os.path.abspath(options.out))
    if options.collect:
        return collect(Study.load(folder))
    if options.point:
        run_here(Study.load(folder), [options.point], options.launcher, options.scratch)
        return 0
    kind = "strong" if options.strong else "weak"
    digest = job_digest(options.command)
    plan = Plan(kind, options.ranks, options.repeat, options.command, digest, os.getcwd(), relmr_versions())
    study = Study.begin(folder, plan)
    if options.slurm:
        submit(study, options.sbatch)
        return 0
    run_here(study, plan.ranks, options.launcher, options.scratch)
    return collect(study)


def main(words: list[str]) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return conduct(parse(words))
    except (StudyError, OSError) as error:
        say(f"error: {error}")
        return 2 if isinstance(error, StudyError) else 1
    except KeyboardInterrupt:
        say("interrupted; the same command goes on with the study")
        return 128 + signal.SIGINT
