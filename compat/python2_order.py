"""Dicts and sets that give their items in Python 2's order, which came from its hashes.

Each keeps its keys in the order of their arrival, and works out from that where they would have
lain in Python 2.7's table on a 64-bit Linux or macOS.
"""

from __future__ import annotations  # `verify` also imports it on Python 3.7.

import builtins
import collections
import math
from collections.abc import Iterable
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

from .python2_strings import binary, was_unicode

_WORD = 2**64
_FIRST_SIZE = 8


def hash(value: Any) -> int:
    """Python 2's `hash`, which was the same in every run."""
    known = _hash(value)
    return builtins.hash(value) if known is None else known


def _hash(value: Any) -> int | None:
    """None for an object that was hashed by its address."""
    if isinstance(value, (str, bytes)):
        is_unicode = isinstance(value, str) and was_unicode(value)
        return _string_hash(value if is_unicode else binary(value))
    if isinstance(value, tuple):
        return _tuple_hash(value)
    if isinstance(value, Integral):
        return _signed(int(value))
    if not isinstance(value, Real) or not math.isfinite(value):
        return None
    if float(value).is_integer():
        return _signed(int(float(value)))
    fraction, exponent = math.frexp(value)
    rest, high = math.modf(fraction * 2**31)
    return _signed(int(high) + int(rest * 2**31) + (exponent << 15))


def _signed(number: int) -> int:
    number = (number + _WORD // 2) % _WORD - _WORD // 2
    return -2 if number == -1 else number


@lru_cache(maxsize=1 << 16, typed=True)
def _string_hash(string: Any) -> int:
    codes = memoryview(string) if isinstance(string, bytes) else list(map(ord, string))
    if not codes:
        return 0
    number = codes[0] << 7
    for code in codes:
        number = (number * 1000003 ^ code) % _WORD
    return _signed(number ^ len(codes))


def _tuple_hash(items: tuple[Any, ...]) -> int | None:
    number, factor = 0x345678, 1000003
    for count, item in enumerate(items, 1):
        known = _hash(item)
        if known is None:
            return None
        number = (number ^ known) * factor % _WORD
        factor += 82520 + 2 * (len(items) - count)
    return _signed(number + 97531)


def _size_above(count: int) -> int:
    return max(_FIRST_SIZE, 1 << count.bit_length())


def _put(table: list[Any], entry: tuple[int, Any]) -> None:
    mask = len(table) - 1
    index, perturbation = entry[0] & mask, entry[0] % _WORD
    while table[index & mask]:
        index = (index * 5 + perturbation + 1) % _WORD
        perturbation >>= 5
    table[index & mask] = entry


def _in_table_order(keys: list[Any], size: int = _FIRST_SIZE) -> list[Any]:
    table: list[Any] = [None] * size
    for count, key in enumerate(keys, 1):
        known = _hash(key)
        if known is None:
            return keys
        _put(table, (known, key))
        if count * 3 >= len(table) * 2:
            entries = filter(None, table)
            table = [None] * _size_above(count * (2 if count > 50000 else 4))
            for entry in entries:
                _put(table, entry)
    return [key for _, key in filter(None, table)]


class _Mapping(dict):  # type: ignore[type-arg]
    _size = _FIRST_SIZE
    _known: tuple[list[Any], list[Any]] = ([], [])  # The keys as they came, and in their order.

    def __iter__(self) -> Any:
        keys = list(dict.__iter__(self))
        if keys != self._known[0]:
            self._known = keys, _in_table_order(keys, self._size)
        return iter(self._known[1])

    def keys(self) -> Any:
        return list(self)

    def values(self) -> Any:
        return list(map(self.__getitem__, self))

    def items(self) -> Any:
        return [(key, self[key]) for key in self]

    def __repr__(self) -> str:
        return repr(dict(self.items()))


class Dict(_Mapping):
    def __init__(self, *given: Any, **keywords: Any) -> None:
        super().__init__(*given, **keywords)
        if given and type(given[0]) is dict:  # A display made room for all its items at once.
            self._size = _size_above(len(self))

    def copy(self) -> Dict:
        return Dict(self.items())

    def __reduce__(self) -> Any:
        return dict, (), None, None, iter(self.items())  # A pickle must load without the shim.


class DefaultDict(_Mapping, collections.defaultdict):  # type: ignore[type-arg]
    def __reduce__(self) -> Any:
        return collections.defaultdict, (self.default_factory,), None, None, iter(self.items())


class Counter(_Mapping, collections.Counter):  # type: ignore[type-arg]
    __repr__ = collections.Counter.__repr__

    def __reduce__(self) -> Any:
        return collections.Counter, (dict(self.items()),)


class Set(set):  # type: ignore[type-arg]
    def __init__(self, items: Iterable[Any] = ()) -> None:
        self._arrivals = Dict()
        self.update(items)

    def add(self, item: Any) -> None:
        super().add(item)
        self._arrivals[item] = None

    def update(self, *groups: Iterable[Any]) -> None:
        for group in groups:
            arrivals = dict.fromkeys(group)
            super().update(arrivals)
            self._arrivals.update(arrivals)

    def __ior__(self, other: Any) -> Any:  # type: ignore[misc]
        self.update(other)
        return self

    def __iter__(self) -> Any:
        self._arrivals.update(dict.fromkeys(super().__iter__()))  # Those that came in other ways.
        return filter(self.__contains__, self._arrivals)

    def __repr__(self) -> str:
        return f"set({list(self)})"

    def __reduce__(self) -> Any:
        return set, (list(self),)
