"""Lance tables. As in pylance, `wimble.dataset` is this module and also opens a table."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from datetime import datetime
from types import ModuleType
from typing import Any

from wimble import _arguments, _storage
from wimble._table.blobs import Blobs
from wimble._table.columns import AlterColumn, Columns
from wimble._table.commits import BulkCommitResult, Commits
from wimble._table.delta import DatasetDelta, Deltas
from wimble._table.handle import line_at
from wimble._table.history import (
    Branches,
    History,
    Reference,
    Tags,
    Version,
    open_as_of,
    open_reference,
)
from wimble._table.indexes import Indexes
from wimble._table.metadata import Metadata
from wimble._table.operations import Index, LanceOperation, Transaction
from wimble._table.reading import Reading
from wimble._table.scanner import ColumnOrdering, LanceScanner, ScannerBuilder
from wimble._table.session import Session
from wimble._table.stats import DatasetStats, DataStatistics, FieldStatistics, LanceStats
from wimble._table.upkeep import CleanupExplanation, CleanupStats, Upkeep
from wimble._table.upsert import ExecuteResult, MergeInsertBuilder, Upserts
from wimble._table.verifying import Verifying
from wimble._table.writing import DeleteResult, UpdateResult, Writing, write_dataset
from wimble._unsupported import NO_SQL, Unsupported, refuse
from wimble.errors import InvalidArgumentError
from wimble.fragment import LanceFragment
from wimble.optimize import AutoCleanupConfig, DatasetOptimizer
from wimble.udf import BatchUDF, batch_udf

__all__ = [
    "AlterColumn",
    "AutoCleanupConfig",
    "BatchUDF",
    "Branches",
    "BulkCommitResult",
    "CleanupExplanation",
    "CleanupStats",
    "ColumnOrdering",
    "DataStatistics",
    "DatasetDelta",
    "DatasetOptimizer",
    "DatasetStats",
    "DeleteResult",
    "ExecuteResult",
    "FieldStatistics",
    "Index",
    "LanceDataset",
    "LanceFragment",
    "LanceOperation",
    "LanceScanner",
    "LanceStats",
    "MergeInsertBuilder",
    "ScannerBuilder",
    "Session",
    "Tags",
    "Transaction",
    "UpdateResult",
    "Version",
    "batch_udf",
    "write_dataset",
]


class LanceDataset(
    Blobs,
    Columns,
    Upkeep,
    Upserts,
    Writing,
    History,
    Indexes,
    Reading,
    Metadata,
    Deltas,
    Commits,
    Verifying,
):
    """One version of a table. A change through this handle moves it to the version made.

    It pickles as its place and version, and works after `fork`. See `wimble.dataset` for the
    arguments.
    """

    def __init__(
        self,
        uri: _storage.Path,
        version: Reference | None = None,
        block_size: int | None = None,
        index_cache_size: int | None = None,
        metadata_cache_size: int | None = None,
        commit_lock: object = None,
        storage_options: _storage.StorageOptions | None = None,
        serialized_manifest: bytes | None = None,
        default_scan_options: Mapping[str, Any] | None = None,
        metadata_cache_size_bytes: int | None = None,
        index_cache_size_bytes: int | None = None,
        read_params: Mapping[str, object] | None = None,
        session: Session | None = None,
        namespace_client: object = None,
        table_id: object = None,
        namespace_client_managed_versioning: bool = False,
        base_store_params: object = None,
        *,
        durable: bool | None = None,
        verify: bool = True,
    ) -> None:
        _check_read_params(read_params)
        refuse(
            commit_lock=commit_lock,
            serialized_manifest=serialized_manifest,
            namespace_client=namespace_client,
            table_id=table_id,
            namespace_client_managed_versioning=namespace_client_managed_versioning,
            base_store_params=base_store_params,
        )
        table = open_reference(line_at(uri, storage_options, durable, verify), version)
        self._attach(table, storage_options, default_scan_options)

    def session(self) -> Session:
        return Session()

    def __repr__(self) -> str:
        return f"<wimble.LanceDataset {self.uri!r}, version {self.version}>"

    sql = Unsupported(advice=NO_SQL)
    all_files = Unsupported()
    from_pydantic_model = Unsupported()
    initialize_mem_wal = Unsupported()
    io_stats_incremental = Unsupported()
    io_stats_snapshot = Unsupported()
    mem_wal_index_details = Unsupported()
    mem_wal_writer = Unsupported()
    migrate_manifest_paths_v2 = Unsupported()
    new_file_session = Unsupported()
    remap_row_addrs = Unsupported()
    storage_options_accessor = Unsupported()
    tracked_files = Unsupported()


def _check_read_params(read_params: object) -> None:
    """Wimble always does what these two ask for."""
    if read_params is not None:
        known = {"cache_repetition_index", "validate_on_decode"}
        if unknown := _arguments.mapping("read_params", read_params).keys() - known:
            raise InvalidArgumentError(f"read_params has the unknown key {unknown.pop()!r}")


class _CallableModule(ModuleType):
    def __call__(
        self,
        uri: _storage.Path | None = None,
        version: Reference | None = None,
        asof: datetime | str | None = None,
        block_size: int | None = None,
        commit_lock: object = None,
        index_cache_size: int | None = None,
        storage_options: _storage.StorageOptions | None = None,
        default_scan_options: Mapping[str, Any] | None = None,
        metadata_cache_size_bytes: int | None = None,
        index_cache_size_bytes: int | None = None,
        read_params: Mapping[str, object] | None = None,
        session: Session | None = None,
        namespace_client: object = None,
        table_id: object = None,
        base_store_params: object = None,
        *,
        durable: bool | None = None,
        verify: bool = True,
    ) -> LanceDataset:
        """Opens a table.

        Args:
            uri: A path or a URL.
            version: A number or a tag; by default the newest.
            asof: Opens the newest version made at or before this time, unless `version` is given.
            storage_options: Settings for an object store.
            default_scan_options: Arguments of `scanner` that every scan starts from.
            durable: Changes through the handle sync before they return. True by default, unless
                WIMBLE_DURABLE=0.
            verify: Checks the checksums of what is read.

        The block and cache sizes, `read_params` and `session` tune pylance's caches, and are
        unused: Wimble has one cache, within the memory limit.
        """
        _check_read_params(read_params)
        refuse(
            commit_lock=commit_lock,
            namespace_client=namespace_client,
            table_id=table_id,
            base_store_params=base_store_params,
        )
        line = line_at(uri, storage_options, durable, verify)
        if version is None and asof is not None:
            table = open_as_of(line, asof)
        else:
            table = open_reference(line, version)
        return LanceDataset._of(table, storage_options, default_scan_options)

    def __reduce__(self) -> tuple[Any, ...]:
        import importlib

        return importlib.import_module, (self.__name__,)


sys.modules[__name__].__class__ = _CallableModule
