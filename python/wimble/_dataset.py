"""A pyarrow dataset over Wimble's scans, for the engines that push work into one.

DuckDB accepts only a subclass of `pyarrow.dataset.Dataset`. pyarrow's own code reaches past a
subclass for a native dataset, and crashes the process if there is none. So every inherited member
is overridden, and behind them stands a native dataset that raises if it is scanned.

Engines do not check a filter that they have handed over: it is applied exactly, or refused.
"""

from __future__ import annotations

import functools
import operator
import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from pyarrow import fs

from wimble import _arguments, _native
from wimble._arguments import Columns, Filter
from wimble._scanner import Scannable
from wimble._views import without_views
from wimble.errors import InvalidArgumentError, UnsupportedError, _ArgumentTypeError, _RowIndexError

# Arguments of pyarrow's scans that only tune its own machinery.
SCAN_HINTS = {
    "batch_readahead",
    "cache_metadata",
    "fragment_readahead",
    "fragment_scan_options",
    "memory_pool",
}


class SplitScanner:
    """Stands in for `pyarrow.dataset.Scanner`."""

    def __init__(self, part: _Part, options: dict[str, Any], on_caller_only: bool) -> None:
        self._part = part
        self._on_caller_only = on_caller_only
        self._options = options
        self._scanner = part._owner.scanner(**options)
        schema = without_views(self._scanner.schema)
        if schema != self._scanner.schema:
            self._options = {**options, "schema": schema}
            self._scanner = part._owner.scanner(**self._options)

    @property
    def dataset_schema(self) -> pa.Schema:
        return without_views(self._part._owner.schema)

    @property
    def projected_schema(self) -> pa.Schema:
        return self._scanner.schema

    def to_table(self) -> pa.Table:
        return self._scanner._native.to_table(None, self._on_caller_only)

    def to_batches(self) -> Iterator[pa.RecordBatch]:
        return self._scanner._native.to_batches(None, self._on_caller_only)

    def to_reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.projected_schema, self.to_batches())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._scanner.__arrow_c_stream__(requested_schema)

    def count_rows(self) -> int:
        return self._scanner.count_rows()

    def head(self, num_rows: int) -> pa.Table:
        limit = _arguments.count("num_rows", num_rows)
        return self._part._owner.to_table(**self._options, limit=limit)

    def take(self, indices: Any) -> pa.Table:
        """Positions count the rows of the result."""
        if self._options["filter"] is None and self._options["row_range"] is None:
            return self._scanner._native.take(_arguments.indices(indices))
        return take_from(self.to_table(), indices)


def take_from(rows: pa.Table, indices: Any) -> pa.Table:
    chosen = _arguments.counts("indices", indices)
    if chosen and max(chosen) >= len(rows):
        raise _RowIndexError(f"row {max(chosen)} is out of range: there are {len(rows)}")
    return rows.take(pa.array(chosen, pa.uint64()))


class _Part:
    """The ways to read that a dataset and its fragments share."""

    _owner: Scannable
    _filters: tuple[Filter, ...]
    _split: tuple[int, int] | None = None
    _sql_rules = False

    def _scanner(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        batch_size: int | None = None,
        *,
        use_threads: bool = True,
        **hints: object,
    ) -> SplitScanner:
        if unknown := hints.keys() - SCAN_HINTS:
            raise _ArgumentTypeError(f"a scan has no argument {unknown.pop()!r}")
        options = {
            "columns": _arguments.column_list(columns),
            "filter": self._narrowed(filter),
            "row_range": self._split,
            "batch_size": batch_size,
        }
        # An engine that asks for fragments runs them on threads of its own.
        return SplitScanner(self, options, self._split is not None or not use_threads)

    def _narrowed(self, filter: Filter | None) -> _native.Expression | None:
        terms = [_arguments.expression("filter", own) for own in self._filters]
        if filter is not None:
            term = _arguments.expression("filter", filter)
            terms.append(term.with_sql_rules() if self._sql_rules else term)
        return functools.reduce(operator.and_, terms) if terms else None

    @property
    def partition_expression(self) -> pc.Expression:
        return pc.scalar(True)

    def take(self, indices: Any, *arguments: Any, **options: Any) -> pa.Table:
        return self._scanner(*arguments, **options).take(indices)

    def head(self, num_rows: int, *arguments: Any, **options: Any) -> pa.Table:
        return self._scanner(*arguments, **options).head(num_rows)

    def count_rows(self, *arguments: Any, **options: Any) -> int:
        return self._scanner((), *arguments, **options).count_rows()


class SplitFragment(_Part):
    """Stands in for `pyarrow.dataset.Fragment`: the rows of one split."""

    def __init__(self, dataset: SplitDataset, split: tuple[int, int], sql_rules: bool) -> None:
        self._owner = dataset._owner
        self._filters = dataset._filters
        self._split = split
        self._sql_rules = sql_rules
        self.physical_schema = dataset.schema

    @property
    def row_range(self) -> tuple[int, int] | None:
        return self._split

    def scanner(
        self, schema: pa.Schema | None = None, *arguments: Any, **options: Any
    ) -> SplitScanner:
        if schema is not None and schema != self.physical_schema:
            raise UnsupportedError("a fragment is scanned only in the schema of its dataset")
        return self._scanner(*arguments, **options)

    def to_table(self, *arguments: Any, **options: Any) -> pa.Table:
        return self.scanner(*arguments, **options).to_table()

    def to_batches(self, *arguments: Any, **options: Any) -> Iterator[pa.RecordBatch]:
        return self.scanner(*arguments, **options).to_batches()


