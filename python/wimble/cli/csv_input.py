"""Streams a CSV file, whose types are known only once all of it has been seen.

pyarrow infers types from the first block. If a later value does not fit, one more pass finds types
that fit every value, and the conversion starts again with those.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from wimble.cli.inference import LONG_DIGITS, StartAgain, is_rounded, may_be_rounded
from wimble.errors import InvalidArgumentError

_LARGEST_BLOCK = 1 << 30
_LONG_NUMBER = rf"^\s*[+-]?\d{{{LONG_DIGITS},}}(\.\d*)?\s*$"


@dataclasses.dataclass(frozen=True)
class CsvInput:
    path: str
    given_types: Mapping[str, pa.DataType]
    surveyed_types: Mapping[str, pa.DataType] | None = None
    block_size: int = 1 << 20

    def open(self) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        """This and the batches may raise StartAgain."""
        try:
            reader = self._reader({**(self.surveyed_types or {}), **self.given_types})
        except pa.ArrowInvalid as error:
            self._grow_block_for(error)
            raise
        if unknown := self.given_types.keys() - set(reader.schema.names):
            raise InvalidArgumentError(f"{self.path}: no column {unknown.pop()!r}")
        return reader.schema, self._batches(reader)

    def _reader(
        self, types: Mapping[str, pa.DataType], skip_blank: bool = True
    ) -> pa.RecordBatchReader:
        reader = csv.open_csv(
            self.path,
            csv.ReadOptions(block_size=self.block_size, use_threads=False),
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=skip_blank),
            csv.ConvertOptions(column_types=types),
        )
        # With one column, a blank line is a row.
        return self._reader(types, False) if skip_blank and len(reader.schema) == 1 else reader

    def _batches(self, reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        guessing = self.surveyed_types is None
        try:
            for batch in reader:
                if guessing and any(map(may_be_rounded, batch.columns)):
                    break
                yield batch
            else:
                return
        except pa.ArrowInvalid as error:
            self._grow_block_for(error)
            if not guessing or "conversion error" not in str(error):
                raise
        try:
            types = self._survey(reader.schema)
        except pa.ArrowInvalid as error:
            self._grow_block_for(error)
            raise
        raise StartAgain(dataclasses.replace(self, surveyed_types=types))

    def _grow_block_for(self, error: pa.ArrowInvalid) -> None:
        if "straddl" in str(error) and self.block_size < _LARGEST_BLOCK:
            raise StartAgain(dataclasses.replace(self, block_size=4 * self.block_size))

    def _survey(self, guessed: pa.Schema) -> dict[str, pa.DataType]:
        as_text = {
            field.name: field.type if field.type == pa.binary() else pa.string()
            for field in guessed
        }
        types = {name: pa.null() for name, type_ in as_text.items() if type_ == pa.string()}
        long_numbers = set()
        for batch in self._reader(as_text):
            for name, cells in zip(batch.schema.names, batch.columns, strict=True):
                if types.get(name, pa.string()) != pa.string():
                    types[name] = _common_type(types[name], _inferred_type(cells))
                    if _has_rounded(cells):
                        long_numbers.add(name)
        rounded = {name for name in long_numbers if types[name] == pa.float64()}
        return types | dict.fromkeys(rounded, pa.string())


def _has_rounded(cells: pa.Array) -> bool:
    long = cells.filter(pc.match_substring_regex(cells, _LONG_NUMBER))
    return any(map(is_rounded, long.to_pylist()))


def _inferred_type(cells: pa.Array) -> pa.DataType:
    """pyarrow infers only while it reads, so the cells are written out for it."""
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table([cells], ["cells"]), sink)
    options = csv.ReadOptions(block_size=sink.tell() + 1, use_threads=False)
    parse = csv.ParseOptions(newlines_in_values=True)
    return csv.read_csv(pa.BufferReader(sink.getvalue()), options, parse).schema[0].type


def _common_type(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    ladders = [
        [pa.null(), first],
        [pa.null(), second],
        [pa.int64(), pa.float64()],
        [pa.date32(), pa.timestamp("s"), pa.timestamp("ns")],
        [pa.timestamp("s", "UTC"), pa.timestamp("ns", "UTC")],
    ]
    for ladder in ladders:
        if first in ladder and second in ladder:
            return max(first, second, key=ladder.index)
    return pa.string()
