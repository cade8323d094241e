"""Prints results as Markdown, a row at a time."""

from __future__ import annotations


class Report:
    def __init__(self, title: str, *headings: str) -> None:
        self._widths = [30, *(max(len(heading), 10) for heading in headings[1:])]
        print(f"\n## {title}\n")
        self.row(*headings)
        self.row("-" * self._widths[0], *("-" * (width - 1) + ":" for width in self._widths[1:]))

    def row(self, *cells: str) -> None:
        padded = [cell.rjust(width) for cell, width in zip(cells, self._widths, strict=True)]
        print(f"| {' | '.join([cells[0].ljust(self._widths[0]), *padded[1:]])} |", flush=True)


def verdict(goal: str, met: bool) -> str:
    return f"{goal} {'met' if met else 'MISSED'}"


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    value = 1000 * seconds
    return f"{value:,.0f} ms" if value >= 100 else f"{value:.3g} ms"


def judged(ratio: float, goal: float | None) -> tuple[str, str]:
    """The cells of a ratio and its goal."""
    return f"{ratio:.2f}x", verdict(f"{goal}x", ratio >= goal) if goal else ""
