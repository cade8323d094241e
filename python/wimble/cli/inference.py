"""Tells which numbers a double would round."""

from __future__ import annotations

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

# A double keeps 15 digits, so with fewer than these before the point it keeps two after it.
LONG_DIGITS = 14


def may_be_rounded(column: pa.Array) -> bool:
    """Whether it holds, at any depth, a double that is large enough for `is_rounded`."""
    if column.type.num_fields:
        children = column.flatten() if pa.types.is_struct(column.type) else [column.flatten()]
        return any(map(may_be_rounded, children))
    if column.type != pa.float64():
        return False
    return bool((pc.max(pc.abs(column)).as_py() or 0) >= 10 ** (LONG_DIGITS - 1))


def is_rounded(number: str) -> bool:
    """Whether it is long, has no exponent, and has digits that a double would not give back."""
    whole, _, fraction = number.strip().lstrip("+-").partition(".")
    if len(whole) < LONG_DIGITS or not (whole + fraction).isdecimal():
        return False
    exact, double = Decimal(number), float(number)
    if fraction and Decimal(repr(double)) == exact:
        return False
    return Decimal(f"{double:.{len(fraction)}f}") != exact
