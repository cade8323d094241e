"""The names and signatures of either library, and a valid call of each of Wimble's functions."""

import functools
import importlib
import inspect
import re
import sys
from datetime import timedelta

import pyarrow as pa

import wimble
from wimble._unsupported import Unsupported
from wimble.fragment import write_fragments
from wimble.optimize import Compaction

MODULES = (
    "dataset",
    "fragment",
    "optimize",
    "file",
    "blob",
    "schema",
    "progress",
    "sampler",
    "udf",
)
# Their methods are compared. So are the constructors of the first, which programs call.
BUILT = """Blob BlobColumn ColumnOrdering DataFile FragmentMetadata LanceDataset LanceFileReader
LanceFileWriter ScannerBuilder Session ShardedBatchSampler ShardedFragmentSampler Transaction"""
GIVEN = """BlobFile Branches Compaction CompactionPlan CompactionTask DatasetDelta DatasetOptimizer
LanceFragment LanceOperation LanceScanner LanceSchema LanceStats MergeInsertBuilder ReaderResults
RewriteResult Tags"""


def owners(library):
    """The package, and the classes and modules that the compatibility page goes by."""
    package = importlib.import_module(library)
    modules = {name: importlib.import_module(f"{library}.{name}") for name in MODULES}
    found = {"wimble": package}
    for name in (*BUILT.split(), *GIVEN.split()):
        found[name] = next(
            getattr(m, name) for m in (package, *modules.values()) if hasattr(m, name)
        )
    return found | {"wimble.sampler": modules["sampler"], "wimble.file": modules["file"]}


def describe(library):
    """For each owner, its public members' parameters, or None where it has none to compare."""
    described = {}
    for name, owner in owners(library).items():
        members = {each: getattr(owner, each, None) for each in _public_names(owner, library)}
        described[name] = {
            each: parameters(member)
            for each, member in members.items()
            if not isinstance(member, Unsupported)
        }
        if name in BUILT.split():
            described[name]["()"] = parameters(owner, is_built=True)
        if name == "LanceOperation":
            described[name] = {each: parameters(members[each], True) for each in described[name]}
    return described


def _public_names(owner, library):
    """Of Wimble's classes all that they inherit too, and of pylance's only what they define."""
    if inspect.ismodule(owner) and "." not in owner.__name__:
        return owner.__all__
    if inspect.ismodule(owner):
        members = vars(owner).items()
        names = [n for n, each in members if callable(each) and each.__module__ == owner.__name__]
    elif library == "wimble":
        names = [*dir(owner), *getattr(owner, "__dataclass_fields__", ())]
    else:
        names = list(vars(owner))
    return [name for name in names if name[0] != "_"]


def parameters(member, is_built=False):
    """Each one's name, whether it goes by position, and its default. `**` is any keyword."""
    if not callable(member) or (isinstance(member, type) and not is_built):
        return None
    function = member.__call__ if inspect.ismodule(member) else member
    try:
        signature = inspect.signature(function)
    except ValueError:  # One of pyarrow's or of io's.
        return None
    listed = []
    for each in signature.parameters.values():
        if each.kind is each.VAR_KEYWORD and (
            typed := re.match(r"Unpack\[(\w+)", str(each.annotation))
        ):
            keys = getattr(sys.modules[function.__module__], typed[1]).__annotations__
            listed += [(key, False, "None") for key in keys]
        elif each.kind is each.VAR_KEYWORD:
            listed.append(("**", False, None))
        elif each.name != "self" and each.name[0] != "_" and each.kind is not each.VAR_POSITIONAL:
            default = (
                None
                if each.default is each.empty
                else repr(getattr(each.default, "value", each.default))
            )
            listed.append((each.name, each.kind is not each.KEYWORD_ONLY, default))
    return listed


