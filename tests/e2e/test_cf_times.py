"""Numbers whose `units` make them times, in netCDF and plain HDF5; and netCDF's characters and dimensions."""

import json
import random
from fractions import Fraction

import h5py
import numpy as np
from harness import ROOT
from sql_harness import SqlTest

PRODUCERS = ROOT / "tests" / "producers"
NAT = np.iinfo("i8").min
SECOND = 10**9
STEPS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": SECOND, "min": 60 * SECOND, "h": 3600 * SECOND, "d": 86400 * SECOND}


def instants(texts):
    """Each spelling of one instant comes out the same."""
    return [text and str(np.datetime64(text, "us" if len(text) < 27 else "ns")).rstrip("0") for text in texts]


def decoded(number, step, grain):
    """A float's nanoseconds from its origin: the coarsest rounding that gives the float back, else that to `grain`."""
    exact = Fraction(float(number)) * step
    for size in (SECOND, 10**6, 10**3):
        time = round(exact / size) * size
        if size >= grain and type(number)(time / Fraction(step)) == number:
            return time
    return round(exact / grain) * grain


class TimeTest(SqlTest):
    def write(self, name, netcdf=False, **variables):
        """Each variable is its values and its attributes, or in place of those its units."""
        with h5py.File(self.folder / name, "w", track_order=True) as file:
            if netcdf:
                file.attrs["_NCProperties"] = np.bytes_("version=2")
            for column, (values, attributes) in variables.items():
                file[column] = values
                file[column].attrs.update({"units": attributes} if isinstance(attributes, str) else attributes)
        return name

    def columns(self, queries, *options, **launch_options):
        """The first column of each query."""
        answers = self.answers(queries, *options, **launch_options)
        return [[row[0] for row in table.rows] for _, table in answers]

    def times(self, table, names, *options, **launch_options):
        queries = [f"SELECT CAST({name} AS VARCHAR) FROM '{table}'" for name in names]
        return list(map(instants, self.columns(queries, *options, **launch_options)))

    def types(self, table, *options):
        lines = self.succeed("ls", table, *options).stdout.splitlines()[1:]
        return {line.split()[0]: line.split()[1].rstrip(",") for line in lines}


