"""The limits of docs/limits.md: what lies within them works, and what lies beyond is refused."""

import functools
import io
import operator
import time

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import wimble
from support import run_python
from trials import each_format, rows, sizes


def nested(depth, kind):
    column = pa.array([1, None])
    for _ in range(depth):
        if kind == "struct":
            column = pa.StructArray.from_arrays([column], ["f"])
        else:
            column = pa.ListArray.from_arrays([0, 1, 2], column)
    return pa.table({"deep": column})


@each_format
@pytest.mark.parametrize("kind", ["struct", "list"])
def test_nesting_works_up_to_the_limit(tmp_path, format, kind):
    table = nested(62, kind)  # With the row and the leaf, 64 levels.
    wimble.write_file(table, tmp_path / f"f.{format}")
    assert wimble.open_file(tmp_path / f"f.{format}").to_table() == table
    wimble.write_dataset(table, tmp_path / "table", data_format=format)
    assert wimble.dataset(tmp_path / "table").to_table() == table


@each_format
def test_nesting_past_the_limit_is_refused(tmp_path, format):
    for kind in "struct", "list":
        with pytest.raises(wimble.LimitError, match="over 64 levels"):
            wimble.write_file(nested(65, kind), tmp_path / f"f.{format}")


def test_json_nests_up_to_its_limit(tmp_path):
    def write(depth):
        values = pa.table({"j": pa.array(["[" * depth + "]" * depth], pa.json_())})
        return wimble.write_dataset(values, tmp_path, mode="overwrite").to_table()["j"][0].as_py()

    assert write(256) == "[" * 256 + "]" * 256
    for depth in 257, 100_000:
        with pytest.raises(wimble.LimitError, match="256 levels"):
            write(depth)


