"""What changed between versions, and where a table's bytes are."""

import pytest
from upkeep_support import UPSERT, builder, numbered, open_in, with_fragments

import wimble


def changes(library, path, begin, end):
    delta = open_in(library, path).delta(begin_version=begin, end_version=end)
    readers = (delta.get_inserted_rows, delta.get_updated_rows, delta.get_deleted_row_ids)
    commits = [each.uuid for each in delta.list_transactions()]
    return [reader().read_all().sort_by("_rowid").to_pydict() for reader in readers], commits


def all_changes(library, path, count):
    pairs = [(begin, end) for end in range(1, count + 1) for begin in range(end + 1)]
    return {pair: changes(library, path, *pair) for pair in pairs}


def test_every_delta_is_pylances(tmp_path, pylance):
    table = with_fragments(tmp_path, [6, 6], enable_stable_row_ids=True)
    table.update({"text": "'changed'"}, "id IN (1, 7)")
    table.delete("id IN (0, 7, 8)")
    table.optimize.compact_files()
    builder(table, "id", UPSERT).execute(numbered(10, 14))
    table.insert(numbered(0, 2), mode="overwrite")
    ours = all_changes("wimble", tmp_path, table.version)
    assert ours == pylance.call(all_changes, "lance", tmp_path, table.version)
    counts = table.checkout_version(7).delta(2).count_rows()
    assert counts == {"inserted": 2, "updated": 3, "deleted": 3}


def test_a_delta_needs_its_versions_and_stable_ids(tmp_path):
    table = with_fragments(tmp_path, [1, 1])
    for arguments in ({}, {"begin_version": 1}, {"compared_against": 1, "end_version": 2}):
        with pytest.raises(ValueError, match="either"):
            table.delta(**arguments)
    with pytest.raises(ValueError, match="stable row IDs"):
        table.delta(1).get_inserted_rows()
    with pytest.raises(RuntimeError, match="9"):
        table.delta(9).get_updated_rows()
    assert len(table.delta(0).list_transactions()) == 2


def statistics(library, path):
    stats = open_in(library, path).stats
    fields = [(field.id, field.bytes_on_disk) for field in stats.data_stats().fields]
    return stats.dataset_stats(), stats.dataset_stats(max_rows_per_group=50), fields


def nested_table(path, **options):
    rows = [{"id": i, "point": {"x": i * i, "tags": [str(i)] * 3}, "gone": 0} for i in range(130)]
    table = wimble.write_dataset(rows, path, max_rows_per_file=50, **options)
    table.add_columns({"long": "md5(CAST(id AS string))"})
    table.drop_columns(["gone"])
    table.delete("id % 10 = 0")


@pytest.mark.parametrize("version", ["2.0", "2.2"])
def test_statistics_are_pylances(tmp_path, pylance, version):
    nested_table(tmp_path, data_storage_version=version)
    assert statistics("wimble", tmp_path) == pylance.call(statistics, "lance", tmp_path)


def test_a_vortex_table_counts_whole_columns(tmp_path):
    nested_table(tmp_path, data_format="vortex")
    expected = {}
    for file in (tmp_path / "data").iterdir():
        for name, column in wimble.open_file(file).inspect()["columns"].items():
            expected[name] = expected.get(name, 0) + column["bytes"]
    sizes = [size for _, size in statistics("wimble", tmp_path)[2]]
    assert sizes == [expected["id"], expected["point"], 0, 0, 0, expected["long"]]
