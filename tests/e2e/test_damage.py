"""Damaged HDF5 files. test_slow_flipped_bits.py has the long sweep."""

import struct

from flipped_bits import ROWS, FlippedBits
from harness import write_virtual_strings


class Damage(FlippedBits):
    def bits_at(self, pattern, offsets):
        """Bits 0, 3 and 7 of the bytes at `offsets` from where `pattern` first stands."""
        start = (self.folder / "f.h5").read_bytes().index(pattern)
        return [8 * (start + offset) + bit for offset in offsets for bit in (0, 3, 7)]

    def test_each_layout(self):
        self.sweep(10)

    def test_the_sizes_in_a_heap_of_strings(self):
        sizes = (8, 9, 12, 16, 24, 25, 31)  # the collection's, and the index and size of its first object
        for layout in ("strings", "compound"):
            table = self.make(layout)
            self.assertGreater(self.flip_each(table, self.bits_at(b"GCOL", sizes), exact=True), len(sizes))

    def test_the_extent_of_one_column(self):
        for layout in ("contiguous", "deflated"):
            table = self.make(layout)
            bits = self.bits_at(struct.pack("<QQ", ROWS, ROWS), (1, 4, 7))
            self.assertEqual(self.flip_each(table, bits, exact=True), len(bits))

    def test_a_header_that_has_lost_its_extent(self):
        table = self.make("contiguous")
        bits = self.bits_at(struct.pack("<QQ", ROWS, ROWS), (-16, -15))  # the type of the message
        self.assertEqual(self.flip_each(table, bits, exact=True), len(bits))

    def test_an_index_that_has_lost_a_chunk(self):
        for layout in ("deflated", "chunked strings"):
            table = self.make(layout)
            bits = self.bits_at(b"TREE\1", (32, 33, 64, 65, 96, 97))  # the first rows of the three chunks
            self.assertGreater(self.flip_each(table, bits, exact=True), len(bits) // 2)

    def test_the_item_size_of_the_shuffle_filter(self):
        table = self.make("deflated")
        self.assertEqual(self.flip_each(table, self.bits_at(b"shuffle\0", (8, 9)), exact=True), 6)

    def test_a_crash_or_loop_inside_hdf5_is_one_message(self):
        for damaged, ranks in zip(write_virtual_strings(self.folder / "f.h5"), (2, None)):
            (self.folder / "f.h5").write_bytes(damaged)
            self.refuse("copy", "f.h5:/t", "-o", "out.h5", status=1, mentions="f.h5", ranks=ranks)
            if ranks:
                self.refuse("-n", ranks, "copy", "f.h5:/t", "-o", "out.h5", status=1, mentions="f.h5")
        self.assertEqual([file.name for file in self.folder.iterdir()], ["f.h5"])
