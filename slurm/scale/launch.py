"""Making a study's runs: here, or as Slurm jobs."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
import time
from datetime import datetime, timezone
from pathlib import Path

from .study import Run, Study, StudyError, find_relmr

SCRIPTS = Path(__file__).resolve().parents[1]

# Open MPI 4 and 5 would refuse a point with more ranks than cores. Here it runs, and is marked.
OVERSUBSCRIBE = {"OMPI_MCA_rmaps_base_oversubscribe": "1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}


def say(text: str) -> None:
    print(f"relmr-scale: {text}", file=sys.stderr, flush=True)


def has_option(command: list[str], option: str) -> bool:
    return any(word.split("=")[0] == option for word in command)


def cause_in(log: str, status: int) -> str:
    lines = [line.strip() for line in log.splitlines() if line.strip("- ")]
    own = [line[len("relmr: error: ") :] for line in lines if line.startswith("relmr: error: ")]
    others = [line for line in lines if not line.startswith("relmr: ")]
    return (own or others or [f"exit status {status}"])[0]


def wait_for(process: subprocess.Popen[bytes]) -> int:
    try:
        return process.wait()
    except KeyboardInterrupt:
        process.terminate()  # after SIGKILL a launcher's ranks would run on
        process.wait()
        raise


def measure(study: Study, planned: Run, launcher: list[str], options: list[str]) -> Run:
    run = Run(planned.ranks, planned.repeat, started=datetime.now(timezone.utc).isoformat(timespec="seconds"))
    stats, log = study.file(run, "stats.json"), study.file(run, "log")
    stats.unlink(missing_ok=True)
    if study.plan.kind == "weak":
        options = [*options, "-D", f"ranks={run.ranks}"]
    command = [*launcher, "-n", str(run.ranks), find_relmr(), "--stats", str(stats), *options, *study.plan.command]
    start = time.monotonic()
    with log.open("wb") as messages:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            cwd=study.plan.working_folder,
            env={**OVERSUBSCRIBE, **os.environ},
        )
        run.exit_status = wait_for(process)
    run.wall_seconds = time.monotonic() - start
    if run.exit_status != 0 or not stats.exists():
        run.error = cause_in(log.read_text(errors="replace"), run.exit_status)
        return run
    found = json.loads(stats.read_text(encoding="utf-8", errors="replace"))
    if found["ranks"] == run.ranks:
        run.stats = found
    else:
        run.error = f"the launcher started {found['ranks']} ranks"
    return run


def run_here(study: Study, points: list[int], launcher: list[str], scratch: str | None) -> None:
    """Makes the missing runs of `points`. Repeats take turns, so that a slow spell of the machine meets every point."""
    runs = study.runs()
    # Once a run has succeeded, the outputs are the study's own.
    owns_outputs = any(run.stats for run in runs)
    options = ["--scratch", scratch] if scratch and not has_option(study.plan.command, "--scratch") else []
    for planned in sorted((run for run in runs if not run.stats and run.ranks in points), key=lambda run: run.repeat):
        run = measure(study, planned, launcher, options + ["--overwrite"] * owns_outputs)
        study.record(run)
        owns_outputs = owns_outputs or run.stats is not None
        outcome = f"{run.stats['seconds']:.3f} s" if run.stats else "failed"
        say(f"ranks {run.ranks}, run {run.repeat} of {study.plan.repeat}: {outcome}")


def submit(study: Study, sbatch_options: list[str]) -> None:
    """Jobs of one name run in turn, so they share neither outputs nor disks, and the one that collects comes last."""
    name = "relmr-scale-" + hashlib.sha256(os.fsencode(study.folder)).hexdigest()[:8]

    def sbatch(log: str, options: list[str], arguments: list[str]) -> subprocess.CompletedProcess[str]:
        # The log's name is relative, as Slurm would expand a % in the folder's.
        command = [str(SCRIPTS / "submit"), "--parsable", *sbatch_options, *options, f"--job-name={name}"]
        command += ["--dependency=singleton", f"--chdir={study.folder}", f"--output={log}"]
        command += [str(SCRIPTS / "study.sbatch"), sys.executable, f"--out={study.folder}", *arguments]
        environment = {**os.environ, "RELMR": find_relmr()}
        return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)

    missing = [run for run in study.runs() if not run.stats]
    for ranks in sorted({run.ranks for run in missing}):
        done = sbatch(f"runs/{ranks}.slurm.log", [f"--ntasks={ranks}"], [f"--point={ranks}"])
        outcome = cause_in(done.stderr, done.returncode) if done.returncode else f"job {done.stdout.strip()}"
        say(f"ranks {ranks}: {outcome}")
        for run in missing:
            if done.returncode and run.ranks == ranks:
                study.record(Run(ranks, run.repeat, outcome))
    done = sbatch("collect.log", ["--ntasks=1", "--nodes=1"], ["--collect"])
    if done.returncode:
        raise StudyError(f"cannot submit the job that collects: {cause_in(done.stderr, done.returncode)}")
    say(f"job {done.stdout.strip()} will write the tables and the plot in {study.folder}")
