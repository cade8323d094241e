"""Translates a Polars predicate, in its JSON form, into a filter that keeps at least its rows.

Polars applies the predicate again, so whatever is not understood is simply left out.
Polars's order is total, with NaN above every number, so the opposite of `<` is exactly `>=`.
"""

from __future__ import annotations

import math
import operator
import struct
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

_COMPARE = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtEq": operator.le,
    "Gt": operator.gt,
    "GtEq": operator.ge,
}
_OPPOSITE = {"Eq": "NotEq", "NotEq": "Eq", "Lt": "GtEq", "LtEq": "Gt", "Gt": "LtEq", "GtEq": "Lt"}
_MIRRORED = {"Eq": "Eq", "NotEq": "NotEq", "Lt": "Gt", "LtEq": "GtEq", "Gt": "Lt", "GtEq": "LtEq"}
_TICKS_PER_SECOND = {
    "s": 1,
    "ms": 10**3,
    "us": 10**6,
    "ns": 10**9,
    "Milliseconds": 10**3,
    "Microseconds": 10**6,
    "Nanoseconds": 10**9,
}
# Far more than an integer or a decimal can lose on its way to a 64-bit float.
_FLOAT_ERROR = Fraction(1, 2**44)


class _Column(NamedTuple):
    path: tuple[str, ...]
    type: pa.DataType

    @property
    def field(self) -> pc.Expression:
        return pc.field(*self.path)


class Pushed(NamedTuple):
    filter: pc.Expression | None = None  # None if nothing can be ruled out.
    is_whole: bool = False  # Every test was translated, though perhaps loosely.


def weaker_filter(predicate: Any, schema: pa.Schema) -> Pushed:
    translator = _Translator(schema)
    found = translator.rows_where(predicate, True)
    return Pushed(found, found is not None and translator.is_whole)


class _Translator:
    def __init__(self, schema: pa.Schema) -> None:
        self._root = _Column((), pa.struct(list(schema)))
        self.is_whole = True

    def rows_where(self, node: Any, outcome: bool) -> pc.Expression | None:
        """A filter that keeps at least the rows for which `node` gives `outcome`."""
        match node:
            case {"BinaryExpr": {"op": "And" | "Or" as op, "left": left, "right": right}}:
                sides = self.rows_where(left, outcome), self.rows_where(right, outcome)
                self.is_whole &= all(side is not None for side in sides)
                return _both(*sides) if (op == "And") == outcome else _either(*sides)
            case {"BinaryExpr": {"op": op, "left": left, "right": right}} if op in _COMPARE:
                return self._comparison(left, op if outcome else _OPPOSITE[op], right)
            case {"Function": {"function": {"Boolean": "Not"}, "input": [operand]}}:
                return self.rows_where(operand, not outcome)
            case {
                "Function": {
                    "function": {"Boolean": {"IsBetween": {"closed": closed}}},
                    "input": [value, low, high],
                }
            }:
                above = _binary(value, "GtEq" if closed in ("Both", "Left") else "Gt", low)
                below = _binary(value, "LtEq" if closed in ("Both", "Right") else "Lt", high)
                return self.rows_where(_binary(above, "And", below), outcome)
        test = self._test(node)
        return test if outcome or test is None else ~test

    def _column(self, node: Any) -> _Column | None:
        match node:
            case {"Column": name}:
                parent: _Column | None = self._root
            case {
                "Function": {"function": {"StructExpr": {"FieldByName": name}}, "input": [outer]}
            }:
                parent = self._column(outer)
            case _:
                return None
        if parent is None or not pa.types.is_struct(parent.type):
            return None
        index = parent.type.get_field_index(name)
        return None if index < 0 else _Column((*parent.path, name), parent.type[index].type)

    def _test(self, node: Any) -> pc.Expression | None:
        """A filter that agrees with `node` wherever that is not null."""
        match node:
            case {"Function": {"function": function, "input": [operand, *rest]}} if (
                column := self._column(operand)
            ) is not None:
                return _call(function, column, [_literal(argument) for argument in rest])
        column = self._column(node)
        return column.field if column is not None and pa.types.is_boolean(column.type) else None

    def _comparison(self, left: Any, op: str, right: Any) -> pc.Expression | None:
        if _literal(left) is not None:
            left, op, right = right, _MIRRORED[op], left
        literal = _literal(right)
        match left, literal:
            case {"Cast": {"expr": inner, "dtype": {"Literal": "Float64"}}}, {"Float64": float(x)}:
                column = self._column(inner)
                return None if column is None else _compare_rounded(column, op, x)
        column = self._column(left)
        return None if column is None else _compare(column, op, literal)


def _binary(left: Any, op: str, right: Any) -> Any:
    return {"BinaryExpr": {"left": left, "op": op, "right": right}}


def _literal(node: Any) -> Any:
    match node:
        case {"Literal": {"Scalar": scalar}}:
            return scalar
    return None


def _both(left: pc.Expression | None, right: pc.Expression | None) -> pc.Expression | None:
    if left is None or right is None:
        return right if left is None else left
    return left & right


def _either(left: pc.Expression | None, right: pc.Expression | None) -> pc.Expression | None:
    return None if left is None or right is None else left | right


def _is_string(type_: pa.DataType) -> bool:
    return type_ in (pa.string(), pa.large_string(), pa.string_view())


