"""A pyarrow dataset over Wimble's scans, for the engines that push work into one.

DuckDB accepts only a subclass of `pyarrow.dataset.Dataset`. No native dataset stands behind this
one, so an inherited member would crash the process, and every one is overridden.
Engines do not check a filter that they have handed over: it is applied exactly, or refused.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from wimble import _arguments
from wimble._arguments import Columns, Filter
from wimble._scanner import Scannable
from wimble.errors import UnsupportedError, _ArgumentTypeError, _RowIndexError

# Arguments of pyarrow's scans that only tune its own machinery.
_HINTS = {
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

    def count_rows(self) -> int:
        return self._scanner.count_rows()

    def head(self, num_rows: int) -> pa.Table:
        limit = _arguments.count("num_rows", num_rows)
        return self._part._owner.to_table(**self._options, limit=limit)

    def take(self, indices: Any) -> pa.Table:
        """Positions count the rows of the result."""
        if self._options["filter"] is None and self._options["row_range"] is None:
            return self._scanner._native.take(_arguments.indices(indices))
        try:
            return self.to_table().take(indices)
        except pa.ArrowIndexError as error:
            raise _RowIndexError(str(error)) from None


class _Part:
    """The ways to read that a dataset and its fragments share."""

    _owner: Scannable
    _filter: pc.Expression | None
    _split: tuple[int, int] | None

    def _scanner(
        self,
        columns: Columns | None = None,
        filter: Filter | None = None,
        batch_size: int | None = None,
        *,
        use_threads: bool = True,
        **hints: object,
    ) -> SplitScanner:
        if unknown := hints.keys() - _HINTS:
            raise _ArgumentTypeError(f"a scan has no argument {unknown.pop()!r}")
        options = {
            "columns": _arguments.column_list(columns),
            "filter": self._narrowed(filter),
            "row_range": self._split,
            "batch_size": batch_size,
        }
        # An engine that asks for fragments runs them on threads of its own.
        return SplitScanner(self, options, self._split is not None or not use_threads)

    def _narrowed(self, filter: Filter | None) -> Filter | None:
        if filter is None or self._filter is None:
            return self._filter if filter is None else filter
        if not isinstance(filter, pc.Expression):
            raise _arguments.wrong_type("a second filter", "a pyarrow expression", filter)
        return self._filter & filter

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

    def __init__(self, dataset: SplitDataset, split: tuple[int, int]) -> None:
        self._owner = dataset._owner
        self._filter = dataset._filter
        self._split = split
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


class SplitDataset(_Part, ds.Dataset):  # type: ignore[misc]
    """A dataset with one fragment for each split."""

    def __init__(self, owner: Scannable, filter: pc.Expression | None = None) -> None:
        self._owner = owner
        self._filter = filter
        self._split = None
        self._schema = without_views(owner.schema)

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(self, *arguments: Any, **options: Any) -> SplitScanner:
        return self._scanner(*arguments, **options)

    def to_table(self, *arguments: Any, **options: Any) -> pa.Table:
        return self._scanner(*arguments, **options).to_table()

    def to_batches(self, *arguments: Any, **options: Any) -> Iterator[pa.RecordBatch]:
        return self._scanner(*arguments, **options).to_batches()

    def get_fragments(self, filter: Filter | None = None) -> Iterator[SplitFragment]:
        """Returns every split: one that `filter` rules out is pruned when it is scanned."""
        # DataFusion cannot plan a scan of no partitions.
        return (SplitFragment(self, split) for split in self._owner.splits() or [(0, 0)])

    _get_fragments = get_fragments

    def filter(self, expression: pc.Expression) -> SplitDataset:
        if not isinstance(expression, pc.Expression):
            raise _arguments.wrong_type("expression", "a pyarrow expression", expression)
        return SplitDataset(self._owner, self._narrowed(expression))

    _with_filter_attached = filter

    def replace_schema(self, schema: pa.Schema) -> SplitDataset:
        if schema != self._schema:
            raise UnsupportedError("the schema cannot be replaced; pass columns= to a scan instead")
        return self

    def sort_by(self, sorting: Any, **options: Any) -> ds.Dataset:
        return _in_memory(self).sort_by(sorting, **options)

    def join(self, right_dataset: Any, *arguments: Any, **options: Any) -> ds.Dataset:
        return _in_memory(self).join(_in_memory(right_dataset), *arguments, **options)

    def join_asof(self, right_dataset: Any, *arguments: Any, **options: Any) -> ds.Dataset:
        return _in_memory(self).join_asof(_in_memory(right_dataset), *arguments, **options)

    def _scanner_options(self, options: object = None) -> NoReturn:
        """pyarrow asks for these just before it reaches for the native dataset."""
        raise UnsupportedError(
            "pyarrow's own engine cannot scan this dataset; pass it dataset.scanner().to_reader()"
        )

    @property
    def _scan_options(self) -> NoReturn:
        self._scanner_options()

    def __reduce__(self) -> tuple[Any, ...]:
        return SplitDataset, (self._owner, self._filter)

    def __setstate__(self, state: object) -> NoReturn:
        raise UnsupportedError("a dataset cannot be changed")

    __setstate_cython__ = __setstate__


def _in_memory(dataset: Any) -> Any:
    return ds.dataset(dataset.to_table()) if isinstance(dataset, SplitDataset) else dataset


def without_views(schema: pa.Schema) -> pa.Schema:
    """One string view anywhere in a schema turns off all of DuckDB's filter pushdown."""
    return pa.schema(map(_field_without_views, schema), schema.metadata)


def _field_without_views(field: pa.Field) -> pa.Field:
    return field.with_type(_type_without_views(field.type))


def _type_without_views(type_: pa.DataType) -> pa.DataType:
    if type_ == pa.string_view():
        return pa.string()
    if type_ == pa.binary_view():
        return pa.binary()
    if isinstance(type_, pa.BaseExtensionType):
        storage = _type_without_views(type_.storage_type)
        if storage == type_.storage_type:
            return type_
        return pa.json_(storage) if type_.extension_name == "arrow.json" else storage
    if pa.types.is_dictionary(type_):
        return pa.dictionary(type_.index_type, _type_without_views(type_.value_type), type_.ordered)
    if pa.types.is_run_end_encoded(type_):
        return pa.run_end_encoded(type_.run_end_type, _type_without_views(type_.value_type))
    if pa.types.is_struct(type_):
        return pa.struct([_field_without_views(field) for field in type_])
    if pa.types.is_map(type_):
        key, item = _field_without_views(type_.key_field), _field_without_views(type_.item_field)
        return pa.map_(key, item, type_.keys_sorted)
    if pa.types.is_fixed_size_list(type_):
        return pa.list_(_field_without_views(type_.value_field), type_.list_size)
    make_list = _LIST_MAKERS.get(type(type_))
    return make_list(_field_without_views(type_.value_field)) if make_list else type_


_LIST_MAKERS = {
    pa.ListType: pa.list_,
    pa.LargeListType: pa.large_list,
    pa.ListViewType: pa.list_view,
    pa.LargeListViewType: pa.large_list_view,
}