class Decoding(TimeTest):
    def test_files_of_xarray_and_cftime(self):
        for name in ("xarray_times", "cftime_times"):
            file = PRODUCERS / f"{name}.nc"
            expected = json.loads(file.with_suffix(".json").read_text())
            lags = expected.pop("lag", None)
            self.assertEqual(self.times(file, expected, ranks=2), list(map(instants, expected.values())))
            if lags:
                seconds = self.columns([f"SELECT epoch(lag) FROM '{file}'"])
                self.assertEqual(seconds, [[lag and lag / SECOND for lag in lags]])

    def test_spellings_of_steps_and_origins(self):
        cases = {  # of the stored 2
            "days since 2000": ("date", "2000-01-03"),
            "Days Since 2000-2": ("date", "2000-02-03"),
            "d @ 20000228": ("date", "2000-03-01"),
            "weeks after 1969-12-25 00:00:00.000 UTC": ("date", "1970-01-08"),
            "24 hr from 2000-01-01T00Z": ("date", "2000-01-03"),
            "DAY since 1 Jan 1970": ("date", "1970-01-03"),
            "days since 1970/01/01": ("date", "1970-01-03"),
            "days since 1500-02-29": ("date", "1500-03-12"),
            "days since 2000-01-01 12:00": ("timestamp(s)", "2000-01-03T12"),
            "days since 2000-01-01 00:00 +1": ("timestamp(s)", "2000-01-02T23"),
            "hours since 1-1-3 00:00:0.0": ("timestamp(s)", "0001-01-01T02"),
            "h ref 2000-01-01 6": ("timestamp(s)", "2000-01-01T08"),
            "mins since 2000-01-24_12:00:00": ("timestamp(s)", "2000-01-24T12:02"),
            "10 minutes since 2000-01-01 0:0:0 0:00": ("timestamp(s)", "2000-01-01T00:20"),
            "seconds since 1970-01-01T00:00:00Z": ("timestamp(s)", "1970-01-01T00:00:02"),
            "secs since 20000102T030405-0530": ("timestamp(s)", "2000-01-02T08:34:07"),
            "s since 2000-01-01 -06:00": ("timestamp(s)", "2000-01-01T06:00:02"),
            "seconds since 1992-10-8 15:15:42.5 -6:00": ("timestamp(ms)", "1992-10-08T21:15:44.5"),
            "1e-3 s since 1969-12-31 23:59:59": ("timestamp(ms)", "1969-12-31T23:59:59.002"),
            "msec since 1601-01-01": ("timestamp(ms)", "1601-01-01T00:00:00.002"),
            "microseconds since 1800-01-01": ("timestamp(us)", "1800-01-01T00:00:00.000002"),
            "seconds since 2000-01-01 00:00:00.000000001": ("timestamp(ns)", "2000-01-01T00:00:02.000000001"),
        }
        numbers = ("seconds", "seconds since launch", "hours since 0", "mm since 2000-01-01", "m since 2000-01-01")
        numbers += ("months since 2000-01-01", "days since 2001-02-29", "days since 1582-10-10", "h since 0000-01-01")
        numbers += ("s since 2000-01-01 00:00 EST", "day as %Y%m%d.%f")
        variables = {
            f"c{i}": (np.int32([2]), {"units": np.bytes_(units) if i % 2 else units})
            for i, units in enumerate([*cases, *numbers])
        }
        table = self.write("a.h5", **variables)
        types = [kind for kind, _ in cases.values()] + ["int32"] * len(numbers)
        self.assertEqual(list(self.types(table).values()), types)
        self.assertEqual(
            self.times(table, list(variables)[: len(cases)]), [instants([time]) for _, time in cases.values()]
        )

    def test_floats_take_the_coarsest_time_that_gives_them_back(self):
        generator, variables, expected = random.Random(1), {}, []
        for dtype in (np.float64, np.float32):
            for unit, step in STEPS.items():
                times = [generator.randrange(-(2**bits), 2**bits) for bits in range(20, 63) for _ in range(12)]
                times = [time - time % generator.choice((1, 10**3, 10**6, SECOND)) for time in times]
                numbers = np.array([time / step for time in times], dtype)
                numbers = np.concatenate([numbers, np.nextafter(numbers, dtype(0))])
                variables[f"{unit}_{dtype.__name__}"] = (numbers, f"{unit} since 1970-01-01")
                expected.append([decoded(number, step, 1 if step <= SECOND else 1000) for number in numbers])
        table = self.write("a.h5", **variables)
        actual = self.columns([f"SELECT epoch_ns({name}) FROM '{table}'" for name in variables], ranks=2)
        for name, times, wanted in zip(variables, actual, expected, strict=True):
            # Where two roundings are equally near, either will do.
            numbers, step = variables[name][0], STEPS[name.split("_")[0]]
            exact = [Fraction(float(number)) * step for number in numbers]
            self.assertEqual([x for x in zip(times, wanted, exact) if abs(x[0] - x[2]) != abs(x[1] - x[2])], [], name)
        self.write("b.h5", t=([1471392000.1, np.nextafter(1471392000.1, 0)], "seconds since 1970-01-01"))
        self.assertEqual(self.columns(["SELECT epoch_ns(t) % 1000000000 FROM 'b.h5'"])[0][0], 10**8)

    def test_every_kind_of_integer(self):
        kinds = ("i1", "u1", ">i2", "u2", "i4", ">u4", "i8", "u8")
        numbers = [np.array([np.iinfo(kind).min, 1, np.iinfo(kind).max], kind) for kind in kinds]
        variables = {f"c{i}": (values, "ns since 1970-01-01 00:00:01") for i, values in enumerate(numbers)}
        variables["c6"] = (numbers[6], "ns since 1970-01-01")
        variables["c7"] = (numbers[7][2:] - np.uint64([10**18, 2, 1]), "ns since 1677-01-01")
        expected = [[int(number) + SECOND for number in values] for values in numbers[:6]]
        origin = int(np.datetime64("1677-01-01", "s").astype("i8")) * SECOND
        expected += [[None, 1, 2**63 - 1], [int(number) + origin for number in variables["c7"][0]]]
        table = self.write("a.h5", **variables)
        self.assertEqual(self.columns([f"SELECT epoch_ns({name}) FROM '{table}'" for name in variables]), expected)

    def test_missing_and_packed_values(self):
        units = "days since 2000-01-01"
        variables = {
            "nan": ([np.nan, 1.5], {"units": units}),
            "nat": ([NAT, 36], {"units": "hours since 2000-01-01"}),
            "fill": ([1e300, 1.5], {"units": units, "_FillValue": 1e300}),
            "missing": ([-1e30, 1.5], {"units": units, "missing_value": -1e30}),
            "packed": (np.int16([-1, 5]), {"units": units, "scale_factor": 0.1, "add_offset": 1.0, "_FillValue": -1}),
        }
        expected = [instants([None, "2000-01-02T12"])]
        self.assertEqual(self.times(self.write("a.h5", **variables), map('"{}"'.format, variables)), expected * 5)
        self.write("a.nc", netcdf=True, t=([9.969209968386869e36, 1.5], units))
        self.assertEqual(self.times("a.nc", ["t"]) + self.times("a.nc:/t", ["t"]), expected * 2)

    def test_bounds_members_and_timedeltas(self):
        units = "days since 2000-01-01"
        self.write(
            "a.h5",
            early=([[0, 1]], {}),
            t=([0], {"units": units, "bounds": "early"}),
            model=([0], {"units": units, "calendar": "360_day", "climatology": "late"}),
            late=([[0, 1]], units),
            lag=([0.25], {"units": "seconds", "dtype": "timedelta64[ns]"}),
        )
        types = {"early": "date[2]", "t": "date", "model": "int64", "late": "int64[2]", "lag": "interval(ns)"}
        self.assertEqual(self.types("a.h5"), types)
        records = np.array([(1, 2)], [("t", "i4"), ("x", "i4")])
        self.write("b.h5", each=(records, {"units": [units, "m"]}), both=(records, units))
        self.assertEqual(self.types("b.h5:/each"), {"t": "date", "x": "int32"})
        self.assertEqual(self.types("b.h5:/both"), {"t": "int32", "x": "int32"})


