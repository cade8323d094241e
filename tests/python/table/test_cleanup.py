"""Cleanup removes what nothing needs, and nothing else."""

import dataclasses
import os
import shutil
import time
import uuid
from datetime import timedelta

import pyarrow as pa
import pytest
from upkeep_support import call, files_in, numbered, open_in, read, with_fragments

import wimble
from wimble._table.upkeep import CleanupStats

NOW = timedelta(0)


def versions(table):
    return [entry["version"] for entry in table.version_refs()]


def overwritten(path, count, **options):
    """Version n has row n alone."""
    for number in range(1, count + 1):
        table = wimble.write_dataset(
            numbered(number, number + 1), path, mode="overwrite", **options
        )
    return table


def backdate(path, days):
    for name in files_in(path):
        os.utime(path / name, (time.time() - days * 86_400,) * 2)


def history_by_pylance(path):
    import lance

    table = lance.write_dataset(numbered(0, 30), path, max_rows_per_file=10)
    table.create_scalar_index("id", "BTREE")
    table.delete("id = 3")
    table.tags.create("kept", table.version)
    table.delete("id % 2 = 0")
    table.create_scalar_index("id", "BITMAP")
    table.update({"text": "'x'"}, "id = 15")
    table.optimize.compact_files()
    table.insert(numbered(30, 31))


def clean_up(library, path, options):
    stats = open_in(library, path).cleanup_old_versions(**options)
    return {field.name: getattr(stats, field.name) for field in dataclasses.fields(CleanupStats)}


@pytest.mark.parametrize(
    "policy",
    [{}, {"older_than": NOW}, {"retain_versions": 4}, {"versions": [2, 4, 5, 9]}],
    ids=str,
)
def test_it_removes_what_pylance_removes(tmp_path, pylance, policy):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    pylance.call(history_by_pylance, ours)
    shutil.copytree(ours, theirs)
    options = {**policy, "error_if_tagged_old_versions": False}
    before = files_in(ours)
    plan = wimble.dataset(ours).explain_cleanup_old_versions(**options, include_files=True)
    assert files_in(ours) == before

    stats = clean_up("wimble", ours, options)

    assert stats == pylance.call(clean_up, "lance", theirs, options)
    assert stats == dataclasses.asdict(plan.stats)
    hint = {"_versions/latest_version_hint.json"}
    assert files_in(ours) - hint == files_in(theirs) - hint
    assert {os.path.relpath(file.path, ours) for file in plan.candidate_files} == (
        before - files_in(ours) - hint
    )
    for version in versions(wimble.dataset(ours)):
        assert read("wimble", ours, version) == pylance.call(read, "lance", ours, version)


def test_a_stale_hint_does_not_hide_newer_versions(tmp_path, pylance):
    overwritten(tmp_path, 1)
    pylance.call(call, "lance", tmp_path, "insert", numbered(5, 6))
    table = overwritten(tmp_path, 3)
    table.cleanup_old_versions(versions=[3])
    assert not (tmp_path / "_versions" / "latest_version_hint.json").exists()
    assert pylance.call(read, "lance", tmp_path) == numbered(3, 4)


@pytest.mark.parametrize("data_format", ["lance", "vortex"])
def test_every_condition_must_hold_and_the_newest_stays(tmp_path, data_format):
    table = overwritten(tmp_path, 5, data_format=data_format).checkout_version(1)
    assert table.cleanup_old_versions(timedelta(hours=1), 1).old_versions == 0
    assert table.cleanup_old_versions(NOW, 3, versions=[2, 3]).data_files_removed == 1
    assert versions(table) == [1, 3, 4, 5]
    table.cleanup_old_versions(NOW)
    assert (versions(table), len(files_in(tmp_path))) == ([5], 3)
    assert read("wimble", tmp_path) == numbered(5, 6)


def test_a_tag_stops_it_or_is_spared(tmp_path):
    table = overwritten(tmp_path, 4)
    table.tags.create("release", 2)
    before = files_in(tmp_path)
    with pytest.raises(OSError, match="tagged 'release'"):
        table.cleanup_old_versions(NOW)
    assert files_in(tmp_path) == before
    table.cleanup_old_versions(NOW, error_if_tagged_old_versions=False)
    assert (versions(table), read("wimble", tmp_path, "release")) == ([2, 4], numbered(2, 3))


