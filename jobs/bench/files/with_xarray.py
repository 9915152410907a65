"""Monthly means by xarray. HDF5 lets one thread read at a time, so the fastest way is a process for each core."""

import multiprocessing
from functools import partial
from typing import Any

import numpy as np
import xarray

from tables import Table

AVERAGED_OVER = {"grid-maps": ["time"], "grid-series": ["time", "lat", "lon"]}


def open_grid(**options: Any) -> Any:
    return xarray.open_dataset("r.nc", engine="netcdf4", **options)["t2m"]


def as_table(means: Any) -> Table:
    axes = {name: means[name].to_numpy() for name in means.dims}
    axes = {"month": axes.pop("time").astype("datetime64[s]").view(np.int64)} | axes
    columns = dict(zip(axes, np.meshgrid(*axes.values(), indexing="ij"))) | {"mean": means.to_numpy().astype(float)}
    return {name: values.ravel() for name, values in columns.items()}


def one_month(axes: list[str], month: np.datetime64) -> Table:
    # Summed as float32, the cells of a whole month would keep only four digits.
    mean = open_grid().sel(time=str(month)).mean("time").astype(float).mean(axes[1:])
    return as_table(mean.expand_dims(time=[month.astype("datetime64[us]")]))


def monthly_means(name: str, peer: str, threads: int) -> list[Table]:
    axes = AVERAGED_OVER[name]
    if peer == "xarray-forked":
        with open_grid() as grid:
            months = np.unique(grid["time"].to_numpy().astype("datetime64[M]"))
        with multiprocessing.get_context("fork").Pool(threads) as pool:
            return pool.map(partial(one_month, axes), months, 1)
    grid = open_grid()
    if peer == "xarray-dask":
        days = np.unique(grid["time"].to_numpy().astype("datetime64[M]"), return_counts=True)[1]
        grid = grid.chunk(time=tuple(days.tolist()))
    return [as_table(grid.resample(time="MS").mean().astype(float).mean(axes[1:]).compute(num_workers=threads))]
