"""Has pylance write pages of every kind, and checks every way of reading them.

The functions that import `lance` run in its child process.
"""

import contextlib
import io
import random
from pathlib import Path

import pyarrow as pa

import wimble
from random_tables import assert_holds, columns_of
from support import assert_same_rows

VERSIONS = ["2.0", "2.1", "2.2"]


def to_ipc(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def from_ipc(ipc: bytes) -> pa.Table:
    return pa.ipc.open_stream(ipc).read_all()


def write_with_pylance(ipc: bytes, path: str, version: str, small_pages: bool = False) -> None:
    from lance.file import LanceFileWriter

    table = from_ipc(ipc)
    options = {"data_cache_bytes": 1} if small_pages else {}
    with LanceFileWriter(path, table.schema, version=version, **options) as writer:
        for batch in table.to_batches():
            writer.write_batch(batch)


def read_with_pylance(path: str) -> bytes:
    from lance.file import LanceFileReader

    return to_ipc(LanceFileReader(path).read_all(batch_size=1 << 20).to_table())


def with_hints(table: pa.Table, **hints: str) -> pa.Table:
    """Steers pylance's writer, for every column."""
    metadata = {f"lance-encoding:{key.replace('_', '-')}": value for key, value in hints.items()}
    schema = pa.schema([field.with_metadata(metadata) for field in table.schema])
    return pa.Table.from_arrays(table.columns, schema=schema)


class CountedStream(io.BytesIO):
    """Wimble reads a stream as it would a remote file: by plans, and in few requests."""

    bytes_read = 0

    def readinto(self, buffer):
        self.bytes_read += len(buffer)
        return super().readinto(buffer)

    def read(self, size=-1):
        data = super().read(size)
        self.bytes_read += len(data)
        return data


def _assert_same(found: pa.Table, expected: pa.Table) -> None:
    """Whatever the layout of strings and the names of list items."""
    if found.schema.types == expected.schema.types:
        with contextlib.suppress(AssertionError, pa.ArrowException):
            return assert_same_rows(found, expected)  # Much the quicker, where it can compare.
    return assert_holds(found, columns_of(expected), range(len(expected)))


def check_reads(path: Path, table: pa.Table, seed: int = 0) -> wimble.File:
    """By scan, range and take, from nearby and from afar."""
    draw, count = random.Random(seed), len(table)
    near, far = wimble.open_file(path), wimble.open_file(CountedStream(path.read_bytes()))
    _assert_same(near.to_table(), table)
    for file in near, far:
        for size in (1, 5, min(100, count)) if count else ():
            rows = draw.choices(range(count), k=size)
            _assert_same(file.take(rows), pa.concat_tables(table.slice(row, 1) for row in rows))
        start = draw.randint(0, count)
        stop = min(count, start + draw.choice([2, 1500, 6000]))
        found = file.scanner(row_range=(start, stop), _split_rows=draw.choice([97, 4000]))
        _assert_same(found.to_table(), table[start:stop])
    return near
