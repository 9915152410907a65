"""The workloads: one job each, as every entrant does it fastest. This imports nothing that takes time to load."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from polars import LazyFrame


class Workload(NamedTuple):
    name: str
    inputs: str  # a key of INPUTS or NEAR_INPUTS; its table r is the file r.h5 or r.csv, and so on
    target: float  # how many times faster than the fastest peer relmr is meant to be; 0 where only the group has one
    relmr: list[str]
    duckdb: str = ""
    polars: Callable[..., LazyFrame] | None = None  # takes the module, then the tables by name
    by_hand: tuple[str, ...] = ()  # further peers, each of which has this workload in near/with_PEER.py or files/
    favourite: str = "duckdb"  # the peer that runs first, so that slower ones can be cut short
    sorted_by: str = ""
    rounded: str = ""  # a float column whose last bits depend on the entrant, so that it is compared as float32
    averaged: str = ""  # a float column too uncertain for that, so that only a weighted mean of it is compared
    key_as_words: bool = False  # DuckDB gets the 16-byte string k as two int64 columns, k0 and k1
    example: str = ""  # a program in jobs/c, which takes the arguments in place of the command
    on_disk: bool = False  # its inputs and its result are in the folder of --disk
    gzip_level: int = 0  # of every entrant's result, with shuffle
    on_parquet: bool = False  # DuckDB reads Parquet, and the queries are compared without their start-up
    to_frame: bool = False  # every entrant is a Python program that ends with a pandas frame; `relmr` is one query

    @property
    def peers(self) -> list[str]:
        engines = (["duckdb"] if self.duckdb else []) + (["in-memory", "streaming"] if self.polars else [])
        return sorted([*engines, *self.by_hand], key=lambda peer: peer != self.favourite)


def join(name: str, inputs: str, target: float, keys: str = "k", favourite: str = "duckdb") -> Workload:
    return Workload(
        name,
        inputs,
        target,
        relmr=["join", "r.h5", "s.h5", "--on", keys],
        duckdb=f"SELECT * FROM s JOIN r USING ({keys})",
        polars=lambda pl, r, s: r.join(s, on=keys.split(","), build_side="force_left"),
        favourite=favourite,
    )


def lookup(name: str, inputs: str, target: float) -> Workload:
    """A join in which s is the larger table."""
    return join(name, inputs, target, favourite="in-memory")._replace(
        polars=lambda pl, r, s: s.join(r, on="k", build_side="force_right")
    )


def set_operation(name: str, duckdb: str, polars: Callable[..., LazyFrame]) -> Workload:
    return Workload(name, "half-shared", 3, [name, "r.h5", "s.h5"], duckdb, polars)


def sql(query: str, *tables: str) -> list[str]:
    return ["sql", *(f"--table={table}={table}.h5" for table in tables), query]


def count_and_sum(pl: Any, rows: LazyFrame, key: str, value: str) -> LazyFrame:
    return rows.group_by(key).agg(n=pl.len(), total=pl.col(value).sum()).cast({"n": pl.Int64})


def group(name: str, inputs: str, target: float, favourite: str) -> Workload:
    return Workload(
        name,
        inputs,
        target,
        relmr=sql("SELECT k, count(*) AS n, sum(v) AS total FROM r GROUP BY k", "r"),
        duckdb="SELECT k, count(*) AS n, sum(v)::BIGINT AS total FROM r GROUP BY k",
        polars=lambda pl, r: count_and_sum(pl, r, "k", "v"),
        favourite=favourite,
    )


def group_strings(name: str, keys: str) -> Workload:
    query = f"SELECT {keys}, sum(v){{}} AS total FROM r GROUP BY {keys}"
    return Workload(name, "labels-parquet", 1, sql(query.format(""), "r"), query.format("::BIGINT"), on_parquet=True)


def triangles(pl: Any, e: LazyFrame) -> LazyFrame:
    paths = e.join(e.rename({"u": "v", "v": "w"}), on="v")
    return paths.join(e.rename({"v": "w"}), on=["u", "w"], how="semi").select(n=pl.len().cast(pl.Int64))


def import_csv() -> Workload:
    """The peers are told the dialect and the types, which relmr has to find out."""
    integers, floats = ("id", "halo"), ("x", "y", "z", "weight")
    columns = dict.fromkeys(integers, "BIGINT") | dict.fromkeys(floats, "DOUBLE")
    return Workload(
        "import-csv",
        inputs="particles-csv",
        target=1.3,
        relmr=["copy", "r.csv"],
        duckdb=f"SELECT * FROM read_csv('r.csv', auto_detect = false, header = true, columns = {columns})",
        polars=lambda pl: pl.scan_csv(
            "r.csv", schema=dict.fromkeys(integers, pl.Int64) | dict.fromkeys(floats, pl.Float64), quote_char=None
        ),
        favourite="streaming",
    )


def running_sum(name: str, inputs: str, duckdb_rows: str, polars: Callable[..., LazyFrame]) -> Workload:
    """A window without an order is DuckDB's streaming one, which takes the rows as they come."""
    return Workload(
        name,
        inputs,
        target=2,
        relmr=sql("SELECT t, sum(v) OVER (ORDER BY t) AS total FROM r", "r"),
        duckdb=f"SELECT t, (sum(v) OVER (ROWS UNBOUNDED PRECEDING))::BIGINT AS total FROM {duckdb_rows}",
        polars=polars,
        favourite="in-memory",
    )


