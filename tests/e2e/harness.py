"""What the end-to-end tests share: running relmr, and writing and reading its files without it.

Run one file with `python3 tests/e2e/harness.py tests/e2e/test_NAME.py [-k PATTERN]`.
RELMR names the command (default build/relmr), and MPIEXEC the launcher.
"""

import csv
import ctypes
import fcntl
import io
import math
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
RELMR = os.path.abspath(os.environ.get("RELMR", ROOT / "build" / "relmr"))
ON_MOCK = Path(RELMR).with_name("relmr_on_mock")  # see tests/faults/mock_file_system.c
MPIEXEC = os.environ.get("MPIEXEC", "mpiexec")
SKIPPED_STATUS = 77  # SKIP_RETURN_CODE in tests/CMakeLists.txt
TIMEOUT_SECONDS = 120

RANK_COUNTS = (1, 2, 3, 7)

# Values for --set that drive small inputs down the paths of large or awkward ones. None may change a result.
HOSTILE_SETTINGS = (
    "round_bytes=64",
    "hash=constant",
    "bucket_bytes=256",
    "combine=off",
    "rewrites=off",
    "join=hash",
    "join=broadcast",
    "join=shares",
    "spill=always",
    "work_bytes=1K",
    "skew=always",
    "sieve=always",
    "order=always",
    "eager=always",
    "early=always",
    "shortcuts=off",
    "overlap=on",
)

MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",  # the same two for Open MPI 5
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",  # does not probe for fast networks
    "HWLOC_COMPONENTS": "-linuxio,-pci,-opencl,-gl,-x86",  # nor for devices, which is half of a launch's work
    "HWLOC_PLUGINS_PATH": os.devnull,
    "OMPI_MCA_mpi_yield_when_idle": "1",  # there are more ranks than cores
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",  # the same for MPICH
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "16",
    "UCX_TLS": "self,sm",  # Debian's MPICH then probes no network either
    "OMPI_MCA_odls_base_sigkill_timeout": "0",  # a failing run ends at once
    "OMPI_MCA_orte_allowed_exit_without_sync": "1",  # a busy mpiexec can see a rank's exit before its MPI_Finalize
    "OMPI_MCA_plm_rsh_agent": "false",  # all ranks are local, so ssh need not be installed
}

# Otherwise each statement gives its memory back and faults it in again, which is a third of a small one's time.
KEEP_FREED_MEMORY = {"GLIBC_TUNABLES": "glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_threshold=33554432"}
ROOM_IN_MEMORY = 2 << 30

# Text that must never reach a user, whether the run succeeds or fails.
CRASH_MARKS = (
    "HDF5-DIAG",
    "HDF5: infinite loop",
    "Sanitizer",
    "runtime error:",
    "Segmentation fault",
    "Process received signal",
)


def environment(extra=None):
    """The environment of a run. Slurm's variables are dropped, so that ranks stay here inside an allocation too."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SLURM_")}
    return {**inherited, **MPI_ENVIRONMENT, **(extra or {})}


def command_line(args, ranks=None, program=None):
    """relmr, or another program, with `args`: alone if `ranks` is None, else under the launcher."""
    launcher = [] if ranks is None else [MPIEXEC, "-n", str(ranks)]
    return [*launcher, str(program or RELMR), *map(str, args)]


def launcher_loses_statuses():
    """Once it has passed a signal on, that of MPICH 4.0 often ends with 0, whatever program it runs."""
    version = subprocess.run([MPIEXEC, "--version"], capture_output=True, text=True, check=False).stdout
    return "HYDRA" in version and " 4.0" in version


def has_format(name):
    return name in subprocess.run([RELMR, "--version"], capture_output=True, text=True, check=True).stdout


def needs_format(name):
    """Skips a test where the build lacks that format's library."""
    return unittest.skipUnless(has_format(name), f"this build does not read {name}")


def drop_privileges():
    """For `preexec_fn`: root then meets permissions and ownership as any user does."""
    pr_capbset_drop, cap_chown, cap_dac_override, cap_dac_read_search = 24, 0, 1, 2
    for capability in (cap_chown, cap_dac_override, cap_dac_read_search):
        ctypes.CDLL(None).prctl(pr_capbset_drop, capability, 0, 0, 0)


def set_options(settings):
    """["a=1", "b=2"] as --set options."""
    return [word for setting in settings for word in ("--set", setting)]


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str

    def messages(self, kind):
        """relmr's lines of one kind, "error" or "warning", without what the launcher adds."""
        return [line for line in self.stderr.splitlines() if line.startswith("relmr") and f"{kind}:" in line]


