"""What spares a join its rows with no partner: sieves, sampled sizes, and the filters that an OR implies."""

import json

import numpy as np
from sql_harness import SqlTest

ROWS = 100_000
PAIRS = "SELECT count(*), sum(v) FROM"
GROUPS = "(SELECT k, count(*) v FROM big GROUP BY k)"

# In each of these, few rows of `big` have a partner.
SPARING = [
    *(f"{PAIRS} big JOIN few USING ({key})" for key in ("k", "far", "name", "gappy", "k, name")),
    f"{PAIRS} few JOIN (SELECT k, sum(v) OVER (PARTITION BY k ORDER BY v) v FROM big) w USING (k)",
    f"{PAIRS} big JOIN few ON k_wide = big.k",
    f"{PAIRS} few LEFT JOIN {GROUPS} g USING (k)",
    "SELECT count(*) FROM few ANTI JOIN big USING (far)",
    "SELECT count(*) FROM few WHERE k IN (SELECT k FROM big UNION SELECT v FROM big)",
    f"{PAIRS} few JOIN (SELECT k, v FROM big UNION ALL SELECT v::INTEGER, k FROM big) u USING (k)",
    f"{PAIRS} (SELECT a.k, b.v FROM big a JOIN big b ON a.k = b.k) p SEMI JOIN few USING (k)",
    f"{PAIRS} big a SEMI JOIN (SELECT far FROM big WHERE name LIKE '%77') b USING (far)",
    f"{PAIRS} big SEMI JOIN (SELECT k FROM few WHERE k > 1e9) e USING (k)",
]

# A sieve that went too far, or let part of a group through, would change these or make them fail.
DELICATE = [
    f"{PAIRS} few JOIN (SELECT k, sum(v) OVER (PARTITION BY v % 2 ORDER BY k, v) v FROM big) w USING (k)",
    f"{PAIRS} big LEFT JOIN few USING (k)",
    f"{PAIRS} big ANTI JOIN few USING (gappy)",
    f"{PAIRS} big JOIN few ON big.gappy IS NOT DISTINCT FROM few.gappy",
    f"{PAIRS} few JOIN (SELECT * FROM big ORDER BY v LIMIT 50000) f USING (k)",
    f"{PAIRS} few JOIN (SELECT b.k, a.v FROM big a FULL JOIN big b ON a.v = b.k) p USING (k)",
    f"{PAIRS} few JOIN {GROUPS} g ON few.k = g.v",
    f"{PAIRS} range(-25000, 20000) JOIN (SELECT k, (v - 2)::UTINYINT v FROM {GROUPS} g) h ON i = k",
]


class Sieves(SqlTest):
    def setUp(self):
        super().setUp()
        rng = np.random.default_rng(1)

        def table(k, **more):
            gappy = np.where(k % 7, k, -(2**31))
            return {
                "k": k.astype("i4"),
                "far": k * 2**40,
                "name": np.char.mod("key %d", k).astype("S"),
                "gappy": gappy,
            } | more

        keys = np.append(rng.integers(-ROWS // 4, ROWS // 4 + 500, 200), [0, 2])
        big = self.table("big.h5", table(rng.permutation(ROWS) // 2 - ROWS // 4, v=np.arange(ROWS)))
        few = self.table("few.h5", table(keys, k_wide=keys))
        self.options = ["-t", f"big={big}", "-t", f"few={few}", "--null", f"gappy={-(2**31)}"]

    def rows(self, queries, *options):
        answers = self.answers(queries, *self.options, "--stats", "s.json", *options, ranks=2)
        return [table.rows for _, table in answers]

    def test_sieves_change_no_result(self):
        expected = self.rows(SPARING + DELICATE, "--set", "sieve=off")
        for setting in ("sieve=auto", "sieve=always"):
            self.assertEqual(self.rows(SPARING + DELICATE, "--set", setting), expected)

    def test_rows_with_no_partner_are_not_sent(self):
        self.rows(SPARING, "--set", "join=hash")
        stages = json.loads((self.folder / "s.json").read_text())["stages"]
        self.assertGreater(len(stages), 2 * len(SPARING))
        self.assertEqual([stage for stage in stages if sum(stage["rows_received"]) > ROWS / 20], [])

    def test_a_grouping_below_a_join_is_sized_by_its_keys(self):
        query = "SELECT * FROM big JOIN (SELECT v % 100 g, count(*) FROM big GROUP BY 1) c ON g = k"
        plan = self.succeed("sql", query, *self.options, "--explain").stdout
        self.assertIn("aggregate count(*), about 100 rows", plan)
        self.assertIn("sieve    the keys of the second map", plan)

    def test_an_or_over_two_tables_filters_each(self):
        either = "(a.k < 0 AND a.v < 9000 AND b.k < -9000) OR (a.k > 5 AND a.v < 9000 AND b.k > 9000)"
        join = "SELECT count(*), count(a.k), count(b.k) FROM big a {} JOIN few b ON a.name = b.name {} ({})"
        plan = self.succeed("sql", join.format("", "WHERE", either), *self.options, "--explain").stdout
        self.assertIn("filter (a.v < 9000) AND ((a.k < 0) OR (a.k > 5));", plan)
        self.assertIn("filter (b.k < -9000) OR (b.k > 9000);", plan)
        queries = [
            join.format(kind, clause, condition)
            for kind in ("", "LEFT", "RIGHT", "FULL")
            for clause in ("AND", "WHERE")
            for condition in (either, "(a.k IS NULL AND b.k > 0) OR (a.v < 500 AND b.k IS NULL)", "a.k < 0 OR b.k > 99")
        ]
        self.assertEqual(self.rows(queries), self.rows(queries, "--set", "rewrites=off"))
