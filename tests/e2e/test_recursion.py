"""WITH RECURSIVE: random queries against SQLite, and what an iteration costs. RELMR_TEST_SEED gives other queries."""

import json
import os
import random
import subprocess
import unittest
from contextlib import closing
from pathlib import Path

from harness import RELMR, column_of, command_line, environment, read_csv, set_options
from sql_harness import SqlTest, table_options
from test_sql_random import sqlite_database, sqlite_rows

SEED = os.environ.get("RELMR_TEST_SEED", "1")
MIB = 1 << 20
OVERHEAD_MIB = 96


def random_tables(rng, nodes):
    """Two graphs with cycles, duplicates and NULLs. Each edge has its ends as numbers (a, b) and as strings (s, t)."""

    def ends(count):
        return [None if rng.random() < 0.08 else rng.randrange(nodes) for _ in range(count)]

    def names(numbers):
        return column_of([None if n is None else "node " * (n % 5) + str(n) for n in numbers], str)

    tables = {}
    for name, dtype in (("e", "i4"), ("f", "u2")):
        a, b = ends(3 * nodes // 2), ends(3 * nodes // 2)
        a, b = a + a[:3], b + b[:3]
        weights = column_of([rng.randrange(4) for _ in a], "i8")
        tables[name] = {"a": column_of(a, dtype), "b": column_of(b, dtype), "s": names(a), "t": names(b), "w": weights}
    return tables


def random_step(rng, source, target, depth, bounded):
    """A step of r(origin, node, depth)."""
    x, y = rng.sample("ef", 2)
    on = f"x.{source} = r.node" + rng.choice(["", "", " AND x.w > 0", " AND x.w <> r.depth"])
    joined = f"r JOIN {x} x ON {on}"
    end, tables = rng.choice(
        [
            ("x", joined),
            ("x", f"{x} x JOIN r ON {on}"),
            ("x", f"r LEFT JOIN {x} x ON {on}"),
            ("x", f"r JOIN {x} x ON x.{source} IS NOT DISTINCT FROM r.node"),
            ("x", f"r JOIN {x} x ON x.{source} > r.node AND x.w = 3 AND x.a % 4 = 0"),
            ("y", f"{joined} JOIN {y} y ON y.{source} = x.{target}"),
            ("y", f"{joined} LEFT JOIN {y} y ON y.{source} = x.{target}"),
            ("x", f"{joined} JOIN {y} y ON y.{source} = r.node AND y.w = x.w"),
        ]
    )
    filters = [
        f"{end}.w < 3",
        f"r.origin <> {end}.{target}",
        f"r.node IN (SELECT {target} FROM {y})",
        f"{end}.{target} NOT IN (SELECT {source} FROM {y} WHERE w = 0 AND a IS NOT NULL)",
        f"EXISTS (SELECT * FROM {y} z WHERE z.{source} = {end}.{target})",
        f"NOT EXISTS (SELECT * FROM {y} z WHERE z.{target} = r.node AND z.w > r.depth)",
        f"{end}.w <= (SELECT avg(w) + 1 FROM {y})",
    ]
    conditions = rng.sample(filters, rng.choice([0, 0, 1, 1, 2])) + [f"r.depth < {rng.randint(2, 4)}"] * bounded
    where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
    return f"SELECT r.origin, {end}.{target}, {depth} FROM {tables}{where}"


def random_query(rng):
    source, target = rng.choice(["ab", "ba", "st", "ts"])
    union = rng.choice(["UNION", "UNION ALL"])
    bounded = union == "UNION ALL" or rng.random() < 0.2
    depth = "r.depth + 1" if bounded else rng.choice(["0", "(r.depth + 1) % 3"])
    parts = [f"SELECT {source}, {target}, 0 FROM {rng.choice('ef')} WHERE w = {rng.randrange(4)}"]
    parts += [random_step(rng, source, target, depth, bounded) for _ in range(rng.choice([1, 1, 1, 2]))]
    use = rng.choice(
        [
            "SELECT * FROM r",
            "SELECT * FROM r",
            "SELECT node FROM r WHERE depth <> 1",
            "SELECT origin, count(*), max(node) FROM r GROUP BY origin",
            "SELECT origin, node, depth, count(*) FROM r GROUP BY origin, node, depth",
            f"SELECT node, w FROM r JOIN e ON e.{source} = r.node",
        ]
    )
    return f"WITH RECURSIVE r(origin, node, depth) AS ({f' {union} '.join(parts)}) {use}"


def closure_of_path(edges):
    return (
        f"WITH RECURSIVE e AS (SELECT i a, i + 1 b FROM range({edges})), "
        "c AS (SELECT a, b FROM e UNION SELECT c.a, e.b FROM c JOIN e ON c.b = e.a) SELECT count(*), sum(b - a) FROM c"
    )


def count_to(last):
    return f"WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {last}) SELECT count(*) FROM c"


class RandomRecursion(SqlTest):
    def compare(self, nodes, count, ranks, *settings):
        rng = random.Random(f"{SEED} {ranks} {settings}")
        tables = random_tables(rng, nodes)
        for file in self.folder.glob("*.h5"):
            file.unlink()
        options = table_options({name: self.table(f"{name}.h5", columns) for name, columns in tables.items()})
        with closing(sqlite_database(tables)) as database:
            cases = [(query, sqlite_rows(database, query)) for query in [random_query(rng) for _ in range(count)]]
        cases = [case for case in cases if case[1] is not None]
        self.assertGreater(sum(bool(rows) for _, rows in cases), count // 3)
        queries = [query for query, _ in cases]
        for position, table in self.answers(queries, *options, *set_options(settings), ranks=ranks):
            with self.subTest(queries[position], ranks=ranks, settings=settings):
                self.assert_rows(table, cases[position][1])

    def test_each_join_method(self):
        for method in ("auto", "hash", "broadcast", "shares"):
            self.compare(14, 50, None, f"join={method}")
            self.compare(14, 30, 3, f"join={method}")

    def test_forced_spill(self):
        """With work_bytes=1K neither the fixed side nor the rows seen have a table."""
        for ranks, method in ((None, "auto"), (2, "hash"), (3, "broadcast"), (2, "shares")):
            self.compare(40, 15, ranks, f"join={method}", "spill=always", "work_bytes=1K", "bucket_bytes=256")

    def test_tables_that_are_outgrown_on_the_way(self):
        self.compare(150, 15, None, "work_bytes=100K")
        self.compare(150, 15, 2, "work_bytes=64K", "round_bytes=4K", "rewrites=off")


class Costs(SqlTest):
    def measure(self, query, *options, ranks=2):
        """The only row of the result, and the statistics."""
        (row,) = self.csv_result("sql", query, *options, "--stats", "stats.json", ranks=ranks).rows
        return tuple(map(int, row)), json.loads((self.folder / "stats.json").read_text())

    def test_the_closure_of_a_path_sends_each_row_once_to_each_stage(self):
        row, stats = self.measure(closure_of_path(2000))
        self.assertEqual(row, (2_001_000, 2000 * 2001 * 2002 // 6))
        received = {stage["reducer"]: sum(stage["rows_received"]) for stage in stats["stages"]}
        self.assertEqual(received["inner join"], 2_001_000 + 2000)
        self.assertEqual(received["recursion with distinct rows"], 2_001_000)
        self.assertLess((self.folder / "stats.json").stat().st_size, 4000)

    def test_the_fixed_side_is_shuffled_once(self):
        fixed, length = 100_000, 50
        edges = f"e AS (SELECT i a, i + {fixed // length} b FROM range({fixed}))"
        for step in (
            "SELECT b FROM r JOIN e ON a = n",
            "SELECT b FROM r LEFT JOIN e ON a = n WHERE coalesce(b, 0) > 0",
            "SELECT b FROM e WHERE a IN (SELECT n FROM r)",
            "SELECT b FROM e WHERE EXISTS (SELECT * FROM r WHERE n = a)",
        ):
            with self.subTest(step):
                query = f"WITH RECURSIVE {edges}, r(n) AS (SELECT 0 UNION {step}) SELECT count(*) FROM r"
                row, stats = self.measure(query, "--set", "join=hash")
                self.assertEqual(row, (length + 1,))
                self.assertIn(stats["rows_shuffled"] - fixed, range(4 * length))

    def test_a_recursion_inside_another_adds_no_stages_as_it_repeats(self):
        inner = "d(m) AS (SELECT n FROM c UNION SELECT m + 1 FROM d JOIN range(200) ON i = m WHERE m % 2 = 1)"
        step = f"WITH RECURSIVE {inner} SELECT m + 1 FROM d WHERE m % 2 = 0"
        row, stats = self.measure(f"WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL ({step})) SELECT count(*) FROM c")
        self.assertEqual(row, (101,))
        self.assertLess(len(stats["stages"]), 8)

    @unittest.skipIf(b"__asan_init" in Path(RELMR).read_bytes(), "the sanitizer's own memory would be measured")
    def test_a_recursion_far_above_the_budget(self):
        """A binary tree with its edges both ways, so that UNION meets each inner node again."""
        nodes, budget = 4_000_000, 16
        down = f"SELECT i // 2 a, i b FROM range({nodes})"
        for union, edges in (("UNION", f"{down} UNION ALL SELECT b, a FROM ({down})"), ("UNION ALL", down)):
            step = "SELECT b, lpad(CAST(b AS VARCHAR), 40, '0') FROM r JOIN e ON a = n WHERE b > 0"
            query = (
                f"WITH RECURSIVE e AS ({edges}), r(n, s) AS (SELECT 1, lpad('1', 40, '0') {union} {step}) "
                "SELECT count(*), sum(CAST(s AS BIGINT)) FROM r"
            )
            with self.subTest(union):
                row, stats = self.measure(query, "--memory", f"{budget}M", "--scratch", ".", ranks=None)
                self.assertEqual(row, (nodes - 1, nodes * (nodes - 1) // 2))
                self.assertGreater(stats["spilled_bytes"], 10 * budget * MIB)
                self.assertLess(stats["peak_memory_bytes"], (budget + OVERHEAD_MIB) * MIB)


class Iterations(SqlTest):
    def test_the_limit(self):
        for ranks in (None, 3):
            run = self.succeed("sql", count_to(20), "--set", "max_iterations=20", "-o", "-", ranks=ranks)
            self.assertEqual(read_csv(run.stdout).rows, [("20",)])
            options = ("--set", "max_iterations=19", "-o", "out.h5")
            mentions = ("after 19 iterations", "--set max_iterations")
            self.refuse("sql", count_to(20), *options, status=1, mentions=mentions, ranks=ranks)
            self.assertEqual(os.listdir(self.folder), [])

    def test_the_default_limit_ends_a_cycle(self):
        query = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT -n FROM c) SELECT count(*) FROM c"
        self.refuse("sql", query, status=1, mentions=("after 100000 iterations", "cycle"))

    def test_a_limit_that_is_no_count(self):
        for value in ("-1", "many", ""):
            self.refuse("sql", count_to(2), "--set", f"max_iterations={value}", status=2, mentions="max_iterations")

    def test_progress_names_the_iteration(self):
        """The query runs until it is ended, so it reports however fast the machine is."""
        command = command_line(["sql", count_to(10**15), "--set", f"max_iterations={10**15}"])
        with subprocess.Popen(command, cwd=self.folder, env=environment(), stderr=subprocess.PIPE, text=True) as run:
            line = run.stderr.readline()
            run.terminate()
        self.assertRegex(line, r"iteration \d+ on 1 new rows")
