"""Joins of many relations in one round: what they send, when they are chosen, and that they equal SQLite."""

import itertools
import json
import math
import random
import re
from contextlib import closing

import numpy as np
from harness import set_options
from random_sql import COMPARISONS, STORED, TEXT, World
from sql_harness import SqlTest, rounded, table_options
from test_sql_random import SEED, sqlite_database, sqlite_rows

SHARES = ("--set", "join=shares")
TRIANGLES = "FROM e r, e s, e t WHERE r.v = s.u AND s.v = t.u AND t.v = r.u"

# A word for each relation, and a letter for each attribute. A relation that has none is crossed with the rest.
CYCLES = ["AB BC CA", "AB BC CD DA", "AB BC CA AD", "ABC ABD CD", "AB AC AD BC BD CD", "AAB BC CA"]
TREES = ["A A", "AB AB", "A AB B", "A AB BC C", "ABC A B C", "A A A A", "AB AB AB", "ABC AB BC CA"]
DISCONNECTED = ["A A B B", "A A -", "AB BC CA -"]
SMALL = World(sizes=(0, 1, 9, 14, 20, 25, 30, 35))
LARGE = World(sizes=(300, 400, 500, 600))


def random_join(rng, world, shapes):
    relations = rng.choice(shapes).split()
    columns = {letter: rng.choice("kkkaxs") for letter in "ABCD"}
    keys = {letter: [] for letter in columns}
    for number, letters in enumerate(relations):
        for letter in letters.strip("-"):
            mixed = columns[letter] != "s" and rng.random() < 0.25
            key = f"r{number}.{rng.choice('kax') if mixed else columns[letter]}"
            computed = f"({key} || '')" if columns[letter] == "s" else f"abs({key})"
            keys[letter].append(computed if rng.random() < 0.1 else key)
    terms = [f"{key} = {rng.choice(equal[:i])}" for equal in keys.values() for i, key in enumerate(equal) if i]

    def column(names=tuple(STORED)):
        return f"r{rng.randrange(len(relations))}.{rng.choice(names)}"

    further = [
        f"{column('kax')} {rng.choice(COMPARISONS[1:])} {column('kax')}",
        f"{column('ka')} + {column('ka')} = {column('kax')}",
        f"({column('s')} < {column('s')} OR {column()} IS NULL)",
        f"{column('a')} < (SELECT max(a) FROM t2)",
    ]
    terms += rng.sample(further, rng.choice((0, 0, 1, 2)))
    rng.shuffle(terms)
    tables = [f"t{rng.randrange(len(world.sizes))} r{number}" for number in range(len(relations))]
    source = f"FROM {', '.join(tables)} WHERE {' AND '.join(terms)}"
    listed = ", ".join(f"{column()} AS c{position}" for position in range(rng.randint(1, 4)))
    numbers = [name for name, kind in STORED.items() if kind != TEXT]
    return rng.choice(
        [
            f"SELECT {listed} {source}",
            f"SELECT {listed} {source}",
            f"SELECT count(*) {source}",
            f"SELECT count(DISTINCT {column()}), count(DISTINCT {column()}), max({column()}) {source}",
            f"SELECT {column()} AS g, count(*), sum({column(numbers)}), min({column()}) {source} GROUP BY 1",
        ]
    )


