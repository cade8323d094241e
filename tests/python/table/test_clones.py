"""Deep clones, detached versions, and data files that a caller has put into a table's folder."""

import shutil
from datetime import timedelta

import pyarrow as pa
import pytest

import wimble
from wimble import LanceDataset, LanceOperation
from wimble.fragment import DataFile, write_fragments

PAYLOADS = [b"small", bytes(100_000), b"gone", b"\x01" * 70_000]


def _pylance_reads(path):
    import lance

    return lance.dataset(path).to_table(filter="id >= 0", blob_handling="all_binary").to_pydict()


@pytest.mark.parametrize("data_format", ["lance", "vortex"])
def test_a_deep_clone_of_a_branch_outlives_its_source(tmp_path, pylance, data_format):
    rows = pa.table({"id": range(4), "blob": wimble.blob_array(PAYLOADS)})
    source = wimble.write_dataset(rows.slice(0, 3), tmp_path / "source", data_format=data_format)
    source.delete("id = 2")
    source.create_scalar_index("id", "BTREE")
    source.create_branch("trial").insert(rows.slice(3))
    clone = source.deep_clone(tmp_path / "clone", ("trial", None))
    shutil.rmtree(tmp_path / "source")

    expected = {"id": [0, 1, 3], "blob": [PAYLOADS[0], PAYLOADS[1], PAYLOADS[3]]}
    clone = wimble.dataset(clone.uri)
    assert clone.to_table(filter="id >= 0", blob_handling="all_binary").to_pydict() == expected
    assert "ScalarIndexQuery" in clone.scanner(filter="id = 1").explain_plan()
    assert clone.verify().ok
    if data_format == "lance":
        assert pylance.call(_pylance_reads, clone.uri) == expected


def test_a_deep_clone_that_fails_leaves_no_file(tmp_path):
    source = wimble.write_dataset({"id": range(4)}, tmp_path / "source", max_rows_per_file=1)
    (tmp_path / "source" / "data" / source.get_fragment(3).data_files()[0].path).unlink()
    with pytest.raises(wimble.NotFoundError):
        source.deep_clone(tmp_path / "clone", 1)
    assert not [path for path in (tmp_path / "clone").rglob("*") if path.is_file()]


@pytest.mark.parametrize("data_format", ["lance", "vortex"])
def test_a_data_file_is_matched_to_the_columns_by_name(tmp_path, data_format):
    rows = {"dropped": [0], "id": [1], "point": [{"x": 2}]}
    table = wimble.write_dataset(rows, tmp_path, data_format=data_format)
    table.drop_columns(["dropped"])
    name = f"own.{data_format}"
    wimble.write_file({"point": [{"x": 20}], "id": [10]}, tmp_path / "data" / name)
    fragment = wimble.LanceFragment.create_from_file(name, table, 0)
    table = LanceDataset.commit(table, LanceOperation.Append([fragment]), table.version)
    assert table.to_table().to_pydict() == {"id": [1, 10], "point": [{"x": 2}, {"x": 20}]}

    for other in ({"id": ["text"]}, {"unknown": [1]}):
        wimble.write_file(other, tmp_path / "data" / f"other.{data_format}")
        with pytest.raises(wimble.InvalidArgumentError, match="has no column"):
            DataFile.create(table, f"other.{data_format}")


def _pylance_detaches(path, version):
    import lance

    append = lance.LanceOperation.Append(
        lance.fragment.write_fragments(pa.table({"id": [3]}), path)
    )
    return lance.LanceDataset.commit(path, append, version, detached=True).version


@pytest.mark.parametrize("stable", [False, True])
def test_detached_versions_are_shared_with_pylance_and_survive_cleanup(tmp_path, pylance, stable):
    table = wimble.write_dataset({"id": [1]}, tmp_path, enable_stable_row_ids=stable)
    append = LanceOperation.Append(write_fragments({"id": [2]}, table))
    ours = LanceDataset.commit(table, append, 1, detached=True)
    theirs = pylance.call(_pylance_detaches, str(tmp_path), ours.version)
    with pytest.raises(wimble.InvalidArgumentError, match="detached"):
        ours.insert({"id": [4]})

    table.insert({"id": [5]}, mode="overwrite")
    assert table.cleanup_old_versions(timedelta(0), delete_unverified=True).old_versions == 1
    assert table.version_refs() == [{"version": 2}]
    assert table.checkout_version(theirs).to_table().to_pydict() == {"id": [1, 2, 3]}
