"""All that a tensor can depend on.

A queue thread computed its inputs anew for each example, and a dataset computes what it captures
once. So this looks wherever `EffectFinder.behind` gives up, and says `UNKNOWN` where it cannot.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import cast

from tfmigrate.codemods.analysis.apis.queue_api import MATCH_ONCE
from tfmigrate.codemods.analysis.arguments import is_spread
from tfmigrate.codemods.analysis.effects import (
    Effect,
    EffectFinder,
    Effects,
    is_fetch,
    is_known_builtin,
    is_property,
    is_static,
    is_unknown_field,
)
from tfmigrate.codemods.analysis.flow.mutation import is_changed_in_place, may_be_filled
from tfmigrate.codemods.analysis.flow.versions import reads_of
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.scopes import Function

_GIVES_NO_TENSOR = re.compile(r"(os|glob|math|re|json|pathlib|argparse|tf\.(io\.)?gfile)\..*")
_LOOKS_UP = re.compile(r"get_(tensor|operation)_by_name|get_collection(_ref)?|as_graph_element")
# With one of these the proof has failed. To look on could take in the whole tree, to no end.
_UNPROVED = {Effect.UNKNOWN, Effect.UNTRACED}
_CODE = ast.Module | Function | ast.Lambda
_CONTAINERS = ast.List | ast.Dict | ast.ListComp | ast.DictComp


def captured_effects(finder: EffectFinder, places: Iterable[Place]) -> Effects:
    return _Search(finder).effects(places)


class _Search:
    def __init__(self, finder: EffectFinder) -> None:
        self._finder, self._values = finder, finder.values
        self._callbacks: set[ast.AST] = set()  # A library gives these their arguments.

    def effects(self, places: Iterable[Place]) -> Effects:
        effects: Effects = {}
        pending, seen = list(places), set[Place]()
        for origin in (o for place in pending for o in self._values.new_origins(place, seen)):
            found = self._made_by(origin)
            effects = dict.fromkeys(found, origin) | effects
            ends = is_fetch(origin) or bool(_GIVES_NO_TENSOR.fullmatch(origin.called_api))
            ends = ends or origin.called_method == "as_list" or Effect.BATCH in found
            if not ends and _UNPROVED.isdisjoint(effects):
                pending += [*self._finder.inputs(origin), *self._other_inputs(origin)]
        return effects

    def _made_by(self, origin: Place) -> list[Effect]:
        if origin.called_api in MATCH_ONCE:
            return [Effect.TABLE]  # Like a table, it is filled once.
        if _LOOKS_UP.fullmatch(origin.called_method):
            return [Effect.STATEFUL]
        if isinstance(origin.node, ast.arg):
            return [Effect.UNKNOWN] * (self._hidden_calls(origin) is None)
        found = self._finder.of_origin(origin)
        if origin.called_api and self._values.symbols.is_in_tree(origin.module, origin.called_api):
            return [effect for effect in found if effect is not Effect.UNTRACED]
        if isinstance(origin.node, ast.Call) and not origin.called_api:
            for callee in self._finder.callables(origin.at(origin.node.func)):
                if not isinstance(callee.node, Function | ast.Lambda):
                    found += self._finder.of_callee(origin, callee)
        return found

    def _other_inputs(self, origin: Place) -> Iterator[Place]:
        node = origin.node
        if isinstance(node, ast.arg):
            for call in self._hidden_calls(origin) or ():
                yield from call.arguments
        elif isinstance(node, Function):
            if is_property(origin):
                yield from self._values.results(origin)
        elif isinstance(node, ast.Call):
            yield from self._through_call(origin, node)
        elif is_unknown_field(origin) and not is_static(origin):
            yield from self._field(origin)
        if isinstance(node, _CONTAINERS) or origin.called_builtin in ("dict", "list"):
            yield from self._added_items(origin)

    def _through_call(self, call: Place, node: ast.Call) -> Iterator[Place]:
        if not (call.called_api or call.called_method or is_known_builtin(call)):
            for callee in self._finder.callables(call.at(node.func)):
                is_constructor = getattr(callee.node, "name", "") == "__init__"
                if isinstance(callee.node, Function | ast.Lambda) and not is_constructor:
                    yield from self._values.results(callee)
        if classes := self._values.classes_of(call):  # A slim decoder calls its handlers.
            handlers = self._values.members(classes, "tensors_to_item")
            yield from (result for method in handlers for result in self._values.results(method))
        if call.called_builtin == "getattr" and len(node.args) > 1:
            name = getattr(node.args[1], "value", None)
            yield from self._values.symbols.stores(call.module.path, str(name))
        if call.called_api.startswith(("tf.", "slim.")) or call.called_builtin == "map":
            for function in self._finder.passed_to(call):
                self._callbacks.add(function.node)
                yield from self._values.results(function)
        for block in call.module.tree.ancestors(node):
            opened = (call.at(item.context_expr) for item in getattr(block, "items", ()))
            yield from (o for o in opened if o.called_api.endswith("control_dependencies"))

    def _hidden_calls(self, parameter: Place) -> list[Place] | None:
        """The calls that may fill it by `*`, `**`, `partial` or another name; None if unknown."""
        parents = parameter.module.tree.parents
        function = parameter.at(parents[parents[parameter.node]])
        if self._values.classes_of(parameter) or function.node in self._callbacks:
            return []
        if not isinstance(function.node, Function):
            return list(filter(None, [_passing_call(function)])) or self._indirect_calls(function)
        callers, signature = self._values.callers(function), function.node.args
        is_variadic = parameter.node in (signature.vararg, signature.kwarg)
        calls = [c for c in callers.calls if is_variadic or is_spread(cast(ast.Call, c.node))]
        passing = [_passing_call(m) for m in callers.others if type(m.parent) is not ast.ClassDef]
        indirect = self._indirect_calls(function) if None in passing else []
        return None if indirect is None else [*calls, *filter(None, passing), *indirect]

    def _indirect_calls(self, function: Place) -> list[Place] | None:
        """Those through a variable or a table of functions; None if the source shows none."""
        return _calls_by_value(self._finder, function.module.path).get(function)

    def _field(self, field: Place) -> Iterator[Place]:
        """Whatever is stored under that name, and as much of the object as can hold it."""
        node = field.node
        assert isinstance(node, ast.Attribute)
        api = field.module.api(node)
        if api.startswith(("tf.", "slim.", "numpy.")) and "FLAGS" not in api:
            return
        yield from self._values.symbols.stores(field.module.path, node.attr)
        pending, seen = [field.at(node.value)], set[Place]()
        for owner in (o for place in pending for o in self._values.new_origins(place, seen)):
            keywords = [k for k in getattr(owner.node, "keywords", ()) if k.arg == node.attr]
            if keywords:
                yield owner.at(keywords[0].value)
            elif owner.called_method == "_replace":
                pending.append(owner.receiver)
            elif not self._values.classes_of(owner) and not isinstance(owner.node, _CODE):
                yield owner

    def _added_items(self, container: Place) -> Iterator[Place]:
        """What is put into it under its name, in any function."""
        for target in getattr(container.parent, "targets", ()):
            name = getattr(target, "attr", None) or getattr(target, "id", "")
            is_local = isinstance(target, ast.Name) and isinstance(container.body, Function)
            own = reads_of(container.flow.definitions[container.statement])
            named = [container.at(read.node) for read in own]
            named += [] if is_local else self._values.symbols.named(container.module.path, name)
            for mention in named:
                is_filled = isinstance(mention.node, ast.expr) and (
                    is_changed_in_place(*mention) or may_be_filled(*mention)
                )
                if is_filled and container in self._values.origins(mention):
                    yield from self._finder.inputs_of_store(mention)


@kept
def _calls_by_value(finder: EffectFinder, path: str) -> dict[Place, list[Place]]:
    """The calls that do not name their function, in a program with this file, by that function."""
    found = defaultdict(list)
    for module in finder.values.symbols.modules_beside(path):
        for call in (Place(module, node) for node in module.tree.nodes(ast.Call)):
            callee = call.at(vars(call.node)["func"])
            if not _is_named(finder, callee):
                for function in finder.callables(callee):
                    found[function].append(call)
    return found


def _is_named(finder: EffectFinder, callee: Place) -> bool:
    module, node = callee
    if isinstance(node, ast.Attribute):
        return bool(module.resolve(node)) or not finder.values.symbols.stores(
            module.path, node.attr
        )
    bindings = module.scopes.bindings(node.id, node) if isinstance(node, ast.Name) else [node]
    return all(isinstance(binding, Function | ast.ClassDef | ast.alias) for binding in bindings)


def _passing_call(function: Place) -> Place | None:
    """The call that gets the function as an argument."""
    parents = function.module.tree.parents
    user = parents[function.node]
    user = parents[user] if isinstance(user, ast.keyword) else user
    return function.at(user) if isinstance(user, ast.Call) else None
