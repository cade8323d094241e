"""The writer's promises about its input: any batching, any size, and clear refusals."""

import itertools

import numpy as np
import pyarrow as pa
import pytest

import wimble
from support import assert_same_rows
from write_cases import nested_table, scheme_table

MIB = 1 << 20


def written(data, path, **options) -> bytes:
    wimble.write_file(data, path, **options)
    return path.read_bytes()


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("make", [lambda: scheme_table(0.2, 70_000), lambda: nested_table(70_000)])
def test_the_same_rows_give_the_same_bytes(tmp_path, configure, make, compact):
    table, path = make(), tmp_path / "t.vortex"
    configure(threads=1, memory_limit=64 * MIB)  # A limit shapes the chunks, so both sides have it.
    expected = written(table, path, compact=compact)

    # Reading back leaves other values beneath the nulls.
    rewritten = wimble.open_file(path).to_table()
    cuts = [*range(600), 601, 8191, 8193, 65_535, len(table)]
    slices = pa.concat_tables(table[a:b] for a, b in itertools.pairwise(cuts))
    configure(threads=5, memory_limit=64 * MIB)
    assert written(slices, path, compact=compact) == expected
    assert written(rewritten, path, compact=compact) == expected


def test_no_fields(tmp_path, vortex_data):
    wimble.write_file(pa.table({"a": range(70_000)}).select([]), tmp_path / "t.vortex")
    assert len(wimble.open_file(tmp_path / "t.vortex")) == 70_000
    assert vortex_data.read(tmp_path / "t.vortex").num_columns == 0


def test_twenty_thousand_columns(tmp_path, configure):
    values = pa.array(np.random.default_rng(1).integers(0, 1000, 21_000))
    table = pa.table({f"c{i}": values[i : i + 600] for i in range(20_000)})
    configure(memory_limit=256 * MIB)
    wimble.write_file(table, tmp_path / "t.vortex")
    some = ["c0", "c19999"]
    assert_same_rows(wimble.open_file(tmp_path / "t.vortex").to_table(some), table.select(some))


@pytest.mark.parametrize("type_", [pa.string(), pa.string_view()])
def test_one_huge_value(tmp_path, configure, type_):
    table = pa.table({"text": pa.array(["a", "0123456789" * (10 * MIB), None, "b"], type_)})
    configure(memory_limit=256 * MIB)
    wimble.write_file(table, tmp_path / "t.vortex")
    configure(memory_limit=4096 * MIB)
    assert wimble.open_file(tmp_path / "t.vortex").to_table().equals(table)


def test_more_than_two_gibibytes_of_text_in_one_batch(tmp_path, configure):
    values = pa.array([letter * 40_000 for letter in "abc"], pa.string_view())
    table = pa.table({"text": pa.concat_arrays([values] * 19_000)})
    configure(memory_limit=64 * MIB)
    wimble.write_file(table, tmp_path / "t.vortex")
    assert (
        wimble.open_file(tmp_path / "t.vortex")
        .take([56_999, 0])
        .equals(pa.concat_tables([table[56_999:], table[:1]]))
    )


@pytest.mark.parametrize("compact", [False, True])
def test_wide_rows_stay_within_the_limit(tmp_path, configure, compact):
    random = np.random.default_rng(2)
    vectors = pa.FixedSizeListArray.from_arrays(random.normal(size=2048 * 768).astype("f4"), 768)
    batch = pa.record_batch({"v": vectors, "b": [random.bytes(3000).hex() for _ in range(2048)]})
    configure(threads=8, memory_limit=48 * MIB)
    wimble.write_file([batch] * 4, tmp_path / "t.vortex", compact=compact)
    assert wimble.open_file(tmp_path / "t.vortex").take([8191]).to_batches() == [batch[2047:]]


def hiding_columns(rows: int = 20_000) -> dict[str, pa.Array]:
    """In each, nulls hide gigabytes, and only row 0 shows its large value."""
    large, zeros = pa.array(["x" * 100_000]), np.zeros(rows, "i4")
    later = pa.array(np.arange(rows) > 0)

    def hide(child: pa.Array) -> pa.Array:
        return pa.StructArray.from_arrays([child], ["x"], mask=later[: len(child)])

    coded = pa.DictionaryArray.from_arrays(zeros, large)
    two = pa.concat_arrays([large, large])
    null_text = pa.Array.from_buffers(two.type, 2, [pa.py_buffer(b"\1"), *two.buffers()[1:]])
    return {
        "dictionary": hide(coded),
        "runs": hide(pa.RunEndEncodedArray.from_arrays([rows], large)),
        "views": hide(pa.ListViewArray.from_arrays(zeros, zeros + 1, large)),
        "fixed": pa.FixedSizeListArray.from_arrays(coded, 1, mask=later),
        "in views": pa.ListViewArray.from_arrays(np.arange(rows), zeros + 1, hide(coded)),
        "unused": pa.ListViewArray.from_arrays([rows - 1, 0], [1, 1], coded),
        "in dictionary": pa.DictionaryArray.from_arrays(later.cast("i4"), hide(two)),
        "null text": pa.DictionaryArray.from_arrays(later.cast("i4"), null_text),
    }


