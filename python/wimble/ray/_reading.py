"""Ray's sources: a task reads neighbouring splits of files, or fragments of a table."""

from __future__ import annotations

import copy
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa
import ray
from ray.data import Dataset, Datasource, ReadTask
from ray.data.block import BlockAccessor, BlockMetadata

import wimble
from wimble import _arguments, _storage
from wimble._arguments import Filter
from wimble._views import without_views
from wimble.dataset import LanceDataset
from wimble.errors import InvalidArgumentError, UnsupportedError
from wimble.fragment import LanceFragment

_Item = TypeVar("_Item")
_Options = _storage.StorageOptions | None
_SAMPLE_ROWS = 100


def read_files(
    paths_or_glob: Any,
    *,
    columns: Sequence[str] | None = None,
    filter: Filter | None = None,
    storage_options: _Options = None,
    **read_options: Any,
) -> Dataset:
    """Reads Vortex or Lance files, a group of splits in each task.

    Later selections and filter expressions are pushed into the scan too. `read_options` are those
    of `ray.data.read_datasource`.
    """
    files = wimble.open_files(paths_or_glob, storage_options=storage_options)
    return _FilesSource(files, columns, filter).read(read_options)


def read_table(
    uri: _storage.Path | LanceDataset,
    *,
    version: int | str | None = None,
    columns: Sequence[str] | None = None,
    filter: Filter | None = None,
    storage_options: _Options = None,
    **read_options: Any,
) -> Dataset:
    """Reads one version of a table, a group of fragments in each task. As `read_files`."""
    table = open_table(uri, storage_options, version)
    return _TableSource(table, columns, filter).read(read_options)


def open_table(
    uri: Any, storage_options: _Options, version: int | str | None = None
) -> LanceDataset:
    if not isinstance(uri, LanceDataset):
        return LanceDataset(uri, version, storage_options=storage_options)
    if storage_options is not None:
        raise InvalidArgumentError("an open table has its own storage_options")
    return copy.copy(uri) if version is None else uri.checkout_version(version)


def _in_groups(items: Sequence[_Item], rows: Sequence[int], count: int) -> list[list[_Item]]:
    """Up to `count` runs of neighbours, with about as many rows each."""
    starts, total = itertools.accumulate(rows, initial=0), max(sum(rows), 1)
    numbered = zip((start * count // total for start in starts), items, strict=False)
    return [[item for _, item in run] for _, run in itertools.groupby(numbered, lambda x: x[0])]


class _Source(Datasource):
    def __init__(self, whole: Any, columns: Sequence[str] | None, filter: Filter | None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        if isinstance(columns, Mapping):
            raise _arguments.wrong_type("columns", "a list of names", columns)
        self._whole, self._columns, self._filter = whole, _arguments.column_list(columns), filter
        self._projection_map: dict[str, str] | None = None
        sample = whole.to_table(self._columns, limit=_SAMPLE_ROWS)
        whole.scanner(self._columns, filter)  # Checks them.
        self._row_sizes = {
            name: sample[name].get_total_buffer_size() / max(len(sample), 1)
            for name in sample.column_names
        }

    def read(self, options: Mapping[str, Any]) -> Dataset:
        rows: Dataset = ray.data.read_datasource(self, **options)
        return rows

    def parts(self, count: int) -> list[tuple[int, Callable[..., Iterable[pa.RecordBatch]]]]:
        """For each task its rows, and a function of columns and a filter that scans them."""
        raise NotImplementedError

    def get_name(self) -> str:
        return "Wimble"

    def supports_projection_pushdown(self) -> bool:
        return True

    def supports_predicate_pushdown(self) -> bool:
        return True

    def apply_predicate(self, predicate_expr: Any) -> Datasource:
        """Ray keeps a filter for itself if the source comes back unchanged."""
        try:
            self._whole.scanner([], predicate_expr.to_pyarrow())
        except (InvalidArgumentError, UnsupportedError):
            return self
        return super().apply_predicate(predicate_expr)

    def estimate_inmemory_data_size(self) -> int:
        return self._size_of(len(self._whole))

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[ReadTask]:
        pushed = self.get_current_predicate()
        filters = [] if self._filter is None else [self._filter]
        filters += [] if pushed is None else [pushed.to_pyarrow()]
        names = self._names()
        schema = without_views(self._whole.scanner(names).projected_schema)
        return [
            ReadTask(
                functools.partial(_read_part, scan, names, filters, schema),
                BlockMetadata(None if filters else rows, self._size_of(rows), None, None),
                schema,
                per_task_row_limit,
            )
            for rows, scan in self.parts(parallelism)
        ]

    def _names(self) -> list[str]:
        wanted = self.get_projection_map()
        return list(self._row_sizes if wanted is None else wanted)

    def _size_of(self, rows: int) -> int:
        return int(rows * sum(self._row_sizes.get(name, 0) for name in self._names()))


def _read_part(
    scan: Callable[..., Iterable[pa.RecordBatch]],
    names: list[str],
    filters: list[Filter],
    schema: pa.Schema,
) -> Iterator[pa.Table]:
    terms = [_arguments.expression("filter", each) for each in filters]
    condition = functools.reduce(lambda left, right: left & right, terms) if terms else None
    for batch in scan(names, condition, schema):
        block = pa.Table.from_batches([batch if batch.schema == schema else batch.cast(schema)])
        # Ray loses the rows of a block without columns, unless it has made that block itself.
        yield block if names else BlockAccessor.for_block(block).select([])


class _FilesSource(_Source):
    def parts(self, count: int) -> list[tuple[int, Callable[..., Iterable[pa.RecordBatch]]]]:
        names = self._names()
        splits = [(file, split) for file in self._whole.files for split in file.splits(names)]
        groups = _in_groups(splits, [stop - start for _, (start, stop) in splits], count)
        return [
            (
                sum(stop - start for _, (start, stop) in group),
                functools.partial(_scan_splits, group),
            )
            for group in groups or [[]]
        ]


def _scan_splits(
    splits: list[tuple[wimble.File, tuple[int, int]]], names: Any, filter: Any, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    for file, own in itertools.groupby(splits, lambda split: split[0]):
        ranges = [split for _, split in own]
        rows = ranges[0][0], ranges[-1][1]
        yield from file.to_batches(names, filter, row_range=rows, schema=schema)


class _TableSource(_Source):
    def parts(self, count: int) -> list[tuple[int, Callable[..., Iterable[pa.RecordBatch]]]]:
        rows = {each.fragment_id: each.metadata.num_rows for each in self._whole.get_fragments()}
        return [
            (sum(map(rows.__getitem__, ids)), functools.partial(_scan_fragments, self._whole, ids))
            for ids in _in_groups(list(rows), list(rows.values()), count) or [[]]
        ]


def _scan_fragments(
    table: LanceDataset, ids: list[int], names: Any, filter: Any, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    fragments = [LanceFragment(table, each) for each in ids]
    return table.scanner(names, filter, fragments=fragments).to_batches()
