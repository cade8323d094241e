"""Converts one file to another format."""

from __future__ import annotations

import functools
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

import wimble
from wimble.cli import formats
from wimble.cli.csv_input import CsvInput
from wimble.cli.inference import StartAgain, TextInput
from wimble.cli.json_input import JsonInput
from wimble.cli.terminal import progress_bar

_READERS = {
    "vortex": formats.read_native,
    "lance-file": formats.read_native,
    "parquet": formats.read_parquet,
    "arrow": formats.read_arrow,
    "arrows": formats.read_arrow,
}


def convert(
    source: str,
    source_format: str,
    dest: str,
    dest_format: str,
    column_types: Mapping[str, str],
    write_options: Mapping[str, Any],
) -> int:
    """Returns the number of rows."""
    if not stat.S_ISREG(os.stat(source).st_mode):
        raise wimble.InvalidArgumentError(f"{source}: not a regular file")
    copy = functools.partial(_copy, source, dest, dest_format, write_options)
    if source_format in _READERS:
        return copy(lambda: _READERS[source_format](source))
    types = {name: _type(alias) for name, alias in column_types.items()}
    settings: TextInput = CsvInput(source, types) if source_format == "csv" else JsonInput(source)
    while True:
        try:
            return copy(functools.partial(_read_text, settings))
        except StartAgain as again:
            settings = again.settings


def _type(alias: str) -> pa.DataType:
    try:
        return pa.type_for_alias(alias)
    except ValueError:
        raise wimble.InvalidArgumentError(f"{alias!r} is not a type, such as string") from None


def _read_text(settings: TextInput) -> formats.Rows:
    return formats.Rows(*settings.open())


@contextmanager
def _naming(path: str, action: str) -> Iterator[None]:
    """pyarrow's messages seldom say which file they are about."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, wimble.Error):
            raise
        raise wimble.Error(f"{path}: cannot {action} it: {error}") from error


def _copy(
    source: str,
    dest: str,
    dest_format: str,
    write_options: Mapping[str, Any],
    read: Callable[[], formats.Rows],
) -> int:
    with _naming(source, "read"):
        rows = read()
    done = 0

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal done
        with _naming(source, "read"):
            for batch in rows.batches:
                yield batch
                done += batch.num_rows
                show(done)

    with progress_bar(os.path.basename(dest), rows.total) as show, _naming(dest, "write"):
        if dest_format in ("vortex", "lance-file"):
            reader = pa.RecordBatchReader.from_batches(rows.schema, batches())
            format: Any = dest_format.removesuffix("-file")
            wimble.write_file(reader, dest, format=format, metadata=rows.metadata, **write_options)
        else:
            with formats.create_whole(dest) as out:
                _writer(dest_format)(out, rows.schema, batches(), **write_options)
    return done


def _writer(format: str) -> Callable[..., None]:
    from wimble.cli import printers

    writers: dict[str, Callable[..., None]] = {
        "parquet": formats.write_parquet,
        "arrow": formats.write_arrow,
        "arrows": formats.write_arrows,
        "csv": printers.write_csv,
        "jsonl": printers.write_jsonl,
    }
    return writers[format]
