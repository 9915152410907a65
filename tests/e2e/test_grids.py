"""grid(), against what netCDF4 and h5py read from the files that they wrote."""

import itertools
import random

import h5py
import netCDF4
import numpy as np
from harness import needs_format
from sql_harness import SqlTest

DAY = 86_400_000_000
EPOCH_2000 = 10_957 * DAY
SHAPE = {"time": 70, "lat": 5, "lon": 6}


def write_weather(path, kind, first_day=0):
    rng = np.random.default_rng(first_day)
    options = {"zlib": True, "chunksizes": (8, 2, 4)} if kind == "NETCDF4" else {}
    with netCDF4.Dataset(path, "w", format=kind) as file:
        for name, length in (SHAPE | {"time": None, "letters": 3}).items():
            file.createDimension(name, length)
        file.createVariable("time", "i4", ("time",)).units = f"days since 2000-01-{first_day + 1:02}"
        file["time"][:] = np.arange(SHAPE["time"])
        file.createVariable("lat", "f4", ("lat",))[:] = np.linspace(-40, 40, SHAPE["lat"])
        t = file.createVariable("t", "i2", tuple(SHAPE), fill_value=-1, **options)
        t.setncatts({"scale_factor": 0.25, "add_offset": 200.0, "units": "K"})
        t[:] = np.ma.masked_greater(200 + rng.integers(0, 400, tuple(SHAPE.values())) / 4, 290)
        file.createVariable("land", "i1", ("lon", "lat"))[:] = rng.integers(0, 2, (SHAPE["lon"], SHAPE["lat"]))
        file.createVariable("zone", "S1", ("lat", "letters"))[:] = np.array([list(f"z{i} ") for i in range(5)], "S1")