@pytest.mark.soak
def test_splits_past_the_limit_are_refused(tmp_path):
    zeros = pa.record_batch({"n": pa.repeat(pa.scalar(0, pa.int8()), 10_000_000)})
    wimble.write_file([zeros] * 20, tmp_path / "f.vortex")
    file = wimble.open_file(tmp_path / "f.vortex")
    with pytest.raises(wimble.LimitError, match="splits"):
        wimble.FileSet([file] * (2**25 // len(file.splits()) + 1)).splits()


@pytest.mark.soak
@each_format
def test_a_value_past_the_limit_is_refused(tmp_path, format):
    size = 2**31 + 1
    buffers = [None, pa.array([0, size]).buffers()[1], pa.py_buffer(bytes(size))]
    table = pa.table({"value": pa.Array.from_buffers(pa.large_binary(), 1, buffers)})
    with pytest.raises(wimble.LimitError, match="column 'value'"):
        wimble.write_file(table, tmp_path / f"f.{format}")
    assert list(tmp_path.iterdir()) == []


def test_a_schema_ten_thousand_deep_is_refused(tmp_path):
    # pyarrow itself needs a large stack to build, export and free such a type.
    code = """
        import sys, threading, pyarrow as pa, wimble

        def main():
            type_ = pa.int8()
            for _ in range(10_000):
                type_ = pa.struct([("f", type_)])
            reader = lambda: pa.RecordBatchReader.from_batches(pa.schema([("deep", type_)]), [])
            for write, name in [
                (wimble.write_file, "f.vortex"),
                (wimble.write_file, "f.lance"),
                (wimble.write_dataset, "table"),
            ]:
                try:
                    write(reader(), f"{sys.argv[1]}/{name}")
                except wimble.LimitError:
                    print("refused")

        threading.stack_size(256 << 20)
        (thread := threading.Thread(target=main)).start()
        thread.join()
    """
    result = run_python(code, tmp_path)
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "refused\n" * 3)
    assert list(tmp_path.iterdir()) == []


def report_times(title, steps):
    for name, step in steps.items():
        started = time.process_time()
        assert step(), name
        print(f"{title}, {name}: {time.process_time() - started:.2f} s of CPU")


@each_format
@sizes("count", 2000, 20_000)
def test_many_columns(tmp_path, format, count):
    table = pa.table({f"c{i}": pa.arange(i, i + 10) for i in range(count)})
    path, folder = tmp_path / f"f.{format}", tmp_path / "table"
    steps = {
        "write file": lambda: wimble.write_file(table, path) is None,
        "read file": lambda: wimble.open_file(path).to_table() == table,
        "write table": lambda: wimble.write_dataset(table, folder, data_format=format).version == 1,
        "read table": lambda: wimble.dataset(folder).to_table() == table,
        "take by name": lambda: wimble.dataset(folder).take([3], table.column_names) == table[3:4],
        "append": lambda: wimble.dataset(folder).insert(table) is None,
        "update": lambda: wimble.dataset(folder).update({"c1": "0"}, "c0 = 2")["num_rows_updated"],
        "compact": lambda: wimble.dataset(folder).optimize.compact_files().fragments_added == 1,
        "verify": lambda: wimble.verify(folder).ok,
    }
    report_times(f"{format}, {count} columns", steps)


@each_format
@sizes("count", 200, 2000)
def test_many_fragments(tmp_path, format, count):
    table, options = rows(0, 20 * count), {"max_rows_per_file": 20, "data_format": format}
    opened = functools.partial(wimble.dataset, tmp_path)
    steps = {
        "write": lambda: wimble.write_dataset(table, tmp_path, **options).version == 1,
        "read": lambda: opened().to_table() == table,
        "delete": lambda: opened().delete("id % 20 = 0")["num_deleted_rows"] == count,
        "upsert": lambda: (
            opened()
            .merge_insert("id")
            .when_not_matched_insert_all()
            .execute(table)["num_inserted_rows"]
            == count
        ),
        "verify": lambda: wimble.verify(tmp_path).ok,
        "compact": lambda: opened().optimize.compact_files().fragments_removed >= count,
    }
    report_times(f"{format}, {count} fragments", steps)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A file, and a table with an index, of 1,000 rows each."""
    sink = io.BytesIO()
    wimble.write_file(rows(0, 1000), sink)
    table = wimble.write_dataset(rows(0, 1000), tmp_path_factory.mktemp("table"), durable=False)
    table.create_scalar_index("id", "BTREE")
    return wimble.open_file(sink), table


@pytest.mark.parametrize(
    "make",
    [
        lambda n: f"id IN ({', '.join(str(4 * i) for i in range(2 * n))})",
        lambda n: pc.field("id").isin([4 * i for i in range(2 * n)]),
        lambda n: " OR ".join(f"id = {4 * i}" for i in range(n)),
        lambda n: " OR ".join(f"(id = {4 * i} AND note <> '{i}')" for i in range(n)),
        lambda n: " AND ".join(f"id <> {i}" for i in range(n) if i % 4),
        lambda n: f"CASE {' '.join(f'WHEN id = {4 * i} THEN true' for i in range(n))} END",
    ],
    ids=["in", "isin", "or", "or of ands", "and", "case"],
)
@sizes("terms", 5000, 50_000)
def test_long_filters(sources, make, terms):
    filter = make(terms)
    for source in sources:
        started = time.process_time()
        assert source.to_table(["id"], filter)["id"].to_pylist() == list(range(0, 1000, 4))
        print(
            f"{type(source).__name__}, {terms} terms: {time.process_time() - started:.2f} s of CPU"
        )


@pytest.mark.parametrize(
    "make",
    [
        lambda n: "(" * n + "id" + " + 1)" * n + " > 0",
        lambda n: "abs(" * n + "id + 1" + ")" * n + " > 0",
        lambda n: functools.reduce(operator.add, [1] * n, pc.field("id")) > 0,
    ],
    ids=["sums", "calls", "pyarrow"],
)
def test_deep_expressions_work_up_to_the_limit(sources, make):
    for source in sources:
        assert source.count_rows(make(990)) == 1000
        with pytest.raises(wimble.LimitError, match="deep|nest"):
            source.count_rows(make(2000))