@pytest.mark.parametrize("name", hiding_columns())
def test_hidden_values_are_not_expanded(tmp_path, configure, name):
    column = hiding_columns()[name]
    configure(memory_limit=256 * MIB)
    wimble.write_file({"a": column}, tmp_path / "t.vortex")
    assert wimble.open_file(tmp_path / "t.vortex").to_table()["a"].to_pylist() == column.to_pylist()


def test_duplicate_names(tmp_path):
    twins = pa.StructArray.from_arrays([pa.array([1])] * 2, ["x", "x"])
    with pytest.raises(wimble.UnsupportedError, match="column 'a'.*two fields named 'x'"):
        wimble.write_file({"a": pa.ListArray.from_arrays([0, 1], twins)}, tmp_path / "t.vortex")


def test_a_null_in_a_required_field_unless_it_is_hidden(tmp_path):
    def table(parent_is_null: bool) -> pa.Table:
        fields, mask = [pa.field("x", pa.int8(), False)], pa.array([False, parent_is_null])
        column = pa.StructArray.from_arrays(
            [pa.array([1, None], pa.int8())], fields=fields, mask=mask
        )
        return pa.table({"s": column})

    wimble.write_file(table(True), tmp_path / "t.vortex")
    assert wimble.open_file(tmp_path / "t.vortex").to_table()["s"].to_pylist() == [{"x": 1}, None]
    with pytest.raises(wimble.InvalidArgumentError, match="column 's.x'.*not nullable"):
        wimble.write_file(table(False), tmp_path / "t.vortex")


@pytest.mark.parametrize("rows", [[b"ok", b"\xff"], [b"\xc3", b"\xa9"]])
def test_invalid_utf8(tmp_path, rows):
    with pytest.raises(wimble.InvalidArgumentError, match="column 'name'.*UTF-8"):
        wimble.write_file({"name": pa.array(rows).view(pa.string())}, tmp_path / "t.vortex")


def test_invalid_utf8_in_a_category_that_no_row_uses(tmp_path):
    names = pa.DictionaryArray.from_arrays([0], pa.array([b"ok", b"\xff"]).view(pa.string()))
    with pytest.raises(wimble.InvalidArgumentError, match="column 'name'.*UTF-8"):
        wimble.write_file({"name": names}, tmp_path / "t.vortex")


@pytest.mark.parametrize("type_", [pa.string(), pa.list_(pa.int8())])
@pytest.mark.parametrize("middle", [-1, 5, 2**31 - 1])
def test_unsound_offsets(tmp_path, type_, middle):
    offsets, values = np.array([0, 2, 4], "i4"), pa.array([65] * 4, pa.int8())
    buffers = [None, pa.py_buffer(offsets), values.buffers()[1]][: type_.num_buffers]
    column = pa.Array.from_buffers(type_, 2, buffers, children=[values] * type_.num_fields)
    offsets[1] = middle
    with pytest.raises(wimble.InvalidArgumentError, match="column 'a'.*offsets"):
        wimble.write_file({"a": column}, tmp_path / "t.vortex")


def test_a_late_refusal_leaves_the_old_file(tmp_path):
    path = tmp_path / "t.vortex"
    old = written({"text": ["old"]}, path)
    good = pa.table({"text": pa.array(np.arange(300_000)).cast(pa.string())})
    bad = pa.table({"text": pa.array([b"\xff"]).view(pa.string())})
    with pytest.raises(wimble.InvalidArgumentError, match="UTF-8"):
        wimble.write_file([good, bad], path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == old


def test_progress_counts_up_to_the_whole_file(tmp_path):
    reports = []
    data = {"n": np.arange(200_000)}
    size = len(written(data, tmp_path / "t.vortex", progress=lambda *now: reports.append(now)))
    assert len(reports) > 2
    assert reports == sorted(reports)
    assert reports[-1] == (200_000, size)
