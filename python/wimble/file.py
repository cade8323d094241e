"""Single Lance files, under the names that `lance.file` gives them."""

from __future__ import annotations

import itertools
import json
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from wimble import _arguments, _config, _data, _native, _storage
from wimble._file import open_file
from wimble._unsupported import refuse
from wimble.errors import CorruptError, InvalidArgumentError

__all__ = [
    "LanceBufferDescriptor",
    "LanceColumnMetadata",
    "LanceColumnStatistics",
    "LanceFileMetadata",
    "LanceFileReader",
    "LanceFileStatistics",
    "LanceFileWriter",
    "LancePageMetadata",
    "ReaderResults",
    "stable_version",
]


def stable_version() -> str:
    """The file version that is written by default."""
    return _native.lance_version(b"stable")


@dataclass(frozen=True)
class LanceBufferDescriptor:
    position: int
    size: int


@dataclass(frozen=True)
class LancePageMetadata:
    buffers: list[LanceBufferDescriptor]
    encoding: str


@dataclass(frozen=True)
class LanceColumnMetadata:
    column_buffers: list[LanceBufferDescriptor]
    pages: list[LancePageMetadata]


@dataclass(frozen=True)
class LanceFileMetadata:
    schema: pa.Schema
    num_rows: int
    num_data_bytes: int
    num_column_metadata_bytes: int
    num_global_buffer_bytes: int
    global_buffers: list[LanceBufferDescriptor]
    columns: list[LanceColumnMetadata]
    major_version: int
    minor_version: int


@dataclass(frozen=True)
class LanceColumnStatistics:
    num_pages: int
    size_bytes: int


@dataclass(frozen=True)
class LanceFileStatistics:
    columns: list[LanceColumnStatistics]


class ReaderResults:
    """Rows that are read when they are asked for."""

    def __init__(
        self, table: Callable[[], pa.Table], batches: Callable[[], pa.RecordBatchReader]
    ) -> None:
        self._table = table
        self._batches = batches

    def to_table(self) -> pa.Table:
        return self._table()

    def to_batches(self) -> pa.RecordBatchReader:
        """Streams batches of at most `batch_size` rows."""
        return self._batches()


class LanceFileReader:
    """Reads one Lance file by position. `wimble.open_file` also filters.

    `batch_readahead` and `session` are tuning hints, and are not used.
    """

    def __init__(
        self,
        path: _storage.Path,
        storage_options: _storage.StorageOptions | None = None,
        columns: Iterable[str] | None = None,
        *,
        namespace_client: object = None,
        table_id: object = None,
        session: object = None,
    ) -> None:
        refuse(namespace_client=namespace_client, table_id=table_id)
        self._file = open_file(path, storage_options=storage_options)
        if self._file.format != "lance":
            raise CorruptError(f"{self._file._name}: not a Lance file: it is {self._file.format}")
        self._columns = _arguments.column_list(columns)
        self._file.scanner(self._columns)  # Checks the names.

    def num_rows(self) -> int:
        return len(self._file)

    def read_all(self, *, batch_size: int = 1024, batch_readahead: int = 16) -> ReaderResults:
        return self.read_range(0, self.num_rows(), batch_size=batch_size)

    def read_range(
        self, start: int, num_rows: int, *, batch_size: int = 1024, batch_readahead: int = 16
    ) -> ReaderResults:
        stop = _arguments.count("start", start) + _arguments.count("num_rows", num_rows)
        if stop > self.num_rows():
            raise InvalidArgumentError(
                f"cannot read rows {start} to {stop}: the file has {self.num_rows()}"
            )
        size = _arguments.count("batch_size", batch_size, 1)
        file, columns, rows = self._file, self._columns, (start, stop)
        return ReaderResults(
            lambda: file.to_table(columns, row_range=rows),
            lambda: file.scanner(columns, row_range=rows, batch_size=size).to_reader(),
        )

    def take_rows(
        self, indices: Any, *, batch_size: int = 1024, batch_readahead: int = 16
    ) -> ReaderResults:
        """The indices must ascend."""
        size = _arguments.count("batch_size", batch_size, 1)
        rows: Any = _arguments.indices(indices)
        if isinstance(rows, Iterator):
            rows = list(rows)
        table = self._file.take(rows, self._columns)
        if any(later <= earlier for earlier, later in itertools.pairwise(rows)):
            raise InvalidArgumentError("indices must be in strictly ascending order")
        return ReaderResults(lambda: table, lambda: table.to_reader(size))

    def metadata(self) -> LanceFileMetadata:
        listed = json.loads(_native.list_pages(self._file._opened()[0]))
        global_buffers = _buffers(listed["global_buffers"])
        major, minor = (0, 3) if listed["version"] == "2.0" else listed["version"].split(".")
        return LanceFileMetadata(
            schema=self._file.schema,
            num_rows=self.num_rows(),
            num_data_bytes=global_buffers[0].position - sum(b.size for b in global_buffers[1:]),
            num_column_metadata_bytes=listed["column_metadata_bytes"],
            num_global_buffer_bytes=sum(buffer.size for buffer in global_buffers),
            global_buffers=global_buffers,
            columns=[
                LanceColumnMetadata(
                    _buffers(column["buffers"]),
                    [
                        LancePageMetadata(_buffers(page["buffers"]), page["encoding"])
                        for page in column["pages"]
                    ],
                )
                for column in listed["columns"]
            ],
            major_version=int(major),
            minor_version=int(minor),
        )

    def file_statistics(self) -> LanceFileStatistics:
        return LanceFileStatistics(
            [
                LanceColumnStatistics(
                    len(column.pages),
                    sum(buffer.size for page in column.pages for buffer in page.buffers),
                )
                for column in self.metadata().columns
            ]
        )

    def read_global_buffer(self, index: int) -> bytes:
        """Returns what `LanceFileWriter.add_global_buffer` stored under this number."""
        return _native.read_global_buffer(self._file._opened()[0], _arguments.count("index", index))


