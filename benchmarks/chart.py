"""Draws ratios as an SVG chart: a panel for each format, and a bar for each workload and table."""

from __future__ import annotations

import math
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

COLOURS = ("#2563a8", "#e08a1e")
TICKS = (1, 2, 5, 10, 20, 50)
LABEL_WIDTH, PANEL_WIDTH, GAP = 140, 230, 24
TOP, ROW_HEIGHT, BAR_HEIGHT = 62, 34, 12


class Ratio(NamedTuple):
    panel: str
    workload: str
    table: str
    value: float
    goal: float


def _length(ratio: float) -> float:
    """On a logarithmic scale from 1. A loss reaches to the left."""
    return (PANEL_WIDTH - 30) * math.log(min(ratio, TICKS[-1]), TICKS[-1])


def _text(x: float, y: float, text: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {style}>{escape(text)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    place = f'x="{min(x, x + width):.1f}" y="{y}" width="{abs(width):.1f}" height="{height}"'
    return f'<rect {place} fill="{colour}"/>'


def _shapes(ratios: list[Ratio], panels: list[str], workloads: list[str]) -> Iterator[str]:
    tables = list(dict.fromkeys(ratio.table for ratio in ratios))
    bottom = TOP + ROW_HEIGHT * len(workloads)
    lefts = {panel: LABEL_WIDTH + i * (PANEL_WIDTH + GAP) for i, panel in enumerate(panels)}
    yield _text(10, 20, "Times as fast as the original", style='font-weight="bold"')
    for i, (name, colour) in enumerate([*zip(tables, COLOURS, strict=False), ("goal", "#000")]):
        yield _box(230 + 80 * i, 10, 2 if name == "goal" else 12, 12, colour)
        yield _text(246 + 80 * i, 20, name)
    for row, workload in enumerate(workloads):
        yield _text(LABEL_WIDTH - 10, TOP + ROW_HEIGHT * row + 17, workload, "end")
    for panel, left in lefts.items():
        yield _text(left, TOP - 12, panel, style='font-weight="bold"')
        for tick in TICKS:
            yield _box(left + _length(tick), TOP - 4, 1, bottom - TOP, "#ddd")
            yield _text(left + _length(tick), bottom + 10, f"{tick}×", "middle", 'fill="#666"')
    for ratio in ratios:
        left, table = lefts[ratio.panel], tables.index(ratio.table)
        y = TOP + ROW_HEIGHT * workloads.index(ratio.workload) + (BAR_HEIGHT + 1) * table
        yield _box(left, y, _length(ratio.value), BAR_HEIGHT, COLOURS[table])
        yield _box(left + _length(ratio.goal), y - 1, 2, BAR_HEIGHT + 2, "#000")
        label = f"{ratio.value:.1f}" if ratio.value < 20 else f"{ratio.value:.0f}"
        yield _text(left + _length(max(ratio.value, ratio.goal)) + 6, y + 10, label)


def draw(ratios: list[Ratio]) -> str:
    panels = list(dict.fromkeys(ratio.panel for ratio in ratios))
    workloads = list(dict.fromkeys(ratio.workload for ratio in ratios))
    width = LABEL_WIDTH + (PANEL_WIDTH + GAP) * max(len(panels), 2)
    height = TOP + ROW_HEIGHT * len(workloads) + 22
    frame = f'xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
    shapes = [_box(0, 0, width, height, "#fff"), *_shapes(ratios, panels, workloads)]
    return "\n".join(
        [f'<svg {frame} font-family="sans-serif" font-size="12">', *shapes, "</svg>\n"]
    )
