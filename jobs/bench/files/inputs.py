"""The seeded inputs of the group `files`, written by netCDF4 and astropy."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from inputs import MILLION, Rows, foreign_key

DAYS, LATITUDES, LONGITUDES = 1034, 361, 720  # 1 GiB of float32


def reanalysis(rng: Generator, rows: Rows, folder: Path) -> None:
    """Daily temperatures at half a degree, in steps of 1/512 K as GRIB leaves them, with one chunk for each day."""
    import netCDF4

    latitudes, longitudes = np.linspace(90, -90, LATITUDES), np.arange(LONGITUDES) / 2
    days = rows(DAYS)
    with netCDF4.Dataset(folder / "r.nc", "w") as file:
        for name, kind, values in (
            ("time", "f8", np.arange(days)),
            ("lat", "f4", latitudes),
            ("lon", "f4", longitudes),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, kind, (name,))[:] = values
        file["time"].units = "days since 2020-01-01"
        t2m = file.createVariable(
            "t2m", "f4", ("time", "lat", "lon"), zlib=True, complevel=1, chunksizes=(1, LATITUDES, LONGITUDES)
        )
        t2m.units = "K"
        north, east = np.radians(latitudes)[:, None], np.radians(longitudes)
        for day in range(days):
            climate = 250 + 50 * np.cos(north) - 15 * np.sin(north) * np.cos(2 * np.pi * day / 365.25)
            weather = 4 * np.sin(6 * east + day / 3) * np.sin(5 * north) + rng.normal(0, 0.5, (LATITUDES, LONGITUDES))
            t2m[day] = np.round((climate + weather) * 512) / 512


def catalogues(rng: Generator, rows: Rows, folder: Path) -> None:
    """r(k, ra, dec, mag) are sources, and s(k, flux, snr) detections of them. The filter keeps half of each."""
    from astropy.table import Table

    count = rows(20 * MILLION)
    r, s = (table["k"] for table in foreign_key(rng, count, count).values())
    sky = {"ra": rng.uniform(0, 360, count), "dec": rng.uniform(-90, 90, count)}
    Table({"k": r, **sky, "mag": rng.uniform(14, 22, count).astype(np.float32)}).write(folder / "r.fits")
    Table({"k": s, "flux": rng.random(count), "snr": rng.uniform(0, 10, count).astype(np.float32)}).write(
        folder / "s.fits"
    )


FILE_INPUTS: dict[str, Callable[[Generator, Rows, Path], None]] = {
    "reanalysis-nc": reanalysis,
    "catalogues-fits": catalogues,
}
