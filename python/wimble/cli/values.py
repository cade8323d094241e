"""Spells values of every Arrow type as text and as JSON, a column at a time."""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wimble.cli.terminal import CONTROLS, printable

_TEXT = pa.large_string()
_CONTROL = re.compile(f"[{CONTROLS}]")
_NOT_FINITE = {"nan": '"NaN"', "inf": '"Infinity"', "-inf": '"-Infinity"'}

# Older intervals, for which pyarrow has types but no arrays, and the integers that store them.
_MONTHS, _DAYS_AND_MILLISECONDS = "month_interval", "day_time_interval"
_INTERVAL_STORAGE = {_MONTHS: pa.int32(), _DAYS_AND_MILLISECONDS: pa.int64()}


def text(value: str | None) -> pa.Scalar:
    return pa.scalar(value, _TEXT)


def concatenate(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    """Row by row. The result is null wherever a part is."""
    arguments = [text(part) if isinstance(part, str) else part for part in (*parts, separator)]
    return pc.binary_join_element_wise(*arguments)


def map_values(array: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    """The slow way, for what pyarrow has no kernel."""
    return pa.array([None if value is None else spell(value) for value in array.to_pylist()], _TEXT)


def has_controls(strings: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(strings, _CONTROL.pattern)).as_py())


def to_printable(strings: pa.Array) -> pa.Array:
    return map_values(strings, printable) if has_controls(strings) else strings


def is_number(type_: pa.DataType) -> bool:
    if pa.types.is_dictionary(type_) or pa.types.is_run_end_encoded(type_):
        return is_number(type_.value_type)
    types = pa.types
    return bool(types.is_integer(type_) or types.is_floating(type_) or types.is_decimal(type_))


def columns_of(batch: pa.RecordBatch) -> list[pa.Array]:
    return _fields(batch.to_struct_array())


def to_text(array: pa.Array) -> pa.Array:
    """Nulls stay null. Nested values are JSON."""
    type_ = array.type
    if (decoded := _through_encoding(array, to_text)) is not None:
        return decoded
    if isinstance(type_, pa.BaseExtensionType):
        return map_values(array.storage, lambda value: str(uuid.UUID(bytes=value)))
    if pa.types.is_nested(type_):
        return _nested_json(array)
    if pa.types.is_fixed_size_binary(type_) or "binary" in str(type_).split("_"):
        return map_values(array, lambda value: f"\\x{value.hex()}")
    if pa.types.is_float16(type_):
        return array.cast(pa.float32()).cast(_TEXT)
    if pa.types.is_duration(type_):
        return concatenate(array.view(pa.int64()).cast(_TEXT), type_.unit)
    if pa.types.is_interval(type_):
        return map_values(array, lambda value: "{}mo {}d {}ns".format(*value))
    if pa.types.is_timestamp(type_) and type_.tz is not None:
        return _zoned_text(array)
    return array.cast(_TEXT)


def to_json(array: pa.Array) -> pa.Array:
    """Nulls become the word null."""
    return _json_or_null(array).fill_null(text("null"))


def json_objects(names: Iterable[str], fields: list[pa.Array], length: int) -> pa.Array:
    if not fields:
        return pa.repeat(text("{}"), length)
    parts: list[pa.Array | str] = []
    for name, field in zip(names, fields, strict=True):
        parts += [f"{',' if parts else '{'}{_json_string(name)}:", to_json(field)]
    return concatenate(*parts, "}")


def _through_encoding(array: pa.Array, spell: Callable[[pa.Array], pa.Array]) -> pa.Array | None:
    """Spells an array that only wraps other values, or else returns None."""
    type_ = array.type
    if pa.types.is_dictionary(type_):
        return spell(array.dictionary).take(array.indices)
    if pa.types.is_run_end_encoded(type_):
        runs = pa.RunEndEncodedArray.from_arrays(array.run_ends, spell(array.values))
        return pc.run_end_decode(runs.slice(array.offset, len(array)))
    if isinstance(type_, pa.BaseExtensionType) and type_.extension_name != "arrow.uuid":
        return spell(array.storage)
    return None


def _zoned_text(array: pa.Array) -> pa.Array:
    try:
        return array.cast(_TEXT)
    except pa.ArrowInvalid:  # The zone is unknown here.
        return concatenate(array.view(pa.timestamp(array.type.unit)).cast(_TEXT), "Z")


def _json_or_null(array: pa.Array) -> pa.Array:
    type_ = array.type
    if (decoded := _through_encoding(array, _json_or_null)) is not None:
        return decoded
    spelt = to_text(array)
    if pa.types.is_floating(type_):
        for word, quoted in _NOT_FINITE.items():
            spelt = pc.if_else(pc.equal(spelt, text(word)), text(quoted), spelt)
    if is_number(type_) or pa.types.is_boolean(type_) or pa.types.is_nested(type_):
        return spelt
    if has_controls(spelt):
        return map_values(spelt, _json_string)
    escaped = pc.replace_substring(pc.replace_substring(spelt, "\\", "\\\\"), '"', '\\"')
    return concatenate('"', escaped, '"')


def _json_string(value: str) -> str:
    spelt = json.dumps(value, ensure_ascii=False)
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", spelt)


def _nested_json(array: pa.Array) -> pa.Array:
    type_ = array.type
    if pa.types.is_union(type_):
        return map_values(array, lambda value: json.dumps(value, default=str))
    if pa.types.is_struct(type_):
        spelt = json_objects(type_.names, _fields(array), len(array))
    else:
        spelt = concatenate("[", pc.binary_join(_lists_of_json(array), text(",")), "]")
    return pc.if_else(array.is_valid(), spelt, text(None))


def _lists_of_json(lists: pa.Array) -> pa.Array:
    if pa.types.is_map(lists.type):
        entries = json_objects(("key", "value"), _fields(lists.values), len(lists.values))
        return pa.ListArray.from_arrays(lists.offsets, entries)
    ends = pc.cumulative_sum(pc.list_value_length(lists).cast(pa.int64()).fill_null(0))
    offsets = pa.concat_arrays([pa.repeat(pa.scalar(0, pa.int64()), 1), ends])
    return pa.LargeListArray.from_arrays(offsets, to_json(lists.flatten()))


def _fields(struct: pa.Array) -> list[pa.Array]:
    names = [str(field.type) for field in struct.type]
    if not _INTERVAL_STORAGE.keys() & names:
        return [struct.field(index) for index in range(len(names))]
    stored = [
        field.with_type(_INTERVAL_STORAGE.get(str(field.type), field.type)) for field in struct.type
    ]
    fields = _fields(struct.view(pa.struct(stored)))
    return [
        map_values(field, _INTERVAL_TEXT[name]) if name in _INTERVAL_TEXT else field
        for name, field in zip(names, fields, strict=True)
    ]


_INTERVAL_TEXT: dict[str, Callable[[int], str]] = {
    _MONTHS: "{}mo".format,
    _DAYS_AND_MILLISECONDS: lambda both: f"{(both + 2**31) % 2**32 - 2**31}d {both >> 32}ms",
}
