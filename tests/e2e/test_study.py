"""slurm/relmr-scale, with mpirun."""

import csv
import json
import os
import signal
import subprocess
from statistics import median
from xml.etree import ElementTree

from harness import MPIEXEC, RELMR, ROOT, RelmrTest, environment, read_result

SCALE = ROOT / "slurm" / "relmr-scale"
ON_PATH = {"PATH": f"{os.path.dirname(RELMR)}:{os.environ['PATH']}", "RELMR": "relmr"}
GROUPS = "SELECT i % 1000 AS k, count(*) AS n FROM range(50000) GROUP BY k"


def read_table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


class Study(RelmrTest):
    def study(self, *words, status=0, launcher=MPIEXEC):
        run = self.launch("--out", "a study", "--launcher", launcher, *words, program=SCALE, env=ON_PATH)
        self.assertEqual(run.status, status, run.stderr)
        self.assertNotIn("Traceback", run.stderr)
        return run

    def rows(self, name):
        return read_table(self.folder / "a study" / name)

    def picture_text(self):
        return " ".join(ElementTree.parse(self.folder / "a study" / "scaling.svg").getroot().itertext())

    def launcher(self, before):
        """One that runs the shell commands `before` first. $2 is the number of ranks."""
        (self.folder / "launcher").write_text(f'{before}\nexec {MPIEXEC} "$@"\n')
        return "sh launcher"

    def test_a_strong_study_gives_figures_that_follow_from_its_runs(self):
        many = len(os.sched_getaffinity(0)) + 1
        query = f"{GROUPS} HAVING '<&*\"' <> 'a  b'"
        self.study("--strong", "--ranks", f"{many},1", "--repeat", "3", "--", "sql", query, "-o", "out put.h5")
        runs, (one, other) = self.rows("runs.csv"), self.rows("summary.csv")
        self.assertEqual(
            [(int(run["ranks"]), run["rows_out"]) for run in runs], [(1, "1000")] * 3 + [(many, "1000")] * 3
        )
        seconds = [median(float(run["seconds"]) for run in part) for part in (runs[:3], runs[3:])]
        self.assertEqual([float(row["median_seconds"]) for row in (one, other)], seconds)
        self.assertAlmostEqual(float(other["speedup"]), seconds[0] / seconds[1], 4)
        self.assertAlmostEqual(float(other["efficiency"]), seconds[0] / seconds[1] / many, 4)
        self.assertEqual((one["oversubscribed"], other["oversubscribed"]), ("false", "true"))
        self.assertTrue(all(run["hosts"] and run["version"] and float(run["launch_seconds"]) > 0 for run in runs))
        self.assertEqual(len(read_result(self.folder / "out put.h5").rows), 1000)
        for words in ("ideal", "more ranks than cores", "exchange", "<&*"):
            self.assertIn(words, self.picture_text())

    def test_a_weak_study_sizes_its_job(self):
        self.study("--weak", "--ranks", "1,3", "--repeat", "1", "--", "sql", "SELECT i FROM range($ranks * 100)")
        one, three = self.rows("summary.csv")
        self.assertEqual((one["rows_out"], three["rows_out"]), ("100", "300"))
        ratio = float(one["median_seconds"]) / float(three["median_seconds"])
        self.assertAlmostEqual(float(three["efficiency"]), ratio, 4)
        self.assertAlmostEqual(float(three["speedup"]), 3 * ratio, 4)

    def test_a_failed_point_is_reported_and_alone_is_run_again(self):
        words = ("--strong", "--ranks", "1,2,3", "--repeat", "1", "--", "sql", GROUPS)
        failing = self.launcher('[ "$2" != 2 ] || { echo "=no nodes" >&2; exit 9; }')
        self.assertIn("ranks 2 failed: =no nodes", self.study(*words, status=1, launcher=failing).stderr)
        first = self.rows("runs.csv")
        self.assertEqual(
            [(run["status"], run["error"]) for run in first], [("ok", ""), ("failed", "'=no nodes"), ("ok", "")]
        )
        self.assertEqual([row["failed"] for row in self.rows("summary.csv")], ["0", "1", "0"])
        self.assertIn("failed", self.picture_text())
        self.study(*words)
        second = self.rows("runs.csv")
        self.assertEqual((second[0], second[1]["status"], second[2]), (first[0], "ok", first[2]))

    def test_an_interrupted_study_goes_on(self):
        words = ("--strong", "--ranks", "1,2", "--repeat", "1", "--", "sql", GROUPS, "-o", "out.csv")
        command = [SCALE, "--out", "a study", "--launcher", self.launcher('[ "$2" = 1 ] || exec sleep 600'), *words]
        with subprocess.Popen(command, cwd=self.folder, env=environment(ON_PATH), stderr=subprocess.PIPE) as process:
            process.stderr.readline()
            process.send_signal(signal.SIGTERM)
            self.assertIn(b"interrupted", process.stderr.read())
        record = json.loads((self.folder / "a study/runs/1-1.json").read_text())
        self.study(*words)
        self.assertEqual(float(self.rows("runs.csv")[0]["seconds"]), record["stats"]["seconds"])
        self.assertIn("another command", self.study(*words[:-2], status=2).stderr)

    def test_points_that_differ_in_their_rows_fail_the_study(self):
        growing = self.launcher('seq "$2" >numbers.csv')
        words = ("--strong", "--ranks", "1,2", "--repeat", "1", "--", "copy", "numbers.csv", "-o", "-")
        self.assertIn("1 on 1 ranks, 2 on 2 ranks", self.study(*words, status=1, launcher=growing).stderr)

    def test_a_file_that_was_there_before_is_kept(self):
        (self.folder / "mine.csv").write_text("mine\n")
        run = self.study("--strong", "--ranks", "1", "--", "sql", "SELECT 1", "-o", "mine.csv", status=1)
        self.assertIn("already exists", run.stderr)
        self.assertEqual((self.folder / "mine.csv").read_text(), "mine\n")

    def test_mistakes_are_named(self):
        for cause, *words in (
            ("'0' is not", "--strong", "--ranks", "0,2", "--", "sql", GROUPS),
            ("after --", "--strong", "--ranks", "1"),
            ("--resume", "--strong", "--ranks", "1", "--", "sql", GROUPS, "--resume"),
            ("needs an sql job", "--weak", "--ranks", "1", "--", "copy", "a.h5"),
            ("standard input", "--weak", "--ranks", "1", "--", "sql", "-f", "-"),
            ("no study", "--collect"),
        ):
            self.assertIn(cause, self.study(*words, status=2).stderr)
