"""--resume, the stop on SIGUSR1, and launches that went wrong."""

import json
import os
import signal
import subprocess

import h5py
from harness import RELMR, ROOT, RelmrTest, command_line, environment, launcher_loses_statuses, read_csv, read_result

JOB = """
CREATE VIEW big AS SELECT * FROM t WHERE x >= $least;
CREATE VIEW small AS SELECT * FROM 'u.csv';
COPY (SELECT x FROM big) TO 'a.h5';
COPY (SELECT sum(x) AS s FROM 'a.h5') TO 'b.csv';
COPY (SELECT y * $factor AS y FROM small) TO 'c.h5:/deep/er';
"""
OUTPUTS = ("a.h5", "b.csv", "c.h5")

# Each would take hours, in the map, in a shuffle, in a reducer and in a recursion.
ENDLESS = (
    "SELECT count(*) AS n FROM range(1000000000000000) WHERE hash(i) % 7 = 0",
    "SELECT count(*) AS n FROM range(1000000000000000) a SEMI JOIN range(100) b ON hash(a.i) = b.i",
    "SELECT count(*) AS n FROM range(3000000) a JOIN range(3000000) b ON a.i % 2 = b.i % 2 WHERE hash(a.i, b.i) = 0",
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) AS n FROM r",
)


