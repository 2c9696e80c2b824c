"""`h5py.File(path)` opened a file for writing if it could. It now opens it for reading."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.arguments import bind, is_spread
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

FILE = "h5py.File"
_CHANGERS = {"create_dataset", "create_group", "require_dataset", "require_group"}
_CHANGERS |= {"create", "modify", "move", "resize", "write_direct"}
_SAVERS = ("save_weights", "save_weights_to_hdf5_group", "save_model")


def _without_mode(module: Module) -> list[ast.Call]:
    calls = (module.tree.call_of(node) for node, name in module.references if name == FILE)
    return [call for call in calls if call and not is_spread(call) and bind(call, ["name"])]


def written_files(project: Project, path: str) -> frozenset[int]:
    """Which of the file's calls without a mode, by number, open what this or a neighbour writes."""
    module, graph = project.module(path), project.graph
    if not (calls := _without_mode(module)):
        return frozenset()
    near = map(project.module, sorted({path, *graph.imports[path], *graph.importers[path]}))
    files = set(_files_behind(Facts(project), [t for each in near for t in _write_targets(each)]))
    return frozenset(number for number, call in enumerate(calls) if call in files)


def restore_modes(editor: Editor, written: frozenset[int]) -> None:
    for number, call in enumerate(_without_mode(editor.module)):
        if number in written:
            editor.arguments(call).add(editor.string("a", call), "mode")
            editor.report(call, Status.CONVERTED, "`h5py.File` still opens its file for writing.")


def _write_targets(module: Module) -> Iterator[Place]:
    """Each value that would be written to, if it were part of an HDF5 file."""
    tree = module.tree
    for item in tree.nodes(ast.Subscript):
        if not isinstance(item.ctx, ast.Load):
            yield Place(module, item.value)
    for member in tree.nodes(ast.Attribute):
        if member.attr in _CHANGERS:
            yield Place(module, member.value)
        elif member.attr in _SAVERS and (call := tree.call_of(member)):
            yield from (Place(module, argument) for argument in call.args)


def _files_behind(facts: Facts, targets: list[Place]) -> Iterator[ast.AST]:
    """The calls that opened the files of which these are groups, datasets or attribute tables."""
    seen = set[Place]()
    for target in targets:
        for origin in facts.values.new_origins(target, seen):
            node = origin.node
            if origin.called_api == FILE:
                yield node
            elif isinstance(origin.parent, ast.withitem) and node is origin.parent.optional_vars:
                targets.append(origin.at(origin.parent.context_expr))
            elif origin.called_method == "get":
                targets.append(origin.receiver)
            elif isinstance(node, ast.Attribute | ast.Subscript) and _is_member(
                facts, origin, node
            ):
                targets.append(origin.at(node.value))


def _is_member(facts: Facts, place: Place, item: ast.Attribute | ast.Subscript) -> bool:
    """False where the index can be one into a dataset, which gives a copy of the data."""
    if isinstance(item, ast.Attribute):
        return item.attr == "attrs"
    owners = facts.values.origins(place.at(item.value))
    is_nested = any(isinstance(owner.node, ast.Subscript) for owner in owners)
    return not is_nested or facts.types.of(place.at(item.slice)).kinds == {Kind.TEXT}
