"""Reading and writing files from Python: the forms that arguments take, and the errors."""

import io
import json
import pickle
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pytest

import trips
import wimble
from support import ROOT, assert_same_rows

SMALL = pa.table({"a": [1, 2, None], "b": [0.5, None, 2.5]})


class Boom(Exception):
    pass


@pytest.fixture
def file(trips_path):
    return wimble.open_file(trips_path)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.vortex"


def to_bytes(data, **options):
    sink = io.BytesIO()
    wimble.write_file(data, sink, **options)
    return sink.getvalue()


def as_plain(table):
    return table.cast(pa.schema(map(trips.plain_table().field, table.column_names)))


def test_the_version_is_the_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert wimble.__version__ == project["version"]


class TestWriting:
    class OnlyArray:
        def __arrow_c_array__(self, requested_schema=None):
            return SMALL.to_batches()[0].__arrow_c_array__()

    @pytest.mark.parametrize(
        "make",
        [
            lambda: SMALL,
            lambda: SMALL.to_batches()[0],
            lambda: SMALL.to_reader(1),
            lambda: iter(SMALL.to_batches(2)),
            lambda: [SMALL.slice(0, 1), SMALL.slice(1)],
            lambda: SMALL.to_pydict(),
            lambda: [{"a": 1, "b": 0.5}, {"a": 2}, {"b": 2.5}],
            lambda: SMALL.to_pandas(types_mapper=pd.ArrowDtype),
            lambda: pl.from_arrow(SMALL),
            lambda: ds.dataset(SMALL),
            lambda: ds.dataset(SMALL).scanner(),
            lambda: wimble.open_file(to_bytes(SMALL)),
            lambda: wimble.open_file(to_bytes(SMALL)).scanner(),
            OnlyArray,
        ],
    )
    def test_every_form_of_data(self, make, path):
        wimble.write_file(make(), path)
        assert_same_rows(wimble.open_file(path).to_table(), SMALL)

    def test_rows_keep_keys_that_the_first_lacks(self):
        file = wimble.open_file(to_bytes([{"z": 1}, {"a": "x", "z": 2}]))
        assert file.to_table().to_pydict() == {"z": [1, 2], "a": [None, "x"]}
        assert file.schema.names == ["z", "a"]

    def test_a_schema_converts_the_data_and_types_an_empty_stream(self):
        schema = pa.schema({"a": pa.int8(), "b": pa.float32()})
        for data in SMALL, SMALL.to_pydict(), SMALL.to_pylist():
            table = wimble.open_file(to_bytes(data, schema=schema)).to_table()
            assert_same_rows(table, SMALL.cast(schema))
        assert wimble.open_file(to_bytes([], schema=schema)).to_table() == schema.empty_table()

    def test_a_pandas_frame_comes_back_with_its_index(self):
        frame = pd.DataFrame({"x": [1.5, 2.5]}, index=pd.Index([7, 9], name="key"))
        pd.testing.assert_frame_equal(wimble.open_file(to_bytes(frame)).to_pandas(), frame)

    def test_the_schema_and_metadata_come_back(self, file):
        assert file.schema.equals(trips.table().schema, check_metadata=True)
        assert (len(file), file.format, file.metadata) == (trips.ROWS, "vortex", {})
        stored = wimble.open_file(to_bytes(SMALL, metadata={"raw": b"\xff\0", "text": "é"}))
        assert stored.metadata == {"raw": b"\xff\0", "text": "é".encode()}

    def test_progress_ends_at_the_totals(self, path):
        calls = []
        wimble.write_file(trips.table(), path, progress=lambda *totals: calls.append(totals))
        assert calls == sorted(calls)
        assert calls[-1] == (trips.ROWS, path.stat().st_size)

    def test_options_reach_the_compressor(self):
        words = pa.table(
            {"w": [f"the {n * n % 977}th word of {n % 13}, {n}" for n in range(20_000)]}
        )

        def encodings(**options):
            file = wimble.open_file(to_bytes(words, **options))
            assert file.to_table() == words
            return file.inspect()["columns"]["w"]["encodings"]

        dense = {"vortex.zstd", "vortex.pco"}
        assert not dense.isdisjoint(encodings(compact=True))
        assert dense.isdisjoint(encodings())
        assert dense.isdisjoint(encodings(compact=True, edition="core2025.05.0"))
        assert encodings(edition=None)
        assert encodings(edition=["core2025.05.0", "default"], target="cuda")

    def test_a_file_object_that_takes_a_little_at_a_time(self):
        class Narrow(io.RawIOBase):
            taken = b""

            def writable(self):
                return True

            def write(self, data):
                self.taken += data[:100]
                return len(data[:100])

        sink = Narrow()
        wimble.write_file(SMALL, sink)
        assert sink.taken == to_bytes(SMALL)

    @pytest.mark.parametrize("culprit", ["iterator", "reader", "progress"])
    @pytest.mark.parametrize("error", [Boom("mine"), ValueError("mine"), KeyboardInterrupt()])
    def test_the_callers_exception_passes_and_the_old_file_stays(self, culprit, error, path):
        def fail(*_):
            raise error

        def batches():
            yield from SMALL.to_batches()
            if culprit != "progress":
                fail()

        path.write_bytes(b"old")
        data = batches()
        if culprit == "reader":
            data = pa.RecordBatchReader.from_batches(SMALL.schema, data)
        with pytest.raises(type(error)) as raised:
            wimble.write_file(data, path, progress=fail if culprit == "progress" else None)
        assert raised.value is error
        assert list(path.parent.iterdir()) == [path]
        assert path.read_bytes() == b"old"

    @pytest.mark.parametrize(
        ("data", "options", "built_in", "words"),
        [
            (42, {}, TypeError, "data must be"),
            ("text", {}, TypeError, "data must be"),
            ([1, 2], {}, TypeError, "each item of data"),
            ([], {}, ValueError, "data is empty"),
            ([{"a": 1}, 2], {}, TypeError, "each row"),
            ({"a": [1], "b": [1, 2]}, {}, ValueError, "length"),
            ({"a": [1, "x"]}, {}, ValueError, "cannot be converted"),
            (pa.array([1]), {}, ValueError, "cannot be converted"),
            ([SMALL, pa.table({"a": ["x"], "b": [1.0]})], {}, ValueError, "string .* column 'a'"),
            ([SMALL, SMALL.select(["b", "a"])], {}, ValueError, "batch 2 .* columns"),
            ({"a": [1], "c": [2]}, {"schema": pa.schema({"a": "int8"})}, ValueError, "'c'"),
            (SMALL, {"format": "lance", "version": "2.3"}, NotImplementedError, "2.3"),
            (SMALL, {"format": "orc"}, ValueError, "orc"),
            (SMALL, {"version": "2.1"}, ValueError, "version"),
            (SMALL, {"edition": "core1999"}, ValueError, "core1999"),
            (SMALL, {"edition": 5}, TypeError, "edition"),
            (SMALL, {"target": "tpu"}, ValueError, "target"),
            (SMALL, {"compact": "no"}, TypeError, "compact"),
            (SMALL, {"metadata": {"k": 1}}, TypeError, "metadata"),
            (SMALL, {"progress": True}, TypeError, "progress"),
            (SMALL, {"storage_options": {"region": "x"}}, ValueError, "storage_options"),
        ],
    )
    def test_mistakes(self, data, options, built_in, words, path):
        with pytest.raises(wimble.Error, match=words) as raised:
            wimble.write_file(data, path, **options)
        assert isinstance(raised.value, built_in)
        assert list(path.parent.iterdir()) == []

    def test_the_default_for_durable_is_checked(self, monkeypatch, path):
        monkeypatch.setenv("WIMBLE_DURABLE", "maybe")
        with pytest.raises(wimble.InvalidArgumentError, match="WIMBLE_DURABLE"):
            wimble.write_file(SMALL, path)
        wimble.write_file(SMALL, path, durable=True)
        assert len(wimble.open_file(path)) == 3


