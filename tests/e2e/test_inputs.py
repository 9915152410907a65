"""Inputs that would give a wrong or exposed result if they were taken as they come."""

import shutil

import h5py
import numpy as np
from harness import ROOT, RelmrTest, drop_privileges


class InputsTest(RelmrTest):
    def file(self, name):
        (self.folder / name).parent.mkdir(exist_ok=True, parents=True)
        return h5py.File(self.folder / name, "a", track_order=True)

    def warnings(self, *args, **options):
        return self.succeed(*args, "-o", "-", **options).messages("warning")


class Patterns(InputsTest):
    def setUp(self):
        super().setUp()
        for run in range(3):
            with self.file(f"run{run}/p.h5") as file:
                file["t/x"] = [run]

    def test_a_folder_that_may_not_be_read_is_an_error(self):
        self.addCleanup((self.folder / "run1").chmod, 0o755)
        for mode, patterns in ((0, ("run*/p.h5", "run*/*.h5:/t", "run1/*.h5")), (0o111, ["*/*"]), (0o444, ["*/*"])):
            (self.folder / "run1").chmod(mode)
            for pattern in patterns:
                self.refuse("ls", pattern, status=1, mentions=("run1", "denied"), preexec_fn=drop_privileges)

    def test_a_link_to_a_folder_that_is_gone_is_an_error(self):
        (self.folder / "run3").symlink_to("unmounted/run3")
        self.refuse("ls", "run*/p.h5", status=1, mentions="run3")

    def test_a_folder_without_the_file_is_warned_of(self):
        (self.folder / "run.txt").write_text("no folder")
        self.assertEqual(self.warnings("copy", f"{self.folder}//run?/p.h5"), [])
        self.assert_rows(self.result("copy", "~/run[02]/*.h5", env={"HOME": str(self.folder)}), [(0,), (2,)])
        (self.folder / "run1/p.h5").unlink()
        (warning,) = self.warnings("copy", "run*/p.h5:/t", ranks=2)
        self.assertIn("skipped run1,", warning)

    def test_each_line_of_a_list_must_match(self):
        with self.file("run1/p.h5") as file:
            file["only/x"] = [7]
        self.file("empty.h5").close()
        for line in ("run2/p.h5:/typo", "run*/p.h5:/typo", "run2/p.h5:/typo*", "empty.h5", "run9/p.h5:/t"):
            (self.folder / "list").write_text(f"run0/p.h5:/t\n{line}\nrun1/p.h5:/t\n")
            self.refuse("copy", "@list", "-o", "-", status=1, mentions="line 2 of list", ranks=2)
        (self.folder / "list").write_text("run0/p.h5:/t\nrun*/p.h5:/only\n")
        self.assert_rows(self.result("copy", "@list", ranks=3), [(0,), (7,)])

    def test_skipped_groups_and_subgroups_are_warned_of(self):
        with self.file("beams.h5") as file:
            file.update({"BEAM0/geo/lat": [1], "BEAM0/n": [1], "BEAM1/n": [2], "BEAM.txt": [0]})
        (warning,) = self.warnings("copy", "beams.h5:/BEAM*/geo", ranks=2)
        self.assertIn("skipped beams.h5:/BEAM1/geo,", warning)
        for args in (("copy", "beams.h5:/BEAM0"), ("sql", "SELECT * FROM 'beams.h5:/BEAM0'")):
            (warning,) = self.warnings(*args)
            self.assertIn('leaving out "geo/lat"', warning)
        self.assertEqual(self.warnings("copy", "beams.h5:/BEAM0", "--columns", "n"), [])
        self.assertEqual(self.warnings("sql", "SELECT count(*) FROM 'beams.h5:/BEAM0'"), [])


