"""Scans and takes, over anything that has rows."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

from wimble import _arguments, _native
from wimble._arguments import Bounds, Columns, Filter
from wimble.errors import InvalidArgumentError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    import pyarrow.dataset as ds

_KEPT_SCANNERS = 16


class Scanner:
    """A prepared scan, from `File.scanner`.

    It can run again over any range of rows, and on several threads at once. A method's `row_range`
    counts the file's rows, and narrows the scanner's own.
    """

    __slots__ = ("_native", "_options", "_owner")

    def __init__(self, owner: Scannable, options: dict[str, Any], native: _native.Scanner) -> None:
        self._owner = owner
        self._options = options
        self._native = native

    @property
    def schema(self) -> pa.Schema:
        """The schema of the result."""
        return self._native.schema()

    projected_schema = schema

    def to_table(self, row_range: Bounds | None = None) -> pa.Table:
        """Returns all the rows, in file order."""
        return self._native.to_table(_arguments.row_range(row_range), False)

    def to_batches(self, row_range: Bounds | None = None) -> Iterator[pa.RecordBatch]:
        """Streams the rows in file order. Dropping the iterator cancels its work."""
        return self._native.to_batches(_arguments.row_range(row_range), False)

    def to_reader(self, row_range: Bounds | None = None) -> pa.RecordBatchReader:
        """As `to_batches`, with the schema attached."""
        import pyarrow as pa

        return pa.RecordBatchReader.from_batches(self.schema, self.to_batches(row_range))

    def count_rows(self, row_range: Bounds | None = None) -> int:
        """Counts the rows of the result, reading only what the filter needs."""
        return self._native.count(_arguments.row_range(row_range))

    def splits(self) -> list[tuple[int, int]]:
        """Returns (start, stop) pairs that partition the rows scanned, each for one thread."""
        return self._native.splits()

    def explain_plan(self) -> str:
        """Describes what the scan would do."""
        return self._native.explain()

    def analyze_plan(self) -> str:
        """Runs the scan, and describes what it pruned, read and decoded."""
        return self._native.analyze()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.to_stream()

    def __repr__(self) -> str:
        return f"<wimble.Scanner of {self._owner!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self._owner).scanner, **self._options), (self._owner,)


class Scannable:
    """What one file and a set of files have in common. Thread-safe."""

    def __init__(self, source: _native.Source) -> None:
        self._open_source: _native.Source | None = source
        self._schema: pa.Schema | None = None
        self._scanners: dict[tuple[str, ...] | None, _native.Scanner] = {}

    @property
    def _source(self) -> _native.Source:
        if self._open_source is None:
            raise InvalidArgumentError("the file is closed")
        return self._open_source

    def close(self) -> None:
        """Lets go of the file without waiting to be collected. Its scanners and streams go on."""
        self._open_source = None
        self._scanners = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def schema(self) -> pa.Schema:
        """The columns and their types."""
        if self._schema is None:
            self._schema = self._source.schema()
        return self._schema

    def __len__(self) -> int:
        return self._source.row_count()

    def scanner(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        *,
        limit: int | None = None,
        offset: int | None = None,
        row_range: Bounds | None = None,
        schema: pa.Schema | None = None,
        batch_size: int | None = None,
        _use_zones: bool = True,
        _use_shortcuts: bool = True,
        _split_rows: int | None = None,
    ) -> Scanner:
        """Prepares a scan.

        Args:
            columns: Names or dotted paths, or a dict from names to expressions. By default, all.
            filter: SQL, or a `pyarrow.compute.Expression`.
            limit: The most rows to return.
            offset: How many rows to skip, after the filter.
            row_range: The (start, stop) of the rows to look at, before the filter.
            schema: Other layouts for the columns that it names, such as string for string_view.
            batch_size: The most rows in a batch.
        """
        columns = _arguments.column_list(columns)
        row_range, schema = _arguments.row_range(row_range), _arguments.schema(schema)
        tuning = (_arguments.optional_count("rows", _split_rows, 1), _use_zones, _use_shortcuts)
        native = self._prepare(
            columns, filter, limit, offset, row_range, schema, batch_size, tuning
        )
        options = {
            "columns": columns,
            "filter": filter,
            "limit": limit,
            "offset": offset,
            "row_range": row_range,
            "schema": schema,
            "batch_size": batch_size,
            "_use_zones": _use_zones,
            "_use_shortcuts": _use_shortcuts,
            "_split_rows": _split_rows,
        }
        return Scanner(self, options, native)

    def _prepare(
        self,
        columns: Columns | None,
        filter: Filter | None = None,
        limit: int | None = None,
        offset: int | None = None,
        row_range: Bounds | None = None,
        schema: pa.Schema | None = None,
        batch_size: int | None = None,
        tuning: tuple[int | None, bool, bool] = (None, True, True),
    ) -> _native.Scanner:
        """Small scans take microseconds, so an argument that was left out costs no call."""
        return self._source.scanner(
            None if columns is None else _arguments.columns(columns),
            None if filter is None else _arguments.expression("filter", filter),
            None if row_range is None else _arguments.row_range(row_range),
            0 if offset is None else _arguments.count("offset", offset),
            None if limit is None else _arguments.count("limit", limit),
            None if batch_size is None else _arguments.count("batch_size", batch_size, 1),
            None if schema is None else _arguments.schema(schema),
            *tuning,
        )

    def to_table(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        *,
        limit: int | None = None,
        offset: int | None = None,
        row_range: Bounds | None = None,
        schema: pa.Schema | None = None,
        batch_size: int | None = None,
    ) -> pa.Table:
        """Returns rows in file order. The arguments are those of `scanner`."""
        scanner = self._prepare(columns, filter, limit, offset, row_range, schema, batch_size)
        return scanner.to_table(None, False)

    def to_batches(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        *,
        limit: int | None = None,
        offset: int | None = None,
        row_range: Bounds | None = None,
        schema: pa.Schema | None = None,
        batch_size: int | None = None,
    ) -> Iterator[pa.RecordBatch]:
        """Streams rows in file order. The arguments are those of `scanner`."""
        scanner = self._prepare(columns, filter, limit, offset, row_range, schema, batch_size)
        return scanner.to_batches(None, False)

    def to_pandas(
        self, columns: Columns | None = None, filter: Filter | None = None, **options: Any
    ) -> pd.DataFrame:
        """Returns rows as a pandas frame. The arguments are those of `scanner`."""
        return self.to_table(columns, filter, **options).to_pandas()

    def head(
        self, n: int = 5, columns: Columns | None = None, filter: Filter | None = None
    ) -> pa.Table:
        """Returns the first `n` rows."""
        return self.to_table(columns, filter, limit=_arguments.count("n", n))

    def count_rows(self, filter: Filter | None = None) -> int:
        """Counts the rows that pass `filter`."""
        return len(self) if filter is None else self._prepare((), filter).count(None)

    def take(self, indices: Iterable[int] | pa.Array, columns: Columns | None = None) -> pa.Table:
        """Returns rows by position, in the order given. Positions may repeat."""
        return self._scanner_for_take(columns).take(_arguments.indices(indices))

    def _scanner_for_take(self, columns: Any) -> _native.Scanner:
        """Preparing a scan takes longer than fetching a row, so a few are kept."""
        if columns is not None and type(columns) not in (list, tuple):
            return self._prepare(columns)
        key = None if columns is None else tuple(columns)
        try:
            native = self._scanners.get(key)
        except TypeError:  # Preparing will say what is wrong with the names.
            native = None
        if native is None:
            native = self._prepare(key)
            if len(self._scanners) >= _KEPT_SCANNERS:
                self._scanners = {}
            self._scanners[key] = native
        return native

    def splits(
        self, columns: Columns | None = None, *, rows: int | None = None
    ) -> list[tuple[int, int]]:
        """Returns (start, stop) pairs that partition the rows.

        They follow the layout of `columns`, with at most 100,000 rows each, or else step by `rows`.
        """
        return self.scanner(columns, _split_rows=rows).splits()

    def to_dataset(self) -> ds.Dataset:
        """Returns a pyarrow dataset, into which DuckDB and DataFusion push columns and filters."""
        from wimble._dataset import SplitDataset

        return SplitDataset(self)

    def to_polars(self) -> pl.LazyFrame:
        """Returns a Polars lazy frame, which pushes columns, filters and limits down."""
        from wimble._polars import scan

        return scan(self)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scanner().__arrow_c_stream__(requested_schema)
