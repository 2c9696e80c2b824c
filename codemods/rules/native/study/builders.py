"""The functions that are taken apart, as against helpers, which are called as they are.

A builder makes an input, changes a variable or uses the Session, itself or through another one.
"""

import ast
from collections.abc import Collection, Iterator
from functools import cached_property

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.effects import is_fetch
from tfmigrate.codemods.analysis.flow.control_flow import self_name
from tfmigrate.codemods.analysis.flow.reads import statements_in
from tfmigrate.codemods.analysis.memo import kept
from tfmigrate.codemods.analysis.origins.calls import returns_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.usage import is_main_guard
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.tree import blocks_of, position

from .code import ProgramCode, call_node, inside, is_mention
from .obstacles import Why, require
from .roles import UPDATES, Role
from .sorts import Sort, Sorter

_FIXED = (
    *(Role.INPUT, Role.DEFAULT, Role.NEXT, Role.ITERATOR, Role.RESTART, Role.SESSION, Role.RUN),
    *(Role.GRAPH, Role.RESET, Role.INITIALIZER, Role.SAVER, Role.CHECKPOINT, Role.WRITER),
    *(Role.RESTORER, Role.CHECKPOINTER),
)
_SETUP = {Sort.INITIALIZER, Sort.RESTART}
_JUMPS = ast.Return | ast.Raise | ast.Break | ast.Continue


def elements(node: ast.AST) -> list[ast.AST]:
    """Those of a tuple that is returned or assigned to; else the one value."""
    return list(node.elts) if isinstance(node, ast.Tuple | ast.List) else [node]


def body_of(place: Place) -> Place:
    return place.at(place.body)


def home_of(body: Place) -> Place:
    """The methods of a class share their instance."""
    return body.at(body.parent) if body.parent and self_name(*body) else body


