"""Making tables, and appending to them."""

import datetime
import json
import pickle
from decimal import Decimal

import pyarrow as pa
import pytest
from changing import KINDS, both_formats, every_kind, expect, files_in, pylance_call, pylance_write

import wimble
from wimble.progress import FileSystemFragmentWriteProgress, FragmentWriteProgress
from wimble.vector import vec_to_table

POINT = pa.struct({"x": pa.int64(), "y": pa.string()})
PAIRS = pa.map_(pa.string(), pa.int64())
DAY = datetime.datetime(2024, 2, 29)


def column(value, type_):
    return pa.table({"c": pa.array([value], type_)})


@every_kind
def test_modes(tmp_path, pylance, kind):
    rows = [
        {"id": i, "name": f"n{i}", "point": {"x": i, "y": None}, "tags": [i]} for i in range(25)
    ]
    table = wimble.write_dataset(rows[:20], tmp_path, max_rows_per_file=8, **KINDS[kind])
    assert [fragment.count_rows() for fragment in table.get_fragments()] == [8, 8, 4]
    with pytest.raises(OSError, match="already exists"):
        wimble.write_dataset(rows, tmp_path)
    table.insert(rows[20:])
    assert table.version == 2
    expect(pylance, tmp_path, rows)

    table = wimble.write_dataset({"other": [1.5]}, tmp_path, mode="overwrite")
    expect(pylance, tmp_path, [{"other": 1.5}])
    assert len({path.suffix for path in tmp_path.glob("data/*")}) == 1
    if kind != "vortex":
        assert table.data_storage_version == kind
        assert table.get_fragments()[0].metadata.files[0].file_minor_version == int(kind[-1])


def test_the_schema_is_the_one_that_pylance_makes(tmp_path, pylance):
    key = {"lance-schema:unenforced-primary-key": "true"}
    columns = {
        pa.field("key", pa.int32(), False, key): [1],
        pa.field("view", pa.string_view()): ["a"],
        pa.field("ordered", pa.dictionary(pa.int8(), pa.string(), True)): ["a"],
        pa.field("vector", pa.list_(pa.field("element", pa.float32(), False), 2)): [[1, 2]],
        pa.field("list", pa.large_list(pa.field("element", POINT))): [[{"x": 1}]],
        pa.field("map", PAIRS): [[("a", 1)]],
        pa.field("uuid", pa.uuid()): [b"u" * 16],
        pa.field("json", pa.json_(pa.large_string())): ['{"b": 1, "a": [true]}'],
        pa.field("nothing", pa.null()): [None],
    }
    data = pa.table(list(columns.values()), schema=pa.schema(list(columns), {"made": "here"}))
    pylance.call(pylance_write, data, tmp_path / "theirs", {})
    theirs = pylance.call(pylance_call, tmp_path / "theirs", "to_table")
    for kind in "2.2", "vortex":
        table = wimble.write_dataset(data, tmp_path / kind, **KINDS[kind])
        assert table.schema.equals(theirs.schema, check_metadata=True)
        assert table.lance_schema == wimble.dataset(tmp_path / "theirs").lance_schema
        expect(pylance, tmp_path / kind, theirs.to_pylist())


@pytest.mark.parametrize(
    ("given", "stored", "value"),
    [
        (pa.decimal32(5, 2), pa.decimal128(5, 2), Decimal("1.25")),
        (pa.list_view(pa.int8()), pa.list_(pa.int8()), [1, None]),
        (pa.run_end_encoded(pa.int32(), pa.string()), pa.string(), "a"),
        (pa.list_(pa.string(), 2), pa.list_(pa.string()), ["a", None]),
    ],
    ids=str,
)
def test_types_that_lance_lacks_are_converted(tmp_path, pylance, given, stored, value):
    assert wimble.write_dataset(column(value, given), tmp_path).schema.types == [stored]
    expect(pylance, tmp_path, [{"c": value}])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a.b": [1]}, "cannot hold '.'"),
        ({"_rowid": [1]}, "reserved"),
        ({"": [1]}, "empty"),
        (pa.table([[1], [2]], names=["a", "a"]), "two fields are named 'a'"),
        (column(None, pa.month_day_nano_interval()), "cannot hold"),
        (pa.table({"a": [1]}).select([]), "at least one column"),
        (column("{", pa.json_()), "not valid JSON"),
        (column('{"a": 1, "a": 2}', pa.json_()), "twice"),
    ],
)
def test_unfit_tables_are_not_made(tmp_path, data, message):
    with pytest.raises(wimble.Error, match=message):
        wimble.write_dataset(data, tmp_path)
    assert not files_in(tmp_path)


