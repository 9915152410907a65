"""Classic netCDF that netCDF4 wrote gives what the same contents give as netCDF-4."""

import netCDF4
import numpy as np
from harness import needs_format
from sql_harness import SqlTest

ROWS = 2500
N = np.arange(ROWS)
KINDS = {"1": "NETCDF3_CLASSIC", "2": "NETCDF3_64BIT_OFFSET", "5": "NETCDF3_64BIT_DATA", "4": "NETCDF4"}


def write_profiles(path, kind, length):
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.setncatts({"title": "profiles", "depths": np.array([1.5, 2.5])})
        for name, size in {"obs": length, "level": 3, "two": 2, "letters": 5, "twin": 3}.items():
            file.createDimension(name, size)

        def add(name, dtype, dimensions, values, fill=None, **attributes):
            variable = file.createVariable(name, dtype, dimensions, fill_value=fill)
            variable.set_auto_maskandscale(False)
            variable.setncatts(attributes)
            variable[...] = values

        add("time", "f8", ("obs",), N / 4, units="days since 1950-01-01", bounds="span")
        add("span", "f8", ("obs", "two"), N[:, None] + [0, 1])
        add("ancient", "f8", ("obs",), N * 1e8, units="seconds since 1970-01-01")
        add("temp", "f4", ("obs", "level"), N[:, None] + [0, 0.5, 9], fill=9, valid_max=np.float32(2000), units="K")
        add("packed", "i2", ("obs",), N - 5, scale_factor=np.float32(0.5), missing_value=np.int16(-5))
        add("count", "i1", ("obs",), N.astype("i1"), _Unsigned="true")
        add("unfilled", "i4", ("obs",), np.where(N % 2, N, netCDF4.default_fillvals["i4"]))
        add("name", "S1", ("obs", "letters"), np.array([f"n{i % 90} " for i in N], "S5").view("S1").reshape(-1, 5))
        add("flag", "S1", ("obs",), np.array([b"1", b" "] * (ROWS // 2)), fill=b" ")
        add("level", "i4", ("level",), [10, 20, 30])
        add("other", "i4", ("twin",), [1, 2, 3])
        add("launch", "i4", (), 3, units="days since 2000-01-01")


@needs_format("classic netCDF")
class Classic(SqlTest):
    def test_it_follows_the_rules_of_netcdf_4(self):
        queries = [
            "SELECT * FROM '{}'",
            "SELECT name, temp FROM '{}' WHERE count = 200",
            "SELECT level FROM '{}'",
            "SELECT * FROM '{}:/packed'",
            "SELECT * FROM grid('{}', 'temp', 'flag', 'name')",
            "SELECT * FROM attributes('{}')",
            "SELECT units, valid_max FROM attributes('{}:/temp')",
        ]
        write_profiles(self.folder / "4.nc", KINDS["4"], ROWS)
        answers = [table.rows for _, table in self.answers([query.format("4.nc") for query in queries], suffix="h5")]
        with netCDF4.Dataset(self.folder / "4.nc") as file:
            names = ("temp", "packed", "count", "unfilled")
            self.assert_rows(
                [row[3:7] for row in answers[0]],
                [
                    (None if not any(x is not None for x in temp) else temp, *rest)
                    for temp, *rest in zip(*(file[name][:].tolist() for name in names))
                ],
                ordered=True,
            )
        self.assertEqual(answers[5], [("profiles", (1.5, 2.5), 10_960)])
        expected = {}
        for name, length in (("1", None), ("2", ROWS), ("5", None)):
            write_profiles(self.folder / f"ufs:{name}.nc", KINDS[name], length)
            expected |= {query.format(f"ufs:{name}.nc"): rows for query, rows in zip(queries, answers)}
        self.check_answers(expected, ordered=True)
        self.refuse("sql", "SELECT level, other FROM 'ufs:1.nc'", status=1, mentions="different dimensions")
        self.assertEqual(self.succeed("ls", "ufs:1.nc:/temp").stderr, "")

    def test_a_lone_record_variable_has_no_padding(self):
        with netCDF4.Dataset(self.folder / "a.nc", "w", format=KINDS["1"]) as file:
            file.createDimension("t", None)
            file.createVariable("x", "i2", ("t",))[:] = N
        self.check_answers(
            {"SELECT * FROM 'a.nc'": [(i,) for i in N], "SELECT * FROM grid('a.nc')": [(i, i) for i in N]}
        )

    def test_the_types_of_cdf_5(self):
        values = {"u1": 254, "u2": 65_534, "u4": 2**32 - 2, "i8": 2**63 - 1, "u8": 2**64 - 1}
        with netCDF4.Dataset(self.folder / "a.nc", "w", format=KINDS["5"]) as file:
            file.createDimension("t", 1)
            for kind, value in values.items():
                file.createVariable(kind, kind, ("t",))[:] = np.array([value], kind)
        self.assertEqual(self.result("copy", "a.nc").rows, [tuple(values.values())])

    def test_a_file_that_is_cut_short_is_named(self):
        for length in (None, ROWS):
            write_profiles(self.folder / "a.nc", KINDS["1"], length)
            size = (self.folder / "a.nc").stat().st_size
            self.refuse_each_cut("a.nc", "a.nc", [3, 6, 30, 120, 700, size // 2, size - 4])
