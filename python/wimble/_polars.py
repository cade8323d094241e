"""A Polars source over Wimble's scans."""

from __future__ import annotations

import json
from collections.abc import Iterator

import polars as pl
import pyarrow as pa
from polars.io.plugins import register_io_source

from wimble._polars_filter import Pushed, weaker_filter
from wimble._scanner import Scannable

_SMALL_FRAME_BYTES = 1 << 20


def scan(owner: Scannable) -> pl.LazyFrame:
    def frames(
        columns: list[str] | None,
        predicate: pl.Expr | None,
        row_limit: int | None,
        batch_size: int | None,
    ) -> Iterator[pl.DataFrame]:
        needed = columns
        if columns is not None and predicate is not None:
            needed = list(dict.fromkeys([*columns, *predicate.meta.root_names()]))
        pushed = Pushed() if predicate is None else _pushed(predicate, owner.schema)
        batches = owner.scanner(
            needed,
            pushed.filter,
            # Polars's limit applies before its predicate.
            row_range=None if row_limit is None else (0, min(row_limit, len(owner))),
            batch_size=batch_size,
        ).to_batches()
        for rows in _gathered(batches):
            frame = pl.DataFrame(rows)
            if predicate is not None:
                frame = _rechecked(frame, predicate) if pushed.is_whole else frame.filter(predicate)
            yield frame if columns is None else frame[:, columns]

    empty = pl.DataFrame(pa.Table.from_batches([], owner.schema))
    return register_io_source(frames, schema=empty.schema)


def _gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table | pa.RecordBatch]:
    """Polars spends about 0.5 ms on a frame, so the small batches of a filter are joined.

    The first go ahead in small groups, in case they are all that is wanted.
    """
    most_batches = 1
    for first in batches:
        group, size = [first], first.get_total_buffer_size()
        while len(group) < most_batches and size < _SMALL_FRAME_BYTES and first.num_columns:
            if (batch := next(batches, None)) is None:
                break
            group.append(batch)
            size += batch.get_total_buffer_size()
        yield first if len(group) == 1 else pa.Table.from_batches(group)
        most_batches = min(4 * most_batches, 64)


def _rechecked(frame: pl.DataFrame, predicate: pl.Expr) -> pl.DataFrame:
    """Returns what `frame.filter` would, on one thread, and sooner where every row passes."""
    keep = frame.select(predicate).to_series()
    return frame if keep.all(ignore_nulls=False) else frame.filter(keep)


def _pushed(predicate: pl.Expr, schema: pa.Schema) -> Pushed:
    try:
        return weaker_filter(json.loads(predicate.meta.serialize(format="json")), schema)
    except (pl.exceptions.PolarsError, RecursionError):
        return Pushed()  # It holds a Python function that cannot be pickled, say.
