"""Gathers the origins of a value, given what one step back is."""

import ast
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from tfmigrate.codemods.analysis.flow.versions import Definition, Merge
from tfmigrate.codemods.analysis.origins.symbols import Symbols
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.solver import Solver, extended, weakly
from tfmigrate.codemods.syntax.module import Module

Found = TypeVar("Found", bound=Hashable)


class Gathering(Generic[Found]):
    """A memoised question: all that `pick` finds in the origins of a place."""

    def __init__(
        self,
        step: Callable[[Place], list[Place]],
        pick: Callable[[Place], Iterable[Found]],
        solver: Solver,
    ) -> None:
        self._step, self._pick = step, weakly(pick)
        self._ask: Callable[[Place], list[Found]] = solver.question(self._gather, [], extended)

    def __call__(self, place: Place) -> list[Found]:
        return self._ask(place)

    def _gather(self, place: Place) -> list[Found]:
        groups = (self._pick(p) if p == place else self._ask(p) for p in self._step(place))
        return list(dict.fromkeys(found for group in groups for found in group))


class Trail(ABC):
    """An origin is a literal, a library call, a definition, or whatever the trail ends at."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self._solver = Solver()
        self._merges: dict[Hashable, list[Place]] = {}
        self.step = self._listing(self._step)
        self._origins = self._listing(self._trail_ends)

    @abstractmethod
    def _step(self, place: Place) -> list[Place]:
        """One step back, perhaps to a `Merge`. The place is among them if the trail can end."""

    def _listing(self, find: Callable[[Any], list[Place]]) -> Callable[[Any], list[Place]]:
        return self._solver.question(find, [], extended)

    def gathering(self, pick: Callable[[Place], Iterable[Found]]) -> Callable[[Place], list[Found]]:
        """Where `pick` finds little, asking this of every place is linear, unlike `origins`."""
        return Gathering(self.step, pick, Solver())

    def origins(self, place: Place) -> list[Place]:
        return self._origins(place) or [place]

    def origin(self, place: Place | None) -> Place | None:
        """The origin, if there is only one."""
        origins = self.origins(place) if place else []
        return origins[0] if len(origins) == 1 else None

    def _trail_ends(self, place: Place) -> list[Place]:
        earlier = self.step(place)
        if len(earlier) == 1 and earlier != [place]:
            return self._origins(earlier[0])
        return list(self.new_origins(place, set()))

    def new_origins(self, place: Place, seen: set[Place]) -> Iterator[Place]:
        """The origins that no earlier call with this `seen` gave."""
        pending = [place]
        for current in pending:
            if current not in seen:
                seen.add(current)
                pending += (earlier := self.step(current))
                if current in earlier:
                    yield current

    def callees(self, call: Place) -> list[Place]:
        """The tree's functions, lambdas and classes that a call can run, and any unknown."""
        assert isinstance(call.node, ast.Call)
        return self._origins(call.at(call.node.func))

    def _any_of(self, key: Hashable, places: list[Place]) -> list[Place]:
        """One step to all these places. N reads of N stores then take 2N steps, and not N²."""
        if len(places) < 2:
            return places
        if (key, len(places)) not in self._merges:
            by_module: dict[Module, list[Definition]] = defaultdict(list)
            for module, node in places:
                by_module[module].append(Definition("", node, None))
            self._merges[key, len(places)] = [Place(m, Merge(d)) for m, d in by_module.items()]
        return self._merges[key, len(places)]
