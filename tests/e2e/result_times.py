"""What the tests of result format 2 share: a table with every kind of time, and the recipe that the docs give."""

import re

import h5py
import numpy as np
from harness import ROOT

UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
NAT = np.iinfo(np.int64).min


def random_times(rows):
    """Columns of NumPy times between 1680 and 2260. Those named *_gaps have NaT."""
    rng = np.random.default_rng(2)
    instants = rng.integers(-9 * 10**18, 9 * 10**18, (rows, 2)).view("M8[ns]")
    instants[0] = "2000-02-29"
    lengths = (rng.integers(-(10**18), 10**18, rows) // 10 ** rng.integers(0, 12, rows)).view("m8[ns]")
    columns = {"day": instants[:, 0].astype("M8[D]")}
    columns |= {f"at_{unit}": instants[:, 0].astype(f"M8[{unit}]") for unit in UNITS}
    columns |= {f"for_{unit}": lengths.astype(f"m8[{unit}]") for unit in UNITS}
    columns["bounds"] = instants.astype("M8[s]")
    for name, values in list(columns.items()):
        gaps = np.arange(values.size).reshape(values.shape) % 5 == 3
        columns[f"{name}_gaps"] = np.where(gaps, NAT, values.view("i8")).view(values.dtype)
    return columns


def write_times(file, columns):
    """Writes them to /t as CF does."""
    with h5py.File(file, "w") as handle:
        group = handle.create_group("t", track_order=True)
        for name, values in columns.items():
            word = UNITS.get(np.datetime_data(values.dtype)[0], "days")
            dataset = group.create_dataset(name, data=values.view("i8"))
            is_interval = values.dtype.kind == "m"
            dataset.attrs["units"] = word if is_interval else f"{word} since 1970-1-1T00:00:00Z"
            dataset.attrs.update({"dtype": str(values.dtype)} if is_interval else {"calendar": "standard"})


def load(file):
    """A result by the recipe in the docs."""
    page = (ROOT / "docs" / "results.md").read_text()
    names = {}
    exec(re.search(r"## Loading a result.*?```python\n(.*?)\ntable = ", page, re.DOTALL)[1], names)
    return names["load"](file)
