"""Run a whole process, and measure it from outside."""

from __future__ import annotations

import os
import shlex
import signal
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
    stopped: bool  # at the time limit, so there is no result
    own_seconds: float = 0  # as the program tells them: a peer's query, or relmr's run without the launch
    result_bytes: int = 0


def measure(command: list[str], environment: dict[str, str], folder: Path, limit: float | None) -> Measurement:
    """Linux hands a parent's peak memory down to its child, so the caller must never have held large data."""
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=sys.stderr) as child:
        try:
            signal.signal(signal.SIGALRM, lambda *_: os.kill(child.pid, signal.SIGKILL))
            signal.setitimer(signal.ITIMER_REAL, limit or 0)
            _, status, usage = os.wait4(child.pid, 0)
        except BaseException:
            child.terminate()
            raise
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
    stopped = limit is not None and seconds >= limit and child.returncode == -signal.SIGKILL
    if child.returncode != 0 and not stopped:
        raise BenchError(f"exit status {child.returncode} from: {shlex.join(command)}")
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, stopped)


def output_of(*command: str | Path) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"{done.stdout}exit status {done.returncode} from: {shlex.join(words)}")
    return done.stdout.strip()
