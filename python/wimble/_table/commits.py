"""Committing operations that the caller has put together, and reading transactions back."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, Self, TypedDict

from wimble import _arguments, _native, _storage
from wimble._table.handle import Handle, commit_properties, line_at, nanoseconds
from wimble._table.operations import LanceOperation, Transaction, to_native, transaction_of
from wimble._unsupported import refuse
from wimble.errors import InvalidArgumentError, NotFoundError, UnsupportedError, also

_COMMIT_TIMEOUT = timedelta(minutes=30)


class BulkCommitResult(TypedDict):
    dataset: Any
    merged: Transaction


class Commits(Handle):
    @classmethod
    def commit(
        cls,
        base_uri: _storage.Path | Handle,
        operation: LanceOperation.BaseOperation | Transaction,
        read_version: int | None = None,
        commit_lock: object = None,
        storage_options: _storage.StorageOptions | None = None,
        enable_v2_manifest_paths: bool | None = None,
        detached: bool = False,
        max_retries: int | None = None,
        *,
        commit_message: str | None = None,
        enable_stable_row_ids: bool | None = None,
        namespace_client: object = None,
        table_id: object = None,
        namespace_client_managed_versioning: bool = False,
        base_store_params: object = None,
        commit_timeout: timedelta | None = _COMMIT_TIMEOUT,
        durable: bool | None = None,
    ) -> Self:
        """Makes a version from fragments that were written elsewhere, and returns a handle on it.

        Each new file is checked against the schema first. A `Transaction` that has already landed
        is not applied again.

        Args:
            read_version: The version that the operation was worked out from. Only an overwrite and
                a restore do without.
            detached: Makes a version outside the history, which only its number finds.
            max_retries: How many races with other writers it may lose; by default, any number.
            commit_timeout: No further attempt starts after it.
            enable_v2_manifest_paths, enable_stable_row_ids: For a new table.
        """
        refuse(
            commit_lock=commit_lock,
            namespace_client=namespace_client,
            table_id=table_id,
            namespace_client_managed_versioning=namespace_client_managed_versioning,
            base_store_params=base_store_params,
        )
        uuid, properties = None, None
        if isinstance(operation, Transaction):
            refuse(tag=operation.tag)
            uuid = _arguments.text("uuid", operation.uuid)
            read_version, properties = operation.read_version, operation.transaction_properties
            operation = operation.operation
        native = to_native(operation)
        replaces = isinstance(operation, LanceOperation.Overwrite | LanceOperation.Restore)
        if read_version is None and not replaces:
            raise InvalidArgumentError("read_version is required, but for Overwrite and Restore")
        line = line_at(base_uri, storage_options, durable)
        if _arguments.optional_count("read_version", read_version):
            base = line.open(read_version)
        else:
            descending = enable_v2_manifest_paths is not False
            base = _native.open_for_commit(line, bool(enable_stable_row_ids), descending)
        if enable_stable_row_ids and not base.has_stable_row_ids():
            raise UnsupportedError("stable row IDs cannot be enabled on an existing table")
        with also(OSError):
            table = _native.commit(
                base,
                native,
                commit_properties(commit_message, properties),
                uuid,
                _arguments.optional_count("max_retries", max_retries),
                None if commit_timeout is None else nanoseconds("commit_timeout", commit_timeout),
                _arguments.flag("detached", detached),
            )
        if isinstance(base_uri, Handle):
            return cls._of(table, base_uri._storage_options, base_uri._default_scan_options)
        return cls._of(table, storage_options)

    @classmethod
    def commit_batch(
        cls,
        dest: _storage.Path | Handle,
        transactions: Sequence[Transaction],
        commit_lock: object = None,
        storage_options: _storage.StorageOptions | None = None,
        enable_v2_manifest_paths: bool | None = None,
        detached: bool = False,
        max_retries: int | None = None,
        base_store_params: object = None,
        commit_timeout: timedelta | None = _COMMIT_TIMEOUT,
        **options: Any,
    ) -> BulkCommitResult:
        """Commits several appends as one, with the options of `commit`.

        Returns the new `dataset`, and the `merged` transaction.
        """
        fragments: list[Any] = []
        properties: dict[str, str] = {}
        transactions = _arguments.instances("transactions", transactions, Transaction)
        if not transactions:
            raise InvalidArgumentError("there are no transactions to commit")
        for transaction in transactions:
            refuse(tag=transaction.tag)
            if not isinstance(transaction.operation, LanceOperation.Append):
                raise UnsupportedError("only appends can be committed as a batch")
            fragments += transaction.operation.fragments
            properties.update(transaction.transaction_properties or {})
        oldest = min(transaction.read_version for transaction in transactions)
        merged = Transaction(oldest, LanceOperation.Append(fragments))
        merged.transaction_properties = properties
        dataset = cls.commit(
            dest,
            merged,
            None,
            commit_lock,
            storage_options,
            enable_v2_manifest_paths,
            detached,
            max_retries,
            base_store_params=base_store_params,
            commit_timeout=commit_timeout,
            **options,
        )
        return {"dataset": dataset, "merged": merged}

    def read_transaction(self, version: int) -> Transaction | None:
        """What made a version, if its writer recorded that."""
        table = self._table.line().open(_arguments.count("version", version))
        if (found := _native.transaction_of(table)) is None:
            return None
        read_version, operation, uuid, properties = found
        transaction = transaction_of(operation, read_version)
        transaction.uuid, transaction.transaction_properties = uuid, properties
        return transaction

    def get_transactions(self, recent_transactions: int = 10) -> list[Transaction | None]:
        """Those of this version and the ones before it, newest first, as far as they are kept."""
        oldest = max(self.version - _arguments.count("recent_transactions", recent_transactions), 0)
        transactions = []
        for version in range(self.version, oldest, -1):
            try:
                transactions.append(self.read_transaction(version))
            except NotFoundError:
                break
        return transactions
