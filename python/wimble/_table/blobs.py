"""Reading a table's blobs, whole or as files."""

from __future__ import annotations

import io
import operator
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from wimble import _arguments, _native
from wimble._table.handle import Handle
from wimble.errors import InvalidArgumentError, also

if TYPE_CHECKING:
    import pyarrow as pa

READ_AHEAD_BYTES = 512 * 1024
_SELECTORS = ("indices", "ids", "addresses")


class BlobFile(io.BufferedIOBase):
    """One blob as a seekable file, which reads only what it is asked for and a little ahead."""

    def __init__(self, blob: _native.Blob, buffer_size: int = READ_AHEAD_BYTES) -> None:
        self._blob = blob
        self._buffer_size = buffer_size
        self._size: int | None = None
        self._position = 0
        self._held = b""
        self._held_from = 0

    def size(self) -> int:
        if self._size is None:
            self._size = self._blob.size()
        return self._size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        self._check_open()
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
            raise InvalidArgumentError(f"whence must be 0, 1 or 2, not {whence!r}")
        offset = _signed("offset", offset)
        start = self.size() if whence == os.SEEK_END else self.tell() * whence
        self._position = _arguments.count("the position", start + offset)
        return self.tell()

    def read(self, size: int | None = -1) -> bytes:
        left = max(0, self.size() - self.tell())
        size = left if size is None or _signed("size", size) < 0 else min(size, left)
        start = self._position - self._held_from
        if size == 0 or 0 <= start <= len(self._held) - size:
            data = self._held[start : start + size]
        elif size >= min(left, self._buffer_size):
            data = self.read_range(self._position, size)
        else:
            self._held = self.read_range(self._position, min(left, self._buffer_size))
            self._held_from = self._position
            data = self._held[:size]
        self._position += size
        return data

    def read1(self, size: int | None = -1) -> bytes:
        return self.read(io.DEFAULT_BUFFER_SIZE if size in (None, -1) else size)

    def readall(self) -> bytes:
        return self.read()

    def read_range(self, offset: int, length: int) -> bytes:
        """Leaves the position as it is."""
        return self.read_ranges([(offset, length)])[0]

    def read_ranges(self, ranges: Iterable[tuple[int, int]]) -> list[bytes]:
        """Reads (offset, length) pairs together."""
        self._check_open()
        parts = [(self._blob, _range(*pair)) for pair in _tuples("ranges", ranges, 2)]
        return [data or b"" for data in _native.read_blobs(parts)]

    def close(self) -> None:
        self._held = b""
        super().close()

    def __repr__(self) -> str:
        return f"<BlobFile size={self.size()}>"

    def _check_open(self) -> None:
        if self.closed:
            raise InvalidArgumentError("the blob is closed")


