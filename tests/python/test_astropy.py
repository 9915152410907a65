"""Tables of astropy go in and come back equal, with their units."""

import numpy as np
import relmr
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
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

    def test_the_rows_of_a_fits_file_lose_their_padding(self):
        fits.BinTableHDU.from_columns([fits.Column("s", "6A", array=["M31"])]).writeto("t.fits")
        file = self.folder / "t.fits"
        file.write_bytes(file.read_bytes().replace(b"M31\0\0\0", b"M31   "))
        self.assertEqual(len(back(fits.getdata("t.fits", memmap=False), None, "SELECT * FROM t WHERE s = 'M31'")), 1)

    def test_a_unit_keeps_the_digits_of_its_scale(self):
        given = [1] * units.Unit(1.23456789012 * units.m)
        self.assertEqual(back({"d": given}, None).to_astropy()["d"].unit, given.unit)

    def test_what_has_no_equal_is_refused(self):
        odd = {"SkyCoord": SkyCoord([1], [2], unit="deg"), "too large": TimeDelta([1] * units.Myr)}
        odd |= {"local": Time(["2020-01-01"], scale="local"), "one Quantity": [[1, 2] * units.km]}
        for mention, column in odd.items():
            self.assertEqual(len(back({"a": [1], "b": column}, None, "SELECT a FROM t")), 1)
            with self.subTest(mention), self.refused(mention, 1):
                back({"b": column}, None)
        with self.refused("is a Row"):
            back(Table({"a": [1, 2]})[1], None)
        with self.refused("astropy cannot hold", 1):
            back({"t": np.array(["-5000-01-01"], "M8[D]")}, None).to_astropy()
