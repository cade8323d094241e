"""Scans, takes and orderings of tables that pylance wrote, against pyarrow and pylance."""

import pickle
import random
import re
import textwrap

import datafusion
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pytest

import filter_table
import wimble
from random_filters import ArrowFilters
from support import assert_same_rows, run_python
from wimble.dataset import ColumnOrdering, ScannerBuilder

# Large fragments, which are split, among runs of small ones, which share tasks.
FRAGMENT_ROWS = [20_000, *[150] * 70, 1, 9000, 8192, 300, 12_000]
DELETED = "id % 7 = 3 OR id BETWEEN 19000 AND 20400 OR id BETWEEN 50000 AND 58000"
SORTABLE = [
    name for name, column in filter_table.leaves().items() if not pa.types.is_nested(column.type)
]


def write_in_fragments(rows, path, sizes, deleted=None):
    import lance

    fragments, start = [], 0
    for size in sizes:
        fragments += lance.fragment.write_fragments(rows.take(np.arange(size) + start), path)
        start += size
    operation = lance.LanceOperation.Overwrite(rows.schema, fragments)
    table = lance.LanceDataset.commit(path, operation)
    if deleted:
        table.delete(deleted)


def with_pylance(path, code, result="table.to_table()"):
    """Runs statements that have `lance`, `pa` and `path`, and returns an expression's value."""
    import lance

    names = {"lance": lance, "pa": pa, "path": path}
    exec(textwrap.dedent(code), names)
    return eval(result, names | {"table": lance.dataset(path)})


@pytest.fixture(scope="module")
def written(tmp_path_factory, pylance):
    """A table's path, and its live rows."""
    path = str(tmp_path_factory.mktemp("reading") / "t.lance")
    rows = filter_table.table().slice(0, sum(FRAGMENT_ROWS))
    pylance.call(write_in_fragments, rows, path, FRAGMENT_ROWS, DELETED)
    ids = rows["id"].to_numpy()
    gone = (ids % 7 == 3) | ((ids >= 19000) & (ids <= 20400)) | ((ids >= 50000) & (ids <= 58000))
    return path, rows.filter(~gone).combine_chunks()


@pytest.fixture
def table(written):
    return wimble.dataset(written[0])


@pytest.fixture
def rows(written):
    return written[1]


def ids_of(rows):
    return rows["id"].to_pylist()


@pytest.mark.parametrize("threads", [1, 4])
def test_a_scan_gives_the_live_rows(threads, table, rows, configure):
    configure(threads=threads)
    assert_same_rows(table.to_table(), rows)
    assert_same_rows(pa.Table.from_batches(table.to_batches()), rows)
    assert_same_rows(pa.table(table), rows)
    assert len(table) == table.count_rows() == table.scanner().count_rows() == len(rows)
    assert table.to_table([]).num_rows == len(rows)


