"""Sizes at which narrow integers overflow: more than 127 ranks, and more than 2 GiB in one column."""

import shutil

import h5py
import numpy as np
from harness import RelmrTest


class Scale(RelmrTest):
    def test_more_ranks_than_a_signed_byte_counts(self):
        table = self.table("keys.h5", {"k": np.arange(1000)})
        result = self.result("join", table, table, "--set", "join=hash", ranks=130, timeout=600)
        self.assert_rows(result, [(k,) for k in range(1000)])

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
