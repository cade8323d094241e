"""DuckDB, DataFusion, Polars, pandas and pyarrow: the rows are right, and work was pushed down."""

import pickle
import random
from datetime import date, datetime
from decimal import Decimal
from itertools import chain
from zoneinfo import ZoneInfo

import datafusion
import duckdb
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pytest
from pyarrow import acero

import trips
import wimble
from support import assert_same_rows
from wimble._scanner import Scannable

# Filters that both SQL engines hand over.
PUSHED = [
    "id >= 100000 AND id < 100500",
    "vendor = 'it''s' AND riders < 2",
    "vendor IN ('CMT', 'DDS') AND riders IS NULL",
    "riders = 6 OR vendor IS NULL",
    "note = 'zone 7 of the city, in full'",
    "fare < 0.50",
    "day = DATE '2023-12-01'",
    "tip < 0.5",
    "tip = 0",
]


@pytest.fixture
def file(trips_path):
    return wimble.open_file(trips_path)


@pytest.fixture
def scans(monkeypatch):
    """The scanners that are prepared from now on."""
    prepared, prepare = [], Scannable.scanner

    def watch(*arguments, **options):
        prepared.append(prepare(*arguments, **options))
        return prepared[-1]

    monkeypatch.setattr(Scannable, "scanner", watch)
    return prepared


def run_duckdb(source, sql):
    with duckdb.connect() as connection:
        connection.register("trips", source)
        return connection.sql(sql).to_arrow_table()


def run_datafusion(source, sql):
    context = datafusion.SessionContext()
    if isinstance(source, pa.Table):
        context.register_record_batches("trips", [source.to_batches()])
    else:
        context.register_table("trips", source)
    return context.sql(sql).to_arrow_table()


@pytest.mark.parametrize("run", [run_duckdb, run_datafusion])
class TestSqlEngines:
    @pytest.mark.parametrize("where", PUSHED)
    def test_columns_and_filters_are_pushed(self, run, where, file, scans):
        sql = f"SELECT note, id FROM trips WHERE {where} ORDER BY id"
        found = run(file.to_dataset(), sql)
        assert found.num_rows > 0
        assert_same_rows(found, run(trips.plain_table(), sql))
        scan = scans[-1]
        assert len(scan.schema) <= 4
        again = file.scanner(["id"], scan._options["filter"])
        assert again.count_rows() == found.num_rows

    @pytest.mark.parametrize(
        "sql",
        [
            "SELECT count(*) FROM trips",
            "SELECT count(*) FROM trips WHERE paid",
            "SELECT vendor, sum(fare) FROM trips WHERE note LIKE '%1 of%' GROUP BY 1 ORDER BY 1",
            # DataFusion would see the values that the table hides beneath a null struct.
            "SELECT id FROM trips WHERE place['x'] = 3 AND place IS NOT NULL ORDER BY id",
            "SELECT id FROM trips WHERE tip > 19 ORDER BY id",
            "SELECT id FROM trips WHERE \"at\" < TIMESTAMP '2023-11-16 00:00:00' ORDER BY id",
            "SELECT count(*) FROM trips WHERE riders NOT IN (1, 2, 3, 5)",
            "SELECT * FROM trips WHERE id < 200 ORDER BY id LIMIT 50",
        ],
    )
    def test_queries_agree_with_the_table_in_memory(self, run, sql, file):
        assert_same_rows(run(file.to_dataset(), sql), run(trips.plain_table(), sql))

    def test_an_empty_file(self, run, tmp_path):
        wimble.write_file(trips.table().slice(0, 0), tmp_path / "empty.vortex")
        dataset = wimble.open_file(tmp_path / "empty.vortex").to_dataset()
        assert run(dataset, "SELECT count(*) FROM trips WHERE id > 1").column(0).to_pylist() == [0]


def test_duckdb_reads_a_file_as_a_stream_and_stops_early(file):
    assert run_duckdb(file, "SELECT id FROM trips LIMIT 2").to_pydict() == {"id": [0, 1]}


def test_datafusion_gets_a_partition_for_each_split(file):
    context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(1))
    context.register_table("trips", file.to_dataset())
    plan = context.sql("SELECT id FROM trips").execution_plan()
    assert plan.partition_count == len(file.splits()) > 2


def test_datafusion_gets_several_partitions_from_one_chunk(vortex_data, tmp_path):
    table = trips.table().select(["riders"])
    file = wimble.open_file(vortex_data.write(table, tmp_path / "one.vortex"))
    assert "vortex.chunked" not in file.inspect()["columns"]["riders"]["encodings"]
    context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(1))
    context.register_table("trips", file.to_dataset())
    partitions = context.sql("SELECT * FROM trips").collect_partitioned()
    assert [sum(map(len, batches)) for batches in partitions] == pytest.approx([83_333] * 3, 0.02)
    assert pa.Table.from_batches(chain.from_iterable(partitions))["riders"] == table["riders"]