LOSSLESS = [
    (pa.int8(), pa.int64(), -3, -3),
    (pa.uint32(), pa.int64(), 2**32 - 1, 2**32 - 1),
    (pa.int32(), pa.float64(), 2**31 - 1, 2.0**31 - 1),
    (pa.float32(), pa.float64(), 0.5, 0.5),
    (pa.int16(), pa.decimal128(7, 2), 300, Decimal(300)),
    (pa.decimal128(4, 1), pa.decimal128(6, 3), Decimal("1.5"), Decimal("1.5")),
    (pa.timestamp("s"), pa.timestamp("us"), DAY, DAY),
    (pa.large_string(), pa.string(), "a", "a"),
    (pa.string_view(), pa.large_string(), "a", "a"),
    (pa.dictionary(pa.int8(), pa.string()), pa.string(), "a", "a"),
    (pa.string(), pa.dictionary(pa.int8(), pa.string()), "a", "a"),
    (pa.null(), POINT, None, None),
    (pa.large_list(pa.int8()), pa.list_(pa.int64()), [1, None], [1, None]),
    (pa.list_(pa.float32()), pa.list_(pa.float64(), 2), [1, 2], [1.0, 2.0]),
    (pa.struct({"y": pa.large_string(), "x": pa.int8()}), POINT, {"x": 1}, {"x": 1, "y": None}),
    (
        pa.list_(pa.struct({"y": pa.string()})),
        pa.list_(POINT),
        [{"y": "a"}],
        [{"x": None, "y": "a"}],
    ),
    (pa.map_(pa.string(), pa.int8()), PAIRS, [("a", 1)], [("a", 1)]),
    (pa.string(), pa.json_(), '{"b": 1, "a": 2}', '{"a":2,"b":1}'),
]


@both_formats
def test_appends_accept_what_loses_nothing(tmp_path, pylance, kind):
    schema = pa.schema({f"c{i}": case[1] for i, case in enumerate(LOSSLESS)} | {"absent": POINT})
    table = wimble.write_dataset([], tmp_path, schema, **KINDS[kind])
    given = {f"c{i}": pa.array([None, case[2], None], case[0]) for i, case in enumerate(LOSSLESS)}
    table.insert(pa.table(dict(reversed(given.items()))).slice(1))
    row = {f"c{i}": case[3] for i, case in enumerate(LOSSLESS)} | {"absent": None}
    expect(pylance, tmp_path, [row, dict.fromkeys(row)])
    assert table.schema == schema


@pytest.mark.parametrize(
    ("given", "stored", "value"),
    [
        (pa.int64(), pa.int32(), 1),
        (pa.int8(), pa.uint64(), 1),
        (pa.int64(), pa.float64(), 1),
        (pa.float64(), pa.float32(), 1),
        (pa.float32(), pa.int64(), 1),
        (pa.int64(), pa.timestamp("s"), 1),
        (pa.date32(), pa.int32(), 1),
        (pa.bool_(), pa.int8(), True),
        (pa.timestamp("ns"), pa.timestamp("s"), 0),
        (pa.timestamp("s"), pa.timestamp("ns"), 2**60),
        (pa.timestamp("s"), pa.timestamp("s", "UTC"), 0),
        (pa.decimal128(5, 1), pa.decimal128(5, 2), 1),
        (pa.binary(), pa.string(), b"a"),
        (pa.string(), pa.int64(), "1"),
        (pa.list_(pa.int8()), pa.list_(pa.int8(), 2), [1]),
        (pa.list_(pa.int8(), 3), pa.list_(pa.int8(), 2), [1, 2, 3]),
        (pa.list_(pa.int8()), pa.list_(pa.field("item", pa.int8(), False)), [None]),
        (pa.struct({"x": pa.int64(), "z": pa.string()}), POINT, {"x": 1}),
        (pa.binary(), pa.json_(), b"1"),
    ],
    ids=str,
)
def test_appends_refuse_the_rest(tmp_path, given, stored, value):
    table = wimble.write_dataset([], tmp_path, pa.schema({"c": stored}))
    before = files_in(tmp_path)
    with pytest.raises(OSError, match="column 'c'") as raised:
        table.insert(column(value, given))
    assert isinstance(raised.value, wimble.InvalidArgumentError)
    assert files_in(tmp_path) == before


