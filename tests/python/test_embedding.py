"""The installed C library, and the examples that are built against it."""

import os
import subprocess

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import trips
from support import ROOT, assert_same_rows, need

BUILD = ROOT / "build" / "release"
WARNINGS = "-Wall -Wextra -Wpedantic -Werror -Wno-missing-field-initializers"


def run(*command, **environment):
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it was installed, so nothing may rely on where it is."""
    need((BUILD / "library" / "libwimble.a").exists(), "the library is not built; run `make test`")
    folder = tmp_path_factory.mktemp("embedding")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "prefix")


@pytest.fixture(scope="module")
def examples(prefix):
    folder = prefix.parent / "examples"
    settings = [
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *(f"-DCMAKE_{x}_FLAGS={WARNINGS}" for x in ("C", "CXX")),
    ]
    run("cmake", "-G", "Ninja", "-S", ROOT / "examples", "-B", folder, *settings)
    run("cmake", "--build", folder)
    return folder


@pytest.mark.parametrize("options", [("-D", "libwimble.so"), ("libwimble.a",)])
def test_only_the_api_is_exported(prefix, options):
    (library,) = prefix.glob(f"lib*/**/{options[-1]}")
    listed = run("nm", "--defined-only", "--extern-only", "-j", *options[:-1], library).split()
    header = (prefix / "include" / "wimble" / "wimble.h").read_text()
    declared = [part.partition("(")[0].split()[-1] for part in header.split("\nWIMBLE_API")[1:]]
    assert sorted(set(listed) - {"wimble.o:"}) == sorted(declared)


def _pylance_reads(path):
    import lance

    return lance.dataset(path).to_table(columns=["id", "vendor"])


def test_c(examples, trips_path, tmp_path, pylance):
    kept = trips.table().select(["id", "vendor"]).filter(pc.field("vendor") == "CMT")
    command = [examples / "filter_to_table", trips_path, "vendor = 'CMT'", tmp_path / "table"]
    assert run(*command) == f"version 1 has {len(kept)} rows\n"
    assert run(*command) == f"version 2 has {2 * len(kept)} rows\n"
    found = pylance.call(_pylance_reads, tmp_path / "table")
    assert_same_rows(found, pa.concat_tables([kept, kept]))
    command[2] = "vendro = 1"
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode == 1 and "vendro" in failed.stderr


def test_cpp_with_its_own_runtime(examples, trips_path):
    kept = trips.table().select(["id", "riders"]).filter(pc.field("riders") > 3)
    printed = run(examples / "own_runtime", trips_path, "id", "riders > 3")
    assert printed == f"version 1, sum {pc.sum(kept['id'])}\n0 bytes are still in use\n"


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(prefix, trips_path, tmp_path, static):
    (package,) = prefix.glob("lib*/**/wimble.pc")
    query = ["pkg-config", "--cflags", "--libs", *["--static"] * static, "wimble"]
    flags = run(*query, PKG_CONFIG_PATH=str(package.parent)).split()
    if static:
        flags[flags.index("-lwimble")] = "-l:libwimble.a"
    run("cc", "-std=c99", ROOT / "examples" / "filter_to_table.c", *flags, "-o", tmp_path / "main")
    where = {} if static else {"LD_LIBRARY_PATH": str(package.parents[1])}
    printed = run(tmp_path / "main", trips_path, "id < 7", tmp_path / "table", **where)
    assert printed == "version 1 has 7 rows\n"
