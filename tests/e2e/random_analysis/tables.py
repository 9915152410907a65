"""The kinds of value, and tables with a column of each. Values repeat often, so that most orders have ties."""

import csv
import math
from enum import Enum

import h5py
import numpy as np
from harness import strings, write_table


class Kind(Enum):
    """What a query may do with a value so that both engines must agree, and DuckDB's type for it."""

    INT = "small integers", "BIGINT"
    WIDE = "integers at the ends of 64 bits, which take no arithmetic but sums", "HUGEINT"
    REAL = "small multiples of a power of two, whose sums are exact in any order", "DOUBLE"
    ODD = "such floats, NaN and infinities, which are never compared by <", "DOUBLE"
    ROUGH = "floats whose last digits depend on the engine, and so decide nothing", "DOUBLE"
    TEXT = "strings", "VARCHAR"
    BOOL = "bools", "BOOLEAN"
    DATE = "dates", "DATE"
    STAMP = "timestamps", "TIMESTAMP"
    ARRAY = "three values of REAL", "DOUBLE[]"

    def __init__(self, _, in_duckdb):
        self.in_duckdb = in_duckdb


INT, WIDE, REAL, ODD, ROUGH, TEXT, BOOL, DATE, STAMP, ARRAY = Kind
STORED = {"k": INT, "a": INT, "x": REAL, "s": TEXT, "o": ODD, "w": WIDE, "b": BOOL, "d": DATE, "t": STAMP, "p": ARRAY}
STORED |= {"f": ROUGH, "id": INT}

WORDS = [
    "",
    "a",
    "ab",
    "B",
    "ba",
    "7",
    "-12",
    "2.5",
    "é",
    "run12_a",
    "abcdefgh",
    "abcdefghi",
    "a longer text than most",
]
WIDE_VALUES = {
    "i8": [-(2**63), -(2**53) - 1, -1, 0, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1],
    "u8": [0, 1, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 2, 2**64 - 1],
}
ODD_VALUES = [math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0, -0.0, 0.0, 1.0, 1.0, -2.5, 0.5]
UNITS = {"d": "days since 2020-01-28", "t": "seconds since 2020-02-28 22:00:00"}
SKEW = 0.7  # the share of the rows that have the commonest k


def random_table(rng, rows):
    """Masked arrays, by name. The types of the numbers and the shares of NULLs differ from table to table."""

    def column(values, *dtypes, nulls=(0, 0.15, 0.15, 0.4)):
        drawn = np.array(values, rng.choice(dtypes) if dtypes else None)[rng.integers(len(values), size=rows)]
        return np.ma.masked_array(drawn, rng.random(rows) < rng.choice(nulls))

    spread = 1 + rows // 400
    quarters = [-0.0, *(np.arange(-4 * spread, 8 * spread) / 4)]
    wide = rng.choice(list(WIDE_VALUES))
    k = column(range(4 + rows // 10), *["u1"] * (rows < 2000), "u2", "i4", "u4", "i8", "u8", nulls=(0, 0.05))
    k.data[rng.random(rows) < (SKEW if rows > 10 else 0)] = 1
    items = rng.choice([-1, -0.0, 0, 0.5, 2], (rows, 3)).astype(rng.choice(["f4", "f8"]))
    scales = 10.0 ** rng.choice([0, 0, 0, 1, -3, 17, -30, 100], 500)
    return {
        "k": k,
        "a": column(range(-2, 6), "i1", "i2", "i4", "i8"),
        "x": column(quarters, "f4", "f8"),
        "s": column(WORDS * spread + [f"{WORDS[n % len(WORDS)]}:{n}" for n in range(12 * (spread - 1))]),
        "o": column(ODD_VALUES, "f4", "f8"),
        "w": column(WIDE_VALUES[wide], wide),
        "b": column([False, True]),
        "d": column([0, 1, 2, 3, 4, 31, 32, 33, 63, 400], "i4"),
        "t": column(range(0, 20_000 * spread, 1800), "i8"),
        "p": np.ma.masked_array(items, (rng.random((rows, 1)) < 0.1) | (rng.random((rows, 3)) < rng.choice([0, 0.1]))),
        "f": column([*(rng.normal(size=500) * scales), *[0.1, 1e100, -1e100] * 30], "f8"),
        "id": np.ma.masked_array(np.arange(rows)),
    }


def write_for_relmr(file, table, order):
    columns = {}
    for name, column in table.items():
        values, missing = column.data[order], np.ma.getmaskarray(column)[order]
        values = strings(values.tolist()) if name == "s" else values
        columns[name] = np.ma.masked_array(values, missing) if missing.any() else values
    file.unlink(missing_ok=True)
    write_table(file, "/t", columns)
    with h5py.File(file, "a") as handle:
        for name, units in UNITS.items():
            handle["t"][name].attrs["units"] = units


def write_for_duckdb(file, table):
    """Returns the query that reads it. No query that is compared reads the ROUGH column."""
    columns = {name: column for name, column in table.items() if name not in "pf"}
    columns |= {f"p{item}": table["p"][:, item] for item in range(3)}
    with open(file, "w", newline="", encoding="utf-8") as text:
        fields = ([r"\N" if value is None else value for value in column.tolist()] for column in columns.values())
        csv.writer(text).writerows([list(columns), *zip(*fields)])
    made = {
        "d": "DATE '2020-01-28' + d::INTEGER",
        "t": "TIMESTAMP '2020-02-28 22:00:00' + to_seconds(t::BIGINT)",
        "p": "triple(p0, p1, p2)",
    }
    items = [f"({made.get(name, name)})::{kind.in_duckdb} AS {name}" for name, kind in STORED.items() if name != "f"]
    return rf"SELECT {', '.join(items)} FROM read_csv('{file}', header = true, all_varchar = true, nullstr = '\N')"
