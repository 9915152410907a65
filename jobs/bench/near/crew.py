"""The threads of a peer that is written by hand. NumPy and SciPy release Python's lock in their loops."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from tables import Table

BLOCK_ROWS = 1 << 16  # rows whose intermediate arrays stay in cache


class Crew(ThreadPoolExecutor):
    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self.threads = threads

    def in_blocks(self, work: Callable[[slice], Table], rows: int, step: int = BLOCK_ROWS) -> list[Table]:
        return list(self.map(work, (slice(start, start + step) for start in range(0, rows, step))))

    def in_shares(self, work: Callable[[slice], Table], rows: int) -> list[Table]:
        """One block for each thread."""
        return self.in_blocks(work, rows, -(-rows // self.threads))


Job = Callable[..., list[Table]]  # takes a Crew, then the tables by name, and gives the result in pieces
