"""Writes netCDF times with xarray and cftime, and a MAT-file with hdf5storage, and beside each what is read back.

Usage: python make_cf_and_matlab.py [xarray|cftime|matlab]...    hdf5storage 0.1 needs a NumPy before 2.
NAME.json maps each column to its values, with null for a missing one. An instant is ISO text, and an interval a count
of nanoseconds.
"""

import json
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def save_expected(file, columns):
    lines = (f"{json.dumps(name)}: {json.dumps(values, ensure_ascii=False)}" for name, values in columns.items())
    file.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def time_value(value):
    if np.isnat(value):
        return None
    return str(value) if value.dtype.kind == "M" else int(value.astype("m8[ns]").astype("i8"))


def make_xarray():
    import xarray

    def times(*texts, unit="ns"):
        return np.array(texts, f"M8[{unit}]")

    days = times("1969-12-31", "2020-02-29", "2020-03-01")
    data = xarray.Dataset(
        {
            "gap": ("time", times("2020-05-01", "NaT", "2020-05-03")),
            "fine": ("time", times("1969-12-31T23:59:59.999999999", "2020-01-01T00:00:00.000000001", "NaT")),
            "old": ("time", times("1000-01-01T12:00", "1582-10-10", "3000-01-01", unit="s")),
            "floats": ("time", times("2001-01-01T06:00", "NaT", "1899-12-31T18:00")),
            "filled": ("time", times("2001-01-01T06:00", "NaT", "2001-01-02")),
            "lag": ("time", np.array([90, "NaT", -1], "m8[m]").astype("m8[ns]")),
            "time_bounds": (("time", "ends"), np.stack([days, days + np.timedelta64(1, "D")], axis=1)),
        },
        coords={"time": ("time", days, {"bounds": "time_bounds"})},
    )
    encoding = {
        "time": {"units": "days since 1950-01-01"},
        "floats": {"units": "days since 1900-01-01", "dtype": "f8"},
        "filled": {"units": "hours since 2001-01-01T00:00:00+02:00", "dtype": "i2", "_FillValue": -999},
    }
    file = HERE / "xarray_times.nc"
    data.to_netcdf(file, encoding=encoding)
    with xarray.open_dataset(file, decode_times=xarray.coders.CFDatetimeCoder(time_unit="s")) as read:
        columns = {name: read[name].values for name in read.variables}
    bounds = columns.pop("time_bounds")
    columns.update({"time_bounds[0]": bounds[:, 0], "time_bounds[1]": bounds[:, 1]})
    save_expected(file, {name: list(map(time_value, values)) for name, values in columns.items()})


def make_cftime():
    import cftime
    import netCDF4

    variables = {
        "reanalysis": ("f8", "hours since 1-1-1 00:00:0.0", "standard", [17067072, 17067078.5, 17698200]),
        "proleptic": ("i4", "days since 0001-01-01", "proleptic_gregorian", [0, 577735, 737000]),
        "julian_day": ("f8", "days since -4713-01-01 12:00:00", "gregorian", [2451545, 2440587.5, 2299160.5]),
        "reform": ("i2", "days since 1582-10-04", "standard", [1, 0, -1]),
        "zoned": ("f4", "minutes since 1992-10-08 15:15:42.5 -06:00", "standard", [0, 0.5, -1440]),
    }
    file = HERE / "cftime_times.nc"
    with netCDF4.Dataset(file, "w") as data:
        data.createDimension("row", 3)
        for name, (dtype, units, calendar, values) in variables.items():
            variable = data.createVariable(name, dtype, "row")
            variable.units, variable.calendar = units, calendar
            variable[:] = values
    with netCDF4.Dataset(file) as data:
        columns = {
            name: [
                time.change_calendar("proleptic_gregorian").isoformat()
                for time in cftime.num2date(variable[:], variable.units, variable.calendar)
            ]
            for name, variable in data.variables.items()
        }
    save_expected(file, columns)


def make_matlab():
    import hdf5storage

    def column(values, dtype):
        return np.array(values, dtype).reshape(-1, 1)

    stars = {
        "id": column([7, 8, 9], "i4"),
        "mass": np.array([[0.5, 1.5, 2.5]]),
        "seen": column([True, False, True], bool),
        "position": np.arange(6.0).reshape(3, 2),
        "name": column(["Vega", "α Cen", ""], object),
        "survey": "bright",
        "notes": np.zeros((0, 0)),
    }
    file = HERE / "hdf5storage.mat"
    file.unlink(missing_ok=True)
    hdf5storage.savemat(str(file), {"stars": stars}, store_python_metadata=False)
    read = hdf5storage.loadmat(str(file))["stars"].flat[0]
    columns = {name: read[name].ravel().tolist() for name in ("id", "mass", "seen")}
    columns["position"] = read["position"].tolist()
    columns["name"] = ["".join(cell.ravel()) for cell in read["name"].ravel()]
    save_expected(file, dict(sorted(columns.items())))


if __name__ == "__main__":
    makers = {"xarray": make_xarray, "cftime": make_cftime, "matlab": make_matlab}
    for producer in sys.argv[1:] or makers:
        makers[producer]()
