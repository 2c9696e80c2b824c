"""Moves, and the round of edits that makes them. Each function is edited at most once a round."""

import ast
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import SEQUENCES, Kind
from tfmigrate.codemods.findings import PipelineId, Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.naming import FreshNames
from tfmigrate.codemods.syntax.scopes import Function

from ..describe.context import Context
from ..describe.identity import commit
from ..describe.links import Link, Structure
from ..describe.refusal import Refusal
from ..describe.sinks import structure_of, threads_of
from ..emit.pen import Pen

_PYTHON_VALUES = {Kind.OBJECT, Kind.INTEGER, Kind.FLOAT, Kind.TEXT, Kind.NONE, Kind.SHAPE}
PYTHON_OBJECT = "a Python object carries the example between functions", "Pass the tensors."


@dataclass
class Move:
    """An edit that has passed every check: `make` cannot refuse."""

    owners: set[PipelineId]
    touches: list[Place]
    make: Callable[["Round"], None]
    replaces: list[Place] = field(default_factory=list)  # The queue calls that it does away with.
    zipped: set[PipelineId] = field(default_factory=set)  # These are read in step with another.


class Round:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.escaping: set[PipelineId] = set()  # Unbatched here, but handed to other code.
        self._editors: dict[str, Editor] = {}
        self._claimed: set[ast.AST] = set()
        self._replaced: set[ast.AST] = set()
        self._names: dict[ast.AST, FreshNames] = {}

    def is_taken(self, place: Place) -> bool:
        return _outermost_function(place) in self._claimed

    def try_move(self, move: Move) -> bool:
        for place in move.touches:
            if place.module.path in self.context.project.read_only:
                raise Refusal(place, "a file outside this run would change", "Rewrite its folder.")
        claims = set(map(_outermost_function, move.touches))
        if not self._claimed.isdisjoint(claims):
            return False
        self._claimed |= claims
        self._replaced.update(call.node for call in move.replaces)
        move.make(self)
        paths = {place.module.path for place in move.touches} | {o.path for o in move.owners}
        if len(paths) > 1:
            self.context.project.bound_together.append(frozenset(paths))
        return True

    def editor(self, place: Place) -> Editor:
        if place.module.path not in self._editors:
            self._editors[place.module.path] = self.context.project.editor(place.module.path)
        return self._editors[place.module.path]

    def pen(self, at: Place) -> Pen:
        if at.body not in self._names:
            self._names[at.body] = FreshNames(at.module, at.body)
        return Pen(self.editor(at), at, self._names[at.body])

    def note_change(self, at: Place, message: str, fix: str = "") -> None:
        self.editor(at).report(at.node, Status.CHANGED, message, fix)

    def note_signature(self, function: Place, change: str) -> None:
        message = f"`{vars(function.node)['name']}` {change}"
        self.note_change(function, message, "Update callers outside this tree.")

    def commit(self) -> None:
        self.context.memory.edited.update(self._editors)
        for editor in self._editors.values():
            commit(self.context.project, editor, self._replaced)


def _outermost_function(place: Place) -> ast.AST:
    nodes = [place.node, *place.module.tree.ancestors(place.node)]
    return next((node for node in reversed(nodes) if isinstance(node, Function)), nodes[-1])


def handover(
    context: Context,
    owners: set[PipelineId],
    values: list[Place],
    beside: Iterable[Place],
    indexed: Collection[Place] = (),
) -> Link:
    """A link for these values. Their batch calls are among those `beside` its far end."""
    link = context.new_link(owners, structure=structure_for(context, values, indexed))
    link.threads = threads_of(context, beside, values[0])
    link.was_list = len(values) == 1 and context.is_list(values[0])
    return link


def structure_for(context: Context, values: list[Place], indexed: Collection[Place]) -> Structure:
    """The element for these values. Refuses those that a dataset would turn into something else.

    A sequence in `indexed` is only ever indexed afterwards, so it can travel as a tuple.
    """
    for value in values:
        is_nested = len(values) > 1 and context.kinds(value) & SEQUENCES and value not in indexed
        # Arithmetic on an example may be taken for a number, but never for only that.
        origins = map(context.kinds, context.values.origins(value))
        if is_nested or any(k & _PYTHON_VALUES and Kind.UNKNOWN not in k for k in origins):
            raise Refusal(value, *PYTHON_OBJECT)
    return Structure(True, len(values)) if len(values) > 1 else structure_of(context, values[0])
