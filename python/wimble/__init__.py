"""Fast columnar files.

>>> wimble.write_file(trips, "trips.vortex")
>>> wimble.open_file("trips.vortex").to_table(["fare"], "tip > 10")
"""

from wimble._config import configure
from wimble._file import File, FileSet, open_file, open_files
from wimble._native import version as __version__
from wimble._scanner import Scanner
from wimble._write import write_file
from wimble.errors import (
    CancelledError,
    CommitUnknownError,
    ConflictError,
    CorruptError,
    Error,
    InvalidArgumentError,
    LimitError,
    NotFoundError,
    StorageError,
    UnsupportedError,
)

__all__ = [
    "CancelledError",
    "CommitUnknownError",
    "ConflictError",
    "CorruptError",
    "Error",
    "File",
    "FileSet",
    "InvalidArgumentError",
    "LimitError",
    "NotFoundError",
    "Scanner",
    "StorageError",
    "UnsupportedError",
    "__version__",
    "configure",
    "open_file",
    "open_files",
    "write_file",
]