class LanceFileWriter:
    """Writes one Lance file, which appears whole on `close`, or not at all.

    Without a schema, the first batch gives it. A `with` block that raises writes nothing.
    `data_cache_bytes`, `max_page_bytes` and `keep_original_array` are unused tuning hints.
    """

    def __init__(
        self,
        path: _storage.Path,
        schema: pa.Schema | None = None,
        *,
        data_cache_bytes: int | None = None,
        version: str | None = None,
        storage_options: _storage.StorageOptions | None = None,
        namespace_client: object = None,
        table_id: object = None,
        max_page_bytes: int | None = None,
        keep_original_array: bool | None = None,
    ) -> None:
        refuse(namespace_client=namespace_client, table_id=table_id)
        if not _storage.is_path(path):
            raise _arguments.wrong_type("path", "a path", path)
        _arguments.optional_count("data_cache_bytes", data_cache_bytes)
        _arguments.optional_count("max_page_bytes", max_page_bytes)
        self._place = _storage.destination(path, storage_options)
        self._version = _arguments.text("version", "stable" if version is None else version)
        _native.lance_version(self._version)  # Checks it.
        self._lock = threading.Lock()
        self._native: _native.LanceWriter | None = None
        self._failed = False
        self.closed = False
        self._schema = _arguments.schema(schema)
        if self._schema is not None:
            self._start(self._schema)

    def write_batch(self, batch: pa.RecordBatch | pa.Table) -> None:
        """Adds rows, converting them to the file's schema if need be."""
        schema, batches = _data.to_batches(batch, self._schema)
        with self._writing(schema) as writer:
            writer.write(schema, batches)

    def add_schema_metadata(self, key: str, value: str) -> None:
        entry = _arguments.text("key", key), _arguments.text("value", value)
        with self._writing() as writer:
            writer.set_schema_metadata(*entry)

    def add_global_buffer(self, data: bytes) -> int:
        """Stores bytes apart from the rows, and returns their number, counting from 1."""
        if not isinstance(data, bytes | bytearray | memoryview):
            raise _arguments.wrong_type("data", "bytes", data)
        with self._writing() as writer:
            return writer.add_global_buffer(bytes(data))

    def close(self) -> int | None:
        """Finishes the file. Returns the number of rows, or None if it was closed already."""
        if self.closed:
            return None
        try:
            with self._writing() as writer:
                return writer.finish()
        finally:
            self._abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *error: object) -> None:
        if error_type is None:
            self.close()
        else:
            self._abandon()

    def _start(self, schema: pa.Schema) -> _native.LanceWriter:
        durable = _config.is_durable(None)
        self._native = _native.LanceWriter(schema, *self._place, self._version, durable)
        self._schema = schema
        return self._native

    def _abandon(self) -> None:
        with self._lock:
            self._native, self.closed = None, True

    @contextmanager
    def _writing(self, schema: pa.Schema | None = None) -> Iterator[_native.LanceWriter]:
        with self._lock:
            if self.closed or self._failed:
                state = "is closed" if self.closed else "failed earlier, so no file is written"
                raise InvalidArgumentError(f"the writer {state}")
            if self._native is None and schema is None:
                raise InvalidArgumentError("the writer has no schema: give one, or write a batch")
            if schema is not None and self._schema is not None and schema is not self._schema:
                raise InvalidArgumentError("another thread gave the writer its schema meanwhile")
            try:
                yield self._native or self._start(schema)
            except BaseException:
                self._native, self._failed = None, True
                raise


def _buffers(pairs: Iterable[tuple[int, int]]) -> list[LanceBufferDescriptor]:
    return [LanceBufferDescriptor(*pair) for pair in pairs]
