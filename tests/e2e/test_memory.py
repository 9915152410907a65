"""The budget and the scratch folder, at small sizes. test_slow_memory.py measures the peaks."""

import json
import os
import subprocess

from harness import RelmrTest, read_csv

ROWS = 1_500_000  # of 16 bytes: more than two ranks hold under 16M, once there is a second copy or a result
TOTAL = ROWS * (ROWS - 1) // 2
KEYED = f"(SELECT hash(i) AS k, i AS v FROM range({ROWS}))"
TWICE = f"(SELECT hash(i % {ROWS}) AS k, i % {ROWS} AS v FROM range({2 * ROWS}))"
JOIN = f"SELECT count(*), sum(a.v), max(abs(a.v - b.v)) FROM {KEYED} a JOIN {KEYED} b USING (k)"
ANSWERS = {
    JOIN: (ROWS, TOTAL, 0),
    f"SELECT count(*), sum(v) FROM ({KEYED} INTERSECT {TWICE})": (ROWS, TOTAL),
    f"SELECT count(*), sum(s) FROM (SELECT sum(v) s FROM {TWICE} GROUP BY k)": (ROWS, 2 * TOTAL),
    f"SELECT sum(v), min(k * 0) FROM (SELECT * FROM {TWICE} ORDER BY v, k LIMIT {ROWS})": (
        ROWS // 2 * (ROWS // 2 - 1),
        0,
    ),
}


class MemoryTest(RelmrTest):
    def answer(self, query, *options, ranks=2, **launch_options):
        """The only row of the result, as integers, and the statistics."""
        run = self.succeed("sql", query, "-o", "-", "--stats", "stats.json", *options, ranks=ranks, **launch_options)
        (row,) = read_csv(run.stdout).rows
        return tuple(map(int, row)), json.loads((self.folder / "stats.json").read_text())

    def test_only_what_does_not_fit_spills(self):
        (self.folder / "scratch").mkdir()
        for query, expected in ANSWERS.items():
            for budget, spills in (("16M", True), ("128M", False)):
                with self.subTest(query=query, budget=budget):
                    row, stats = self.answer(query, "--memory", budget, "--scratch", "scratch")
                    self.assertEqual((row, stats["spilled_bytes"] > 0), (expected, spills))
                    self.assertEqual(os.listdir(self.folder / "scratch"), [])

    def test_a_sort_splits_buckets_that_are_too_big_for_the_budget_alone(self):
        query = f"SELECT sum(i) FROM (SELECT i FROM range({ROWS}) ORDER BY i DESC LIMIT {ROWS - 1})"
        self.assertEqual(self.answer(query, "--memory", "16M", "--set", "bucket_bytes=64M")[0], (TOTAL,))

    def test_too_small_a_budget_is_refused(self):
        for ranks in (None, 2):
            self.refuse("sql", "SELECT 1", "--memory", "15M", status=2, mentions=("--memory", "16M"), ranks=ranks)
        self.refuse("sql", "SELECT 1", "--memory", "lots", status=2, mentions="--memory")

    def test_missing_scratch_folder(self):
        mentions = ("nowhere", "--scratch")
        self.refuse("sql", "SELECT 1", "--scratch", "nowhere", "-o", "out.h5", status=1, mentions=mentions, ranks=2)
        if "Open MPI v5" not in self.succeed("--version").stdout:  # which makes the folder itself
            self.refuse("sql", "SELECT 1", "--memory", "16M", status=1, mentions=mentions, env={"TMPDIR": "nowhere"})
        self.assertEqual(os.listdir(self.folder), [])

    def test_scratch_in_memory_is_warned_of_once(self):
        for folder in filter(os.path.isdir, ("/dev/shm", self.folder)):
            kind = subprocess.check_output(["stat", "-f", "-c", "%T", folder], text=True).strip()
            warnings = self.succeed("sql", JOIN, "--memory", "16M", "--scratch", folder, ranks=2).messages("warning")
            self.assertEqual(["in memory" in line for line in warnings], [True] * (kind in ("tmpfs", "ramfs")))

    def test_default_follows_slurm_and_is_shared_by_the_ranks_of_a_node(self):
        for limits, ranks, spills in (
            ({"SLURM_MEM_PER_NODE": "240"}, 1, False),
            ({"SLURM_MEM_PER_NODE": "240"}, 2, True),
            ({"SLURM_MEM_PER_CPU": "60", "SLURM_CPUS_ON_NODE": "4"}, 2, True),
            ({"SLURM_MEM_PER_CPU": "60", "SLURM_CPUS_ON_NODE": "8"}, 2, False),
            ({"SLURM_MEM_PER_NODE": "0"}, 2, False),  # Slurm's way to say all of it
        ):
            with self.subTest(limits=limits, ranks=ranks):
                row, stats = self.answer(JOIN, ranks=ranks, env=limits)
                self.assertEqual((row, stats["spilled_bytes"] > 0), (ANSWERS[JOIN], spills))

    def test_common_key_among_distinct_ones_stays_folded(self):
        ranks, common = 4, ROWS * 3 // 10
        for key in ("NULL", "-1"):
            table = f"(SELECT CASE WHEN i % 10 < 3 THEN {key} ELSE i END AS k, i AS v FROM range({ROWS}))"
            groups = f"SELECT count(*) n, sum(v) s FROM {table} GROUP BY k"
            for query, expected in (
                (f"SELECT count(*), max(n), sum(s) FROM ({groups})", (ROWS - common + 1, common, TOTAL)),
                (f"SELECT count(*) FROM (SELECT DISTINCT k FROM {table})", (ROWS - common + 1,)),
            ):
                with self.subTest(query):
                    row, stats = self.answer(query, "--set", "bucket_bytes=16K", ranks=ranks)
                    received = stats["stages"][0]["rows_received"]
                    self.assertEqual(row, expected)
                    self.assertLess(max(received), 1.1 * sum(received) / ranks)

    def test_batches_that_are_cut_for_their_text_keep_their_rows(self):
        text = "repeat('x', CASE WHEN i % 500 < 40 THEN 200000 ELSE 1 END + i)"
        sizes = [(i, (200000 if i % 500 < 40 else 1) + i) for i in range(5000)]
        kept = self.result("sql", f"SELECT i, strlen({text} || 'y') - 1 FROM range(5000) WHERE strlen({text}) % 3 > 0")
        self.assert_rows(kept, [row for row in sizes if row[1] % 3], ordered=True)
        faulty = f"CAST(CASE WHEN i = 1530 THEN 'bad' || i ELSE '1' END AS INTEGER) + strlen({text})"
        for query in (f"SELECT {faulty} FROM range(5000)", f"SELECT i FROM range(5000) WHERE {faulty} > 0"):
            self.refuse("sql", query, "-o", "-", status=1, mentions="bad1530")