class Units(InputsTest):
    def write(self, *units, attribute="units"):
        for number, unit in enumerate(units):
            with h5py.File(self.folder / f"p{number}.h5", "w") as file:
                file["id"], file["m"] = [number], np.array([1], "f4" if number else "f8")
                if unit is not None:
                    file["m"].attrs[attribute] = unit

    def test_pieces_must_agree(self):
        for attribute, units in (("units", (None, "kg", "g")), ("unit", ("kg", "kg", "g")), ("unitSI", (1, 1, 0.001))):
            self.write(*units, attribute=attribute)
            mentions = (f"'{units[1]}'", f"'{units[2]}'", "p2.h5", "--same-unit")
            self.refuse("sql", "SELECT sum(m) FROM 'p?.h5'", status=1, mentions=mentions, ranks=2)
            self.assert_rows(self.result("sql", "SELECT sum(id) FROM 'p?.h5'"), [(3,)])

    def test_spellings_of_one_unit(self):
        self.write("kg", np.bytes_("kg "), "kilogram")
        self.succeed("copy", "p?.h5", "--same-unit", "kilogram=kg", "-o", "out.h5")
        with self.file("out.h5") as file:
            self.assertEqual(file["result/m"].attrs["units"], "kg")
        self.refuse("ls", "p0.h5", "--same-unit", "kg", status=2, mentions="two spellings")

    def test_inputs_of_a_set_operation_must_agree(self):
        self.write("kg", "g")
        for verb in ("union", "intersect", "difference"):
            self.refuse(verb, "p0.h5", "p1.h5", "--all", status=1, mentions=("'kg'", "'g'", "--same-unit"))
        self.succeed("union", "p0.h5", "p1.h5", "--same-unit", "g=kg")
        both = "(SELECT * FROM 'p0.h5' UNION ALL SELECT * FROM 'p1.h5')"
        self.refuse("sql", f"SELECT sum(m) FROM {both}", status=1, mentions="unit")
        self.assert_rows(self.result("sql", f"SELECT sum(id) FROM {both}"), [(1,)])
        self.assert_rows(self.result("sql", "SELECT m FROM 'p0.h5' UNION SELECT m / 2 FROM 'p1.h5'"), [(1,), (0.5,)])

    def test_members_of_compounds(self):
        for number, unit in enumerate(("kg", "g")):
            with self.file(f"p{number}.h5") as file:
                file["t"] = np.ones(1, [("t", "f8"), ("m", "f8")])
                file["t"].attrs["units"] = ["s", unit]
        self.refuse("copy", "p?.h5", "-o", "-", status=1, mentions=('"m"', "'kg'", "'g'"))
        self.succeed("copy", "p?.h5", "--columns", "t", "-o", "-")

    def test_astropy(self):
        for number in range(2):
            shutil.copy(ROOT / "tests/producers/astropy.h5", self.folder / f"p{number}.h5")
        with self.file("p1.h5") as file:
            metadata = file["catalogue.__table_column_meta__"]
            metadata[:] = [line.replace(b"Jy", b"mJy") for line in metadata[:]]
        self.refuse("copy", "p?.h5", "-o", "-", status=1, mentions=('"flux"', "'mJy' there, but 'Jy'"))
        self.succeed("copy", "p?.h5", "--columns", "source_id,band", "-o", "-")


class Masks(InputsTest):
    def test_bytes_are_a_mask_only_if_all_pieces_hold_0_and_1(self):
        last = np.arange(5000) == 4999
        for number, mask in enumerate((np.uint8(last), np.int8(last), np.uint8(last) * 4, np.int8(last) * -1)):
            self.table(f"p{number}.h5", {"x": np.ones(5000, int), "x.mask": mask, "y": np.ones(5000, int)})
        for pattern, nulls, names in (("[01]", 2, 2), ("2", 0, 3), ("3", 0, 3), ("[012]", 0, 3)):
            for ranks in (None, 3):
                result = self.result("copy", f"p{pattern}.h5", ranks=ranks)
                self.assertEqual((result.column("x").count(None), len(result.names)), (nulls, names))
        self.assertNotIn("x.mask", self.succeed("ls", "p0.h5").stdout)
        self.assertIn("x.mask", self.succeed("ls", "p2.h5").stdout)

    def test_in_each_layout(self):
        self.succeed("sql", "SELECT i + 1 AS x FROM range(2)", "-o", "result.h5")
        for flag, expected in ((1, [1, None]), (2, [1, 2])):
            with h5py.File(self.folder / "a.h5", "w") as file:
                file["compound"] = np.array([(1, 0), (2, flag)], [("x", "i4"), ("x.mask", "u1")])
                file["bits/x"] = file["x"] = [1, 2]
                file["x.mask"] = np.uint8([0, flag])
                bits = h5py.h5d.create(file["bits"].id, b"x.mask", h5py.h5t.STD_B8LE, h5py.h5s.create_simple((2,)))
                bits.write(h5py.h5s.ALL, h5py.h5s.ALL, np.uint8([0, flag]), mtype=h5py.h5t.STD_B8LE)
            with self.file("result.h5") as file:
                file["result"].require_dataset("x.mask", (2,), "u1")[:] = [0, flag]
            for table in ("a.h5:/compound", "a.h5:/bits", "a.h5:/x", "result.h5"):
                self.assertEqual(self.result("copy", table).column("x"), expected, table)


