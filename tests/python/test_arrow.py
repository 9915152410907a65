"""Tables of pyarrow and frames of Polars go in and come back equal."""

import datetime
import decimal
import gc

import numpy as np
import relmr
from support import WAYS, PackageTest, back, needs, optional

pa = optional("pyarrow")
pl = optional("polars")


def every_type():
    numbers = [getattr(pa, f"{sign}int{bits}")() for sign in ("", "u") for bits in (8, 16, 32, 64)] + [
        pa.float32(),
        pa.float64(),
    ]
    times = [kind(unit) for kind in (pa.timestamp, pa.duration) for unit in ("s", "ms", "us", "ns")]
    times += [pa.timestamp("us", "Asia/Tokyo"), pa.date32(), pa.time32("s"), pa.time64("ns")]
    columns = {str(kind): pa.array([1, None, 100], kind) for kind in numbers + times}
    columns |= {
        str(kind): pa.array(["é", None, ""], kind)
        for kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    }
    columns |= {
        "huge": pa.array([2**64 - 1, None, 2**53 + 1], pa.uint64()),
        "nan": pa.array([float("inf"), None, -0.0]),
        "bool": pa.array([True, None, False]),
        "months": pa.array([(14, 0, 0), None, (-1, 0, 0)], pa.month_day_nano_interval()),
        "kind": pa.DictionaryArray.from_arrays(pa.array([2, None, 0], pa.int8()), ["z", "unused", "a"]),
        "grade": pa.DictionaryArray.from_arrays(pa.array([1, None, 0], pa.uint16()), ["low", "mid"], ordered=True),
        "list": pa.array([[2**62 + 1, None], None, []], pa.list_(pa.int64())),
        "large_list": pa.array([[True], None, [False, None]], pa.large_list(pa.bool_())),
        "array": pa.array([[1, None], None, [3, 4]], pa.list_(pa.float32(), 2)),
        "matrix": pa.array([[[1, 2], [3, None]], None, [[5, 6], [7, 8]]], pa.list_(pa.list_(pa.int16(), 2), 2)),
        "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(12.0).reshape(3, 2, 2)),
    }
    table = pa.table(columns).append_column(pa.field("required", pa.int8(), False), pa.array([1, 2, 3], pa.int8()))
    return table.append_column(pa.field("mass", pa.float64(), metadata={"unit": "kg"}), pa.array([1.0, 2, 3]))


