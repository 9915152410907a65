"""A call's arguments as the words of a command line, which the engine then checks as it does the command's."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from relmr._errors import Error
from relmr._scalars import UnreadableError, exact_unit, is_missing, scalars_of

# False gives these the option that is their opposite.
OPPOSITES = {"header": "no-header", "escape-formulas": "no-escape-formulas"}
# The command's options that have another form here. The engine takes the start of an option's name for it.
KEYWORDS = {
    "ranks": "ranks=",
    "tables": "tables= of sql()",
    "params": "params= of sql()",
    "define": "params= of sql()",
    "file": "a Path as the query",
    "help": "help(relmr)",
    "version": "relmr.__version__",
}
PATHS = ("output", "scratch", "stats")
UNIT_WORDS = {"M": "months", "s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


def path_word(path: str | bytes | os.PathLike[Any]) -> str:
    """No shell has seen it."""
    return os.path.expanduser(os.fsdecode(path))


def _value_word(value: Any) -> str:
    if isinstance(value, np.dtype) or (
        isinstance(value, type) and (value is str or issubclass(value, (int, float, np.generic)))
    ):
        return "string" if np.dtype(value).kind in "SUO" else np.dtype(value).name
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)


def _each_of(value: Any) -> list[Any]:
    is_one = (
        isinstance(value, (str, bytes, type)) or not isinstance(value, Iterable) or getattr(value, "shape", None) == ()
    )
    return [value] if is_one else list(value)


def option_words(options: Mapping[str, Any]) -> list[str]:
    words = []
    for keyword, value in options.items():
        name = keyword.replace("_", "-")
        for option, form in KEYWORDS.items():
            if option.startswith(name):
                raise Error(f"{keyword}= is no option here; use {form}")
        if value is None:
            continue
        if isinstance(value, (bool, np.bool_)):
            words += [f"--{name}"] if value else [f"--{OPPOSITES[name]}"] if name in OPPOSITES else []
        elif isinstance(value, Mapping):
            words += [f"--{name}={key}={_value_word(one)}" for key, each in value.items() for one in _each_of(each)]
        elif name == "columns" and not isinstance(value, str):
            words.append(
                "--columns=" + ",".join('"' + str(column).replace('"', '""') + '"' for column in _each_of(value))
            )
        else:
            texts = map(_value_word, _each_of(value))
            words += [f"--{name}={path_word(text) if name in PATHS else text}" for text in texts]
    return words


def _number_word(value: float) -> str:
    """With an exponent it is a float, and no decimal literal."""
    return repr(value) if "e" in repr(value) else f"{value!r}e0"


def _typed_value(value: Any) -> tuple[str, str]:
    """The type, which is empty for a plain number, and the value's text."""
    if isinstance(value, np.ndarray) and value.ndim == 0 and value is not np.ma.masked:
        value = value[()]
    if is_missing(value):
        return "null", ""
    if hasattr(value, "unit") and hasattr(value, "to_value"):
        raise UnreadableError("relmr converts no units; give the number, as by .to_value(unit)")
    if isinstance(value, os.PathLike):
        return "string", path_word(value)
    if isinstance(value, str):
        return (
            ("bytes", value.encode(errors="surrogateescape").hex()) if "\0" in value else ("string", str.__str__(value))
        )
    if isinstance(value, (bytes, bytearray)):
        return "bytes", value.hex()
    if isinstance(value, (int, np.integer)) and not isinstance(value, (bool, np.timedelta64)):
        return "", str(int(value))
    if isinstance(value, float) and math.isfinite(value):
        return "", _number_word(float(value))
    is_array = isinstance(value, (list, tuple, np.ndarray))
    given = [*value] if isinstance(value, (list, tuple, np.ndarray)) else [value]
    if not given or np.ma.is_masked(value):
        raise UnreadableError("an array needs at least one item, and no NULL")
    items = scalars_of(given)
    if items.dtype.kind in "biuf":
        name = "float32" if items.dtype == np.float16 else items.dtype.name
        return name + "[]" * is_array, ",".join(str(item).lower() for item in items.tolist())
    if is_array:
        raise UnreadableError("an array holds numbers or bools")
    time = exact_unit(items)[0]
    unit = np.datetime_data(time.dtype)[0]
    if np.isnat(time):
        return "null", ""
    if time.dtype.kind == "m":
        return "interval", f"{time.astype(np.int64)} {UNIT_WORDS[unit]}"
    return "date" if unit == "D" else "timestamp", str(time)


def parameter_word(name: str, value: Any) -> str:
    if not isinstance(name, str) or not name or set(name) & set(":=$"):
        raise Error(f"{name!r} cannot name a parameter; for $least, give params={{'least': ...}}")
    try:
        kind, text = _typed_value(value)
    except UnreadableError as error:
        raise Error(f"cannot use the parameter '{name}': {error}. Give many values as a table") from None
    return f"--define={name}{':' * bool(kind)}{kind}={text}"


def encode(words: list[str]) -> list[bytes]:
    if any("\0" in word for word in words):
        raise Error("a query, name or option holds a NUL; give such a string as a parameter")
    try:
        return [word.encode(errors="surrogateescape") for word in ["relmr", *words]]
    except UnicodeError as error:
        raise Error(f"a query, name or option is not valid text: {error}") from None
