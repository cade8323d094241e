"""Scans of a table, with pylance's options."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypedDict

import pyarrow as pa

from wimble import _arguments, _native
from wimble._dataset import SCAN_HINTS, take_from
from wimble._table.handle import Handle, table_of
from wimble._table.nearest import nearest_of
from wimble._table.pieces import encode_fragments
from wimble._unsupported import NO_TEXT_SEARCH, Unsupported, refuse
from wimble.errors import (
    InvalidArgumentError,
    UnsupportedError,
    _ArgumentTypeError,
    _RowIndexOSError,
)

if TYPE_CHECKING:
    import pandas as pd

# These tune pylance's or pyarrow's own machinery, and change no row.
_HINTS = SCAN_HINTS | {
    "batch_size_bytes",
    "io_buffer_size",
    "late_materialization",
    "scan_in_order",
    "use_threads",
}
_UNSUPPORTED = {
    "fast_search",
    "full_text_query",
    "index_segments",
    "row_addr_allowlist",
    "row_addr_blocklist",
    "scan_stats_callback",
}
_OF_ANY_SCAN = {"batch_size", "columns", "filter", "limit", "offset", "use_stats"}
_OF_TABLES = {
    "blob_handling",
    "disable_scoring_autoprojection",
    "fragments",
    "ignored_scalar_indices",
    "include_deleted_rows",
    "nearest",
    "order_by",
    "prefilter",
    "strict_batch_size",
    "use_scalar_index",
    "with_row_address",
    "with_row_id",
}
_SUPPORTED = _OF_ANY_SCAN | _OF_TABLES | _HINTS
_BLOB_HANDLINGS = ("all_binary", "all_descriptions", "blobs_descriptions")
_BLOB_MODES = ("lazy", "bytes", "descriptions")


@dataclass
class ColumnOrdering:
    """One key of `order_by`."""

    column_name: str
    ascending: bool = True
    nulls_first: bool = False


class ScanOptions(TypedDict, total=False):
    """The options that go only by keyword. See `LanceDataset.scanner`."""

    blob_handling: str | None
    disable_scoring_autoprojection: bool | None
    ignored_scalar_indices: Iterable[str] | None
    include_deleted_rows: bool | None
    io_buffer_size: int | None
    late_materialization: bool | Iterable[str] | None
    order_by: Iterable[ColumnOrdering | str] | None
    prefilter: bool | None
    strict_batch_size: bool | None
    use_scalar_index: bool | None
    use_stats: bool | None
    with_row_address: bool | None
    with_row_id: bool | None


def arguments_of(method_locals: Mapping[str, Any]) -> dict[str, Any]:
    """All that a method with `**options` was given, from its `locals()` on entry."""
    arguments = {**method_locals, **method_locals["options"]}
    del arguments["self"]
    if arguments["options"] is method_locals["options"]:
        del arguments["options"]
    return arguments


def scan_options(defaults: Mapping[str, Any] | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """Checks the options' names, and leaves out those that are None."""
    options = {name: value for name, value in given.items() if value is not None}
    if defaults:
        options = scan_options(None, defaults) | options
    if not given.keys() <= _SUPPORTED:
        if unknown := given.keys() - _SUPPORTED - _UNSUPPORTED:
            raise _ArgumentTypeError(f"a scan has no argument {min(map(str, unknown))!r}")
        refuse(**{name: given[name] for name in given.keys() & _UNSUPPORTED})
    return options


