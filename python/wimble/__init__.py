"""Fast columnar files.

>>> wimble.write_file(trips, "trips.vortex")
>>> wimble.open_file("trips.vortex").to_table(["fare"], "tip > 10")
"""

import importlib
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from wimble._table.operations import DatasetBasePath as DatasetBasePath
    from wimble._table.operations import Index as Index
    from wimble._table.operations import IndexFile as IndexFile
    from wimble._table.operations import LanceOperation as LanceOperation
    from wimble._table.operations import Transaction as Transaction
    from wimble._table.pieces import FragmentMetadata as FragmentMetadata
    from wimble._table.writing import write_dataset as write_dataset
    from wimble.blob import Blob as Blob
    from wimble.blob import BlobArray as BlobArray
    from wimble.blob import BlobColumn as BlobColumn
    from wimble.blob import BlobFile as BlobFile
    from wimble.blob import blob_array as blob_array
    from wimble.blob import blob_field as blob_field
    from wimble.dataset import DataStatistics as DataStatistics
    from wimble.dataset import FieldStatistics as FieldStatistics
    from wimble._table.verifying import VerifyReport as VerifyReport
    from wimble._table.verifying import verify as verify
    from wimble.dataset import LanceDataset as LanceDataset
    from wimble.dataset import LanceScanner as LanceScanner
    from wimble.dataset import MergeInsertBuilder as MergeInsertBuilder
    from wimble.fragment import LanceFragment as LanceFragment
    from wimble.udf import batch_udf as batch_udf

# Tables need pyarrow's dataset module, which is slow to import, so they load on first use.
_MODULE_OF = {
    "Blob": "blob",
    "BlobArray": "blob",
    "BlobColumn": "blob",
    "BlobFile": "blob",
    "DatasetBasePath": "_table.operations",
    "Index": "_table.operations",
    "IndexFile": "_table.operations",
    "LanceOperation": "_table.operations",
    "Transaction": "_table.operations",
    "DataStatistics": "dataset",
    "FieldStatistics": "dataset",
    "FragmentMetadata": "_table.pieces",
    "LanceDataset": "dataset",
    "LanceFragment": "fragment",
    "LanceScanner": "dataset",
    "MergeInsertBuilder": "dataset",
    "batch_udf": "udf",
    "blob_array": "blob",
    "blob_field": "blob",
    "write_dataset": "dataset",
    "VerifyReport": "_table.verifying",
    "verify": "_table.verifying",
}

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
__all__ += ["dataset", *_MODULE_OF]


def __getattr__(name: str) -> Any:
    module = f"{__name__}.{_MODULE_OF.get(name, name)}"
    try:
        found = importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}") from None
    return globals().setdefault(name, getattr(found, name) if name in _MODULE_OF else found)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
