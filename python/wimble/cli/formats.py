"""Streams other formats in and out, through pyarrow, in memory that does not grow with the file."""

from __future__ import annotations

import csv
import io
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import IO, Any, NamedTuple

import pyarrow as pa

import wimble
from wimble import _config, _data, _native, _storage
from wimble.cli import fitting
from wimble.cli.sources import Source

_BATCH_BYTES = 8 << 20
_BATCH_ROWS = 16_384
_ROW_GROUP_BYTES = 64 << 20


class Rows(NamedTuple):
    schema: pa.Schema
    batches: Iterable[pa.RecordBatch]
    total: int | None = None
    metadata: dict[str, bytes] | None = None


@contextmanager
def naming(name: str, action: str) -> Iterator[None]:
    """pyarrow's messages seldom say which file they are about."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, csv.Error, RecursionError) as error:
        if isinstance(error, wimble.Error):
            raise
        advice = "; see --encoding" if isinstance(error, UnicodeDecodeError) else ""
        raise wimble.Error(f"{name}: cannot {action} it: {error}{advice}") from error


def read_in_turn(read: Callable[[Source], Rows], sources: Sequence[Source]) -> Rows:
    """The first gives the schema. The others must have its columns, in any order."""
    with naming(sources[0].name, "read"):
        first = read(sources[0])

    def batches() -> Iterator[pa.RecordBatch]:
        for index, source in enumerate(sources):
            with naming(source.name, "read"):
                rows = read(source) if index else first
                if sorted(rows.schema.names) != sorted(first.schema.names):
                    raise wimble.InvalidArgumentError(
                        f"{source.name}: its columns are not those of {sources[0].name}"
                    )
                same = rows.schema == first.schema
                for batch in rows.batches:
                    yield batch if same else batch.select(first.schema.names).cast(first.schema)

    return first._replace(batches=batches(), total=first.total if len(sources) == 1 else None)


def read_native(source: Source) -> Rows:
    file = wimble.open_file(source.location)
    return Rows(*_data.to_batches(file, None), len(file), file.metadata)


def read_parquet(source: Source) -> Rows:
    import pyarrow.parquet as pq

    # By default pyarrow fetches whole row groups ahead, and keeps all that it has fetched.
    file = pq.ParquetFile(
        source.open(), pre_buffer=False, buffer_size=256 << 10, page_checksum_verification=True
    )

    def batches() -> Iterator[pa.RecordBatch]:
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            rows = _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
            # The writer keeps the other cores busy, and pyarrow's threads each hoard memory.
            yield from file.iter_batches(max(1, min(rows, _BATCH_ROWS)), [index], use_threads=False)

    return Rows(file.schema_arrow, batches(), file.metadata.num_rows)


def read_arrow(source: Source) -> Rows:
    file = source.open()
    batches: Iterable[pa.RecordBatch]
    if file.read_at(6, 0) == b"ARROW1":
        reader = pa.ipc.open_file(file)
        batches = map(reader.get_batch, range(reader.num_record_batches))
    else:
        file.seek(0)
        batches = reader = pa.ipc.open_stream(file)
    return Rows(reader.schema, map(_validated, batches))


def _validated(batch: pa.RecordBatch) -> pa.RecordBatch:
    """IPC buffers are used as they lie, and the engine cannot see where one ends."""
    batch.validate(full=True)
    return batch


def write_parquet(out: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    import pyarrow.parquet as pq

    schema, batches = fitting.for_parquet(schema, batches)
    with pq.ParquetWriter(out, schema, compression="zstd") as writer:
        group, size_bytes = [], 0
        for batch in batches:
            group.append(batch)
            size_bytes += batch.get_total_buffer_size()
            if size_bytes >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size_bytes = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def write_arrow(out: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
    schema, batches = fitting.for_ipc_file(schema, batches)
    with pa.ipc.new_file(out, schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_arrows(out: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pa.ipc.new_stream(out, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


class _Upload(io.RawIOBase):
    def __init__(self, output: _native.UrlOutput) -> None:
        self._output, self._size = output, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def write(self, data: Any) -> int:
        copy = bytes(data)
        self._output.write(copy)
        self._size += len(copy)
        return len(copy)


def size_of(path: str) -> int:
    if _storage.is_remote(path):
        return _native.UrlInput(_storage.encode_path(path), []).size()
    return os.path.getsize(path)


@contextmanager
def create_whole(path: str) -> Iterator[Any]:
    """Gives a file that takes the name `path` only if the block ends normally."""
    if _storage.is_remote(path):
        with closing(_native.UrlOutput(_storage.encode_path(path), [])) as output:
            yield _Upload(output)
            output.commit()
        return
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):
        raise wimble.InvalidArgumentError(f"{path}: cannot replace it: not a regular file")
    folder = os.path.dirname(target)
    scratch = os.path.join(folder, f".wimble-{secrets.token_hex(8)}.tmp")
    durable = _config.is_durable(None)
    try:
        with open(scratch, "xb") as out:
            with suppress(FileNotFoundError):
                shutil.copymode(target, scratch)
            yield out
            out.flush()
            if durable:
                os.fsync(out.fileno())
        os.replace(scratch, target)
        if durable:
            _sync_folder(folder)
    except OSError as error:
        if isinstance(error, wimble.Error):
            raise
        raise wimble.StorageError(f"{path}: cannot write it: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            os.unlink(scratch)


def _sync_folder(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
