"""What changed between two versions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from wimble import _arguments, _native
from wimble._table.commits import Commits
from wimble.errors import InvalidArgumentError, NotFoundError, also

if TYPE_CHECKING:
    import pyarrow as pa

    from wimble._table.operations import Transaction


class Deltas(Commits):
    def delta(
        self,
        compared_against: int | None = None,
        *,
        begin_version: int | None = None,
        end_version: int | None = None,
    ) -> DatasetDelta:
        """The changes after `compared_against` up to this version, or between two others."""
        if compared_against is not None and begin_version is None and end_version is None:
            begin = _arguments.count("compared_against", compared_against)
            return DatasetDelta(self, begin, self.version)
        if compared_against is not None or begin_version is None or end_version is None:
            raise InvalidArgumentError(
                "give either compared_against, or both begin_version and end_version"
            )
        begin = _arguments.count("begin_version", begin_version)
        return DatasetDelta(self, begin, _arguments.count("end_version", end_version))


class DatasetDelta:
    """Rows can be followed only in a table with stable row IDs."""

    def __init__(self, dataset: Commits, begin: int, end: int) -> None:
        self._dataset = dataset
        self._versions = range(begin + 1, end + 1)
        self._native = _native.Delta.make(dataset._table.line(), begin, end)

    def list_transactions(self) -> list[Transaction]:
        """Oldest first."""
        found = map(self._dataset.read_transaction, self._versions)
        return [transaction for transaction in found if transaction is not None]

    def get_inserted_rows(self) -> pa.RecordBatchReader:
        """As the later version has them, with `_rowid` and the two lineage columns."""
        return _reader(self._native.inserted_rows)

    def get_updated_rows(self) -> pa.RecordBatchReader:
        """The same for rows that both versions have, and that were updated between them."""
        return _reader(self._native.updated_rows)

    def get_deleted_row_ids(self) -> pa.RecordBatchReader:
        """The `_rowid` of each row that only the earlier version has."""
        return _reader(self._native.deleted_row_ids)

    def count_rows(self) -> dict[str, int]:
        """How many rows were `inserted`, `updated` and `deleted`."""
        return dict(zip(("inserted", "updated", "deleted"), self._native.count(), strict=True))


def _reader(start: Callable[[], tuple[pa.Schema, _native.BatchIterator]]) -> pa.RecordBatchReader:
    import pyarrow as pa

    try:
        return pa.RecordBatchReader.from_batches(*start())
    except NotFoundError:
        with also(RuntimeError):
            raise
