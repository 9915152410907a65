"""The cross-match as most astronomers write it, with astropy."""

import numpy as np
from astropy.coordinates import SkyCoord

from near.crew import Crew, Job
from near.with_scipy import matched
from tables import Table


def sky_best(crew: Crew, r: Table, s: Table) -> list[Table]:
    asked, known = (SkyCoord(table["ra"], table["dec"], unit="deg", copy=False) for table in (r, s))
    found, angles, _ = asked.match_to_catalog_sky(known)
    distance = angles.arcsec
    kept = np.flatnonzero(distance <= 1)
    return [matched(r, kept, s, found[kept], distance[kept])]


JOBS: dict[str, Job] = {"sky-best": sky_best}
