"""Writes record batches as an aligned table, CSV or JSON Lines."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from wimble.cli import values
from wimble.cli.terminal import printable

_ROWS_AT_ONCE = 16_384
_ROWS_TO_MEASURE = 1000
_WIDEST_PADDING = 60
_FORMULA_START = r"^\s*[=+\-@＝＋－＠]|^[\t\r\n]"


def write_jsonl(out: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    for batch in _pieces(batches):
        _write_lines(out, values.json_objects(schema.names, values.columns_of(batch), len(batch)))


def write_csv(
    out: IO[bytes],
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    *,
    spreadsheet: bool = False,
    separator: str = ",",
) -> None:
    """A null is an empty field, and an empty string is "". A terminal gets controls spelt out."""
    on_terminal = out.isatty()

    def fields(array: pa.Array) -> pa.Array:
        cells = values.to_text(array)
        if not values.is_number(array.type):
            if spreadsheet:
                is_formula = pc.match_substring_regex(cells, _FORMULA_START)
                cells = pc.if_else(is_formula, values.concatenate("'", cells), cells)
            # Some spreadsheets also start a new cell at a semicolon or a tab.
            cells = _quote(values.to_printable(cells) if on_terminal else cells, '^$|[",;\t\r\n]')
        return cells.fill_null(values.text(""))

    pieces = _first_read(_pieces(batches))
    header = fields(pa.array(schema.names, pa.large_string()))
    out.write(separator.join(header.to_pylist()).encode() + b"\n")
    for batch in pieces:
        if batch.num_columns:
            _write_lines(
                out, values.concatenate(*map(fields, values.columns_of(batch)), separator=separator)
            )


def write_table(out: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """Widths come from the first rows, so that the rest can stream. No value is cut short."""
    pieces = (list(map(_cells, values.columns_of(batch))) for batch in _pieces(batches))
    if not schema:
        return
    first: list[list[pa.Array]] = []
    while sum(len(columns[0]) for columns in first) < _ROWS_TO_MEASURE:
        if (columns := next(pieces, None)) is None:
            break
        first.append(columns)

    header = [pa.array([printable(name)], pa.large_string()) for name in schema.names]
    widths = [
        min(max(pc.max(_widths(cells)).as_py() for cells in column), _WIDEST_PADDING)
        for column in zip(header, *first, strict=True)
    ]
    rule = [pa.array(["-" * width], pa.large_string()) for width in widths]
    on_right = [values.is_number(field.type) for field in schema]
    for columns in itertools.chain([header, rule], first, pieces):
        padded = list(map(_pad, columns, widths, on_right))
        if not on_right[-1]:
            padded[-1] = columns[-1]
        _write_lines(out, values.concatenate(*padded, separator="  "))


def _pieces(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
            yield batch.slice(start, _ROWS_AT_ONCE)


def _first_read(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """So that a scan which fails at once prints no header."""
    return itertools.chain(list(itertools.islice(batches, 1)), batches)


def _write_lines(out: IO[bytes], lines: pa.Array) -> None:
    ended = values.concatenate(lines, "\n")
    _, offsets, text = ended.buffers()
    bounds = memoryview(offsets).cast("q")
    out.write(memoryview(text)[bounds[ended.offset] : bounds[ended.offset + len(ended)]])


def _quote(cells: pa.Array, where: str) -> pa.Array:
    needed = pc.match_substring_regex(cells, where)
    if not pc.any(needed).as_py():
        return cells
    quoted = values.concatenate('"', pc.replace_substring(cells, '"', '""'), '"')
    return pc.if_else(needed, quoted, cells)


def _cells(array: pa.Array) -> pa.Array:
    return values.to_printable(values.to_text(array)).fill_null(values.text("null"))


def _widths(cells: pa.Array) -> pa.Array:
    if pc.all(pc.string_is_ascii(cells)).as_py():
        return pc.binary_length(cells)
    from rich.cells import cell_len

    return pa.array(map(cell_len, cells.to_pylist()), pa.int64())


def _pad(cells: pa.Array, width: int, on_right: bool) -> pa.Array:
    missing = pc.max_element_wise(pc.subtract(width, _widths(cells)), 0)
    spaces = pc.binary_repeat(values.text(" "), missing)
    return values.concatenate(spaces, cells) if on_right else values.concatenate(cells, spaces)