@needs(pa)
class PyArrow(PackageTest):
    def assert_equal(self, got, given):
        got.validate(full=True)
        self.assertEqual(got.schema, given.schema)
        for name in given.column_names:
            self.assertEqual(got[name], given[name], name)

    def test_every_type_comes_back(self):
        for rows in (0, 3, 30001):
            given = every_type().take(np.arange(rows) % 3)
            if rows == 0:  # there is no batch to tell the labels, or months from nanoseconds
                given = given.drop_columns(["months", "kind", "grade"])
            for ranks in WAYS:
                got = back(given, ranks).to_arrow()
                self.assert_equal(got, given)
                self.assertEqual(got.schema.field("mass").metadata, {b"unit": b"kg"})

    def test_slices_and_chunks(self):
        random = np.random.default_rng(2)
        whole = every_type().take(random.integers(0, 3, 5000))
        cuts = [1, 1, 2, 9, 700, 1333, 4999]
        given = pa.concat_tables(whole.slice(start, end - start) for start, end in zip(cuts, cuts[1:]))
        for ranks in WAYS:
            self.assert_equal(back(given, ranks).to_arrow(), given)
            self.assert_equal(back(given.to_reader(), ranks).to_arrow(), given)

    def test_other_types_keep_their_values(self):
        long = "longer than a view holds"
        given = {
            "view": (pa.array(["a", None, long], pa.string_view()), ["a", None, long]),
            "fixed": (pa.array([b"ab", None, b"c\0"], pa.binary(2)), [b"ab", None, b"c\0"]),
            "half": (pa.array(np.array([0.5, -np.inf, 2**-24], "f2")), [0.5, -np.inf, 2**-24]),
            "decimal": (
                pa.array([decimal.Decimal("0.07"), None, decimal.Decimal("-123456789012.35")], pa.decimal128(38, 9)),
                [0.07, None, -123456789012.35],
            ),
            "date64": (
                pa.array([0, None, 86400000], pa.date64()),
                [datetime.date(1970, 1, 1), None, datetime.date(1970, 1, 2)],
            ),
            "nothing": (pa.nulls(3), [None] * 3),
            "no_items": (pa.array([[], [None], None]), [[], [None], None]),
            "codes": (pa.DictionaryArray.from_arrays([1, 0, None], pa.array([None, 7.5])), [7.5, None, None]),
            "no_label": (pa.DictionaryArray.from_arrays([1, 0, 1], pa.array([None, "a"])), ["a", None, "a"]),
            "no_part": (
                pa.array([[[1], None], None, [None, [2]]], pa.list_(pa.list_(pa.int8(), 1), 2)),
                [[[1], [None]], None, [[None], [2]]],
            ),
        }
        table = pa.table({name: pair[0] for name, pair in given.items()})
        for ranks in WAYS:
            self.assertEqual(back(table, ranks).to_arrow().to_pydict(), {name: pair[1] for name, pair in given.items()})
            self.assertEqual(
                back(table.slice(2), ranks).to_arrow().to_pydict(), {name: pair[1][2:] for name, pair in given.items()}
            )

    def test_chunks_with_other_dictionaries(self):
        def chunk(first, ordered):
            labels = [str(first + i) for i in range(100)]
            return pa.DictionaryArray.from_arrays(pa.array(range(100), pa.int8()), labels, ordered=ordered)

        for ranks in WAYS:
            given = pa.table({"c": pa.chunked_array([chunk(0, False), chunk(100, False)])})
            self.assertEqual(back(given, ranks).to_arrow().to_pydict(), given.to_pydict())
            ordered = pa.table({"c": pa.chunked_array([chunk(0, True), chunk(100, True)])})
            for table in (ordered, back(ordered, ranks)):
                with self.refused("order"):
                    back(table, ranks, "SELECT c FROM t ORDER BY c")

    def test_what_has_no_equal_is_refused(self):
        odd = {
            "'+s'": pa.array([{"a": 1}]),
            "lists of other": pa.array([["a"]]),
            "15 digits": pa.array([decimal.Decimal(10**15 + 1)]),
            "ordered dictionary": pa.DictionaryArray.from_arrays([0], [2, 1], ordered=True),
            "not in its dictionary": pa.DictionaryArray.from_arrays([5], ["a"], safe=False),
        }
        for mention, values in odd.items():
            for ranks in WAYS:
                self.assertEqual(len(back(pa.table({"a": [1], "b": values}), ranks, "SELECT a FROM t")), 1)
                with self.subTest(mention), self.refused(mention, 1):
                    back(pa.table({"a": [1], "b": values}), ranks)

    def test_times_of_day_in_two_units_do_not_meet(self):
        tables = {unit: pa.table({"x": pa.array([datetime.time(1)], pa.time64(unit))}) for unit in ("us", "ns")}
        self.assertEqual(len(relmr.sql("SELECT * FROM us a JOIN us b USING (x)", tables)), 1)
        with self.refused("seconds of the day"):
            relmr.sql("SELECT * FROM us JOIN ns USING (x)", tables)

    def test_a_stream_s_failure_is_raised(self):
        def batches():
            yield pa.record_batch({"a": [1]})
            raise ValueError("the source broke")

        with self.refused("the source broke", 1):
            back(pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches()), None)

    def test_a_table_outlives_its_result_and_inputs_are_released(self):
        before = pa.total_allocated_bytes()
        for ranks in WAYS:
            column = back(pa.table({"a": pa.array(range(500000))}), ranks).to_arrow()["a"]
            gc.collect()
            self.assertEqual(pa.total_allocated_bytes(), before)
            self.assertEqual(column.to_numpy().sum(), 499999 * 250000)


@needs(pl)
class Polars(PackageTest):
    def test_every_type_comes_back(self):
        from polars.testing import assert_frame_equal

        numbers = [getattr(pl, f"{sign}Int{bits}") for sign in ("", "U") for bits in (8, 16, 32, 64)] + [
            pl.Float32,
            pl.Float64,
        ]
        times = [pl.Date, pl.Time, pl.Datetime("ms"), pl.Datetime("ns", "America/Lima"), pl.Duration("us")]
        columns = [pl.Series(str(kind), [1, None, 100]).cast(kind) for kind in numbers + times]
        columns += [
            pl.Series("huge", [2**64 - 1, None, 2**53 + 1], pl.UInt64),
            pl.Series("nan", [float("nan"), None, 0.1]),
            pl.Series("bool", [True, None, False]),
            pl.Series("text", ["é", None, "longer than a view holds"]),
            pl.Series("bytes", [b"a", None, b"b"]),
            pl.Series("kind", ["z", None, "a"], pl.Categorical),
            pl.Series("grade", ["mid", None, "low"], pl.Enum(["low", "mid", "high"])),
            pl.Series("list", [[2**62 + 1, None], None, []]),
            pl.Series("array", [[1, None], None, [3, 4]], pl.Array(pl.Float32, 2)),
            pl.Series("matrix", np.arange(18).reshape(3, 2, 3)),
        ]
        for rows in (0, 3, 30001):
            given = pl.DataFrame(columns)[np.arange(rows + 1) % 3][1:]
            for ranks in WAYS:
                assert_frame_equal(pl.DataFrame(back(given, ranks)), given, check_exact=True)

    def test_a_file_s_columns(self):
        from harness import ROOT

        frame = pl.DataFrame(relmr.read(f"{ROOT}/data/snap_098.0.h5:/PartType1"))
        self.assertEqual(frame.dtypes, [pl.UInt64, pl.Int32, pl.Array(pl.Float32, 3), pl.Float32])