@dataclass
class Table:
    """Rows are tuples of Python values: None for NULL, str for strings, tuples for arrays."""

    names: list
    rows: list
    dtypes: dict

    def column(self, name):
        position = self.names.index(name)
        return [row[position] for row in self.rows]


def decode(data):
    return data.decode("utf-8", "surrogateescape")


def strings(values):
    """An array of fixed-width UTF-8 strings."""
    encoded = [value.encode("utf-8", "surrogateescape") for value in values]
    return np.array(encoded, dtype=h5py.string_dtype("utf-8", max([1, *map(len, encoded)])))


def column_of(values, dtype=None):
    """An array of `values`, masked where they are None. `dtype` may be str."""
    missing = [value is None for value in values]
    if dtype is str or (dtype is None and any(isinstance(value, str) for value in values)):
        data = strings([value or "" for value in values])
    else:
        data = np.array([0 if value is None else value for value in values], dtype=dtype)
    return np.ma.masked_array(data, missing) if any(missing) else data


def write_table(file, path, columns, **dataset_options):
    """Adds a group of columns to `file`. Each is a list (None is NULL), an array or a masked array."""
    with h5py.File(file, "a", track_order=True) as handle:
        group = handle[path] if path in handle else handle.create_group(path, track_order=True)
        for name, values in columns.items():
            array = values if isinstance(values, np.ndarray) else column_of(list(values))
            group.create_dataset(name, data=np.ma.getdata(array), **dataset_options)
            if np.ma.isMaskedArray(array):
                group.create_dataset(f"{name}.mask", data=np.ma.getmaskarray(array), **dataset_options)


def write_virtual_strings(file):
    """Writes /t/w, whose strings HDF5 itself reads. Returns the file's bytes with damage that crashes it, and with
    damage that keeps it in a loop."""
    with h5py.File(file, "w") as handle:
        source = handle.create_dataset("source", data=np.array(["word"] * 4, dtype=h5py.string_dtype()))
        layout = h5py.VirtualLayout((4,), source.dtype)
        layout[:] = h5py.VirtualSource(source)
        handle.create_virtual_dataset("t/w", layout)
    sound = Path(file).read_bytes()
    at = sound.index(b"word") - 16
    headers = struct.pack("<HHIQ", 1, 0, 0, 1 << 40), struct.pack("<HHIQ", 0, 0, 0, 0)
    return [sound[:at] + header + sound[at + len(header) :] for header in headers]


def _python_value(value, missing):
    if isinstance(value, list):
        return None if missing and np.all(missing) else tuple(map(_python_value, value, missing))
    if missing:
        return None
    return decode(value) if isinstance(value, bytes) else value


def _read_column(group, name):
    stored = group[name]
    if isinstance(stored, h5py.Group) and "values" in stored:
        offsets, items = stored["offsets"][:].tolist(), _read_column(stored, "values")
        mask = group[f"{name}.mask"][:] if f"{name}.mask" in group else np.zeros(len(offsets) - 1, bool)
        return [None if null else tuple(items[start:end]) for null, start, end in zip(mask, offsets, offsets[1:])]
    if isinstance(stored, h5py.Group):
        offsets, text = stored["offsets"][:].tolist(), stored["bytes"][:].tobytes()
        values, shape = [text[start:end] for start, end in zip(offsets, offsets[1:])], (len(offsets) - 1,)
    else:
        values, shape = stored[:].tolist(), stored.shape
    mask = group[f"{name}.mask"][:] if f"{name}.mask" in group else np.zeros(shape, bool)
    assert mask.shape == shape, f"the mask of {name} has the shape {mask.shape}, not {shape}"
    return list(map(_python_value, values, mask.tolist()))


def read_result(file, path="/result"):
    """A result, read by h5py alone. Names and times are as stored; long strings and lists have the dtype object."""
    with h5py.File(file, "r") as handle:
        group = handle[path]
        assert group.attrs["relmr_format"] in (1, 2)
        names = [name for name in group if not (name.endswith(".mask") and name[: -len(".mask")] in group)]
        columns = [_read_column(group, name) for name in names]
        dtypes = {name: getattr(group[name], "dtype", np.dtype(object)) for name in names}
    assert len({len(column) for column in columns}) <= 1, "the columns differ in length"
    return Table(names, list(zip(*columns)), dtypes)


