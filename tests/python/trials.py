"""What the trials of docs/safety.md share."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import wimble

each_format = pytest.mark.parametrize("format", ["vortex", "lance"])


def sizes(name: str, quick: object, long: object) -> pytest.MarkDecorator:
    """Runs a test at one size by default, and at another under `make soak`."""
    return pytest.mark.parametrize(name, [quick, pytest.param(long, marks=pytest.mark.soak)])


def rows(start: int, stop: int) -> pa.Table:
    """Each row follows from its `id` alone."""
    ids = np.arange(start, stop)
    noise = ids * 2_654_435_761 % 1_000_003
    return pa.table(
        {
            "id": ids,
            "price": pa.array(noise / 100, mask=ids % 11 == 0),
            "kind": pa.array([f"kind {n % 7}" for n in noise]),
            "note": pa.array([f"note {n:x} on row {n % 13}" for n in noise]),
            "tags": pa.array([[n % 5] * (n % 3) for n in noise], pa.list_(pa.int32())),
        }
    )


def write_history(path: Path, format: str, count: int = 300) -> wimble.LanceDataset:
    """A table with deletions, indexes and a tag: `history_rows` tells what it holds at the end."""
    table = wimble.write_dataset(
        rows(0, count),
        path,
        data_format=format,
        max_rows_per_file=count // 2,
        enable_stable_row_ids=True,
    )
    table.tags.create("first", 1)
    table.create_scalar_index("id", "BTREE")
    table.create_scalar_index("kind", "BITMAP")
    table.delete("id % 10 = 3")
    table.insert(rows(count, count + 20))
    return table


def history_rows(count: int = 300) -> pa.Table:
    ids = np.arange(count + 20)
    return rows(0, count + 20).filter((ids % 10 != 3) | (ids >= count))


def files_of(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
