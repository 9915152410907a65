"""A study's folder: what is to be run, in study.json, and what has been, in runs/."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any


class StudyError(Exception):
    """A mistake of the user's, which is shown without a traceback."""


def write_whole(path: Path, text: str) -> None:
    """Leaves the old file or the new one, however the study is interrupted."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(text, encoding="utf-8", errors="backslashreplace")
    draft.replace(path)


def find_relmr() -> str:
    name = os.environ.get("RELMR", "relmr")
    path = shutil.which(name)
    if not path:
        raise StudyError(f"'{name}' is not on PATH; add its folder, or set RELMR to its path")
    return os.path.abspath(path)


def relmr_versions() -> list[str]:
    done = subprocess.run([find_relmr(), "--version"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise StudyError(f"`relmr --version` failed: {done.stderr.strip()}")
    return done.stdout.splitlines()


def job_digest(command: list[str]) -> str:
    """A fingerprint of the file that -f names, or "" for a command with none."""
    names = [name for option, name in zip(command, command[1:]) if option in ("-f", "--file")]
    names += [word[len(start) :] for word in command for start in ("--file=", "-f") if word.startswith(start)]
    for name in filter(None, names):
        if name == "-":
            raise StudyError("a study runs its job many times, so it cannot read it from standard input")
        if os.path.isfile(name):
            return hashlib.sha256(Path(name).read_bytes()).hexdigest()
    return ""


@dataclass
class Plan:
    kind: str  # "strong" or "weak"
    ranks: list[int]
    repeat: int
    command: list[str]
    job_sha256: str
    working_folder: str
    versions: list[str]

    def differences(self, other: Plan) -> list[str]:
        """What keeps the runs of two plans from being compared."""
        commands = [[word for word in plan.command if word != "--overwrite"] for plan in (self, other)]
        same = {
            "kind of scaling": self.kind == other.kind,
            "command": commands[0] == commands[1],
            "job file": self.job_sha256 == other.job_sha256,
            "working folder": self.working_folder == other.working_folder,
            "version of relmr, MPI or HDF5": self.versions == other.versions,
        }
        return [name for name, is_same in same.items() if not is_same]


@dataclass
class Run:
    ranks: int
    repeat: int
    error: str = ""
    exit_status: int | None = None
    started: str = ""
    wall_seconds: float = 0
    stats: dict[str, Any] | None = None  # relmr's own; None unless the run succeeded


class Study:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self.folder = folder
        self.plan = plan

    @classmethod
    def load(cls, folder: Path) -> Study:
        try:
            return cls(folder, Plan(**json.loads((folder / "study.json").read_text(encoding="utf-8"))))
        except (OSError, ValueError, TypeError) as error:
            raise StudyError(f"'{folder}' holds no study that can be read: {error}") from error

    @classmethod
    def begin(cls, folder: Path, plan: Plan) -> Study:
        """Starts a study, or goes on with the one in `folder`, which keeps every run that has succeeded."""
        if (folder / "study.json").exists():
            earlier = cls.load(folder)
            done = [run for run in earlier.runs() if run.stats]
            differences = plan.differences(earlier.plan)
            if done and differences:
                raise StudyError(f"'{folder}' holds a study with another {' and '.join(differences)}; change --out")
            plan.ranks = sorted({*plan.ranks, *(run.ranks for run in done)})
            plan.repeat = max([plan.repeat, *(run.repeat for run in done)])
        elif taken := [name for name in ("runs.csv", "summary.csv", "scaling.svg", "runs") if (folder / name).exists()]:
            raise StudyError(f"'{folder / taken[0]}' exists, and is not from a study; change --out")
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / "study.json", json.dumps(asdict(plan), indent=2) + "\n")
        (folder / "runs").mkdir(exist_ok=True)
        return cls(folder, plan)

    def file(self, run: Run, extension: str) -> Path:
        return self.folder / "runs" / f"{run.ranks}-{run.repeat}.{extension}"

    def record(self, run: Run) -> None:
        write_whole(self.file(run, "json"), json.dumps(asdict(run)) + "\n")

    def recorded(self, ranks: int, repeat: int) -> Run:
        unfinished = Run(ranks, repeat, "did not finish")
        try:
            return Run(**json.loads(self.file(unfinished, "json").read_text(encoding="utf-8")))
        except (FileNotFoundError, ValueError):
            return unfinished

    def runs(self) -> list[Run]:
        """All that are planned, by ranks and then by repeat."""
        return [self.recorded(ranks, repeat + 1) for ranks in self.plan.ranks for repeat in range(self.plan.repeat)]
