"""Finds the type that holds every value at one place in JSON records, without rounding."""

from __future__ import annotations

import re
from datetime import datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from wimble.cli.inference import is_rounded
from wimble.cli.json_records import Number, spell
from wimble.errors import InvalidArgumentError

# The strings that pyarrow takes for timestamps.
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d(:\d\d){0,2}(Z|[+-]\d\d(:?\d\d)?)?)?")


class Shape:
    """Where values are of different kinds, such as numbers and strings, they all become text."""

    def __init__(self, name: str = "") -> None:
        self._name = name
        self._kinds: set[type] = set()
        self._fields: dict[str, Shape] = {}
        self._items: Shape | None = None
        self._numbers = _Numbers()
        self._all_moments = True

    def add(self, value: Any) -> None:
        if value is None:
            return
        kind = type(value)
        self._kinds.add(kind)
        if kind is Number:
            self._numbers.add(value)
        elif kind is str:
            self._all_moments = self._all_moments and _is_moment(value)
        elif kind is dict:
            for key, item in value.items():
                if key not in self._fields:
                    self._fields[key] = Shape(f"{self._name}.{key}" if self._name else key)
                self._fields[key].add(item)
        elif kind is list:
            self._items = self._items or Shape(self._name)
            for item in value:
                self._items.add(item)

    def arrow_type(self, as_fitted: bool = False) -> pa.DataType:
        """That of the values, or that of what `fitted` makes of them, which casts to it."""
        if self._kinds == {dict}:
            return pa.struct({key: own.arrow_type(as_fitted) for key, own in self._fields.items()})
        if self._kinds == {list} and self._items:
            return pa.list_(self._items.arrow_type(as_fitted))
        if self._kinds == {Number} and (self._numbers.finite or not as_fitted):
            return self._numbers.arrow_type(self._name)
        if self._kinds == {str} and self._all_moments:
            return pa.timestamp("s")
        return pa.bool_() if self._kinds == {bool} else pa.string() if self._kinds else pa.null()

    def mixed_places(self) -> list[str]:
        if len(self._kinds) > 1:
            return [self._name]
        inner = [*self._fields.values(), *filter(None, [self._items])]
        return [name for shape in inner for name in shape.mixed_places()]

    def fitted(self, value: Any) -> Any:
        """Spells as text what pyarrow would refuse: mixed kinds, and NaN as Python writes it."""
        if value is None or type(value) is str:
            return value
        if len(self._kinds) > 1 or not self._numbers.finite:
            return str(spell(value))
        if isinstance(value, dict):
            return {key: self._fields[key].fitted(item) for key, item in value.items()}
        return list(map(self._items.fitted, value)) if self._items else value


def _is_moment(text: str) -> bool:
    try:
        return bool(_MOMENT.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


class _Numbers:
    """What a type needs to hold some numbers."""

    def __init__(self) -> None:
        self.whole_digits = self.scale = 0
        self.finite = self.signed = self.unsigned = True
        self.rounded = False

    def add(self, text: str) -> None:
        number = Decimal(text)
        exponent = number.as_tuple().exponent
        is_integer = text.lstrip("-").isdecimal()
        self.signed &= is_integer and -(2**63) <= number < 2**63
        self.unsigned &= is_integer and not number.is_signed() and number < 2**64
        if not isinstance(exponent, int):
            self.finite = False
            return
        self.whole_digits = max(self.whole_digits, number.adjusted() + 1)
        self.scale = max(self.scale, -exponent)
        self.rounded = self.rounded or is_rounded(text)

    def arrow_type(self, name: str) -> pa.DataType:
        if self.signed or not self.rounded:
            return pa.int64() if self.signed else pa.float64()
        precision = self.whole_digits + self.scale
        if not self.finite or precision > 76:
            raise InvalidArgumentError(
                f"no type holds all the numbers of {name!r} without rounding"
            )
        if self.unsigned:
            return pa.uint64()
        return (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, self.scale)
