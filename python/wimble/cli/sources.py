"""The bytes of an input, wherever they are, and the text that they spell."""

from __future__ import annotations

import codecs
import io
import os
import re
import shutil
import stat
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from wimble import _native, _storage
from wimble.errors import InvalidArgumentError

_CHUNK = 8 << 20
_COMPRESSIONS = {b"\x1f\x8b\x08": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UTF8_LETTER = re.compile(rb"[\xc3-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")


class _UrlFile(io.RawIOBase):
    def __init__(self, url: str) -> None:
        self._input = _native.UrlInput(_storage.encode_path(url), [])
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._input.size())[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._input.read(self._position, len(buffer))
        memoryview(buffer).cast("B")[: len(data)] = data
        self._position += len(data)
        return len(data)


@dataclass(frozen=True)
class Source:
    """Can be read any number of times."""

    name: str  # For messages.
    location: str

    @classmethod
    def of(cls, given: str, scratch: ExitStack) -> Source:
        """Standard input, which is "-", and other pipes are copied to a temporary file."""
        if _storage.is_remote(given):
            return cls(_storage.shown(given), given)
        if given != "-" and not stat.S_ISFIFO(os.stat(given).st_mode):
            return cls(given, given)
        copy = scratch.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
        with sys.stdin.buffer if given == "-" else open(given, "rb") as pipe:
            shutil.copyfileobj(pipe, copy)
        copy.flush()
        return cls("standard input" if given == "-" else given, copy.name)

    def open(self) -> pa.NativeFile:
        if _storage.is_remote(self.location):
            return pa.PythonFile(io.BufferedReader(_UrlFile(self.location), _CHUNK), "r")
        if not os.path.isfile(self.location):
            raise InvalidArgumentError(f"{self.name}: not a regular file")
        return pa.OSFile(_storage.encode_path(self.location))

    def unpacked(self) -> pa.NativeFile:
        file = self.open()
        start = file.read(4)
        file.seek(0)
        for magic, compression in _COMPRESSIONS.items():
            if start.startswith(magic):
                return pa.CompressedInputStream(file, compression)
        return file

    def text(self, encoding: str) -> io.TextIOWrapper:
        """Without a byte-order mark, and with its line ends as they are."""
        encoding = "utf-8-sig" if encoding == "utf-8" else encoding
        return io.TextIOWrapper(self.unpacked(), encoding, newline="")

    def find_encoding(self, given: str | None) -> str:
        if given:
            return codecs.lookup(given).name
        with self.unpacked() as stream:
            chunk = stream.read(_CHUNK)
            for mark, encoding in _MARKS.items():
                if chunk.startswith(mark):
                    return encoding
            for encoding, zeros in (("utf-16-le", chunk[1:64:2]), ("utf-16-be", chunk[0:64:2])):
                if 2 * zeros.count(0) > len(zeros):
                    return encoding
            decoder, seen_utf8 = codecs.getincrementaldecoder("utf-8")(), False
            try:
                while chunk:
                    seen_utf8 |= not decoder.decode(chunk).isascii()
                    chunk = stream.read(_CHUNK)
                decoder.decode(b"", final=True)
            except UnicodeDecodeError as error:
                if seen_utf8 or not _looks_western(error.object):
                    raise InvalidArgumentError(
                        f"{self.name}: the text is neither UTF-8 nor Windows-1252, near "
                        f"{error.object[max(0, error.start - 20) : error.start + 20]!r}; "
                        "name its encoding with --encoding"
                    ) from None
                return "cp1252"
        return "utf-8"


def _looks_western(data: bytes) -> bool:
    """Accents come singly among plain letters, where other alphabets come in runs."""
    runs = re.findall(rb"[\x80-\xff]+", data)
    in_long_runs = sum(len(run) for run in runs if len(run) > 2)
    as_utf8 = sum(_UTF8_LETTER.fullmatch(run) is not None for run in runs)
    return 4 * in_long_runs < sum(map(len, runs)) and 4 * as_utf8 < len(runs)
