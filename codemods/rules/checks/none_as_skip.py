"""`None` cannot drop a record: a dataset's functions are traced once, on symbolic tensors."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.values import returns_of
from tfmigrate.codemods.syntax.scopes import Function

from .inspection import Check, Fault, Inspection, argument

_FIX = "dataset = dataset.filter(lambda example: <a boolean tensor>)"


def _find(inspection: Inspection) -> Iterator[Fault]:
    outlines = inspection.project.outlines
    users = [path for path, o in outlines.items() if any(".data." in use for use in o.uses)]
    for call in inspection.calls_in(p for p in users if outlines[p].attributes & {"map", "filter"}):
        if call.called_method not in _TAKERS:
            continue
        parameter, find = _TAKERS[call.called_method]
        given = argument(call, parameter)
        functions = inspection.values.origins(given) if given else ()
        faults = [fault for function in functions for fault in find(inspection, function)]
        # Asked last, as the answer can lie anywhere in the tree.
        if faults and inspection.is_dataset(call.receiver):
            yield from faults


def _tests_for_none(inspection: Inspection, predicate: Place) -> Iterator[Fault]:
    for result in inspection.values.results(predicate):
        test = result.node
        if isinstance(test, ast.Compare) and is_constant(test.comparators[0], None):
            yield Fault(
                result,
                "A filter's argument is a tensor and never None, so this test is a constant",
                "no error, and no record filtered out",
                _FIX,
            )


def _returns_none(inspection: Inspection, function: Place) -> Iterator[Fault]:
    node = function.node
    if isinstance(node, ast.Lambda):
        for callee in (
            inspection.values.callees(function.at(node.body)) if type(node.body) is ast.Call else ()
        ):
            yield from _returns_none(inspection, callee)
        results: list[ast.AST] = [node.body]
    else:
        results = [r.value or r for r in returns_of(node)] if isinstance(node, Function) else []
    for result in results:
        choices = [result.body, result.orelse] if isinstance(result, ast.IfExp) else [result]
        for choice in map(function.at, choices):
            items = getattr(choice.node, "elts", None) or [choice.node]
            is_none = isinstance(choice.node, ast.Return) or all(
                is_constant(i, None) for i in items
            )
            if is_none and _depends_on_the_record(inspection, function, choice):
                yield Fault(
                    choice,
                    "A map function cannot skip a record by returning None",
                    "an error about a tensor used as a bool or about `None`, or nothing skipped",
                    _FIX,
                )


def _depends_on_the_record(inspection: Inspection, function: Place, result: Place) -> bool:
    """A `None` that a Python setting picks is the same for every record, and may be meant."""
    if not isinstance(function.node, Function):
        return True
    around = list(result.module.tree.ancestors(result.node))
    tests = [node.test for node in around if isinstance(node, ast.If | ast.IfExp)]
    earlier = [
        s.test
        for s in function.node.body
        if isinstance(s, ast.If) and result.statement in function.node.body
    ]
    parameters = inspection.effects.all_behind(map(result.at, tests + earlier), Effect.UNKNOWN)
    return any(type(node) is ast.ExceptHandler for node in around) or any(
        parameter.parent is function.node.args for parameter in parameters
    )


_TAKERS = {"map": ("map_func", _returns_none), "filter": ("predicate", _tests_for_none)}
CHECK = Check("none-as-skip", _find)