def read_csv(text, delimiter=","):
    """Text output as a Table of strings. NULL and the empty string are both ""."""
    header, *rows = (tuple(row or [""]) for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    return Table(list(header), rows, {})


def canonical(value):
    """A value or row under relmr's equality. Python already compares numbers exactly, but NaN must equal itself."""
    if isinstance(value, (tuple, list)):
        return tuple(map(canonical, value))
    return math.nan if isinstance(value, float) and math.isnan(value) else value  # containers test identity first


class RelmrTest(unittest.TestCase):
    """Each test has an empty folder of its own, in which the command runs."""

    in_memory = False  # for thousands of small results, each of which a disk would have to sync

    def setUp(self):
        roomy = self.in_memory and os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").free > ROOM_IN_MEMORY
        self.folder = Path(tempfile.mkdtemp(prefix="relmr-test-", dir="/dev/shm" if roomy else None))
        self.addCleanup(shutil.rmtree, self.folder)

    def table(self, name, columns, path="/t", **dataset_options):
        """Writes a group to the file `name` in the folder (see write_table), and returns its TABLE reference."""
        write_table(self.folder / name, path, columns, **dataset_options)
        return f"{name}:{path}"

    def launch(self, *args, ranks=None, program=None, cwd=None, env=None, timeout=TIMEOUT_SECONDS, **popen_options):
        """Runs relmr, alone or on `ranks` ranks. It may end with any status, but must not hang or crash."""
        command = command_line(args, ranks, program)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen_options}
        with subprocess.Popen(command, cwd=cwd or self.folder, env=environment(env), **pipes) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                process.terminate()  # unlike SIGKILL, this lets the launcher end its ranks
                try:
                    process.wait(10)
                finally:
                    process.kill()
                self.fail(f"still running after {timeout} s: {command}")
        run = Run(process.returncode, decode(stdout or b""), decode(stderr or b""))
        for mark in CRASH_MARKS:
            self.assertFalse(mark in run.stderr, f"{command}\n{run.stderr}")
        return run

    def succeed(self, *args, **options):
        run = self.launch(*args, **options)
        self.assertEqual(run.status, 0, f"{args}\n{run.stderr}")
        return run

    def refuse(self, *args, status, mentions=(), **options):
        """Expects `status` and exactly one error, which holds every string of `mentions`."""
        run = self.launch(*args, **options)
        self.assertEqual(run.status, status, f"{args}\n{run.stderr}")
        errors = run.messages("error")
        self.assertEqual(len(errors), 1, f"{args}\n{run.stderr}")
        for text in [mentions] if isinstance(mentions, str) else mentions:
            self.assertIn(text, run.stderr[run.stderr.index(errors[0]) :])
        return run

    def result(self, *args, **options):
        """The result as a Table, by way of an HDF5 file."""
        output = self.folder / "harness-result.h5"
        self.succeed(*args, "-o", output, **options)
        try:
            return read_result(output)
        finally:
            output.unlink()

    def csv_result(self, *args, **options):
        """The result as a Table of strings, by way of `-o -`."""
        return read_csv(self.succeed(*args, "-o", "-", **options).stdout)

    def assert_rows(self, table, expected, ordered=False):
        """Compares a Table, or a list of rows, with `expected`: as bags unless `ordered`."""
        actual = [canonical(row) for row in getattr(table, "rows", table)]
        wanted = [canonical(row) for row in expected]
        missing, extra = Counter(wanted) - Counter(actual), Counter(actual) - Counter(wanted)
        if missing or extra:
            self.fail(
                f"{len(actual)} rows, expected {len(wanted)}; "
                f"missing {list(missing.elements())[:5]}; unexpected {list(extra.elements())[:5]}"
            )
        if ordered:
            for position, (row, wanted_row) in enumerate(zip(actual, wanted)):
                self.assertTrue(row == wanted_row, f"row {position} is {row}, expected {wanted_row}")


def claim_cpu():
    """Keeps this test and its ranks on a CPU that no other test has, if there is one. Ranks wait by spinning, so two
    tests that share their CPUs take three times as long as one. The lock lasts as long as the process."""
    for cpu in sorted(os.sched_getaffinity(0)):
        lock = os.open(Path(tempfile.gettempdir(), f"relmr-test-cpu-{os.getuid()}-{cpu}"), os.O_CREAT | os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(lock)
            continue
        os.sched_setaffinity(0, {cpu})
        return


def main(file, *unittest_options):
    """Runs one test file, and returns its exit status. A file that skips all its tests counts as skipped."""
    if os.environ.get("RELMR_TEST_ONE_CPU"):
        claim_cpu()
    program = unittest.main(Path(file).stem, argv=[file, *unittest_options], exit=False, verbosity=2)
    outcome = program.result
    if not outcome.wasSuccessful() or not (outcome.testsRun or outcome.skipped):
        return 1
    whole_tests_skipped = sum(type(test).__module__ == Path(file).stem for test, _ in outcome.skipped)
    return SKIPPED_STATUS if whole_tests_skipped == outcome.testsRun else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
