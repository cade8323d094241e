"""Versions, tags, branches, config, and what a manifest says and carries."""

import copy
import pickle
import shutil
import tarfile
from datetime import timedelta

import pyarrow as pa
import pytest
from changing import KINDS, both_formats, expect, files_in, pylance_call, pylance_write

import manifests
import wimble


def numbers(*values):
    return pa.table({"a": pa.array(values, pa.int64())})


def values(table):
    return table.to_table()["a"].to_pylist()


@pytest.fixture
def path(tmp_path):
    """Versions 1 to 3 hold [1], [1, 2] and [2]."""
    table = wimble.write_dataset(numbers(1), tmp_path / "t.lance")
    table.insert(numbers(2))
    table.delete("a = 1")
    return tmp_path / "t.lance"


def test_versions_are_described_as_pylance_describes_them(path, pylance):
    table = wimble.dataset(path)
    assert table.versions() == pylance.call(pylance_call, path, "versions")
    assert [each["version"] for each in table.versions(descending=True, limit=2)] == [3, 2]
    assert [values(wimble.dataset(path, version=n)) for n in (1, 2, 3)] == [[1], [1, 2], [2]]


def test_asof_finds_the_version_of_that_time(path):
    times = [each["timestamp"] for each in wimble.dataset(path).versions()]
    assert [wimble.dataset(path, asof=time).version for time in times] == [1, 2, 3]
    assert wimble.dataset(path, asof=times[1].astimezone().isoformat()).version == 2
    assert wimble.dataset(path, asof="9999-01-01").version == 3
    with pytest.raises(ValueError, match="earlier than the first version"):
        wimble.dataset(path, asof=times[0] - timedelta(seconds=1))


def test_restore_makes_a_version_and_reuses_no_fragment_id(path, pylance):
    old = wimble.dataset(path, version=1)
    old.restore()
    old.insert(numbers(5))
    assert (old.version, [each.fragment_id for each in old.get_fragments()]) == (5, [0, 2])
    expect(pylance, path, [{"a": 1}, {"a": 5}])


def test_what_is_missing_raises_what_pylance_raises(path):
    with pytest.raises(ValueError, match="no table was found"):
        wimble.dataset(path / "nothing")
    with pytest.raises(ValueError, match="version 9 was not found; the newest is 3"):
        wimble.dataset(path, version=9)
    with pytest.raises(OSError, match="tag 'x' does not exist"):
        wimble.dataset(path).checkout_version("x")


def _their_refs(path):
    import lance

    table = lance.dataset(path)
    table.tags.create("theirs", 2)
    table.checkout_version(("ours/b", None)).insert(numbers(8))
    lance.write_dataset(numbers(9), table.create_branch("other", "first"), mode="append")
    return table.tags.list(), table.branches.list(), values(table.checkout_version("on-branch"))


def test_both_libraries_share_tags_and_branches(path, pylance):
    table = wimble.dataset(path)
    table.tags.create("first", 3)
    table.tags.update("first", 1)
    table.tags.replace_metadata("first", {"why": "é"})
    branch = table.create_branch("ours/b", 2)
    branch.insert(numbers(7))
    branch.delete("a = 2")
    branch.tags.create("on-branch")
    assert pylance.call(_their_refs, path) == (table.tags.list(), table.branches.list(), [1, 7])
    assert values(table.checkout_version("theirs")) == [1, 2]
    assert values(table.checkout_version(("ours/b", None))) == [1, 7, 8]
    assert values(wimble.dataset(path / "tree" / "other")) == [1, 9]
    assert values(pickle.loads(pickle.dumps(branch))) == [1, 7]
    assert values(wimble.dataset(path)) == [2]


def test_deleting_a_branch_takes_its_files_and_no_others(path):
    table = wimble.dataset(path)
    table.create_branch("a/data").insert(numbers(3))
    before = files_in(path)
    branch = table.create_branch("a")
    branch.insert(numbers(4))
    branch.create_branch("child")
    with pytest.raises(OSError, match="branch 'child' uses it"):
        table.branches.delete("a")
    table.branches.delete("child")
    table.branches.delete("a")
    assert files_in(path) == before


@pytest.mark.parametrize("name", ["", "../up", "a b", ".a", "a.", "a..b", "a.lock", "/a", "a//b"])
def test_a_bad_name_makes_no_file(path, name):
    table, before = wimble.dataset(path), files_in(path.parent)
    for create in (table.tags.create, table.create_branch):
        with pytest.raises(wimble.InvalidArgumentError, match="is not a valid"):
            create(name)
    assert files_in(path.parent) == before


def test_a_tag_is_made_once_and_checked(path):
    table = wimble.dataset(path)
    table.tags.create("t", 3)
    with pytest.raises(ValueError, match="already exists"):
        table.tags.create("t", 1)
    file = path / "_refs" / "tags" / "t.json"
    file.write_text(file.read_text().replace('"version": 3', '"version": 1'))
    with pytest.raises(wimble.CorruptError, match="checksum"):
        wimble.dataset(path, "t")
    table.tags.delete("t")
    assert table.tags.list() == {}


def _their_metadata(path):
    import lance

    table = lance.dataset(path)
    return table.config(), table.metadata, table.schema


