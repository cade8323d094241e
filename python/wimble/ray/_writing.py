"""Changes to a table from many workers.

Workers only write files. The driver names those of each task's last attempt in one commit, so a
reader sees all of a change or none, and a task that is retried leaves no duplicate rows.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import pyarrow as pa
import ray
from ray.data import Dataset, Datasink
from ray.data.block import BlockAccessor

from wimble import _native, _storage
from wimble._table.handle import commit_properties, line_at
from wimble._table.operations import to_native
from wimble._table.writing import write_fragments
from wimble.dataset import LanceDataset, LanceOperation
from wimble.errors import ConflictError, InvalidArgumentError, NotFoundError
from wimble.fragment import LanceFragment
from wimble.optimize import Compaction, CompactionMetrics, CompactionOptions
from wimble.ray._reading import open_table

_Item = TypeVar("_Item")
_Options = _storage.StorageOptions | None


def write_table(
    rows: Dataset,
    uri: _storage.Path,
    *,
    concurrency: int | None = None,
    ray_remote_args: Mapping[str, Any] | None = None,
    **options: Any,
) -> LanceDataset:
    """Writes from many workers, and returns the one version that they make. See `TableSink`."""
    sink = TableSink(uri, **options)
    rows.write_datasink(sink, concurrency=concurrency, ray_remote_args=dict(ray_remote_args or {}))
    return sink.table


def add_columns(
    uri: _storage.Path | LanceDataset,
    transforms: Mapping[str, str] | Callable[[pa.RecordBatch], Any],
    *,
    read_columns: list[str] | None = None,
    batch_size: int | None = None,
    storage_options: _Options = None,
    ray_remote_args: Mapping[str, Any] | None = None,
) -> LanceDataset:
    """As `LanceDataset.add_columns`, with a task for each fragment. Returns the new version."""
    table = open_table(uri, storage_options)
    ids = [fragment.fragment_id for fragment in table.get_fragments()]
    if not ids:
        table.add_columns(transforms, read_columns, batch_size=batch_size)
        return table

    def extend(own: LanceDataset, fragment_id: int) -> Any:
        fragment = LanceFragment(own, fragment_id)
        return fragment.merge_columns(transforms, read_columns, batch_size)

    fragments, schemas = zip(*_run_tasks(extend, table, ids, ray_remote_args), strict=True)
    operation = LanceOperation.Merge(list(fragments), _agreed(schemas))
    return LanceDataset.commit(table, operation, read_version=table.version)


def compact_files(
    uri: _storage.Path | LanceDataset,
    options: CompactionOptions | None = None,
    *,
    storage_options: _Options = None,
    ray_remote_args: Mapping[str, Any] | None = None,
) -> CompactionMetrics:
    """As `LanceDataset.optimize.compact_files`, with each of the plan's tasks on a worker."""
    table = open_table(uri, storage_options)
    tasks = Compaction.plan(table, options).tasks
    rewrites = _run_tasks(lambda own, task: task.execute(own), table, tasks, ray_remote_args)
    return Compaction.commit(table, rewrites)


def _run_tasks(
    work: Callable[[LanceDataset, _Item], Any],
    table: LanceDataset,
    items: Iterable[_Item],
    remote_args: Mapping[str, Any] | None,
) -> list[Any]:
    task, shared = ray.remote(work).options(**(remote_args or {})), ray.put(table)
    return list(ray.get([task.remote(shared, item) for item in items]))


def _agreed(schemas: Sequence[Any]) -> Any:
    for other in schemas[1:]:
        if other.to_pyarrow() != schemas[0].to_pyarrow():
            both = " and ".join(str(pa.struct(each.to_pyarrow())) for each in (schemas[0], other))
            raise InvalidArgumentError(f"the tasks gave different schemas: {both}")
    return schemas[0]


