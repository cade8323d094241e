"""merge_insert, against pylance and against a plain model."""

import math
import random
import shutil
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from upkeep_support import (
    LINEAGE,
    PRIMARY_KEY,
    UPSERT,
    builder,
    call,
    files_in,
    merge,
    numbered,
    read,
    with_fragments,
)

import wimble
from child_process import ChildError

INSERT = {"when_not_matched_insert_all": ()}
CLAUSES = {
    "upsert": UPSERT,
    "update": {"when_matched_update_all": ()},
    "insert": INSERT,
    "newer": {"when_matched_update_all": ("source.n > target.n",), **INSERT},
    "nested": {"when_matched_update_all": ("target.point.x % 2 = 0 OR source.n IS NULL",)},
    "delete": {"when_matched_delete": ()},
    "toggle": {"when_matched_delete": (), **INSERT},
    "mirror": {**UPSERT, "when_not_matched_by_source_delete": ()},
    "prune": {"when_not_matched_by_source_delete": ("n < 40",)},
}


def rows(ids, rng):
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "n": [rng.choice([None, *range(100)]) for _ in ids],
            "words": [["w"] * rng.randrange(3) for _ in ids],
            "point": [{"x": rng.randrange(9), "y": f"y{rng.random()}"} for _ in ids],
        }
    )


def in_order(table):
    return sorted(table.to_pylist(), key=repr)


def counts(inserted=0, updated=0, deleted=0):
    return {"num_inserted_rows": inserted, "num_updated_rows": updated, "num_deleted_rows": deleted}


@pytest.mark.parametrize("columns", [None, ["n", "id"]], ids=["whole", "partial"])
@pytest.mark.parametrize("name", CLAUSES)
def test_each_clause_does_what_it_does_in_pylance(tmp_path, pylance, name, columns):
    rng = random.Random(name)
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    target = rows([*range(200), 7, 7, None], rng)
    table = wimble.write_dataset(target, ours, max_rows_per_file=50)
    table.delete("id % 11 = 0")
    shutil.copytree(ours, theirs)
    source = rows([*rng.sample(range(50, 260), 90), 7, None, 900, 900], rng)
    source = source.select(columns or source.column_names)

    found = merge("wimble", ours, "id", CLAUSES[name], source)

    assert found == pylance.call(merge, "lance", theirs, "id", CLAUSES[name], source)
    assert in_order(read("wimble", ours)) == in_order(pylance.call(read, "lance", theirs))
    assert pylance.call(read, "lance", ours) == read("wimble", ours)


@pytest.mark.parametrize("data_format", ["lance", "vortex"])
def test_updated_rows_keep_their_ids_and_origin(tmp_path, data_format):
    table = with_fragments(tmp_path, [3, 3], enable_stable_row_ids=True, data_format=data_format)
    source = pa.table({"text": ["new", "four", "one"], "id": [9, 4, 1]})
    assert builder(table, "id", UPSERT).execute(source) == counts(1, 2)
    assert [
        tuple(row.values()) for row in table.to_table(["id", "text", *LINEAGE]).to_pylist()
    ] == [
        (0, "row 0", 0, 1, 1),
        (2, "row 2", 2, 1, 1),
        (3, "row 3", 3, 2, 2),
        (5, "row 5", 5, 2, 2),
        (4, "four", 4, 2, 3),
        (1, "one", 1, 1, 3),
        (9, "new", 6, 3, 3),
    ]


KEYS = {
    "int8": (pa.int8(), [-1, 0, 5]),
    "uint64": (pa.uint64(), [2**64 - 1, 0, 5]),
    "string": (pa.string(), ["", "long enough not to be inline", "é"]),
    "binary": (pa.large_binary(), [b"\0", b"", b"\0\0"]),
    "uuid": (pa.binary(3), [b"abc", b"abd", b"\0\0\0"]),
    "bool": (pa.bool_(), [None, True, False]),
    "date": (pa.date32(), [date(1969, 1, 1), date(2020, 1, 1), date(2020, 1, 2)]),
    "zoned": (pa.timestamp("us", "Asia/Tokyo"), [datetime(2020, 1, day) for day in (1, 2, 3)]),
    "decimal": (pa.decimal128(20, 2), [Decimal("-1.5"), Decimal("1.5"), Decimal(10**17)]),
    "dictionary": (pa.dictionary(pa.int8(), pa.string()), ["a", "b", "c"]),
    "list": (pa.list_(pa.int32()), [[], [1, None], [1]]),
    "struct": (pa.struct({"a": pa.string()}), [{"a": "x"}, {"a": None}, {"a": ""}]),
}


