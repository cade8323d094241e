"""Streams a JSON Lines file without rounding its long numbers.

pyarrow reads as a double any number that is not an int64. If one may have lost digits, the file is
searched for those that did, and the conversion starts again with types that hold them.
"""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Iterator
from decimal import Decimal

import pyarrow as pa
import pyarrow.json

from wimble.cli.inference import LONG_DIGITS, StartAgain, is_rounded, may_be_rounded
from wimble.errors import InvalidArgumentError

_Place = tuple[str, ...]  # The keys that lead to a value, through any lists.
_LONG_NUMBER = re.compile(rb"(?<![\d.])\d{%d}" % LONG_DIGITS)


@dataclasses.dataclass(frozen=True)
class JsonInput:
    path: str
    surveyed: pa.Schema | None = None

    def open(self) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        parse = pyarrow.json.ParseOptions(
            explicit_schema=self.surveyed,
            unexpected_field_behavior="infer" if self.surveyed is None else "error",
        )
        try:
            reader = pyarrow.json.open_json(
                self.path, pyarrow.json.ReadOptions(use_threads=False), parse
            )
        except pa.ArrowInvalid as error:
            if "Empty JSON stream" not in str(error):
                raise
            return pa.schema([]), iter(())
        return reader.schema, self._batches(reader)

    def _batches(self, reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        guessing = self.surveyed is None
        for batch in reader:
            if guessing and any(map(may_be_rounded, batch.columns)):
                guessing = False
                if types := self._exact_types(pa.struct(reader.schema)):
                    exact = _with_types(pa.struct(reader.schema), (), types)
                    raise StartAgain(JsonInput(self.path, pa.schema(exact)))
            yield batch

    def _exact_types(self, guessed: pa.DataType) -> dict[_Place, pa.DataType]:
        long = self._doubles(guessed, only_long=True)
        ranges = {place: _Range() for place, number in long if is_rounded(number)}
        if ranges:
            for place, number in self._doubles(guessed, only_long=False):
                if place in ranges:
                    ranges[place].add(Decimal(number))
        types = {}
        for place, range_ in ranges.items():
            types[place] = range_.exact_type()
            if types[place] is None:
                name = ".".join(place)
                raise InvalidArgumentError(
                    f"{self.path}: no type holds all the numbers of {name!r} without rounding"
                )
        return types

    def _doubles(self, guessed: pa.DataType, only_long: bool) -> Iterator[tuple[_Place, str]]:
        """The text of the numbers that pyarrow reads as doubles."""
        decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
        with open(self.path, "rb") as lines:
            for count, line in enumerate(lines, 1):
                if line.isspace() or (only_long and not _LONG_NUMBER.search(line)):
                    continue
                try:
                    row = decoder.decode(line.decode("utf-8-sig"))
                except ValueError:
                    message = f"{self.path}: line {count} is not one JSON object"
                    raise InvalidArgumentError(message) from None
                yield from _doubles_in(row, guessed, ())


class _Range:
    """What a type needs to hold some numbers."""

    def __init__(self) -> None:
        self.whole_digits = self.scale = 0
        self.finite = self.unsigned = True

    def add(self, number: Decimal) -> None:
        exponent = number.as_tuple().exponent
        if not isinstance(exponent, int):
            self.finite = False
            return
        self.whole_digits = max(self.whole_digits, number.adjusted() + 1)
        self.scale = max(self.scale, -exponent)
        self.unsigned &= exponent == 0 and not number.is_signed() and number < 2**64

    def exact_type(self) -> pa.DataType | None:
        precision = self.whole_digits + self.scale
        if not self.finite or precision > 76:
            return None
        if self.unsigned:
            return pa.uint64()
        return (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, self.scale)


def _doubles_in(value: object, type_: pa.DataType, place: _Place) -> Iterator[tuple[_Place, str]]:
    if isinstance(value, dict) and pa.types.is_struct(type_):
        for field in type_:
            yield from _doubles_in(value.get(field.name), field.type, (*place, field.name))
    elif isinstance(value, list) and pa.types.is_list(type_):
        for item in value:
            yield from _doubles_in(item, type_.value_type, place)
    elif isinstance(value, str) and type_ == pa.float64():
        yield place, value


def _with_types(type_: pa.DataType, place: _Place, types: dict[_Place, pa.DataType]) -> pa.DataType:
    if pa.types.is_struct(type_):
        return pa.struct([(f.name, _with_types(f.type, (*place, f.name), types)) for f in type_])
    if pa.types.is_list(type_):
        return pa.list_(_with_types(type_.value_type, place, types))
    return types.get(place, type_)