class Resume(RelmrTest):
    def setUp(self):
        super().setUp()
        self.table("t.h5", {"x": [1, 2, 3, 4]})
        (self.folder / "u.csv").write_text("y\n5\n6\n")

    def versions(self):
        paths = {name: self.folder / name for name in OUTPUTS}
        return {name: (path.stat().st_ino, path.stat().st_mtime_ns) for name, path in paths.items() if path.exists()}

    def remade(self, *options, job=JOB, least=2, factor=10, table="t.h5", ranks=2):
        """The outputs that a run with --resume writes."""
        before = self.versions()
        names = ("-t", f"t={table}", "-D", f"least={least}", "-D", f"factor={factor}")
        self.succeed("sql", job, *names, "--resume", "--stats", "stats.json", *options, ranks=ranks)
        written = [name for name, version in self.versions().items() if before.get(name) != version]
        stats = json.loads((self.folder / "stats.json").read_text())
        self.assertEqual((stats["outputs_written"], stats["outputs_skipped"]), (len(written), 3 - len(written)))
        return written

    def total(self):
        return read_csv((self.folder / "b.csv").read_text()).rows

    def test_finished_outputs_are_skipped_on_any_number_of_ranks(self):
        self.assertEqual(self.remade(), list(OUTPUTS))
        for ranks in (None, 3):
            self.assertEqual(self.remade("--memory", "64M", "--set", "join=hash", ranks=ranks), [])
        self.assertEqual(self.remade("--overwrite"), [])
        (self.folder / "b.csv").unlink()
        self.assertEqual(self.remade(), ["b.csv"])
        self.assertEqual(self.total(), [("9",)])

    def test_a_change_redoes_what_depends_on_it_and_no_more(self):
        self.remade()
        self.assertEqual(self.remade(factor=11), ["c.h5"])
        self.assert_rows(read_result(self.folder / "c.h5", "/deep/er"), [(55,), (66,)])
        self.assertEqual(self.remade(factor=11, least=3), ["a.h5", "b.csv"])
        self.assertEqual(self.total(), [("7",)])
        self.remade()
        self.assertEqual(self.remade(job=JOB.replace("sum(x)", "max(x)")), ["b.csv"])
        self.assertEqual(self.total(), [("4",)])
        self.assertEqual(self.remade(job=JOB.replace("x >=", "x >")), ["a.h5", "b.csv"])
        self.remade()
        self.table("other.h5", {"x": [10]})
        self.assertEqual(self.remade(table="other.h5"), ["a.h5", "b.csv"])
        self.assertEqual(self.total(), [("10",)])
        self.assertEqual(self.remade("--null", "y=5", table="other.h5"), list(OUTPUTS))

    def test_an_input_that_keeps_its_size_and_date_is_seen_to_change(self):
        self.remade()
        before = (self.folder / "u.csv").stat()
        (self.folder / "u.csv").write_text("y\n7\n8\n")
        os.utime(self.folder / "u.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(self.remade(), ["c.h5"])

    def test_a_new_file_under_a_pattern_is_a_change(self):
        self.remade(table="t*.h5")
        self.table("t2.h5", {"x": [100]})
        self.assertEqual(self.remade(table="t*.h5"), ["a.h5", "b.csv"])
        self.assertEqual(self.total(), [("109",)])

    def test_the_source_of_a_virtual_dataset_is_an_input(self):
        layout = h5py.VirtualLayout((4,), "i8")
        layout[:] = h5py.VirtualSource("t.h5", "t/x", (4,))
        with h5py.File(self.folder / "virtual.h5", "w") as file:
            file.create_virtual_dataset("x", layout)
        self.remade(table="virtual.h5")
        with h5py.File(self.folder / "t.h5", "a") as file:
            file["t/x"][0] = 50
        self.assertEqual(self.remade(table="virtual.h5"), ["a.h5", "b.csv"])
        self.assertEqual(self.total(), [("59",)])

    def test_verbs_resume_too(self):
        select = ("select", "t.h5", "-o", "a.h5", "--where")
        self.succeed(*select, "x > 1")
        self.assertIn("up to date", self.succeed(*select, "x > 1", "--resume", ranks=2).stderr)
        self.succeed(*select, "x > 3", "--resume", ranks=2)
        self.assert_rows(read_result(self.folder / "a.h5"), [(4,)])

    def test_text_is_known_by_its_record_or_by_its_attribute(self):
        copy = ("copy", "t.h5", "-o", "out.csv")
        output = self.folder / "out.csv"
        self.succeed(*copy, "--resume")
        has_attributes = "user.relmr" in os.listxattr(output)
        if has_attributes:
            os.removexattr(output, "user.relmr")
        self.assertIn("up to date", self.succeed(*copy, "--resume").stderr)
        (self.folder / ".out.csv.relmr").unlink()
        self.refuse(*copy, "--resume", status=1, mentions="no record")
        if has_attributes:
            self.succeed(*copy, "--overwrite")
            self.assertIn("up to date", self.succeed(*copy, "--resume").stderr)

    def test_what_relmr_did_not_make_is_kept(self):
        self.table("plain.h5", {"x": [1]}, path="/result")
        (self.folder / "plain.csv").write_text("mine\n")
        for name in ("edited.csv", "added.h5"):
            self.succeed("copy", "t.h5", "-o", name, "--resume")
        with open(self.folder / "edited.csv", "a") as file:
            file.write("5\n")
        self.table("added.h5", {"z": [1]}, path="/mine")
        for name in ("plain.h5", "plain.csv", "edited.csv", "added.h5"):
            before = (self.folder / name).read_bytes()
            self.refuse("copy", "u.csv", "-o", name, "--resume", status=1, mentions=[name, "--overwrite"], ranks=2)
            self.assertEqual((self.folder / name).read_bytes(), before)
        self.succeed("copy", "u.csv", "-o", "plain.csv", "--resume", "--overwrite")
        self.assertEqual((self.folder / "plain.csv").read_text(), "y\n5\n6\n")


class Stop(RelmrTest):
    def stop(self, endless, ranks, choose_target):
        """Runs a job whose second statement would not end, and signals the process that `choose_target` picks."""
        job = f"COPY (SELECT i FROM range(5)) TO 'first.h5'; COPY ({endless}) TO 'second.h5'"
        options = ("--stats", "stats.json", "--resume", "--set", "max_iterations=1000000000")
        command = command_line(["sql", job, *options], ranks)
        with subprocess.Popen(command, cwd=self.folder, env=environment(), stderr=subprocess.PIPE, text=True) as run:
            self.addCleanup(run.terminate)
            self.assertRegex(next(line for line in run.stderr if "%" in line), r"^relmr: .*\d+%, .* rows/s")
            target = choose_target(run.pid)
            os.kill(target, signal.SIGUSR1)
            try:
                messages = run.communicate(timeout=60)[1]
            finally:
                run.terminate()
        may_be_lost = ranks and target == run.pid and launcher_loses_statuses()
        self.assertIn(run.returncode, (75, 0) if may_be_lost else (75,), messages)
        self.assertEqual(messages.count("relmr: stopped"), 1, messages)
        self.assertEqual(sorted(os.listdir(self.folder)), ["first.h5", "stats.json"])
        return json.loads((self.folder / "stats.json").read_text())

    def test_every_kind_of_work_stops_and_keeps_what_is_finished(self):
        for count, endless in enumerate(ENDLESS):
            with self.subTest(endless):
                stats = self.stop(endless, (None, 2, 3, 2)[count], lambda launcher: launcher)
                self.assertEqual((stats["stopped"], stats["outputs_written"]), (True, int(count == 0)))
        self.assert_rows(read_result(self.folder / "first.h5"), [(i,) for i in range(5)])

    def test_a_signal_to_one_rank_stops_all(self):
        def youngest_descendant(pid):
            with open(f"/proc/{pid}/task/{pid}/children") as file:
                children = file.read().split()
            return youngest_descendant(int(children[-1])) if children else pid

        self.assertTrue(self.stop(ENDLESS[0], 3, youngest_descendant)["stopped"])

    def test_a_batch_script_sees_a_stop_whose_status_the_launcher_lost(self):
        launcher = self.folder / "mpirun"
        launcher.write_text('#!/bin/bash\n"$@" &\ntrap "kill -USR1 $!" USR1\nwait\nwait\nexit 0\n')
        launcher.chmod(0o755)
        env = environment({"PATH": f"{self.folder}:{os.environ['PATH']}", "RELMR_LAUNCHER": "mpirun", "RELMR": RELMR})
        command = [ROOT / "slurm" / "job.sbatch", "sql", ENDLESS[0]]
        with subprocess.Popen(command, cwd=self.folder, env=env, stderr=subprocess.PIPE, text=True) as run:
            next(line for line in run.stderr if "%" in line)
            run.send_signal(signal.SIGUSR1)
            self.assertIn("relmr: stopped", run.communicate(timeout=60)[1])
        self.assertEqual(run.returncode, 75)


class WrongLaunch(RelmrTest):
    def test_copies_of_a_one_rank_job_refuse_to_run(self):
        query = ("sql", "SELECT 1 AS x", "-o", "out.h5")
        task = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
        self.refuse(*query, status=2, mentions=["4 tasks", "--mpi=pmix"], env=task)
        other = self.launch(*query, env={**task, "SLURM_PROCID": "3"})
        self.assertEqual((other.status, other.stderr), (2, ""))
        self.assertEqual(os.listdir(self.folder), [])
        self.succeed(*query, env={**task, "RELMR_ALONE": "1"})
        self.succeed(*query, "--overwrite", env=task, ranks=1)

    def test_a_command_typed_in_the_shell_of_a_step_runs_alone(self):
        shell = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0", "SLURM_STEP_ID": "0", "SLURM_PTY_PORT": "4000"}
        pmix = {"PMIX_RANK": "0", "PMIX_NAMESPACE": "slurm.pmix.1.0", "SLURM_TASK_PID": str(os.getpid())}
        for launcher in ({}, pmix, {"PMI_SIZE": "4", "PMI_RANK": "0", "PMI_FD": "99"}):
            self.assertEqual(self.succeed("sql", "SELECT 1 AS x", "-o", "-", env=shell | launcher).stdout, "x\n1\n")
        self.assertIn("Plan for 2 ranks", self.succeed("sql", "SELECT 1", "--explain", env=shell, ranks=2).stdout)
