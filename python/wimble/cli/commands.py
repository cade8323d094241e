"""The commands and their options. Each imports what it needs, so that --help is quick."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import click

import wimble
from wimble import _storage
from wimble.cli import table_files, text_options
from wimble.cli.table import open_table, table_command
from wimble.cli.table_index import index_command
from wimble.cli.terminal import counted, format_size, printable

if TYPE_CHECKING:
    import pyarrow as pa

    _Input = wimble.File | wimble.FileSet | wimble.LanceDataset

_Command = TypeVar("_Command", bound=Callable[..., Any])

_FORMAT_OF_SUFFIX = {
    ".vortex": "vortex",
    ".lance": "lance",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
    ".ipc": "arrow",
    ".arrows": "arrows",
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_FORMATS = click.Choice([*dict.fromkeys(_FORMAT_OF_SUFFIX.values()), "lance-file"])
_ROWS_ON_TERMINAL = 40

_spreadsheet_option = click.option(
    "--spreadsheet", is_flag=True, help="CSV: put ' before text that would run as a formula."
)
_version_option = click.option(
    "--version", metavar="N|TAG", help="Of a table. By default, the newest."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(wimble.__version__, message="wimble %(version)s")
def wimble_command() -> None:
    """Convert, query and inspect Vortex files, Lance files and Lance tables."""


table_command.add_command(index_command)
wimble_command.add_command(table_command)


@wimble_command.command()
@click.argument("sources", metavar="IN...", nargs=-1, required=True)
@click.argument("dest", metavar="OUT")
@click.option("--from", "source_format", type=_FORMATS, help="IN's format, if not its suffix's.")
@click.option("--to", "dest_format", type=_FORMATS, help="OUT's format, if not its suffix's.")
@click.option("--compact", is_flag=True, help="Vortex and Lance: trade speed for size.")
@click.option(
    "--edition",
    multiple=True,
    metavar="NAME",
    help="Vortex: keep to this edition's encodings. Repeatable; 'none' allows all.",
)
@click.option(
    "--target", type=click.Choice(["cpu", "cuda"]), help="Vortex: keep to what this decodes."
)
@click.option(
    "--file-version", type=click.Choice(["2.0", "2.1", "2.2"]), help="Lance: the format's version."
)
@click.option(
    "--data-format", type=click.Choice(["lance", "vortex"]), help="Table: that of its data files."
)
@click.option(
    "--mode",
    type=click.Choice(["create", "append", "overwrite"]),
    help="Table: what to do if it exists. By default, overwrite, as a new version.",
)
@click.option("--stable-row-ids", is_flag=True, help="New table: rows keep their IDs for good.")
@text_options.declare
@_spreadsheet_option
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def convert(
    sources: tuple[str, ...],
    dest: str,
    source_format: str | None,
    dest_format: str | None,
    compact: bool,
    edition: tuple[str, ...],
    target: str | None,
    file_version: str | None,
    data_format: str | None,
    mode: str | None,
    stable_row_ids: bool,
    spreadsheet: bool,
    as_json: bool,
    **about_text: Any,
) -> None:
    """Convert between Vortex, Lance, Parquet, Arrow IPC, CSV and JSON.

    IN may be several files, or - for standard input. The rows are streamed, and OUT appears
    whole or not at all.
    """
    inputs, dest = [_storage.location(source) for source in sources], _storage.location(dest)
    if source_format is None:
        found = {_format_of(source, "--from") for source in inputs}
        _require(len(found) == 1, "The inputs are of different formats.")
        source_format = found.pop()
    dest_format = dest_format or _format_of(dest, "--to")
    _require(dest_format != "json", "JSON is written a row to a line; use .jsonl or --to jsonl.")
    options: dict[str, Any] = {}
    if compact:
        _require(dest_format != "lance", "--compact is for single files, not for tables.")
        _require(dest_format in ("vortex", "lance-file"), "--compact needs Vortex or Lance output.")
        options["compact"] = True
    if edition or target:
        _require(dest_format == "vortex", "--edition and --target need Vortex output.")
        options["edition"] = None if edition == ("none",) else edition or "default"
        options["target"] = target or "cpu"
    if dest_format == "lance":
        options["data_format"] = data_format
        options["data_storage_version"] = file_version
        options["mode"] = mode or "overwrite"
        options["enable_stable_row_ids"] = stable_row_ids
    elif data_format or mode or stable_row_ids:
        raise click.UsageError("--data-format, --mode and --stable-row-ids need a table as output.")
    elif file_version:
        _require(dest_format == "lance-file", "--file-version needs Lance output.")
        options["version"] = file_version
    if spreadsheet:
        _require(dest_format == "csv", "--spreadsheet needs CSV output.")
        options = {"spreadsheet": True}
    if dest_format == "csv" and dest.lower().endswith(".tsv"):
        options["separator"] = "\t"

    from wimble.cli import formats
    from wimble.cli.convert import convert

    started = time.perf_counter()
    text = text_options.check(source_format, about_text)
    rows, detected = convert(inputs, source_format, dest, dest_format, text, options)
    size_of = table_files.size_of if dest_format == "lance" else formats.size_of
    seconds, size, dest = time.perf_counter() - started, size_of(dest), _storage.shown(dest)
    if as_json:
        summary = {"path": dest, "rows": rows, "bytes": size, "seconds": round(seconds, 3)}
        print(json.dumps({**summary, "detected": detected}))
        return
    if detected:
        print(printable(f"Detected: {'; '.join(detected)}"))
    print(f"{printable(dest)}: {counted(rows, 'row')}, {format_size(size)}, in {seconds:.2f} s")


def _printing_options(command: _Command) -> _Command:
    options = [
        click.option("--columns", metavar="A,B", help="Names or dotted paths. By default, all."),
        click.option(
            "--format", type=click.Choice(["table", "csv", "jsonl"]), help="By default, table."
        ),
        click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl."),
        _spreadsheet_option,
        _version_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@wimble_command.command()
@click.argument("source", metavar="IN")
@_printing_options
@click.option("--filter", metavar="SQL", help="Keep the rows for which this is true.")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Print at most N rows.")
@click.option("--offset", type=click.IntRange(0), metavar="N", help="Skip N rows, once filtered.")
@click.option("--count", is_flag=True, help="Print only the number of rows.")
def scan(
    source: str,
    columns: str | None,
    format: str | None,
    as_json: bool,
    spreadsheet: bool,
    version: str | None,
    filter: str | None,
    limit: int | None,
    offset: int | None,
    count: bool,
) -> None:
    """Print rows. On a terminal, a table stops early unless --limit is given."""
    format = _output_format(format, as_json, spreadsheet)
    file = _open(source, version)
    names = _column_names(columns, file)
    is_preview = limit is None and format == "table" and not count and sys.stdout.isatty()
    scanner = file.scanner(
        names, filter, limit=_ROWS_ON_TERMINAL + 1 if is_preview else limit, offset=offset
    )
    if count:
        print(scanner.count_rows())
    elif is_preview:
        rows = scanner.to_table()
        _print_rows(rows.schema, rows.slice(0, _ROWS_ON_TERMINAL).to_batches(), format, False)
        if len(rows) > _ROWS_ON_TERMINAL:
            print(f"The first {_ROWS_ON_TERMINAL} rows. Use --limit, --count or a pipe for more.")
    else:
        schema = scanner.schema if isinstance(scanner, wimble.Scanner) else scanner.projected_schema
        _print_rows(schema, scanner.to_batches(), format, spreadsheet)


class _Row(click.types.IntParamType):
    """So that -1 is a row, `take` gets unknown options as arguments. This turns them away."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value.startswith("-") and not value[1:].isdecimal():
            raise click.NoSuchOption(value, ctx=ctx)
        return super().convert(value, param, ctx)


