"""What code can do when it runs, and what a value was computed from.

A library's function does what the traced table says. Any other call is `UNKNOWN`.
"""

import ast
import builtins
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cache

from tfmigrate.codemods.analysis.apis.queue_api import LINK_PREFIX
from tfmigrate.codemods.analysis.apis.seeds import is_seeded
from tfmigrate.codemods.analysis.apis.traits import Trait, is_graph_free, traits_of
from tfmigrate.codemods.analysis.arguments import is_constant
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.flow.mutation import MUTATORS, is_changed_in_place
from tfmigrate.codemods.analysis.origins.targets import iterated_into
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.analysis.types.inference import TypeFinder
from tfmigrate.codemods.analysis.values import Values
from tfmigrate.codemods.syntax.builtin_names import is_builtin
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children, dotted


class Effect(Enum):
    RANDOM = auto()
    SEEDED = auto()
    STATEFUL = auto()  # An op that changes state, or whose result can change.
    RAISES = auto()  # An op that a function runs, and that can fail, though nothing uses it.
    PRINTS = auto()  # An op that prints.
    UNFIT = auto()  # It fails inside a dataset's function.
    UNTRACED = auto()  # A library's function that is not known to leave the graph alone.
    PY_FUNC = auto()
    COLLECTION = auto()  # A summary, or anything else that is added to a graph collection.
    VARIABLE = auto()
    TABLE = auto()
    PLACEHOLDER = auto()
    DEFAULT = auto()  # A placeholder with a default, which is all that a queue thread saw.
    SOURCE = auto()  # A producer, provider or iterator.
    BATCH = auto()
    HAND_QUEUE = auto()
    SESSION = auto()
    GPU = auto()
    TENSOR_OP = auto()  # Any TensorFlow call but those that make plain constants.
    BIG_ARRAY = auto()
    PRINT = auto()
    PRINT_VALUE = auto()  # What is printed may be a tensor.
    STORE = auto()  # Assigns an attribute of `self`, or changes a variable of an outer scope.
    STOP_ITERATION = auto()
    PYTHON_RANDOM = auto()
    UNKNOWN = auto()
    OPAQUE = auto()  # The result of a call that cannot be followed.


Effects = dict[Effect, Place]  # Each with the first place that shows it.

RUNS_UNASKED = {Effect.RAISES, Effect.PRINTS}  # Inside a function, though nothing needs it.
FETCHES = ("run", "eval")
# What tracing cannot show: a function's part in a pipeline, and what Python does.
_BY_NAME = {
    Effect.SOURCE: r"tf\.train\.\w*input_producer|slim\.(.*DataProvider|parallel_reader\.\w*read)"
    r"|.*make_\w+_iterator|tf\.train\.limit_epochs|tfmigrate_compat\.(queues|inputs)\..*",
    Effect.PYTHON_RANDOM: r"(numpy\.)?random\..*",
    Effect.BATCH: r"tf\.train\.\w*batch(_join)?|.*\.(bucket(_by_sequence_length)?|prefetch_queue)",
    Effect.HAND_QUEUE: r"tf\.(.*\.)?(\w*FIFOQueue|RandomShuffleQueue|PriorityQueue|StagingArea)",
    Effect.SESSION: r"tf\.(Interactive)?Session",
    Effect.TENSOR_OP: r"tf\.(?!(app|flags|logging|compat|data|python_io|(io\.)?gfile)\.)"
    r"(?!(.*\.)?(constant|convert_to_tensor|cast|to_\w+|shape|size|range|stack|concat|reshape"
    r"|placeholder_with_default|zeros|ones|fill|tile|transpose|add|subtract|multiply|div|sqrt|string_join|get_default_graph"
    r"|expand_dims|one_hot|matching_files|\w*Feature|\w*Reader|\w*Options|\w*_scope|device)$).*",
    Effect.BIG_ARRAY: r"numpy\.(load|fromfile|frombuffer|memmap)|(c?[pP]ickle)\.load|h5py\..*"
    r"|PIL\.Image\.open|.*\.(loadmat|imread|datasets\.\w+\.load_data)",
}
_PLAIN_OBJECTS = re.compile(
    r"tf\.(\w+Reader|(contrib\.)?data\..*|get_default_graph)|slim\.parallel_reader\.get_data_files"
    r"|tfmigrate_compat\.(records|padding|python2\w*|libraries|numpy1|old_\w+|scipy_misc|mnist)\..*"
)
_ROLES = {Effect.SOURCE, Effect.BATCH, Effect.HAND_QUEUE, Effect.SESSION}
_BUILTINS = {*dir(builtins), "xrange", "unicode", "long", "reduce", "file"} - {"eval", "exec"}
_PYTHON_KINDS = {Kind.TEXT, Kind.INTEGER, Kind.FLOAT, Kind.OBJECT, Kind.NONE, Kind.SHAPE}
# What these give can be followed through their objects.
_PLAIN_METHODS = {"read", "read_up_to", "dequeue", "dequeue_many", "dequeue_up_to", "get", "items"}
_PLAIN_METHODS |= {"astype", "reshape", "tolist", "copy", "split", "strip", "format", "transpose"}
_TAKE_TENSORS = {*_PLAIN_METHODS, *MUTATORS, "decode", "lookup", "info", "debug"}
_HARMLESS_LIBRARIES = {"tf", "slim", "numpy", "six", "tfmigrate_compat", *sys.stdlib_module_names}


