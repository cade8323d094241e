"""What the tests of indexes share. The functions that import `lance` run in a child process."""

from pathlib import Path
from typing import Any

import pyarrow as pa

import wimble


def call_pylance(
    path: Path, method: str, arguments: tuple[Any, ...], named: dict[str, Any]
) -> None:
    import lance

    call(lance.dataset(path), method, *arguments, **named)


def call(table: Any, method: str, *arguments: Any, **named: Any) -> None:
    """`method` may be a dotted path, or "upsert" with a key and rows."""
    if method == "upsert":
        builder = table.merge_insert(arguments[0])
        builder.when_matched_update_all().when_not_matched_insert_all().execute(arguments[1])
        return
    for name in method.split("."):
        table = getattr(table, name)
    table(*arguments, **named)


def ids_where(
    table: Any, filters: list[str], column: str = "id", **options: Any
) -> list[list[Any]]:
    found = (table.to_table([column], filter=text, **options) for text in filters)
    return [sorted(rows[column].to_pylist()) for rows in found]


def ids_in_pylance(path: Path, filters: list[str]) -> tuple[list[list[int]], list[bool]]:
    """The rows of each filter, and whether an index found them."""
    import lance

    table = lance.dataset(path)
    return ids_where(table, filters), [uses_index(table, text) for text in filters]


def uses_index(table: Any, text: str) -> bool:
    return "ScalarIndexQuery" in table.scanner(filter=text).explain_plan()


def ids_in_duckdb(rows: pa.Table, filters: list[str]) -> list[list[int]]:
    import duckdb

    with duckdb.connect() as database:
        database.register("arrow_rows", rows)
        # Its filters on an Arrow table would follow pyarrow's rules for NaN.
        database.execute("CREATE TABLE t AS FROM arrow_rows")
        queries = (database.execute(f"SELECT id FROM t WHERE {text}") for text in filters)
        return [sorted(row[0] for row in query.fetchall()) for query in queries]


def indexed_by(path: Path, library: str, pylance: Any, *indexes: tuple[str, str]) -> Any:
    """Has either library build the indexes, and returns Wimble's handle."""
    for column_and_kind in indexes:
        run(path, library, pylance, "create_scalar_index", *column_and_kind)
    return wimble.dataset(path)


def run(path: Path, library: str, pylance: Any, method: str, *arguments: Any, **named: Any) -> None:
    if library == "pylance":
        pylance.call(call_pylance, path, method, arguments, named)
    else:
        call(wimble.dataset(path), method, *arguments, **named)
