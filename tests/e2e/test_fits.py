"""FITS tables that astropy wrote."""

import gzip

import h5py
import numpy as np
from astropy.io import fits
from harness import needs_format
from sql_harness import SqlTest
from table_files import column, ragged, table

ROWS = 3001
N = np.arange(ROWS)


@needs_format("FITS")
class Fits(SqlTest):
    def write(self, *units, name="a.fits"):
        fits.HDUList([fits.PrimaryHDU(np.zeros((3, 4), "i2")), *units]).writeto(self.folder / name)

    def patch(self, old, new):
        data = (self.folder / "a.fits").read_bytes()
        self.assertEqual((data.count(old), len(old)), (1, len(new)))
        (self.folder / "a.fits").write_bytes(data.replace(old, new))

    def test_each_type(self):
        columns = {
            "flag": ("L", N % 3 == 0, {}),
            "bits": ("11X", (N[:, None] >> np.arange(11)) % 2 == 1, {}),
            "u8": ("B", N.astype("u1"), {}),
            "i16": ("I", -N.astype("i2"), {}),
            "u16": ("I", (65535 - N).astype("u2"), {"bzero": 2**15}),
            "u32": ("J", (2**32 - 1 - N).astype("u4"), {"bzero": 2**31}),
            "i64": ("K", N - 2**62, {}),
            "u64": ("K", np.uint64(2**64 - 1) - N.astype("u8"), {"bzero": 2**63}),
            "f32": ("E", (N / 8).astype("f4"), {"unit": "km/s"}),
            "pos": ("3D", N[:, None] / [1, 3, 7], {}),
        }
        self.write(table("T", *(column(name, form, values, **more) for name, (form, values, more) in columns.items())))
        rows = list(zip(*(values.tolist() for _, values, _ in columns.values())))
        self.check_answers(
            {
                "SELECT * FROM 'a.fits'": rows,
                "SELECT pos, u64 FROM 'a.fits:t' WHERE u8 = 7 AND flag": [
                    (r[9], r[7]) for r in rows if r[2] == 7 and r[0]
                ],
                "SELECT count(*) FROM 'a.fits:1'": [(ROWS,)],
            },
            ordered=True,
        )
        self.succeed("copy", "a.fits", "-o", "out.h5")
        with h5py.File(self.folder / "out.h5") as file:
            self.assertEqual(
                [file["result"][name].dtype for name in columns], [v.dtype for _, v, _ in columns.values()]
            )
            self.assertEqual(file["result/f32"].attrs["units"], "km/s")

    def test_nulls_scaling_padding_and_shapes(self):
        unit = table(
            "T",
            column("n", "J", [1, -99, 3], null=-99),
            column("x", "D", [np.nan, np.inf, 0.5]),
            column("packed", "I", [2, 4, -1], null=-1),
            column("i8", "B", [0, 128, 255]),
            column("name", "6A", [" a  ", "", "b\0junk"]),
            column("ok", "L", [True, False, True]),
            column("m", "6I", np.arange(18).reshape(3, 2, 3), dim="(3,2)"),
            column("z", "C", [1 + 2j, 3j, 4]),
            column("tags", "4A", [["a", "bb"], ["c", "d"], ["e", "f"]], dim="(2,2)"),
        )
        self.write(unit)
        with open(self.folder / "a.fits", "r+b") as file:
            data = file.read()
            end = data.rindex(b"END" + b" " * 77)
            cards = [fits.Card(*card).image for card in (("TSCAL3", 0.5), ("TZERO3", 10), ("TZERO4", -128))]
            file.seek(end)
            file.write("".join([*cards, "END".ljust(80)]).encode())
            file.seek(data.rindex(b"junkT") + len("junk"))
            file.write(b"\0")
        self.assertEqual(
            self.result("copy", "a.fits", ranks=2).rows,
            [
                (1, None, 11.0, -128, " a", True, ((0, 1, 2), (3, 4, 5)), (1, 2), "a", "bb"),
                (None, np.inf, 12.0, 0, None, False, ((6, 7, 8), (9, 10, 11)), (0, 3), "c", "d"),
                (3, 0.5, None, 127, "b", None, ((12, 13, 14), (15, 16, 17)), (4, 0), "e", "f"),
            ],
        )

    def test_arrays_of_varying_length(self):
        lists = [tuple(range(i, i + i % 4)) for i in range(ROWS)]
        words = [f"w{i}" * (i % 3) for i in range(ROWS)]
        self.write(
            table(
                "T",
                column("id", "J", N),
                column("p", "PJ()", ragged(lists, "i4"), null=5),
                column("q", "QD()", ragged(lists, "f8")),
                column("w", "PA()", np.array(words, object)),
            )
        )
        rows = [(i, tuple(None if x == 5 else x for x in v), v, words[i]) for i, v in enumerate(lists)]
        queries = {"SELECT * FROM 'a.fits'": rows, "SELECT * FROM 'a.fits' WHERE id % 100 = 3": rows[3::100]}
        self.check_answers(queries, ordered=True)
        self.patch(np.array([ROWS - 2, 3], ">i4").tobytes(), np.array([ROWS - 2, 2**30], ">i4").tobytes())
        self.refuse("copy", "a.fits", "-o", "-", status=1, mentions=("a.fits", "row 2999", "damaged"), ranks=2)

    def test_ascii_tables(self):
        columns = [
            column("name", "A5", ["a b", "none", "c"], null="none"),
            column("n", "I20", [2**60 + 1, -99, 3], null="-99"),
            column("x", "F8.3", [1.5, 7.125, 9.875]),
            column("y", "D14.4", [1e200, -2.5, 0]),
        ]
        self.write(table("T", *columns, is_ascii=True))
        self.patch(b"7.125", b" 7125")
        self.patch(b"9.875", b"     ")
        expected = [("a b", 2**60 + 1, 1.5, 1e200), (None, None, 7.125, -2.5), ("c", 3, None, 0)]
        self.assertEqual(self.result("copy", "a.fits", ranks=2).rows, expected)
        self.patch(b"1.500", b"1.5x0")
        self.refuse("copy", "a.fits", "-o", "-", status=1, mentions=("a.fits", '"x"', "no number"))

    def test_wide_rows(self):
        self.write(
            table(
                "T",
                column("id", "K", N[:90]),
                column("flux", "9000D", N[:90, None] + np.zeros(9000)),
                column("z", "J", -N[:90]),
            )
        )
        self.check_answers(
            {
                "SELECT id FROM 'a.fits'": [(i,) for i in range(90)],
                "SELECT list_sum(flux), z FROM 'a.fits' WHERE id % 7 = 6": [(9000 * i, -i) for i in range(6, 90, 7)],
            }
        )

    def test_units_are_chosen_by_name_number_or_pattern(self):
        units = [table(name, column("x", "J", [number])) for number, name in enumerate(("SRC", "CCD", "CCD"), 1)]
        units[0].header.update(
            {"HIERARCH ESO TEL AIRM": 1.25, "NOTE": "it's " + "long " * 30, "DONE": True, "LEFT": None}
        )
        self.write(*units, fits.ImageHDU(np.zeros(3), name="MASK"))
        self.check_answers(
            {
                "SELECT x, _path FROM 'a.fits:*'": [(1, "/SRC"), (2, "/2"), (3, "/3")],
                "SELECT x FROM 'a.fits:3'": [(3,)],
                """SELECT "ESO TEL AIRM", note, done, "LEFT" FROM attributes('a.fits:SRC')""": [
                    (1.25, ("it's " + "long " * 30).strip(), True, None)
                ],
                "SELECT naxis1, bitpix FROM attributes('a.fits')": [(4, 16)],
            }
        )
        self.assertIn("a.fits:/SRC  1 row, 1 column (FITS binary table)", self.succeed("ls", "a.fits").stdout)
        for path, mentions in {
            "": "several tables",
            ":CCD": "2 HDUs",
            ":MASK": "an image",
            ":9": "/SRC, /2, /3",
        }.items():
            self.refuse("copy", f"a.fits{path}", "-o", "-", status=1, mentions=mentions)

    def test_a_name_is_only_a_name(self):
        (self.folder / "mem:").mkdir()
        names = ["a.fits[1][x>1]", "mem://b.fits", "~c.fits", "d(e).fits+1", "!f.gz", "stdin"]
        for name in names:
            self.write(table("T", column("x", "J", [1, 2])), name="made.fits")
            (self.folder / "made.fits").rename(self.folder / name)
        self.check_answers({f"SELECT * FROM '{name}'": [(1,), (2,)] for name in names}, rank_counts=[None])

    def test_damage_is_named(self):
        self.write(table("A", column("x", "K", N)), table("B", column("y", "PE()", ragged([[1] * 900] * 2, "f4"))))
        size = (self.folder / "a.fits").stat().st_size
        self.refuse_each_cut(
            "a.fits", "a.fits:B", [0, 20, 100, 2900, 5800, 9000, size - 11_519, size - 9000, size - 2000]
        )
        (self.folder / "b.fits.gz").write_bytes(gzip.compress((self.folder / "a.fits").read_bytes()))
        self.refuse("ls", "b.fits.gz", status=1, mentions=("b.fits.gz", "gunzip"))
        self.patch(b"'K       '", b"'J       '")
        self.refuse("copy", "a.fits:A", "-o", "-", status=1, mentions=("a.fits", "damaged"))