@pytest.mark.parametrize("padding", [0, 40], ids=["listed", "hashed"])
@pytest.mark.parametrize("name", KEYS)
def test_any_type_can_be_the_key(tmp_path, name, padding):
    type_, (old, shared, new) = KEYS[name]
    table = wimble.write_dataset(
        {"k": pa.array([old, shared, None], type_), "v": [0] * 3}, tmp_path
    )
    source = {"k": pa.array([new, shared] + [None] * padding, type_), "v": [1, 2] + [3] * padding}
    assert builder(table, "k", UPSERT).execute(source) == counts(1 + padding, 1)
    expected = pa.array([old, None, shared, new] + [None] * padding, type_)
    assert table.to_table().to_pydict() == {
        "k": expected.to_pylist(),
        "v": [0, 0, 2, 1] + [3] * padding,
    }


@pytest.mark.parametrize("type_", [pa.float16(), pa.float32(), pa.float64()], ids=str)
def test_float_keys_compare_as_in_sql(tmp_path, type_):
    def floats(*values):
        return pa.array(values, pa.float64()).cast(type_)

    table = wimble.write_dataset({"k": floats(0.0, math.nan, math.inf), "v": [0] * 3}, tmp_path)
    source = {"k": floats(-math.nan, -0.0, -math.inf), "v": [1, 2, 3]}
    assert builder(table, "k", UPSERT).execute(source) == counts(1, 2)
    assert table.to_table()["v"].to_pylist() == [0, 1, 2, 3]


def test_several_keys_match_only_together(tmp_path):
    names = ["source", "a `b` c", "target"]
    target = [["ab", "a", "a", None], ["c", "bc", None, None], [0, 0, 0, 0]]
    table = wimble.write_dataset(pa.table(target, names), tmp_path)
    source = pa.table([["a", "abc", "a", "ab"], ["bc", "", None, "c"], [1, 2, 3, -4]], names)
    clauses = {**UPSERT, "when_matched_update_all": ("source.target > target.target",)}
    assert builder(table, names[:2], clauses).execute(source) == counts(2, 1)
    assert table.to_table()["target"].to_pylist() == [0, 0, 0, 1, 2, 3]


def test_a_key_may_be_a_field_of_a_struct_or_of_a_narrower_type(tmp_path):
    table = wimble.write_dataset({"s": [{"k": 1, "v": 0}, None, {"k": 2, "v": 0}]}, tmp_path)
    source = pa.array([{"v": 7, "k": 2}, None], pa.struct({"v": pa.int64(), "k": pa.int8()}))
    assert builder(table, "s.k", UPSERT).execute({"s": source}) == counts(1, 1)
    assert table.to_table()["s"].to_pylist() == [{"k": 1, "v": 0}, None, {"k": 2, "v": 7}, None]


def test_a_partial_update_keeps_json_and_blobs(tmp_path):
    schema = pa.schema([("id", pa.int64()), ("n", pa.int64()), ("j", pa.json_())])
    columns = [[1, 2], [0, 0], ['{"a":1}', "[2]"], wimble.blob_array([b"x" * 100_000, b"y"])]
    table = wimble.write_dataset(
        pa.table(columns, schema=schema.append(wimble.blob_field("b"))), tmp_path
    )
    assert builder(table, "id", UPSERT).execute({"id": [3, 1], "n": [3, 1]}) == counts(1, 1)
    assert table.to_table(blob_handling="all_binary").to_pydict() == {
        "id": [2, 1, 3],
        "n": [0, 1, 3],
        "j": ["[2]", '{"a":1}', None],
        "b": [b"y", b"x" * 100_000, None],
    }
    given = {"b": wimble.blob_array([b"z" * 100_000, b"w"]), "id": [2, 4], "j": ["1", "2"]}
    source = pa.table(given, schema=table.schema.remove(1))
    assert builder(table, "id", UPSERT).execute(source) == counts(1, 1)
    assert table.to_table(filter="id % 2 = 0", blob_handling="all_binary").to_pylist() == [
        {"id": 2, "n": 0, "j": "1", "b": b"z" * 100_000},
        {"id": 4, "n": None, "j": "2", "b": b"w"},
    ]


def failing_source():
    yield numbered(0, 1).to_batches()[0]
    raise ZeroDivisionError


