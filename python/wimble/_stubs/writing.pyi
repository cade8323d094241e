from collections.abc import Callable, Iterator

import pyarrow as pa

from wimble._native import Expression, Fields, Line, Table

class WriteRequest:
    @staticmethod
    def make(
        table: Table,
        mode: int,
        format: bytes | None,
        version: bytes | None,
        max_rows: int,
        max_bytes: int,
    ) -> WriteRequest: ...
    def set_config(self, config: list[tuple[bytes, bytes]], /) -> None: ...
    def set_bases(self, bases: list[tuple[int, bytes | None, bool, bytes]], /) -> None: ...
    def set_blobs(self, external: int, pack_bytes: int | None) -> None: ...
    def set_hooks(
        self, begin: Callable[[bytes], object], complete: Callable[[bytes], object], /
    ) -> None: ...

def prepare_table(line: Line, stable_row_ids: bool, descending_names: bool, /) -> Table: ...
def write_rows(
    table: Table,
    schema: pa.Schema,
    batches: Iterator[pa.RecordBatch],
    request: WriteRequest,
    properties: list[tuple[bytes, bytes]],
    /,
) -> Table: ...
def stage_rows(
    table: Table, schema: pa.Schema, batches: Iterator[pa.RecordBatch], request: WriteRequest, /
) -> tuple[list[bytes], Fields | None]: ...
def delete_rows(
    table: Table, filter: Expression, description: bytes, retries: int, timeout_nanos: int, /
) -> tuple[Table, int]: ...
def update_rows(
    table: Table,
    values: list[tuple[bytes, Expression]],
    filter: Expression | None,
    version: bytes | None,
    retries: int,
    timeout_nanos: int,
) -> tuple[Table, int]: ...
def truncate_table(table: Table, /) -> Table: ...
def delete_from_fragment(
    table: Table, fragment: bytes, filter: Expression | None, offsets: list[int]
) -> bytes | None: ...
