"""Blobs of both kinds, written, read and moved by both libraries."""

import io
import random
from datetime import timedelta

import pyarrow as pa
import pytest
from changing import KINDS, both_formats, every_kind, expect, files_in, pylance_call

import wimble

SIZES = [3, None, 0, 100, 101, 5000, 9000, 9001, 7]
VALUES = [None if size is None else random.Random(size).randbytes(size) for size in SIZES]
THRESHOLDS = {
    "inline_size_threshold": 100,
    "dedicated_size_threshold": 9000,
    "pack_file_size_threshold": 10_000,
}
OLD = pa.field("blob", pa.large_binary(), metadata={"lance-encoding:blob": "true"})


def blob_rows(library, kind):
    if kind in ("2.0", "2.1"):
        field, blobs = OLD, VALUES
    else:
        field, blobs = library.blob_field("blob", **THRESHOLDS), library.blob_array(VALUES)
    return pa.table([range(len(VALUES)), blobs], pa.schema([("id", pa.int64()), field]))


def pylance_makes(path, kind):
    import lance

    lance.write_dataset(blob_rows(lance, kind), path, max_rows_per_file=5, **KINDS[kind])


def blobs_by_id(dataset):
    ids = dataset.to_table(columns=["id"])["id"].to_pylist()
    files = dataset.take_blobs("blob", indices=list(range(len(ids))))
    return {i: None if file is None else file.read() for i, file in zip(ids, files, strict=True)}


def pylance_blobs(path):
    import lance

    return blobs_by_id(lance.dataset(path))


def pylance_compacts(path):
    import lance

    lance.dataset(path).optimize.compact_files()
    lance.dataset(path).cleanup_old_versions(timedelta(0), delete_unverified=True)


def expect_blobs(pylance, path, blobs):
    table = wimble.dataset(path)
    assert blobs_by_id(table) == blobs
    rows = table.to_table(columns=["id", "blob"], blob_handling="all_binary").to_pylist()
    assert {row["id"]: row["blob"] for row in rows} == blobs
    if not any(path.glob("data/*.vortex")):
        assert pylance.call(pylance_blobs, path) == blobs


@every_kind
@pytest.mark.parametrize("maker", ["wimble", "pylance"])
def test_blobs_survive_every_change(tmp_path, pylance, kind, maker):
    if maker == "wimble" or kind == "vortex":
        wimble.write_dataset(blob_rows(wimble, kind), tmp_path, max_rows_per_file=5, **KINDS[kind])
    else:
        pylance.call(pylance_makes, tmp_path, kind)
    blobs = dict(enumerate(VALUES))
    expect_blobs(pylance, tmp_path, blobs)

    table = wimble.dataset(tmp_path)
    table.add_columns({"n": "id"})
    table.update({"n": "n + 1"}, "id > 0 AND id < 8")
    table.update({"blob": "X'6162'"}, "id = 8")
    upsert = table.merge_insert("id").when_matched_update_all().when_not_matched_insert_all()
    upsert.execute(pa.table({"id": [7, 3], "n": [0, 0]}))
    upsert.execute(pa.table({"id": [0, 9], "blob": [b"zero", b"nine" * 5000], "n": [0, 0]}))
    blobs |= {0: b"zero", 8: b"ab", 9: b"nine" * 5000}
    expect_blobs(pylance, tmp_path, blobs)

    if maker == "wimble" and kind != "vortex":
        pylance.call(pylance_compacts, tmp_path)
    else:
        table.optimize.compact_files()
        table.cleanup_old_versions(timedelta(0), delete_unverified=True)
    expect_blobs(pylance, tmp_path, blobs)
    assert len({path.name.split(".")[0] for path in tmp_path.glob("data/*")}) == 1


def test_blobs_are_placed_as_pylance_places_them(tmp_path, pylance):
    def places(path):
        found = pylance.call(pylance_call, path, "to_table")["blob"].to_pylist()
        return [blob and (blob["kind"], blob["size"], blob["blob_id"]) for blob in found]

    pylance.call(pylance_makes, tmp_path / "theirs", "2.2")
    table = wimble.write_dataset(blob_rows(wimble, "2.2"), tmp_path / "ours", max_rows_per_file=5)
    assert places(tmp_path / "ours") == places(tmp_path / "theirs")
    assert table.lance_schema == wimble.dataset(tmp_path / "theirs").lance_schema
    assert table.schema == blob_rows(wimble, "2.2").schema


