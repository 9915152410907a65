"""Tables as people store them: references, pieces, layouts, types, storage and NULLs."""

import itertools
import math
import os
import zlib

import h5py
import numpy as np
from harness import RelmrTest

MIB = 1 << 20


def tuples(value):
    return tuple(map(tuples, value)) if isinstance(value, list) else value


def rows_of(*arrays):
    return list(zip(*(tuples(array.tolist()) for array in arrays)))


def low_level_dataset(group, name, datatype, stored, creation=None):
    """A dataset of any HDF5 type, from an array that holds its bytes."""
    dataset = h5py.h5d.create(group.id, name.encode(), datatype, h5py.h5s.create_simple((len(stored),)), creation)
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, stored, datatype)


class TablesTest(RelmrTest):
    def file(self, name="a.h5", **options):
        return h5py.File(self.folder / name, "a", **options)

    def expect(self, table, rows, *options, ranks=None):
        result = self.result("copy", table, *options, ranks=ranks)
        self.assert_rows(result, rows, ordered=True)
        return result

    def expect_error(self, table, mentions, *options, status=1, ranks=None):
        self.refuse("copy", table, *options, "-o", "out.h5", status=status, mentions=mentions, ranks=ranks)
        self.assertFalse((self.folder / "out.h5").exists())


class References(TablesTest):
    def test_names_that_look_like_syntax(self):
        self.table("12:30.h5", {"x": [1]}, path="/a:b")
        self.table("run[1].h5", {"x": [2]}, path="/g[0]")
        self.table("run[1].h5", {"x": [3]}, path="/g0")
        self.table("run1.h5", {"x": [4]}, path="/g0")
        for table in ("12:30.h5", "12:30.h5:/a:b", "12:30.h5:a:b/", "12:*.h5:/a*"):
            self.expect(table, [(1,)])
        self.expect("run[1].h5:/g[0]", [(2,)])
        self.expect("run[1-2].h5:/g[0]", [(4,)])

    def test_patterns_in_natural_order(self):
        for number, group in itertools.product((10, 2, 1), (11, 9)):
            self.table(f"s.{number}.h5", {"x": [number, group]}, path=f"/b{group}/t")
        places = [(n, g, x) for n in (1, 2, 10) for g in (9, 11) for x in (n, g)]
        rows = [(i, f"s.{n}.h5", f"/b{g}/t", x) for i, (n, g, x) in enumerate(places)]
        for ranks in (None, 2, 7):
            self.expect("s.*.h5:/b*/t", rows, "--columns", "rowid,_file,_path,x", ranks=ranks)

    def test_list_as_people_save_it(self):
        self.table("b c.h5", {"x": [1]})
        self.table("a.h5", {"x": [2]})
        (self.folder / "list").write_bytes(b"\xef\xbb\xbf# runs\r\n  b c.h5:/t \r\n\r\n\ta.h5\r\na*.h5:/t")
        self.expect("@list", [(1,), (2,), (2,)], ranks=2)
        (self.folder / "list").write_text("a.h5\ngone.h5:/t\n")
        self.expect_error("@list", ["gone.h5", "line 2"])
        (self.folder / "list").write_text("# nothing\n")
        self.expect_error("@list", "no table")

    def test_what_is_not_there(self):
        self.table("a.h5", {"x": range(5000)}, path="/one")
        self.table("a.h5", {"x": [1]}, path="/two")
        (self.folder / "text.h5").write_text("x,y\n1,2\n")
        (self.folder / "cut.h5").write_bytes((self.folder / "a.h5").read_bytes()[:-100])
        self.expect_error("gone.h5:/t", ["gone.h5", "No such file"])
        self.expect_error("gone*.h5:/t", "no file matches")
        self.expect_error("text.h5", "not an HDF5 file")
        self.expect_error("[ac]*.h5:/one", ["cut.h5", "cut short"], ranks=3)
        self.expect_error("a.h5:/three", ["/three", "/one, /two"], ranks=3)
        self.expect_error("a.h5", ["several tables", "/one, /two"])


