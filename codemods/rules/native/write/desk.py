"""The editors of one move, and the names that it gives out."""

import ast
import builtins
from itertools import chain, count
from keyword import iskeyword

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.layout import indent_of, indent_unit
from tfmigrate.codemods.syntax.naming import FreshNames
from tfmigrate.codemods.syntax.restating import indented
from tfmigrate.codemods.syntax.wrapping import wrapped

from ..study.code import ProgramCode

SUPPORT = "tfmigrate_compat.native"


class Desk:
    def __init__(self, draft: Project, code: ProgramCode) -> None:
        self._draft, self._code = draft, code
        self._editors: dict[str, Editor] = {}
        self._copies: dict[str, Editor] = {}
        self._fresh: dict[ast.AST, FreshNames] = {}
        self._taken: set[str] = set()

    def editor(self, at: Place) -> Editor:
        path = at.module.path
        if path not in self._editors:
            is_shared = self._draft.graph.is_star_imported(path)
            self._editors[path] = Editor(at.module, self._draft.rule, is_shared)
        return self._editors[path]

    def copy(self, at: Place) -> Editor:
        """For edits inside statements that move."""
        if at.module.path not in self._copies:
            self._copies[at.module.path] = Editor(at.module, self._draft.rule)
        return self._copies[at.module.path]

    def commit(self) -> bool:
        """Whether any text has changed."""
        before = dict(self._draft.sources)
        for editor in self._editors.values():
            self._draft.commit(editor)
        return before != self._draft.sources

    def support(self, at: Place) -> str:
        return self.editor(at).imports.name_for(SUPPORT, at.node)

    def tf(self, at: Place) -> str:
        return self.editor(at).imports.tf(at.node)

    def v1(self, at: Place) -> str:
        return self.editor(at).imports.v1(at.node)

    def local_name(self, at: Place, *wishes: str) -> str:
        """For a new variable of the body that holds this place."""
        if at.body not in self._fresh:
            self._fresh[at.body] = FreshNames(at.module, at.body)
        return self._fresh[at.body].take(*wishes)

    def unique_name(self, *wishes: str) -> str:
        """One that nothing in the program has, so that it can be passed anywhere."""
        if not self._taken:
            nodes = (
                n for module in self._code.modules.values() for n in ast.walk(module.tree.root)
            )
            fields = ("id", "attr", "arg", "name", "asname")
            self._taken = {getattr(node, field, "") for node in nodes for field in fields}
            self._taken |= set(vars(builtins))
        numbered = (f"{wishes[-1]}_{number}" for number in count(2))
        name = next(n for n in chain(wishes, numbered) if n not in self._taken and not iskeyword(n))
        self._taken.add(name)
        return name


def fitted(line: str, at: Place, depth: int = 0) -> list[str]:
    """A new line, broken if it is long. It will stand `depth` levels inside this statement."""
    unit = indent_unit(at.module)
    return wrapped(line, indent_of(at.module, at.statement) + unit * depth, unit)


def block(header: str, lines: list[str], at: Place) -> list[str]:
    return [*fitted(header, at), indented(at.module, lines)]
