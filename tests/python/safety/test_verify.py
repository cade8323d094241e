"""`verify` says which file, column and rows are damaged, and which version is the newest sound."""

import json
import random
import tarfile

import pyarrow as pa
import pytest

import wimble
from trials import each_format, files_of, history_rows, rows, write_history
from wimble.cli import run


def damage(path, at=None):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if at is None else data.index(at)] ^= 4
    path.write_bytes(data)


@each_format
def test_damage_to_one_column_leaves_the_others_readable(tmp_path, format, capsys):
    noise = random.Random(1).randbytes(8 * 9000)
    numbers = pa.Array.from_buffers(pa.uint64(), 9000, [None, pa.py_buffer(noise)])
    table, path = rows(0, 9000).append_column("a\x1b", numbers), tmp_path / f"f.{format}"
    wimble.write_file(table, path)
    assert wimble.verify(path) == wimble.VerifyReport([], None, None, 1, 0)
    assert run(["verify", str(path)]) == 0
    assert capsys.readouterr().out == f"{path}: sound\n"

    damage(path, noise[8 * 5000 :][:8])
    (problem,) = wimble.verify(path).problems
    assert (problem.file, problem.kind, problem.column) == (str(path), "corrupt", "a\x1b")
    start, stop = problem.rows
    assert 3000 < start <= 5000 < stop < 7000
    file = wimble.open_file(path)
    assert file.to_table(table.column_names[:-1]) == rows(0, 9000)
    assert file.to_table(row_range=(0, start)) == table[:start]
    assert file.to_table(row_range=(stop, 9000)) == table[stop:]

    assert run(["verify", str(path)]) == 1
    printed = capsys.readouterr().out
    assert f"rows {start:,} to {stop - 1:,}" in printed
    assert "\x1b" not in printed
    assert run(["verify", "--json", str(path)]) == 1
    assert json.loads(capsys.readouterr().out)["problems"][0]["rows"] == [start, stop]


def test_what_is_no_file_of_ours(tmp_path):
    with pytest.raises(wimble.NotFoundError):
        wimble.verify(tmp_path / "absent")
    with pytest.raises(wimble.NotFoundError):
        wimble.verify(tmp_path)
    (tmp_path / "text").write_text("words")
    assert (
        "not a Vortex file or a Lance file" in wimble.verify(tmp_path / "text").problems[0].message
    )


@each_format
@pytest.mark.parametrize("harm", [damage, lambda path: path.unlink()], ids=["flip", "delete"])
def test_each_file_of_a_table_is_blamed_with_the_versions_that_need_it(tmp_path, format, harm):
    table = wimble.write_dataset(rows(0, 500), tmp_path, data_format=format)
    born = dict.fromkeys(files_of(tmp_path), 1)
    for change in [
        lambda: table.insert(rows(500, 1000)),
        lambda: table.delete("id % 10 = 3"),
        lambda: table.create_scalar_index("note", "BTREE"),
        lambda: table.add_columns({"other": "note || 'x'"}),
    ]:
        change()
        born = dict.fromkeys(files_of(tmp_path), table.version) | born
    assert table.verify().newest_sound_version == 5
    table.to_table()  # What the handle has cached must not hide anything.
    for path, version in born.items():
        if path.parent.name in ("_versions", "_transactions"):
            continue
        sound = path.read_bytes()
        harm(path)
        report = table.verify()
        assert {(problem.file, problem.version) for problem in report.problems} == {(str(path), 5)}
        assert (report.newest_version, report.newest_sound_version) == (5, version - 1 or None)
        with pytest.raises(wimble.CorruptError, match=path.name):
            table.validate()
        path.write_bytes(sound)
    assert table.validate() is None


def test_a_table_whose_newest_manifest_is_damaged(tmp_path, capsys):
    table = write_history(tmp_path, "lance")
    damage(min((tmp_path / "_versions").glob("*.manifest")))
    assert run(["verify", str(tmp_path)]) == 1
    assert f"Newest sound version: {table.version - 1}." in capsys.readouterr().out
    assert wimble.dataset(tmp_path, table.version - 1).count_rows() == 270


def test_tags_and_branches_are_checked(tmp_path):
    table = write_history(tmp_path, "lance")
    table.create_branch("side").insert(rows(0, 500))
    damage(next((tmp_path / "tree").rglob("*.lance")))
    max((tmp_path / "_versions").glob("*.manifest")).unlink()
    report = wimble.verify(tmp_path)
    assert {(problem.kind, problem.branch) for problem in report.problems} == {
        ("corrupt", "side"),
        ("missing", None),
    }
    assert report.problems[-1].file.endswith("first.json")
    assert report.newest_sound_version == table.version


def test_a_damaged_tag_or_branch_is_named_and_hides_no_other(tmp_path):
    table = write_history(tmp_path, "lance")
    table.create_branch("one")
    table.create_branch("two").insert(rows(0, 500))
    damage(data := next((tmp_path / "tree").rglob("*.lance")))
    refs = [tmp_path / "_refs" / name for name in ("branches/one.json", "tags/first.json")]
    refs.append(refs[1].with_stem("a copy"))
    for ref in refs:
        ref.write_text("{")
    problems = wimble.verify(tmp_path).problems
    assert {problem.file for problem in problems} == set(map(str, [data, *refs]))
    with pytest.raises(wimble.CorruptError, match="a copy.json: no tag can have that name"):
        table.tags.list()


def test_a_table_whose_newest_manifest_is_damaged_can_be_rescued(tmp_path):
    write_history(tmp_path / "t", "lance")
    damage(min((tmp_path / "t/_versions").glob("*.manifest")))
    sound = wimble.verify(tmp_path / "t").newest_sound_version
    rescued = wimble.dataset(tmp_path / "t", sound).deep_clone(tmp_path / "rescued", sound)
    rescued.insert(rows(300, 320))
    assert rescued.to_table() == history_rows()


@each_format
def test_a_blob_is_blamed_by_its_sidecar_and_row(tmp_path, format):
    payloads = [random.Random(row).randbytes(100_000) for row in range(4)]
    schema = pa.schema([wimble.blob_field("b")])
    wimble.write_dataset(
        pa.table([wimble.blob_array(payloads)], schema=schema), tmp_path, data_format=format
    )
    assert wimble.verify(tmp_path).ok
    (sidecar,) = tmp_path.rglob("*.blob")
    damage(sidecar, payloads[2][50_000:50_020])
    (problem,) = wimble.verify(tmp_path).problems
    assert (problem.file, problem.column, problem.rows) == (str(sidecar), "b", (2, 3))
    sidecar.unlink()
    (problem,) = wimble.verify(tmp_path).problems
    assert (problem.kind, problem.fragment, problem.rows) == ("missing", 0, (0, 4))


def test_the_originals_files_and_tables_are_sound_though_unchecked(shared, tmp_path):
    for path in (shared / "data" / "lance-golden").glob("*.tar.gz"):
        with tarfile.open(path) as archive:
            archive.extractall(tmp_path)
    for path in [*tmp_path.iterdir(), *(shared / "data" / "vortex-golden").glob("*.vortex")]:
        report = wimble.verify(path)
        assert report.problems == []
        assert report.files_without_checksums == report.files
