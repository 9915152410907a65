"""Result format 2: times and scales, read by h5py alone."""

import shutil

import h5py
import numpy as np
from harness import ROOT, RelmrTest, read_csv
from result_times import NAT, UNITS, load, random_times, write_times

# Never to be written again: later releases must go on reading it.
FORMAT_2_FILE = ROOT / "tests" / "formats" / "result-2.h5"
FORMAT_2_TEXT = """\
day,span[0],span[1],at_s,at_ms,at_us,at_ns,for_s,for_ms,for_us,for_ns,months,size,month,model,plain
2020-02-29,2020-02-28,2020-03-01,2020-03-04 12:30:00,2020-03-04 12:30:00.001,2020-03-04 12:30:00.000001,\
2020-03-04 12:30:00.000000001,1 day 02:00:00,1 day 02:00:00,1 day 02:00:00,1 day 02:00:00,1 year 2 months,\
"small, 5%",06,30.0,1
1582-10-15,1970-01-01,,1969-12-31 23:59:59,1969-12-31 23:59:59.999,1969-12-31 23:59:59.999999,\
1969-12-31 23:59:59.999999999,-00:00:01,-00:00:00.001,-00:00:00.000001,-00:00:00.000000001,-1 month,large,6,59.5,2
,,,,,,,,,,,,,X,360.0,3
"""
TIME_KINDS = [f"{word}({unit})" for word in ("timestamp", "interval") for unit in UNITS]
FORMAT_2_KINDS = ["date", "date[2]", *TIME_KINDS, "interval(months)", "string", "string", "float64", "int32"]


