"""What a manifest says cannot lead outside the table, and every refusal is a wimble.Error."""

import contextlib
import inspect
import os
import shutil
from datetime import timedelta

import pytest

import wimble
from trials import files_of, rows, write_history


def write_plain(path):
    import lance

    table = lance.write_dataset(rows(0, 10), path)
    table.insert(rows(10, 20))
    table.insert(rows(0, 1), mode="overwrite")


@pytest.mark.parametrize("spelling", ["../../", "a/../../../", "{}/"])
def test_a_path_in_a_manifest_leads_nowhere(tmp_path, pylance, spelling):
    # pylance's manifests have no checksum, so a name can be replaced by another as long.
    pylance.call(write_plain, str(tmp_path / "t"))
    name = wimble.dataset(tmp_path / "t", 1).get_fragments()[0].data_files()[0].path
    prefix = spelling.format(tmp_path) if len(spelling.format(tmp_path)) < 48 else "/"
    escape = prefix + "x" * (len(name) - len(prefix) - 6) + ".lance"
    outside = shutil.copy(tmp_path / "t/data" / name, tmp_path / os.path.basename(escape))
    for manifest in (tmp_path / "t/_versions").glob("*.manifest"):
        manifest.write_bytes(manifest.read_bytes().replace(name.encode(), escape.encode()))

    with pytest.raises(wimble.CorruptError, match="outside the table"):
        wimble.dataset(tmp_path / "t", 1).to_table()
    assert "outside the table" in wimble.verify(tmp_path / "t").problems[0].message
    with contextlib.suppress(wimble.CorruptError):
        wimble.dataset(tmp_path / "t").cleanup_old_versions(timedelta(0), delete_unverified=True)
    assert outside.exists()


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


def _calls(owner):
    for name, _ in inspect.getmembers(type(owner), inspect.isfunction):
        if not name.startswith("_"):
            call = getattr(owner, name)
            yield call, [p for p in inspect.signature(call).parameters.values() if p.name[0] != "_"]


def test_a_bad_argument_to_any_method_is_a_wimble_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = write_history(tmp_path / "t", "lance", 20)
    wimble.write_file(rows(0, 5), "f.vortex")
    file = wimble.open_file("f.vortex")
    owners = [table, table.tags, table.branches, table.optimize, table.stats, table.scanner()]
    owners += [table.get_fragments()[0], table.merge_insert("id"), file, file.scanner()]
    strays = {}
    for owner in owners:
        for call, parameters in _calls(owner):
            named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
            required = [p.name for p in named if p.default is p.empty]
            for parameter in named:
                for bad in object(), -1, 2**70, "\0\udc80", [object()], {1: object()}:
                    try:
                        call(**dict.fromkeys([*required, parameter.name], bad))
                    except wimble.Error:
                        pass
                    except Exception as error:
                        strays[call.__qualname__, parameter.name] = f"{bad!r}: {error!r:.100}"
    assert strays == {}, "\n".join(f"{key} {value}" for key, value in strays.items())
