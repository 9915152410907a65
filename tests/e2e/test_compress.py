"""--compress: h5py reads the same rows as from a plain result, whatever the number of ranks."""

import h5py
import numpy as np
from harness import needs_format, read_result
from sql_harness import SqlTest

COLUMNS = """i, (i % 100)::TINYINT tiny, nullif(i % 7, 3)::SMALLINT holes, i / 4 x, i % 2 = 0 even, 'n' || i word,
    [i, nullif(i, 5), 2]::INTEGER[3] triple, DATE '2000-01-01' + i::INTEGER % 900 AS day,
    if(i % 9 = 0, NULL, ('[' || i || repeat(', NULL', i % 3) || ']')::FLOAT[]) AS list,
    if(i = 1, chr(0), 'x') AS ragged"""


def datasets(file):
    found = {}
    with h5py.File(file) as handle:
        handle["result"].visititems(
            lambda name, item: (
                found.update({name: (item[:], item.compression, item.compression_opts)})
                if isinstance(item, h5py.Dataset)
                else None
            )
        )
    return found


class Compress(SqlTest):
    def assert_same(self, file, plain, level):
        actual, expected = datasets(self.folder / file), datasets(self.folder / plain)
        self.assertEqual(list(actual), list(expected))
        for name, (values, *method) in actual.items():
            np.testing.assert_array_equal(values, expected[name][0], name, strict=True)
            self.assertEqual(method, ["gzip", level] if len(values) else [None, None], name)

    def test_each_kind_of_column(self):
        """Chunks hold 65,536 int64s, so the ranks' rows end inside them, or share one."""
        for rows, ranks, options in ((200_003, 3, ()), (131_072, 2, ("--set", "spill=always")), (5, 7, ()), (0, 2, ())):
            with self.subTest(rows=rows, ranks=ranks):
                query = f"SELECT {COLUMNS} FROM range({rows})"
                self.succeed("sql", query, "-o", "plain.h5", "--overwrite")
                self.succeed("sql", query, "-o", "out.h5", "--overwrite", "--compress", "gzip:1", *options, ranks=ranks)
                self.assert_same("out.h5", "plain.h5", 1)

    def test_ranks_without_rows_and_values_larger_than_a_chunk(self):
        query = "SELECT i, repeat('x', 600000 + i::INTEGER) FROM range(40) WHERE i IN (0, 1, 35)"
        self.succeed("sql", query, "-o", "plain.h5")
        self.succeed("sql", query, "-o", "out.h5", "--compress", "GZIP", ranks=4)
        self.assert_same("out.h5", "plain.h5", 4)
        self.assertLess((self.folder / "out.h5").stat().st_size, 30_000)

    @needs_format("Zstandard")
    def test_zstandard_reads_back(self):
        query = f"SELECT {COLUMNS} FROM range(70000)"
        self.succeed("sql", query, "-o", "plain.h5")
        self.succeed("sql", query, "-o", "out.h5", "--compress", "zstd:5", ranks=3)
        self.succeed("copy", "out.h5", "-o", "back.h5", "--compress", "gzip:2", ranks=2)
        self.assert_same("back.h5", "plain.h5", 2)
        with h5py.File(self.folder / "out.h5") as file:
            self.assertEqual(file["result/i"].id.get_create_plist().get_filter(1)[::2], (32015, (5,)))

    def test_resuming_minds_the_method(self):
        command = ("sql", "SELECT * FROM range(9)", "-o", "out.h5", "--resume")
        self.succeed(*command)
        self.assertNotIn("up to date", self.succeed(*command, "--compress", "gzip").stderr)
        self.assertIn("up to date", self.succeed(*command, "--compress", "gzip:4").stderr)
        self.assertEqual(len(read_result(self.folder / "out.h5").rows), 9)

    def test_mistakes_are_named(self):
        for method, mentions in {
            "lzf": "gzip or zstd",
            "gzip:10": "1 to 9",
            "zstd:": "1 to 19",
            "gzip:1x": "'1x'",
        }.items():
            self.refuse("sql", "SELECT 1", "-o", "a.h5", "--compress", method, status=2, mentions=mentions)
        self.refuse("sql", "SELECT 1", "-o", "a.csv", "--compress", "gzip", status=2, mentions="a.csv.gz")
