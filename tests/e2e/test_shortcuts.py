"""The special cases of grouping and joining, against Python and against the general case."""

from collections import Counter

import numpy as np
from harness import canonical, strings
from sql_harness import SqlTest, table_options

ROWS = 12_000


def alike(rng, longest):
    """Texts of every size, each with those that differ from it in one byte. Longer ones come only later."""
    words = [("ab" * size)[:size] for size in range(longest + 1)]
    words += [word[:at] + other + word[at + 1 :] for word in words for at in range(len(word)) for other in "c\x01"]
    words.sort(key=len)
    return [
        words[rng.integers(0, 1 + len(words) * min(ROWS // 2, row) * 2 // ROWS) - 1] if row > 9 else ""
        for row in range(ROWS)
    ]


class Shortcuts(SqlTest):
    def rows(self, queries, tables, *options):
        answers = self.answers(queries, *table_options(tables), *options, suffix="h5", ranks=2)
        return [Counter(map(canonical, table.rows)) for _, table in answers]

    def assert_as_general(self, queries, tables):
        for found, expected, query in zip(
            self.rows(queries, tables), self.rows(queries, tables, "--set", "shortcuts=off"), queries
        ):
            self.assertEqual(found, expected, query)

    def test_strings_of_every_width_are_told_apart(self):
        rng = np.random.default_rng(1)
        columns = {f"s{width}": alike(rng, width) for width in (*range(1, 10), 15, 16, 17, 24, 31, 33)}
        columns["full"] = [f"id{row % 7}" if row != 4111 else "id" for row in range(ROWS)]
        table = self.table("t.h5", {name: strings(values) for name, values in columns.items()} | {"i": np.arange(ROWS)})
        queries = [
            f"SELECT {name}, count(*) FROM t WHERE i % {step} = 0 GROUP BY 1" for name in columns for step in (1, 3)
        ]
        expected = [Counter(Counter(values[::step]).items()) for values in columns.values() for step in (1, 3)]
        self.assertEqual(self.rows(queries, {"t": table}), expected)

    def test_keys_of_every_kind(self):
        rng = np.random.default_rng(2)

        def drawn(values, dtype=None):
            return np.ma.masked_array(rng.choice(np.array(values, dtype), ROWS), rng.random(ROWS) < 0.1)

        columns = {
            "b": drawn([False, True]),
            "i8": drawn([-128, -1, 0, 127], "i1"),
            "u16": drawn([0, 256, 65535], "u2"),
            "i32": drawn([-1, 0, 2**31 - 1], "i4"),
            "i64": drawn([-(2**63), -1, 0, 2**32]),
            "f32": drawn([0.0, -0.0, np.nan, 1.5], "f4"),
            "f64": drawn([0.0, -0.0, np.nan, -np.nan]),
            "s": drawn([b"", b"a", b"ab", b"a\0b", b"longer than 8"]),
        }
        x = np.ma.masked_array(rng.normal(size=ROWS) * 10.0 ** rng.integers(-20, 20, ROWS), rng.random(ROWS) < 0.1)
        table = self.table("t.h5", columns | {"x": x, "p": rng.random((ROWS, 2)), "n": np.arange(ROWS) - 99})
        calls = "count(*), count(x), sum(x), avg(i32), stddev(x), min(x), max(s), arg_min(i8, x), count_if(b), sum(p)"
        calls += ", sum(n), min(n), sum(n / 7), max(n / 7), sum(n::HUGEINT), sum(abs(n)::UBIGINT)"  # never NULL
        keys = [*columns, *(", ".join(rng.permutation(list(columns))[:count]) for count in (2, 2, 3, 4, 5, 8))]
        queries = [f"SELECT {key}, {calls} FROM t GROUP BY {key}" for key in keys]
        queries.append("SELECT i % 40000, count(*) FROM range(200000) GROUP BY 1")
        self.assert_as_general(queries, {"t": table})

    def test_lookups(self):
        rng = np.random.default_rng(3)

        def keyed(k):
            names = np.char.mod("key %d", k).astype("S")
            return {
                "k": np.ma.masked_array(k.astype("i2"), k == 5),
                "far": k * 2**50,
                "edge": k + (2**63 - 400),
                "s": names,
            }

        few = keyed(rng.permutation(600)[:400] - 300) | {"a": rng.random((400, 2)), "t": strings(map(str, range(400)))}
        many = keyed(rng.integers(-399, 399, ROWS)) | {"v": np.arange(ROWS)}
        tables = {"few": self.table("f.h5", few), "many": self.table("m.h5", many)}
        queries = [
            f"SELECT * FROM {left} {kind} JOIN {right} USING ({key})"
            for left, kind, right in (
                *(("many", kind, "few") for kind in ("", "LEFT", "SEMI", "ANTI")),
                ("few", "RIGHT", "many"),
            )
            for key in ("k", "far", "edge", "s", "k, s")
        ]
        queries.append("SELECT * FROM many LEFT JOIN (SELECT k, t FROM few WHERE far = 1) USING (k)")
        queries.append("SELECT * FROM many JOIN few USING (k) WHERE many.k IN (SELECT k FROM few)")
        self.assert_as_general(queries, tables)
