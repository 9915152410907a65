from typing import Any

def open_file(descriptor: int, /) -> tuple[Any, list[int]]:
    """A batch file, and the rows of each of its batches."""

def make_stream(schema_file: Any, batches: list[tuple[Any, int]], /) -> object:
    """The capsule of an Arrow stream over those batches of those files."""

def write_files(schema: int, batches: int, count: int, room: int, scratch: bytes, /) -> tuple[int, int]:
    """Takes two addresses. Gives the descriptors of the files in memory and in the scratch folder; -1 for none."""

def memory_file() -> int:
    """The descriptor of an empty file in memory."""
