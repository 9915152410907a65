"""Runs many queries in one launch, as a job of COPY statements, since starting MPI costs more than a small query."""

import math
import re
import shutil

from harness import KEEP_FREED_MEMORY, RelmrTest, Table, decode, read_result

MOST_FAILURES = 5  # finding each takes several launches
FIELD = re.compile(r'"((?:[^"]|"")*)"([,\n])|([^,\n]*)([,\n])')
WORDS = {"": None, "true": True, "false": False, "nan": math.nan, "inf": math.inf, "-inf": -math.inf}


def _unquoted_value(field):
    if field in WORDS:
        return WORDS[field]
    for number in (int, float):
        try:
            return number(field)
        except ValueError:
            pass
    return field


def read_typed_csv(file):
    """Text output as a Table of Python values. It relies on the quotes around strings that look like anything else."""
    rows, row = [], []
    for quoted, quoted_end, plain, plain_end in FIELD.findall(decode(file.read_bytes())):
        row.append(quoted.replace('""', '"') if quoted_end else _unquoted_value(plain))
        if (quoted_end or plain_end) == "\n":
            rows.append(tuple(row))
            row = []
    return Table(list(rows[0]), rows[1:], {})


def rounded(rows):
    """Rows with their fractions cut to 11 digits, since a reference rounds its sums in its own way."""

    def cut(value):
        return float(f"{value:.11g}") if isinstance(value, float) and abs(value) < 1e11 else value

    return [tuple(map(cut, row)) for row in rows]


def table_options(tables):
    """{name: TABLE} as -t options."""
    return [word for name, reference in tables.items() for word in ("-t", f"{name}={reference}")]


class SqlTest(RelmrTest):
    in_memory = True

    def answers(self, queries, *options, prelude="", suffix="csv", **launch_options):
        """The position and the Table of each query. One that fails is reported by its text, and left out."""
        launch_options.setdefault("env", KEEP_FREED_MEMORY)
        outputs = self.folder / "answers"
        shutil.rmtree(outputs, ignore_errors=True)
        outputs.mkdir()
        files = [outputs / f"{position}.{suffix}" for position in range(len(queries))]
        batches, failures = [list(range(len(queries)))], 0
        while batches and failures < MOST_FAILURES:
            batch = batches.pop()
            job = "".join(f"COPY (\n{queries[position]}\n) TO '{files[position]}';\n" for position in batch)
            (self.folder / "job.sql").write_text(prelude + job, encoding="utf-8")
            try:
                self.succeed("sql", "--quiet", *options, "-f", self.folder / "job.sql", **launch_options)
            except AssertionError as error:
                # The first without an output is at fault, unless the job was refused as a whole.
                first, *rest = [position for position in batch if not files[position].exists()] or [None]
                if first is None:
                    raise
                if len(batch) > 1:
                    batches += filter(None, (rest[len(rest) // 2 :], rest[: len(rest) // 2], [first]))
                    failed_job = error
                    continue
                failures += 1
                with self.subTest(queries[first]):
                    raise
            else:
                if not batches and not failures and len(batch) < len(queries):
                    self.fail(f"the job failed, but none of its parts does: {failed_job}")
        read = read_typed_csv if suffix == "csv" else read_result
        return ((position, read(file)) for position, file in enumerate(files) if file.exists())

    def check_answers(self, expected, *options, ordered=False, rank_counts=(None, 3)):
        """`expected` has the rows of each query, as h5py reads them from its result."""
        queries = list(expected)
        for ranks in rank_counts:
            for position, table in self.answers(queries, *options, suffix="h5", ranks=ranks):
                with self.subTest(queries[position], ranks=ranks):
                    self.assert_rows(table, expected[queries[position]], ordered=ordered)

    def refuse_each_cut(self, name, table, sizes):
        """A file that is cut to any of these sizes is an error that names it."""
        whole = (self.folder / name).read_bytes()
        for size in sizes:
            (self.folder / name).write_bytes(whole[:size])
            with self.subTest(table, size=size):
                self.refuse("copy", table, "-o", "-", status=1, mentions=name)
        (self.folder / name).write_bytes(whole)
