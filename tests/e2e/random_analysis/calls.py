"""Random calls of aggregates and window functions. DuckDB's text spells out the ties that relmr settles by itself."""

from __future__ import annotations

from dataclasses import dataclass, field

from .tables import ARRAY, BOOL, DATE, INT, ODD, REAL, ROUGH, STAMP, TEXT, WIDE
from .values import Values, by_item, either, sort_key

OF_ANY_KIND = ["min", "max", "any_value", "arg_min", "arg_max", "mode", "quantile_disc"]
OF_PAIRS = ["corr", "covar_samp", "covar_pop", "regr_slope", "regr_intercept", "regr_r2", "regr_sxy", "regr_avgx"]
SPREADS = ["var_samp", "var_pop", "stddev_samp", "stddev_pop"]
# The aggregates that can give each kind.
AGGREGATES = {
    INT: ["count", "count", "count_if", "sum", "sum", *OF_ANY_KIND],
    WIDE: ["sum", *OF_ANY_KIND],
    REAL: ["sum", "sum", "median", "median", "quantile_cont", *OF_ANY_KIND],
    ODD: ["sum", *OF_ANY_KIND],
    ROUGH: ["avg", "avg", "avg", "quantile_cont", *SPREADS, *OF_PAIRS],
    TEXT: ["string_agg"] * 4 + ["median", *OF_ANY_KIND],
    BOOL: ["bool_and", "bool_or"] * 3 + OF_ANY_KIND,
    DATE: OF_ANY_KIND,
    STAMP: ["median", "median", *OF_ANY_KIND],
    ARRAY: ["sum", "sum", "min", "max", "any_value", "arg_min", "arg_max", "quantile_cont", "quantile_disc"],
}
# Over a long frame, DuckDB takes quadratic time for these.
SLOW_IN_FRAMES = ["arg_min", "arg_max", "mode", "string_agg"]
DISTANCES = {
    INT: ["0", "1", "2", "30"],
    WIDE: ["0", "1", "9007199254740993"],
    REAL: ["0", "0.25", "1", "2.5"],
    ODD: ["0", "0.5", "3"],
    DATE: ["INTERVAL 1 DAY", "INTERVAL 30 DAY", "INTERVAL 1 MONTH"],
    STAMP: ["INTERVAL 30 MINUTE", "INTERVAL 2 HOUR", "INTERVAL 1 MONTH"],
}


@dataclass
class Window:
    partition: list
    order: list  # of (expression, kind, direction)
    settling: str = ""  # further keys, after which only equal rows are peers
    takes_places: bool = False  # whether its calls may depend on the order of peers
    name: str = ""

    def keys(self):
        return ", ".join(sort_key(*key) for key in self.order) + self.settling

    def __str__(self):
        clauses = [f"PARTITION BY {', '.join(self.partition)}"] * bool(self.partition)
        return " ".join(clauses + [f"ORDER BY {self.keys()}"] * bool(self.order))


@dataclass
class Windows:
    """The windows of one SELECT. `key` tells its rows apart.

    With `by_rule`, only DuckDB is told how to settle ties. All calls then have the same keys, since a window that
    shares the sort of one with more keys orders its peers by those.
    """

    scope: list
    key: list | None
    by_rule: bool = False
    are_of_groups: bool = False  # so that OVER () takes the rows by their values, and not as their file has them
    used: list = field(default_factory=list)

    def clause(self):
        named = [f"{window.name} AS ({window})" for window in self.used if window.name]
        return f" WINDOW {', '.join(named)}" if named else ""


