"""What the ranks send, wherever they run. src/python/request.h describes it."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from relmr import _batches
from relmr._display import Progress
from relmr._errors import FAILED

HEADER = struct.Struct("ii")
LARGEST_PACKET = 8192
LONGEST_WAIT_MILLISECONDS = 100

# For ranks to stop in good order, after which they are left behind or ended.
PATIENCE_SECONDS = 3


class Kind(IntEnum):
    WARNING = 0
    PROGRESS = 1
    BATCHES = 2
    PRINTED = 3
    END = 4


@dataclass
class Outcome:
    status: int = 0
    error: str = ""
    ends: int = 0  # ranks that have said how they ended
    warnings: list[str] = field(default_factory=list)
    files: dict[int, list[tuple[Any, list[int]]]] = field(default_factory=dict)  # by rank
    printed: str | None = None

    def fail(self, error: str, status: int = FAILED) -> None:
        if not self.status:
            self.status, self.error = status, error


def open_channel() -> tuple[socket.socket, socket.socket]:
    """Our end, and that of the ranks. Both block, whatever default timeout the program has set."""
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    ours.settimeout(None)
    theirs.settimeout(None)
    return ours, theirs


def _take_file(kind: Kind, rank: int, descriptors: list[int], outcome: Outcome) -> None:
    if not descriptors:
        outcome.fail("cannot take the result, as this process has too many open files")
    elif kind == Kind.BATCHES:
        outcome.files.setdefault(rank, []).append(_batches.open_file(descriptors[0]))
    else:
        with open(descriptors[0], "rb", closefd=False) as file:
            file.seek(0)
            outcome.printed = file.read().decode(errors="replace")


def _receive(channel: socket.socket, outcome: Outcome, progress: Progress) -> bool:
    """False once all ranks have hung up."""
    packet, descriptors, _, _ = socket.recv_fds(channel, LARGEST_PACKET, 1)
    if not packet:
        return False
    try:
        kind, number = HEADER.unpack_from(packet)
        text = packet[HEADER.size :].decode(errors="replace")
        if kind == Kind.WARNING:
            outcome.warnings.append(text)
        elif kind == Kind.PROGRESS:
            progress.show(text)
        elif kind == Kind.END:
            outcome.ends += 1
            outcome.fail(text, number)
        else:
            _take_file(Kind(kind), number, descriptors, outcome)
    except OSError as error:
        outcome.fail(f"cannot take the result: {error}")
    finally:
        for descriptor in descriptors:
            os.close(descriptor)
    return True


def _is_ready(channel: socket.socket) -> bool:
    """Never waits long: Polars, for one, makes the kernel go on with a call that Ctrl-C has interrupted."""
    poll = select.poll()
    poll.register(channel, select.POLLIN)
    return bool(poll.poll(LONGEST_WAIT_MILLISECONDS))


def collect(channel: socket.socket, is_over: Callable[[Outcome], bool]) -> Outcome:
    outcome = Outcome()
    with contextlib.closing(Progress()) as progress:
        while not is_over(outcome) and (not _is_ready(channel) or _receive(channel, outcome, progress)):
            pass
    return outcome


def discard(channel: socket.socket) -> bool:
    """After a request to stop. Whether a rank has ended in time, or all have hung up."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if _is_ready(channel):
            packet = channel.recv(LARGEST_PACKET)
            if not packet or HEADER.unpack_from(packet)[0] == Kind.END:
                return True
    return False
