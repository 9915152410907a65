"""Small inputs on which tools of this kind are known to give wrong answers."""

import h5py
import numpy as np
from harness import RANK_COUNTS, RelmrTest, read_result


class Pitfalls(RelmrTest):
    def expect(self, args, rows, rank_counts=(1, 3)):
        for ranks in rank_counts:
            with self.subTest(args=args, ranks=ranks):
                self.assert_rows(self.result(*args, ranks=ranks), rows)

    def keys(self, name, values, dtype=None):
        return self.table(name, {"k": np.array(values, dtype) if dtype else values})

    def test_keys_are_not_compared_as_floats(self):
        big = [2**60 + 1, 2**60 + 2, 2**60 + 3]
        r = self.table("r.h5", {"a": [1, 1, 1], "b": np.array(big, "i8")})
        s = self.table("s.h5", {"a": [1, 1, 1], "b": np.array(big, "u8")})
        self.expect(["join", r, s], [(1, value) for value in big])

    def test_a_common_type_loses_no_digits(self):
        r, s = self.keys("r.h5", [2**53], "i8"), self.keys("s.h5", [2**53 + 1], "u8")
        self.expect(["union", r, s], [(2**53,), (2**53 + 1,)])

    def test_an_outer_join_keeps_integers(self):
        r, s = self.keys("r.h5", [1, 2]), self.table("s.h5", {"k": [1], "v": [2**53 + 1]})
        self.expect(["join", r, s, "--kind", "left"], [(1, 9007199254740993), (2, None)])

    def test_null_keys_never_match(self):
        r, s = self.keys("r.h5", [4, 5, None]), self.keys("s.h5", [4, None, None, 5])
        self.expect(["join", r, s], [(4,), (5,)])

    def test_the_two_zeros_are_one_value(self):
        self.expect(["project", self.keys("r.h5", [0.0, -0.0, 0.0]), "--columns", "k"], [(0.0,)])

    def test_equal_keys_of_different_types_reach_the_same_rank(self):
        r = self.keys("r.h5", range(100), "i4")
        for dtype in ("i8", "f8"):
            s = self.keys(f"{dtype}.h5", range(100), dtype)
            self.expect(["join", r, s, "--set", "join=hash"], [(k,) for k in range(100)], RANK_COUNTS)

    def test_categories_join_by_label(self):
        def enum(name, codes):
            keys = np.array(list(codes.values()), h5py.enum_dtype(codes, basetype="i1"))
            return self.table(f"{name}.h5", {"k": keys, name: list(codes)})

        r, s = enum("r", {"A": 0, "B": 1, "C": 2}), enum("s", {"C": 0, "B": 1, "A": 2})
        self.expect(["join", r, s], [(label,) * 3 for label in "ABC"])

    def test_nulls_survive_writing_and_reading(self):
        r, s = self.keys("r.h5", [1, 2, 3]), self.table("s.h5", {"k": [5, 6, 7], "v": [5, 6, 7]})
        rows = [(1, None), (2, None), (3, None)]
        for ranks in (1, 3):
            output = f"joined{ranks}.h5"
            self.succeed("join", r, s, "--kind", "left", "-o", output, ranks=ranks)
            self.assert_rows(read_result(self.folder / output), rows)
            self.expect(["select", output, "--where", "v IS NULL"], rows, [ranks])

    def test_fewer_rows_than_ranks(self):
        self.expect(["copy", self.keys("one.h5", ["only"])], [("only",)], [5])

    def test_a_table_of_no_rows(self):
        empty = self.table("empty.h5", {"k": np.empty(0, "i2"), "name": np.empty(0, "S3")})
        for ranks in (1, 5):
            result = self.result("copy", empty, ranks=ranks)
            self.assertEqual((result.names, result.rows), (["k", "name"], []))
            self.assertEqual((result.dtypes["k"], result.dtypes["name"].kind), (np.dtype("i2"), "S"))

    def test_the_first_piece_may_lack_the_table(self):
        self.table("part.0.h5", {"other": [9]}, path="/header")
        self.table("part.1.h5", {"k": [1, 2]})
        for ranks in (1, 3):
            run = self.succeed("copy", "part.*.h5:/t", "-o", "-", ranks=ranks)
            self.assertEqual(run.stdout.split(), ["k", "1", "2"])
            self.assertEqual(len(run.messages("warning")), 1, run.stderr)

    def test_conversions_neither_clamp_nor_wrap(self):
        r, s = self.keys("r.h5", [0, 4294967295], "u4"), self.keys("s.h5", [0, -1], "i4")
        self.expect(["join", r, s], [(0,)])

    def test_padding_cuts_no_string(self):
        terminated = h5py.h5t.C_S1.copy()
        terminated.set_size(4)
        terminated.set_strpad(h5py.h5t.STR_NULLTERM)
        with h5py.File(self.folder / "r.h5", "w") as file:
            dataset = h5py.h5d.create(file.id, b"k", terminated, h5py.h5s.create_simple((1,)))
            # With the stored type as the memory type, HDF5 does not cut the string to make room for a terminator.
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([b"abcd"], "S4"), mtype=terminated)
        self.expect(["join", "r.h5:/k", self.keys("s.h5", [b"abcd", b"abc"], "S8")], [("abcd",)])

    def test_byte_order(self):
        r, s = self.keys("r.h5", [1, 2, 3], ">i4"), self.keys("s.h5", [2, 3, 4], "<i4")
        self.expect(["intersect", r, s], [(2,), (3,)])

    def test_the_text_nan_is_not_missing(self):
        self.expect(["select", self.keys("r.h5", ["nan", "b"]), "--where", "k IS NOT NULL"], [("nan",), ("b",)])

    def test_float32_is_not_summed_in_float32(self):
        ones = self.table("ones.h5", {"k": np.ones(25165824, "f4")}, chunks=(2**20,), compression="gzip")
        self.expect(["sql", "-t", f"t={ones}", "SELECT avg(k), sum(k) FROM t"], [(1.0, 25165824.0)])

    def test_a_sum_does_not_wrap(self):
        table = self.keys("r.h5", [2**63 - 1, 14], "i8")
        self.expect(["sql", "-t", f"t={table}", "SELECT sum(k) FROM t"], [(9223372036854775821,)], RANK_COUNTS)
