"""Writes the files in this folder with the real libraries, and beside each the values that it holds.

Usage: python make_files.py [PRODUCER]...    Each needs only its own library; conda-forge has them all.
The producer python2 needs a `python2` with pandas and PyTables on the PATH.
NAME.json maps the path of each table in the file to its columns, with null for a missing value. Times are
counts of their own unit.
"""

import datetime
import gzip
import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
ROWS = 7
WORDS = ["alpha", "", "γάμμα", "delta", "a longer one, with a comma", "alpha", "ζ"]


def plain(value):
    if value is np.ma.masked:
        return None
    if isinstance(value, (np.ndarray, list)):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, datetime.date):
        return (value - datetime.date(1970, 1, 1)).days
    return value.decode() if isinstance(value, bytes) else value


def save_expected(file, tables):
    lines = (f"{json.dumps(path)}: {json.dumps(columns, ensure_ascii=False)}" for path, columns in tables.items())
    file.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def series_values(series):
    import pandas as pd

    missing = series.isna().tolist()
    if series.dtype == "category" and series.cat.categories.dtype.kind in "Mm":
        series = series.astype(series.cat.categories.dtype)
    values = series.array.asi8 if hasattr(series.array, "asi8") else series.astype(object)
    return [None if gone or value is pd.NA else plain(value) for value, gone in zip(values, missing, strict=True)]


def frame_columns(frame):
    """The index comes first, under the names that reset_index() gives it."""
    frame = frame.reset_index()
    return {str(name): series_values(frame[name]) for name in frame.columns}


def write_pandas():
    import pandas as pd

    times = pd.to_datetime(["2020-01-01", None, "1969-12-31", "2024-02-29", "2000-06-15", "2038-01-20", "2001-01-01"])
    numbers = pd.DataFrame(
        {
            "id": np.arange(ROWS) + (1 << 62),
            "mass": [1.5, math.nan, -0.25, 1e300, 0.1, 2.0, 3.0],
            "flag": np.arange(ROWS) % 3 == 0,
            "small": np.arange(ROWS, dtype=np.uint8),
            "count": np.arange(ROWS)[::-1],
            "größe x": np.linspace(0, 1, ROWS, dtype=np.float32),
            "when": times.as_unit("us"),
            "zoned": times.as_unit("ns").tz_localize("Europe/Paris"),
            "lag": pd.to_timedelta([1, 2, None, 4, 5, 6, 7], unit="s").as_unit("ms"),
        }
    )
    mixed = numbers.assign(
        word=[*WORDS[:3], None, *WORDS[4:]],
        kind=pd.Categorical(["star", "gas", None, "star", "hole", "gas", "dust"]),
        level=pd.Categorical([30, 10, 10, None, 20, 30, 10]),
    )
    pairs = pd.MultiIndex.from_arrays([[1, 1, 1, 2, 2, 3, 3], list("abcabab")], names=["run", "arm"])
    fixed = {
        "frame": numbers,
        "named_index": numbers.set_index("id"),
        "text_index": numbers[["mass"]].set_axis(list("abcdefg")),
        "multi_index": numbers[["mass", "count"]].set_axis(pairs),
        "number_labels": pd.DataFrame(np.arange(12.0).reshape(4, 3)),
        "series": numbers.set_index("id")["mass"],
        "empty": numbers[["id", "mass"]].iloc[:0],
    }
    table = {**fixed, "frame": mixed, "searchable": mixed}
    del table["empty"]  # the table format writes nothing for it
    for form, frames in (("fixed", fixed), ("table", table)):
        file = HERE / f"pandas_{form}.h5"
        file.unlink(missing_ok=True)
        for key, frame in frames.items():
            options = {"data_columns": ["word", "kind", "mass"]} if key == "searchable" else {}
            if form == "table":
                options |= {"index": key == "named_index", "complevel": 1}  # whole chunks would make the file large
            frame.to_hdf(file, key=key, format=form, **options)
        save_expected(file, {f"/{key}": frame_columns(pd.read_hdf(file, key)) for key in frames})
    mixed[["id", "kind"]].to_hdf(HERE / "pandas_alone.h5", key="df", mode="w", format="table", complevel=1)


