"""The jobs in jobs/, on the samples in data/."""

from collections import Counter

from harness import RANK_COUNTS, ROOT, RelmrTest, read_result
from test_samples import EARLIER, LATER, haloes


class Jobs(RelmrTest):
    def expect_previews(self, job, *tables):
        """Each table is the words of its header and rows, with a comma after each line."""
        expected = [line.split() for table in tables for line in table.split(",")]
        for ranks in RANK_COUNTS:
            with self.subTest(ranks=ranks):
                lines = self.succeed("sql", "-f", f"jobs/{job}", ranks=ranks, cwd=ROOT).stdout.splitlines()
                shown = [line.split() for line in lines if line.strip("- ") and " row" not in line]
                self.assertEqual(shown, expected)

    def test_algebra(self):
        self.expect_previews(
            "algebra.sql",
            "name value, b 2",
            "name, a, b",
            "name value, a 1, b 2, c 3",
            "name value, a 1",
            "name value name_2 value_2, a 1 b 2, a 1 c 3, b 2 b 2, b 2 c 3",
        )

    def test_topics(self):
        self.expect_previews(
            "topics.sql",
            "topic article date, 001 1234AX 20120316, 001 3279VC 20120120, 002 1234AX 20120316, 003 1234AX 20120316",
            "topic articles latest, 001 2 20120316, 002 1 20120316, 003 1 20120316",
        )

    def test_halo_matching(self):
        earlier, later = haloes("098"), haloes("099")
        expected = []
        for halo in sorted(set(earlier.values())):
            found = Counter(later[key] for key in earlier.keys() & later.keys() if earlier[key] == halo)
            descendant, shared = found.most_common(1)[0]
            expected.append((halo, descendant, shared, shared / sum(found.values())))
        for ranks in RANK_COUNTS:
            with self.subTest(ranks=ranks):
                output = self.folder / f"descendants{ranks}.h5"
                values = ["-D", f"earlier=data/{EARLIER}", "-D", f"later=data/{LATER}", "-D", f"output={output}"]
                self.succeed("sql", "-f", "jobs/halo_matching.sql", *values, ranks=ranks, cwd=ROOT)
                self.assert_rows(read_result(output), expected, ordered=True)
