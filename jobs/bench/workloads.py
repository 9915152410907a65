"""The workloads: one job each, as every entrant does it fastest. This imports nothing that takes time to load."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from polars import LazyFrame


class Workload(NamedTuple):
    name: str
    inputs: str  # a key of INPUTS in inputs.py; its table r is the file r.h5, and so on
    target: float  # how many times faster than the fastest peer relmr is meant to be
    relmr: list[str]
    duckdb: str
    polars: Callable[..., LazyFrame]  # takes the tables by name


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload(
            "join",
            inputs="foreign-key",
            target=3,
            relmr=["join", "r.h5", "s.h5", "--on", "k"],
            duckdb="SELECT * FROM s JOIN r USING (k)",
            polars=lambda r, s: r.join(s, on="k", build_side="force_left"),
        ),
        Workload(
            "intersect",
            inputs="half-shared",
            target=3,
            relmr=["intersect", "r.h5", "s.h5"],
            duckdb="SELECT DISTINCT * FROM r SEMI JOIN s USING (x, y)",
            polars=lambda r, s: r.join(s, on=["x", "y"], how="semi").unique(),
        ),
    )
}
