"""Heavy keys do not pile up on one rank, as --stats counts it, and the joins stay right."""

import itertools
import json
import statistics

import numpy as np
from sql_harness import SqlTest, table_options

KINDS = ("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
SIDES = (("heavy", "other"), ("other", "heavy"))
MOST_OVER_MEAN = 1.25
HOT, SENTINEL, NULL = 7, -1, -2
CONDITIONS = {
    "integer": "l.k = r.k",
    "string": "'key number ' || CAST(l.k AS VARCHAR) = 'key number ' || CAST(r.k AS VARCHAR)",
    "composite": "l.k % 100 = r.k % 100 AND l.k - l.k % 100 = r.k - r.k % 100",
}


def keys_with(rows, key=HOT, share=0.6, place="scattered", seed=0):
    """Distinct keys in random order, of which `share` give way to `key`."""
    rng = np.random.default_rng([rows, seed])
    positions = np.arange(rows)
    chosen = {
        "start": positions < share * rows,
        "end": positions >= (1 - share) * rows,
        "scattered": rng.random(rows) < share,
        "periodic": positions % 32 >= (1 - share) * 32,
    }[place]
    return np.where(chosen, key, rng.permutation(rows))


def zipf_keys(rows, exponent):
    weights = np.arange(1, rows + 1) ** -exponent
    return np.random.default_rng(rows).choice(rows, rows, p=weights / weights.sum())


def expected_totals(kind, left, right):
    """The rows of the join, and the sums of each side's v, which counts its rows from 1."""
    size = max(left.max(), right.max()) - NULL + 1
    sums, lone = [], []
    for own, other, keeps in ((left, right, ("LEFT", "FULL")), (right, left, ("RIGHT", "FULL"))):
        partners = np.bincount(other[other != NULL] - NULL, minlength=size)[own - NULL]
        values = np.arange(1, len(own) + 1)
        if kind in ("SEMI", "ANTI"):
            kept = (partners > 0) == (kind == "SEMI")
            return (kept.sum(), values[kept].sum(), 0)
        alone = (partners == 0) & (kind in keeps)
        sums.append((values * (partners + alone)).sum())
        lone.append(alone.sum())
    return (partners.sum() + sum(lone), *sums)


class Skew(SqlTest):
    def joins(self, pairs, ranks, kinds=KINDS, keys=("integer",), settings=()):
        """Joins each pair of key columns both ways round, checks the results, and gives each join's name and stage."""
        tables, cases = {}, []
        for number, (name, pair) in enumerate(pairs.items()):
            for role, column in zip(SIDES[0], pair):
                table = f"{role}{number}"
                stored = np.ma.masked_equal(column, NULL) if NULL in column else column
                (self.folder / f"{table}.h5").unlink(missing_ok=True)
                tables[table] = self.table(f"{table}.h5", {"k": stored, "v": np.arange(1, len(column) + 1)})
            for kind, key, ((left, right), columns) in itertools.product(kinds, keys, zip(SIDES, (pair, pair[::-1]))):
                right_sum = "0" if kind in ("SEMI", "ANTI") else "coalesce(sum(r.v), 0)"
                query = (
                    f"SELECT count(*) n, coalesce(sum(l.v), 0) a, {right_sum} b "
                    f"FROM {left}{number} l {kind} JOIN {right}{number} r ON {CONDITIONS[key]}"
                )
                cases.append((f"{name}, {key}: {left} {kind} JOIN {right}", query, expected_totals(kind, *columns)))
        options = [*table_options(tables), *settings, "--stats", "stats.json", "--overwrite"]
        for position, table in self.answers([query for _, query, _ in cases], *options, ranks=ranks):
            with self.subTest(cases[position][0], ranks=ranks):
                self.assert_rows(table, [cases[position][2]])
        stages = json.loads((self.folder / "stats.json").read_text())["stages"]
        stages = [stage for stage in stages if "join" in stage["reducer"]]
        self.assertEqual(len(stages), len(cases))
        return [(name, stage) for (name, _, _), stage in zip(cases, stages)]

    def assert_balanced(self, joins, figure="rows_received"):
        for name, stage in joins:
            with self.subTest(name):
                self.assertLessEqual(max(stage[figure]), MOST_OVER_MEAN * statistics.mean(stage[figure]), stage[figure])

    def test_a_heavy_key_anywhere_in_the_table(self):
        places = ("start", "end", "scattered", "periodic")
        pairs = {place: (keys_with(20000, place=place), np.arange(20000)) for place in places}
        for ranks in (7, 8):
            self.assert_balanced(self.joins(pairs, ranks))

    def test_large_tables(self):
        for rows, kinds in ((200000, KINDS), (2000000, ("FULL",))):
            self.assert_balanced(self.joins({rows: (keys_with(rows, place="end"), np.arange(rows))}, 8, kinds))

    def test_string_and_composite_keys(self):
        pairs = {"scattered": (keys_with(30000), np.arange(30000))}
        self.assert_balanced(self.joins(pairs, 8, keys=("string", "composite")))

    def test_keys_without_partners(self):
        pairs = {
            "sentinel": (keys_with(30000, SENTINEL), np.arange(30000)),
            "NULL": (keys_with(30000, NULL), np.arange(30000)),
            "NULL on both sides": (keys_with(30000, NULL, place="start"), keys_with(30000, NULL, seed=1)),
        }
        self.assert_balanced(self.joins(pairs, 8))

    def test_zipf_keys(self):
        pairs = {exponent: (zipf_keys(50000, exponent), np.arange(50000)) for exponent in (0.8, 1.0, 1.3, 2.0)}
        self.assert_balanced(self.joins(pairs, 8, ("INNER", "LEFT", "ANTI")))

    def test_a_key_that_is_heavy_on_both_sides(self):
        pairs = {
            "60%": (keys_with(3000, place="start"), keys_with(3000, seed=1)),
            "60% and 1%": (keys_with(20000, place="end"), keys_with(20000, share=0.01, seed=1)),
            "1%": (keys_with(20000, SENTINEL, 0.01), keys_with(20000, SENTINEL, 0.01, "start", seed=1)),
            "1% of more": (keys_with(150000, share=0.01), keys_with(150000, share=0.01, seed=1)),
        }
        for ranks in (7, 8):
            self.assert_balanced(self.joins(pairs, ranks, KINDS[:5]), "rows_produced")

    def test_uniform_keys_are_shuffled_once(self):
        rows = 40000
        pairs = {"distinct": (keys_with(rows, share=0), np.arange(rows)), "repeated": (np.arange(rows) // 8,) * 2}
        for name, stage in self.joins(pairs, 8):
            self.assertEqual(sum(stage["rows_received"]), 2 * rows, name)

    def test_the_key_piles_up_when_skew_is_off(self):
        pairs = {"scattered": (keys_with(20000), np.arange(20000))}
        for name, stage in self.joins(pairs, 8, ("INNER",), settings=("--set", "skew=off")):
            self.assertGreater(max(stage["rows_received"]), 2 * statistics.mean(stage["rows_received"]), name)
