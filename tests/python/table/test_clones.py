"""Deep clones, and data files that a caller has put into a table's folder."""

import shutil

import pyarrow as pa
import pytest

import wimble
from wimble import LanceDataset, LanceOperation
from wimble.fragment import DataFile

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
