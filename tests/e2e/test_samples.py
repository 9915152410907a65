"""The samples in data/, and the commands that the demo and the batch script run on them."""

import re
import shlex
import subprocess
import sys

import h5py
import numpy as np
from harness import RANK_COUNTS, ROOT, RelmrTest

DATA = ROOT / "data"
R, S = "textbook.h5:/R", "textbook.h5:/S"
EARLIER, LATER = "snap_098.*.h5:/PartType1", "snap_099.*.h5:/PartType1"


def haloes(snapshot):
    """Each particle's halo, by h5py."""
    found = {}
    for path in DATA.glob(f"snap_{snapshot}.*.h5"):
        with h5py.File(path, "r") as file:
            found.update(zip(file["PartType1/ParticleIDs"][:].tolist(), file["PartType1/halo"][:].tolist()))
    return found


def moved_particles():
    earlier, later = haloes("098"), haloes("099")
    return [(key, halo, later[key]) for key, halo in earlier.items() if later.get(key, halo) != halo]


def datasets(path):
    with h5py.File(path, "r") as file:
        names = []
        file.visit(names.append)
        return {name: file[name][:] for name in names if isinstance(file[name], h5py.Dataset)}


class Samples(RelmrTest):
    def expect(self, args, rows, rank_counts=(2,)):
        for ranks in rank_counts:
            with self.subTest(args=args, ranks=ranks):
                self.assert_rows(self.result(*args, ranks=ranks, cwd=DATA), rows)

    def test_textbook_trace(self):
        self.expect(["union", R, S], [("a", 1), ("b", 2), ("c", 3)])
        self.expect(["union", R, S, "--provenance"], [("a", 1, "1"), ("b", 2, "1,2"), ("c", 3, "2")], RANK_COUNTS)
        self.expect(["intersect", R, S], [("b", 2)])
        self.expect(["difference", R, S], [("a", 1)])

    def test_topics_keep_their_leading_zeros(self):
        rows = [("1234AX", topic, 20120316) for topic in ("001", "002", "003")] + [("3279VC", "001", 20120120)]
        self.expect(["join", "articles.h5:/topics", "articles.h5:/dates"], rows, RANK_COUNTS)

    def test_particles_that_left(self):
        left = haloes("098").keys() - haloes("099").keys()
        self.assertEqual(len(left), 3)
        self.expect(["difference", EARLIER, LATER, "--columns", "ParticleIDs"], [(key,) for key in left])

    def test_the_cross_match_finds_the_sources_that_were_seen_again(self):
        catalogues = ["sky.h5:/optical", "sky.h5:/infrared"]
        args = ["match", *catalogues, "--sky", "ra,dec", "--within", "1.5arcsec", "--nearest", "1", "--columns", "id"]
        self.expect(args, [(source,) for source in range(140)])

    def test_the_examples_of_joins_by_nearness_print_what_their_page_shows(self):
        page = (ROOT / "docs" / "nearness.md").read_text()
        examples = re.findall(r"```console\n\$ relmr ([^\n]*(?:\n    [^\n]*)*)\n(.*?)```", page, re.DOTALL)
        self.assertEqual(len(examples), page.count("$ relmr "))
        for command, shown in examples:
            with self.subTest(command):
                printed = self.succeed(*shlex.split(command.replace("\\\n", "")), cwd=DATA).stdout
                lines = [re.sub(r"[\d.]+ s$", "", text, flags=re.MULTILINE).splitlines() for text in (printed, shown)]
                if lines[1][-1] == "...":
                    lines = [each[: len(lines[1]) - 1] for each in lines]
                self.assertCountEqual(*lines)

    def test_the_samples_are_what_their_program_makes(self):
        subprocess.run([sys.executable, DATA / "make_samples.py", self.folder], check=True)
        made = sorted(path.name for path in self.folder.iterdir())
        self.assertEqual(made, sorted(path.name for path in DATA.glob("*.h5")))
        for name in made:
            np.testing.assert_equal(datasets(self.folder / name), datasets(DATA / name))
