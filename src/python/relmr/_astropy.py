"""Tables to and from astropy. Times go by their calendar fields, which both sides count alike across leap seconds."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from astropy.table import Column, MaskedColumn, Table
from astropy.time import Time, TimeDelta
from numpy.typing import NDArray

from relmr._arrow import Node
from relmr._errors import FAILED, Error
from relmr._numpy import array_node
from relmr._scalars import UnreadableError

# Keys of a field's metadata. The first marks NumPy's times in a plain column, and the second is an attribute.
PLAIN = "astropy:plain"
DESCRIPTION = "relmr:string:description"

DIGITS = {"D": 0, "s": 0, "ms": 3, "us": 6, "ns": 9}
NANOSECOND_DAYS = 106_000  # that an int64 can count, each way


def _unmasked(values: Any) -> NDArray[Any]:
    return np.asarray(getattr(values, "unmasked", values))


def _finest_unit(days: NDArray[Any]) -> str:
    most = np.abs(days).max(initial=0)
    if not most < 1000 * NANOSECOND_DAYS:
        raise UnreadableError("it holds times that are too large to count in microseconds; give them as numbers")
    return "ns" if most < NANOSECOND_DAYS else "us"


def _instants(time: Any) -> NDArray[Any]:
    fields = _unmasked(time.utc.ymdhms)
    fields = np.where(time.mask, np.array((2000, 1, 1, 0, 0, 0), fields.dtype), fields)
    months = ((fields["year"] - 1970) * 12 + fields["month"] - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (fields["day"] - 1).astype("m8[D]")
    if time.out_subfmt == "date" and not any(fields[name].any() for name in ("hour", "minute", "second")):
        return days
    unit = _finest_unit(days.view(np.int64))
    minutes = (fields["hour"] * 60 + fields["minute"]).astype("m8[m]")
    return days + minutes + np.rint(fields["second"] * 10 ** DIGITS[unit]).astype(f"m8[{unit}]")


def _intervals(delta: Any) -> NDArray[Any]:
    days, fraction = (np.where(delta.mask, 0, _unmasked(part)) for part in (delta.jd1, delta.jd2))
    unit = _finest_unit(days)
    return days.astype("m8[D]") + np.rint(fraction * 86400 * 10 ** DIGITS[unit]).astype(f"m8[{unit}]")


def _unit_text(unit: Any) -> str:
    """astropy prints six digits of a scale."""
    scale = float(getattr(unit, "scale", 1))
    return str(unit) if float(f"{scale:g}") == scale else f"{scale!r} {type(unit)(1, unit.bases, unit.powers)}"


def column_node(column: Any) -> Node:
    if isinstance(column, (Time, TimeDelta)):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*dubious year")
            node = array_node(_instants(column) if isinstance(column, Time) else _intervals(column), column.mask)
    elif isinstance(column, np.ndarray):
        values = _unmasked(column)
        node = array_node(values, np.broadcast_to(column.mask, values.shape) if hasattr(column, "mask") else None)
        # astropy takes bytes for text.
        node.format = "U" if values.dtype.kind == "S" and node.format == "Z" else node.format
        if values.dtype.kind in "mM":
            node.metadata[PLAIN] = "true"
        if (unit := getattr(column, "unit", None)) is not None:
            node.metadata["unit"] = _unit_text(unit)
    else:
        raise UnreadableError(f"it is a {type(column).__name__}; give its parts as columns")
    if description := getattr(getattr(column, "info", None), "description", None):
        node.metadata[DESCRIPTION] = description
    return node


def _time(values: NDArray[Any]) -> Any:
    unit = np.datetime_data(values.dtype)[0]
    mask = np.isnat(values)
    values = np.where(mask, np.zeros((), values.dtype), values)
    second = np.timedelta64(1, "s")
    if values.dtype.kind == "m":
        days, rest = np.divmod(values, np.timedelta64(1, "D"))
        time = TimeDelta(days * 86400.0, rest / second, format="sec")
    else:
        dates, months = values.astype("M8[D]"), values.astype("M8[M]")
        minutes, rest = np.divmod(values - dates, np.timedelta64(1, "m"))
        years, month = np.divmod(months.view(np.int64), 12)
        fields = {"year": years + 1970, "month": month + 1, "day": (dates - months).astype(np.int64) + 1}
        fields |= {"hour": minutes // 60, "minute": minutes % 60, "second": rest / second}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*dubious year")
            time = Time(fields, format="ymdhms", scale="utc", precision=DIGITS[unit])
        time.format = "isot"
        time.out_subfmt = "date" if unit == "D" else "*"
    if mask.any():
        time[mask] = np.ma.masked
    return time


def to_table(arrays: dict[str, NDArray[Any]], metadata: list[dict[str, str]]) -> Any:
    columns = []
    for (name, values), pairs in zip(arrays.items(), metadata):
        if values.dtype.kind in "mM" and values.dtype != "m8[M]" and PLAIN not in pairs:
            try:
                columns.append(_time(np.asarray(values)))
            except ValueError as error:
                raise Error(f"astropy cannot hold the times of the column '{name}': {error}", FAILED) from error
        else:
            columns.append(
                (MaskedColumn if np.ma.isMaskedArray(values) else Column)(values, unit=pairs.get("unit"), copy=False)
            )
        columns[-1].info.description = pairs.get(DESCRIPTION)
    return Table(columns, names=list(arrays), copy=False)
