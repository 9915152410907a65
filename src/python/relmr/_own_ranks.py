"""Runs a call on ranks of its own, which are other processes and end with the call."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
from pathlib import Path

from relmr import _batches
from relmr._arrow import Batches
from relmr._errors import FAILED, Error
from relmr._messages import PATIENCE_SECONDS, Outcome, collect, discard, open_channel

# The copies of the caller's tables stay in memory up to this size, and then go to the scratch folder.
MOST_BYTES_IN_MEMORY = 256 << 20


def _copy_tables(
    tables: dict[bytes, Batches], scratch: str, stack: contextlib.ExitStack
) -> tuple[list[bytes], list[int]]:
    words, descriptors, room = [], [], MOST_BYTES_IN_MEMORY
    for name, each in tables.items():
        addresses = ctypes.addressof(each.schema), ctypes.addressof(each.arrays)
        try:
            files = _batches.write_files(*addresses, each.count, room, os.fsencode(scratch))
        except OSError as error:
            raise Error(str(error), FAILED) from None
        for file in filter((-1).__ne__, files):
            stack.callback(os.close, file)
            descriptors.append(file)
        room -= 0 if files[0] < 0 else os.fstat(files[0]).st_size
        words += [name, *(b"%d" % file for file in files)]
    return words, descriptors


def _explain(status: int, said: str) -> str:
    if "relmr: error: " in said:
        return said.split("relmr: error: ")[1].splitlines()[0]
    if status == -signal.SIGKILL:
        return "a rank was killed, as happens when the machine runs out of memory; give memory= a smaller budget"
    cause = f"by the signal {signal.Signals(-status).name}" if status < 0 else f"with status {status}"
    return f"the ranks ended {cause}{': ' * bool(said)}{said.strip()}"


def _stop(worker: subprocess.Popen[bytes], channel: socket.socket) -> None:
    worker.send_signal(signal.SIGUSR1)
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            if discard(channel):
                channel.close()
                worker.wait(PATIENCE_SECONDS)
    finally:
        worker.terminate()
        worker.wait()


def run(ranks: int | str, words: list[bytes], tables: dict[bytes, Batches], scratch: str) -> Outcome:
    with contextlib.ExitStack() as stack:
        table_words, descriptors = _copy_tables(tables, scratch, stack)
        command, errors = (stack.enter_context(open(_batches.memory_file(), "r+b")) for _ in range(2))
        command.write(b"".join(word + b"\0" for word in words))
        command.flush()
        channel, far_end = (stack.enter_context(end) for end in open_channel())
        own = [far_end.fileno(), command.fileno()]
        # In a session of its own it hears no Ctrl-C, and is stopped in good order. MPI changes the C library's
        # environment when it starts in this process, and os.environ lacks those changes.
        worker = subprocess.Popen(
            [Path(_batches.__file__).with_name("relmr-worker"), str(ranks), *map(str, own), *table_words],
            pass_fds=own + descriptors,
            stdout=errors,
            stderr=errors,
            env=dict(os.environ),
            start_new_session=True,
        )
        try:
            far_end.close()
            outcome = collect(channel, lambda _: False)
            worker.wait()
        except BaseException:
            _stop(worker, channel)
            raise
        if worker.returncode or not outcome.ends:
            errors.seek(0)
            outcome.fail(_explain(worker.returncode, errors.read().decode(errors="replace")))
    return outcome
