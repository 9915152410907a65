"""The code of the tutorial, and the Python of the README, as they stand there."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import h5py
import numpy as np
from harness import MPIEXEC, RELMR, ROOT, environment, read_result
from private_slurm import PrivateSlurm
from support import PackageTest, needs, optional


def blocks(page, heading, language):
    section = (ROOT / page).read_text().split(heading + "\n")[1].split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)


def tutorial(heading, language):
    return blocks("docs/tutorial.md", f"## {heading}", language)


def expected_haloes():
    with h5py.File(ROOT / "data/clusters.h5") as clusters, h5py.File(ROOT / "data/haloes.h5") as haloes:
        halo, pos, mass = (clusters["particles"][name][:] for name in ("halo", "pos", "mass"))
        centres = dict(zip(haloes["haloes/halo"], haloes["haloes/pos"][:].astype(float)))
    rows = []
    for number, centre in centres.items():
        own = halo == number
        distances = np.linalg.norm((pos[own] - centre + 50) % 100 - 50, axis=1)
        rows += [(number, own.sum(), mass[own].sum(dtype=float), np.median(distances))] * int(own.sum() >= 10)
    return sorted(rows, key=lambda row: -row[2])


@needs(optional("pandas"), optional("matplotlib"))
class Tutorial(PackageTest):
    def setUp(self):
        super().setUp()
        Path("data").symlink_to(ROOT / "data")
        Path("bin").mkdir()
        for name, program in (("python", sys.executable), ("mpirun", MPIEXEC), ("relmr", RELMR)):
            Path("bin", name).write_text(f'#!/bin/sh\nexec "{program}" "$@"\n')
            Path("bin", name).chmod(0o755)
        self.path = f"{self.folder / 'bin'}:{os.environ['PATH']}"

    def run_notebook(self):
        checks = "assert frame['above'].max() == len(frame) and sorted(frame['name'].dropna()) == ['A', 'B', 'C']"
        self.finish(self.start("\n".join([*tutorial("In a notebook", "python"), checks]), env={"MPLBACKEND": "agg"}))
        Path("haloes.py").write_text(*tutorial("Under mpirun", "python"))
        return self.take_catalogue()

    def take_catalogue(self):
        rows = read_result("catalogue.h5").rows
        Path("catalogue.h5").unlink()
        return rows

    def shell(self, line):
        return subprocess.run(
            line, shell=True, env=environment({"PATH": self.path}), check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def need_mpi4py(self):
        if not find_spec("mpi4py") or "mpi4py-of-another-mpi" in os.environ.get("RELMR_TEST_NEEDS", ""):
            self.skipTest("no mpi4py on this MPI")

    def test_the_notebook_and_the_command(self):
        rows = self.run_notebook()
        np.testing.assert_allclose(rows, expected_haloes(), rtol=1e-6)
        self.assertIn("<svg", Path("haloes.svg").read_text())
        self.shell(tutorial("Under Slurm", "sh")[1])
        self.assertEqual(self.take_catalogue(), rows)

    def test_under_mpirun(self):
        self.need_mpi4py()
        rows = self.run_notebook()
        self.assertEqual(self.shell(*tutorial("Under mpirun", "sh")), f"{len(rows)} haloes\n")
        self.assertEqual(self.take_catalogue(), rows)

    def test_under_slurm(self):
        self.need_mpi4py()
        slurm = PrivateSlurm()
        self.addCleanup(slurm.close)
        rows = self.run_notebook()
        Path("haloes.sbatch").write_text(tutorial("Under Slurm", "sh")[0])
        job = slurm.output("sbatch", "--parsable", "haloes.sbatch", cwd=self.folder, env={"PATH": self.path})
        slurm.drain()
        self.assertEqual(Path(f"slurm-{job}.out").read_text().splitlines()[-1:], [f"{len(rows)} haloes"])
        self.assertEqual(self.take_catalogue(), rows)

    def test_the_examples_of_other_pages(self):
        for page, heading in (("README.md", "# relmr"), ("docs/python.md", "# Python")):
            self.assertIn("descendant", self.script(blocks(page, heading, "python")[0] + "print(frame.head())"))
