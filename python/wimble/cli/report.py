"""Shows what `File.inspect` found. All of it goes in as Text, so that none is read as markup."""

from __future__ import annotations

import sys
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from wimble.cli.terminal import counted, format_size, printable


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def make_console() -> Console:
    return _Console(width=None if sys.stdout.isatty() else 10_000, highlight=False)


def show(path: str, report: dict[str, Any]) -> None:
    console = make_console()
    columns = report["columns"]
    plain_bytes = sum(column["plain_bytes"] for column in columns.values())
    facts = [
        f"{report['format']} {report.get('version', '')}".strip(),
        counted(report["rows"], "row"),
        format_size(report["bytes"]),
        f"ratio {_ratio(plain_bytes, report['bytes'])}",
        "checksums" if report["checksums"] else "no checksums",
    ]
    console.print(Text.assemble((printable(path), "bold"), ": ", ", ".join(facts)), end="\n\n")

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("column", overflow="fold")
    table.add_column("type", overflow="fold")
    table.add_column("size", justify="right", no_wrap=True)
    table.add_column("ratio", justify="right", no_wrap=True)
    for name, column in columns.items():
        cells = (
            name,
            column["type"] + ("" if column["nullable"] else " not null"),
            format_size(column["bytes"]),
            _ratio(column["plain_bytes"], column["bytes"]),
        )
        table.add_row(*(Text(printable(cell)) for cell in cells))
    console.print(table)

    for name, column in columns.items():
        tree = Tree(Text(printable(name), "bold"), guide_style="dim")
        _add_nodes(tree, column["tree"])
        console.print()
        console.print(tree)


def _ratio(plain_bytes: int, stored_bytes: int) -> str:
    return f"{plain_bytes / stored_bytes:,.1f}" if stored_bytes else "-"


def _add_nodes(parent: Tree, nodes: list[dict[str, Any]]) -> None:
    for node in nodes:
        role = f"{node['role']}: " if node["role"] else ""
        count = f"{node['count']:,} values, " if node["count"] > 1 else ""
        label = Text.assemble(
            printable(role),
            (printable(node["id"]), "cyan"),
            (f" ({count}{format_size(node['bytes'])})", "dim"),
        )
        _add_nodes(parent.add(label), node["children"])