class TableSink(Datasink[Any]):
    """For `Dataset.write_datasink`. Rows keep the order of the tasks that wrote them.

    Args:
        mode: "create", "append" or "overwrite", as in `write_dataset`.
        schema: The types to convert the rows to. By default, those of the first block.
        min_rows_per_file: Gathers small blocks into one task.
        options: Those of `write_fragments`, such as `max_rows_per_file` and `data_format`.
    """

    table: LanceDataset  # The version that was made.

    def __init__(
        self,
        uri: _storage.Path,
        *,
        mode: Literal["create", "append", "overwrite"] = "create",
        schema: pa.Schema | None = None,
        min_rows_per_file: int | None = None,
        storage_options: _Options = None,
        enable_stable_row_ids: bool = False,
        commit_message: str | None = None,
        **options: Any,
    ) -> None:
        if mode not in ("create", "append", "overwrite"):
            raise InvalidArgumentError(f"mode must be create, append or overwrite, not {mode!r}")
        location = _storage.location(uri)
        self._uri = location if _storage.is_remote(location) else os.path.abspath(location)
        self._mode, self._schema, self._min_rows = mode, schema, min_rows_per_file
        self._message = commit_message
        self._shared: dict[str, Any] = {
            "storage_options": storage_options,
            "enable_stable_row_ids": enable_stable_row_ids,
        }
        self._options = options
        self._base = self._existing()

    @property
    def min_rows_per_write(self) -> int | None:
        return self._min_rows

    def on_write_start(self, schema: pa.Schema | None = None) -> None:
        if self._schema is None and (self._base is None or self._mode != "append"):
            self._schema = schema

    def write(self, blocks: Iterable[Any], ctx: Any) -> Any:
        tables = (BlockAccessor.for_block(block).to_arrow() for block in blocks)
        batches = (batch for table in tables for batch in table.to_batches() if len(batch))
        if (first := next(batches, None)) is None:
            return None
        return ctx.task_idx, self._stage(itertools.chain([first], batches))

    def on_write_complete(self, write_result: Any) -> None:
        staged = sorted(filter(None, write_result.write_returns), key=lambda each: each[0])
        operations = [operation for _, operation in staged] or [self._stage_nothing()]
        fragments = [fragment for operation in operations for fragment in operation.fragments]
        operation: Any = LanceOperation.Append(fragments)
        if isinstance(operations[0], LanceOperation.Overwrite):
            schema = _agreed([each.new_schema for each in operations])
            operation = LanceOperation.Overwrite(schema, fragments)
        storage_options = self._shared["storage_options"]
        line = line_at(self._uri, storage_options, self._options.get("durable"))
        if self._base is None:
            base = _native.open_for_commit(line, self._shared["enable_stable_row_ids"], True)
            # From a base without a version, only the first version can be made.
            if base.version() != 0 and self._mode != "overwrite":
                raise ConflictError(f"{_storage.shown(self._uri)}: another writer made the table")
        else:
            base = line.open(self._base.version)
        properties = commit_properties(self._message, None)
        made = _native.commit(base, to_native(operation), properties, None, None, None)
        self.table = LanceDataset._of(made, storage_options)

    def _existing(self) -> LanceDataset | None:
        try:
            table = LanceDataset(self._uri, storage_options=self._shared["storage_options"])
        except NotFoundError:
            return None
        if self._mode == "create":
            raise ConflictError(f"{table.uri}: the table already exists")
        return table

    def _stage(self, rows: Any) -> Any:
        target = self._uri if self._base is None else self._base
        # Where there is no table yet, each task stages the making of one.
        mode = self._mode if self._base is not None else "overwrite"
        options = {**self._shared, **self._options, "mode": mode}
        return write_fragments(
            rows, target, self._schema, return_transaction=True, **options
        ).operation

    def _stage_nothing(self) -> Any:
        if self._schema is not None:
            return self._stage(self._schema.empty_table())
        if self._base is None or self._mode != "append":
            raise InvalidArgumentError("there are no rows to take a schema from; give one")
        return LanceOperation.Append([])
