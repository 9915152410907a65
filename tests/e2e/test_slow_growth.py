"""Wide tables and tiny chunks keep the promised memory: the budget, 96 MiB, and 32 KiB for each column."""

import json

import h5py
import numpy as np
from harness import RelmrTest

MIB = 1 << 20
COLUMNS = 4000


class Growth(RelmrTest):
    def within_budget(self, *args, columns):
        """The result's columns, in order."""
        self.succeed(*args, "-o", "out.h5", "--overwrite", "--memory", "16M", "--stats", "stats.json")
        peak = json.loads((self.folder / "stats.json").read_text())["peak_memory_bytes"]
        self.assertLess(peak, (16 + 96) * MIB + columns * (32 << 10), args[:2])
        with h5py.File(self.folder / "out.h5") as file:
            return np.array([column[:] for column in file["result"].values()])

    def test_distinct_rows_of_a_wide_table(self):
        values = np.arange(5000) % 4000 + np.arange(COLUMNS)[:, None]
        table = self.table("in.h5", {f"c{n}": column for n, column in enumerate(values)})
        result = self.within_budget("sql", f"SELECT DISTINCT * FROM '{table}'", columns=COLUMNS)
        np.testing.assert_array_equal(np.sort(result), values[:, :4000])

    def test_wide_text(self):
        values = np.arange(1000) * np.arange(COLUMNS)[:, None] % 997
        np.savetxt(self.folder / "in.csv", values.T, "%d", ",")
        np.testing.assert_array_equal(self.within_budget("copy", "in.csv", columns=COLUMNS), values)

    def test_many_distinct_aggregates(self):
        calls = ", ".join(f"count(DISTINCT i % {n})" for n in range(1, 601))
        result = self.within_budget("sql", f"SELECT {calls} FROM range(2000)", columns=600)
        self.assertEqual(result[:, 0].tolist(), list(range(1, 601)))

    def test_chunks_of_one_row(self):
        rows = 30_000
        with h5py.File(self.folder / "in.h5", "w") as file:
            checked = file.create_dataset("checked", data=np.arange(rows), chunks=(1,), fletcher32=True)
            file.create_dataset("text", data=np.arange(rows).astype("S").astype(h5py.string_dtype()), chunks=(1,))
            layout = h5py.VirtualLayout((rows,), "i8")
            layout[:] = h5py.VirtualSource(checked)
            file.create_virtual_dataset("virtual", layout)
        for name in ("checked", "text", "virtual"):
            result = self.within_budget("copy", f"in.h5:/{name}", columns=1)
            np.testing.assert_array_equal(result[0].astype(int), np.arange(rows))
