"""What the tests of upserts and upkeep share. Functions that take `library` run in either."""

import importlib
from pathlib import Path

import pyarrow as pa

import wimble

LINEAGE = ["_rowid", "_row_created_at_version", "_row_last_updated_at_version"]
PRIMARY_KEY = {"lance-schema:unenforced-primary-key": "true"}
UPSERT = {"when_matched_update_all": (), "when_not_matched_insert_all": ()}


def numbered(start, stop):
    ids = range(start, stop)
    return pa.table({"id": pa.array(ids, pa.int64()), "text": [f"row {i}" for i in ids]})


def with_fragments(path, sizes, **options):
    """A table of `numbered` rows, with a version for each fragment."""
    start = 0
    for size in sizes:
        table = wimble.write_dataset(numbered(start, start + size), path, mode="append", **options)
        start += size
    return table


def files_in(path):
    return {str(file.relative_to(path)) for file in Path(path).rglob("*") if file.is_file()}


def open_in(library, path, version=None):
    table = importlib.import_module(library).dataset(str(path))
    return table if version is None else table.checkout_version(version)


def read(library, path, version=None, options=None):
    table = open_in(library, path, version)
    if library == "lance":
        table.validate()
    return table.to_table(**options or {})


def call(library, path, method, *arguments):
    """Calls a method, such as "optimize.compact_files", and drops its result."""
    found = open_in(library, path)
    for name in method.split("."):
        found = getattr(found, name)
    found(*arguments)


def builder(table, on, clauses):
    merge = table.merge_insert(on)
    for name, arguments in clauses.items():
        merge = getattr(merge, name)(*arguments)
    return merge


def merge(library, path, on, clauses, source, version=None):
    """From an old `version`, it races with whatever has landed since."""
    return builder(open_in(library, path, version), on, clauses).execute(source)
