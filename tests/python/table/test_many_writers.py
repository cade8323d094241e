"""Eight processes change one table at once. No row is lost or doubled, and no append fails."""

import contextlib
import multiprocessing
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import pyarrow as pa
import pytest
from upkeep_support import PRIMARY_KEY, UPSERT, builder, open_in, read

import wimble

SCHEMA = pa.schema([pa.field("id", pa.int64(), False, PRIMARY_KEY), ("n", pa.int64())])
COUNTERS = 20  # Rows that updates add one to.
PATIENT = 1000


def rows(ids, n=0):
    return pa.table([ids, [n] * len(ids)], schema=SCHEMA)


def append(table, worker, step, rng):
    ids = [1_000_000 * (worker + 1) + 3 * step + i for i in range(3)]
    table.insert(rows(ids))
    return dict.fromkeys(ids, 0)


def update(table, worker, step, rng):
    ids = rng.sample(range(COUNTERS), 2)
    result = table.update({"n": "n + 1"}, f"id IN {tuple(ids)}", conflict_retries=PATIENT)
    assert result == {"num_rows_updated": 2}
    return dict.fromkeys(ids, 1)


def upsert(table, worker, step, rng):
    """Both upserters bring each new key at about the same time."""
    ids = [1000 + step, 1001 + step]
    builder(table, "id", UPSERT).conflict_retries(PATIENT).execute(rows(ids))
    return dict.fromkeys(ids, 0)


def compact(table, worker, step, rng):
    try:
        table.optimize.compact_files(target_rows_per_fragment=rng.choice([8, 1000]))
    except OSError as error:
        if "onflict" not in type(error).__name__ + str(error):
            raise
    return {}


ROLES = [append, append, update, update, upsert, upsert, compact, compact]
_start = None


def _share(barrier):
    global _start
    _start = barrier


def work(library, path, worker, steps):
    """Returns what it added to the `n` of each row that it touched."""
    table, rng, added = open_in(library, path), random.Random(worker), Counter()
    _start.wait(60)
    for step in range(steps):
        if step % 2:  # Every other step starts from a handle that is out of date.
            table.checkout_latest()
        added.update(ROLES[worker](table, worker, step, rng))
    return added


def race(path, libraries, steps, **options):
    wimble.write_dataset(rows(range(COUNTERS)), path, max_rows_per_file=7, **options)
    context = multiprocessing.get_context("spawn" if "lance" in libraries else "fork")
    with ProcessPoolExecutor(8, context, _share, (context.Barrier(8),)) as pool:
        jobs = [pool.submit(work, libraries[i % 2], path, i, steps) for i in range(8)]
        expected = Counter(dict.fromkeys(range(COUNTERS), 0))
        for job in jobs:
            expected.update(job.result())
    found = read("wimble", path, None, {"with_row_id": True})
    assert sorted(zip(*found.select(["id", "n"]).to_pydict().values(), strict=True)) == sorted(
        expected.items()
    )
    assert len(found["_rowid"].unique()) == len(found)
    if options.get("enable_stable_row_ids"):
        assert found.sort_by("id")["_rowid"][:COUNTERS].to_pylist() == list(range(COUNTERS))
    return found


@pytest.mark.parametrize("options", [{"enable_stable_row_ids": True}, {"data_format": "vortex"}])
def test_eight_writers(tmp_path, pylance, options):
    found = race(tmp_path, ["wimble"] * 2, 15, **options)
    if "data_format" not in options:
        assert pylance.call(read, "lance", tmp_path, None, {"with_row_id": True}) == found


@pytest.mark.soak
@pytest.mark.parametrize("stable", [False, True])
@pytest.mark.parametrize(("other", "steps"), [("wimble", 400), ("lance", 40)])
def test_eight_writers_for_longer(tmp_path, other, steps, stable):
    race(tmp_path, ["wimble", other], steps, enable_stable_row_ids=stable)


def append_and_tag(path, worker):
    table = wimble.dataset(path)
    for step in range(40):
        table.insert(rows([1000 * worker + step]))
        if step % 8 == 0:
            with contextlib.suppress(wimble.NotFoundError):  # Another's cleanup was quicker.
                table.tags.create(f"t{worker}-{step}")


def test_appends_outlive_a_cleanup_after_every_commit(tmp_path):
    config = {"lance.auto_cleanup.interval": "1", "lance.auto_cleanup.retain_versions": "1"}
    wimble.write_dataset(rows([]), tmp_path).update_config(config)
    with ProcessPoolExecutor(5, multiprocessing.get_context("fork")) as pool:
        list(pool.map(append_and_tag, [tmp_path] * 5, range(5)))
    expected = [1000 * worker + step for worker in range(5) for step in range(40)]
    assert sorted(read("wimble", tmp_path)["id"].to_pylist()) == expected
