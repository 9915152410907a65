"""Python's and NumPy's single values as arrays that hold them exactly."""

from __future__ import annotations

import datetime
import decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relmr._arrow import TIME_UNITS

# By name, so that pandas need not be imported.
MISSING = {"NoneType", "NAType", "NaTType", "MaskedConstant"}


class UnreadableError(Exception):
    """Why relmr has no type for a column. It matters only to a query that needs that column."""


def is_missing(value: object) -> bool:
    return type(value).__name__ in MISSING


def _exactly(values: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """NumPy lets times overflow."""
    try:
        converted = values.astype(dtype, copy=False)
        if converted is values or ((converted.astype(values.dtype) == values) | np.isnat(values)).all():
            return converted
    except OverflowError:
        pass
    raise UnreadableError(f"it holds values of {values.dtype} that have no equal in {np.dtype(dtype)}")


def exact_unit(values: NDArray[Any]) -> NDArray[Any]:
    """Times in a unit that relmr has."""
    kind, (unit, _) = values.dtype.kind, np.datetime_data(values.dtype)
    if unit in ("Y", "M") and kind == "m":
        unit = "M"
    elif unit in ("Y", "M", "W", "D") and kind == "M":
        unit = "D"
    elif unit not in TIME_UNITS.values():
        unit = "ns" if unit in ("ps", "fs", "as") else "s"
    return _exactly(values, f"{kind}8[{unit}]")


def _time_of(value: Any) -> Any:
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return value
    if hasattr(value, "asm8"):  # pandas' own have nanoseconds
        return value.asm8
    if isinstance(value, datetime.timedelta):
        microseconds = value // datetime.timedelta(microseconds=1)
        if abs(microseconds) >> 63:
            raise UnreadableError(f"it holds {value}, which is too long to count in microseconds")
        return np.timedelta64(microseconds, "us")
    if isinstance(value, datetime.datetime) and value.utcoffset() is not None:
        value = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    return np.datetime64(value)


def _times_of(values: list[Any]) -> NDArray[Any]:
    """In the finest unit among them."""
    times = list(map(_time_of, values))
    dtypes = {time.dtype for time in times}
    whole = np.empty(len(times), np.result_type(*dtypes))
    for dtype in dtypes:
        rows = [row for row, time in enumerate(times) if time.dtype == dtype]
        whole[rows] = _exactly(np.array([times[row] for row in rows], dtype), whole.dtype)
    return whole


def _floats_of(decimals: list[decimal.Decimal]) -> NDArray[Any]:
    floats = list(map(float, decimals))
    if any(value.is_finite() and decimal.Decimal(f"{real:.15g}") != value for value, real in zip(decimals, floats)):
        raise UnreadableError("it holds a decimal of more than 15 digits, which a float64 would round")
    return np.array(floats)


def _numbers_of(values: list[Any], types: set[type]) -> NDArray[Any]:
    """NumPy would round some mixtures of large integers to floats."""
    if all(issubclass(each, (bool, np.bool_)) for each in types):
        return np.array(values, bool)
    if len(types) == 1 and issubclass(next(iter(types)), np.generic):
        return np.array(values)
    integers = [int(value) for value in values if not isinstance(value, (float, np.floating))]
    if len(integers) < len(values):
        if any(abs(value) >= 1 << 1023 or float(value) != value for value in integers):
            raise UnreadableError("it holds floats beside integers that a float64 would round")
        return np.array(values, np.float64)
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= min(integers) and max(integers) <= np.iinfo(dtype).max:
            return np.array(integers, dtype)
    raise UnreadableError("its integers fit neither int64 nor uint64")


def scalars_of(values: list[Any]) -> NDArray[Any]:
    """Numbers, bools or times, of which there is at least one."""
    types = set(map(type, values))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(each, kinds) for each in types)

    if all_are(datetime.timedelta, np.timedelta64) or all_are(datetime.date, np.datetime64):
        return _times_of(values)
    if all_are(int, float, np.bool_, np.integer, np.floating) and np.timedelta64 not in types:  # which is an integer
        return _numbers_of(values, types)
    if all_are(decimal.Decimal):
        return _floats_of(values)
    if all(type(value).__name__ == "DateOffset" and set(value.kwds) == {"months"} for value in values):
        return np.array([value.n * value.months for value in values], "m8[M]")
    names = " and ".join(sorted(each.__name__ for each in types))
    raise UnreadableError(f"it holds objects of {names}, and a column holds numbers, bools, times, strings or lists")
