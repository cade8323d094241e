"""Variants that vortex-data stores shredded come back whole."""

import datetime
import decimal
import random

import pyarrow as pa
import pytest

import variants
import wimble
from support import assert_same_rows

SHAPES = {
    "integer": pa.int64(),
    "string": pa.string(),
    "object": {"k001": pa.int64(), "k000": pa.string(), "k299": pa.bool_()},
    "nested object": {"k002": {"k001": pa.float64(), "k003": {"k000": pa.string()}}},
    "keys like a wrapper's": {"k000": {"value": pa.string(), "typed_value": pa.int64()}},
    "array": [pa.int64()],
    "array of objects": [{"k001": pa.string(), "k002": [pa.bool_()]}],
    "object of arrays": {"k000": [[pa.int64()]], "k001": pa.int64()},
}


def _value(draw, shape, depth=0):
    """Mostly of the shape, but anything may be missing, null or of another type."""
    if depth < 4 and draw.random() < 0.25:
        shape = draw.choice(list(SHAPES.values()))
    if draw.random() < 0.1:
        return None
    many = depth == 0 and draw.random() < 0.03
    if isinstance(shape, dict):
        extra = dict.fromkeys(draw.sample(variants.KEYS, 280 if many else draw.randrange(2)))
        parts = {key: pa.int64() for key in extra} | shape
        return {k: _value(draw, v, depth + 1) for k, v in parts.items() if draw.random() < 0.95}
    if isinstance(shape, list):
        return [
            _value(draw, shape[0], depth + 1) for _ in range(300 if many else draw.randrange(4))
        ]
    return {
        pa.bool_(): draw.random() < 0.5,
        pa.int64(): draw.randrange(-(2**63), 2**63),
        pa.float64(): draw.random(),
        pa.string(): "é" * draw.choice([0, 3, 31, 32]),
    }[shape]


def _decoded(table):
    rows = table["v"].to_pylist()
    assert all(row["metadata"] == variants.METADATA for row in rows if row)
    return [variants.decode(row["value"]) if row else variants.MISSING for row in rows]


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_shredded_values_are_merged(shape, compact, vortex_data, tmp_path):
    draw = random.Random(4)
    values = [_value(draw, shape) if row % 7 else variants.MISSING for row in range(150)]
    rows = [variants.shred(value, shape) or None for value in values]
    table = variants.table(rows, variants.wrapper(shape))
    file = wimble.open_file(vortex_data.write(table, tmp_path / "v.vortex", compact=compact))
    assert _decoded(file.to_table()) == values
    assert _decoded(file.take([149, 3, 70, 3])) == [values[row] for row in (149, 3, 70, 3)]


MOMENT = datetime.datetime(2024, 2, 29, 1, 2, 3, 456789)
TYPED = [
    (pa.int8(), -3),
    (pa.int16(), -300),
    (pa.int32(), 70_000),
    (pa.float32(), -0.0),
    (pa.float64(), 2.5),
    (pa.bool_(), False),
    (pa.string(), "x" * 63),
    (pa.string(), "x" * 64),
    (pa.binary(), b"\x00\xff"),
    (pa.decimal32(9, 2), decimal.Decimal("-1234567.89")),
    (pa.decimal64(18, 0), decimal.Decimal(10**17)),
    (pa.decimal128(5, 2), decimal.Decimal("-1.25")),
    (pa.decimal128(38, 10), decimal.Decimal(-(10**20))),
    (pa.date32(), MOMENT.date()),
    (pa.time64("us"), MOMENT.time()),
    (pa.timestamp("us"), MOMENT),
    (pa.timestamp("us", "UTC"), MOMENT),
    (pa.timestamp("ns"), 10**18 + 1),
    (pa.timestamp("ns", "UTC"), -1),
    (pa.list_(pa.struct([("typed_value", pa.int8())])), [{"typed_value": 1}, {}]),
    (pa.list_view(variants.wrapper(pa.int8())), [{"typed_value": 1}, {"value": b"\x04"}]),
    (pa.struct([("k001", pa.struct([("typed_value", pa.int8())]))]), {"k001": {"typed_value": 1}}),
]


@pytest.mark.parametrize("with_values", [False, True])
@pytest.mark.parametrize(("type_", "value"), TYPED, ids=[str(type_) for type_, _ in TYPED])
def test_each_type_gives_the_bytes_that_vortex_data_does(
    type_, value, with_values, vortex_data, tmp_path
):
    fields = [("value", pa.binary())] * with_values + [("typed_value", type_)]
    rows = [{"typed_value": value}, None, {"value": b"\x04"}, {}]
    path = vortex_data.write(variants.table(rows, pa.struct(fields)), tmp_path / "v.vortex")
    assert_same_rows(wimble.open_file(path).to_table(), vortex_data.read(path))


@pytest.mark.parametrize("value", [None, 7, "text", [1, [None]], {"k001": {"k000": [2.5]}}])
def test_a_column_of_one_value(value, vortex_data, tmp_path):
    rows = [{"value": variants.encode(value)}] * 2000
    path = vortex_data.write(
        variants.table(rows, pa.struct([("value", pa.binary())])), tmp_path / "v.vortex"
    )
    assert _decoded(wimble.open_file(path).to_table(row_range=(1500, 1502))) == [value] * 2