class Pieces(TimeTest):
    def test_pieces_unite_by_the_instant(self):
        self.write("p0.h5", t=(np.int16([0, 1]), "days since 2021-03-01"))
        self.write("p1.h5", t=([-24.0, 0.5], "hours since 2021-03-02"))
        self.write("p2.h5", t=([1614643200 * SECOND, NAT], "nanoseconds since 1970-01-01"))
        expected = ["2021-03-01", "2021-03-02", "2021-03-01", "2021-03-02T00:30", "2021-03-02", None]
        for ranks in (None, 3):
            self.assertEqual(self.times("p?.h5", ["t"], ranks=ranks), [instants(expected)])
        queries = [
            "SELECT count(DISTINCT t) FROM 'p?.h5'",
            "SELECT rowid FROM 'p?.h5' WHERE rowid > 0 AND t >= '2021-03-02'",
            "SELECT count(*) FROM 'p0.h5' JOIN 'p1.h5' USING (t)",
        ]
        self.assertEqual(self.columns(queries, ranks=2), [[3], [1, 3, 4], [1]])

    def test_far_times(self):
        units = "seconds since 1970-01-01"
        self.write("p0.h5", t=([0.25], units))
        self.write("p1.h5", t=(np.append(np.zeros(5000), 32503680000.5), units))
        answers = self.columns(
            [f"SELECT CAST({end}(t) AS VARCHAR) FROM 'p?.h5' WHERE epoch(t) > 0" for end in ("min", "max")], ranks=2
        )
        self.assertEqual(answers, [["1970-01-01 00:00:00.25"], ["3000-01-01 00:00:00.5"]])
        self.write("q0.h5", t=([0], "ns since 2000-01-01"), x=([1], {}))
        self.write("q1.h5", t=([0, 400 * 366], "days since 2000-01-01"), x=([2, 3], {}))
        mentions = ("q1.h5", '"t"', "146400 in row 1", "overflows timestamp(ns)", "--type 't=int64'")
        self.refuse("sql", "SELECT max(t) FROM 'q?.h5'", ranks=2, status=1, mentions=mentions)
        self.assertEqual(self.columns(["SELECT count(t) FROM 'q?.h5'"], "--null", "t=146400"), [[2]])
        for number in (np.inf, 1e30, np.int64(2**62)):
            self.write("r.h5", t=([number], "days since 1970-01-01"))
            self.refuse("sql", "SELECT max(t) FROM 'r.h5'", status=1, mentions="overflows")

    def test_other_calendars_agree_whatever_their_spelling(self):
        self.write("a0.h5", t=([1], {"units": "days since 2000-1-1", "calendar": "noleap"}))
        self.write("a1.h5", t=([1.5], {"units": "Day since 2000-01-01 00:00:00", "calendar": "365_DAY"}))
        self.write("b0.h5", t=([1], {"units": "days since 2000-01-01", "calendar": "360_day"}), x=([7], {}))
        self.write("b1.h5", t=([1], {"units": "days since 2001-01-01", "calendar": "360_day"}), x=([8], {}))
        self.write("b2.h5", t=([1], {}))
        queries = ["SELECT t FROM 'a?.h5'", "SELECT x FROM 'b[01].h5'"]
        self.assertEqual(self.columns(queries, ranks=2), [[1, 1.5], [7, 8]])
        self.assertIn("counts days since 2000-01-01, noleap", self.succeed("ls", "a1.h5").stdout)
        self.refuse("sql", "SELECT t FROM 'b[01].h5'", ranks=2, status=1, mentions=("b1.h5", "2001-01-01, 360_day"))
        self.refuse("sql", "SELECT t FROM 'b[02].h5'", status=1, mentions=("b2.h5", "360_day"))
        self.write("b3.h5", t=([1], {"units": "days since 2000-01-01", "calendar": "julian"}))
        self.succeed("copy", "a?.h5", "-o", "same.h5")
        self.succeed("copy", "b[03].h5", "--columns", "t", "--type", "t=int64", "-o", "mixed.h5")
        for name, calendar in (("same.h5", "noleap"), ("mixed.h5", None)):
            with h5py.File(self.folder / name) as file:
                self.assertEqual(file["result/t"].attrs.get("calendar"), calendar)
        join = "SELECT count(*) FROM 'a0.h5' JOIN 'b0.h5' USING (t)"
        self.refuse("sql", join, status=2, mentions=("noleap", "360_day"))
        self.assertEqual(self.columns([join], "--type", "t=int64"), [[1]])


