"""One round of edits to a draft of the project. Each function is edited at most once a round."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.scopes import Function

from .context import Context
from .links import Link, Site
from .refusal import Refusal


@dataclass
class Move:
    """A planned edit: it has passed every check, and `make` cannot refuse."""

    owners: set[Site]
    touches: list[Place]
    make: Callable[["Round"], None]
    zipped: dict[Site, Site] = field(default_factory=dict)  # Lock-step sources, to the first one.


@dataclass
class Round:
    context: Context
    rule: str
    editors: dict[str, Editor] = field(default_factory=dict)
    escaping: set[Site] = field(default_factory=set)  # Unbatched here, but handed to other code.
    seeded_maps: list[tuple[set[Site], Place]] = field(default_factory=list)
    _claimed: set[ast.AST] = field(default_factory=set)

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
        move.make(self)
        paths = {place.module.path for place in move.touches} | {site.path for site in move.owners}
        if len(paths) > 1:
            self.context.project.bound_together.append(frozenset(paths))
        return True

    def editor(self, place: Place) -> Editor:
        if place.module.path not in self.editors:
            self.editors[place.module.path] = Editor(place.module)
        return self.editors[place.module.path]

    def new_link(self, owners: set[Site]) -> Link:
        self.context.links.append(Link(len(self.context.links), set(owners)))
        return self.context.links[-1]

    def note_change(self, at: Place, message: str, fix: str = "") -> None:
        self.editor(at).report(self.rule, at.node, Status.CHANGED, message, fix)

    def commit(self) -> None:
        for editor in self.editors.values():
            self.context.project.commit(editor)


def _outermost_function(place: Place) -> ast.AST:
    nodes = [place.node, *place.module.tree.ancestors(place.node)]
    return next((node for node in reversed(nodes) if isinstance(node, Function)), nodes[-1])
