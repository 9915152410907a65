"""Seeded random tables and queries, for comparing relmr with SQLite.

A Generator writes one dialect, and the same seed gives the same query in both. To add a kind of query, write a
method that returns a Relation and list it in SHAPES.
"""

import random
from contextlib import contextmanager
from dataclasses import dataclass

from harness import column_of

INT, FLOAT, TEXT = "int", "float", "text"
STORED = {"k": INT, "a": INT, "x": FLOAT, "s": TEXT}
WORDS = ["", "a", "ab", "b", "ba", "7", "a longer text than most"]
COMPARISONS = ["=", "<>", "<", "<=", ">", ">="]
JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
MOST_PAIRS = 20000  # in one FROM, were it a cross product


@dataclass
class Relation:
    sql: str
    columns: list  # of (name, kind)
    size: int  # at most this many rows
    ordered: bool = False


@dataclass
class World:
    """Tables with the columns of STORED. Large ones are joined only on k, which has few duplicates."""

    sizes: tuple
    large: bool = False

    def tables(self, seed):
        rng = random.Random(seed)

        def column(rows, values, dtype, nulls):
            return column_of([None if rng.random() < nulls else rng.choice(values) for _ in range(rows)], dtype)

        return {
            f"t{number}": {
                "k": column(
                    rows, range(2000 if self.large else 4), rng.choice(["i2", "i4", "i8", "u4"]), number % 2 / 5
                ),
                "a": column(rows, range(-2, 5), rng.choice(["i1", "i4", "i8"]), 0.2),
                "x": column(rows, [half / 2 for half in range(-2, 7)], rng.choice(["f4", "f8"]), 0.15),
                "s": column(rows, WORDS, str, 0.15),
            }
            for number, rows in enumerate(self.sizes)
        }


