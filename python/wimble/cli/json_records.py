"""Finds the records of a JSON file, and keeps each number as it was written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from wimble.errors import InvalidArgumentError

_CHUNK = 1 << 20
_SPACE = re.compile(r"\s*")
_LONGEST_TOKEN = 16  # That can fail for being cut short, apart from a string.


class Number(str):
    __slots__ = ()


_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number)


def spell(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{spell(key)}:{spell(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(spell, value)) + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


class JsonRecords:
    """Objects one after another or in an array, which are streamed, or within one object."""

    def __init__(self, text: IO[str], name: str) -> None:
        self._text, self._name = text, name
        self._buffer, self._position, self._lines_before = "", 0, 0
        self.layout = "a sequence of objects"

    def read(self, may_be_wrapped: bool, key: str | None) -> Iterator[tuple[dict[str, Any], str]]:
        """Gives each record with its text."""
        for index, (record, text) in enumerate(self._values(may_be_wrapped, key), 1):
            if not isinstance(record, dict):
                raise InvalidArgumentError(f"{self._name}: record {index} is not a JSON object")
            yield record, text

    def _values(self, may_be_wrapped: bool, key: str | None) -> Iterator[tuple[Any, str]]:
        if key is None and self._peek() == "[":
            self.layout = "an array of objects"
            yield from self._items()
        elif self._peek():
            first, text = self._value()
            if key is not None or (may_be_wrapped and isinstance(first, dict) and not self._peek()):
                key = self._key_of_records(first, key)
            if key is None:
                yield first, text
            else:
                self.layout = f"the objects under {key!r}"
                yield from ((record, spell(record)) for record in first[key])
            while key is None and self._peek():
                yield self._value()
        if self._peek():
            raise self._error("more follows the records", self._position)

    def _key_of_records(self, whole: Any, key: str | None) -> str | None:
        if key is not None:
            if not isinstance(whole, dict) or not isinstance(whole.get(key), list):
                raise InvalidArgumentError(f"{self._name}: there is no array under {key!r}")
            return key
        keys: list[str] = [
            name
            for name, value in whole.items()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        if len(keys) > 1:
            raise InvalidArgumentError(
                f"{self._name}: the rows may be under {' or '.join(map(repr, keys))}; choose with "
                "--records, or give --from jsonl for one row"
            )
        return keys[0] if keys else None

    def _items(self) -> Iterator[tuple[Any, str]]:
        self._position += 1
        while self._peek() != "]":
            yield self._value()
            if self._peek() not in (",", "]"):
                raise self._error("expected a comma or the end of the array", self._position)
            self._position += self._peek() == ","
        self._position += 1

    def _peek(self) -> str:
        """Skips spaces. Empty at the end."""
        while True:
            spaces = _SPACE.match(self._buffer, self._position)
            self._position = spaces.end() if spaces else self._position
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def _value(self) -> tuple[Any, str]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                at_end = error.pos + _LONGEST_TOKEN > len(self._buffer)
                if not ((at_end or "Unterminated" in error.msg) and self._read_more()):
                    raise self._error(error.msg.lower(), error.pos) from None
            else:
                start, self._position = self._position, end
                return value, self._buffer[start:end]

    def _read_more(self) -> bool:
        more = self._text.read(max(_CHUNK, len(self._buffer) - self._position))
        if more:
            self._lines_before += self._buffer.count("\n", 0, self._position)
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _error(self, cause: str, position: int) -> InvalidArgumentError:
        line = self._lines_before + self._buffer.count("\n", 0, position) + 1
        return InvalidArgumentError(f"{self._name}: line {line} is not JSON: {cause}")
