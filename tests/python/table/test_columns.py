"""Adding, altering and dropping columns."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from changing import KINDS, both_formats, every_kind, expect, files_in

import wimble

LIVE = [1, 2, 4, 5, 8]


def gappy(path, kind="2.2"):
    """Three fragments, with deleted rows at their starts and ends."""
    rows = [{"id": i, "point": {"x": i}, "items": [{"a": i}] * (i % 3)} for i in range(10)]
    table = wimble.write_dataset(rows, path, max_rows_per_file=4, **KINDS[kind])
    table.delete(pc.invert(pc.field("id").isin(LIVE)))
    return table, [rows[i] for i in LIVE]


def squares(batch):
    return pa.record_batch({"square": pc.multiply(batch["id"], batch["id"])})


@every_kind
def test_every_source_of_values(tmp_path, pylance, kind):
    table, rows = gappy(tmp_path, kind)
    table.add_columns({"double": "id * 2", "word": "'w'"})
    table.add_columns(squares, read_columns=["id"], batch_size=2)
    required = pa.schema([pa.field("given", pa.struct({"n": pa.int8()}), False)])
    table.add_columns(pa.table([[{"n": i} for i in LIVE]], required).to_reader(max_chunksize=3))
    table.add_columns([pa.field("empty", pa.list_(pa.string()))])
    table.merge(
        {"key": pa.array([8, None, 2, 77, None], pa.int8()), "joined": list("abcde")}, "id", "key"
    )
    for row in rows:
        i = row["id"]
        row |= {"double": 2 * i, "word": "w", "square": i * i, "given": {"n": i}, "empty": None}
        row["joined"] = {8: "a", 2: "c"}.get(i)
    expect(pylance, tmp_path, rows)
    expect(pylance, tmp_path, rows[2:], filter="square > 4")


@both_formats
def test_a_large_fragment_with_deletions(tmp_path, pylance, kind):
    table = wimble.write_dataset({"id": range(400_000)}, tmp_path, **KINDS[kind])
    table.delete("id % 7 = 0 OR id BETWEEN 50000 AND 140000 OR id > 330000")
    table.add_columns({"next": "id + 1", "text": "cast(id AS string)"})
    assert table.count_rows("next = id + 1 AND cast(text AS int) = id") == table.count_rows()
    expect(
        pylance,
        tmp_path,
        [{"id": 140_001, "next": 140_002, "text": "140001"}],
        filter="id = 140001",
    )


@every_kind
def test_nested_fields(tmp_path, pylance, kind):
    table, rows = gappy(tmp_path, kind)
    table.add_columns(pa.field("point", pa.struct({"none": pa.string()})))
    values = [{"point": {"y": -i}, "items": [{"b": str(i)}] * (i % 3)} for i in LIVE]
    table.add_columns(pa.Table.from_pylist(values))
    table.alter_columns(
        {"path": "point.x", "name": "across", "data_type": pa.int8()},
        {"path": "items.item.b", "name": "c"},
        {"path": "point", "name": "place"},
    )
    table.drop_columns(["items.item.a"])
    table.insert([{"id": 10, "place": {"y": 3}, "items": [{"c": "new"}]}])
    rows = [
        {"id": i, "place": {"across": i, "none": None, "y": -i}, "items": [{"c": str(i)}] * (i % 3)}
        for i in LIVE
    ]
    rows.append(
        {"id": 10, "place": {"across": None, "none": None, "y": 3}, "items": [{"c": "new"}]}
    )
    expect(pylance, tmp_path, rows)
    table.drop_columns(["items.item.c"])
    assert table.schema.names == ["id", "place"]


@both_formats
def test_a_dropped_column_does_not_come_back(tmp_path, pylance, kind):
    table = wimble.write_dataset({"a": [1], "b": [2]}, tmp_path, **KINDS[kind])
    table.drop_columns(["b"])
    table.add_columns(pa.field("b", pa.int64()))
    expect(pylance, tmp_path, [{"a": 1, "b": None}])


@both_formats
def test_casts_and_nullability(tmp_path, pylance, kind):
    data = {"n": [1, None, 300], "v": [[0.5, 1], None, [2, 3]], "s": ["a", "b", "a"]}
    table = wimble.write_dataset(data, tmp_path, **KINDS[kind])
    with pytest.raises(OSError, match="holds nulls"):
        table.alter_columns({"path": "n", "nullable": False})
    with pytest.raises(OSError, match="300"):
        table.alter_columns({"path": "n", "data_type": pa.int8()})
    table.delete("n IS NULL")
    table.optimize.compact_files()
    types = [pa.int16(), pa.list_(pa.float32(), 2), pa.dictionary(pa.int8(), pa.large_string())]
    table.alter_columns({"path": "n", "nullable": False})
    expect(pylance, tmp_path, [{"n": 1}, {"n": 300}], columns=["n"])
    table.alter_columns(*({"path": n, "data_type": t} for n, t in zip(data, types, strict=True)))
    assert table.schema.types == types
    assert not table.schema.field("n").nullable
    expect(
        pylance, tmp_path, [{"n": 1, "v": [0.5, 1], "s": "a"}, {"n": 300, "v": [2, 3], "s": "a"}]
    )


def fails_late(batch):
    if 8 in batch["id"].to_pylist():
        raise wimble.InvalidArgumentError("the function failed")
    return squares(batch)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.add_columns({"id": "1"}), "already has the column 'id'"),
        (lambda t: t.add_columns({"a.b": "1"}), "cannot hold '.'"),
        (lambda t: t.add_columns({"x": "nope"}), "nope"),
        (lambda t: t.add_columns({"x": "1 / (id - 8)"}), "zero"),
        (lambda t: t.add_columns(pa.table({"x": range(4)})), "fewer rows"),
        (lambda t: t.add_columns(pa.table({"x": range(6)})), "more rows"),
        (lambda t: t.add_columns(pa.table({"items": [[{"b": 1}]] * 5})), "as long as"),
        (lambda t: t.add_columns(pa.field("point", pa.struct({"x": pa.int8()}))), "'point.x'"),
        (lambda t: t.add_columns(pa.field("x", pa.int8(), False)), "must be nullable"),
        (lambda t: t.add_columns(fails_late, batch_size=1), "the function failed"),
        (lambda t: t.add_columns(lambda batch: pa.record_batch({"x": range(9)})), "9 rows"),
        (lambda t: t.merge({"id": [1, 1], "x": [2, 3]}, "id"), "more than once"),
        (lambda t: t.merge({"id": ["1"], "x": [2]}, "id"), "cannot be joined"),
        (lambda t: t.merge({"id": [1], "point": [2]}, "id"), "already has"),
        (lambda t: t.alter_columns({"path": "id", "name": "point"}), "two fields"),
        (lambda t: t.alter_columns({"path": "id", "data_type": pa.string()}), "cannot cast"),
        (lambda t: t.alter_columns({"path": "id"}), "needs"),
        (lambda t: t.drop_columns(["nope"]), "no column 'nope'"),
        (lambda t: t.drop_columns(["id", "point.x", "items"]), "at least one"),
    ],
)
def test_a_bad_change_leaves_nothing(tmp_path, change, message):
    table, _ = gappy(tmp_path)
    before = files_in(tmp_path)
    with pytest.raises(wimble.InvalidArgumentError, match=message):
        change(table)
    assert files_in(tmp_path) == before


def test_a_checkpoint_resumes(tmp_path):
    table, _ = gappy(tmp_path / "t")
    checkpoint, seen = tmp_path / "checkpoint", []

    @wimble.batch_udf(checkpoint_file=checkpoint)
    def flaky(batch):
        seen.append(batch["id"].to_pylist())
        if len(seen) == 2:
            raise ZeroDivisionError
        return squares(batch).to_pandas()

    with pytest.raises(ZeroDivisionError):
        table.add_columns(flaky, ["id"], batch_size=2)
    with pytest.raises(wimble.InvalidArgumentError, match="batch size"):
        table.add_columns(flaky, ["id"], batch_size=3)
    table.add_columns(flaky, ["id"], batch_size=2)
    assert seen == [[1, 2], [4, 5], [4, 5], [8]]
    assert table.to_table()["square"].to_pylist() == [i * i for i in LIVE]
    assert not checkpoint.exists()


def test_a_table_without_rows_gains_columns(tmp_path):
    table = wimble.write_dataset([], tmp_path, pa.schema({"id": pa.int32()}))
    table.add_columns(squares)
    assert table.schema == pa.schema({"id": pa.int32(), "square": pa.int32()})


@both_formats
def test_fragments_change_apart(tmp_path, pylance, kind):
    table, rows = gappy(tmp_path, kind)
    operations, commit = wimble.LanceOperation, wimble.LanceDataset.commit
    first, second, third = table.get_fragments()
    pieces = [
        first.merge_columns(squares, ["id"]),
        second.merge_columns({"square": "id * id"}),
        third.merge({"id": [8], "square": [64]}, "id"),
    ]
    merge = operations.Merge([fragment for fragment, _ in pieces], pieces[0][1])
    table = commit(tmp_path, merge, read_version=table.version)

    fragment, fields = table.get_fragment(1).update_columns({"id": [5, 8], "square": [0, 0]}, "id")
    update = operations.Update(updated_fragments=[fragment], fields_modified=fields)
    commit(tmp_path, update, read_version=table.version)
    expect(pylance, tmp_path, [row | {"square": row["id"] ** 2 * (row["id"] != 5)} for row in rows])


def test_a_null_in_a_deleted_row_keeps_its_field_nullable(tmp_path):
    table = wimble.write_dataset({"id": [0, 1], "s": [{"x": 1}, {"x": None}]}, tmp_path)
    table.delete("id = 1")
    with pytest.raises(wimble.InvalidArgumentError, match="until compaction"):
        table.alter_columns({"path": "s.x", "nullable": False})
    table.optimize.compact_files(materialize_deletions_threshold=0)
    table.alter_columns({"path": "s.x", "nullable": False})
    assert not table.schema.field("s").type.field("x").nullable
