"""Files from many releases of vortex-data read to the rows that their writers were given."""

import random

import pyarrow as pa
import pytest

import wimble
from support import ROOT, assert_same_rows

FOLDER = ROOT.parent / "shared" / "data" / "vortex-golden"

pytestmark = pytest.mark.parametrize(
    "name", sorted(path.stem for path in FOLDER.glob("*.vortex")) or ["absent"]
)


@pytest.fixture
def path(shared, name):
    return FOLDER / f"{name}.vortex"


def test_reads_as_vortex_data_does(path, name, vortex_data):
    if name.startswith("bare_"):
        pytest.skip("vortex-data gives no table for a bare root")
    assert_same_rows(wimble.open_file(path).to_table(), vortex_data.read(path))


def test_reads_the_rows_that_were_written(path, name):
    if name.startswith("variants_shredded"):
        pytest.skip("shredded values come back merged, as from vortex-data")
    expected = pa.ipc.open_file(FOLDER / f"{name.split('-')[0]}.arrow").read_all()
    file = wimble.open_file(path)
    assert [field.nullable for field in file.schema] == [f.nullable for f in expected.schema]
    assert_same_rows(file.to_table(schema=expected.schema), expected)


def test_parts_agree_with_the_whole(path):
    file = wimble.open_file(path)
    whole, draw = file.to_table(), random.Random(1)
    for _ in range(4):
        start, stop = sorted(draw.randint(0, len(file)) for _ in range(2))
        assert_same_rows(file.to_table(row_range=(start, stop)), whole[start:stop])
    for count in (1, 5, 60) if len(file) else ():
        rows = [draw.randrange(len(file)) for _ in range(count)]
        expected = pa.concat_tables(whole[row : row + 1] for row in rows)
        assert_same_rows(file.take(rows), expected)