def save_packed(file, frames):
    """PyTables gives each pickle a megabyte, nearly all zeros. pandas misreads some times, so these are as written."""
    if frames:
        save_expected(file, {f"/{key}": frame_columns(frame) for key, frame in frames.items()})
    file.with_suffix(".h5.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
    file.unlink()


def write_pandas_objects():
    import pandas as pd

    def objects(*values):
        return pd.Series(values, dtype=object)

    day = datetime.date
    frame = pd.DataFrame(
        {
            "id": np.arange(ROWS),
            "word": pd.Series([*WORDS[:3], None, *WORDS[4:]], dtype="str"),
            "nullable": pd.array([None, *WORDS[1:]], "string"),
            "gaps": objects(None, math.nan, pd.NA, pd.NaT, np.float64("nan"), np.str_("größe"), "nan"),
            "bytes": objects(*(word.encode() for word in WORDS)),
            "flag": objects(True, None, False, np.True_, math.nan, False, True),
            "count": objects(1, None, -(1 << 63), 1 << 40, np.int16(-5), 65535, np.uint8(255)),
            "ratio": objects(1, 0.5, None, np.float32(0.25), -1e300, 2, 3),
            "day": objects(day(2020, 2, 29), None, day(1, 1, 1), day(9999, 12, 31), pd.NaT, day(1969, 12, 31), None),
        }
    )
    pairs = pd.MultiIndex.from_arrays([objects(*[True, False] * 3, None), list("abcabab")], names=["kept", "arm"])
    frames = {
        "frame": frame,
        "compressed": frame[["word", "bytes"]],
        "series": frame["word"],
        "object_index": frame[["id"]].set_axis(pd.Index([None, *WORDS[1:]], dtype=object, name="name")),
        "object_level": frame[["id"]].set_axis(pairs),
        "mixed_labels": pd.DataFrame([[1, 2.5, 3]], columns=[0, "a", 1.5]),
        "empty": frame.iloc[:0],
    }
    file = HERE / "pandas_objects.h5"
    for key, value in frames.items():
        value.to_hdf(file, key=key, complevel=5 if key == "compressed" else None)
    save_packed(file, frames)


def write_pandas_times():
    import pandas as pd

    times = pd.to_datetime(["2020-02-29 12:30:00", None, "1969-12-31 23:59:59"])
    lags = times - times[2]
    units = ("s", "ms", "us", "ns")
    frame = pd.DataFrame(
        {f"at_{unit}": times.as_unit(unit) for unit in units}
        | {f"zoned_{unit}": times.as_unit(unit).tz_localize("Asia/Kolkata") for unit in units}
        | {f"lag_{unit}": lags.as_unit(unit) for unit in units}
    )
    small = pd.DataFrame({"n": [1, 2, 3]})
    frames = {
        "columns": frame,
        "by_time": small.set_axis(times.as_unit("ms").tz_localize("America/Lima")),
        "by_lag": small.set_axis(lags.as_unit("s")),
        "by_levels": small.set_axis(pd.MultiIndex.from_arrays([times.as_unit("ns"), lags], names=["at", "lag"])),
        **{
            f"by_{name}": small.set_axis(pd.period_range("2020", periods=3, freq=frequency))
            for name, frequency in {"quarter": "Q", "fiscal_quarter": "Q-JAN", "fortnight": "2W-TUE"}.items()
        },
    }
    grades = ["low", "mid, or so", "high"]
    ordered = pd.DataFrame(
        {
            "grade": pd.Categorical(["high", None, "low"], grades, ordered=True),
            "unordered": pd.Categorical(["high", None, "low"], grades),
            "rising": pd.Categorical([10, 9, None], [9, 10], ordered=True),
            "falling": pd.Categorical([10, 9, 100], [100, 10, 9], ordered=np.True_),
            "at": pd.Categorical(times.as_unit("s"), ordered=True),
            "backwards": pd.Categorical(times.as_unit("s"), times.as_unit("s")[[0, 2]], ordered=True),
        }
    )
    fixed = {
        "by_date": small.set_axis([datetime.date(2020, 2, 29), datetime.date(1, 1, 1), datetime.date(1970, 1, 1)]),
        "empty": frame[["at_s", "zoned_us", "lag_ms"]].iloc[:0],
    }
    for form, own in (("fixed", fixed), ("table", {"categories": ordered[["unordered", "at"]]})):
        file = HERE / f"pandas_{form}_times.h5"
        for key, value in (frames | own).items():
            value.to_hdf(file, key=key, format=form, index=False)
        if form == "table":
            ordered.to_hdf(file, key="ordered", format=form, index=False)
        else:
            pd.DataFrame([[1, 2]], columns=times[[0, 2]]).to_hdf(file, key="time_labels")
        save_packed(file, frames | own)


PYTHON_2 = r"""
import sys, pandas as pd
times = pd.to_datetime(["2020-02-29 12:30:00", None])
frame = pd.DataFrame(
    [["ash", u"\xe9lm", 1 << 40], [None, "ash", None]], pd.period_range("2020", periods=2, freq="Q-JAN"),
    ["bytes", "text", "count"], object,
).assign(at=times).assign(zoned=times.tz_localize("Europe/Paris")).assign(lag=times - times[0])
frame.to_hdf(sys.argv[1], "fixed")
frame[["at", "zoned", "lag"]].to_hdf(sys.argv[1], "table", format="table", index=False)
"""


def write_python2():
    file = HERE / "pandas_python2.h5"
    subprocess.run(["python2", "-c", PYTHON_2, file], check=True)
    save_packed(file, {})


def write_anndata():
    import anndata
    import pandas as pd

    obs = pd.DataFrame(
        {
            "cell_type": pd.Categorical(["T", "B", None, "T", "NK", "B", "T"]),
            "stage": pd.Categorical(["G1", "S", "G2", None, "S", "G1", "G2"], ["G1", "S", "G2"], ordered=True),
            "batch": pd.Categorical([3, 1, 1, 2, None, 3, 1]),
            "genes": pd.array([5, None, 7, 0, 9, None, 1 << 60], "Int64"),
            "doublet": pd.array([True, None, False, False, True, None, False], "boolean"),
            "donor": pd.array([*WORDS[:3], None, *WORDS[4:]], "string"),
            "kept": np.arange(ROWS) % 2 == 0,
            "score": [0.5, math.nan, 1.5, 2.5, -1.0, 0.0, 1e-9],
        },
        index=[f"cell-{i}" for i in range(ROWS)],
    )
    var = pd.DataFrame({"length": [100, 200, 300]}, index=pd.Index(["CD3E", "MS4A1", "NKG7"], name="symbol"))
    file = HERE / "anndata.h5ad"
    anndata.settings.allow_write_nullable_strings = True
    anndata.AnnData(np.ones((ROWS, 3), np.float32), obs, var).write_h5ad(file, convert_strings_to_categoricals=False)
    read = anndata.read_h5ad(file)
    save_expected(file, {"/obs": frame_columns(read.obs.rename_axis("_index")), "/var": frame_columns(read.var)})


def write_netcdf():
    import netCDF4

    file = HERE / "netcdf.nc"
    masked = np.ma.masked_array(np.linspace(270, 300, ROWS), np.arange(ROWS) == 2)
    with netCDF4.Dataset(file, "w") as root:
        root.createDimension("obs", None)
        root.createDimension("letters", 32)
        root.createDimension("xyz", 3)

        def add(name, kind, values, dimensions=("obs",), fill=None, **attributes):
            variable = root.createVariable(name, kind, dimensions, fill_value=fill)
            variable.setncatts(attributes)
            variable[: len(values)] = values

        add("station", "i8", np.arange(ROWS) + (1 << 60))
        add("filled", "f4", masked, fill=-999, units="K")
        add("unfilled", "f8", masked)
        add("missing", "i4", [1, -1, 3, -2, 5, 6, 7], missing_value=np.array([-1, -2], "i4"))
        add("packed", "i2", masked, fill=-32000, scale_factor=0.01, add_offset=285.0)
        add("packed32", "i2", masked, fill=-32000, scale_factor=np.float32(0.01), add_offset=np.float32(285))
        add("ranged", "i2", [0, 50, 100, 101, -1, 7, 8], valid_range=np.array([0, 100], "i2"))
        add("short", "i4", [1, 2, 3])
        add("name", str, np.array(WORDS, object))
        add("label", "S1", np.array(WORDS, "U32"), ("obs", "letters"), _Encoding="utf-8")
        add("position", "f8", np.arange(3.0 * ROWS).reshape(ROWS, 3), ("obs", "xyz"))
    with netCDF4.Dataset(file) as root:
        save_expected(file, {"/": {name: plain(variable[:]) for name, variable in root.variables.items()}})


def write_astropy():
    from astropy.table import MaskedColumn, Table

    table = Table(
        {
            "source_id": np.arange(ROWS) + (1 << 61),
            "flux": MaskedColumn(np.linspace(0, 3, ROWS), mask=np.arange(ROWS) % 3 == 1, unit="Jy"),
            "band": MaskedColumn([word.encode() for word in WORDS], mask=np.arange(ROWS) == 3),
            "visits": MaskedColumn(np.arange(ROWS, dtype=np.int16), mask=np.arange(ROWS) == 0),
            "variable": np.arange(ROWS) % 2 == 1,
            "pm": np.arange(2.0 * ROWS).reshape(ROWS, 2),
        }
    )
    file = HERE / "astropy.h5"
    table.write(file, path="catalogue", serialize_meta=True, overwrite=True)
    read = Table.read(file)
    save_expected(file, {"/catalogue": {name: plain(list(read[name])) for name in read.colnames}})


if __name__ == "__main__":
    every = ("pandas", "pandas_objects", "pandas_times", "python2", "anndata", "netcdf", "astropy")
    for producer in sys.argv[1:] or every:
        globals()[f"write_{producer}"]()
