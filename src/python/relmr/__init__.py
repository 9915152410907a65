"""SQL on HDF5 files, text files and arrays, in this process, on the cores of this machine, or across a cluster.

>>> import relmr
>>> relmr.sql("SELECT halo, count(*) AS n FROM p GROUP BY halo", tables={"p": "snap.*.h5:/PartType1"}, ranks=8)
"""

from relmr._errors import Error, QueryWarning
from relmr._queries import Context, Listing, ls, read, sql
from relmr._result import Result

__all__ = ["Context", "Error", "Listing", "QueryWarning", "Result", "ls", "read", "sql"]

for _public in (Context, Error, Listing, QueryWarning, Result):
    _public.__module__ = __name__


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module 'relmr' has no attribute '{name}'")
    from importlib.metadata import version  # slow to import

    return version("relmr")
