"""Compaction keeps every row, its place, its ID and its lineage, whatever happens meanwhile."""

import pickle
import random
import shutil
from datetime import timedelta

import pyarrow as pa
import pytest
from upkeep_support import LINEAGE, UPSERT, builder, call, files_in, numbered, read, with_fragments

import wimble
from wimble.optimize import Compaction, CompactionPlan, CompactionTask, RewriteResult

TEN_ROWS = {"target_rows_per_fragment": 10}
TRACED = {"columns": ["id", "text", *LINEAGE]}


def sizes(table):
    return [fragment.physical_rows for fragment in table.get_fragments()]


def execute_all(table, options=TEN_ROWS):
    return [task.execute(table) for task in Compaction.plan(table, options).tasks]


def compact_in_pylance(path, options):
    import lance
    from lance.optimize import Compaction

    table = lance.dataset(path)
    tasks = [[each.id for each in task.fragments] for task in Compaction.plan(table, options).tasks]
    metrics = table.optimize.compact_files(**options)
    return tasks, repr(metrics), sorted(sizes(table))


@pytest.mark.parametrize(
    "options",
    [
        {},
        TEN_ROWS,
        {**TEN_ROWS, "materialize_deletions": False},
        {**TEN_ROWS, "materialize_deletions_threshold": 0.4},
        {**TEN_ROWS, "max_source_fragments": 4},
        {**TEN_ROWS, "max_source_rows": 1, "source_budget_mode": "soft"},
        {**TEN_ROWS, "excluded_fragment_ids": [4, 99]},
    ],
    ids=str,
)
def test_the_same_fragments_are_chosen_as_by_pylance(tmp_path, pylance, options):
    table = with_fragments(tmp_path / "ours", [3, 3, 20, 6, 6, 6, 6, 6, 30, 20, 2])
    table.delete("id BETWEEN 60 AND 65 OR id = 90")
    shutil.copytree(tmp_path / "ours", tmp_path / "theirs")
    tasks = [[each.id for each in task.fragments] for task in Compaction.plan(table, options).tasks]
    metrics = table.optimize.compact_files(**options)
    theirs = pylance.call(compact_in_pylance, tmp_path / "theirs", options)
    assert (tasks, repr(metrics), sorted(sizes(table))) == theirs


@pytest.mark.parametrize("data_format", ["lance", "vortex"])
@pytest.mark.parametrize("stable", [False, True])
def test_rows_keep_their_order_ids_and_lineage(tmp_path, pylance, stable, data_format):
    table = with_fragments(
        tmp_path, [20, 3, 3, 20, 30, 20], enable_stable_row_ids=stable, data_format=data_format
    )
    table.update({"text": "'changed'"}, "id IN (21, 30)")
    table.delete("id BETWEEN 50 AND 60 OR id = 80")
    options = TRACED if stable else {}
    before, untouched = table.to_table(**options), files_in(tmp_path / "data")

    metrics = table.optimize.compact_files(**TEN_ROWS)

    assert (metrics.fragments_removed, metrics.fragments_added) == (3, 2)
    assert len(files_in(tmp_path / "data") - untouched) == 2
    assert (sizes(table), table.get_fragments()[0].fragment_id) == ([20, 5, 20, 19, 20, 2], 0)
    version = table.version
    assert table.optimize.compact_files(**TEN_ROWS).fragments_removed == 0
    assert table.latest_version == version
    table.cleanup_old_versions(timedelta(0))
    assert read("wimble", tmp_path, None, options) == before
    if data_format == "lance":
        assert pylance.call(read, "lance", tmp_path, None, options) == before


@pytest.mark.parametrize("options", [{"keep_row_order": False}, {"excluded_fragment_ids": [2]}])
def test_rows_can_move_so_that_other_fragments_keep_their_ids(tmp_path, options):
    table = with_fragments(tmp_path, [2, 2, 10])
    table.optimize.compact_files(**TEN_ROWS, **options)
    assert [fragment.fragment_id for fragment in table.get_fragments()] == [2, 3]
    assert table.to_table()["id"].to_pylist() == [*range(4, 14), *range(4)]