def calls(folder):
    """For each function, itself and keywords with which it works, on a new table."""
    vectors = pa.array([[0, 1], [1, 0]], pa.list_(pa.float32(), 2))
    rows = pa.table({"id": [1, 2], "b": wimble.blob_array([b"x", b"y"]), "v": vectors})
    table = wimble.write_dataset(rows, "memory://", enable_stable_row_ids=True)
    table.create_scalar_index("id", "BTREE")
    table.tags.create("tag")
    table.create_branch("branch")
    if not (stored := folder / "table").exists():
        wimble.write_dataset(rows, stored)
        wimble.write_file({"id": [1]}, folder / "file.lance")
    fragment, upsert = table.get_fragment(0), table.merge_insert("id").when_matched_delete()
    blob, one, new = table.take_blobs("b", indices=[0])[0], {"id": [1]}, {"id": [1], "new": [2]}
    append = wimble.Transaction(table.version, wimble.LanceOperation.Append([]))
    reader = wimble.file.LanceFileReader(folder / "file.lance")
    schema = rows.select(["id"]).schema
    by_owner = [
        (
            wimble,
            {
                "dataset": {"uri": stored},
                "write_dataset": {"data_obj": one, "uri": "memory://"},
                "write_file": {"data": one, "dest": folder / "out.vortex"},
                "open_file": {"source": folder / "file.lance"},
                "open_files": {"paths_or_glob": [folder / "file.lance"]},
                "verify": {"path": stored},
                "LanceDataset": {"uri": stored},
                "LanceFragment": {"dataset": table, "fragment_id": 0},
                "Session": {},
                "Blob": {"data": b"x"},
                "blob_array": {"values": []},
                "blob_field": {"name": "b"},
                "read_blob_files": {"blob_files": [blob]},
                "read_blob_file_ranges": {"requests": [(blob, 0, 1)]},
                "schema_to_json": {"schema": schema},
                "json_to_schema": {"schema_json": {"fields": []}},
            },
        ),
        (
            wimble.file,
            {
                "LanceFileReader": {"path": folder / "file.lance"},
                "LanceFileWriter": {"path": folder / "never.lance"},
            },
        ),
        (
            table,
            {
                **{
                    name: {}
                    for name in (
                        "scanner",
                        "to_table",
                        "count_rows",
                        "versions",
                        "get_fragments",
                        "get_transactions",
                        "cleanup_old_versions",
                        "explain_cleanup_old_versions",
                    )
                },
                **{name: {"num_rows": 1} for name in ("head", "sample")},
                **{name: {"values": {"a": "b"}} for name in ("update_config", "update_metadata")},
                **{
                    name: {"target_path": "memory://", "reference": 1}
                    for name in ("shallow_clone", "deep_clone")
                },
                **{
                    name: {"blob_column": "b", "indices": [0]}
                    for name in ("take_blobs", "read_blobs")
                },
                "read_blob_ranges": {
                    "blob_column": "b",
                    "requests": [(0, 0, 1)],
                    "selector": "ids",
                },
                "to_pandas": {"columns": ["id"]},
                "to_batches": {},
                "prewarm_index": {"name": "id_idx"},
                "replace_field_metadata": {"field_name": "id", "new_metadata": {}},
                "_take_rows": {"row_ids": [0]},
                "take": {"indices": [0]},
                "slice": {"start": 0, "end": 1},
                "get_row_addresses": {"row_ids": [0]},
                "get_fragment": {"fragment_id": 0},
                "insert": {"data": one},
                "delete": {"predicate": "id = 9"},
                "update": {"updates": {"id": "id"}},
                "merge_insert": {"on": "id"},
                "add_columns": {"transforms": {"new": "1"}},
                "merge": {"data_obj": new, "left_on": "id"},
                "drop_columns": {"columns": ["b"]},
                "checkout_version": {"version": 1},
                "create_branch": {"branch": "new"},
                "read_transaction": {"version": 1},
                "delta": {"compared_against": 1},
                "delete_config_keys": {"keys": ["a"]},
                "update_field_metadata": {"field_updates": {"id": {"a": "b"}}},
                "add_bases": {"new_bases": [wimble.DatasetBasePath(str(folder), "base")]},
                "create_scalar_index": {"column": "id", "index_type": "BITMAP"},
                "drop_index": {"name": "id_idx"},
                "commit": {"base_uri": table, "operation": append},
                "commit_batch": {"dest": table, "transactions": [append]},
            },
        ),
        (
            table.tags,
            {
                "create": {"tag": "new"},
                "list_ordered": {},
                "replace_metadata": {"tag": "tag", "metadata": {}},
            },
        ),
        (table.branches, {"delete": {"branch": "branch"}}),
        (table.stats, {"dataset_stats": {}, "index_stats": {"index_name": "id_idx"}}),
        (table.optimize, {"compact_files": {}, "optimize_indices": {}}),
        (table.scanner(filter="id > 0"), {"take": {"indices": [0]}, "head": {"num_rows": 1}}),
        (table.lance_schema, {"field_case_insensitive": {"name": "ID"}}),
        (
            upsert,
            {
                "execute": {"data_obj": one},
                "explain_plan": {},
                "when_matched_update_all": {},
                "retry_timeout": {"timeout": timedelta(1)},
                "write_mode": {"mode": "auto"},
            },
        ),
        (
            fragment,
            {
                "create": {"dataset_uri": table, "data": one},
                "to_table": {},
                "take": {"indices": [0]},
                "delete_rows": {"offsets": [0]},
                "merge_columns": {"value_func": {"new": "1"}},
                "update_columns": {"data_obj": {"_rowid": pa.array([0], pa.uint64()), "id": [5]}},
            },
        ),
        (blob, {"seek": {"offset": 0}, "read": {}, "read_ranges": {"ranges": [(0, 1)]}}),
        (reader, {"read_range": {"start": 0, "num_rows": 1}, "take_rows": {"indices": [0]}}),
    ]
    found = {
        name if inspect.ismodule(owner) else f"{type(owner).__name__}.{name}": (
            getattr(owner, name),
            keywords,
        )
        for owner, functions in by_owner
        for name, keywords in functions.items()
    }
    return found | {
        "write_fragments": (write_fragments, {"data": one, "dataset_uri": table}),
        "vec_to_table": (wimble.vector.vec_to_table, {"data": [[1.0]]}),
        "RowSampler": (wimble.sampler.RowSampler, {"source": table, "batch_size": 1}),
        "nearest": (functools.partial(_search, table), {}),
        "Compaction.commit": (Compaction.commit, {"dataset": table, "rewrites": []}),
        "DataFile.create": (
            wimble.fragment.DataFile.create,
            {"dataset": table, "path": fragment.data_files()[0].path},
        ),
        "FragmentMetadata.from_json": (
            wimble.FragmentMetadata.from_json,
            {"json_data": fragment.metadata.to_json()},
        ),
    }


def _search(table, column="v", q=(1, 2), k=1, metric=None, distance_range=None, **others):
    nearest = {"column": column, "q": q, "k": k, "metric": metric, "distance_range": distance_range}
    return table.to_table(nearest=nearest | others)