@wimble_command.command(context_settings={"ignore_unknown_options": True})
@click.argument("source", metavar="IN")
@click.argument("rows", metavar="ROW...", type=_Row(), nargs=-1, required=True)
@_printing_options
def take(
    source: str,
    rows: tuple[int, ...],
    columns: str | None,
    format: str | None,
    as_json: bool,
    spreadsheet: bool,
    version: str | None,
) -> None:
    """Print rows by position, counting from 0."""
    format = _output_format(format, as_json, spreadsheet)
    file = _open(source, version)
    table = file.take(rows, _column_names(columns, file))
    _print_rows(table.schema, table.to_batches(), format, spreadsheet)


@wimble_command.command()
@click.argument("source", metavar="IN")
@_version_option
@click.option("--json", "as_json", is_flag=True, help="Print what inspect() returns in Python.")
def inspect(source: str, version: str | None, as_json: bool) -> None:
    """Show each column's type and size, and a file's encodings or a table's fragments."""
    is_table = _is_table(source, version)
    found = (open_table(source, version) if is_table else wimble.open_file(source)).inspect()
    if as_json:
        print(json.dumps(found, indent=2))
    elif is_table:
        from wimble.cli import table_report

        table_report.show_inspection(_storage.shown(source), found)
    else:
        from wimble.cli import report

        report.show(_storage.shown(source), found)


