"""The workloads on other files than plain HDF5 tables."""

from workloads import Workload, join

XARRAY_PEERS = ("xarray", "xarray-dask", "xarray-forked")
FITS_FILTER = "mag < 18 AND snr > 5"


def monthly_means(name: str, keys: str, target: float) -> Workload:
    query = f"SELECT date_trunc('month', time) AS month{keys}, avg(t2m) AS mean FROM grid('r.nc', 't2m') GROUP BY ALL"
    return Workload(
        name, "reanalysis-nc", target, ["sql", query], by_hand=XARRAY_PEERS, favourite="xarray-forked", averaged="mean"
    )


FILES = {
    workload.name: workload
    for workload in (
        monthly_means("grid-maps", ", lat, lon", 2),
        monthly_means("grid-series", "", 2),
        Workload(
            "join-fits",
            inputs="catalogues-fits",
            target=2,
            relmr=["join", "r.fits", "s.fits", "--on", "k", "--where", FITS_FILTER, "--columns", "k,ra,dec,flux"],
            duckdb=f"SELECT k, ra, dec, flux FROM s JOIN r USING (k) WHERE {FITS_FILTER}",
            polars=lambda pl, r, s: (
                r.filter(pl.col("mag") < 18)
                .join(s.filter(pl.col("snr") > 5), on="k", build_side="force_left")
                .select("k", "ra", "dec", "flux")
            ),
        ),
        join("join-compress", "foreign-key", 2)._replace(
            relmr=["join", "r.h5", "s.h5", "--on", "k", "--compress", "gzip:1"], gzip_level=1
        ),
    )
}
