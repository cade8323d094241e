import enum
from collections.abc import Iterator, Sequence

import pyarrow as pa

from wimble._stubs.pieces import Operation
from wimble._stubs.versions import Table
from wimble._table.upsert import ExecuteResult

class WhenMatched(enum.Enum):
    KEEP = 0
    UPDATE = 1
    DELETE = 2
    FAIL = 3

class UpsertOptions:
    @staticmethod
    def make(
        table: Table,
        keys: Sequence[bytes],
        when_matched: WhenMatched,
        update_if: bytes | None,
        insert_unmatched: bool,
        delete_unmatched: bool,
        delete_if: bytes | None,
        use_index: bool,
        version: bytes | None,
    ) -> UpsertOptions: ...

def check_upsert(table: Table, options: UpsertOptions, /) -> None: ...
def upsert(
    table: Table,
    options: UpsertOptions,
    schema: pa.Schema,
    batches: Iterator[pa.RecordBatch],
    retries: int,
    timeout_nanos: int,
    /,
) -> tuple[Table, ExecuteResult]: ...
def prepare_upsert(
    table: Table,
    options: UpsertOptions,
    schema: pa.Schema,
    batches: Iterator[pa.RecordBatch],
    keep_files: bool,
    /,
) -> tuple[Operation, ExecuteResult]: ...
def explain_upsert(table: Table, options: UpsertOptions, schema: pa.Schema, /) -> str: ...
