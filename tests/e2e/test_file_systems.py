"""What relmr does on file systems that cache pages, or lack locks or links; and who may read what it writes."""

import errno
import os
import struct
import unittest
from collections import defaultdict

import h5py
from harness import ON_MOCK, RelmrTest, drop_privileges, read_csv, read_result

BLOCK_BYTES = 1 << 16
ACL = "system.posix_acl_access"
OTHER_ID = 4321


def acl(*entries):
    """Each entry is (tag, rights, id): the owner 1, a user 2, the group 4, the mask 16, the others 32."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


READER_ACL = acl((1, 6, -1), (2, 4, OTHER_ID), (4, 0, -1), (16, 4, -1), (32, 0, -1))


class MockTest(RelmrTest):
    def writes(self, *args, **options):
        """Runs relmr, and returns its writes to drafts as (process, offset, size, mode)."""
        log = self.folder / "writes.log"
        log.unlink(missing_ok=True)
        self.succeed(*args, program=ON_MOCK, env={"MOCK_WRITE_LOG": str(log)}, **options)
        return [(*map(int, words[:3]), int(words[3], 8)) for words in map(str.split, log.read_text().splitlines())]


class OneWriterForEachBlock(MockTest):
    def check(self, query, expected, ranks, *options):
        for name, more in (("out.h5", ()), ("packed.h5", ("--compress", "gzip:1")), ("out.csv", ())):
            with self.subTest(query, output=name, ranks=ranks):
                output = self.folder / name
                writes = self.writes("sql", query, "-o", name, "--overwrite", *options, *more, ranks=ranks)
                writers, end = defaultdict(set), 0
                for process, offset, size, _ in sorted(writes, key=lambda write: write[1]):
                    self.assertEqual(offset, end, "each byte is written once, so the log has missed none")
                    end += size
                    for block in range(offset // BLOCK_BYTES, (end - 1) // BLOCK_BYTES + 1):
                        writers[block].add(process)
                self.assertEqual(end, output.stat().st_size)
                self.assertEqual({len(processes) for processes in writers.values()}, {1})
                self.assertEqual(len(set().union(*writers.values())) > 1, len(writers) > 1)
                if name.endswith(".h5"):
                    self.assertTrue(read_result(output).rows == expected)
                else:
                    texts = [tuple("" if value is None else str(value) for value in row) for row in expected]
                    self.assertTrue(read_csv(output.read_text()).rows == texts)

    def test_numbers_masks_and_strings(self):
        query = "SELECT i, (i % 100)::TINYINT, nullif(i, 70000), 'n' || i FROM range({})"
        for rows, ranks in ((100_003, 2), (100_003, 5), (3, 4), (0, 2)):
            expected = [(i, i % 100, None if i == 70_000 else i, f"n{i}") for i in range(rows)]
            self.check(query.format(rows), expected, ranks)

    def test_long_strings(self):
        sizes = [100_000 if i == 500 else i % 7 + 1 for i in range(1000)]
        query = "SELECT i, repeat('x', if(i = 500, 100000, i % 7 + 1)) FROM range(1000)"
        self.check(query, [(i, "x" * size) for i, size in enumerate(sizes)], 3)

    def test_many_short_columns_between_the_metadata(self):
        query = f"SELECT {', '.join(f'nullif(i + {n}, 200)' for n in range(150))}, 'n' || i FROM range(2000)"
        expected = [(*(None if i + n == 200 else i + n for n in range(150)), f"n{i}") for i in range(2000)]
        self.check(query, expected, 3, "--memory", "16M", "--set", "round_bytes=16K")


class Limitations(MockTest):
    def test_without_flock(self):
        self.table("far.h5", {"y": [3]})
        table = self.table("in.h5", {"x": [1]})
        with h5py.File(self.folder / "in.h5", "a") as file:
            file["t/y"] = h5py.ExternalLink("far.h5", "/t/y")
            layout = h5py.VirtualLayout((1,), "i8")
            layout[:] = h5py.VirtualSource("far.h5", "/t/y", (1,))
            file.create_virtual_dataset("t/z", layout)
        for error in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524):
            env = {"MOCK_FLOCK_ERRNO": str(error)}
            self.succeed("copy", table, "-o", "out.h5", "--overwrite", program=ON_MOCK, env=env, ranks=2)
            self.assert_rows(read_result(self.folder / "out.h5"), [(1, 3, 3)])

    def test_a_file_that_a_writer_holds_is_called_locked(self):
        self.succeed("sql", "SELECT 1 AS x", "-o", "held.h5")
        with h5py.File(self.folder / "link.h5", "w") as file:
            file["t/x"], file["t/y"] = h5py.ExternalLink("held.h5", "/result/x"), [1]
        with h5py.File(self.folder / "held.h5", "a"):
            for args in (("ls", "held.h5"), ("copy", "link.h5:/t", "-o", "-"), ("sql", "SELECT 2", "-o", "held.h5")):
                self.assertNotIn("damaged", self.refuse(*args, status=1, mentions=("held.h5", "locked")).stderr)

    def test_without_links_or_a_rename_that_keeps(self):
        options = {"program": ON_MOCK, "env": {"MOCK_PLAIN_RENAMES": "1"}}
        self.succeed("sql", "SELECT 5", "-o", "out.h5", "--stats", "s.json", ranks=2, **options)
        self.assert_rows(read_result(self.folder / "out.h5"), [(5,)])
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.h5", "s.json"])


class Permissions(MockTest):
    OUTPUTS = ("out.h5", "out.csv", "stats.json")

    def replace(self, prepare, **options):
        """Writes the outputs, calls `prepare` for each, and writes them again."""
        job = ("sql", "COPY (SELECT 1) TO 'out.h5'; COPY (SELECT 1) TO 'out.csv'", "--stats", "stats.json")
        self.succeed(*job, "--overwrite")
        files = [self.folder / name for name in self.OUTPUTS]
        for file in files:
            prepare(file)
        self.assertEqual({write[3] for write in self.writes(*job, "--overwrite", **options)}, {0o600})
        return files

    def set_acl(self, file, attribute=ACL):
        try:
            os.setxattr(file, attribute, READER_ACL)
        except OSError:
            self.skipTest("the file system has no ACLs")

    def test_a_draft_is_private_until_it_takes_the_mode(self):
        for mode in (0o600, 0o444, 0o664):
            for file in self.replace(lambda file, mode=mode: file.chmod(mode), ranks=2):
                self.assertEqual(file.stat().st_mode & 0o777, mode)

    def test_an_acl_carries_over(self):
        for file in self.replace(self.set_acl):
            self.assertEqual(os.getxattr(file, ACL), READER_ACL)

    def test_the_acl_of_the_folder_is_not_added(self):
        def prepare(file):
            file.chmod(0o640)
            self.set_acl(self.folder, "system.posix_acl_default")

        for file in self.replace(prepare):
            self.assertEqual((ACL in os.listxattr(file), file.stat().st_mode & 0o777), (False, 0o640))

    @unittest.skipUnless(os.geteuid() == 0, "needs root")
    def test_the_group_carries_over_or_its_rights_go(self):
        def prepare(file):
            os.chown(file, 0, OTHER_ID)
            file.chmod(0o640)

        for options, expected in (({}, (OTHER_ID, 0o640)), ({"preexec_fn": drop_privileges}, (os.getegid(), 0o600))):
            for file in self.replace(prepare, **options):
                self.assertEqual((file.stat().st_gid, file.stat().st_mode & 0o777), expected)
