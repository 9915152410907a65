"""The pickled blocks of pandas' fixed format, written here with Python's own pickler."""

import datetime
import decimal
import os
import pickle
import random

import h5py
import numpy as np
from harness import RelmrTest, read_result

EPOCH = datetime.date(1970, 1, 1)


def block_of(columns, order="F"):
    block = np.empty((len(next(iter(columns.values()))), len(columns)), object, order)
    for place, values in enumerate(columns.values()):
        for row, value in enumerate(values):
            block[row, place] = value
    return block


def write_frame(file, names, rows, pickled, value_type=None, key="df"):
    """A frame with a column `id`, and one block of objects."""
    with h5py.File(file, "a") as handle:
        group = handle.create_group(key)
        group.attrs.update({"pandas_type": np.bytes_("frame"), "nblocks": 2})
        group["axis0"], group["axis1"] = np.array(["id", *names], "S"), np.arange(rows)
        group["block0_items"], group["block0_values"] = np.array(["id"], "S"), np.arange(rows).reshape(-1, 1)
        group["block1_items"] = np.array(list(names), "S")
        block = group.create_dataset("block1_values", (1,), h5py.vlen_dtype(np.uint8), chunks=(16,), maxshape=(None,))
        block[0] = np.frombuffer(pickled, np.uint8)
        block.attrs["PSEUDOATOM"] = np.bytes_("object")
        if value_type:
            block.attrs["value_type"] = np.bytes_(value_type)


def random_columns(rng, rows):
    """For each column, pairs of an object and its value in a result."""
    words = ["".join(rng.choices("ab,\né𝄞", k=rng.choice([0, 3, 300]))) for _ in range(400)]

    def text():
        word = rng.choice(words) if rng.random() < 0.5 else f"new {rng.random()}"
        return rng.choice([word, word, word.encode(), np.str_(word), np.bytes_(word.encode())]), word

    def integer():
        value = rng.randrange(-(1 << 63), 1 << 63) >> rng.randrange(64)
        return rng.choice([value, np.int64(value)]), value

    def real():
        value = rng.choice([rng.uniform(-1, 1), rng.randrange(1 << 53), float("inf")])
        return rng.choice([value, np.float64(value)]), value

    def flag():
        value = rng.random() < 0.5
        return rng.choice([value, np.bool_(value)]), value

    def day():
        value = datetime.date.fromordinal(rng.randint(1, datetime.date.max.toordinal()))
        return value, (value - EPOCH).days

    missing = [None, float("nan"), np.float32("nan"), np.datetime64("NaT", "ns")]
    return {
        make.__name__: [(rng.choice(missing), None) if rng.random() < 0.1 else make() for _ in range(rows)]
        for make in (text, integer, real, flag, day)
    }


class RunsACommand:
    def __reduce__(self):
        return os.system, ("touch ran",)


