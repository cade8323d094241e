"""What Wimble writes as Lance, it reads back exactly, and so does pylance.

WIMBLE_TEST_SEEDS asks for more random tables than the few that a quick run takes.
"""

import functools
import itertools
import os
import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import wimble
from random_tables import TableMaker, assert_holds, columns_of
from support import assert_same_rows
from test_real_tables import NAMES, load
from write_cases import decimals, nested_table, scheme_table, with_nulls

SEEDS = range(int(os.environ.get("WIMBLE_TEST_SEEDS", "40")))
VERSIONS = ["2.0", "2.1", "2.2"]
HINTS = {
    "zstd": ({"compression": "zstd", "compression-level": "7"}, "zstd", "lz4"),
    "split": ({"compression": "lz4", "bss": "on"}, "byte_stream_split", "zstd"),
    "unsplit": ({"compression": "lz4", "bss": "off"}, "lz4", "byte_stream_split"),
    "none": ({"compression": "none", "dict-values-compression": "none"}, "flat", "fsst"),
    "fsst": ({"compression": "fsst"}, "fsst", "zstd"),
    "zipped": ({"structural-encoding": "fullzip"}, "full_zip", "mini_block"),
    "no_runs": ({"rle-threshold": "0", "dict-divisor": "1e9"}, "inline_bitpacking", "dictionary"),
    "items": ({"dict-values-compression": "zstd", "minichunk-size": "100"}, "zstd", "full_zip"),
}

each_version = pytest.mark.parametrize("version", VERSIONS)
with_levels = pytest.mark.parametrize("version", VERSIONS[1:])


def read_every_way(path: str, start: int, stop: int, rows: list[int]) -> list[pa.Table]:
    from lance.file import LanceFileReader

    reader = LanceFileReader(path)
    results = [reader.read_all(batch_size=3000)]
    if rows:
        results += [reader.read_range(start, stop - start), reader.take_rows(rows)]
    return [result.to_table() for result in results]


def write_with_pylance(table: pa.Table, path: str, version: str | None = None) -> None:
    from lance.file import LanceFileWriter

    with LanceFileWriter(path, table.schema, version=version) as writer:
        writer.write_batch(table)


def hinted(table: pa.Table, hints: dict[str, str]) -> pa.Table:
    metadata = {f"lance-encoding:{key}": value for key, value in hints.items()}
    return pa.table(table.columns, pa.schema([f.with_metadata(metadata) for f in table.schema]))


def encodings(file: wimble.File, name: str | None = None) -> set[str]:
    columns = file.inspect()["columns"]
    ids = [columns[each]["encodings"] for each in columns if name in (None, each)]
    return {id_.removeprefix("lance.") for id_ in itertools.chain(*ids)}


def assert_rows(found: pa.Table, table: pa.Table, rows: range | list[int]) -> None:
    """Whatever stands in for the table's types."""
    if not table.num_columns:  # Slices of such a table lose its rows.
        assert found.shape == (len(rows), 0)
        return
    parts = [table[row : row + 1] for row in rows] if isinstance(rows, list) else []
    expected = pa.concat_tables(parts) if parts else table[rows.start : rows.stop]
    try:
        assert_same_rows(found, expected)
    except (AssertionError, pa.ArrowException):
        assert_holds(found, columns_of(expected), range(len(expected)))


@pytest.fixture
def check(tmp_path, pylance):
    def write_and_read(table: pa.Table, seed: int = 0, **options) -> wimble.File:
        path, draw, count = tmp_path / "t.lance", random.Random(seed), len(table)
        wimble.write_file(table, path, **options)
        rows = sorted(draw.sample(range(count), min(count, draw.choice([3, 60]))))
        start = draw.randrange(max(count, 1))
        stop = draw.randint(start + 1, count) if count else 0
        file = wimble.open_file(path)
        assert file.schema.equals(table.schema, check_metadata=True)
        ours = [file.to_table(), file.to_table(row_range=(start, stop)), file.take(rows)]
        readings = [ours if rows else ours[:1]]
        if table.num_columns:  # pylance reads no file without any.
            readings.append(pylance.call(read_every_way, str(path), start, stop, rows))
        for results in readings:
            for found, wanted in zip(
                results, [range(count), range(start, stop), rows], strict=False
            ):
                assert_rows(found, table, wanted)
        return file

    return write_and_read


