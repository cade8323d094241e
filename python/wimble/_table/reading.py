"""The ways to read a table."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Unpack, cast

import pyarrow as pa
import pyarrow.dataset as ds

from wimble import _arguments, _native, _storage
from wimble._arguments import Columns, Filter
from wimble._dataset import ForeignDataset, SplitDataset, is_datafusion
from wimble._table.handle import Handle
from wimble._table.rows import TableRows
from wimble._table.scanner import (
    LanceScanner,
    ScanOptions,
    arguments_of,
    prepare,
    scan_options,
    split_scan_options,
)
from wimble._unsupported import refuse
from wimble.bitmap import Bitmap
from wimble.errors import InvalidArgumentError, also

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from wimble.fragment import LanceFragment

_NO_ROW = 2**64 - 1


class Reading(Handle, ForeignDataset):
    """The reading half of `LanceDataset`, and what makes it a pyarrow dataset."""

    _kept_rows: TableRows | None = None

    def _attach(
        self,
        table: _native.Table,
        storage_options: _storage.StorageOptions | None,
        default_scan_options: Mapping[str, Any] | None,
    ) -> None:
        super()._attach(table, storage_options, default_scan_options)
        self._stand_on_nothing()

    @property
    def _rows(self) -> TableRows:
        rows = self._kept_rows
        if rows is None or rows.table is not self._table:
            rows = self._kept_rows = TableRows(self._table)
        return rows

    @property
    def schema(self) -> pa.Schema:
        """The columns and their types, and any that the default scan options add."""
        schema = _native.declared_schema(self._table)
        defaults = self._default_scan_options or {}
        for option, name in (("with_row_id", "_rowid"), ("with_row_address", "_rowaddr")):
            if defaults.get(option):
                schema = schema.append(pa.field(name, pa.uint64()))
        return schema

    def __len__(self) -> int:
        return self._table.count_rows()

    def scanner(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        offset: int | None = None,
        nearest: Mapping[str, Any] | None = None,
        batch_size: int | None = None,
        batch_size_bytes: int | None = None,
        batch_readahead: int | None = None,
        fragment_readahead: int | None = None,
        scan_in_order: bool | None = None,
        fragments: Iterable[LanceFragment] | None = None,
        index_segments: object = None,
        full_text_query: object = None,
        **options: Unpack[ScanOptions],
    ) -> LanceScanner:
        """Prepares a scan. Rows come in the table's order, unless `order_by` gives another.

        Args:
            columns: Names or dotted paths, or a dict from names to expressions. By default, all.
            filter: SQL, or a `pyarrow.compute.Expression`.
            limit: The most rows to return.
            offset: How many rows to skip, after the filter and the ordering.
            batch_size: The most rows in a batch.
            fragments: Scans only these, in this order.
            with_row_id: Adds the column `_rowid`.
            with_row_address: Adds the column `_rowaddr`.
            use_stats: Skips the rows that statistics rule out. On by default.
            blob_handling: "all_binary" returns the bytes of blobs instead of their descriptors.
            use_scalar_index: On by default.
            include_deleted_rows: Returns them too, with a null `_rowid`.
            strict_batch_size: Every batch but the last has exactly `batch_size` rows.
            order_by: Names, or `ColumnOrdering`s. Rows that tie keep their order.

        pylance's settings for read-ahead and buffers are accepted and unused.
        """
        return LanceScanner(self, arguments_of(locals()))

    def _prepare(self, options: Mapping[str, Any]) -> _native.TableScanner:
        return prepare(self._table, scan_options(self._default_scan_options, options))

    def to_table(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        offset: int | None = None,
        nearest: Mapping[str, Any] | None = None,
        batch_size: int | None = None,
        batch_size_bytes: int | None = None,
        batch_readahead: int | None = None,
        fragment_readahead: int | None = None,
        scan_in_order: bool | None = None,
        **options: Unpack[ScanOptions],
    ) -> pa.Table:
        """Returns rows. The arguments are those of `scanner`."""
        return self._prepare(arguments_of(locals())).to_table(None, False)

    def to_batches(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        offset: int | None = None,
        nearest: Mapping[str, Any] | None = None,
        batch_size: int | None = None,
        batch_size_bytes: int | None = None,
        batch_readahead: int | None = None,
        fragment_readahead: int | None = None,
        scan_in_order: bool | None = None,
        **options: Unpack[ScanOptions],
    ) -> Iterator[pa.RecordBatch]:
        """Streams rows. The arguments are those of `scanner`."""
        return self._prepare(arguments_of(locals())).to_batches(None, False)

    def to_pandas(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        offset: int | None = None,
        nearest: Mapping[str, Any] | None = None,
        batch_size: int | None = None,
        batch_readahead: int | None = None,
        fragment_readahead: int | None = None,
        scan_in_order: bool | None = None,
        *,
        blob_mode: str = "lazy",
        **options: Any,
    ) -> pd.DataFrame:
        """Returns rows as a frame. Keywords that `scanner` lacks go to pyarrow's `to_pandas`."""
        own, others = split_scan_options(arguments_of(locals()))
        return LanceScanner(self, own).to_pandas(**others)

    def to_polars(self) -> pl.LazyFrame:
        """Returns a Polars lazy frame, which pushes columns, filters and limits down."""
        return self._rows.to_polars()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._prepare({}).to_stream()

    def head(self, num_rows: int, **options: Any) -> pa.Table:
        """Returns the first rows. The options are those of `scanner`."""
        options["limit"] = _arguments.count("num_rows", num_rows)
        return self.to_table(**options)

    def slice(self, start: int, end: int, columns: Columns | None = None) -> pa.Table:
        """Returns the rows from position `start` up to `end`, or to the table's end."""
        start = _arguments.count("start", start)
        return self.to_table(columns, None, _arguments.count("end", end, start) - start, start)

    def count_rows(self, filter: Filter | None = None, **options: Any) -> int:
        """Counts the rows that pass `filter`. The default scan options do not apply."""
        if filter is None and not options:
            return self._table.count_rows()
        with also(OSError):
            options = scan_options(None, options | {"filter": filter, "columns": ()})
            return prepare(self._table, options).count(None)

    def take(
        self,
        indices: Iterable[int] | pa.Array,
        columns: Columns | None = None,
        *,
        io_parallelism: int | None = None,
    ) -> pa.Table:
        """Returns rows by position, in the order given. Positions may repeat.

        Unlike a scan, it returns a field that is named by its path within its struct.
        """
        return self._rows.take(indices, columns)

    def _take_rows(
        self,
        row_ids: Iterable[int] | pa.Array,
        columns: Columns | None = None,
        *,
        ignore_deletions: bool = False,
    ) -> pa.Table:
        """Returns rows by `_rowid`, in the order given, leaving out those that are not live."""
        refuse(ignore_deletions=ignore_deletions)
        return self._rows.take_ids(row_ids, columns)

    def get_row_addresses(self, row_ids: Iterable[int | None] | pa.Array) -> pa.UInt64Array:
        """Where each row now is. With stable row IDs, one that is not live gives null."""
        is_arrow = isinstance(row_ids, pa.Array | pa.ChunkedArray)
        listed = _arguments.items(
            "row_ids", cast("Any", row_ids).to_pylist() if is_arrow else row_ids, "integers"
        )
        found = [_arguments.optional_count("each of row_ids", id_) for id_ in listed]
        if self._table.has_stable_row_ids():
            ids = [_NO_ROW if id_ is None else id_ for id_ in found]
            addresses = _native.addresses_of_ids(self._table, ids)
            found = [None if address == _NO_ROW else address for address in addresses]
        return pa.array(found, pa.uint64())

    def sample(
        self,
        num_rows: int,
        columns: Columns | None = None,
        randomize_order: bool = True,
        *,
        seed: int | None = None,
        io_parallelism: int | None = None,
    ) -> pa.Table:
        """Returns distinct random rows, in random order or else in the table's.

        Without a `seed` it draws from Python's `random`, as pylance does.
        """
        count, total = _arguments.count("num_rows", num_rows), len(self)
        if count > total:
            raise InvalidArgumentError(f"cannot sample {count} rows: there are {total}")
        source = random if seed is None else random.Random(_arguments.count("seed", seed))
        positions = source.sample(range(total), count)
        return self.take(positions if randomize_order else sorted(positions), columns)

    def get_fragments(self, filter: Filter | None = None) -> list[LanceFragment]:
        """Returns every fragment: one that `filter` rules out is pruned when it is scanned."""
        from wimble.fragment import LanceFragment

        if is_datafusion(sys._getframe().f_back):
            # It runs a partition for each, and splits make better ones.
            return cast("list[LanceFragment]", SplitDataset(self._rows).splits(sql_rules=True))
        if filter is not None:
            _arguments.expression("filter", filter)
        pinned: Any = self._at(self._table)
        return [LanceFragment._of(pinned, each) for each in _native.fragment_ids(self._table)]

    _get_fragments = get_fragments

    def fragment_ids(self) -> Bitmap:
        return Bitmap(_native.fragment_ids(self._table))

    def get_fragment(self, fragment_id: int) -> LanceFragment | None:
        """Returns the fragment with this ID, or None."""
        from wimble.fragment import LanceFragment

        fragment_id = _arguments.count("fragment_id", fragment_id)
        if _native.find_fragment(self._table, fragment_id) is None:
            return None
        pinned: Any = self._at(self._table)
        return LanceFragment._of(pinned, fragment_id)

    def filter(self, expression: Filter) -> ds.Dataset:
        """Returns a pyarrow dataset of the rows that pass."""
        return SplitDataset(self._rows).filter(expression)