FIFTEEN = {
    workload.name: workload
    for workload in (
        join("join", "foreign-key", 3),
        lookup("join-small", "small-side", 2),
        lookup("join-skew", "skewed", 2.5),
        join("join-wide", "wide", 2),
        join("join-string", "strings", 3)._replace(duckdb="SELECT * FROM s JOIN r USING (k0, k1)", key_as_words=True),
        join("join-gzip", "foreign-key-gzip", 2.5),
        set_operation(
            "union",
            "SELECT DISTINCT * FROM (SELECT * FROM r UNION ALL SELECT * FROM s)",
            lambda pl, r, s: pl.concat([r, s]).unique(),
        ),
        set_operation(
            "intersect",
            "SELECT DISTINCT * FROM r SEMI JOIN s USING (x, y)",
            lambda pl, r, s: r.join(s, on=["x", "y"], how="semi").unique(),
        ),
        set_operation(
            "difference",
            "SELECT DISTINCT * FROM r ANTI JOIN s USING (x, y)",
            lambda pl, r, s: r.join(s, on=["x", "y"], how="anti").unique(),
        ),
        Workload(
            "project",
            inputs="repeated",
            target=3,
            relmr=["project", "r.h5", "--columns", "k"],
            duckdb="SELECT DISTINCT k FROM r",
            polars=lambda pl, r: r.select(pl.col("k").unique()),
            favourite="in-memory",
        ),
        Workload(
            "select",
            inputs="many-keys",
            target=1.2,
            relmr=["select", "r.h5", "--where", "v < 100"],
            duckdb="SELECT * FROM r WHERE v < 100",
            polars=lambda pl, r: r.filter(pl.col("v") < 100),
            favourite="streaming",
        ),
        group("group-few", "few-keys", 1.2, favourite="duckdb"),
        group("group-many", "many-keys", 3, favourite="duckdb"),
        Workload(
            "sort",
            inputs="unsorted",
            target=2,
            relmr=sql("SELECT * FROM r ORDER BY k", "r"),
            duckdb="SELECT * FROM r ORDER BY k",
            polars=lambda pl, r: r.sort("k"),
            favourite="in-memory",
            sorted_by="k",
        ),
        Workload(
            "triangles",
            inputs="graph",
            target=5,
            relmr=sql("SELECT count(*) n FROM e a JOIN e b ON a.v = b.u JOIN e c ON c.u = a.u AND c.v = b.v", "e"),
            duckdb="SELECT count(*) n FROM e a JOIN e b ON a.u = b.u AND a.v < b.v "
            "SEMI JOIN e c ON c.u = a.v AND c.v = b.v",
            polars=triangles,
            favourite="streaming",
        ),
    )
}

