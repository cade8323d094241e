"""Converts files to another format."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import pyarrow as pa

import wimble
from wimble import _storage
from wimble.cli import formats, table_files
from wimble.cli.csv_input import CsvInput
from wimble.cli.formats import naming
from wimble.cli.json_input import JsonInput, StartAgain
from wimble.cli.sources import Source
from wimble.cli.terminal import progress_bar
from wimble.cli.text_options import TextOptions

_READERS = {
    "vortex": formats.read_native,
    "lance": table_files.read_table,
    "lance-file": formats.read_native,
    "parquet": formats.read_parquet,
    "arrow": formats.read_arrow,
    "arrows": formats.read_arrow,
}


def convert(
    inputs: Sequence[str],
    source_format: str,
    dest: str,
    dest_format: str,
    text_options: TextOptions,
    write_options: Mapping[str, Any],
) -> tuple[int, list[str]]:
    """Returns the number of rows, and what was detected about text."""
    with ExitStack() as scratch:
        sources = [Source.of(given, scratch) for given in inputs]
        if source_format in _READERS:
            rows = formats.read_in_turn(_READERS[source_format], sources)
            return _copy(rows, dest, dest_format, write_options), []
        text = (
            JsonInput(sources, source_format == "jsonl", text_options, scratch)
            if source_format in ("json", "jsonl")
            else CsvInput(sources, text_options)
        )
        while True:
            try:
                with naming(sources[0].name, "read"):
                    return _copy(text.rows(), dest, dest_format, write_options), text.detected
            except StartAgain:
                continue


def _copy(rows: formats.Rows, dest: str, dest_format: str, write_options: Mapping[str, Any]) -> int:
    done, name = 0, _storage.shown(dest)

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal done
        for batch in rows.batches:
            yield batch
            done += batch.num_rows
            show(done)

    with progress_bar(os.path.basename(name), rows.total) as show, naming(name, "write"):
        if dest_format in ("vortex", "lance-file"):
            reader = pa.RecordBatchReader.from_batches(rows.schema, batches())
            format: Any = dest_format.removesuffix("-file")
            wimble.write_file(reader, dest, format=format, metadata=rows.metadata, **write_options)
        elif dest_format == "lance":
            reader = pa.RecordBatchReader.from_batches(rows.schema, batches())
            table_files.write_table(reader, dest, **write_options)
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
