"""What the records hold under each name, counted in constant memory."""

from dataclasses import dataclass, field
from math import gcd, isnan
from typing import Any

from tfmigrate.errors import CommandError

MAX_FEATURES = 100_000

Where = tuple[str, int]  # A file, and a record's index in it.


@dataclass(slots=True)
class Spread:
    """Enough about some numbers to tell if all equal, or are multiples of, any given one."""

    least: int
    least_at: Where
    most: int
    most_at: Where
    divisor: int

    @classmethod
    def of(cls, number: int, where: Where) -> "Spread":
        return cls(number, where, number, where, number)

    def add(self, number: int, where: Where) -> None:
        if number < self.least:
            self.least, self.least_at = number, where
        elif number > self.most:
            self.most, self.most_at = number, where
        self.divisor = gcd(self.divisor, number)

    def __str__(self) -> str:
        return f"{self.least:,}" + ("" if self.least == self.most else f" to {self.most:,}")


@dataclass(slots=True)
class Feature:
    first_missing: Where | None
    present: int = 0
    lengths: dict[str, Spread] = field(default_factory=dict)  # Values at a time, by dtype.
    string_bytes: Spread | None = None
    steps: Spread | None = None  # Only in a feature list.
    first_bare_step: Where | None = None  # It has no list, which counts as no values.
    nans: int = 0
    first_nan: Where | None = None

    def add(self, feature: Any, where: Where) -> bool:
        """False for a feature with no list at all, which TensorFlow takes as missing."""
        dtype = feature.WhichOneof("kind")
        if dtype is None:
            return False
        holder = getattr(feature, dtype)
        values = holder.value
        length, lengths = len(values), self.lengths.get(dtype)
        if lengths is None:
            self.lengths[dtype] = Spread.of(length, where)
        elif length != lengths.least or length != lengths.most:
            lengths.add(length, where)
        if dtype == "string":
            for string in values[:]:
                size, sizes = len(string), self.string_bytes
                if sizes is None:
                    self.string_bytes = Spread.of(size, where)
                elif size != sizes.least or size != sizes.most:
                    sizes.add(size, where)
        elif dtype == "float32":
            # The last byte of a NaN is 7f or ff. Looking for those spares making Python floats.
            last_bytes = holder.SerializeToString()[::-4]
            if (0x7F in last_bytes or 0xFF in last_bytes) and (nans := sum(map(isnan, values))):
                self.nans += nans
                self.first_nan = self.first_nan or where
        return True


class SeenFeatures:
    """The features of Examples, or the feature lists of SequenceExamples."""

    def __init__(self, are_sequences: bool) -> None:
        self.are_sequences = are_sequences
        self.by_key: dict[bytes, Feature] = {}
        self._never_missing: set[bytes] = set()
        self._first: Where | None = None

    def add(self, entries: list[Any], where: Where) -> None:
        record = {entry.key: entry.value for entry in entries}  # The last of a key counts.
        for key, value in record.items():
            feature = self.by_key.get(key) or self._new(key)
            if self.are_sequences:
                _add_steps(feature, value.steps[:], where)
            elif not feature.add(value, where):
                self._note_missing({key} & self._never_missing, where)
                continue
            feature.present += 1
        if not record.keys() >= self._never_missing:
            self._note_missing(self._never_missing - record.keys(), where)
        self._first = self._first or where

    def _new(self, key: bytes) -> Feature:
        if len(self.by_key) == MAX_FEATURES:
            raise CommandError(
                f"the records have more than {MAX_FEATURES:,} different feature names"
            )
        if self._first is None:
            self._never_missing.add(key)
        self.by_key[key] = Feature(first_missing=self._first)
        return self.by_key[key]

    def _note_missing(self, keys: set[bytes], where: Where) -> None:
        self._never_missing -= keys
        for key in keys:
            self.by_key[key].first_missing = where

    def named(self) -> dict[str, Feature]:
        return {k.decode("utf-8", "backslashreplace"): f for k, f in sorted(self.by_key.items())}


def _add_steps(feature: Feature, steps: list[Any], where: Where) -> None:
    if feature.steps:
        feature.steps.add(len(steps), where)
    else:
        feature.steps = Spread.of(len(steps), where)
    for step in steps:
        if not feature.add(step, where):
            feature.first_bare_step = feature.first_bare_step or where
