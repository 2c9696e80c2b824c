"""Writes `minimize` and `compute_gradients` as `tf.gradients`, which a tape can stand in for."""

import ast
from itertools import pairwise

from tfmigrate.codemods.analysis.arguments import bind, is_constant, is_spread, values_of
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.repetition import is_unconditional

from ..study.builders import Builders
from ..study.code import is_mention
from ..study.roles import Role
from ..study.sorts import Sort
from ..write.desk import Desk, block, fitted
from .hoisting import can_hoist, label_of

# These change where and when gradients are computed, and not their values.
_SCHEDULING = ("gate_gradients", "aggregation_method", "colocate_gradients_with_ops")
_PARAMETERS = {
    "minimize": ("loss", "global_step", "var_list", *_SCHEDULING, "name"),
    "compute_gradients": ("loss", "var_list", *_SCHEDULING),
}


def part_updates(desk: Desk, builders: Builders) -> None:
    """Each optimizer in a `control_dependencies` block gets such a block, since it runs alone."""
    code = builders.program
    for call in code.calls_of(Role.AFTER):
        match call.statement:
            case ast.With([ast.withitem(_, None)], body) as whole if len(call.arguments) == 1:
                ends = [i for i, s in enumerate(body, 1) if Role.APPLY in code.roles_in(call.at(s))]
                if len(ends) > 1 and ends[-1] == len(body) and call.parent in whole.items:
                    _part(desk, call, [body[start:end] for start, end in pairwise([0, *ends])])


def _part(desk: Desk, call: Place, parts: list[list[ast.stmt]]) -> None:
    editor, (given,) = desk.editor(call), call.arguments
    preview = editor.preview()
    name, lines = preview.expression(given.node), []
    if not is_mention(given):
        name, value = desk.local_name(call, "update_ops", "earlier_ops"), name
        lines = fitted(f"{name} = {value}", call)
    header = f"with {preview.expression(vars(call.node)['func'])}({name}):"
    for part in parts:
        lines += block(header, list(map(preview.statement, part)), call)
    editor.statements.replace(call.statement, *lines)


def spell_out_gradients(desk: Desk, builders: Builders) -> None:
    seen = set()
    for call in builders.program.calls_of(Role.APPLY, Role.GRADIENTS):
        assert isinstance(call.node, ast.Call)
        parameters = _PARAMETERS.get(call.called_method, ())
        bound = bind(call.node, parameters) if not is_spread(call.node) else None
        is_first = call.statement not in seen and is_unconditional(call)
        if bound and "loss" in bound and is_first and can_hoist(builders, call, []):
            seen.add(call.statement)
            given = {k: call.at(v) for k, v in values_of(bound).items() if not is_constant(v, None)}
            _Lowering(desk, builders, call, given).write()


class _Lowering:
    def __init__(
        self, desk: Desk, builders: Builders, call: Place, given: dict[str, Place]
    ) -> None:
        self._desk, self._builders, self._call, self._given = desk, builders, call, given
        self._editor = desk.editor(call)
        self._code = self._editor.preview().expression
        targets = getattr(call.statement, "targets", [call.node])
        self._owner = label_of(call.at(targets[0]), "train").split("_")[0]

    def write(self) -> None:
        call, given = self._call, self._given
        optimizer = self._named(call.receiver, "optimizer")
        loss, variables = self._named(given["loss"], "loss"), self._variables()
        gradients = self._define(
            "gradients", f"{self._desk.tf(call)}.gradients({loss}, {variables})"
        )
        pairs = f"zip({gradients}, {variables})"
        if call.called_method == "compute_gradients":
            self._editor.replace(call.node, f"list({pairs})")
            return
        rest = [
            f"{key}={self._code(given[key].node)}"
            for key in ("global_step", "name")
            if key in given
        ]
        arguments = ", ".join([pairs, *rest])
        self._editor.replace_wrapping(call.node, f"{optimizer}.apply_gradients({arguments})")

    def _variables(self) -> str:
        listed, sorts = self._given.get("var_list"), self._builders.sorts
        if listed is None:
            code = f"{self._desk.v1(self._call)}.trainable_variables()"
            return self._define("variables", code, self._outside())
        if sorts.of(listed) == {Sort.VARIABLE} and sorts.is_flat_list(listed):
            return self._named(listed, "variables")
        tf, code = self._desk.tf(self._call), self._code(listed.node)
        if any(is_constant(o.node, None) for o in self._builders.program.values.origins(listed)):
            code = (
                f"{self._desk.v1(self._call)}.trainable_variables() if {code} is None else {code}"
            )
        return self._define("variables", f"{tf}.nest.flatten({code})")

    def _named(self, value: Place, wish: str) -> str:
        code = self._code(value.node)
        if is_mention(value):
            return code
        if wish != "optimizer":
            return self._define(wish, code)
        kind = value.called_api.rpartition(".")[2].removesuffix("Optimizer").lower()
        is_taken = self._owner.lower().startswith("opt") and kind
        return self._define(f"{kind}_{wish}" if is_taken else wish, code, self._outside())

    def _outside(self) -> ast.stmt:
        """What is made once goes above a `control_dependencies` block that this one opens."""
        call, outer = self._call, self._call.module.tree.parents[self._call.statement]
        if isinstance(outer, ast.With) and outer.body[0] is call.statement:
            roles = {
                self._builders.program.role(call.at(item.context_expr)) for item in outer.items
            }
            if roles == {Role.AFTER} and not self._builders.program.roles_in(call) & _MAKING:
                return outer
        return call.statement

    def _define(self, wish: str, code: str, above: ast.stmt | None = None) -> str:
        statement = above or self._call.statement
        name = self._desk.local_name(self._call, wish, f"{self._owner}_{wish}")
        self._editor.statements.before(
            statement, *fitted(f"{name} = {code}", self._call.at(statement))
        )
        return name


_MAKING = {Role.VARIABLE, Role.LAYER, Role.NORM}
