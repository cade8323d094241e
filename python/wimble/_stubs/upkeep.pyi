from collections.abc import Callable, Sequence
from typing import TypeAlias

import pyarrow as pa

from wimble._native import BatchIterator
from wimble._stubs.versions import Line, Table

_Metrics: TypeAlias = tuple[int, int, int, int]
_Progress: TypeAlias = Callable[[int, int], object]

class CompactionOptions:
    target_rows_per_fragment: int | None
    min_bytes_per_file: int | None
    max_bytes_per_file: int | None
    materialize_deletions: bool | None
    materialize_deletions_threshold: float | None
    max_source_fragments: int | None
    max_source_rows: int | None
    max_source_bytes: int | None
    always_one_task: bool
    excluded_fragments: list[int]
    keep_row_order: bool
    def set_version(self, table: Table, version: bytes, /) -> None: ...

class Delta:
    @staticmethod
    def make(line: Line, begin: int, end: int, /) -> Delta: ...
    def inserted_rows(self) -> tuple[pa.Schema, BatchIterator]: ...
    def updated_rows(self) -> tuple[pa.Schema, BatchIterator]: ...
    def deleted_row_ids(self) -> tuple[pa.Schema, BatchIterator]: ...
    def count(self) -> tuple[int, int, int]: ...

def plan_compaction(table: Table, options: CompactionOptions, /) -> list[bytes]: ...
def describe_compaction(task: bytes, /) -> tuple[int, list[bytes], list[bytes], _Metrics]: ...
def execute_compaction(table: Table, task: bytes, /) -> bytes: ...
def commit_compaction(table: Table, tasks: Sequence[bytes], /) -> tuple[Table, _Metrics]: ...
def compact(
    table: Table, options: CompactionOptions, progress: _Progress | None
) -> tuple[Table, _Metrics]: ...
def clean_up(
    line: Line,
    older_than_micros: int | None,
    retain_versions: int | None,
    versions: Sequence[int] | None,
    delete_unverified: bool,
    fail_if_tagged: bool,
    dry_run: bool,
    deletes_per_second: int | None,
    progress: _Progress | None,
) -> tuple[int, list[tuple[str, str, bool, int]], int, list[tuple[str, int]]]: ...
def drop_table(line: Line, /) -> None: ...
def parse_duration(text: bytes, /) -> int | None: ...
def measure_fragments(table: Table, /) -> list[tuple[int, int, int, int, int]]: ...
def measure_fields(table: Table, /) -> list[tuple[int, int, int]]: ...