class Options(TimeTest):
    def setUp(self):
        super().setUp()
        attributes = {"units": "hours since 2000-01-01", "calendar": "standard", "actual_range": [1, 2], "axis": "T"}
        self.write("a.h5", t=(np.float32([1, 2]), attributes), half=([0.5, 1], attributes), x=([3, 4], "m"))

    def test_a_time_as_it_is_stored(self):
        for rule, dtype, values in (("t=int64", "i8", [1, 2]), ("t=float64", "f8", [1, 2]), ("*=string", "f4", [1, 2])):
            table = self.result("copy", "a.h5", "--columns", "t,x", "--type", rule, ranks=2)
            self.assertEqual((table.column("t"), table.dtypes), (values, {"t": np.dtype(dtype), "x": np.dtype("i8")}))
        self.assertEqual(self.columns(["SELECT half FROM 'a.h5'"], "--type", "half=string"), [["0.5", "1.0"]])
        self.refuse("sql", "SELECT half FROM 'a.h5'", "--type", "half=int64", status=1, mentions="0.5 in row 0")
        self.refuse("sql", "SELECT x FROM 'a.h5'", "--type", "x=float64", status=2, mentions="--type names 'x'")
        self.write("b.h5", t=([1], "hours since 2001-01-01"))
        self.refuse("sql", "SELECT t FROM '?.h5'", "--type", "t=int64", status=1, mentions="its unit is")

    def test_attributes_of_the_storage_go_only_with_the_stored_numbers(self):
        self.succeed("copy", "a.h5", "--type", "half=float64", "-o", "out.h5")
        with h5py.File(self.folder / "out.h5") as file:
            stored, time = file["result/half"].attrs, file["result/t"].attrs
            self.assertEqual((stored["units"], list(stored["actual_range"])), ("hours since 2000-01-01", [1, 2]))
            self.assertEqual((time["axis"], "actual_range" in time), ("T", False))
            self.assertNotIn("hours", str(time.get("units")))

    def test_null_takes_a_stored_number_or_a_time(self):
        queries = [f"SELECT count({name}) FROM 'a.h5'" for name in ("t", "half", "x")]
        self.assertEqual(self.columns(queries, "--null", "half=0.5", "--null", "t=2000-01-01 02:00"), [[1], [1], [2]])
        self.assertEqual(self.columns(queries, "--null", "*=2000-01-01T01:00Z", "--null", "*=.5"), [[1], [0], [2]])
        self.assertEqual(self.columns(queries[1:], "--null", "half=0.5", "--type", "half=int64"), [[1], [2]])
        self.refuse("sql", queries[0], "--null", "t=never", status=2, mentions="timestamp")


