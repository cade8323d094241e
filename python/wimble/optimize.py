"""Compaction: in one call, or planned in one process and carried out in many.

>>> plan = Compaction.plan(dataset, {})
>>> Compaction.commit(dataset, [task.execute(dataset) for task in plan.tasks])
"""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from json import dumps, loads
from typing import Any, Literal, Self, TypedDict, Unpack

from wimble import _arguments, _native
from wimble._table.handle import Handle, table_of
from wimble._table.pieces import FragmentMetadata, decode_fragments, parsing
from wimble._unsupported import Unsupported, refuse
from wimble.errors import InvalidArgumentError, UnsupportedError, _ArgumentTypeError, also

__all__ = [
    "AutoCleanupConfig",
    "Compaction",
    "CompactionMetrics",
    "CompactionOptions",
    "CompactionPlan",
    "CompactionTask",
    "DatasetOptimizer",
    "RewriteResult",
]


class CompactionOptions(TypedDict, total=False):
    """None leaves an option to the table's config, under `lance.compaction.`, or to its default."""

    target_rows_per_fragment: int | None  # 2**20. A fragment with fewer is small,
    min_bytes_per_file: int | None  # unless it has this many: 95% of the next.
    max_bytes_per_file: int | None
    materialize_deletions: bool | None  # By default, a fragment is rewritten
    materialize_deletions_threshold: float | None  # once over 0.1 of it is deleted.
    max_source_fragments: int | None  # These three bound the work of one plan,
    max_source_rows: int | None
    max_source_bytes: int | None
    source_budget_mode: Literal["hard", "soft"] | None  # though a soft bound allows one task.
    excluded_fragment_ids: list[int] | None
    keep_row_order: bool | None  # False moves rewritten rows to the end, as pylance does.
    data_storage_version: str | None
    compaction_mode: Literal["reencode", "try_binary_copy"] | None
    scope: Literal["all", "rewrite_fragments"] | None
    max_data_files_per_fragment: None
    # These tune pylance, and are unused.
    max_rows_per_group: int | None
    num_threads: int | None
    batch_size: int | None
    data_cache_bytes: int | None
    io_buffer_size: int | None
    binary_copy_read_batch_bytes: int | None
    defer_index_remap: bool | None


class AutoCleanupConfig(TypedDict):
    interval: int
    older_than_seconds: int


@dataclass(frozen=True)
class CompactionMetrics:
    fragments_removed: int
    fragments_added: int
    files_removed: int
    files_added: int


@dataclass(frozen=True)
class _Encoded:
    _message: bytes = field(repr=False)

    @property
    def read_version(self) -> int:
        return _native.describe_compaction(self._message)[0]

    def json(self) -> str:
        """Only `from_json` understands it."""
        return dumps({type(self).__name__: base64.b64encode(self._message).decode()})

    @classmethod
    def from_json(cls, json: str) -> Self:
        with parsing(f"a {cls.__name__}"):
            return cls(base64.b64decode(loads(json)[cls.__name__]))

    def _fragments_read(self) -> list[FragmentMetadata]:
        return decode_fragments(_native.describe_compaction(self._message)[1])


class RewriteResult(_Encoded):
    """What a task wrote. Its files belong to no version until `Compaction.commit`."""

    @property
    def original_fragments(self) -> list[FragmentMetadata]:
        return self._fragments_read()

    @property
    def new_fragments(self) -> list[FragmentMetadata]:
        return decode_fragments(_native.describe_compaction(self._message)[2])

    @property
    def metrics(self) -> CompactionMetrics:
        return CompactionMetrics(*_native.describe_compaction(self._message)[3])


class CompactionTask(_Encoded):
    """Neighbouring fragments to rewrite together."""

    kind = "rewrite_fragments"
    repack_files = None

    @property
    def fragments(self) -> list[FragmentMetadata]:
        return self._fragments_read()

    def execute(self, dataset: Handle) -> RewriteResult:
        """`dataset` may be a handle on any version of the table."""
        return RewriteResult(_native.execute_compaction(table_of(dataset), self._message))


@dataclass(frozen=True)
class CompactionPlan:
    read_version: int
    tasks: list[CompactionTask]

    def num_tasks(self) -> int:
        return len(self.tasks)

    def json(self) -> str:
        """Only `from_json` understands it."""
        tasks = [task.json() for task in self.tasks]
        return dumps({"read_version": self.read_version, "tasks": tasks})

    @classmethod
    def from_json(cls, json: str) -> Self:
        with parsing("a CompactionPlan"):
            parsed = loads(json)
            return cls(parsed["read_version"], list(map(CompactionTask.from_json, parsed["tasks"])))


