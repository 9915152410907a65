"""What relmr raises and warns of."""

import importlib
from typing import Any

FAILED = 1
USAGE = 2
NEEDS_MPI = 3
STOPPED = 75


class Error(Exception):
    """A failure, with the command's message. `status` is 2 for a wrong call or query, and 1 for data or resources."""

    def __init__(self, message: str, status: int = USAGE) -> None:
        super().__init__(message)
        self.status = status


class QueryWarning(UserWarning):
    """What the command would print as a warning."""


def require(module: str, user: str) -> Any:
    """A module that relmr does not depend on."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise Error(f"{user} needs {package}, which cannot be imported ({error}); install it", FAILED) from error
