"""One workload's runs: who runs when, and the check that all results agree."""

from __future__ import annotations

import importlib
import json
import shlex
import sys
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from comparisons import Comparison, Variant
from entrants import (
    FLOOR,
    HERE,
    ONE_RANK,
    PEERS,
    RELMR,
    UNDER_MPIRUN,
    build_example,
    environment,
    find_package,
    launch,
    under_mpirun,
)
from groups import SCALED
from measure import BenchError, measure
from options import Options
from results import Runs
from workloads import Workload

# A peer's first run, as a multiple of the best first run of a peer.
DROP_BEYOND = 1.5
STOP_BEYOND = 2
NEVER_STOP_WITHIN_SECONDS = 5


def call(module: str, function: str, *arguments: object) -> Any:
    """Runs in the worker, which alone holds arrays: the main process's peak memory would count as every entrant's."""
    return getattr(importlib.import_module(module), function)(*arguments)


@dataclass
class Heat:
    job: Workload | Comparison
    options: Options
    worker: Executor
    relmr: Path
    floor: Path
    inputs: Path
    outputs: Path
    runs: Runs = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)

    @property
    def result(self) -> Path:
        return self.outputs / "result.h5"

    @property
    def stats(self) -> Path:
        return self.outputs / "stats.json"

    @property
    def launch(self) -> list[str]:
        """A program of jobs/c has no -n, and what is compared with one starts in the same way."""
        job, options = self.job, self.options
        if isinstance(job, Comparison):
            has_example = any(variant.example for variant in job.variants(options.scale, options.disk))
        else:
            has_example = bool(job.example)
        return launch(self.relmr, options.ranks, options.mpirun or has_example)

    def command(self, job: Workload | Variant, *options: object) -> list[str]:
        if job.example:
            program = build_example(job.example, self.relmr, self.floor.parent)
            return [*under_mpirun(program, self.options.ranks), *job.relmr, str(self.result)]
        return [*self.launch, *job.relmr, "-o", str(self.result), *map(str, options)]

    def floor_command(self) -> list[str]:
        """relmr's launch for a query with no work, and then the bare reading and writing."""
        inputs = [file for file in self.inputs.iterdir() if file.suffix != ".parquet"]
        words = [self.floor, self.options.ranks, self.result, self.result.stat().st_size, *inputs]
        idle = shlex.join([*self.launch, "sql", "SELECT 1"])
        return ["sh", "-c", f"{idle} >/dev/null && exec {shlex.join(map(str, words))}"]

    def run(self, name: str, command: list[str], times: int, limit: float | None = None) -> None:
        for _ in range(times):
            self.result.unlink(missing_ok=True)
            self.stats.unlink(missing_ok=True)
            run = measure(command, environment(), self.inputs, limit)
            if not run.stopped and self.stats.exists():
                run = replace(run, own_seconds=json.loads(self.stats.read_text())["seconds"])
            if not run.stopped and self.result.exists():
                run = replace(run, result_bytes=self.result.stat().st_size)
            self.runs.setdefault(name, []).append(run)
            times_taken = f"{run.seconds:.2f} s, CPU {run.cpu_seconds:.2f} s{', stopped' if run.stopped else ''}"
            print(f"{self.job.name}: {name} {times_taken}", file=sys.stderr)

    def check(self, name: str) -> None:
        job = self.job
        if isinstance(job, Comparison):
            demands = (job.sorted_by, job.all_zero, "", "")
        else:
            demands = (job.sorted_by, False, job.rounded, job.averaged)
        try:
            answer = self.worker.submit(call, "fingerprint", "fingerprint", str(self.result), *demands).result()
        except BenchError as error:
            raise BenchError(f"the result of {name} is wrong: {error}") from error
        agrees = all(answer == earlier for earlier in self.answers.values())
        self.answers[name] = answer
        if not agrees:
            raise BenchError("results differ" + "".join(f"\n  {who}: {what}" for who, what in self.answers.items()))

    def race_peers(self, workload: Workload) -> None:
        peer = [sys.executable, str(HERE / "peer.py"), workload.name, str(self.options.ranks)]
        commands = {PEERS[engine]: [*peer, engine, str(self.result), str(self.stats)] for engine in workload.peers}
        first: dict[str, float] = {}
        for name, command in commands.items():
            limit = max(STOP_BEYOND * min(first.values()), NEVER_STOP_WITHIN_SECONDS) if first else None
            self.run(name, command, 1, limit)
            if not self.runs[name][0].stopped:
                first[name] = self.runs[name][0].seconds
                self.check(name)
        for name in reversed(first):
            if first[name] <= DROP_BEYOND * min(first.values()):
                self.run(name, commands[name], self.options.repeat - 1)

    def race(self, workload: Workload) -> None:
        options = self.options
        command = self.command(workload, "--stats", self.stats)
        others = {}
        if workload.name in SCALED and options.ranks > 1 and not options.mpirun:
            arguments = command[len(self.launch) :]
            others[ONE_RANK] = [*launch(self.relmr, 1, mpirun=False), *arguments]
            others[UNDER_MPIRUN] = [*under_mpirun(self.relmr, options.ranks), *arguments]
        # They take turns, so that a drift of the machine's speed meets them all.
        for _ in range(options.repeat):
            for name, line in (others | {RELMR: command}).items():
                self.run(name, line, 1)
        self.check(RELMR)
        self.run(FLOOR, self.floor_command(), self.options.repeat)
        if not self.options.only_relmr:
            self.race_peers(workload)

    def race_to_frames(self, workload: Workload) -> None:
        """A first run of each, which does not count, also writes its frame to be checked."""
        script = [
            "env",
            f"PYTHONPATH={find_package(self.relmr)}",
            sys.executable,
            str(HERE / "frames.py"),
            workload.name,
            str(self.options.ranks),
        ]
        engines = {RELMR: RELMR} | {PEERS[peer]: peer for peer in workload.peers if not self.options.only_relmr}
        for name, engine in engines.items():
            self.run(name, [*script, engine, str(self.stats), str(self.result)], 1)
            self.check(name)
        self.runs.clear()
        for _ in range(self.options.repeat):
            for name, engine in engines.items():
                self.run(name, [*script, engine, str(self.stats)], 1)

    def compare(self, comparison: Comparison) -> None:
        for turn in range(comparison.turns if self.options.repeat > 1 else 1):
            for variant in comparison.variants(self.options.scale, self.options.disk.resolve()):
                self.run(variant.label, self.command(variant, "--stats", self.stats), self.options.repeat)
                if turn == 0:
                    self.check(variant.label)

    def finish(self) -> Runs:
        if isinstance(self.job, Comparison):
            self.compare(self.job)
        elif self.job.to_frame:
            self.race_to_frames(self.job)
        else:
            self.race(self.job)
        print(f"{self.job.name}: {', '.join(self.answers)} gave {next(iter(self.answers.values()))}", file=sys.stderr)
        return self.runs
