"""The text of one new function: its statements, and the local name of each value in it."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, count

from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.tree import dotted

from ..plan.whole import NativePlan
from ..study.code import is_mention
from ..study.obstacles import Why, refuse, require
from ..study.pieces import GraphValue, Piece


class LocalNames:
    """In a function, `self.loss` and `model.loss` are plain variables."""

    def __init__(self, plan: NativePlan) -> None:
        self._pieces = plan.pieces
        self._steps, self._shown = plan.staging.steps, plan.staging.names.shown
        moving = [piece for piece in plan.pieces.all if not piece.source]
        self._outer = {name for piece in moving for name in self.outer_names(piece)}
        fetched = (p for step in self._steps for a in step.answers for p in a.returned)
        self._outer |= {
            node.id
            for place in fetched
            for node in ast.walk(place.node)
            if isinstance(node, ast.Name) and not self._pieces.value_of(place.at(node))
        }

    @kept
    def outer_names(self, piece: Piece) -> set[str]:
        """The variables that it reads, and that stay outside the function."""
        graph = {node for mention in piece.reads for node in ast.walk(mention.node)}
        found = set()
        for place in map(piece.place.at, ast.walk(piece.node)):
            if isinstance(node := place.node, ast.Name) and is_mention(place) and node not in graph:
                owner = place.module.scopes.owner(node.id, node)
                made = self._pieces.channels.nearest(place)
                is_own = made and all(self._pieces.around(m.target) is piece for m in made)
                is_inner = owner is piece.node or piece.node in place.module.tree.ancestors(
                    owner or node
                )
                if not is_own and not (owner and is_inner):
                    found.add(node.id)
        return found

    @kept
    def of(self, piece: Piece) -> dict[str, str]:
        """For each variable that it defines or takes from the graph, as that is spelled there."""
        spelled = [_spelled(mention) for mention in piece.reads]
        names = {node.id for node in ast.walk(piece.node) if isinstance(node, ast.Name)}
        is_simple = isinstance(piece.node, ast.Assign) and len(piece.defines) == 1
        found: dict[str, str] = {}
        for variable in dict.fromkeys([*spelled, *piece.defines]):
            name = variable.rpartition(".")[2]
            # `self.net = f(net)` can take over the name, since it reads before it assigns.
            takes_over = is_simple and variable not in spelled and name in spelled
            takes_over |= is_simple and dotted(vars(piece.node)["value"]) == variable
            while "." in variable and (
                name in self._outer or (name in {*names, *found.values()} and not takes_over)
            ):
                name, takes_over = name + "_", False
            found[variable] = name
        return found

    def inputs(self, piece: Piece) -> dict[str, GraphValue]:
        names = self.of(piece)
        found = {names[value.variable]: value for value in piece.carried}
        for mention, value in piece.reads.items():
            name = names[_spelled(mention)]
            require(found.setdefault(name, value) == value, Why.NAME_CLASH, mention, name)
        return found

    def free(self, wish: str, taken: Iterable[str]) -> str:
        used = {*self._outer, *taken}
        numbered = (f"{wish}_{number}" for number in count(2))
        return next(name for name in chain([wish, f"{wish}_"], numbered) if name not in used)

    @kept
    def parameter(self, value: GraphValue) -> str:
        """The same in every step, since one dict can feed several."""
        beside = [v for s in self._steps if value in s.parameters for v in s.parameters]
        inputs = [v for piece in self._pieces.all if piece.source for v in piece.outputs]
        earlier = (v for v in inputs[: inputs.index(value)] if v in beside)
        # A parameter takes its name in the function's graph, where a summary may want it.
        is_shown = value.label.lower() in self._shown
        return self.free(value.label + "_in" * is_shown, map(self.parameter, earlier))


def _spelled(mention: Place) -> str:
    name = dotted(mention.node)
    if name is None:
        refuse(Why.AMBIGUOUS, mention, mention.code)
    return name


@dataclass
class Frame:
    """Follows which variable holds which value, and copies one that would be overwritten."""

    names: LocalNames
    uses: list[GraphValue]  # One entry for each that is still to come.
    held: dict[str, GraphValue] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    outer: dict[str, Place] = field(default_factory=dict)
    assigned: set[str] = field(default_factory=set)

    def name_of(self, value: GraphValue) -> str:
        return next(name for name, held in reversed(self.held.items()) if held == value)

    def take(self, values: Iterable[GraphValue]) -> list[str]:
        names = []
        for value in values:
            self.uses.remove(value)
            names.append(self.name_of(value))
        return names

    def receive(self, value: GraphValue, wish: str) -> str:
        """A variable for a parameter or for a stage's result."""
        live = (name for name, held in self.held.items() if held in self.uses)
        name = self.names.free(wish, live)
        self.bind(name, value)
        return name

    def bind(self, name: str, value: GraphValue) -> None:
        self.held.pop(name, None)
        self.held[name] = value
        self.assigned.add(name)

    def run(self, piece: Piece, text: str) -> None:
        inputs, own = self.names.inputs(piece), self.names.of(piece)
        self.outer |= dict.fromkeys(self.names.outer_names(piece), piece.place)
        for name, value in inputs.items():
            if self.held.get(name) != value:
                self._save(name)
                self.lines.append(f"{name} = {self.name_of(value)}")
                self.bind(name, value)
        self.take(piece.taken)
        for value in piece.outputs:
            old = inputs.get(own[value.variable])
            is_lost = piece.mutates(value.variable) and old in self.uses
            require(not is_lost, Why.NAME_CLASH, piece.place, value.label)
            self._save(own[value.variable])
        self.lines += [f"{own[name]} = None" for name in piece.unset if own[name] not in inputs]
        self.lines += [text] if text else []
        for value in piece.outputs:
            self.bind(own[value.variable], value)

    def _save(self, name: str) -> None:
        value = self.held.get(name)
        if value and value in self.uses and list(self.held.values()).count(value) == 1:
            copy = self.names.free(name, [*self.held, *self.assigned])
            self.lines.append(f"{copy} = {name}")
            self.bind(copy, value)

    def check(self) -> None:
        for name in sorted(self.assigned & self.outer.keys()):
            refuse(Why.NAME_CLASH, self.outer[name], name)