class Blobs(Handle):
    def take_blobs(
        self,
        blob_column: str,
        ids: Any = None,
        addresses: Any = None,
        indices: Any = None,
        *,
        buffer_size: int = READ_AHEAD_BYTES,
    ) -> list[BlobFile | None]:
        """A file for each of the rows, or None for a null. No payload is read yet."""
        buffer_size = _arguments.count("buffer_size", buffer_size)
        blobs = self._blobs(blob_column, indices=indices, ids=ids, addresses=addresses)
        return [None if blob.is_null() else BlobFile(blob, buffer_size) for blob in blobs]

    def read_blobs(
        self,
        blob_column: str,
        ids: Any = None,
        addresses: Any = None,
        indices: Any = None,
        *,
        io_buffer_size: int | None = None,
        preserve_order: bool | None = None,
    ) -> list[tuple[int, bytes | None]]:
        """Each row's address and bytes, always in the order asked."""
        blobs = self._blobs(blob_column, indices=indices, ids=ids, addresses=addresses)
        payloads = _native.read_blobs([(blob, None) for blob in blobs])
        return [(blob.address(), data) for blob, data in zip(blobs, payloads, strict=True)]

    def read_blob_ranges(
        self,
        blob_column: str,
        requests: Sequence[tuple[int, int, int]],
        *,
        selector: Literal["ids", "addresses", "indices"],
        io_buffer_size: int | None = None,
        preserve_order: bool | None = None,
    ) -> list[tuple[int, int, bytes | None]]:
        """For each (row, offset, length), the request's number, the row's address and the bytes."""
        requests = _tuples("requests", requests, 3)
        _arguments.choice("selector", selector, _SELECTORS)
        blobs = self._blobs(blob_column, **{selector: [row for row, _, _ in requests]})
        ranges = [_range(offset, length) for _, offset, length in requests]
        payloads = _native.read_blobs(list(zip(blobs, ranges, strict=True)))
        return [(i, blob.address(), payloads[i]) for i, blob in enumerate(blobs)]

    def _blobs(self, column: str, **selections: Any) -> list[_native.Blob]:
        given = [name for name, rows in selections.items() if rows is not None]
        if len(given) != 1:
            raise InvalidArgumentError("give exactly one of ids, addresses and indices")
        rows = _arguments.counts(given[0], selections[given[0]])
        path = _arguments.text("blob_column", column)
        with also(RuntimeError):
            return _native.take_blobs(self._table, path, _SELECTORS.index(given[0]), rows)


def read_blob_files(
    blob_files: Iterable[BlobFile | None],
    *,
    io_buffer_size: int | None = None,
    io_parallelism: int | None = None,
    preserve_order: bool | None = None,
) -> list[tuple[int, bytes | None]]:
    """Reads files from `take_blobs` together. Returns each one's number and bytes, in order."""
    return _read_files(
        [(file, None) for file in _arguments.items("blob_files", blob_files, "BlobFile")]
    )


def read_blob_file_ranges(
    requests: Iterable[tuple[BlobFile | None, int, int]],
    *,
    io_buffer_size: int | None = None,
    io_parallelism: int | None = None,
    preserve_order: bool | None = None,
) -> list[tuple[int, bytes | None]]:
    """The same for each (file, offset, length)."""
    return _read_files([(file, _range(*part)) for file, *part in _tuples("requests", requests, 3)])


def _read_files(parts: list[tuple[Any, tuple[int, int] | None]]) -> list[tuple[int, bytes | None]]:
    present = [(file, part) for file, part in parts if file is not None]
    for file in _arguments.instances("the files", [file for file, _ in present], BlobFile):
        file._check_open()
    payloads = iter(_native.read_blobs([(file._blob, part) for file, part in present]))
    return [(i, None if file is None else next(payloads)) for i, (file, _) in enumerate(parts)]


def read_with_payloads(table: Any) -> pa.RecordBatchReader:
    """A table's rows in a form that, written elsewhere, has the same blob columns."""
    import pyarrow as pa

    scanner = table.scanner(blob_handling="all_binary")
    schema = scanner.projected_schema
    for own in table.schema:
        is_blob = getattr(own.type, "extension_name", None) == "lance.blob.v2"
        index = schema.get_field_index(own.name)
        if index >= 0 and (is_blob or b"lance-encoding:blob" in (own.metadata or {})):
            marks = {**(own.metadata or {}), b"lance-encoding:blob": b"true"}
            schema = schema.set(index, schema.field(index).with_metadata(marks))
    return pa.RecordBatchReader.from_batches(schema, scanner.to_batches())


def _range(offset: int, length: int) -> tuple[int, int]:
    return _arguments.count("offset", offset), _arguments.count("length", length)


def _tuples(name: str, value: object, length: int) -> list[Any]:
    listed = _arguments.items(name, value, "tuples")
    if not all(isinstance(item, tuple | list) and len(item) == length for item in listed):
        raise InvalidArgumentError(f"each of {name} must have {length} parts")
    return listed


def _signed(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise _arguments.wrong_type(name, "an integer", value) from None
