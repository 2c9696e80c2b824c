"""Removes the Sessions, graphs and initializers, and the tensors that are no longer passed."""

import ast
import re

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.tree import dotted

from ..plan.whole import NativePlan
from ..study.builders import body_of
from ..study.code import inside, is_mention
from ..study.obstacles import Why, refuse, require
from ..study.roles import Role
from .desk import Desk
from .signatures import SignatureEdits

STALE = re.compile(r"(?i)\b(sess(ion)?s?|launch the graph|initiali[sz]\w+|init|queues?)\b")
_SETTINGS = ("tf.ConfigProto", "tf.GPUOptions")
_GONE = (Role.SESSION, Role.GRAPH, Role.INITIALIZER, Role.RESTART)


class Eraser:
    def __init__(self, desk: Desk, plan: NativePlan, signatures: SignatureEdits) -> None:
        self._desk, self._plan, self._signatures = desk, plan, signatures
        self._pieces, self._builders = plan.pieces, plan.pieces.builders
        self._code = self._builders.program
        self._items: dict[Place, dict[ast.AST, None]] = {}  # Those that go, of each `with`.
        # All that the new calls replace.
        self._replaced = {
            place
            for run in plan.runs
            for place in inside(run.call)
            if not any(place in inside(given) for given in run.feeds.values() if given)
        }

    def erase(self) -> None:
        code = self._code
        dead = {place: None for place in code.places if self._is_plumbing(place)}
        for place in dead:
            outer = map(place.at, place.module.tree.ancestors(place.node))
            if place not in self._replaced and not any(each in dead for each in outer):
                self._erase(place, Why.SESSION_USE)
        for call in code.calls:
            if call.called_api in ("tf.Graph", "tf.reset_default_graph"):
                self._forget(call)
        self._erase_tensors()
        for call in code.openings:
            for setting in call.arguments:
                self._erase_settings(setting, {call.statement})
        for statement, items in self._items.items():
            self._drop_items(statement, items)

    def _erase_settings(self, given: Place, gone: set[ast.stmt]) -> None:
        """Settings that only the Session read go, with the lines that fill them."""
        made = given.flow.reaching(given.node) if isinstance(given.node, ast.Name) else []
        own = {each.statement for each in made if each.statement}
        readers = {read.statement for each in made for read in each.reads}
        origin = self._code.values.origin(given)
        if origin and origin.called_api in _SETTINGS and origin.statement in own:
            own |= {s for s in readers if isinstance(s, ast.Assign) and _fills(s, given)}
            if readers <= own | gone and not given.module.scopes.is_shared(vars(given.node)["id"]):
                for statement in own:
                    self._desk.editor(given).statements.remove(statement, STALE)
                for setting in origin.arguments:
                    self._erase_settings(setting, own)

    def _is_plumbing(self, place: Place) -> bool:
        if isinstance(place.node, ast.Call) and self._code.role(place) in (*_GONE, Role.RESET):
            return True
        is_value = is_mention(place) or self._code.role(place) is Role.GROUP
        return is_value and self._builders.is_plumbing(place)

    def _forget(self, call: Place) -> None:
        if self._plan.states.forgets(call):
            line = f"{self._desk.support(call)}.forget_variables()"
            self._desk.editor(call).statements.before(call.statement, line)

    def _erase_tensors(self) -> None:
        keys = {key for run in self._plan.runs for key in run.keys}
        vanished = {
            variable.rpartition(".")[2]
            for piece in self._pieces.all
            for variable in piece.defines
            if "." in variable
        }
        for place in filter(is_mention, self._code.places):
            is_moving = self._pieces.around(place)
            if value := self._pieces.value_of(place):
                if not (is_moving or place in keys or place in self._replaced):
                    require(self._is_passed(place), Why.ESCAPES, place, value.label)
                    self._erase(place, Why.ESCAPES, value.label)
            elif isinstance(node := place.node, ast.Attribute) and node.attr in vanished:
                require(self._is_other_attribute(place), Why.ESCAPES, place, node.attr)

    def _is_other_attribute(self, place: Place) -> bool:
        """Whether it surely is not a tensor that an object no longer has."""
        owner = place.at(vars(place.node)["value"])
        origins = self._code.values.origins(owner)
        is_known = all(
            self._code.values.classes_of(o)
            or o.called_api
            or o.called_method
            or self._code.library(o)
            for o in origins
        )
        is_code = place.module.resolve(place.node) or self._code.calls_own_method(place)
        return bool(is_code or is_known or self._builders.sorts.of(owner))

    def _is_passed(self, mention: Place) -> bool:
        """Whether the other end of a call knows it as this very tensor."""
        if isinstance(mention.statement, ast.Return):
            return mention in self._builders.results(body_of(mention))
        if receiver := self._signatures.receiver(mention):
            function, name = receiver
            calls = self._builders.calls_to(function)
            given = (self._code.values.bound(call, function) or {} for call in calls)
            passed = [c.at(g[name]) for c, g in zip(calls, given, strict=True) if name in g]
            is_same = all(is_mention(each) and self._pieces.value_of(each) for each in passed)
            return function in self._builders.bodies and len(passed) == len(calls) and is_same
        return False

    def _erase(self, place: Place, why: Why, name: str = "") -> None:
        statement, function = place.statement, body_of(place)
        if isinstance(place.parent, ast.Expr | ast.Assign):
            self._desk.editor(place).statements.remove(statement, STALE)
        elif isinstance(place.parent, ast.withitem):
            self._items.setdefault(place.at(statement), {})[place.parent] = None
        elif isinstance(statement, ast.Return) and place in self._builders.results(function):
            require(self._signatures.can_return(function), why, place, name)
            self._signatures.drop_result(function, self._builders.results(function).index(place))
        elif receiver := self._signatures.receiver(place):
            self._require_unread(*receiver, place, why)
            self._signatures.drop_parameter(*receiver)
        elif not self._erase_argument(place):
            refuse(why, place, name)

    def _require_unread(self, function: Place, name: str, at: Place, why: Why) -> None:
        """A parameter can go if all its readers do."""
        for place in map(function.at, ast.walk(function.node)):
            is_read = is_mention(place) and getattr(place.node, "id", "") == name
            if is_read and why is Why.SESSION_USE:
                require(self._builders.is_plumbing(place), why, at, name)

    def _erase_argument(self, place: Place) -> bool:
        """The few functions of TensorFlow that take a Session or a graph, and work without."""
        argument = place.parent if isinstance(place.parent, ast.keyword) else place.node
        call = place.module.tree.parents[argument]
        if not isinstance(call, ast.Call) or not isinstance(argument, ast.keyword | ast.expr):
            return False
        editor, role = self._desk.editor(place), self._code.role(place.at(call))
        if role is Role.CHECKPOINT or place.at(call).called_api == "tf.train.global_step":
            editor.replace(place.node, "None")
        elif (
            place.at(call).called_method == "add_graph" and place.at(call).parent is place.statement
        ):
            editor.statements.remove(place.statement)
        elif role is Role.WRITER and (argument is not place.node or call.args[-1] is argument):
            editor.arguments(call).remove(argument)
        else:
            return False
        return True

    def _drop_items(self, statement: Place, items: dict[ast.AST, None]) -> None:
        node, editor = statement.node, self._desk.editor(statement)
        assert isinstance(node, ast.With)
        kept = []
        for item in (item for item in node.items if item not in items):
            parts = filter(None, [item.context_expr, item.optional_vars])
            kept.append(" as ".join(map(editor.preview().expression, parts)))
        if kept:
            editor.set_header(node, f"with {', '.join(kept)}:")
        else:
            editor.statements.unwrap(node, STALE)


def _fills(statement: ast.Assign, settings: Place) -> bool:
    is_plain = not any(isinstance(node, ast.Call) for node in ast.walk(statement.value))
    fields = (dotted(target) or "" for target in statement.targets)
    return is_plain and all(field.startswith(f"{dotted(settings.node)}.") for field in fields)
