"""Tells a method that a library has dropped from others of the same name."""

import ast
import sys
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.flow.mutation import appended_to
from tfmigrate.codemods.analysis.origins.targets import iterated_into
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.moved_names import spell


class DroppedMethod(NamedTuple):
    successor: str  # Another method, or a function as "module:function".
    libraries: tuple[str, ...]  # Their objects had it.
    takes_arguments: bool | None = False  # None if it may.
    needs_import: bool = True  # It is only looked for in files that import such a library.
    rival: str = ""  # In a file that uses this package, an unknown object is taken to be its.


class Owner(Enum):
    LIBRARY = auto()
    OTHER = auto()
    UNKNOWN = auto()


Methods = Mapping[str, DroppedMethod]
Owners = dict[str, list[Owner]]  # By the method, for each of a file's calls.


def method_owners(project: Project, methods: Methods) -> dict[str, Owners]:
    """Whose method each call is, in every file that may call one."""
    facts = Facts(project)
    found: dict[str, Owners] = {}
    for name, method in methods.items():
        is_defined = any(name in outline.members for outline in project.outlines.values())
        for path, outline in project.outlines.items():
            if name in outline.attributes and _may_hold(outline, method):
                module = project.module(path)
                # Following objects through other files is only worth it where they can be ours.
                is_imported = any(use.endswith(f".{name}") for use in outline.uses)
                seen = facts if is_defined or is_imported else Facts.of(module)
                found.setdefault(path, {})[name] = [
                    _owner(seen, Place(module, node), name, method)
                    for node, _ in _calls(module, name, method)
                ]
    return found


def convert_methods(editor: Editor, methods: Methods, owners: Owners) -> None:
    for name, of_calls in owners.items():
        method = methods[name]
        home, _, new = method.successor.rpartition(":")
        for (node, call), owner in zip(_calls(editor.module, name, method), of_calls, strict=True):
            if owner is Owner.UNKNOWN:
                message = f"{method.libraries[0]} has lost `{name}`, but this may be another one."
                fix = f"If it is that library's, use `{method.successor.replace(':', '.')}`."
                editor.report(call, Status.LEFT, message, fix)
            elif owner is Owner.LIBRARY and home:
                editor.arguments(call).pass_receiver_to(spell(editor, method.successor, call))
                editor.report(call, Status.CONVERTED, f"`{name}` became a call of `{new}`.")
            elif owner is Owner.LIBRARY:
                editor.rename(node, new)
                editor.report(call, Status.CONVERTED, f"`{name}` became `{new}`.")


def _may_hold(outline: Outline, method: DroppedMethod) -> bool:
    imported = (target.partition(".")[0] for target in outline.imports)
    return not method.needs_import or any(name in method.libraries for name in imported)


def _calls(
    module: Module, name: str, method: DroppedMethod
) -> Iterator[tuple[ast.Attribute, ast.Call]]:
    for node in module.tree.nodes(ast.Attribute):
        call = module.tree.call_of(node) if node.attr == name else None
        given = [*call.args, *(k for k in call.keywords if k.arg != "order")] if call else []
        if call and method.takes_arguments in (None, bool(given)):
            yield node, call


def _owner(facts: Facts, attribute: Place, name: str, method: DroppedMethod) -> Owner:
    values, (module, node) = facts.values, attribute
    assert isinstance(node, ast.Attribute)
    qualified = module.resolve(node)
    if qualified and not values.symbols.is_in_tree(module, qualified):
        return Owner.OTHER if method.takes_arguments else Owner.UNKNOWN  # As `os.path.getsize`.
    owners = set()
    for origin in _objects(facts, attribute.at(node.value)):
        library, *names = (api := origin.called_api).split(".")
        if classes := values.classes_of(origin):
            is_other = bool(values.members(classes, name))
        elif api and not values.symbols.is_in_tree(origin.module, api):
            is_other = bool(method.rival) and api.startswith(method.rival)
            # Python's own functions, such as `deepcopy`, can give an object of the tree.
            may_be_own = library in sys.stdlib_module_names and values.symbols.sees_all_files
            may_be_other = may_be_own or any(part[:1].isupper() for part in names)
            if may_be_other and not is_other and library not in method.libraries:
                return Owner.UNKNOWN
        elif facts.types.of(origin).kinds == {Kind.ARRAY} or origin.called_method == "run":
            is_other = False
        elif origin.called_builtin == "super":
            is_other = bool(values.own_members(attribute))
        elif values.own_members(attribute):
            return Owner.UNKNOWN
        else:
            has_rival = any(method.rival in used for _, used in module.references if method.rival)
            is_other = has_rival or isinstance(origin.node, ast.Module)
        owners.add(Owner.OTHER if is_other else Owner.LIBRARY)
    return owners.pop() if len(owners) == 1 else Owner.UNKNOWN


def _objects(facts: Facts, receiver: Place) -> Iterator[Place]:
    """Its origins but for None; for an item of a list, those of what the source puts there."""
    pending, seen, filled = [receiver], set[Place](), set[ast.AST]()
    for place in pending:
        for origin in facts.values.new_origins(place, seen):
            node = origin.node
            whole = origin.at(node.value) if isinstance(node, ast.Subscript) else None
            sequence = whole or iterated_into(origin)
            made, appended = facts.values.origin(sequence), []
            items = _items(made.node) if made else []
            if sequence and made and isinstance(made.node, ast.List | ast.Tuple):
                appended = appended_to(*sequence)
            pending += map(made.at, items) if made else ()
            if appended and appended[0] not in filled:  # Many reads can share them.
                filled.add(appended[0])
                pending += map(origin.at, appended)
            if not (items or appended or isinstance(node, ast.Constant)):
                yield origin


def _items(sequence: ast.AST) -> list[ast.expr]:
    match sequence:
        case ast.List(items) | ast.Tuple(items):
            return items
        case ast.ListComp(item) | ast.GeneratorExp(item):
            return [item]
    return []
