"""The joins along one axis, with NumPy: sort both sides, and find each range's ends with searchsorted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from near.crew import Crew, Job
from tables import Table

Column = NDArray[Any]
PLACE_BITS = 32  # of a place on a chromosome


def sort(keys: Column) -> tuple[Column, Column]:
    """The keys in order, and the rows they came from. Where both fit one word, sort does the work of argsort faster."""
    row_bits = len(keys).bit_length()
    if keys.dtype.kind != "i" or keys.min() < 0 or int(keys.max()).bit_length() + row_bits > 63:
        rows = np.argsort(keys)
        return keys[rows], rows
    words = keys << row_bits
    words |= np.arange(len(keys))
    words.sort()
    rows = words & ((1 << row_bits) - 1)
    words >>= row_bits
    return words, rows


def pairs(first: Column, end: Column) -> tuple[Column, Column]:
    """Each i with each j from first[i] up to but not including end[i]."""
    counts = end - first
    i = np.repeat(np.arange(len(counts)), counts)
    return i, np.arange(len(i)) + (end - np.cumsum(counts))[i]


def band(crew: Crew, r: Table, s: Table, before: float, after: float) -> list[Table]:
    (r_times, r_rows), (s_times, s_rows) = crew.map(sort, (r["t"], s["t"]))

    def block(rows: slice) -> Table:
        times = r_times[rows]
        i, j = pairs(np.searchsorted(s_times, times - before), np.searchsorted(s_times, times + after, "right"))
        return {"id": r["id"][r_rows[rows][i]], "partner": s["id"][s_rows[j]]}

    return crew.in_blocks(block, len(r_times))


def on_one_axis(chrom: Column, places: Column) -> Column:
    """The chromosomes, end to end."""
    return chrom << PLACE_BITS | places


def sorted_intervals(table: Table) -> Table:
    lo, rows = sort(on_one_axis(table["chrom"], table["lo"]))
    return {"id": table["id"][rows], "lo": lo, "hi": lo + (table["hi"] - table["lo"])[rows]}


def intervals(crew: Crew, points: Table, genes: Table) -> list[Table]:
    genes = sorted_intervals(genes)

    def share(rows: slice) -> Table:
        places, order = sort(on_one_axis(points["chrom"][rows], points["pos"][rows]))
        i, j = pairs(np.searchsorted(places, genes["lo"]), np.searchsorted(places, genes["hi"]))
        return {"id": points["id"][rows][order[j]], "gene": genes["id"][i]}

    return crew.in_shares(share, len(points["id"]))


def covered(crew: Crew, points: Table, genes: Table) -> list[Table]:
    """Each gene is cut to the part that no earlier one covers, so a point is found once."""
    genes = sorted_intervals(genes)
    hi = np.maximum.accumulate(genes["hi"])
    lo = np.maximum(genes["lo"], np.concatenate([[0], hi[:-1]]))

    def share(rows: slice) -> Table:
        places, order = sort(on_one_axis(points["chrom"][rows], points["pos"][rows]))
        _, j = pairs(np.searchsorted(places, lo), np.searchsorted(places, hi))
        return {"id": points["id"][rows][order[j]]}

    return crew.in_shares(share, len(points["id"]))


def as_words(names: Column) -> Column:
    return names.astype("S8").view(np.int64)


def overlaps(crew: Crew, peaks: Table, genes: Table) -> list[Table]:
    """Two intervals overlap if one starts in the other, so a long one costs no more than its pairs."""
    names, numbers = np.unique(as_words(genes["chrom"]), return_inverse=True)
    genes = sorted_intervals(genes | {"chrom": numbers})

    def share(rows: slice) -> Table:
        part = {name: column[rows] for name, column in peaks.items()}
        words = as_words(part["chrom"])
        chrom = np.searchsorted(names, words)
        chrom[names.take(chrom, mode="clip") != words] = len(names)
        part = sorted_intervals(part | {"chrom": chrom})
        gene, peak = pairs(np.searchsorted(part["lo"], genes["lo"]), np.searchsorted(part["lo"], genes["hi"]))
        outer, inner = pairs(
            np.searchsorted(genes["lo"], part["lo"], "right"), np.searchsorted(genes["lo"], part["hi"])
        )
        return {"id": part["id"][np.concatenate([peak, outer])], "gene": genes["id"][np.concatenate([gene, inner])]}

    return crew.in_shares(share, len(peaks["id"]))


JOBS: dict[str, Job] = {
    "band": lambda crew, r, s: band(crew, r, s, before=25, after=25),
    "band-float": lambda crew, r, s: band(crew, r, s, before=0.05, after=0.15),
    "intervals": intervals,
    "covered": covered,
    "overlaps": overlaps,
}
