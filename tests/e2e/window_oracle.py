"""Random window functions, and their results from the definitions: each frame is found and summed by itself."""

import calendar
import datetime
import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key

EPOCH = datetime.datetime(1970, 1, 1)
HOUR = 3600


def random_rows(rng, count):
    """Most rows are in one partition, and most have one value of `few`. `at` is in seconds, near the ends of months."""

    def sometimes(value):
        return None if rng.random() < 0.12 else value

    return [
        {
            "id": row,
            "k": sometimes(1 if rng.random() < 0.7 else rng.randrange(4)),
            "name": sometimes(rng.choice(["", "a", "ab", "b" * 40, "c"])),
            "few": sometimes(2 if rng.random() < 0.6 else rng.randrange(6)),
            "n": sometimes(rng.randrange(-count, count + 1)),
            "x": sometimes(rng.choice([rng.randrange(-40, 40) / 4] * 12 + [math.nan, math.inf, -math.inf])),
            "y": sometimes(rng.choice([1, 1, 1e17, 1e-30]) * rng.uniform(-1, 1)),
            "at": sometimes((rng.choice([30, 58, 89, 119]) * 24 + rng.randrange(-72, 30)) * HOUR),
        }
        for row in rng.sample(range(count), count)
    ]


def rank_of(value):
    return (1, 0) if value != value else (0, value)  # noqa: PLR0124 - NaN is the greatest


@dataclass
class Key:
    column: str
    descending: bool = False
    nulls_first: bool = False

    def compare(self, a, b):
        if a is None or b is None:
            return ((a is None) - (b is None)) * (-1 if self.nulls_first else 1)
        return ((rank_of(a) > rank_of(b)) - (rank_of(a) < rank_of(b))) * (-1 if self.descending else 1)

    def text(self):
        column = "CAST(to_timestamp(at) AS TIMESTAMP)" if self.column == "at" else self.column
        return f"{column} {'DESC' if self.descending else 'ASC'} NULLS {'FIRST' if self.nulls_first else 'LAST'}"


def months_later(seconds, months):
    time = EPOCH + datetime.timedelta(seconds=seconds)
    year, month = divmod(time.year * 12 + time.month - 1 + months, 12)
    moved = time.replace(year=year, month=month + 1, day=min(time.day, calendar.monthrange(year, month + 1)[1]))
    return (moved - EPOCH) // datetime.timedelta(seconds=1)


@dataclass
class Window:
    partition: list
    order: list
    unit: str
    edges: list  # each is a signed distance, "current" or "unbounded"

    def text(self):
        def edge_text(edge, side):
            if isinstance(edge, str):
                return "CURRENT ROW" if edge == "current" else f"UNBOUNDED {side}"
            in_months = self.unit == "RANGE" and self.order[0].column == "at"
            distance = f"INTERVAL {abs(edge)} MONTH" if in_months else abs(edge)
            return f"{distance} {'PRECEDING' if edge < 0 or (edge == 0 and side == 'PRECEDING') else 'FOLLOWING'}"

        start, end = map(edge_text, self.edges, ("PRECEDING", "FOLLOWING"))
        partition = f"PARTITION BY {', '.join(self.partition)} " if self.partition else ""
        order = ", ".join(key.text() for key in self.order)
        return f"{partition}ORDER BY {order} {self.unit} BETWEEN {start} AND {end}"

    def compare(self, a, b):
        return next(filter(None, (key.compare(a[key.column], b[key.column]) for key in self.order)), 0)

    def partitions(self, rows):
        """Each is a list of rows, with the number of each row's group of peers. Ties are in the order of the ids."""
        parts = {}
        for row in sorted(rows, key=lambda row: row["id"]):
            parts.setdefault(tuple(repr(row[column]) for column in self.partition), []).append(row)
        for part in parts.values():
            part.sort(key=cmp_to_key(self.compare))
            groups = [0]
            for before, row in zip(part, part[1:]):
                groups.append(groups[-1] + (self.compare(before, row) != 0))
            yield part, groups

    def sides(self, part, groups, at, edge):
        """For each row, whether it lies before (negative), on or after the edge of the frame of the row `at`."""
        distance = 0 if edge == "current" else edge
        if self.unit == "ROWS":
            return [place - at - distance for place in range(len(part))]
        key = self.order[0]
        value = part[at][key.column]
        if self.unit == "GROUPS" or edge == "current":
            return [group - groups[at] - distance for group in groups]
        if value is not None:
            distance = -distance if key.descending else distance
            value = months_later(value, distance) if key.column == "at" else value + distance
        return [key.compare(row[key.column], value) for row in part]

    def frame(self, part, groups, at):
        start, end = ([0] * len(part) if e == "unbounded" else self.sides(part, groups, at, e) for e in self.edges)
        return [row for row, after, before in zip(part, start, end) if after >= 0 >= before]