@both_formats
def test_a_blob_is_a_file(tmp_path, kind):
    table = wimble.write_dataset(blob_rows(wimble, kind), tmp_path, **KINDS[kind])
    for buffer_size in 0, 64:
        (file,) = table.take_blobs("blob", ids=pa.array([6]), buffer_size=buffer_size)
        model, rng = io.BytesIO(VALUES[6]), random.Random(1)
        for _ in range(200):
            place = rng.choice([(0, 1), (0, 1), (rng.randrange(9100), 0), (-rng.randrange(90), 2)])
            assert file.seek(*place) == model.seek(*place)
            size = rng.choice([0, 1, 30, 64, 100, -1])
            assert file.read(size) == model.read(size)
    assert file.read_ranges([(4090, 10), (0, 0)]) == [VALUES[6][4090:4100], b""]
    with pytest.raises(ValueError, match="outside"):
        file.read_range(8999, 2)
    file.close()
    with pytest.raises(ValueError, match="closed"):
        file.read()

    assert table.read_blobs("blob", addresses=[7, 1, 7]) == [(i, VALUES[i]) for i in (7, 1, 7)]
    parts = table.read_blob_ranges("blob", [(5, 1, 2), (1, 0, 9)], selector="indices")
    assert parts == [(0, 5, VALUES[5][1:3]), (1, 1, None)]
    for column, rows in ("id", {"ids": [0]}), ("blob", {}), ("blob", {"ids": [99]}):
        with pytest.raises(wimble.InvalidArgumentError):
            table.take_blobs(column, **rows)


@both_formats
def test_nested_blobs(tmp_path, pylance, kind):
    blobs = wimble.blob_array([b"a", None, b"b" * 70_000])
    holder = pa.StructArray.from_arrays([blobs], ["blob"], mask=pa.array([True, False, False]))
    lists = pa.ListArray.from_arrays([0, 0, 2, 3], blobs)
    table = wimble.write_dataset(
        {"id": [0, 1, 2], "in": holder, "many": lists}, tmp_path, **KINDS[kind]
    )
    table.update({"id": "id + 10"}, "id > 0")
    table.delete("id = 11")
    table.add_columns(pa.table({"in": [None, {"n": 2}]}))
    rows = [
        {"id": 0, "in": None, "many": []},
        {"id": 12, "in": {"blob": b"b" * 70_000, "n": 2}, "many": [b"b" * 70_000]},
    ]
    expect(pylance, tmp_path, rows, blob_handling="all_binary")
    assert [data for _, data in table.read_blobs("in.blob", indices=[0, 1])] == [
        None,
        b"b" * 70_000,
    ]


def test_external_blobs(tmp_path, pylance):
    outside = tmp_path / "outside" / "digits"
    outside.parent.mkdir()
    outside.write_bytes(b"0123456789")
    values = [outside.as_uri(), wimble.Blob.from_uri(outside.as_uri(), 2, 3)]
    data = pa.table({"id": [0, 1], "blob": wimble.blob_array(values)})
    with pytest.raises(OSError, match="outside the table's bases"):
        wimble.write_dataset(data, tmp_path / "refused")
    assert not files_in(tmp_path / "refused")
    empty = wimble.write_dataset(data.slice(0, 0), tmp_path / "empty")
    for defaults in {}, {"external_blob_mode": "reference"}:
        with pytest.raises(OSError, match="outside the table's bases"):
            empty.insert(data, **defaults)

    options = {
        "anywhere": {"allow_external_blob_outside_bases": True},
        "base": {"initial_bases": [wimble.DatasetBasePath(str(outside.parent), "outside")]},
        "ingest": {"external_blob_mode": "ingest"},
    }
    for name, option in options.items():
        wimble.write_dataset(data, tmp_path / name, **option).update({"id": "id"})
    outside.write_bytes(b"abcdefghij")
    for name in options:
        digits = b"0123456789" if name == "ingest" else b"abcdefghij"
        expect_blobs(pylance, tmp_path / name, {0: digits, 1: digits[2:5]})


@every_kind
def test_a_table_is_copied_with_its_blobs(tmp_path, pylance, kind):
    table = wimble.write_dataset(blob_rows(wimble, kind), tmp_path / "first", **KINDS[kind])
    assert wimble.write_dataset(table, tmp_path / "copy", **KINDS[kind]).schema == table.schema
    expect_blobs(pylance, tmp_path / "copy", dict(enumerate(VALUES)))
    with pytest.raises(OSError, match="descriptors"):
        table.insert(table.to_table())


@every_kind
def test_damage_to_a_payload_is_found(tmp_path, kind):
    wimble.write_dataset(blob_rows(wimble, kind), tmp_path, **KINDS[kind])
    for row in 3, 5, 7:
        (path,) = [file for file in files_in(tmp_path) if VALUES[row] in file.read_bytes()]
        whole = path.read_bytes()
        path.write_bytes(whole.replace(VALUES[row], VALUES[row][::-1]))
        with pytest.raises(wimble.CorruptError, match="checksum"):
            wimble.dataset(tmp_path).read_blobs("blob", indices=[row])
        path.write_bytes(whole)
