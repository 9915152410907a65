"""Random tables in random dialects read back equal or are refused, and whatever relmr writes reads back equal."""

import datetime
import math
import os
import random

import numpy as np
from harness import canonical, column_of
from text_harness import ManyTextsTest

SEED = int(os.environ.get("RELMR_SEED", "1"))
ROUNDS = int(os.environ.get("RELMR_ROUNDS", "1"))

WORDS = [
    "ash",
    "big elm",
    "Zürich",
    "a,b",
    "x;y",
    "p|q",
    'say "hi"',
    "two\nlines",
    "#ff0000",
    "# of nuts",
    "K7",
    "O'Neil",
]
DATE_FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d/%m/%Y", "%m/%d/%Y"]


def random_date(rng):
    return datetime.date(1950, 1, 1) + datetime.timedelta(rng.randrange(30_000))


KINDS = {
    "count": lambda rng: rng.choice([rng.randrange(30), rng.randrange(-5000, 10**7)]),
    "mass": lambda rng: rng.randrange(-(10**6), 10**7) / rng.choice([10, 100, 1000]) + 0.0,
    "name": lambda rng: rng.choice(WORDS),
    "code": lambda rng: f"{rng.randrange(1000):04}",
    "flag": lambda rng: rng.random() < 0.5,
    "day": random_date,
    "seen": lambda rng: datetime.datetime.combine(random_date(rng), datetime.time(rng.randrange(24), 5, 7)),
}


class Dialect:
    def __init__(self, rng):
        self.rng = rng
        self.delimiter = rng.choice(",,;\t| ")
        self.decimal = rng.choice("..,") if self.delimiter != " " else "."
        self.groups = rng.random() < 0.2 and (self.delimiter == ";" or self.decimal == ".")
        self.quoting = rng.choice(["needed", "needed", "text", "all"])
        self.missing = rng.choice(["NA", "-", "?", "n/a"] + [""] * 4 * (self.delimiter != " "))
        self.date_format = rng.choice(DATE_FORMATS)
        self.end = rng.choice(["\n", "\n", "\r\n", "\r", "\r\r\n"])

    def spell(self, value, kind):
        if value is None:
            return self.missing
        if kind in ("count", "mass"):
            text = f"{value:,}" if self.groups else repr(value)
            return text if self.decimal == "." else text.translate(str.maketrans(".,", ",."))
        if kind in ("day", "seen"):
            return value.strftime(self.date_format + " %H:%M:%S" * (kind == "seen"))
        return str(value)

    def line(self, texts, are_text):
        def quoted(text, is_text):
            is_needed = any(mark in text for mark in (self.delimiter, '"', "\n")) or (
                self.delimiter == " " and not text
            )
            is_habit = self.quoting == "all" or (self.quoting == "text" and is_text)
            return '"' + text.replace('"', '""') + '"' if is_needed or is_habit else text

        return self.delimiter.join(map(quoted, texts, are_text))


def random_file(rng):
    """Its name and text, its names or None, and its rows. The first row has every value."""
    dialect = Dialect(rng)
    kinds = [rng.choice(["count", "mass"]), *rng.choices(list(KINDS), k=rng.randrange(1, 5))]
    rng.shuffle(kinds)
    count = rng.choice([2, 3, 5, 12, 40])
    rows = [[KINDS[kind](rng) for kind in kinds] for _ in range(count)]
    for row in rows[1:]:
        gap = rng.randrange(4 * len(kinds))
        if gap < len(kinds) and (kinds[gap] != "name" or (not dialect.missing and dialect.quoting != "text")):
            row[gap] = None
    names = [f"{kind}_{chr(97 + i)}" for i, kind in enumerate(kinds)] if rng.random() < 0.85 else None
    lines = [
        dialect.line(map(dialect.spell, row, kinds), [kind not in ("count", "mass", "flag") for kind in kinds])
        for row in rows
    ]
    pad = lambda *texts: dialect.line([*texts, *[""] * (len(kinds) - len(texts))], [True] * len(kinds))  # noqa: E731
    is_sheet = dialect.delimiter != " "
    if rng.random() < 0.2:
        lines.insert(rng.randrange(1, len(lines) + 1), rng.choice(["", pad() * is_sheet]))
    if is_sheet and kinds[0] == "name" and rng.random() < 0.5:
        sums = [
            round(sum(row[i] or 0 for row in rows), 3) if kind in ("count", "mass") else None
            for i, kind in enumerate(kinds)
        ]
        texts = [
            "Total",
            *("" if total is None else dialect.spell(total, kind) for total, kind in zip(sums[1:], kinds[1:])),
        ]
        lines.append(dialect.line(texts, [True] + [False] * len(kinds)))
    if names:
        units = [{"count": "s", "mass": "kg"}.get(kind, "") for kind in kinds]
        under = rng.choice(
            [[], [], [], [dialect.line(units, [True] * len(kinds))], [dialect.delimiter.join(["---"] * len(kinds))]]
        )
        lines[:0] = [dialect.line(names, [True] * len(kinds)), *under]
    lines[:0] = rng.choice(
        [
            [],
            [],
            [],
            ["# made by hand on a rainy Monday"],
            ["A survey of the trees in the park", ""],
            [pad("Trees"), pad()] * is_sheet,
        ]
    )
    text = rng.choice(["", "", "\ufeff"]) + dialect.end.join(lines) + rng.choice([dialect.end, dialect.end * 2, ""])
    usual = {",": ".csv", ";": ".csv", "\t": ".tsv"}.get(dialect.delimiter, ".dat")
    return rng.choice([usual, usual, ".txt"]), text, names, [tuple(row) for row in rows]


