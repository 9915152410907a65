"""Race the entrants on each workload, compare their results, and print the report."""

import hashlib
import os
import signal
import sys
import tempfile
from pathlib import Path

import entrants
import report
from measure import BenchError, measure, output_of
from options import Options, parse_options
from workloads import WORKLOADS, Workload


def run_script(name: str, *arguments: str | Path) -> str:
    """Large arrays live in other processes, since this one's peak memory would count as every entrant's."""
    return output_of(sys.executable, entrants.HERE / name, *arguments)


def make_inputs(workload: Workload, scale: float, store: Path) -> Path:
    recipe = hashlib.sha256((entrants.HERE / "inputs.py").read_bytes()).hexdigest()[:8]
    folder = store / f"{workload.inputs}-{scale}-{recipe}"
    if not folder.exists():
        print(f"{workload.name}: making the inputs in {folder}", file=sys.stderr)
        run_script("inputs.py", workload.inputs, str(scale), folder)
    return folder


def race(workload: Workload, relmr: Path, options: Options, scratch: Path, store: Path) -> report.Runs:
    """The entrants take turns, so that a slow spell of the machine falls on all of them."""
    inputs = make_inputs(workload, options.scale, store)
    output = scratch / "result.h5"
    commands = entrants.commands(workload, relmr, options.ranks, output)
    runs: report.Runs = {name: [] for name in ([entrants.RELMR] if options.only_relmr else commands)}
    expected = None
    for _ in range(options.repeat):
        for name, measurements in runs.items():
            run = measure(commands[name], entrants.environment(), inputs)
            result = run_script("fingerprint.py", output)
            output.unlink()
            expected = expected or result
            if result != expected:
                raise BenchError(f"{workload.name}: results differ\n  relmr, first run: {expected}\n  {name}: {result}")
            measurements.append(run)
            print(f"{workload.name}: {name} {run.seconds:.2f} s, CPU {run.cpu_seconds:.2f} s", file=sys.stderr)
    print(f"{workload.name}: every run gave {expected}", file=sys.stderr)
    return runs


def kept_inputs(folder: Path) -> Path:
    store = folder / f"relmr-bench-inputs-{os.getuid()}"
    store.mkdir(mode=0o700, exist_ok=True)
    print(f"bench: the inputs stay in {store}", file=sys.stderr)
    return store


def main(options: Options) -> None:
    entrants.check_packages(with_peers=not options.only_relmr)
    relmr = entrants.find_relmr(options.relmr)
    setting = report.setting(relmr, options)
    folder = options.folder.resolve()
    results: dict[str, report.Runs] = {}
    for name in options.workloads:
        with tempfile.TemporaryDirectory(prefix="relmr-bench-", dir=folder) as scratch:
            store = kept_inputs(folder) if options.keep else Path(scratch)
            results[name] = race(WORKLOADS[name], relmr, options, Path(scratch), store)
    print(report.table(results, options), setting, sep="\n\n")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # files on tmpfs hold memory until they are removed
    try:
        main(parse_options())
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")
