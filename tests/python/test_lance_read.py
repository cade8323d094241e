"""Wimble reads what pylance writes, at every file version."""

import contextlib
import itertools
import os
import tarfile
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import wimble
from child_process import ChildError
from lance_pages import (
    VERSIONS,
    CountedStream,
    check_reads,
    from_ipc,
    read_with_pylance,
    to_ipc,
    with_hints,
    write_with_pylance,
)
from random_tables import COMMON_LEAVES, TableMaker, assert_holds, columns_of
from support import ROOT, assert_same_rows
from test_real_tables import NAMES, load

SEEDS = range(int(os.environ.get("WIMBLE_TEST_SEEDS", "30")))
GOLDEN = ROOT.parent / "shared" / "data" / "lance-golden"
INTEGRATION = ROOT.parent / "shared" / "data" / "arrow-integration"
HINTS = [
    {},
    {"structural_encoding": "fullzip"},
    {"compression": "zstd", "dict_values_compression": "zstd"},
    {"compression": "lz4", "bss": "on"},
    {"compression": "fsst"},
    {"compression": "none", "dict_values_compression": "none"},
]

each_version = pytest.mark.parametrize("version", VERSIONS)


@pytest.fixture
def written(tmp_path, pylance):
    def write(table, version, small_pages=False):
        path = tmp_path / "theirs.lance"
        pylance.call(write_with_pylance, to_ipc(table), str(path), version, small_pages)
        return path

    return write


def stems(folder, suffix):
    return sorted(path.name.removesuffix(suffix) for path in folder.glob(f"*{suffix}")) or ["none"]


@pytest.mark.parametrize("name", stems(GOLDEN, ".tar.gz"))
def test_every_golden_data_file(name, shared, tmp_path, pylance):
    with tarfile.open(GOLDEN / f"{name}.tar.gz") as archive:
        archive.extractall(tmp_path)
    paths = sorted(tmp_path.glob("*/data/*.lance"))
    assert paths
    for path in paths:
        expected = from_ipc(pylance.call(read_with_pylance, str(path)))
        assert_same_rows(check_reads(path, expected).to_table(), expected)
    # Where the table is just this file, its rows are known without asking pylance.
    if (
        len(list(tmp_path.glob("*/_versions/*.manifest"))) == len(paths) == 1
        and "blobs" not in name
    ):
        rows = pa.ipc.open_file(GOLDEN / f"{name}.arrow").read_all()
        assert_same_rows(wimble.open_file(paths[0]).to_table(), rows)


@each_version
@pytest.mark.parametrize("name", NAMES)
def test_real_tables(name, version, shared, written):
    table = load(shared / "data" / "real" / name)
    file = wimble.open_file(written(table, version))
    assert_same_rows(file.to_table(schema=table.schema), table)
    rows = list(range(len(table) - 1, 0, -97))
    assert_same_rows(file.take(rows).cast(table.schema), table.take(rows))
    assert_same_rows(file.to_table(row_range=(5, 1030)).cast(table.schema), table[5:1030])


def check_what_pylance_keeps(table, version, written, pylance, seed=0, small_pages=False):
    """Checks the columns that pylance itself brings back unchanged, and returns their count."""

    def round_trips(part):
        with contextlib.suppress(ChildError):
            path = written(part, version, small_pages)
            back = from_ipc(pylance.call(read_with_pylance, str(path)))
            return path if columns_of(back) == columns_of(part) else None
        return None

    path = round_trips(table)
    if path is None:
        table = table.select(
            [i for i in range(table.num_columns) if round_trips(table.select([i]))]
        )
        path = round_trips(table) if table.num_columns else None
    if path is not None:
        check_reads(path, table, seed)
    return table.num_columns if path else 0


@each_version
def test_arrow_integration_files(version, shared, written, pylance):
    checked = 0
    for path in sorted(INTEGRATION.glob("*.arrow_file")):
        if not any(word in path.name for word in ("union", "interval", "duplicate")):
            table = pa.ipc.open_file(path).read_all()
            checked += check_what_pylance_keeps(table, version, written, pylance)
    assert checked > 150


@pytest.mark.parametrize("first_seed", SEEDS[::10])
@each_version
def test_random_tables(version, first_seed, written, pylance):
    checked = 0
    for seed in range(first_seed, first_seed + 10):
        maker = TableMaker(1000 * seed + VERSIONS.index(version), COMMON_LEAVES)
        table = maker.table()
        table = table.rename_columns([f"c{i}" for i in range(table.num_columns)])
        table = with_hints(maker.rebatched(table), **maker.random.choice(HINTS))
        checked += check_what_pylance_keeps(table, version, written, pylance, seed, seed % 3 == 0)
    assert checked > 5


