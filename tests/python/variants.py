"""Parquet's Variant encoding and shredding, written plainly from their specifications.

A value is None, a bool, an int, a float, a str, a list or a dict. Every row has the same keys.
"""

import struct

import pyarrow as pa

KEYS = [f"k{i:03}" for i in range(300)] + ["typed_value", "value"]
MISSING = object()

_SCALARS = {pa.bool_(): bool, pa.int64(): int, pa.float64(): float, pa.string(): str}


def _numbers(numbers, width):
    return b"".join(number.to_bytes(width, "little") for number in numbers)


def _offsets(parts):
    offsets = [0]
    for part in parts:
        offsets.append(offsets[-1] + len(part))
    return offsets


METADATA = b"\x51" + _numbers([len(KEYS), *_offsets(KEYS)], 2) + "".join(KEYS).encode()


def encode(value) -> bytes:
    if value is None or isinstance(value, bool):
        return {None: b"\x00", True: b"\x04", False: b"\x08"}[value]
    if isinstance(value, int | float):
        return struct.pack(*("<Bq", 6 << 2) if isinstance(value, int) else ("<Bd", 7 << 2), value)
    if isinstance(value, str):
        return struct.pack("<BI", 16 << 2, len(value.encode())) + value.encode()
    keys = sorted(value) if isinstance(value, dict) else []
    parts = [encode(part) for part in ([value[key] for key in keys] if keys else value)]
    header = 0b010110 << 2 | 2 if isinstance(value, dict) else 0b110 << 2 | 3
    front = struct.pack("<BI", header, len(parts)) + _numbers(map(KEYS.index, keys), 2)
    return front + _numbers(_offsets(parts), 3) + b"".join(parts)


def decode(data: bytes):
    kind, detail, body = data[0] & 3, data[0] >> 2, data[1:]
    if kind == 1:
        return body[:detail].decode()
    if kind == 0:
        if detail == 16:
            return body[4 : 4 + struct.unpack_from("<I", body)[0]].decode()
        if detail < 3:
            return [None, True, False][detail]
        return struct.unpack_from({6: "<q", 7: "<d"}[detail], body)[0]

    def take(count, width):
        nonlocal body
        taken, body = body[: count * width], body[count * width :]
        return [int.from_bytes(taken[i * width :][:width], "little") for i in range(count)]

    [count] = take(1, 4 if detail & (16 if kind == 2 else 4) else 1)
    keys = [KEYS[key] for key in take(count, (detail >> 2 & 3) + 1)] if kind == 2 else None
    offsets = take(count + 1, (detail & 3) + 1)
    assert offsets[-1] <= len(body)
    members = [decode(body[offset : offsets[-1]]) for offset in offsets[:-1]]
    if keys is None:
        return members
    assert keys == sorted(set(keys))
    return dict(zip(keys, members, strict=True))


def wrapper(shape) -> pa.StructType:
    """The type that shreds by `shape`: an Arrow scalar type, or a list or a dict of shapes."""
    if isinstance(shape, dict):
        shape = pa.struct([pa.field(key, wrapper(part), False) for key, part in shape.items()])
    elif isinstance(shape, list):
        # vortex-data fails to write a plain list of elements that have both parts.
        shape = pa.list_view(pa.field("element", wrapper(shape[0]), False))
    return pa.struct([("value", pa.binary()), ("typed_value", shape)])


def shred(value, shape) -> dict:
    if value is MISSING:
        return {}
    if isinstance(shape, dict) and isinstance(value, dict):
        rest = {key: part for key, part in value.items() if key not in shape}
        typed = {key: shred(value.get(key, MISSING), part) for key, part in shape.items()}
        return {"value": encode(rest) if rest else None, "typed_value": typed}
    if isinstance(shape, list) and isinstance(value, list):
        return {"typed_value": [shred(element, shape[0]) for element in value]}
    if isinstance(shape, pa.DataType) and type(value) is _SCALARS[shape]:
        return {"typed_value": value}
    return {"value": encode(value)}


def table(rows: list, type_: pa.StructType) -> pa.Table:
    """A column `v` of variants, from rows of a wrapper type."""
    storage = pa.struct([pa.field("metadata", pa.binary(), False), *type_])
    field = pa.field("v", storage, metadata={"ARROW:extension:name": "arrow.parquet.variant"})
    rows = [None if row is None else {"metadata": METADATA, **row} for row in rows]
    return pa.table([pa.array(rows, storage)], pa.schema([field]))
