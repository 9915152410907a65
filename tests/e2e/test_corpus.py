"""Real files from other programs, which are not ours to ship. RELMR_CORPUS names their folder.

Its cases.json lists commands, each with the result's `rows`, their `count`, or a word of the `error`. Those of
wanted.json each have a `topic`, and one with both a result and an `error` accepts either.
"""

import json
import math
import os
import unittest
from pathlib import Path

from harness import RelmrTest

CORPUS = os.environ.get("RELMR_CORPUS")
TOPICS_BUILT = {"values", "analysis", "nearness", "tables"}


def field_matches(field, expected):
    if isinstance(expected, float):
        return math.isclose(float(field), expected, rel_tol=1e-9)
    return field == ("" if expected is None else str(expected))


@unittest.skipUnless(CORPUS, "RELMR_CORPUS is not set")
class Corpus(RelmrTest):
    def check(self, case, ranks):
        has_result = "rows" in case or "count" in case
        if "error" in case and (not has_result or self.launch(*case["args"], cwd=CORPUS).status):
            self.refuse(*case["args"], "-o", "-", status=1, mentions=case["error"], ranks=ranks, cwd=CORPUS)
            return
        rows = self.csv_result(*case["args"], ranks=ranks, cwd=CORPUS).rows
        self.assertEqual(len(rows), case["count"] if "count" in case else len(case["rows"]))
        for row, expected in zip(rows, case.get("rows", [])):
            self.assertTrue(len(row) == len(expected) and all(map(field_matches, row, expected)), (row, expected))

    def test_cases(self):
        cases = json.loads(Path(CORPUS, "cases.json").read_text())
        wanted = [case for case in json.loads(Path(CORPUS, "wanted.json").read_text()) if case["topic"] in TOPICS_BUILT]
        self.assertTrue(cases and wanted)
        has_classic = "classic netCDF" in self.succeed("--version").stdout  # PnetCDF may be built for another MPI
        for case in cases + [case for case in wanted if has_classic or "classic netCDF" not in case["name"]]:
            for ranks in (1, 3):
                with self.subTest(case["name"], ranks=ranks):
                    self.check(case, ranks)

    def test_csv_spectrum(self):
        files = sorted(Path(CORPUS, "csv-spectrum", "csvs").iterdir())
        self.assertTrue(files)
        for file in files:
            expected = json.loads((file.parents[1] / "json" / file.name).with_suffix(".json").read_text())
            for ranks, settings in ((1, []), (3, []), (3, ["--set", "text_bytes=5"])):
                with self.subTest(file.name, ranks=ranks):
                    table = self.csv_result("copy", file, *settings, ranks=ranks)
                    self.assertEqual([dict(zip(table.names, row)) for row in table.rows], expected)
