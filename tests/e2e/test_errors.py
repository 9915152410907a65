"""Each mistake gives one message and the right status on any number of ranks, and changes no file."""

import numpy as np
from harness import RelmrTest


class Errors(RelmrTest):
    def setUp(self):
        super().setUp()
        self.r = self.table("r.h5", {"k": [1, 2, 3], "mass": [1.5, 2.5, 3.5]})
        self.s = self.table("s.h5", {"id": ["1", "2"], "z": [1, 2]})

    def contents(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def check(self, *args, status=2, mentions=(), ranks=(1, 3)):
        before = self.contents()
        for count in ranks:
            with self.subTest(args=args[:8], ranks=count):
                self.assertEqual(self.refuse(*args, status=status, mentions=mentions, ranks=count).stdout, "")
                self.assertTrue(self.contents() == before, "a file changed")

    def test_missing_file_or_path(self):
        self.check("join", self.r, "gone.h5:/t", "-o", "out.h5", status=1, mentions=["gone.h5", "No such file"])
        self.check("ls", "gone.h5", status=1, mentions="gone.h5")
        self.check("select", "r.h5:/nowhere", status=1, mentions=["r.h5", "nowhere"])

    def test_missing_column(self):
        self.check("project", self.r, "--columns", "k,mas", mentions=["'mas'", "r.h5", 'did you mean "mass"'])
        self.check("join", self.r, self.s, "--on", "k", mentions=["'k'", "s.h5", "id, z"])

    def test_a_file_that_is_not_hdf5_or_is_cut_short(self):
        (self.folder / "junk.h5").write_bytes(bytes(range(256)) * 8)
        self.check("select", "junk.h5", status=1, mentions=["junk.h5", "HDF5"])
        cut = self.table("cut.h5", {"x": np.arange(10_000)})
        whole = (self.folder / "cut.h5").read_bytes()
        (self.folder / "cut.h5").write_bytes(whole[: len(whole) // 2])
        self.check("copy", cut, "-o", "out.h5", status=1, mentions="cut.h5")

    def test_columns_that_cannot_be_compared(self):
        both = ["'k'", "r.h5", "int64", "'id'", "s.h5", "string"]
        self.check("join", self.r, self.s, "--on", "k=id", mentions=[*both, "cast"])
        self.check("union", self.r, self.s, "--by-position", mentions=both)

    def test_tables_with_other_names(self):
        self.check("join", self.r, self.s, mentions=["in common", "--on"])
        self.check("union", self.r, self.s, mentions=["k, mass", "id, z", "--by-position"])

    def test_bad_expression(self):
        self.check("select", self.r, "--where", "k > > 1", mentions="    k > > 1\n        ^\n")
        self.check("select", self.s, "--where", "id = 1", mentions="    id = 1\n       ^\n")
        self.check("select", self.r, "--where", "(" * 5000 + "k", mentions="200")

    def test_a_failure_on_the_last_rank_only(self):
        t = self.table("t.h5", {"x": [0, 0, 2**62]})
        self.check("project", t, "--where", "x * 4 >= 0", "-o", "out.h5", status=1, mentions="overflow")

    def test_existing_output(self):
        self.succeed("copy", self.r, "-o", "out.h5")
        for ranks in (1, 3):
            before = self.contents()
            run = self.launch("copy", self.s, "-o", "out.h5", ranks=ranks)
            (message,) = run.messages("error")
            self.assertIn("--overwrite", message)
            self.assertEqual(run.status, 1)
            self.assertTrue(self.contents() == before, "a file changed")
        self.succeed("copy", self.s, "-o", "out.h5", "--overwrite")
        self.assertEqual(self.result("copy", "out.h5").names, ["id", "z"])

    def test_stats_are_checked_before_any_work(self):
        copy = ("copy", self.r, "-o", "out.h5", "--stats")
        self.check(*copy, "no/stats.json", status=1, mentions=["no/stats.json", "No such file"])
        self.check(*copy, "./out.h5", mentions="--stats and -o")
        self.check(*copy, "s.h5", status=1, mentions="--overwrite")
        self.check(*copy, "r.h5", "--overwrite", mentions="input")

    def test_null_that_names_no_column(self):
        self.check("select", self.r, "--null", "mas=0", mentions="mas=0")

    def test_wrong_commands(self):
        self.check("jion", mentions="did you mean 'join'")
        self.check("select", self.r, "--colums", "k", mentions="did you mean --columns")
        r = self.r
        for args, text in [
            ((), "--help"),
            (("select",), "needs a table"),
            (("select", r, r), "one table"),
            (("union", r), "two or more"),
            (("copy", r), "-o"),
            (("select", r, "--where"), "needs a value"),
            (("select", r, "--where", "k", "--where", "k"), "AND"),
            (("select", r, "--columns", "k,,mass"), "name of a column"),
            (("select", r, "--on", "k"), "does not apply to select"),
            (("intersect", r, r, "--provenance"), "does not apply to intersect"),
            (("union", r, r, "--provenance", "--all"), "--all"),
            (("join", r, r, "--kind", "outer"), "full"),
            (("join", r, r, "--on", "k=k=k"), "left=right"),
            (("join", *[r] * 129), "128"),
            (("select", r, "--explain=0"), "rank count"),
            (("select", r, "--set", "speed=max"), "round_bytes"),
        ]:
            self.check(*args, mentions=text, ranks=[None])
