"""Deletion files and row ID sequences, as each library reads the other's."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pytest
from indexed import run

import wimble

ROWS = 150_000
IDS = np.arange(ROWS)
# Each leaves another kind of Roaring container, and after compaction another kind of segment.
DELETIONS = {
    "id % 1000 = 7": IDS % 1000 == 7,
    "id % 3 = 0": IDS % 3 == 0,
    "id % 500 >= 250": IDS % 500 >= 250,
    "id % 100 != 1": IDS % 100 != 1,
    "id < 70000 OR (id > 100000 AND id % 2 = 0)": (IDS < 70000) | ((IDS > 100000) & (IDS % 2 == 0)),
}


def read_back(table: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = table.to_table(with_row_id=True)
    taken = table._take_rows(rows["_rowid"].to_numpy()[::-97].tolist())
    return rows["id"].to_numpy(), rows["_rowid"].to_numpy(), taken["id"].to_numpy()


def read_in_pylance(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    import lance

    return read_back(lance.dataset(path))


@pytest.mark.parametrize("writer", ["wimble", "pylance"])
@pytest.mark.parametrize("deleted", DELETIONS)
def test_both_read_what_either_wrote(
    tmp_path: Path, pylance: Any, writer: str, deleted: str
) -> None:
    wimble.write_dataset(pa.table({"id": IDS}), tmp_path, enable_stable_row_ids=True)
    kept = IDS[~DELETIONS[deleted]]
    for method, arguments, named in [
        ("delete", [deleted], {}),
        ("optimize.compact_files", [], {"materialize_deletions_threshold": 0.0}),
    ]:
        run(tmp_path, writer, pylance, method, *arguments, **named)
        for found in (read_back(wimble.dataset(tmp_path)), pylance.call(read_in_pylance, tmp_path)):
            assert all(map(np.array_equal, found, (kept, kept, kept[::-97])))
    assert wimble.dataset(tmp_path).stats.dataset_stats()["num_deleted_rows"] == 0


def test_small_bitmaps_go_in_the_manifest(tmp_path: Path, pylance: Any) -> None:
    table = wimble.write_dataset(pa.table({"id": range(1000)}), tmp_path)
    table.update_config({"lance.deletions.inline_max_bytes": "64"})
    table.delete("id < 500")
    assert not list(tmp_path.glob("_deletions/*"))
    assert pylance.call(read_in_pylance, tmp_path)[0].tolist() == list(range(500, 1000))
    table.delete("id % 2 = 1")
    assert len(list(tmp_path.glob("_deletions/*"))) == 1
    assert pylance.call(read_in_pylance, tmp_path)[0].tolist() == list(range(500, 1000, 2))


def test_no_damage_hides_a_deletion_files_checksum(tmp_path: Path) -> None:
    wimble.write_dataset(pa.table({"id": range(100)}), tmp_path).delete("id IN (4, 8, 60)")
    (file,) = tmp_path.glob("_deletions/*")
    sound = file.read_bytes()
    flipped = [
        sound[:at] + bytes([sound[at] ^ 1 << bit]) + sound[at + 1 :]
        for at in range(len(sound))
        for bit in range(8)
    ]
    without_checksum = [one[:-8] for one in flipped]
    for damaged in [*flipped, *without_checksum, *(sound[:size] for size in range(len(sound)))]:
        file.write_bytes(damaged)
        with pytest.raises(wimble.CorruptError, match="deletions of fragment 0"):
            wimble.dataset(tmp_path).to_table()
