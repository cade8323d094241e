"""Reads and edits manifests as plain protobuf, apart from the code under test."""

import struct
from pathlib import Path

READER_FLAGS, WRITER_FLAGS = 9, 10


def newest(table: Path) -> Path:
    return min((table / "_versions").glob("*.manifest"))


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def encode(fields: list[tuple[int, int | bytes]]) -> bytes:
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def decode(message: bytes) -> list[tuple[int, int | bytes]]:
    """Leaves out fixed 64-bit fields, and with them Wimble's checksum."""
    at, fields = 0, []

    def number() -> int:
        nonlocal at
        at += 1
        return message[at - 1] if message[at - 1] < 128 else message[at - 1] - 128 + 128 * number()

    while at < len(message):
        field, kind = divmod(number(), 8)
        if kind == 0:
            fields.append((field, number()))
            continue
        size = 8 if kind == 1 else number()
        at += size
        if kind == 2:
            fields.append((field, message[at - size : at]))
    return fields


def read(table: Path) -> list[tuple[int, int | bytes]]:
    contents = newest(table).read_bytes()
    return decode(contents[struct.unpack("<q", contents[-16:-8])[0] + 4 : -16])


def flags(table: Path) -> tuple[int, int]:
    fields = dict(read(table))
    return fields.get(READER_FLAGS, 0), fields.get(WRITER_FLAGS, 0)


def rewrite(table: Path, fields: list[tuple[int, int | bytes]]) -> None:
    """Of a scalar field that is given twice, the last counts."""
    contents, message = newest(table).read_bytes(), encode(fields)
    sections = contents[: struct.unpack("<q", contents[-16:-8])[0]].replace(b"WIMBLEM1", bytes(8))
    newest(table).write_bytes(sections + struct.pack("<I", len(message)) + message + contents[-16:])
