"""The verbs' rules for names and columns, and the command's options."""

import json
import subprocess

import h5py
import numpy as np
from harness import RELMR, RelmrTest, environment

VERBS = ("select", "project", "union", "intersect", "difference", "join", "copy", "match", "ls")


class Verbs(RelmrTest):
    def check(self, args, names, rows, ranks=(None, 3)):
        for count in ranks:
            with self.subTest(args=args, ranks=count):
                result = self.result(*args, ranks=count)
                self.assertEqual(result.names, names)
                self.assert_rows(result, rows)

    def test_strings_of_one_width_meet_their_equals_among_those_of_many(self):
        even = [f"{i:012x}" for i in range(30_000)]
        uneven = [key if i % 3 else key[i % 12 :] + "z" * (i % 11) for i, key in enumerate(even)]
        left, right = self.table("l.h5", {"k": np.array(even, "S")}), self.table("r.h5", {"k": np.array(uneven, "S")})
        expected = [(key,) for key in set(even) & set(uneven)]
        for ranks in (1, 3):
            self.assert_rows(self.result("intersect", left, right, ranks=ranks), expected)
            self.assert_rows(self.result("join", left, right, "--set", "join=hash", ranks=ranks), expected)

    def test_columns_as_people_type_them(self):
        pos = np.array([[1.0, 2.0], [3.0, 4.0]])
        t = self.table("t.h5", {"Mass": [5, 6], "a,b": [7, 8], "mean.z": [1, 2], "pos": pos, "geo/lat": [9, 10]})
        listed = ' mass , "a,b",mean.z,pos[1], "pos"[0],rowid,MASS,'
        names = ["Mass", "a,b", "mean.z", "pos[1]", "pos[0]", "rowid", "Mass_2"]
        self.check(["select", t, "--columns", listed], names, [(5, 7, 1, 2, 1, 0, 5), (6, 8, 2, 4, 3, 1, 6)])
        result = self.csv_result("select", t, "--columns", "geo/lat,*", "--where", '"geo/lat" = 10')
        self.assertEqual(result.names, ["geo/lat", "Mass", "a,b", "mean.z", "pos[0]", "pos[1]"])
        self.assertEqual(result.column("geo/lat"), ["10"])

    def test_which_verbs_keep_duplicates(self):
        t = self.table("t.h5", {"x": [1, 1, 2]})
        self.check(["select", t], ["x"], [(1,), (1,), (2,)])
        self.check(["select", t, "--distinct"], ["x"], [(1,), (2,)])
        self.check(["project", t, "--columns", "x"], ["x"], [(1,), (2,)])
        self.check(["project", t, "--columns", "x", "--all"], ["x"], [(1,), (1,), (2,)])
        self.check(["join", t, t, "--distinct"], ["x"], [(1,), (2,)])

    def test_set_operations_match_by_name_or_position(self):
        r = self.table("r.h5", {"x": [1, 2], "y": [2, 3]})
        s = self.table("s.h5", {"Y": [2, 2], "x": [1, 3]})
        self.check(["intersect", r, s], ["x", "y"], [(1, 2)])
        self.check(["intersect", r, s, "--by-position"], ["x", "y"], [(2, 3)])
        self.check(["union", r, s, "--where", "x > 1", "--columns", "y"], ["y"], [(2,), (3,)])

    def test_provenance_beside_a_stored_column_of_its_name(self):
        r, s = self.table("r.h5", {"sources": [1, 2]}), self.table("s.h5", {"sources": [2, 3]})
        self.check(["union", r, s, "--provenance"], ["sources", "sources_2"], [(1, "1"), (2, "1,2"), (3, "2")])

    def test_join_puts_keys_first_and_suffixes_taken_names(self):
        r = self.table("r.h5", {"m": [1], "m_2": [2], "k": [7]})
        s = self.table("s.h5", {"m": [3], "K": [7]})
        t = self.table("t.h5", {"k": [7], "m": [4], "z": [5]})
        self.check(["join", r, s, t, "--on", "k"], ["k", "m", "m_2", "m_2_2", "m_3", "z"], [(7, 1, 2, 3, 4, 5)])
        self.check(["join", r, s, t, "--on", "k", "--where", "m_3 = 4", "--columns", "m_2_2"], ["m_2_2"], [(3,)])

    def test_the_key_has_the_value_of_whichever_side_has_one(self):
        r = self.table("r.h5", {"a": [10, 20], "k": [1, 2]})
        s = self.table("s.h5", {"j": [2, 3], "b": [200, 300]})
        left, both, right = (1, 10, None), (2, 20, 200), (3, None, 300)
        kinds = {"inner": [both], "left": [left, both], "right": [both, right], "full": [left, both, right]}
        for kind, rows in kinds.items():
            self.check(["join", r, s, "--on", "k = j", "--kind", kind], ["k", "a", "b"], rows)
        self.check(["join", r, s, "--on", "k=j", "--kind", "semi"], ["k", "a"], [(2, 20)])
        self.check(["join", r, s, "--on", "k=j", "--kind", "anti"], ["k", "a"], [(1, 10)])

    def test_a_full_join_of_three_tables_meets_on_the_merged_key(self):
        tables = [self.table(f"{name}.h5", {"k": [k], name: [0]}) for name, k in (("a", 1), ("b", 2), ("c", 2))]
        self.check(["join", *tables, "--kind", "full"], ["k", "a", "b", "c"], [(1, 0, None, None), (2, None, 0, 0)])

    def test_natural_join_along_a_chain(self):
        r = self.table("r.h5", {"a": [1], "b": [2]})
        s = self.table("s.h5", {"B": [2, 9], "c": [3, 3]})
        t = self.table("t.h5", {"c": [3], "d": [4]})
        self.check(["join", r, s, t], ["b", "c", "a", "d"], [(2, 3, 1, 4)])

    def test_hidden_columns_and_array_items_as_keys(self):
        r = self.table("r.h5", {"ends": np.array([[1, 0]])})
        s = self.table("s.h5", {"v": [10, 11]})
        self.check(["join", r, s, "--on", "ends[0]=rowid"], ["ends[0]", "ends", "v"], [(1, (1, 0), 11)])
        self.check(["join", s, r, "--on", "rowid=ends[1]"], ["rowid", "v", "ends"], [(0, 10, (1, 0))])

    def test_a_join_minds_only_the_columns_that_it_uses(self):
        r = self.table("r.h5", {"k": [1, 2], "m": [3, 4], "odd": [0, 0, 0]})
        tied = self.table("s.h5", {"k": [2], "m": [5], "p": [0, 0], "q": [0, 0]})
        with h5py.File(self.folder / "r.h5", "a") as file:
            file["t"].create_dataset("ragged", (2,), dtype=h5py.vlen_dtype("i4"))
        run = self.succeed("join", r, tied, "--on", "k", "--columns", "m,m_2", "-o", "-")
        self.assertEqual((run.stdout, run.stderr), ("m,m_2\n4,5\n", ""))
        plain = self.table("u.h5", {"k": [2], "z": [6]})
        run = self.succeed("join", r, plain, "--columns", "z", "-o", "-")
        self.assertEqual((run.stdout, run.stderr), ("z\n6\n", ""))

    def test_star_warns_once_about_what_it_leaves_out(self):
        t = self.table("t.h5", {"a": [1, 2], "b": [3, 4], "odd": [0]})
        (warning,) = self.succeed("select", t, "--quiet", ranks=3).messages("warning")
        self.assertIn("odd", warning)


