"""One call of the engine: its tables made ready, the place where it runs chosen, and its failure raised."""

from __future__ import annotations

import hashlib
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Union

import numpy as np

from relmr import _in_process, _own_ranks
from relmr._arrow import Batches
from relmr._display import printable
from relmr._errors import FAILED, NEEDS_MPI, Error, QueryWarning
from relmr._messages import Outcome
from relmr._tables import batches_of
from relmr._words import encode, option_words, parameter_word, path_word

Ranks = Union[int, Literal["auto"], None]
Runner = Callable[["Call"], Outcome]

MOST_RANKS = 4096


@dataclass
class Call:
    verb: str
    operand: Any  # a query or a table
    options: Mapping[str, Any]
    ranks: Ranks = None
    tables: Mapping[str, Any] | None = None
    params: Mapping[str, Any] | None = None

    def prepare(self) -> tuple[list[bytes], dict[bytes, Batches]]:
        """The command line, and the tables that are not files."""
        if not all(given is None or isinstance(given, Mapping) for given in (self.tables, self.params)):
            raise Error("tables= and params= each take a dict, by name")
        words = [
            self.verb,
            *option_words(self.options),
            *(parameter_word(*pair) for pair in (self.params or {}).items()),
        ]
        held = {}
        for name, table in (self.tables or {}).items():
            if not isinstance(name, str) or not name or "=" in name:
                raise Error(f"{name!r} cannot name a table")
            is_stored = isinstance(table, (str, bytes, os.PathLike))
            words.append(f"--table={name}={path_word(table) if is_stored else name}")
            if not is_stored:
                held[encode([name])[1]] = batches_of(name, table)
        if self.verb == "sql" and not isinstance(self.operand, (str, os.PathLike)):
            raise Error(f"the query is a {type(self.operand).__name__}; give its text, or the Path of a file")
        if self.verb == "sql":
            words += ["--", self.operand] if isinstance(self.operand, str) else [f"--file={path_word(self.operand)}"]
        elif isinstance(self.operand, (str, bytes, os.PathLike)):
            words += ["--", path_word(self.operand)]
        else:
            words.append("result")
            held[b"result"] = batches_of("result", self.operand)
        return encode(words), held


def _conclude(outcome: Outcome) -> Outcome:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for warning in outcome.warnings:
        warnings.warn(printable(warning), QueryWarning, level)
    if outcome.status:
        raise Error(printable(outcome.error), outcome.status)
    return outcome


def on_this_machine(call: Call) -> Outcome:
    ranks = call.ranks
    is_count = isinstance(ranks, (int, np.integer)) and not isinstance(ranks, bool) and 1 <= ranks <= MOST_RANKS
    if not is_count and ranks not in (None, "auto"):
        raise Error(f"ranks= takes 'auto' or a count from 1 to {MOST_RANKS}, not {ranks!r}")
    words, tables = call.prepare()
    try:
        outcome = _in_process.run(words, tables) if ranks in (None, 1) else None
        resumes = any(word.startswith(b"--res") for word in words)
        if outcome and outcome.status == NEEDS_MPI and call.verb == "sql" and not resumes:
            words.insert(2, b"--overwrite")  # the job has checked all its outputs, and may have written some
        if not outcome or outcome.status == NEEDS_MPI:
            outcome = _own_ranks.run(ranks or 1, words, tables, path_word(call.options.get("scratch") or ""))
    except OSError as error:
        if error.errno is None:  # a TimeoutError from the caller's own alarm
            raise
        raise Error(f"cannot run the query: {error}", FAILED) from error
    return _conclude(outcome)


def on_communicator(mpi: Any, communicator: Any, call: Call) -> Outcome:
    """Every rank raises what any has met, since the others would wait for it."""
    failure = None
    try:
        words, tables = call.prepare()
    except Exception as error:
        failure, words, tables = error, [], {}
    shared = [word for word in [*words, *tables] if not word.startswith(b"--scratch=")]
    asked = hashlib.sha256(b"\0".join(sorted(shared))).digest()[:7]
    mine = (communicator.rank if failure else communicator.size, int.from_bytes(asked, "big"))
    least = np.array([mine[0], mine[1], -mine[1]], np.int64)
    communicator.Allreduce(mpi.IN_PLACE, least, mpi.MIN)
    if least[0] < communicator.size:
        message = communicator.bcast(failure and (str(failure) or repr(failure)), int(least[0]))
        raise Error(message if communicator.size == 1 else f"on rank {least[0]}, {message}") from failure
    if least[1] != -least[2]:
        raise Error("the ranks differ on the query, its parameters, its options or the names of its tables")
    return _conclude(_in_process.run_on(mpi, communicator, words, dict(sorted(tables.items()))))
