"""A scan that takes a filter gives the rows of the whole scan that pass it, and leaves alone what it does not need."""

import random

import h5py
import numpy as np
from harness import KEEP_FREED_MEMORY
from sql_harness import SqlTest

ROWS = 9000
QUERIES = 30  # for each layout


def make_columns(rng):
    """The keys `id`, `key`, `real` and `word` have no NULLs."""
    words = np.array([f"w{number}".encode() + b"x" * (number % 40) for number in rng.integers(0, 500, ROWS)])
    return {
        "id": np.arange(ROWS),
        "key": rng.integers(0, 2000, ROWS).astype(">i4"),
        "real": rng.random(ROWS),
        "word": words,
        "wide": np.char.add(words, b"!").astype("S300"),
        "half": rng.integers(0, 99, ROWS).astype("f2"),
        "flag": rng.random(ROWS) < 0.5,
        "vector": rng.random((ROWS, 3)).astype("f4"),
    }


def write_group(file, columns, rng, chunks=None, **storage):
    """With strings of variable length, an enum and masks besides. Each dataset gets chunks of its own length."""
    rows = len(columns["id"])
    more = {
        "loose": np.array(columns["word"].tolist(), h5py.string_dtype()),
        "colour": (columns["key"] % 3).astype(h5py.enum_dtype({"red": 0, "green": 1, "blue": 2}, "i1")),
        "half.mask": rng.random(rows) < 0.3,
        "loose.mask": rng.random(rows) < 0.1,
        "vector.mask": rng.random((rows, 3)) < 0.1,
    }
    with h5py.File(file, "w") as handle:
        for name, values in {**columns, **more}.items():
            shape = chunks and (int(rng.integers(*chunks)), *(2 for _ in values.shape[1:]))
            handle.create_dataset(f"t/{name}", data=values, chunks=shape, **storage)


def write_compound(file, columns, loose, **storage):
    columns = {**columns, "loose": np.array(columns["word"].tolist(), h5py.string_dtype())} if loose else columns
    records = np.zeros(ROWS, [(name, values.dtype, values.shape[1:]) for name, values in columns.items()])
    for name, values in columns.items():
        records[name] = values
    with h5py.File(file, "w") as handle:
        handle.create_dataset("t", data=records, **storage)


