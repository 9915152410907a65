"""Real files from other programs, which are not ours to ship. RELMR_CORPUS names their folder.

Its cases.json lists commands, each with the result's `rows`, their `count`, or a word of the `error`.
"""

import json
import math
import os
import unittest
from pathlib import Path

from harness import RelmrTest

CORPUS = os.environ.get("RELMR_CORPUS")
FEATURE_LEVEL = 3  # cases with a higher "issue" use features that relmr does not have


def field_matches(field, expected):
    if isinstance(expected, float):
        return math.isclose(float(field), expected, rel_tol=1e-9)
    return field == ("" if expected is None else str(expected))


@unittest.skipUnless(CORPUS, "RELMR_CORPUS is not set")
class Corpus(RelmrTest):
    def check(self, case, ranks):
        if "error" in case:
            self.refuse(*case["args"], "-o", "-", status=1, mentions=case["error"], ranks=ranks, cwd=CORPUS)
            return
        rows = self.csv_result(*case["args"], ranks=ranks, cwd=CORPUS).rows
        self.assertEqual(len(rows), case["count"] if "count" in case else len(case["rows"]))
        for row, expected in zip(rows, case.get("rows", [])):
            self.assertTrue(len(row) == len(expected) and all(map(field_matches, row, expected)), (row, expected))

    def test_cases(self):
        cases = [case for case in json.loads(Path(CORPUS, "cases.json").read_text()) if case["issue"] <= FEATURE_LEVEL]
        self.assertTrue(cases)
        for case in cases:
            for ranks in (1, 3):
                with self.subTest(case["name"], ranks=ranks):
                    self.check(case, ranks)
