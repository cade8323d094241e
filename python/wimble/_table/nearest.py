"""The `nearest` option of a scan."""

from __future__ import annotations

import math
from array import array
from collections.abc import Mapping
from numbers import Real
from typing import Any

from wimble import _arguments, _native
from wimble._unsupported import refuse
from wimble.errors import InvalidArgumentError, _ArgumentTypeError

_DEFAULT_K = 10
_HONOURED = {"column", "distance_range", "k", "metric", "q"}
# These trade accuracy for speed in an approximate search.
_HINTS = {
    "approx_mode",
    "ef",
    "maximum_nprobes",
    "minimum_nprobes",
    "nprobes",
    "quantized_refine_factor",
    "query_parallelism",
    "refine_factor",
    "rq_graph_scoring",
    "search_effort",
    "use_index",
}
_UNSUPPORTED = {"refine_column", "refine_metric", "refine_q", "warp_imputation_rank"}


def nearest_of(scan: Mapping[str, Any]) -> _native.Nearest:
    """`scan` has all the options of a scan."""
    given = scan["nearest"]
    if not isinstance(given, Mapping):
        raise _arguments.wrong_type("nearest", "a dict", given)
    if unknown := given.keys() - _HONOURED - _HINTS - _UNSUPPORTED:
        raise _ArgumentTypeError(f"nearest has no key {min(map(str, unknown))!r}")
    options = {key: value for key, value in given.items() if value is not None}
    refuse(**{key: options[key] for key in options.keys() & _UNSUPPORTED})
    if not options.keys() >= {"column", "q"}:
        raise _ArgumentTypeError("nearest needs a column and a query, q")
    values, dimension, is_batch = _vectors(options["q"])
    return _native.Nearest.make(
        _arguments.text("column", options["column"]),
        values.tobytes(),
        dimension,
        _arguments.count("k", options.get("k", scan.get("limit") or _DEFAULT_K), 1),
        _arguments.text("metric", options.get("metric", "l2")),
        *_bounds(options.get("distance_range", (None, None))),
        _arguments.flag("prefilter", scan.get("prefilter", False)),
        is_batch,
        scan.get("columns") is None or not scan.get("disable_scoring_autoprojection"),
    )


def _as_list(value: Any) -> Any:
    for method in ("to_pylist", "as_py", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    return value


def _vectors(q: Any) -> tuple[array[float], int, bool]:
    """The values end to end, how many make a vector, and whether `q` is a list of vectors."""
    try:
        items = list(_as_list(q))
        is_batch = bool(items) and isinstance(_as_list(items[0]), list | tuple)
        vectors = [_as_list(item) for item in items] if is_batch else [items]
        values = array("d")
        for vector in vectors:
            values.extend(vector)
    except (TypeError, OverflowError):
        raise _arguments.wrong_type("q", "a vector of numbers, or a list of them", q) from None
    if any(len(vector) != len(vectors[0]) for vector in vectors):
        raise InvalidArgumentError("the vectors of q differ in length")
    return values, len(vectors[0]), is_batch


def _bounds(pair: Any) -> tuple[float | None, float | None]:
    if (
        not isinstance(pair, tuple | list)
        or len(pair) != 2
        or not all(one is None or (isinstance(one, Real) and not math.isnan(one)) for one in pair)
    ):
        raise InvalidArgumentError("distance_range must be a pair, each a number or None")
    least, end = (None if one is None else float(one) for one in pair)
    return least, end
