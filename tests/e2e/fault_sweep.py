"""Drives tests/faults/sweep.c, and judges each of its runs against SQLite."""

import gzip
import sqlite3
import subprocess
from pathlib import Path

import h5py
import numpy as np
from harness import CRASH_MARKS, KEEP_FREED_MEMORY, MPIEXEC, RELMR, RelmrTest, environment, read_csv, read_result

RANKS = 4
SWEEP = Path(RELMR).with_name("fault_sweep")
CAUSES = {"allocation": "memory", "read": "Input/output error", "write": "quota exceeded"}

A = {
    "k": [7 if i % 2 else None if i % 50 == 0 else i % 90 for i in range(400)],
    "v": list(range(400)),
    "s": [f"text {i % 37}" for i in range(400)],
}
FILLED = [None if i % 3 else i for i in range(400)]
B = {"k": [7 if i < 3 else i for i in range(120)], "w": [f"name {i}" for i in range(120)]}


class FaultSweep(RelmrTest):
    """Queries read `a`, which is contiguous, and `b`, which has deflated chunks and variable-length strings."""

    in_memory = True

    def setUp(self):
        super().setUp()
        self.table("a.h5", A)
        with h5py.File(self.folder / "a.h5", "a", libver="latest") as file:
            # So many attributes lie outside the dataset's header, and take reads of their own.
            filled = file["t"].create_dataset("f", data=[-1 if f is None else f for f in FILLED], track_order=True)
            filled.attrs.update({**{f"note {i}": "text" for i in range(10)}, "_FillValue": -1})
        strings = np.array(B["w"], dtype=h5py.string_dtype())
        self.table("b.h5", {**B, "w": strings}, chunks=(16,), compression="gzip", shuffle=True)
        self.oracle = sqlite3.connect(":memory:")
        self.addCleanup(self.oracle.close)
        for name, columns in {"a": {**A, "f": FILLED}, "b": B}.items():
            self.oracle.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            places = ", ".join("?" * len(columns))
            self.oracle.executemany(f"INSERT INTO {name} VALUES ({places})", zip(*columns.values()))
        self.views = {name: f"SELECT * FROM '{name}.h5:/t'" for name in "ab"}

    def runs(self, query, suffix, rank, settings):
        """Each run as (kind, n, status, message)."""
        views = "".join(f"CREATE VIEW {name} AS {view}; " for name, view in self.views.items())
        command = [MPIEXEC, "-n", str(RANKS), SWEEP, views + query, suffix, str(rank), *settings]
        env = environment(KEEP_FREED_MEMORY)
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, check=False)
        lines = done.stdout.splitlines()
        report = f"after {lines[-1:]}\n{done.stderr}"
        self.assertEqual(done.returncode, 0, report)
        self.assertFalse(any(mark in done.stderr for mark in CRASH_MARKS), report)
        return [line.split(" ", 3) for line in lines]

    def check_result(self, file, query):
        expected = self.oracle.execute(query).fetchall()
        if ".csv" in file.suffixes:
            expected = [tuple("" if value is None else str(value) for value in row) for row in expected]
            table = read_csv((gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes()).decode())
        else:
            table = read_result(file)
        self.assert_rows(table, expected, ordered="ORDER BY" in query)
        file.unlink()

    def sweep(self, query, *settings, suffix="h5", ranks=(0, 2)):
        old = self.folder / f"old.{suffix}"
        self.succeed("sql", "SELECT * FROM range(3)", "-o", old)
        old_bytes = old.read_bytes()
        for rank in ranks:
            runs = self.runs(query, suffix, rank, settings)
            self.assertEqual(old.read_bytes(), old_bytes)
            for kind, n, status, message in runs:
                with self.subTest(rank=rank, kind=kind, n=n):
                    kept = self.folder / f"{kind}-{n}.{suffix}"
                    self.assertEqual(kept.exists(), status == "0" or "is whole, but" in message, message)
                    if kept.exists():
                        self.check_result(kept, query)
                    if status != "0":
                        self.assertEqual(status, "1", message)
                        self.assertIn(CAUSES[kind], message)
            for kind in CAUSES:
                statuses = [run[2] for run in runs if run[0] == kind]
                self.assertIn("1", statuses, f"no {kind} failed on rank {rank}")
                self.assertEqual(statuses[-1], "0", "the run without a fault failed")
