"""A file's bytes as the engine's text, and new text as bytes in the file's own conventions."""

import codecs
import re
import tokenize
from dataclasses import dataclass
from pathlib import Path

from tfmigrate.alignment import matching_lines
from tfmigrate.codemods.engine.rewrite import holds_code
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.errors import FileProblem

MAX_SOURCE_BYTES = 10_000_000
MAX_NOTEBOOK_BYTES = 100_000_000  # Mostly outputs, which are not parsed as Python.

_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LINE_END = re.compile(r"\r\n?|\n")
_ENCODING_FIX = (
    "Save it as UTF-8, or name its real encoding on the first line, as in `# coding: gbk`."
)


@dataclass(frozen=True)
class SourceFile:
    data: bytes
    encoding: str
    text: str  # Lines end in "\n".
    mark: bytes = b""  # A BOM that the encoding does not write itself.

    def encode(self, source: Source) -> bytes:
        """The bytes of the rewritten file."""
        try:
            data = self.mark + self._with_line_ends(source).encode(self.encoding)
        except UnicodeError as error:
            message = f"the result cannot be written in {self.encoding}"
            raise FileProblem(message, "Save the file as UTF-8.") from error
        # Some encodings have two spellings of a character, and a coding line can move too far down.
        faithful = self.data.decode(self.encoding).encode(self.encoding) == self.data
        if not faithful or decode(data, source.path).text != source.text:
            message = f"writing it in {self.encoding} would change characters that must stay"
            raise FileProblem(message, "Save the file as UTF-8.")
        return data

    def spelled(self, source: Source) -> str:
        """The text of the rewritten file, for one that was given as text."""
        return "\ufeff" * (self.encoding == "utf-8-sig") + self._with_line_ends(source)

    def _with_line_ends(self, source: Source) -> str:
        """Each line ends as it did, and a new line like the one that it came from."""
        if b"\r" not in self.data:
            return source.text
        ends = _LINE_END.findall(self.data.decode(self.encoding))
        if len(set(ends)) == 1:
            return source.text.replace("\n", ends[0])
        old, new = self.text.split("\n"), source.text.split("\n")
        kept = {now: before for before, now in matching_lines(old, new)}
        pieces = [""]
        for index, line in enumerate(new[:-1]):
            end = ends[min(kept.get(index, source.original_line(index + 1) - 1), len(ends) - 1)]
            joins_previous = not line and end == "\n" and pieces[-1].endswith("\r")
            pieces.append("\r" if joins_previous else line + end)
        return "".join([*pieces, new[-1]])


def read(path: Path) -> SourceFile:
    try:
        _require_size(path.name, path.stat().st_size)
        return decode(path.read_bytes(), path.name)
    except OSError as error:
        raise FileProblem(f"cannot be read: {error.strerror}") from error


def of_text(name: str, text: str) -> SourceFile:
    """A file that is already decoded, so that its coding line no longer counts."""
    try:
        data = text.encode()
    except UnicodeEncodeError as error:
        raise FileProblem(f"is not valid text: {error.reason}") from error
    _require_size(name, len(data))
    encoding = "utf-8-sig" if text.startswith("\ufeff") else "utf-8"
    return SourceFile(data, encoding, _LINE_END.sub("\n", text.removeprefix("\ufeff")))


def _require_size(name: str, size: int) -> None:
    limit = MAX_NOTEBOOK_BYTES if name.endswith(".ipynb") else MAX_SOURCE_BYTES
    if size > limit:
        raise FileProblem(
            f"is too large: {size:,} bytes, and the limit is {limit:,}",
            "Move the data that it holds to another file, or pass --exclude.",
        )


def decode(data: bytes, name: str = "") -> SourceFile:
    """Decode as Python does: by the BOM or the coding line, else as UTF-8."""
    if not holds_code(name):
        return _decode_pins(data)
    if b"\0" in data:
        raise FileProblem(
            "is binary or UTF-16: it holds null bytes", "If it is text, save it as UTF-8."
        )
    try:
        encoding, _ = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        message = f"is not valid in its encoding, {error.encoding}: {error.reason}"
        line = len(error.object[: error.start + 1].splitlines())
        raise FileProblem(message, _ENCODING_FIX, line) from error
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise FileProblem(f"cannot be decoded: {error}", _ENCODING_FIX) from error
    return SourceFile(data, encoding, text.replace("\r\n", "\n").replace("\r", "\n"))


def _decode_pins(data: bytes) -> SourceFile:
    """Decode as pip does. Names and versions are ASCII, so any bytes may stand in a comment."""
    mark = next((mark for mark in _WIDE_MARKS if data.startswith(mark)), b"")
    encoding = _WIDE_MARKS.get(mark, "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")
    try:
        text = data.removeprefix(mark).decode(encoding)
    except UnicodeDecodeError as error:
        if mark:
            raise FileProblem(f"is not valid {encoding}", "Save it as UTF-8.") from error
        encoding, text = "latin-1", data.decode("latin-1")
    return SourceFile(data, encoding, _LINE_END.sub("\n", text), mark)
