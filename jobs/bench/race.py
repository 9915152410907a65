"""Run the chosen workloads, and report each row as it is known."""

import hashlib
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from pathlib import Path

import chart
import entrants
import report
from comparisons import COMPARISONS
from groups import RACES, WORKLOADS
from heat import Heat, call
from measure import BenchError
from options import Options, parse_options
from results import Results, Row, resume

TPCH_SCALE = 3


def make_inputs(name: str, scale: float, store: Path, worker: Executor) -> Path:
    sources = sorted(entrants.HERE.glob("**/inputs.py"))
    recipe = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:8]
    folder = store / f"{name}-{scale}-{recipe}"
    if not folder.exists():
        print(f"bench: making {folder}", file=sys.stderr)
        worker.submit(call, "input_files", "make", name, scale, folder).result()
    return folder


def kept_inputs(folder: Path) -> Path:
    store = folder / f"relmr-bench-inputs-{os.getuid()}"
    store.mkdir(mode=0o700, exist_ok=True)
    print(f"bench: the inputs stay in {store}", file=sys.stderr)
    return store


def publish(results: Results, options: Options) -> None:
    if options.out is None:
        return
    options.out.mkdir(parents=True, exist_ok=True)
    results.save(options.out / "results.json")
    (options.out / "results.md").write_text(report.markdown(results) + "\n")
    if drawing := chart.svg(results):
        (options.out / "chart.svg").write_text(drawing)
    else:
        (options.out / "chart.svg").unlink(missing_ok=True)


def run_in(folder: Path, names: list[str], results: Results, options: Options, relmr: Path, worker: Executor) -> None:
    """A workload that fails loses its row, and does not stop the others."""
    with (
        tempfile.TemporaryDirectory(prefix="relmr-bench-", dir=folder.resolve()) as outputs,
        tempfile.TemporaryDirectory(prefix="relmr-bench-") as programs,  # tmpfs is often mounted noexec
    ):
        floor = entrants.build_floor(Path(programs))
        setting = report.setting(relmr, options)
        store = kept_inputs(folder.resolve()) if options.keep else Path(outputs)
        jobs = [WORKLOADS.get(name) or COMPARISONS[name] for name in names]
        needed = [job.inputs for job in jobs]
        jobs.sort(key=lambda job: needed.index(job.inputs))
        last_user = {job.inputs: job for job in jobs}
        for job in jobs:
            inputs = make_inputs(job.inputs, options.scale, store, worker)
            try:
                runs = Heat(job, options, worker, relmr, floor, inputs, Path(outputs)).finish()
                results.rows[job.name] = Row(runs, setting)
                print(report.progress(job.name, results), file=sys.stderr)
            except BenchError as error:
                print(f"bench: {job.name}: {error}", file=sys.stderr)
                results.rows.pop(job.name, None)
            publish(results, options)
            if last_user[job.inputs] is job and not options.keep:
                shutil.rmtree(inputs)


def run_tpch(kit: Path, relmr: Path, options: Options) -> bool:
    command = [sys.executable, entrants.HERE / "tpch_race.py", kit, "--relmr", relmr, *["--mpirun"] * options.mpirun]
    command += [f"--scale={TPCH_SCALE * options.scale:g}", f"--ranks={options.ranks}", f"--repeat={options.repeat}"]
    return subprocess.run(list(map(str, command)), check=False).returncode == 0


def main(options: Options) -> None:
    results = resume(options)
    publish(results, options)
    if options.redraw:
        print(report.markdown(results))
        return
    entrants.check_packages(entrants.packages(options))
    relmr = entrants.find_relmr(options.relmr, any(name in RACES["python"] for name in options.workloads))
    on_disk = [name for name in options.workloads if name in WORKLOADS and WORKLOADS[name].on_disk]
    others = [name for name in options.workloads if name not in on_disk]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        for folder, names in ((options.folder, others), (options.disk, on_disk)):
            if names:
                run_in(folder, names, results, options, relmr, worker)
    print(report.markdown(results), end="\n\n", flush=True)
    failed = [name for name in options.workloads if name not in results.rows]
    if options.kit and not run_tpch(options.kit, relmr, options):
        failed.append("tpch")
    if failed:
        raise BenchError(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # files on tmpfs hold memory until they are removed
    try:
        main(parse_options())
    except (BenchError, BrokenExecutor, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")