def test_config_and_metadata(tmp_path, pylance):
    table = wimble.write_dataset([{"s": {"x": 1}}], tmp_path)
    assert table.update_config({"a": "1", "b": "2"}) == {"a": "1", "b": "2"}
    assert table.update_config({"a": None}) == {"b": "2"}
    table.update_metadata({"old": ""})
    assert table.update_metadata({"new": "é"}, replace=True) == {"new": "é"}
    assert table.update_schema_metadata({"k": "v"}) == {"k": "v"}
    table.update_field_metadata({"s.x": {"unit": "m"}})
    config, metadata, schema = pylance.call(_their_metadata, tmp_path)
    assert (config, metadata, schema.metadata) == ({"b": "2"}, {"new": "é"}, {b"k": b"v"})
    assert schema.field("s").type.field("x").metadata == {b"unit": b"m"}
    assert table.schema.equals(schema, check_metadata=True)
    with pytest.raises(OSError, match="no field 'y'"):
        table.update_field_metadata({"y": {}})


def test_flags_follow_the_contents(tmp_path):
    table = wimble.write_dataset(numbers(1, 2), tmp_path, enable_stable_row_ids=True)
    table.delete("a = 1")
    table.update_config({"k": "v"})
    assert manifests.flags(tmp_path) == (0b11, 0b1011)
    table.delete("true")
    table.delete_config_keys(["k"])
    assert manifests.flags(tmp_path) == (0b10, 0b10)


@pytest.mark.parametrize("bit", [6, 9, 12, 13, 17, 20, 21, 22, 63])
def test_an_unknown_flag_keeps_readers_or_writers_out(path, bit):
    wimble.dataset(path).tags.create("t")
    stale, fields = wimble.dataset(path, 2), manifests.read(path)
    manifests.rewrite(path, [*fields, (manifests.WRITER_FLAGS, 1 << bit)])
    table, before = wimble.dataset(path), files_in(path)
    assert values(table) == [2]
    for change in (
        lambda: table.insert(numbers(3)),
        lambda: stale.update_config({"k": "v"}),
        lambda: stale.restore(),
        lambda: wimble.write_dataset(numbers(3), path, mode="overwrite"),
        lambda: table.cleanup_old_versions(timedelta(0)),
    ):
        with pytest.raises(wimble.UnsupportedError, match=f"flag {bit}"):
            change()
    assert files_in(path) == before
    manifests.rewrite(path, [*fields, (manifests.READER_FLAGS, 1 << bit)])
    with pytest.raises(wimble.UnsupportedError, match=f"flag {bit}"):
        wimble.dataset(path)


def test_unknown_fields_are_carried_forward(tmp_path):
    wimble.write_dataset(numbers(1, 2), tmp_path)
    extra = manifests.encode([(99, b"kept")])
    fields = [(n, value + extra if n in (1, 2) else value) for n, value in manifests.read(tmp_path)]
    manifests.rewrite(tmp_path, [*fields, (99, b"kept")])
    table = wimble.dataset(tmp_path)
    table.delete("a = 1")
    table.alter_columns({"path": "a", "name": "b"})
    fields = dict(manifests.read(tmp_path))
    assert (fields[99], fields[1][-len(extra) :], fields[2][-len(extra) :]) == (
        b"kept",
        extra,
        extra,
    )


def _their_searches(path):
    import lance

    table = lance.dataset(path)
    return [(index["name"], index["uuid"]) for index in table.list_indices()], table.count_rows()


def test_indexes_that_wimble_cannot_read_are_carried_forward(shared, tmp_path, pylance):
    with tarfile.open(shared / "data/lance-golden/search-w15.0.0-f2.2.tar.gz") as archive:
        archive.extractall(tmp_path)
    (path,) = tmp_path.iterdir()
    indexes, count = pylance.call(_their_searches, path)
    table = wimble.dataset(path)
    table.insert(table.head(3))
    assert pylance.call(_their_searches, path) == (indexes, count + 3)


def test_old_manifest_names_are_kept(tmp_path, pylance):
    pylance.call(pylance_write, numbers(0), tmp_path, {"enable_v2_manifest_paths": False})
    for n in range(1, 12):
        wimble.write_dataset(numbers(n), tmp_path, mode="append")
    assert (tmp_path / "_versions" / "12.manifest").exists()
    expect(pylance, tmp_path, [{"a": n} for n in range(12)])


def test_every_flipped_bit_of_a_manifest_is_caught_or_harmless(path):
    file = manifests.newest(path)
    sound, harmless = file.read_bytes(), 0
    for bit in range(8 * len(sound)):
        damaged = bytearray(sound)
        damaged[bit // 8] ^= 1 << bit % 8
        file.write_bytes(damaged)
        try:
            assert values(wimble.dataset(path)) == [2]
            harmless += 1
        except wimble.CorruptError:
            pass
    assert harmless == 32  # The trailer's two version numbers, which mean nothing.


@both_formats
def test_a_handle_never_writes_into_a_table_that_took_its_place(tmp_path, kind):
    old = wimble.write_dataset(numbers(1, 2), tmp_path / "t", **KINDS[kind])
    pickled = pickle.dumps(copy.copy(old))
    shutil.rmtree(tmp_path / "t")
    wimble.write_dataset(numbers(3), tmp_path / "t", **KINDS[kind])
    for use in (lambda: old.update_config({"k": "v"}), lambda: pickle.loads(pickled)):
        with pytest.raises(wimble.ConflictError, match="has been replaced"):
            use()
    assert values(wimble.dataset(tmp_path / "t")) == [3]
