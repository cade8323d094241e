"""Reading onto a GPU.

The emulator runs the kernels on the host and calls its memory the host's, so that pyarrow and NumPy
can stand in for a GPU's consumers. Tests that take `gpu` also run on a real one, if there is one.
"""

import ctypes
import functools
import gc
import io
import os
import shutil
import subprocess

import numpy as np
import pyarrow as pa
import pytest

import trips
import wimble
from random_tables import TableMaker, assert_holds, columns_of
from support import ROOT, assert_same_rows, need, run_python
from write_cases import nested_table, scheme_table

BUILD = ROOT / "build" / "release"
GOLDEN = sorted((ROOT.parent / "shared" / "data" / "vortex-golden").glob("*.vortex"))


def opened(data, **options) -> wimble.File:
    out = io.BytesIO()
    wimble.write_file(data, out, **{"target": "cuda", **options})
    return wimble.open_file(out)


def fallbacks(batch: wimble.DeviceBatch) -> dict[str, str]:
    return {name: plan.fallback for name, plan in batch.plan.items() if plan.fallback}


@functools.cache
def why_no_gpu() -> str | None:
    try:
        opened({"a": [1]}).to_device()
    except wimble.UnsupportedError as error:
        if "WIMBLE_NEED_GPU" in os.environ:
            raise
        return str(error)
    return None


@pytest.fixture(params=["emulated", "real"])
def gpu(request):
    if request.param == "emulated":
        request.getfixturevalue("emulator")
    elif reason := why_no_gpu():
        pytest.skip(reason)


@pytest.fixture(scope="module")
def everything() -> pa.Table:
    parts = {"": scheme_table(), "null_": scheme_table(0.2), "nested_": nested_table()}
    return pa.table(
        {prefix + name: part[name] for prefix, part in parts.items() for name in part.column_names}
    )


@pytest.mark.parametrize("edition", ["default", "core2025.05.0", None])
def test_all_that_is_written_for_a_gpu_is_decoded_there(gpu, everything, edition):
    file = opened(everything, edition=edition, compact=True)
    batch = file.to_device()
    assert fallbacks(batch) == {}
    assert (batch.schema, len(batch), batch.device) == (everything.schema, len(everything), 0)
    assert_same_rows(batch.to_table(), everything)
    assert_same_rows(file.to_device(row_range=(1001, 4099)).to_table(), everything[1001:4099])
    assert batch.plan["packed"].uploaded_bytes < everything["packed"].nbytes / 5


def test_other_encodings_fall_back_and_the_plan_says_why(gpu, everything):
    batch = opened(everything, target="cpu").to_device(["real", "packed", "sentences"])
    assert_same_rows(batch.to_table(), everything.select(["real", "packed", "sentences"]))
    assert fallbacks(batch) == {
        "real": "no kernel decodes vortex.alprd",
        "sentences": "no kernel decodes vortex.onpair",
    }


def test_what_vortex_data_writes(gpu, everything, vortex_data, tmp_path):
    table = everything.drop_columns("nested_clock")
    vortex_data.write(table, tmp_path / "t.vortex")
    file = wimble.open_file(tmp_path / "t.vortex")
    batch = file.to_device()
    assert_same_rows(batch.to_table(), vortex_data.read(tmp_path / "t.vortex"))
    on_device = {"packed", "null_offset", "cents", "modes", "price", "seconds", "runs"}
    assert not on_device & fallbacks(batch).keys()
    assert_same_rows(file.to_device(None, (999, 3001)).to_table(), file.to_table()[999:3001])