class Random(SqlTest):
    def compare(self, tables, queries, count, runs):
        """Takes `count` of the queries. Most of those without rows are left out, since they show little."""
        options = table_options({name: self.table(f"{name}.h5", columns) for name, columns in tables.items()})
        with closing(sqlite_database(tables)) as database:
            answered = ((query, sqlite_rows(database, query)) for query in queries)
            telling = (
                (query, rows)
                for number, (query, rows) in enumerate(answered)
                if rows is not None and len(rows) < 5000 and (number % 5 == 0 or (rows and any(rows[0])))
            )
            cases = list(itertools.islice(telling, count))
        for ranks, *settings in runs:
            queries = [query for query, _ in cases]
            for position, table in self.answers(queries, *options, *set_options(settings), ranks=ranks):
                with self.subTest(queries[position], seed=SEED, ranks=ranks, settings=settings):
                    self.assert_rows(rounded(table.rows), rounded(cases[position][1]))

    def test_small_tables(self):
        rng = random.Random(SEED)
        queries = (random_join(rng, SMALL, CYCLES + TREES + DISCONNECTED) for _ in itertools.count())
        runs = [(ranks, f"join={method}") for ranks in (None, 4) for method in ("shares", "hash", "auto")]
        runs += [(3, "join=shares", "spill=always", "round_bytes=64"), (2, "join=shares", "hash=constant")]
        self.compare(SMALL.tables(SEED), queries, 120, runs)

    def test_tables_that_are_joined_in_pieces(self):
        """With work_bytes=1K a piece holds about 150 rows. One value of k is too common for any hash to part."""
        rng = random.Random(SEED)
        tables = LARGE.tables(SEED)
        for columns in tables.values():
            rows = len(columns["k"])
            columns["k"][:] = [0 if rng.random() < 0.2 else rng.randrange(200) for _ in range(rows)]
        shapes = ["AB BC CA", "ABC ABD CD", "AAB BC CA", "AB AB", "ABC AB BC", "ABC ABC ABC"]
        queries = (random_join(rng, LARGE, shapes) for _ in itertools.count())
        pieces = ("join=shares", "work_bytes=1K")
        runs = [(None, *pieces), (None, *pieces, "hash=constant"), (3, *pieces, "spill=always"), (2, "join=auto")]
        self.compare(tables, queries, 25, runs)


class Measured(SqlTest):
    def measure(self, *args, ranks):
        """The result, and the statistics of the stages."""
        table = self.result(*args, "--stats", "stats.json", "--overwrite", ranks=ranks)
        return table, json.loads((self.folder / "stats.json").read_text())["stages"]

    def edges(self, u, v):
        return table_options({"e": self.table("e.h5", {"u": np.array(u), "v": np.array(v)})})

    def triangle_tables(self, sizes):
        """AB, BC and CA, whose first rows make one triangle each."""
        pairs = zip(("ab", "bc", "ca"), sizes)
        return [self.table(f"{name}.h5", {column: np.arange(rows) for column in name}) for name, rows in pairs]


def routes(stages):
    return [stage["route"] for stage in stages]


class Traffic(Measured):
    def test_the_rows_received_are_the_least_cost(self):
        sizes = {"c": 1000, "a": 1100, "b": 1200}  # of the relation that lacks each attribute
        tables = self.triangle_tables(sizes.values())
        for ranks, best in ((8, (2, 2, 2)), (13, (2, 2, 3)), (27, (3, 3, 3))):
            with self.subTest(ranks=ranks):
                table, stages = self.measure("join", *tables, *SHARES, ranks=ranks)
                self.assert_rows(table, [(i, i, i) for i in range(1000)])
                (stage,) = [stage for stage in stages if stage["route"] == "shares"]
                shares = {name.split(".")[-1]: share for name, share in stage["shares"].items()}
                self.assertEqual(shares, dict(zip("bac", best)))
                self.assertEqual(sum(stage["rows_received"]), sum(sizes[name] * shares[name] for name in sizes))
                self.assertEqual(np.count_nonzero(stage["rows_received"]), math.prod(best))

    def test_the_complete_graph_on_ten_vertices(self):
        graph = self.edges(*zip(*itertools.combinations(range(10), 2)))
        query = "SELECT r.u, r.v, s.v FROM e r, e s, e t WHERE r.v = s.u AND s.v = t.v AND t.u = r.u"
        table, stages = self.measure("sql", query, *graph, *SHARES, ranks=8)
        self.assert_rows(table, itertools.combinations(range(10), 3))
        self.assertEqual([sum(stage["rows_received"]) for stage in stages if "shares" in stage], [270])


