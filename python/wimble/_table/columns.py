"""Adding, altering and dropping a table's columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from wimble import _arguments, _native
from wimble._table.handle import Handle
from wimble._table.writing import named_expressions, open_rows
from wimble.errors import InvalidArgumentError, also
from wimble.udf import BatchUDF

if TYPE_CHECKING:
    import pyarrow as pa


class AlterColumn(TypedDict):
    path: str
    name: NotRequired[str | None]
    nullable: NotRequired[bool | None]
    data_type: NotRequired[pa.DataType | None]


class Columns(Handle):
    def add_columns(
        self,
        transforms: Any,
        read_columns: list[str] | None = None,
        reader_schema: pa.Schema | None = None,
        batch_size: int | None = None,
    ) -> None:
        """Adds columns, or fields to structs, without writing the other columns again.

        Args:
            transforms: A dict of SQL expressions; a function from a batch to a batch of the new
                columns, which may be a `batch_udf`; rows of them, one for each of the table's; or a
                field, a list of fields or a schema, for columns of nulls.
            read_columns: Those that a function is given; by default all.
            reader_schema: The types to convert rows to.
            batch_size: The most rows that a function is given at once.
        """
        fields = _null_fields(transforms)
        with also(OSError):
            if fields is not None:
                self._table = _native.add_null_columns(self._table, fields)
                return
            values = column_values(
                transforms, self._plain(), read_columns, reader_schema, batch_size
            )
            self._table = _native.add_columns(self._table, values)
        if isinstance(transforms, BatchUDF):
            transforms._remove_checkpoint()

    def merge(
        self,
        data_obj: Any,
        left_on: str,
        right_on: str | None = None,
        schema: pa.Schema | None = None,
    ) -> None:
        """Adds the columns of `data_obj` by a left join. It is held in memory; its keys differ."""
        values = _native.ColumnValues.of_join(*join_arguments(data_obj, left_on, right_on, schema))
        with also(OSError):
            self._table = _native.add_columns(self._table, values)

    def alter_columns(self, *alterations: AlterColumn) -> None:
        """Each dict has a field's `path`, and its new `name`, `nullable` or `data_type`."""
        parts = [_alteration(alteration) for alteration in alterations]
        with also(OSError):
            self._table = _native.alter_columns(self._table, parts)

    def drop_columns(self, columns: Iterable[str]) -> None:
        """Drops columns, or fields by their dotted paths. Compaction frees their space."""
        self._table = _native.drop_columns(self._table, _arguments.names("columns", columns))


def column_values(
    transforms: Any,
    source: Any,
    read_columns: list[str] | None,
    reader_schema: pa.Schema | None,
    batch_size: int | None,
) -> _native.ColumnValues:
    """`source` is the table or the fragment that a function reads."""
    batch_size = _arguments.optional_count("batch_size", batch_size, 1)
    if isinstance(transforms, Mapping):
        return _native.ColumnValues.of_expressions(named_expressions("transforms", transforms))
    if not callable(transforms):
        return _native.ColumnValues.of_batches(*open_rows(transforms, reader_schema))
    function = transforms if isinstance(transforms, BatchUDF) else BatchUDF(transforms)
    results = function._apply(source, _arguments.column_list(read_columns), batch_size)
    return _native.ColumnValues.of_batches(*open_rows(results, function.output_schema))


def join_arguments(
    data: Any, left_on: str, right_on: str | None, schema: pa.Schema | None
) -> tuple[pa.Schema, Any, bytes, bytes]:
    left = _arguments.text("left_on", left_on)
    right = left if right_on is None else _arguments.text("right_on", right_on)
    return *open_rows(data, schema), left, right


def _null_fields(transforms: Any) -> pa.Schema | None:
    import pyarrow as pa

    if isinstance(transforms, pa.Schema):
        return transforms
    fields = transforms if isinstance(transforms, list) else [transforms]
    if fields and all(isinstance(field, pa.Field) for field in fields):
        return pa.schema(fields)
    return None


def _alteration(change: AlterColumn) -> tuple[bytes, bytes | None, bool | None, pa.Field | None]:
    import pyarrow as pa

    if not isinstance(change, Mapping):
        raise _arguments.wrong_type("each alteration", "a dict", change)
    if unknown := change.keys() - AlterColumn.__annotations__.keys():
        raise InvalidArgumentError(f"an alteration has the unknown key {unknown.pop()!r}")
    name, nullable, type_ = change.get("name"), change.get("nullable"), change.get("data_type")
    if "path" not in change or (name is None and nullable is None and type_ is None):
        raise InvalidArgumentError("an alteration needs a path, and a name, nullable or data_type")
    if type_ is not None and not isinstance(type_, pa.DataType):
        raise _arguments.wrong_type("data_type", "a pyarrow type", type_)
    return (
        _arguments.text("path", change["path"]),
        _arguments.optional_text("name", name),
        None if nullable is None else _arguments.flag("nullable", nullable),
        None if type_ is None else pa.field("value", type_),
    )