@pytest.mark.parametrize("through_link", [False, True])
def test_branches_and_their_descendants_keep_their_files(tmp_path, pylance, through_link):
    path = tmp_path / "table"
    main = with_fragments(path, [4])
    main.delete("id = 0")
    child = main.create_branch("team/child")
    child.insert(numbered(4, 6))
    child.delete("id = 4")
    grandchild = child.create_branch("team")
    grandchild.insert(numbered(6, 7))
    for line in (main, child):
        line.insert(numbered(9, 10), mode="overwrite")
    (tmp_path / "link").symlink_to(path)
    backdate(path, 30)

    for branch in (None, "team/child", "team", None):
        line = open_in("wimble", tmp_path / "link" if through_link else path, (branch, None))
        line.cleanup_old_versions(NOW, delete_unverified=True)

    assert (versions(main), versions(child), versions(grandchild)) == ([2, 3], [4, 5], [5])
    for found in (
        read("wimble", path, ("team", 5)),
        pylance.call(read, "lance", path, ("team", 5)),
    ):
        assert found["id"].to_pylist() == [1, 2, 3, 5, 6]


def test_a_branch_without_its_reference_yet_and_a_detached_commit_keep_theirs(tmp_path):
    table = overwritten(tmp_path, 3)
    table.create_branch("young", 1)
    (tmp_path / "_refs" / "branches" / "young.json").unlink()
    manifests = tmp_path / "_versions"
    (manifests / f"{2**64 - 1 - 2}.manifest").rename(manifests / f"d{2**63 + 5}.manifest")
    stats = table.cleanup_old_versions(NOW, delete_unverified=True)
    assert (stats.old_versions, stats.data_files_removed) == (1, 0)


def test_a_clone_never_removes_the_files_that_it_borrows(tmp_path):
    overwritten(tmp_path / "source", 1).shallow_clone(tmp_path / "clone", 1)
    before = files_in(tmp_path / "source")
    stats = overwritten(tmp_path / "clone", 1).cleanup_old_versions(NOW, delete_unverified=True)
    assert (stats.old_versions, files_in(tmp_path / "source")) == (1, before)


def test_files_of_a_writer_at_work_stay_for_a_week(tmp_path):
    table = overwritten(tmp_path, 2)
    pending = wimble.fragment.write_fragments(numbered(3, 4), tmp_path)
    wimble.fragment.write_fragments(numbered(4, 5), tmp_path)
    backdate(tmp_path, 6)
    assert table.cleanup_old_versions(NOW).data_files_removed == 1
    wimble.LanceDataset.commit(tmp_path, wimble.LanceOperation.Append(pending), read_version=2)
    backdate(tmp_path, 8)
    (orphan,) = table.explain_cleanup_old_versions(include_files=True).candidate_files
    assert (orphan.kind, orphan.unverified) == ("data", True)
    assert table.cleanup_old_versions().data_files_removed == 1
    assert read("wimble", tmp_path) == numbered(2, 4)


def test_what_it_does_not_understand_stays(tmp_path):
    path, outside = tmp_path / "table", tmp_path / "outside"
    table = overwritten(path, 1)
    overwritten(outside, 1)
    for name in [
        "notes.txt",
        "stray.lance",
        "data/rows.parquet",
        "data/nested/rows.lance",
        "_blobs/payload.blob",
        "_deletions/list.txt",
        "_indices/mine/page_data.lance",
        "_versions/notes.txt",
        "_transactions/old/1.txn",
    ]:
        (path / name).parent.mkdir(exist_ok=True, parents=True)
        (path / name).write_text("precious")
    (path / "_indices" / str(uuid.uuid4())).symlink_to(outside)
    (path / "data" / "link.lance").symlink_to(path / "notes.txt")
    before = files_in(tmp_path)
    assert table.cleanup_old_versions(NOW, delete_unverified=True).bytes_removed == 0
    assert files_in(tmp_path) == before


def test_blobs_go_with_their_data_file(tmp_path):
    def write(payload):
        rows = pa.table([wimble.blob_array([payload])], pa.schema([wimble.blob_field("b")]))
        return wimble.write_dataset(rows, tmp_path, mode="overwrite")

    write(b"old" * 100_000)
    write(b"new" * 100_000).cleanup_old_versions(NOW)
    assert len(list((tmp_path / "data").iterdir())) == 2
    found = read("wimble", tmp_path, None, {"blob_handling": "all_binary"})
    assert found["b"].to_pylist() == [b"new" * 100_000]