STRINGS = [
    *(
        "",
        " a ",
        "123",
        "007",
        "1,5",
        "1,234.5",
        "1e5",
        "\u22121",
        "1\u00a0234",
        "4.00000-120",
        "nan",
        "inf",
        "true",
        "NA",
    ),
    *(
        "-",
        "--",
        "---",
        ".",
        "?",
        "===",
        "#x",
        "# x y",
        'q"q',
        "l\nm\r",
        "a\nTotal,5\nb",
        "1 2",
        "a;b|c",
        "a\tb",
        "z\0z",
    ),
    *(
        "2020-03-04",
        "04/03/2020",
        "3/4/20",
        "Mar 4, 2020",
        "12:30:00",
        "1 day",
        "Total",
        "sum",
        "total x",
        "All",
        "=A1",
    ),
    *("kg", "m/s", "[m]", "x", "X", "name", "HD 12", "HD 34", "\\x", "| a |", "sep=;", "\ufeffa", "track x", "Average"),
]
NAMES = [
    "a",
    "x",
    "name",
    "HD 56",
    "my time",
    "1",
    "2",
    "2019",
    "2020",
    "1,5",
    "f(a, b)",
    "x + 1",
    "NA",
    "-",
    "#",
    "kg",
    "\\k",
]
STORED = {
    np.int64: [0, 1, 2, 3, 5, -7, 2019, 1 << 62],
    np.uint64: [0, (1 << 64) - 1],
    np.float64: [0.0, -0.0, 1.234, 2.5, 1e300, 5e-324, math.nan, math.inf],
    np.float32: [0.1, 3.0],
    np.bool_: [True, False],
}
TIMES = [
    "DATE '1970-01-01' + CAST({} % 3000 AS INTEGER)",
    "TIMESTAMP '2020-03-04 00:00:00' + to_seconds({} % 9 / 4)",
    "to_seconds({} % 9)",
    "to_seconds({} % 9 * 43200)",
]


class RandomTexts(ManyTextsTest):
    def test_each_dialect_reads_back_equal_or_is_refused(self):
        rng = random.Random(SEED)
        files = [random_file(rng) for _ in range(100 * ROUNDS)]
        outcomes = self.read_all([file[:2] for file in files], "--set", "text_bytes=200")
        for (suffix, text, names, rows), outcome in zip(files, outcomes):
            with self.subTest(suffix=suffix, text=text[:400]):
                if isinstance(outcome, str):
                    self.assertRegex(outcome, r"line \d+.* --[a-z]|--comment")
                    continue
                self.assertEqual(outcome.names, names or [f"c{i}" for i in range(len(rows[0]))])
                self.assert_rows(outcome, rows, ordered=True)
        self.assertLess(sum(isinstance(outcome, str) for outcome in outcomes), len(files) // 3)

    def random_query(self, rng, number):
        count = rng.choice([0, 1, 1, 2, 3, 4, 6])
        columns, items = {}, []
        for name in rng.sample(NAMES, rng.choice([1, 1, 2, 2, 3])):
            dtype = rng.choice([str, str, str, np.int64, np.int64, *STORED])
            pool = rng.sample(STRINGS, rng.choice([1, 2, 5])) if dtype is str else STORED[dtype]
            values = rng.choices([*pool, *[None] * rng.choice([0, 1, len(pool)])], k=count)
            if dtype is np.int64 and count > 2 and rng.random() < 0.3:
                values[-1] = sum(value % 100 for value in values[:-1] if value)
                values[:-1] = [value and value % 100 for value in values[:-1]]
            stored = f"k{len(columns)}"
            columns[stored] = column_of(values, dtype)
            form = rng.choice(TIMES + ["{}"] * 6) if dtype is np.int64 else "{}"
            items.append(f'{form.format(stored)} AS "{name}"')
        return f"SELECT {', '.join(items)} FROM '{self.table('stored.h5', columns, f'/t{number}')}'"

    def test_what_relmr_writes_reads_back_equal(self):
        rng = random.Random(SEED)
        queries = [self.random_query(rng, number) for number in range(300 * ROUNDS)]
        files = [f"{number}.{rng.choice(['csv', 'tsv'])}" for number in range(len(queries))]
        job = self.file("".join(f"COPY ({query}) TO '{file}';\n" for query, file in zip(queries, files)), "write.sql")
        self.succeed("sql", "-f", job)
        written = [(self.folder / file).read_bytes() for file in files]
        for stored, text, read in zip(
            self.outcomes(queries), written, self.outcomes([f"SELECT * FROM '{file}'" for file in files])
        ):
            with self.subTest(text=text):
                self.assertNotIsInstance(read, str)
                self.assertEqual((read.names, canonical(read.rows)), (stored.names, canonical(stored.rows)))
        few = self.file(
            "".join(f"COPY ({query}) TO '{file}';\n" for query, file in zip(queries[:60], files)), "few.sql"
        )
        self.succeed("sql", "-f", few, "--overwrite", ranks=3)
        self.assertEqual([(self.folder / file).read_bytes() for file in files], written)
