"""Batches for training. `RowSampler` shuffles rows; the other samplers are pylance's."""

from __future__ import annotations

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from wimble import _arguments, _native, _storage
from wimble._arguments import Columns, Filter
from wimble._table.handle import table_of
from wimble.errors import InvalidArgumentError, UnsupportedError, _RowIndexError

if TYPE_CHECKING:
    from wimble import File, FileSet
    from wimble.dataset import LanceDataset
    from wimble.fragment import LanceFragment

__all__ = [
    "FragmentSampler",
    "FullScanSampler",
    "RowSampler",
    "Sampler",
    "ShardedBatchSampler",
    "ShardedFragmentSampler",
    "maybe_sample",
]

# Iterating takes several batches at once, up to about this many rows or bytes.
_ROWS_AT_ONCE = 16_384
_BYTES_AT_ONCE = 32 << 20


class _Sharded:
    def __init__(self, rank: int, world_size: int, seed: int) -> None:
        self._rank = _arguments.count("rank", rank)
        self._world_size = _arguments.count("world_size", world_size, 1)
        if rank >= world_size:
            raise InvalidArgumentError(f"rank {rank} is not below world_size {world_size}")
        self._seed, self._epoch = _arguments.count("seed", seed), 0

    def set_epoch(self, epoch: int) -> None:
        """Each epoch has an order of its own. Give every rank the same one."""
        self._epoch = _arguments.count("epoch", epoch)

    def _shuffled(self, count: int, picks: range) -> pa.Array:
        order = (count, self._seed, self._epoch)
        entries = _native.shuffled(*order, picks.start, picks.step, len(picks))
        return pa.Array.from_buffers(pa.uint64(), len(picks), [None, pa.py_buffer(entries)])