def test_a_plan_travels_and_commits_in_parts(tmp_path):
    table = with_fragments(tmp_path, [3, 3, 20, 3, 3, 20, 3, 3])
    plan = Compaction.plan(table, TEN_ROWS)
    assert CompactionPlan.from_json(plan.json()) == pickle.loads(pickle.dumps(plan)) == plan
    assert (plan.read_version, plan.num_tasks()) == (8, 3)
    table.insert(numbered(58, 60))
    results = [CompactionTask.from_json(task.json()).execute(table) for task in plan.tasks]
    assert [[each.id for each in result.original_fragments] for result in results[:1]] == [[0, 1]]
    assert [each.physical_rows for each in results[0].new_fragments] == [6]
    for index in (1, 0, 2):
        result = RewriteResult.from_json(pickle.loads(pickle.dumps(results[index])).json())
        assert Compaction.commit(table, [result]) == result.metrics
        assert table.to_table() == numbered(0, 60)
    assert sizes(table) == [6, 20, 6, 20, 6, 2]
    with pytest.raises(wimble.ConflictError, match="gone"):
        Compaction.commit(table, results)


@pytest.mark.parametrize("seed", range(8))
def test_changes_made_meanwhile_are_kept(tmp_path, pylance, seed):
    rng = random.Random(seed)
    lengths = [rng.choice([1, 4, 9, 25]) for _ in range(10)]
    table = with_fragments(tmp_path, lengths, enable_stable_row_ids=seed % 2 == 0)

    def some():
        start = rng.randrange(sum(lengths))
        return f"id % 13 = {rng.randrange(13)} OR id BETWEEN {start} AND {start + 5}"

    table.delete(some())
    results = execute_all(table)
    compactor = wimble.dataset(tmp_path)
    table.insert(numbered(1000, 1003))
    table.delete(some())
    table.update({"text": "'late'"}, some())
    builder(table, "id", UPSERT).execute(numbered(3, 6))
    options = TRACED if seed % 2 == 0 else {}
    before = table.to_table(**options)

    Compaction.commit(compactor, results)

    assert compactor.to_table(**options) == before
    assert pylance.call(read, "lance", tmp_path, None, options) == before


@pytest.mark.parametrize("change", ["column", "cast", "restore", "overwrite", "rival"])
def test_stale_results_are_refused_and_a_stale_handle_plans_again(tmp_path, change):
    table = with_fragments(tmp_path, [3, 3])
    table.delete("id = 1")
    stale, results = wimble.dataset(tmp_path), execute_all(table)
    {
        "column": lambda: table.add_columns({"twice": "id * 2"}),
        "cast": lambda: table.alter_columns({"path": "id", "data_type": pa.int32()}),
        "restore": lambda: table.checkout_version(2).restore(),
        "overwrite": lambda: table.insert(numbered(7, 9), mode="overwrite"),
        "rival": lambda: table.optimize.compact_files(),
    }[change]()
    before = read("wimble", tmp_path)
    with pytest.raises(wimble.ConflictError):
        Compaction.commit(stale, results)
    stale.optimize.compact_files()
    assert (stale.to_table(), len(sizes(stale))) == (before, 1)


def test_writers_that_began_earlier_land_afterwards(tmp_path, pylance):
    table = with_fragments(tmp_path, [3, 3, 20])
    appender, deleter = wimble.dataset(tmp_path), wimble.dataset(tmp_path)
    table.optimize.compact_files(**TEN_ROWS)
    appender.insert(numbered(26, 30))
    deleter.delete("id < 2 OR id = 10")
    assert pylance.call(read, "lance", tmp_path)["id"].to_pylist() == [
        *range(2, 10),
        *range(11, 30),
    ]