class Builders:
    def __init__(
        self, code: ProgramCode, keepers: Collection[str] = (), opened: Collection[str] = ()
    ) -> None:
        """`keepers` names classes whose objects outlive a statement, and keep its tensors.

        `opened` names helpers whose results go to different runs.
        """
        self.program, self.sorts = code, Sorter(code)
        self._session_parameters: set[Place] = set()
        self.runs = [call for call in code.calls if self._is_run(call)]
        # What keeps its statement in place.
        self.fixed = {*self.runs, *code.calls_of(*_FIXED)}
        self.fixed |= {p for p in code.places if is_mention(p) and self.is_plumbing(p)}
        self.keys = list(dict.fromkeys(key for run in self.runs for key in self._keys_fed_to(run)))
        self.fixed.update(self.keys)
        self.bodies = {Place(module, module.tree.root) for module in code.modules.values()}
        self._add(list(map(body_of, [*self.fixed, *self.changes])))
        self._add([f for f in code.functions if vars(f.node)["name"] in opened])
        self._keepers, needed = keepers, set(self.bodies)
        self.sharers = [m for m in code.functions if m not in needed and self.shared_by(m)]
        self._add(list(self.sharers))

    @cached_property
    def changes(self) -> list[Place]:
        """The calls that give an op which changes variables."""
        readers = self.program.calls_of(Role.COLLECTION)
        updates = [call for call in readers if UPDATES in self.program.keys(call)]
        updates += filter(self.program.is_metric_update, self.program.calls)
        return [*self.program.calls_of(Role.CHANGE, Role.APPLY), *updates]

    @property
    def functions(self) -> list[Place]:
        found = (body for body in self.bodies if isinstance(body.node, Function))
        return sorted(found, key=lambda body: (body.module.path, position(body.node)))

    def results(self, function: Place) -> list[Place]:
        """What a function gives, if it has one `return`."""
        returns = returns_of(function.node) if isinstance(function.node, Function) else []
        value = returns[0].value if len(returns) == 1 else None
        return list(map(function.at, elements(value))) if value else []

    def _add(self, bodies: list[Place]) -> None:
        for body in bodies:
            if body not in self.bodies:
                self.bodies.add(body)
                calls = self._callers.get(body, [])
                self.fixed.update(calls)
                bodies += map(body_of, calls)

    @cached_property
    def _callers(self) -> dict[Place, list[Place]]:
        callers: dict[Place, list[Place]] = {}
        for call in self.program.calls:
            for function in self.functions_run_by(call):
                callers.setdefault(function, []).append(call)
        return callers

    def calls_to(self, function: Place) -> list[Place]:
        return self._callers.get(function, [])

    @kept
    def functions_run_by(self, call: Place) -> list[Place]:
        """Those that it calls or is given."""
        assert isinstance(call.node, ast.Call)
        found = list(self.program.callees(call))
        if call.called_builtin not in ("super", "isinstance"):
            found += self.program.passed_to(call)
        if call.called_api in ("tf.app.run", "absl.app.run"):
            found += self.program.values.symbols.global_named(call.module, "main")
        return [place for place in dict.fromkeys(found) if isinstance(place.node, Function)]

    def shared_by(self, method: Place) -> list[Place]:
        """The tensors that a method uses as attributes, in a class that has a builder."""
        if home_of(method) == method:
            return []
        classes = self.program.values.classes_of(method.at(vars(method.node)["args"].args[0]))
        is_kept = any(vars(owner.node)["name"] in self._keepers for owner in classes)
        if not (is_kept or any(home_of(body) in classes for body in self.bodies)):
            return []
        attributes = (p for p in inside(method) if isinstance(p.node, ast.Attribute))
        held = (p for p in attributes if p.flow.variable(p.node) and self.sorts.changes(p))
        return [p for p in held if not self.program.calls_own_method(p)]

    def _is_run(self, call: Place) -> bool:
        """`session.run(...)`, `op.run()` or `tensor.eval()`."""
        code = self.program
        if not is_fetch(call) or not code.values.calls_library(call, [call.called_method]):
            return False
        if code.role(call) is Role.RUN or self.sorts.of(call.receiver):
            return True
        if self.is_session(call.receiver):
            return True
        origins = code.values.origins(call.receiver)
        fetches = argument_at(call_node(call), 0, "fetches")
        if fetches and self.sorts.of(call.at(fetches)):
            self._session_parameters.update(o for o in origins if isinstance(o.node, ast.arg))
            if self.is_session(call.receiver):
                return True
        is_known = all(code.values.classes_of(o) or o.called_api for o in origins)
        require(is_known, Why.UNKNOWN_RUN, call)
        return False

    def is_session(self, value: Place) -> bool:
        is_given = not self._session_parameters.isdisjoint(self.program.values.origins(value))
        return is_given or Role.SESSION in self.program.makers(value)

    def is_plumbing(self, value: Place) -> bool:
        """Whether it is a Session, or an op that only prepares one. These leave no trace."""
        if self.program.library(value):
            return False
        sorts = self.sorts.of(value)
        return bool(sorts and sorts <= _SETUP) or self.is_session(value) or self._is_graph(value)

    def _is_graph(self, value: Place) -> bool:
        match value.node:
            case ast.Attribute(owner, "graph" | "graph_def") if self.is_session(value.at(owner)):
                return True
        return Role.GRAPH in self.program.makers(value)

    def parts_of(self, run: Place) -> tuple[Place, Place | None]:
        """What a run fetches and feeds."""
        call, is_own = call_node(run), not self.is_session(run.receiver)
        fetches = run.receiver.node if is_own else argument_at(call, 0, "fetches")
        feeds = argument_at(call, 0 if is_own else 1, "feed_dict")
        extra = [k.arg or "**" for k in call.keywords if k.arg not in _RUN_ARGUMENTS]
        require(not extra and len(call.args) <= 2, Why.ARGUMENT, run, [*extra, "options"][0])
        require(fetches and not isinstance(fetches, ast.Starred), Why.FETCH, run)
        assert fetches
        is_fed = feeds and not (isinstance(feeds, ast.Constant) and feeds.value is None)
        return run.at(fetches), run.at(feeds) if feeds and is_fed else None

    def _keys_fed_to(self, run: Place) -> Iterator[Place]:
        feeds = self.parts_of(run)[1]
        for origin in self.program.values.origins(feeds) if feeds else ():
            yield from (origin.at(key) for key in getattr(origin.node, "keys", ()) if key)
            yield from self.keys_added_to(origin)

    @kept
    def keys_added_to(self, feeds: Place) -> list[Place]:
        """Those of `feeds[x] = ...` and `feeds.update({x: ...})`."""
        return [
            key for whole, key in self._additions if feeds in self.program.values.origins(whole)
        ]

    @cached_property
    def _additions(self) -> list[tuple[Place, Place]]:
        found = []
        for place in self.program.places:
            match place.node:
                case ast.Subscript(whole, key, ast.Store()):
                    found.append((place.at(whole), place.at(key)))
                case ast.Call(ast.Attribute(whole, "update"), [ast.Dict(keys)]):
                    found += [(place.at(whole), place.at(key or place.node)) for key in keys]
                case ast.Call(ast.Attribute(whole, "update" | "pop" | "setdefault" | "clear")):
                    found.append((place.at(whole), place))  # No key, and so refused.
        return found

    @cached_property
    def _holding(self) -> set[ast.AST]:
        """The statements with something fixed in them."""
        firsts = (body.at(vars(body.node)["body"][0]) for body in self.functions)
        tree = (place.module.tree.ancestors(place.node) for place in (*self.fixed, *firsts))
        return {node for ancestors in tree for node in ancestors if isinstance(node, ast.stmt)}

    def is_fixed(self, statement: Place) -> bool:
        node = statement.node
        assert isinstance(node, ast.stmt)
        inner = statements_in(node)
        loops = [s for s in inner if isinstance(s, ast.For | ast.While)]
        caught = {j for s in loops for j in statements_in(s) if not isinstance(j, ast.Return)}
        jumps = any(isinstance(s, _JUMPS) and s not in caught for s in inner)
        is_checking = isinstance(node, ast.If) and not any(
            isinstance(s, _JUMPS) and not isinstance(s, ast.Raise) for s in inner
        )
        is_declaring = isinstance(node, ast.Import | ast.ImportFrom | ast.Global | ast.Nonlocal)
        return node in self._holding or is_declaring or (jumps and not is_checking)

    def is_opened(self, statement: Place) -> bool:
        """Whether its blocks are looked into, so that their statements move one by one."""
        node = statement.node
        assert isinstance(node, ast.stmt)
        if isinstance(node, Function | ast.ClassDef) or not blocks_of(node):
            return False
        return self.is_fixed(statement) or is_main_guard(node) or self.is_scope(statement)

    def is_scope(self, statement: Place) -> bool:
        """`with` blocks that only name or place what is built in them."""
        items = getattr(statement.node, "items", [])
        roles = (self.program.roles_in(statement.at(item.context_expr)) for item in items)
        return bool(items) and all(
            Role.SCOPE in found and Role.AFTER not in found for found in roles
        )


_RUN_ARGUMENTS = ("fetches", "feed_dict", "session")