@each_version
@pytest.mark.parametrize(("null_share", "compact"), [(0, False), (0.2, False), (0.97, True)])
def test_every_kind_of_data(check, version, null_share, compact):
    file = check(scheme_table(null_share), version=version, compact=compact)
    assert (file.format, file.inspect()["version"]) == ("lance", version)
    assert ("zstd" in encodings(file)) == compact


def test_each_kind_of_data_gets_its_codec(check):
    file = check(scheme_table())
    for name, codec in {
        "constant": "constant",
        "packed": "inline_bitpacking",
        "few": "dictionary",
        "runs": "rle",
        "real": "flat",
        "modes": "dictionary",
        "sentences": "fsst",
        "blobs": "fsst",
        "noise": "variable",
        "price": "lz4",
        "tax": "dictionary",
    }.items():
        assert codec in encodings(file, name), name


@with_levels
@pytest.mark.parametrize("name", HINTS)
def test_field_metadata_steers_the_encoding(check, version, name):
    hints, wanted, unwanted = HINTS[name]
    table = scheme_table(0.2, 3000)
    used = encodings(check(hinted(table, hints), version=version))
    assert unwanted not in used
    assert wanted in used or (name, version) == ("items", "2.1")
    check(hinted(nested_table(3000), hints), version=version)


def test_fsst_and_a_level_override_the_writers_own_choice(check):
    few = pa.table({"a": [f"value number {n % 5}" for n in range(3000)]})
    assert "fsst" in encodings(check(hinted(few, {"compression": "fsst"})))
    text = pa.table({"a": [f"row {n * n % 9973} of {n % 89}" for n in range(20_000)]})
    fast, thorough = (
        check(hinted(text, {"compression-level": level}), compact=True).inspect()["bytes"]
        for level in ("-5", "19")
    )
    assert thorough < fast


@each_version
@pytest.mark.parametrize("categories", [["low", "mid", "high", "unused"], [30, 10, 20, 5]])
def test_categories_keep_their_order_both_ways(check, pylance, tmp_path, version, categories):
    column = pa.DictionaryArray.from_arrays(pa.array([2, 0, 2, 1], "int8"), categories)
    table = pa.table({"flat": column, "listed": pa.ListArray.from_arrays([0, 1, 1, 3, 4], column)})
    check(table, version=version)
    pylance.call(write_with_pylance, table, str(tmp_path / "theirs.lance"), version)
    for found in (
        pylance.call(read_every_way, str(tmp_path / "t.lance"), 0, 0, [])[0],
        wimble.open_file(tmp_path / "theirs.lance").to_table(),
    ):
        assert found["flat"].chunk(0).dictionary.to_pylist() == categories
        assert found["listed"].chunk(0).values.dictionary.to_pylist() == categories


def test_a_hint_that_makes_no_sense(tmp_path):
    for key in "compression", "compression-level", "rle-threshold", "structural-encoding":
        with pytest.raises(wimble.InvalidArgumentError, match=f"column 'a'.*{key} must be"):
            wimble.write_file(hinted(pa.table({"a": [1]}), {key: "snappy"}), tmp_path / "t.lance")


@each_version
def test_packed_structs_and_blobs(check, version):
    n = 3000
    vectors = pa.FixedSizeListArray.from_arrays(np.arange(3 * n, dtype="f4"), 3)
    fields = {"x": pa.array(range(n)), "d": decimals(range(n), pa.decimal128(9, 2))}
    if version != "2.1":
        fields["v"] = vectors
    columns = {"fixed": pa.table(fields).to_struct_array()}
    if version == "2.2":
        columns["numbers"] = pa.table(fields).drop_columns("v").to_struct_array()
        columns["text"] = pa.table({**fields, "t": [str(i) for i in range(n)]}).to_struct_array()
    if version != "2.0":
        columns |= {f"{k}?": with_nulls(v.chunk(0), 0.2) for k, v in columns.items()}
    file = check(hinted(pa.table(columns), {"packed": "true"}), version=version)
    assert encodings(file, "fixed") & {"packed_struct", "variable_packed_struct"}

    blobs = pa.array([b"abc" * 5000, None, b"", b"z"] * 400, pa.large_binary())
    file = check(hinted(pa.table({"blob": blobs}), {"blob": "true"}), version=version)
    assert ("packed_struct" if version == "2.0" else "blob") in encodings(file)