class Compaction:
    @staticmethod
    def execute(
        dataset: Handle,
        options: CompactionOptions | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> CompactionMetrics:
        """Plans, rewrites and commits. `progress` gets the rows done, and their total."""
        settled, progress = _settle(dataset, options), _arguments.callback("progress", progress)
        with also(OSError):
            dataset._table, metrics = _native.compact(dataset._table, settled, progress)
        return CompactionMetrics(*metrics)

    @staticmethod
    def plan(dataset: Handle, options: CompactionOptions | None = None) -> CompactionPlan:
        """The tasks are independent, and pickle, as their results do."""
        settled = _settle(dataset, options)
        with also(OSError):
            tasks = _native.plan_compaction(dataset._table, settled)
        return CompactionPlan(dataset.version, list(map(CompactionTask, tasks)))

    @staticmethod
    def commit(
        dataset: Handle,
        rewrites: Iterable[RewriteResult],
        options: CompactionOptions | None = None,
    ) -> CompactionMetrics:
        """Commits some or all of a plan's results, which carry the plan's options with them."""
        _settle(dataset, options)
        results = _arguments.instances("rewrites", rewrites, RewriteResult)
        with also(OSError):
            dataset._table, metrics = _native.commit_compaction(
                dataset._table, [result._message for result in results]
            )
        return CompactionMetrics(*metrics)


class DatasetOptimizer:
    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset

    def compact_files(
        self,
        *,
        progress: Callable[[int, int], object] | None = None,
        **options: Unpack[CompactionOptions],
    ) -> CompactionMetrics:
        """Joins small fragments and drops deleted rows, keeping the order and stable row IDs.

        Old files stay until `cleanup_old_versions`. See `CompactionOptions` for the keywords.
        """
        return Compaction.execute(self._dataset, options, progress)

    def optimize_indices(
        self,
        *,
        num_indices_to_merge: int | None = None,
        index_names: Iterable[str] | None = None,
        retrain: bool | None = None,
        max_rows_per_task: int | None = None,
        max_rows_per_segment: int | None = None,
        max_rows_to_consolidate: int | None = None,
    ) -> None:
        """Makes the scalar indexes cover every fragment. Vector and text indexes stay as they are.

        Args:
            num_indices_to_merge: How many of an index's newest segments are built again with the
                new rows. By default, or with `retrain`, all; 0 adds a segment.
            max_rows_per_task: Unused: a build stays within the memory limit.
        """
        refuse(max_rows_to_consolidate=max_rows_to_consolidate)
        merged = None if retrain else num_indices_to_merge
        self._dataset._optimize_indices(index_names, merged, max_rows_per_segment)

    def enable_auto_cleanup(self, auto_cleanup_config: AutoCleanupConfig) -> None:
        """From now on, every `interval`th commit removes the versions that are that old."""
        self._dataset.update_config(auto_cleanup_settings(auto_cleanup_config))

    def disable_auto_cleanup(self) -> None:
        keys = [key for key in self._dataset.config() if key.startswith("lance.auto_cleanup.")]
        self._dataset.update_config(dict.fromkeys(keys))

    inline_deletions = Unsupported()


def auto_cleanup_settings(options: object) -> dict[str, str]:
    if not isinstance(options, Mapping) or set(options) != {"interval", "older_than_seconds"}:
        raise InvalidArgumentError("automatic cleanup takes interval and older_than_seconds")
    seconds = _arguments.count("older_than_seconds", options["older_than_seconds"])
    return {
        "lance.auto_cleanup.interval": str(_arguments.count("interval", options["interval"])),
        "lance.auto_cleanup.older_than": f"{seconds}s",
    }


_COUNTS = (
    "target_rows_per_fragment",
    "min_bytes_per_file",
    "max_bytes_per_file",
    "max_source_fragments",
    "max_source_rows",
    "max_source_bytes",
)
# The values that Wimble honours, and the one that it cannot.
_CHOICES = {
    "source_budget_mode": (("hard", "soft"), None),
    "compaction_mode": (("reencode", "try_binary_copy"), "force_binary_copy"),
    "scope": (("all", "rewrite_fragments"), "repack_columns"),
}


def _settle(dataset: Handle, options: Mapping[str, Any] | None) -> _native.CompactionOptions:
    table, settled = table_of(dataset), _native.CompactionOptions()
    if not isinstance(options, Mapping | None):
        raise _arguments.wrong_type("options", "a dict", options)
    for name, value in (options or {}).items():
        if name not in CompactionOptions.__annotations__:
            raise _ArgumentTypeError(f"compaction has no option {name!r}")
        if value is None:
            continue
        if name in _COUNTS:
            setattr(settled, name, _arguments.count(name, value))
        elif name in ("materialize_deletions", "keep_row_order"):
            setattr(settled, name, _arguments.flag(name, value))
        elif name == "materialize_deletions_threshold":
            if not isinstance(value, int | float):
                raise _arguments.wrong_type(name, "a number", value)
            settled.materialize_deletions_threshold = float(value)
        elif name == "excluded_fragment_ids":
            settled.excluded_fragments = _arguments.counts(name, value, bits=32)
        elif name == "data_storage_version":
            settled.set_version(table, _arguments.text(name, value))
        elif name == "max_data_files_per_fragment":
            raise UnsupportedError(f"{name} is not supported")
        elif name in _CHOICES:
            _check_choice(name, value)
            settled.always_one_task |= value == "soft"
    return settled


def _check_choice(name: str, value: object) -> None:
    honoured, refused = _CHOICES[name]
    if value == refused:
        raise UnsupportedError(f"{name}={value!r} is not supported")
    _arguments.choice(name, value, honoured)
