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
from wimble._table.handle import table_of
from wimble._table.pieces import (
    DataFile,
    DeletionFile,
    FragmentMetadata,
    RowDatasetVersionMeta,
    RowIdMeta,
)
from wimble._table.rows import TableRows
from wimble._table.scanner import (
    ColumnOrdering,
    LanceScanner,
    arguments_of,
    split_scan_options,
    table_options,
)
from wimble._table.writing import write_fragments
from wimble._unsupported import Unsupported
from wimble.errors import InvalidArgumentError, NotFoundError, also

if TYPE_CHECKING:
    import pandas as pd

    from wimble.dataset import LanceDataset

__all__ = [
    "DataFile",
    "DeletionFile",
    "FragmentMetadata",
    "FragmentSession",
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
        table_of(dataset)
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
        return LanceScanner(self._dataset._plain(), options | {"fragments": [self]})

    def to_table(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        offset: int | None = None,
        with_row_id: bool = False,
        with_row_address: bool = False,
        blob_handling: str | None = None,
        order_by: Iterable[ColumnOrdering | str] | None = None,
        use_scalar_index: bool | None = None,
        io_buffer_size: int | None = None,
        late_materialization: bool | Iterable[str] | None = None,
        include_deleted_rows: bool | None = None,
        batch_size_bytes: int | None = None,
        strict_batch_size: bool | None = None,
        ignored_scalar_indices: Iterable[str] | None = None,
        **options: Any,
    ) -> pa.Table:
        return self.scanner(**arguments_of(locals())).to_table()

    def to_batches(self, **options: Any) -> Iterator[pa.RecordBatch]:
        return self.scanner(**options).to_batches()

    def to_pandas(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        limit: int | None = None,
        offset: int | None = None,
        batch_size: int | None = None,
        with_row_id: bool = False,
        with_row_address: bool = False,
        blob_mode: str = "lazy",
        order_by: Iterable[ColumnOrdering | str] | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        own, others = split_scan_options(arguments_of(locals()))
        return self.scanner(**own).to_pandas(**others)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.scanner().__arrow_c_stream__(requested_schema)

    def head(self, num_rows: int) -> pa.Table:
        return self.to_table(limit=_arguments.count("num_rows", num_rows))

    def take(self, indices: Iterable[int] | pa.Array, columns: Columns | None = None) -> pa.Table:
        """Positions count the fragment's live rows."""
        return self._rows.take(indices, columns)

    def open_session(
        self, columns: Columns | None = None, with_row_address: bool | None = None
    ) -> FragmentSession:
        """Prepares for many takes of the same columns."""
        return FragmentSession(self.scanner(columns=columns, with_row_address=with_row_address))

    def validate(self) -> None:
        """Reads all its rows, and raises `CorruptError` if they are damaged."""
        for _ in self.to_batches():
            pass

    update_columns_from_stream = Unsupported()
    write_overlay = Unsupported()


class FragmentSession:
    def __init__(self, scanner: LanceScanner) -> None:
        self._scanner = scanner

    def take(self, indices: Iterable[int] | pa.Array) -> pa.Table:
        """As `LanceFragment.take`."""
        return self._scanner.take(indices)
