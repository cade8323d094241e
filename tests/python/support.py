"""Comparing tables exactly, and running Python in a child process."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pyarrow as pa
import pytest

import wimble

ROOT = Path(__file__).resolve().parents[2]

_SAME_WIDTH = {pa.float16(): pa.uint16(), pa.float32(): pa.uint32(), pa.float64(): pa.uint64()}


def assert_same_rows(actual: pa.Table, expected: pa.Table) -> None:
    """Compares names, types and values, floats bit for bit, whatever the chunks."""
    actual.validate(full=True)
    assert actual.column_names == expected.column_names
    assert actual.schema.types == expected.schema.types
    assert actual.num_rows == expected.num_rows
    for name, found, wanted in zip(
        actual.column_names, actual.columns, expected.columns, strict=True
    ):
        found, wanted = _comparable(found), _comparable(wanted)
        if not found.equals(wanted):
            difference = found.combine_chunks().diff(wanted.combine_chunks())
            raise AssertionError(f"column {name!r} differs:{difference[:1000]}")


def _comparable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        chunks = [chunk.dictionary_decode() for chunk in column.chunks]
        column = pa.chunked_array(chunks, column.type.value_type)
    bits = _floats_as_bits(column.type)
    if bits == column.type:
        return column
    return pa.chunked_array([chunk.view(bits) for chunk in column.chunks], bits)


def _floats_as_bits(type_: pa.DataType) -> pa.DataType:
    def field(child: pa.Field) -> pa.Field:
        return child.with_type(_floats_as_bits(child.type))

    if pa.types.is_floating(type_):
        return _SAME_WIDTH[type_]
    if pa.types.is_struct(type_):
        return pa.struct([field(child) for child in type_])
    if pa.types.is_map(type_):
        return pa.map_(field(type_.key_field), field(type_.item_field), type_.keys_sorted)
    if pa.types.is_list(type_):
        return pa.list_(field(type_.value_field))
    if pa.types.is_large_list(type_):
        return pa.large_list(field(type_.value_field))
    if pa.types.is_fixed_size_list(type_):
        return pa.list_(field(type_.value_field), type_.list_size)
    return type_


def child_environment() -> dict[str, str]:
    """Lets a child process import the same `wimble` as this one."""
    return {**os.environ, "PYTHONPATH": str(Path(wimble.__file__).parents[1])}


def run_python(
    code: str, *arguments: object, timeout: int = 120
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
        env=child_environment(),
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def need(condition: object, reason: str) -> None:
    """Skips the test for want of a tool. CI sets WIMBLE_NEED_ALL, and then it fails instead."""
    if not condition:
        (pytest.fail if os.environ.get("WIMBLE_NEED_ALL") else pytest.skip)(reason)