class Calls(Values):
    def __init__(self, seed, determined, large):
        super().__init__(seed, determined)
        self.large = large
        self.name_count = 0

    def fresh(self, prefix):
        self.name_count += 1
        return f"{prefix}{self.name_count}"

    def aggregate(self, scope, kind, over="", long_frame=False):
        if kind == REAL and not self.determined and self.chance(0.5):
            kind = ROUGH
        name = self.pick(*(name for name in AGGREGATES[kind] if not (long_frame and name in SLOW_IN_FRAMES)))
        condition = self.comparison(scope) if self.chance(0.2) else None
        tail = f" FILTER (WHERE {condition})" * bool(condition) + over
        distinct = "DISTINCT " * self.chance(0.2)
        if name in ("arg_min", "arg_max"):
            x, key = self.candidate(scope, kind), self.value(scope, self.kind(ARRAY))
            known = f"{x} IS NOT NULL AND {key} IS NOT NULL AND {condition or 'true'}"
            first = f"(list({x} ORDER BY {key}{' DESC' * (name == 'arg_max')}, {x}) FILTER (WHERE {known}){over})[1]"
            return either(f"{name}({x}, {key}){tail}", first)
        if name in OF_PAIRS:
            return f"{name}({', '.join(self.value(scope, self.pick(INT, REAL)) for _ in 'yx')}){tail}"
        if name == "string_agg":
            return f"right({self.joined_strings(scope, distinct, over)}{tail}, 60)"
        if kind == ROUGH and name in ("avg", "quantile_cont") and self.chance(0.2):
            return self.of_times(scope, name, distinct, tail)
        if name.startswith("quantile"):
            return self.quantile(scope, kind, name, distinct) + tail
        if name == "count" and self.chance(0.4):
            return f"count(*){tail}"
        takes = {"count": self.kind(), "count_if": BOOL, "avg": self.pick(INT, REAL, ODD, WIDE)}
        takes |= dict.fromkeys(SPREADS, self.pick(INT, REAL, INT if self.determined else WIDE))
        takes["median"] = {REAL: self.pick(INT, REAL), STAMP: self.pick(DATE, STAMP)}.get(kind, kind)
        x = self.value(scope, takes.get(name, kind))
        if name == "avg" and self.chance(0.2):
            array, item = self.value(scope, ARRAY), self.rng.randrange(3)
            return either(f"(avg({array}){tail})[{item}]", f"avg(({array})[{item + 1}]){tail}")
        if kind == ARRAY and name != "any_value":
            return by_item(f"{name}({x}){tail}", lambda item: f"{name}(({x})[{item}]){tail}")
        if name == "mode":
            # DuckDB's counts each NaN by itself, so floats are counted as text.
            counted = f"replace(CAST({x} + 0 AS VARCHAR), '-nan', 'nan')" if kind in (REAL, ODD) else x
            theirs = f"min({x}){tail}" if distinct else f"mode({counted} ORDER BY {x}){tail}"
            return either(f"mode({distinct}{x}){tail}", f"CAST({theirs} AS {kind.in_duckdb})")
        if name == "any_value":
            return f"{either(name, 'min')}({distinct}{self.candidate(scope, kind)}){tail}"
        return f"{name}({distinct}{x}){tail}"

    def of_times(self, scope, name, distinct, tail):
        """An aggregate of timestamps or of intervals, in hours from a start."""
        x, start = self.value(scope, STAMP), "TIMESTAMP '2020-02-01'"
        fraction = ", 0.3" * (name == "quantile_cont")
        theirs = f"{name}({distinct}epoch({x} - {start}){fraction}){tail}"
        forms = [f"{name}({distinct}{x}{fraction}){tail} - {start}", f"{name}({distinct}{x} - {start}{fraction}){tail}"]
        return f"({either(f'epoch({self.pick(*forms)})', theirs)} / 3600)"

    def candidate(self, scope, kind):
        """A value of which the least wins. For relmr alone, [-0.0, 1] is less than [0.0, 0]."""
        value = self.value(scope, kind)
        return either(f"({value} + 0)", value) if kind == ARRAY and self.determined else value

    def quantile(self, scope, kind, name, distinct):
        fractions = ["0", "0.25", "0.5", "0.75", "1"] + ["0.1", "0.55", "0.9"] * (
            name == "quantile_disc" or kind == ROUGH
        )
        if kind == ARRAY:
            return f"{name}({distinct}{self.value(scope, REAL)}, [{', '.join(self.rng.choices(fractions, k=3))}])"
        x = self.value(scope, self.pick(INT, REAL) if name == "quantile_cont" else kind)
        call = f"{name}({distinct}{x}, {(fraction := self.pick(*fractions))})"
        within_group = f"{name.replace('quantile', 'percentile')}({fraction}) WITHIN GROUP (ORDER BY {x})"
        return either(within_group, call) if self.chance(0.2) and not distinct else call

    def joined_strings(self, scope, distinct, over):
        x = self.value(scope, TEXT if distinct else self.pick(TEXT, TEXT, INT))
        call = f"string_agg({distinct}{x}{self.pick('', ', ' + repr('; '))}"
        if self.chance(0.3) and (distinct or not over):
            return call + either(")", f" ORDER BY {x})")
        if self.chance(0.3) and "ORDER BY" in over and not self.determined:
            return call + ")"
        if distinct:
            return f"{call} ORDER BY {x}{self.pick('', ' DESC')})"
        return f"{call} ORDER BY {sort_key(*self.order_key(scope))}{either('', ', ' + x)})"

    # Windows

    def order_key(self, scope):
        kind = self.kind()
        return self.value(scope, kind, plain=0.85), kind, self.direction()

    def new_window(self, windows, ordered):
        """Most have the first keys of an earlier one, and so may share its sort, unless a direction differs."""
        scope = windows.scope
        partition = [self.value(scope, self.kind(), plain=0.85) for _ in range(self.pick(0, 0, 1, 1, 1, 2))]
        order = [self.order_key(scope) for _ in range(self.pick(ordered, 1, 1, 1, 2))]
        if windows.used and self.chance(0.65):
            earlier = self.pick(*windows.used)
            moved = self.pick(0, 0, 1)
            partition = earlier.partition + [value for value, _, _ in earlier.order[:moved]]
            self.rng.shuffle(partition)
            order = earlier.order[moved : self.pick(1, 2)] + order[: self.pick(0, 1)] or order
            order = [(*key[:2], self.direction()) if self.chance(0.4) else key for key in order]
        windows.used.append(Window(partition, order, name=self.fresh("w") if self.chance(0.25) else ""))
        return windows.used[-1]

    def window_of_places(self, windows):
        """One for calls that tell peers apart. The places of equal rows in two such windows could pair up any way."""
        earlier = [window for window in windows.used if window.takes_places]
        if earlier and (self.chance(0.5) or windows.by_rule or (self.determined and not windows.key)):
            return self.pick(*earlier)
        window = self.new_window(windows, ordered=True)
        window.takes_places = True
        if not self.determined and (window.partition or windows.are_of_groups) and self.chance(0.15):
            window.order = []
        every = [name for name, _ in windows.scope]
        if windows.by_rule:
            window.settling = either("", "".join(f", {name}" for name in every))
        elif self.determined:
            window.settling = "".join(f", {name}" for name in windows.key or every)
        return window

    def window_of_peers(self, windows):
        if windows.by_rule:
            window = self.window_of_places(windows)
            return Window(window.partition, window.order)
        return (
            self.pick(*windows.used) if windows.used and self.chance(0.4) else self.new_window(windows, ordered=False)
        )

    def frame(self, unit, distances, bounded=False):
        near, far = sorted(self.rng.choices(range(len(distances)), k=2))
        near, far = distances[near], distances[far]
        edges = [f"{far} PRECEDING", f"{near} PRECEDING", "CURRENT ROW", f"{near} FOLLOWING", f"{far} FOLLOWING"]
        if unit == "RANGE":  # DuckDB can miss peers at a distance of 0
            edges = [either(edge, "CURRENT ROW") if edge.startswith("0 ") else edge for edge in edges]
        edges = edges if bounded else ["UNBOUNDED PRECEDING", *edges, "UNBOUNDED FOLLOWING"]
        start, end = sorted(self.rng.sample(range(len(edges)), 2))
        return f" {unit} BETWEEN {edges[start]} AND {edges[end]}"

    def frame_of_peers(self, window):
        if not window.order or self.chance(0.35):
            return ""
        kind = window.order[0][1]
        is_measured = kind in DISTANCES and not (kind == ODD and self.determined)  # DuckDB parts the peers of infinity
        if len(window.order) == 1 and not window.settling and is_measured and self.chance(0.7):
            return self.frame("RANGE", DISTANCES[kind])
        whole = " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
        return self.pick(self.frame("GROUPS", "012"), " RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", whole)

    def over(self, window, frame=""):
        return f" OVER {window.name}" if window.name and not frame else f" OVER ({window.name or window}{frame})"

    def ranking(self, windows):
        name = self.pick("row_number", "row_number", "rank", "dense_rank")
        return (
            f"{name}(){self.over((self.window_of_places if name == 'row_number' else self.window_of_peers)(windows))}"
        )

    def window_call(self, windows, kind):
        scope, form = windows.scope, self.rng.random()
        if kind == INT and form < 0.3:
            return self.ranking(windows)
        if kind == INT and form < 0.36:
            return f"ntile({self.pick(1, 2, 3, 7)}){self.over(self.window_of_places(windows))}"
        if (kind == ROUGH or (kind == REAL and not self.determined)) and form < 0.25:
            return f"{self.pick('percent_rank', 'cume_dist')}(){self.over(self.window_of_peers(windows))}"
        form = self.rng.random()
        if form < 0.4:
            window = self.window_of_peers(windows)
            return self.aggregate(scope, kind, self.over(window, self.frame_of_peers(window)), self.large)
        window, long_frame = self.window_of_places(windows), self.chance(0.6)
        distances = ["0", "1", "2", "5"] + ["40", "2500"] * (long_frame and self.large)
        frame = self.frame("ROWS", distances, bounded=not long_frame)
        if form < 0.7:
            return self.aggregate(scope, kind, self.over(window, frame), self.large and long_frame)
        x, skipping = self.value(scope, kind), " IGNORE NULLS" * self.chance(0.25)
        if form < 0.87:
            default = self.pick(self.literal(kind), self.column(scope, kind))
            further = self.pick("", f", {self.pick(*distances[1:], -1)}", f", {self.pick(*distances[1:])}, {default}")
            return f"{self.pick('lag', 'lead')}({x}{further}{skipping}){self.over(window)}"
        call = self.pick(
            f"first_value({x}{skipping})", f"last_value({x}{skipping})", f"nth_value({x}, {self.pick(1, 2, 3)})"
        )
        return call + self.over(window, frame if self.determined else self.pick(frame, self.frame_of_peers(window)))
