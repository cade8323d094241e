"""Real tables go both ways between Wimble and vortex-data, bit for bit."""

import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import wimble
from support import assert_same_rows
from wimble.cli import run

NAMES = [
    "bimbo.parquet",
    "birdstrikes.csv",
    "doubles.parquet",
    "fhv_trips.parquet",
    "hail.parquet",
    "power_meter.parquet",
    "text_hamlet.parquet",
    "text_hex.parquet",
    "text_japanese.parquet",
    "text_urls.parquet",
]

pytestmark = [
    pytest.mark.parametrize("name", NAMES),
    pytest.mark.parametrize("compact", [False, True], ids=["default", "compact"]),
]


def load(path):
    return pyarrow.csv.read_csv(path) if path.suffix == ".csv" else pq.read_table(path)


def test_both_read_what_convert_writes(name, compact, shared, vortex_data, tmp_path):
    source, path = shared / "data" / "real" / name, tmp_path / "ours.vortex"
    expected = load(source)
    assert run(["convert", str(source), str(path), *["--compact"] * compact]) == 0
    assert_same_rows(wimble.open_file(path).to_table(), expected)
    assert_same_rows(vortex_data.read(path).cast(expected.schema), expected)


def test_we_read_what_vortex_data_writes(name, compact, shared, vortex_data, tmp_path):
    expected = load(shared / "data" / "real" / name)
    path = vortex_data.write(expected, tmp_path / "theirs.vortex", compact=compact)
    file = wimble.open_file(path)
    assert_same_rows(file.to_table(), vortex_data.read(path))
    assert_same_rows(file.to_table(schema=expected.schema), expected)
    rows = list(range(len(expected) - 1, 0, -97))
    assert_same_rows(file.take(rows).cast(expected.schema), expected.take(rows))
