"""What Wimble writes, vortex-data reads: whole, by row and under filters."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import original_reader
import wimble
from support import assert_same_rows
from write_cases import decimals, nested_table, scheme_columns, scheme_table, stand_in_columns


@pytest.fixture
def check(tmp_path, vortex_data):
    def write_and_read(table: pa.Table, *, filters: bool = True, **options) -> wimble.File:
        path, expected = tmp_path / "t.vortex", original_reader.save(table, tmp_path / "t.arrow")
        wimble.write_file(table, path, **options)
        file = wimble.open_file(path)
        assert_same_rows(file.to_table(), table)
        assert vortex_data.call(original_reader.problems, str(path), expected, filters) == []
        return file

    return write_and_read


def encodings(file: wimble.File) -> set[str]:
    return {id_ for column in file.inspect()["columns"].values() for id_ in column["encodings"]}


def test_each_kind_of_data_gets_its_scheme(check):
    columns = check(scheme_table()).inspect()["columns"]
    wanted = {name: id_ for name, (_, id_) in scheme_columns().items()}
    assert {
        name: id_ for name, id_ in wanted.items() if id_ not in columns[name]["encodings"]
    } == {}


@pytest.mark.parametrize("null_share", [0.2, 0.97])
def test_nulls(check, null_share):
    assert "vortex.masked" in encodings(check(scheme_table(null_share)))


@pytest.mark.parametrize("null_share", [0, 0.2])
def test_compact(check, null_share):
    assert {"vortex.pco", "vortex.zstd"} <= encodings(check(scheme_table(null_share), compact=True))


@pytest.mark.parametrize("null_share", [0, 0.2])
def test_draft_encodings(check, null_share):
    used = encodings(check(scheme_table(null_share), edition=None))
    assert {"fastlanes.delta", "vortex.decimal_byte_parts.v2"} <= used


def test_delta_coded_run_indices_that_would_fit_a_byte(check):
    random = np.random.default_rng(0)
    runs = random.integers(0, 2**20, 1024)[np.cumsum(random.random(1024) < 0.21)]
    assert len(set(runs)) < 256
    used = encodings(check(pa.table({"runs": runs}), edition=None))
    assert {"fastlanes.rle", "fastlanes.delta"} <= used


def test_nested_types(check):
    check(nested_table())


@pytest.mark.parametrize("rows", [0, 1, 1025])
def test_few_rows(check, rows):
    check(scheme_table(0.2).slice(3, rows), filters=rows == 1)
    check(nested_table().slice(3, rows))


def test_zones_of_sorted_values_across_chunks(check):
    n = 140_000
    floats = np.linspace(-1, 1, n)
    floats[[5, 9_000, 70_000, 70_001]] = [np.nan, -np.nan, -0.0, 0.0]
    heavy = [f"{'世' * 21}{i:06}{'.' * (700 if i < 20_000 else 0)}" for i in range(n)]
    check(pa.table({"n": np.arange(n) ** 2, "f": floats, "heavy": heavy}))


def test_values_outside_their_types_range(tmp_path, vortex_data):
    extremes = [-(2**63), 2**63 - 1, 0, 0]
    table = pa.table(
        {
            "instant": pa.array(extremes, pa.timestamp("s", "+05:30")),
            "day": pa.array([-(2**31), 2**31 - 1, 0, 0], pa.date32()),
            "clock": pa.array(extremes, pa.time64("us")),
            "always": pa.array([2**62] * 4, pa.timestamp("s")),
            "digits": decimals([10**6, -(10**6), 0, 1], pa.decimal128(3, 1)),
        }
    )
    wimble.write_file(table, tmp_path / "t.vortex")
    assert wimble.open_file(tmp_path / "t.vortex").to_table().equals(table)
    times = table.drop_columns("digits")  # vortex-data will not export such a decimal.
    assert vortex_data.read(tmp_path / "t.vortex", times.column_names).equals(times)


@pytest.mark.parametrize("edition", ["core2025.05.0", "default", None])
def test_types_that_an_edition_lacks(tmp_path, vortex_data, edition):
    cases = stand_in_columns()
    table = pa.table({name: column for name, (column, _) in cases.items()})
    wimble.write_file(table, tmp_path / "t.vortex", edition=edition)
    assert wimble.open_file(tmp_path / "t.vortex").to_table().equals(table)

    theirs = vortex_data.read(tmp_path / "t.vortex")
    kept = {"default": ["uuid", "map"], None: ["uuid", "map", "json", "duration"]}.get(edition, [])
    for name, (column, stand_in) in cases.items():
        assert theirs[name].to_pylist() == (column.to_pylist() if name in kept else stand_in), name


@pytest.mark.parametrize(("compact", "goal"), [(False, 1.0), (True, 1.05)])
def test_real_tables_are_no_larger(check, shared, vortex_data, tmp_path, compact, goal):
    ratios = []
    for source in sorted((shared / "data" / "real").glob("*.parquet")):
        table = pq.read_table(source)
        ours = check(table, compact=compact, filters=not compact).inspect()["bytes"]
        theirs = vortex_data.write(table, tmp_path / "theirs.vortex", compact=compact)
        ratios.append(ours / theirs.stat().st_size)
    assert max(ratios) <= 1.25
    assert np.exp(np.mean(np.log(ratios))) <= goal
