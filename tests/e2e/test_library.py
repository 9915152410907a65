"""The C API: the programs of tests/library and jobs/c on the shared library, and what the docs say of it."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
from harness import RELMR, ROOT, RelmrTest, read_csv

BUILD = Path(RELMR).parent


class LibraryTest(RelmrTest):
    def run_program(self, name, *args, ranks, env=None):
        return self.succeed(*args, ranks=ranks, program=BUILD / "library" / name, env=env, timeout=600)


class Checks(LibraryTest):
    def check(self, name, *rank_counts, env=None):
        for ranks in rank_counts:
            with self.subTest(ranks=ranks):
                self.assertEqual(self.run_program(name, ranks=ranks, env=env).stderr.count("PASSED"), ranks)

    def test_tables(self):
        self.check("check_tables", 1, 3)

    def test_arrow(self):
        self.check("check_arrow", 1, 3)

    def test_times(self):
        self.check("check_times", 1, 3)

    def test_mapreduce(self):
        self.check("check_mapreduce", 1, 3)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_host(self):
        self.check("check_host", 1, 4, env={"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"})

    def test_only_the_api_is_exported(self):
        symbols = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "librelmr.so"], text=True)
        headers = "".join(header.read_text() for header in (ROOT / "include" / "relmr").iterdir())
        declared = set(re.findall(r"^(?!typedef|/)\w.*\b(relmr_\w+)\(", headers, re.MULTILINE))
        self.assertEqual({line.split()[-1] for line in symbols.splitlines()}, declared)


class Examples(LibraryTest):
    def example(self, name, *args, ranks):
        return read_csv(self.run_program(name, *args, "-", ranks=ranks).stdout)

    def test_the_tagged_join_and_difference_equal_the_built_in_ones(self):
        rng = np.random.default_rng(8)
        for number, (rows, values, ranks) in enumerate(((0, 5, 2), (300, 12, 1), (900, 40, 3), (30_000, 20_000, 4))):
            draw = [rng.integers(-values, values, rows) for _ in range(5)]
            r = self.table(f"r{number}.h5", {"A": draw[0], "B": draw[1].astype(np.int32)})
            s = self.table(f"s{number}.h5", {"B": draw[2], "C": draw[3]})
            t = self.table(f"t{number}.h5", {"A": np.ma.masked_less(draw[0], -3), "B": np.maximum(draw[1], draw[4])})
            with self.subTest(rows=rows):
                self.assert_rows(self.example("tagged_join", r, s, ranks=ranks), self.csv_result("join", r, s).rows)
                for pair in ((r, t), (t, r)):
                    expected = self.csv_result("difference", *pair).rows
                    self.assert_rows(self.example("tagged_difference", *pair, ranks=ranks), expected)

    def test_the_tagged_join_of_a_key_that_is_streamed(self):
        r = self.table("r.h5", {"A": np.arange(200_000), "B": np.ones(200_000, np.int64)})
        s = self.table("s.h5", {"B": [1, 1, 2], "C": [7, 8, 9]})
        self.assert_rows(self.example("tagged_join", r, s, ranks=2), self.csv_result("join", r, s).rows)

    def test_word_count(self):
        rng = np.random.default_rng(8)
        words = [f"w{n}" for n in np.concatenate([rng.zipf(1.3, 200_000), np.arange(300_000), [5] * 50_000])]
        lines = (" ".join(words[at : at + 9]) + ', "and\t#so' for at in range(0, len(words), 9))
        text = "\n\n".join(lines)
        (self.folder / "book.txt").write_text(text)
        for ranks in (1, 3):
            counted = self.example("word_count", "book.txt", "c0", ranks=ranks)
            self.assert_rows(counted, [(word, str(n)) for word, n in Counter(text.split()).items()])

    def test_simulation(self):
        ids = np.arange(100_000)
        cells = [np.bincount((ids * ids + step * (ids % 97 - 30)) % 1000 // 100) for step in range(1, 6)]
        expected = [f"step {i}: cell {n.argmax()} holds {n.max()} particles" for i, n in enumerate(cells, 1)]
        for ranks in (1, 3):
            self.assertEqual(sorted(self.run_program("simulation", ranks=ranks).stdout.splitlines()), expected)


class Manuals(RelmrTest):
    def test_the_examples_in_the_docs_are_the_compiled_ones(self):
        sources = "".join(" ".join(file.read_text().split()) for file in (ROOT / "jobs" / "c").glob("*.c"))
        blocks = re.findall(r"```c\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.DOTALL)
        self.assertTrue(blocks)
        for block in blocks:
            self.assertIn(" ".join(block.split()), sources)

    def test_the_manual_page_has_every_option(self):
        page = (ROOT / "docs" / "relmr.1").read_text().replace("\\-", "-")
        options = set(re.findall(r"--[a-z-]+", self.succeed("--help").stdout))
        self.assertEqual(options, set(re.findall(r"--[a-z-]+", page)))

    def test_completion(self):
        def complete(*words):
            script = 'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _relmr "$1" "${@: -1}" "${@: -2:1}"'
            command = ["bash", "-c", script + '; echo "${COMPREPLY[@]}"', ROOT / "src/cli/completion.bash", RELMR]
            return subprocess.check_output([*command, *words], text=True).split()

        self.assertEqual(complete("s"), ["select", "sql"])
        self.assertEqual(complete("join", "--o"), ["--on", "--output", "--overwrite"])
        self.assertEqual(complete("union", "--o"), ["--output", "--overwrite"])
        self.assertEqual(complete("-n", "a"), ["auto"])
        self.assertEqual(complete("-n", "4", "s"), ["select", "sql"])
        self.assertEqual(complete("-n4", "union", "--o"), ["--output", "--overwrite"])
        self.assertEqual(complete("join", "--kind", "s"), ["semi"])

    def test_version_names_the_stack(self):
        self.assertRegex(
            self.succeed("--version").stdout, r"relmr \d.*\nMPI: .*\d.*\nHDF5: \d+\.\d+.*\nFilters: deflate"
        )