@cache
def effects_of_name(api: str) -> tuple[Effect, ...]:
    """What calling the imported name does."""
    names = [api]
    if api.startswith("tf.python."):  # An inner module's function has its public name.
        module, name = api.split(".")[-2:]
        names += [f"tf.{name}", f"tf.train.{name}", f"tf.{module}.{name}"]
    found = [
        effect
        for effect, pattern in _BY_NAME.items()
        if any(re.fullmatch(pattern, name) for name in names)
    ]
    if not api or is_graph_free(api) or _PLAIN_OBJECTS.fullmatch(api) or _ROLES.intersection(found):
        return tuple(found)
    traits = traits_of(api)
    traits = frozenset([Trait.UNTRACED]) if traits is None else traits - {Trait.SEVERAL}
    if traits & {Trait.VARIABLE, Trait.TABLE}:
        traits -= {Trait.COLLECTION}  # These are in collections of their own.
    return (*found, *(Effect[trait.name] for trait in sorted(traits)))


def effects_of_call(call: Place, api: str) -> tuple[Effect, ...]:
    """`api` is a library's function that the call runs."""
    keywords = (k for k in getattr(call.node, "keywords", ()) if not is_constant(k.value, None))
    collects = not is_graph_free(api) and any(k.arg == "outputs_collections" for k in keywords)
    return (*effects_of_name(api), *[Effect.COLLECTION] * collects)


def is_known_builtin(call: Place) -> bool:
    """Any other name that the file does not bind comes from a star import."""
    return call.called_builtin in _BUILTINS or call.called_builtin.startswith(LINK_PREFIX)


def is_fetch(place: Place) -> bool:
    """`session.run(...)` or `tensor.eval()`."""
    return place.called_method in FETCHES


