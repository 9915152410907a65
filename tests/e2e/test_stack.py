"""Queries at the stated limits, on a stack of 1 MiB."""

import os
import resource

from harness import RelmrTest, read_csv

STACK_BYTES = (4 if "ASAN_OPTIONS" in os.environ else 1) << 20  # the sanitizer's frames are several times as large
TABLES, NESTING, EXPRESSION_DEPTH = 128, 200, 1000


def joined(kind, condition="USING (i)", tables=TABLES):
    joins = "".join(f" {kind} JOIN range(3) t{n} {condition.format(n=n)}" for n in range(1, tables))
    return f"SELECT count(*) FROM range(5000) t0{joins}"


def nested(form, depth, core="SELECT i FROM range(5)"):
    for level in range(depth):
        core = form.format(core, n=level)
    return f"SELECT count(*) FROM ({core})"


def chained(form, length):
    """Each WITH query reads the one before."""
    steps = "".join(f", w{n + 1} AS ({form.format(f'w{n}')})" for n in range(length))
    return f"WITH w0 AS (SELECT i FROM range(5)){steps} SELECT count(*) FROM w{length}"


RECURSION = "WITH RECURSIVE r{n}(i) AS (({}) UNION SELECT i FROM r{n}) SELECT i FROM r{n}"
CORRELATED = "(SELECT count(*) FROM range(3) b WHERE b.i < a.i + {})"
ANSWERS = {
    "inner joins": (joined("INNER"), 3),
    "left joins": (joined("LEFT"), 5000),
    "semi joins": (joined("SEMI", "ON t0.i = t{n}.i"), 3),
    "joins with a further condition": (joined("LEFT", "ON t0.i = t{n}.i AND t0.i + t{n}.i > 0"), 5000),
    "joins on a disjunction": (joined("INNER", "ON t0.i = t{n}.i OR t0.i = -t{n}.i"), 3),
    "outer joins on a disjunction": (
        joined("LEFT", "ON " + " OR ".join(f"t0.i = t{{n}}.i + {9 * k}" for k in range(16))),
        5000,
    ),
    "scalar subqueries": (f"SELECT max({' + '.join(f'(SELECT {n} FROM range(1))' for n in range(400))})", 79800),
    "correlated subqueries": (f"SELECT {' + '.join(map(CORRELATED.format, range(300)))} FROM range(1) a", 894),
    "correlated subqueries in each other": (
        nested("SELECT i FROM range(5) t{n} WHERE i = (SELECT max(i) FROM ({}) WHERE i <= t{n}.i)", NESTING // 4),
        5,
    ),
    "subqueries in FROM": (nested("SELECT i + 0 + 0 + 0 + 0 AS i FROM ({}) WHERE i < 9", NESTING - 3), 5),
    "subqueries under IN": (nested("SELECT i FROM range(9) WHERE i IN ({})", NESTING // 2 - 2), 5),
    "groupings": (nested("SELECT min(i) AS i FROM ({}) GROUP BY i ORDER BY 1 LIMIT 9", NESTING - 3), 5),
    "recursions": (nested(RECURSION, NESTING // 4), 5),
    "a chain of WITH queries": (chained("SELECT a.i FROM {} a LEFT JOIN range(2) b USING (i)", 200), 5),
    "a long sum": (f"SELECT max({' + '.join(['i'] * (EXPRESSION_DEPTH - 2))}) FROM range(2)", EXPRESSION_DEPTH - 2),
    "parentheses": (f"SELECT max({'abs(' * (NESTING - 3)}i{')' * (NESTING - 3)}) FROM range(2)", 1),
}


def limit_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, resource.getrlimit(resource.RLIMIT_STACK)[1]))


class Stack(RelmrTest):
    def test_each_limit(self):
        for name, (query, answer) in ANSWERS.items():
            (self.folder / "job.sql").write_text(query)
            for ranks in (None, 2):
                with self.subTest(name, ranks=ranks):
                    run = self.succeed("sql", "-f", "job.sql", "-o", "-", ranks=ranks, preexec_fn=limit_stack)
                    self.assertEqual(read_csv(run.stdout).rows, [(str(answer),)])
            with self.subTest(name):
                self.succeed("sql", "-f", "job.sql", "--explain", preexec_fn=limit_stack)

    def test_the_verb_in_each_way(self):
        table = self.table("t.h5", {"k": [1, 2]})
        for method in ("auto", "hash", "shares"):
            result = self.result("join", *[table] * TABLES, "--set", f"join={method}", ranks=2, preexec_fn=limit_stack)
            self.assert_rows(result, [(1,), (2,)])

    def test_the_most_attributes_of_one_round(self):
        table = self.table("t.h5", {f"k{n}": [1, 2] for n in range(512)})
        result = self.result("join", table, table, "--columns", "k0", "--set", "join=shares", preexec_fn=limit_stack)
        self.assert_rows(result, [(1,), (2,)])
