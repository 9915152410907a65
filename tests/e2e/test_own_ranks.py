"""-n: ranks that relmr starts itself, and that behave as one process."""

import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

from harness import MPI_ENVIRONMENT, RELMR, TIMEOUT_SECONDS, RelmrTest, decode, environment

ONE = ("sql", "SELECT 1 AS x", "-o", "-")
# The first statement shows that all ranks are at work.
ENDLESS = ("sql", "SELECT 1 AS x; SELECT count(*) AS n FROM range(1000000000000000) WHERE hash(i) % 7 = 0")


def read_proc(pid, name):
    """Empty for a process that has ended."""
    try:
        return Path("/proc", str(pid), name).read_bytes()
    except OSError:
        return b""


class OwnRanks(RelmrTest):
    def start(self, *args, env=None, **options):
        """With none of the harness's settings for MPI, and no launcher or ssh on PATH."""
        self.temporary = self.folder / "temporary"
        self.temporary.mkdir(exist_ok=True)
        plain = {name: value for name, value in environment().items() if name not in MPI_ENVIRONMENT}
        plain |= {"PATH": str(self.temporary), "TMPDIR": str(self.temporary), "RELMR_TEST_RUN": str(self.folder)}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        run = subprocess.Popen([RELMR, *args], cwd=self.folder, env=plain | (env or {}), **pipes)
        self.addCleanup(run.__exit__, None, None, None)
        self.addCleanup(run.kill)
        return run

    def processes(self):
        mark = f"RELMR_TEST_RUN={self.folder}\0".encode()
        return [int(pid) for pid in os.listdir("/proc") if pid.isdigit() and mark in read_proc(pid, "environ")]

    def finish(self, run, text=None):
        """The status, standard output and standard error of a run, which must have left nothing behind."""
        stdout, stderr = run.communicate(text, timeout=TIMEOUT_SECONDS)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while run.returncode == -signal.SIGKILL and self.processes() and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(self.processes(), [])
        self.assertEqual(os.listdir(self.temporary), [])
        return run.returncode, decode(stdout or b""), decode(stderr)

    def ranks_used(self, *args, **options):
        self.assertEqual(self.finish(self.start(*args, *ONE, "--stats", "s.json", **options)), (0, "x\n1\n", ""))
        (host,) = json.loads((self.folder / "s.json").read_text())["hosts"]
        return host["ranks"]

    def end_by(self, action, hangup=signal.SIG_DFL):
        """Calls `action` with a busy run of two ranks, and their process ids."""

        def as_at_a_terminal():
            os.setsid()
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it as ignored
            signal.signal(signal.SIGHUP, hangup)

        run = self.start("-n", "2", *ENDLESS, "-q", preexec_fn=as_at_a_terminal)
        run.stdout.readline()
        lines = {pid: read_proc(pid, "cmdline").rstrip(b"\0").split(b"\0") for pid in self.processes()}
        folder = next(Path(decode(line[-1])) for line in lines.values() if b"--stand-in" in line)
        self.assertTrue(folder.is_dir())
        ranks = [pid for pid in lines if pid != run.pid and os.getpgid(pid) == run.pid]
        self.assertEqual(len(ranks), 2)
        action(run, ranks)
        status, _, stderr = self.finish(run)
        self.assertFalse(folder.exists())
        return status, stderr

    def test_more_ranks_than_cores_stay_here_inside_an_allocation(self):
        allocation = {
            "SLURM_JOBID": "7",
            "SLURM_JOB_ID": "7",
            "SLURM_NODELIST": "localhost",
            "SLURM_JOB_NODELIST": "localhost",
            "SLURM_NNODES": "1",
            "SLURM_TASKS_PER_NODE": "1",
        }
        self.assertEqual(self.ranks_used("-n", "5", env=allocation), 5)

    def test_auto_follows_the_affinity_mask_and_one_rank_needs_no_launcher(self):
        core = {min(os.sched_getaffinity(0))}
        env = {"RELMR_MPIEXEC": "/bin/false", "TMPDIR": str(self.folder)}  # a lone rank of Open MPI 5 leaves a folder
        self.assertEqual(self.ranks_used("-n", "auto", env=env, preexec_fn=lambda: os.sched_setaffinity(0, core)), 1)

    def test_standard_input_and_other_descriptors_reach_the_ranks(self):
        job = f"-- {'.' * 300000}\nSELECT ':' AS x".encode()
        run = self.start("sql", "-f", "-", "-o", "-", "--ranks=2", stdin=subprocess.PIPE)
        self.assertEqual(self.finish(run, job), (0, "x\n:\n", ""))
        (self.folder / "job.sql").write_bytes(job)
        with open(self.folder / "job.sql") as file:
            run = self.start("-n2", "sql", "-f", f"/dev/fd/{file.fileno()}", "-o", "-", pass_fds=[file.fileno()])
        self.assertEqual(self.finish(run), (0, "x\n:\n", ""))

    def test_a_reader_that_leaves_is_no_error(self):
        run = self.start("-n", "2", "sql", "SELECT i FROM range(300000)", "-o", "-")
        self.assertEqual(run.stdout.readline(), b"i\n")
        run.stdout.close()
        self.assertEqual(self.finish(run), (0, "", ""))

    def test_failures_are_those_of_one_process(self):
        with open("/dev/full", "w") as full:
            for status, args, options in ((2, ("sql", "SELECT y"), {}), (1, ONE, {"stdout": full})):
                alone = self.refuse(*args, status=status, **options)
                self.assertEqual(self.finish(self.start("-n", "2", *args, **options)), (status, "", alone.stderr))

    def test_a_closed_stream_is_not_taken_for_another_file(self):
        for ranks in ("1", "2"):
            env = {"TMPDIR": str(self.folder)}
            run = self.start("-n", ranks, "sql", "-f", "-", env=env, preexec_fn=lambda: os.close(0))
            self.assertEqual(self.finish(run), (1, "", "relmr: error: cannot read the job '-': Bad file descriptor\n"))

    def test_the_working_folder_may_be_gone(self):
        def lose_folder():
            os.mkdir("gone")
            os.chdir("gone")
            os.rmdir("../gone")

        status, stdout, stderr = self.finish(self.start("-n", "2", *ONE, preexec_fn=lose_folder))
        self.assertEqual((status, stdout), (0, "x\n1\n"), stderr)  # Open MPI remarks on it

    def test_sigusr1_stops_it_in_order_and_nohup_holds(self):
        def hang_up_and_stop(run, _):
            os.killpg(run.pid, signal.SIGHUP)
            run.send_signal(signal.SIGUSR1)

        status, stderr = self.end_by(hang_up_and_stop, hangup=signal.SIG_IGN)
        self.assertEqual((status, stderr.count("relmr: stopped"), stderr.count("relmr: ")), (75, 1, 1), stderr)

    def test_a_fatal_signal_leaves_nothing(self):
        for name, number, action in (
            ("kill -9", signal.SIGKILL, lambda run, _: run.kill()),
            ("kill -9 of the group", signal.SIGKILL, lambda run, _: os.killpg(run.pid, signal.SIGKILL)),
            ("kill -9 of a rank", signal.SIGKILL, lambda _, ranks: os.kill(ranks[1], signal.SIGKILL)),
            ("kill", signal.SIGTERM, lambda run, _: run.terminate()),
            ("hangup", signal.SIGHUP, lambda run, _: run.send_signal(signal.SIGHUP)),
            ("Ctrl-C", signal.SIGINT, lambda run, _: os.killpg(run.pid, signal.SIGINT)),
        ):
            with self.subTest(name):
                self.assertEqual(self.end_by(action), (-number, ""))

    def test_a_launcher_that_fails_is_one_error(self):
        launcher = self.folder / "launcher"
        failed = f"relmr: error: the launcher '{launcher}' failed: "
        run = self.start("-n", "2", *ONE, env={"RELMR_MPIEXEC": str(launcher)})
        self.assertEqual(self.finish(run), (1, "", failed + "No such file or directory\n"))
        launcher.write_text("#!/bin/sh\nprintf '%s\\n' ------ 'No luck' today. ------ >&2\nexit 3\n")
        launcher.chmod(0o755)
        run = self.start("-n", "2", *ONE, env={"RELMR_MPIEXEC": str(launcher)})
        self.assertEqual(self.finish(run), (1, "", failed + "No luck today.\n"))

    def test_an_abort_by_mpi_is_one_error(self):
        run = self.start("-n", "2", *ONE, env={"OMPI_MCA_btl": "self"})
        status, stdout, stderr = self.finish(run)
        if status == 0:
            self.skipTest("this is not Open MPI")
        self.assertEqual((status, stdout, stderr.count("relmr: error: ")), (1, "", 1), stderr)
        self.assertIn("relmr: error: MPI failed", stderr)
        # Its shared memory is a file of more than this.
        run = self.start("-n", "2", *ONE, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2))
        status, stdout, stderr = self.finish(run)
        self.assertEqual((status, stdout, stderr.count("relmr: error: ")), (1, "", 1), stderr)

    def test_bad_counts_and_a_second_launcher_are_refused(self):
        for count in ("0", "-1", "", "two", "2.5", " 2", "4097", "99999999999999999999"):
            self.refuse(
                "-n", count, *ONE, status=2, mentions=f"-n takes auto or a rank count from 1 to 4096, not '{count}'"
            )
        self.refuse(*ONE, "-n", status=2, mentions="needs a value")
        self.refuse("-n", "2", *ONE, status=2, mentions="leave out one of the two", ranks=2)
