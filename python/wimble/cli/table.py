"""`wimble table`: a table's history and upkeep."""

from __future__ import annotations

import dataclasses
import json
from datetime import timedelta
from typing import Any

import click

import wimble
from wimble import _native
from wimble.cli.terminal import counted, format_size, printable, progress_bar

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
_table_argument = click.argument("path", metavar="TABLE")
_branch_option = click.option("--branch", metavar="NAME", help="By default, the main line.")


def open_table(
    path: str, version: str | None = None, branch: str | None = None
) -> wimble.LanceDataset:
    """`version` is a number or a tag; by default, the branch's newest."""
    if version is not None and not version.isdecimal():
        return wimble.LanceDataset(path, version)
    return wimble.LanceDataset(path, (branch, None if version is None else int(version)))


def _finish(as_json: bool, result: object, sentence: str) -> None:
    print(json.dumps(result) if as_json else printable(sentence))


@click.group("table")
def table_command() -> None:
    """Look through a table's history, and keep it in shape."""


@table_command.command()
@_table_argument
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Only the newest N.")
@_branch_option
@json_option
def versions(path: str, limit: int | None, branch: str | None, as_json: bool) -> None:
    """List the versions, oldest first."""
    from wimble.cli import table_report

    found = table_report.list_versions(open_table(path, branch=branch), limit)
    print(json.dumps(found, indent=2)) if as_json else table_report.show_versions(found)


@table_command.command()
@_table_argument
@click.argument("old", required=False)
@click.argument("new", required=False)
@_branch_option
@json_option
def diff(path: str, old: str | None, new: str | None, branch: str | None, as_json: bool) -> None:
    """Compare two versions or tags. By default, the newest and the one before it."""
    from wimble.cli import table_report

    after = open_table(path, new, branch)
    if old is None:
        earlier = [ref["version"] for ref in after.version_refs() if ref["version"] < after.version]
        old = str(max(earlier, default=after.version))
    found = table_report.compare(open_table(path, old, branch), after)
    print(json.dumps(found, indent=2)) if as_json else table_report.show_diff(found)


@table_command.command()
@_table_argument
@click.argument("version")
@_branch_option
@json_option
def restore(path: str, version: str, branch: str | None, as_json: bool) -> None:
    """Make a new version with the rows and columns of an old version or a tag."""
    table = open_table(path, version, branch)
    restored = table.version
    table.restore()
    result = {"restored": restored, "version": table.version}
    _finish(as_json, result, f"Version {table.version} restores version {restored}.")


@table_command.command()
@_table_argument
@click.argument("name", required=False)
@click.argument("version", required=False)
@click.option("--force", is_flag=True, help="Move the tag if it exists.")
@click.option("--delete", is_flag=True, help="Delete the tag.")
@_branch_option
@json_option
def tag(
    path: str,
    name: str | None,
    version: str | None,
    force: bool,
    delete: bool,
    branch: str | None,
    as_json: bool,
) -> None:
    """Name a version, by default the newest. Without NAME, list the tags."""
    if (name is None and (force or delete)) or (delete and (force or version is not None)):
        raise click.UsageError("Give NAME with --force, and only NAME with --delete.")
    table = open_table(path, version, branch)
    if name is None:
        from wimble.cli import table_report

        found = table_report.list_tags(table)
        print(json.dumps(found, indent=2)) if as_json else table_report.show_tags(found)
    elif delete:
        table.tags.delete(name)
        _finish(as_json, {"deleted": name}, f"Deleted the tag {name}.")
    else:
        (table.tags.update if force and name in table.tags.list() else table.tags.create)(name)
        result = {"tag": name, "version": table.version}
        _finish(as_json, result, f"Tagged version {table.version} as {name}.")


@table_command.command()
@_table_argument
@click.option(
    "--target-rows", type=click.IntRange(1), metavar="N", help="For a fragment; 1,048,576."
)
@click.option(
    "--deleted-share",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Rewrite a fragment with more of its rows deleted than this; 0.1.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be rewritten.")
@_branch_option
@json_option
def compact(
    path: str,
    target_rows: int | None,
    deleted_share: float | None,
    dry_run: bool,
    branch: str | None,
    as_json: bool,
) -> None:
    """Join small fragments and drop deleted rows. Old files stay until a cleanup."""
    from wimble.optimize import Compaction, CompactionOptions

    table = open_table(path, branch=branch)
    options = CompactionOptions(
        target_rows_per_fragment=target_rows, materialize_deletions_threshold=deleted_share
    )
    fragments = [each for task in Compaction.plan(table, options).tasks for each in task.fragments]
    rows = sum(fragment.num_rows for fragment in fragments)
    if dry_run:
        sentence = f"Would rewrite {counted(len(fragments), 'fragment')}, {counted(rows, 'row')}."
        return _finish(as_json, {"fragments": len(fragments), "rows": rows}, sentence)
    with progress_bar("compacting", rows) as show:
        metrics = Compaction.execute(table, options, lambda done, _: show(done))
    sentence = (
        f"Version {table.version} has {counted(metrics.fragments_added, 'fragment')} "
        f"in place of {metrics.fragments_removed:,}."
        if metrics.fragments_removed
        else "Nothing needs compacting."
    )
    return _finish(as_json, {"version": table.version, **dataclasses.asdict(metrics)}, sentence)


def _parse_age(context: click.Context, option: object, text: str | None) -> timedelta | None:
    if text is None:
        return None
    micros = 0 if text == "0" else _native.parse_duration(text.encode(errors="replace"))
    if micros is None:
        raise click.BadParameter(f"{text!r} is not an age such as 30m, 12h or 7d.")
    return timedelta(microseconds=micros)


@table_command.command()
@_table_argument
@click.option(
    "--older-than",
    metavar="AGE",
    callback=_parse_age,
    help="Such as 12h or 7d. Without this and --keep, 14d.",
)
@click.option("--keep", type=click.IntRange(1), metavar="N", help="Keep the newest N versions.")
@click.option(
    "--delete-unverified",
    is_flag=True,
    help="Also remove recent files that no version names. Only while nothing else writes.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@_branch_option
@json_option
def cleanup(
    path: str,
    older_than: timedelta | None,
    keep: int | None,
    delete_unverified: bool,
    dry_run: bool,
    branch: str | None,
    as_json: bool,
) -> None:
    """Remove old versions, and the files that only they need. Tagged ones stay."""
    table = open_table(path, branch=branch)
    policy: dict[str, Any] = {
        "older_than": older_than,
        "retain_versions": keep,
        "delete_unverified": delete_unverified,
        "error_if_tagged_old_versions": False,
    }
    if dry_run:
        stats = table.explain_cleanup_old_versions(**policy).stats
    else:
        with progress_bar("cleaning up", None, "files") as show:
            stats = table.cleanup_old_versions(**policy, progress=lambda done, _: show(done))
    sentence = (
        f"{'Would remove' if dry_run else 'Removed'} {counted(stats.old_versions, 'version')} "
        f"and {counted(stats.data_files_removed, 'data file')}: "
        f"{format_size(stats.bytes_removed)} in all."
    )
    _finish(as_json, dataclasses.asdict(stats), sentence)
    if stats.failed_deletes:
        failed = counted(stats.failed_deletes, "file")
        raise wimble.StorageError(f"{path}: {failed} could not be deleted")
