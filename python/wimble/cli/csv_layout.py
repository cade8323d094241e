"""Finds a CSV file's separator and its header from its first lines, and reads its cells as text."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.csv

from wimble.cli.sources import Source
from wimble.cli.text_options import TextOptions
from wimble.errors import InvalidArgumentError

_SEPARATORS = "\t;,|"  # Where two fit, the commas are more likely to be decimal.
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 20
_BATCH_ROWS = 16_384
_FIRST_BLOCK = 4 << 20
_LARGEST_BLOCK = 1 << 30
_NUMBER_OR_DATE = re.compile(r"\s*-?\d[\d.,:/ -]*")

_YEAR = re.compile(r"(19|20)\d\d([/-]\d\d)*")  # As may head a column.

_Row = list[str]


@dataclass
class CsvFile:
    source: Source
    encoding: str
    separator: str
    padded: bool  # A space follows each separator.
    titles: int  # The rows above the header.
    header: _Row | None
    width: int
    _block_size = _FIRST_BLOCK

    @classmethod
    def detect(cls, source: Source, options: TextOptions) -> CsvFile:
        csv.field_size_limit(_LARGEST_BLOCK)
        encoding = source.find_encoding(options.encoding)
        with source.text(encoding) as text:
            lines = list(itertools.islice(text, _SAMPLE_ROWS + (options.skip_rows or 0)))
        told = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
        separators = options.separator or (told[1] if told else _SEPARATORS)
        first = options.skip_rows if options.skip_rows is not None else int(told is not None)
        samples = {
            each: list(csv.reader(lines, delimiter=each, skipinitialspace=True))
            for each in separators
        }
        fits = {each: _fit(rows, first, options) for each, rows in samples.items()}
        separator = max(separators, key=lambda each: fits[each][0])
        if fits[separator][0][0] == 0:  # One column, whose values may hold commas.
            unused = (each for each in separators if all(len(row) < 2 for row in samples[each]))
            separator = next(unused, separator)
        titles, rows = fits[separator][1], samples[separator]
        if titles >= len(rows):
            return cls(source, encoding, separator, False, titles, [], 0)
        top = rows[titles]
        if options.skip_rows is None and not options.no_header and all(map(_is_value, top)):
            raise InvalidArgumentError(
                f"{source.name}: the first row holds only numbers; give --no-header if it is data, "
                f"or --skip-rows {titles} if these are the names"
            )
        spaced = next(itertools.islice(csv.reader(lines, delimiter=separator), titles, None), [])
        padded = len(top) > 1 and all(cell.startswith(" ") for cell in spaced[1:])
        header = None if options.no_header else top
        return cls(source, encoding, separator, padded, titles, header, len(top))

    def names(self) -> list[str]:
        """Every column gets a name of its own."""
        names: dict[str, None] = {}
        for index, cell in enumerate(self.header or [""] * self.width, 1):
            stem = cell.strip() or f"column_{index}"
            tries = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
            names[next(name for name in tries if name not in names)] = None
        return list(names)

    def batches(self) -> Iterator[pa.RecordBatch]:
        if self.width == 0:
            return
        done, last_cell = 0, ""
        while True:
            try:
                to_skip = done
                for batch in self._read_padded() if self.padded else self._read():
                    if to_skip < len(batch):
                        done += len(batch) - to_skip
                        last_cell = batch[-1][-1].as_py()
                        yield batch.slice(to_skip)
                    to_skip = max(0, to_skip - len(batch))
                break
            except pa.ArrowInvalid as error:
                if "straddl" not in str(error) or self._block_size >= _LARGEST_BLOCK:
                    raise
                self._block_size *= 4
        _, *later_lines = re.split("[\r\n]", last_cell)
        if any(not line or line.count(self.separator) >= self.width - 1 for line in later_lines):
            self._check_quotes_close()

    def _check_quotes_close(self) -> None:
        """The readers take all that follows a quote that never closes for one last cell."""
        with self.source.text(self.encoding) as text:
            lines = itertools.chain(text, ["end"])
            rows = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.padded)
            starts = deque([1], maxlen=2)
            starts.extend(rows.line_num + 1 for _ in rows)
        if starts[-2] != rows.line_num:  # The added line is not a row of its own.
            raise InvalidArgumentError(
                f"{self.source.name}: cannot read it: a quote in the row at line {starts[-2]} "
                "never closes"
            )

    def _past_header(self) -> tuple[io.TextIOWrapper, int]:
        text = self.source.text(self.encoding)
        rows = csv.reader(
            iter(text.readline, ""), delimiter=self.separator, skipinitialspace=self.padded
        )
        for _ in range(self.titles + (self.header is not None)):
            next(rows)
        return text, rows.line_num

    def _read(self) -> Iterator[pa.RecordBatch]:
        text, lines = self._past_header()
        with text:
            if not text.read(1):
                return
        names, misfits = self.names(), []

        def judge(row: pyarrow.csv.InvalidRow) -> str:
            if not row.text.strip(self.separator + " \t\r\n"):
                return "skip"
            misfits.append(self._misfit(row.number, row.actual_columns, row.text))
            return "error"

        try:
            with self.source.unpacked() as stream:
                yield from pyarrow.csv.open_csv(
                    stream,
                    pyarrow.csv.ReadOptions(
                        use_threads=False,
                        block_size=self._block_size,
                        skip_rows=lines,
                        column_names=names,
                        encoding=self.encoding,
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.separator,
                        newlines_in_values=True,
                        ignore_empty_lines=self.width
                        > 1,  # With one column, a blank line is a row.
                        invalid_row_handler=judge,
                    ),
                    pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
                )
        except pa.ArrowInvalid:
            if misfits:
                raise misfits[0] from None
            raise

    def _read_padded(self) -> Iterator[pa.RecordBatch]:
        """pyarrow does not see a quote that follows a space."""
        text, lines = self._past_header()
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=True)

        def rows() -> Iterator[_Row]:
            for row in reader:
                if len(row) == self.width:
                    yield row
                elif _filled(row):
                    raise self._misfit(lines + reader.line_num, len(row), self.separator.join(row))

        with text:
            remaining = rows()
            while some := list(itertools.islice(remaining, _BATCH_ROWS)):
                columns = [pa.array(cells, pa.string()) for cells in zip(*some, strict=True)]
                yield pa.record_batch(columns, self.names())

    def _misfit(self, number: int, width: int, text: str) -> InvalidArgumentError:
        return InvalidArgumentError(
            f"{self.source.name}: cannot read it: row {number} has {width} fields, not "
            f"{self.width}: {text[:80]!r}; mend it, or see --separator and --skip-rows"
        )


def _filled(row: _Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_value(cell: str) -> bool:
    return _NUMBER_OR_DATE.fullmatch(cell) is not None


def _fit(rows: list[_Row], first: int, options: TextOptions) -> tuple[tuple[float, int], int]:
    """Returns how well the rows make a table of several columns, and where it starts."""
    start = next((i for i in range(first, len(rows)) if _filled(rows[i])), len(rows))
    if start == len(rows):
        return (0, 0), start
    widths = Counter(len(row) for row in rows[start:] if _filled(row))
    width = max(widths, key=lambda each: (widths[each], each))
    # Many lone cells are one column's values, and not a title.
    if options.skip_rows is None and not options.no_header and not _has_lone_cells(rows[start:]):
        start = _below_titles(rows, start, width)
    body = [row for row in rows[start:] if _filled(row)]
    if len(body[0]) < 2:
        return (0, 0), start
    return (sum(len(row) == len(body[0]) for row in body) / len(body), len(body[0])), start


def _has_lone_cells(rows: list[_Row]) -> bool:
    body = [row for row in itertools.dropwhile(lambda row: len(row) < 2, rows) if _filled(row)]
    return 4 * sum(len(row) == 1 for row in body) > len(body)


def _below_titles(rows: list[_Row], start: int, width: int) -> int:
    """A title leaves most of its row empty, and the header that follows it is full of names."""
    for index in range(start, min(len(rows), start + _MOST_TITLE_ROWS)):
        row, filled = rows[index], _filled(rows[index])
        if len(row) == width and filled >= max(2, width - 1):
            values = [cell for cell in row if _is_value(cell)]
            are_years = not _is_value(row[0]) and all(map(_YEAR.fullmatch, values))
            return index if are_years else start
        if 2 * filled > width and (filled > 2 or len(row) == width):
            break
        if len(row) == width == 2 and row[1].strip():  # As pandas leaves its index unnamed.
            break
    return start