MISTAKES = {
    "ambiguous": (UPSERT, {"id": [1, 1], "n": [0, 0]}, OSError, "ambiguous.* id = 1"),
    "matched": ({"when_matched_fail": ()}, {"id": [9, 2]}, OSError, "id = 2"),
    "no clause": ({}, {"id": [1]}, ValueError, "no clause"),
    "no key": (UPSERT, {"n": [1]}, OSError, "lacks the key column 'id'"),
    "extra column": (UPSERT, {"id": [1], "other": [1]}, OSError, "other"),
    "key type": (UPSERT, {"id": ["1"]}, OSError, "id"),
    "required column": (UPSERT, {"id": [1, 9]}, OSError, "'n'"),
    "part of a struct": (UPSERT, {"id": [1], "s": [{"x": 1}]}, OSError, "s.y"),
    "condition": ({"when_matched_update_all": ("id > 0",)}, {"id": [1]}, OSError, "source.NAME"),
    "not boolean": ({"when_matched_update_all": ("target.n",)}, {"id": [1]}, OSError, "boolean"),
    "filter": ({"when_not_matched_by_source_delete": ("m = 1",)}, {"id": [1]}, ValueError, "'m'"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_changes_nothing(tmp_path, name):
    clauses, source, builtin, message = MISTAKES[name]
    point = pa.struct({"x": pa.int64(), "y": pa.int64()})
    schema = pa.schema([("id", pa.int64()), pa.field("n", pa.int64(), False), ("s", point)])
    table = wimble.write_dataset(pa.table([[1, 2], [0, 0], [None] * 2], schema=schema), tmp_path)
    before = files_in(tmp_path)
    with pytest.raises(builtin, match=message) as raised:
        builder(table, "id", clauses).execute(source)
    assert isinstance(raised.value, wimble.InvalidArgumentError)
    assert files_in(tmp_path) == before


def test_bad_keys_and_failing_sources_are_reported(tmp_path):
    table = with_fragments(tmp_path, [3])
    with pytest.raises(ValueError, match="did you mean 'text'"):
        table.merge_insert("txet")
    with pytest.raises(ValueError, match="no primary key"):
        table.merge_insert()
    with pytest.raises(ZeroDivisionError):
        builder(table, "ID", UPSERT).execute(failing_source(), schema=table.schema)
    assert table.latest_version == 1


def test_a_source_larger_than_the_memory_limit(tmp_path, configure):
    count = 240_000

    def batches(ids, tag):
        for start in range(0, len(ids), 10_000):
            keys = pa.array(ids[start : start + 10_000], pa.int64()).cast(pa.string())
            text = pc.utf8_lpad(keys, 100, tag)
            lists = pa.ListArray.from_arrays(range(len(keys) + 1), text.cast(pa.string_view()))
            yield pa.record_batch({"k": keys, "text": lists})

    table = wimble.write_dataset(batches(range(0, count, 4), "o"), tmp_path)
    ids = list(range(count))
    random.Random(1).shuffle(ids)
    configure(memory_limit=24 << 20)
    # The two rows that clash are in different passes.
    with pytest.raises(wimble.InvalidArgumentError, match="ambiguous"):
        builder(table, "k", UPSERT).execute(batches([0, *range(count, 0, -1), 0], "n"))
    assert builder(table, "k", UPSERT).execute(batches(ids, "n")) == counts(
        count * 3 // 4, count // 4
    )
    configure(memory_limit=2**40)
    expected = pa.Table.from_batches(batches(sorted(ids, key=lambda i: i % 4 != 0), "n"))
    found = table.to_table()
    assert found["k"] == expected["k"]
    assert pc.list_flatten(found["text"]) == pc.list_flatten(expected["text"]).cast(pa.string())


def test_a_conflict_is_retried_from_a_stream_that_is_read_once(tmp_path):
    table = with_fragments(tmp_path, [4])
    stale = wimble.dataset(tmp_path)
    table.update({"text": "'updated'"}, "id = 1")
    table.add_columns({"twice": "id * 2"})
    with pytest.raises(wimble.ConflictError):
        builder(stale, "id", UPSERT).conflict_retries(0).execute(numbered(1, 2))
    assert builder(stale, "id", UPSERT).execute(iter(numbered(1, 6).to_batches(1))) == counts(2, 3)
    expected = numbered(0, 6).append_column("twice", pa.array([0, 2, 4, 6, None, None]))
    assert stale.to_table() == expected


PRIMARY_KEYS = {
    "int32": ([pa.int32()], [(1,), (-5,), (6,)]),
    "uint64": ([pa.uint64()], [(1,), (2**63,), (6,)]),
    "string": ([pa.string()], [("a",), ("b" * 40,), ("c",)]),
    "pair": ([pa.int64(), pa.large_binary()], [(1, b"a"), (1, b"b"), (2, b"a")]),
    "int16": ([pa.int16()], [(1,), (5,), (6,)]),
    "double": ([pa.float64(), pa.string()], [(1.0, "a"), (5.0, "a"), (6.0, "a")]),
}


@pytest.mark.parametrize("order", ["wimble wimble", "wimble lance", "lance wimble"])
@pytest.mark.parametrize("name", PRIMARY_KEYS)
def test_concurrent_upserts_of_one_new_key_leave_one_row(tmp_path, pylance, name, order):
    types, (old, contested, other) = PRIMARY_KEYS[name]
    keys = [pa.field(f"k{i}", type_, False, PRIMARY_KEY) for i, type_ in enumerate(types)]
    schema = pa.schema([*keys, ("v", pa.int64())])

    def row(key, value):
        return pa.table([[part] for part in (*key, value)], schema=schema)

    def race(library, key, value, clauses=UPSERT):
        arguments = (library, tmp_path, None, clauses, row(key, value), 1)
        return pylance.call(merge, *arguments) if library == "lance" else merge(*arguments)

    wimble.write_dataset(row(old, 0), tmp_path)
    first, second = order.split()
    assert race(first, contested, 1) == counts(inserted=1)
    assert race(second, contested, 2) == counts(updated=1)
    assert read("wimble", tmp_path)["v"].to_pylist() == [0, 2]

    # Another key needs no retry, unless pylance cannot hash it.
    hasty = {**UPSERT, "conflict_retries": (0,)}
    if "lance" in order and name in ("int16", "double"):
        with pytest.raises((wimble.ConflictError, ChildError)):
            race(second, other, 3, hasty)
    else:
        assert race(second, other, 3, hasty) == counts(inserted=1)


def test_an_uncommitted_upsert_commits_later_and_still_guards_its_keys(tmp_path):
    schema = pa.schema([pa.field("id", pa.int64(), False, PRIMARY_KEY), ("text", pa.string())])
    table = wimble.write_dataset(numbered(0, 2).cast(schema), tmp_path)
    pending = [builder(table, None, UPSERT).execute_uncommitted(numbered(2, 4)) for _ in range(2)]
    assert (pending[0][1], table.latest_version) == (counts(2), 1)
    committed = wimble.LanceDataset.commit(tmp_path, pending[0][0])
    assert committed.to_table().to_pydict() == numbered(0, 4).to_pydict()
    with pytest.raises(wimble.ConflictError, match="same keys"):
        wimble.LanceDataset.commit(tmp_path, pending[1][0])


def test_plans_name_only_the_columns_that_are_read(tmp_path):
    table = wimble.write_dataset(rows([1, 2], random.Random(0)), tmp_path)
    before = files_in(tmp_path)
    upsert = builder(table, "id", CLAUSES["newer"])
    assert "columns=[_rowaddr, id, n]" in upsert.explain_plan()
    assert "num_inserted_rows=1" in upsert.analyze_plan({"id": [3], "n": [1]})
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("stable", [False, True])
def test_an_index_on_the_key_finds_the_same_rows(tmp_path, pylance, stable):
    table = with_fragments(tmp_path, [20_000, 20_000], enable_stable_row_ids=stable)
    pylance.call(call, "lance", tmp_path, "create_scalar_index", "id", "BTREE")
    table.checkout_latest()
    assert "ScalarIndexQuery" in builder(table, "id", UPSERT).explain_plan()
    assert "ScalarIndexQuery" not in builder(table, "id", UPSERT).use_index(False).explain_plan()
    ids = list(range(0, 60_000, 2000))
    assert builder(table, "id", UPSERT).execute({"id": ids, "text": ["a"] * 30}) == counts(10, 20)
    assert builder(table, "id", UPSERT).execute({"id": ids, "text": ["b"] * 30}) == counts(0, 30)
    found = pylance.call(read, "lance", tmp_path, None, {"filter": "id IN (2000, 2001, 58000)"})
    assert sorted(found["text"].to_pylist()) == ["b", "b", "row 2001"]


def test_a_primary_key_can_be_declared_later_but_once(tmp_path, pylance):
    schema = pa.schema([("id", pa.int64(), False), ("n", pa.int64(), False), ("m", pa.int64())])
    table = wimble.write_dataset(pa.table([[1], [1], [1]], schema=schema), tmp_path)
    with pytest.raises(wimble.InvalidArgumentError, match="cannot be a primary key"):
        table.update_field_metadata({"m": PRIMARY_KEY})
    table.update_field_metadata({"id": PRIMARY_KEY})
    with pytest.raises(wimble.InvalidArgumentError, match="cannot be changed"):
        table.update_field_metadata({"n": PRIMARY_KEY})
    source = pa.table([[1, 2], [5, 5], [5, 5]], schema=schema)
    merge("wimble", tmp_path, None, UPSERT, source)
    assert pylance.call(merge, "lance", tmp_path, None, UPSERT, source)["num_updated_rows"] == 2