def split_scan_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that a scan knows, and the others."""
    known = options.keys() & (_SUPPORTED | _UNSUPPORTED)
    return {name: options[name] for name in known}, {
        name: options[name] for name in options.keys() - known
    }


def prepare(table: _native.Table, options: Mapping[str, Any]) -> _native.TableScanner:
    """`options` are from `scan_options`."""
    columns, filter = options.get("columns"), options.get("filter")
    return _native.scan_table(
        table,
        None if options.keys() <= _OF_ANY_SCAN else table_options(options),
        None if columns is None else _projection(table, columns),
        None if filter is None else _arguments.expression("filter", filter),
        None,
        _arguments.count("offset", options.get("offset", 0)),
        _arguments.optional_count("limit", options.get("limit")),
        _arguments.optional_count("batch_size", options.get("batch_size"), 1),
        None,
        None,
        _arguments.flag("use_stats", options.get("use_stats", True)),
        True,
    )


def _projection(
    table: _native.Table, columns: Any
) -> list[tuple[bytes, _native.Expression | None]]:
    """A name may quote its parts in backticks, as SQL does, unless a column has that very name."""
    listed = _arguments.columns(columns)
    for index, (name, computed) in enumerate(listed):
        if (
            computed is None
            and b"`" in name
            and name.decode() not in _native.declared_schema(table).names
        ):
            listed[index] = name, _native.Expression.from_sql(name)
    return listed


def table_options(options: Mapping[str, Any]) -> _native.TableOptions:
    def flag(name: str, default: bool = False) -> bool:
        return _arguments.flag(name, options.get(name, default))

    if flag("include_deleted_rows") and not flag("with_row_id"):
        raise InvalidArgumentError("include_deleted_rows needs with_row_id, which marks them")
    blobs = options.get("blob_handling", "blobs_descriptions")
    ignored = _arguments.names("ignored_scalar_indices", options.get("ignored_scalar_indices", ()))
    return _native.TableOptions.make(
        _fragment_messages(options["fragments"]) if "fragments" in options else None,
        _orderings(options.get("order_by", ())),
        flag("with_row_id"),
        flag("with_row_address"),
        flag("include_deleted_rows"),
        flag("use_scalar_index", True) and not ignored,
        flag("strict_batch_size"),
        _arguments.choice("blob_handling", blobs, _BLOB_HANDLINGS) == "all_binary",
        nearest_of(options) if "nearest" in options else None,
    )


def _fragment_messages(fragments: Any) -> list[bytes]:
    return [
        getattr(fragment, "_message", None) or encode_fragments("fragments", [fragment])[0]
        for fragment in _arguments.items("fragments", fragments, "fragments")
    ]


def _orderings(order_by: Any) -> list[tuple[bytes, bool, bool]]:
    keys = []
    for item in _arguments.items("order_by", order_by, "names or of ColumnOrdering"):
        key = ColumnOrdering(item) if isinstance(item, str) else item
        if not isinstance(key, ColumnOrdering):
            raise _arguments.wrong_type("each of order_by", "a name or a ColumnOrdering", key)
        keys.append(
            (
                _arguments.text("column_name", key.column_name),
                _arguments.flag("ascending", key.ascending),
                _arguments.flag("nulls_first", key.nulls_first),
            )
        )
    return keys


class LanceScanner:
    """A prepared scan of one version, from `LanceDataset.scanner`. It can run again and again."""

    def __init__(self, dataset: Handle, options: Mapping[str, Any]) -> None:
        self._dataset = dataset._at(dataset._table)
        self._options = scan_options(dataset._default_scan_options, options)
        for name in ("fragments", "order_by"):
            if isinstance(self._options.get(name), Iterator):
                self._options[name] = list(self._options[name])
        if "columns" in self._options:
            self._options["columns"] = _arguments.column_list(self._options["columns"])
        self._native = prepare(dataset._table, self._options)

    def _with(self, **changes: Any) -> _native.TableScanner:
        return prepare(self._dataset._table, self._options | changes)

    @property
    def projected_schema(self) -> pa.Schema:
        """The schema of the result."""
        return self._native.schema()

    @property
    def dataset_schema(self) -> pa.Schema:
        return _native.declared_schema(self._dataset._table)

    def to_table(self) -> pa.Table:
        return self._native.to_table(None, False)

    def to_batches(self) -> Iterator[pa.RecordBatch]:
        """Streams the rows. Dropping the iterator cancels its work."""
        return self._native.to_batches(None, False)

    def scan_batches(self) -> list[pa.RecordBatch]:
        return list(self.to_batches())

    def to_reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.projected_schema, self.to_batches())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.to_stream()

    def to_pandas(self, *, blob_mode: str = "lazy", **kwargs: Any) -> pd.DataFrame:
        """Blobs come as files ("lazy"), "bytes" or "descriptions". pyarrow takes the rest."""
        _arguments.choice("blob_mode", blob_mode, _BLOB_MODES)
        blobs = [field.name for field in self.projected_schema if _is_descriptor(field)]
        if not blobs or blob_mode == "descriptions":
            return _to_frame(self.to_table(), kwargs)
        if blob_mode == "bytes":
            return _to_frame(self._with(blob_handling="all_binary").to_table(None, False), kwargs)
        rows = self._with(with_row_address=True).to_table(None, False)
        frame = _to_frame(rows.select(self.projected_schema.names), kwargs)
        columns, addresses = self._options.get("columns"), rows["_rowaddr"].to_pylist()
        dataset: Any = self._dataset
        for name in blobs:
            path = columns[name] if isinstance(columns, dict) else name
            frame[name] = dataset.take_blobs(path, addresses=addresses)
        return frame

    def count_rows(self) -> int:
        """Counts the rows of the result, reading only what the filter needs."""
        return self._with(columns=()).count(None)

    def head(self, num_rows: int) -> pa.Table:
        limit = _arguments.count("num_rows", num_rows)
        return self._with(limit=min(limit, self._options.get("limit", limit))).to_table(None, False)

    def take(self, indices: Any) -> pa.Table:
        """Positions count the rows of the result."""
        try:
            if self._options.keys().isdisjoint(
                ("filter", "limit", "offset", "order_by", "nearest")
            ):
                return self._native.take(_arguments.indices(indices))
            return take_from(self.to_table(), indices)
        except IndexError as error:
            raise _RowIndexOSError(str(error)) from None

    def explain_plan(self, verbose: bool = False) -> str:
        """Describes what the scan would do, always in full."""
        return self._native.explain()

    def analyze_plan(self, count_rows: bool = False) -> str:
        """Runs the scan, or only counts its rows, and describes what it pruned and read."""
        return (self._with(columns=()) if count_rows else self._native).analyze()

    def __reduce__(self) -> NoReturn:
        raise UnsupportedError("a scanner cannot be pickled; pickle its table instead")

    from_batches = Unsupported()
    from_dataset = Unsupported()
    from_fragment = Unsupported()


def _to_frame(rows: pa.Table, options: Mapping[str, Any]) -> pd.DataFrame:
    try:
        return rows.to_pandas(**options)
    except TypeError as error:
        if not options:
            raise
        raise _ArgumentTypeError(f"pyarrow refuses {', '.join(options)}: {error}") from error


def _is_descriptor(field: pa.Field) -> bool:
    return pa.types.is_struct(field.type) and b"lance-encoding:blob" in (field.metadata or {})


def _setter(
    option: str, parameter: str | None = None, default: object = inspect.Parameter.empty
) -> Callable[..., ScannerBuilder]:
    """A method whose one parameter has the option's name, unless `parameter` gives another."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    own = inspect.Parameter(parameter or option, kind, default=default)
    signature = inspect.Signature([inspect.Parameter("self", kind), own])

    def set_option(*arguments: Any, **keywords: object) -> Any:
        given = signature.bind(*arguments, **keywords).arguments
        given["self"]._options[option] = given.get(own.name, default)
        return given["self"]

    set_option.__signature__ = signature  # type: ignore[attr-defined]
    return set_option


