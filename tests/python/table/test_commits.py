"""Operations committed by hand, and what happens when two writers start from one version."""

import importlib
import json
import pickle
from datetime import timedelta

import pyarrow as pa
import pytest
from changing import KINDS, both_formats, expect, files_in

import wimble
from wimble import LanceDataset, LanceOperation
from wimble.commit import CommitConflictError
from wimble.fragment import FragmentMetadata, write_fragments
from wimble.schema import LanceSchema


def pairs(*keys):
    return pa.table({"a": list(keys), "b": [10 * key for key in keys]})


def shipped(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture
def table(tmp_path):
    """Fragments [0, 1, 2] and [3, 4, 5]."""
    return wimble.write_dataset(pairs(*range(6)), tmp_path, max_rows_per_file=3)


def deletion(table, fragment, where):
    updated = table.get_fragment(fragment).delete(where)
    return LanceOperation.Delete([updated] if updated else [], [] if updated else [fragment], where)


def test_a_table_is_made_and_grown_from_pieces(tmp_path, pylance):
    pieces = [shipped(write_fragments(pairs(key), tmp_path)[0]) for key in (1, 2)]
    create = shipped(LanceOperation.Overwrite(pairs(1).schema, pieces))
    table = LanceDataset.commit(tmp_path, create, enable_stable_row_ids=True, commit_message="one")
    appends = [write_fragments(pairs(key), table, return_transaction=True) for key in (3, 4)]
    table = LanceDataset.commit_batch(table, shipped(appends))["dataset"]
    fragments = [each.merge_columns({"c": "a + b"}) for each in table.get_fragments()]
    merge = LanceOperation.Merge([metadata for metadata, _ in fragments], fragments[0][1])
    table = LanceDataset.commit(tmp_path, shipped(merge), table.version)
    rows = [{"a": n, "b": 10 * n, "c": 11 * n, "_rowid": n - 1} for n in (1, 2, 3, 4)]
    expect(pylance, tmp_path, rows, with_row_id=True)
    kinds = [type(each.operation).__name__ for each in table.get_transactions()]
    assert kinds == ["Merge", "Append", "Overwrite"]
    assert table.read_transaction(1).transaction_properties == {"__lance_commit_message": "one"}


def _described_transactions(library, path):
    table = importlib.import_module(library).dataset(path)
    described = []
    for each in table.get_transactions(20):
        values = vars(each.operation)
        fragments = {
            name: [(f.id, f.num_rows, [(d.path, d.fields) for d in f.files]) for f in values[name]]
            for name in ("fragments", "updated_fragments", "new_fragments")
            if name in values
        }
        described.append((each.uuid, each.read_version, type(each.operation).__name__, fragments))
    return described


def test_pylance_reads_our_transactions_as_we_do(table, pylance):
    table.insert(pairs(6))
    table.delete("a = 0")
    table.update({"b": "0"}, "a = 4")
    table.add_columns({"c": "a"})
    table.drop_columns(["b"])
    table.update_config({"k": "v"})
    table.create_scalar_index("a", "BTREE")
    table.checkout_version(2).restore()
    ours = _described_transactions("wimble", table.uri)
    assert len(ours) == 9
    assert ours == pylance.call(_described_transactions, "lance", table.uri)


def _their_append(path, theirs, ours):
    import lance

    table = lance.dataset(path)
    append = lance.LanceOperation.Append([lance.FragmentMetadata.from_json(ours)])
    lance.LanceDataset.commit(path, append, table.version)
    return json.dumps(lance.fragment.write_fragments(theirs, table)[0].to_json())


def test_fragments_pass_between_the_libraries_as_json(table, tmp_path, pylance):
    ours = json.dumps(write_fragments(pairs(6), table)[0].to_json())
    theirs = FragmentMetadata.from_json(pylance.call(_their_append, table.uri, pairs(7), ours))
    LanceDataset.commit(table, LanceOperation.Append([theirs]), 1)
    expect(pylance, tmp_path, pairs(*range(8)).to_pylist())


def test_a_transaction_lands_once(table):
    transaction = write_fragments(pairs(6), table, return_transaction=True)
    assert [LanceDataset.commit(table.uri, transaction).version for _ in range(2)] == [2, 2]
    assert wimble.dataset(table.uri).count_rows() == 7


@both_formats
def test_data_is_never_attached_to_the_wrong_fields(tmp_path, kind):
    table = wimble.write_dataset(pairs(1).append_column("c", [[5]]), tmp_path, **KINDS[kind])
    swapped = write_fragments(pairs(2).select(["b", "a"]), table, mode="overwrite")
    table.drop_columns(["a"])
    added = table.get_fragment(0).merge_columns({"d": "b + 1"})[0]
    short = write_fragments(pa.table({"b": [1]}), table)
    short[0].physical_rows = 2
    before = files_in(tmp_path)
    for operation, reason in [
        (LanceOperation.Append(swapped), "its column 'b'"),
        (LanceOperation.Overwrite(pairs(2).schema, swapped), "would be read as 'a'"),
        (LanceOperation.Merge([added], table.schema.append(pa.field("d", "int64"))), "field ID"),
        (LanceOperation.Project(LanceSchema.from_pyarrow(table.schema)), "field ID 0"),
        (LanceOperation.Merge([], table.lance_schema), "must list every fragment"),
        (LanceOperation.Append(short), "it has 1 rows"),
    ]:
        with pytest.raises(wimble.InvalidArgumentError, match=reason):
            LanceDataset.commit(table, operation, table.version)
    assert files_in(tmp_path) == before


def test_a_stale_piece_cannot_bring_rows_back(table):
    stale = deletion(table, 0, "a = 0")
    table.delete("a = 1")
    with pytest.raises(ValueError, match="would get back rows"):
        LanceDataset.commit(table, stale, table.version)
    with pytest.raises(ValueError, match="read_version is required"):
        LanceDataset.commit(table, stale)


def test_fragments_outlive_a_rename(table):
    fragments = write_fragments(pairs(6), table)
    table.alter_columns({"path": "b", "name": "c"})
    table = LanceDataset.commit(table, LanceOperation.Append(fragments), table.version)
    assert table.to_table()["c"][-1].as_py() == 60


def _change(library, path, name):
    """One change, worked out from version 1."""
    table = importlib.import_module(library).dataset(path, version=1)
    {
        "append": lambda: table.insert(pairs(6)),
        "delete": lambda: table.delete("a = 0", conflict_retries=0),
        "update": lambda: table.update({"b": "b + 1"}, "a = 0", conflict_retries=0),
        "compact": lambda: table.optimize.compact_files(),
        "add": lambda: table.add_columns({"c": "b + 1"}),
        "cast": lambda: table.alter_columns({"path": "b", "data_type": pa.int32()}),
        "drop": lambda: table.drop_columns(["b"]),
        "require": lambda: table.alter_columns({"path": "b", "nullable": False}),
        "index": lambda: table.create_scalar_index("a", "BTREE"),
        "config": lambda: table.update_config({"k": "theirs"}),
        "overwrite": lambda: table.insert(pairs(9), mode="overwrite"),
        "restore": lambda: table.restore(),
    }[name]()


ROWS = {"delete", "update", "compact"}
SCHEMA = {"add", "cast", "drop", "require"}
REPLACE = {"overwrite", "restore"}
# Each operation, what it does to column a, and the changes that it cannot follow.
OURS = {
    "append": (
        lambda t: LanceOperation.Append(write_fragments(pairs(7), t)),
        lambda keys: keys | {7},
        {"cast", "require", *REPLACE},
    ),
    "delete the same row": (
        lambda t: deletion(t, 0, "a = 0"),
        lambda keys: keys - {0},
        {*ROWS, "add", "cast", *REPLACE},
    ),
    "delete the other rows": (
        lambda t: deletion(t, 0, "a > 0"),
        lambda keys: keys - {1, 2},
        {"compact", "add", "cast", *REPLACE},
    ),
    "delete another fragment": (
        lambda t: deletion(t, 1, "true"),
        lambda keys: keys - {3, 4, 5},
        {"compact", "add", "cast", *REPLACE},
    ),
    "merge": (
        lambda t: LanceOperation.Merge([f.metadata for f in t.get_fragments()], t.lance_schema),
        lambda keys: keys,
        {"append", *ROWS, *SCHEMA, *REPLACE},
    ),
    "project": (
        lambda t: LanceOperation.Project(t.lance_schema, preserves_nullability=True),
        lambda keys: keys,
        {*SCHEMA, *REPLACE},
    ),
    "config": (
        lambda t: LanceOperation.UpdateConfig(LanceOperation.UpdateMap({"k": "ours"})),
        lambda keys: keys,
        {"config", "overwrite"},
    ),
    "overwrite": (
        lambda t: LanceOperation.Overwrite(t.schema, []),
        lambda keys: set(),
        {"overwrite"},
    ),
    "restore": (lambda t: LanceOperation.Restore(1), lambda keys: set(range(6)), set()),
}


@pytest.mark.parametrize("library", ["wimble", "lance"])
@pytest.mark.parametrize("theirs", sorted({"append", "index", "config", *ROWS, *SCHEMA, *REPLACE}))
def test_the_conflict_matrix(tmp_path, pylance, library, theirs):
    for name, (prepare, effect, conflicts) in OURS.items():
        path = tmp_path / name
        operation = prepare(wimble.write_dataset(pairs(*range(6)), path, max_rows_per_file=3))
        if library == "lance":
            pylance.call(_change, library, str(path), theirs)
        else:
            _change(library, path, theirs)
        keys, before = set(wimble.dataset(path).to_table()["a"].to_pylist()), files_in(path)
        try:
            after = LanceDataset.commit(path, operation, 1).to_table()["a"].to_pylist()
        except CommitConflictError:
            assert theirs in conflicts, name
            assert files_in(path) == before, name
        else:
            assert theirs not in conflicts, name
            assert sorted(after) == sorted(effect(keys)), name


@pytest.mark.parametrize("theirs", ["append", "delete", "update"])
def test_pylance_rebases_over_our_commits(table, tmp_path, pylance, theirs):
    table.insert(pairs(7))
    table.update({"b": "0"}, "a = 1")
    table.delete("a = 2")
    pylance.call(_change, "lance", table.uri, theirs)
    rows = dict(zip(*wimble.dataset(tmp_path).to_table().to_pydict().values(), strict=True))
    effect = {"append": {0: 0, 6: 60}, "delete": {}, "update": {0: 1}}[theirs]
    assert rows == {1: 0, 3: 30, 4: 40, 5: 50, 7: 70} | effect


def test_an_append_is_refused_once_its_field_id_means_another_column(tmp_path):
    table = wimble.write_dataset(pairs(1).select(["a"]), tmp_path)
    table.add_columns({"b": "a"})
    append, version = LanceOperation.Append(write_fragments(pairs(2), table)), table.version
    table.drop_columns(["b"])
    table.add_columns(pa.field("c", pa.int64()))
    assert table.lance_schema.field("c").id() == 1
    with pytest.raises(CommitConflictError, match="another meaning"):
        LanceDataset.commit(tmp_path, append, version)


def test_a_commit_never_lands_in_the_gap_that_cleanup_left(table):
    stale = wimble.dataset(table.uri)
    table.tags.create("kept")
    for key in (6, 7, 8):
        table.insert(pairs(key))
    table.cleanup_old_versions(timedelta(0), error_if_tagged_old_versions=False)
    after = LanceDataset.commit(stale, LanceOperation.Append(write_fragments(pairs(9), stale)), 1)
    assert (after.version, after.count_rows()) == (5, 10)
    with pytest.raises(CommitConflictError, match="no longer recorded"):
        LanceDataset.commit(stale, deletion(stale, 0, "a = 0"), 1)


def test_a_rewrite_cannot_double_a_fragment(tmp_path):
    rows = pa.table({"id": [1, 2]})
    table = wimble.write_dataset(rows, tmp_path)
    old = [table.get_fragments()[0].metadata]
    copies = [wimble.fragment.write_fragments(rows, table) for _ in range(2)]
    groups = [wimble.LanceOperation.RewriteGroup(old, copy) for copy in copies]
    with pytest.raises(wimble.InvalidArgumentError, match="twice"):
        wimble.LanceDataset.commit(table, wimble.LanceOperation.Rewrite(groups, []), 1)
