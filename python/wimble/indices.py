"""How an index is asked for, and how it is described."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

__all__ = ["IndexConfig", "IndexDescription", "IndexSegmentDescription"]


@dataclass
class IndexConfig:
    """A kind of index, with `zone_size` for a B-tree or `rows_per_zone` for a zone map."""

    index_type: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class IndexSegmentDescription:
    """A part of an index, which covers some fragments."""

    uuid: str
    dataset_version_at_last_update: int
    fragment_ids: set[int]
    index_version: int
    created_at: datetime | None
    size_bytes: int | None
    base_id: int | None
    covering_fields: list[int]


@dataclass(frozen=True)
class IndexDescription:
    name: str
    index_type: str
    type_url: str
    num_rows_indexed: int
    fields: list[int]
    field_names: list[str]
    segments: list[IndexSegmentDescription] = field(repr=False)
    total_size_bytes: int | None
    details: dict[str, Any] = field(default_factory=dict)
