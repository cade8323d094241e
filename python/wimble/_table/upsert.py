"""`merge_insert`."""

from __future__ import annotations

import time
from collections.abc import Iterable
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Self, TypedDict

from wimble import _arguments, _native
from wimble._table.handle import Handle, nanoseconds, table_of
from wimble._table.operations import Transaction, transaction_of
from wimble._table.writing import open_rows
from wimble._unsupported import Unsupported
from wimble.errors import UnsupportedError, also

if TYPE_CHECKING:
    import pyarrow as pa


class ExecuteResult(TypedDict):
    num_inserted_rows: int
    num_updated_rows: int
    num_deleted_rows: int


class Upserts(Handle):
    def merge_insert(self, on: str | Iterable[str] | None = None) -> MergeInsertBuilder:
        """Starts an upsert that matches rows on these columns, by default the primary key."""
        return MergeInsertBuilder(self, on)


class MergeInsertBuilder:
    """Says what becomes of the rows that a source matches, and of those that it does not.

    Each clause changes this builder, and returns it.
    """

    def __init__(self, dataset: Handle, on: str | Iterable[str] | None = None) -> None:
        if not isinstance(on, Iterable | None):
            raise _arguments.wrong_type("on", "a name or a list of names", on)
        names = [on] if isinstance(on, str) else [] if on is None else on
        table_of(dataset)
        self._dataset = dataset
        self._retries = 10
        self._timeout_nanos = nanoseconds("timeout", timedelta(seconds=30))
        self._clauses: dict[str, Any] = {}
        self._set(
            keys=[_arguments.text("a key's name", name) for name in names],
            when_matched=_native.WhenMatched.KEEP,
            update_if=None,
            insert_unmatched=False,
            delete_unmatched=False,
            delete_if=None,
            use_index=True,
            version=None,
        )

    def when_matched_update_all(self, condition: str | None = None) -> Self:
        """Replaces matched rows, or those that also meet SQL on `source.x` and `target.x`."""
        update_if = _arguments.optional_text("condition", condition)
        return self._set(when_matched=_native.WhenMatched.UPDATE, update_if=update_if)

    def when_matched_delete(self) -> Self:
        """Deletes matched rows."""
        return self._set(when_matched=_native.WhenMatched.DELETE, update_if=None)

    def when_matched_fail(self) -> Self:
        """Makes any match an error."""
        return self._set(when_matched=_native.WhenMatched.FAIL, update_if=None)

    def when_not_matched_insert_all(self) -> Self:
        """Inserts the source's rows that match nothing, as those with a null key do."""
        return self._set(insert_unmatched=True)

    def when_not_matched_by_source_delete(self, expr: str | None = None) -> Self:
        """Deletes the table's rows that nothing matches, or those that also pass a SQL filter."""
        delete_if = _arguments.optional_text("expr", expr)
        return self._set(delete_unmatched=True, delete_if=delete_if)

    def use_index(self, use_index: bool) -> Self:
        """Whether a scalar index on the key may stand in for scanning it."""
        return self._set(use_index=_arguments.flag("use_index", use_index))

    def data_storage_version(self, version: str) -> Self:
        """The Lance version of the new files, if not the table's."""
        return self._set(version=_arguments.text("version", version))

    def write_mode(self, mode: str) -> Self:
        """Wimble always writes whole rows."""
        if mode == "rewrite_columns":
            raise UnsupportedError("an upsert rewrites whole rows, and cannot rewrite_columns")
        _arguments.choice("mode", mode, ("auto", "rewrite_rows"))
        return self

    def conflict_retries(self, max_retries: int) -> Self:
        """How often to start again after a conflict with another writer; 10 by default."""
        self._retries = _arguments.count("max_retries", max_retries)
        return self

    def retry_timeout(self, timeout: timedelta) -> Self:
        """No retry starts after this long; 30 seconds by default."""
        self._timeout_nanos = nanoseconds("timeout", timeout)
        return self

    def execute(self, data_obj: Any, *, schema: pa.Schema | None = None) -> ExecuteResult:
        """Commits the upsert. `data_obj` is anything that `write_dataset` takes, read once."""
        options, rows = self._options(), open_rows(data_obj, schema)
        with also(OSError):
            self._dataset._table, counts = _native.upsert(
                self._dataset._table, options, *rows, self._retries, self._timeout_nanos
            )
        return counts

    def execute_uncommitted(
        self, data_obj: Any, *, schema: pa.Schema | None = None
    ) -> tuple[Transaction, ExecuteResult]:
        """Writes the files, and returns a transaction for `LanceDataset.commit`."""
        operation, counts = self._prepare(data_obj, schema, keep_files=True)
        return transaction_of(operation, self._dataset.version), counts

    def explain_plan(self, schema: pa.Schema | None = None, verbose: bool = False) -> str:
        """What would be read for a source with this schema, by default the table's."""
        table = self._dataset._table
        source = _arguments.schema(schema)
        return _native.explain_upsert(
            table, self._options(), _native.declared_schema(table) if source is None else source
        )

    def analyze_plan(self, data_obj: Any, *, schema: pa.Schema | None = None) -> str:
        """Does all the work but the commit, removes its files, and adds its counts to the plan."""
        import pyarrow as pa

        source = pa.RecordBatchReader.from_batches(*open_rows(data_obj, schema))
        started = time.perf_counter()
        _, counts = self._prepare(source, None, keep_files=False)
        facts = [f"elapsed={time.perf_counter() - started:.3f}s"]
        facts += [f"{name}={count}" for name, count in counts.items()]
        return self.explain_plan(source.schema).replace("\n", f", {', '.join(facts)}\n", 1)

    analyze_plan_report = Unsupported()
    mark_sstables_as_compacted = Unsupported()
    target_all_bases = Unsupported()
    target_bases = Unsupported()

    def _prepare(
        self, data_obj: Any, schema: pa.Schema | None, keep_files: bool
    ) -> tuple[_native.Operation, ExecuteResult]:
        options, rows = self._options(), open_rows(data_obj, schema)
        with also(OSError):
            return _native.prepare_upsert(self._dataset._table, options, *rows, keep_files)

    def _set(self, **clauses: Any) -> Self:
        clauses = self._clauses | clauses
        table = self._dataset._table
        _native.check_upsert(table, _native.UpsertOptions.make(table, **clauses))
        self._clauses = clauses
        return self

    def _options(self) -> _native.UpsertOptions:
        return _native.UpsertOptions.make(self._dataset._table, **self._clauses)
