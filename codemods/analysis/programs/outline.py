"""The few facts about a file that other files' rewrites need. Small enough to keep for a tree."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate.codemods.analysis.programs.usage import (
    LIBRARY_START_UP,
    START_UP,
    STRINGS_START_UP,
    Usage,
    usage_of,
)
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children

_NAMED: tuple[type[ast.FunctionDef | ast.ClassDef], ...] = ast.FunctionDef, ast.ClassDef
_DECLARATIONS = Function | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign
_BLOCKS = ast.If | ast.For | ast.While | ast.With | ast.Try | ast.TryStar | ast.Match
_SETTINGS = ("DEFINE_", "disable_v2", "restore_tf1_behavior")


@dataclass(frozen=True)
class Outline:
    imports: frozenset[str]  # Dotted targets as written; a star import ends in ".*".
    aliases: dict[str, str]  # Module-level variables that hold an imported name.
    uses: frozenset[str]  # Imported names that the code uses, as `api_name` spells them.
    variables: frozenset[str]  # Those that it mentions, and the items of its imports.
    attributes: frozenset[str]  # Every attribute name, whatever its object.
    members: frozenset[str]  # Attributes that it assigns, and all that its classes declare.
    definitions: frozenset[str]  # The names of its functions, methods and classes.
    patches: frozenset[str]  # Imported names that it assigns: `config.RATE`.
    reflection: frozenset[str]  # Those of `getattr`, `setattr` and `__dict__` that it may have.
    strings: frozenset[str]  # Constants of one word or a list of such, as names of ops are.
    environment: frozenset[str]  # The environment variables that it sets.
    runs_code: bool  # The top level does more than import, define and assign.
    acts: bool  # The top level does something, other than defining a flag or setting the mode.
    usage: Usage
    borrowed: frozenset[str]  # The names that `uses` gives by what they hold in another file.

    @property
    def names(self) -> frozenset[str]:
        """All that it imports or uses, as `api_name` spells them."""
        return self.uses.union(map(api_name, self.imports))

    def reaches(self, name: str) -> bool:
        """Whether the code uses this dotted name, or an attribute of it."""
        stem = f"{name}."
        is_used = name in self.borrowed or name in self.uses
        return is_used or any(use.startswith(stem) for use in self.uses)


def outline_of(module: Module) -> Outline:
    root = module.tree.root
    end = root.body[-1] if root.body else root
    aliases = {}
    for name in module.import_names:
        bindings = module.scopes.bindings(name, end)
        if meaning := next(filter(None, map(module.imported_by, reversed(bindings))), None):
            aliases[name] = meaning
    return Outline(
        imports=frozenset(map(module.import_target, module.tree.nodes(ast.alias))),
        aliases=aliases,
        uses=frozenset(map(api_name, {reference.qualified for reference in module.references})),
        variables=module.variables.union(alias.name for alias in module.tree.nodes(ast.alias)),
        attributes=module.attributes,
        members=frozenset(_members(module)),
        definitions=frozenset(node.name for kind in _NAMED for node in module.tree.nodes(kind)),
        patches=frozenset(name for node, name in module.references if type(node.ctx) is ast.Store),
        reflection=frozenset(w for w in ("getattr", "setattr", "__dict__") if w in module.text),
        strings=frozenset(_words(module)),
        environment=frozenset(_environment(module)),
        runs_code=not all(_only_declares(module, statement) for statement in root.body),
        acts=any(map(_acts, root.body)),
        usage=usage_of(module),
        borrowed=frozenset(module.borrowed),
    )


def _members(module: Module) -> Iterator[str]:
    yield from (
        node.attr for node in module.tree.nodes(ast.Attribute) if type(node.ctx) is ast.Store
    )
    pending: list[ast.AST] = [s for cls in module.tree.nodes(ast.ClassDef) for s in cls.body]
    for node in pending:
        if isinstance(node, Function | ast.ClassDef | ast.alias):
            yield node.name
        elif isinstance(node, ast.Name):
            yield node.id
        else:
            pending += children(node)


def _words(module: Module) -> list[str]:
    constants = (constant.value for constant in module.tree.nodes(ast.Constant))
    values = (value.decode("latin-1") if type(value) is bytes else value for value in constants)
    return [value for value in values if type(value) is str and " " not in value.replace(", ", "")]


def _environment(module: Module) -> Iterator[str]:
    for node, qualified in module.references:
        if qualified in ("os.environ", "os.environ.setdefault", "os.putenv"):
            match module.tree.parents[node]:
                case ast.Subscript(_, ast.Constant(str(name)), ast.Store()):
                    yield name
                case ast.Call(callee, [ast.Constant(str(name)), _]) if callee is node:
                    yield name


def _only_declares(module: Module, statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(callee)):
            return module.resolve(callee) in (START_UP, LIBRARY_START_UP, STRINGS_START_UP)
    return isinstance(statement, _DECLARATIONS)


def _acts(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(attr=name) | ast.Name(id=name))):
            return not name.startswith(_SETTINGS)
        case ast.Expr(ast.Call()):
            return True
    return isinstance(statement, _BLOCKS)
