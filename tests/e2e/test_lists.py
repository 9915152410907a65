"""Columns of lists, as h5py and the programs on it write them."""

import h5py
import numpy as np
from harness import HOSTILE_SETTINGS, ROOT, read_result, set_options
from sql_harness import SqlTest
from table_files import write_sequences

ROWS = 5000
LISTS = [tuple(float(i + n) for n in range(i * 7 % 5)) for i in range(ROWS)]


class Lists(SqlTest):
    def setUp(self):
        super().setUp()
        self.table("a.h5", {"id": range(ROWS)})
        with h5py.File(self.folder / "a.h5", "a") as file:
            write_sequences(file["t"], "v", LISTS, "f8")
            write_sequences(file.create_group("z"), "v", LISTS, "i2", chunks=(64,), compression="gzip")

    def test_functions(self):
        functions = "len(v), v[1], v[-1], list_sum(v), list_max(v), list_contains(v, 8)"
        self.check_answers(
            {
                "SELECT * FROM 'a.h5:/t'": list(enumerate(LISTS)),
                "SELECT * FROM 'a.h5:/z'": [(items,) for items in LISTS],
                f"SELECT {functions} FROM 'a.h5:/t'": [
                    (len(v), v[1] if len(v) > 1 else None, *((v[-1], sum(v), max(v)) if v else [None] * 3), 8 in v)
                    for v in LISTS
                ],
                "SELECT id, unnest(v) FROM 'a.h5:/t' WHERE id % 3 = 1": [
                    (i, item) for i in range(1, ROWS, 3) for item in LISTS[i]
                ],
            },
            ordered=True,
        )

    def test_they_pass_through_joins_groups_and_sorts(self):
        expected = {
            "SELECT i, v FROM range(-2, 9000, 3) LEFT JOIN 'a.h5:/t' ON i = id": [
                (i, LISTS[i] if 0 <= i < ROWS else None) for i in range(-2, 9000, 3)
            ],
            "SELECT v, count(*) FROM 'a.h5:/t' WHERE id < 500 GROUP BY v": [
                (v, LISTS[:500].count(v)) for v in set(LISTS[:500])
            ],
            "SELECT v FROM 'a.h5:/t' ORDER BY id DESC LIMIT 3": [(v,) for v in LISTS[-3:]],
        }
        self.check_answers(expected)
        chosen = [setting for setting in HOSTILE_SETTINGS if setting.startswith(("spill", "early", "join=hash"))]
        self.check_answers(expected, *set_options(chosen), rank_counts=[2])

    def test_a_result_reads_back_with_its_nulls(self):
        query = "SELECT i, v FROM range(-1, 9) LEFT JOIN 'a.h5:/t' ON i = id ORDER BY i"
        self.succeed("sql", query, "--null", "v=4", "-o", "out.h5", ranks=3)
        expected = [(-1, None)] + [(i, tuple(None if x == 4 else x for x in LISTS[i])) for i in range(9)]
        self.assertEqual(read_result(self.folder / "out.h5").rows, expected)
        self.assertEqual(self.result("copy", "out.h5", ranks=2).rows, expected)
        self.assertEqual(
            self.csv_result("copy", "out.h5").rows[:4],
            [("-1", ""), ("0", "[]"), ("1", "[1.0, 2.0]"), ("2", "[2.0, 3.0, NULL, 5.0]")],
        )

    def test_a_stored_result_with_lists_still_opens(self):
        table = self.result("copy", ROOT / "tests" / "formats" / "result-2-lists.h5")
        self.assertEqual(table.rows, [(0, (1.5, None)), (1, ()), (2, None), (3, (4.0,))])

    def test_pieces_widen_their_items(self):
        self.assertEqual(self.result("copy", "a.h5:/[tz]", "--columns", "v").rows, [(v,) for v in LISTS * 2])

    def test_nwb_index_columns(self):
        with h5py.File(self.folder / "a.nwb", "w") as file:
            units = file.create_group("units")
            units.attrs.update({"neurodata_type": "Units", "colnames": ["spike_times"]})
            units["id"], units["spike_times"] = np.arange(ROWS), np.concatenate(LISTS)
            units["spike_times_index"] = np.cumsum([len(v) for v in LISTS]).astype("u2")
            units["spike_times_index"].attrs.update(
                {"neurodata_type": "VectorIndex", "target": units["spike_times"].ref}
            )
        self.check_answers({"SELECT id, spike_times FROM 'a.nwb:/units'": list(enumerate(LISTS))})
        with h5py.File(self.folder / "a.nwb", "a") as file:
            file["units/spike_times_index"][70] = 65000
        self.refuse("copy", "a.nwb:/units", "-o", "-", status=1, mentions="a.nwb")

    def test_arkouda_segarrays(self):
        with h5py.File(self.folder / "a_LOCALE0000", "w") as file:
            group = file.create_group("v")
            group["values"], group["segments"] = np.concatenate(LISTS), np.cumsum([0, *map(len, LISTS)])[:-1]
            for place, kind in ((group, 3), (group["values"], 1), (group["segments"], 1)):
                place.attrs.update({"ObjType": kind, "file_version": np.float32(2), "arkouda_version": "v2024"})
        self.check_answers({"SELECT v FROM 'a_LOCALE0000'": [(v,) for v in LISTS]}, ordered=True)

    def test_what_lists_cannot_do_is_refused(self):
        for query in ("SELECT v + 1", "SELECT max(v)", "SELECT upper(v)", "SELECT v < v", "SELECT v = 'a' || id"):
            self.refuse("sql", f"{query} FROM 'a.h5:/t'", status=2, mentions="list")
        self.refuse("sql", "SELECT v FROM 'a.h5:/t' ORDER BY v", status=2, mentions="list")
