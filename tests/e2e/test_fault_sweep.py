"""The one sweep that is quick enough to run under the sanitizers. test_slow_fault_sweep.py has the rest."""

from fault_sweep import FaultSweep


class Sweep(FaultSweep):
    def test_a_job_that_spills_as_it_joins_groups_and_sorts(self):
        query = "SELECT w, count(*) AS n, max(s) AS s FROM a JOIN b ON a.k = b.k GROUP BY w ORDER BY w"
        self.sweep(query, "spill=always", "join=hash", "skew=always", "sieve=always", "overlap=on", ranks=[0])
