"""What the tests of the Python package share. They run as the end-to-end tests do, with the package on PYTHONPATH."""

import importlib
import os
import signal
import subprocess
import sys
import textwrap
import time
import unittest
import warnings
from pathlib import Path

import relmr
from harness import MPIEXEC, TIMEOUT_SECONDS, RelmrTest, environment

WAYS = (None, 3)  # in this process, and on ranks of its own


def optional(name):
    """The module; or else the file's tests are skipped, unless RELMR_TEST_NEEDS lists it."""
    try:
        return importlib.import_module(name)
    except ImportError:
        if name.partition(".")[0] in os.environ.get("RELMR_TEST_NEEDS", "").split():
            raise
        return None


def needs(*modules):
    return unittest.skipUnless(all(modules), "a library is not installed")


def back(table, ranks, query="SELECT * FROM t", **options):
    return relmr.sql(query, tables={"t": table}, ranks=ranks, **options)


def descendants(marker):
    """The processes that have inherited RELMR_TEST_MARK=marker, by their names."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if f"RELMR_TEST_MARK={marker}\0".encode() in (folder / "environ").read_bytes():
                found.append((folder / "comm").read_text().strip())
        except OSError:
            pass
    return found


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


class PackageTest(RelmrTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        strict = warnings.catch_warnings()
        strict.__enter__()
        self.addCleanup(strict.__exit__, None, None, None)
        warnings.simplefilter("error")

    def refused(self, mention, status=2):
        test = self

        class Refusal:
            def __enter__(self):
                pass

            def __exit__(self, kind, error, traceback):
                test.assertIsInstance(error, relmr.Error)
                test.assertIn(mention, str(error))
                test.assertEqual(error.status, status)
                return True

        return Refusal()

    def start(self, script, ranks=None, env=None, **options):
        """A fresh interpreter, or one for each rank, whose temporary files go to the folder `tmp`."""
        (self.folder / "script.py").write_text(textwrap.dedent(script))
        (self.folder / "tmp").mkdir(exist_ok=True)
        launcher = [MPIEXEC, "-n", str(ranks)] if ranks else []
        marks = {"RELMR_TEST_MARK": str(self.folder), "TMPDIR": str(self.folder / "tmp")}
        marks["OMPI_MCA_btl"] = "self,vader"  # Open MPI 5 may complain of a machine's networks
        marks["OMPI_MCA_btl_vader_backing_directory"] = marks["TMPDIR"]
        child = subprocess.Popen(
            [*launcher, sys.executable, "-u", "script.py"],
            env=environment(marks | (env or {})),
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job in the background ignores it
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        return child

    def finish(self, child):
        stdout, stderr = child.communicate(timeout=TIMEOUT_SECONDS)
        self.assertEqual(child.returncode, 0, stdout + stderr)
        return stdout, stderr

    def script(self, script, **options):
        """What it prints. It must print nothing else."""
        stdout, stderr = self.finish(self.start(script, **options))
        self.assertEqual(stderr, "")
        return stdout