def weather_rows(path):
    """(time, lat, lon, t, land, zone)"""
    with netCDF4.Dataset(path) as file:
        first = EPOCH_2000 + (int(file["time"].units[-2:]) - 1) * DAY
        t, lat, land = file["t"][:].tolist(), file["lat"][:].tolist(), file["land"][:].tolist()
    cells = itertools.product(*map(range, SHAPE.values()))
    return [(first // DAY + day, lat[y], x, t[day][y][x], land[x][y], f"z{y}") for day, y, x in cells]


class Weather(SqlTest):
    def check_kind(self, kind):
        for number in range(2):
            write_weather(self.folder / f"w{number}.nc", kind, 5 * number)
        rows = weather_rows(self.folder / "w0.nc")
        both = rows + weather_rows(self.folder / "w1.nc")
        grid = "grid('w0.nc', 't', 'land', 'zone')"
        self.check_answers(
            {
                f"SELECT * FROM {grid}": rows,
                f"SELECT * FROM {grid} WHERE month(time) = 2 AND lat > 0 AND t < 250": [
                    row for row in rows if 31 <= row[0] - rows[0][0] < 60 and row[1] > 0 and (row[3] or 999) < 250
                ],
                f"SELECT land, t FROM {grid} WHERE lon = 5 OR lat = 0": [
                    (row[4], row[3]) for row in rows if row[2] == 5 or row[1] == 0
                ],
                f"SELECT count(*) FROM {grid} WHERE lat > 90": [(0,)],
                "SELECT time, lon, t FROM grid('w?.nc', 'T') WHERE time = '2000-01-07' AND lat = -40": [
                    (row[0], row[2], row[3]) for row in both if row[:2] == (rows[0][0] + 6, -40)
                ],
                "SELECT * FROM grid('w0.nc:/land')": {(row[2], row[1], row[4]) for row in rows},
                "SELECT count(*), count(t) FROM grid('w0.nc')": [(len(rows), sum(row[3] is not None for row in rows))],
            }
        )
        self.assertIn("time 70 x lat 5 x lon 6: grid('w0.nc', 't')", self.succeed("ls", "w0.nc").stdout)
        self.succeed("copy", "grid('w0.nc', 't')", "-o", "out.h5")
        with h5py.File(self.folder / "out.h5") as file:
            self.assertEqual(file["result/t"].attrs["units"], b"K" if kind == "NETCDF4" else "K")
            self.assertNotIn("scale_factor", file["result/t"].attrs)

    def test_netcdf_4(self):
        self.check_kind("NETCDF4")

    @needs_format("classic netCDF")
    def test_classic_netcdf(self):
        self.check_kind("NETCDF3_CLASSIC")

    def test_mistakes_are_named(self):
        write_weather(self.folder / "w.nc", "NETCDF4")
        (self.folder / "a.csv").write_text("a\n1\n")
        for call, mentions in {
            "grid('w.nc', 'lnad')": "did you mean 'land'",
            "grid('w.nc', 'land', 'time')": ("/time (time = 70)", "/land (lon = 6, lat = 5)"),
            "grid('w.nc:/none', 't')": "/none",
            "grid('a.csv', 'a')": "no grids",
        }.items():
            self.refuse("copy", call, "-o", "-", status=1, mentions=mentions)


class Datasets(SqlTest):
    def test_any_shapes_and_chunks(self):
        rng = random.Random(1)
        expected = {}
        with h5py.File(self.folder / "a.h5", "w") as file:
            for number in range(12):
                shape = [rng.randint(1, 9) for _ in range(rng.randint(1, 4))]
                values = np.arange(np.prod(shape)).reshape(shape)
                for name, dtype in (("a", "i8"), ("b", ">f4"), ("c", "S4")):
                    chunks = tuple(rng.randint(1, extent) for extent in shape) if rng.random() < 0.8 else None
                    method = rng.choice([None, "gzip"]) if chunks else None
                    file.create_dataset(
                        f"g{number}/{name}", data=values.astype(dtype), chunks=chunks, compression=method
                    )
                rows = [(*index, value, value, str(value)) for index, value in np.ndenumerate(values)]
                expected[f"SELECT * FROM grid('a.h5:/g{number}', '*')"] = rows
                last = f"i{len(shape) - 1}"
                expected[f"SELECT * FROM grid('a.h5:/g{number}') WHERE {last} % 3 = 0 AND i0 <> 1"] = [
                    row for row in rows if row[len(shape) - 1] % 3 == 0 and row[0] != 1
                ]
        self.check_answers(expected, ordered=True)

    def test_grids_of_many_tiles(self):
        shape = (7, 301, 503)
        values = np.arange(np.prod(shape)).reshape(shape)
        with h5py.File(self.folder / "a.h5", "w") as file:
            file.create_dataset("maps", data=values, chunks=(1, 301, 503), compression=1, shuffle=True)
            file.create_dataset("series", data=values, chunks=(7, 40, 50))
            file.create_dataset("blocks", data=values.astype("i4"), chunks=(2, 100, 300))
            file["plain"], file["turned"], file["long"] = values, values[0].T, values.ravel()
        place = "(i0 * 301 + i1) * 503 + i2"
        picked = values[2:5, 100:, 3::250]
        expected = {"SELECT count(*) FROM grid('a.h5', 'long') WHERE i0 = long": [(values.size,)]}
        for names in (["maps"], ["series"], ["blocks"], ["plain"], ["maps", "series", "blocks", "plain"]):
            grid = f"grid('a.h5', {', '.join(map(repr, names))}, 'turned')"
            right = " AND ".join(f"{name} = {place}" for name in names) + " AND turned = i1 * 503 + i2"
            query = f"SELECT count(*), sum({names[0]}) FROM {grid} WHERE {right}"
            expected[query] = [(values.size, values.sum())]
            expected[f"{query} AND i0 BETWEEN 2 AND 4 AND i1 >= 100 AND i2 % 250 = 3"] = [(picked.size, picked.sum())]
        self.check_answers(expected)

    def test_a_condition_on_a_coordinate_reads_only_its_chunks(self):
        values = np.arange(40 * 60).reshape(40, 60)
        with h5py.File(self.folder / "a.h5", "w") as file:
            dataset = file.create_dataset("v", data=values, chunks=(10, 20), compression="gzip")
            for corner in itertools.product(range(0, 40, 10), range(0, 60, 20)):
                if corner != (10, 20):
                    dataset.id.write_direct_chunk(corner, b"not deflated")
        query = "SELECT sum(v) FROM grid('a.h5', 'v') WHERE v >= 0 AND i0 BETWEEN 10 AND 19 AND i1 // 20 = 1"
        self.check_answers({query: [(values[10:20, 20:40].sum(),)]})
        self.refuse("sql", query.replace("19", "20"), status=1, mentions=("a.h5", "damaged"))

    def test_a_vast_grid_is_not_walked_for_a_few_cells(self):
        with h5py.File(self.folder / "a.h5", "w") as file:
            file.create_dataset("v", (10**5, 10**5, 10**4), "i4", chunks=(8, 8, 512), fillvalue=7)[5, 6, 7] = 1
        query = "SELECT count(*), sum(v) FROM grid('a.h5', 'v') WHERE i0 = 5 AND i1 IN (6, 99999)"
        self.check_answers({query: [(20_000, 7 * 20_000 - 6)]})