def test_files_of_every_release(gpu, shared):
    columns = decoded_by_cpu = 0
    for path in GOLDEN:
        file = wimble.open_file(path)
        for rows in (None, (len(file) // 3, len(file) // 2)):
            batch = file.to_device(row_range=rows)
            assert_same_rows(batch.to_table(), file.to_table(row_range=rows))
        columns += len(batch.plan)
        decoded_by_cpu += len(fallbacks(batch))
    assert 0 < decoded_by_cpu < columns / 2


def test_random_tables_reach_pyarrow_intact(emulator):
    for seed in range(25):
        table = TableMaker(seed).table()
        batch = opened(table).to_device()
        found = pa.Table.from_batches([pa.record_batch(batch)])
        assert found.schema.equals(table.schema, check_metadata=True), seed
        assert_holds(found, columns_of(table), range(len(table)))


def test_columns_schemas_and_lance_files(gpu):
    table = pa.table({"s": [{"x": 1}, None], "c": pa.array(["a", "b"]).dictionary_encode()})
    file = opened(table)
    batch = file.to_device(["c", "s.x", "s"])
    assert_same_rows(batch.to_table(), file.to_table(["c", "s.x", "s"]))
    assert fallbacks(batch).keys() == {"c", "s.x"}
    plain = file.to_device(schema=pa.schema({"c": pa.large_string()}))
    assert (fallbacks(plain), plain["c"].type, plain["s"].null_count) == ({}, pa.large_string(), 1)
    assert (len(file.to_device([])), len(file.to_device(row_range=(1, 1)))) == (2, 0)
    with pytest.raises(wimble.InvalidArgumentError, match="allows none"):
        file.to_device(schema=pa.schema([table.schema.field("s").with_nullable(False)]))

    lance = opened(table, target="cpu", format="lance").to_device()
    assert_same_rows(lance.to_table(), table)
    assert set(fallbacks(lance).values()) == {"only a Vortex file is decoded on the GPU"}


def test_threads_and_limits_change_nothing(gpu, configure, tmp_path):
    table = pa.table({"n": np.random.default_rng(1).integers(0, 1 << 40, 1_500_000)})
    wimble.write_file(table, tmp_path / "t.vortex", target="cuda")
    file = wimble.open_file(tmp_path / "t.vortex")
    for threads, limit in [(1, None), (4, None), (4, table.nbytes + 4_000_000)]:
        configure(threads=threads)
        assert_same_rows(file.to_device(memory_limit=limit).to_table(), table)
    with pytest.raises(wimble.LimitError, match="GPU memory limit of 1000000 bytes"):
        file.to_device(memory_limit=1_000_000)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f2", "f4", "f8"])
def test_dlpack_shares_numbers(emulator, dtype):
    values = np.arange(120).astype(dtype)
    file = opened({"flat": values[:40], "rows": pa.FixedSizeListArray.from_arrays(values, 3)})
    batch = file.to_device()
    flat, rows = np.from_dlpack(batch["flat"]), np.from_dlpack(batch["rows"])
    assert flat.ctypes.data == pa.array(batch["flat"]).buffers()[1].address
    del batch
    gc.collect()
    np.testing.assert_array_equal(flat, values[:40], strict=True)
    np.testing.assert_array_equal(rows, values.reshape(40, 3), strict=True)


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_gpu_libraries_take_a_column(library):
    if reason := why_no_gpu():
        pytest.skip(reason)
    batch = opened({"n": range(5000)}).to_device()
    assert pytest.importorskip(library).from_dlpack(batch["n"]).tolist() == list(range(5000))


def test_dlpack_refuses_what_it_cannot_share(emulator):
    batch = opened({"n": [1, 2], "gaps": [1, None], "text": ["a", "b"]}).to_device()
    assert '"dltensor"' in repr(batch["n"].__dlpack__(stream=1))
    assert '"dltensor_versioned"' in repr(batch["n"].__dlpack__(max_version=(1, 1)))
    for name, options, message in [
        ("gaps", {}, "column 'gaps': DLPack cannot hold nulls"),
        ("text", {}, "cannot hold string"),
        ("n", {"copy": True}, "never copied"),
        ("n", {"dl_device": (2, 0)}, "never copied"),
    ]:
        with pytest.raises(BufferError, match=message) as caught:
            batch[name].__dlpack__(**options)
        assert isinstance(caught.value, wimble.UnsupportedError)


def test_the_stream_capsule_holds_one_batch(emulator):
    class Stream(ctypes.Structure):
        call = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
        _fields_ = (("device_type", ctypes.c_int32), ("get_schema", call), ("get_next", call))

    table = pa.table({"a": ["x", None]})
    capsule = opened(table).to_device().__arrow_c_device_stream__()
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(
        capsule, b"arrow_device_array_stream"
    )
    stream = Stream.from_address(address)
    schema, array = (ctypes.c_int64 * 16)(), (ctypes.c_int64 * 16)()
    assert (stream.get_schema(address, schema), stream.get_next(address, array)) == (0, 0)
    batch = pa.RecordBatch._import_from_c_device(ctypes.addressof(array), ctypes.addressof(schema))
    assert_same_rows(pa.Table.from_batches([batch]), table)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"columns": ["absent"]}, wimble.InvalidArgumentError, "absent"),
        ({"columns": "a"}, TypeError, "columns"),
        ({"row_range": (0, 9)}, wimble.InvalidArgumentError, "row_range"),
        ({"device": -1}, wimble.InvalidArgumentError, "device"),
        ({"device": 2**40}, wimble.UnsupportedError, "no such device"),
        ({"memory_limit": 0}, wimble.InvalidArgumentError, "memory_limit"),
    ],
)
def test_bad_arguments(emulator, arguments, error, message):
    with pytest.raises(error, match=message):
        opened({"a": [1]}).to_device(**arguments)


