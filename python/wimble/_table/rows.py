"""One version of a table in the shape of a file, which takes, Polars and DataFusion build on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from wimble import _arguments, _native
from wimble._scanner import Scannable
from wimble.errors import _InvalidOverflowError, _RowIndexError, _RowIndexOSError

if TYPE_CHECKING:
    import pyarrow as pa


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
            return super().take(indices, columns)
        except _RowIndexError as error:
            raise _as_in_pylance(error) from None

    def take_ids(self, row_ids: Any, columns: Any = None) -> pa.Table:
        scanner = cast("_native.TableScanner", self._scanner_for_take(columns))
        try:
            return scanner.take_ids(_arguments.indices(row_ids))
        except _RowIndexError:
            raise _InvalidOverflowError("a row ID must be an unsigned 64-bit integer") from None


def _as_in_pylance(error: _RowIndexError) -> Exception:
    is_negative = str(error).startswith("row -")
    return (_InvalidOverflowError if is_negative else _RowIndexOSError)(*error.args)
