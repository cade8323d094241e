"""Gathers and shows facts about tables. All goes in as Text, so that none is read as markup."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

import wimble
from wimble.cli.report import make_console
from wimble.cli.terminal import counted, format_size, printable

_FRAGMENTS_SHOWN = 20


def list_tags(table: wimble.LanceDataset) -> list[dict[str, Any]]:
    return [
        {"tag": name, "version": tag["version"], "branch": tag["branch"]}
        for name, tag in table.tags.list_ordered("asc")
    ]


def list_versions(table: wimble.LanceDataset, limit: int | None) -> list[dict[str, Any]]:
    tags = [tag for tag in list_tags(table) if tag["branch"] == table._table.line().branch()]
    return [
        {
            **_totals(entry),
            **_commit(table, entry["version"]),
            "tags": [tag["tag"] for tag in tags if tag["version"] == entry["version"]],
        }
        for entry in reversed(table.versions(limit=limit, descending=True))
    ]


def compare(before: wimble.LanceDataset, after: wimble.LanceDataset) -> dict[str, Any]:
    """Rows are counted as inserted, updated and deleted only where stable IDs can tell."""
    on_one_line = before.uri == after.uri and before.version <= after.version
    between = [
        ref["version"]
        for ref in (after.version_refs() if on_one_line else [])
        if before.version < ref["version"] <= after.version
    ]
    can_follow = on_one_line and all(end._table.has_stable_row_ids() for end in (before, after))
    old, new = ({field.name: str(field.type) for field in end.schema} for end in (before, after))
    return {
        "old": _totals(before.get_version()),
        "new": _totals(after.get_version()),
        "operations": dict(Counter(_commit(after, number)["operation"] for number in between)),
        "rows": after.delta(before.version).count_rows() if can_follow else None,
        "columns": [
            {"name": name, "old": old.get(name), "new": new.get(name)}
            for name in old | new
            if old.get(name) != new.get(name)
        ],
    }


def show_versions(versions: list[dict[str, Any]]) -> None:
    rows = (
        (
            str(each["version"]),
            each["time"][:19].replace("T", " "),
            each["operation"],
            f"{each['rows']:,}",
            f"{each['fragments']:,}",
            format_size(each["bytes"]),
            ", ".join(each["tags"]),
            each["message"] or "",
        )
        for each in versions
    )
    _print_grid(">version time operation >rows >fragments >size tags message", rows)


def show_tags(tags: list[dict[str, Any]]) -> None:
    rows = ((tag["tag"], str(tag["version"]), tag["branch"] or "main") for tag in tags)
    _print_grid("tag >version branch", rows)


def show_indexes(indexes: list[dict[str, Any]]) -> None:
    rows = (
        (
            each["name"],
            each["type"],
            ", ".join(each["columns"]),
            f"{each['rows']:,}",
            f"{each['unindexed_rows']:,}",
            "" if each["bytes"] is None else format_size(each["bytes"]),
        )
        for each in indexes
    )
    _print_grid("index type columns >rows >unindexed >size", rows)


def show_diff(diff: dict[str, Any]) -> None:
    old, new = diff["old"], diff["new"]
    operations = ", ".join(f"{count:,} {name}" for name, count in diff["operations"].items())
    changes = ", ".join(f"{count:,} {how}" for how, count in (diff["rows"] or {}).items())
    lines = [
        f"version {old['version']} -> {new['version']}" + (operations and f" ({operations})"),
        f"rows: {old['rows']:,} -> {new['rows']:,}" + (changes and f" ({changes})"),
        f"fragments: {old['fragments']:,} -> {new['fragments']:,}",
        f"size: {format_size(old['bytes'])} -> {format_size(new['bytes'])}",
    ]
    for column in diff["columns"]:
        sign = "+" if column["old"] is None else "-" if column["new"] is None else "~"
        types = " -> ".join(filter(None, (column["old"], column["new"])))
        lines.append(f"{sign} {column['name']}: {types}")
    print("\n".join(map(printable, lines)))


def show_inspection(path: str, report: dict[str, Any]) -> None:
    fragments = report["fragments"]
    facts = [
        f"table of {report['data_storage_version']} files",
        f"version {report['version']}",
        counted(report["rows"], "row"),
        counted(len(fragments), "fragment"),
        f"{report['deleted_share']:.1%} deleted",
        format_size(report["bytes"]),
    ]
    console = make_console()
    console.print(Text.assemble((printable(path), "bold"), ": ", ", ".join(facts)), end="\n\n")
    total = sum(column["bytes"] for column in report["columns"].values())
    columns = (
        (
            name,
            column["type"] + ("" if column["nullable"] else " not null"),
            format_size(column["bytes"]),
            _share(column["bytes"], total),
        )
        for name, column in report["columns"].items()
    )
    _print_grid("column type >size >share", columns)
    if not fragments:
        return
    console.print()
    rows = (
        (
            str(each["id"]),
            f"{each['physical_rows'] - each['deleted_rows']:,}",
            _share(each["deleted_rows"], each["physical_rows"]),
            str(each["files"]),
            format_size(each["bytes"]),
        )
        for each in fragments[:_FRAGMENTS_SHOWN]
    )
    _print_grid(">fragment >rows >deleted >files >size", rows)
    if len(fragments) > _FRAGMENTS_SHOWN:
        console.print(f"The first {_FRAGMENTS_SHOWN} fragments. --json lists them all.")


def _totals(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "version": entry["version"],
        "time": entry["timestamp"].astimezone().isoformat(),
        "rows": int(entry["metadata"]["total_rows"]),
        "fragments": int(entry["metadata"]["total_fragments"]),
        "bytes": int(entry["metadata"]["total_files_size"]),
    }


def _commit(table: wimble.LanceDataset, version: int) -> dict[str, Any]:
    transaction = table.read_transaction(version)
    if transaction is None:
        return {"operation": "unknown", "message": None}
    message = (transaction.transaction_properties or {}).get("__lance_commit_message")
    return {"operation": type(transaction.operation).__name__, "message": message}


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _print_grid(headings: str, rows: Iterable[Iterable[str]]) -> None:
    """A heading that starts with > is that of numbers."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings.split():
        if heading.startswith(">"):
            grid.add_column(heading[1:], justify="right", no_wrap=True)
        else:
            grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    make_console().print(grid)