class Format2(RelmrTest):
    def attributes(self, file, name="."):
        with h5py.File(self.folder / file) as handle:
            return dict(handle["result"][name].attrs)

    def test_every_time_keeps_its_unit_shape_and_nulls(self):
        columns = random_times(3000)
        write_times(self.folder / "in.h5", columns)
        self.succeed("copy", "in.h5", "-o", "out.h5", ranks=3)
        self.succeed("copy", "out.h5", "-o", "again.h5", ranks=2)
        for file in ("out.h5", "again.h5"):
            self.assertEqual(self.attributes(file)["relmr_format"], 2)
            self.assertEqual(list(self.attributes(file)["relmr_kinds"]), ["date", *TIME_KINDS, "timestamp(s)[2]"] * 2)
            read = load(self.folder / file)
            for name, values in columns.items():
                self.assertEqual(read[name].dtype, values.dtype)
                np.testing.assert_array_equal(read[name], values, name)
                word = UNITS.get(np.datetime_data(values.dtype)[0], "days")
                expected = {"units": f"{word} since 1970-01-01", "calendar": "proleptic_gregorian"}
                if values.dtype.kind == "m":
                    expected = {"units": word, "dtype": str(values.dtype)}
                if name.endswith("_gaps"):
                    expected["_FillValue"] = NAT
                    with h5py.File(self.folder / file) as handle:
                        np.testing.assert_array_equal(handle[f"result/{name}.mask"], np.isnat(values))
                self.assertEqual(self.attributes(file, name), expected)

    def test_the_stored_file_still_reads_and_copies(self):
        self.succeed("copy", FORMAT_2_FILE, "-o", "again.h5", ranks=2)
        self.assertEqual(list(self.attributes("again.h5")["relmr_kinds"]), FORMAT_2_KINDS)
        for file in (FORMAT_2_FILE, "again.h5"):
            self.assertEqual(self.csv_result("copy", file), read_csv(FORMAT_2_TEXT))
        job = f"""
            COPY (SELECT min(model) AS model, max(size) AS size FROM '{FORMAT_2_FILE}') TO 'ends.h5';
            SELECT size FROM 'again.h5' WHERE size < (SELECT size FROM 'ends.h5') AND month = 6"""
        self.assertEqual(self.csv_result("sql", job).rows, [("small, 5%",)])
        scale = {"units": "days since 2000-01-01", "calendar": "360_day"}
        self.assertEqual(
            self.attributes("ends.h5", "model"), {**scale, "relmr_scale": "count:" + ", ".join(scale.values())}
        )
        other = self.table("other.h5", {"model": [30.0]})
        with h5py.File(self.folder / "other.h5", "a") as file:
            file["t/model"].attrs.update(scale, calendar="noleap")
        self.refuse("join", "ends.h5", other, status=2, mentions="model")
        self.assertIn(
            "2020-02-29  [2020-02-28, 2020-03-01]", self.succeed("select", "again.h5", "--columns", "day,span").stdout
        )

    def test_the_kinds_alone_make_a_time(self):
        table = self.table("in.h5", {"t": np.array([36, -1], "int16"), "n": [1, 2]})
        stored = {"units": "hours since 2000-01-01", "long_name": "launch", "valid_min": -5, "missing_value": -1}
        with h5py.File(self.folder / "in.h5", "a") as file:
            file["t/t"].attrs.update(stored)
        self.succeed("copy", table, "-o", "time.h5")
        time = {"units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian", "_FillValue": NAT}
        self.assertEqual(self.attributes("time.h5", "t"), {**time, "long_name": "launch"})
        job = f"""
            COPY (SELECT n FROM 'time.h5') TO 'none.h5';
            COPY (SELECT * FROM '{table}') TO 'plain.h5';
            COPY (SELECT t, DATE '2000-01-01' AS d FROM 'plain.h5') TO 'both.h5'"""
        self.succeed("sql", job, "--type", "t=int64")
        for file, number in (("none.h5", 1), ("plain.h5", 1), ("both.h5", 2)):
            self.assertEqual(self.attributes(file)["relmr_format"], number, file)
        self.assertEqual(self.attributes("both.h5", "t")["units"], stored["units"])
        query = (
            "SELECT a.t + b.t AS sum, c.t FROM 'plain.h5' a, 'both.h5' b, 'time.h5' c WHERE a.t + b.t > 50 AND c.n = 1"
        )
        self.assertEqual(self.csv_result("sql", query).rows, [("72", "2000-01-02 12:00:00")])

    def test_numerals_keep_their_scale_in_format_1(self):
        (self.folder / "months.csv").write_text("month,n\n06,1\n11,2\n")
        job = """COPY (SELECT * FROM 'months.csv') TO 'once.h5'; COPY (SELECT * FROM 'once.h5') TO 'twice.h5';
            SELECT month FROM 'twice.h5' WHERE month = 6"""
        self.assertEqual(self.csv_result("sql", job).rows, [("06",)])
        self.assertEqual(self.attributes("twice.h5")["relmr_format"], 1)

    def test_replacing_and_resuming(self):
        def run(day, *options):
            return self.succeed("sql", f"SELECT DATE '2020-01-0{day}' AS d", "-o", "out.h5", *options).stderr

        run(1)
        self.assertIn("up to date", run(1, "--resume"))
        self.assertNotIn("up to date", run(2, "--resume"))
        run(3, "--overwrite")
        self.assertEqual(load(self.folder / "out.h5")["d"], np.datetime64("2020-01-03"))
        with h5py.File(self.folder / "out.h5", "a") as file:
            file["result"].attrs["relmr_format"] = 3
        for arguments in (("select", "out.h5"), ("sql", "SELECT 1", "-o", "out.h5", "--overwrite")):
            self.refuse(*arguments, status=1, mentions="reads up to format 2; use a later release")

    def test_an_edited_column_is_refused_alone(self):
        shutil.copy(FORMAT_2_FILE, self.folder / "edited.h5")
        with h5py.File(self.folder / "edited.h5", "a") as file:
            group = file["result"]
            group["day"][0] = 2**62
            group["size"].attrs["relmr_scale"] = "count:days"
            del group["at_s"]
            group["at_s"] = [0.5, 1.5, 2.5]
            group["at_ns"][0] = NAT
            group.attrs["relmr_kinds"] = [kind.replace("interval(s)", "interval(x)") for kind in FORMAT_2_KINDS]
        causes = {"day": str(2**62), "size": "relmr_scale", "at_s": "written as timestamp(s)", "for_s": "relmr_kinds"}
        for column, cause in causes.items():
            self.refuse("select", "edited.h5", "--columns", column, status=1, mentions=cause)
        self.assertEqual(self.csv_result("sql", "SELECT count(at_ns) FROM 'edited.h5'").rows, [("2",)])
