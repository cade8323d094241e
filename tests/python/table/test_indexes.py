"""Scalar indexes: each library searches the other's, and finds the rows that DuckDB does."""

import datetime
import decimal
import json
import random
import shutil
import tarfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pytest
from indexed import ids_in_duckdb, ids_in_pylance, ids_where, indexed_by, run, uses_index

import wimble
from wimble import cli
from wimble.indices import IndexConfig

NAN = float("nan")
LIBRARIES = ["wimble", "pylance"]
INDEXES = [("key", "BTREE"), ("city", "BITMAP"), ("tags", "LABEL_LIST"), ("at.x", "ZONEMAP")]
FILTERS = [
    "key = 70",
    "key != 70",
    "key < 100",
    "key BETWEEN 400 AND 450",
    "NOT (key >= 30)",
    "key IN (1, 2, 3, 500, 999, 5000)",
    "key NOT IN (1, 2, 3)",
    "key IS NULL",
    "key IS NOT NULL",
    "city = 'Oslo'",
    "NOT (city = 'Oslo')",
    "city > 'Lima' OR city IS NULL",
    "array_has_any(tags, ['a', 'e'])",
    "array_has_all(tags, ['a', 'b'])",
    "array_has(tags, 'c')",
    '"at".x >= 290',
    '"at".x IS NULL',
    "key < 300 AND city = 'Lima' AND id % 2 = 0",
    "key = 5 OR array_has(tags, 'e') OR city = 'Rome'",
    "NOT (key > 100 OR city != 'Oslo')",
    "NOT (key > 100 AND city = 'Oslo')",
]
SQL = [text.replace('"', "`") for text in FILTERS]


def make_rows(first: int, count: int) -> pa.Table:
    rng = random.Random(first)

    def maybe(value: Any) -> Any:
        return None if rng.random() < 0.08 else value

    ids = range(first, first + count)
    schema = {"id": pa.int64(), "key": pa.int64(), "city": pa.string()}
    schema |= {"tags": pa.list_(pa.string()), "at": pa.struct({"x": pa.float64()})}
    columns = [
        ids,
        [maybe(rng.randrange(1000)) for _ in ids],
        [maybe(rng.choice(["Lima", "Oslo", "Rome"])) for _ in ids],
        [maybe([maybe(tag) for tag in rng.choices("abcde", k=rng.randrange(4))]) for _ in ids],
        [maybe({"x": maybe(i / 2)}) for i in ids],
    ]
    return pa.table(dict(zip(schema, columns, strict=True)), pa.schema(schema))


def assert_right(path: Path, pylance: Any, indexed: bool = True) -> None:
    table = wimble.dataset(path)
    expected = ids_in_duckdb(table.to_table(), FILTERS)
    assert ids_where(table, SQL) == expected
    theirs, used = pylance.call(ids_in_pylance, path, SQL)
    assert theirs == expected
    if indexed:
        assert all(uses_index(table, text) for text in SQL)
        assert all(used)


@pytest.mark.parametrize("stable", [False, True])
@pytest.mark.parametrize(
    ("builder", "changer"), [("wimble", "wimble"), ("wimble", "pylance"), ("pylance", "wimble")]
)
def test_indexes_stay_right_through_changes(
    tmp_path: Path, pylance: Any, builder: str, changer: str, stable: bool
) -> None:
    wimble.write_dataset(
        make_rows(0, 600), tmp_path, max_rows_per_file=200, enable_stable_row_ids=stable
    ).delete("id % 13 = 0")
    indexed = indexed_by(tmp_path, builder, pylance, *INDEXES).version
    assert_right(tmp_path, pylance)
    for method, *arguments in [
        ("update", {"key": "70", "city": "'Oslo'"}, "key < 60 AND city = 'Rome'"),
        ("upsert", "id", make_rows(550, 150)),
        ("delete", "key BETWEEN 420 AND 700"),
        ("optimize.compact_files",),
        ("upsert", "id", make_rows(20, 30).select(["id", "key"])),
        ("optimize.optimize_indices",),
        ("update", {"id": "id + 1000"}, "city = 'Lima'"),
        ("insert", make_rows(700, 50)),
        ("optimize.optimize_indices",),
        ("optimize.compact_files",),
    ]:
        run(tmp_path, changer, pylance, method, *arguments)
        assert_right(tmp_path, pylance, indexed=method.endswith("indices"))
    if changer == "wimble":
        table = wimble.dataset(tmp_path)
        assert {index.num_rows_indexed for index in table.describe_indices()} == {
            table.count_rows()
        }
    wimble.dataset(tmp_path, indexed).restore()
    assert_right(tmp_path, pylance)


