"""Tables of vectors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from wimble import _arguments
from wimble.errors import InvalidArgumentError, UnsupportedError

__all__ = ["vec_to_table"]


def vec_to_table(
    data: Any,
    names: str | Sequence[str] | None = None,
    ndim: int | None = None,
    check_ndim: bool = True,
) -> pa.Table:
    """Makes a column of fixed-size lists of float32.

    Args:
        data: A list of vectors or a matrix, for one column, "vector"; or a dict of them, whose keys
            go before it as "id".
        names: Others for the columns.
        ndim: The vectors' length; by default the first one's.
        check_ndim: Unused: the lengths are always checked.
    """
    ndim = _arguments.optional_count("ndim", ndim, 1, bits=31)
    if isinstance(data, Mapping):
        columns = {"id": pa.array(list(data)), "vector": _vectors(list(data.values()), ndim)}
    elif isinstance(data, list) or _arguments.is_a(data, "numpy", "ndarray"):
        columns = {"vector": _vectors(data, ndim)}
    else:
        raise UnsupportedError(
            f"data must be a dict, a list or an array, not {type(data).__name__}"
        )
    chosen = [names] if isinstance(names, str) else names
    chosen = (
        list(columns)
        if chosen is None
        else [name.decode() for name in _arguments.names("names", chosen)]
    )
    if len(chosen) != len(columns):
        raise InvalidArgumentError(f"names must have {len(columns)} entries, not {len(chosen)}")
    return pa.table(list(columns.values()), names=chosen)


def _vectors(vectors: Any, ndim: int | None) -> pa.FixedSizeListArray:
    import numpy as np

    try:
        matrix = np.ascontiguousarray(vectors, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"the vectors are not numbers of one length: {error}") from None
    if ndim is not None and len(matrix) == 0:
        matrix = matrix.reshape(0, ndim)
    if matrix.ndim != 2 or matrix.shape[1] == 0 or ndim not in (None, matrix.shape[1]):
        raise InvalidArgumentError(f"data of shape {matrix.shape} is not vectors of length {ndim}")
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])
