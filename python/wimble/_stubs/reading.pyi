from collections.abc import Sequence

import pyarrow as pa

from wimble._native import Expression, Scanner
from wimble._stubs.indexes import Nearest
from wimble._stubs.versions import Table

class TableOptions:
    @staticmethod
    def make(
        fragments: Sequence[bytes] | None,
        order_by: Sequence[tuple[bytes, bool, bool]],
        with_row_id: bool,
        with_row_address: bool,
        include_deleted_rows: bool,
        use_scalar_index: bool,
        strict_batch_size: bool,
        fetch_blobs: bool,
        nearest: Nearest | None,
    ) -> TableOptions: ...

# It has Scanner's methods, though it is no subclass.
class TableScanner(Scanner):
    def take_ids(self, ids: object) -> pa.Table: ...

def scan_table(
    table: Table,
    options: TableOptions | None,
    columns: Sequence[tuple[bytes, Expression | None]] | None,
    filter: Expression | None,
    row_range: tuple[int, int] | None,
    offset: int,
    limit: int | None,
    batch_size: int | None,
    schema: pa.Schema | None,
    split_rows: int | None,
    use_zones: bool,
    use_shortcuts: bool,
) -> TableScanner: ...
def declared_schema(table: Table, /) -> pa.Schema: ...
def fragment_ids(table: Table, /) -> list[int]: ...
def find_fragment(table: Table, fragment_id: int, /) -> bytes | None: ...
def addresses_of_ids(table: Table, ids: list[int], /) -> list[int]: ...
