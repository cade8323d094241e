"""Blob columns: values that are too large to read with their rows."""

from __future__ import annotations

import contextlib
import functools
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from wimble import _arguments
from wimble._table.blobs import BlobFile, read_blob_file_ranges, read_blob_files
from wimble.errors import InvalidArgumentError

__all__ = [
    "Blob",
    "BlobArray",
    "BlobColumn",
    "BlobFile",
    "BlobType",
    "blob_array",
    "blob_field",
    "read_blob_file_ranges",
    "read_blob_files",
]

_PARTS = pa.struct(
    {"data": pa.large_binary(), "uri": pa.string(), "position": pa.uint64(), "size": pa.uint64()}
)


@dataclass(frozen=True)
class Blob:
    """A value to write: bytes, or an object elsewhere, or a range of one."""

    data: bytes | None = None
    uri: str | None = None
    position: int | None = None
    size: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.data, bytes | bytearray | memoryview | None):
            raise _arguments.wrong_type("data", "bytes", self.data)
        _arguments.optional_text("uri", self.uri)
        if (self.data is None) == (self.uri is None) or self.uri == "":
            raise InvalidArgumentError("a blob needs either data or a uri")
        if self.position is None and self.size is None:
            return
        if self.uri is None or self.position is None or self.size is None:
            raise InvalidArgumentError("a blob's range needs a uri, a position and a size")
        _arguments.count("position", self.position)
        _arguments.count("size", self.size, 1)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        return cls(bytes(data) if isinstance(data, bytearray | memoryview) else data)

    @classmethod
    def from_uri(cls, uri: str, position: int | None = None, size: int | None = None) -> Self:
        return cls(None, uri, position, size)

    @classmethod
    def empty(cls) -> Self:
        return cls(b"")


class BlobArray(pa.ExtensionArray):  # type: ignore[misc]
    @classmethod
    def from_pylist(cls, values: Iterable[Any]) -> pa.ExtensionArray:
        return blob_array(values)


class BlobType(pa.ExtensionType):  # type: ignore[misc]
    """The type of a blob column in a table's schema."""

    def __init__(self, storage_type: pa.DataType = _PARTS) -> None:
        super().__init__(storage_type, "lance.blob.v2")

    def __arrow_ext_serialize__(self) -> bytes:
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage_type: pa.DataType, serialized: bytes) -> Self:
        return cls(storage_type)

    def __arrow_ext_class__(self) -> type[BlobArray]:
        return BlobArray


with contextlib.suppress(pa.ArrowKeyError):  # pylance may have been first.
    pa.register_extension_type(BlobType())


class BlobColumn:
    """Iterates over a binary column's values as files."""

    def __init__(self, blob_column: pa.Array | pa.ChunkedArray) -> None:
        if getattr(blob_column, "type", None) not in (pa.binary(), pa.large_binary()):
            raise _arguments.wrong_type("blob_column", "a binary array", blob_column)
        self.blob_column = blob_column

    def __iter__(self) -> Iterator[io.BytesIO | None]:
        return (io.BytesIO(value.as_py()) if value.is_valid else None for value in self.blob_column)


def blob_field(
    name: str,
    *,
    nullable: bool = True,
    inline_size_threshold: int | None = None,
    dedicated_size_threshold: int | None = None,
    pack_file_size_threshold: int | None = None,
) -> pa.Field:
    """A field of blobs.

    Args:
        inline_size_threshold: The largest that lies in its data file; by default 64 KiB.
        dedicated_size_threshold: The largest that shares a file with others; by default 4 MiB.
        pack_file_size_threshold: The most bytes in such a shared file; by default 1 GiB.
    """
    thresholds = (
        ("inline_size_threshold", inline_size_threshold, 0),
        ("dedicated_size_threshold", dedicated_size_threshold, 1),
        ("pack_file_size_threshold", pack_file_size_threshold, 1),
    )
    metadata = {
        f"lance-encoding:blob-{key.replace('_', '-')}": str(_arguments.count(key, size, least))
        for key, size, least in thresholds
        if size is not None
    }
    return pa.field(
        _arguments.text("name", name),
        _registered_type(),
        _arguments.flag("nullable", nullable),
        metadata or None,
    )


def blob_array(values: Iterable[Any]) -> pa.ExtensionArray:
    """Each value is bytes, a URI, a `Blob` or None."""
    values = _arguments.items("values", values, "blobs")
    parts = pa.array([None if value is None else vars(_blob(value)) for value in values], _PARTS)
    return pa.ExtensionArray.from_storage(_registered_type(), parts)


def _blob(value: object) -> Blob:
    if isinstance(value, Blob):
        return value
    if isinstance(value, str):
        return Blob.from_uri(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return Blob.from_bytes(value)
    raise _arguments.wrong_type("each blob", "bytes, a URI, a Blob or None", value)


@functools.cache
def _registered_type() -> pa.DataType:
    """The class that schemas come back with, since types of two classes are never equal."""
    return pa.ipc.read_schema(pa.schema({"blob": BlobType()}).serialize()).types[0]