DISK = {
    f"{name}-disk": workload._replace(name=f"{name}-disk", target=0, on_disk=True) for name, workload in FIFTEEN.items()
}

PYTHON = {
    "join-pandas": join("join-pandas", "foreign-key", 2.5)._replace(
        relmr=["SELECT * FROM r JOIN s USING (k)"], to_frame=True
    )
}
STRINGS = {
    workload.name: workload for workload in (group_strings("group-string", "a"), group_strings("group-strings", "a, b"))
}

EXTRAS = {
    workload.name: workload
    for workload in (
        join("join-columns", "three-keys", 3, keys="k,l,m"),
        join("join-int32", "int32", 3),
        join("join-dense", "dense", 3),
        join("join-patterned", "patterned", 3),
        join("join-long-string", "long-strings", 2, favourite="in-memory"),
        Workload(
            "join-aggregate",
            inputs="foreign-key",
            target=3,
            relmr=sql("SELECT a, count(*) AS n, sum(b) AS total FROM r JOIN s USING (k) GROUP BY a", "r", "s"),
            duckdb="SELECT a, count(*) AS n, sum(b)::BIGINT AS total FROM s JOIN r USING (k) GROUP BY a",
            polars=lambda pl, r, s: count_and_sum(pl, r.join(s, on="k", build_side="force_left"), "a", "b"),
        ),
        import_csv(),
        Workload(
            "word-count",
            inputs="words",
            target=1,
            relmr=["r.h5", "word"],
            example="word_count",
            duckdb="SELECT word, count(*) AS n FROM r GROUP BY word",
            polars=lambda pl, r: r.group_by("word").agg(n=pl.len()).cast({"n": pl.Int64}),
        ),
    )
}

ANALYSIS = {
    workload.name: workload
    for workload in (
        Workload(
            "best-rows",
            inputs="scores",
            target=2,
            relmr=sql("SELECT * FROM r QUALIFY row_number() OVER (PARTITION BY k ORDER BY score DESC) <= 2", "r"),
            duckdb="SELECT k, unnest(max(score, 2)) AS score, unnest(max_by(v, score, 2)) AS v FROM r GROUP BY k",
            polars=lambda pl, r: r.filter(pl.col("score") >= pl.col("score").top_k(2).min().over("k")),
            favourite="in-memory",
        ),
        Workload(
            "median",
            inputs="measurements",
            target=2,
            relmr=sql("SELECT k, median(v) AS middle FROM r GROUP BY k", "r"),
            duckdb="SELECT k, median(v) AS middle FROM r GROUP BY k",
            polars=lambda pl, r: r.group_by("k").agg(middle=pl.col("v").median()),
            favourite="in-memory",
            rounded="middle",
        ),
        running_sum(
            "running-sum",
            "series",
            "(SELECT * FROM r ORDER BY t)",
            lambda pl, r: r.select("t", total=pl.col("v").cum_sum().over(order_by="t")),
        ),
        # The peers are told that the rows are in order, which relmr has to find out.
        running_sum(
            "running-sum-sorted", "series-sorted", "r", lambda pl, r: r.select("t", total=pl.col("v").cum_sum())
        ),
        Workload(
            "lag",
            inputs="many-series",
            target=2,
            relmr=sql("SELECT k, t, lag(v, 1, -1) OVER (PARTITION BY k ORDER BY t) AS previous FROM r", "r"),
            duckdb="SELECT k, t, lag(v, 1, -1) OVER (PARTITION BY k ORDER BY t) AS previous FROM r",
            polars=lambda pl, r: r.select(
                "k", "t", previous=pl.col("v").shift(1, fill_value=-1).over("k", order_by="t")
            ),
            favourite="streaming",
        ),
        group("group-few-float", "few-keys-float", 1.2, favourite="duckdb")._replace(
            duckdb="SELECT k, count(*) AS n, sum(v) AS total FROM r GROUP BY k", rounded="total"
        ),
    )
}
