"""What the model test asks of a library. Each function runs the same way in either one."""

import importlib
from datetime import timedelta

import pyarrow as pa

LINEAGE = ["_rowid", "_row_created_at_version", "_row_last_updated_at_version"]


def perform(library, path, step, arguments):
    """Returns the newest version afterwards."""
    lance = importlib.import_module(library)
    if step == "write":
        lance.write_dataset(arguments[0], path, **arguments[1])
    else:
        globals()[step](lance, lance.dataset(path), *arguments)
    return lance.dataset(path).version


def race(library, path, version, step, arguments):
    """Performs a step from an old version. Also returns whether it landed, or met a conflict."""
    lance = importlib.import_module(library)
    try:
        globals()[step](lance, lance.dataset(path).checkout_version(version), *arguments)
    except Exception as error:
        if not isinstance(error, lance.ConflictError if library == "wimble" else OSError):
            raise
        return lance.dataset(path).version, False
    return lance.dataset(path).version, True


def observe(library, path, stable, filters, positions, ids, old_version):
    table = importlib.import_module(library).dataset(path)
    if library == "lance":
        table.validate()
    seen = {
        "schema": table.schema,
        "rows": table.to_table().to_pylist(),
        "count": table.count_rows(),
        "taken": table.take(positions).to_pylist() if positions else [],
        "old": table.checkout_version(old_version).to_table().to_pylist(),
    }
    for name, use in (("indexed", True), ("unindexed", False)):
        found = (table.to_table(["k"], text, use_scalar_index=use) for text in filters)
        seen[name] = [sorted(each["k"].to_pylist()) for each in found]
    if stable:
        lineage = table.to_table(columns=["k", *LINEAGE]).to_pylist()
        seen["lineage"] = {row["k"]: tuple(row[name] for name in LINEAGE) for row in lineage}
        seen["by_id"] = table._take_rows(ids, ["k"])["k"].to_pylist() if ids else []
    return seen


def call(lance, table, method, *arguments):
    getattr(table, method)(*arguments)


def upsert(lance, table, source, inserts, delete_where):
    builder = table.merge_insert("k").when_matched_update_all()
    if inserts:
        builder = builder.when_not_matched_insert_all()
    if delete_where:
        builder = builder.when_not_matched_by_source_delete(delete_where)
    builder.execute(source)


def compact(lance, table, target_rows):
    table.optimize.compact_files(target_rows_per_fragment=target_rows)


def optimize_indices(lance, table):
    table.optimize.optimize_indices()


def restore(lance, table, version):
    table.checkout_version(version).restore()


def tag(lance, table, name):
    table.tags.create(name, table.version)


def clean_up(lance, table):
    table.cleanup_old_versions(timedelta(0), error_if_tagged_old_versions=False)


def append_in_pieces(lance, table, data):
    fragments = lance.fragment.write_fragments(data, table, max_rows_per_file=7)
    lance.LanceDataset.commit(table.uri, lance.LanceOperation.Append(fragments), table.version)


def delete_in_pieces(lance, table, where):
    outcomes = {each.fragment_id: each.delete(where) for each in table.get_fragments()}
    updated = [fragment for fragment in outcomes.values() if fragment is not None]
    removed = [id_ for id_, fragment in outcomes.items() if fragment is None]
    operation = lance.LanceOperation.Delete(updated, removed, where)
    lance.LanceDataset.commit(table.uri, operation, table.version)


def add_null_column(lance, table, name):
    table.add_columns(pa.field(name, pa.int32()))


def update_in_place(lance, table, source):
    outcomes = [each.update_columns(source, "k") for each in table.get_fragments()]
    operation = lance.LanceOperation.Update(
        updated_fragments=[outcome[0] for outcome in outcomes],
        fields_modified=outcomes[0][1],
        update_mode="rewrite_columns",
    )
    lance.LanceDataset.commit(table.uri, operation, table.version)


def compact_in_pieces(lance, table, target_rows):
    optimize = importlib.import_module(f"{lance.__name__}.optimize")
    plan = optimize.Compaction.plan(table, {"target_rows_per_fragment": target_rows})
    optimize.Compaction.commit(table, [task.execute(table) for task in plan.tasks])


def abandon(lance, table, branch):
    """Starts a branch, and then has its parent let go of all that it can."""
    table.create_branch(branch)
    table.delete("true")
    table.delete("false")
    clean_up(lance, table)