def test_sql_rules_hold_only_for_datafusions_own_filter(file):
    where = ~pc.field("riders").isin([1, 2]) & (pc.field("tip") > 19)
    expected = trips.plain_table().filter(where)
    parts = file.to_dataset().get_fragments(where)
    assert sum(part.count_rows(where) for part in parts) == len(expected)
    sql = "SELECT id FROM trips WHERE id > 5 ORDER BY id"
    found = run_datafusion(file.to_dataset().filter(where), sql)
    assert_same_rows(found, run_datafusion(expected, sql))


def test_pandas(file):
    expected = trips.table().to_pandas()
    pd.testing.assert_frame_equal(pd.DataFrame.from_arrow(file), expected)
    pd.testing.assert_frame_equal(
        file.to_pandas(["id", "tip"], "id < 9"), expected[["id", "tip"]][:9]
    )


class TestDataset:
    def test_every_inherited_member_is_overridden(self, file):
        harmless = {"__new__", "__doc__", "__pyx_vtable__"}
        kinds = type(file.to_dataset()).__mro__
        ours = {name for kind in kinds[: kinds.index(ds.UnionDataset)] for name in vars(kind)}
        assert {*vars(ds.Dataset), *vars(ds.UnionDataset)} - harmless <= ours

    def test_no_view_at_any_depth(self, tmp_path):
        def table(text, binary):
            return pa.table(
                {
                    "list": pa.array([["a"]], pa.large_list(text)),
                    "fixed": pa.array([[b"a"]], pa.list_(binary, 1)),
                    "map": pa.array(
                        [[("k", {"x": b"v"})]], pa.map_(text, pa.struct({"x": binary}))
                    ),
                    "category": pa.DictionaryArray.from_arrays([0], pa.array(["a"], text)),
                    "json": pa.array(["{}"], text).view(pa.json_(text)),
                }
            )

        wimble.write_file(table(pa.string_view(), pa.binary_view()), tmp_path / "views.vortex")
        dataset = wimble.open_file(tmp_path / "views.vortex").to_dataset()
        expected = table(pa.string(), pa.binary())
        assert dataset.schema == expected.schema
        assert dataset.to_table() == expected

    def test_it_acts_as_pyarrows_own(self, file):
        where = pc.field("riders") == 3
        calls = [
            lambda d: d.to_table(),
            lambda d: d.to_table(["note", "id"], where, use_threads=False, batch_readahead=1),
            lambda d: d.to_table({"name": pc.field("place", "name")}),
            lambda d: pa.Table.from_batches(d.to_batches(filter=where, batch_size=5000)),
            lambda d: d.scanner(columns=["id"]).to_reader().read_all(),
            lambda d: d.filter(where).filter(pc.field("paid")).head(5, filter=pc.field("id") > 99),
            lambda d: d.take([9, 2]),
            lambda d: d.take([9, 2], filter=where),
            lambda d: pa.table({"rows": [d.count_rows(), d.count_rows(where)]}),
            lambda d: d.filter(pc.field("id") < 9).sort_by([("id", "descending")]).to_table(),
            lambda d: pa.concat_tables(part.to_table(filter=where) for part in d.get_fragments()),
        ]
        ours, theirs = file.to_dataset(), ds.dataset(trips.plain_table())
        for call in calls:
            assert_same_rows(call(ours), call(theirs))

    def test_it_pickles_and_joins(self, tmp_path):
        wimble.write_file({"id": [1, 2, 3], "name": ["a", "b", "c"]}, tmp_path / "a.vortex")
        dataset = wimble.open_file(tmp_path / "a.vortex").to_dataset()
        later = pickle.loads(pickle.dumps(dataset.filter(pc.field("id") > 2)))
        joined = dataset.join(later, "id", join_type="inner", right_suffix="2")
        assert joined.to_table().to_pylist() == [{"id": 3, "name": "c", "name2": "c"}]
        (fragment,) = pickle.loads(pickle.dumps(list(later.get_fragments())))
        assert fragment.count_rows() == 1

    def test_pyarrows_engine_is_refused_rather_than_crashed(self, file):
        dataset = file.to_dataset()
        for call in (
            lambda: ds.Scanner.from_dataset(dataset),
            lambda: ds.dataset([dataset, dataset]),
            lambda: ds.UnionDataset(dataset.schema, [dataset]),
            lambda: acero.ScanNodeOptions(dataset),
            lambda: ds.dataset(pa.table({"id": [1]})).join(dataset, "id"),
        ):
            with pytest.raises(wimble.UnsupportedError):
                call()

    def test_what_reaches_the_native_dataset_raises_rather_than_finding_no_rows(self, file):
        dataset = file.to_dataset()
        for call in (
            lambda: ds.FilteredDataset(dataset, pc.scalar(True)).to_table(),
            lambda: next(ds.Dataset._get_fragments(dataset, None)).to_table(),
        ):
            with pytest.raises(OSError, match="to_reader"):
                call()
        with pytest.raises(pa.ArrowInvalid):  # The native dataset has no columns.
            ds.FilteredDataset(dataset, pc.field("paid"))

    def test_pyarrow_writes_it_out(self, file, tmp_path):
        ds.write_dataset(file.to_dataset().filter("id < 99"), tmp_path, format="ipc")
        assert_same_rows(ds.dataset(tmp_path, format="ipc").to_table(), trips.plain_table()[:99])


