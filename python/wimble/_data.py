"""Turns whatever a caller wants written into a stream of record batches."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from wimble import _arguments
from wimble._arguments import is_a
from wimble._scanner import Scannable, Scanner
from wimble.errors import InvalidArgumentError

_FORMS = "Arrow data, a data frame, a dict of columns, a list of dicts or an iterable of batches"


def to_batches(data: Any, schema: pa.Schema | None) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """Returns a schema, and batches that all have it. Given a schema, casts the batches to it."""
    found, batches = _open(data, schema)
    if schema is None:
        return found, _checked(batches, found)
    return schema, _checked((_cast(batch, schema) for batch in batches), schema)


def has_dictionary(type_: pa.DataType) -> bool:
    if isinstance(type_, pa.BaseExtensionType):
        return has_dictionary(type_.storage_type)
    children = (type_.field(index).type for index in range(type_.num_fields))
    return pa.types.is_dictionary(type_) or any(map(has_dictionary, children))


@contextmanager
def _converting() -> Iterator[None]:
    """Only pyarrow's own work belongs in here, so that the caller's exceptions pass unchanged."""
    try:
        yield
    except (pa.ArrowException, ValueError, TypeError, KeyError, OverflowError) as error:
        if isinstance(error, MemoryError):
            raise
        raise InvalidArgumentError(f"data cannot be converted to Arrow: {error}") from error


def _open(data: Any, schema: pa.Schema | None) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    if isinstance(data, Mapping):
        data = _table_of_columns(dict(data), schema)
    elif isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        data = _table_of_rows(data, schema)
    elif schema is not None and is_a(data, "pandas", "DataFrame"):
        with _converting():
            data = pa.Table.from_pandas(data, schema)
    return _open_arrow(data) or _open_iterable(data, schema)


def _open_arrow(data: Any) -> tuple[pa.Schema, Iterable[pa.RecordBatch]] | None:
    # An exception loses its type in a C stream, so streams that may raise are read directly.
    if isinstance(data, pa.RecordBatch):
        return data.schema, [data]
    if isinstance(data, pa.RecordBatchReader):
        return data.schema, data
    if isinstance(data, pa.Table):
        return data.schema, data.to_batches() if len(data) else _empty_batches(data)
    if isinstance(data, Scannable | Scanner):
        return data.schema, _scanned(data, data.to_batches())
    if is_a(data, "pyarrow.dataset", "Dataset"):
        return data.schema, data.to_batches()
    if is_a(data, "pyarrow.dataset", "Scanner") or is_a(
        data, "wimble._table.scanner", "LanceScanner"
    ):
        return data.projected_schema, data.to_batches()
    with _converting():
        if is_a(data, "pandas", "DataFrame"):
            return _open_arrow(pa.Table.from_pandas(data))
        if hasattr(data, "__arrow_c_stream__"):
            return _open_arrow(pa.RecordBatchReader.from_stream(data))
        if hasattr(data, "__arrow_c_array__"):
            return _open_arrow(pa.record_batch(data))
    return None


def _empty_batches(table: pa.Table) -> Iterator[pa.RecordBatch]:
    """For a table without rows, whose categories `to_batches` would lose."""
    empty = {
        index: [chunk for chunk in table.column(index).chunks if not len(chunk)]
        for index, type_ in enumerate(table.schema.types)
        if has_dictionary(type_)
    }
    for chunks in itertools.zip_longest(*empty.values()):
        batch = _without_rows(table)
        for index, chunk in zip(empty, chunks, strict=True):
            if chunk is not None:
                batch = batch.set_column(index, batch.field(index), chunk)
        yield batch


def _without_rows(table: pa.Table) -> pa.RecordBatch:
    """pyarrow cannot make arrays of some nested types, nor take a chunk of some intervals."""
    fields, chunks = list(table.schema), {}
    for index, field in enumerate(fields):
        if not str(field.type).endswith("_interval") and table.column(index).num_chunks:
            fields[index], chunks[index] = pa.field("", pa.null()), table.column(index).chunk(0)
    batch = pa.RecordBatch.from_struct_array(pa.nulls(0, pa.struct(fields)))
    for index, chunk in chunks.items():
        batch = batch.set_column(index, table.field(index), chunk.slice(0, 0))
    return batch


def _scanned(
    source: Scannable | Scanner, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """A scan that finds no rows gives its categories only as a table."""
    found = False
    for batch in batches:
        found = True
        yield batch
    if not found and any(map(has_dictionary, source.schema.types)):
        yield from _empty_batches(source.to_table())


def _open_iterable(
    data: Any, schema: pa.Schema | None
) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise _arguments.wrong_type("data", _FORMS, data)
    parts = map(_open_part, data)
    first = next(parts, None)
    if first is None:
        if schema is None:
            raise InvalidArgumentError("data is empty, so it has no columns; pass schema=")
        return schema, ()
    rest = itertools.chain.from_iterable(batches for _, batches in parts)
    return first[0], itertools.chain(first[1], rest)


def _open_part(part: object) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    opened = _open_arrow(part)
    if opened is None:
        raise _arguments.wrong_type("each item of data", "a record batch or a table", part)
    return opened


def _table_of_rows(rows: Iterable[Any], schema: pa.Schema | None) -> pa.Table:
    names: dict[Any, None] = dict.fromkeys(schema.names if schema is not None else ())
    for row in rows:
        if not isinstance(row, Mapping):
            raise _arguments.wrong_type("each row of data", "a dict", row)
        names.update(dict.fromkeys(row))
    if not names:
        raise InvalidArgumentError("the rows of data have no columns")
    return _table_of_columns({name: [row.get(name) for row in rows] for name in names}, schema)


def _table_of_columns(columns: dict[Any, Any], schema: pa.Schema | None) -> pa.Table:
    if schema is not None and (extra := columns.keys() - set(schema.names)):
        raise InvalidArgumentError(f"data has the column {extra.pop()!r}, which schema lacks")
    with _converting():
        return pa.table(columns, schema=schema)


def _cast(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    if batch.schema.equals(schema):
        return batch
    with _converting():
        names = batch.schema.names
        if names != schema.names and sorted(names) == sorted(schema.names):
            batch = batch.select(schema.names)
        try:
            return batch.cast(schema)
        except pa.ArrowException as error:
            raise _naming_column(error, batch, schema) from None


def _naming_column(error: Exception, batch: pa.RecordBatch, schema: pa.Schema) -> Exception:
    """pyarrow does not say which column it could not cast."""
    for column, field in zip(batch.columns, schema, strict=False):
        try:
            column.cast(field.type)
        except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError):
            return ValueError(f"column {field.name!r}: {error}")
    return error


def _checked(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """The engine takes a batch's buffers on trust, so a batch of other types must stop here."""
    for number, batch in enumerate(batches, 1):
        found = batch.schema
        if not found.equals(schema) and (found.names, found.types) != (schema.names, schema.types):
            raise InvalidArgumentError(f"batch {number} of data {_difference(found, schema)}")
        if not batch.is_cpu:
            raise InvalidArgumentError(f"batch {number} of data is not in the host's memory")
        yield batch


def _difference(found: pa.Schema, expected: pa.Schema) -> str:
    if found.names != expected.names:
        return f"has the columns {found.names} instead of {expected.names}"
    field, wanted = next((a, b) for a, b in zip(found, expected, strict=True) if a.type != b.type)
    return f"has {field.type} instead of {wanted.type} in column {field.name!r}"