@both_formats
def test_a_failed_append_leaves_nothing(tmp_path, kind):
    schema = pa.schema([pa.field("id", pa.int64(), False), ("note", pa.string())])
    table = wimble.write_dataset(
        [{"id": 1}, {"id": 2, "note": "late"}], tmp_path, schema, **KINDS[kind]
    )
    before = files_in(tmp_path)

    def failing():
        yield pa.record_batch({"id": range(10)})
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        table.insert(failing(), max_rows_per_file=3)
    for data, message in [
        ({"id": [3, 4, None]}, "not nullable"),
        ({"id": pa.nulls(1)}, "not nullable"),
        ({"note": ["a"]}, "lacks the column 'id'"),
        ({"id": [3], "extra": [1]}, "'extra', which the table lacks"),
    ]:
        with pytest.raises(OSError, match=message):
            table.insert(data, max_rows_per_file=2)
    with pytest.raises(wimble.InvalidArgumentError, match="cannot take"):
        table.insert({"id": [3]}, data_format="lance" if kind == "vortex" else "vortex")
    assert files_in(tmp_path) == before
    assert table.to_table().to_pylist() == [{"id": 1, "note": None}, {"id": 2, "note": "late"}]


def test_more_values_than_a_dictionary_numbers(tmp_path):
    narrow = pa.dictionary(pa.int8(), pa.string())
    table = wimble.write_dataset([], tmp_path, pa.schema({"c": narrow}))
    words = [f"w{i}" for i in range(1000)]
    table.insert({"c": words})
    assert table.to_table()["c"].to_pylist() == words


@pytest.mark.parametrize("rival", [{"a": [0], "b": ["x"]}, {"b": ["x"], "a": [0], "c": [None]}])
def test_two_appends_to_no_table_both_land(tmp_path, pylance, rival):
    def rows():
        yield pa.record_batch({"a": [1], "b": ["y"]})
        wimble.write_dataset(rival, tmp_path, mode="append", enable_stable_row_ids=True)
        yield pa.record_batch({"a": [2], "b": ["z"]})

    assert wimble.write_dataset(rows(), tmp_path, mode="append").version == 2
    expected = [{"a": i, "b": b, "_rowid": i} for i, b in enumerate("xyz")]
    expect(pylance, tmp_path, expected, columns=["a", "b"], with_row_id=True)
    assert len(list(tmp_path.glob("data/*"))) == 2


def test_json_is_stored_as_pylance_stores_it(tmp_path, pylance):
    numbers = [0, -1, 127, 128, -128, -129, 255, 256, 2**32, -(2**63), 2**64 - 1, 10**30]
    numbers += [0.1, -0.0, 100.0, 1e-5, 1e-6, 1.5e-10, 1e15, 1e16, 1e300]
    values = [None, True, 'é"\\\n\x01', [], {}, numbers, {"b": {"é": [[]], "z": 1, "": 2}, "a": 1}]
    data = pa.table({"j": pa.array([*map(json.dumps, values + numbers), None], pa.json_())})
    pylance.call(pylance_write, data, tmp_path / "theirs", {})
    wimble.write_dataset(data, tmp_path / "ours")
    rows = pylance.call(pylance_call, tmp_path / "theirs", "to_table").to_pylist()
    stored = []
    for name in "theirs", "ours":
        expect(pylance, tmp_path / name, rows)
        stored.append(
            wimble.open_file(next((tmp_path / name).glob("data/*"))).to_table().to_pylist()
        )
    assert stored[0] == stored[1]


def test_files_keep_to_max_bytes(tmp_path):
    import numpy as np

    data = pa.table({"noise": np.random.default_rng(0).integers(0, 2**63, 200_000)})
    table = wimble.write_dataset(data, tmp_path, max_bytes_per_file=200_000)
    sizes = [fragment.metadata.files[0].file_size_bytes for fragment in table.get_fragments()]
    assert all(150_000 < size < 220_000 for size in sizes[:-1])
    assert table.to_table() == data