class EffectFinder:
    def __init__(
        self, values: Values, types: TypeFinder, is_source: Callable[[Place], bool]
    ) -> None:
        self.values = values
        self._types = types
        self._is_source = is_source
        self._direct: dict[ast.AST, tuple[Effects, list[Place]]] = {}

    def of_running(self, places: Iterable[Place]) -> Effects:
        """What these nodes, and the functions they call or pass on, do when they run."""
        effects: Effects = {}
        for place in self.reached(places):
            effects = self._direct[place.node][0] | effects
        return effects

    def reached(self, places: Iterable[Place]) -> list[Place]:
        pending = list(places)
        seen = set(pending)
        for place in pending:
            if place.node not in self._direct:
                self._direct[place.node] = self._scan(place)
            functions = dict.fromkeys(self._direct[place.node][1])
            pending += [function for function in functions if function not in seen]
            seen.update(functions)
        return pending

    def stores(self, places: Iterable[Place]) -> list[Place]:
        """Every place behind the `STORE` of `of_running`."""
        return [
            code.at(node)
            for code in self.reached(places)
            if isinstance(code.node, Function) and Effect.STORE in self._direct[code.node][0]
            for node in ast.walk(code.node)
            if _stores_outside(code.at(node), code.node)
        ]

    def call_alone(self, call: Place) -> list[Place]:
        """Stands for a call without its arguments, in `of_running`."""
        assert isinstance(call.node, ast.Call)
        functions: list[Place] = []
        found = [
            *self._call(call, call.node, functions),
            *self._passed_functions(call, call.node, functions),
        ]
        self._direct[call.node.func] = dict.fromkeys(found, call), functions
        return [call.at(call.node.func)]

    def _scan(self, root: Place) -> tuple[Effects, list[Place]]:
        effects: Effects = {}
        functions: list[Place] = []
        pending = [root.node]
        for node in pending:
            place = root.at(node)
            parts = children(node)
            if isinstance(node, ast.Call):
                found = list(self._call(place, node, functions))
                if Effect.PY_FUNC in found and len(parts) > 1:
                    # The Python function runs outside the graph, on NumPy values.
                    found += self._ends_data(root.at(parts.pop(1)))
                else:
                    found += self._passed_functions(place, node, functions)
                effects = dict.fromkeys(found, place) | effects
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                functions += self.properties(place)
            if isinstance(root.node, Function) and _stores_outside(place, root.node):
                effects.setdefault(Effect.STORE, place)
            # A function that is only defined here runs when something mentions it.
            pending += [child for child in parts if not isinstance(child, Function)]
        return effects, functions

    def _call(self, place: Place, call: ast.Call, functions: list[Place]) -> Iterator[Effect]:
        if place.called_builtin == "print":
            yield Effect.PRINT
            values = (
                place.at(a) for a in call.args if not isinstance(a, ast.Constant | ast.JoinedStr)
            )
            if any(not self._types.of(value).kinds <= _PYTHON_KINDS for value in values):
                yield Effect.PRINT_VALUE
        if self.values.calls_library(place, FETCHES):
            yield Effect.SESSION
        if self._is_source(place) or self.values.calls_library(place, ["get_next"]):
            yield Effect.SOURCE
        if place.called_api == "tf.device" and self._names_gpu(place):
            yield Effect.GPU
        for callee in self.callables(place.at(call.func)):
            if isinstance(callee.node, Function | ast.Lambda):
                functions.append(callee)
            else:
                yield from self.of_callee(place, callee)

    def of_callee(self, call: Place, callee: Place) -> Iterator[Effect]:
        """What one of a call's `callables` does, if it is none of the tree's."""
        if api := callee.module.library_name(callee.node):
            yield from effects_of_call(call, api)
            # A `partial` may have given it a seed.
            if Effect.RANDOM in effects_of_name(api) and (
                callee not in self.values.callees(call) or is_seeded(self.values, call, api)
            ):
                yield Effect.SEEDED
        elif call.called_method:
            yield from [Effect.UNKNOWN] * self._hands_tensor_out(call)
        elif not (is_known_builtin(call) or _is_plain_class(callee)):
            yield Effect.UNKNOWN

    def _hands_tensor_out(self, method: Place) -> bool:
        """To an object that comes from outside the tree. Any other is judged where it is made."""
        return (
            method.called_method not in _TAKE_TENSORS
            and any(Kind.TENSOR in self._types.of(value).kinds for value in method.arguments)
            and any(
                isinstance(origin.node, ast.arg) and not self.values.classes_of(origin)
                for origin in self.values.origins(method.receiver)
            )
        )

    def callables(self, value: Place) -> list[Place]:
        """What runs when the value is called: functions, imported names, and anything unknown."""
        found: list[Place] = []
        pending, seen = [value], set[Place]()
        for origin in (o for place in pending for o in self.values.new_origins(place, seen)):
            node = origin.node
            if isinstance(node, Function):
                found += [origin, *self._wrappers(origin, node)]
            elif classes := self.values.classes_of(origin):
                method = "__init__" if isinstance(node, ast.ClassDef) else "__call__"
                members = self.values.members(classes, method)
                found += members or [origin] * (method == "__call__")
            elif origin.called_api == "functools.partial" and isinstance(node, ast.Call):
                pending += map(origin.at, node.args[:1])
            elif (items := self._items(origin)) is not None:
                pending += items
            elif isinstance(node, ast.Name) and (source := iterated_into(origin)):
                pending.append(source)
            elif not (isinstance(node, ast.Constant) or self._is_decorated(origin)):
                found.append(origin)
        return found

    def _items(self, origin: Place) -> list[Place] | None:
        """All that a list or dict can hold, if the source shows that."""
        node = origin.node
        if isinstance(node, ast.Subscript):
            return [origin.at(node.value)]
        if not isinstance(node, ast.List | ast.Tuple | ast.Dict):
            return None
        items = list(map(origin.at, node.values if isinstance(node, ast.Dict) else node.elts))
        stores, changes = self.values.item_stores(origin), self.values.mutations(origin)
        added = [change.at(getattr(change.statement, "value", change.node)) for change in changes]
        appends = [call for call in added if call.called_method in ("append", "extend")]
        if len(appends) + len(stores) < max(len(changes), self.values.may_change(origin)):
            return None
        return [*items, *stores, *(value for call in appends for value in call.arguments)]

    def passed_to(self, call: Place) -> Iterator[Place]:
        """The tree's functions and lambdas that stand anywhere in the call's arguments."""
        for node in (node for argument in call.arguments for node in ast.walk(argument.node)):
            is_value = isinstance(node, ast.Name | ast.Attribute | ast.Lambda)
            if is_value and not call.module.tree.call_of(node):
                yield from self.values.functions(call.at(node))

    def _wrappers(self, function: Place, node: Function) -> Iterator[Place]:
        """What its decorators may put in its place."""
        for decorator in node.decorator_list:
            maker = function.at(getattr(decorator, "func", decorator))
            for made in self.values.functions(maker):
                yield from (made.at(n) for n in ast.walk(made.node) if isinstance(n, Function))

    def _is_decorated(self, parameter: Place) -> bool:
        """Whether it is a decorator's, and so stands for a function that was found by its name."""
        function = parameter.module.tree.parents.get(parameter.parent or parameter.node)
        if not (isinstance(parameter.node, ast.arg) and isinstance(function, Function)):
            return False
        others = self.values.callers(parameter.at(function)).others
        return bool(others) and all(isinstance(other.parent, Function) for other in others)

    def properties(self, attribute: Place) -> list[Place]:
        """The tree's functions that reading the attribute can run."""
        assert isinstance(attribute.node, ast.Attribute)
        named = self.values.symbols.functions(attribute.module.path, attribute.node.attr)
        if not any(map(is_property, named)):
            return []
        return list(filter(is_property, self.values.own_members(attribute)))

    def _passed_functions(
        self, place: Place, call: ast.Call, functions: list[Place]
    ) -> list[Effect]:
        found: list[Effect] = []
        if place.called_builtin in ("isinstance", "issubclass") or "arg_scope" in place.called_api:
            return found
        for argument in [*call.args, *(keyword.value for keyword in call.keywords)]:
            if traits_of(api := place.module.api(argument)) is not None or is_graph_free(api):
                found += [e for e in effects_of_name(api) if e is not Effect.TENSOR_OP]
            if isinstance(argument, ast.Name | ast.Attribute):
                functions += self.values.functions(place.at(argument))
        return found

    def _names_gpu(self, device: Place) -> bool:
        parts = (o.node for n in ast.walk(device.node) for o in self.values.origins(device.at(n)))
        texts = (part.value for part in parts if isinstance(part, ast.Constant))
        return any("gpu" in str(text).lower() for text in texts)

    def _ends_data(self, function: Place) -> list[Effect]:
        node = function.node.value if isinstance(function.node, ast.keyword) else function.node
        for origin in self.values.origins(function.at(node)):
            for inner in ast.walk(origin.node):
                if isinstance(inner, ast.Name) and inner.id in ("StopIteration", "next"):
                    return [Effect.STOP_ITERATION]
        return []

    def behind(self, places: Iterable[Place]) -> Effects:
        """What the values of these expressions were computed from."""
        effects: Effects = {}
        for effect, origin in self._walk_back(places):
            effects.setdefault(effect, origin)
        return effects

    def first_behind(self, places: Iterable[Place], wanted: set[Effect]) -> Place | None:
        """The nearest origin with one of these effects. Stops there, which can save much."""
        return next(
            (origin for effect, origin in self._walk_back(places) if effect in wanted), None
        )

    def all_behind(self, places: Iterable[Place], wanted: Effect) -> list[Place]:
        return [origin for effect, origin in self._walk_back(places) if effect is wanted]

    def _walk_back(self, places: Iterable[Place]) -> Iterator[tuple[Effect, Place]]:
        for origin in self.origins_behind(places):
            found = self.of_origin(origin)
            if _is_opaque_call(origin) and not self.values.classes_of(origin):
                found.append(Effect.OPAQUE)
            if isinstance(origin.node, ast.arg) and not self.values.classes_of(origin):
                found.append(Effect.UNKNOWN)
            yield from ((effect, origin) for effect in found)

    def origins_behind(self, places: Iterable[Place]) -> Iterator[Place]:
        """All that went into these values since they were last batched or fetched."""
        pending = list(places)
        seen: set[Place] = set()
        for place in pending:
            for origin in self.values.new_origins(place, seen):
                yield origin
                if not is_fetch(origin) and Effect.BATCH not in effects_of_name(origin.called_api):
                    pending += self.inputs(origin)

    def of_origin(self, origin: Place) -> list[Effect]:
        """What the library call that made a value does."""
        found = list(effects_of_name(origin.called_api))
        is_source = self._is_source(origin) or origin.called_method == "get_next"
        return found + [Effect.SOURCE] * is_source

    def inputs(self, origin: Place) -> Iterator[Place]:
        """The expressions that went into an origin."""
        node = origin.node
        if not isinstance(node, ast.expr) or isinstance(node, ast.Lambda):
            return
        if isinstance(getattr(node, "ctx", None), ast.Store):
            yield from self.inputs_of_store(origin)
        elif not is_static(origin) and not is_unknown_field(origin):
            for child in children(node):
                if isinstance(child, ast.keyword):
                    yield origin.at(child.value)
                elif isinstance(child, ast.comprehension):
                    yield origin.at(child.iter)
                elif isinstance(child, ast.expr):
                    yield origin.at(child)
            for change in self.values.mutations(origin):
                yield from self.inputs_of_store(change)

    def inputs_of_store(self, store: Place) -> Iterator[Place]:
        statement = store.statement
        for holder in store.module.tree.ancestors(store.node):
            if isinstance(holder, ast.comprehension | ast.withitem):
                yield store.at(
                    holder.iter if isinstance(holder, ast.comprehension) else holder.context_expr
                )
                return
            if not isinstance(holder, ast.Tuple | ast.List | ast.Starred):
                break
        if value := getattr(statement, "value", None) or getattr(statement, "iter", None):
            yield store.at(value)
        if isinstance(statement, ast.AugAssign):
            yield from self.values.held(store)