class RowSampler(_Sharded):
    """One rank's share of a uniform shuffle of all the rows, as a sequence of batches.

    Batch i depends only on the seed, the epoch and i, so forked or spawned loader workers may each
    fetch any, and a run may resume anywhere. The order takes no memory.

    Args:
        source: An open table, whose version is kept, or a file or a set of files.
        filter: For tables only. The positions of the rows that pass are found once, and kept.
        drop_last: Gives every rank the same number of batches, all full. Otherwise the ranks
            together return each row exactly once.
    """

    def __init__(
        self,
        source: LanceDataset | File | FileSet,
        batch_size: int,
        *,
        columns: Columns | None = None,
        filter: Filter | None = None,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        drop_last: bool = False,
    ) -> None:
        super().__init__(rank, world_size, seed)
        if not hasattr(source, "scanner") or not hasattr(source, "take"):
            raise _arguments.wrong_type("source", "an open table or file", source)
        self._source: Any = _pinned(source)
        self._batch_size = _arguments.count("batch_size", batch_size, 1)
        self._columns = _arguments.column_list(columns)
        self._source.scanner(self._columns)  # Checks the names.
        self._passing = None if filter is None else _positions_passing(self._source, filter)
        self._count = total = len(source if self._passing is None else self._passing)
        if _arguments.flag("drop_last", drop_last):
            total -= total % (world_size * batch_size)
        self._own = range(rank, total, world_size)

    def __len__(self) -> int:
        return -(-len(self._own) // self._batch_size)

    def __getitem__(self, index: int) -> pa.RecordBatch:
        if not -len(self) <= index < len(self):
            raise _RowIndexError(f"batch {index} is out of range: there are {len(self)}")
        return _one_batch(self._take(index % len(self), 1))

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        first, count = 0, 1
        while first < len(self):
            rows = self._take(first, count)
            for start in range(0, len(rows), self._batch_size):
                yield _one_batch(rows.slice(start, self._batch_size))
            affordable = count * _BYTES_AT_ONCE // max(rows.get_total_buffer_size(), 1)
            first += count
            count = max(1, min(affordable, _ROWS_AT_ONCE // self._batch_size))

    def _take(self, first: int, count: int) -> pa.Table:
        picks = self._own[first * self._batch_size : (first + count) * self._batch_size]
        positions = self._shuffled(self._count, picks)
        if self._passing is not None:
            positions = self._passing.take(positions)
        return self._source.take(positions, self._columns)


def maybe_sample(
    dataset: LanceDataset | _storage.Path,
    n: int,
    columns: Columns | str,
    batch_size: int = 10240,
    max_takes: int = 2048,
    filt: Filter | None = None,
) -> Iterator[pa.RecordBatch]:
    """Streams `n` distinct random rows, or all if there are fewer. `max_takes` is unused."""
    from wimble.dataset import LanceDataset

    left = _arguments.count("n", n)
    source = LanceDataset(dataset) if _storage.is_path(dataset) else dataset
    columns = [columns] if isinstance(columns, str) else columns
    seed = random.getrandbits(64)
    for batch in RowSampler(source, batch_size, columns=columns, filter=filt, seed=seed):
        if left <= 0:
            return
        yield batch.slice(0, left)
        left -= len(batch)


def _pinned(source: Any) -> Any:
    """A table's handle moves on when it is written through."""
    return source._at(source._table) if hasattr(source, "_table") else source


def _positions_passing(source: Any, filter: Filter) -> pa.Array:
    if not hasattr(source, "_table"):
        raise UnsupportedError("a sampler can filter only a table")
    return source._plain().to_table(["_rowoffset"], filter)[0].combine_chunks()


def _one_batch(rows: pa.Table) -> pa.RecordBatch:
    batches = rows.to_batches()
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


class Sampler(ABC):
    """Calling it with a table gives batches. `batch_readahead` is an unused tuning hint."""

    @abstractmethod
    def __call__(
        self,
        dataset: LanceDataset,
        *,
        batch_size: int = 128,
        columns: Columns | None = None,
        filter: Filter | None = None,
        batch_readahead: int = 16,
        with_row_id: bool = False,
    ) -> Iterator[pa.RecordBatch]: ...


class FragmentSampler(Sampler):
    """Scans the fragments that `iter_fragments` gives, in turn."""

    def __call__(
        self,
        dataset: LanceDataset,
        *,
        batch_size: int = 128,
        columns: Columns | None = None,
        filter: Filter | None = None,
        batch_readahead: int = 16,
        with_row_id: bool = False,
    ) -> Iterator[pa.RecordBatch]:
        table_of(dataset)
        for fragment in self.iter_fragments(dataset):
            yield from fragment.to_batches(
                columns=columns,
                filter=filter,
                batch_size=batch_size,
                strict_batch_size=True,
                with_row_id=with_row_id,
            )

    @abstractmethod
    def iter_fragments(self, dataset: LanceDataset) -> Iterator[LanceFragment]: ...


class FullScanSampler(FragmentSampler):
    def iter_fragments(self, dataset: LanceDataset) -> Iterator[LanceFragment]:
        return iter(dataset.get_fragments())


class _Ranked(_Sharded):
    def __init__(self, rank: int, world_size: int, randomize: bool = False, seed: int = 0) -> None:
        super().__init__(rank, world_size, seed)
        self._randomize = _arguments.flag("randomize", randomize)

    @classmethod
    def from_torch(cls, randomize: bool = False, seed: int = 0) -> Self:
        """Takes the rank and the world's size from `torch.distributed`."""
        from torch import distributed

        return cls(distributed.get_rank(), distributed.get_world_size(), randomize, seed)

    def _share_of(self, count: int) -> Iterator[int]:
        own = range(self._rank, count, self._world_size)
        return iter(self._shuffled(count, own).to_pylist() if self._randomize else own)


class ShardedFragmentSampler(_Ranked, FragmentSampler):
    """Deals whole fragments to the ranks, with `randomize` in a shuffled order."""

    def iter_fragments(self, dataset: LanceDataset) -> Iterator[LanceFragment]:
        fragments = dataset.get_fragments()
        return (fragments[index] for index in self._share_of(len(fragments)))


class ShardedBatchSampler(_Ranked, Sampler):
    """Deals runs of `batch_size` rows to the ranks, with `randomize` in a shuffled order.

    With a filter, the rows that pass are dealt one by one.
    """

    def __call__(
        self,
        dataset: LanceDataset,
        *,
        batch_size: int = 128,
        columns: Columns | None = None,
        filter: Filter | None = None,
        batch_readahead: int = 16,
        with_row_id: bool | None = None,
    ) -> Iterator[pa.RecordBatch]:
        if with_row_id:
            raise UnsupportedError("with_row_id is not supported; name _rowid among the columns")
        table_of(dataset)
        size, dataset = _arguments.count("batch_size", batch_size, 1), _pinned(dataset)
        own: Any
        if filter is None:
            total, stride = len(dataset), size * self._world_size
            own = range(total)
            starts = range(self._rank * size, total, stride)
        else:
            own = _positions_passing(dataset, filter)[self._rank :: self._world_size]
            starts = range(0, len(own), size)
        order = self._shuffled(len(starts), range(len(starts))) if self._randomize else None
        for index in range(len(starts)):
            start = starts[index if order is None else order[index].as_py()]
            yield _one_batch(dataset.take(own[start : start + size], columns))