def test_random_filters_offsets_and_limits(table, rows):
    telling = 0
    for seed in range(80):
        choose, expression = random.Random(seed).choice, ArrowFilters(seed).draw()
        try:
            passing = ds.dataset(rows).to_table(["id"], expression, use_threads=False)
        except pa.ArrowException:
            continue
        offset = choose([0, 1, len(passing) // 3, len(passing) // 2, len(passing)])
        limit = choose([None, 0, 1, 700, len(passing) // 4])
        found = table.to_table(["id"], expression, limit, offset)
        assert found["id"] == passing["id"].slice(offset, limit), (seed, expression)
        assert table.count_rows(expression) == len(passing), (seed, expression)
        telling += 0 < len(passing) < len(rows)
    assert telling > 30


def test_positions_skip_deleted_rows(table, rows):
    source = random.Random(1)
    for count in 0, 1, 5, 3000:
        positions = source.choices(range(len(rows)), k=count)
        assert_same_rows(table.take(positions), rows.take(pa.array(positions, pa.int64())))
    for start in 0, *source.sample(range(len(rows)), 40), len(rows) - 1, len(rows), len(rows) + 1:
        count = source.choice([0, 1, 200, 25_000])
        assert ids_of(table.slice(start, start + count, ["id"])) == ids_of(rows[start:][:count])
    assert table.to_table(["_rowoffset"])[0].to_pylist() == list(range(len(rows)))
    assert ids_of(table.to_table(["id"], "_rowoffset = 30000")) == ids_of(rows[30_000:30_001])


def test_rows_by_address(table, rows):
    starts = np.cumsum([0, *FRAGMENT_ROWS])
    ids = rows["id"].to_numpy()
    fragments = np.searchsorted(starts, ids, "right") - 1
    addresses = (fragments << 32 | ids - starts[fragments]).tolist()
    found = table.to_table(["id"], with_row_id=True, with_row_address=True)
    assert found["_rowid"].to_pylist() == found["_rowaddr"].to_pylist() == addresses

    deleted, past_the_end, no_such_fragment = 3, 20_000, 500 << 32
    asked = [addresses[-1], deleted, past_the_end, addresses[5], no_such_fragment, addresses[-1]]
    assert ids_of(table._take_rows(asked, ["id"])) == [ids[-1], ids[5], ids[-1]]


def test_deleted_rows_can_be_included(table, written, pylance):
    options = {"columns": ["id", "_rowoffset"], "with_row_id": True, "include_deleted_rows": True}
    expected = pylance.call(with_pylance, written[0], "", f"table.to_table(**{options})")
    assert expected["_rowid"].null_count
    assert_same_rows(table.to_table(**options), expected)


def sorted_ids(keys, ids):
    """One stable pass for each key, from the last. NaN is above every number."""
    order = np.arange(len(ids))
    for column, ordering in reversed(keys):
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_floating(column.type):
            column = pc.add(column.cast(pa.float64()), 0.0)
        ranks = pc.rank(column, tiebreaker="dense").to_numpy().astype(np.int64)
        ranks = ranks if ordering.ascending else -ranks
        ranks[column.is_null().to_numpy()] = -(2**40) if ordering.nulls_first else 2**40
        order = order[np.argsort(ranks[order], kind="stable")]
    return ids.take(order)


@pytest.mark.parametrize("memory_limit", [2**40, 2**21])
def test_random_orderings(memory_limit, table, rows, configure, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    configure(memory_limit=memory_limit)
    leaves = {name: filter_table.leaves()[name].take(rows["id"]) for name in SORTABLE}
    for seed, first in enumerate(SORTABLE):
        source = random.Random(seed + memory_limit)
        names = [first, *source.sample(SORTABLE, source.randrange(3))]
        order_by = [ColumnOrdering(n, source.random() < 0.5, source.random() < 0.5) for n in names]
        expected = sorted_ids([(leaves[key.column_name], key) for key in order_by], rows["id"])
        offset, limit = source.choice([(0, None), (0, None), (0, 10), (4000, 9000)])
        found = table.to_table(["id"], None, limit, offset, order_by=order_by)
        assert found["id"] == expected.slice(offset, limit), order_by
    assert list(tmp_path.iterdir()) == []


def test_the_first_rows_of_an_ordering_are_fetched_late(table, rows):
    options = {"order_by": [ColumnOrdering("id", False)], "filter": "id < 40000", "offset": 5}
    scanner = table.scanner(limit=20, with_row_id=True, batch_size=8, **options)
    assert scanner.explain_plan().startswith("Take")
    assert [len(batch) for batch in scanner.to_batches()] == [8, 8, 4]
    assert_same_rows(scanner.to_table(), table.to_table(with_row_id=True, **options)[:20])
    assert ids_of(scanner.to_table()) == [n for n in ids_of(rows) if n < 40_000][::-1][5:25]


def test_nested_values_order_as_in_duckdb(tmp_path):
    choose = random.Random(0).choice
    words = [None, "", "a", "a\0", "ab", "b"]
    lists = [[choose(words) for _ in range(choose([0, 1, 2, 3]))] for _ in range(300)]
    pairs = [{"n": choose([None, -1, 0, 2]), "x": choose([None, -0.5, 0.0, 3.0])} for _ in lists]
    nested = pa.table({"id": range(300), "list": lists, "pair": pairs})
    table = wimble.write_dataset(nested, tmp_path)
    for name in "list", "pair":
        expected = duckdb.sql(f"SELECT id FROM nested ORDER BY {name}, id").to_arrow_table()
        assert table.to_table(["id"], order_by=[name])["id"] == expected["id"]


def test_a_sort_that_cannot_spill_says_where(table, configure, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    configure(memory_limit=2**21)
    with pytest.raises(wimble.Error, match="missing"):
        table.to_table(["id"], order_by=["code"])


def test_batch_sizes(table, rows):
    sizes = [len(batch) for batch in table.to_batches(["id"], batch_size=1000)]
    assert (max(sizes), sum(sizes)) == (1000, len(rows))
    for order_by in None, ["id"]:
        scanner = table.scanner(batch_size=1000, strict_batch_size=True, order_by=order_by)
        batches = scanner.scan_batches()
        assert {len(batch) for batch in batches[:-1]} == {1000}
        assert_same_rows(pa.Table.from_batches(batches), rows)


def test_fragments(table, rows):
    fragments = table.get_fragments()
    assert sum(fragment.count_rows() for fragment in fragments) == len(rows)
    assert table.get_fragment(1) is None  # All its rows were deleted.
    first, last = fragments[0], pickle.loads(pickle.dumps(fragments[-1]))
    head, tail = rows[: first.count_rows()], rows[-last.count_rows() :]
    assert (first.physical_rows, first.num_deletions) == (20_000, 20_000 - len(head))
    assert first.deletion_file().startswith("_deletions/0-")
    assert_same_rows(last.to_table(), tail)
    assert_same_rows(last.take([9, 2]), tail.take([9, 2]))
    assert last.count_rows("id < 49000") == pc.sum(pc.less(tail["id"], 49_000)).as_py()
    scanner = table.scanner(["id"], fragments=[last, first], offset=len(tail) - 1, limit=2)
    assert ids_of(scanner.to_table()) == [ids_of(tail)[-1], 0]
    assert table.scanner(fragments=[]).to_table().num_rows == 0


def test_samples_follow_their_seed(table, rows):
    sample = ids_of(table.sample(100, ["id"], seed=7))
    assert sample == ids_of(table.sample(100, ["id"], seed=7)) != sorted(sample)
    assert ids_of(table.sample(100, ["id"], False, seed=7)) == sorted(set(sample))
    assert set(sample) <= set(ids_of(rows))


def test_default_options_and_the_builder(written):
    defaults = {"columns": ["id"], "limit": 2, "with_row_id": True}
    table = wimble.dataset(written[0], default_scan_options=defaults)
    assert table.schema.names[-1] == "_rowid"
    assert table.to_table(offset=3).to_pydict() == {"id": [4, 5], "_rowid": [4, 5]}
    assert table.to_pandas(limit=1, with_row_id=False).to_dict("list") == {"id": [0]}
    built = ScannerBuilder(table).columns({"next": "id + 1"}).filter("id > 8").limit(n=1)
    assert built.to_scanner().to_table().to_pydict() == {"next": [10], "_rowid": [9]}


@pytest.mark.parametrize(
    ("builtin", "call", "message"),
    [
        (ValueError, lambda t: t.to_table(["nope"]), "nope"),
        (ValueError, lambda t: t.to_table(limit=-1), "limit"),
        (ValueError, lambda t: t.to_table(order_by=["nope"]), "nope"),
        (ValueError, lambda t: t.to_table(include_deleted_rows=True), "with_row_id"),
        (ValueError, lambda t: t.to_table(["_row_created_at_version"]), "stable row IDs"),
        (ValueError, lambda t: t.to_table(blob_handling="bytes"), "blob_handling"),
        (ValueError, lambda t: t.sample(10**6), "cannot sample"),
        (OSError, lambda t: t.count_rows("id >"), "."),
        (OSError, lambda t: t.take([len(t)]), "out of range"),
        (OverflowError, lambda t: t.take([-1]), "out of range"),
        (TypeError, lambda t: t.to_batches(colums=["id"]), "colums"),
        (TypeError, lambda t: t.scanner(order_by=[("id", "descending")]), "order_by"),
        (NotImplementedError, lambda t: t.to_table(full_text_query="a"), "full_text_query"),
        (NotImplementedError, lambda t: t.sql("SELECT 1"), "sql"),
    ],
)
def test_mistakes(builtin, call, message, table):
    with pytest.raises(builtin, match=message) as raised:
        call(table)
    assert isinstance(raised.value, wimble.Error)


@pytest.mark.parametrize("data_format", ["lance", "vortex"])
def test_engines(table, rows, data_format, tmp_path):
    if data_format == "vortex":
        table = wimble.write_dataset(rows, tmp_path, data_format="vortex", max_rows_per_file=9000)
    query = "SELECT count(*) AS n, sum(id) AS total FROM t WHERE id >= 19990 AND code < 'k05'"
    passing = rows.filter((pc.field("id") >= 19_990) & (pc.field("code") < "k05"))
    expected = {"n": len(passing), "total": pc.sum(passing["id"]).as_py()}
    assert expected["n"]
    with duckdb.connect() as connection:
        connection.register("t", table)
        assert connection.sql(query).fetchall() == [tuple(expected.values())]
    context = datafusion.SessionContext()
    context.register_table("t", table)
    assert context.sql(query).to_pylist() == [expected]
    for frame in table.to_polars(), pl.scan_pyarrow_dataset(table):
        found = frame.filter((pl.col("id") >= 19_990) & (pl.col("code") < "k05")).select("id")
        assert found.collect()["id"].to_list() == ids_of(passing)


def test_no_member_of_pyarrow_is_inherited(table):
    inherited = {name for name in dir(ds.UnionDataset) if not name.startswith("__")}
    own = {
        name for kind in type(table).__mro__ if "wimble" in kind.__module__ for name in vars(kind)
    }
    assert inherited - own == set()
    assert ids_of(table.filter(pc.field("id") < 3).sort_by([("id", "descending")]).head(1)) == [2]
    with pytest.raises(Exception, match="pyarrow"):
        ds.Scanner.from_dataset(table).to_table()


EVOLUTION = """
    point = pa.struct({"x": pa.int32(), "y": pa.string()})
    rows = pa.table({
        "id": range(6),
        "gone": list("abcdef"),
        "point": pa.array([{"x": n, "y": None if n == 1 else str(n)} for n in range(6)], point),
        "path": pa.array([[{"x": n, "y": "p"}] * (n % 3) for n in range(6)], pa.list_(point)),
    })
    table = lance.write_dataset(rows, path, max_rows_per_file=4, data_storage_version=version)
    table.delete("id = 2")
    table.add_columns({"twice": "id * 2"})
    table.drop_columns(["gone", "point.x"])
    table.add_columns(pa.field("gone", pa.float32()))
    table.alter_columns({"path": "point.y", "name": "label"})
    table.alter_columns({"path": "id", "data_type": pa.int32()})
    if version == "2.2":
        z = pa.array([{"z": n / 2} for n in range(5)])
        table.add_columns(pa.table({"point": z}).to_reader())
        table.drop_columns(["path.item.y"])
    table.insert(table.to_table(limit=2))
    table.insert(pa.table({"twice": [100]}))
"""


@pytest.mark.parametrize("version", ["2.0", "2.1", "2.2"])
def test_evolved_schemas(version, tmp_path, pylance):
    code = f"version = {version!r}\n{textwrap.dedent(EVOLUTION)}"
    expected = pylance.call(with_pylance, str(tmp_path), code)
    table = wimble.dataset(tmp_path)
    assert table.to_table().to_pylist() == expected.to_pylist()
    assert table.schema == table.to_table().schema == expected.schema
    assert table.take([7, 0, 4]).to_pylist() == expected.take([7, 0, 4]).to_pylist()
    for field in expected.schema.field("point").type:
        found = table.to_table([f"point.{field.name}"])[0]
        assert found.to_pylist() == pc.struct_field(expected["point"], field.name).to_pylist()
    assert table.to_table(["twice"], "point.label = '4'")[0].to_pylist() == [8]
    assert table.count_rows("gone IS NULL") == 8


def test_vortex_files_follow_the_same_changes(tmp_path, pylance):
    code = f"version = '2.2'\n{textwrap.dedent(EVOLUTION)}"
    expected = pylance.call(with_pylance, str(tmp_path / "lance"), code)
    code = code.replace("data_storage_version=version", "data_format='vortex'")
    exec(code, {"lance": wimble, "pa": pa, "path": tmp_path / "vortex"})
    table = wimble.dataset(tmp_path / "vortex")
    assert table.to_table().to_pylist() == expected.to_pylist()
    assert table.to_table().schema == expected.schema
    assert table.to_table(["point.z"], "point.label = '4'")[0].to_pylist() == [1.5]


@pytest.mark.parametrize("data_format", ["lance", "vortex"])
def test_more_layouts_than_a_scan_keeps(data_format, tmp_path):
    full = pa.table({name: [f"{name}{n}" for n in range(3)] for name in "abcde"})
    table, parts = wimble.write_dataset(full, tmp_path, data_format=data_format), [full]
    for mask in [*range(1, 32)] * 2:
        parts.append(full.select([bit for bit in range(5) if mask >> bit & 1]))
        table.insert(parts[-1])
    expected = pa.concat_tables(parts, promote_options="default")
    for columns in list("abcde"), ["d", "b"]:
        assert_same_rows(table.to_table(columns), expected.select(columns))


@pytest.mark.parametrize("data_format", ["lance", "vortex"])
def test_zone_maps_prune(data_format, tmp_path):
    rows = pa.table({"id": range(120_000)})
    table = wimble.write_dataset(rows, tmp_path, max_rows_per_file=40_000, data_format=data_format)
    table.alter_columns({"path": "id", "name": "key"})
    scanner = table.scanner(filter="key = 50000")
    assert scanner.to_table()["key"].to_pylist() == [50_000]
    assert int(re.search(r"rows_left=(\d+)", scanner.explain_plan())[1]) <= 8192


SPECIAL_TYPES = """
    blob = pa.field("blob", pa.large_binary(), metadata={"lance-encoding:blob": "true"})
    documents = pa.array(['{"b": 1, "a": [1.5, null]}', None, '"text"'], pa.json_())
    for categories in ["unused", "b", "a"], ["c", "d", "e"]:
        kinds = pa.DictionaryArray.from_arrays(pa.array([2, None, 1], pa.int8()), categories)
        nested = pa.StructArray.from_arrays([documents], ["j"])
        rows = pa.table({"json": documents, "in": nested, "kind": kinds})
        rows = rows.append_column(blob, pa.array([b"xy", None, b""], pa.large_binary()))
        lance.write_dataset(rows, path, mode="append", data_storage_version=version)
"""


@pytest.mark.parametrize("version", ["2.0", "2.1", "2.2"])
def test_types_are_those_of_pylance(version, tmp_path, pylance):
    code = f"version = {version!r}\n{textwrap.dedent(SPECIAL_TYPES)}"
    result = "table.to_table(), table.to_table(blob_handling='all_binary')"
    described, fetched = pylance.call(with_pylance, str(tmp_path), code, result)
    table = wimble.dataset(tmp_path)
    if version == "2.0":  # There pylance shows a null blob as the descriptor that stands for one.
        shown = pc.if_else(fetched["blob"].is_valid(), described["blob"], None)
        described = described.set_column(3, "blob", shown)
    assert_same_rows(table.to_table(), described)
    assert_same_rows(table.to_table(blob_handling="all_binary"), fetched)
    assert table.count_rows("json_get_int(json, 'b') = 1") == 2
    for fragment, kinds in zip(table.get_fragments(), described["kind"].chunks, strict=True):
        assert fragment.to_table(["kind"])[0].chunk(0).dictionary == kinds.dictionary.drop_null()


def test_more_files_than_descriptors(tmp_path, pylance):
    noise = np.random.default_rng(0).integers(0, 2**63, 100 * 9000)
    pylance.call(write_in_fragments, pa.table({"noise": noise}), str(tmp_path), [9000] * 100)
    done = run_python(
        """
        import resource, sys, wimble
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
        table = wimble.dataset(sys.argv[1])
        for _ in range(2):
            firsts = table.take(range(0, len(table), 9000))
            print(table.to_table()[0].to_numpy().sum(), firsts[0][-1])
        """,
        tmp_path,
    )
    assert done.stdout.splitlines() == [f"{noise.sum()} {noise[-9000]}"] * 2, done.stderr


def test_a_missing_file_is_named_and_spoils_only_its_rows(tmp_path, pylance):
    pylance.call(write_in_fragments, pa.table({"id": range(20)}), str(tmp_path), [10, 10])
    table = wimble.dataset(tmp_path)
    (lost,) = table.get_fragment(1).data_files()
    (tmp_path / "data" / lost.path).unlink()
    with pytest.raises(wimble.NotFoundError, match=lost.path):
        table.to_table()
    assert ids_of(table.head(10)) == list(range(10))
    assert table.count_rows("_rowaddr > 9") == 10
