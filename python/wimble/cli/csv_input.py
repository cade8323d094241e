"""Streams CSV files as one table. A first pass finds types that fit every cell."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from wimble.cli.csv_layout import CsvFile
from wimble.cli.csv_types import ColumnSurvey, Reading, cast, values_of
from wimble.cli.formats import Rows, naming
from wimble.cli.sources import Source
from wimble.cli.text_options import TextOptions
from wimble.errors import InvalidArgumentError

_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs"}
_CONVENTION_NAMES = {
    ",": "decimal commas",
    "day-first": "dates with the day first",
    "month-first": "dates with the month first",
}


class CsvInput:
    def __init__(self, sources: Sequence[Source], options: TextOptions) -> None:
        self._options = options
        self._given = {name: _type(alias) for name, alias in options.column_types.items()}
        self._files: list[CsvFile] = []
        self._surveys: dict[str, ColumnSurvey] = {}
        self._row_count = self._blank_rows = 0
        self._last_label = ""
        self.detected: list[str] = []
        for source in sources:
            with naming(source.name, "read"):
                self._files.append(CsvFile.detect(source, options))
        self._name = ", ".join(source.name for source in sources[:3])
        self._survey()
        self._readings = {name: self._choose(name) for name in self._surveys}
        self._describe()

    def rows(self) -> Rows:
        schema = pa.schema({name: self._type_of(name) for name in self._surveys})
        batches = (
            pa.record_batch([self._convert(file, batch, field) for field in schema], schema)
            for file in self._files
            for batch in self._cells(file)
        )
        return Rows(schema, batches, self._row_count)

    def _cells(self, file: CsvFile) -> Iterator[pa.RecordBatch]:
        with naming(file.source.name, "read"):
            for batch in file.batches():
                keep = self._options.keep_blank_rows or file.width == 1
                yield batch if keep else self._without_blank_rows(batch)

    def _without_blank_rows(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        blank = pa.repeat(True, len(batch))
        for cells in batch.columns:
            blank = pc.and_(blank, pc.equal(pc.utf8_trim_whitespace(cells), ""))
            if blank.true_count == 0:
                return batch
        self._blank_rows += blank.true_count
        return batch.filter(pc.invert(blank))

    def _survey(self) -> None:
        conventions = {each for each in (self._options.decimal, self._options.dates) if each}
        new_survey = functools.partial(ColumnSurvey, conventions)
        named = set()
        for file in self._files:
            names = file.names()
            self._surveys |= {name: new_survey() for name in names if name not in self._surveys}
            cells = file.header or names
            named |= {name for name, cell in zip(names, cells, strict=True) if cell.strip()}
        if unknown := self._given.keys() - self._surveys.keys():
            raise InvalidArgumentError(f"{self._name}: no column {unknown.pop()!r}")
        for file in self._files:
            for batch in self._cells(file):
                self._row_count += len(batch)
                self._last_label = batch[0][-1].as_py() if len(batch) else self._last_label
                for name, cells in zip(batch.schema.names, batch.columns, strict=True):
                    self._surveys[name].add(cells)
        # A separator at the end of each line makes a column without a name or a value.
        self._surveys = {
            name: survey
            for name, survey in self._surveys.items()
            if name in named or not survey.is_blank
        }

    def _choose(self, name: str) -> Reading | None:
        survey = self._surveys[name]
        choices = survey.choices()
        if not choices or (name in self._given and _is_text(self._given[name])):
            return None
        if len(choices) == 1 or survey.doubtful is None:
            return choices[0]
        # The other columns may show which way the file is written.
        settled = [each.choices() for each in self._surveys.values()]
        shown = {each[0].convention for each in settled if len(each) == 1}
        separators = {file.separator for file in self._files}
        if "." in survey.doubtful and choices[0].convention == "." and separators != {";"}:
            shown.add(".")
        fitting = [each for each in choices if each.convention in shown]
        if len(fitting) == 1:
            return fitting[0]
        doubt, option = (
            ("a fraction or thousands", "--decimal . or --decimal ,")
            if choices[0].convention in (".", ",")
            else ("day first or month first", "--dates day-first or --dates month-first")
        )
        raise InvalidArgumentError(
            f"{self._name}: column {name!r}: {survey.doubtful!r} may be {doubt}; give {option}, "
            f"or --column-type {name}=string"
        )

    def _type_of(self, name: str) -> pa.DataType:
        if name in self._given:
            return self._given[name]
        if reading := self._readings[name]:
            return reading.type
        return pa.null() if self._surveys[name].is_blank else pa.string()

    def _convert(self, file: CsvFile, batch: pa.RecordBatch, field: pa.Field) -> pa.Array:
        if field.type == pa.null() or batch.schema.get_field_index(field.name) < 0:
            return pa.nulls(len(batch), field.type)
        cells = batch[field.name]
        if not _is_text(field.type):
            reading = self._readings[field.name]
            cells = reading.respell(values_of(cells)) if reading else values_of(cells)
        with naming(f"{file.source.name}: column {field.name!r}", "read"):
            return cast(cells, field.type)

    def _describe(self) -> None:
        found = []
        for file in self._files:
            separator = _SEPARATOR_NAMES.get(file.separator, repr(file.separator))
            found += [
                file.encoding,
                f"separated by {separator}" if file.width > 1 else "one column",
            ]
            if file.titles and file.width:
                found.append(f"{file.titles} rows skipped above the table")
            if missing := [name for name in self._surveys if name not in set(file.names())]:
                found.append(f"{file.source.name} lacks {', '.join(map(repr, missing))}")
        if self._last_label.strip(" :").lower() in ("total", "totals", "grand total", "sum"):
            found.append("the last row looks like totals, and is kept")
        if self._blank_rows:
            found.append(f"{self._blank_rows:,} blank rows dropped")
        for name, reading in self._readings.items():
            if reading and reading.convention in _CONVENTION_NAMES:
                found.append(_CONVENTION_NAMES[reading.convention])
            if name not in self._given and (spoiler := self._surveys[name].spoiler):
                found.append(f"{name!r} is text because of {spoiler[:40]!r}")
        self.detected = list(dict.fromkeys(found))


def _type(alias: str) -> pa.DataType:
    try:
        return pa.type_for_alias(alias)
    except ValueError:
        raise InvalidArgumentError(f"{alias!r} is not a type, such as string") from None


def _is_text(type_: pa.DataType) -> bool:
    return any(word in str(type_) for word in ("string", "binary"))