class Netcdf(TimeTest):
    def test_characters_lose_their_padding(self):
        words = np.array([b"K7    ", b"K7\0\0\0\0", b"K7 \0xy", b" a b  ", b"      ", b"sixsix"]).view("S1")
        with h5py.File(self.folder / "a.nc", "w") as file:
            file.attrs["_NCProperties"] = np.bytes_("version=2")
            character = h5py.h5t.C_S1.copy()
            dataset = h5py.h5d.create(file.id, b"id", character, h5py.h5s.create_simple((6, 6)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, words, character)
        self.assertEqual(self.result("copy", "a.nc", ranks=2).column("id"), ["K7"] * 3 + [" a b", "", "sixsix"])

    def test_two_dimensions_of_one_length_stay_apart(self):
        self.write("a.nc", netcdf=True, lat=([1, 2], {}), lon=([3, 4], {}), area=([5, 6], {}))
        with h5py.File(self.folder / "a.nc", "a") as file:
            file["g/north"], file["g/east"] = [7, 8], [9, 10]
            for dimension, variables in (("lat", ["area", "g/north"]), ("lon", ["g/east"])):
                file[dimension].make_scale(dimension)
                for variable in variables:
                    file[variable].dims[0].attach_scale(file[dimension])
        queries = ["SELECT * FROM 'a.nc:/'", """SELECT lon + "g/east" + rowid FROM 'a.nc:/'"""]
        tables = [table.rows for _, table in self.answers(queries, ranks=2)]
        self.assertEqual(tables, [[(1, 5), (2, 6)], [(12,), (15,)]])
        mentions = ('"area" along lat', '"lon" along lon')
        self.refuse("sql", "SELECT area FROM 'a.nc:/' WHERE lon > 3", ranks=2, status=1, mentions=mentions)
        self.refuse("sql", "SELECT north, east FROM 'a.nc:/g'", status=1, mentions=("along /lat", "along /lon"))
