"""Process-wide settings."""

from __future__ import annotations

import os

from wimble import _arguments, _native
from wimble.errors import InvalidArgumentError


def configure(*, threads: int | None = None, memory_limit: int | None = None) -> None:
    """Sets limits for all later operations. An argument left out keeps its value.

    Args:
        threads: How many threads one operation uses; 1 uses only the caller's.
        memory_limit: The working memory of all operations together, in bytes. Rows that have been
            returned no longer count.
    """
    threads = _arguments.optional_count("threads", threads, 1)
    memory_limit = _arguments.optional_count("memory_limit", memory_limit, 1)
    if threads is not None:
        _native.set_threads(threads)
    if memory_limit is not None:
        _native.set_memory_limit(memory_limit)


def is_durable(requested: bool | None) -> bool:
    if requested is not None:
        return _arguments.flag("durable", requested)
    setting = os.environ.get("WIMBLE_DURABLE") or "1"
    if setting not in ("0", "1"):
        raise InvalidArgumentError(f"WIMBLE_DURABLE must be 0 or 1, not {setting!r}")
    return setting == "1"
