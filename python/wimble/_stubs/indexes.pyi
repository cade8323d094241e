from collections.abc import Sequence
from typing import TypeAlias

from wimble._stubs.versions import Table

# UUID, table version, fragments, index version, time made, bytes, base, covering fields, rows.
_Segment: TypeAlias = tuple[
    str, int, list[int], int, int | None, int | None, int | None, list[int], int
]
# Name, kind, type URL, field IDs, columns, segments.
_Index: TypeAlias = tuple[str, str, str, list[int], list[str], list[_Segment]]

def create_index(
    table: Table,
    column: bytes,
    kind: bytes,
    name: bytes | None,
    replace: bool,
    train: bool,
    uuid: bytes | None,
    parameters: Sequence[tuple[bytes, int]],
) -> Table: ...
def drop_index(table: Table, name: bytes, /) -> Table: ...
def optimize_indexes(
    table: Table,
    names: Sequence[bytes] | None,
    segments_to_merge: int | None,
    max_rows_per_segment: int | None,
) -> Table: ...
def describe_indexes(table: Table, /) -> list[_Index]: ...
def index_statistics(table: Table, name: bytes, /) -> list[dict[str, int | str]]: ...

class Nearest:
    @staticmethod
    def make(
        column: bytes,
        doubles: bytes,
        dimension: int,
        k: int,
        metric: bytes,
        least: float | None,
        end: float | None,
        prefilter: bool,
        with_query_index: bool,
        with_distance: bool,
    ) -> Nearest: ...
