"""Tables from four releases of pylance read to the rows and IDs that they are known to hold."""

import random
import tarfile

import pyarrow as pa
import pytest

import wimble
from support import ROOT, assert_same_rows

GOLDEN = ROOT.parent / "shared" / "data" / "lance-golden"
NAMES = sorted(path.name.removesuffix(".tar.gz") for path in GOLDEN.glob("*.tar.gz"))
HISTORY_ROWS = [50, 9000, 9200, 9400, 3400, 3397, 3197, 3197, 3207, 2207, 3207]


def unpack(name, folder):
    with tarfile.open(GOLDEN / f"{name}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return wimble.dataset(folder / f"{name}.lance")


@pytest.mark.parametrize("name", NAMES)
def test_rows_and_ids(name, shared, tmp_path):
    table = unpack(name, tmp_path)
    expected = pa.ipc.open_file(GOLDEN / f"{name}.arrow").read_all()
    assert_same_rows(table.to_table(blob_handling="all_binary"), expected)
    assert table.count_rows() == len(expected)

    positions = random.Random(0).choices(range(len(expected)), k=50)
    taken = table.scanner(blob_handling="all_binary").take(positions)
    assert_same_rows(taken, expected.take(positions))
    start = len(expected) // 3
    part = table.to_table(offset=start, limit=start, blob_handling="all_binary")
    assert_same_rows(part, expected.slice(start, start))

    if (GOLDEN / f"{name}.ids.arrow").exists():
        ids = pa.ipc.open_file(GOLDEN / f"{name}.ids.arrow").read_all()
        assert_same_rows(table.to_table(ids.column_names), ids)
        assert_same_rows(table._take_rows(ids["_rowid"].take(positions)), expected.take(positions))


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("history")])
def test_every_version(name, shared, tmp_path):
    table = unpack(name, tmp_path)
    versions = [table.checkout_version(number + 1) for number in range(len(HISTORY_ROWS))]
    assert [len(version.to_table()) for version in versions] == HISTORY_ROWS