@pytest.mark.parametrize("folder", ["_versions", "tree/branch/_versions"])
def test_an_unreadable_manifest_stops_it(tmp_path, folder):
    table = overwritten(tmp_path, 3)
    table.create_branch("branch", 2)
    manifest = tmp_path / folder / f"{2**64 - 1 - 2}.manifest"
    manifest.write_bytes(manifest.read_bytes()[:-20])
    before = files_in(tmp_path)
    with pytest.raises(wimble.CorruptError, match=manifest.name):
        table.cleanup_old_versions(NOW, delete_unverified=True)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("stop_at", range(5))
def test_an_interruption_leaves_whole_versions_and_no_gap(tmp_path, stop_at):
    table = overwritten(tmp_path, 4)
    with pytest.raises(ZeroDivisionError):
        table.cleanup_old_versions(
            NOW, delete_rate_limit=10**6, progress=lambda done, _: 1 / (done - stop_at)
        )
    assert versions(table) == list(range(min(stop_at + 1, 4), 5))
    for version in versions(table):
        assert read("wimble", tmp_path, version) == numbered(version, version + 1)


def test_a_restore_that_lands_meanwhile_keeps_its_files(tmp_path):
    table = overwritten(tmp_path, 3)

    def restore_once(done, total):
        if table.latest_version == 3:
            table.checkout_version(2).restore()

    assert table.cleanup_old_versions(NOW, progress=restore_once).data_files_removed == 1
    assert read("wimble", tmp_path) == numbered(2, 3)


def test_automatic_cleanup(tmp_path, pylance):
    options = {"interval": 3, "older_than_seconds": 0}
    table = overwritten(tmp_path, 1, auto_cleanup_options=options)
    table.tags.create("first")
    for number in range(3):
        table.insert(numbered(number, number + 1))
    assert versions(table) == [1, 3, 4]
    table.optimize.disable_auto_cleanup()
    table.insert(numbered(0, 1))
    assert (versions(table), table.config()) == ([1, 3, 4, 5, 6], {})
    table.optimize.enable_auto_cleanup({"interval": 4, "older_than_seconds": 0})
    pylance.call(call, "lance", tmp_path, "insert", numbered(0, 1))
    assert versions(table)[-1] == 8
    assert 5 not in versions(table)


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({"older_than": "1m 40s"}, [1, 2, 3, 4]),
        ({"older_than": "0days 1ns"}, [4]),
        ({"retain_versions": "2"}, [3, 4]),
        ({"older_than": "soon"}, [1, 2, 3, 4]),
        ({"older_than": "0s", "keep_one.per_interval": "1h"}, [1, 2, 3, 4]),
        ({}, [1, 2, 3, 4]),
    ],
    ids=str,
)
def test_automatic_cleanup_follows_the_config_and_never_fails_a_commit(tmp_path, settings, left):
    table = overwritten(tmp_path, 3)
    settings = {"interval": "1", **settings}
    table.update_config({f"lance.auto_cleanup.{key}": value for key, value in settings.items()})
    assert versions(table) == left


def test_drop_deletes_only_a_table(tmp_path):
    overwritten(tmp_path / "table", 2).create_branch("branch")
    (tmp_path / "table" / "notes.txt").write_text("goes too")
    before = files_in(tmp_path)
    for mistaken in (tmp_path, tmp_path / "table" / "data"):
        with pytest.raises(ValueError, match="nothing was deleted"):
            wimble.LanceDataset.drop(mistaken)
    assert files_in(tmp_path) == before
    wimble.LanceDataset.drop(tmp_path / "table")
    assert list(tmp_path.iterdir()) == []
    wimble.LanceDataset.drop(tmp_path / "table", ignore_not_found=True)
    with pytest.raises(OSError, match="no table"):
        wimble.LanceDataset.drop(tmp_path / "table")


def test_a_tag_that_is_made_meanwhile_keeps_its_version(tmp_path):
    table = overwritten(tmp_path, 5)

    def tag(done, total):
        if done == 1 and not table.tags.list():
            table.tags.create("late", 4)
            time.sleep(0.2)

    assert table.cleanup_old_versions(NOW, progress=tag).old_versions == 3
    assert read("wimble", tmp_path, "late") == numbered(4, 5)


def test_nothing_new_refers_to_a_version_that_is_gone(tmp_path):
    table = overwritten(tmp_path / "t", 2)
    stale = table.checkout_version(1)
    table.cleanup_old_versions(NOW)
    before = files_in(tmp_path)
    for refer in (
        lambda: stale.tags.create("old"),
        lambda: stale.create_branch("old"),
        lambda: stale.shallow_clone(tmp_path / "clone", None),
        stale.restore,
    ):
        with pytest.raises(wimble.NotFoundError, match="version 1"):
            refer()
    assert files_in(tmp_path) == before
