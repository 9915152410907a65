"""Tables of astropy go in and come back equal, with their units."""

import numpy as np
import relmr
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.table import Column, MaskedColumn, QTable, Table
from astropy.time import Time, TimeDelta
from astropy.utils import iers
from support import WAYS, PackageTest, back

iers.conf.auto_download = False
iers.conf.auto_max_age = None


class Astropy(PackageTest):
    def test_every_type_comes_back(self):
        given = Table(
            {
                "id": MaskedColumn([2**62 + 1, 0, 3], mask=[0, 1, 0]),
                "mass": Column([1.5, np.nan, 3], unit="1e10 solMass", description="within r200"),
                "speed": MaskedColumn(np.arange(9, dtype=">f4").reshape(3, 3), mask=np.eye(3), unit="km/s"),
                "name": ["é", "", "M 31"],
                "code": [b"a", b"b", b"c"],
                "flag": [True, False, True],
                "plain": np.array(["2020-01-01", "NaT", "1000-01-01"], "M8[s]"),
            }
        )
        for ranks in WAYS:
            got = back(given, ranks).to_astropy()
            self.assertEqual(got.colnames, given.colnames)
            for name in given.colnames[:-1]:
                self.assertEqual(repr(got[name].tolist()), repr(given[name].tolist()))
                self.assertEqual(
                    (type(got[name]), got[name].unit, got[name].description),
                    (type(given[name]), given[name].unit, given[name].description),
                )
            np.testing.assert_array_equal(got["plain"].data.data, given["plain"])

    def test_times_are_exact_on_the_day_of_a_leap_second(self):
        texts = ["2016-12-31T23:59:59.999999999", "1972-06-30T12:00:00.000000001", "2000-01-01T00:00:00.000000000"]
        given = Table({"t": Time(texts, precision=9), "wait": TimeDelta([1e-9, -86400.5, 0], format="sec")})
        given["tai"], given["day"] = given["t"].tai, Time(["2016-12-31", "1999-01-02", "2000-01-01"], out_subfmt="date")
        given["t"][2] = given["wait"][2] = np.ma.masked
        for ranks in WAYS:
            result = back(given, ranks)
            arrays, got = result.to_numpy(), result.to_astropy()
            self.assertEqual(arrays["tai"].astype(str).tolist(), texts)
            self.assertEqual(arrays["wait"].tolist(), [1, -86400500000000, None])
            self.assertEqual(arrays["day"].dtype, "M8[D]")
            for name in given.colnames:
                self.assertEqual(
                    (type(got[name]), got[name].mask.tolist()), (type(given[name]), given[name].mask.tolist())
                )
                self.assertLess(np.abs((got[name][:2] - given[name][:2]).sec).max(), 1e-10)

    def test_quantities_bring_their_units_to_a_file(self):
        for given in (QTable({"d": [1, 2] * units.kpc}), {"d": [1, 2] * units.kpc}):
            back(given, None).write("out.h5", overwrite=True)
            self.assertEqual(relmr.read("out.h5").units, {"d": "kpc"})
        with self.refused("'kpc'", 1):
            relmr.sql("SELECT d FROM 'out.h5' UNION ALL SELECT d FROM t", tables={"t": {"d": [1] * units.m}})
        with self.refused("converts no units"):
            relmr.sql("SELECT $d", params={"d": 1 * units.kpc})

    def test_a_unit_that_astropy_does_not_know_is_kept(self):
        (self.folder / "t.ecsv").write_text(
            "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: r, unit: ckpc/hh, datatype: int64}\nr\n1\n"
        )
        self.assertEqual(str(relmr.read("t.ecsv").to_astropy()["r"].unit), "ckpc/hh")

    def test_coordinates_must_be_given_by_their_parts(self):
        with self.refused("SkyCoord", 1):
            back(Table({"c": SkyCoord([1], [2], unit="deg")}), None)
