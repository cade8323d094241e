"""Fast Vortex files and Lance tables.

>>> wimble.write_file(trips, "trips.vortex")
>>> wimble.open_file("trips.vortex").to_table(["fare"], "tip > 10")
>>> wimble.write_dataset(trips, "trips.lance").delete("fare < 0")
"""

import importlib
from typing import TYPE_CHECKING, Any

from wimble._config import configure
from wimble._device import ColumnPlan, DeviceBatch, DeviceColumn
from wimble._file import File, FileSet, open_file, open_files
from wimble._native import version as __version__
from wimble._scanner import Scanner
from wimble._unsupported import NO_SQL, Unsupported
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
    from wimble._table.session import Session as Session
    from wimble._table.upkeep import CleanupCandidateFile as CleanupCandidateFile
    from wimble._table.upkeep import CleanupExplanation as CleanupExplanation
    from wimble._table.upkeep import CleanupReferencedBranch as CleanupReferencedBranch
    from wimble._table.upkeep import CleanupStats as CleanupStats
    from wimble._table.verifying import VerifyReport as VerifyReport
    from wimble._table.verifying import verify as verify
    from wimble.blob import Blob as Blob
    from wimble.blob import BlobArray as BlobArray
    from wimble.blob import BlobColumn as BlobColumn
    from wimble.blob import BlobFile as BlobFile
    from wimble.blob import blob_array as blob_array
    from wimble.blob import blob_field as blob_field
    from wimble.blob import read_blob_file_ranges as read_blob_file_ranges
    from wimble.blob import read_blob_files as read_blob_files
    from wimble.dataset import AutoCleanupConfig as AutoCleanupConfig
    from wimble.dataset import DataStatistics as DataStatistics
    from wimble.dataset import FieldStatistics as FieldStatistics
    from wimble.dataset import LanceDataset as LanceDataset
    from wimble.dataset import LanceScanner as LanceScanner
    from wimble.dataset import MergeInsertBuilder as MergeInsertBuilder
    from wimble.dataset import write_dataset as write_dataset
    from wimble.fragment import LanceFragment as LanceFragment
    from wimble.schema import json_to_schema as json_to_schema
    from wimble.schema import schema_to_json as schema_to_json
    from wimble.udf import batch_udf as batch_udf

FFILanceTableProvider = Unsupported("FFILanceTableProvider", advice=NO_SQL)

# Tables need pyarrow's dataset module, which is slow to import, so they load on first use.
_LATER = {
    "_table.operations": ["DatasetBasePath", "Index", "IndexFile", "LanceOperation", "Transaction"],
    "_table.pieces": ["FragmentMetadata"],
    "_table.session": ["Session"],
    "_table.upkeep": [
        "CleanupCandidateFile",
        "CleanupExplanation",
        "CleanupReferencedBranch",
        "CleanupStats",
    ],
    "_table.verifying": ["VerifyReport", "verify"],
    "blob": [
        "Blob",
        "BlobArray",
        "BlobColumn",
        "BlobFile",
        "blob_array",
        "blob_field",
        "read_blob_file_ranges",
        "read_blob_files",
    ],
    "dataset": [
        "AutoCleanupConfig",
        "DataStatistics",
        "FieldStatistics",
        "LanceDataset",
        "LanceScanner",
        "MergeInsertBuilder",
        "write_dataset",
    ],
    "fragment": ["LanceFragment"],
    "schema": ["json_to_schema", "schema_to_json"],
    "udf": ["batch_udf"],
}
_MODULE_OF = {name: module for module, names in _LATER.items() for name in names}

__all__ = [
    "CancelledError",
    "ColumnPlan",
    "CommitUnknownError",
    "ConflictError",
    "CorruptError",
    "DeviceBatch",
    "DeviceColumn",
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
