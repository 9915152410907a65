"""Seeded random grouping sets, against a UNION ALL of plain groupings. RELMR_TEST_SEED gives other queries."""

import itertools
import os
import random

import numpy as np
from harness import set_options
from sql_harness import SqlTest

SEED = os.environ.get("RELMR_TEST_SEED", "1")
ROWS = 3000
KEYS = ["a", "s", "c % 3", "f", "x > 0", "DATE '2020-01-01' + a"]
STEPPED = ["count(*)", "count(x)", "sum(x)", "avg(c)", "min(s)", "max(x)", "stddev(x)", "corr(x, c)", "arg_min(s, x)"]
STEPPED += ["sum([x, f])[0]", "count_if(x > 1)", "any_value(s)", "sum(c) FILTER (a = 1)", "bool_and(c > 0)"]
WHOLE = ["count(DISTINCT c)", "median(x)", "mode(s)", "quantile_disc(c, 0.3)", "hash(string_agg(s, '' ORDER BY x))"]


def random_set(rng, keys, fewest):
    chosen = rng.sample(keys, rng.randint(fewest, 2))
    return chosen[0] if len(chosen) == 1 else f"({', '.join(chosen)})", chosen


def random_part(rng, keys, depth):
    """A part of GROUP BY, and the sets that it stands for."""
    kind = rng.choice(["", "ROLLUP", "ROLLUP", "CUBE"] + ["GROUPING SETS"] * depth)
    if not kind:
        text, chosen = random_set(rng, keys, 0)
        return text, [chosen]
    count = rng.randint(1, 3)
    if kind == "GROUPING SETS":
        texts, parts = zip(*(random_part(rng, keys, depth - 1) for _ in range(count)))
        sets = list(itertools.chain(*parts))
    else:
        texts, parts = zip(*(random_set(rng, keys, 1) for _ in range(count)))
        sizes = range(count + 1)
        choices = [parts[:size] for size in sizes]
        if kind == "CUBE":
            choices = [choice for size in sizes for choice in itertools.combinations(parts, size)]
        sets = [list(itertools.chain(*choice)) for choice in choices]
    return f"{kind} ({', '.join(texts)})", sets


def random_pair(rng):
    """A query with grouping sets, and one without that has the same rows."""
    sets = []
    while not any(sets) or len(sets) > 12:
        keys = rng.sample(KEYS, 3)
        texts, parts = zip(*(random_part(rng, keys, 2) for _ in range(rng.randint(1, 2))))
        sets = [list(itertools.chain(*choice)) for choice in itertools.product(*parts)]
    keys = [key for key in keys if any(key in chosen for chosen in sets)]
    calls = ", ".join(rng.sample(STEPPED, 3) + rng.sample(WHOLE, rng.choice([0, 0, 1, 2])))
    is_correlated = rng.random() < 0.3
    where = rng.choice(["c % 5 = i", "c < i * 20"] if is_correlated else ["true", "true", "c > 90", "c < 0"])
    source = f"{calls} FROM t WHERE {where} GROUP BY"
    ours = f"SELECT {keys[0]} k, {', '.join(keys)}, grouping({', '.join(keys)}), {source} {', '.join(texts)}"
    plain = []
    for chosen in sets:
        shown = [key if key in chosen else "NULL" for key in keys]
        bits = int("".join(str(int(key not in chosen)) for key in keys), 2)
        plain.append(f"SELECT {shown[0]} k, {', '.join(shown)}, {bits}, {source} ({', '.join(chosen)})")
    around = f"SELECT * FROM {'range(4, 7), ' * is_correlated}({{}}) WHERE {{}} ORDER BY ALL"
    condition = rng.choice(["true", "true", "k IS NULL", "hash(k) % 2 = 0"])
    return [around.format(query, condition) for query in (ours, " UNION ALL ".join(plain))]


class GroupingSets(SqlTest):
    def setUp(self):
        super().setUp()
        rng = np.random.default_rng(1)
        columns = {
            "a": rng.integers(0, 4, ROWS, "int32"),
            "s": np.array([b"", b"p", b"quite a long string"])[rng.integers(0, 3, ROWS)],
            "f": rng.integers(0, 3, ROWS) / 2,
            "x": rng.normal(size=ROWS) * 10.0 ** rng.integers(-9, 9, ROWS),
        }
        masked = {name: np.ma.masked_array(values, rng.random(ROWS) < 0.1) for name, values in columns.items()}
        self.tables = ["-t", "t=" + self.table("t.h5", masked | {"c": rng.integers(0, 100, ROWS)})]

    def test_each_set_has_the_bits_of_its_own_grouping(self):
        rng = random.Random(SEED)
        queries, references = zip(*(random_pair(rng) for _ in range(int(os.environ.get("RELMR_TEST_QUERIES", "30")))))
        expected = dict(self.answers(references, *self.tables))
        for ranks, options in ((1, []), (2, set_options(["combine=off", "spill=always"])), (5, ["--memory", "16M"])):
            for position, table in self.answers(queries, *self.tables, *options, ranks=ranks):
                with self.subTest(queries[position], ranks=ranks):
                    self.assertEqual(table.rows, expected[position].rows)

    def test_the_input_is_read_once(self):
        for groups in ("ROLLUP (a, s, c)", "CUBE (a, s)", "GROUPING SETS (a, s, ())"):
            for call in ("sum(x)", "median(x)", "count(DISTINCT x)"):
                query = f"SELECT count(*), {call} FROM t GROUP BY {groups}"
                with self.subTest(query):
                    self.assertEqual(self.succeed("sql", *self.tables, query, "--explain").stdout.count("scan "), 1)
