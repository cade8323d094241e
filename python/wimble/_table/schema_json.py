"""An Arrow schema in Lance's JSON form.

A field is {"name", "type", "nullable"}. A type is {"type": NAME}, with "fields" if it is nested and
"length" if its size is fixed. A name carries its own parameters, as in "timestamp:us:UTC".
"""

from __future__ import annotations

from typing import Any

import pyarrow as pa

from wimble import _arguments
from wimble._table.pieces import parsing
from wimble.errors import UnsupportedError

_NUMBERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_OTHERS = "null bool halffloat float double string large_string binary large_binary"
_PLAIN = {name: pa.type_for_alias(name) for name in (*_NUMBERS, *_OTHERS.split())}
_PLAIN |= {"date32:day": pa.date32(), "date64:ms": pa.date64()}
_PLAIN |= {f"time32:{unit}": pa.time32(unit) for unit in ("s", "ms")}
_PLAIN |= {f"time64:{unit}": pa.time64(unit) for unit in ("us", "ns")}
_PLAIN |= {f"duration:{unit}": pa.duration(unit) for unit in ("s", "ms", "us", "ns")}
_NAME_OF_PLAIN = {type_: name for name, type_ in _PLAIN.items()}
_NAME_OF_NESTED = {
    pa.StructType: "struct",
    pa.ListType: "list",
    pa.LargeListType: "large_list",
    pa.FixedSizeListType: "fixed_size_list",
}


def schema_to_json(schema: pa.Schema) -> dict[str, Any]:
    """Returns values that `json.dumps` takes."""
    if not isinstance(schema, pa.Schema):
        raise _arguments.wrong_type("schema", "a pyarrow schema", schema)
    return {"fields": list(map(_describe_field, schema)), **_describe_metadata(schema.metadata)}


def json_to_schema(schema_json: dict[str, Any]) -> pa.Schema:
    """The reverse of `schema_to_json`."""
    with parsing("a schema"):
        return pa.schema(map(_make_field, schema_json["fields"]), schema_json.get("metadata"))


def _describe_metadata(metadata: dict[bytes, bytes] | None) -> dict[str, Any]:
    try:
        pairs = {key.decode(): value.decode() for key, value in (metadata or {}).items()}
    except UnicodeDecodeError:
        raise UnsupportedError("metadata that is not UTF-8 has no JSON form") from None
    return {"metadata": pairs} if pairs else {}


def _describe_field(field: pa.Field) -> dict[str, Any]:
    type_, metadata = field.type, field.metadata
    if isinstance(type_, pa.BaseExtensionType):
        type_, metadata = type_.storage_type, {**(metadata or {}), **_extension_keys(field)}
    described = {"name": field.name, "type": _describe_type(type_), "nullable": field.nullable}
    return described | _describe_metadata(metadata)


def _extension_keys(field: pa.Field) -> dict[bytes, bytes]:
    """Only a type that is defined in Python shows its parameters."""
    type_ = field.type
    if isinstance(type_, pa.ExtensionType):
        parameters = type_.__arrow_ext_serialize__()
    elif type_.extension_name in ("arrow.json", "arrow.uuid", "arrow.bool8"):
        parameters = b""
    else:
        raise UnsupportedError(f"{type_} has no JSON form")
    return {
        b"ARROW:extension:name": type_.extension_name.encode(),
        b"ARROW:extension:metadata": parameters,
    }


def _describe_type(type_: pa.DataType) -> dict[str, Any]:
    if pa.types.is_fixed_size_binary(type_):
        return {"type": "fixed_size_binary", "length": type_.byte_width}
    if type(type_) not in _NAME_OF_NESTED:
        return {"type": _name_of(type_)}
    fields = [_describe_field(type_.field(index)) for index in range(type_.num_fields)]
    length = {"length": type_.list_size} if pa.types.is_fixed_size_list(type_) else {}
    return {"type": _NAME_OF_NESTED[type(type_)], "fields": fields, **length}


def _name_of(type_: pa.DataType) -> str:
    if pa.types.is_timestamp(type_):
        return f"timestamp:{type_.unit}:{type_.tz or '-'}"
    if pa.types.is_decimal128(type_) or pa.types.is_decimal256(type_):
        return f"decimal:{type_.bit_width}:{type_.precision}:{type_.scale}"
    if pa.types.is_dictionary(type_):
        return f"dict:{_name_of(type_.value_type)}:{type_.index_type}:false"
    if isinstance(type_, pa.BaseExtensionType) or type_ not in _NAME_OF_PLAIN:
        raise UnsupportedError(f"{type_} has no JSON form")
    return _NAME_OF_PLAIN[type_]


def _make_field(field: dict[str, Any]) -> pa.Field:
    made = pa.field(
        field["name"], _make_type(field["type"]), field["nullable"], field.get("metadata")
    )
    if b"ARROW:extension:name" not in (made.metadata or {}):
        return made
    return pa.ipc.read_schema(pa.schema([made]).serialize()).field(0)  # Looks the type up.


def _make_type(described: dict[str, Any]) -> pa.DataType:
    fields = list(map(_make_field, described.get("fields") or ()))
    match described["type"].split(":"), fields:
        case ["struct"], _:
            return pa.struct(fields)
        case ["list"], [item]:
            return pa.list_(item)
        case ["large_list"], [item]:
            return pa.large_list(item)
        case ["fixed_size_list"], [item]:
            return pa.list_(item, described["length"])
        case ["fixed_size_binary"], []:
            return pa.binary(described["length"])
        case ["timestamp", unit, *zone], []:
            return pa.timestamp(unit, None if zone == ["-"] else ":".join(zone))
        case ["decimal", "128" | "256" as bits, precision, scale], []:
            return (pa.decimal128 if bits == "128" else pa.decimal256)(int(precision), int(scale))
        case ["dict", *values, indices, _], []:
            return pa.dictionary(_PLAIN[indices], _make_type({"type": ":".join(values)}))
    return _PLAIN[described["type"]]
