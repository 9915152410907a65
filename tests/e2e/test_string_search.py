"""The quick paths for padded strings and for a constant pattern or string, on both sides of their limits."""

from fnmatch import fnmatchcase

import numpy as np
from sql_harness import SqlTest


class StringSearch(SqlTest):
    def test_like_and_equality_agree_with_python(self):
        rng = np.random.default_rng(2)

        def words(letters, sizes):
            return ["".join(rng.choice(list(letters), size)) for size in sizes]

        texts = words("abA", [*range(40), 256, 257]) + words("abAÉ", [*rng.integers(0, 40, 200), 300, 400])
        patterns = words("aabAé%%_", rng.integers(0, 10, 80)) + ["%a" * 20, "%a" * 15, "%a%" * 8, "%", "%%"]
        patterns += [f"%{text[3:9]}%{text[-12:-4]}%" for text in texts[30:50]]
        constants = texts[:40] + [text[:-1] + "b" for text in texts[1:40]]
        items = [f"s {verb} '{pattern}'" for pattern in patterns for verb in ("LIKE", "ILIKE")]
        items += [f"s <> '{text}'" for text in constants]
        table = self.table("t.h5", {"s": texts})
        [(_, found)] = self.answers([f"SELECT {', '.join(items)} FROM '{table}' ORDER BY rowid"])
        self.assertEqual(len(found.rows), len(texts))
        globs = [pattern.translate(str.maketrans("%_", "*?")) for pattern in patterns]
        for text, row in zip(texts, found.rows):
            wanted = [fnmatchcase(fold(text), fold(glob)) for glob in globs for fold in (str, str.lower)]
            self.assertEqual(list(row), wanted + [text != constant for constant in constants], text)

    def test_padding_is_cut_at_every_width(self):
        widths = [*range(1, 18), 33, 127, 128, 129]
        texts = [b"\0" * (size // 2) + b"\x01" * (size - size // 2) for size in range(130)]
        columns = {f"w{width}": np.array([text[-width:] for text in texts], f"S{width}") for width in widths}
        items = ", ".join(f"length({name})" for name in columns)
        [(_, found)] = self.answers([f"SELECT {items} FROM '{self.table('t.h5', columns)}' ORDER BY rowid"])
        self.assertEqual(found.rows, [tuple(min(len(text), width) for width in widths) for text in texts])