def flat_table(rows=9000):
    """Columns that draw each codec, with and without nulls."""
    random = np.random.default_rng(0)
    steps = np.arange(rows)
    words = np.array([f"word number {n} é" for n in range(3000)])
    columns = {
        "packed": random.integers(0, 1000, rows).astype("i4"),
        "packed_bytes": random.integers(0, 9, rows).astype("u1"),
        "signed": random.integers(-(2**40), 2**40, rows),
        "runs": (steps // 300).astype("i2"),
        "short_runs": steps // 3 * 10**9,
        "few": random.integers(-3, 4, rows) * 10**10,
        "constant": np.full(rows, 7, "i4"),
        "floats": random.normal(5, 9, rows).astype("f4"),
        "decimals": [Decimal(int(n)) / 4 for n in random.integers(-99, 99, rows)],
        "flags": random.random(rows) < 0.3,
        "few_words": words[random.integers(0, 40, rows)],
        "same_word": words[steps * 0 + 7],
        "text": [f"{word} {i}" for i, word in enumerate(words[random.integers(0, 3000, rows)])],
    }
    for name, values in list(columns.items()):
        columns[f"{name}_n"] = pa.array(values, mask=random.random(rows) < 0.2)
    columns["null_stretches"] = pa.array(steps, mask=steps // 700 % 2 == 0)
    columns["only_nulls"] = pa.nulls(rows, pa.int32())
    return pa.table({"id": steps, **columns})


def filters_for(name, type_):
    column = pc.field(name)
    yield column.is_null()
    if type_ == pa.bool_():
        yield column
    elif type_ == pa.string():
        yield from (
            column == "word number 7 é",
            column != "word number 7 é",
            column < "word number 2",
        )
        yield pc.match_substring(column, "r 1")
    else:
        seven = pa.scalar(7).cast(type_) if type_.bit_width < 128 else pa.scalar(Decimal(7), type_)
        yield from (column == seven, column != seven, column < seven, column >= seven)
        yield column.isin([0, 7, 20] if type_.bit_width < 128 else [seven.as_py()])


@pytest.mark.parametrize("hints", HINTS, ids=lambda hints: next(iter(hints.values()), "default"))
@each_version
def test_every_codec_by_scan_take_and_filter(version, hints, written):
    table = flat_table()
    if version == "2.0" and hints.get("compression") == "fsst":
        table = table.select(["id", "text", "text_n"])
    path = written(with_hints(table, **hints), version)
    file = check_reads(path, table)
    sparse = pc.bit_wise_and(pc.field("id"), 127) == 5
    for field in list(table.schema)[1:]:
        for test in filters_for(field.name, field.type):
            expected = table.filter(test).select(["id", field.name])
            for shortcuts in True, False:
                scanner = file.scanner(expected.column_names, test, _use_shortcuts=shortcuts)
                assert_same_rows(scanner.to_table(), expected)
            few = file.scanner(["id"], sparse & test, _split_rows=5000).to_table()
            assert few["id"] == expected.filter(sparse)["id"], test


def awkward_tables():
    """Shapes on which readers of the format have stumbled."""
    point = pa.struct({"x": pa.int32(), "never": pa.string(), "tags": pa.list_(pa.string())})
    points = [None, {"x": None, "tags": None}, {"x": 1, "tags": []}, {"x": 2, "tags": ["a", None]}]
    lists = [None, [], *([*pair] for pair in itertools.product(points, repeat=2))]
    yield "nulls_at_each_level", {"c": pa.array(lists * 400, pa.list_(point))}
    yield "struct_of_lists", {"c": pa.array(points * 1500, point)}
    long = [
        [list(range(n, n + size)), [], [n]] for n, size in enumerate([9000, 1, 30_000, 0, 5000])
    ]
    yield "long_inner_lists", {"c": long}
    yield "long_lists_of_words", {"c": [[f"w{i % 50}" for i in range(n)] for n in (7000, 3, 9000)]}
    yield "runs_of_empty_lists", {"c": [[1], *[[]] * 70_000, [2, None], *[None] * 70_000, [3]]}
    yield "one_row_of_empty_lists", {"c": [[[1]], [[]] * 70_000, [[2]]]}
    yield "lists_without_values", {"c": pa.array([None, [], [None]] * 900, pa.list_(pa.int8()))}
    yield "lists_of_one_value", {"c": [[5, 5, None], [], None, [5]] * 900, "s": [["same"]] * 3600}
    huge = [f"{n}" * 300_000 if n % 3 else None for n in range(9)]
    yield "booleans_beside_huge_strings", {"b": [n % 2 == 0 for n in range(9)], "s": huge}
    keys = pa.array([*range(128), None] * 9, pa.int8())
    yield (
        "full_dictionary",
        {"c": pa.DictionaryArray.from_arrays(keys, [f"v{n}" for n in range(128)])},
    )
    yield "offset_zone", {"c": pa.array([0, None, 10**9], pa.timestamp("ms", "-03:30"))}
    yield "empty_structs", {"c": [{}] * 3, "d": [{"e": {}, "f": 1}] * 3}
    vectors = [[float(n), None, *[1.5] * 98] if n % 5 else None for n in range(700)]
    yield "vectors", {"c": pa.array(vectors, pa.list_(pa.float32(), 100))}


AWKWARD = dict(awkward_tables())
# That version stores no null struct, and takes a dictionary's key for its null.
BEYOND_2_0 = {"nulls_at_each_level", "struct_of_lists", "full_dictionary"}


@pytest.mark.parametrize("small_pages", [False, True], ids=["one_page", "many_pages"])
@pytest.mark.parametrize(
    ("name", "version"),
    [
        (name, version)
        for name in AWKWARD
        for version in VERSIONS
        if version != "2.0" or name not in BEYOND_2_0
    ],
)
def test_awkward_shapes(name, version, small_pages, written):
    table = pa.table(AWKWARD[name])
    batched = pa.Table.from_batches(table.to_batches(max(2, len(table) // 7)))
    assert check_reads(written(batched, version, small_pages), table).schema == table.schema


@pytest.mark.parametrize("small_pages", [False, True], ids=["one_page", "many_pages"])
def test_fixed_size_lists_of_structs_in_and_around_lists(small_pages, written):
    pair = pa.list_(pa.struct({"n": pa.int8(), "more": pa.list_(pa.string())}), 2)
    items = [None, {"n": 1, "more": ["a", None]}, {"n": None, "more": []}, {"n": 2, "more": None}]
    pairs = [None, *([*two] for two in itertools.product(items, repeat=2))]
    lists = [None, [], *(pairs[i : i + i % 4] for i in range(15))]
    table = pa.table(
        {"around": pa.array(pairs * 300, pair), "within": pa.array(lists * 300, pa.list_(pair))}
    )
    check_reads(written(pa.Table.from_batches(table.to_batches(900)), "2.2", small_pages), table)


@each_version
def test_a_field_of_a_struct_is_read_alone(version, written):
    rows, random = 60_000, np.random.default_rng(1)
    mask = None if version == "2.0" else pa.array(np.arange(rows) % 7 == 0)
    inner = pa.StructArray.from_arrays([np.arange(rows) % 11], ["small"], mask=mask)
    fields = {"large": [random.bytes(40) for _ in range(rows)], "inner": inner}
    table = pa.table({"s": pa.StructArray.from_arrays(fields.values(), list(fields))})
    stream = CountedStream(written(table, version).read_bytes())
    file, stream.bytes_read = wimble.open_file(stream), 0
    found = file.to_table({"small": "s.inner.small"}, "s.inner.small < 4")
    small = inner.flatten()[0]
    assert found["small"].combine_chunks() == small.filter(pc.less(small, 4))
    assert stream.bytes_read < 10 * rows


@each_version
def test_a_take_from_afar_reads_little_of_a_page(version, written):
    rows, random = 40_000, np.random.default_rng(2)
    numbers = pa.array(random.random(rows * 64, "f4"))
    table = pa.table(
        {
            "vector": pa.FixedSizeListArray.from_arrays(numbers, 64),
            "text": [random.bytes(30).hex() for _ in range(rows)],
            "list": pa.ListArray.from_arrays(np.arange(rows + 1) * 16, numbers[: rows * 16]),
        }
    )
    stream = CountedStream(written(table, version).read_bytes())
    file, stream.bytes_read = wimble.open_file(stream), 0
    assert_same_rows(file.take([31_000]), table[31_000:31_001])
    assert stream.bytes_read < len(stream.getvalue()) // 8


@pytest.mark.parametrize("version", ["2.0", "2.1"])
def test_blobs(version, written):
    values = [b"payload", None, b"", b"x" * 100_000] * 5
    table = with_hints(pa.table({"b": pa.array(values, pa.large_binary())}), blob="true")
    check_reads(written(table, version), table)


def test_other_types_can_be_asked_for(written):
    table = flat_table(3000).select(["decimals_n", "text_n", "few_words"])
    wanted = [pa.decimal256(50, 2), pa.string_view(), pa.dictionary(pa.int8(), pa.large_string())]
    schema = pa.schema(zip(table.column_names, wanted, strict=True))
    found = wimble.open_file(written(table, "2.2")).to_table(schema=schema)
    assert found.schema == schema
    assert_holds(found, columns_of(table), range(len(table)))
