"""Checks arguments, and puts them in the forms that the native module takes."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from wimble import _native
from wimble.errors import (
    InvalidArgumentError,
    UnsupportedError,
    _ArgumentTypeError,
    _InvalidOverflowError,
)

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.compute as pc

Filter: TypeAlias = "str | pc.Expression"
Columns: TypeAlias = "Iterable[str] | Mapping[str, Filter]"
Bounds: TypeAlias = "tuple[int, int] | range"

_Kind = TypeVar("_Kind")

_BUFFER_CODES = {
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
}


def wrong_type(name: str, expected: str, value: object) -> _ArgumentTypeError:
    return _ArgumentTypeError(f"{name} must be {expected}, not {type(value).__name__}")


def is_a(value: object, module: str, name: str) -> bool:
    """As isinstance, without importing the module: if nothing has, its class has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool) and not is_a(value, "numpy", "bool_"):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def count(name: str, value: Any, least: int = 0, bits: int = 64) -> int:
    if isinstance(value, bool):
        raise wrong_type(name, "an integer", value)
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(name, "an integer", value) from None
    if number < least:
        error = _InvalidOverflowError if number < 0 else InvalidArgumentError
        raise error(f"{name} must be at least {least}, not {number}")
    if number >> bits:
        raise _InvalidOverflowError(f"{name} must fit in {bits} bits")
    return number


def optional_count(name: str, value: object, least: int = 0, bits: int = 64) -> int | None:
    return None if value is None else count(name, value, least, bits)


def text(name: str, value: object) -> bytes:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    try:
        return value.encode()
    except UnicodeEncodeError:
        raise InvalidArgumentError(f"{name} is not valid Unicode: {value!r}") from None


def optional_text(name: str, value: object) -> bytes | None:
    return None if value is None else text(name, value)


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        *others, last = map(repr, choices)
        raise InvalidArgumentError(f"{name} must be {', '.join(others)} or {last}, not {value!r}")
    return value


def callback(name: str, value: Callable[..., _Kind] | None) -> Callable[..., _Kind] | None:
    if value is not None and not callable(value):
        raise wrong_type(name, "callable", value)
    return value


def mapping(name: str, value: object) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise wrong_type(name, "a dict", value)
    return value


def items(name: str, value: object, of: str) -> list[Any]:
    """Copies an iterable. A string is one too, but never what was meant."""
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise wrong_type(name, f"a list of {of}", value)
    return list(value)


def instances(name: str, value: object, kind: type[_Kind]) -> list[_Kind]:
    listed = items(name, value, kind.__name__)
    for item in listed:
        if not isinstance(item, kind):
            raise wrong_type(f"each of {name}", f"a {kind.__name__}", item)
    return listed


def names(name: str, value: object) -> list[bytes]:
    return [text(f"each of {name}", item) for item in items(name, value, "names")]


def counts(name: str, value: object, bits: int = 64) -> list[int]:
    listed = items(name, indices(value), "integers")
    return [count(f"each of {name}", item, bits=bits) for item in listed]


def row_range(value: object) -> tuple[int, int] | None:
    if value is None:
        return None
    if isinstance(value, range) and value.step == 1:
        value = (value.start, value.stop)
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise wrong_type("row_range", "a (start, stop) pair", value)
    start = count("the start of row_range", value[0])
    return start, count("the stop of row_range", value[1], start)


def expression(name: str, value: Any) -> _native.Expression:
    if isinstance(value, str):
        return _native.Expression.from_sql(text(name, value))
    if isinstance(value, _native.Expression):
        return value
    if not is_a(value, "pyarrow._compute", "Expression"):
        raise wrong_type(name, "a SQL string or a pyarrow expression", value)
    try:
        _, (ipc_file,) = value.__reduce__()
    except sys.modules["pyarrow"].ArrowException as error:
        raise UnsupportedError(f"{name} cannot be serialized: {error}") from None
    return _native.Expression.from_arrow(bytes(ipc_file))


def column_list(value: Any) -> list[Any] | dict[Any, Any] | None:
    """Copies `columns`, which may be an iterator, or be changed later."""
    if value is None:
        return None
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise wrong_type("columns", "a list of names or a dict of expressions", value)
    return list(value)


def columns(value: Any) -> list[tuple[bytes, _native.Expression | None]]:
    if type(value) not in (list, tuple):
        value = column_list(value)
    if isinstance(value, dict):
        return [
            (text("a column name", name), expression(f"column {name!r}", computed))
            for name, computed in value.items()
        ]
    return [(text("a column name", name), None) for name in value]


def schema(value: Any) -> pa.Schema | None:
    if value is None:
        return None
    import pyarrow as pa

    if isinstance(value, pa.Schema):
        return value
    if not hasattr(value, "__arrow_c_schema__"):
        raise wrong_type("schema", "a pyarrow schema", value)
    try:
        return pa.schema(value)
    except pa.ArrowException as error:
        raise InvalidArgumentError(f"schema is not that of a table: {error}") from None


def indices(value: Any) -> object:
    """Returns a buffer of integers where `value` has one, and otherwise `value` to iterate over."""
    if type(value) is list:
        return value
    if isinstance(value, str | bytes | bytearray | Mapping):
        raise wrong_type("indices", "a sequence of integers", value)
    if not hasattr(value, "__arrow_c_array__") and not hasattr(value, "__arrow_c_stream__"):
        return value
    import pyarrow as pa

    if not isinstance(value, pa.Array):
        try:
            value = pa.chunked_array(value).combine_chunks()
        except (pa.ArrowException, TypeError):
            raise wrong_type("indices", "a sequence of integers", value) from None
    if len(value) == 0:
        return ()
    code: Any = _BUFFER_CODES.get(str(value.type))
    if code is None:
        raise _ArgumentTypeError(f"indices must be integers, not {value.type}")
    if value.null_count:
        raise InvalidArgumentError("indices must not be null")
    width = value.type.byte_width
    return memoryview(value.buffers()[1].slice(value.offset * width, len(value) * width)).cast(code)
