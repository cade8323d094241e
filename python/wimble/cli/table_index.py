"""`wimble table index`."""

from __future__ import annotations

import json

import click

from wimble.cli.table import json_option, open_table


@click.command("index")
@click.argument("path", metavar="TABLE")
@click.option("--create", metavar="COLUMN", help="Build an index on this column.")
@click.option(
    "--type",
    "kind",
    type=click.Choice(["btree", "bitmap", "label_list", "zonemap"], case_sensitive=False),
    help="Of the new index. By default, btree.",
)
@click.option("--name", metavar="NAME", help="Of the new index. By default, COLUMN_idx.")
@click.option("--drop", metavar="NAME", help="Remove this index.")
@click.option("--optimize", is_flag=True, help="Bring the indexes up to date with new rows.")
@click.option("--branch", metavar="NAME", help="By default, the main line.")
@json_option
def index_command(
    path: str,
    create: str | None,
    kind: str | None,
    name: str | None,
    drop: str | None,
    optimize: bool,
    branch: str | None,
    as_json: bool,
) -> None:
    """List the indexes, after creating, dropping or optimizing if asked to."""
    from wimble.cli import table_report

    if (create is not None) + (drop is not None) + optimize > 1:
        raise click.UsageError("Give only one of --create, --drop and --optimize.")
    if create is None and (kind or name):
        raise click.UsageError("--type and --name go with --create.")
    table = open_table(path, branch=branch)
    if create is not None:
        table.create_scalar_index(create, kind or "btree", name)
    elif drop is not None:
        table.drop_index(drop)
    elif optimize:
        table.optimize.optimize_indices()
    found = [
        {
            "name": each.name,
            "type": each.index_type,
            "columns": each.field_names,
            "rows": each.num_rows_indexed,
            "unindexed_rows": table.count_rows() - each.num_rows_indexed,
            "segments": len(each.segments),
            "bytes": each.total_size_bytes,
        }
        for each in table.describe_indices()
    ]
    print(json.dumps(found, indent=2)) if as_json else table_report.show_indexes(found)
