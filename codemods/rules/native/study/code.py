"""The code that some scripts can run, and the role of each call in it."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from tfmigrate.codemods.analysis.apis.catalog import is_tensorflow
from tfmigrate.codemods.analysis.arguments import given_values, is_constant
from tfmigrate.codemods.analysis.effects import is_static
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.sessions import has_session
from tfmigrate.codemods.analysis.programs.usage import is_main_guard
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import children

from .roles import VARIABLE_KEYS, Role, fixed_keys, role_of

# By the role of the call that made the object.
_METHODS = {
    Role.OPTIMIZER: {
        "minimize": Role.APPLY,
        "apply_gradients": Role.APPLY,
        "compute_gradients": Role.GRADIENTS,
    },
    Role.AVERAGE: {
        "apply": Role.APPLY,
        "average": Role.VARIABLE,
        "variables_to_restore": Role.LOOKUP,
    },
    Role.METER: {"accumulate": Role.LAYER, "result": Role.TRACED},
    Role.CELL: {"zero_state": Role.OP, **dict.fromkeys(("__call__", "call", "apply"), Role.LAYER)},
    Role.DISTRIBUTION: {
        "sample": Role.RANDOM,
        **dict.fromkeys(("prob", "log_prob", "cdf", "entropy", "kl_divergence"), Role.OP),
        **dict.fromkeys(("mean", "mode", "stddev", "variance"), Role.OP),
    },
    Role.SAVER: {"save": Role.CHECKPOINT, "restore": Role.CHECKPOINT},
    Role.CHECKPOINTER: dict.fromkeys(
        ("start", "running", "should_stop", "request_stop", "stop", "write_summary", "logged"),
        Role.CHECKPOINTER,
    ),
    Role.ITERATOR: {"get_next": Role.NEXT, "make_initializer": Role.RESTART},
    Role.SESSION: {"run": Role.RUN, "close": Role.SESSION, "as_default": Role.SESSION},
    Role.GRAPH: {"as_default": Role.GRAPH, "finalize": Role.GRAPH},
}
_ITERATORS = ("make_one_shot_iterator", "make_initializable_iterator")
_OWN_CONTEXTS = {Role.SESSION, Role.GRAPH}  # `with` gives the object itself.
_TENSORS = {Role.OP, Role.ADD, Role.LAYER}
_HOLDING = ("dict", "isinstance", "super")
_ASSIGNS = ("assign", "assign_add", "assign_sub", "scatter_update", "scatter_add", "scatter_sub")


def inside(place: Place) -> Iterator[Place]:
    """The node and all in it, but for the functions that it only defines."""
    pending = [place.node]
    for node in pending:
        yield place.at(node)
        pending += [child for child in children(node) if not isinstance(child, Function)]


def is_mention(place: Place) -> bool:
    """Whether it reads a variable or an attribute."""
    node = place.node
    if not isinstance(node, ast.Name | ast.Attribute):
        return False
    parent = place.parent
    return type(node.ctx) is ast.Load or (type(parent) is ast.AugAssign and parent.target is node)


class ProgramCode:
    def __init__(self, project: Project, scripts: Iterable[str]) -> None:
        self.scripts = sorted(scripts)
        self.files = sorted(project.graph.loaded_by(*self.scripts))
        # Callers in other programs say nothing of these.
        seen = Project(
            {path: project.sources[path] for path in self.files},
            {path: project.outlines[path] for path in self.files},
        )
        self._seen = seen
        self.facts = Facts(seen)
        self.values = self.facts.values
        self.modules = {path: seen.module(path) for path in self.files}
        self.functions: dict[Place, None] = {}
        self.tops = [
            Place(module, statement)
            for path, module in self.modules.items()
            for statement in module.tree.root.body
            if path in self.scripts or not is_main_guard(statement)
        ]
        opening = (path for path in self.files if has_session(project.outlines[path]))
        self._whole_files = {*self.scripts, *opening}
        self.places = list(self._reach())

    def _reach(self) -> Iterator[Place]:
        """All of a script or of a file that opens a Session counts. Of others, what is named."""
        pending = [top for top in self.tops if not isinstance(top.node, Function | ast.ClassDef)]
        named = [top for top in self.tops if top.module.path in self._whole_files]
        seen: set[Place] = set()
        spelled, waiting = set[str](), defaultdict[str, list[Place]](list)
        while pending or named:
            for found in named:
                if found not in seen and isinstance(found.node, Function | ast.ClassDef):
                    if self._needs_mention(found) and found.node.name not in spelled:
                        waiting[found.node.name].append(found)
                        continue
                    seen.add(found)
                    pending.append(found)
                    self.functions |= {found: None} if isinstance(found.node, Function) else {}
            named = []
            for place in inside(pending.pop()) if pending else ():
                yield place
                named += [place.at(c) for c in children(place.node) if isinstance(c, Function)]
                if is_mention(place):
                    spelled.add(name := getattr(place.node, "attr", getattr(place.node, "id", "")))
                    named += waiting.pop(name, [])
                    named += [] if self.library(place) else self.values.origins(place)

    def _needs_mention(self, found: Place) -> bool:
        """Whether it is a method that neither Python nor a library's base class calls."""
        if not isinstance(found.parent, ast.ClassDef) or found.module.path in self._whole_files:
            return False
        classes = self.values.classes_of(found.at(found.parent))
        bases = (owner.at(base) for owner in classes for base in vars(owner.node)["bases"])
        return not vars(found.node)["name"].startswith("__") and not any(map(self.library, bases))

    def sees_tensorflow(self, path: str) -> bool:
        """Whether the file, or one that it loads, imports it."""
        outlines = (self._seen.outlines[file] for file in self._seen.graph.loaded_by(path))
        return any(is_tensorflow(target) for outline in outlines for target in outline.imports)

    @cached_property
    def calls(self) -> list[Place]:
        return [place for place in self.places if isinstance(place.node, ast.Call)]

    @cached_property
    def in_datasets(self) -> set[Place]:
        """The functions that only a dataset runs, and so traces by itself."""
        given = (f for call in self.calls_of(Role.DATA) for f in self.passed_to(call))
        run = {place for function in given for place in self.run_by(function)}
        functions = (place for place in run if isinstance(place.node, Function))
        others = set(self.calls) - run
        return {f for f in functions if others.isdisjoint(self.values.callers(f).calls)}

    @cached_property
    def filtered_reads(self) -> set[Place]:
        """The calls that read only what a scope added to a collection."""
        reads = self.calls_of(Role.COLLECTION)
        return {c for c in reads if len(c.arguments) > (c.called_api == "tf.get_collection")}

    @cached_property
    def may_normalize(self) -> bool:
        return any(self.role(place) is Role.NORM for place in self.places)

    @cached_property
    def saves(self) -> list[Place]:
        """The calls that write checkpoints, or set that up."""
        by_hand = (call for call in self.calls_of(Role.CHECKPOINT) if call.called_method == "save")
        return [*by_hand, *(call for call in self.calls_of(Role.CHECKPOINTER) if call.called_api)]

    @cached_property
    def restores(self) -> list[Place]:
        return [call for call in self.calls_of(Role.CHECKPOINT) if call not in self.saves]

    @cached_property
    def openings(self) -> list[Place]:
        """The calls that open a Session."""
        return [call for call in self.calls_of(Role.SESSION) if call.called_api.endswith("Session")]

    def is_private(self, body: Place) -> bool:
        """Whether no other file can read the variables of this function or module."""
        return isinstance(body.node, Function) or body.module.path in self.scripts

    def calls_of(self, *roles: Role) -> list[Place]:
        return [call for call in self.calls if self.role(call) in roles]

    @kept
    def library(self, place: Place) -> str:
        """The imported name that an expression is, unless the tree defines that."""
        qualified = place.module.resolve(place.node)
        is_own = qualified and self.values.symbols.is_in_tree(place.module, qualified)
        return "" if is_own else place.module.library_name(place.node)

    @kept
    def callees(self, call: Place) -> list[Place]:
        effects = self.facts.effects
        if inherited := self._inherited(call):
            return inherited
        found = effects.callables(called := call.at(vars(call.node)["func"]))
        if isinstance(getattr(self.values.origin(called), "node", None), ast.ClassDef):
            found = found[:1]  # The others are the `__init__`s that this one overrides.
        if self.calls_own_method(called):
            tensors = {f for f in found if f.called_api and role_of(f.called_api) in _TENSORS}
            found = [callee for callee in found if callee != call and callee not in tensors]
        fields = {callee: self._in_field(callee) for callee in found}
        held = (c for callee in found for v in fields[callee] for c in effects.callables(v))
        return [*(callee for callee in found if not fields[callee]), *dict.fromkeys(held)]

    def _inherited(self, call: Place) -> list[Place]:
        """What `super().method()` runs, where no class has several bases."""
        if not (call.called_method and call.receiver.called_builtin == "super"):
            return []
        owner = call.at(call.body).parent
        classes = (c for m in self.modules.values() for c in m.tree.nodes(ast.ClassDef))
        if not isinstance(owner, ast.ClassDef) or any(len(each.bases) > 1 for each in classes):
            return []
        bases = [c for base in owner.bases for c in self.values.origins(call.at(base))]
        lineage = [each for base in bases for each in self.values.classes_of(base)]
        members = self.values.members(lineage, call.called_method) if lineage else []
        methods = [member for member in members if member.parent is not owner]
        return methods[:1] or [call.at(vars(call.node)["func"])]

    def _in_field(self, callee: Place) -> list[Place]:
        """All that the program puts in a field of this name, of any named tuple."""
        is_open = isinstance(callee.node, ast.Attribute) and not self.library(callee)
        return self._fields.get(vars(callee.node)["attr"], []) if is_open else []

    @cached_property
    def _fields(self) -> dict[str, list[Place]]:
        fields = defaultdict(list)
        for call in self.calls:
            for origin in self.values.origins(call.at(vars(call.node)["func"])):
                for maker in map(origin.at, getattr(origin.node, "bases", [origin.node])):
                    if maker.called_api == "collections.namedtuple":
                        names = self.facts.constants.of(maker.arguments[1]) or []
                        names = names.replace(",", " ").split() if isinstance(names, str) else names
                        for name, value in (given_values(call_node(call), names) or {}).items():
                            fields[name].append(call.at(value))
        return fields

    @kept
    def role(self, place: Place) -> Role:
        """What a call does, or a library's name would do if it were called."""
        node = place.node
        if not isinstance(node, ast.Call):
            is_whole = not isinstance(place.parent, ast.Attribute)
            api = self.library(place) if is_whole and is_mention(place) else ""
            return role_of(api) if api and not place.module.tree.call_of(node) else Role.PYTHON
        if api := self.library(place.at(node.func)):
            is_lookup = api == "tf.get_collection" and set(self.keys(place)) <= VARIABLE_KEYS
            return Role.LOOKUP if is_lookup else role_of(api)
        callees = self.callees(place)
        made = self._roles_of_calls(callees)
        if made & {Role.CELL, Role.RESTORER}:
            return Role.LAYER if Role.CELL in made else Role.CHECKPOINT
        named = {role_of(api) for api in map(self.library, callees) if api} - {Role.PYTHON}
        if named:
            is_op = named <= {Role.OP, Role.RANDOM, Role.LAYER, Role.NORM}
            ranked = max(named, key=lambda role: role.value)
            return ranked if is_op or len(named) == 1 else Role.UNKNOWN
        is_own = all(isinstance(callee.node, Function | ast.Lambda) for callee in callees)
        return self._method_role(place) if place.called_method and not is_own else Role.PYTHON

    def _method_role(self, call: Place) -> Role:
        name = call.called_method
        if name in _ITERATORS:
            return Role.ITERATOR
        makers = self.makers(call.receiver)
        for maker in makers & _METHODS.keys():
            return _METHODS[maker].get(name, Role.UNKNOWN)
        if Role.DATA in makers:
            return Role.DATA
        if name in _ASSIGNS and self.holds_variable(call.receiver):
            return Role.CHANGE
        return Role.NEXT if name == "get_next" else Role.PYTHON

    def is_dead(self, place: Place) -> bool:
        """Whether it lies in a branch on a parameter for which every call gives `False`."""
        for outer in place.module.tree.ancestors(place.node):
            branch = place.at(outer).parent
            if isinstance(branch, ast.If) and outer in branch.body:
                origins = self.values.origins(place.at(branch.test))
                if origins and all(map(self._is_given_false, origins)):
                    return True
        return False

    def _is_given_false(self, origin: Place) -> bool:
        """A decorator, such as that of an `arg_scope`, may pass something in place of a default."""
        parents, holder = origin.module.tree.parents, origin.parent
        if isinstance(holder, ast.arguments):
            is_given = not getattr(parents[holder], "decorator_list", None)
        else:
            call = parents[holder] if isinstance(holder, ast.keyword) else holder
            is_given = isinstance(call, ast.Call)
        return is_given and is_constant(origin.node, False, None)

    def calls_own_method(self, attribute: Place) -> bool:
        """A method may later give its name to the tensor that it builds, which nobody can call."""
        is_called = attribute.module.tree.call_of(attribute.node)
        return bool(is_called and self.values.functions(attribute))

    def is_method_of(self, call: Place, role: Role) -> bool:
        return bool(call.called_method) and role in self.makers(call.receiver)

    def is_metric_update(self, call: Place) -> bool:
        return call.called_method == "accumulate" and self.is_method_of(call, Role.METER)

    def makers(self, value: Place) -> set[Role]:
        """The roles of the calls that can have made the value."""
        origins = self.values.origins(value)
        savers = (o for o in origins if getattr(o.node, "attr", "") == "saver" and is_mention(o))
        owners = (self.makers(saver.at(vars(saver.node)["value"])) for saver in savers)
        items = [o.at(o.parent) for o in origins if isinstance(o.parent, ast.withitem)]
        entered = (
            self.makers(item.at(vars(item.node)["context_expr"]))
            for item in items
            if _is_target(item, origins)
        )
        found = self._roles_of_calls(origins).union(*(roles & _OWN_CONTEXTS for roles in entered))
        return found | {Role.SAVER} if any(Role.CHECKPOINTER in o for o in owners) else found

    def _roles_of_calls(self, places: list[Place]) -> set[Role]:
        """A call can be among its own origins, as in `data = data.batch(n)` inside a loop."""
        found = set()
        for call in places:
            if isinstance(call.node, ast.Call) and call not in self._asked:
                self._asked.add(call)
                found.add(self.role(call))
                self._asked.remove(call)
        return found

    @cached_property
    def _asked(self) -> set[Place]:
        return set()

    def behind(self, value: Place) -> list[Place]:
        """The origins of all that went into a value, back to what a run gave."""
        return [o for o in self.facts.effects.origins_behind([value]) if not is_static(o)]

    def holds_variable(self, value: Place) -> bool:
        calls = (origin.called_api for origin in self.behind(value))
        return any(
            api == "tf.get_collection" or role_of(api) in (Role.VARIABLE, Role.LOOKUP)
            for api in calls
            if api
        )

    def keys(self, call: Place) -> tuple[str, ...]:
        """The collections that a call adds to or reads. An empty key is one that is not known."""
        assert isinstance(call.node, ast.Call)
        if fixed := fixed_keys(call.called_api):
            return fixed
        given = [k.value for k in call.node.keywords if k.arg in ("key", "name")]
        first = next(iter(call.node.args or given), None)
        origin = self.values.origin(call.at(first)) if first else None
        if origin and (api := self.library(origin)).startswith("tf.GraphKeys."):
            return (api.rpartition(".")[2].lower(),)
        is_text = origin and isinstance(origin.node, ast.Constant)
        return (str(vars(origin.node)["value"]) if origin and is_text else "",)

    @kept
    def run_by(self, statement: Place) -> list[Place]:
        """Every node that can run when this does, in it or in the functions that it reaches."""
        reached, seen = [statement], {statement}
        for code in reached:
            reached += (new := [f for f in self._entered_by(code) if f not in seen])
            seen.update(new)
        return [place for code in reached for place in inside(code)]

    @kept
    def _entered_by(self, code: Place) -> list[Place]:
        effects, found = self.facts.effects, []
        for place in inside(code):
            if isinstance(place.node, ast.Attribute) and isinstance(place.node.ctx, ast.Load):
                found += effects.properties(place)
            elif isinstance(place.node, ast.Call):
                found += self.callees(place)
                found += [] if self._only_holds(place) else self.passed_to(place)
        return [f for f in dict.fromkeys(found) if isinstance(f.node, Function | ast.Lambda)]

    def passed_to(self, call: Place) -> list[Place]:
        """Not a callback, which runs with the step, as it ran with the graph."""
        passed = [] if self.role(call) is Role.CALLBACK else self.facts.effects.passed_to(call)
        return [function for function in passed if not self._is_replaced(function)]

    def _is_replaced(self, method: Place) -> bool:
        """Whether its class stores something that is no function under the method's name."""
        owner = method.parent
        classes = self.values.classes_of(method.at(owner)) if type(owner) is ast.ClassDef else []
        members = self.values.members(classes, vars(method.node)["name"]) if classes else []
        return any(type(m.node) is ast.Attribute and not self.values.functions(m) for m in members)

    def _only_holds(self, call: Place) -> bool:
        """Whether a function that it is given runs only at a call which names it, or in tf.data."""
        if self.role(call) is Role.DATA:
            return True
        is_own = all(
            isinstance(callee.node, Function) or callee.called_api == "collections.namedtuple"
            for callee in self.callees(call)
        )
        return is_own or call.called_builtin in _HOLDING or call.called_api == "functools.partial"

    @kept
    def roles_in(self, statement: Place) -> frozenset[Role]:
        return frozenset(map(self.role, self.run_by(statement)))


def _is_target(item: Place, origins: list[Place]) -> bool:
    return any(origin.node is vars(item.node)["optional_vars"] for origin in origins)


def call_node(place: Place) -> ast.Call:
    assert isinstance(place.node, ast.Call)
    return place.node
