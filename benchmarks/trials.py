"""Workloads that only tables have. Each runs the same calls on Wimble and on pylance."""

from __future__ import annotations

import os
import random
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def keyed_rows(ids: Any, salt: int = 0) -> pa.Table:
    """Each row follows from its ID, so any of them can be checked."""
    ids = np.asarray(ids, np.int64)
    mixed = (ids * 2_654_435_761 + salt) % 2**32
    labels = pa.array([f"label-{n}" for n in range(1000)])
    return pa.table(
        {
            "id": ids,
            "key": mixed,
            "value": mixed % 100_000 / 100,
            "group": (mixed % 10).astype(np.int32),
            "label": labels.take(mixed % 1000),
        }
    )


class Trial:
    """It is pickled into each side's process, where `start` is called once.

    Then come `prepare`, which is not timed, and `call`, again and again.
    """

    title: str
    goal: float | None = None  # pylance's time over ours.
    source: str  # Names the table that it starts from, which trials may share.
    counts_cpu = False
    syncs = False  # It is also timed with syncs on.
    batch_sizes: tuple[int | None, ...] = (None,)  # For pylance to choose from.

    def write(self, library: Any, path: Path) -> None:
        raise NotImplementedError

    def start(self, library: Any, path: Path, scratch: Path) -> None:
        self.library, self.path, self.scratch = library, path, scratch
        self.table = library.dataset(path)

    def prepare(self, draw: random.Random) -> None:
        pass

    def call(self, batch_size: int | None) -> Any:
        raise NotImplementedError

    def is_right(self, result: Any) -> bool:
        """Judges what the latest call returned, or did."""
        raise NotImplementedError

    def open_copy(self) -> Any:
        shutil.rmtree(self.scratch, ignore_errors=True)
        shutil.copytree(self.path, self.scratch, copy_function=os.link)
        return self.library.dataset(self.scratch)


class _OnSmallFragments(Trial):
    FRAGMENT_ROWS = 256

    def __init__(self, fragments: int) -> None:
        self.source = f"fragments-{fragments}"
        self.row_count = fragments * self.FRAGMENT_ROWS

    def write(self, library: Any, path: Path) -> None:
        rows = keyed_rows(range(self.row_count))
        library.write_dataset(rows, path, max_rows_per_file=self.FRAGMENT_ROWS)


class FilteredScan(_OnSmallFragments):
    goal = 10
    counts_cpu = True
    batch_sizes = (8192, 65_536)
    COLUMNS = ("id", "key", "value", "label")

    def __init__(self, fragments: int) -> None:
        super().__init__(fragments)
        self.title = f"Filter {fragments} fragments (CPU)"

    def call(self, batch_size: int | None) -> Any:
        return self.table.to_table(list(self.COLUMNS), "`group` < 5", batch_size=batch_size)

    def is_right(self, result: Any) -> bool:
        rows = keyed_rows(range(self.row_count)).filter(pc.field("group") < 5)
        return bool(result == rows.select(self.COLUMNS))


class OpenAndScan(FilteredScan):
    counts_cpu = False

    def __init__(self, fragments: int) -> None:
        super().__init__(fragments)
        self.title = "Open and filter"

    def call(self, batch_size: int | None) -> Any:
        self.table = self.library.dataset(self.path)
        return super().call(batch_size)


class OpenAndCount(_OnSmallFragments):
    goal = 5

    def __init__(self, fragments: int) -> None:
        super().__init__(fragments)
        self.title = f"Open {fragments:,} fragments, count"

    def call(self, batch_size: int | None) -> Any:
        return self.library.dataset(self.path).count_rows()

    def is_right(self, result: Any) -> bool:
        return bool(result == self.row_count)


class TakeAcrossFragments(_OnSmallFragments):
    title = "Take 10 rows"

    def prepare(self, draw: random.Random) -> None:
        self.positions = draw.sample(range(self.row_count), 10)

    def call(self, batch_size: int | None) -> Any:
        return self.table.take(self.positions)

    def is_right(self, result: Any) -> bool:
        return bool(result == keyed_rows(self.positions))


class AppendToFragments(_OnSmallFragments):
    title = "Append 100 rows"

    def prepare(self, draw: random.Random) -> None:
        self.table, self.rows = self.open_copy(), keyed_rows(range(100))

    def call(self, batch_size: int | None) -> Any:
        self.table.insert(self.rows)

    def is_right(self, result: Any) -> bool:
        return bool(self.table.to_table(offset=self.row_count) == self.rows)


class OpenAmongVersions(Trial):
    title = "Open the newest version"

    def __init__(self, versions: int) -> None:
        self.source = f"versions-{versions}"
        self.versions = versions

    def write(self, library: Any, path: Path) -> None:
        table = library.write_dataset(keyed_rows(range(100)), path)
        for number in range(1, self.versions):
            table.update_config({"step": str(number)})

    def call(self, batch_size: int | None) -> Any:
        return self.library.dataset(self.path).version

    def is_right(self, result: Any) -> bool:
        return bool(result == self.versions)