class ScannerBuilder:
    """Gathers the arguments of `LanceDataset.scanner` one call at a time."""

    def __init__(self, ds: Handle) -> None:
        table_of(ds)
        self.ds = ds
        self._options: dict[str, Any] = {}

    batch_readahead = _setter("batch_readahead", "nbatches", None)
    batch_size = _setter("batch_size")
    batch_size_bytes = _setter("batch_size_bytes")
    blob_handling = _setter("blob_handling")
    columns = _setter("columns", "cols", None)
    disable_scoring_autoprojection = _setter("disable_scoring_autoprojection", "disable", True)
    fast_search = _setter("fast_search", "flag")
    filter = _setter("filter")
    fragment_readahead = _setter("fragment_readahead", "nfragments", None)
    ignored_scalar_indices = _setter("ignored_scalar_indices", "index_names")
    include_deleted_rows = _setter("include_deleted_rows", "flag")
    io_buffer_size = _setter("io_buffer_size")
    late_materialization = _setter("late_materialization")
    limit = _setter("limit", "n", None)
    offset = _setter("offset", "n", None)
    order_by = _setter("order_by", "orderings")
    prefilter = _setter("prefilter")
    scan_in_order = _setter("scan_in_order", default=True)
    scan_stats_callback = _setter("scan_stats_callback", "callback")
    strict_batch_size = _setter("strict_batch_size", default=False)
    use_scalar_index = _setter("use_scalar_index", default=True)
    use_stats = _setter("use_stats", default=True)
    with_fragments = _setter("fragments")
    with_index_segments = _setter("index_segments")
    with_row_address = _setter("with_row_address", default=True)
    with_row_id = _setter("with_row_id", default=True)

    full_text_search = Unsupported(advice=NO_TEXT_SEARCH)
    minhash_search = Unsupported()
    row_addr_prefilter = Unsupported()
    substrait_aggregate = Unsupported()

    def nearest(
        self, column: str, q: Any, k: int | None = None, metric: str | None = None, **others: Any
    ) -> Self:
        self._options["nearest"] = {"column": column, "q": q, "k": k, "metric": metric, **others}
        return self

    def apply_defaults(self, default_opts: Mapping[str, Any]) -> Self:
        self._options.update(_arguments.mapping("default_opts", default_opts))
        return self

    def to_scanner(self) -> LanceScanner:
        return LanceScanner(self.ds, self._options)
