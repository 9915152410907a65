"""Runs a call in this process, alone or on a communicator.

The engine is loaded at the first call, and starts no MPI. It works on a thread of its own, so that the caller's can
show progress and hear Ctrl-C.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from relmr import _batches
from relmr._arrow import Batches
from relmr._errors import FAILED, Error
from relmr._messages import Outcome, collect, discard, open_channel

STACK_BYTES = 8 << 20


class RequestTable(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("schema", c_void_p), ("batches", c_void_p), ("batch_count", c_size_t)]


class Request(ctypes.Structure):
    _fields_ = [
        ("words", POINTER(c_char_p)),
        ("word_count", c_int),
        ("socket", c_int),
        ("tables", POINTER(RequestTable)),
        ("table_count", c_size_t),
        ("stop", POINTER(c_int)),
    ]


def address_in(library: ctypes.CDLL, symbol: str) -> int | None:
    """The library's own, or that of one which it links."""
    return ctypes.cast(library[symbol], c_void_p).value if hasattr(library, symbol) else None


class Engine:
    def __init__(self) -> None:
        self.lock = threading.RLock()  # HDF5 is for one thread at a time
        self.obstacle = ""  # why it cannot be used in this process
        self.thread = threading.Thread()  # the last; one that waits for input may outlive Ctrl-C
        try:
            self.library = ctypes.CDLL(str(Path(_batches.__file__).with_name("librelmr-python.so")), os.RTLD_NOW)
        except OSError as error:
            self.obstacle = f"its library does not load beside those of this process: {error}"
            return
        self.library.relmr_python_run.restype = self.library.relmr_has_own_hdf5.restype = ctypes.c_bool
        everywhere = ctypes.CDLL(None)
        for symbol, name in (("MPI_Init", "MPI"), ("H5open", "HDF5")):
            if address_in(everywhere, symbol) not in (None, address_in(self.library, symbol)):
                self.obstacle = f"this process has loaded another {name} than relmr was built with"
        if not self.obstacle and not self.library.relmr_has_own_hdf5():
            self.obstacle = "this process has loaded another HDF5 than relmr was built with"

    @functools.cache  # noqa: B019  (there is one engine)
    def links_same(self, module: Any, symbol: str) -> bool:
        return address_in(ctypes.CDLL(module.__file__), symbol) == address_in(self.library, symbol)

    def h5py_lock(self) -> Any:
        """An h5py on the same HDF5 must not use it meanwhile."""
        objects = sys.modules.get("h5py._objects")
        return objects.phil if objects and self.links_same(objects, "H5open") else contextlib.nullcontext()


_loading = threading.Lock()
_engine: Engine | None = None


def engine() -> Engine:
    global _engine
    with _loading:
        _engine = _engine or Engine()
    return _engine


def _after_fork() -> None:
    global _loading
    _loading = threading.Lock()
    if _engine and not _engine.lock.acquire(blocking=False):
        _engine.obstacle, _engine.lock = "this process was forked during a query", threading.RLock()
    elif _engine:
        _engine.lock.release()


os.register_at_fork(after_in_child=_after_fork)


class Run:
    """Holds all that the engine reads, for as long as it runs."""

    def __init__(self, words: list[bytes], tables: dict[bytes, Batches], communicator: Any) -> None:
        self.tables = tables
        self.channel, self.far_end = open_channel()
        self.stop = c_int()
        described = [
            RequestTable(name, ctypes.addressof(each.schema), ctypes.addressof(each.arrays), each.count)
            for name, each in tables.items()
        ]
        self.request = Request(
            (c_char_p * (len(words) + 1))(*words),
            len(words),
            self.far_end.fileno(),
            (RequestTable * len(tables))(*described),
            len(tables),
            ctypes.pointer(self.stop),
        )
        self.handle = None if communicator is None else ctypes.byref(ctypes.c_int64(communicator.py2f()))

    def work(self) -> None:
        with self.far_end:
            is_sound = engine().library.relmr_python_run(ctypes.byref(self.request), self.handle)
        if not is_sound:
            engine().obstacle = "a damaged file has crashed a library in this process"

    def collect(self) -> Outcome:
        return collect(self.channel, lambda outcome: outcome.ends > 0)

    def run_on_thread(self) -> Outcome:
        thread = engine().thread = threading.Thread(target=self.work, name="relmr", daemon=True)
        try:
            usual = threading.stack_size(STACK_BYTES)
            try:
                thread.start()
            finally:
                threading.stack_size(usual)
            outcome = self.collect()
            thread.join()
            return outcome
        except BaseException:
            self.stop.value = 1
            if thread.is_alive() and discard(self.channel):
                thread.join()
            raise

    def run_here(self) -> Outcome:
        """For an MPI that allows no other thread to call it."""
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(self.collect)
            self.work()
            return outcome.result()


def run(words: list[bytes], tables: dict[bytes, Batches]) -> Outcome | None:
    """None if the engine cannot run in this process."""
    with engine().lock:
        if engine().obstacle or engine().thread.is_alive():
            return None
        started = Run(words, tables, None)
        with engine().h5py_lock(), started.channel:
            return started.run_on_thread()


def check_communicator(mpi: Any) -> None:
    if mpi.Is_finalized() or not mpi.Is_initialized():
        raise Error("a Context needs MPI to be running, and it has not been started, or has ended")
    if engine().obstacle:
        raise Error(f"a Context cannot run here, as {engine().obstacle}; relmr.sql(..., ranks=N) still can", FAILED)
    if not engine().links_same(mpi, "MPI_Init"):
        theirs = mpi.Get_library_version().splitlines()[0].split(",")[0].strip("\0")
        cause = f"mpi4py uses another MPI ({' '.join(theirs.split())}) than the one that `relmr --version` names"
        remedy = "with that MPI's mpicc on PATH, run `pip install --force-reinstall --no-binary mpi4py mpi4py`"
        raise Error(f"{cause}; {remedy}", FAILED)


def run_on(mpi: Any, communicator: Any, words: list[bytes], tables: dict[bytes, Batches]) -> Outcome:
    with engine().lock:
        if engine().thread.is_alive():
            raise Error("a query that was interrupted has not stopped yet", FAILED)
        started = Run(words, tables, communicator)
        with engine().h5py_lock(), started.channel:
            return started.run_on_thread() if mpi.Query_thread() >= mpi.THREAD_SERIALIZED else started.run_here()
