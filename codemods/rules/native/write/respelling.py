"""The calls that stay where they are, in another form."""

import ast

from tfmigrate.codemods.analysis.arguments import argument_at, is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax.editor import Editor

from ..plan.whole import NativePlan
from ..study.iterators import dataset_of
from ..study.members import names_of_variables
from ..study.obstacles import Why, require
from ..study.pieces import shape_and_type
from ..study.roles import UPDATES, Role
from .desk import Desk


def respell(desk: Desk, plan: NativePlan) -> None:
    builders, code = plan.pieces.builders, plan.pieces.builders.program

    def editor(place: Place) -> Editor:
        piece = plan.pieces.around(place)
        return desk.copy(place) if piece and not piece.source else desk.editor(place)

    for call in code.calls_of(Role.INPUT, Role.DEFAULT):
        _input(desk, call, code.role(call) is Role.DEFAULT)
    for call in code.calls_of(Role.ITERATOR):
        editor(call).rewrite(call.node, "iter({})", dataset_of(call).node)
    for call in code.calls_of(Role.NEXT):
        editor(call).rewrite(call.node, "{}.element_spec", call.receiver.node)
    for call in code.calls_of(Role.SAVER):
        _saver(desk, call)
    for call in code.calls_of(Role.WRITER):
        editor(call).replace(vars(call.node)["func"], f"{desk.support(call)}.summary_writer")
    for call in code.calls_of(Role.COLLECTION):
        if UPDATES in code.keys(call):
            scope = [given.node for given in call.arguments[1:]]
            updating = f"{desk.support(call)}.update_moving_averages({'{}' * len(scope)})"
            editor(call).rewrite(call.node, updating, *scope)
    for value in plan.starts.deferred:
        editor(value).rewrite(value.node, "lambda: {}", value.node)
    for name in names_of_variables(builders):
        edited, variable = editor(name), vars(name.node)["value"].value
        edited.rewrite(name.node, f"{{}}.name.split({edited.string(':', name.node)})[0]", variable)


def _input(desk: Desk, call: Place, has_default: bool) -> None:
    editor, tf, (shape, kind) = desk.editor(call), desk.tf(call), shape_and_type(call)
    require(kind, Why.INPUT, call)
    assert kind
    if has_default:  # Its spec is taken from the constant, so the two must agree.
        is_scalar = isinstance(shape, ast.Tuple | ast.List) and not shape.elts
        is_open = is_constant(shape, None) and isinstance(kind, ast.Constant)
        require(is_scalar or is_open, Why.ARGUMENT, call, "shape")
        editor.rewrite(call.node, f"{tf}.convert_to_tensor({{}})", kind)
    else:
        spec = "SparseTensorSpec" if "sparse" in call.called_api else "TensorSpec"
        editor.rewrite(call.node, f"{tf}.{spec}({{}}, {{}})", shape or "None", kind)


def _saver(desk: Desk, call: Place) -> None:
    """Outside a graph, a Saver must be told its variables."""
    assert isinstance(call.node, ast.Call)
    given, every = argument_at(call.node, 0, "var_list"), f"{desk.v1(call)}.global_variables()"
    if given is None:
        desk.editor(call).arguments(call.node).add(every, first=True)
    elif is_constant(given, None):
        desk.editor(call).replace(given, every)
