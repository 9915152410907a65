"""Random queries. To add a kind of query, write a method that returns a Relation and list it in Generator.query."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass

from .calls import Calls, Windows
from .tables import ARRAY, BOOL, DATE, INT, ODD, REAL, ROUGH, STAMP, STORED, TEXT, WIDE
from .values import cast_for_duckdb, dialect, either, sort_key

MOST_ROWS = 3000  # of a join of small tables, were it a cross product


@dataclass
class Relation:
    sql: str
    columns: list  # of (name, kind)
    size: int  # at most this many rows
    key: list | None = None  # the columns that tell its rows apart


@dataclass
class Case:
    """Each text is a pair: relmr's and DuckDB's."""

    views: tuple
    query: tuple
    kinds: list
    determined: bool
    combinations: set  # of (feature, place)


def named(kinds):
    return [(f"c{position}", kind) for position, kind in enumerate(kinds)]


def names(columns):
    return ", ".join(name for name, _ in columns)


class Generator(Calls):
    """`sizes` has the rows of each table. If the first is `large`, all queries read it, and joins add few rows."""

    def __init__(self, seed, determined, sizes, large):
        super().__init__(seed, determined, large)
        stored = [(name, kind) for name, kind in STORED.items() if kind != ROUGH or not determined]
        self.stored = [Relation(name, stored, rows, ["id"]) for name, rows in sizes.items()]
        self.tables = self.stored[:1] if large else self.stored
        self.room = MOST_ROWS
        self.places, self.combinations = [], set()

    @contextmanager
    def changed(self, **attributes):
        before = {name: getattr(self, name) for name in attributes}
        vars(self).update(attributes)
        yield
        vars(self).update(before)

    def within(self, place, **attributes):
        return self.changed(places=[*self.places, place], **attributes)

    def note(self, feature):
        self.combinations |= {(feature, place) for place in self.places}

    def kinds(self):
        return [INT] + [self.kind() for _ in range(self.rng.randint(1, 3))]

    # FROM

    def aliased(self, relation, parentheses=False):
        alias = self.fresh("r")
        columns = [(f"{alias}.{name}", kind) for name, kind in relation.columns]
        key = relation.key and [f"{alias}.{name}" for name in relation.key]
        return Relation(
            f"({relation.sql}) {alias}" if parentheses else f"{relation.sql} {alias}", columns, relation.size, key
        )

    def table(self, depth):
        if depth > 0 and self.chance(0.5):
            return self.aliased(self.query(self.kinds(), depth - 1), parentheses=True)
        fitting = [table for table in self.tables if self.large or table.size <= self.room]
        return self.aliased(self.rng.choices(fitting, [1 + min(table.size, 8) for table in fitting])[0])

    def around(self, source):
        return self.within(
            "correlated subquery", outer=source.columns, room=max(10, self.room * 4 // (source.size + 4))
        )

    def series(self, left):
        """Rows from each row of `left`."""
        self.note("series")
        alias, number = self.fresh("u"), self.column(left.columns, INT)
        if self.chance(0.5):
            call = f"unnest({self.value(left.columns, ARRAY)}) WITH ORDINALITY {alias}(v, i)"
            return Relation(call, [(f"{alias}.v", REAL), (f"{alias}.i", INT)], 3, [f"{alias}.i"])
        ends = [cast_for_duckdb(end, "BIGINT") for end in (f"{number} % 2", f"{self.column(left.columns, INT)} % 4")]
        return Relation(f"range({', '.join(ends)}) {alias}(i)", [(f"{alias}.i", INT)], 4, [f"{alias}.i"])

    def join(self, left, depth):
        form = self.rng.random()
        if form < 0.25:
            right = self.series(left)
            sql = self.pick(f"CROSS JOIN {right.sql}", f"LEFT JOIN {right.sql} ON true")
        elif self.large:
            right = self.aliased(self.pick(*self.stored))
            equality = f"{right.key[0]} = {self.column(left.columns, INT)}"
            sql = f"{self.pick('', 'LEFT ', 'FULL ')}JOIN {right.sql} ON {equality}"
        elif form < 0.5 and depth > 0:
            with self.around(left):
                right = self.aliased(self.query(self.kinds(), depth - 1), parentheses=True)
            sql = self.pick(f"CROSS JOIN LATERAL {right.sql}", f"LEFT JOIN LATERAL {right.sql} ON true")
        else:
            with self.changed(room=max(10, self.room // (left.size + 1))):
                right = self.table(depth)
            kind = self.pick(INT, INT, self.kind(ARRAY))
            equality = f"{self.column(left.columns, kind)} = {self.column(right.columns, kind)}"
            kinds = ["", "", "LEFT ", "SEMI ", "ANTI "] + ["RIGHT ", "FULL "] * (not (self.outer and self.determined))
            sql = f"{self.pick(*kinds)}JOIN {right.sql} ON {equality}"
            if sql.startswith(("SEMI", "ANTI")):
                return Relation(f"{left.sql} {sql}", left.columns, left.size, left.key)
        key = left.key and right.key and left.key + right.key
        return Relation(f"{left.sql} {sql}", left.columns + right.columns, (left.size + 1) * (right.size + 1), key)

    def inner_joins(self):
        """Enough tables for the planner to reorder, by samples that depend on the order of their rows."""
        tables = [self.aliased(self.pick(*(table for table in self.stored if 1 < table.size <= 50))) for _ in range(3)]
        sql = tables[0].sql
        for place, table in enumerate(tables[1:], 1):
            earlier = self.column(self.pick(*tables[:place]).columns, INT)
            sql += f" JOIN {table.sql} ON {self.pick(*table.key, table.columns[1][0])} = {earlier}"
        columns = [column for table in tables for column in table.columns]
        return Relation(sql, columns, MOST_ROWS, [table.key[0] for table in tables])

    def source(self, depth):
        if self.room == MOST_ROWS and not self.large and not self.outer and self.chance(0.06):
            return self.inner_joins()
        source = self.table(depth)
        for _ in range(self.pick(0, 0, 0, 1) if self.large else self.pick(0, 0, 0, 0, 1, 1, 2, 3)):
            source = self.join(source, depth) if self.large or source.size < self.room / 4 else source
        return source

    # Subqueries in expressions

    def scalar(self, source, kind, depth):
        with self.around(source):
            if kind != ROUGH and self.chance(0.5):
                return f"({self.first_rows([kind], depth - 1, limit=' LIMIT 1').sql})"
            inner = self.table(depth - 1)
            where = self.where(inner, 0)
            self.note("aggregate")
            with self.changed(outer=[]):
                return f"(SELECT {self.aggregate(inner.columns, kind)} FROM {inner.sql}{where})"

    def subquery_test(self, source, depth):
        kind = self.kind(ARRAY, ODD)
        value = self.column(source.columns, kind)
        if self.chance(0.3):
            return f"{value} {self.pick('<=', '>=', '<>')} {self.scalar(source, kind, depth)}"
        with self.around(source):
            inner = self.query([kind], depth - 1).sql
        tests = [f"{value} {operator}" for operator in ("IN", "NOT IN", ">= ANY", "<= ALL")]
        return f"{self.pick('EXISTS', 'NOT EXISTS', *tests)} ({inner})"

    def where(self, source, depth):
        terms = [self.comparison(source.columns)] * self.chance(0.25)
        if self.outer and self.chance(0.85):
            kind = self.pick(INT, INT, self.kind(ARRAY, ODD))
            operator = self.pick("=", "=", "=", "<=", ">", "<>", "IS NOT DISTINCT FROM")
            terms.append(f"{self.column(source.columns, kind)} {operator} {self.column(self.outer, kind)}")
        if depth > 0 and not self.large and self.chance(0.15):
            terms.append(self.subquery_test(source, depth))
        return f" WHERE {' AND '.join(terms)}" if terms else ""

    # SELECT

    def grouping(self, scope, avoids_total):
        """The keys of a GROUP BY, its clause, and whether it has several sets."""
        kinds = [self.kind() for _ in range(self.pick(0, 1, 1, 1, 2, 2, 3))]
        keys = list({self.value(scope, kind, plain=0.85): kind for kind in kinds}.items())
        if not keys or self.chance(0.55) or (avoids_total and len(keys) == 1):
            return keys, f" GROUP BY {names(keys)}" * bool(keys), False
        self.note("grouping sets")
        sets = [
            keys,
            *(self.rng.sample(keys, self.rng.randint(avoids_total, len(keys))) for _ in range(self.pick(1, 2))),
        ]
        forms = [
            f"ROLLUP ({names(keys)})",
            f"CUBE ({names(keys)})",
            f"GROUPING SETS ({', '.join(f'({names(each)})' for each in sets)})",
        ]
        forms = forms[2 * avoids_total :] + [f"{keys[0][0]}, ROLLUP ({names(keys[1:])})"] * (len(keys) > 1)
        return keys, f" GROUP BY {self.pick(*forms)}", True

    def groups(self, source, kinds):
        """The clauses that group a source, with the keys and aggregates as columns."""
        self.note("aggregate")
        avoids_total = self.determined and bool(self.outer)  # over no rows, DuckDB loses it in a correlated subquery
        with self.changed(outer=[]):  # an aggregate of outer columns would belong to their query
            keys, clause, has_sets = self.grouping(source.columns, avoids_total)
            calls = [(self.aggregate(source.columns, kind), kind) for kind in [*kinds, INT]]
        if has_sets:
            calls.append((f"grouping({names(self.rng.sample(keys, self.rng.randint(1, len(keys))))})", INT))
        if self.chance(0.25) or not keys:
            clause += f" HAVING {self.test(*self.pick(*keys, *calls)) if keys else 'count(*) >= 0'}"
        key = None if has_sets else [name for name, _ in keys]
        return Relation(clause, calls + keys, source.size * (8 if has_sets else 1) + 1 if keys else 1, key)

    def with_further_values(self, source, depth, grouped):
        """Lets keys and arguments be subqueries, or read the query around. DuckDB takes few of those."""
        columns = list(source.columns)
        if self.outer and (grouped or not self.determined) and self.chance(0.5):
            columns.append((f"({self.column(columns, INT)} + {self.column(self.outer, INT)})", INT))
        if depth > 0 and not self.large and not self.determined and self.chance(0.2):
            kind = self.kind()
            columns += [(self.scalar(source, kind, 1), kind)] * (not grouped)
        return Relation(source.sql, columns, source.size, source.key)

    def select(self, kinds, depth, source=None, first=None):
        """With `first`, an INT of the source, the first item is one more than that, or than its greatest."""
        grouped, windowed = self.pick(
            (True, False), (True, False), (False, True), (False, True), (False, True), (True, True), (False, False)
        )
        with self.changed(places=self.places + ["window's input"] * windowed):
            source = source or self.source(depth)
        rest = source.sql + self.where(source, depth)
        source = self.with_further_values(source, depth, grouped)
        rows = self.groups(source, kinds) if grouped else source
        rest += rows.sql * grouped
        scope = [(name, kind) for name, kind in rows.columns if kind != ROUGH or not self.determined]
        windows, items = Windows(scope, rows.key, are_of_groups=grouped), []
        for position, kind in enumerate(kinds):
            if windowed and (self.chance(0.6) or position == len(kinds) - 1):
                self.note("window")
                items.append(self.window_call(windows, kind))
            elif grouped:
                items.append(rows.columns[position][0] if self.chance(0.6) else self.value(scope, kind))
            elif depth > 0 and not self.large and self.chance(0.2):
                items.append(self.scalar(source, kind, depth))
            else:
                items.append(self.value(scope, kind, plain=0.6 if windowed else 0.3))
        if first:
            items[0] = f"max({first}) + 1" if grouped else f"{first} + 1"
        qualify = self.qualify(windows) if windowed and self.chance(0.3) else ""
        listed = ", ".join(f"{item} AS c{position}" for position, item in enumerate(items))
        distinct = ROUGH not in kinds and self.chance(0.1)
        key = [name for name, _ in named(kinds)] if distinct else None
        if not distinct and not first and ROUGH not in kinds and self.chance(0.12):
            return self.ordered_select(listed, named(kinds), rest, windows, qualify, rows.size)
        return Relation(
            f"SELECT {'DISTINCT ' * distinct}{listed} FROM {rest}{windows.clause()}{qualify}",
            named(kinds),
            rows.size,
            key,
        )

    def ordered_select(self, listed, columns, rest, windows, qualify, size):
        """DISTINCT ON or LIMIT in the SELECT itself, by keys that are not among its items."""
        hidden = (
            self.ranking(windows) if windows.used and self.chance(0.5) else sort_key(*self.order_key(windows.scope))
        )
        keys = hidden + "".join(f", {place + 1}" for place in range(len(columns))) * self.determined
        feature = self.pick("DISTINCT ON", "LIMIT")
        self.note(feature)
        head, tail = (
            ("", self.limit())
            if feature == "LIMIT"
            else (f"DISTINCT ON ({self.value(windows.scope, self.kind())}) ", "")
        )
        sql = f"SELECT {head}{listed} FROM {rest}{windows.clause()}{qualify} ORDER BY {keys}{tail}"
        return Relation(f"SELECT * FROM ({sql}) {self.fresh('r')}", columns, size)

    def qualify(self, windows):
        self.note("QUALIFY")
        if self.chance(0.3):
            kind = self.kind()
            return f" QUALIFY {self.test(self.window_call(windows, kind), kind)}"
        bound = f" QUALIFY {self.ranking(windows)} {self.pick('= 1', '<= 2', '< 4', '= 2', 'BETWEEN 2 AND 3', '> 1')}"
        return bound + f" {self.pick('AND', 'AND', 'OR')} {self.comparison(windows.scope)}" * self.chance(0.25)

    def unnested(self, kinds, depth):
        self.note("series")
        source = self.table(depth)
        items = [self.value(source.columns, kind) for kind in kinds]
        items[kinds.index(REAL)] = f"unnest({self.value(source.columns, ARRAY)})"
        listed = ", ".join(f"{item} AS c{position}" for position, item in enumerate(items))
        return Relation(f"SELECT {listed} FROM {source.sql}{self.where(source, 0)}", named(kinds), 3 * source.size)

    # Queries of queries. Each gives the columns c0, c1, ... of the kinds that are asked for.

    def order(self, columns, first=(), by_rule=False):
        """ORDER BY a few columns. The others follow if the query is to be determined."""
        some = [
            (name, kind)
            for name, kind in self.rng.sample(columns, min(len(columns), self.pick(1, 1, 2)))
            if kind != ROUGH
        ]
        keys = ", ".join(sort_key(*column, self.direction()) for column in [*first, *some]) or columns[0][0]
        rest = f", {names(columns)}" * self.determined
        return f" ORDER BY {keys}{either('', rest) if by_rule else rest}"

    def limit(self):
        scale = self.pick(1, 700) if self.large else 1
        return f" LIMIT {self.rng.randint(1, 9) * scale}" + self.pick("", f" OFFSET {self.rng.randint(1, 3) * scale}")

    def first_rows(self, kinds, depth, limit=None):
        self.note("LIMIT")
        inner = self.query(kinds, depth - 1)
        sql = f"SELECT * FROM ({inner.sql}) {self.fresh('r')}{self.order(inner.columns)}{limit or self.limit()}"
        return Relation(sql, inner.columns, min(inner.size, 9))

    def distinct_on(self, kinds, depth, by_rule=False):
        self.note("DISTINCT ON")
        inner = self.query(kinds, depth - 1)
        keys = self.rng.sample(inner.columns, min(len(kinds), self.pick(1, 1, 2)))
        order = self.order(inner.columns, keys * self.chance(0.6), by_rule)
        return Relation(
            f"SELECT DISTINCT ON ({names(keys)}) * FROM ({inner.sql}) {self.fresh('r')}{order}",
            inner.columns,
            inner.size,
        )

    def filtered(self, kinds, depth):
        """A filter outside, which may pass a window only if it keeps or drops whole partitions."""
        with self.within("filtered subquery"):
            inner = self.query(kinds, depth - 1)
        tests = " AND ".join(self.test(*self.pick(*inner.columns)) for _ in range(self.pick(1, 1, 2)))
        return Relation(f"SELECT * FROM ({inner.sql}) {self.fresh('r')} WHERE {tests}", inner.columns, inner.size)

    def beside_rows(self, depth, by_rule=False):
        """All the columns of a source and then window functions, with an outer filter on their keys or ranks."""
        with self.within("window's input"):
            source = self.source(depth)
        windows = Windows(source.columns, source.key, by_rule)
        calls = [(self.ranking(windows), INT)] + [(self.window_call(windows, kind), kind) for kind in self.kinds()[1:]]
        columns = source.columns + calls
        listed = ", ".join(f"{item} AS c{position}" for position, (item, _) in enumerate(columns))
        sql = f"SELECT {listed} FROM {source.sql}{self.where(source, 0)}{windows.clause()}"
        keys = [key for window in windows.used for key in window.partition + [value for value, _, _ in window.order]]
        tests = [self.test(f"c{position}", kind) for position, (item, kind) in enumerate(columns) if item in keys]
        tests = self.rng.sample(tests, min(len(tests), self.pick(0, 1, 1)))
        tests += [f"c{len(source.columns)} <= 2"] * self.chance(0.4)
        sql = f"SELECT * FROM ({sql}) {self.fresh('r')}" + f" WHERE {' AND '.join(tests)}" * bool(tests)
        return Relation(sql, named(kind for _, kind in columns), source.size)

    def over_windows(self, kinds, depth):
        return self.select(kinds, 0, self.aliased(self.beside_rows(depth - 1), parentheses=True))

    def set_operation(self, kinds, depth):
        with self.within("set operation"):
            left, right = self.query(kinds, depth - 1), self.query(kinds, depth - 1)
        comparing = ["UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL"]
        operators = ["UNION ALL"] + comparing * (ROUGH not in kinds)
        sql = f"SELECT * FROM (({left.sql}) {self.pick(*operators)} ({right.sql})) {self.fresh('r')}"
        return Relation(sql, left.columns, left.size + right.size)

    def shared(self, kinds, depth):
        with self.within("shared WITH", outer=[]):
            view, name = self.query(self.kinds(), depth - 1), self.fresh("v")
        with self.changed(tables=[Relation(name, view.columns, min(view.size, 10), view.key)], room=100):
            left, right = self.select(kinds, 0), self.select(kinds, 0)
        sql = f"SELECT * FROM (WITH {name} AS ({view.sql}) ({left.sql}) UNION ALL ({right.sql})) {self.fresh('r')}"
        return Relation(sql, left.columns, left.size + right.size)

    def recursion(self, kinds, depth):
        """c0 counts the iterations. DuckDB keeps the types of the base."""
        name, columns = self.fresh("v"), named(kinds)
        with self.within("recursion", room=30):
            base = self.query(kinds, depth - 1)
            last = self.aliased(Relation(f"SELECT * FROM {name} WHERE c0 < 2", columns, base.size), parentheses=True)
            step = self.select(kinds, 0, last, first=last.columns[0][0])
        items = ", ".join(f"{cast_for_duckdb(column, kind.in_duckdb)} AS {column}" for column, kind in columns[1:])
        body = f"SELECT 0 AS c0, {items} FROM ({base.sql}) {self.pick('UNION', 'UNION ALL')} "
        body += f"SELECT * FROM ({step.sql}) WHERE c0 > 0"
        return Relation(
            f"SELECT * FROM (WITH RECURSIVE {name} AS ({body}) SELECT * FROM {name}) {self.fresh('r')}",
            columns,
            3 * step.size,
        )

    def query(self, kinds, depth):
        shapes = [self.select] * 10 + [self.unnested] * (REAL in kinds)
        if depth > 0:
            shapes += [
                self.filtered,
                self.filtered,
                self.over_windows,
                self.set_operation,
                self.set_operation,
                self.shared,
            ]
        if depth >= 0 and ROUGH not in kinds:
            shapes += [self.first_rows, self.distinct_on]
        if depth > 0 and ROUGH not in kinds and kinds[0] == INT and len(kinds) > 1 and not self.outer:
            shapes += [self.recursion] * 2
        return self.pick(*shapes)(kinds, depth)

    # Statements

    def digest(self, inner):
        """A few rows that depend on all of a large result. relmr's also have a hash, for comparing its runs."""
        numbers = {
            TEXT: "(strlen({0}) + ascii({0})) % 1009",
            BOOL: "CAST({0} AS INTEGER)",
            DATE: "dayofyear({0})",
            STAMP: "minute({0}) + hour({0}) + day({0})",
            ARRAY: "list_sum({0})",
            INT: "{0} % 1009",
            WIDE: "{0} % 1009",
        }
        finite = "CASE WHEN isfinite({0}) THEN abs({0}) WHEN isnan({0}) THEN 3 WHEN {0} IS NOT NULL THEN 5 END"
        sums = "".join(f", sum({numbers.get(kind, finite).format(name)})" for name, kind in inner.columns)
        hashed = either(f", sum(hash({names(inner.columns)}))", "")
        return f"SELECT c0 % 17, count(*){sums}{hashed} FROM ({inner.sql}) GROUP BY 1 ORDER BY 1", [INT] * (
            2 + len(inner.columns)
        )

    def case(self, label, sorts_all=False):
        """With `sorts_all`, a window sorts every row and column of the first table."""
        views, depth = "", 1 if self.large else self.pick(0, 1, 1, 1, 2, 2)
        if self.chance(0.15):
            with self.within("view"):
                view = self.query(self.kinds(), depth - self.large)
            views, depth = f"CREATE VIEW view_{label} AS {view.sql};\n", depth // 2
            self.tables = self.tables + [Relation(f"view_{label}", view.columns, view.size, view.key)] * 20
        kinds, form = self.kinds(), self.rng.random()
        if sorts_all:
            table = self.aliased(self.stored[0])
            windows = Windows(table.columns, table.key)
            items = f"{names(table.columns)}, {self.ranking(windows)}"
            sql = f"SELECT * FROM (SELECT {items} FROM {table.sql}{windows.clause()}) q"
            columns = named([*(kind for _, kind in table.columns), INT])
            result = Relation(f"{sql}({names(columns)})", columns, table.size)
        elif form < 0.1:
            result = self.beside_rows(depth // 2, by_rule=True)
        elif form < 0.14:
            result = self.distinct_on(kinds, depth, by_rule=True)
        else:
            result = self.query(kinds + [ROUGH] * (self.pick(0, 0, 1, 2) if self.determined else 0), depth)
        kinds = [kind for _, kind in result.columns]
        if self.large:
            sql, kinds = self.digest(result)
        else:
            takes_order = not result.sql.startswith(("SELECT *", "SELECT DISTINCT ON")) and ARRAY not in kinds
            sql = result.sql if takes_order else f"SELECT * FROM ({result.sql})"
            sql += self.order(result.columns, by_rule=True) + self.limit() * (ROUGH not in kinds and self.chance(0.2))
        texts = [tuple(dialect(text, duckdb) for duckdb in (False, True)) for text in (views, sql)]
        return Case(*texts, kinds, self.determined, self.combinations)
