"""Reads many small text files in few launches."""

import datetime

import h5py
from harness import RelmrTest, Table, read_result

EPOCH = datetime.datetime(1970, 1, 1)
MICROSECONDS = {"days": 86400 * 10**6, "seconds": 10**6, "milliseconds": 1000, "microseconds": 1}


def with_times(file):
    """A result whose dates, timestamps and intervals are Python's, as far as those can hold them."""
    table = read_result(file)
    with h5py.File(file, "r") as handle:
        kinds = list(handle["result"].attrs["relmr_kinds"])
        units = [handle["result"][name].attrs.get("units", "") for name in table.names]

    def value(count, kind, unit):
        if (
            count is None
            or not kind.startswith(("date", "timestamp", "interval"))
            or unit.split()[0] not in MICROSECONDS
        ):
            return count
        if isinstance(count, tuple):
            return tuple(value(item, kind, unit) for item in count)
        span = datetime.timedelta(microseconds=count * MICROSECONDS[unit.split()[0]])
        return (
            span if kind.startswith("interval") else (EPOCH + span).date() if kind.startswith("date") else EPOCH + span
        )

    rows = [tuple(map(value, row, kinds, units)) for row in table.rows]
    return Table(table.names, rows, dict(zip(table.names, kinds)))


class ManyTextsTest(RelmrTest):
    in_memory = True

    def file(self, content, name="t.csv"):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def outcomes(self, queries, *options, **launch):
        """For each query, its result or its error. One job runs them all, and starts again after each error."""
        found = []
        while len(found) < len(queries):
            rest = range(len(found), len(queries))
            job = self.file("".join(f"COPY ({queries[i]}) TO 'outcome{i}.h5';\n" for i in rest), "outcomes.sql")
            run = self.launch("sql", "-f", job, *options, **launch)
            self.assertEqual(run.messages("warning"), [])
            while (output := self.folder / f"outcome{len(found)}.h5").exists():
                found.append(with_times(output))
                output.unlink()
            if run.status != 0:
                found.extend(run.messages("error")[:1] or [self.fail(run.stderr)])
        return found

    def read_all(self, files, *options, **launch):
        """The outcome of each (name, content)."""
        names = [self.file(content, f"{number}{name}") for number, (name, content) in enumerate(files)]
        return self.outcomes([f"SELECT * FROM '{name}'" for name in names], *options, **launch)