DAY = datetime.date(2020, 1, 1)
TYPES = {
    "i8": (pa.int8(), lambda n: n - 20, "-3"),
    "u64": (pa.uint64(), lambda n: n << 58, str(17 << 58)),
    "f32": (pa.float32(), lambda n: [NAN, -NAN, -0.0, 0.0][n] if n < 4 else n - 20.5, "0.0"),
    "f64": (pa.float64(), lambda n: [NAN, -NAN, -0.0, 0.0][n] if n < 4 else n - 20.5, "1.5"),
    "flag": (pa.bool_(), lambda n: n > 30, "true"),
    "text": (pa.large_string(), lambda n: "é" * 50 + str(n), "'" + "é" * 50 + "17'"),
    "coded": (pa.dictionary(pa.int8(), pa.string()), str, "'17'"),
    "money": (pa.decimal128(9, 2), lambda n: decimal.Decimal(n - 20), "CAST(3 AS DECIMAL(9, 2))"),
    "day": (pa.date32(), lambda n: DAY + datetime.timedelta(n), "DATE '2020-01-09'"),
    "moment": (pa.timestamp("us"), lambda n: n * 10**6, "TIMESTAMP '1970-01-01 00:00:09'"),
}


@pytest.mark.parametrize("kind", ["btree", "bitmap", "zonemap"])
def test_every_ordered_type(tmp_path: Path, pylance: Any, kind: str) -> None:
    numbers = [None if i % 7 == 0 else (i // 4 + i % 3) % 40 for i in range(160)]
    columns = {
        name: pa.array([None if n is None else make(n) for n in numbers], type_)
        for name, (type_, make, _) in TYPES.items()
    }
    rows = pa.table({"id": range(len(numbers)), **columns})
    table = wimble.write_dataset(rows, tmp_path, max_rows_per_file=70)
    parameters = {"btree": {"zone_size": 9}, "bitmap": {}, "zonemap": {"rows_per_zone": 9}}[kind]
    for name in TYPES:
        table.create_scalar_index(name, IndexConfig(kind, parameters))
    filters = [
        f"{name} {test.format(literal)}"
        for name, (_, _, literal) in TYPES.items()
        for test in ("= {}", "< {}", ">= {}", "!= {}", "IS NULL")
    ]
    expected = ids_in_duckdb(rows, filters)
    assert ids_where(table, filters) == expected
    assert all(uses_index(table, text) for text in filters)
    assert pylance.call(ids_in_pylance, tmp_path, filters)[0] == expected


@pytest.mark.parametrize("kind", ["BTREE", "BITMAP", "ZONEMAP"])
def test_types_that_duckdb_lacks_in_a_vortex_table(tmp_path: Path, kind: str) -> None:
    numbers = np.arange(300) * 7 % 100
    rows = {
        "id": range(300),
        "half": numbers.astype(np.float16),
        "wide": pa.array([decimal.Decimal(int(n) * 10**40) for n in numbers], pa.decimal256(50, 0)),
        "code": pa.array([bytes.fromhex(f"00{n:02}") for n in numbers], pa.binary(2)),
    }
    table = wimble.write_dataset(pa.table(rows), tmp_path, data_format="vortex")
    spelled = {"half": "{}", "wide": "{}" + "0" * 40, "code": "X'00{}'"}
    for name, literal in spelled.items():
        table.create_scalar_index(name, kind)
        listed = ", ".join(literal.format(n) for n in range(10, 30))
        filters = [f"{name} IN ({listed})", f"{name} >= {literal.format(90)}"]
        masks = [(numbers >= 10) & (numbers < 30), numbers >= 90]
        assert ids_where(table, filters) == [np.flatnonzero(mask).tolist() for mask in masks]
        assert all(uses_index(table, text) for text in filters)


@pytest.mark.parametrize(
    "name",
    [
        "indexes-w0.20.0-f2.0",
        "indexes-w0.38.3-f2.0",
        "indexes-w15.0.0-f2.2",
        "indexes-stable-w4.0.2-f2.1",
        "indexes-stable-w15.0.0-f2.2",
    ],
)
def test_indexes_of_older_releases(tmp_path: Path, shared: Path, name: str) -> None:
    with tarfile.open(shared / "data" / "lance-golden" / f"{name}.tar.gz") as archive:
        archive.extractall(tmp_path)
    rows = pa.ipc.open_file(shared / "data" / "lance-golden" / f"{name}.arrow").read_all()
    table = wimble.dataset(tmp_path / f"{name}.lance")
    filters = ["key < 100", "key IS NULL", "name = 'birch'", "array_has(tags, 'fjord')"]
    filters += [] if "0.20" in name else ["score > 4200", "score IS NULL"]
    expected = ids_in_duckdb(rows, filters)
    assert ids_where(table, filters) == expected
    is_legacy = ["0.20" in name and text.startswith("key") for text in filters]
    assert [not uses_index(table, text) for text in filters] == is_legacy
    table.optimize.compact_files()
    assert ids_where(table, filters) == expected
    table.optimize.optimize_indices()
    assert ids_where(table, filters) == expected
    assert all(uses_index(table, text) for text in filters)


@pytest.mark.parametrize("builder", LIBRARIES)
def test_deferred_remapping_never_loses_rows(tmp_path: Path, pylance: Any, builder: str) -> None:
    wimble.write_dataset(make_rows(0, 600), tmp_path, max_rows_per_file=200)
    indexed_by(tmp_path, builder, pylance, *INDEXES).delete("id % 3 = 0")
    run(tmp_path, "pylance", pylance, "optimize.compact_files", defer_index_remap=True)
    run(tmp_path, "pylance", pylance, "insert", make_rows(600, 20))
    assert_right(tmp_path, pylance, indexed=False)
    wimble.dataset(tmp_path).optimize.optimize_indices()
    assert_right(tmp_path, pylance)
    wimble.dataset(tmp_path).optimize.compact_files()
    assert_right(tmp_path, pylance, indexed=False)


@pytest.mark.parametrize("kind", ["BTREE", "BITMAP", "ZONEMAP"])
def test_a_fragment_that_is_ruled_out_is_never_opened(tmp_path: Path, kind: str) -> None:
    table = wimble.write_dataset(pa.table({"id": range(400)}), tmp_path, max_rows_per_file=100)
    table.create_scalar_index("id", kind)
    for fragment in table.get_fragments()[1:3]:
        (tmp_path / "data" / fragment.data_files()[0].path).unlink()
    table = wimble.dataset(tmp_path)
    assert ids_where(table, ["id = 5 OR id > 397"]) == [[5, 398, 399]]
    table.update({"id": "-1"}, "id = 7")
    table.delete("id = 8")
    assert ids_where(table, ["id < 9 AND id != 3"]) == [[-1, 0, 1, 2, 4, 5, 6]]
    with pytest.raises(wimble.NotFoundError):
        table.to_table(filter="id = 5", use_scalar_index=False)


def test_a_large_btree_spills_and_yields_to_a_cheaper_scan(tmp_path: Path, configure: Any) -> None:
    keys = np.random.default_rng(1).permutation(600_000)
    table = wimble.write_dataset(pa.table({"id": np.arange(len(keys)), "key": keys}), tmp_path)
    configure(memory_limit=16 << 20)
    table.create_scalar_index("key", "BTREE")
    listed = f"key IN ({', '.join(map(str, range(0, len(keys), 997)))})"
    filters = {"key < 5000": keys < 5000, listed: keys % 997 == 0, "key > 5000": keys > 5000}
    assert ids_where(table, list(filters)) == [np.flatnonzero(m).tolist() for m in filters.values()]
    assert [uses_index(table, text) for text in filters] == [True, True, False]


def describe_in_pylance(path: Path) -> list[Any]:
    import lance

    return describe(lance.dataset(path))


def describe(table: Any) -> list[Any]:
    names = ["name", "index_type", "type_url", "num_rows_indexed", "fields", "field_names"]
    return [
        (
            [getattr(index, name) for name in [*names, "total_size_bytes", "details"]],
            [(s.uuid, set(s.fragment_ids), s.created_at, s.index_version) for s in index.segments],
            table.stats.index_stats(index.name),
        )
        for index in table.describe_indices()
    ]


def test_descriptions_segments_and_column_changes(tmp_path: Path, pylance: Any) -> None:
    wimble.write_dataset(make_rows(0, 300), tmp_path, max_rows_per_file=200)
    table = indexed_by(tmp_path, "wimble", pylance, *INDEXES)
    table.insert(make_rows(300, 300))
    assert describe(table) == pylance.call(describe_in_pylance, tmp_path)
    sizes = sum(path.stat().st_size for path in tmp_path.glob("_indices/*/*"))
    assert sum(index.total_size_bytes for index in table.describe_indices()) == sizes

    def coverage() -> list[set[int]]:
        return [one["fragment_ids"] for one in table.list_indices() if one["name"] == "key_idx"]

    table.optimize.optimize_indices(num_indices_to_merge=0)
    assert coverage() == [{0, 1}, {2}]
    assert_right(tmp_path, pylance)
    table.optimize.optimize_indices(index_names=["key_idx"])
    assert coverage() == [{0, 1, 2}]
    version = table.version
    table.optimize.optimize_indices(index_names=["key_idx"])
    assert table.version == version
    table.create_scalar_index("key", "BITMAP", train=False)
    assert coverage() == [set()]
    table.optimize.optimize_indices(max_rows_per_segment=300)
    assert coverage() == [{0, 1}, {2}]

    table.alter_columns({"path": "city", "name": "town"})
    assert uses_index(table, "town = 'Oslo'")
    table.alter_columns({"path": "key", "data_type": pa.int32()})
    table.drop_columns(["tags"])
    table.drop_index("at.x_idx")
    assert [index.field_names for index in table.describe_indices()] == [["town"]]


def test_mistakes_commit_nothing(tmp_path: Path) -> None:
    table = wimble.write_dataset(make_rows(0, 10), tmp_path)
    table.create_scalar_index("KEY", "btree")
    create = table.create_scalar_index
    for error, message, action in [
        (TypeError, "cannot have a BTree", lambda: create("tags", "BTREE")),
        (TypeError, "a list of", lambda: create("key", "LABEL_LIST")),
        (KeyError, "no column 'kez'", lambda: create("kez", "BTREE")),
        (NotImplementedError, "INVERTED", lambda: create("city", "INVERTED", stem=True)),
        (ValueError, "no parameter 'stem'", lambda: create("city", "BTREE", stem=True)),
        (RuntimeError, "already exists", lambda: create("key", "BTREE", replace=False)),
        (RuntimeError, "another column", lambda: create("city", "BTREE", "key_idx")),
        (RuntimeError, "not found", lambda: table.drop_index("none")),
        (KeyError, "not found", lambda: table.stats.index_stats("none")),
        (NotImplementedError, "create_index", lambda: table.create_index("key", "IVF_PQ")),
        (NotImplementedError, "full_text", lambda: table.to_table(full_text_query="a")),
    ]:
        with pytest.raises(error, match=message) as raised:
            action()
        assert isinstance(raised.value, wimble.Error)
    assert wimble.dataset(tmp_path).version == 2


@pytest.mark.parametrize(("column", "kind"), INDEXES)
def test_damage_is_an_error_or_harmless(tmp_path: Path, column: str, kind: str) -> None:
    rows = make_rows(0, 300)
    wimble.write_dataset(rows, tmp_path).create_scalar_index(column, kind)
    chosen = [i for i, text in enumerate(FILTERS) if text.replace('"', "").count(column)][:2]
    filters, expected = [SQL[i] for i in chosen], ids_in_duckdb(rows, [FILTERS[i] for i in chosen])
    refusals = 0
    for file in tmp_path.glob("_indices/*/*"):
        sound = file.read_bytes()
        for at in range(0, len(sound), len(sound) // 100):
            file.write_bytes(sound[:at] + bytes([sound[at] ^ 1 << at % 8]) + sound[at + 1 :])
            try:
                assert ids_where(wimble.dataset(tmp_path), filters) == expected
            except wimble.CorruptError:
                refusals += 1
        file.write_bytes(sound)
    assert refusals > 30

    shutil.rmtree(tmp_path / "_indices")
    table = wimble.dataset(tmp_path)
    with pytest.raises(wimble.CorruptError, match=f"index '{column}_idx' is damaged"):
        ids_where(table, filters)
    assert ids_where(table, filters, use_scalar_index=False) == expected
    table.optimize.optimize_indices()
    assert ids_where(table, filters) == expected


def test_command_line(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    wimble.write_dataset(make_rows(0, 10), tmp_path)

    def index(*arguments: str) -> str:
        assert cli.run(["table", "index", str(tmp_path), *arguments]) == 0
        return capsys.readouterr().out

    index("--create", "city", "--type", "bitmap", "--name", "cities")
    wimble.dataset(tmp_path).insert(make_rows(10, 5))
    assert "cities" in index()
    assert [one["rows"] for one in json.loads(index("--json"))] == [10]
    assert [one["rows"] for one in json.loads(index("--optimize", "--json"))] == [15]
    assert json.loads(index("--drop", "cities", "--json")) == []


@pytest.mark.parametrize("kind", ["BTREE", "BITMAP"])
def test_more_values_than_a_dictionary_can_number(tmp_path: Path, kind: str) -> None:
    for ids in (range(100), range(100, 200)):
        coded = pa.array(map(str, ids), pa.dictionary(pa.int8(), pa.string()))
        table = wimble.write_dataset(pa.table({"id": ids, "coded": coded}), tmp_path, mode="append")
    table.create_scalar_index("coded", kind)
    assert ids_where(table, ["coded IN ('7', '150')"]) == [[7, 150]]


def test_an_index_never_takes_the_uuid_of_another(tmp_path: Path) -> None:
    rows = make_rows(0, 50)
    table = wimble.write_dataset(rows, tmp_path)
    table.create_scalar_index("id", "BTREE")
    uuid = table.list_indices()[0]["uuid"]
    table.drop_index("id_idx")
    for kind in ("BTREE", "BITMAP"):
        with pytest.raises(wimble.InvalidArgumentError, match=uuid):
            table.create_scalar_index("key", kind, index_uuid=uuid)
    assert ids_where(table.checkout_version(2), ["id = 7"]) == [[7]]
    table.cleanup_old_versions(datetime.timedelta(0))
    table.create_scalar_index("key", "BTREE", index_uuid=uuid)
    assert ids_where(table, ["key < 500"]) == ids_in_duckdb(rows, ["key < 500"])
