"""Results that are written while they are still being made."""

import contextlib
import json
import os
import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path

import h5py
import numpy as np
from harness import ON_MOCK, TIMEOUT_SECONDS, canonical, command_line, environment
from sql_harness import SqlTest

BLOCK_BYTES = 1 << 16
COLUMNS = "i, (i % 100)::TINYINT t, nullif(i, 40000) / 3 x, 'n' || i s, [i, -i] a, i::HUGEINT h, make_date(i % 999) d"
ROWS = f"(SELECT {COLUMNS} FROM range(60000))"

IN_ORDER = [
    f"SELECT * FROM {ROWS}",
    f"SELECT * FROM {ROWS} ORDER BY s",
    *(
        f"SELECT * FROM {ROWS} WHERE {condition}"
        for condition in ("i % 3 = 0", "i % 20000 < 9000", "i > 30000", "i < 0")
    ),
    "SELECT i, repeat('x', if(i = 5000, 100000, 2)) FROM range(9000)",
]
UNORDERED = [
    f"SELECT * FROM {ROWS} a JOIN range(70000) b USING (i)",
    f"SELECT * FROM {ROWS} a JOIN range(50) b ON b.i = a.t",
    "SELECT i // 2, sum(i), max('n' || i), min(nullif(i % 7, 0)) FROM range(90000) GROUP BY 1",
    "SELECT i // 2, max(repeat('x', if(i = 5000, 100000, 2))) FROM range(20000) GROUP BY 1",
]


class EarlyWriting(SqlTest):
    def test_forecasts_change_no_result(self):
        def rows(ranks, setting):
            options = ("--set", setting, "--set", "bucket_bytes=4K")
            tables = [table.rows for _, table in self.answers(IN_ORDER + UNORDERED, *options, suffix="h5", ranks=ranks)]
            return tables[: len(IN_ORDER)], [Counter(map(canonical, table)) for table in tables[len(IN_ORDER) :]]

        expected = rows(None, "early=off")
        for ranks in (None, 3):
            self.assertTrue(rows(ranks, "early=always") == expected, ranks)

    def written(self, query, *options, **mock):
        """Returns the bytes written in all, and the processes that wrote each block."""
        log = self.folder / "writes.log"
        log.unlink(missing_ok=True)
        (self.folder / "out.h5").unlink(missing_ok=True)
        options = ("-o", "out.h5", "--overwrite", "--stats", "s.json", *options)
        self.succeed("sql", query, *options, program=ON_MOCK, env={"MOCK_WRITE_LOG": str(log), **mock}, ranks=2)
        writes = [tuple(map(int, line.split()[:3])) for line in log.read_text().splitlines()]
        writers = defaultdict(set)
        for process, offset, size in writes[:-1]:  # the last is the statistics
            for block in range(offset // BLOCK_BYTES, (offset + size - 1) // BLOCK_BYTES + 1):
                writers[block].add(process)
        return sum(size for _, _, size in writes[:-1]), writers

    def test_a_large_result_is_neither_held_nor_written_twice(self):
        rows = 1_500_000
        k = np.arange(rows) * 7 % 1000
        table = self.table("t.h5", {"k": k, "v": np.arange(rows)})
        wide = "v, v + 1 a, v + 2 b, v + 3 c"
        for query, expected in (
            (f"SELECT {wide} FROM t", np.arange(rows)),
            (f"SELECT {wide} FROM t WHERE k < 900", np.flatnonzero(k < 900)),
            (f"SELECT {wide} FROM t JOIN range(1000) ON i = k", None),
        ):
            with self.subTest(query):
                total, writers = self.written(query, "-t", f"t={table}", "--memory", "16M")
                self.assertEqual(json.loads((self.folder / "s.json").read_text())["spilled_bytes"], 0)
                self.assertEqual(total, (self.folder / "out.h5").stat().st_size)
                self.assertEqual({len(processes) for processes in writers.values()}, {1})
                with h5py.File(self.folder / "out.h5") as file:
                    v, c = file["result/v"][:], file["result/c"][:]
                self.assertLess(total, 32 * len(v) * 1.02)
                self.assertTrue(np.array_equal(c, v + 3))
                self.assertTrue(
                    np.array_equal(np.sort(v), np.arange(rows)) if expected is None else np.array_equal(v, expected)
                )

    def test_the_forecast_holds_for_a_foreign_key_with_heavy_values(self):
        rng = np.random.default_rng(17)
        keys = rng.permutation(50000)
        r = self.table("r.h5", {"k": keys, "a": -keys})
        drawn = rng.zipf(1.25, 200000) % len(keys)
        s = self.table("s.h5", {"k": drawn})
        options = (f"--set={setting}" for setting in ("early=always", "join=hash", "bucket_bytes=1K"))
        total, _ = self.written("SELECT * FROM r JOIN s USING (k)", "-t", f"r={r}", "-t", f"s={s}", *options)
        self.assertEqual(total, (self.folder / "out.h5").stat().st_size)
        with h5py.File(self.folder / "out.h5") as file:
            self.assertTrue(np.array_equal(np.sort(file["result/k"][:]), np.sort(drawn)))
            self.assertTrue(np.array_equal(file["result/a"][:], -file["result/k"][:]))

    def test_each_block_has_one_writer_in_a_draft_with_a_name(self):
        options = ("--set", "early=always", "--set", "bucket_bytes=4K")
        total, writers = self.written(UNORDERED[0], *options, MOCK_NO_NAMELESS_DRAFTS="1")
        self.assertEqual(total, (self.folder / "out.h5").stat().st_size)
        self.assertEqual({len(processes) for processes in writers.values()}, {1})
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.h5", "s.json", "writes.log"])

    def test_a_run_that_is_killed_leaves_nothing(self):
        query = "SELECT i, sin(cos(tan(i))) FROM range(40000000)"
        command = command_line(("sql", query, "-o", "out.h5", "--quiet"))
        with subprocess.Popen(command, cwd=self.folder, env=environment()) as process:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while not self.has_written(process.pid):
                self.assertTrue(process.poll() is None and time.monotonic() < deadline, "it never wrote early")
                time.sleep(0.002)
            process.kill()
        self.assertEqual(os.listdir(self.folder), [])

    def has_written(self, process):
        for link in Path(f"/proc/{process}/fd").iterdir():
            with contextlib.suppress(OSError):
                if os.readlink(link).startswith(f"{self.folder}/") and link.stat().st_blocks > 0:
                    return True
        return False

    def test_a_new_file_follows_the_umask(self):
        self.succeed("sql", IN_ORDER[0], "-o", "out.h5", "--set", "early=always", umask=0o027)
        self.assertEqual((self.folder / "out.h5").stat().st_mode & 0o777, 0o640)
