"""The verb match: its units, kinds, names and errors."""

import math

import h5py
import numpy as np
from harness import RelmrTest

KINDS = ("inner", "left", "right", "full", "semi", "anti")
METRES_PER_DEGREE = 6_371_008.8 * math.pi / 180


class Match(RelmrTest):
    def with_units(self, name, columns, units):
        table = self.table(name, columns)
        with h5py.File(self.folder / name, "r+") as file:
            for column, unit in units.items():
                file["t"][column].attrs["units"] = unit
        return table

    def text(self, name, *lines):
        (self.folder / name).write_text("\n".join(lines) + "\n")
        return name

    def distances(self, *args):
        return sorted(self.result("match", *args).column("distance"))

    def test_every_kind_with_a_bound_and_with_a_choice(self):
        a = self.table("a.h5", {"a": [1, 2, 3, 4], "x": [10, 20, 50, None]})
        b = self.table("b.h5", {"b": [1, 2, 3, 4], "x": [12, 8, 21, 90]})
        choices = {
            "--within 2": [(1, 1, 2), (1, 2, 2), (2, 3, 1)],
            "--within 2 --nearest 1": [(1, 1, 2), (2, 3, 1)],
            "": [(1, 1, 2), (2, 3, 1), (3, 3, 29)],
        }
        for options, pairs in choices.items():
            left = [(i, None, None) for i in range(1, 5) if all(pair[0] != i for pair in pairs)]
            right = [(None, i, None) for i in range(1, 5) if all(pair[1] != i for pair in pairs)]
            matched = list({pair[:1] for pair in pairs})
            results = (pairs, pairs + left, pairs + right, pairs + left + right, matched, [row[:1] for row in left])
            for kind, rows in zip(KINDS, results):
                with self.subTest(options=options, kind=kind):
                    columns = "a" if kind in ("semi", "anti") else "a,b,distance"
                    args = ["match", a, b, "--position", "x", *options.split(), "--kind", kind, "--columns", columns]
                    self.assert_rows(self.result(*args, ranks=3 if kind == "full" else None), rows)

    def test_the_names_are_those_of_a_join_and_distance_is_last(self):
        a = self.table("a.h5", {"x": [1.0, 5.0], "distance": [7, 8], "k": [1, 2]})
        b = self.table("b.h5", {"distance": [9, 10], "key": [2, 1], "y": [1.5, 4.0]})
        args = ["match", a, b, "--position", "x=y", "--on", "k=key"]
        result = self.result(*args, "--where", "distance > 3")
        self.assertEqual(result.names, ["k", "x", "distance_1", "distance_2", "y", "distance"])
        self.assert_rows(result, [(2, 5.0, 8, 9, 1.5, 3.5)])
        self.assertEqual(self.result(*args, "--kind", "semi").names, ["k", "x", "distance"])
        self.assert_rows(self.result(*args, "--columns", "rowid,rowid_2"), [(0, 1), (1, 0)])

    def test_the_sky_in_every_unit(self):
        a = self.table("a.h5", {"ra": [359.9999], "dec": [0.0]})
        b = self.with_units("b.h5", {"l": np.radians([0.0001, 0.01]), "b": [0.0, 0.0]}, {"l": "rad", "b": "rad"})
        degrees = 0.0002
        sizes = {"1arcsec": 3600, "1 arcsec": 3600, '1"': 3600, "1e3mas": 3.6e6, ".02'": 60, "0.001DEG": 1}
        sizes |= {"5e-6rad": math.pi / 180, "30m": METRES_PER_DEGREE, "0.03km": METRES_PER_DEGREE / 1000}
        for within, size in sizes.items():
            found = self.distances(a, b, "--sky", "ra,dec=l,b", "--within", within)
            np.testing.assert_allclose(found, [degrees * size], rtol=1e-8, err_msg=within)
        np.testing.assert_allclose(self.distances(a, b, "--sky", "ra=l,dec=b", "--nearest", "2"), [degrees, 0.0101])

    def test_stored_angles_are_converted_or_questioned(self):
        def arguments(unit):
            t = self.with_units(f"{unit}.h5", {"l": np.array([0, 1], "f4"), "b": [0, 0]}, {"l": unit})
            return [t, t, "--sky", "l,b", "--nearest", "2"]

        sizes = {"degrees_east": 1, "degreeE": 1, "given as degrees": 1, "Angle[mas]": 1 / 3.6e6, "hours": 15}
        for unit, degrees in sizes.items():
            np.testing.assert_allclose(self.distances(*arguments(unit))[-1], degrees, rtol=1e-12, err_msg=unit)
        for unit in ("mrad", "microdegrees", "1e-7 deg", "degrees minutes"):
            self.refuse("match", *arguments(unit), status=2, mentions=[f"'{unit}'"])
        self.assertIn("'kpc'", self.succeed("match", *arguments("kpc")).messages("warning")[0])

    def test_times_are_exact_and_the_bound_is_inclusive(self):
        a = self.text("a.csv", "t,day", "2024-01-01 00:00:00.000000001,2024-01-01")
        b = self.text("b.csv", "t,day", "2024-01-01 00:00:00.000000026,2024-01-03", "2024-01-01 00:01:30,2024-01-04")
        self.assertEqual(self.distances(a, b, "--position", "t", "--within", "25ns"), [25])
        self.assertEqual(self.distances(a, b, "--position", "t", "--within", "0.0249us"), [])
        self.assertEqual(self.distances(a, b, "--position", "day", "--within", "71h"), [48])
        self.assertEqual(self.distances(a, b, "--position", "day=t", "--within", "1.5min"), [26 / 6e10, 1.5])
        self.assertEqual(self.distances(a, b, "--position", "day", "--within", "1e300d"), [2, 3])

    def test_positions_in_a_periodic_box(self):
        a = self.with_units("a.h5", {"pos": np.array([[0.5, 9.0, 1.0]], "f4")}, {"pos": "kpc"})
        b = self.table("b.h5", {"x": [7.5], "y": [3], "z": [1.0]})
        self.assertEqual(self.distances(a, b, "--position", "pos=x,y,z", "--box", "10", "--within", "5kpc"), [5])
        self.assertEqual(self.distances(a, b, "--position", "pos[0],pos[1]=x,y", "--box", "7,100"), [6])
        self.assertEqual(self.distances(a, b, "--position", "pos[0]=x", "--box", "10"), [3])

    def test_ties_go_by_the_columns_that_have_the_length_of_the_position(self):
        a = self.table("a.h5", {"x": [0]})
        b = self.table("b.h5", {"p": [1, 2, 3], "q": [1, 2, 3], "r": [1, 2, 3], "x": [1, -1], "v": [6, 5]})
        self.assert_rows(self.result("match", a, b, "--position", "x", "--columns", "v"), [(5,)])

    def test_another_bound_makes_an_output_stale(self):
        t = self.table("t.h5", {"x": [0, 2]})
        for within, rows in (("1", 2), ("2", 4)):
            self.succeed("match", t, t, "--position", "x", "--within", within, "-o", "out.h5", "--resume")
            self.assertEqual(len(self.result("copy", "out.h5").rows), rows)

    def test_mistakes(self):
        columns = {"x": [1.0], "y": [1.0], "z": [1.0], "s": ["a"], "t": [1], "pos": np.zeros((1, 3))}
        t = self.with_units("t.h5", columns, {"y": "km", "z": "Mpc", "t": "seconds since 2020-01-01"})
        mistakes = {
            "": "--sky RA,DEC or --position",
            "--sky x": "two columns",
            "--sky x,x --within 1": "needs a unit",
            "--sky x,x --within 1s": "needs a unit",
            "--sky x,x --within -2arcsec": "-2arcsec",
            "--sky x,y": "'km'",
            "--sky x,x --box 1": "not with --sky",
            "--position t --within 1": "needs a unit of time",
            "--position t --within 1Ms": "needs a unit of time",
            "--position x --nearest --within 1": "--nearest needs a value",
            "--position t=x": "in both tables",
            "--position x --within 1s": "own unit",
            "--position x --within far": "'far'",
            "--position y=z": "--same-unit",
            "--position s": "is string",
            "--position pos=x,x": "3 coordinates",
            "--position pos --box 0": "'0'",
            "--position pos --box 1,2": "2 lengths",
            "--position x --nearest 0": "from 1 to",
        }
        for options, words in mistakes.items():
            with self.subTest(options):
                self.refuse("match", t, t, *options.split(), status=2, mentions=[words])
        self.refuse("match", t, "--position", "x", status=2, mentions=["name it twice"])
