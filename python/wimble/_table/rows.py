"""One version of a table in the shape of a file, which takes, Polars and DataFusion build on."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, cast

import pyarrow as pa

from wimble import _arguments, _native
from wimble._scanner import Scannable
from wimble.errors import (
    InvalidArgumentError,
    _InvalidOverflowError,
    _RowIndexError,
    _RowIndexOSError,
)
from wimble.schema import LanceSchema

_PATH_MARKS = re.compile("[.`]")


class _TableSource:
    """Stands in for `_native.Source`."""

    def __init__(self, table: _native.Table, options: _native.TableOptions | None) -> None:
        self._table = table
        self._options = options

    def scanner(self, *arguments: Any) -> _native.TableScanner:
        return _native.scan_table(self._table, self._options, *arguments)

    def _plain_scanner(self, columns: tuple[()] | None) -> _native.TableScanner:
        return self.scanner(columns, None, None, 0, None, None, None, None, True, True)

    def schema(self) -> pa.Schema:
        return self._plain_scanner(None).schema()

    def row_count(self) -> int:
        return self._plain_scanner(()).count(None)


class TableRows(Scannable):
    def __init__(self, table: _native.Table, options: _native.TableOptions | None = None) -> None:
        super().__init__(cast("_native.Source", _TableSource(table, options)))
        self.table = table

    def take(self, indices: Any, columns: Any = None) -> pa.Table:
        try:
            return self._nested(super().take, indices, columns)
        except _RowIndexError as error:
            raise _as_in_pylance(error) from None

    def take_ids(self, row_ids: Any, columns: Any = None) -> pa.Table:
        try:
            return self._nested(self._take_ids, row_ids, columns)
        except _RowIndexError:
            raise _InvalidOverflowError("a row ID must be an unsigned 64-bit integer") from None

    def _take_ids(self, row_ids: Any, columns: Any) -> pa.Table:
        scanner = cast("_native.TableScanner", self._scanner_for_take(columns))
        return scanner.take_ids(_arguments.indices(row_ids))

    def _nested(self, take: Callable[[Any, Any], pa.Table], rows: Any, columns: Any) -> pa.Table:
        """A take gives the fields that are named by their paths within their parents."""
        if type(columns) not in (list, tuple) or not _PATH_MARKS.search(str(columns)):
            return take(rows, columns)
        wanted = _tree_of_paths(LanceSchema(self.table.fields()), columns)
        whole = take(rows, list(wanted))
        fields = [_pruned(field, wanted[field.name]) for field in whole.schema]
        return whole.cast(pa.schema(fields, whole.schema.metadata))


def _tree_of_paths(schema: LanceSchema, paths: Iterable[Any]) -> dict[str, Any]:
    """Each name leads to those that are wanted beneath it, or to None for all."""
    names = {field.id(): field.name() for _, field in schema._walk()}
    tree: dict[str, Any] = {}
    for path in paths:
        ids = schema._fields.find(_arguments.text("a column name", path))
        if not ids and "." in path:
            raise InvalidArgumentError(f"the table has no field {path!r}")
        *parents, last = [names[id_] for id_ in ids] or [path]
        level: Any = tree
        for parent in parents:
            level = None if level is None else level.setdefault(parent, {})
        if level is not None:
            level[last] = None
    return tree


def _pruned(field: pa.Field, wanted: dict[str, Any] | None) -> pa.Field:
    type_ = field.type
    if wanted is None:
        return field
    if pa.types.is_struct(type_):
        return field.with_type(
            pa.struct(
                [_pruned(child, wanted[child.name]) for child in type_ if child.name in wanted]
            )
        )
    if pa.types.is_list(type_) or pa.types.is_large_list(type_):
        make = pa.list_ if pa.types.is_list(type_) else pa.large_list
        return field.with_type(make(_pruned(type_.value_field, *wanted.values())))
    return field


def _as_in_pylance(error: _RowIndexError) -> Exception:
    is_negative = str(error).startswith("row -")
    return (_InvalidOverflowError if is_negative else _RowIndexOSError)(*error.args)
