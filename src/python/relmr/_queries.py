"""The functions that users call."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, Union

from relmr import _in_process
from relmr._calls import Call, Ranks, Runner, on_communicator, on_this_machine
from relmr._display import printable
from relmr._errors import Error, require
from relmr._messages import Outcome
from relmr._result import Result

Path = Union[str, "os.PathLike[str]"]


class Listing(str):
    """The text of `relmr ls`, which shows as it is."""

    def __repr__(self) -> str:
        return self.rstrip("\n")


def _result(call: Call, runner: Runner) -> Result:
    outcome = runner(call)
    if outcome.printed is not None and (outcome.files or call.options.get("output") == "-"):
        print(outcome.printed, end="")
    return Result._of(outcome, runner)


def sql(
    query: Path,
    tables: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    ranks: Ranks = None,
    **options: Any,
) -> Result:
    """Runs a query, or a job that has at most one query outside COPY. A Path is a file that holds it.

    Each of `tables` is a TABLE string or path, a dict of arrays, a structured array, an earlier result, an astropy
    table, or anything with `__arrow_c_stream__`, such as a pandas or Polars frame. `params` are the values of $name.
    It runs in this process, or on `ranks` of this machine; "auto" is one for each core. `options` are the command's,
    such as `memory="2G"`, `null={"mass": -99}` or `output="out.h5"`.
    """
    return _result(Call("sql", query, options, ranks, tables, params), on_this_machine)


def read(table: Any, ranks: Ranks = None, **options: Any) -> Result:
    """All rows of a table, in order; or those that `columns=`, `where=` and `limit=` choose."""
    return _result(Call("copy", table, options, ranks), on_this_machine)


def ls(file: Path, ranks: Ranks = None, **options: Any) -> Listing:
    """The tables under FILE[:PATH], with their rows, columns and types."""
    return Listing(printable(on_this_machine(Call("ls", file, options, ranks)).printed or ""))


class Context:
    """Runs queries on a communicator of mpi4py, by default COMM_WORLD.

    Every rank makes each call, with the same query and its own slice of each table that is no file. It gets its own
    slice of the result, and the slices in rank order are the whole. A failure on any rank is raised on all.
    """

    def __init__(self, communicator: Any = None) -> None:
        self._mpi = require("mpi4py.MPI", "a Context")
        self._communicator = self._mpi.COMM_WORLD if communicator is None else communicator
        self._is_closed = False
        _in_process.check_communicator(self._mpi)
        self._check()

    def _check(self) -> None:
        if not isinstance(self._communicator, self._mpi.Intracomm) or self._communicator == self._mpi.COMM_NULL:
            raise Error(
                "a Context needs an intracommunicator of mpi4py that has not been freed, such as MPI.COMM_WORLD"
            )

    def _run(self, call: Call) -> Outcome:
        _in_process.check_communicator(self._mpi)
        self._check()
        if call.ranks is not None or "ranks" in call.options:
            raise Error("a Context runs on the ranks of its communicator; leave out ranks=")
        return on_communicator(self._mpi, self._communicator, call)

    def _if_open(self, call: Call) -> Call:
        if self._is_closed:
            raise Error("the Context is closed")
        return call

    def sql(
        self,
        query: Path,
        tables: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Result:
        """As `relmr.sql`."""
        return _result(self._if_open(Call("sql", query, options, None, tables, params)), self._run)

    def read(self, table: Any, **options: Any) -> Result:
        """As `relmr.read`."""
        return _result(self._if_open(Call("copy", table, options)), self._run)

    def ls(self, file: Path, **options: Any) -> Listing:
        """As `relmr.ls`. Every rank gets the text."""
        printed = self._run(self._if_open(Call("ls", file, options))).printed
        return Listing(printable(self._communicator.bcast(printed) or ""))

    def close(self) -> None:
        """Its results stay, and can still be written."""
        self._is_closed = True

    def __enter__(self) -> Context:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
