"""Runs small programs under either library, and reduces what they give to comparable values.

programs.txt has one to a line, and indented lines continue it. The last expression is its result.
Each starts in an empty folder, with `lance`, a table `ds` of `rows` at `uri`, and a row `more`.
"""

import ast
import contextlib
import copy
import datetime
import importlib
import json
import pickle
import re
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MODULES = ("blob", "commit", "file", "fragment", "optimize", "progress", "sampler", "schema", "udf")
ROWS = pa.table(
    {
        "id": range(6),
        "word": ["b", "a", None, "c", "a", "d"],
        "x": [0.5, 1.5, 2.5, None, 4.5, 5.5],
        "st": [{"a": n, "b": f"s{n}"} for n in range(6)],
        "vec": pa.array([[n, 1] for n in range(6)], pa.list_(pa.float32(), 2)),
    }
)
MORE = ROWS.slice(0, 1).set_column(0, "id", [[9]])
_VARIES = re.compile(
    r"size$|bytes|^uuid$|^create_at$|timestamp_ms$|^branch_identifier$|^file_type$"
)
_RANDOM_NAME = re.compile(r"[0-9a-f-]{20,}|\d{12,}|\.bin$|\.arrow$")


def load() -> list[str]:
    text = Path(__file__).with_suffix(".txt").read_text()
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    return [each.replace("\n    ", "\n") for each in re.split(r"\n(?! )", "\n".join(lines))]


def run(library: str, program: str) -> object:
    """Returns the result, or {"raises": the names of the error's classes}."""
    lance = importlib.import_module(library)
    for module in MODULES:
        importlib.import_module(f"{library}.{module}")
    *steps, last = ast.parse(program.replace("from lance", f"from {library}")).body
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        uri = f"{folder}/table.lance"
        names = {"lance": lance, "uri": uri, "rows": ROWS, "more": MORE, "Path": Path, "np": np}
        names |= {"pa": pa, "pc": pc, "pd": pd, "json": json, "pickle": pickle, "copy": copy}
        names |= {"timedelta": datetime.timedelta, "Op": lance.LanceOperation}
        names["ds"] = lance.write_dataset(ROWS, uri, max_rows_per_file=3)
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(compile(ast.Module(steps, []), "<program>", "exec"), names)
                result = eval(compile(ast.Expression(last.value), "<program>", "eval"), names)
                return _plain(result, folder)
        except Exception as error:
            return Raised(error)


class Raised:
    def __init__(self, error: Exception) -> None:
        kinds = type(error).__mro__
        self.built_in = [kind.__name__ for kind in kinds if kind.__module__ == "builtins"]
        self.is_wimbles = any(kind.__module__ == "wimble.errors" for kind in kinds)
        self.text = f"{type(error).__name__}: {error}"

    def __repr__(self) -> str:
        return self.text[:300]


class Attributes(dict):
    """Those of an object that are public, and are no methods."""


def _plain(value, folder):
    def entries(pairs):
        return {
            key: type(each).__name__ if _VARIES.search(str(key)) else _plain(each, folder)
            for key, each in pairs
        }

    if hasattr(value, "checkout_version"):
        return "table", _plain(value.version, folder), _plain(value.to_table(), folder)
    if isinstance(value, pa.RecordBatchReader):
        value = value.read_all()
    if isinstance(value, pa.Table | pa.RecordBatch):
        return type(value).__name__, str(value.schema), value.to_pylist()
    if isinstance(value, pd.DataFrame):
        return str(value.dtypes), value.to_csv()
    if isinstance(value, pa.Array | pa.ChunkedArray):
        return str(value.type), value.to_pylist()
    if isinstance(value, pa.Schema | pa.Field | pa.DataType | pc.Expression):
        return str(value)
    if hasattr(value, "unenforced_primary_key"):
        return str(value.to_pyarrow()), [field.id() for field in value.fields()]
    if isinstance(value, datetime.datetime):
        return "naive time" if value.tzinfo is None else "zoned time"
    if isinstance(value, str):
        return _RANDOM_NAME.sub("*", value.replace(folder, "").replace(folder[1:], ""))
    if isinstance(value, bool | int | float | bytes | None):
        return "*" if isinstance(value, int) and value > 2**48 else value
    if isinstance(value, dict):
        return entries(value.items())
    if isinstance(value, set) or type(value).__name__ == "Bitmap":
        return set(value)
    if isinstance(value, list | tuple | Iterator):
        return (tuple if isinstance(value, tuple) else list)(_plain(each, folder) for each in value)
    members = ((name, getattr(value, name)) for name in dir(value) if not name.startswith("_"))
    return Attributes(entries((name, each) for name, each in members if not callable(each)))


def differences(ours, theirs, path="result") -> Iterator[str]:
    """Wimble's objects may have more attributes, and its errors more types."""
    if isinstance(theirs, Raised) and isinstance(ours, Raised):
        if ours.is_wimbles and theirs.built_in[0] in ours.built_in:
            return
    elif isinstance(theirs, dict) and type(ours) is type(theirs):
        keys = theirs.keys() if isinstance(theirs, Attributes) else theirs.keys() | ours.keys()
        for key in keys:
            pair = ours.get(key, "<absent>"), theirs.get(key, "<absent>")
            yield from differences(*pair, f"{path}[{key!r}]")
        return
    elif isinstance(theirs, list | tuple) and type(ours) is type(theirs):
        if len(ours) == len(theirs):
            for index, pair in enumerate(zip(ours, theirs, strict=True)):
                yield from differences(*pair, f"{path}[{index}]")
            return
    elif type(ours) is type(theirs) and ours == theirs:
        return
    yield f"{path} is {ours!r}, and in pylance {theirs!r}"