def _is_plain_class(callee: Place) -> bool:
    """A named tuple, or a built-in class that is passed around."""
    module, node = callee
    if isinstance(node, ast.Name) and node.id in _BUILTINS:
        return is_builtin(module, node.id, node)
    return callee.called_api == "collections.namedtuple"


def is_property(member: Place) -> bool:
    decorators = getattr(member.node, "decorator_list", ())
    return any((dotted(decorator) or "").endswith("property") for decorator in decorators)


def _is_opaque_call(place: Place) -> bool:
    if not isinstance(place.node, ast.Call) or place.called_builtin:
        return False
    library = place.called_api.partition(".")[0]
    return library not in _HARMLESS_LIBRARIES and place.called_method not in _PLAIN_METHODS


def is_unknown_field(place: Place) -> bool:
    """A setting read off an object that cannot be followed. Its other fields say nothing of it."""
    node = place.node
    is_field = isinstance(node, ast.Attribute) and not place.module.tree.call_of(node)
    return is_field and getattr(node, "attr", "") not in ("values", "indices", "value", "key")


def is_static(place: Place) -> bool:
    """A Python value read off a tensor, which holds no tensor."""
    if isinstance(place.node, ast.Attribute):
        return place.node.attr in ("shape", "dtype", "get_shape", "name")
    return place.called_builtin in ("len", "int", "float", "str")


def _adds_a_variable(change: ast.stmt) -> bool:
    """Whether a change of a container puts more into it than constants."""
    value = getattr(change, "value", None)
    is_call = isinstance(change, ast.Expr) and isinstance(value, ast.Call)
    given = children(value)[1:] if value and is_call else [value]
    return not all(part is None or isinstance(part, ast.Constant) for part in given)


def _stores_outside(place: Place, function: Function) -> bool:
    node = place.node
    if isinstance(node, ast.Global | ast.Nonlocal):
        return True
    if isinstance(node, ast.Name) and is_changed_in_place(place.module, node):
        outer: set[ast.AST | None] = {*place.module.tree.ancestors(function)}
        is_outer = place.module.scopes.owner(node.id, node) in outer
        return is_outer and _adds_a_variable(place.statement)
    if function.name == "__init__" or not isinstance(node, ast.Attribute):
        return False
    owner = node.value.id if isinstance(node.value, ast.Name) else ""
    if owner != self_name(place.module, function):
        return False
    definition = place.flow.definition_at.get(node)
    return definition is not None and not isinstance(
        place.module.assigned_value(node), ast.Constant
    )