def test_evolved_schemas_json_and_blobs_survive(tmp_path, pylance):
    old_blob = pa.field("old", pa.large_binary(), metadata={"lance-encoding:blob": "true"})
    plain = [("id", pa.int64()), ("gone", pa.int8()), ("j", pa.json_())]
    payloads = [b"", None, b"small", b"m" * 100_000, b"L" * 5_000_000, b"deleted"]

    def fill(path, blob, values, version):
        columns = [range(6), [0] * 6, [f'{{"n":{i}}}' for i in range(6)], values]
        rows = pa.table(columns, schema=pa.schema([*plain, blob]))
        return wimble.write_dataset(rows, path, max_rows_per_file=2, data_storage_version=version)

    for table in (
        fill(tmp_path / "new", wimble.blob_field("new"), wimble.blob_array(payloads), "2.2"),
        fill(tmp_path / "old", old_blob, payloads, "2.1"),
    ):
        table.add_columns({"twice": "id * 2"})
        table.drop_columns(["gone"])
        table.add_columns(pa.field("empty", pa.string()))
        table.delete("id = 5")
        whole = {"blob_handling": "all_binary"}
        before = table.to_table(**whole)
        assert table.optimize.compact_files().files_added == 1
        table.cleanup_old_versions(timedelta(0))
        assert read("wimble", table.uri, None, whole) == before
        theirs = pylance.call(read, "lance", table.uri, None, whole)
        assert theirs.to_pydict() == before.to_pydict()


@pytest.mark.parametrize("kind", ["BTREE", "BITMAP", "ZONEMAP"])
@pytest.mark.parametrize("stable", [False, True])
def test_pylances_indexes_stay_right(tmp_path, pylance, stable, kind):
    table = with_fragments(tmp_path, [20, 3, 3, 20], enable_stable_row_ids=stable)
    pylance.call(call, "lance", tmp_path, "create_scalar_index", "id", kind)
    table.checkout_latest()
    table.insert(numbered(46, 48))
    table.insert(numbered(48, 50))
    table.delete("id IN (21, 30)")
    table.optimize.compact_files(**TEN_ROWS)
    query = {"filter": "id IN (1, 21, 22, 30, 31, 49)"}
    for found in (table.to_table(**query), pylance.call(read, "lance", tmp_path, None, query)):
        assert sorted(found["text"].to_pylist()) == ["row 1", "row 22", "row 31", "row 49"]


def test_a_table_larger_than_the_memory_limit(tmp_path, configure):
    vectors = pa.FixedSizeListArray.from_arrays(pa.array(range(1 << 18), pa.float32()), 256)
    batches = (pa.record_batch({"n": [n] * 1024, "v": vectors}) for n in range(96))
    table = wimble.write_dataset(batches, tmp_path, max_rows_per_file=10_000)
    steps = []
    configure(memory_limit=48 << 20)
    table.optimize.compact_files(progress=lambda *step: steps.append(step))
    assert (sizes(table), steps[-1]) == ([98_304], (98_304, 98_304))
    assert table.take([98_303]).to_pylist() == [{"n": 95, "v": vectors[-1].as_py()}]


def test_options_come_from_the_config_and_are_checked(tmp_path):
    table = with_fragments(tmp_path, [2] * 4)
    before = files_in(tmp_path)
    for options, error in [
        ({"target_rows": 1}, TypeError),
        ({"target_rows_per_fragment": 0}, ValueError),
        ({"materialize_deletions_threshold": -1}, ValueError),
        ({"min_bytes_per_file": 2, "max_bytes_per_file": 1}, ValueError),
        ({"compaction_mode": "force_binary_copy"}, wimble.UnsupportedError),
        ({"progress": lambda *_: 1 / 0}, ZeroDivisionError),
    ]:
        with pytest.raises(error):
            table.optimize.compact_files(**options)
    assert table.optimize.compact_files(min_bytes_per_file=1).fragments_removed == 0
    assert files_in(tmp_path) == before
    table.update_config({"lance.compaction.target_rows_per_fragment": "4"})
    table.optimize.compact_files(data_storage_version="2.1")
    assert sizes(table) == [4, 4]
    assert table.get_fragments()[0].data_files()[0].file_minor_version == 1