class Pieces(TablesTest):
    def test_skipped_and_empty_pieces(self):
        self.table("p0.h5", {"x": [9]}, path="/other")
        self.table("p1.h5", {"x": np.zeros(0), "placeholder": np.zeros(0)})
        self.table("p2.h5", {"x": [2**60 + 1, 2]})
        with self.file("p3.h5") as file:
            file.create_group("t")
        for ranks in (None, 3):
            self.expect("p*.h5:/t", [(2**60 + 1,), (2,)], ranks=ranks)
        (warning,) = self.succeed("copy", "p*.h5:/t", "-o", "-", ranks=3).messages("warning")
        self.assertIn("p0.h5", warning)

    def test_widening_is_exact_or_refused(self):
        self.table("p0.h5", {"a": np.int8([-1]), "b": np.float32([0.5]), "c": [1], "d": [2**53 + 1], "e": [1]})
        self.table("p1.h5", {"e": ["x"], "d": [0.5], "c": np.uint64([2**64 - 1]), "b": [0.1], "a": np.uint8([255])})
        result = self.expect("p*.h5:/t", [(-1, 0.5, 1), (255, 0.1, 2**64 - 1)], "--columns", "a,b,c", ranks=2)
        self.assertEqual(result.dtypes, {"a": np.int16, "b": np.float64, "c": np.uint64})
        self.expect_error("p*.h5:/t", ["9007199254740993", "p0.h5"], "--columns", "d")
        self.expect_error("p*.h5:/t", ["string", "int64", "p1.h5"], "--columns", "e")

    def test_column_missing_from_a_piece(self):
        self.table("p0.h5", {"x": [1]})
        self.table("p1.h5", {"x": [2], "y": [3]})
        self.expect("p*.h5:/t", [(1,), (2,)], "--columns", "x")
        self.expect_error("p*.h5:/t", ['"y"', "p0.h5"])

    def test_lengths_must_agree_in_every_piece(self):
        self.table("p0.h5", {"x": [1, 2], "y": [1]})
        self.table("p1.h5", {"x": [3], "y": [2, 3]})
        self.expect_error("p*.h5:/t", "differ in length", "--columns", "x,y")

    def test_only_shared_attributes_come_along(self):
        for number in range(3):
            with self.file(f"p{number}.h5") as file:
                file.create_dataset("x", data=[number]).attrs.update(largest=number // 2, units="kg")
        self.succeed("copy", "p*.h5", "-o", "out.h5", ranks=2)
        with self.file("out.h5") as file:
            self.assertEqual(dict(file["result/x"].attrs), {"units": "kg"})


class Layouts(TablesTest):
    def test_order_of_columns(self):
        for tracked, names in ((True, ["z", "a", "m"]), (False, ["a", "m", "z"])):
            with self.file(f"{tracked}.h5", track_order=tracked) as file:
                for name in "zam":
                    file[name] = [1]
            self.assertEqual(self.result("copy", f"{tracked}.h5").names, names)

    def test_shapes_and_lone_datasets(self):
        cube = np.arange(24.0).reshape(4, 2, 3)
        self.table("a.h5", {"one": np.arange(4).reshape(4, 1), "pos": cube[:, 0], "cube": cube, "rowid": [7] * 4})
        self.expect("a.h5", rows_of(np.arange(4), cube[:, 0], cube, np.full(4, 7)), ranks=3)
        self.assertEqual(self.expect("a.h5:/t/pos", rows_of(cube[:, 0])).names, ["pos"])

    def test_unequal_lengths(self):
        self.table("a.h5", {"x": [1, 2], "edges": [0, 1, 2], "y": [3, 4]})
        with self.file() as file:
            file["t/time"] = 1.5
        self.expect("a.h5:/t", [(1, 3), (2, 4)])
        (warning,) = self.succeed("copy", "a.h5:/t", "-o", "-").messages("warning")
        self.assertRegex(warning, "edges.*time")
        self.expect("a.h5:/t", [(0, 0), (1, 1), (2, 2)], "--columns", "rowid,edges")
        self.expect_error("a.h5:/t", "differ in length", "--columns", "x,edges")
        self.expect_error("a.h5:/t", "scalar", "--columns", "time")
        self.expect_error(self.table("b.h5", {"x": [1], "y": [1, 2]}), "tie")

    def test_subgroups_and_links(self):
        self.table("far.h5", {"z": [5, 6]})
        with self.file() as file:
            file["t/x"] = [1, 2]
            file["t/geo/lat"] = [3, 4]
            file["t/geo/loop"] = file["t"]
            file["t/geo/again"] = h5py.SoftLink("/t/geo")
            file["t/soft"] = h5py.SoftLink("/t/geo/lat")
            file["t/far"] = h5py.ExternalLink("far.h5", "/t/z")
            file["t/gone"] = h5py.ExternalLink("gone.h5", "/z")
            file["t/self"] = h5py.SoftLink("/t/self")
        self.expect("a.h5:/t", [(5, 3, 1), (6, 4, 2)], ranks=2)
        self.expect("a.h5:/t", [(3,), (4,)], "--columns", '"geo/lat"')
        self.expect_error("a.h5:/t", "gone.h5", "--columns", "gone")
        self.assertNotEqual(self.launch("copy", "a.h5:/t", "-o", "far.h5:/t", "--overwrite").status, 0)
        self.expect("far.h5", [(5,), (6,)])
        listing = self.succeed("ls", "a.h5", ranks=2).stdout
        self.assertEqual(
            [line.split()[0] for line in listing.splitlines() if "rows" in line], ["a.h5:/t", "a.h5:/t/geo"]
        )
        self.assertRegex(listing, r"gone +cannot be read.*gone\.h5")

    def test_compounds(self):
        inner = np.dtype([("lat", ">f4"), ("ok", "?")])
        formats = [">i2", inner, ("<u4", (2, 3)), "S3"]
        layout = {"names": ["id", "geo", "grid", "tag"], "formats": formats, "offsets": [41, 3, 9, 35], "itemsize": 47}
        data = np.zeros(5000, np.dtype(layout))
        data["id"] = data["geo"]["lat"] = np.arange(5000)
        data["geo"]["ok"] = data["id"] % 3 == 0
        data["grid"] = np.arange(30000).reshape(-1, 2, 3)
        data["tag"] = tags = (data["id"] % 1000).astype("U3")
        rows = rows_of(data["id"], data["geo"]["lat"], data["geo"]["ok"], data["grid"], tags)
        for name, options in (("plain", {}), ("packed", {"chunks": (700,), "shuffle": True, "compression": "gzip"})):
            with self.file(f"{name}.h5") as file:
                file.create_dataset("t", data=data, **options)
            result = self.expect(f"{name}.h5", rows, ranks=3)
            self.assertEqual(result.names, ["id", "geo%2Flat", "geo%2Fok", "grid", "tag"])

    def test_compound_with_strings_and_sequences(self):
        dtype = [("n", "i1"), ("list", h5py.vlen_dtype("i4")), ("text", h5py.string_dtype()), ("x", ">f8")]
        data = np.array([(i % 100, np.int32([i]), "é" * (i % 7), i / 2) for i in range(3000)], dtype)
        with self.file() as file:
            file.create_dataset("t", data=data, chunks=(500,), compression="gzip")
        self.expect("a.h5", rows_of(data["x"], data["text"], data["n"]), "--columns", "x,text,n", ranks=2)
        self.expect("a.h5", [((i,),) for i in range(3000)], "--columns", "list", ranks=2)

    def test_results_read_back(self):
        texts = ["a" * MIB, None, "nul\0", *[""] * 97]
        with self.file() as file:
            file["t/geo/lat"] = np.arange(100)
            file["t/text"] = np.array(
                ["?" if text is None else text.strip("\0") for text in texts], h5py.string_dtype()
            )
        texts[2] = "nul"
        self.succeed("copy", "a.h5:/t", "--columns", 'text,"geo/lat"', "--null", "text=?", "-o", "r.h5")
        with self.file("r.h5") as file:
            self.assertIsInstance(file["result/text"], h5py.Group)
        self.expect("r.h5", list(zip(range(100), texts)), "--columns", '"geo/lat",text', ranks=3)
        with self.file("r.h5") as file:
            file["result"].attrs["relmr_format"] = 3
        self.expect_error("r.h5", "format 3")


class Types(TablesTest):
    def test_every_number_type_and_byte_order(self):
        columns = {}
        for order, code in itertools.product("<>", ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8")):
            limits = np.finfo(code) if code[0] == "f" else np.iinfo(code)
            columns[order + code] = np.array([limits.min, 1, limits.max], order + code)
        result = self.expect(self.table("a.h5", columns), rows_of(*columns.values()))
        self.assertEqual(result.dtypes, {name: np.dtype(name[1:]) for name in columns})

    def test_every_float16(self):
        halves = np.arange(65536, dtype="u2").view("f2")
        self.expect(self.table("a.h5", {"le": halves, "be": halves.astype(">f2")}), rows_of(halves, halves))

    def test_odd_widths_and_bools(self):
        values = [-(2**47), -1, 2**47 - 1]
        with self.file() as file:
            narrow = h5py.h5t.STD_I64LE.copy()
            narrow.set_size(6)
            low_level_dataset(file, "a", narrow, np.array([v.to_bytes(6, "little", signed=True) for v in values], "V6"))
            low_level_dataset(file, "b", h5py.h5t.STD_B8LE, np.uint8([1, 0, 1]))
            file["c"] = [False, True, True]
            low_level_dataset(file, "d", h5py.h5t.STD_B16BE, np.array([1, 2, 65535], ">u2"))
        result = self.expect("a.h5", list(zip(values, [1, 0, 1], [0, 1, 1], [1, 2, 65535])))
        self.assertEqual(list(result.dtypes.values()), [np.int64, bool, bool, np.uint16])

    def test_enums_are_labels(self):
        with self.file() as file:
            dtype = h5py.enum_dtype({"far": 300, "neg": -2, "zero": 0}, ">i2")
            file.create_dataset("good", data=[-2, 300, 0], dtype=dtype)
            for name in ("bad", "filled"):
                file.create_dataset(name, data=np.array([0, -1, 300], dtype))
            file["filled"].attrs["_FillValue"] = -1
        self.expect("a.h5", [("neg", "zero"), ("far", None), ("zero", "far")], "--columns", "good,filled")
        self.expect_error("a.h5", ["-1", "row 1", "no label"])

    def test_string_paddings(self):
        stored = {"NULLTERM": b"abcda\0zz\0\0\0\0", "NULLPAD": b"abcda \0\0\0\0\0\0", "SPACEPAD": b"abcd a      "}
        with self.file(track_order=True) as file:
            for padding, data in stored.items():
                datatype = h5py.h5t.C_S1.copy()
                datatype.set_size(4)
                datatype.set_strpad(getattr(h5py.h5t, f"STR_{padding}"))
                low_level_dataset(file, padding, datatype, np.frombuffer(data, "V4"))
            file.create_dataset("variable", (3,), h5py.string_dtype())[:2] = ["nan", "µ "]
        self.expect("a.h5", [("abcd", "abcd", "abcd", "nan"), ("a", "a ", " a", "µ "), ("", "", "", "")])

    def test_long_strings_after_short_ones(self):
        texts = ["x"] * 500 + [chr(65 + i) * MIB for i in range(12)] + ["y"] * 500
        self.expect(self.table("a.h5", {"s": np.array(texts, h5py.string_dtype())}), [(text,) for text in texts])

    def test_values_past_the_limit(self):
        with self.file() as file:
            file["text"] = np.array(["a", "b" * (16 * MIB + 1)], h5py.string_dtype())
            file.create_dataset("wide", (2, 2 * MIB + 1), "f8")
        for column in ("text", "wide"):
            self.expect_error("a.h5", "16 MiB", "--columns", column)


class Nulls(TablesTest):
    def test_fill_values_and_masks(self):
        self.table(
            "a.h5", {"i": [0, -9], "f": np.float32([0.1, 2]), "n": [math.nan, 1], "s": ["NA", "b"], "m": [None, 0]}
        )
        with self.file() as file:
            for name, fill in (("i", np.int8([-9])), ("f", 0.1), ("n", math.nan), ("s", "NA")):
                file["t"][name].attrs["_FillValue"] = fill
        self.expect("a.h5", [(0, None, None, None, None), (None, 2, 1, "b", 0)], ranks=2)
        self.expect("a.h5:/t/m", [(None,), (0,)])

    def test_rules(self):
        columns = {"Mass": np.float32([0.1, math.nan]), "u": np.uint8([255, 0]), "i": [-1, 0], "s": ["-1", "n/a"]}
        table = self.table("a.h5", {**columns, "b": [False, True]})
        self.expect(table, [(None, 255, None, None, 0), (math.nan, 0, 0, "n/a", 1)], "--null=mass=0.1", "--null=*=-1")
        rows = [(np.float32(0.1), 255, -1, "-1", 0), (None, None, None, None, 1)]
        self.expect(table, rows, "--null=*=nan", "--null=*=0", "--null=s=n/a")
        self.expect_error(table, "not a number", "--null=i=none", status=2)

    def test_rule_is_rounded_in_each_piece(self):
        self.table("p0.h5", {"x": np.float32([0.1, 1])})
        self.table("p1.h5", {"x": [0.1, 2]})
        self.expect("p*.h5", [(None,), (1,), (None,), (2,)], "--null=x=0.1")


class Storage(TablesTest):
    def test_chunks_of_every_shape_and_filter(self):
        random = np.random.default_rng(1)
        filters = [{}, {"shuffle": True}, {"compression": "gzip"}, {"compression": "gzip", "shuffle": True}]
        filters.append({**filters[-1], "fletcher32": True})
        shapes = [
            ((), (7,)),
            ((), (2500,)),
            ((3,), (999, 1)),
            ((3,), (64, 3)),
            ((3, 5), (100, 2, 3)),
            ((2,), (9000, 4)),
        ]
        arrays = []
        with self.file(track_order=True) as file:
            dtypes = itertools.cycle(["u1", "<i2", ">f4", "<i8", ">u8", "f4", "i4"])
            for options, (shape, chunks) in itertools.product(filters, shapes):
                data = random.integers(0, 250, (3001, *shape)).astype(next(dtypes))
                file.create_dataset(f"c{len(arrays)}", data=data, chunks=chunks, maxshape=[None] * data.ndim, **options)
                arrays.append(data)
        for ranks in (None, 3):
            self.expect("a.h5", rows_of(*arrays), ranks=ranks)

    def test_many_blocks(self):
        data = np.arange(400_000)
        with self.file(userblock_size=1024) as file:
            file["a"] = data
            file.create_dataset("b", data=data, chunks=(70_001,), compression="gzip", shuffle=True)
            file.create_dataset("c", data=data, chunks=(1000,), dtype="i4")
            file.create_dataset("d", data.shape, "i4", fillvalue=7)
        self.succeed("copy", "a.h5", "-o", "out.h5", ranks=3)
        with self.file("out.h5") as file:
            for name, wanted in zip("abcd", (data, data, data, np.full(len(data), 7))):
                np.testing.assert_array_equal(file["result"][name], wanted)

    def test_missing_unfiltered_and_damaged_chunks(self):
        with self.file() as file:
            dataset = file.create_dataset("x", (8,), "<i4", chunks=(2,), compression="gzip", shuffle=True, fillvalue=-5)
            dataset[:2] = [1, 2]
            dataset.id.write_direct_chunk((4,), np.int32([3, 4]).tobytes(), filter_mask=3)
            dataset.id.write_direct_chunk((6,), zlib.compress(np.int32([5, 6]).tobytes()), filter_mask=1)
        self.expect("a.h5", rows_of(np.array([1, 2, -5, -5, 3, 4, 5, 6])))
        with self.file() as file:
            file["x"].id.write_direct_chunk((2,), zlib.compress(bytes(8))[:-1] + b"?")
        self.expect_error("a.h5", ["a.h5:/x", "damaged"], ranks=3)

    def test_unavailable_filter(self):
        with self.file() as file:
            file["x"] = [1, 2]
            options = {"chunks": (2,), "compression": 40001, "allow_unknown_filter": True}
            file.create_dataset("y", (2,), "i4", **options).id.write_direct_chunk((0,), bytes(8))
        self.expect("a.h5", [(1,), (2,)], "--columns", "x")
        self.expect_error("a.h5", ['"y"', "40001"])

    def test_compact_and_external(self):
        (self.folder / "d").mkdir()
        (self.folder / "d/raw").write_bytes(b"head" + np.int32([7, 8]).tobytes())
        with self.file("d/a.h5") as file:
            creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            creation.set_layout(h5py.h5d.COMPACT)
            low_level_dataset(file, "c", h5py.h5t.NATIVE_INT32, np.int32([1, 2]), creation)
            file.create_dataset("e", (2,), "i4", external=[("raw", 4, 8)])
        self.expect("d/a.h5", [(1, 7), (2, 8)], ranks=2)
        os.truncate(self.folder / "d/raw", 10)
        self.expect_error("d/a.h5", ["raw", "cut short"])

    def test_virtual(self):
        (self.folder / "d").mkdir()
        layout = h5py.VirtualLayout((6,), "i8")
        for part in range(2):
            self.table(f"d/s{part}.h5", {"x": np.arange(3) + 3 * part}, compression="gzip")
            layout[3 * part : 3 * part + 3] = h5py.VirtualSource(f"s{part}.h5", "/t/x", (3,))
        with self.file("d/v.h5") as file:
            file.create_virtual_dataset("x", layout)
            file["y"] = np.arange(6)
        self.expect("d/v.h5", rows_of(np.arange(6), np.arange(6)), ranks=3)
        self.assertIn("input", self.launch("copy", "d/v.h5", "-o", "d/s0.h5:/t", "--overwrite").stderr)
        (self.folder / "d/s1.h5").unlink()
        self.expect_error("d/v.h5", ["s1.h5", "missing"], ranks=2)
        self.expect("d/v.h5", rows_of(np.arange(6)), "--columns", "y")