class TestSources:
    def test_every_form_of_source_reads_and_pickles(self, tmp_path, monkeypatch):
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.chdir(tmp_path)
        wimble.write_file(SMALL, "~/a b.vortex")
        path = tmp_path / "a b.vortex"
        data = path.read_bytes()
        with path.open("rb") as stream, pa.OSFile(str(path)) as native:
            sources = [path, str(path), "~/a b.vortex", "a b.vortex", path.as_uri()]
            sources += [data, bytearray(data), pa.py_buffer(data), np.frombuffer(data, np.uint8)]
            files = [
                wimble.open_file(each) for each in [*sources, io.BytesIO(data), stream, native]
            ]
            monkeypatch.chdir("/")
            for file in files:
                assert file.to_table() == SMALL
                assert pickle.loads(pickle.dumps(file)).to_table() == SMALL

    def test_a_file_object_is_read_only_by_callers(self, trips_path):
        class Watched(io.FileIO):
            def read(self, size):
                readers.add(threading.get_ident())
                return super().read(min(size, 100_000))

        readers = set()
        with Watched(trips_path) as stream:
            assert_same_rows(wimble.open_file(stream).to_table(), trips.table())
        assert readers == {threading.get_ident()}

    def test_a_file_objects_exception_passes_every_time(self, trips_path):
        class Flaky(io.FileIO):
            broken = False

            def read(self, size):
                if self.broken:
                    raise Boom
                return super().read(size)

        with Flaky(trips_path) as stream:
            batches = wimble.open_file(stream).to_batches()
            stream.broken = True
            for _ in range(2):
                with pytest.raises(Boom):
                    next(batches)

    def test_a_closed_file_refuses_calls_but_its_streams_go_on(self, trips_path):
        with wimble.open_file(trips_path) as file:
            batches = file.to_batches(["id"])
            file.take([0])
        assert sum(map(len, batches)) == trips.ROWS
        for call in file.to_table, file.inspect, lambda: file.take([0]):
            with pytest.raises(wimble.InvalidArgumentError, match="closed"):
                call()

    def test_many_files_as_one(self, tmp_path):
        wimble.write_file(SMALL.select(["b", "a"]).slice(1), tmp_path / "2.vortex")
        wimble.write_file(SMALL.slice(0, 1), tmp_path / "1.vortex")
        for given in tmp_path / "*.vortex", sorted(tmp_path.iterdir()):
            files = pickle.loads(pickle.dumps(wimble.open_files(given)))
            assert files.to_table() == SMALL
            assert files.take([2, 0]) == SMALL.take([2, 0])
        with pytest.raises(wimble.NotFoundError, match="no file matches"):
            wimble.open_files(tmp_path / "*.nothing")
        with pytest.raises(wimble.InvalidArgumentError, match="give a glob"):
            wimble.open_files(tmp_path)

    @pytest.mark.parametrize(
        ("source", "error", "built_in"),
        [
            ("missing.vortex", wimble.NotFoundError, FileNotFoundError),
            ("missing-\udcff.vortex", wimble.NotFoundError, ValueError),
            (b"", wimble.CorruptError, OSError),
            (b"PAR1" * 100, wimble.CorruptError, OSError),
            ("nothing://bucket/a.vortex", wimble.UnsupportedError, NotImplementedError),
            ("a\0b", wimble.InvalidArgumentError, ValueError),
            (None, wimble.InvalidArgumentError, TypeError),
            (io.StringIO("text"), wimble.InvalidArgumentError, TypeError),
            (np.zeros(100, np.uint8)[::2], wimble.InvalidArgumentError, TypeError),
        ],
    )
    def test_bad_sources(self, source, error, built_in):
        with pytest.raises(error) as raised:
            wimble.open_file(source)
        assert isinstance(raised.value, built_in)
        assert type(pickle.loads(pickle.dumps(raised.value))) is type(raised.value)

    def test_storage_options_are_refused_for_a_local_path(self, trips_path):
        assert len(wimble.open_file(trips_path, storage_options={})) == trips.ROWS
        with pytest.raises(wimble.InvalidArgumentError, match="region"):
            wimble.open_file(trips_path, storage_options={"region": "x"})

    def test_damage_met_midway_is_typed(self):
        noise = pa.table({"n": np.random.default_rng(0).integers(0, 2**63, 1_000_000)})
        data = bytearray(to_bytes(noise))
        data[len(data) * 3 // 4] ^= 1
        file = wimble.open_file(data)
        for batches in file.to_batches(), iter(file.scanner().to_reader()):
            assert len(next(batches)) > 0
            with pytest.raises(wimble.CorruptError, match="checksum"):
                list(batches)
        assert wimble.open_file(data, verify=False).to_table() != noise


class TestScans:
    def test_everything(self, file):
        assert_same_rows(file.to_table(), trips.table())
        assert_same_rows(pa.table(file), trips.table())
        assert_same_rows(pa.Table.from_batches(file.to_batches()), trips.table())
        assert_same_rows(file.head(3), trips.table().slice(0, 3))

    def test_columns_by_name_path_and_expression(self, file):
        expected = trips.plain_table()
        assert file.to_table(iter(["fare", "id"])) == expected.select(["fare", "id"])
        x = pc.struct_field(expected["place"], "x")
        assert file.to_table(["place.x"]).column(0) == x
        computed = file.to_table({"next": "id + 1", "x": pc.field("place", "x")})
        assert computed.to_pydict() == {"next": list(range(1, trips.ROWS + 1)), "x": x.to_pylist()}
        assert file.to_table([]).shape == (trips.ROWS, 0)

    def test_filters_ranges_offsets_and_limits(self, file):
        where = (pc.field("riders") > 4) & (pc.field("vendor") == "CMT")
        expected = trips.plain_table().slice(1000, 199_000).filter(where).slice(7, 9000)
        for filter in where, "riders > 4 AND vendor = 'CMT'":
            found = file.to_table(None, filter, row_range=(1000, 200_000), offset=7, limit=9000)
            assert_same_rows(as_plain(found), expected)
            assert file.count_rows(filter) == trips.plain_table().filter(where).num_rows
        assert file.count_rows() == trips.ROWS
        assert file.to_table(limit=0).schema == file.schema

    def test_other_layouts_and_batch_sizes(self, file):
        batches = list(file.to_batches(schema=trips.plain_table().schema, batch_size=30_000))
        assert max(map(len, batches)) <= 30_000
        assert_same_rows(pa.Table.from_batches(batches), trips.plain_table())

    def test_splits_partition_the_file(self, file):
        splits = file.splits(["id"])
        assert [splits[0][0], splits[-1][1]] == [0, trips.ROWS]
        assert all(first[1] == second[0] for first, second in pairwise(splits))
        assert all(0 < stop - start <= 100_000 for start, stop in splits)
        assert file.splits(rows=120_000) == [(0, 120_000), (120_000, 240_000), (240_000, 250_000)]

    def test_a_scanner_runs_again_on_many_threads_and_pickles(self, file):
        scanner = file.scanner(["id", "fare"], pc.field("paid"))
        expected = trips.plain_table().filter(pc.field("paid")).select(["id", "fare"])
        with ThreadPoolExecutor(3) as pool:
            assert pa.concat_tables(pool.map(scanner.to_table, scanner.splits())) == expected
        assert scanner.count_rows() == len(expected)
        assert scanner.to_reader().read_all() == pa.table(scanner) == expected
        assert pickle.loads(pickle.dumps(scanner)).to_table() == expected
        assert "paid" in scanner.explain_plan()
        assert scanner.analyze_plan() != scanner.explain_plan()

    def test_inspect(self, file, trips_path):
        report = json.loads(json.dumps(file.inspect()))
        assert list(report["columns"]) == file.schema.names
        assert all(column["encodings"] for column in report["columns"].values())
        total = sum(column["bytes"] for column in report["columns"].values())
        assert 0.9 * trips_path.stat().st_size < total <= trips_path.stat().st_size

    def test_the_memory_limit(self, file, configure):
        configure(threads=1, memory_limit=10_000)
        with pytest.raises(wimble.LimitError) as raised:
            file.to_table()
        assert isinstance(raised.value, MemoryError)

    @pytest.mark.parametrize(
        ("options", "built_in", "words"),
        [
            ({"limit": -1}, ValueError, "limit must be at least 0"),
            ({"limit": 1.5}, TypeError, "limit"),
            ({"limit": 2**64}, ValueError, "limit"),
            ({"offset": -1}, ValueError, "offset"),
            ({"batch_size": 0}, ValueError, "batch_size"),
            ({"row_range": (5, 2)}, ValueError, "row_range"),
            ({"row_range": (0, trips.ROWS + 1)}, ValueError, "range"),
            ({"row_range": 5}, TypeError, "row_range"),
            ({"columns": "id"}, TypeError, "columns"),
            ({"columns": [0]}, TypeError, "column name"),
            ({"columns": ["vendr"]}, ValueError, "vendr"),
            ({"columns": {"x": 1}}, TypeError, "'x'"),
            ({"filter": "id >"}, ValueError, "position|end"),
            ({"filter": "id = '\ud800'"}, ValueError, "Unicode"),
            ({"filter": True}, TypeError, "filter"),
            ({"filter": pc.field(0) > 1}, NotImplementedError, "filter"),
            ({"schema": "id"}, TypeError, "schema"),
            ({"schema": pa.schema({"id": pa.string()})}, ValueError, "id"),
        ],
    )
    def test_mistakes(self, file, options, built_in, words):
        with pytest.raises(wimble.Error, match=words) as raised:
            file.to_batches(**options)
        assert isinstance(raised.value, built_in)


class TestTake:
    ROWS = (120, 3, 120, 0)

    @pytest.mark.parametrize(
        "form",
        [
            list,
            tuple,
            iter,
            np.array,
            lambda rows: np.array(rows, np.uint8),
            lambda rows: np.array(rows, ">i4"),
            lambda rows: np.array(rows[::-1])[::-1],
            lambda rows: list(np.array(rows)),
            pa.array,
            lambda rows: pa.array([9, *rows, 9], pa.int16()).slice(1, len(rows)),
            lambda rows: pa.chunked_array([rows[:1], rows[1:]]),
            pd.Series,
            pl.Series,
        ],
    )
    def test_every_form_of_indices(self, file, form):
        assert file.take(form(self.ROWS), ["id"]).column(0).to_pylist() == list(self.ROWS)

    def test_all_columns_and_no_rows(self, file):
        rows = np.random.default_rng(1).integers(0, trips.ROWS, 500)
        assert_same_rows(as_plain(file.take(rows)), trips.plain_table().take(rows))
        for nothing in [], np.array([]), pa.array([]), range(0):
            assert file.take(nothing).shape == (0, len(file.schema))

    def test_each_list_of_columns_gets_its_own(self, file):
        names = file.schema.names
        for columns in 2 * [[a, b] for a in names[:6] for b in names[6:]]:
            assert (
                file.take([5], columns).to_pylist()
                == trips.table()[5:6].select(columns).to_pylist()
            )
        assert file.take([5], {"twice": "id * 2"}).to_pylist() == [{"twice": 10}]

    @pytest.mark.parametrize(
        ("indices", "built_in"),
        [
            ([trips.ROWS], IndexError),
            ([-1], IndexError),
            ([2**70], IndexError),
            (np.array([0, -1]), IndexError),
            (np.array([2**63], np.uint64), IndexError),
            (pa.array([1, None]), ValueError),
            (pa.array([1.0]), TypeError),
            (np.array([True]), TypeError),
            (np.array([[1, 2]]), TypeError),
            ([True], TypeError),
            ([1.0], TypeError),
            ([None], TypeError),
            (b"\1", TypeError),
            (5, TypeError),
            (None, TypeError),
        ],
    )
    def test_mistakes(self, file, indices, built_in):
        with pytest.raises(wimble.InvalidArgumentError) as raised:
            file.take(indices)
        assert isinstance(raised.value, built_in)