col = pl.col

# Predicates that are pushed exactly.
EXACT = [
    col("id").is_between(1000, 2000, closed="right"),
    pl.lit(3) < col("riders"),
    col("riders").is_in([1, None, 4]),
    col("riders").is_null(),
    col("vendor") != "CMT",
    col("vendor").is_in(["it's", "DDS"]),
    col("note") >= "zone 8",
    col("note").str.starts_with("zone 1"),
    col("note").str.ends_with("2 of the city, in full"),
    col("note").str.contains("5 of"),
    col("tip") > 19.5,
    col("tip") <= 0.0,
    col("tip") == 0.0,
    col("tip").is_nan(),
    col("fare") < Decimal("2.505"),
    col("fare") == 24,
    col("fare").is_between(0.05, 0.07),
    col("paid"),
    col("day") > date(2024, 1, 20),
    col("at") < datetime(2023, 11, 16, 3, tzinfo=ZoneInfo("Asia/Tokyo")),
    col("place").struct.field("x") == 3,
]
NOT_PUSHED = [
    col("id") % 7 == 0,
    col("tip") >= float("nan"),
    col("riders").eq_missing(2),
    col("note").str.contains("e [12] of"),
    col("stops").list.len() > 1,
    col("riders") > col("tip"),
]


class TestPolars:
    @pytest.fixture(scope="class")
    @staticmethod
    def frame():
        return pl.from_arrow(trips.table())

    def check(self, file, frame, query):
        found = query(file.to_polars()).collect()
        polars.testing.assert_frame_equal(found, query(frame.lazy()).collect(), check_exact=True)
        return found

    @pytest.mark.parametrize("predicate", EXACT, ids=str)
    def test_predicates_are_pushed(self, predicate, file, frame, scans):
        found = self.check(file, frame, lambda rows: rows.filter(predicate).select("id"))
        assert 0 < len(found) == scans[-1].count_rows()
        assert len(scans[-1].schema) <= 2

    def test_the_known_half_of_an_and_is_pushed(self, file, frame, scans):
        self.check(file, frame, lambda rows: rows.filter((col("id") < 70) & NOT_PUSHED[0]))
        assert scans[-1].count_rows() == 70

    def test_nulls_are_dropped_where_no_row_is_false(self, file, frame, scans):
        found = self.check(file, frame, lambda rows: rows.filter(~col("riders").is_in([8, 9])))
        assert len(found) == frame["riders"].count() < scans[-1].count_rows()

    def test_random_combinations_lose_no_row(self, file, frame):
        source = random.Random(0)

        def draw(depth):
            if depth == 0:
                return source.choice(EXACT + NOT_PUSHED)
            left, right = draw(depth - 1), draw(source.randrange(depth))
            return source.choice([left & right, left | right, ~(left & right), ~(left | right)])

        for predicate in [~leaf for leaf in EXACT] + [draw(1 + n % 2) for n in range(60)]:
            self.check(file, frame, lambda rows, keep=predicate: rows.filter(keep).select("id"))

    def test_limits(self, file, frame, scans):
        self.check(file, frame, lambda rows: rows.head(10))
        assert scans[-1].count_rows() == 10
        self.check(file, frame, lambda rows: rows.head(100).filter(col("riders") == 1))
        self.check(file, frame, lambda rows: rows.filter(col("riders") == 1).head(100))
        self.check(file, frame, lambda rows: rows.select(pl.len()))
        self.check(file, frame, lambda rows: rows.filter(col("id") < 0))