@wimble_command.command()
@click.argument("source", metavar="IN")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def verify(source: str, as_json: bool) -> None:
    """Check all of a file, or every version of a table. Damage gives status 1."""
    from wimble.cli.verdict import print_verdict

    report = wimble.verify(source)
    name = _storage.shown(source)
    print_verdict(name, report, as_json)
    if not report.ok:
        raise wimble.CorruptError(f"{name}: problems found: {len(report.problems):,}")


def _is_table(source: str, version: str | None) -> bool:
    # A web server need not list a table's versions, so one that is named is not looked for.
    found = (version is not None and _storage.is_remote(source)) or table_files.is_table(source)
    _require(found or version is None, "--version needs a table.")
    return found


def _open(source: str, version: str | None) -> _Input:
    if _is_table(source, version):
        return open_table(source, version)
    return wimble.open_files(source) if set(source) & set("*?[") else wimble.open_file(source)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise click.UsageError(message)


def _format_of(path: str, option: str) -> str:
    if option == "--from" and path != "-" and table_files.is_table(path):
        return "lance"
    path = _storage.shown(path)
    _require(path != "-", f"A pipe has no suffix to name its format; use {option}.")
    stem, suffix = os.path.splitext(path.lower().rstrip("/"))
    if option == "--from" and suffix in (".gz", ".zst"):
        suffix = os.path.splitext(stem)[1]
    if suffix == ".lance" and option == "--from":
        return "lance-file"
    _require(suffix in _FORMAT_OF_SUFFIX, f"The suffix of {path} names no format; use {option}.")
    return _FORMAT_OF_SUFFIX[suffix]


def _output_format(format: str | None, as_json: bool, spreadsheet: bool) -> str:
    format = format or ("jsonl" if as_json else "csv" if spreadsheet else "table")
    _require(not as_json or format == "jsonl", f"--json conflicts with --format {format}.")
    _require(not spreadsheet or format == "csv", "--spreadsheet needs CSV output.")
    return format


def _column_names(columns: str | None, file: _Input) -> list[str] | None:
    """Commas and spaces count as part of a name where the file has such a name."""
    if columns is None:
        return None
    known = set(file.schema.names)
    if columns in known:
        return [columns]
    return [name if name in known else name.strip() for name in columns.split(",")]


def _print_rows(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], format: str, spreadsheet: bool
) -> None:
    from wimble.cli import printers

    if format == "csv":
        printers.write_csv(sys.stdout.buffer, schema, batches, spreadsheet=spreadsheet)
    elif format == "jsonl":
        printers.write_jsonl(sys.stdout.buffer, schema, batches)
    else:
        printers.write_table(sys.stdout.buffer, schema, batches)
