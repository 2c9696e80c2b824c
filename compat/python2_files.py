"""Python 2's files, which had no text mode: they never decoded, and kept each line's ending."""

from __future__ import annotations  # `verify` also imports it on Python 3.7.

import builtins
import io
from typing import Any

from .python2_strings import Binary, binary, native, text


def open(name: Any, mode: str = "r", buffering: int = -1, *, using: Any = builtins.open) -> File:
    """`using` is another function that opens a binary file, such as `gzip.open`."""
    raw_mode = "".join(letter for letter in mode if letter not in "btU") or "r"
    return File(using(name, raw_mode + "b"), mode, is_buffered=buffering not in (0, 1))


class File:
    """Reads and writes the strings of `python2_strings` on a binary file."""

    def __init__(self, file: Any, mode: str = "rb", is_buffered: bool = True) -> None:
        self._file, self.mode, self._is_buffered = file, mode, is_buffered

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_file"), name)

    def __enter__(self) -> File:
        return self

    def __exit__(self, *_: Any) -> None:
        self._file.close()

    def __iter__(self) -> File:
        return self

    def __next__(self) -> Any:
        line = self.readline()
        if line:
            return line
        raise StopIteration

    def _lines(self, data: bytes) -> Any:
        """Lines are text in whatever encoding. A corpus takes least memory as plain `str`."""
        if b"\0" in data:
            return Binary(data)
        return data.decode() if "b" not in self.mode and data.isascii() else text(data)

    def read(self, size: int = -1) -> Any:
        data = self._file.read(size)
        if size >= 0 and not data.isascii():
            return Binary(data)  # Its length must be the size.
        return native(data) if "b" in self.mode or size >= 0 else self._lines(data)

    def readline(self, *size: int) -> Any:
        return self._lines(self._file.readline(*size))

    def readlines(self, *hint: int) -> list[Any]:
        return list(map(self._lines, self._file.readlines(*hint)))

    def write(self, data: Any) -> None:
        self._file.write(binary(data))
        if not self._is_buffered:
            self._file.flush()

    def writelines(self, lines: Any) -> None:
        for line in lines:
            self.write(line)

    next, xreadlines = __next__, __iter__


class StringIO(io.BytesIO):
    """Holds text and bytes. Libraries read it, so it gives bytes once it has been given any."""

    def __init__(self, buf: Any = "") -> None:
        super().__init__(binary(buf))
        self._is_text = isinstance(buf, str)

    def _given(self, data: bytes) -> Any:
        return text(data) if self._is_text else data

    def write(self, data: Any) -> int:
        self._is_text &= isinstance(data, str)
        return super().write(binary(data))

    def getvalue(self) -> Any:
        return native(self._given(super().getvalue()))

    def read(self, size: Any = -1) -> Any:
        return self._given(super().read(size))

    def readline(self, size: Any = -1) -> Any:
        return self._given(super().readline(size))

    def readlines(self, hint: Any = -1) -> list[Any]:
        return list(map(self._given, super().readlines(hint)))

    def __next__(self) -> Any:
        return text(super().__next__())
