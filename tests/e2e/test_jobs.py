"""The jobs in jobs/, on the samples in data/."""

from collections import Counter
from itertools import combinations

import numpy as np
from harness import RANK_COUNTS, ROOT, RelmrTest, read_result
from test_samples import DATA, EARLIER, LATER, datasets, haloes


def columns(file, *names):
    """The rows of some datasets of a sample, by h5py."""
    found = datasets(DATA / file)
    return list(zip(*(found[name].tolist() for name in names)))


class Jobs(RelmrTest):
    def expect_previews(self, job, *tables):
        """Each table is the words of its header and rows, with a comma after each line."""
        expected = [line.split() for table in tables for line in table.split(",")]
        for ranks in RANK_COUNTS:
            with self.subTest(ranks=ranks):
                lines = self.succeed("sql", "-f", f"jobs/{job}", ranks=ranks, cwd=ROOT).stdout.splitlines()
                shown = [line.split() for line in lines if line.strip("- ") and " row" not in line]
                self.assertEqual(shown, expected)

    def expect_rows(self, job, expected, *values):
        defines = [word for value in values for word in ("-D", value)]
        for ranks in RANK_COUNTS:
            with self.subTest(ranks=ranks):
                result = self.result("sql", "-f", f"jobs/{job}", *defines, ranks=ranks, cwd=ROOT)
                self.assert_rows(result, expected, ordered=True)

    def plan(self, job, *options):
        return self.succeed("sql", "-f", f"jobs/{job}", *options, cwd=ROOT).stdout

    def test_scaling_jobs_match_each_row_once(self):
        rows = 20_000_000
        for job in ("scaling_strong.sql", "scaling_weak.sql"):
            result = self.result("sql", "-f", f"jobs/{job}", "-D", "ranks=2", ranks=2, cwd=ROOT)
            self.assertEqual(sum(result.column("pairs")), rows)
            self.assertEqual(sum(result.column("total")), 21 * (rows // 7) + sum(range(rows % 7)))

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

    def test_mass_function(self):
        found = datasets(DATA / "clusters.h5")
        masses, radii = [], []
        for halo in np.unique(found["particles/halo"]):
            pos, mass = (found[f"particles/{name}"][found["particles/halo"] == halo] for name in ("pos", "mass"))
            masses.append(mass.sum())
            radii.append(np.sqrt(np.median(((pos - np.average(pos, 0, mass)) ** 2).sum(1))))
        bins = np.digitize(np.log10(masses), np.linspace(0.5, 2.5, 9))
        expected = [
            (i, sum(bins == i), sum(bins >= i), *np.median(np.array([masses, radii])[:, bins == i], 1))
            for i in np.unique(bins)
        ]
        self.assertGreater(len(expected), 5)
        job = ["sql", "-f", "jobs/mass_function.sql", "-D", "particles=data/clusters.h5:/particles"]
        results = [self.result(*job, ranks=ranks, cwd=ROOT).rows for ranks in RANK_COUNTS]
        np.testing.assert_allclose(results[0], expected, rtol=1e-11)
        self.assertEqual(results, results[:1] * len(results))

    def test_first_hits(self):
        hits = np.array(sorted(columns("detector.h5", "hits/t", "hits/channel", "hits/event")))
        expected, before = [], None
        for event in dict.fromkeys(hits[:, 2].tolist()):
            own = hits[hits[:, 2] == event]
            (t, channel, _), gaps = own[0].tolist(), np.diff(own[:, 0])
            spread = (float(gaps.mean()), int(gaps.max())) if len(gaps) else (None, None)
            expected.append((event, t, channel, len(own), *spread, None if before is None else t - before))
            before = t
        self.assertIn(1, [row[3] for row in expected])
        self.expect_rows("first_hits.sql", expected, "hits=data/detector.h5:/hits")

    def test_triangles(self):
        edges = set(columns("graph.h5", "edges/src", "edges/dst"))
        vertices = sorted({vertex for edge in edges for vertex in edge})
        rings = [ring for a, b, c in combinations(vertices, 3) for ring in ((a, b, c), (a, c, b))]
        expected = sorted((a, b, c) for a, b, c in rings if {(a, b), (b, c), (c, a)} <= edges)
        self.assertGreater(len(expected), 10)
        self.expect_rows("triangles.sql", expected, "edges=data/graph.h5:/edges")
        self.assertIn("route shares", self.plan("triangles.sql", "-D", "edges=data/graph.h5:/edges", "--explain=8"))

    def test_star_join(self):
        kinds = dict(columns("survey.h5", "targets/target", "targets/kind"))
        bands = dict(columns("survey.h5", "bands/band", "bands/name"))
        seeing = dict(columns("survey.h5", "nights/night", "nights/seeing"))
        names = [f"observations/{name}" for name in ("target", "band", "night", "seconds")]
        exposures = {}
        for target, band, night, seconds in columns("survey.h5", *names):
            if seeing[night] < 1:
                exposures.setdefault((kinds[target].decode(), bands[band].decode()), []).append(seconds)
        self.expect_rows("star_join.sql", sorted((*key, len(times), sum(times)) for key, times in exposures.items()))
        self.assertEqual(self.plan("star_join.sql", "--explain=8").count("route broadcast"), 3)

    def test_reachability(self):
        edges = columns("graph.h5", "edges/src", "edges/dst")
        reached = [1]
        for vertex in reached:
            reached += [dst for src, dst in edges if src == vertex and dst not in reached]
        self.assertLess(len(reached), len({vertex for edge in edges for vertex in edge}))
        expected = [(vertex,) for vertex in sorted(reached)]
        self.expect_rows("reachability.sql", expected, "edges=data/graph.h5:/edges", "start=1")

    def test_main_branch(self):
        table = datasets(DATA / "trees.h5")["haloes"]
        expected = []
        for halo in table[table["descendant"] == -1]:
            root = int(halo["halo"])
            while halo is not None:
                expected.append((root, int(halo["snapshot"]), int(halo["halo"]), int(halo["particles"])))
                progenitors = table[table["descendant"] == halo["halo"]]
                halo = min(progenitors, key=lambda row: (-row["particles"], row["halo"]), default=None)
        self.assertLess(len(expected), len(table) / 2)
        self.expect_rows("main_branch.sql", expected, "haloes=data/trees.h5:/haloes")
