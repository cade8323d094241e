"""Every refusal is a wimble.Error."""

import inspect
import itertools

import pyarrow as pa
import pytest

import wimble
from trials import rows, write_history
from wimble.file import LanceFileReader, LanceFileWriter
from wimble.fragment import write_fragments
from wimble.optimize import Compaction

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

BAD_VALUES = [object(), -1, 2**70, "\0\udc80", [object()], {1: object()}]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wimble.write_file(rows(0, 5), "f.vortex")
    wimble.write_file(rows(0, 5), "f.lance")
    return write_history(tmp_path / "t", "lance", 20)


def strays_of(call, good_arguments=tuple):
    """Spoils each argument in turn, and describes the errors of other types that come of it.
    A required argument that `good_arguments()` lacks is spoilt too."""
    signature = inspect.signature(call)
    parameters = [
        p
        for p in signature.parameters.values()
        if p.name[0] != "_" and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    for parameter, bad in itertools.product(parameters, BAD_VALUES):
        arguments = {p.name: bad for p in parameters if p.default is p.empty}
        arguments |= signature.bind_partial(*good_arguments()).arguments | {parameter.name: bad}
        try:
            call(**arguments)
        except wimble.Error:
            pass
        except Exception as error:
            yield f"{call.__qualname__}({parameter.name}={bad!r}): {error!r:.100}"


def test_a_bad_argument_to_any_method_is_a_wimble_error(table):
    file = wimble.open_file("f.vortex")
    owners = [table, table.tags, table.branches, table.optimize, table.stats, table.scanner()]
    owners += [table.get_fragments()[0], table.merge_insert("id"), table.delta(1)]
    owners += [file, file.scanner(), LanceFileReader("f.lance")]
    methods = [
        getattr(owner, name)
        for owner in owners
        for name, _ in inspect.getmembers(type(owner), inspect.isfunction)
        if not name.startswith("_")
    ]
    assert [stray for method in methods for stray in strays_of(method)] == []


def test_a_bad_argument_among_good_ones_is_a_wimble_error(table):
    names, data = (f"{n}.lance" for n in itertools.count()), rows(0, 5)
    blobs = wimble.write_dataset(pa.table({"blob": wimble.blob_array([b"a"])}), "blobs")
    good_arguments = {
        wimble.open_file: lambda: ["f.vortex"],
        wimble.open_files: lambda: [["f.vortex"]],
        wimble.FileSet: lambda: [[wimble.open_file("f.vortex")]],
        wimble.write_file: lambda: [data, next(names)],
        wimble.dataset: lambda: ["t"],
        wimble.write_dataset: lambda: [data, next(names)],
        wimble.verify: lambda: ["t"],
        wimble.blob_field: lambda: ["blob"],
        wimble.blob_array: lambda: [[b"a"]],
        wimble.LanceDataset.commit: lambda: ["t", wimble.LanceOperation.Append([]), 1],
        write_fragments: lambda: [data, next(names)],
        LanceFileReader: lambda: ["f.lance"],
        LanceFileWriter: lambda: [next(names)],
        Compaction.plan: lambda: [table, {}],
        blobs.take_blobs: lambda: ["blob", [0]],
        table.insert: lambda: [data],
        table.update: lambda: [{"id": "id"}],
        table.take: lambda: [[0]],
        table.create_scalar_index: lambda: ["id", "BTREE"],
    }
    assert [stray for entry in good_arguments.items() for stray in strays_of(*entry)] == []