def test_vortex_data_opens_each_file(tmp_path, vortex_data):
    rows = [{"id": i, "point": {"x": i, "y": "a"}} for i in range(5)]
    table = wimble.write_dataset(rows, tmp_path, data_format="vortex", max_rows_per_file=3)
    paths = [tmp_path / "data" / each.metadata.files[0].path for each in table.get_fragments()]
    assert [row for path in paths for row in vortex_data.read(path).to_pylist()] == rows


def test_options_of_a_new_table(tmp_path, pylance):
    table = wimble.write_dataset(
        {"a": [1]},
        tmp_path,
        enable_v2_manifest_paths=False,
        auto_cleanup_options={"interval": 5, "older_than_seconds": 60},
        commit_message="first",
        transaction_properties={"job": "7"},
    )
    assert (tmp_path / "_versions" / "1.manifest").exists()
    assert pylance.call(pylance_call, tmp_path, "config")["lance.auto_cleanup.interval"] == "5"
    properties = table.read_transaction(1).transaction_properties
    assert properties == {"job": "7", "__lance_commit_message": "first"}
    with pytest.raises(wimble.UnsupportedError):
        table.insert({"a": [2]}, target_bases=["other"])
    with pytest.raises(ValueError, match="mode must be"):
        table.insert({"a": [2]}, mode="upsert")


def test_progress(tmp_path):
    class Recorder(FragmentWriteProgress):
        def begin(self, fragment, **kwargs):
            events.append(len(fragment.files))

        def complete(self, fragment, **kwargs):
            events.append(fragment.physical_rows)

    events = []
    table = wimble.write_dataset(
        {"a": range(5)}, tmp_path / "t", max_rows_per_file=3, progress=Recorder()
    )
    assert events == [0, 3, 0, 2]
    table.insert({"a": [5]}, progress=FileSystemFragmentWriteProgress(tmp_path / "progress"))
    assert [path.name for path in files_in(tmp_path / "progress")] == ["fragment_0.json"]


@both_formats
def test_fragments_are_written_apart_and_committed_together(tmp_path, pylance, kind):
    write_fragments, operations = wimble.fragment.write_fragments, wimble.LanceOperation
    first = write_fragments({"a": [0, 1, 2]}, tmp_path, max_rows_per_file=2, **KINDS[kind])
    first.append(wimble.LanceFragment.create(tmp_path, {"a": [3]}, **KINDS[kind]))
    overwrite = operations.Overwrite(
        pa.schema({"a": pa.int64()}), pickle.loads(pickle.dumps(first))
    )
    table = wimble.LanceDataset.commit(tmp_path, overwrite)
    transaction = write_fragments({"a": pa.array([4], pa.int8())}, table, return_transaction=True)
    wimble.LanceDataset.commit(tmp_path, transaction)
    expect(pylance, tmp_path, [{"a": i} for i in range(5)])


def test_vec_to_table():
    table = vec_to_table({"a": [1, 2], "b": [3, 4]})
    assert table.schema == pa.schema({"id": pa.string(), "vector": pa.list_(pa.float32(), 2)})
    assert vec_to_table([[1, 2], [3, 4]], "v")["v"].to_pylist() == table["vector"].to_pylist()
    with pytest.raises(ValueError, match="one length"):
        vec_to_table([[1, 2], [3]])


def picked_by_pylance(path):
    import lance

    table = lance.dataset(path)
    return [
        (table.to_table({"x": f"{name}.x"})["x"].to_pylist(), table.count_rows(f"{name}.x IS NULL"))
        for name in table.schema.names
    ]


@pytest.mark.parametrize("version", ["2.1", "2.2"])
def test_a_field_of_a_null_struct_is_null_to_pylance(tmp_path, pylance, version):
    values = [1.5, True, "short", "long" * 99, [1], {"y": 1}]
    columns = {f"c{i}": [{"x": x}, None, {"x": x}] for i, x in enumerate(values)}
    wimble.write_dataset(pa.table(columns), tmp_path, data_storage_version=version)
    assert pylance.call(picked_by_pylance, tmp_path) == [([x, None, x], 1) for x in values]
