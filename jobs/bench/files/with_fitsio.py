"""FITS tables as native arrays, which is what the engines take."""

import numpy as np

from tables import Table


def read_fits(file: str, threads: int) -> Table:
    """fitsio parses the header, and the rows are mapped, as astropy would map them after a longer start."""
    from concurrent.futures import ThreadPoolExecutor

    import fitsio

    with fitsio.FITS(file) as source, ThreadPoolExecutor(threads) as pool:
        unit = source[1]
        rows = np.memmap(file, unit.get_rec_dtype()[0], "r", unit.get_offsets()["data_start"], unit.get_nrows())
        names = unit.get_colnames()
        return dict(zip(names, pool.map(lambda name: rows[name].astype(rows.dtype[name].newbyteorder("=")), names)))