@functools.cache
def awkward_columns() -> dict[str, pa.Array]:
    """Kinds of data on which writers and readers of the format have gone wrong."""
    numbers = np.random.default_rng(3)

    def lists(sizes, items) -> pa.Array:
        return pa.ListArray.from_arrays(np.concatenate([[0], np.cumsum(sizes)]), items)

    def vectors(size: int, items: pa.Array) -> pa.Array:
        return with_nulls(pa.FixedSizeListArray.from_arrays(items, size), 0.1)

    n = 70_000
    some = np.zeros(n, int)
    some[[0, n - 2]] = 3
    pairs = pa.StructArray.from_arrays(
        [with_nulls(pa.array(range(n)), 0.3), pa.nulls(n, pa.string())], ["x", "never"]
    )
    many_empties = lists([3, n - 3], lists(some, pa.array([True, False, None] * 2)))
    floats = pa.array(numbers.normal(size=96_000).astype("f4"))
    return {
        "structs": with_nulls(lists([7] * 10_000, with_nulls(pairs, 0.3, 2)), 0.3, 3),
        "structs_of_full_lists": pa.array(
            [{"a": [1, None]}, None, {"a": [2]}],
            pa.struct([pa.field("a", pa.list_(pa.int8()), False)]),
        ),
        "vectors_of_structs": vectors(
            2, pa.StructArray.from_arrays([lists(some, pa.array(range(6))), pairs], ["a", "b"])
        ),
        "long_inner_lists": lists([2, 0, 1], lists([30_000, 1, 39_999], pa.array(range(n)))),
        "runs_of_empty_lists": lists(some, pa.array(list("abcdef"))),
        "one_row_of_empty_lists": many_empties,
        "flags_beside_huge_text": pa.array(
            [{"flag": i % 3 == 0, "text": str(i) * (400_000 if i == 5 else 1)} for i in range(99)]
        ),
        "full_dictionary": pa.DictionaryArray.from_arrays(
            pa.array([*range(128), None] * 3, pa.int8()), [f"v{i}" for i in range(128)]
        ),
        "offset_zone": pa.array([0, None, 10**9], pa.timestamp("s", "-03:30")),
        "wide_vectors": vectors(96, floats),
        "vectors_with_holes": vectors(96, with_nulls(floats, 0.1, 5)),
        "vectors_of_vectors": vectors(3, vectors(2, with_nulls(floats, 0.1, 5))),
        "flag_vectors": vectors(3, pa.array(numbers.random(30_000) < 0.5)),
        "long_text": pa.array([None, *(numbers.bytes(400).hex() for _ in range(300))]),
    }


@each_version
@pytest.mark.parametrize("name", awkward_columns())
def test_awkward_columns(check, version, name):
    table = pa.table({name: awkward_columns()[name]})
    if name.startswith("structs") and version == "2.0":
        with pytest.raises(wimble.UnsupportedError, match="2.0.*null struct"):
            check(table, version=version)
    else:
        check(table, version=version)


@each_version
def test_more_values_than_a_dictionarys_indices_number(tmp_path, pylance, version):
    codes = pa.array(np.arange(1000) % 100, pa.int8())
    parts = [pa.DictionaryArray.from_arrays(codes, np.arange(100) + 100 * i) for i in range(3)]
    table, path = pa.table({"a": pa.chunked_array(parts)}), tmp_path / "t.lance"
    wimble.write_file(table, path, version=version)
    assert_rows(wimble.open_file(path).to_table(), table, range(3000))
    assert_rows(pylance.call(read_in_small_batches, str(path)), table, range(3000))


