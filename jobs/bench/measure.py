"""Run a whole process, and measure it from outside."""

import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


class BenchError(Exception):
    """A reason to stop, in words for the user."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # resident, in the largest single process of the tree


def measure(command: list[str], environment: dict[str, str], folder: Path) -> Measurement:
    """Linux hands a parent's peak memory down to its child, so the caller must never have held large data."""
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=sys.stderr) as child:
        try:
            _, status, usage = os.wait4(child.pid, 0)
        except BaseException:
            child.terminate()
            raise
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise BenchError(f"exit status {child.returncode} from: {shlex.join(command)}")
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def output_of(*command: str | Path) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"{done.stdout}exit status {done.returncode} from: {shlex.join(words)}")
    return done.stdout.strip()
