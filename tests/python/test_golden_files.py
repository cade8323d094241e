"""Files from many releases of vortex-data read to the rows that their writers were given."""

import random
import struct

import pyarrow as pa
import pytest

import wimble
from support import ROOT, assert_same_rows
from vortex_data import _from_ipc, _to_ipc

FOLDER = ROOT.parent / "shared" / "data" / "vortex-golden"

pytestmark = pytest.mark.parametrize(
    "name", sorted(path.stem for path in FOLDER.glob("*.vortex")) or ["absent"]
)


@pytest.fixture
def path(shared, name):
    return FOLDER / f"{name}.vortex"


def _read_bare_root(path):
    import vortex

    return _to_ipc(pa.table({"root": vortex.open(path).scan().read_all().to_arrow_array()}))


def test_reads_as_vortex_data_does(path, name, vortex_data):
    if name.startswith("bare_"):
        expected = _from_ipc(vortex_data.call(_read_bare_root, str(path)))
    else:
        expected = vortex_data.read(path)
    assert_same_rows(wimble.open_file(path).to_table(), expected)


def _without_zones(table, path):
    """Releases up to 0.44.1 dropped a timestamp's zone: its name is nowhere in the file."""
    fields = []
    for field in table.schema:
        zone = getattr(field.type, "tz", None)
        assert zone is None or zone.encode() not in path.read_bytes()
        fields.append(field.with_type(pa.timestamp(field.type.unit)) if zone else field)
    return table.cast(pa.schema(fields))


def _merged(table):
    """Puts each shredded int32 back into its row's value, as a variant of type 5."""
    rows = table["v"].to_pylist()
    for row in filter(None, rows):
        if (typed := row.pop("typed_value")) is not None:
            row["value"] = struct.pack("<Bi", 5 << 2, typed)
    field = table.field("v")
    return pa.table([rows], pa.schema([field.with_type(pa.struct(list(field.type)[:2]))]))


def test_reads_the_rows_that_were_written(path, name):
    expected = pa.ipc.open_file(FOLDER / f"{name.split('-')[0]}.arrow").read_all()
    if name in ("temporal-0.36.0", "temporal-0.44.1"):
        expected = _without_zones(expected, path)
    if name.startswith("variants_shredded"):
        expected = _merged(expected)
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
