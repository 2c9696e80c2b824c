"""Python 2's `str`, which served both as text and as bytes.

No class can be both now. So a value becomes the kind that its content suits, and has the methods of
the old `str` either way. Nothing is lost: `binary` gives the same bytes back.
"""

from __future__ import annotations  # `verify` also imports it on Python 3.7.

import codecs
import re
import sys
import warnings
from collections.abc import Callable
from numbers import Number
from typing import Any

UTF8 = "utf-8", "surrogateescape"
CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_BYTE_CODECS = {"hex", "base64", "zlib", "bz2"}
# Python 2 knew only ASCII's letters and spaces in a `str`, as `bytes` still does.
_GIVE_STRINGS = "capitalize lower lstrip replace rstrip strip swapcase title upper"
_GIVE_PARTS = "partition rpartition rsplit split splitlines"
_TESTS = "__contains__ count endswith isalnum isalpha isdigit islower isspace isupper startswith"
_COMPARISONS = "__eq__ __ne__ __lt__ __le__ __gt__ __ge__"
_POSITIONS = "find index rfind rindex"
_so_far: set[str] = set()

# Bytes that are no UTF-8 are printed as they are.
if getattr(sys.stdout, "errors", "") == "strict" and hasattr(sys.stdout, "reconfigure"):
    sys.stdout.reconfigure(errors=UTF8[1])


def binary(value: Any) -> Any:
    """The bytes of a string, for code that takes no text. Anything else stays as it is."""
    return str.encode(value, *UTF8) if isinstance(value, str) else value


def text(value: Any) -> Any:
    """The text of some bytes, for code that takes no bytes. Anything else stays as it is."""
    if not isinstance(value, bytes):
        return value
    if value.isascii():
        return Text(value, "ascii")
    _so_far.add("non-ASCII")
    return _NonAscii(value, *UTF8)


def was_unicode(value: str) -> bool:
    """Whether it stands for Python 2's `unicode`, and not for its `str`.

    `re` and `join` give a plain `str` for both. That counts as `unicode`, unless the program has
    read non-ASCII strings and decoded none.
    """
    return not isinstance(value, Text) and _so_far != {"non-ASCII"}


def restored(value: Any) -> Any:
    """What `re` or `join` made of Python 2's `str`, with the methods of that again."""
    is_plain = type(value) is str and not value.isascii()
    return text(binary(value)) if is_plain and not was_unicode(value) else value


def native(value: Any) -> Any:
    """Bytes as `Text` if they are UTF-8 without control codes, and else as `Binary`."""
    if isinstance(value, (list, tuple)):
        return type(value)(map(native, value))
    if not isinstance(value, bytes):
        return value
    return text(value) if not CONTROL.search(value) and _is_utf8(value) else Binary(value)


def string(value: Any) -> Any:
    """`bytes(value)`, which was `str(value)`. Only code for Python 3 gives it a list of numbers."""
    return native(binary(str(value)) if isinstance(value, (str, Number)) else bytes(value))


def byte(code: int) -> str:
    """`chr(code)` as a part for `join`, which takes only text."""
    return bytes([code]).decode(*UTF8)


def _is_utf8(data: bytes) -> bool:
    try:
        bytes.decode(data)
    except UnicodeDecodeError:
        return False
    return True


def encode(value: Any, encoding: str = "utf-8", errors: str = "strict") -> Any:
    """`value.encode(...)`, which gave a `str`, and also knew codecs such as "hex"."""
    if not isinstance(value, (str, bytes)):
        return value.encode(encoding, errors)
    if _is_string_escape(encoding):
        return text(codecs.escape_encode(binary(value))[0])
    if codecs.lookup(encoding).name in _BYTE_CODECS:
        return native(codecs.encode(binary(value), encoding))
    errors = UTF8[1] if errors == "strict" else errors
    return text(str.encode(text(value), encoding, errors))


def decode(value: Any, encoding: str = "utf-8", errors: str = "strict") -> Any:
    """`value.decode(...)`. A plain `str` is decoded already, unless it holds stray bytes."""
    if not isinstance(value, (str, bytes)):
        return value.decode(encoding, errors)
    data = binary(value)
    if _is_string_escape(encoding):
        return native(codecs.escape_decode(data)[0])
    codec = codecs.lookup(encoding).name
    if codec in _BYTE_CODECS:
        return native(codecs.decode(data, encoding))
    if not data.isascii():
        _so_far.add("decoded")
    is_plain = isinstance(value, str) and not isinstance(value, Text) and _is_utf8(data)
    is_decoded = is_plain and codec != "ascii" and "escape" not in codec
    return value if is_decoded else bytes.decode(data, encoding, errors)


