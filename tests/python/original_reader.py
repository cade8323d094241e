"""Checks that any release of vortex-data reads a file right: whole, by row and under filters.

    python original_reader.py FILE.vortex EXPECTED.arrow

It prints what differs. It needs only pyarrow and NumPy beside vortex-data, and should run in a
process of its own, since vortex-data can abort.
"""

import importlib.metadata
import operator
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_COMPARISONS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "greater_equal": operator.ge,
}


def problems(path: str, expected_path: str, filters: bool = True) -> list[str]:
    import vortex

    expected = pa.ipc.open_file(expected_path).read_all()
    file = vortex.open(path)
    found = []
    for name, column in zip(expected.column_names, expected.columns, strict=True):
        for label, options, wanted in _reads(name, column.combine_chunks(), filters):
            try:
                table = file.scan([name], **options).read_all().to_arrow_table()
                if not _same(table.column(0), wanted):
                    found.append(f"{name}, {label}: wrong rows ({len(table)} for {len(wanted)})")
            except BaseException as error:  # A Rust panic is no Exception.
                found.append(f"{name}, {label}: {str(error)[:300]}")
    return found


def is_comparable(type_: pa.DataType) -> bool:
    """Whether `problems` tries comparisons on a column of this type."""
    others = (pa.float32(), pa.float64(), pa.bool_(), pa.string(), pa.binary())
    return pa.types.is_integer(type_) or type_ in others or _needs_scalar(type_)


def _needs_scalar(type_: pa.DataType) -> bool:
    """Whether a literal of it has to be taken from an array, and not made from a Python value."""
    if pa.types.is_decimal(type_):  # pyarrow, which gives the expected rows, compares no others.
        return bool(type_.bit_width >= 128 and type_.scale >= 0)
    return pa.types.is_date(type_) or pa.types.is_timestamp(type_)


def save(table: pa.Table, path: os.PathLike[str]) -> str:
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)
    return os.fspath(path)


def read_some(path: str, rows: list[int] | None = None, where: str | None = None) -> pa.Table:
    """Takes sorted rows, or those for which a boolean column is true."""
    import vortex

    indices = None if rows is None else vortex.array(pa.array(rows, pa.uint64()))
    expression = None if where is None else vortex.expr.column(where)
    return vortex.open(path).scan(indices=indices, expr=expression).read_all().to_arrow_table()


def _reads(name: str, column: pa.Array, filters: bool) -> Iterator[tuple[str, Any, pa.Array]]:
    import vortex

    yield "scan", {}, column
    if len(column) == 0:
        return
    random = np.random.default_rng(3)
    for count in (2, 300):
        rows = np.unique([len(column) - 1, *random.integers(0, len(column), count)]).astype("u8")
        yield f"take {count}", {"indices": vortex.array(pa.array(rows))}, column.take(rows)
    if filters:
        for label, expression, mask in _filters(vortex.expr.column(name), column):
            yield label, {"expr": expression}, column.filter(mask)


def _filters(subject: Any, column: pa.Array) -> Iterator[tuple[str, Any, pa.Array]]:
    import vortex
    import vortex.expr as ve

    type_ = column.type
    release = importlib.metadata.version("vortex-data")
    if pa.types.is_struct(type_) and release < "0.95":
        return  # It overlooks a struct's nulls, in its own files too.
    if pa.types.is_decimal(type_) and release < "0.54":
        return  # See docs/writing.md.
    if hasattr(ve, "is_null"):
        yield "is null", ve.is_null(subject), column.is_null()
        yield "is not null", ve.is_not_null(subject), column.is_valid()
    if pa.types.is_struct(type_):
        for field, child in zip(type_, column.flatten(), strict=True):
            yield from _filters(ve.get_item(field.name, subject), child)
    if not is_comparable(type_) or column.null_count == len(column):
        return

    keys = _in_total_order(column)
    valid = np.flatnonzero(column.is_valid())
    ordered = pc.sort_indices(keys).to_numpy()[: len(valid)]
    dtype = vortex.DType.from_arrow(type_, non_nullable=False)
    for row in {ordered[0], ordered[-1], valid[len(valid) // 2]}:
        if _needs_scalar(type_):
            value = vortex.array(column.take([row])).scalar_at(0)
        else:
            value = column[row].as_py()
        if isinstance(value, float) and np.isnan(value):
            continue
        if isinstance(value, int) and value >= 2**63:  # Its Python API takes no such literal.
            continue
        for label, compare in _COMPARISONS.items():
            if label == "not_equal" and pa.types.is_timestamp(type_) and release < "0.95":
                continue  # See docs/writing.md.
            mask = pc.call_function(label, [keys, keys[row]])
            yield f"{label} row {row}", compare(subject, ve.literal(dtype, value)), mask
        if isinstance(value, str) and hasattr(ve, "like"):
            for pattern in (value[:3] + "%", value[:-1] + "%", f"%{value[2:6]}%"):
                yield f"like {pattern}", ve.like(subject, pattern), pc.match_like(column, pattern)


def _in_total_order(column: pa.Array) -> pa.Array:
    """Floats become integers that sort as vortex-data compares them."""
    if not pa.types.is_floating(column.type):
        return column
    width = column.type.bit_width
    bits = column.view(pa.type_for_alias(f"int{width}"))
    flipped = pc.bit_wise_xor(bits, pa.scalar(2 ** (width - 1) - 1, bits.type))
    return pc.if_else(pc.less(bits, 0), flipped, bits)


def _same(found: pa.ChunkedArray, wanted: pa.Array) -> bool:
    if len(found) == 0 or pa.types.is_nested(wanted.type):
        return bool(found.to_pylist() == wanted.to_pylist())
    joined = found.combine_chunks().cast(wanted.type)
    return bool(_in_total_order(joined).equals(_in_total_order(wanted)))


if __name__ == "__main__":
    differences = problems(*sys.argv[1:3])
    print(*differences, sep="\n")
    sys.exit(bool(differences))
