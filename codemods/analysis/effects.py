"""What code can do when it runs, and what a value was computed from."""

import ast
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cache

from tfmigrate.codemods.analysis.apis.seeds import is_seeded
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.flow.mutation import is_changed_in_place
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.types.domain import Kind
from tfmigrate.codemods.analysis.types.inference import TypeFinder
from tfmigrate.codemods.analysis.values import Values
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children


class Effect(Enum):
    RANDOM = auto()
    SEEDED = auto()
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
    IDLE_OP = auto()  # A stateful op whose result is dropped: a graph never ran it.
    STORE = (
        auto()
    )  # Assigns an attribute of `self`, or assigns or fills a variable of an outer scope.
    STOP_ITERATION = auto()
    PYTHON_RANDOM = auto()
    UNKNOWN = auto()
    OPAQUE = auto()  # The result of a call that cannot be followed.


Effects = dict[Effect, Place]  # Each with the first place that shows it.

FETCHES = ("run", "eval")
_PY_FUNC = r"tf\.(py_func|numpy_function|py_function|contrib\.eager\.py_func)"
_STATEFUL = re.compile(rf"{_PY_FUNC}|tf\.(debugging\.)?(Assert|assert_\w+|Print|print)")
_BY_NAME = {
    Effect.RANDOM: r"tf\.(.*\.)?(random[_.].*|truncated_normal|multinomial|dropout|sample_dist.*)",
    Effect.PY_FUNC: _PY_FUNC,
    Effect.COLLECTION: r"tf\.(summary\.(scalar|image|histogram|audio|text)|add_to_collections?)",
    Effect.VARIABLE: r"tf\.(Variable|get_variable|get_local_variable|train\.\w*global_step"
    r"|(io|train)\.match_filenames_once|(contrib\.|keras\.)?layers\.(?!flatten|one_hot|\w*pool).*)"
    r"|slim\.(\w*conv\w*|fully_connected|batch_norm|\w*variable|\w*global_step)",
    Effect.TABLE: r"tf\.(contrib\.lookup|lookup|python\.ops\.lookup_ops)\..*",
    Effect.PLACEHOLDER: r"tf\.(sparse_)?placeholder",
    Effect.DEFAULT: r"tf\.placeholder_with_default",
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
_PYTHON_KINDS = {Kind.TEXT, Kind.INTEGER, Kind.FLOAT, Kind.OBJECT, Kind.NONE, Kind.SHAPE}
# What these give can be followed through their objects.
_PLAIN_METHODS = {"read", "read_up_to", "dequeue", "dequeue_many", "dequeue_up_to", "get", "items"}
_PLAIN_METHODS |= {"astype", "reshape", "tolist", "copy", "split", "strip", "format", "transpose"}
_HARMLESS_LIBRARIES = {"tf", "slim", "numpy", "six", "tfmigrate_compat", *sys.stdlib_module_names}


@cache
def effects_of_name(api: str) -> tuple[Effect, ...]:
    names = [api]
    if api.startswith("tf.python."):  # An inner module's function has its public name.
        module, name = api.split(".")[-2:]
        names += [f"tf.{name}", f"tf.train.{name}", f"tf.{module}.{name}"]
    return tuple(
        effect
        for effect, pattern in _BY_NAME.items()
        if any(re.fullmatch(pattern, name) for name in names)
    )


def is_idle_op(place: Place) -> bool:
    """A stateful call whose result nothing uses."""
    if not _STATEFUL.fullmatch(place.called_api):
        return False
    parent = place.parent
    if not isinstance(parent, ast.Assign):
        return isinstance(parent, ast.Expr)
    definitions = place.flow.definitions[parent]
    return bool(definitions) and not any(
        d.reads or d.mutates or "." in d.variable for d in definitions
    )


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
            elif isinstance(root.node, Function) and _stores_outside(place, root.node):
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
        if is_idle_op(place):
            yield Effect.IDLE_OP
        if place.called_api == "tf.device" and self._names_gpu(place):
            yield Effect.GPU
        for callee in self.values.callees(place):
            api = callee.module.api(callee.node)
            if isinstance(callee.node, Function | ast.Lambda):
                functions.append(callee)
            elif isinstance(callee.node, ast.ClassDef):
                functions += self.values.members([callee], "__init__")
            elif api.partition(".")[0] in _HARMLESS_LIBRARIES:
                yield from effects_of_name(api)
                if Effect.RANDOM in effects_of_name(api) and is_seeded(self.values, place, api):
                    yield Effect.SEEDED
            elif api or not (place.called_builtin or place.called_method):
                yield Effect.UNKNOWN

    def _passed_functions(
        self, place: Place, call: ast.Call, functions: list[Place]
    ) -> list[Effect]:
        found: list[Effect] = []
        for argument in [*call.args, *(keyword.value for keyword in call.keywords)]:
            if api := place.module.api(argument):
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
        pending = list(places)
        seen: set[Place] = set()
        for place in pending:
            for origin in self.values.new_origins(place, seen):
                found = list(effects_of_name(origin.called_api))
                if self._is_source(origin) or origin.called_method == "get_next":
                    found.append(Effect.SOURCE)
                if _is_opaque_call(origin) and not self.values.classes_of(origin):
                    found.append(Effect.OPAQUE)
                if isinstance(origin.node, ast.arg) and not self.values.classes_of(origin):
                    found.append(Effect.UNKNOWN)
                yield from ((effect, origin) for effect in found)
                if not is_fetch(origin) and Effect.BATCH not in found:
                    pending += self._inputs(origin)

    def _inputs(self, origin: Place) -> Iterator[Place]:
        node = origin.node
        if not isinstance(node, ast.expr) or isinstance(node, ast.Lambda):
            return
        if isinstance(getattr(node, "ctx", None), ast.Store):
            yield from self._inputs_of_store(origin)
        elif not is_static(origin) and not _is_unknown_field(origin):
            for child in children(node):
                if isinstance(child, ast.keyword):
                    yield origin.at(child.value)
                elif isinstance(child, ast.comprehension):
                    yield origin.at(child.iter)
                elif isinstance(child, ast.expr):
                    yield origin.at(child)
            for change in self.values.mutations(origin):
                yield from self._inputs_of_store(change)

    def _inputs_of_store(self, store: Place) -> Iterator[Place]:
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


def _is_opaque_call(place: Place) -> bool:
    if not isinstance(place.node, ast.Call) or place.called_builtin:
        return False
    library = place.called_api.partition(".")[0]
    return library not in _HARMLESS_LIBRARIES and place.called_method not in _PLAIN_METHODS


def _is_unknown_field(place: Place) -> bool:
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
