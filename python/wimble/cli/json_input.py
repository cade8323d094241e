"""Streams JSON files as one table, whose types are known only once all of them have been seen.

pyarrow reads JSON Lines, with the types of its first block. If a later value does not fit, or a
number may have lost digits, one more pass finds types that hold everything.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import pyarrow as pa
import pyarrow.json

from wimble.cli.formats import Rows, naming
from wimble.cli.inference import may_be_rounded
from wimble.cli.json_records import JsonRecords, spell
from wimble.cli.json_types import Shape
from wimble.cli.sources import Source
from wimble.cli.text_options import TextOptions

_FIRST_BLOCK = 1 << 20


class StartAgain(Exception):
    """The rows so far must be dropped, and `rows` called again."""


class JsonInput:
    def __init__(
        self, sources: Sequence[Source], is_lines: bool, options: TextOptions, scratch: ExitStack
    ) -> None:
        self._is_lines, self._key, self._scratch = is_lines, options.records, scratch
        self._encodings = {}
        for source in sources:
            with naming(source.name, "read"):
                self._encodings[source] = source.find_encoding(options.encoding)
        self._sources = sources
        self._schema: pa.Schema | None = None
        self._schema_of_lines: pa.Schema | None = None
        self._block_size = _FIRST_BLOCK
        self.detected = list(dict.fromkeys(self._encodings.values()))
        if is_lines and len(sources) == 1 and self.detected == ["utf-8"]:
            self._lines = sources[0]
        else:
            self._lines = self._write_lines(text for _, text in self._records())

    def rows(self) -> Rows:
        """This and its batches may raise StartAgain."""
        parse = pyarrow.json.ParseOptions(explicit_schema=self._schema_of_lines)
        read = pyarrow.json.ReadOptions(use_threads=False, block_size=self._block_size)
        try:
            reader = pyarrow.json.open_json(self._lines.unpacked(), read, parse)
        except pa.ArrowInvalid as error:
            if "Empty JSON stream" in str(error):
                return Rows(pa.schema([]), ())
            raise self._survey(error) from None
        return Rows(self._schema or reader.schema, self._batches(reader))

    def _batches(self, reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        with naming(self._lines.name, "read"):
            try:
                for batch in reader:
                    if self._schema is None and any(map(may_be_rounded, batch.columns)):
                        raise self._survey(None)
                    same = self._schema == self._schema_of_lines
                    yield batch if same else batch.cast(self._schema)
            except pa.ArrowInvalid as error:
                raise self._survey(error) from None

    def _survey(self, error: Exception | None) -> Exception:
        if self._schema is not None and error is not None:
            return error
        shape = Shape()
        for record, _ in self._records():
            shape.add(record)
        self._schema, self._schema_of_lines = (
            pa.schema(type_ if type_.num_fields else [])
            for type_ in (shape.arrow_type(), shape.arrow_type(as_fitted=True))
        )
        mixed = shape.mixed_places()
        self.detected += [f"{name!r} is text because its values differ in kind" for name in mixed]
        fits = not mixed and self._schema == self._schema_of_lines
        self._lines = self._write_lines(
            text if fits else spell(shape.fitted(record)) for record, text in self._records()
        )
        return StartAgain()

    def _records(self) -> Iterator[tuple[dict[str, Any], str]]:
        for source in self._sources:
            with naming(source.name, "read"), source.text(self._encodings[source]) as text:
                records = JsonRecords(text, source.name)
                yield from records.read(not self._is_lines, self._key)
            if records.layout not in self.detected:
                self.detected.append(records.layout)

    def _write_lines(self, texts: Iterable[str]) -> Source:
        lines = self._scratch.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
        for text in texts:
            # No string holds a bare line end, so these are only spaces.
            line = text.replace("\n", " ").replace("\r", " ").encode() + b"\n"
            self._block_size = max(self._block_size, len(line) + 1)
            lines.write(line)
        lines.flush()
        return Source(self._sources[0].name, lines.name)