@pytest.mark.parametrize(
    ("library", "message"),
    [("/absent/libwimble_cuda.so", "-DWIMBLE_CUDA=ON"), ("libm.so.6", "is not the GPU plug-in")],
)
def test_without_the_plug_in_the_cpu_still_reads(trips_path, monkeypatch, library, message):
    monkeypatch.setenv("WIMBLE_CUDA_LIBRARY", library)
    file = wimble.open_file(trips_path)
    with pytest.raises(wimble.UnsupportedError, match=message):
        file.to_device()
    assert_same_rows(file.to_table(), trips.table())


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is absent")
def test_cuda_is_loaded_only_when_it_is_asked_for(trips_path):
    need((BUILD / "libwimble_cuda.so").exists(), "the plug-in is not built; run `make test`")
    code = """
        import sys, wimble
        def loaded():
            return "libwimble_cuda.so" in open("/proc/self/maps").read()
        file = wimble.open_file(sys.argv[1])
        rows = file.to_table()
        assert not loaded()
        try:
            file.to_device(device=999)
        except wimble.UnsupportedError as error:
            print(error)
        assert loaded() and len(file.to_table()) == len(rows)
    """
    result = run_python(code, trips_path)
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("GPU 999 cannot be used: ")


def test_a_forked_child_is_refused_the_device(emulator, trips_path):
    code = """
        import os, sys, wimble
        file = wimble.open_file(sys.argv[1])
        batch = file.to_device(row_range=(0, 9))
        if os.fork() == 0:
            del batch
            try:
                file.to_device()
            except wimble.UnsupportedError as error:
                print(error, len(file.head(3)), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(code, trips_path).stdout.endswith("cannot be used in the child 3\n")


def test_the_benchmark_runs_or_says_why_not(emulator, monkeypatch, tmp_path):
    program = BUILD / "benchmarks" / "cuda_benchmark"
    need(program.exists(), "the benchmark is not built; run `make test`")
    wimble.write_file(trips.table()[:1000], tmp_path / "t.vortex", target="cuda")
    command = [program, "--chunks", "1", tmp_path / "t.vortex"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "speed-up" in result.stdout, result.stderr
    monkeypatch.setenv("WIMBLE_CUDA_LIBRARY", "/absent/libwimble_cuda.so")
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and "needs the plug-in" in result.stderr
