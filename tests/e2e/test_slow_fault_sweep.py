"""Fails every allocation, read and write in turn, on the first rank and on another."""

from fault_sweep import FaultSweep

JOIN = "SELECT v, s, w FROM a FULL JOIN b ON a.k = b.k"
STEP = "SELECT a.v % 5, a.s FROM r JOIN a ON a.k = r.n"
RECURSION = f"WITH RECURSIVE r(n, s) AS (SELECT k, w FROM b WHERE k < 5 UNION {STEP}) SELECT * FROM r"


class Sweep(FaultSweep):
    def test_join(self):
        self.sweep(JOIN, "skew=off")

    def test_join_whose_rounds_overlap(self):
        self.sweep(JOIN, "join=hash", "overlap=on", "round_bytes=4K", ranks=[2])

    def test_heavy_keys_that_spill(self):
        self.sweep(JOIN, "skew=always", "spill=always", "work_bytes=1K", ranks=[2])

    def test_joins_that_are_reordered_and_broadcast(self):
        self.sweep("SELECT a.v, c.w FROM a, b, b AS c WHERE a.k = b.k AND a.v = c.k AND b.w <> 'name 1'", ranks=[0])

    def test_recursion(self):
        self.sweep(RECURSION, ranks=[0])

    def test_recursion_that_spills(self):
        self.sweep(RECURSION, "spill=always", "work_bytes=1K", ranks=[2])

    def test_multiway_join_in_pieces(self):
        query = "SELECT a.v, b.w, c.s FROM a, b, a AS c WHERE a.k = b.k AND b.k = c.v AND c.s = a.s AND a.v <> c.v"
        self.sweep(query, "join=shares", "spill=always", "work_bytes=1K", ranks=[2])

    def test_sort_that_spills(self):
        self.sweep("SELECT * FROM a ORDER BY s DESC, v", "spill=always")

    def test_grouping_to_text(self):
        self.sweep("SELECT k, sum(v), min(s), count(DISTINCT s) FROM a GROUP BY k", suffix="csv")

    def test_set_operation_and_limit(self):
        self.sweep("SELECT v FROM a EXCEPT SELECT k FROM b ORDER BY v LIMIT 20", ranks=[2])
