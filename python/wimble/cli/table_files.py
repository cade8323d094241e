"""Tables as the input and the output of commands that also take files."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import wimble
from wimble import _storage

if TYPE_CHECKING:
    import pyarrow as pa

    from wimble.cli.formats import Rows
    from wimble.cli.sources import Source


def is_table(given: str) -> bool:
    """A table is a folder. An object store has none, so there it must be looked for."""
    location = _storage.location(given)
    if not _storage.is_remote(location):
        return os.path.isdir(location)
    if os.path.splitext(_storage.shown(location))[1] not in ("", ".lance"):
        return False
    # A file comes first, as whoever may read it may not be allowed to list its folder.
    with suppress(wimble.NotFoundError, wimble.CorruptError, wimble.StorageError):
        wimble.open_file(location)
        return False
    try:
        wimble.LanceDataset(location)
    except wimble.NotFoundError:
        return False
    except wimble.UnsupportedError:
        if location.lower().startswith("s3"):
            raise
        return False  # The web server lists no such folder.
    return True


def read_table(source: Source) -> Rows:
    from wimble._table.writing import open_rows
    from wimble.cli.formats import Rows

    table = wimble.LanceDataset(source.location)
    return Rows(*open_rows(table), len(table))


def write_table(rows: pa.RecordBatchReader, dest: str, **options: Any) -> None:
    if os.path.isfile(dest):
        raise wimble.InvalidArgumentError(
            f"{dest}: a table cannot replace a file; to write a single file, use --to lance-file"
        )
    wimble.write_dataset(rows, dest, **options)


def size_of(location: str) -> int:
    """That of the newest version's data files."""
    return int(wimble.LanceDataset(location).get_version()["metadata"]["total_files_size"])
