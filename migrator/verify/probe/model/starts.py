"""The draws that initial values are made from, and which draws the migrated program is given."""

from __future__ import annotations

import weakref
from typing import Any

from ..channel import Channel
from .recording import Entry, RecordingReader, RecordingWriter

Seeds = Any  # An op's two, or None if it is stateless.


class Chance:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.may_redraw = False  # A native program has a graph seed, which gives it other draws.

    def takes_draw(self, old: Seeds, own: Seeds) -> bool:
        """Whether an op with its `own` seeds is given what one with the `old` ones drew."""
        if old == [0, 0]:
            return True
        is_redrawn = bool(self.may_redraw and old and own and old[0] == own[0] and old != own)
        if is_redrawn:
            self._channel.note(
                "without a Session the graph seed gives other draws, so the migrated program was"
                " given the original's"
            )
        return is_redrawn


class Starts:
    def __init__(
        self,
        writer: RecordingWriter | None,
        reader: RecordingReader,
        chance: Chance,
        keeps_all: bool,
    ) -> None:
        self._writer, self._reader, self._chance = writer, reader, chance
        self._keeps_all = keeps_all
        self._graphs: Any = weakref.WeakKeyDictionary()
        self._count = 0
        self._free: dict[str, list[Entry]] = {}  # By key: a variable's name and a number.
        for entry in reader.entries:
            if entry["kind"] == "start":
                self._free.setdefault(entry["key"], []).append(entry)
        self._guessed: list[Entry] = []  # Given out since the last variable was made.

    def keeps(self, is_unseeded: bool) -> bool:
        return bool(self._writer) and (is_unseeded or self._keeps_all)

    def number_of(self, graph: Any) -> int:
        if graph not in self._graphs:
            self._graphs[graph] = self._count = self._count + 1
        return int(self._graphs[graph])

    def keep(self, key: str, kind: str, seeds: Seeds, order: list[int], arrays: list[Any]) -> None:
        """`order` sorts the draws as their ops were made."""
        if self._writer:
            stored = [self._writer.store(array) for array in arrays]
            fields = {"key": key, "draw": kind, "seeds": seeds, "order": order, "arrays": stored}
            self._writer.add({"kind": "start", **fields})

    def take(self, key: str, kind: str, seeds: Seeds) -> list[Any] | None:
        """The original's next draw under this key, if it was of the same kind."""
        entry = self._free[key].pop(0) if self._free.get(key) else None
        return self._arrays(entry, seeds) if entry and entry["draw"] == kind else None

    def guess(self, kind: str, seeds: Seeds, dtype: str, shape: list[int]) -> list[Any] | None:
        """The first that fits. An eager draw comes before the variable that would name it."""
        wanted = [kind, dtype, shape]
        fitting = [
            entry
            for entry in (entries[0] for entries in self._free.values() if entries)
            if [entry["draw"], entry["arrays"][0]["dtype"], entry["arrays"][0]["shape"]] == wanted
        ]
        if not fitting:
            return None
        entry = min(fitting, key=lambda entry: entry["order"])
        self._guessed.append(self._free[entry["key"]].pop(0))
        return self._arrays(entry, seeds)

    def settle(self, name: str) -> bool:
        """A variable was made. Returns whether a wrong guess has left its value to chance."""
        guessed, self._guessed, key = self._guessed, [], f"{name} 0"
        if not guessed or any(entry["key"] == key for entry in guessed):
            return False
        for entry in guessed[::-1]:
            self._free[entry["key"]].insert(0, entry)
        return bool(self._free.get(key) and self._free[key].pop(0))

    def _arrays(self, entry: Entry, seeds: Seeds) -> list[Any] | None:
        if not self._chance.takes_draw(entry["seeds"], seeds):
            return None
        return [self._reader.load(stored) for stored in entry["arrays"]]
