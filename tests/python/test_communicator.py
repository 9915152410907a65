"""On a communicator of mpi4py, where each rank gives and gets its own slice."""

import os
import unittest
from importlib.util import find_spec

import relmr
from harness import ROOT
from support import PackageTest

HAS_OTHER_MPI = "mpi4py-of-another-mpi" in os.environ.get("RELMR_TEST_NEEDS", "").split()

START = """
        import numpy as np, relmr
        from mpi4py import MPI
        world = MPI.COMM_WORLD

        def whole(values):
            return [value for part in world.allgather(values.tolist()) for value in part]

        def refusal(call):
            try:
                call()
            except relmr.Error as error:
                assert len(set(world.allgather(str(error)))) == 1
                return str(error)
"""


@unittest.skipUnless(
    not HAS_OTHER_MPI and (find_spec("mpi4py") or "mpi4py" in os.environ.get("RELMR_TEST_NEEDS", "")),
    "no mpi4py on this MPI",
)
class Communicator(PackageTest):
    def test_slices_in_and_out(self):
        for ranks, level in ((3, "multiple"), (2, "single"), (None, "multiple")):
            self.script(
                f"""
        import mpi4py
        mpi4py.rc.thread_level = "{level}"{START}
        givers = max(world.size - 1, 1)
        ids = np.arange(1000 if world.rank < givers else 0)[world.rank :: givers]
        mine = {{"id": ids, "pos": np.stack([ids, -ids], 1), "name": ids.astype(str)}}
        with relmr.Context(world) as context:
            assert context.read(mine).to_numpy()["id"].tolist() == ids.tolist()
            query = "SELECT id, pos, name FROM p JOIN range(500) ON i = id ORDER BY id DESC"
            result = context.sql(query, tables={{"p": mine}})
            got = result.to_numpy()
            assert len(result) == len(got["id"]) and whole(got["pos"]) == [[i, -i] for i in range(499, -1, -1)]
            assert whole(context.sql("SELECT sum(id) AS s FROM r", tables={{"r": result}}).to_numpy()["s"]) == [124750]
            assert "optical" in context.ls("{ROOT}/data/sky.h5")
        result.write("out.h5", overwrite=True)
        assert "closed" in refusal(lambda: context.sql("SELECT 1"))
        """,
                ranks=ranks,
            )
            self.assertEqual(relmr.read("out.h5").to_numpy()["name"].tolist(), [str(i) for i in range(499, -1, -1)])

    def test_a_failure_on_one_rank_is_raised_on_all(self):
        self.script(
            START
            + """
        context = relmr.Context()
        last = world.rank == world.size - 1
        for mention, usual, odd in (
            ("on rank 2, the table 't' is a int", {"a": [1]}, 5),
            ("ranks differ on the name", {"a": [1]}, {"a": [0.5]}),
            ("of the column 'a'", {"a": np.ones((1, 2, 3))}, {"a": np.ones((1, 3, 2))}),
            ("999", {"a": [1]}, {"a": [999]}),
        ):
            tables = {"t": odd if last else usual}
            assert mention in refusal(lambda: context.sql("SELECT CAST(a AS TINYINT) FROM t", tables))
        assert "ranks differ on the query" in refusal(lambda: context.sql("SELECT $x", params={"x": world.rank}))
        assert "leave out ranks" in refusal(lambda: context.sql("SELECT 1", ranks=2))
        assert "intracommunicator" in refusal(lambda: relmr.Context(MPI.COMM_NULL))
        assert whole(context.sql("SELECT count(*) AS n FROM t", {"t": {"a": [1]}}).to_numpy()["n"]) == [3]
        """,
            ranks=3,
        )

    def test_slices_that_came_in_different_forms(self):
        self.script(
            START
            + """
        mine = {"x": np.array([1e6], "f4"), "s": np.array([None])}
        if world.rank == 0:
            mine = {"x": np.array([1], "f2"), "s": ["a"]}
        got = relmr.Context().sql("SELECT * FROM t ORDER BY x DESC", {"t": mine}).to_numpy()
        assert (whole(got["x"]), whole(got["s"])) == ([1e6, 1], [None, "a"])
        """,
            ranks=2,
        )

    def test_parts_of_the_world_and_lone_queries_run_side_by_side(self):
        self.script(
            START
            + """
        half = world.Split(world.rank % 2)
        got = relmr.Context(half).sql("SELECT sum(r) AS s FROM t", {"t": {"r": [world.rank]}}).to_numpy()["s"]
        assert sum(half.allgather(got.tolist()), []) == [[2], [4]][world.rank % 2]
        if world.rank == 1:
            assert len(relmr.sql("SELECT 1")) == len(relmr.sql("SELECT 1", ranks=2)) == 1
        context = relmr.Context(half)
        MPI.Finalize()
        try:
            context.sql("SELECT 1")
        except relmr.Error as error:
            assert "has ended" in str(error) and len(relmr.sql("SELECT 1")) == 1
        else:
            raise AssertionError
        """,
            ranks=4,
        )

    def test_tasks_that_mpi_has_not_joined_are_refused(self):
        printed = self.script(
            START
            + """
        print(refusal(lambda: relmr.Context().sql("SELECT 1")))
        """,
            env={"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "1"},
        )
        self.assertIn("4 tasks were started", printed)

    def test_mpi4py_may_come_before_or_after_a_query(self):
        for first in ("from mpi4py import MPI", "import relmr; relmr.sql('SELECT 1')"):
            self.script(f"""
            {first}
            import relmr
            from mpi4py import MPI
            for result in (relmr.sql("SELECT 1"), relmr.sql("SELECT 1", ranks=2), relmr.Context().sql("SELECT 1")):
                assert len(result) == 1
            """)


@unittest.skipUnless(HAS_OTHER_MPI, "no mpi4py on another MPI")
class OtherMpi(PackageTest):
    def test_queries_work_and_a_context_says_why_not(self):
        for first in ("from mpi4py import MPI", "import relmr; relmr.sql('SELECT 1')"):
            printed = self.script(f"""
            {first}
            import relmr
            from mpi4py import MPI
            for ranks in (None, 2):
                assert len(relmr.read("{ROOT}/data/sky.h5:/optical", ranks=ranks)) == 200
            try:
                relmr.Context(MPI.COMM_WORLD)
            except relmr.Error as error:
                print(error)
            """)
            self.assertIn("another MPI", printed)
