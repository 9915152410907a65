"""What relmr does to the interpreter: no MPI, no growth, no end, and nothing left behind."""

import os
import signal
import subprocess

import numpy as np
from harness import write_virtual_strings
from support import PackageTest, descendants, wait_until

ENDLESS = "SELECT sum(i % 7) FROM range(1000000000000000)"
MEMORY = """
        def memory(field):
            return int(next(line for line in open("/proc/self/status") if line.startswith(field)).split()[1]) << 10
"""


class Processes(PackageTest):
    def assert_nothing_left(self):
        self.assertEqual(os.listdir("tmp"), [])
        self.assertEqual(sorted(os.listdir()), ["script.py", "tmp"])

    def test_import_loads_nothing_and_a_query_starts_no_mpi(self):
        self.script("""
        import ctypes, os, sys, relmr
        assert not {"pandas", "pyarrow", "astropy", "mpi4py", "h5py", "polars"} & set(sys.modules)
        assert "libmpi" not in open("/proc/self/maps").read() and "libhdf5" not in open("/proc/self/maps").read()
        variables = dict(os.environ)
        assert len(relmr.sql("SELECT 1")) == 1
        assert os.times().children_user == 0 and variables == os.environ
        started = ctypes.c_int(7)
        ctypes.CDLL(os.path.dirname(relmr.__file__) + "/librelmr-python.so").MPI_Initialized(ctypes.byref(started))
        assert started.value == 0
        """)

    def test_a_thousand_queries_do_not_grow_the_process(self):
        self.table("t.h5", {"k": np.arange(2000), "v": np.arange(2000.0)})
        self.script(
            MEMORY
            + """
        import gc, os, threading, numpy as np, relmr

        def run(count):
            for i in range(count):
                given = {"k": np.arange(1000 + i), "s": np.arange(1000 + i).astype(str)}
                query = "SELECT * FROM 't.h5' JOIN s USING (k) WHERE v > $i"
                result = relmr.sql(query, {"s": given}, {"i": i}, ranks=2 if i % 100 == 0 else None)
                assert len(result.to_numpy()["s"]) == len(result) == 999 and repr(result)
                try:
                    relmr.sql("SELECT CAST(k AS TINYINT) FROM r", {"r": result})
                except relmr.Error:
                    pass
            gc.collect()
            return memory("VmRSS"), len(os.listdir("/proc/self/fd")), threading.active_count()

        before, after = run(200), run(1000)
        assert after[0] - before[0] < 1 << 20 and before[1:] == after[1:], (before, after)
        """
        )

    def test_a_result_larger_than_the_budget_is_counted_streamed_and_written(self):
        for ranks in (None, 2):
            self.script(
                MEMORY
                + f"""
        import os, relmr
        rows, start = 12_000_000, memory("VmHWM")
        result = relmr.sql("SELECT i, 2 * i AS j, 3 * i AS k FROM range(12000000)", memory="32M", ranks={ranks})
        assert len(result) == rows and os.environ["TMPDIR"] in open("/proc/self/maps").read()
        assert sum(int(batch.to_numpy()["j"].sum()) for batch in result.batches()) == rows * (rows - 1)
        assert memory("VmHWM") - start < 80 << 20, memory("VmHWM") - start
        result.write("out.h5", memory="32M")
        for table in ("out.h5", result):
            sound = relmr.sql("SELECT count(*) AS n FROM t WHERE k = 3 * rowid", {{"t": table}}, ranks=2)
            assert sound.to_numpy()["n"] == [rows]
        os.remove("out.h5")
        """
            )
            self.assert_nothing_left()

    def test_a_full_scratch_folder_is_an_error(self):
        self.script("""
        import resource, relmr
        resource.setrlimit(resource.RLIMIT_FSIZE, (30 << 20, 30 << 20))
        for ranks in (None, 2):
            try:
                relmr.sql("SELECT i FROM range(20000000)", memory="32M", ranks=ranks)
            except relmr.Error as error:
                assert "scratch folder" in str(error) and error.status == 1, error
            else:
                raise AssertionError
        """)

    def test_ctrl_c_stops_the_query_and_the_next_one_works(self):
        for ranks in (None, 3):
            child = self.start(
                f"""
            import sys, threading, relmr
            try:
                relmr.sql("{ENDLESS}", ranks={ranks}, output="never.h5")
            except KeyboardInterrupt:
                print("stopped", threading.active_count())
            sys.stdin.readline()
            print(relmr.sql("SELECT 42 AS x", ranks={ranks}).to_numpy()["x"][0])
            """,
                stdin=subprocess.PIPE,
                start_new_session=True,
            )
            self.assertIn("rows/s", child.stderr.readline())  # progress
            os.killpg(child.pid, signal.SIGINT)
            self.assertEqual(child.stdout.readline(), "stopped 1\n")
            self.assertEqual(len(descendants(self.folder)), 1)
            self.assertEqual(self.finish(child)[0], "42\n")
            self.assert_nothing_left()

    def test_ctrl_c_is_heard_where_another_library_restarts_system_calls(self):
        printed = self.script(f"""
        import os, signal, threading, relmr
        signal.siginterrupt(signal.SIGINT, False)
        for ranks in (None, 2):
            try:
                threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
                relmr.sql("{ENDLESS}", ranks=ranks, quiet=True)
            except KeyboardInterrupt:
                print("stopped")
        """)
        self.assertEqual(printed, "stopped\n" * 2)

    def test_ctrl_c_returns_from_a_query_that_waits_for_input(self):
        for ranks in (None, 2):
            child = self.start(
                f"""
            import os, signal, threading, relmr
            threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                relmr.read("-", ranks={ranks})
            except KeyboardInterrupt:
                print(len(relmr.sql("SELECT 1")))
            """,
                stdin=subprocess.PIPE,
            )
            self.assertEqual((child.wait(60), child.stdout.read()), (0, "1\n"))
            self.assertEqual(descendants(self.folder), [])

    def test_the_ranks_end_with_a_killed_interpreter(self):
        child = self.start(f"import relmr; relmr.sql('{ENDLESS}', ranks=2, output='never.h5')")
        self.assertTrue(wait_until(lambda: len(descendants(self.folder)) > 6))
        child.kill()
        self.assertTrue(wait_until(lambda: not descendants(self.folder)))
        self.assert_nothing_left()

    def test_a_killed_rank_is_an_error(self):
        child = self.start(f"""
        import relmr
        try:
            relmr.sql("{ENDLESS}", ranks=2)
        except relmr.Error as error:
            print(error)
        """)
        child.stderr.readline()
        (worker,) = children_of(child.pid)
        os.kill(children_of(worker)[-1], signal.SIGKILL)
        self.assertIn("a rank was killed", self.finish(child)[0])
        self.assertEqual(descendants(self.folder), [])

    def test_a_file_that_crashes_or_loops_hdf5_is_an_error(self):
        for damaged, ways in zip(write_virtual_strings("f.h5"), ((None, None, 2), (None,))):
            (self.folder / "bad.h5").write_bytes(damaged)
            printed = self.script(f"""
            import relmr
            for ranks in {ways}:
                try:
                    relmr.read("bad.h5:/t", ranks=ranks)
                except relmr.Error as error:
                    print("bad.h5" in str(error), len(relmr.read("f.h5:/t")), len(relmr.read({{"a": [1]}})))
            """)
            self.assertEqual(printed, "True 4 1\n" * len(ways))

    def test_a_forked_child_and_a_launcher_s_task_can_query(self):
        self.script("""
        import multiprocessing, relmr

        def count(ranks):
            return len(relmr.sql("SELECT i FROM range(7)", ranks=ranks))

        assert count(None) == 7
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(count, [None, 2, "auto"]) == [7] * 3
        """)
        script = "import relmr; print(*(len(relmr.sql('SELECT i FROM range(7)', ranks=n)) for n in (1, 3)), end=' ')"
        self.assertEqual(sorted(self.script(script, ranks=2).replace(" ", "")), ["7"] * 4)

    def test_it_works_beside_another_hdf5_or_mpi(self):
        """Each stands for a library that has been loaded for all to see, and that would abort on being called."""
        for symbol in ("H5open", "MPI_Init", "H5get_libversion"):
            body = "*major = 0; return 0;" if symbol == "H5get_libversion" else "__builtin_abort();"
            subprocess.run(
                ["cc", "-shared", "-fPIC", "-xc", "-o", "other.so", "-"],
                input=f"int {symbol}(unsigned *major) {{ {body} }}",
                text=True,
                check=True,
            )
            self.script("""
            import ctypes, os, relmr
            ctypes.CDLL("./other.so", os.RTLD_GLOBAL)
            relmr.read({"a": [1, 2]}).write("out.h5", overwrite=True)
            assert relmr.read("out.h5").to_numpy()["a"].tolist() == [1, 2]
            assert "another" in relmr._in_process.engine().obstacle
            """)

    def test_it_works_beside_an_h5py_that_is_in_use(self):
        self.table("t.h5", {"k": np.arange(3)})
        self.script("""
        import h5py, relmr
        with h5py.File("t.h5") as file, h5py.File("mine.h5", "w") as mine:
            for ranks in (None, 2):
                mine[str(ranks)] = relmr.read("t.h5", ranks=ranks).to_numpy()["k"] + file["t/k"][:]
        assert relmr.read("mine.h5").to_numpy()["2"].tolist() == [0, 2, 4]
        """)


def children_of(process):
    found = subprocess.run(
        [
            "grep",
            "-ls",
            f"^PPid:\t{process}$",
            *(f"/proc/{name}/status" for name in os.listdir("/proc") if name.isdigit()),
        ],
        capture_output=True,
        text=True,
        check=False,
    )
    return sorted(int(path.split("/")[2]) for path in found.stdout.split())
