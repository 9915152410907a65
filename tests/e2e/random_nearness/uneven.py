"""Large tables as uneven as real ones."""

import numpy as np

BOX = 100


def galaxy(rng, rows):
    """Half of the sources lie in a band of the sky, two degrees wide and tilted like the galactic plane."""
    heights = np.where(rng.random(rows) < 0.5, rng.uniform(-1, 1, rows), np.sin(np.radians(rng.normal(0, 1, rows))))
    angles, across = rng.uniform(0, 2 * np.pi, rows), np.sqrt(1 - heights**2)
    turned = (across * np.sin(angles) + 1j * heights) * np.exp(1j * np.radians(63))
    ra = np.degrees(np.arctan2(turned.real, across * np.cos(angles))) % 360
    return {"ra": ra, "dec": np.degrees(np.arcsin(turned.imag))}


def seen_again(rng, sources, share):
    """The first `share` of the sources, each moved by less than 0.6 arcsec, and then new ones."""
    rows = len(sources["ra"])
    others, is_old = galaxy(rng, rows), np.arange(rows) < share * rows
    moved = {name: values + rng.uniform(-0.4, 0.4, rows) / 3600 for name, values in sources.items()}
    moved["dec"] = moved["dec"].clip(-90, 90)
    return {name: np.where(is_old, moved[name], others[name]) for name in sources}


def haloes(rng, rows):
    """Radii follow a power law, and one spans much of the box."""
    radii = np.minimum(0.05 * (1 + rng.pareto(2, rows)), 2.5)
    radii[rows // 2] = 0.4 * BOX
    return {"pos": rng.uniform(0, BOX, (rows, 3)), "r": radii}


def particles(rng, rows, hosts):
    """Half lie in a few of the haloes, densest at their centres."""
    host = rng.geometric(0.02, rows) % len(hosts["r"])
    offsets = rng.normal(size=(rows, 3)) * (hosts["r"][host] * rng.random(rows) ** 2)[:, None]
    is_bound = rng.random((rows, 1)) < 0.5
    return {"pos": np.where(is_bound, (hosts["pos"][host] + offsets) % BOX, rng.uniform(0, BOX, (rows, 3)))}


def bursts(rng, rows):
    """Nine in ten times lie in five bursts, each a millionth of the whole span, and as many are at one station."""
    in_burst = 2 * 10**12 * rng.integers(5, size=rows) + rng.integers(100 * rows, size=rows)
    times = 2**60 + np.where(rng.random(rows) < 0.9, in_burst, rng.integers(10**13, size=rows))
    return {"t": times, "station": rng.integers(1000, size=rows) * (rng.random(rows) < 0.1)}


def intervals(rng, rows):
    """The first covers all the others, which are short."""
    starts = rng.integers(1000 * rows, size=rows)
    ends = starts + rng.lognormal(5, 1.5, rows).astype("i8")
    starts[0], ends[0] = 0, 1000 * rows
    return {"lo": starts, "hi": ends}
