"""What the tests of changes share: the kinds of table, and pylance's view of one."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pytest

import wimble
from child_process import ChildProcess

KINDS = {
    "2.0": {"data_storage_version": "2.0"},
    "2.1": {"data_storage_version": "2.1"},
    "2.2": {},
    "vortex": {"data_format": "vortex"},
}
every_kind = pytest.mark.parametrize("kind", KINDS)
both_formats = pytest.mark.parametrize("kind", ["2.2", "vortex"])


def files_in(path: Path) -> set[Path]:
    return {file for file in path.rglob("*") if file.is_file()}


def pylance_call(path: Path, method: str, *arguments: Any) -> Any:
    """Runs in the child."""
    import lance

    return getattr(lance.dataset(path), method)(*arguments)


def pylance_write(data: Any, path: Path, options: dict[str, Any]) -> None:
    import lance

    lance.write_dataset(data, path, **options)


def pylance_rows(path: Path, options: dict[str, Any]) -> pa.Table:
    import lance

    dataset = lance.dataset(path)
    dataset.validate()
    return dataset.to_table(**options)


def expect(pylance: ChildProcess, path: Path, rows: list[dict[str, Any]], **options: Any) -> None:
    """Both libraries read these rows, or Wimble alone if pylance must keep out."""
    ours = wimble.dataset(path).to_table(**options)
    ours.validate(full=True)
    assert ours.to_pylist() == rows
    if not any(path.glob("data/*.vortex")):
        theirs = pylance.call(pylance_rows, path, options)
        assert theirs.to_pylist() == rows
        assert theirs.schema == ours.schema
