"""Scans at their edges: offsets, other schemas, short memory, replaced files and their accounts."""

import pickle
import re

import pyarrow as pa
import pytest

import wimble


@pytest.fixture
def written(tmp_path):
    def write(data, name="t.vortex"):
        wimble.write_file(data, tmp_path / name)
        return wimble.open_file(tmp_path / name)

    return write


def test_a_schema_never_renames_the_fields_of_a_struct(written):
    file = written({"s": [[{"a": 1, "b": 2}]]})
    swapped = pa.list_(pa.struct({"b": pa.int64(), "a": pa.int64()}))
    with pytest.raises(wimble.InvalidArgumentError, match="cannot be read as"):
        file.to_table(schema=pa.schema({"s": swapped}))


def test_a_schema_names_only_columns_that_exist(written):
    file = written({"a": [1], "b": ["x"]})
    assert file.to_table(["a"], schema=file.schema).column_names == ["a"]
    with pytest.raises(wimble.InvalidArgumentError, match="no column 'c'"):
        file.to_table(schema=pa.schema({"c": pa.string()}))


def test_a_map_and_a_list_of_pairs_are_not_one_column(written, tmp_path):
    written({"m": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int64()))}, "1.vortex")
    written({"m": [[{"key": "k", "value": 1}, {"key": None, "value": 2}]]}, "2.vortex")
    with pytest.raises(wimble.InvalidArgumentError, match="'m'"):
        wimble.open_files(str(tmp_path / "*.vortex"))


@pytest.mark.parametrize("split_rows", [None, 3, 7])
def test_rows_before_the_offset_are_not_computed(written, split_rows):
    file = written({"a": list(range(60))})
    kept = [a for a in range(60) if a % 3 != 0]
    for offset in (4, 5, 14, 39, 40, 41):
        options = {"offset": offset, "limit": 9, "_split_rows": split_rows}
        scanner = file.scanner({"q": "1000 / (a - 5)"}, "a % 3 <> 0", **options)
        expected = [1000 // (a - 5) for a in kept[offset : offset + 9]]
        assert scanner.to_table()["q"].to_pylist() == expected
        assert scanner.count_rows() == len(expected)


def test_batches_grow_again_after_rows_that_barely_fit(written, configure):
    values = [f"{n}" + "x" * 200_000 for n in range(40)] + ["y"] * 100_000
    file = written({"s": values})
    configure(memory_limit=2 << 20)
    batches = list(file.to_batches())
    assert pa.Table.from_batches(batches)["s"].to_pylist() == values
    assert len(batches) < 300


def test_a_pickled_file_does_not_become_another(written):
    pickled = pickle.dumps(written({"a": [1, 2]}).to_dataset())
    assert pickle.loads(pickled).to_table()["a"].to_pylist() == [1, 2]
    written({"a": [1, 3]})
    with pytest.raises(wimble.ConflictError, match="replaced"):
        pickle.loads(pickled)


def test_the_analysis_counts_what_a_test_had_to_decode(written):
    rows = range(20_000)
    file = written({"n": [n * 7919 % 1000 for n in rows], "s": [f"the row {n}" for n in rows]})

    def decoded_to_test(where):
        plan = file.scanner([], where).analyze_plan()
        return sum(map(int, re.findall(r"rows_decoded_to_test=(\d+)", plan)))

    assert decoded_to_test("n < 500") == 0
    assert decoded_to_test("s LIKE '%77%'") == len(rows)
    assert decoded_to_test("length(s) = n") == len(rows)
