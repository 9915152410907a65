"""Pairs of random tables. Each has a time axis, keys, and positions on the sky, in space or on a second axis."""

import h5py
import numpy as np
from harness import strings, write_table

from .terms import (
    DATE,
    DOUBLE,
    EXACT,
    NANOSECONDS,
    SHORT,
    SINGLE,
    SPAN,
    STAMP,
    WHOLE,
    Term,
    euclidean,
    great_circle,
    pick,
)

FILE = "scenes.h5"
FAMILIES = ("sky", "space", "line")
SHAPES = ("uniform", "clumped", "lattice", "edges", "partners", "disjoint", "equal", "flat", "nested", "stacked")
NUMBERS = ("f4", "f8", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")
WORDS = ("", "a", "chr1", "chr10", "a name of more than sixteen bytes")
YEAR_2020 = 18262 * NANOSECONDS["day"]


def unit_points(rng, shape, sizes, axes):
    """For each side, points with coordinates from 0 to 1."""
    total = sum(sizes)
    points = rng.random((total, axes))
    if shape == "clumped":
        clump = np.minimum(rng.geometric(0.4, total), 6) - 1
        widths = 10 ** rng.uniform(-8, -1, (6, 1))
        points = (rng.random((6, axes))[clump] + widths[clump] * rng.normal(size=points.shape)) % 1
    elif shape == "lattice":
        steps = pick(rng, 4, 10, 20, 36)
        points = np.rint(points * steps) / steps
    elif shape == "edges":
        gaps = 10 ** rng.uniform(pick(rng, -12, -4), -1.5, points.shape) * (rng.random(points.shape) < 0.9)
        points = np.where(rng.random(axes) < 0.7, np.where(points < 0.5, gaps, 1 - gaps), points)
    elif shape == "partners" and sizes[0]:
        noise = rng.normal(size=(sizes[1], axes)) * 10 ** rng.uniform(-9, -3)
        points[sizes[0] :] = (points[rng.integers(sizes[0], size=sizes[1])] + noise) % 1
    elif shape == "disjoint":
        points = points * pick(rng, 0.01, 0.4) + 0.5 * (np.arange(total) < sizes[0])[:, None]
    elif shape == "equal":
        points = np.where(rng.random((total, 1)) < pick(rng, 0.8, 1), rng.random(axes), points)
    elif shape == "nested":
        points = points * 10 ** rng.uniform(pick(rng, -30, -200), 0, (total, 1))
    elif shape == "stacked":
        points = rng.random((5, axes))[rng.integers(5, size=total)] * (1 - 1e-15 * rng.integers(3, size=(total, 1)))
    elif shape == "flat":
        points = np.where(rng.random(axes) < 0.5, points[:, :1] ** 4, 0.5)
    return np.split(points, [sizes[0]])


def kind_of(dtype):
    if dtype.kind == "f":
        return SINGLE if dtype.itemsize == 4 else DOUBLE
    return SHORT if dtype.itemsize <= 2 else WHOLE


def stored_as(values, dtype):
    return (values if dtype[0] == "f" else np.rint(values)).astype(dtype)


class Side:
    """One table. Indexing it by a column's name gives a Term."""

    def __init__(self, alias, rows):
        self.alias, self.rows = alias, rows
        self.columns = {}
        self.units = {}  # of the columns that are times

    def along(self, values):
        """A column as a part of the matrix of pairs."""
        return values[:, None] if self.alias == "a" else values[None, :]

    def __getitem__(self, name):
        column, sql, unit = self.columns[name], f"{self.alias}.{name}", self.units.get(name)
        values = self.along(np.ma.filled(column.astype(column.dtype if column.dtype.kind == "f" else EXACT), np.nan))
        if not unit:
            return Term(sql, values, kind_of(column.dtype))
        return Term(sql, values * NANOSECONDS[unit], DATE if unit == "day" else STAMP)

    def width(self, axis):
        """A length along the axis for each row."""
        width = self[f"{axis}_width"]
        return Term(f"to_nanoseconds({width.sql})", width.values, SPAN) if axis in self.units else width

    def position(self, axes):
        return [self[f"x{axis}"] for axis in range(axes)]


class Scene:
    def __init__(self, rng, path, family, shape, sizes):
        self.rng, self.path, self.family, self.shape = rng, path, family, shape
        self.a, self.b = self.sides = [Side(alias, rows) for alias, rows in zip("ab", sizes)]
        self.sizes = sizes
        self.dirt = pick(rng, 0, 0, 0.02, 0.1)
        self.adds = {}  # by axis: whether its values take arithmetic without an error
        self.angles = self.metres = None  # on the sky: relmr's own distances, which decide pairs on the radius
        self.add_labels()
        self.add_axis("t", shape if family == "line" else pick(rng, *SHAPES))
        {"sky": self.add_sky, "space": self.add_space, "line": lambda: self.add_axis("u", pick(rng, *SHAPES))}[family]()

    def table(self, name):
        return f"{FILE}:{self.path}/{name}"

    def spoil(self, values, odd=(np.nan, np.inf, -np.inf)):
        """With some NULLs, and in floats some odd values."""
        if values.dtype.kind == "f":
            odd = self.rng.choice(odd, values.shape).astype(values.dtype)
            values = np.where(self.rng.random(values.shape) < self.dirt, odd, values)
        has_nulls = self.dirt and self.rng.random() < 0.7
        return np.ma.masked_array(values, self.rng.random(values.shape) < self.dirt) if has_nulls else values

    def add_labels(self):
        """The first two columns settle all ties."""
        rng, keys = self.rng, pick(self.rng, 1, 3, 3, 40)
        for side in self.sides:
            rows = side.rows
            side.columns["tie"] = self.spoil(rng.integers(-1, 2, rows).astype(pick(rng, "f4", "i2")))
            side.columns["id"] = rng.permutation(rows).astype("i4")
            key = rng.integers(keys, size=rows) * (rng.random(rows) < pick(rng, 0.3, 1))
            side.columns["k"] = self.spoil(key.astype(pick(rng, "i1", "i8", "u4")))
            side.columns["s"] = self.spoil(strings(WORDS)[rng.integers(len(WORDS), size=rows)])
            side.columns["v"] = self.spoil(rng.integers(6, size=rows))

    def add_radii(self, distances, dtype, largest):
        """Mostly the distance to a close row, so that pairs lie on the radius."""
        rng = self.rng
        for side, matrix in zip(self.sides, (distances, distances.T)):
            radii = np.zeros(side.rows)
            if matrix.size:
                ranks = np.minimum(rng.geometric(0.4, side.rows), matrix.shape[1]) - 1
                radii = np.sort(matrix, axis=1)[np.arange(side.rows), ranks]
                radii = np.where(radii < largest, radii, 0) * pick(rng, 1, 1, rng.pareto(1.5, side.rows))
                radii[rng.integers(side.rows)] = pick(rng, 0, largest)
            side.columns["r"] = self.spoil(radii.astype(dtype), odd=(np.nan, np.nan, 0, np.inf))

    def add_sky(self):
        rng = self.rng
        width = pick(rng, 360, 360, 360, 20, 1e-2, 1e-6)
        centre = pick(rng, (0, 0), (180, 0), (0, 90), (77, -90), (45, 35.26)) if width < 360 else (180, 0)
        for side, points in zip(self.sides, unit_points(rng, self.shape, self.sizes, 2)):
            dtype = pick(rng, "f8", "f8", "f8", "f4", "i2" if width >= 20 else "f8")
            ra = centre[0] + (points[:, 0] - 0.5) * (360 if abs(centre[1]) == 90 else width)
            ra = pick(rng, ra % 360, ra % 360, (ra + 180) % 360 - 180, ra + 360 * rng.integers(-2, 3, side.rows))
            dec = centre[1] + (points[:, 1] - 0.5) * width / 2
            dec = np.where(np.abs(dec) > 90, np.copysign(180, dec) - dec, dec)
            side.columns["ra"] = self.spoil(stored_as(ra, dtype), odd=(np.nan, np.inf, -np.inf, 1e22, -3e9))
            side.columns["dec"] = self.spoil(stored_as(dec, dtype), odd=(np.nan, 90, -90))
        self.rough_angles = great_circle(*([side["ra"].values, side["dec"].values] for side in self.sides))
        self.add_radii(self.rough_angles, pick(rng, "f4", "f8"), 200)

    def add_space(self):
        rng = self.rng
        self.axes = pick(rng, 1, 2, 2, 3, 3, 3, 4, 5, 6)
        self.side = pick(rng, 1, 0.7, 100, 100, 75000.0, 1e-9)
        self.box = [self.side * pick(rng, 1, 1, 0.5, 3, np.inf) for _ in range(self.axes)]
        origin = pick(rng, 0, 0, 0, -0.5, 1000)
        for side, points in zip(self.sides, unit_points(rng, self.shape, self.sizes, self.axes)):
            dtype = pick(rng, "f4", "f8", "f8", "i4" if self.side >= 100 else "f4")
            points = points + origin + pick(rng, 0, 0, rng.integers(-2, 3, points.shape) * (points > 0.8))
            far = 1e15 if dtype == "f4" else 1e300
            pos = self.spoil(stored_as(points * self.side, dtype), odd=(np.nan, np.inf, -np.inf, far, -far))
            side.columns |= {"pos": pos, **{f"x{axis}": pos[:, axis] for axis in range(self.axes)}}
            side.columns["side"] = self.spoil(
                self.side * rng.choice([1, 1, pick(rng, 1, 0.5)], side.rows), odd=[np.inf]
            )
        positions = (side.position(self.axes) for side in self.sides)
        distances = euclidean(*positions, pick(rng, None, [self.side] * self.axes))
        self.add_radii(distances, pick(rng, "f4", "f8"), 3 * self.side)

    def axis_types(self):
        """The type or unit of each side, the least value, the number of steps and their length."""
        rng = self.rng
        steps = pick(rng, 100, 20000)
        sort = pick(rng, "numbers", "numbers", "floats", "wide", "times", "times")
        if sort == "times":
            step = pick(rng, *NANOSECONDS.values())
            units = [unit for unit, size in NANOSECONDS.items() if size <= step * steps // 10]
            return [pick(rng, *units) for _ in range(2)], pick(rng, YEAR_2020, -step * steps // 2), steps, step
        if sort == "floats":
            types = [pick(rng, "f4", "f8") for _ in range(2)]
            return types, pick(rng, 0, -1, 1e6, 1.7e9, 1e15), steps, pick(rng, 0.1, 1e-7, 25.0)
        if sort == "wide":
            origins = {"i8 i8": -(2**62), "i8 u8": 2**62, "u8 i8": 2**53 - 50, "u8 u8": pick(rng, 2**63, 2**64 - 10**6)}
            types, origin = pick(rng, *origins.items(), ("i8 f8", 2**53), ("f8 u8", 2**60))
            return types.split(), origin - 50, steps, 1
        types = [pick(rng, *NUMBERS) for _ in range(2)]
        signed = all(dtype[0] != "u" for dtype in types)
        return types, -50 * signed, 60 if any(dtype[1] == "1" for dtype in types) else steps, 1

    def add_axis(self, axis, shape):
        """A point, a width and an interval for each row. A few intervals are empty, inverted or very long."""
        rng = self.rng
        types, origin, steps, step = self.axis_types()
        is_wide = types[0] not in NANOSECONDS and abs(origin) > 2**52
        has_ends = is_wide and rng.random() < 0.3
        self.adds[axis] = not (has_ends or (is_wide and "f8" in types))
        for side, dtype, points in zip(self.sides, types, unit_points(rng, shape, self.sizes, 1)):
            counts = points[:, 0] * steps
            lengths = np.minimum(rng.lognormal(0, 1.5, side.rows) * steps / (10 + max(self.sizes)), steps)
            if side.rows and rng.random() < 0.5:
                counts[0], lengths[0] = 0, steps
            if dtype[0] != "f" or rng.random() < 0.5:
                counts, lengths = np.rint(counts), np.rint(lengths)
            ends = counts + lengths * rng.choice([1, 0, -1], side.rows, p=[0.8, 0.1, 0.1])
            others = np.roll(counts, 1)
            for name, each in ((axis, others), (f"{axis}_lo", counts), (f"{axis}_hi", np.maximum(ends, 0))):
                values = EXACT(origin) + each.astype(EXACT) * step
                if dtype in NANOSECONDS:
                    side.units[name] = dtype
                    values = np.floor(values / NANOSECONDS[dtype])
                values = values.astype("i8" if dtype in NANOSECONDS else dtype)
                if has_ends and dtype[0] != "f":
                    extremes = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
                    values = np.where(rng.random(side.rows) < 0.1, rng.choice(extremes, side.rows), values)
                side.columns[name] = self.spoil(values)
            width_type = "i8" if dtype in NANOSECONDS else dtype if is_wide else pick(rng, dtype, dtype, "f8")
            widths = (lengths.astype(EXACT) * step).astype(width_type)
            side.columns[f"{axis}_width"] = self.spoil(widths, odd=(np.nan, np.inf))

    def write(self, folder):
        for side in self.sides:
            write_table(folder / FILE, f"{self.path}/{side.alias}", side.columns)
        if self.family == "space":
            write_table(folder / FILE, f"{self.path}/box", {"side": [self.side], "sides": np.array([self.box], "f8")})
        with h5py.File(folder / FILE, "a") as file:
            for side in self.sides:
                for name, unit in side.units.items():
                    file[f"{self.path}/{side.alias}/{name}"].attrs["units"] = f"{unit}s since 1970-01-01"