class Choice(Measured):
    def choice(self, *args, ranks):
        """What is chosen, the costs of one round and of a cascade, the shares, and the copies."""
        text = self.succeed(*args, f"--explain={ranks}").stdout
        pattern = r"choice +(.+); cost in rows: (\d+) in one round, (\d+) in a cascade\n +shares (.*); copies .*: (.*)"
        ((chosen, one_round, cascade, shares, copies),) = re.findall(pattern, text)
        self.assertEqual("route shares" in text, chosen == "one round")
        shares = sorted(map(int, re.findall(r"=(\d+)", shares)))
        return chosen, int(one_round), int(cascade), shares, list(map(int, copies.split(",")))

    def test_explain_gives_shares_copies_and_both_costs(self):
        tables = self.triangle_tables((1000, 2000, 4000))
        for ranks, scale in ((64, 1), (4096, 4)):
            chosen, one_round, cascade, shares, copies = self.choice("join", *tables, *SHARES, ranks=ranks)
            self.assertEqual((chosen, one_round), ("one round", 24000 * scale))
            self.assertEqual((shares, copies), ([2 * scale, 4 * scale, 8 * scale], [8 * scale, 4 * scale, 2 * scale]))
            self.assertEqual(self.choice("join", *tables, ranks=ranks)[:3], ("this cascade", one_round, cascade))
            self.assertTrue(7000 <= cascade <= 9000, cascade)

    def test_a_hub_takes_one_round(self):
        """Every cascade passes through 10^10 paths. Only 1,000 edges close a triangle."""
        spokes, closing_edges = 100000, 1000
        sources, targets = np.arange(spokes) + 1, np.arange(spokes) + 1 + spokes
        u = np.concatenate([sources, np.zeros(spokes, int), targets[:closing_edges]])
        v = np.concatenate([np.zeros(spokes, int), targets, sources[:closing_edges]])
        query = f"SELECT count(*), sum(r.u) {TRIANGLES}"
        expected = [(3 * closing_edges, (sources + targets)[:closing_edges].sum())]
        graph = self.edges(u, v)
        for ranks in (None, 2):
            table, stages = self.measure("sql", query, *graph, ranks=ranks)
            self.assert_rows(table, expected)
            self.assertIn("shares", routes(stages))
        self.assertGreater(self.choice("sql", query, *graph, ranks=64)[2], 10**9)
        tables = [self.table(f"{a}{b}.h5", {a: u, b: v}) for a, b in ("ab", "bc", "ca")]
        table, stages = self.measure("join", *tables, ranks=2)
        self.assert_rows([(len(table.rows), sum(table.column("a")))], expected)
        self.assertIn("shares", routes(stages))

    def test_a_star_with_tiny_dimensions_broadcasts(self):
        facts = "(SELECT i % 10 a, i % 20 b, i % 50 c FROM range(1000000))"
        links = "JOIN range(10) x ON a = x.i JOIN range(20) y ON b = y.i JOIN range(25) z ON c = z.i"
        table, stages = self.measure("sql", f"SELECT count(*), sum(z.i) FROM {facts} {links}", ranks=4)
        self.assert_rows(table, [(500000, 6000000)])
        self.assertEqual([stage["route"] for stage in stages if "join" in stage["reducer"]], ["broadcast"] * 3)

    def test_a_cycle_far_above_the_budget_takes_a_cascade(self):
        """One round would read each relation again for thousands of pieces."""
        ring = "FROM e r, e s, e t, e w WHERE r.v = s.u AND s.v = t.u AND t.v = w.u AND w.v = r.u"
        for rows, expected in ((10**4, "one round"), (10**8, "this cascade")):
            query = f"WITH e AS (SELECT i u, i + 1 v FROM range({rows})) SELECT count(*) {ring}"
            self.assertEqual(self.choice("sql", query, "--memory", "64M", ranks=1)[0], expected)

    def test_an_equality_that_only_a_cascade_can_hash(self):
        """One round would cross the triangles with all of x."""
        edges = "WITH e AS (SELECT i u, i + 1 v FROM range(100000)) SELECT count(*)"
        for source, link, expected in (
            ("range(100000)", "x.i = r.u + s.v", "this cascade"),
            ("range(100000)", "x.i IS NOT DISTINCT FROM r.u", "this cascade"),
            ("range(1)", "x.i = r.u + s.v + t.u", "one round"),
        ):
            query = f"{edges} {TRIANGLES.replace('FROM', f'FROM {source} x,')} AND {link}"
            self.assertEqual(self.choice("sql", query, ranks=1)[0], expected, query)

    def test_one_round_is_forced_without_rewrites_too(self):
        tables = self.triangle_tables((10, 20, 40))
        self.assertEqual(self.choice("join", *tables, *SHARES, "--set", "rewrites=off", ranks=8)[0], "one round")