class Pickles(RelmrTest):
    def write(self, name, columns, protocol=5, **options):
        block = block_of(columns)
        write_frame(self.folder / name, columns, len(block), pickle.dumps(block, protocol), **options)

    def test_random_objects_in_each_protocol(self):
        job, expected = "", {}
        for protocol in range(2, 6):
            rng = random.Random(protocol)
            columns = random_columns(rng, rows=2500 + protocol)
            objects = {name: [pair[0] for pair in pairs] for name, pairs in columns.items()}
            block = block_of(objects, "FC"[protocol % 2])
            write_frame(self.folder / "a.h5", columns, len(block), pickle.dumps(block, protocol), key=f"p{protocol}")
            rows = [(number, *(pair[1] for pair in row)) for number, row in enumerate(zip(*columns.values()))]
            for name, (condition, kept) in {
                "all": ("true", rows),
                "some": ("id % 700 > 690 AND flag", [row for row in rows if row[0] % 700 > 690 and row[4]]),
            }.items():
                job += f"COPY (SELECT * FROM 'a.h5:/p{protocol}' WHERE {condition}) TO '{name}{protocol}.h5';"
                expected[f"{name}{protocol}.h5"] = kept
        for ranks in (None, 3):
            self.succeed("sql", job, ranks=ranks)
            for name, rows in expected.items():
                with self.subTest(name, ranks=ranks):
                    self.assert_rows(read_result(self.folder / name), rows, ordered=True)
                (self.folder / name).unlink()

    def test_a_wide_block_and_a_late_first_value(self):
        columns = {f"c{place}": [f"{place} {row}" for row in range(200)] for place in range(300)}
        columns["late"] = [None] * 199 + [True]
        self.write("a.h5", columns)
        table = self.result("sql", "SELECT c0, c299, late FROM 'a.h5' WHERE c150 LIKE '%9'", ranks=2)
        self.assert_rows(table, [(f"0 {row}", f"299 {row}", row == 199 or None) for row in range(9, 200, 10)])

    def test_other_objects_spoil_only_their_column_and_are_never_run(self):
        loop = []
        loop.append(loop)
        others = {
            "system": RunsACommand(),
            "list": loop,
            "tuple": (1, 2, 3, 4),
            "dict": {"a": [1], "b": {2, frozenset([3])}},
            "Decimal": decimal.Decimal(1),
            "ndarray": np.array([np.arange(3.0), "a"], object),
            "datetime": datetime.datetime(2020, 1, 1, tzinfo=datetime.timezone.utc),
            "int": 1 << 63,
        }
        columns = {name: [value, value] for name, value in others.items()} | {"mixed": ["a", 1], "word": ["a", "b"]}
        for protocol in (2, 5):
            self.write("a.h5", columns, protocol, key=f"p{protocol}")
        listing = self.succeed("ls", "a.h5").stdout
        for name in others:
            self.assertEqual(listing.count(f"cannot be read: it holds a Python {name}"), 2, name)
        self.assertEqual(self.result("copy", "a.h5:/p*", "--columns", "word").column("word"), ["a", "b"] * 2)
        self.refuse("select", "a.h5:/p5", "--columns", "mixed", status=1, mentions="a string with an integer", ranks=2)
        self.assertFalse((self.folder / "ran").exists())

    def test_a_late_value_of_another_type_is_an_error(self):
        rows = 3000
        self.write("a.h5", {"word": ["a"] * rows + [7], "n": [1] * rows + [0.5], "x": [0.5] * rows + [(1 << 53) + 1]})
        for name, found in {"word": "an integer", "n": "a float", "x": "equals no float"}.items():
            self.refuse("project", "a.h5", "--columns", name, status=1, mentions=[f'"{name}"', f"row {rows}", found])

    def test_damage_is_an_error_for_the_queries_that_need_the_column(self):
        def dump(rows):
            return pickle.dumps(block_of({"word": [str(row) for row in range(rows)]}), 4)

        whole = dump(3000)
        for name, (pickled, value_type, cause) in {
            "cut": (whole[:-20], None, "damaged"),
            "unknown_step": (whole[:-1] + b"\xff", None, "damaged"),
            "list": (pickle.dumps(["a"] * 3000), None, "no NumPy array"),
            "longer": (dump(3001), None, "3001 rows"),
            "longer_strings": (dump(3001), "str", "one object for each row"),
        }.items():
            with self.subTest(name):
                write_frame(self.folder / "a.h5", ["word"], 3000, pickled, value_type, key=name)
                self.refuse("sql", f"SELECT max(word) FROM 'a.h5:/{name}'", status=1, mentions=cause)
        self.assert_rows(self.result("sql", "SELECT count(id) FROM 'a.h5:/*'"), [(15000,)])

    def test_a_pickle_takes_at_most_a_quarter_of_the_budget(self):
        self.write("bytes.h5", {"word": [f"{row:01000}" for row in range(5000)]})
        self.write("memo.h5", {"word": [str(row) for row in range(250_000)]})
        for name in ("bytes.h5", "memo.h5"):
            query = f"SELECT count(word) FROM '{name}'"
            self.refuse("sql", query, "--memory", "16M", status=1, mentions=["4 MiB", "--memory"])
            self.succeed("sql", f"SELECT max(id) FROM '{name}'", "--memory", "16M")
        self.assert_rows(self.result("sql", query, "--memory", "64M"), [(250_000,)])
