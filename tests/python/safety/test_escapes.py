"""What a table's files say cannot lead outside the table and its declared bases."""

import functools
import json
import shutil
import threading
from datetime import timedelta
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pytest

import manifests
import wimble
from trials import files_of, rows, write_history

# Of a manifest, a fragment and a data file's entry.
FRAGMENTS, BASES, FILES, PATH, BASE = 2, 18, 2, 1, 7


def point_at(table, path, base=None, is_root=False):
    """Makes `path` the data file of the newest version's only fragment."""

    def edit(message, field, change):
        fields = manifests.decode(message)
        return manifests.encode([(n, change(v) if n == field else v) for n, v in fields])

    place = manifests.encode([(PATH, path.encode())] + ([(BASE, 1)] if base else []))
    fields = [
        (n, edit(value, FILES, lambda file: file + place) if n == FRAGMENTS else value)
        for n, value in manifests.read(table)
    ]
    if base:
        fields.append((BASES, manifests.encode([(1, 1), (3, is_root), (4, str(base).encode())])))
    manifests.rewrite(table, fields)


@pytest.fixture
def table(tmp_path):
    """The folder `t`. Its data file has a copy in `base/data`, and another outside both."""
    wimble.write_dataset(rows(0, 10), tmp_path / "t")
    (file,) = (tmp_path / "t/data").iterdir()
    (tmp_path / "base/data/a").mkdir(parents=True)
    shutil.copy(file, tmp_path / "base/data/inside.lance")
    shutil.copy(file, tmp_path / "outside.lance")
    return tmp_path / "t"


@pytest.fixture
def web(tmp_path):
    """The URL of `tmp_path`, on a server that decodes escapes before it resolves dots."""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


each_place = pytest.mark.parametrize(
    ("base", "is_root"),
    [(None, False), ("base", True), ("base/data", False)],
    ids=["in the table", "in another table", "in a folder"],
)


def clean_up_all_but_a_new_version(path):
    table = wimble.dataset(path)
    table.insert(rows(0, 1), mode="overwrite")
    assert table.cleanup_old_versions(timedelta(0), delete_unverified=True).old_versions == 1


@each_place
@pytest.mark.parametrize("prefix", ["../../", "a/../../../", "./../..//", "{}/"])
def test_a_path_in_a_manifest_leads_nowhere(tmp_path, table, prefix, base, is_root):
    point_at(table, prefix.format(tmp_path) + "outside.lance", base and tmp_path / base, is_root)
    opened = wimble.dataset(table)
    for read in opened.to_table, lambda: opened.deep_clone(tmp_path / "clone", 1):
        with pytest.raises(wimble.CorruptError, match="outside the table"):
            read()
    assert "outside the table" in wimble.verify(table).problems[0].message
    clean_up_all_but_a_new_version(table)
    assert (tmp_path / "outside.lance").exists()


@each_place
@pytest.mark.parametrize("prefix", ["../../", "%2e%2E/.%2e/", "..%2f..%2F", "..%5c..%5c"])
def test_escaped_dots_and_slashes_lead_nowhere_on_a_web_server(table, web, prefix, base, is_root):
    point_at(table, prefix + "outside.lance", base and f"{web}/{base}", is_root)
    with pytest.raises(wimble.CorruptError, match="outside the table"):
        wimble.dataset(f"{web}/t").to_table()


@pytest.mark.parametrize(("base", "is_root"), [("base", True), ("base/data", False)])
def test_a_file_in_a_base_is_read_but_never_deleted(tmp_path, table, base, is_root):
    point_at(table, "inside.lance", tmp_path / base, is_root)
    shutil.rmtree(table / "data")
    assert wimble.dataset(table).to_table() == rows(0, 10)
    clean_up_all_but_a_new_version(table)
    wimble.LanceDataset.drop(table)
    assert (tmp_path / "base/data/inside.lance").exists()


@pytest.mark.parametrize("prefix", ["../../", "%2e%2e/%2e%2e/"])
def test_a_commit_refuses_a_path_that_leads_outside(tmp_path, table, prefix):
    opened = wimble.dataset(table)
    opened.add_bases([wimble.DatasetBasePath(str(tmp_path / "base/data"), id=1)])
    fragment = opened.get_fragments()[0].metadata
    fragment.files[0].path, fragment.files[0].base_id = prefix + "outside.lance", 1
    with pytest.raises(wimble.Error, match="outside the table"):
        wimble.LanceDataset.commit(opened, wimble.LanceOperation.Append([fragment]), 2)


def write_blob_in_base(path, base, name):
    blobs = pa.table({"blob": wimble.blob_array([f"{base}/{name}"])})
    return wimble.write_dataset(blobs, path, initial_bases=[wimble.DatasetBasePath(base, "base")])


@pytest.mark.parametrize("name", ["../secret", "%2e%2e/secret", "..%2Fsecret", "..?", "..#"])
def test_a_blob_cannot_leave_its_base(tmp_path, web, name):
    (tmp_path / "base").mkdir()
    (tmp_path / "secret").write_text("secret")
    with pytest.raises(wimble.InvalidArgumentError, match="outside the table's bases"):
        write_blob_in_base(tmp_path / "refused", f"{web}/base", name)

    decoy = "xqzjkwvbgfypmh"[: len(name)]
    write_blob_in_base(tmp_path / "t", f"{web}/base", decoy)
    (file,) = (tmp_path / "t/data").iterdir()
    file.write_bytes(file.read_bytes().replace(decoy.encode(), name.encode()))
    with pytest.raises(wimble.CorruptError, match="outside the table"):
        wimble.dataset(tmp_path / "t", verify=False).read_blobs("blob", indices=[0])


def test_a_tag_cannot_name_a_branch_outside_the_table(tmp_path, table):
    wimble.write_dataset(rows(0, 1), tmp_path / "other")
    (table / "tree").mkdir()
    wimble.dataset(table).tags.create("away", 1)
    tag = {"branch": "../../other", "version": 1, "manifestSize": 0}
    (table / "_refs/tags/away.json").write_text(json.dumps(tag))
    with pytest.raises(wimble.CorruptError, match="outside the table"):
        wimble.dataset(table, "away")
    assert "outside the table" in wimble.verify(table).problems[0].message


def test_cleanup_follows_no_link(tmp_path):
    table = write_history(tmp_path / "t", "lance")
    other = write_history(tmp_path / "other", "lance")
    before = files_of(tmp_path / "other")
    for folder in "data", "_indices", "_deletions":
        (tmp_path / "t" / folder / "link").symlink_to(tmp_path / "other" / folder)
    table.tags.delete("first")
    assert table.cleanup_old_versions(timedelta(0), delete_unverified=True).old_versions
    assert files_of(tmp_path / "other") == before
    assert other.verify().ok
