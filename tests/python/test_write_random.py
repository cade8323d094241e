"""Random tables of every type come back exactly, and go both ways with the original.

WIMBLE_TEST_SEEDS asks for more tables than the few that a quick run takes.
"""

import contextlib
import os

import pyarrow as pa
import pytest

import wimble
from original_reader import is_comparable, problems, read_some, save
from random_tables import COMMON_LEAVES, TableMaker, assert_holds, columns_of
from vortex_data import VortexDataError

SEEDS = range(int(os.environ.get("WIMBLE_TEST_SEEDS", "60")))

# By suffix: the options that a table may be written with.
FORMATS = {
    "vortex": [
        {},
        {},
        {"compact": True},
        {"edition": None},
        {"edition": None, "compact": True},
        {"edition": "core2025.05.0"},
        {"edition": "core2025.10.0", "compact": True},
        {"target": "cuda"},
    ],
}


def some_rows(maker: TableMaker, count: int) -> list[int]:
    return maker.random.choices(range(count), k=maker.random.choice([1, 9, 400]) if count else 0)


def check_reads(file: wimble.File, expected: dict[str, list[object]], maker: TableMaker) -> None:
    assert_holds(file.to_table(), expected, range(len(file)))
    rows = some_rows(maker, len(file))
    assert_holds(file.take(rows), expected, rows)
    start, stop = sorted(maker.random.choices(range(len(file) + 1), k=2))
    assert_holds(file.to_table(row_range=(start, stop)), expected, range(start, stop))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_table_comes_back_exactly(tmp_path, configure, suffix, seed):
    maker, path = TableMaker(seed), tmp_path / f"t.{suffix}"
    table, options = maker.table(), maker.random.choice(FORMATS[suffix])
    configure(threads=1)
    wimble.write_file(table, path, **options)
    file = wimble.open_file(path)
    assert len(file) == len(table)
    assert file.schema.equals(table.schema, check_metadata=True)
    assert file.head(1).schema.equals(table.schema, check_metadata=True)
    check_reads(file, columns_of(table), maker)

    configure(threads=4)
    wimble.write_file(maker.rebatched(table), tmp_path / f"again.{suffix}", **options)
    assert (tmp_path / f"again.{suffix}").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("seed", SEEDS)
def test_vortex_data_reads_ours(tmp_path, vortex_data, seed):
    maker, path = TableMaker(10**6 + seed), tmp_path / "t.vortex"
    table = maker.table()
    rows = sorted(set(some_rows(maker, len(table))))
    chosen = set(rows)
    table = table.append_column(
        "chosen", pa.array([i in chosen for i in range(len(table))], "bool")
    )
    wimble.write_file(maker.rebatched(table), path, **maker.random.choice(FORMATS["vortex"]))

    expected = columns_of(table)
    assert_holds(vortex_data.read(path), expected, range(len(table)))
    if rows:
        assert_holds(vortex_data.call(read_some, str(path), rows), expected, rows)
        assert_holds(vortex_data.call(read_some, str(path), None, "chosen"), expected, rows)
    comparable = [f.name for f in table.schema if is_comparable(f.type)]
    saved = save(table.select(comparable[:-1]), tmp_path / "t.arrow")
    assert vortex_data.call(problems, str(path), saved) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_we_read_what_vortex_data_writes(tmp_path, vortex_data, seed):
    maker = TableMaker(2 * 10**6 + seed, COMMON_LEAVES)
    table, path = maker.table(), tmp_path / "t.vortex"

    def writes(part: pa.Table) -> bool:
        with contextlib.suppress(VortexDataError):
            return bool(vortex_data.write(part, path, compact=seed % 3 == 0))
        return False

    if not writes(table):  # It fails on an empty list array whose offset is not 0, for one.
        table = table.select([name for name in table.column_names if writes(table.select([name]))])
        assert table.num_columns != 0
        assert writes(table)
    file = wimble.open_file(path)
    assert len(file) == len(table)
    check_reads(file, columns_of(table), maker)
