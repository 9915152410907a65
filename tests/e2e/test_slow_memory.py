"""The budget holds at full size: each rank's peak resident size is measured by its parent, not by relmr."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

import h5py
import numpy as np
from harness import MPIEXEC, RELMR, TIMEOUT_SECONDS, RelmrTest, environment, read_csv, set_options, write_table

MIB = 1 << 20
OVERHEAD_MIB = 96
COLUMN_MIB = 32 / 1024  # what docs/memory.md allows very wide tables
RANKS = 2
MILLION = 1_000_000

# Stands between the launcher and a rank, and leaves the rank's peak in KiB in a file.
WATCHER = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
with open(f"peak-{os.getpid()}", "w") as file:
    file.write(str(usage.ru_maxrss))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def total(count):
    """The sum of range(count)."""
    return count * (count - 1) // 2


def keyed(rows, key="hash(i)"):
    return f"(SELECT {key} AS k, i AS v FROM range({rows}))"


def texts(rows, size):
    """Distinct strings of `size` bytes that are in the order of v, and come in another."""
    numbers = f"(SELECT i * 7919 % {rows} AS v FROM range({rows}))"
    return f"(SELECT v, repeat(lpad(CAST(v AS VARCHAR), 10, '0'), {size // 10}) AS s FROM {numbers})"


@unittest.skipIf(b"__asan_init" in Path(RELMR).read_bytes(), "the sanitizer's own memory would be measured")
class BudgetTest(RelmrTest):
    def within(self, budget, query, output="-", spills=True, outside=0, settings=(), more=()):
        """Runs the query under `budget` MiB, checks the peaks, and returns what it printed as rows of integers."""
        options = ["--memory", f"{budget}M", "--scratch", ".", "--stats", "stats.json", "--overwrite", "-o", output]
        options += [*set_options(settings), *more]
        command = [MPIEXEC, "-n", str(RANKS), sys.executable, "-Sc", WATCHER, RELMR, "sql", query, *options]
        run = subprocess.run(
            command, cwd=self.folder, env=environment(), capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        )
        self.assertEqual(run.returncode, 0, run.stderr)
        peaks = []
        for file in self.folder.glob("peak-*"):
            peaks.append(int(file.read_text()) / 1024)
            file.unlink()
        stats = json.loads((self.folder / "stats.json").read_text())
        print(f"\n  {budget}M: peak {max(peaks):.0f} MiB, spilled {stats['spilled_bytes'] // MIB} MiB", flush=True)
        self.assertEqual(len(peaks), RANKS)
        self.assertLessEqual(max(peaks), budget + OVERHEAD_MIB + outside, query[:300])
        if spills:
            self.assertGreater(stats["spilled_bytes"], 0)
        return [tuple(map(int, row)) for row in read_csv(run.stdout).rows] if output == "-" else None

    def column(self, name):
        with h5py.File(self.folder / "out.h5") as file:
            return file["result"][name][:]

    def test_join(self):
        rows = 40 * MILLION
        query = f"SELECT count(*), sum(a.v), max(abs(a.v - b.v)) FROM {keyed(rows)} a JOIN {keyed(rows)} b USING (k)"
        for budget in (64, 16):
            self.assertEqual(self.within(budget, query), [(rows, total(rows), 0)])

    def test_intersect(self):
        rows = 40 * MILLION
        query = f"SELECT count(*), sum(v) FROM ({keyed(rows)} INTERSECT {keyed(f'{MILLION}, {rows + MILLION}')})"
        self.assertEqual(self.within(64, query), [(rows - MILLION, total(rows) - total(MILLION))])

    def test_group_by(self):
        groups = 40 * MILLION
        inner = f"SELECT count(*) n, sum(v) s FROM {keyed(2 * groups, f'hash(i % {groups})')} GROUP BY k"
        query = f"SELECT count(*), min(n), max(n), sum(s) FROM ({inner})"
        self.assertEqual(self.within(64, query), [(groups, 2, 2, total(2 * groups))])

    def test_windows(self):
        rows, far = 40 * MILLION, 25 * MILLION
        inner = f"""SELECT v, row_number() OVER w n, sum(v) OVER w s, lag(v, {far}, -1) OVER w l,
            min(v) OVER (w RANGE {far} PRECEDING) m FROM {keyed(rows)} WINDOW w AS (ORDER BY v)"""
        right = f"n = v + 1 AND 2 * s = v * n AND l = greatest(v - {far}, -1) AND m = greatest(v - {far}, 0)"
        self.assertEqual(self.within(16, f"SELECT count(*) FROM ({inner}) WHERE {right}"), [(rows,)])

    def test_windows_of_long_strings(self):
        rows = 3000
        inner = f"""SELECT v, lead(s) OVER w l, first_value(s) OVER w f, min(s) OVER (w ROWS 1000 PRECEDING) m
            FROM {texts(rows, 100_000)} WINDOW w AS (ORDER BY v)"""
        after, first, least = (f"CAST(left({name}, 10) AS BIGINT)" for name in "lfm")
        right = f"{after} = v + 1 AND {first} = 0 AND {least} = greatest(v - 1000, 0)"
        self.assertEqual(self.within(16, f"SELECT count(*) FROM ({inner}) WHERE {right}"), [(rows - 1,)])

    def test_order_by(self):
        rows = 80 * MILLION
        self.within(64, f"SELECT * FROM {keyed(rows, f'i * 48271 % {rows}')} ORDER BY k", "out.h5")
        with h5py.File(self.folder / "out.h5") as file:
            keys, values = file["result/k"], file["result/v"]
            self.assertEqual(len(keys), rows)
            for first in range(0, rows, MILLION):
                expected = np.arange(first, first + MILLION)
                self.assertTrue(np.array_equal(keys[first : first + MILLION], expected))
                self.assertTrue(np.array_equal(values[first : first + MILLION] * 48271 % rows, expected))

    def test_key_with_20m_rows(self):
        hot, rows = 20 * MILLION, 24 * MILLION
        skewed = keyed(rows, f"CASE WHEN i < {hot} THEN 0 ELSE i END")
        even = keyed(rows, "i")
        for tables in (f"{skewed} a JOIN {even} b", f"{even} b FULL JOIN {skewed} a"):
            query = f"SELECT count(a.v), sum(a.v), sum(b.v) FROM {tables} USING (k)"
            lone = total(hot) if "FULL" in tables else 0
            self.assertEqual(self.within(64, query), [(rows, total(rows), total(rows) - total(hot) + lone)])
        query = f"SELECT count(*), max(n) FROM (SELECT count(*) n, sum(v) FROM {skewed} GROUP BY k)"
        self.assertEqual(self.within(64, query, spills=False), [(rows - hot + 1, hot)])
        query = f"SELECT v FROM {skewed} ORDER BY k DESC, v DESC LIMIT 2 OFFSET {rows - 3}"
        self.assertEqual(self.within(64, query), [(2,), (1,)])
        self.within(64, f"SELECT k FROM {skewed} ORDER BY k", "out.h5")
        keys = self.column("k")
        self.assertTrue(not keys[:hot].any() and np.array_equal(keys[hot:], np.arange(hot, rows)))

    def test_result_of_100_times_the_inputs(self):
        rows, keys = 200_000, 1000
        side = keyed(rows, f"i % {keys}")
        self.within(64, f"SELECT a.v - b.v AS d FROM {side} a JOIN {side} b USING (k)", "out.h5")
        steps = self.column("d")
        self.assertEqual((len(steps), steps.sum(), np.count_nonzero(steps == 0)), (200 * rows, 0, rows))

    def check_strings(self, table, rows, size):
        query = f"SELECT count(*), max(abs(a.v - b.v)) FROM {table} a JOIN {table} b USING (s)"
        self.assertEqual(self.within(16, query), [(rows, 0)])
        query = f"SELECT count(*), sum(strlen(m)) FROM (SELECT max(s) m FROM {table} GROUP BY v)"
        self.assertEqual(self.within(16, query), [(rows, rows * size)])
        self.within(16, f"SELECT v, s FROM {table} ORDER BY s", "out.h5")
        self.assertTrue(np.array_equal(self.column("v"), np.arange(rows)))

    def test_strings_from_expressions(self):
        for size in (100, 10_000, MILLION):
            with self.subTest(size=size):
                rows = 240 * MILLION // size
                self.check_strings(texts(rows, size), rows, size)

    def test_strings_from_files(self):
        rows, size = 240, MILLION
        values = [b"%010d" % row * (size // 10) for row in range(rows)]
        for name, dtype in (("fixed", f"S{size}"), ("variable", h5py.string_dtype())):
            with self.subTest(name):
                write_table(self.folder / f"{name}.h5", "/t", {"v": np.arange(rows), "s": np.array(values, dtype)})
                self.check_strings(f"'{name}.h5:/t'", rows, size)

    def test_long_strings_that_a_join_repeats(self):
        pairs = f"{texts(2, MILLION)} CROSS JOIN range(300)"
        query = f"SELECT count(*), sum(strlen(s)) FROM (SELECT s, count(*) FROM {pairs} GROUP BY s, i)"
        self.assertEqual(self.within(16, query), [(600, 600 * MILLION)])
        query = f"SELECT count(*) FROM {pairs} WHERE strlen(s || CAST(i AS VARCHAR)) = {MILLION + 2}"
        self.assertEqual(self.within(16, query, spills=False), [(180,)])
        self.within(16, f"SELECT s FROM {pairs}", "out.csv", spills=False)
        self.assertEqual(os.path.getsize(self.folder / "out.csv"), 2 + 600 * (MILLION + len('""\n')))

    def test_strings_in_a_join_that_is_reordered(self):
        table = texts(300, MILLION)
        query = f"SELECT count(*) FROM {table} a JOIN {table} b ON a.s = b.s JOIN range(100) c ON c.i = a.v"
        self.assertEqual(self.within(16, query), [(100,)])

    def test_multiway_join(self):
        """Each edge leads a third of the way round, and so starts one triangle."""
        rows = 3 * MILLION
        edges = f"(SELECT hash(i) AS u, hash((i + {MILLION}) % {rows}) AS v, i FROM range({rows}))"
        triangles = f"{edges} r JOIN {edges} s ON r.v = s.u JOIN {edges} t ON s.v = t.u AND t.v = r.u"
        query = f"SELECT count(*), sum(r.i + s.i + t.i) FROM {triangles}"
        self.assertEqual(self.within(32, query, settings=["join=shares"]), [(rows, 3 * total(rows))])

    def test_multiway_join_of_many_tables_that_share_few_keys(self):
        rows, count = 50_000, 100
        sides = [f"(SELECT CASE WHEN i < 7 THEN i ELSE i + {n * rows} END k FROM range({rows}))" for n in range(count)]
        query = f"SELECT count(*) FROM {' NATURAL JOIN '.join(f'{side} t{n}' for n, side in enumerate(sides))}"
        self.assertEqual(self.within(700, query, spills=False, settings=["join=shares"]), [(7,)])

    def test_multiway_join_of_long_strings(self):
        rows, size = 60_000, 10_000
        table = texts(rows, size)
        query = f"SELECT count(*), sum(strlen(a.s || b.s)) FROM {table} a JOIN {table} b USING (s)"
        self.assertEqual(self.within(400, query, settings=["join=shares"]), [(rows, 2 * rows * size)])

    def test_csv(self):
        rows = 10 * MILLION
        self.within(16, f"SELECT i + {rows} AS n FROM range({rows}) ORDER BY n DESC", "out.csv")
        text = (self.folder / "out.csv").read_bytes()
        self.assertEqual((len(text), text[:11], text[-9:]), (2 + 9 * rows, b"n\n19999999\n", b"10000000\n"))

    def test_wide_table(self):
        rows, width = 8000, 4000
        columns = {f"c{number}": np.arange(rows) + number for number in range(width)}
        for name, options in (("plain", {}), ("chunked", {"chunks": (rows // 2,), "compression": 1, "shuffle": True})):
            with self.subTest(name):
                write_table(self.folder / f"{name}.h5", "/t", columns, **options)
                self.within(16, f"SELECT * FROM '{name}.h5:/t' ORDER BY c0 DESC", "out.h5", outside=width * COLUMN_MIB)
                self.assertTrue(np.array_equal(self.column("c3999"), columns["c3999"][::-1]))

    def test_large_chunks(self):
        rows, width = 2 * MILLION, 24
        columns = {f"c{number}": np.full(rows, number) for number in range(width)}
        table = self.table("t.h5", columns, chunks=(MILLION,), compression=1)
        query = f"SELECT sum({' + '.join(columns)}) FROM '{table}'"
        self.assertEqual(self.within(16, query, spills=False), [(rows * total(width),)])

    def test_grid_of_ten_times_the_budget(self):
        shape = (160, 512, 512)
        with h5py.File(self.folder / "g.h5", "w") as file:
            for name, chunks in (("maps", (1, 512, 512)), ("series", (160, 16, 16)), ("plain", None)):
                dataset = file.create_dataset(name, shape, "i4", chunks=chunks, compression=chunks and 1)
                dataset[...] = np.arange(shape[0], dtype="i4")[:, None, None] + np.zeros(shape[1:], "i4")
        for names in ("'maps'", "'series'", "'plain'", "'maps', 'series'"):
            sums = f"SELECT i1, i2, sum(v) n FROM grid('g.h5', {names}) g(i0, i1, i2, v) GROUP BY ALL"
            rows = self.within(16, f"SELECT n, count(*) FROM ({sums}) GROUP BY n", spills=False)
            self.assertEqual(rows, [(total(160), 512 * 512)])

    def test_compressed_result(self):
        query = "SELECT i * 2654435761 % 4294967291 AS k FROM range(60000000)"
        self.within(16, query, "out.h5", more=["--compress", "gzip:1"])
        self.assertTrue(np.array_equal(self.column("k"), np.arange(60 * MILLION) * 2654435761 % 4294967291))
