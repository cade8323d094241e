"""wimble.ray on a real cluster with two workers. test_ray.py runs these."""

import fcntl
import os
import socket
import struct
import tempfile

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import manual
import wimble
from support import ROOT

if [name for _, name in socket.if_nameindex()] != ["lo"]:
    pytest.skip("Ray starts only where there is no network", allow_module_level=True)

import ray
from ray.data.expressions import col

import wimble.ray

ROWS = pa.table({"id": range(1200), "word": [f"w{i % 7}" for i in range(1200)]})


@pytest.fixture(scope="module", autouse=True)
def _cluster():
    set_flags, up = 0x8914, 0x1  # SIOCSIFFLAGS and IFF_UP
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sh22x", b"lo", up))
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "WIMBLE_DURABLE": "0"}
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        ray.init(
            address="local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=200 << 20,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
        )
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = False
        yield
        ray.shutdown()


def collect(rows) -> pa.Table:
    return pa.concat_tables(ray.get(rows.to_arrow_refs()))


def _pylance_reads(path):
    import lance

    return lance.dataset(path).to_table()


def test_files(tmp_path, monkeypatch):
    views = ROWS.cast(pa.schema({"id": pa.int64(), "word": pa.string_view()}))
    wimble.write_file(views.slice(0, 500), tmp_path / "a.vortex")
    wimble.write_file(ROWS.slice(500).select(["word", "id"]), tmp_path / "b.lance")
    rows = wimble.ray.read_files(tmp_path / "*", override_num_blocks=2)
    assert rows.count() == len(ROWS)
    assert collect(rows) == ROWS

    assert rows.filter(expr=col("id") < 600).count() == 600

    pushed = []
    source = wimble.ray._reading._Source
    plan = source.get_read_tasks

    def watch(self, *arguments, **options):
        pushed.append((self._names(), self.get_current_predicate() is not None))
        return plan(self, *arguments, **options)

    monkeypatch.setattr(source, "get_read_tasks", watch)
    rows = wimble.ray.read_files(tmp_path / "*", filter="id >= 400", override_num_blocks=2)
    found = collect(rows.filter(expr=col("word") == "w3").select_columns(["id"]))
    assert found["id"].to_pylist() == [i for i in range(400, 1200) if i % 7 == 3]
    assert pushed[-1] == (["id"], True)


def test_a_table_from_writing_to_compaction(tmp_path, pylance):
    path, crashed = tmp_path / "table", tmp_path / "crashed"

    class CrashingSink(wimble.ray.TableSink):
        def write(self, blocks, ctx):
            staged = super().write(blocks, ctx)
            if ctx.task_idx == 1 and not crashed.exists():
                crashed.touch()
                os._exit(1)
            return staged

    blocks = ray.data.from_arrow([ROWS.slice(start, 300) for start in (0, 300, 600)])
    blocks.write_datasink(CrashingSink(path))
    assert len(list((path / "data").iterdir())) == 4
    table = wimble.ray.write_table(ray.data.from_arrow(ROWS.slice(900)), path, mode="append")
    assert (table.version, len(table.get_fragments())) == (2, 4)
    assert pylance.call(_pylance_reads, path) == ROWS

    table.delete("id % 10 = 0")
    table = wimble.ray.add_columns(
        path, lambda batch: pa.record_batch({"twice": pc.multiply(batch["id"], 2)})
    )
    expected = ROWS.append_column("twice", pc.multiply(ROWS["id"], 2))
    expected = expected.filter([i % 10 != 0 for i in range(len(ROWS))])
    assert table.version == 4
    rows = wimble.ray.read_table(path, override_num_blocks=3)
    assert collect(rows) == expected
    assert rows.filter(expr=col("twice") < 20).count() == 9

    metrics = wimble.ray.compact_files(path, {"target_rows_per_fragment": 540})
    assert (metrics.fragments_removed, metrics.fragments_added) == (4, 2)
    assert pylance.call(_pylance_reads, path) == expected
    assert wimble.ray.read_table(path, version=1).count() == 900


def test_pushdown_gives_what_ray_alone_does(tmp_path):
    table = ROWS.append_column("x y", pa.array([None, 1.5, float("nan"), -0.0] * 300))
    wimble.write_dataset(table, tmp_path, max_rows_per_file=500)
    queries = [
        lambda rows: rows.rename_columns({"id": "word", "word": "id"}).filter(expr=col("word") < 3),
        lambda rows: rows.filter(expr=~(col("x y") > 0)).select_columns(["word", "id"]).limit(700),
        lambda rows: rows.filter(expr=col("id") / 8 == 1).select_columns(["id"]),
        lambda rows: rows.filter(expr=col("word").is_in(["w1"]) & col("x y").is_null()),
    ]
    for query in queries:
        found = query(wimble.ray.read_table(tmp_path, override_num_blocks=2))
        assert str(found.take_all()) == str(query(ray.data.from_arrow(table)).take_all())


def test_no_rows(tmp_path):
    wimble.write_dataset(ROWS.slice(0, 0), tmp_path / "a")
    rows = wimble.ray.read_table(tmp_path / "a")
    assert (rows.count(), rows.schema().names) == (0, ["id", "word"])
    made = wimble.ray.write_table(rows, tmp_path / "b", schema=ROWS.schema)
    assert made.to_table() == ROWS.slice(0, 0)
    assert wimble.ray.compact_files(made).fragments_removed == 0


def test_a_table_that_appears_meanwhile_is_not_replaced(tmp_path):
    sink = wimble.ray.TableSink(tmp_path, mode="append")
    wimble.write_dataset(ROWS, tmp_path)
    with pytest.raises(wimble.ConflictError, match="another writer"):
        ray.data.from_arrow(ROWS.slice(0, 1)).write_datasink(sink)
    assert wimble.dataset(tmp_path).to_table() == ROWS


def test_a_failed_write_changes_nothing(tmp_path):
    path = tmp_path / "table"
    wimble.write_dataset(ROWS, path)
    blocks = ray.data.from_arrow([ROWS, pa.table({"id": ["one"], "word": ["w"]})])
    with pytest.raises(wimble.ConflictError, match="already exists"):
        wimble.ray.write_table(blocks, path)
    with pytest.raises(wimble.InvalidArgumentError, match="mode must be"):
        wimble.ray.write_table(blocks, tmp_path / "new", mode="apend")
    with pytest.raises(Exception, match="column 'id'"):
        wimble.ray.write_table(blocks, path, mode="overwrite")
    assert wimble.dataset(path).version == 1


def test_the_manual_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual.run(manual.examples(ROOT / "docs" / "ray.md"))
