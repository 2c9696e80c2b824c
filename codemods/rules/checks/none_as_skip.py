"""`None` cannot drop a record: a dataset's functions are traced once, on symbolic tensors."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.arguments import default_of, is_constant, positional_parameters
from tfmigrate.codemods.analysis.effects import Effect
from tfmigrate.codemods.analysis.flow.control_flow import control_flow_of
from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

from .faults import Fault, check
from .inspection import Inspection, argument, around

_FIX = "dataset = dataset.filter(lambda example: <a boolean tensor>)"


def _find(inspection: Inspection) -> Iterator[Fault]:
    takers = {"map": ("map_func", _returns_none), "filter": ("predicate", _misuses_none)}
    for call in inspection.calls_in(
        inspection.files_with(inspection.files_with_datasets(), *takers)
    ):
        if call.called_method in takers:
            parameter, find = takers[call.called_method]
            given = argument(call, 0, parameter)
            functions = inspection.values.functions(given) if given else ()
            faults = [fault for function in functions for fault in find(inspection, function)]
            # Asked last, as the answer can lie anywhere in the tree.
            if faults and inspection.is_dataset(call.receiver):
                yield from faults


def _misuses_none(inspection: Inspection, predicate: Place) -> Iterator[Fault]:
    functions = _with_wrapped(inspection, predicate)
    if ends := [end for f in functions for end in (*_none_results(f), *_silent_end(f))]:
        yield Fault(
            ends[0],
            "A filter's function must give a boolean tensor, and not the record or None",
            "`Unsupported return value from function passed to Dataset.filter()`, or the like",
            _FIX,
        )
    for result in inspection.values.results(predicate):
        if isinstance(result.node, ast.Compare) and is_constant(result.node.comparators[0], None):
            yield Fault(
                result,
                "A filter's argument is a tensor and never None, so this test is a constant",
                "no error, and no record filtered out",
                _FIX,
            )


def _with_wrapped(inspection: Inspection, function: Place) -> list[Place]:
    """The function and, for a lambda that only calls another, that one."""
    node = function.node
    if isinstance(node, ast.Lambda) and isinstance(node.body, ast.Call):
        return [function, *inspection.values.functions(function.at(node.body.func))]
    return [function]


def _silent_end(function: Place) -> list[Place]:
    """The last statement, if the function can run past it."""
    node = function.node
    if isinstance(node, Function) and control_flow_of(function.module, node).runs_out:
        return [function.at(node.body[-1])]
    return []


def _returns_none(inspection: Inspection, mapped: Place) -> Iterator[Fault]:
    for function in _with_wrapped(inspection, mapped):
        for result in _none_results(function):
            if _depends_on_the_record(inspection, mapped, result):
                yield Fault(
                    result,
                    "A map function cannot skip a record by returning None",
                    "an error about a tensor used as a bool or about `None`, or nothing skipped",
                    _FIX,
                )


def _none_results(function: Place) -> Iterator[Place]:
    """Each bare `return`, `None` or tuple of `None`s that the function can end with."""
    node = function.node
    assert isinstance(node, Function | ast.Lambda)
    ends = [node.body] if isinstance(node, ast.Lambda) else [r.value or r for r in returns_of(node)]
    for result in ends:
        for choice in [result.body, result.orelse] if isinstance(result, ast.IfExp) else [result]:
            items = getattr(choice, "elts", None) or [choice]
            if isinstance(choice, ast.Return) or all(is_constant(item, None) for item in items):
                yield function.at(choice)


def _depends_on_the_record(inspection: Inspection, mapped: Place, result: Place) -> bool:
    """A `None` that a Python setting picks is the same for every record, and may be meant."""
    tree, function = result.module.tree, mapped.node
    assert isinstance(function, Function | ast.Lambda)
    holders = around(result)
    is_last_word = tree.parents[result.statement] is result.body
    branches = holders + (tree.block(result.statement) if is_last_word else [])
    tests = [result.at(node.test) for node in branches if isinstance(node, ast.If | ast.IfExp)]
    record = {mapped.at(p) for p in positional_parameters(function) if not default_of(function, p)}
    return any(isinstance(node, ast.ExceptHandler) for node in holders) or not record.isdisjoint(
        inspection.effects.all_behind(tests, Effect.UNKNOWN)
    )


RULE = check(
    "none-as-skip",
    _find,
    summary="Report a map or filter that returns `None` to skip a record, or a filter for `None`.",
    explanation="""\
A dataset's functions run once, on symbolic tensors, and no tensor is `None`. You would see an error
about a tensor used as a bool, or no error and nothing skipped. Use `filter`, with a function that
returns a boolean tensor.""",
    example="""\
def parse(line):
    if tf.equal(line, ""):
        return None
    return tf.strings.to_number(line)

dataset = tf.data.TextLineDataset("numbers.txt").map(parse)
""",
)
