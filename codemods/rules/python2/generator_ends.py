"""The `generator-ends` rule: until Python 3.7, a stray `StopIteration` ended its generator."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.evidence import variables_in
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.moved_names import spell
from tfmigrate.codemods.syntax.tree import dotted

from .old_files import is_from_before_2020
from .uses import call_taking, makers_of

NAME = "generator-ends"
_SHIM = "tfmigrate_compat.generators"
_CATCHING = {"StopIteration", "Exception", "BaseException"}
_ENDLESS = {"itertools.count", "itertools.cycle"}
_ADVANCING = frozenset({"next", "__next__"})


class _Stops(NamedTuple):
    has_generators: bool
    stopping: frozenset[str]  # The plain functions that raise it, or let that of `next` pass.


def _scan(module: Module) -> _Stops:
    generators = _generators(module)
    scopes = {module.scopes.of(node) for node in _strays(module, _ADVANCING)} - generators
    return _Stops(
        bool(generators or module.tree.nodes(ast.GeneratorExp)),
        frozenset(scope.name for scope in scopes if isinstance(scope, ast.FunctionDef)),
    )


def _survey(project: Project) -> dict[str, frozenset[str]]:
    """For each old file with generators, the names of the calls that may raise."""
    scans, outlines = project.scanned(_scan), project.first_outlines
    stopping = frozenset().union(*(scan.stopping for scan in scans.values()))
    variables = project.scanned(variables_in)
    return {
        path: _ADVANCING.union(*(scans[file].stopping for file in project.graph.loaded_by(path)))
        for path, scan in scans.items()
        if scan.has_generators
        and not stopping.union(_ADVANCING, ["StopIteration"]).isdisjoint(
            variables[path] | outlines[path].attributes
        )
        and is_from_before_2020(project, path)
    }


def _generators(module: Module) -> set[ast.AST]:
    yields = (*module.tree.nodes(ast.Yield), *module.tree.nodes(ast.YieldFrom))
    return {scope for scope in map(module.scopes.of, yields) if type(scope) is ast.FunctionDef}


def _strays(module: Module, stopping: Collection[str]) -> Iterator[ast.AST]:
    """What may raise `StopIteration` that its own function does not catch."""
    for raising in module.tree.nodes(ast.Raise):
        error = getattr(raising.exc, "func", raising.exc)
        handler = module.tree.parents[raising]
        named = error or getattr(handler, "type", None)
        if named and dotted(named) == "StopIteration" and not _is_caught(module, raising):
            yield raising
    for call in module.tree.nodes(ast.Call):
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if name in stopping and _can_stop(Place(module, call)) and not _is_caught(module, call):
            yield call


def _can_stop(call: Place) -> bool:
    if call.called_builtin != "next":
        return True
    return len(call.arguments) == 1 and not all(
        maker.called_api in _ENDLESS for maker in makers_of(call.arguments[0])
    )


def _is_caught(module: Module, node: ast.AST) -> bool:
    for outer in module.tree.ancestors(node):
        if isinstance(outer, ast.FunctionDef | ast.Lambda | ast.GeneratorExp):
            break
        if isinstance(outer, ast.Try) and node in outer.body:
            for handler in outer.handlers:
                kinds = getattr(handler.type, "elts", [handler.type])
                if not handler.type or _CATCHING.intersection(map(dotted, kinds)):
                    is_passed_on = any(type(s) is ast.Raise and not s.exc for s in handler.body)
                    return not is_passed_on
        node = outer
    return False


def _convert(editor: Editor, stopping: frozenset[str]) -> None:
    module, generators = editor.module, _generators(editor.module)
    by_generator: dict[ast.AST, list[ast.AST]] = defaultdict(list)
    for node in _strays(module, _with_callers(module, stopping, generators)):
        by_generator[_running(module, node)].append(node)
    for generator, strays in by_generator.items():
        if isinstance(generator, ast.GeneratorExp):
            _wrap_expression(editor, generator)
        elif isinstance(generator, ast.FunctionDef) and generator in generators:
            _end_function(editor, generator, strays)


def _with_callers(module: Module, stopping: frozenset[str], generators: set[ast.AST]) -> set[str]:
    """Also the file's plain functions that call one of these, however indirectly."""
    callers: dict[str, list[ast.Call]] = defaultdict(list)
    for call in module.tree.nodes(ast.Call):
        callers[getattr(call.func, "attr", None) or getattr(call.func, "id", "")].append(call)
    found, pending = set(stopping), list(stopping - _ADVANCING)
    for name in pending:
        for call in callers[name]:
            scope = _running(module, call)
            if not isinstance(scope, ast.FunctionDef) or scope in generators:
                continue
            if scope.name not in found and not _is_caught(module, call):
                found.add(scope.name)
                pending.append(scope.name)
    return found


def _running(module: Module, node: ast.AST) -> ast.AST:
    """The function or generator expression that an error gets out of next."""
    scope = module.scopes.of(node)
    while isinstance(scope, ast.ListComp | ast.SetComp | ast.DictComp):
        scope = module.scopes.of(scope)
    return scope


def _wrap_expression(editor: Editor, generator: ast.GeneratorExp) -> None:
    taker = call_taking(Place(editor.module, generator))
    if not (taker and taker.called_api.startswith(_SHIM)):
        function = spell(editor, f"{_SHIM}:until_stopped", generator)
        # The parentheses of a lone argument are also those of its call.
        is_lone = taker and len(taker.arguments) == 1 and _ends_with(taker.node, generator)
        editor.transform(
            generator, lambda code: f"({function}{code})" if is_lone else function + code
        )
        editor.report(generator, Status.CONVERTED, "`StopIteration` still ends this generator.")


def _ends_with(call: ast.AST, argument: ast.AST) -> bool:
    return all(vars(call)[end] == vars(argument)[end] for end in ("end_lineno", "end_col_offset"))


def _end_function(editor: Editor, generator: ast.FunctionDef, strays: list[ast.AST]) -> None:
    module = editor.module
    if any(module.api(each).startswith(_SHIM) for each in generator.decorator_list):
        return
    if all(isinstance(stray, ast.Raise) for stray in strays):
        for stray in strays:
            assert isinstance(stray, ast.Raise)
            editor.statements.replace(stray, "return")
    else:
        editor.decorate(generator, spell(editor, f"{_SHIM}:ends_on_stop_iteration", generator))
    editor.report(generator, Status.CONVERTED, "`StopIteration` still ends this generator.")


RULE = FileRule(
    name=NAME,
    phase=Phase.OLD_NAMES,
    summary="Let `StopIteration` end a generator, as it did until Python 3.7.",
    explanation=(
        "In a TF1 or Python 2 program, `raise StopIteration` in a generator becomes `return`. A "
        "generator that calls `next` outside a `try`, itself or through the tree's functions, "
        "gets a decorator from the shim."
    ),
    before="import tensorflow as tf\n\ndef rows():\n    yield tf.placeholder(tf.int32)\n"
    "    raise StopIteration\n",
    after="import tensorflow as tf\n\ndef rows():\n    yield tf.placeholder(tf.int32)\n"
    "    return\n",
    run=_convert,
    scan=_scan,
    survey=_survey,
)