class Options(RelmrTest):
    def setUp(self):
        super().setUp()
        self.r = self.table("r.h5", {"k": [1, 2, 3], "a": [-9, 5, 6]})
        self.s = self.table("s.h5", {"k": [2, 3, 4], "b": ["=1+1", "x", "y"]})

    def test_help_and_version_print_once(self):
        for ranks in (None, 3):
            self.assertEqual(self.succeed("--help", ranks=ranks).stdout.count("Usage:"), 1)
            self.assertRegex(
                self.succeed("--version", ranks=ranks).stdout,
                r"\Arelmr [.\d]+\nMPI: .+\nHDF5: [.\d]+\nFilters: .+\nFormats: .+\n\Z",
            )
        for verb in VERBS:
            text = self.succeed(verb, "--help").stdout
            self.assertIn(f"relmr {verb} ", text[text.index("Examples:") :])
            self.assertEqual("--kind KIND" in text, verb in ("join", "match"))

    def test_alone_it_needs_nothing_on_path(self):
        bare = {name: value for name, value in environment().items() if "MCA" not in name}
        command = [RELMR, "select", self.r, "--where", "k = 3", "-o", "-"]
        run = subprocess.run(command, cwd=self.folder, env={**bare, "PATH": ""}, capture_output=True, timeout=60)
        self.assertEqual((run.returncode, run.stdout, run.stderr), (0, b"k,a\n3,6\n", b""))

    def test_a_closed_pipe_is_no_failure(self):
        command = [RELMR, "copy", self.table("big.h5", {"x": np.arange(500_000)}), "-o", "-"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=self.folder, env=environment(), **pipes) as process:
            self.assertEqual(process.stdout.readline(), b"x\n")
            process.stdout.close()
            self.assertEqual(process.wait(60), 0)
            self.assertNotIn(b"error", process.stderr.read())

    def test_null_may_name_a_column_of_just_one_input(self):
        result = self.result("join", self.r, self.s, "--kind", "left", "--null", "a=-9", "--columns", "a")
        self.assert_rows(result, [(None,), (5,), (6,)])

    def test_escape_formulas(self):
        self.assertEqual(self.csv_result("copy", self.s).column("b")[0], "=1+1")
        self.assertEqual(self.csv_result("copy", self.s, "--escape-formulas").column("b")[0], "'=1+1")

    def test_explain_prints_once_and_writes_nothing(self):
        args = ("join", self.r, self.s, "--set", "join=hash", "-o", "out.h5", "--stats", "stats.json")
        text = self.succeed(*args, "--explain", ranks=3).stdout
        self.assertEqual(text.count("3 ranks"), 1)
        for word in ("map", "shuffle", "hash", "reduce"):
            self.assertIn(word, text)
        self.assertIn("4096 ranks", self.succeed(*args, "--explain=4096").stdout)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["r.h5", "s.h5"])

    def test_stats(self):
        for ranks in (1, 3):
            self.succeed("join", self.r, self.s, "--set", "join=hash", "--stats", "stats.json", ranks=ranks)
            stats = json.loads((self.folder / "stats.json").read_text())
            self.assertEqual((stats["ranks"], stats["rows_out"], stats["rows_shuffled"]), (ranks, 2, 6))
            self.assertLessEqual({"seconds", "bytes_shuffled", "spilled_bytes", "peak_memory_bytes"}, set(stats))
            self.assertIn("hash", [stage["route"] for stage in stats["stages"]])
            for stage in stats["stages"]:
                self.assertEqual((len(stage["rows_received"]), len(stage["rows_produced"])), (ranks, ranks))

    def test_ls_prints_once(self):
        alone = self.succeed("ls", "r.h5").stdout
        self.assertIn("int64", alone)
        self.assertEqual(self.succeed("ls", "r.h5", ranks=3).stdout, alone)
