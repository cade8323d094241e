"""What is safe, and pleasant, to show on a terminal."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Control characters, line separators, and the marks that reorder the text around them.
CONTROLS = "\\x00-\\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"

_UNPRINTABLE = re.compile(f"[{CONTROLS}\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells out, as Python would, what could move the cursor or is not Unicode."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_size(size_bytes: float) -> str:
    if size_bytes < 1000:
        return f"{size_bytes:.0f} B"
    for unit in ("kB", "MB", "GB"):
        size_bytes /= 1000
        if size_bytes < 999.95:
            return f"{size_bytes:.1f} {unit}"
    return f"{size_bytes / 1000:,.1f} TB"


@contextmanager
def progress_bar(
    label: str, total: int | None, unit: str = "rows"
) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number done. It shows nothing except on a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.completed:,} " + unit),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as display:
        task = display.add_task(printable(label), total=total)
        yield lambda done: display.update(task, completed=done)
