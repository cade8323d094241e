"""Deleting and updating rows."""

import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from changing import KINDS, both_formats, every_kind, expect, files_in, pylance_call

import wimble

LINEAGE = ["id", "_rowid", "_row_created_at_version", "_row_last_updated_at_version"]


def numbers(path, kind, **options):
    data = {"id": range(12), "name": [f"n{i}" for i in range(12)]}
    return wimble.write_dataset(data, path, max_rows_per_file=4, **KINDS[kind], **options)


@every_kind
def test_delete(tmp_path, pylance, kind):
    table = numbers(tmp_path, kind)
    assert table.delete("id % 3 = 0") == {"num_deleted_rows": 4}
    assert table.delete((pc.field("id") > 2) & (pc.field("id") < 9)) == {"num_deleted_rows": 4}
    assert table.delete("id > 100") == {"num_deleted_rows": 0}
    assert [fragment.fragment_id for fragment in table.get_fragments()] == [0, 2]
    expect(pylance, tmp_path, [{"id": i} for i in (1, 2, 10, 11)], columns=["id"])
    table.truncate_table()
    expect(pylance, tmp_path, [])
    assert table.schema.names == ["id", "name"]


@every_kind
def test_an_update_keeps_ids_and_lineage(tmp_path, pylance, kind):
    table = numbers(tmp_path, kind, enable_stable_row_ids=True)
    table.insert({"id": [12]})
    assert table.update({"id": "id + 100"}, "id IN (1, 4, 5, 6, 7, 12)") == {"num_rows_updated": 6}
    table.update({"id": "id + 100", "name": "cast(id AS string)"}, "id IN (11, 101)")
    assert table.update({"id": "0"}, "false") == {"num_rows_updated": 0}
    assert table.version == 4

    rows = [(i, i, 1, 1) for i in (0, 2, 3, 8, 9, 10)] + [(100 + i, i, 1, 3) for i in range(4, 8)]
    rows += [(112, 12, 2, 3), (111, 11, 1, 4), (201, 1, 1, 4)]
    expect(
        pylance, tmp_path, [dict(zip(LINEAGE, row, strict=True)) for row in rows], columns=LINEAGE
    )
    assert table._take_rows([1, 12])["name"].to_pylist() == ["101", None]


CASTS = [
    (pa.int32(), "1.7", 1),
    (pa.int32(), "'12'", 12),
    (pa.float32(), "2", 2.0),
    (pa.string(), "12", "12"),
    (pa.binary(), "'ab'", b"ab"),
    (pa.bool_(), "1 < 2", True),
    (pa.date32(), "'2020-01-02'", datetime.date(2020, 1, 2)),
    (pa.decimal128(30, 2), "12345678901234567890.25", Decimal("12345678901234567890.25")),
    (pa.dictionary(pa.int8(), pa.string()), "'z'", "z"),
    (pa.list_(pa.float32(), 2), "[3, 4.5]", [3.0, 4.5]),
    (pa.list_(pa.string()), "['a', 'b']", ["a", "b"]),
    (pa.struct({"x": pa.int8()}), "NULL", None),
    (pa.json_(), "'{\"a\": 1}'", '{"a":1}'),
]


@both_formats
def test_values_are_cast_to_their_columns(tmp_path, pylance, kind):
    schema = pa.schema({f"c{i}": case[0] for i, case in enumerate(CASTS)} | {"id": pa.int64()})
    table = wimble.write_dataset([], tmp_path, schema, **KINDS[kind])
    table.insert({"id": [0, 1]})
    table.update({f"c{i}": case[1] for i, case in enumerate(CASTS)}, "id = 1")
    table.update({"id": f"id + json_get_int(c{len(CASTS) - 1}, 'a')"}, "id = 1")
    row = {f"c{i}": case[2] for i, case in enumerate(CASTS)}
    expect(pylance, tmp_path, [dict.fromkeys(row) | {"id": 0}, row | {"id": 2}])


@pytest.mark.parametrize(
    "updates",
    [{}, {"idd": "1"}, {"id": "1 +"}, {"id": "name"}, {"id": "1 / (id - 11)"}, {"id": "[1]"}],
    ids=str,
)
def test_a_bad_update_leaves_nothing(tmp_path, updates):
    table = numbers(tmp_path, "2.2")
    before = files_in(tmp_path)
    with pytest.raises(wimble.InvalidArgumentError):
        table.update(updates)
    with pytest.raises(OSError, match="nope"):
        table.delete("nope = 1")
    assert files_in(tmp_path) == before


def test_a_stale_handle_starts_again(tmp_path, pylance):
    table = numbers(tmp_path, "2.2")
    pylance.call(pylance_call, tmp_path, "update", {"id": "id + 100"}, "id = 1")
    with pytest.raises(wimble.ConflictError):
        table.update({"id": "-id"}, "name = 'n1'", conflict_retries=0)
    table.update({"id": "-id"}, "name = 'n1'")
    expect(pylance, tmp_path, [{"id": -101, "name": "n1"}], filter="name = 'n1'")
    assert len(list(tmp_path.glob("data/*"))) == 5


def test_an_update_streams(tmp_path, configure):
    text = pa.array([f"{i:0500}" for i in range(2000)])
    batches = (pa.record_batch({"id": [i] * 2000, "text": text}) for i in range(100))
    table = wimble.write_dataset(batches, tmp_path)
    configure(memory_limit=96 << 20)
    assert table.update({"id": "id + 1"}) == {"num_rows_updated": 200_000}
    assert table.count_rows("id = 100") == 2000


def test_deleting_from_one_fragment(tmp_path, pylance):
    table = numbers(tmp_path, "2.2")
    first, second, third = table.get_fragments()
    assert second.delete("id >= 4") is None
    changed = [first.delete("id > 0"), third.delete_rows([3, 0])]
    wimble.LanceDataset.commit(
        tmp_path, wimble.LanceOperation.Delete(changed, [1], "some"), read_version=1
    )
    expect(pylance, tmp_path, [{"id": i} for i in (0, 9, 10)], columns=["id"])
