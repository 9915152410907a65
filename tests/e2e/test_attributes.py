"""attributes(), and openPMD's constant records."""

import h5py
import numpy as np
from sql_harness import SqlTest


class Attributes(SqlTest):
    def setUp(self):
        super().setUp()
        for number in range(3):
            self.table(f"snap{number}.h5", {"mass": [1.0 + number, 2.0]}, path="/gas")
            with h5py.File(self.folder / f"snap{number}.h5", "a") as file:
                header = file.create_group("Header", track_order=True)
                header.attrs["z"] = number if number else 0.5
                header.attrs["counts"] = np.array([number, 2**63], "u8")
                header.attrs["steps"] = np.arange(number + 1)
                header.attrs["code"] = ["gadget", "4"] if number == 2 else np.bytes_("arepo")
                header.attrs["cooling"] = number == 1
                header.attrs["record"] = np.array((1, 2.0), [("a", "i4"), ("b", "f8")])
                if number:
                    header["h"] = 0.7
                header["table"] = [1, 2]

    def test_one_row_for_each_object(self):
        headers = "attributes('snap*.h5:/Header')"
        self.check_answers(
            {
                f"SELECT *, _file, _path FROM {headers}": [
                    (0.5, (0, 2**63), (0,), "arepo", False, None, "snap0.h5", "/Header"),
                    (1.0, (1, 2**63), (0, 1), "arepo", True, 0.7, "snap1.h5", "/Header"),
                    (2.0, (2, 2**63), (0, 1, 2), "[gadget, 4]", False, 0.7, "snap2.h5", "/Header"),
                ],
                f"SELECT z, sum(mass) FROM 'snap*.h5:/gas' JOIN {headers} USING (_file) GROUP BY z": [
                    (0.5, 3.0),
                    (1.0, 4.0),
                    (2.0, 5.0),
                ],
                "SELECT mass * (SELECT h FROM attributes('snap1.h5:/Header')) FROM 'snap0.h5:/gas'": [(0.7,), (1.4,)],
                "SELECT _path, z FROM attributes('snap1.h5:/*')": [("/Header", 1), ("/gas", None)],
            }
        )

    def test_as_a_table_of_a_verb_and_with_null(self):
        table = self.result("copy", "attributes('snap*.h5:/Header')", "--columns", "z", "--null", "z=2")
        self.assertEqual(table.rows, [(0.5,), (1.0,), (None,)])

    def test_mistakes_are_named(self):
        (self.folder / "a.csv").write_text("a\n1\n")
        for query, mentions in {
            "SELECT record FROM attributes('snap0.h5:/Header')": ("record", "snap0.h5:/Header"),
            "SELECT * FROM attributes('snap0.h5')": "has no attributes",
            "SELECT * FROM attributes('snap0.h5:/Heder')": "/Heder",
            "SELECT * FROM attributes('a.csv')": "has no attributes",
        }.items():
            self.refuse("sql", query, status=1, mentions=mentions)

    def test_constant_records_of_openpmd_are_columns(self):
        with h5py.File(self.folder / "pic.h5", "w") as file:
            file.attrs["openPMD"] = np.bytes_("1.1.0")
            electrons = file.create_group("data/0/particles/e")
            electrons["position/x"] = electrons["weighting"] = np.arange(3000.0)
            for name, value in (("charge", -1.5), ("positionOffset/x", 4)):
                electrons.create_group(name).attrs.update(
                    {"value": value, "shape": np.array([3000], "u8"), "unitSI": 1.0}
                )
        query = """SELECT sum(charge * weighting), min("positionOffset/x") FROM 'pic.h5:/data/0/particles/e'"""
        self.check_answers({query: [(-1.5 * sum(range(3000)), 4)]})