def read_in_small_batches(path: str) -> pa.Table:
    """Each batch has one dictionary, so it cannot span many pages."""
    from lance.file import LanceFileReader

    return LanceFileReader(path).read_all(batch_size=1).to_table()


def without_refused(table: pa.Table, path: Path, **options) -> pa.Table:
    """Leaves out the columns that no Lance file of the version can hold."""
    for name in table.column_names:
        try:
            wimble.write_file(table.select([name]), path, **options)
        except wimble.UnsupportedError as error:
            assert "struct<>" in str(error) or "2.0 of the Lance format" in str(error)
            table = table.drop_columns(name)
    return table


@pytest.mark.parametrize("seed", SEEDS)
def test_random_tables(check, tmp_path, configure, seed):
    maker, again = TableMaker(3 * 10**6 + seed), tmp_path / "again.lance"
    options = {"version": VERSIONS[min(seed % 4, 2)], "compact": seed % 5 == 0}
    table = without_refused(maker.table(), again, **options)
    configure(threads=1)
    check(table, seed, **options)
    configure(threads=4)
    wimble.write_file(maker.rebatched(table), again, **options)
    assert again.read_bytes() == (tmp_path / "t.lance").read_bytes()


@each_version
def test_arrows_integration_files(check, shared, tmp_path, version):
    refused = {"generated_union": "union", "generated_duplicate_fieldnames": "two fields named"}
    for source in sorted((shared / "data" / "arrow-integration").glob("*.arrow_file")):
        table, path = pa.ipc.open_file(source).read_all(), tmp_path / "some.lance"
        if source.stem in refused:
            with pytest.raises(wimble.UnsupportedError, match=refused[source.stem]):
                check(table, version=version)
        elif source.stem == "generated_interval":  # pyarrow has no Python class for these arrays.
            wimble.write_file(table, path)
            assert wimble.open_file(path).to_table().equals(table)
        else:
            kept = without_refused(table, path, version=version) if version == "2.0" else table
            check(kept, version=version)


def test_real_tables_are_smaller(check, shared, pylance, tmp_path):
    ratios, theirs = [], tmp_path / "theirs.lance"
    for name in NAMES:
        table = load(shared / "data" / "real" / name)
        pylance.call(write_with_pylance, table, str(theirs))
        sizes = [check(table, compact=compact).inspect()["bytes"] for compact in (False, True)]
        assert sizes[1] <= sizes[0], name
        ratios.append(sizes[0] / theirs.stat().st_size)
        check(table, version="2.0")
        check(table, version="2.1")
    assert max(ratios) <= 1.25
    assert np.exp(np.mean(np.log(ratios))) <= 0.9


@pytest.mark.parametrize("compact", [False, True])
def test_the_same_rows_give_the_same_bytes(tmp_path, configure, compact):
    path, cuts = tmp_path / "t.lance", [*range(300), 8191, 65_535, 70_000]
    for table in scheme_table(0.2, 70_000), nested_table(70_000):
        configure(threads=1)
        wimble.write_file(table, path, compact=compact)
        expected, rewritten = path.read_bytes(), wimble.open_file(path).to_table()
        configure(threads=5)
        for data in rewritten, [table[a:b] for a, b in itertools.pairwise(cuts)]:
            wimble.write_file(data, path, compact=compact)
            assert path.read_bytes() == expected


@pytest.mark.skipif(not os.environ.get("WIMBLE_TEST_LARGE"), reason="set WIMBLE_TEST_LARGE")
def test_more_than_two_gibibytes_of_text(tmp_path, configure, pylance):
    values = pa.array([letter * 40_000 for letter in "abc"], pa.string_view())
    table, path = pa.table({"text": pa.concat_arrays([values] * 19_000)}), tmp_path / "t.lance"
    configure(memory_limit=64 << 20)
    wimble.write_file(table, path)
    assert_rows(wimble.open_file(path).take([56_999, 0]), table, [56_999, 0])
    assert_rows(pylance.call(take_rows, str(path), [0, 56_999]), table, [0, 56_999])


def take_rows(path: str, rows: list[int]) -> pa.Table:
    from lance.file import LanceFileReader

    return LanceFileReader(path).take_rows(rows).to_table()