def _is_string_escape(encoding: str) -> bool:
    return encoding.replace("-", "_") == "string_escape"


def maketrans(old: Any, new: Any) -> bytes:
    return bytes.maketrans(binary(old), binary(new))


def translate(value: Any, table: Any, deletechars: Any = b"") -> Any:
    """`value.translate(...)`: by bytes for a `str`, and with a mapping for `unicode`."""
    if table is not None and not isinstance(table, (str, bytes)):
        return str.translate(value, table)
    return native(bytes.translate(binary(value), binary(table), binary(deletechars)))


class _EqualsItsBase(type):
    """`type(s) == str` holds. NumPy needs that too: it parses any other `bytes` as a number."""

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.__mro__[-2]

    def __hash__(cls) -> int:
        return hash(cls.__mro__[-2])


class _Shared:
    """What both kinds do alike. The functions below the classes add the other methods."""

    __slots__ = ()
    decode, translate = decode, translate

    def __add__(self, other: Any) -> Any:
        return _joined(b"", [self, other]) if isinstance(other, (str, bytes)) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return _joined(b"", [other, self]) if isinstance(other, (str, bytes)) else NotImplemented

    def join(self, parts: Any) -> Any:
        return _joined(binary(self), list(parts))


def _joined(separator: bytes, parts: list[Any]) -> Any:
    has_bytes = any(isinstance(part, bytes) for part in parts)
    return (native if has_bytes else text)(bytes.join(separator, map(binary, parts)))


class Text(_Shared, str, metaclass=_EqualsItsBase):
    """A `str` that also equals its bytes, takes bytes as arguments, and can be decoded."""

    __slots__ = ()
    __hash__ = str.__hash__

    def encode(self, encoding: str = "utf-8", errors: str = "strict") -> bytes:
        """Libraries call this, and need real bytes."""
        return str.encode(self, encoding, UTF8[1] if errors == "strict" else errors)

    def __bytes__(self) -> bytes:
        return self.encode()

    def __reduce_ex__(self, protocol: Any) -> Any:
        return str, (str(self),)  # A pickle must load without the shim.


class _NonAscii(Text):
    """Regular expressions and all libraries count its characters, so its own methods do too."""

    __slots__ = ()
    _DIFFERENCE = "This goes by the characters of non-ASCII text. Python 2 went by its bytes."

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, key: Any) -> Any:
        return text(binary(str.__getitem__(self, key)))

    def __len__(self) -> int:
        warnings.warn(self._DIFFERENCE, UnicodeWarning, stacklevel=2)
        return str.__len__(self)

    def __iter__(self) -> Any:
        warnings.warn(self._DIFFERENCE, UnicodeWarning, stacklevel=2)
        return str.__iter__(self)


class Binary(_Shared, bytes, metaclass=_EqualsItsBase):
    """`bytes` that also equal their text, take text as arguments, and have strings as items."""

    __slots__ = ()
    __hash__ = bytes.__hash__
    encode = encode

    def __getitem__(self, key: Any) -> Any:
        item = bytes.__getitem__(self, key)
        return Binary([item] if isinstance(item, int) else item)

    def __iter__(self) -> Any:
        return (Binary([byte]) for byte in bytes.__iter__(self))

    def __str__(self) -> Any:
        return text(self)

    def __format__(self, specification: str) -> str:
        return format(str(self), specification)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return bytes, (bytes(memoryview(self)),)


def _method(owner: type, name: str, finish: Callable[[Any], Any] | None = None) -> Any:
    """The method of `bytes` or of `str`, for any mix of the two kinds."""
    method, convert = getattr(owner, name), binary if owner is bytes else text

    def given(value: Any) -> Any:
        return tuple(map(convert, value)) if type(value) is tuple else convert(value)

    def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
        result = method(convert(self), *map(given, arguments), **keywords)
        return finish(result) if finish else result

    return call


def _add_methods(kind: type, base: type, finish: Callable[[Any], Any]) -> None:
    for name in _GIVE_STRINGS.split():
        setattr(kind, name, _method(bytes, name, finish))
    for name in _GIVE_PARTS.split():
        setattr(kind, name, _method(bytes, name, lambda parts: type(parts)(map(finish, parts))))
    for name in (*_TESTS.split(), *_COMPARISONS.split()):
        setattr(kind, name, _method(bytes, name))
    for name in _POSITIONS.split():
        setattr(kind, name, _method(base, name))


def _equals(self: str, other: Any) -> Any:
    """Each lookup in a vocabulary asks this, so it encodes only where it must."""
    return binary(self) == other if isinstance(other, bytes) else str.__eq__(self, other)


_add_methods(Text, str, text)
_add_methods(Binary, bytes, native)
Text.__eq__ = _equals  # type: ignore[method-assign]