def write_vaex(file, columns, rng):
    """Strings as bytes and offsets, a bitmap of NULLs, and categories."""
    with h5py.File(file, "w") as handle:
        group = handle.create_group("t/columns")
        group.parent.attrs["type"] = "table"
        for name in ("id", "key", "real"):
            group[f"{name}/data"] = columns[name]
        for name in ("word", "wide"):
            texts = columns[name].tolist()
            group[f"{name}/data"] = np.frombuffer(b"".join(texts), "S1")
            group[f"{name}/data"].attrs["dtype"] = "str"
            group.create_dataset(f"{name}/indices", data=np.cumsum([0, *map(len, texts)]), chunks=(777,))
        group["wide/null_bitmap"] = rng.integers(0, 256, ROWS // 8 + 1).astype("u1")
        group["kind/indices/data"], group["kind/dictionary/data"] = columns["key"] % 3, [1.5, 2.5, 3.5]
        group["kind"].attrs["type"] = "dictionary_encoded"


def write_text(file, columns):
    lines = ["id,key,real,word,quoted,gappy,v[0],v[1]"]
    for row, key, real, word in zip(*(columns[name].tolist() for name in ("id", "key", "real", "word"))):
        lines.append(f'{row},{key},{real!r},{word.decode()},"a ""{key}"",\nb",{key if key % 3 else ""},{row},{-key}')
    file.write_text("\n".join(lines) + "\n")


def random_term(draw, whole):
    """As SQL, and the rows of the whole table that it keeps."""
    low, key, share = draw.randrange(ROWS), draw.randrange(2000), draw.choice([0.001, 0.02, 0.3, 0.95])
    high, step, digit = low + draw.choice([1, 40, 3000]), draw.choice([2, 300, 2047]), str(draw.randrange(10))
    return draw.choice(
        [
            (f"id >= {low} AND id < {high}", (whole["id"] >= low) & (whole["id"] < high)),
            (f"(id < 5 OR id > {ROWS - 3})", (whole["id"] < 5) | (whole["id"] > ROWS - 3)),
            (f"rowid % {step} = 1", whole["id"] % step == 1),
            (f"key = {key}", whole["key"] == key),
            (f"key <> {key}", whole["key"] != key),
            (f"real < {share}", whole["real"] < share),
            (f"key + id > {low}", whole["key"] + whole["id"] > low),
            (f"word LIKE 'w{digit}%'", np.char.startswith(whole["word"], b"w" + digit.encode())),
            ("word <> 'w0'", whole["word"] != b"w0"),
        ]
    )


def read_arrays(file):
    with h5py.File(file) as handle:
        return {name: dataset[:] for name, dataset in handle["result"].items()}


class Scan(SqlTest):
    def run_job(self, queries, *options, **launch_options):
        job = "".join(f"COPY ({query}) TO 'out{position}.h5';" for position, query in enumerate(queries))
        (self.folder / "job.sql").write_text(job)
        self.succeed("sql", "--overwrite", *options, "-f", "job.sql", env=KEEP_FREED_MEMORY, **launch_options)
        return [read_arrays(self.folder / f"out{position}.h5") for position in range(len(queries))]

    def write_layouts(self, columns, rng):
        write_group(self.folder / "plain.h5", columns, rng)
        write_group(self.folder / "chunked.h5", columns, rng, chunks=(50, 900))
        write_group(self.folder / "gzip.h5", columns, rng, chunks=(300, 5000), compression=1, shuffle=True)
        write_compound(self.folder / "compound.h5", columns, False, chunks=(1100,), compression=1)
        write_compound(self.folder / "loose.h5", columns, True)
        write_vaex(self.folder / "vaex.h5", columns, rng)
        write_text(self.folder / "text.csv", columns)
        for number, rows in enumerate([slice(0, 10), slice(10, 4500), slice(4500, ROWS)]):
            piece = {name: values[rows] for name, values in columns.items()}
            piece["key"] = piece["key"].astype(["i8", "u2", "i4"][number])
            write_group(self.folder / f"piece{number}.h5", piece, rng)
        names = ["plain", "chunked", "gzip", "compound", "loose", "vaex", "piece*"]
        return [f"{name}.h5:/t" for name in names] + ["text.csv"]

    def assert_same_column(self, query, name, result, whole, kept):
        expected = whole[name][kept]
        missing = whole.get(f"{name}.mask", np.zeros(whole[name].shape, bool))[kept]
        np.testing.assert_array_equal(result.get(f"{name}.mask", np.zeros_like(missing)), missing, query)
        np.testing.assert_array_equal(result[name][~missing], expected[~missing], query)

    def test_a_filtered_scan_is_the_whole_scan_filtered(self):
        rng, draw = np.random.default_rng(5), random.Random(5)
        columns = make_columns(rng)
        tables = self.write_layouts(columns, rng)
        null = ("--null", "half=7")
        wholes = self.run_job([f"SELECT *, rowid AS number FROM '{table}'" for table in tables], *null)
        cases = []
        for table, whole in zip(tables, wholes):
            for name in ("id", "key", "real", "word"):
                np.testing.assert_array_equal(whole[name], columns[name], table)
            names = [name for name in whole if not name.endswith(".mask")]
            for _ in range(QUERIES):
                texts, masks = zip(*(random_term(draw, whole) for _ in range(draw.choice([1, 1, 2, 2, 3]))))
                chosen = draw.sample(names, draw.randint(1, 4))
                outputs = ", ".join("rowid AS number" if name == "number" else name for name in chosen)
                query = f"SELECT {outputs} FROM '{table}' WHERE {' AND '.join(texts)}"
                cases.append((query, chosen, whole, np.logical_and.reduce(masks)))
        for ranks, part in ((None, cases[::3] + cases[1::3]), (2, cases[2::3])):
            results = self.run_job([query for query, *_ in part], *null, ranks=ranks)
            for (query, chosen, whole, kept), result in zip(part, results):
                for name in chosen:
                    self.assert_same_column(query, name, result, whole, kept)

    def test_packed_strings_are_read_from_any_place_in_a_page(self):
        # A block starts further into its buffer where that lies just ahead of the file's bytes within a page.
        words = [f"w{number:03}" for number in range(256)]
        with h5py.File(self.folder / "a.h5", "w") as file:
            texts = [file.create_dataset(f"{word}/columns/s/data", (4096 + 16,), "S1") for word in words]
            for word, text in zip(words, texts):
                text[:] = np.frombuffer(word.encode().ljust(text.size, b"."), "S1")
            self.assertEqual(len({text.id.get_offset() % 4096 // 32 for text in texts}), 4096 // 32)
            for word, text in zip(words, texts):
                text.attrs["dtype"] = "str"
                text.parent["indices"] = [0, len(word)]
                file[word].attrs["type"] = "table"
        self.assert_rows(self.result("sql", "SELECT s FROM 'a.h5:/w*'"), [(word,) for word in words])

    def test_a_chunk_without_a_row_that_is_left_is_not_decoded(self):
        table = self.table("a.h5", {"id": np.arange(200_000)})
        with h5py.File(self.folder / "a.h5", "a") as file:
            values = file.create_dataset("t/v", data=np.arange(200_000) * 2, chunks=(50_000,), compression=1)
            values.id.write_direct_chunk((50_000,), b"no deflate stream")
        around = f"SELECT v FROM '{table}' WHERE id IN (49999, 100000, 100001)"
        self.assert_rows(self.result("sql", around), [(99_998,), (200_000,), (200_002,)])
        inside = f"SELECT v FROM '{table}' WHERE id = 99999"
        self.refuse("sql", inside, status=1, mentions="the chunk at row 50000 is damaged")

    def test_a_bad_value_is_an_error_in_a_row_that_is_left_and_is_named_by_that_row(self):
        colours = np.zeros(5000, h5py.enum_dtype({"red": 0}, "i1"))
        colours[[3000, 3007]] = 9
        table = self.table("a.h5", {"id": np.arange(5000), "colour": colours})
        (self.folder / "a.csv").write_text("id,v\n1,1\n2,two\n3,3\n4,four\n")
        typed = ("--type", "v=int8")
        queries = [f"SELECT colour FROM '{table}' WHERE id IN (2999, 3001)", "SELECT v FROM 'a.csv' WHERE id % 2 = 1"]
        colour, number = self.run_job(queries, *typed)
        self.assertEqual((colour["colour"].tolist(), number["v"].tolist()), ([b"red", b"red"], [1, 3]))
        self.refuse("sql", f"SELECT colour FROM '{table}' WHERE id IN (2999, 3007)", status=1, mentions="row 3007")
        self.refuse("sql", "SELECT v FROM 'a.csv' WHERE id > 2", *typed, status=1, mentions="line 5: 'four'")
