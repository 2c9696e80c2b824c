"""The values of a TOML file with their places, which `tomllib` does not give."""

import re
from dataclasses import dataclass, field
from typing import Any

from tfmigrate.codemods.syntax.module import Span

Key = tuple[str, ...]

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^\\"])*"|'[^']*\''''
_TOKEN = re.compile(rf"""#[^\n]*|({_STRING}|[][{{}}=,\n]|[^][{{}}=,\s#"']+)""", re.S)


@dataclass
class TomlValue:
    content: Any  # As `tomllib` reads it.
    span: Span  # A table's is that of its header, unless it is written in braces.
    start: int  # Of its key.
    items: list["TomlValue"] = field(default_factory=list)  # Of an array, or a table in braces.
    is_inline: bool = False  # It stands between braces, or is a table that does.

    def inner(self, text: str) -> Span:
        """A string without its quotes."""
        start, end = self.span
        width = 3 if text.startswith(("'''", '"""'), start) else 1
        return start + width, end - width


def toml_values(text: str) -> dict[Key, TomlValue]:
    """By their whole keys. A file that is not valid has none."""
    import tomllib

    try:
        return _Reader(text, tomllib.loads(text)).values
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


class _Reader:
    def __init__(self, text: str, content: dict[str, Any]) -> None:
        self.values: dict[Key, TomlValue] = {}
        self._content = content
        self._tokens = [token for token in _TOKEN.finditer(f"{text}\n") if token[1]][::-1]
        table: Key = ()
        while self._skip("\n"):
            if self._tokens[-1][0] != "[":
                self._pair(table, is_inline=False)
                continue
            start = self._tokens[-1].start()
            self._skip("[")
            table = self._key()
            end = self._tokens[-1].end()
            self._skip("]")
            self.values[table] = TomlValue(self._at(table), (start, end), start)

    def _skip(self, signs: str) -> bool:
        while self._tokens and self._tokens[-1][0] in signs:
            self._tokens.pop()
        return bool(self._tokens)

    def _key(self) -> Key:
        parts: list[str] = []
        while (word := self._tokens[-1][0]) not in "=]":
            parts += [word[1:-1]] if word[0] in "'\"" else filter(None, word.split("."))
            self._tokens.pop()
        return tuple(parts)

    def _at(self, key: Key) -> Any:
        content: Any = self._content
        for part in key:
            content = content.get(part) if isinstance(content, dict) else None
        return content

    def _pair(self, table: Key, is_inline: bool) -> TomlValue:
        start = self._tokens[-1].start()
        key = (*table, *self._key())
        self._tokens.pop()
        value = self.values[key] = self._value(key, self._at(key))
        value.start = start
        value.is_inline |= is_inline
        return value

    def _value(self, key: Key, content: Any) -> TomlValue:
        first = last = self._tokens.pop()
        items: list[TomlValue] = []
        if first[0] in "[{":
            contents = iter(content if isinstance(content, list) else ())
            while self._skip(",\n") and self._tokens[-1][0] not in "]}":
                if first[0] == "{":
                    items.append(self._pair(key, is_inline=True))
                else:
                    items.append(self._value((*key, ""), next(contents, None)))
            last = self._tokens.pop()
        while self._tokens[-1][0] not in ",]}\n":  # A date may have a space in it.
            last = self._tokens.pop()
        span = first.start(), last.end()
        return TomlValue(content, span, span[0], items, is_inline=first[0] == "{")
