"""The scripts in slurm/, on a private Slurm of two nodes."""

import json
import os
import shutil
import subprocess

from harness import MPIEXEC, RELMR, ROOT, RelmrTest, read_result
from private_slurm import PrivateSlurm, wait_until
from test_samples import DATA, EARLIER, LATER, haloes, moved_particles
from test_study import read_table

MIB = 1 << 20
SLOW = "SELECT count(*) AS n FROM range(1000000000000000) WHERE hash(i) % 7 = 0"


class Slurm(RelmrTest):
    @classmethod
    def setUpClass(cls):
        cls.slurm = PrivateSlurm()
        cls.addClassCleanup(cls.slurm.close)
        version = cls.slurm.output(RELMR, "--version")
        cls.slurm.env.update(RELMR=RELMR, RELMR_MPI="pmix" if "Open MPI" in version else "pmi2")
        # These nodes share their addresses, so the mpirun of Open MPI 5 starts all ranks on the first.
        cls.launchers_on_both_nodes = ("srun",) if "Open MPI v5" in version else ("srun", "mpirun")
        cls.slurm.env["PATH"] = f"{shutil.which(MPIEXEC).rpartition('/')[0]}:{cls.slurm.env['PATH']}"

    def setUp(self):
        super().setUp()
        self.scripts = shutil.copytree(ROOT / "slurm", self.folder / "my scripts")
        (self.folder / "data").symlink_to(DATA)
        self.addCleanup(self.slurm.run, "scancel", "--user=root")

    def submit(self, script, *args, options=(), env=None, command="sbatch"):
        words = (command, "--parsable", *options, self.scripts / script, *args)
        return self.slurm.output(*words, cwd=self.folder, env=env)

    def log(self, job):
        path = self.folder / f"relmr-{job}.log"
        return path.read_text() if path.exists() else ""

    def stats(self, job, restart=0):
        return json.loads((self.folder / "relmr-stats" / f"{job}.{restart}.json").read_text())

    def expect_end(self, job, exit_code="0:0"):
        self.slurm.drain()
        self.assertEqual(self.slurm.job(job)["ExitCode"], exit_code, self.log(job))

    def signal_when_busy(self, job, run):
        """Does what Slurm does before the time limit, once run number `run` of the job reports its progress."""

        def is_busy():
            self.assertIn(job, self.slurm.queue(), self.log(job))
            runs = self.log(job).split("Requeueing")
            return len(runs) > run and "rows/s" in runs[run]

        wait_until(is_busy, "progress in the log")
        self.slurm.output("scancel", "--batch", "--signal=USR1", job)

    def test_one_job_under_each_launcher(self):
        moved = ("--on", "ParticleIDs", "--where", "halo <> halo_2 AND '*  \"$HOME`' <> 'it''s'")
        for launcher in ("srun", "mpirun"):
            with self.subTest(launcher):
                output = f"it's {launcher} *.h5"
                args = (
                    "join",
                    f"data/{EARLIER}",
                    f"data/{LATER}",
                    *moved,
                    "--columns",
                    "ParticleIDs,halo,halo_2",
                    "-o",
                    output,
                )
                job = self.submit("job.sbatch", *args, env={"RELMR_LAUNCHER": launcher})
                self.expect_end(job)
                self.assert_rows(read_result(self.folder / output), moved_particles())
                hosts = [(host["name"], host["ranks"]) for host in self.stats(job)["hosts"]]
                on_both = launcher in self.launchers_on_both_nodes
                self.assertEqual(hosts, [("n1", 2), ("n2", 2)] if on_both else [("n1", 4)])

    def test_a_script_runs_in_an_interactive_allocation(self):
        words = (
            "salloc",
            "-n",
            "3",
            self.scripts / "job.sbatch",
            "sql",
            "SELECT 6 * 7 AS x",
            "-o",
            "-",
            "--stats",
            "s.json",
        )
        self.assertEqual(self.slurm.output(*words, cwd=self.folder), "x\n42")
        self.assertEqual(json.loads((self.folder / "s.json").read_text())["ranks"], 3)

    def test_own_ranks_stay_on_their_node_and_start_no_step(self):
        script = '"$RELMR" -n 5 sql "SELECT 1" --stats s.json && srun -n 1 printenv SLURM_STEP_ID > step'
        job = self.slurm.output("sbatch", "--parsable", "-N", "2", "-n", "2", "--wrap", script, cwd=self.folder)
        self.expect_end(job)
        self.assertEqual([host["ranks"] for host in json.loads((self.folder / "s.json").read_text())["hosts"]], [5])
        self.assertEqual((self.folder / "step").read_text(), "0\n")

    def test_the_shell_of_a_step_of_four(self):
        plugin = f"--mpi={self.slurm.env['RELMR_MPI']}"
        typed = (
            '"$RELMR" sql "SELECT 1" --stats alone.json\n'
            '"$RELMR" -n 3 sql "SELECT 1" --stats own.json\n'
            f'srun --overlap {plugin} -n 2 "$RELMR" sql "SELECT 1" --stats step.json </dev/null; exit\n'
        )
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        command = self.slurm.command(("srun", plugin, "-n", "4", "--pty", "bash"), self.folder)
        with subprocess.Popen(command, env=self.slurm.env, stdin=terminal, stdout=terminal, stderr=terminal) as shell:
            os.close(terminal)
            self.addCleanup(shell.kill)
            os.read(keyboard, 1)  # srun drops what is typed before the prompt
            os.write(keyboard, typed.encode())
            self.assertEqual(shell.wait(60), 0)
        ranks = [json.loads((self.folder / f"{name}.json").read_text())["ranks"] for name in ("alone", "own", "step")]
        self.assertEqual(ranks, [1, 3, 2])

    def test_the_site_settings_reach_the_job(self):
        site = self.scripts / "site.sh"
        settings = site.read_text().replace("RELMR_PARTITION:=", "RELMR_PARTITION:=other")
        settings = settings.replace("RELMR_ACCOUNT:=", "RELMR_ACCOUNT:=astro").replace(": # module", "echo module")
        site.write_text(settings)
        env = {"RELMR_SCRATCH": "/no/such/disk"}
        job = self.submit("job.sbatch", "sql", "SELECT 1", command=self.scripts / "submit", env=env)
        self.expect_end(job, "1:0")
        self.assertEqual([self.slurm.job(job)[name] for name in ("Partition", "Account")], ["other", "astro"])
        self.assertRegex(self.log(job), "(?s)module load.*relmr: error: .*/no/such/disk")

    def test_the_budget_follows_the_memory_options(self):
        for option, rank_mib in (("--mem=1000M", 500), ("--mem-per-cpu=300M", 300)):
            for launcher in self.launchers_on_both_nodes:
                job = self.submit("job.sbatch", "sql", "SELECT 1", options=[option], env={"RELMR_LAUNCHER": launcher})
                self.expect_end(job)
                self.assertAlmostEqual(self.stats(job)["memory_budget_bytes"] / MIB, 0.7 * (rank_mib - 96), 2)

    def test_an_array_over_snapshots(self):
        args = ("copy", "data/snap_{3}.*.h5:/PartType1", "--columns", "ParticleIDs,halo", "-o", "snap {}.h5")
        job = self.submit("array.sbatch", *args, options=["--array=98-99", "--ntasks=2"])
        self.expect_end(job)
        for number in (98, 99):
            self.assert_rows(read_result(self.folder / f"snap {number}.h5"), haloes(f"0{number}").items())
            self.assertEqual(self.stats(f"{job}_{number}")["ranks"], 2)

    def test_a_wrong_plugin_stops_before_any_output(self):
        job = self.submit("job.sbatch", "sql", "SELECT 1", "-o", "out.h5", env={"RELMR_MPI": "none"})
        self.slurm.drain()
        self.assertEqual(self.slurm.job(job)["JobState"], "FAILED")
        self.assertEqual(self.log(job).count("relmr: error: 4 tasks were started"), 1, self.log(job))
        self.assertFalse((self.folder / "out.h5").exists())
        self.assertIn("42", self.slurm.output("srun", "--mpi=none", "-n", "1", RELMR, "sql", "SELECT 6 * 7"))

    def test_a_stopped_job_is_requeued_and_resumes(self):
        for launcher in ("srun", "mpirun"):
            with self.subTest(launcher):
                first, second = self.folder / f"{launcher}-1.h5", self.folder / f"{launcher}-2.h5"
                text = f"COPY (SELECT i FROM range(1000)) TO '{first}';\nCOPY (@) TO '{second}';"
                (self.folder / "job.sql").write_text(text.replace("@", SLOW))
                job = self.submit("requeue.sbatch", "sql", "-f", "job.sql", env={"RELMR_LAUNCHER": launcher})
                self.signal_when_busy(job, 0)
                wait_until(lambda job=job: self.slurm.job(job)["JobState"] == "PENDING", "the requeue")
                made = first.stat().st_mtime_ns
                (self.folder / "job.sql").write_text(text.replace("@", f"SELECT sum(i) AS s FROM '{first}'"))
                self.expect_end(job)
                self.assertEqual(first.stat().st_mtime_ns, made)
                self.assert_rows(read_result(second), [(499500,)])
                again = self.submit("requeue.sbatch", "sql", "-f", "job.sql", options=["--ntasks=3"])
                self.expect_end(again)
                runs = [self.stats(job, 0), self.stats(job, 1), self.stats(again)]
                figures = [[run[name] for name in ("ranks", "stopped", "outputs_skipped")] for run in runs]
                self.assertEqual(figures, [[4, True, 0], [4, False, 1], [3, False, 2]])

    def test_a_task_of_an_array_requeues_only_itself(self):
        query = f"COPY (SELECT 1) TO 'a.csv'; COPY ({SLOW}) TO 'b.csv'"
        script = self.folder / "task.sbatch"
        first_waits = "[[ $SLURM_ARRAY_TASK_ID == 2 ]] || exec sleep 600"
        script.write_text(f'#!/bin/bash\n{first_waits}\nexec "{self.scripts}/requeue.sbatch" "$@"\n')
        job = self.submit(script, "sql", query, options=["--array=1-2", "--requeue", "--output=relmr-%A_%a.log"])
        wait_until(lambda: "rows/s" in self.log(f"{job}_2"), "progress in the log")
        self.assertEqual(self.slurm.job(f"{job}_2")["JobId"], job, "the last task has the array's own number")
        self.slurm.output("scancel", "--batch", "--signal=USR1", f"{job}_2")
        wait_until(lambda: self.slurm.job(f"{job}_2")["Restarts"] == "1", "the requeue")
        self.assertEqual(self.slurm.job(f"{job}_1")["Restarts"], "0")

    def test_a_run_that_finishes_nothing_is_not_requeued(self):
        job = self.submit("requeue.sbatch", "sql", f"COPY (SELECT 1) TO 'a.csv'; COPY ({SLOW}) TO 'b.csv'")
        self.signal_when_busy(job, 0)
        self.signal_when_busy(job, 1)
        self.expect_end(job, "75:0")
        self.assertEqual(self.slurm.job(job)["Restarts"], "1")
        self.assertIn("Not requeued", self.log(job))

    def test_slurm_sends_the_signal_before_the_time_limit(self):
        job = self.submit("requeue.sbatch", "sql", SLOW, "-o", "out.h5", options=["--ntasks=1"])
        wait_until(lambda: "rows/s" in self.log(job), "progress in the log")
        self.slurm.output("scontrol", "update", f"jobid={job}", "TimeLimit=2")
        self.expect_end(job, "75:0")

    def test_a_study_submits_its_points_and_collects_them(self):
        query = ("sql", "SELECT i % 10 AS k, 'a  \"b' AS t FROM range($ranks * 50) GROUP BY k", "-o", "out.h5")
        words = ("--weak", "--ranks", "1,4", "--repeat", "2", "--slurm", "--sbatch=--time=5", "--out", "100% study")
        self.slurm.output(self.scripts / "relmr-scale", *words, "--", *query, cwd=self.folder)
        self.slurm.drain()
        runs = read_table(self.folder / "100% study" / "runs.csv")
        found = [(run["ranks"], run["status"], len(run["hosts"].split())) for run in runs]
        self.assertEqual(found, [("1", "ok", 1)] * 2 + [("4", "ok", 2)] * 2)
        self.assertTrue((self.folder / "100% study" / "scaling.svg").exists())
        self.assertEqual(set(read_result(self.folder / "out.h5").column("t")), {'a  "b'})