def random_window(rng, count):
    unit = rng.choice(["ROWS", "ROWS", "RANGE", "RANGE", "GROUPS"])
    columns = ["few", "n", "x", "at"] if unit == "RANGE" else ["few", "n", "x", "name"]
    order = [
        Key(column, rng.random() < 0.5, rng.random() < 0.5) for column in rng.sample(columns, rng.choice([1, 1, 2]))
    ]
    most = 2 if order[0].column == "at" else rng.choice([1, 3, count // 3 + 1, count + 1])
    distances = [rng.randrange(-most, most + 1) for _ in range(2)]
    if (distances[0] >= 0) != (distances[1] > 0) or rng.random() < 0.8:  # else the frame may end before it starts
        distances.sort()
    edges = [rng.choice([distance, distance, "unbounded"] if distance else [0, "current"]) for distance in distances]
    if rng.random() < 0.25:
        edges = rng.choice([["unbounded", "current"], ["current", "unbounded"], ["current", "current"]])
    if edges[0] == 0 or edges[1] == 0:
        edges = ["current" if edge == 0 and unit != "RANGE" else edge for edge in edges]
    if edges[0] not in ("unbounded", 0) and edges[1] != "unbounded" and rank_edge(edges[0]) > rank_edge(edges[1], 1):
        edges[0] = "unbounded"
    if unit == "RANGE" and not all(isinstance(edge, str) for edge in edges):
        order = order[:1]
    return Window(rng.choice([[], [], ["k"], ["k"], ["name", "k"], ["x"]]), order, unit, edges)


def rank_edge(edge, zero=-1):
    """SQL lets no frame start with a later kind of edge than it ends with."""
    return 0 if edge == "current" else zero if edge == 0 else 1 if edge > 0 else -1


def exact_sum(values):
    specials = [value for value in values if not math.isfinite(value)]
    return sum(specials) if specials else math.fsum(values)


def variance(values):
    mean = Fraction(sum(values), len(values))
    return float(sum((value - mean) ** 2 for value in values) / len(values))


def over(column, function):
    def of_frame(frame):
        values = [row[column] for row in frame if row[column] is not None]
        return function(values) if values else None

    return of_frame


def best(frame):
    rows = [row for row in frame if row["n"] is not None and row["few"] is not None]
    return min(rows, key=lambda row: (-row["few"], row["n"]))["n"] if rows else None


OF_FRAMES = {
    "count(*)": len,
    "count(name)": lambda frame: over("name", len)(frame) or 0,
    "count(DISTINCT few)": lambda frame: over("few", lambda values: len(set(values)))(frame) or 0,
    "sum(n)": over("n", sum),
    "sum(n) FILTER (WHERE few = 2)": lambda frame: over("n", sum)([row for row in frame if row["few"] == 2]),
    "sum(x)": over("x", exact_sum),
    "sum(y)": over("y", exact_sum),
    "var_pop(n)": over("n", variance),
    "min(n)": over("n", min),
    "max(x)": over("x", lambda values: max(values, key=rank_of)),
    "max(name)": over("name", max),
    "(min([id, -id]) OVER w)[1]": over("id", lambda values: -max(values)),
    "(sum([id, -id]) OVER w)[1]": over("id", lambda values: -sum(values)),
    "arg_max(n, few)": best,
    "bool_and(n > 0)": over("n", lambda values: min(values) > 0),
    "quantile_disc(n, 0.5)": over("n", lambda values: sorted(values)[(len(values) - 1) // 2]),
    "mode(few)": over("few", lambda values: max(sorted(values), key=values.count)),
    "string_agg(name, '.')": over("name", ".".join),
    "first_value(name)": lambda frame: frame[0]["name"] if frame else None,
    "last_value(n)": lambda frame: frame[-1]["n"] if frame else None,
    "nth_value(x, 3)": lambda frame: frame[2]["x"] if len(frame) > 2 else None,
    "last_value(n IGNORE NULLS)": over("n", lambda values: values[-1]),
}


def shifted(column, by, default=None):
    return lambda part, _, at: part[at + by][column] if 0 <= at + by < len(part) else default


def tile(tiles):
    def of_row(part, _, at):
        sizes = [len(part) // tiles + (number < len(part) % tiles) for number in range(tiles)]
        return [number + 1 for number, size in enumerate(sizes) for _ in range(size)][at]

    return of_row


OF_PLACES = {
    "row_number()": lambda part, groups, at: at + 1,
    "rank()": lambda part, groups, at: groups.index(groups[at]) + 1,
    "dense_rank()": lambda part, groups, at: groups[at] + 1,
    "percent_rank()": lambda part, groups, at: groups.index(groups[at]) / max(1, len(part) - 1),
    "cume_dist()": lambda part, groups, at: sum(group <= groups[at] for group in groups) / len(part),
    "ntile(7)": tile(7),
    "lag(name)": shifted("name", -1),
    "lag(n, 29, -1)": shifted("n", -29, -1),
    "lead(y, 2)": shifted("y", 2),
    "lead(n IGNORE NULLS)": lambda part, _, at: over("n", lambda values: values[0])(part[at + 1 :]),
}


def random_query(rng, rows, table):
    """A query over `table`, and its rows."""
    window = random_window(rng, len(rows))
    calls = rng.sample(sorted(OF_FRAMES), rng.choice([1, 2, 6])) + rng.sample(sorted(OF_PLACES), rng.choice([0, 0, 2]))
    results = []
    for part, groups in window.partitions(rows):
        for at, row in enumerate(part):
            frame = window.frame(part, groups, at)
            values = (
                OF_FRAMES[call](frame) if call in OF_FRAMES else OF_PLACES[call](part, groups, at) for call in calls
            )
            results.append((row["id"], *values))
    items = ", ".join(f"{call}{'' if 'OVER' in call else ' OVER w'} AS c{place}" for place, call in enumerate(calls))
    return f"SELECT id, {items} FROM {table} WINDOW w AS ({window.text()}) ORDER BY id", sorted(results)
