"""The fragments of a table, and the metadata with which distributed writers commit them."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from wimble import _arguments, _native
from wimble._arguments import Columns, Filter
from wimble._table.fragment_changes import FragmentChanges
from wimble._table.pieces import (
    DataFile,
    DeletionFile,
    FragmentMetadata,
    RowDatasetVersionMeta,
    RowIdMeta,
)
from wimble._table.rows import TableRows
from wimble._table.scanner import LanceScanner, split_scan_options, table_options
from wimble._table.writing import write_fragments
from wimble.errors import InvalidArgumentError, NotFoundError, also

if TYPE_CHECKING:
    import pandas as pd

    from wimble.dataset import LanceDataset

__all__ = [
    "DataFile",
    "DeletionFile",
    "FragmentMetadata",
    "LanceFragment",
    "RowDatasetVersionMeta",
    "RowIdMeta",
    "write_fragments",
]


class LanceFragment(FragmentChanges):
    """Rows that are stored together, as one version of their table has them. It pickles."""

    _dataset: LanceDataset
    _id: int

    def __init__(self, dataset: LanceDataset, fragment_id: int) -> None:
        if not hasattr(dataset, "_table"):
            raise _arguments.wrong_type("dataset", "an open table", dataset)
        self._dataset = dataset._at(dataset._table)
        self._id = _arguments.count("fragment_id", fragment_id)
        if _native.find_fragment(dataset._table, self._id) is None:
            raise NotFoundError(f"version {dataset.version} has no fragment {self._id}")

    @classmethod
    def _of(cls, pinned: LanceDataset, fragment_id: int) -> Self:
        """Nothing may move `pinned` to another version."""
        fragment = cls.__new__(cls)
        fragment._dataset, fragment._id = pinned, fragment_id
        return fragment

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._dataset, self._id)

    def __repr__(self) -> str:
        return f"<wimble.LanceFragment {self._id} of {self._dataset!r}>"

    @functools.cached_property
    def _message(self) -> bytes:
        return _native.find_fragment(self._dataset._table, self._id) or b""

    @functools.cached_property
    def _rows(self) -> TableRows:
        return TableRows(self._dataset._table, table_options({"fragments": [self]}))

    @property
    def fragment_id(self) -> int:
        return self._id

    @property
    def metadata(self) -> FragmentMetadata:
        return FragmentMetadata._decode(self._message)

    @property
    def schema(self) -> pa.Schema:
        """The table's."""
        return _native.declared_schema(self._dataset._table)

    physical_schema = schema

    @property
    def partition_expression(self) -> pc.Expression:
        return pc.scalar(True)

    @property
    def physical_rows(self) -> int:
        """The number of rows, deleted ones included."""
        return self.metadata.physical_rows

    @property
    def num_deletions(self) -> int:
        return self.physical_rows - len(self._rows)

    def data_files(self) -> list[DataFile]:
        return self.metadata.files

    def deletion_file(self) -> str | None:
        """Its path from the table's folder, if there is one."""
        deletions = self.metadata.deletion_file
        return None if deletions is None else deletions.path(self._id)

    def count_rows(self, filter: Filter | None = None) -> int:
        with also(OSError):
            return self._rows.count_rows(filter)

    def scanner(self, **options: Any) -> LanceScanner:
        """Prepares a scan. The options are those of `LanceDataset.scanner`, with no defaults."""
        if "fragments" in options:
            raise InvalidArgumentError("a fragment's scan takes no fragments")
        dataset = self._dataset
        plain = dataset._of(dataset._table, dataset._storage_options)
        return LanceScanner(plain, options | {"fragments": [self]})

    def to_table(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        offset: int | None = None,
        with_row_id: bool = False,
        with_row_address: bool = False,
        **options: Any,
    ) -> pa.Table:
        return self.scanner(
            columns=columns,
            filter=filter,
            limit=limit,
            offset=offset,
            with_row_id=with_row_id,
            with_row_address=with_row_address,
            **options,
        ).to_table()

    def to_batches(self, **options: Any) -> Iterator[pa.RecordBatch]:
        return self.scanner(**options).to_batches()

    def to_pandas(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        offset: int | None = None,
        *,
        blob_mode: str = "lazy",
        **options: Any,
    ) -> pd.DataFrame:
        own, others = split_scan_options(options)
        scanner = self.scanner(columns=columns, filter=filter, limit=limit, offset=offset, **own)
        return scanner.to_pandas(blob_mode=blob_mode, **others)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scanner().__arrow_c_stream__(requested_schema)

    def head(self, num_rows: int) -> pa.Table:
        return self.to_table(limit=_arguments.count("num_rows", num_rows))

    def take(self, indices: Iterable[int] | pa.Array, columns: Columns | None = None) -> pa.Table:
        """Positions count the fragment's live rows."""
        return self._rows.take(indices, columns)