def _is_category(type_: pa.DataType) -> bool:
    return pa.types.is_dictionary(type_) and _is_string(type_.value_type)


def _call(function: Any, column: _Column, arguments: list[Any]) -> pc.Expression | None:
    field, type_ = column.field, column.type
    match function, arguments:
        case {"Boolean": "IsNull"}, []:
            return field.is_null()
        case {"Boolean": "IsNotNull"}, []:
            return field.is_valid()
        case {"Boolean": "IsNan"}, [] if type_ in (pa.float32(), pa.float64()):
            return field.is_nan()
        case {"Boolean": {"IsIn": {"nulls_equal": False}}}, [{"List": list(ipc_stream)}]:
            return _is_in(column, pa.ipc.open_stream(bytes(ipc_stream)).read_all().column(0))
        case {"StringExpr": "StartsWith"}, [{"String": text}] if _is_string(type_):
            return pc.starts_with(field, text)
        case {"StringExpr": "EndsWith"}, [{"String": text}] if _is_string(type_):
            return pc.ends_with(field, text)
        case {"StringExpr": {"Contains": options}}, [{"String": text}] if _is_string(type_):
            is_literal = options.get("literal") is True or text.replace(" ", "").isalnum()
            return pc.match_substring(field, text) if is_literal else None
    return None


def _is_in(column: _Column, values: pa.ChunkedArray) -> pc.Expression | None:
    if _is_string(values.type) and (_is_string(column.type) or _is_category(column.type)):
        values = values.cast(pa.string())
    elif values.type != column.type or not (
        pa.types.is_integer(values.type) or pa.types.is_temporal(values.type)
    ):
        return None
    return column.field.isin(values.drop_null().combine_chunks())


def _compare(column: _Column, op: str, literal: Any) -> pc.Expression | None:
    type_ = column.type
    ticks: Fraction
    match literal:
        # Categories have an order of their own.
        case {"String": str(text)} if _is_string(type_) or (
            _is_category(type_) and op in ("Eq", "NotEq")
        ):
            return _COMPARE[op](column.field, pa.scalar(text))
        case {"Binary": list(data)} if type_ in (pa.binary(), pa.large_binary(), pa.binary_view()):
            return _COMPARE[op](column.field, pa.scalar(bytes(data)))
        case {"Boolean": bool(truth)} if pa.types.is_boolean(type_) and op in ("Eq", "NotEq"):
            return _COMPARE[op](column.field, pa.scalar(truth))
        case {"Float64": float(number)} if type_ == pa.float64():
            return _compare_floats(column, op, number)
        case {"Float32": float(number)} if type_ == pa.float32() and not _rounds_twice(number):
            return _compare_floats(column, op, number)
        case {"Date": int(days)} if type_ == pa.date32():
            ticks = Fraction(days)
        case {"Datetime": [int(count), unit, _]} if pa.types.is_timestamp(type_):
            ticks = Fraction(count * _TICKS_PER_SECOND[type_.unit], _TICKS_PER_SECOND[unit])
        case {"Decimal": [int(digits), _, int(scale)]} if pa.types.is_decimal(type_):
            ticks = digits * Fraction(10) ** (type_.scale - scale)
        case dict() if pa.types.is_integer(type_) and len(literal) == 1:
            ((kind, value),) = literal.items()
            if not kind.startswith(("Int", "UInt")) or not isinstance(value, int):
                return None
            ticks = Fraction(value)
        case _:
            return None
    return _compare_ticks(column, op, ticks)


def _rounds_twice(number: float) -> bool:
    """Whether text read as a double lies midway between two floats, which hides the one meant."""
    return bool(struct.unpack("<Q", struct.pack("<d", number))[0] & 0x1FFF_FFFF == 0x1000_0000)


def _compare_floats(column: _Column, op: str, number: float) -> pc.Expression:
    literal = pa.scalar(number, column.type)
    if op in ("Gt", "GtEq"):  # NaN passes these in Polars, and fails their opposites in pyarrow.
        return ~_COMPARE[_OPPOSITE[op]](column.field, literal)
    return _COMPARE[op](column.field, literal)


def _compare_rounded(column: _Column, op: str, number: float) -> pc.Expression | None:
    """For a column that Polars turns into floats before it compares."""
    is_decimal = pa.types.is_decimal(column.type)
    if op == "NotEq" or not (is_decimal or pa.types.is_integer(column.type)):
        return None
    ticks = Fraction(number) * Fraction(10) ** (column.type.scale if is_decimal else 0)
    error = abs(ticks) * _FLOAT_ERROR
    return _both(
        None if op.startswith("Lt") else _compare_ticks(column, "GtEq", ticks - error),
        None if op.startswith("Gt") else _compare_ticks(column, "LtEq", ticks + error),
    )


def _compare_ticks(column: _Column, op: str, ticks: Fraction) -> pc.Expression | None:
    """Compares in the column's own type, whose values count whole ticks."""
    if op in ("Eq", "NotEq") and ticks.denominator != 1:
        return None
    whole = math.ceil(ticks) if op in ("Lt", "GtEq") else math.floor(ticks)
    is_decimal = pa.types.is_decimal(column.type)
    value = Decimal(f"{whole}e{-column.type.scale}") if is_decimal else whole
    try:
        return _COMPARE[op](column.field, pa.scalar(value, column.type))
    except (pa.ArrowInvalid, OverflowError):
        return None
