import multiprocessing
import pickle
from collections import Counter

import pyarrow as pa
import pytest

import wimble
from wimble import sampler as samplers
from wimble.sampler import RowSampler

LIVE = [i for i in range(1000) if i % 9]


@pytest.fixture
def table(tmp_path):
    table = wimble.write_dataset(
        pa.table({"a": range(1000)}), tmp_path / "t", max_rows_per_file=130
    )
    table.delete("a % 9 = 0")
    return table


def lists(batches):
    return [batch["a"].to_pylist() for batch in batches]


def test_the_ranks_share_one_shuffle_of_the_rows(table):
    shares = [lists(RowSampler(table, 32, seed=5, rank=rank, world_size=3)) for rank in range(3)]
    rows = [row for share in shares for batch in share for row in batch]
    assert sorted(rows) == LIVE
    assert {len(batch) for share in shares for batch in share[:-1]} == {32}
    assert len({row // 130 for row in shares[0][0]}) > 5

    even = [RowSampler(table, 32, rank=rank, world_size=3, drop_last=True) for rank in range(3)]
    assert [[len(batch) for batch in share] for share in even] == [[32] * 9] * 3
    passing = lists(RowSampler(table, 1000, filter="a < 20"))
    assert sorted(passing[0]) == LIVE[:17]


def test_the_order_follows_the_seed_and_the_epoch_alone(table, tmp_path):
    sampler = RowSampler(table, 100, seed=1)
    first = lists(sampler)
    wimble.write_file(table.to_table(), tmp_path / "a.vortex")
    table.delete("a > 5")
    assert lists(sampler[i] for i in range(len(sampler))) == first
    assert lists(pickle.loads(pickle.dumps(sampler))) == first
    assert lists(RowSampler(wimble.open_file(tmp_path / "a.vortex"), 100, seed=1)) == first
    sampler.set_epoch(1)
    assert lists(sampler) != first
    with pytest.raises(IndexError):
        sampler[len(sampler)]
    with pytest.raises(wimble.InvalidArgumentError, match="not below"):
        RowSampler(table, 1, rank=2, world_size=2)


def test_every_order_of_a_short_list_is_as_likely():
    orders = Counter(wimble._native.shuffled(4, seed, 0, 0, 1, 4) for seed in range(12_000))
    chi_squared = sum((count - 500) ** 2 / 500 for count in orders.values())
    assert len(orders) == 24 and chi_squared < 50  # The 99.9th percentile.


_inherited = []


def _fetch(index):
    return _inherited[0][index]


def test_forked_workers(table):
    _inherited[:] = [RowSampler(table, 100)]
    expected = lists(_inherited[0])
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert lists(pool.map(_fetch, range(len(expected)))) == expected


def _sampled(module, table, randomize):
    kinds = (module.ShardedBatchSampler, module.ShardedFragmentSampler)
    all_ = [module.FullScanSampler(), *(kind(r, 2, randomize) for kind in kinds for r in (0, 1))]
    return [
        lists(each(table, batch_size=40, filter=filter_))
        for each in all_
        for filter_ in (None, "a % 4 = 1")
    ]


def _pylance_sampled(uri):
    import lance.sampler

    return _sampled(lance.sampler, lance.dataset(uri), False)


def test_pylances_samplers(table, pylance):
    def rows(results):
        return [[row for batch in result for row in batch] for result in results]

    ours = _sampled(samplers, table, False)
    assert rows(ours) == rows(pylance.call(_pylance_sampled, table.uri))
    shuffled = _sampled(samplers, table, True)
    assert shuffled[2] != ours[2] and sorted(shuffled[2]) == sorted(ours[2])
    assert sorted(row for share in rows(shuffled)[6::2] for row in share) == LIVE
