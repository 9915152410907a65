"""Text that is compressed with gzip, or comes on standard input."""

import gzip
import random
import subprocess

from harness import read_csv
from sql_harness import SqlTest
from table_files import bgzip

RNG = random.Random(1)
ROWS = [(i, RNG.getrandbits(60), f"line {i}\nnext" if i % 97 == 0 else f"w{RNG.random()}") for i in range(30_000)]
TEXT = ("id,bits,word\n" + "".join(f'{i},{bits},"{word}"\n' for i, bits, word in ROWS)).encode()
MIB = 1 << 20


class Gzip(SqlTest):
    def test_each_way_to_pack_it(self):
        files = {
            "one.csv.gz": gzip.compress(TEXT, 1),
            "members.csv.gz": b"".join(
                gzip.compress(TEXT[at : at + 400_001], 1) for at in range(0, len(TEXT), 400_001)
            ),
            "blocks.csv.bgz": bgzip(TEXT),
            "mixed.txt": bgzip(TEXT[:700_000]) + gzip.compress(TEXT[700_000:], 1) + bytes(512),
        }
        for name, data in files.items():
            (self.folder / name).write_bytes(data)
        expected = {f"SELECT * FROM '{name}'": ROWS for name in files}
        self.check_answers(expected, ordered=True)
        self.check_answers(expected, "--set", "text_bytes=100K", ordered=True, rank_counts=[2])

    def test_names_options_and_last_lines_count_as_for_plain_text(self):
        (self.folder / "a.tsv.gz").write_bytes(gzip.compress(b"a,b\tc\n1,5\t2\n2,5\t3\nTotal\t5\n"))
        (self.folder / "b.csv.gz").write_bytes(gzip.compress("name;n\nMünster;1\n".encode("utf-16")))
        self.check_answers(
            {
                "SELECT * FROM 'a.tsv.gz'": [(1.5, 2), (2.5, 3)],
                "SELECT * FROM text('b.csv.gz', encoding = 'UTF-16')": [("Münster", 1)],
            }
        )

    def test_results(self):
        (self.folder / "a.csv").write_bytes(TEXT)
        plain = self.succeed("copy", "a.csv", "-o", "-").stdout
        self.succeed("copy", "a.csv", "-o", "out.csv.gz", "--compress", "gzip:1", ranks=3)
        self.assertEqual(gzip.decompress((self.folder / "out.csv.gz").read_bytes()).decode(), plain)
        self.assertEqual(self.succeed("copy", "out.csv.gz", "-o", "-", ranks=2).stdout, plain)
        self.succeed("sql", "SELECT 1 a, 2 b WHERE false", "-o", "out.tsv.gz", ranks=2)
        self.assertEqual(
            read_csv(gzip.decompress((self.folder / "out.tsv.gz").read_bytes()).decode(), "\t").names, ["a", "b"]
        )
        self.refuse("copy", "a.csv", "-o", "z.csv.gz", "--compress", "zstd", status=2, mentions="zstd")

    def test_damage_is_named(self):
        for data in (gzip.compress(TEXT, 1), bgzip(TEXT)):
            (self.folder / "a.csv.gz").write_bytes(data)
            self.refuse_each_cut("a.csv.gz", "a.csv.gz", [2, 12, 5000, len(data) - 28, len(data) - 1])
            for place in (len(data) // 2, len(data) - 34):
                (self.folder / "a.csv.gz").write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
                self.refuse("sql", "SELECT id FROM 'a.csv.gz' LIMIT 1", status=1, mentions="a.csv.gz", ranks=3)

    def test_text_without_end_meets_the_limits(self):
        """Each would inflate to 100 GiB."""
        for start, endless in ((b"", b"x"), (b'a,b\n1,2\n3,"', b"x\n")):
            member = gzip.compress(endless * (16 * MIB // len(endless)), 6)
            (self.folder / "a.csv.gz").write_bytes(gzip.compress(start) + member * 6400)
            self.refuse("ls", "a.csv.gz", status=1, mentions=("a.csv.gz", "64 MiB"), timeout=30)


class StandardInput(SqlTest):
    def piped(self, command):
        source = subprocess.Popen(
            command, shell=True, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.addCleanup(source.wait)
        self.addCleanup(source.stdout.close)
        return source.stdout

    def test_plain_or_compressed(self):
        (self.folder / "a.csv").write_bytes(TEXT)
        self.assertEqual(self.result("copy", "-", stdin=self.piped("cat a.csv")).rows, ROWS)
        self.assertEqual(self.result("copy", "-", "-n", 3, stdin=self.piped("gzip -1 < a.csv")).rows, ROWS)

    def test_it_can_be_read_twice_and_with_options(self):
        query = "SELECT a.c1, b.x FROM text('-', header = false, skip = 1) a JOIN '-' b ON a.c0 = b.k"
        self.assert_rows(
            self.result("sql", query, "-n", 2, stdin=self.piped("printf 'k,x\\n1,2\\n3,4\\n'")), [(2, 2), (4, 4)]
        )

    def test_what_is_no_table_is_refused(self):
        self.table("a.h5", {"x": [1]})
        for command, mentions in {"true": "is empty", "cat a.h5": "not text", "yes | tr -d '\\n'": "64 MiB"}.items():
            self.refuse("ls", "-", status=1, mentions=("standard input", mentions), stdin=self.piped(command))
