"""Every Arrow type comes back with its exact schema and values, at the edges of its range."""

import numpy as np
import pyarrow as pa
import pytest

import wimble
from random_tables import assert_holds, columns_of

pytestmark = pytest.mark.parametrize("compact", [False, True], ids=["default", "compact"])

REFUSED = {"generated_union": "union", "generated_duplicate_fieldnames": "two fields named"}


def test_arrows_integration_files(shared, tmp_path, vortex_data, compact):
    sources = sorted((shared / "data" / "arrow-integration").glob("*.arrow_file"))
    assert len(sources) > len(REFUSED)
    for source in sources:
        table, path = pa.ipc.open_file(source).read_all(), tmp_path / f"{source.stem}.vortex"
        if source.stem in REFUSED:
            with pytest.raises(wimble.UnsupportedError, match=REFUSED[source.stem]):
                wimble.write_file(table, path, compact=compact)
            continue
        wimble.write_file(table, path, compact=compact)
        found, theirs = wimble.open_file(path).to_table(), vortex_data.read(path)
        assert found.schema.equals(table.schema, check_metadata=True), source.stem
        if source.stem == "generated_interval":  # pyarrow has no Python class for these arrays.
            assert found.equals(table)
            assert theirs.shape == table.shape
            continue
        assert_holds(found, columns_of(table), range(len(table)))
        assert_holds(theirs, columns_of(table), range(len(table)))


def test_categories_keep_their_order_used_or_not(tmp_path, compact):
    def sizes(codes: list[int | None], names: list[str]) -> pa.Table:
        column = pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), names, ordered=True)
        return pa.table({"size": column})

    parts = [sizes([2, None, 0], ["S", "M", "L"]), sizes([1], ["L", "XL"])]
    wimble.write_file(parts, tmp_path / "t.vortex", compact=compact)
    (found,) = wimble.open_file(tmp_path / "t.vortex").to_table()["size"].chunks
    assert found.to_pylist() == ["L", None, "S", "XL"]
    assert found.dictionary.to_pylist() == ["S", "M", "L", "XL"]


def test_ordered_categories_keep_the_order_of_every_batch(tmp_path, compact):
    def merged(*orders: str) -> str:
        parts = [pa.DictionaryArray.from_arrays([0], list(o), ordered=True) for o in orders]
        wimble.write_file([pa.table({"grade": part}) for part in parts], path, compact=compact)
        (found,) = wimble.open_file(path).to_table()["grade"].chunks
        assert found.to_pylist() == [order[0] for order in orders]
        return "".join(found.dictionary.to_pylist())

    path = tmp_path / "t.vortex"
    assert merged("ac", "abc") == "abc"
    assert merged("d", "b", "cd", "ab", "bc") == "abcd"
    assert merged("xyx", "q") == "xyq"
    for orders in (["ab", "ba"], ["ab", "bc", "ca"]):
        with pytest.raises(wimble.InvalidArgumentError, match="column 'grade'.*contradictory"):
            merged(*orders)


def test_categories_need_no_rows(tmp_path, compact):
    grade = pa.DictionaryArray.from_arrays(pa.array([1], "i1"), ["lo", "hi"], ordered=True)
    table = pa.table({"n": [1], "grade": grade, "inner": pa.StructArray.from_arrays([grade], "g")})
    for rows in (table.slice(0, 0), table):
        wimble.write_file(rows, tmp_path / "t.vortex", compact=compact)
        file = wimble.open_file(tmp_path / "t.vortex")
        wimble.write_file(file.scanner(filter="n > 1"), tmp_path / "none.vortex")
        copied = wimble.open_file(tmp_path / "none.vortex").to_table()
        for found in (file.to_table(filter="n > 1"), file.take([]), copied):
            assert found.shape == (0, 3)
            assert found["grade"].chunk(0).dictionary == grade.dictionary
            assert found["inner"].chunk(0).field(0).dictionary == grade.dictionary


def test_a_zone_must_be_spelled_as_the_database_does(tmp_path, vortex_data, compact):
    zones = ["Europe/Paris", "Europe//Paris", "Europe/Paris/", "UTC0", "posix/Europe/Paris"]
    table = pa.table({zone: pa.array([0, 1], pa.timestamp("s", zone)) for zone in zones})
    wimble.write_file(table, tmp_path / "t.vortex", compact=compact)
    assert wimble.open_file(tmp_path / "t.vortex").to_table().equals(table)
    theirs = vortex_data.read(tmp_path / "t.vortex").schema.types
    assert theirs == [table.schema.types[0]] + [pa.int64()] * 4


def test_more_values_than_one_dictionary_or_run_end_array_holds(tmp_path, compact):
    def part(number: int) -> pa.Table:
        rows, values = np.arange(20_000), np.arange(100) + 100 * number
        coded = pa.DictionaryArray.from_arrays((rows % 100).astype("i1"), values)
        runs = pa.RunEndEncodedArray.from_arrays((rows[199::200] + 1).astype("i2"), values)
        return pa.table({"coded": coded, "runs": runs})

    table = pa.concat_tables(map(part, range(3)))
    wimble.write_file(table, tmp_path / "t.vortex", compact=compact)
    file, expected = wimble.open_file(tmp_path / "t.vortex"), columns_of(table)
    assert_holds(file.to_table(), expected, range(len(table)))
    rows = list(range(len(table) - 1, 0, -1))
    assert_holds(file.take(rows), expected, rows)


@pytest.mark.parametrize("edge", [2**7, 2**8, 2**15, 2**16])
def test_offsets_at_the_edge_of_a_narrow_type(tmp_path, vortex_data, compact, edge):
    random, columns = np.random.default_rng(edge), {}
    for end in (edge - 1, edge, edge + 1):
        offsets = np.array([0, 0, 1, end - 1, end, end], "i4")
        items = pa.array(random.integers(0, 256, end, "u1"))
        buffers = [None, pa.py_buffer(offsets), items.buffers()[1]]
        columns[f"bytes{end}"] = pa.Array.from_buffers(pa.binary(), 5, buffers)
        columns[f"list{end}"] = pa.ListArray.from_arrays(offsets, items)
        columns[f"map{end}"] = pa.MapArray.from_arrays(offsets, items, items)
    table = pa.table(columns)
    ours, expected = tmp_path / "ours.vortex", columns_of(table)
    wimble.write_file(table, ours, compact=compact)
    theirs = vortex_data.write(table, tmp_path / "theirs.vortex", compact=compact)
    assert_holds(vortex_data.read(ours), expected, range(5))
    for file in map(wimble.open_file, (ours, theirs)):
        assert_holds(file.to_table(), expected, range(5))
        assert_holds(file.take([4, 3]), expected, [4, 3])


def test_one_large_value_among_small_ones(tmp_path, vortex_data, compact):
    large = np.random.default_rng(4).bytes(9 << 20).hex()
    table = pa.table({"text": ["a", None, large, *["b"] * 3000]})
    ours, expected = tmp_path / "ours.vortex", columns_of(table)
    wimble.write_file(table, ours, compact=compact)
    theirs = vortex_data.write(table, tmp_path / "theirs.vortex", compact=compact)
    assert_holds(vortex_data.read(ours), expected, range(len(table)))
    assert_holds(wimble.open_file(theirs).to_table(), expected, range(len(table)))