class Generator:
    def __init__(self, seed, world, sqlite):
        self.rng = random.Random(seed)
        self.world = world
        self.sqlite = sqlite
        self.named = [Relation(f"t{number}", list(STORED.items()), rows) for number, rows in enumerate(world.sizes)]
        self.name_count = 0
        self.outer = []  # the columns of the queries around, which a subquery may read

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *options):
        return self.rng.choice(options)

    def fresh(self, prefix):
        self.name_count += 1
        return f"{prefix}{self.name_count}"

    # Expressions. A scope is a list of (column, kind).

    def literal(self, kind):
        if kind == TEXT:
            return f"'{self.pick(*WORDS)}'"
        return str(self.rng.randint(-1, 4)) if kind == INT else self.pick("0.5", "1.0", "2.5")

    @contextmanager
    def inside(self, outer):
        """For making a part of the query that can read the columns `outer`, and no others around it."""
        before, self.outer = self.outer, [] if self.world.large else outer
        yield
        self.outer = before

    def column(self, scope, kind):
        scope = self.outer if self.outer and self.chance(0.12) else scope
        names = [name for name, its_kind in scope if its_kind == kind]
        return self.pick(*names) if names else self.literal(kind)

    def value(self, scope, kind):
        column = self.column(scope, kind)
        if self.chance(0.7):
            return column
        other = self.pick(self.column(scope, kind), self.literal(kind))
        forms = [f"coalesce({column}, {other})", f"nullif({column}, {other})", self.literal(kind)]
        if self.chance(0.2):
            return f"CASE WHEN {self.comparison(scope)} THEN {column} ELSE {other} END"
        if kind == TEXT:
            return self.pick(*forms, f"({column} || {other})")
        return self.pick(*forms, f"({column} + {other})", f"({column} - {other})", f"abs({column})")

    def kind(self):
        return self.pick(INT, INT, INT, FLOAT, TEXT)

    def comparable(self, kind):
        return kind if kind == TEXT or self.chance(0.85) else self.pick(INT, FLOAT)

    def comparison(self, scope):
        kind = self.kind()
        value, negation = self.value(scope, kind), self.pick("", "NOT ")
        return self.pick(
            f"{value} {self.pick(*COMPARISONS)} {self.literal(kind)}",
            f"{value} {self.pick(*COMPARISONS)} {self.column(scope, self.comparable(kind))}",
            f"{value} IS {negation}NULL",
            f"{value} {negation}IN ({self.literal(kind)}, {self.pick(self.literal(kind), self.literal(kind), 'NULL')})",
            f"{value} {negation}BETWEEN {' AND '.join(sorted([self.literal(kind), self.literal(kind)]))}",
        )

    def condition(self, scope, depth):
        if self.chance(0.3):
            both = f"({self.condition(scope, depth)} {self.pick('AND', 'OR')} {self.condition(scope, depth - 1)})"
            return self.pick("", "", "", "NOT ") + both
        if depth > 0 and self.chance(0.4):
            return self.pick(self.membership, self.existence, self.quantified, self.against_scalar)(scope, depth - 1)
        return self.comparison(scope)

    def equality(self, left, right):
        kind = self.kind()
        sides = [self.pick(self.column, self.column, self.value)(left, kind), self.column(right, self.comparable(kind))]
        if self.world.large:
            sides = [self.pick(*[name for name, _ in scope if name.endswith(".k")]) for scope in (left, right)]
        self.rng.shuffle(sides)
        return " = ".join(sides)

    def join_condition(self, left, right):
        if not self.world.large and self.chance(0.15):
            inequality = f"{self.column(left, INT)} {self.pick(*COMPARISONS[1:])} {self.column(right, INT)}"
            return self.pick(inequality, f"({self.equality(left, right)} OR {self.comparison(left + right)})")
        extra = self.pick(self.equality(left, right), self.condition(self.pick(left, right, left + right), 0))
        return self.equality(left, right) + (f" AND {extra}" if self.chance(0.35) else "")

    # Subqueries in expressions

    def correlation(self, scope):
        """Terms that tie a subquery's tables to the queries around it."""
        terms = []
        for _ in range(self.pick(0, 0, 1, 1, 1, 2) if self.outer else 0):
            name, kind = self.pick(*scope)
            comparison = self.pick("=", "=", "=", "=", "IS NOT DISTINCT FROM", *COMPARISONS)
            terms.append(f"{name} {comparison} {self.value(self.outer, self.comparable(kind))}")
        return terms

    def around(self, scope):
        return self.inside(self.outer + scope if self.chance(0.75) else [])

    def subquery(self, scope, kinds, depth):
        with self.around(scope):
            return self.query(kinds, depth + self.chance(0.2))

    def membership(self, scope, depth):
        kind = self.kind()
        inner = self.subquery(scope, [self.comparable(kind)], depth)
        return f"{self.value(scope, kind)} {self.pick('IN', 'NOT IN')} ({inner.sql})"

    def quantified(self, scope, depth):
        kind = self.kind()
        inner = self.subquery(scope, [self.comparable(kind)], depth)
        test, every = f"{self.value(scope, kind)} {self.pick(*COMPARISONS)}", self.chance(0.5)
        alias = self.fresh("q")
        if not self.sqlite:
            return f"{test} {'ALL' if every else 'ANY'} ({inner.sql})"
        test += f" {alias}.c0"
        decided = f"WHEN min({test}) = 0 THEN 0" if every else f"WHEN max({test}) THEN 1"
        return f"(SELECT CASE {decided} WHEN count(*) = count({test}) THEN {every:d} END FROM ({inner.sql}) {alias})"

    def existence(self, scope, depth):
        negation = self.pick("", "NOT ")
        if not self.world.large and self.chance(0.4):
            return f"{negation}EXISTS ({self.subquery(scope, self.kinds(), depth).sql})"
        with self.around(scope):
            inner = self.source(depth)
            kinds = {kind for _, kind in scope}
            pairs = [(name, kind) for name, kind in inner.columns if kind in kinds]
            chosen = self.rng.sample(pairs, min(len(pairs), self.pick(0, 1, 1, 1, 2)))
            terms = [f"{name} = {self.column(scope, kind)}" for name, kind in chosen]
            if not terms or self.chance(0.5):
                terms.append(self.condition(inner.columns, depth))
        return f"{negation}EXISTS (SELECT {self.pick('*', '1')} FROM {inner.sql} WHERE {' AND '.join(terms)})"

    def scalar(self, scope, kind, depth):
        with self.around(scope):
            inner = self.source(depth)
            rest = inner.sql + self.where(inner.columns, depth)
            if self.chance(0.3):
                tail = f"{self.order(1)} LIMIT 1 OFFSET {self.rng.randint(0, 3)}"
                return f"(SELECT {self.value(inner.columns, kind)} FROM {rest}{tail})"
            if self.chance(0.15):
                key = self.pick(*inner.columns)
                rest = f"{inner.sql} WHERE {key[0]} = {self.value(scope, key[1])} GROUP BY {key[0]}"
            value = self.aggregate(inner.columns, kind)
            value = self.pick(value, value, f"coalesce({value}, {self.column(self.outer, kind)})")
            return f"(SELECT {value} FROM {rest})"

    def against_scalar(self, scope, depth):
        kind = self.kind()
        return f"{self.value(scope, kind)} {self.pick(*COMPARISONS)} {self.scalar(scope, kind, depth)}"

    # FROM

    def source(self, depth):
        """One item of FROM, with its columns qualified by a new alias."""
        alias = self.fresh("r")
        if depth > 0 and not self.world.large and self.chance(0.3):
            inner = self.query(self.kinds(), depth - 1)
            sql = f"({inner.sql})"
        else:
            inner = self.pick(*self.named)
            sql = inner.sql
        return Relation(f"{sql} {alias}", [(f"{alias}.{name}", kind) for name, kind in inner.columns], inner.size)

    def lateral(self, left, depth):
        """A subquery in FROM that reads the tables before it. In SQLite only a function's argument can."""
        alias, inner = self.fresh("r"), self.subquery(left.columns, self.kinds(), depth - 1)
        if not self.sqlite:
            columns = [(f"{alias}.{name}", kind) for name, kind in inner.columns]
            return Relation(f"LATERAL ({inner.sql}) {alias}", columns, inner.size)
        row = ", ".join(name for name, _ in inner.columns)
        columns = [(f"({alias}.value ->> {position})", kind) for position, (_, kind) in enumerate(inner.columns)]
        rows = f"SELECT json_group_array(json_array({row})) FROM ({inner.sql})"
        return Relation(f"json_each(({rows})) {alias}", columns, inner.size)

    def joined(self, depth):
        """A FROM clause, and the conditions of its comma joins. Commas come last, where the dialects agree."""
        whole, terms = self.source(depth), []
        commas = False
        for _ in range(self.pick(0, 1, 2) if self.world.large else self.pick(0, 0, 0, 1, 1, 1, 2, 2, 3, 4)):
            lateral = depth > 0 and not self.world.large and self.chance(0.2)
            other = self.lateral(whole, depth) if lateral else self.source(depth)
            size = (whole.size + 1) * (other.size + 1)
            if size > MOST_PAIRS and not self.world.large:
                break
            condition = self.join_condition(whole.columns, other.columns)
            if lateral and self.chance(0.6):
                condition = "1 = 1"
            elif depth > 0 and not self.world.large and self.chance(0.15):
                condition += f" AND {self.condition(whole.columns + other.columns, depth)}"
            if self.sqlite and not self.world.large:
                # SQLite 3.40 lets a constant term of ON drop the rows that a later RIGHT JOIN should keep.
                condition = f"({condition} OR {other.columns[0][0]} IS NOT {other.columns[0][0]})"
            commas = commas or (not self.world.large and self.chance(0.25))
            if commas:
                terms += [condition] if self.chance(0.9) else []
                sql = f"{whole.sql}, {other.sql}"
            else:
                sql = f"{whole.sql} {self.pick(*JOINS[:4] if lateral else JOINS)} {other.sql} ON {condition}"
            whole = Relation(sql, whole.columns + other.columns, size)
        return whole, terms

    def where(self, scope, depth, terms=()):
        terms = [*terms, *self.correlation(scope), *([self.condition(scope, depth)] if self.chance(0.55) else [])]
        self.rng.shuffle(terms)
        return f" WHERE {' AND '.join(terms)}" if terms else ""

    # Queries. Each shape gives the columns c0, c1, ... of the kinds that are asked for.

    def kinds(self):
        return [INT] + [self.kind() for _ in range(self.rng.randint(0, 2))]

    def item(self, scope, kind, depth):
        if depth > 0 and self.chance(0.12):
            return self.scalar(scope, kind, depth - 1)
        if depth > 0 and kind == INT and self.chance(0.1):
            return f"CAST({self.pick(self.membership, self.existence, self.quantified)(scope, depth - 1)} AS INTEGER)"
        return self.value(scope, kind)

    def aggregate(self, scope, kind):
        # An aggregate of outer columns alone would belong to their query.
        with self.inside([]):
            return self.own_aggregate(scope, kind)

    def own_aggregate(self, scope, kind):
        distinct = self.pick("", "", "DISTINCT ")
        calls = [f"{self.pick('min', 'max')}({self.value(scope, kind)})"]
        if kind != TEXT:
            calls.append(f"sum({distinct}{self.value(scope, kind)})")
        if kind == INT:
            calls += ["count(*)", f"count({distinct}{self.value(scope, self.kind())})"]
        return self.pick(*calls)

    def select(self, items, kinds, rest, size):
        columns = [(f"c{position}", kind) for position, kind in enumerate(kinds)]
        listed = ", ".join(f"{item} AS {name}" for item, (name, _) in zip(items, columns))
        return Relation(f"SELECT {'DISTINCT ' * self.chance(0.15)}{listed} FROM {rest}", columns, size)

    def plain(self, kinds, depth):
        source, terms = self.joined(depth)
        items = [self.item(source.columns, kind, depth) for kind in kinds]
        return self.select(items, kinds, source.sql + self.where(source.columns, depth, terms), source.size)

    def grouped(self, kinds, depth, averages=False):
        source, terms = self.joined(depth)
        scope = source.columns
        keys = self.rng.sample(scope, min(len(scope), self.pick(0, 1, 1, 1, 2)))
        items = [self.value(keys, kind) if keys and self.chance(0.4) else self.aggregate(scope, kind) for kind in kinds]
        if averages:
            items[-1] = f"avg({self.pick('', 'DISTINCT ')}{self.value(scope, self.pick(INT, FLOAT))})"
        rest = source.sql + self.where(scope, depth, terms)
        if keys:
            rest += f" GROUP BY {', '.join(name for name, _ in keys)}"
        if self.chance(0.3):
            rest += f" HAVING {self.condition([*keys, (self.aggregate(scope, INT), INT)], 0)}"
            if keys and depth > 0 and self.chance(0.5):
                rest += f" AND {self.condition(keys, depth)}"
        return self.select(items, kinds, rest, source.size if keys else 1)

    def semi_join(self, kinds, depth):
        left, right, anti = self.source(depth), self.source(depth), self.chance(0.5)
        condition = self.join_condition(left.columns, right.columns)
        rest = f"{left.sql} {'ANTI' if anti else 'SEMI'} JOIN {right.sql} ON {condition}"
        if self.sqlite:
            rest = f"{left.sql} WHERE {'NOT ' * anti}EXISTS (SELECT 1 FROM {right.sql} WHERE {condition})"
        return self.select([self.value(left.columns, kind) for kind in kinds], kinds, rest, left.size)

    def using_join(self, kinds, depth):
        tables = [self.pick(*self.named[: len(self.world.sizes)]) for _ in range(self.pick(2, 2, 3))]
        keys = self.pick(["k"], ["k"], ["k", "s"], ["a", "k"])
        aliases = [self.fresh("r") for _ in tables]
        rest, size = f"{tables[0].sql} {aliases[0]}", tables[0].size + 1
        for table, alias in zip(tables[1:], aliases[1:]):
            rest += f" {self.pick(*JOINS)} {table.sql} {alias} USING ({', '.join(keys)})"
            size *= table.size + 1
        scope = [(f"{alias}.{name}", kind) for alias in aliases for name, kind in STORED.items()]
        scope += [(key, STORED[key]) for key in keys] * 3
        return self.select([self.value(scope, kind) for kind in kinds], kinds, rest + self.where(scope, 0), size)

    def set_operation(self, kinds, depth):
        left, right = self.query(kinds, depth - 1), self.query(kinds, depth - 1)
        operator, bag = self.pick("UNION", "UNION", "INTERSECT", "EXCEPT"), self.chance(0.4)
        sql = f"({left.sql}) {operator}{' ALL' * bag} ({right.sql})"
        if self.sqlite:
            names = ", ".join(name for name, _ in left.columns)
            # SQLite has ALL only for UNION. Numbering the copies of each row turns a bag into a set.
            numbered = bag and operator != "UNION"
            copy = f", row_number() OVER (PARTITION BY {names})" * numbered
            sides = [f"SELECT {names}{copy} FROM ({side.sql})" for side in (left, right)]
            sql = f"SELECT {names} FROM ({sides[0]} {operator}{' ALL' * (bag and not numbered)} {sides[1]})"
        return Relation(sql, left.columns, left.size + right.size)

    def order(self, count):
        """ORDER BY all the columns, so that only equal rows tie."""
        keys = []
        for position in self.rng.sample(range(1, count + 1), count):
            nulls = self.pick(" NULLS LAST" * self.sqlite, " NULLS LAST" * self.sqlite, " NULLS FIRST", " NULLS LAST")
            keys.append(f"{position}{self.pick('', ' ASC', ' DESC')}{nulls}")
        return f" ORDER BY {', '.join(keys)}"

    def limit(self):
        scale = 100 if self.world.large and self.chance(0.7) else 1
        return f" LIMIT {self.rng.randint(0, 9) * scale}" + self.pick("", f" OFFSET {self.rng.randint(0, 3) * scale}")

    def best_rows(self, kinds, depth):
        inner = self.query(kinds, depth - 1)
        sql = f"SELECT * FROM ({inner.sql}) {self.fresh('r')}{self.order(len(kinds))}{self.limit()}"
        return Relation(sql, inner.columns, min(inner.size, 900 if self.world.large else 9), ordered=True)

    def with_query(self, kinds, depth):
        """A WITH query that most tables after it read, so that it has several readers."""
        if self.world.large:
            return self.plain(kinds, depth)
        view, name = self.query(self.kinds(), depth - 1), self.fresh("w")
        before, self.named = self.named, self.named + [Relation(name, view.columns, view.size)] * 16
        inner = self.query(kinds, depth - 1)
        self.named = before
        return Relation(f"SELECT * FROM (WITH {name} AS ({view.sql}) {inner.sql})", inner.columns, inner.size)

    # Each shape with its weight, and the depth that it needs.
    SHAPES = [
        (plain, 8, 0),
        (grouped, 5, 0),
        (semi_join, 1, 0),
        (using_join, 1, 0),
        (set_operation, 3, 1),
        (best_rows, 1, 1),
        (with_query, 2, 1),
    ]

    def query(self, kinds, depth):
        shapes, weights = zip(*[(shape, weight) for shape, weight, needed in self.SHAPES if depth >= needed])
        return self.rng.choices(shapes, weights)[0](self, kinds, depth)

    def statement(self):
        views = []
        for _ in range(0 if self.world.large else self.pick(0, 0, 0, 0, 1, 2)):
            view, name = self.query(self.kinds(), 1), self.fresh("w")
            views.append(f"{name} AS ({view.sql})")
            self.named += [Relation(name, view.columns, view.size)] * 3
        kinds, depth = self.kinds(), 1 if self.world.large else self.pick(0, 1, 1, 2)
        # An average is only ever an output, since its last digit could decide a comparison.
        if self.chance(0.05):
            result = self.grouped([*kinds, FLOAT], depth, averages=True)
        else:
            result = self.query(kinds, depth)
            if not result.ordered and self.chance(0.35):
                result.sql += self.order(len(kinds)) + self.pick("", self.limit())
                result.ordered = True
        if views:
            result.sql = f"WITH {', '.join(views)} {result.sql}"
        return result
