"""Columns of every type keep their values through each kind of change.

WIMBLE_TEST_SEEDS asks for more tables than the few that a quick run takes.
"""

import os

import pyarrow as pa
import pytest
from changing import KINDS, pylance_rows

import wimble
from random_tables import COMMON_LEAVES, TableMaker, assert_holds, columns_of

SEEDS = range(int(os.environ.get("WIMBLE_TEST_SEEDS", "16")))
LEAVES = [*COMMON_LEAVES, [pa.uuid(), pa.binary(0), pa.binary(5), pa.duration("ns")]]


def storable(data, kind):
    """The columns that are not refused, with names that a table allows."""
    fields, columns = [pa.field("id", pa.int64())], [range(len(data))]
    for number, field in enumerate(data.schema):
        field = field.with_name(f"c{number}")
        alone = pa.table([data.column(number)], pa.schema([field]))
        try:
            wimble.write_dataset(alone, "memory://", **KINDS[kind])
        except wimble.UnsupportedError:
            continue
        fields.append(field)
        columns.append(data.column(number))
    return pa.table(columns, pa.schema(fields))


@pytest.mark.parametrize("seed", SEEDS)
def test_values_survive(tmp_path, pylance, seed):
    maker, kind = TableMaker(7 * 10**6 + seed, LEAVES), list(KINDS)[seed % len(KINDS)]
    data = storable(maker.table().slice(0, 3000), kind)
    half = len(data) // 2
    table = wimble.write_dataset(
        data.slice(0, half), tmp_path, max_rows_per_file=300, **KINDS[kind]
    )
    table.insert(maker.rebatched(data.slice(half)))
    table.delete(f"id < 2 OR id >= {len(data) - 3}")
    live = range(2, max(2, len(data) - 3))

    copies = data.slice(2, len(live)).rename_columns([f"new_{name}" for name in data.column_names])
    table.add_columns(copies)
    table.update({"id": "id"}, "id % 3 = 1")

    expected = columns_of(data)
    expected |= {f"new_{name}": values for name, values in expected.items()}
    rows = sorted(live, key=lambda row: row % 3 == 1)
    assert_holds(table.to_table(), expected, rows)
    if kind != "vortex":
        assert_holds(pylance.call(pylance_rows, tmp_path, {}), expected, rows)