class ExternalStorage(InputsTest):
    def test_only_the_folder_of_the_input_is_read(self):
        (self.folder / "in/sub").mkdir(parents=True)
        for name in ("secret", "in/.hidden", "in/sub/raw", "in2"):
            (self.folder / name).write_bytes(b"\7")
        (self.folder / "in/link").symlink_to("../secret")
        outside = [str(self.folder / "secret"), "../secret", "sub/../../in2", "link", "secret", ".hidden"]
        inside = ["sub/raw", str(self.folder / "in/sub/raw")]
        with self.file("in/a.h5") as file:
            for number, name in enumerate(outside + inside):
                file.create_dataset(f"{number}/x", (1,), "u1", external=[(name, 0, 1)])
            layout = h5py.VirtualLayout((1,), "u1")
            layout[:] = h5py.VirtualSource(file["0/x"])
            file.create_virtual_dataset("virtual/x", layout)
            file["linked/x"] = h5py.ExternalLink("../b.h5", "x")
        with self.file("b.h5") as file:
            file.create_dataset("x", (1,), "u1", external=[("secret", 0, 1)])
        for path in (*range(len(outside)), "virtual", "linked"):
            self.refuse("copy", f"in/a.h5:/{path}", "-o", "-", status=1, mentions="--allow-external")
            self.assert_rows(self.result("copy", f"in/a.h5:/{path}", "--allow-external"), [(7,)])
        for number in range(len(outside), len(outside + inside)):
            self.assert_rows(self.result("copy", f"in/a.h5:/{number}"), [(7,)])

    def test_a_namesake_in_the_working_directory_is_not_taken(self):
        with self.file("in/a.h5") as file:
            file.create_dataset("x", (1,), "u1", external=[("raw", 0, 1)])
        (self.folder / "in/raw").write_bytes(b"\1")
        (self.folder / "raw").write_bytes(b"\2")
        self.assert_rows(self.result("copy", "in/a.h5", "--allow-external"), [(1,)])


class Messages(InputsTest):
    def test_other_formats_are_named(self):
        heads = {
            "a.parquet": (b"PAR1\x15\x04\0", "Parquet", "read_parquet"),
            "a.csv.xz": (b"\xfd7zXZ\0", "xz", "unxz"),
            "a.npy": (b"\x93NUMPY\1\0", "NumPy", "h5py"),
        }
        for name, (head, *mentions) in heads.items():
            (self.folder / name).write_bytes(head)
            for args in (("ls", name), ("copy", name, "-o", "-"), ("copy", f"{name}:1", "-o", "-")):
                self.assertNotIn("encoding", self.refuse(*args, status=1, mentions=(name, *mentions)).stderr)
        (self.folder / "a.csv").write_text("PAR1,PAR2\n1,2\n")
        self.assert_rows(self.result("copy", "a.csv"), [(1, 2)])

    def test_advice_works_or_is_absent(self):
        for name in ("skewness", "mad", "std", "summary"):
            self.assertNotIn("did you mean", self.refuse("sql", f"SELECT {name}(1)", status=2).stderr)
        self.refuse("sql", "SELECT sqr(1)", status=2, mentions="did you mean sqrt")
        with self.file("a.h5") as file:
            file["t/x"], file["t/geo/lat"] = [1], [2]
        for name in ('"geo/lat"', "rowid", "s.rowid"):
            run = self.refuse("sql", f"SELECT {name} FROM (SELECT * FROM 'a.h5:/t') s", status=2, mentions="SELECT *, ")
            self.assertNotIn("single quotes", run.stderr)
        self.assert_rows(self.result("sql", """SELECT "geo/lat" FROM (SELECT *, "geo/lat" FROM 'a.h5:/t')"""), [(2,)])

    def test_names_from_a_file_cannot_steer_the_terminal(self):
        table = self.table("a.h5", {"x": [1], "y": [1], "\x1b[2J": [1, 2]})
        self.assertIn('"?[2J"', self.warnings("copy", table)[0])

    def test_a_leading_zero_that_only_the_last_rank_sees(self):
        (self.folder / "zip.csv").write_text("zip\n" + "12345\n" * 99 + "00501\n")
        for ranks in (2, 3):
            result = self.result("copy", "zip.csv", "--set", "text_bytes=200", ranks=ranks)
            self.assertEqual(result.rows[-1], ("00501",))
