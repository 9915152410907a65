"""Many ranks, many files, and more than 2 GiB in one column."""

import json
import shutil

import h5py
import numpy as np
from harness import RelmrTest
from random_nearness import uneven
from random_nearness.trial import near_stages


class Scale(RelmrTest):
    def test_a_join_on_more_ranks_than_a_signed_byte_counts_is_even_and_within_its_budget(self):
        rows = 4_000_000
        keys = np.random.default_rng(1).permutation(rows) << 12
        left = self.table("r.h5", {"k": keys, "a": keys + 1})
        right = self.table("s.h5", {"k": keys[::-1], "b": keys[::-1] + 2})
        options = ("--memory", "64M", "--stats", "stats.json", "-o", "out.h5")
        self.succeed("join", left, right, *options, ranks=130, timeout=600)
        with h5py.File(self.folder / "out.h5") as file:
            k, a, b = (file["result"][name][:] for name in "kab")
        self.assertTrue(np.array_equal(np.sort(k), np.sort(keys)))
        self.assertTrue(np.array_equal(a, k + 1) and np.array_equal(b, k + 2))
        stats = json.loads((self.folder / "stats.json").read_text())
        loads = stats["stages"][0]["rows_received"]
        self.assertEqual(sum(loads), 2 * rows)
        self.assertLessEqual(max(loads), 1.1 * np.mean(loads))
        self.assertLessEqual(stats["peak_memory_bytes"], (64 + 96) << 20)

    def test_a_cross_match_on_64_ranks_is_even_and_copies_little(self):
        rows, rng = 1_000_000, np.random.default_rng(1)
        stars = uneven.galaxy(rng, rows)
        again, order = uneven.seen_again(rng, stars, 0.7), rng.permutation(rows)
        left = self.table("a.h5", {"id": np.arange(rows), **stars})
        right = self.table("b.h5", {"id": order, **{name: values[order] for name, values in again.items()}})
        options = ("--sky", "ra,dec", "--within", "1arcsec", "--nearest", 1, "--stats", "stats.json", "-o", "out.h5")
        self.succeed("match", left, right, *options, ranks=64, timeout=600)
        with h5py.File(self.folder / "out.h5") as file:
            ids, partners = (file["result"][name][:] for name in ("id", "id_2"))
        planted = ids < 0.7 * rows
        self.assertTrue(np.array_equal(np.sort(ids[planted]), np.arange(0.7 * rows)))
        self.assertLess(np.count_nonzero(ids != partners), rows / 1000)  # a stranger can be nearer by chance
        (stage,) = near_stages(json.loads((self.folder / "stats.json").read_text())["stages"])
        loads = stage["rows_received"]
        self.assertEqual(stage["route"], "cells")
        self.assertLessEqual(sum(loads), 1.1 * 2 * rows)
        self.assertLessEqual(max(loads), 1.25 * np.mean(loads))

    def test_a_table_of_4096_files(self):
        for number in range(4096):
            self.table(f"part.{number}.h5", {"x": np.arange(3 * number, 3 * number + 3)})
        result = self.result("copy", "part.*.h5:/t", ranks=4)
        self.assertEqual(result.column("x"), list(range(3 * 4096)))

    def test_one_rank_writes_a_column_of_more_than_2_gib(self):
        rows, step = 2**28 + 1000, 2**23
        if shutil.disk_usage(self.folder).free < 2.1 * 8 * rows:
            self.skipTest("needs 4.5 GB of temporary space")
        blocks = [(start, min(start + step, rows)) for start in range(0, rows, step)]
        with h5py.File(self.folder / "long.h5", "w") as file:
            column = file.create_dataset("k", (rows,), "i8")
            for start, end in blocks:
                column[start:end] = np.arange(start, end)

        self.succeed("copy", "long.h5:/k", "-o", "copy.h5", ranks=1, timeout=600)

        with h5py.File(self.folder / "copy.h5", "r") as file:
            column = file["result/k"]
            self.assertEqual(column.shape, (rows,))
            for start, end in blocks:
                self.assertTrue(np.array_equal(column[start:end], np.arange(start, end)), f"rows from {start}")
