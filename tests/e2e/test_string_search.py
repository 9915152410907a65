"""The quick paths for a constant pattern or string, at lengths on both sides of their limits."""

from fnmatch import fnmatchcase

import numpy as np
from sql_harness import SqlTest


class StringSearch(SqlTest):
    def test_like_and_equality_agree_with_python(self):
        rng = np.random.default_rng(2)
        texts = ["".join(rng.choice(list("abé"), size)) for size in [*rng.integers(0, 40, 300), 300, 400]]
        patterns = ["".join(rng.choice(list("aab%é"), size)) for size in rng.integers(0, 12, 60)]
        patterns += [f"%{text[3:9]}%{text[-12:-4]}%" for text in texts[-20:]] + ["%a" * 20, "%a" * 15, "%", "%%"]
        constants = texts[:40]
        items = [f"s LIKE '{pattern}'" for pattern in patterns] + [f"s <> '{text}'" for text in constants]
        table = self.table("t.h5", {"s": texts})
        [(_, found)] = self.answers([f"SELECT {', '.join(items)} FROM '{table}' ORDER BY rowid"])
        self.assertEqual(len(found.rows), len(texts))
        for text, row in zip(texts, found.rows):
            wanted = [fnmatchcase(text, pattern.replace("%", "*")) for pattern in patterns]
            self.assertEqual(list(row), wanted + [text != constant for constant in constants], text)
