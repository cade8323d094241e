from collections.abc import Iterator

import pyarrow as pa

from wimble._native import Expression, Fields, Table

class ColumnValues:
    @staticmethod
    def of_expressions(columns: list[tuple[bytes, Expression]], /) -> ColumnValues: ...
    @staticmethod
    def of_batches(schema: pa.Schema, batches: Iterator[pa.RecordBatch], /) -> ColumnValues: ...
    @staticmethod
    def of_join(
        schema: pa.Schema, batches: Iterator[pa.RecordBatch], left: bytes, right: bytes, /
    ) -> ColumnValues: ...

def add_columns(table: Table, values: ColumnValues, /) -> Table: ...
def add_null_columns(table: Table, schema: pa.Schema, /) -> Table: ...
def alter_columns(
    table: Table, alterations: list[tuple[bytes, bytes | None, bool | None, pa.Field | None]], /
) -> Table: ...
def drop_columns(table: Table, paths: list[bytes], /) -> Table: ...
def add_fragment_columns(
    table: Table, fragment: bytes, values: ColumnValues, /
) -> tuple[bytes, Fields]: ...
def update_fragment_columns(
    table: Table,
    fragment: bytes,
    schema: pa.Schema,
    batches: Iterator[pa.RecordBatch],
    left: bytes,
    right: bytes,
    /,
) -> tuple[bytes, list[int], bytes]: ...