class ForeignDataset(ds.UnionDataset):  # type: ignore[misc]
    """Overrides the members that do not scan. A subclass overrides the others."""

    def _stand_on_nothing(self) -> None:
        """Gives it the native dataset that it must have."""
        nothing = _refusing_dataset()
        ds.UnionDataset.__init__(self, nothing.schema, [nothing])

    @property
    def partition_expression(self) -> pc.Expression:
        return pc.scalar(True)

    def replace_schema(self, schema: pa.Schema) -> SplitDataset:
        if schema != self.schema:
            raise UnsupportedError("the schema cannot be replaced; pass columns= to a scan instead")
        return self

    def sort_by(self, sorting: Any, **options: Any) -> ds.Dataset:
        return _run_by_pyarrow("sort_by", _in_memory(self), sorting, **options)

    def join(self, right_dataset: Any, *arguments: Any, **options: Any) -> ds.Dataset:
        sides = _in_memory(self), _in_memory(right_dataset)
        return _run_by_pyarrow("join", *sides, *arguments, **options)

    def join_asof(self, right_dataset: Any, *arguments: Any, **options: Any) -> ds.Dataset:
        sides = _in_memory(self), _in_memory(right_dataset)
        return _run_by_pyarrow("join_asof", *sides, *arguments, **options)

    def _refuse(self, *arguments: object) -> NoReturn:
        raise UnsupportedError(
            "pyarrow's own engine cannot scan this dataset; pass it dataset.scanner().to_reader()"
        )

    # pyarrow asks for one of these before it uses the native dataset.
    _scanner_options = _with_filter_attached = _refuse
    _scan_options = children = property(_refuse)

    def __setstate__(self, state: object) -> NoReturn:
        raise UnsupportedError("a dataset cannot be changed")

    __setstate_cython__ = __setstate__


class SplitDataset(_Part, ForeignDataset):
    """A dataset with one fragment for each split."""

    def __init__(self, owner: Scannable, filters: tuple[Filter, ...] = ()) -> None:
        self._owner = owner
        self._filters = filters
        # One string view anywhere in a schema turns off all of DuckDB's filter pushdown.
        self._schema = without_views(owner.schema)
        self._stand_on_nothing()

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(self, *arguments: Any, **options: Any) -> SplitScanner:
        return self._scanner(*arguments, **options)

    def to_table(self, *arguments: Any, **options: Any) -> pa.Table:
        return self._scanner(*arguments, **options).to_table()

    def to_batches(self, *arguments: Any, **options: Any) -> Iterator[pa.RecordBatch]:
        return self._scanner(*arguments, **options).to_batches()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._scanner().__arrow_c_stream__(requested_schema)

    def get_fragments(self, filter: Filter | None = None) -> Iterator[SplitFragment]:
        """Returns every split: one that `filter` rules out is pruned when it is scanned."""
        return iter(self.splits(is_datafusion(sys._getframe().f_back)))

    _get_fragments = get_fragments

    def splits(self, sql_rules: bool) -> list[SplitFragment]:
        # DataFusion cannot plan a scan of no partitions.
        return [SplitFragment(self, split, sql_rules) for split in self._owner.splits() or [(0, 0)]]

    def filter(self, expression: Filter) -> SplitDataset:
        _arguments.expression("expression", expression)
        return SplitDataset(self._owner, (*self._filters, expression))

    def __reduce__(self) -> tuple[Any, ...]:
        return SplitDataset, (self._owner, self._filters)


def _run_by_pyarrow(method: str, rows: ds.Dataset, *arguments: Any, **options: Any) -> ds.Dataset:
    try:
        return getattr(rows, method)(*arguments, **options)
    except (AttributeError, TypeError) as error:
        raise _ArgumentTypeError(f"{method}: {error}") from error
    except (KeyError, OverflowError, ValueError, NotImplementedError) as error:
        raise InvalidArgumentError(f"{method}: {error}") from error


def _in_memory(dataset: Any) -> Any:
    return ds.dataset(dataset.to_table()) if isinstance(dataset, ForeignDataset) else dataset


@functools.cache
def _refusing_dataset() -> ds.Dataset:
    """A native dataset of one file that is not there, so that scanning it raises."""
    name = "pyarrow cannot scan a Wimble dataset by itself; use scanner().to_reader()"
    nowhere = fs.SubTreeFileSystem(os.devnull, fs.LocalFileSystem())
    return ds.FileSystemDataset.from_paths([name], pa.schema([]), ds.IpcFileFormat(), nowhere)


def is_datafusion(caller: FrameType | None) -> bool:
    """It calls from its own module, or from threads that run no Python code.

    DataFusion spells its SQL as pyarrow expressions word for word. Read as pyarrow reads them, NOT
    IN would keep nulls and > would lose NaNs. Nothing else tells its filters apart.
    """
    return caller is None or caller.f_globals.get("__name__", "").startswith("datafusion.")
