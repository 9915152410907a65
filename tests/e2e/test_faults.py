"""Real faults: full and read-only file systems, damaged and shrinking inputs, and killed ranks."""

import contextlib
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
from harness import RELMR, TIMEOUT_SECONDS, RelmrTest, command_line, environment, launcher_loses_statuses, read_result

LARGE = ("sql", "SELECT * FROM range(4000000)")  # 32 MB
ENDLESS = 10**15


def descendants(pid):
    children = [int(word) for file in Path(f"/proc/{pid}/task").glob("*/children") for word in file.read_text().split()]
    return [process for child in children for process in (child, *descendants(child))]


def open_files(pid):
    """Where the descriptors of a process lead."""
    names = []
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                names.append(os.readlink(link))
    return names


class FaultTest(RelmrTest):
    """`out` is the outputs' folder."""

    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"
        self.out.mkdir()

    def mount(self, folder, options):
        """Covers `folder` with a tmpfs until the test ends."""
        folder.mkdir(exist_ok=True)
        command = ["mount", "-t", "tmpfs", "-o", options, "relmr-test", folder]
        if subprocess.run(command, capture_output=True, check=False).returncode != 0:
            self.skipTest("needs the right to mount")
        self.addCleanup(subprocess.run, ["umount", "--lazy", folder], check=True)

    def contents(self):
        return {file.name: file.read_bytes() for file in self.out.iterdir()}

    def old_result(self, name="r.h5"):
        """Writes a result, and returns the options that would replace it."""
        self.succeed("sql", "SELECT * FROM range(3)", "-o", self.out / name)
        return ("-o", self.out / name, "--overwrite")

    def fail_cleanly(self, *args, mentions, ranks=3, **options):
        before = self.contents()
        self.refuse(*args, status=1, mentions=mentions, ranks=ranks, **options)
        self.assertEqual(self.contents(), before)

    def start(self, *args, ranks):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        process = subprocess.Popen(command_line(args, ranks), cwd=self.folder, env=environment(), text=True, **pipes)
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def stop_when(self, process, ready):
        """Freezes the first rank for which `ready(pid)` holds, and returns its pid."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                for pid in (process.pid, *descendants(process.pid)):
                    if os.path.samefile(f"/proc/{pid}/exe", RELMR) and ready(pid):
                        os.kill(pid, signal.SIGSTOP)
                        return pid
            time.sleep(0.001)
        return self.fail("the run never got that far")


class Space(FaultTest):
    def test_a_result_that_is_written_early_fills_a_disk_cleanly(self):
        self.mount(self.out, "size=80m")
        query = "SELECT i, lpad(CAST(i AS VARCHAR), 11, '0') AS s FROM range({})"
        output = ("-o", self.out / "r.h5", "--overwrite")
        self.succeed("sql", query.format(2_000_003), *output, ranks=3)
        with h5py.File(self.out / "r.h5") as file:
            self.assertTrue(np.array_equal(file["result/i"][:], np.arange(2_000_003)))
            self.assertTrue(np.array_equal(file["result/s"][:].astype(int), np.arange(2_000_003)))
        self.fail_cleanly("sql", query.format(3_000_000), *output, mentions="No space left")

    def test_the_output_fills_its_disk(self):
        self.mount(self.out, "size=6m")
        for name in ("r.h5", "r.csv"):
            self.fail_cleanly(*LARGE, *self.old_result(name), mentions=(name, "No space left"))
        noise = ("sql", "SELECT i * 2654435761 % 4294967291 * i FROM range(2000000)", "--compress", "gzip:1")
        for name in ("packed.h5", "r.csv.gz"):
            self.fail_cleanly(*noise, *self.old_result(name), mentions=(name, "No space left"))
        self.fail_cleanly(*LARGE, "-o", "out/new.h5", ranks=None, mentions=("new.h5", "No space left"))

    def test_no_room_even_for_the_layout(self):
        self.mount(self.out, "size=64k")
        output = self.old_result()
        with contextlib.suppress(OSError):
            (self.out / "filler").write_bytes(bytes(1 << 16))
        self.fail_cleanly("sql", "SELECT 1", *output, mentions="No space left")

    def test_spilling_fills_the_scratch_disk(self):
        scratch = self.folder / "scratch"
        self.mount(scratch, "size=1m")
        options = ("--memory", "16M", "--scratch", scratch, *self.old_result())
        job = ("sql", "SELECT * FROM range(4000000) ORDER BY hash(i)")
        self.fail_cleanly(*job, *options, ranks=2, mentions=("scratch", "No space left"))
        self.assertEqual(list(scratch.iterdir()), [])

    def test_read_only_folders(self):
        self.mount(self.out, "size=1m")
        output = self.old_result()
        subprocess.run(["mount", "-o", "remount,ro", self.out], check=True)
        endless = ("sql", f"SELECT count(*) FROM range({ENDLESS}) AS t(i) WHERE i % 7 = 3")
        self.fail_cleanly(*endless, *output, mentions=("r.h5", "Read-only"))
        self.fail_cleanly(*endless, "--scratch", self.out, mentions=("scratch", "Read-only"))

    def test_a_file_size_limit_that_only_the_last_rank_meets(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (24 << 20, 24 << 20))

        self.fail_cleanly(*LARGE, *self.old_result("r.csv"), preexec_fn=limit, mentions=("r.csv", "File too large"))


class Inputs(FaultTest):
    def test_a_damaged_chunk_of_the_last_rank(self):
        output = self.old_result()
        filters = {
            "deflate": {"compression": "gzip"},
            "shuffled": {"compression": "gzip", "shuffle": True},
            "checksum": {"fletcher32": True},
            "both": {"compression": "gzip", "fletcher32": True},
            "scaled": {"compression": "gzip", "scaleoffset": 0},  # inflated by the library
        }
        for name, options in filters.items():
            with self.subTest(name):
                table = self.table(f"{name}.h5", {"values": np.arange(30_000) ** 2}, chunks=(1000,), **options)
                with h5py.File(self.folder / f"{name}.h5") as file:
                    chunk = file["t/values"].id.get_chunk_info(28)
                damaged = bytearray((self.folder / f"{name}.h5").read_bytes())
                damaged[chunk.byte_offset + chunk.size // 2] ^= 0x10
                (self.folder / f"{name}.h5").write_bytes(damaged)
                self.fail_cleanly("copy", table, *output, mentions=(f"{name}.h5", "values"))

    def test_an_input_shrinks_while_it_is_read(self):
        output = self.old_result()
        before = self.contents()
        scratch = self.folder / "scratch"
        scratch.mkdir()
        for name, options in {"flat": {}, "chunked": {"chunks": (4096,)}, "checked": {"fletcher32": True}}.items():
            with self.subTest(name):
                table = self.table(f"{name}.h5", {"v": np.arange(4_000_000)}, **options)
                # So wide a result spills when little of the input has been read.
                query = f"SELECT {', '.join(f'v + {i}' for i in range(32))} FROM '{table}'"
                process = self.start("sql", query, "--memory", "16M", "--scratch", scratch, *output, ranks=2)
                pid = self.stop_when(process, lambda pid: has_spilled(pid, scratch))
                os.truncate(self.folder / f"{name}.h5", 1 << 16)
                os.kill(pid, signal.SIGCONT)
                stderr = process.communicate(timeout=TIMEOUT_SECONDS)[1]
                self.assertEqual((process.returncode, stderr.count("relmr: error:")), (1, 1), stderr)
                self.assertIn(f"{name}.h5", stderr)
                self.assertIn("shrank", stderr)
                self.assertEqual(self.contents(), before)

    def test_an_input_is_rewritten_in_place_while_it_is_read(self):
        table = self.table("in.h5", {"v": np.arange(1_000_000)})
        query = f"SELECT {', '.join(f'v + {i}' for i in range(32))} FROM '{table}'"
        process = self.start("sql", query, "--memory", "16M", "--scratch", self.out, "-o", "out/r.h5", ranks=None)
        pid = self.stop_when(process, lambda pid: has_spilled(pid, self.out))
        with open(self.folder / "in.h5", "r+b") as file:
            file.seek(4_000_000)
            file.write(bytes(800))
        os.kill(pid, signal.SIGCONT)
        self.assertIn("in.h5 changed", process.communicate(timeout=TIMEOUT_SECONDS)[1])
        self.assertEqual((process.returncode, self.contents()), (1, {}))


def has_spilled(pid, scratch):
    links = Path(f"/proc/{pid}/fd").iterdir()
    return any(os.readlink(link).startswith(str(scratch)) and link.stat().st_size for link in links)


class Signals(FaultTest):
    def is_writing(self, pid):
        drafts = [name for name in open_files(pid) if name.startswith(str(self.out / ".r.h5.relmr-"))]
        return any(os.stat(name).st_size for name in drafts)

    def test_a_rank_is_killed_as_it_writes(self):
        output = self.old_result()
        before = self.contents()
        job = ("sql", "SELECT * FROM range(12000000)", "--memory", "16M", "--scratch", self.out, *output)
        job += ("--set", "early=off")  # so that the draft has a name
        for number in (signal.SIGKILL, signal.SIGTERM):
            with self.subTest(number.name):
                process = self.start(*job, ranks=2)
                pid = self.stop_when(process, self.is_writing)
                os.kill(pid, number)
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGCONT)
                process.communicate(timeout=TIMEOUT_SECONDS)
                self.assertNotEqual(process.returncode, 0)
                draft, result = sorted(self.out.iterdir())  # no spill file, nor the draft of the run before
                self.assertTrue(draft.name.startswith(".r.h5.relmr-"), draft)
                self.assertEqual(result.read_bytes(), before["r.h5"])
        self.succeed("sql", "SELECT 5", *output, ranks=2)
        self.assertEqual(list(self.contents()), ["r.h5"])
        self.assert_rows(read_result(self.out / "r.h5"), [(5,)])

    def test_a_run_that_is_interrupted_before_it_writes_leaves_nothing(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            query = f"SELECT * FROM range({ENDLESS}) AS t(i) WHERE i < 3000000 OR i % 1000003 = 0"
            options = ("--memory", "16M", "--scratch", self.out, "-o", "out/r.h5")
            process = self.start("sql", query, *options, ranks=2)
            os.kill(self.stop_when(process, lambda pid: has_spilled(pid, self.out)), signal.SIGCONT)
            process.send_signal(number)
            process.communicate(timeout=TIMEOUT_SECONDS)
            self.assertTrue(process.returncode != 0 or launcher_loses_statuses())
            self.assertEqual(self.contents(), {})

    def test_a_job_clears_the_drafts_of_its_own_outputs_only(self):
        (self.folder / "other").mkdir()
        outputs = ["out/a.h5", "out/b.csv", "other/b.csv", "out/c.h5"]
        for output in map(Path, [*outputs[1:], "out/unrelated.h5"]):
            (self.folder / output.with_name(f".{output.name}.relmr-{'0' * 16}")).write_text("half a result")
        self.succeed("sql", "".join(f"COPY (SELECT 1) TO '{output}';" for output in outputs))
        left = {str(file.relative_to(self.folder)) for file in self.folder.glob("*/*")}
        self.assertEqual(left, {*outputs, f"out/.unrelated.h5.relmr-{'0' * 16}"})


class Alarms(FaultTest):
    def test_one_failure_ends_the_endless_work_of_the_other_ranks(self):
        def failing(row):
            return f"CAST((CASE WHEN i = {row} THEN 1e30 ELSE 0 END) + i AS BIGINT)"

        rows = f"range({ENDLESS}) AS t(i)"
        queries = [
            f"SELECT i FROM {rows} WHERE {failing(5)} < 0",
            f"SELECT max({failing(ENDLESS // 2 + 5)}) FROM {rows}",
            f"SELECT i % 3, max({failing(5)}) FROM {rows} GROUP BY 1",
            f"SELECT {failing(5)} AS x FROM {rows} ORDER BY x LIMIT 3",
            f"SELECT i FROM range(4000000) AS t(i), range(1000000) AS u(j) WHERE {failing(5)} + j < 0",
        ]
        for query in queries:
            with self.subTest(query):
                self.fail_cleanly("sql", query, "-o", "out/r.h5", ranks=4, timeout=30, mentions="1e+30")
