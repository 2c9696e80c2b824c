"""Record a program's variables, or compare them with the recorded ones and bring them in line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import closeness
from .closeness import Distance, Leeway
from .recording import RecordingReader, RecordingWriter, Stored

_CHUNK = 16 * 10**6  # Numbers that are read at once.


@dataclass
class Variable:
    name: str
    dtype: str
    shape: Any  # A list, or None where it is not fixed.
    place: Any
    is_trainable: bool
    is_drawn: bool = False  # Its initial value comes from draws that cannot be replayed.


class Store:
    """A set of variables. Each adapter says how they are read and written."""

    def __init__(self, variables: list[Variable]) -> None:
        self.variables = variables  # In the order of their making.
        self.trainable = {variable.name for variable in variables if variable.is_trainable}
        self.owners = _owners(variables)

    def read(self, names: list[str]) -> dict[str, Any]:
        """Leaves out those that have no value yet."""
        raise NotImplementedError

    def write(self, values: dict[str, Any]) -> None:
        raise NotImplementedError


Gaps = Any  # Of each variable that is not equal to the last bit, by name.


def record(store: Store, names: Any, writer: RecordingWriter) -> dict[str, Stored]:
    stored = {}
    for chunk in _chunks(store, names):
        for name, value in store.read(chunk).items():
            stored[name] = writer.store(value)
    return stored


def listing(store: Store) -> list[Any]:
    return [[variable.name, variable.dtype, variable.shape] for variable in store.variables]


def listing_gaps(expected: list[Any], store: Store) -> list[tuple[str, Distance]]:
    own = {variable.name: variable for variable in store.variables}
    known = {name for name, _, _ in expected}
    extra = [variable for variable in store.variables if variable.name not in known]
    gaps = []
    for name, dtype, shape in expected:
        variable = own.get(name)
        if variable is None:
            alike = [v for v in extra if [v.dtype, v.shape] == [dtype, shape]][:1]
            extra = [v for v in extra if v not in alike]
            found = alike[0].name if alike else None
            gaps.append((found or name, closeness.mismatch("name", name, found)))
        elif variable.dtype != dtype:
            gaps.append((name, closeness.mismatch("dtype", dtype, variable.dtype)))
        elif variable.shape != shape:
            gaps.append((name, closeness.mismatch("shape", shape, variable.shape)))
    return gaps + [(v.name, closeness.mismatch("name", None, v.name)) for v in extra]


class Comparison:
    """The original's variables as they stood at this point, to hold the program's against."""

    def __init__(self, reader: RecordingReader) -> None:
        self._reader = reader
        self.state: dict[str, Stored] = {}

    def at_rest(self, store: Store) -> Gaps:
        """After they were initialised, restored or loaded."""
        drawn = {variable.name for variable in store.variables if variable.is_drawn}
        gaps = {}
        for chunk in _chunks(store, self.state):
            values = store.read(chunk)
            for name in chunk:
                if name not in values:
                    gaps[name] = closeness.mismatch("state", "initialised", "not initialised")
                    continue
                expected = self._reader.load(self.state[name])
                gap = closeness.of_values(expected, values[name], closeness.COMPUTED)
                if gap and gap.share > 1 and gap.aspect == "value" and name in drawn:
                    gap = closeness.of_distributions(expected, values[name])
                if gap:
                    gaps[name] = gap
        return gaps

    def after_step(
        self, store: Store, after: dict[str, Stored], written: Any, leeway: Leeway
    ) -> Gaps:
        before, self.state = self.state, {**self.state, **after}
        names = {name for name in [*after, *written] if name in self.state}
        owners = store.owners
        gaps, updates = {}, {}
        largest: dict[str, float] = {}
        for chunk in _chunks(store, names):
            values = store.read(chunk)
            doubts: dict[str, Any] = {}
            # Slots first, since they explain their weight.
            for name in sorted(values, key=lambda name: name not in owners):
                actual, expected = values[name], self._reader.load(self.state[name])
                # An optimizer can make its slots in its first step.
                start = (
                    self._reader.load(before[name]) if name in before else np.zeros_like(expected)
                )
                gap = closeness.of_values(expected, actual, closeness.COMPUTED)
                is_alike = start.shape == expected.shape == actual.shape
                if is_alike and expected.dtype.kind == "f" and expected.dtype == actual.dtype:
                    family = _family(name, store)
                    size = closeness.size_of_change(start, expected)
                    largest[family] = max(largest.get(family, 0.0), size)
                    if gap and name in owners:
                        doubt = closeness.disagreement(expected, actual)
                        doubts[owners[name]] = np.maximum(doubts.get(owners[name], 0), doubt)
                    if gap and name in written:
                        doubt = doubts.get(name, 0)
                        update = closeness.Update(start, expected, actual, doubt, leeway)
                        updates[name] = update, family
                if gap:
                    is_dropped = name not in written
                    gaps[name] = closeness.mismatch("update", "one", "none") if is_dropped else gap
        for name, (update, family) in updates.items():
            gaps[name] = update.gap(largest[family])
        return gaps

    def align(self, store: Store, unequal: Any) -> None:
        """Take the original's values, so that rounding cannot grow from step to step."""
        for chunk in _chunks(store, self.state):
            if any(name in unequal for name in chunk):
                store.write({name: self._reader.load(self.state[name]) for name in chunk})


def _owners(variables: list[Variable]) -> dict[str, str]:
    """The weight of each slot or average: the longest path in its name that names one."""
    weights = {v.name: v for v in variables if v.is_trainable}
    owners = {}
    for variable in variables:
        parts = [] if variable.is_trainable else variable.name.split("/")
        spans = [(i, j) for j in range(len(parts)) for i in range(j)]
        for i, j in sorted(spans, key=lambda span: span[1] - span[0]):
            weight = weights.get("/".join(parts[i:j]))
            if weight and weight.shape == variable.shape:
                owners[variable.name] = weight.name
    return owners


def _family(name: str, store: Store) -> str:
    """Variables whose updates have the same unit: all weights, or all slots of one kind."""
    return "" if name in store.trainable else name.rpartition("/")[2]


def _chunks(store: Store, names: Any) -> Iterator[list[str]]:
    """A few at a time, so that memory holds no second model. A weight stays with its slots."""
    owners = store.owners
    groups: dict[str, list[Variable]] = {}
    for variable in store.variables:
        if variable.name in names:
            groups.setdefault(owners.get(variable.name, variable.name), []).append(variable)
    chunk: list[str] = []
    size = 0
    for owner in sorted(groups):
        chunk += [variable.name for variable in groups[owner]]
        size += sum(int(np.prod(variable.shape or [1])) for variable in groups[owner])
        if size > _CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
