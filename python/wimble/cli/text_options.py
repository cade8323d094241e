"""What the user may say about text input."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])
_FORMATS_OF_OPTION = {"encoding": ("csv", "json", "jsonl"), "records": ("json",)}


@dataclass(frozen=True)
class TextOptions:
    """Whatever is not given is detected."""

    encoding: str | None = None
    separator: str | None = None
    skip_rows: int | None = None
    no_header: bool = False
    keep_blank_rows: bool = False
    decimal: str | None = None
    dates: str | None = None
    column_types: Mapping[str, str] = field(default_factory=dict)
    records: str | None = None


def declare(command: _Command) -> _Command:
    options = [
        click.option("--encoding", metavar="NAME", help="Text input: such as shift-jis."),
        click.option("--separator", metavar="CHARACTER", help="CSV input: such as ';' or tab."),
        click.option(
            "--skip-rows",
            type=click.IntRange(0),
            metavar="N",
            help="CSV input: rows above the header.",
        ),
        click.option("--no-header", is_flag=True, help="CSV input: the first row is data."),
        click.option(
            "--keep-blank-rows", is_flag=True, help="CSV input: keep rows of empty fields."
        ),
        click.option(
            "--decimal", type=click.Choice([".", ","]), help="CSV input: the decimal mark."
        ),
        click.option(
            "--dates",
            type=click.Choice(["day-first", "month-first"]),
            help="CSV input: how to read 01/02/2024.",
        ),
        click.option(
            "--column-type", multiple=True, metavar="NAME=TYPE", help="CSV input: such as id=int32."
        ),
        click.option("--records", metavar="KEY", help="JSON input: the key of the rows' array."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def check(format: str, given: dict[str, Any]) -> TextOptions:
    for name, value in given.items():
        formats = _FORMATS_OF_OPTION.get(name, ("csv",))
        if value is not False and value not in (None, ()) and format not in formats:
            kinds = " or ".join(each.upper() for each in formats)
            raise click.UsageError(f"--{name.replace('_', '-')} needs {kinds} input.")
    pairs = given.pop("column_type")
    if not all("=" in pair for pair in pairs):
        raise click.UsageError("--column-type takes NAME=TYPE.")
    if given["separator"] in ("tab", "\\t"):
        given["separator"] = "\t"
    separator = given["separator"]
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise click.UsageError("--separator takes one ASCII character, or tab.")
    try:
        codecs.lookup(given["encoding"] or "utf-8")
    except LookupError:
        raise click.UsageError(f"There is no encoding named {given['encoding']}.") from None
    return TextOptions(**given, column_types=dict(pair.rsplit("=", 1) for pair in pairs))