class ListVersions(OpenAmongVersions):
    title = "List the versions"

    def call(self, batch_size: int | None) -> Any:
        return len(self.library.dataset(self.path).versions())


class FetchByStableId(Trial):
    title = "Open, fetch 100 rows by ID"
    goal = 5
    source = "gapped-ids"
    SLOTS, RUN = 1_000_000, 250

    def write(self, library: Any, path: Path) -> None:
        table = library.write_dataset(
            keyed_rows(range(self.SLOTS)),
            path,
            max_rows_per_file=self.SLOTS // 100,
            enable_stable_row_ids=True,
        )
        table.update_config({"lance.row_ids.range_segments": "true"})
        table.delete(f"id % {2 * self.RUN} >= {self.RUN}")
        table.optimize.compact_files(target_rows_per_fragment=self.SLOTS // 200)
        fragments = table.get_fragments()
        if len(fragments) != 100 or any(fragment.num_deletions for fragment in fragments):
            raise SystemExit("Compaction did not leave 100 fragments without deletions.")

    def prepare(self, draw: random.Random) -> None:
        ranks = draw.sample(range(self.SLOTS // 2), 100)
        self.ids = [rank + rank // self.RUN * self.RUN for rank in ranks]

    def call(self, batch_size: int | None) -> Any:
        return self.library.dataset(self.path)._take_rows(self.ids, ["id"])

    def is_right(self, result: Any) -> bool:
        return bool(result["id"].to_pylist() == self.ids)


class SmallAppends(Trial):
    title = "300 appends of 100 rows"
    goal = 5
    source = "hundred-rows"
    syncs = True

    def write(self, library: Any, path: Path) -> None:
        library.write_dataset(keyed_rows(range(100)), path)

    def prepare(self, draw: random.Random) -> None:
        self.table = self.open_copy()
        self.batches = [keyed_rows(range(100 * n, 100 * n + 100)) for n in range(1, 301)]

    def call(self, batch_size: int | None) -> Any:
        for rows in self.batches:
            self.table.insert(rows)

    def is_right(self, result: Any) -> bool:
        return bool(self.library.dataset(self.scratch).to_table() == keyed_rows(range(30_100)))


class _OnVectors(Trial):
    source = "vectors"
    DIMENSIONS = 384

    def __init__(self, scale: float) -> None:
        self.row_count = int(200_000 * scale)

    def vectors(self) -> Any:
        return np.random.default_rng(0).random((self.row_count, self.DIMENSIONS), np.float32)

    def rows(self) -> pa.Table:
        vectors = pa.FixedSizeListArray.from_arrays(self.vectors().ravel(), self.DIMENSIONS)
        return pa.table({"id": np.arange(self.row_count), "vector": vectors})

    def write(self, library: Any, path: Path) -> None:
        library.write_dataset(self.rows(), path)


class ScanVectors(_OnVectors):
    title = "Scan vectors"
    goal = 3
    batch_sizes = (8192, 65_536)

    def call(self, batch_size: int | None) -> Any:
        return self.library.dataset(self.path).to_table(batch_size=batch_size)

    def is_right(self, result: Any) -> bool:
        return bool(result == self.rows())


class TakeVectors(_OnVectors):
    title = "Take 1,000 vectors"
    goal = 5

    def prepare(self, draw: random.Random) -> None:
        self.positions = sorted(draw.sample(range(self.row_count), 1000))

    def call(self, batch_size: int | None) -> Any:
        return self.table.take(self.positions)

    def is_right(self, result: Any) -> bool:
        return bool(result == self.rows().take(self.positions))


class SearchVectors(_OnVectors):
    title = "Find the 10 nearest, exactly"
    goal = 3
    batch_sizes = (8192, 65_536)

    def prepare(self, draw: random.Random) -> None:
        self.query = np.array([draw.random() for _ in range(self.DIMENSIONS)], np.float32)

    def call(self, batch_size: int | None) -> Any:
        nearest = {"column": "vector", "q": self.query, "k": 10}
        return self.table.to_table(["id", "_distance"], nearest=nearest, batch_size=batch_size)

    def is_right(self, result: Any) -> bool:
        distances = np.square(self.vectors() - self.query).sum(axis=1, dtype=np.float64)
        ids = result["id"].to_numpy()
        nearest = np.sort(distances)[:10]
        return np.allclose(result["_distance"], nearest) and np.allclose(distances[ids], nearest)


class _OnKeyedRows(Trial):
    source = "keyed"

    def __init__(self, scale: float) -> None:
        self.row_count = int(3_000_000 * scale)

    def write(self, library: Any, path: Path) -> None:
        library.write_dataset(keyed_rows(np.arange(self.row_count)), path)


class Upsert(_OnKeyedRows):
    title = "Upsert 20,000 rows"
    goal = 2
    syncs = True

    def prepare(self, draw: random.Random) -> None:
        """Half of them are new."""
        half = min(10_000, self.row_count)
        ids = [*draw.sample(range(self.row_count), half), *range(-half, 0)]
        self.table, self.rows = self.open_copy(), keyed_rows(ids, salt=1)

    def call(self, batch_size: int | None) -> Any:
        merge = self.table.merge_insert("id").when_matched_update_all()
        return merge.when_not_matched_insert_all().execute(self.rows)

    def is_right(self, result: Any) -> bool:
        kept = keyed_rows(np.setdiff1d(np.arange(self.row_count), self.rows["id"]))
        expected = pa.concat_tables([kept, self.rows]).sort_by("id")
        return bool(self.library.dataset(self.scratch).to_table().sort_by("id") == expected)


class DeleteAndCompact(_OnKeyedRows):
    title = "Delete a fifth, compact"
    goal = 2
    syncs = True

    def prepare(self, draw: random.Random) -> None:
        self.table = self.open_copy()

    def call(self, batch_size: int | None) -> Any:
        self.table.delete("`group` < 2")
        return self.table.optimize.compact_files()

    def is_right(self, result: Any) -> bool:
        table = self.library.dataset(self.scratch)
        expected = keyed_rows(np.arange(self.row_count)).filter(pc.field("group") >= 2)
        has_deletions = any(fragment.num_deletions for fragment in table.get_fragments())
        return not has_deletions and table.to_table().sort_by("id") == expected


class ScanPastDeletions(_OnKeyedRows):
    title = "Scan, two fifths deleted"
    goal = 1
    source = "deleted"
    batch_sizes = (8192, 65_536)

    def write(self, library: Any, path: Path) -> None:
        super().write(library, path)
        library.dataset(path).delete("`group` < 4")

    def live_rows(self) -> pa.Table:
        return keyed_rows(np.arange(self.row_count)).filter(pc.field("group") >= 4)

    def call(self, batch_size: int | None) -> Any:
        return self.library.dataset(self.path).to_table(batch_size=batch_size)

    def is_right(self, result: Any) -> bool:
        return bool(result == self.live_rows())


class TakePastDeletions(ScanPastDeletions):
    title = "Take 1,000 of those"
    batch_sizes = (None,)

    def prepare(self, draw: random.Random) -> None:
        self.positions = sorted(draw.sample(range(len(self.table)), 1000))

    def call(self, batch_size: int | None) -> Any:
        return self.table.take(self.positions)

    def is_right(self, result: Any) -> bool:
        return bool(result == self.live_rows().take(self.positions))


class LookUpKey(_OnKeyedRows):
    title = "Fetch one key by a B-tree"
    goal = 5
    source = "indexed"

    def write(self, library: Any, path: Path) -> None:
        super().write(library, path)
        library.dataset(path).create_scalar_index("key", "BTREE")

    def prepare(self, draw: random.Random) -> None:
        self.row = keyed_rows([draw.randrange(self.row_count)])
        self.filter = f"key = {self.row['key'][0]}"

    def call(self, batch_size: int | None) -> Any:
        return self.table.to_table(filter=self.filter)

    def is_right(self, result: Any) -> bool:
        plan = self.table.scanner(filter=self.filter).explain_plan()
        return result == self.row and "ScalarIndexQuery" in plan


class BuildBTree(LookUpKey):
    title = "Build a B-tree"
    goal = 2
    source = _OnKeyedRows.source
    write = _OnKeyedRows.write

    def prepare(self, draw: random.Random) -> None:
        super().prepare(draw)
        self.table = self.open_copy()

    def call(self, batch_size: int | None) -> Any:
        self.table.create_scalar_index("key", "BTREE")

    def is_right(self, result: Any) -> bool:
        return super().is_right(super().call(None))


def trials_at(scale: float) -> dict[str, list[Trial]]:
    """By the names that --only takes."""
    return {
        "fragments": [FilteredScan(count) for count in (8, 32, 128)],
        "open": [OpenAndCount(2000)],
        "ids": [FetchByStableId()],
        "append": [SmallAppends()],
        "vectors": [ScanVectors(scale), TakeVectors(scale)],
        "nearest": [SearchVectors(scale)],
        "upsert": [Upsert(scale)],
        "compact": [DeleteAndCompact(scale)],
        "deletions": [ScanPastDeletions(scale), TakePastDeletions(scale)],
        "index": [BuildBTree(scale), LookUpKey(scale)],
    }


# Each is timed on Wimble alone, at a count and at ten times that.
GROWTH_TRIALS = {
    "fragments": (OpenAndCount, OpenAndScan, TakeAcrossFragments, AppendToFragments),
    "versions": (OpenAmongVersions, ListVersions),
}
