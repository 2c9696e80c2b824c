"""Makes all the edits of a plan, and reports them."""

import ast

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.restating import set_apart

from ..plan.whole import NativePlan
from ..study.code import call_node
from ..study.roles import Role
from .calls import RunWriter
from .desk import Desk
from .erasure import Eraser
from .functions import Functions
from .respelling import respell
from .routes import Router
from .signatures import SignatureEdits

_CONVERTED = "The Session is gone: each run now calls a `tf.function`, or reads its variables."
_NO_GRAPH = (
    "No graph is written any more: none for TensorBoard, and no `.meta` beside a checkpoint."
)
_NO_CONFIG = (
    "The Session's settings for devices, memory and threads no longer apply.",
    "Set them with `tf.config` at the start. `TF_FORCE_GPU_ALLOW_GROWTH=true` does `allow_growth`.",
)
_REDRAWN = "The seed still makes runs repeatable, but they draw other numbers than on a Session."


def write(draft: Project, plan: NativePlan, redrawn: list[Place]) -> None:
    builders, code = plan.pieces.builders, plan.pieces.builders.program
    desk = Desk(draft, code)
    signatures = SignatureEdits(desk, builders)
    router = Router(desk, builders, signatures)
    functions = Functions(desk, plan, router)
    respell(desk, plan)
    Eraser(desk, plan, signatures).erase()
    functions.write()
    RunWriter(desk, plan, router, functions).write()
    functions.finish()
    signatures.finish()
    for call in code.openings or code.saves:
        desk.editor(call).report(call.node, Status.CONVERTED, _CONVERTED)
    for call in code.openings:
        if argument_at(call_node(call), 2, "config"):
            desk.editor(call).report(call.node, Status.CHANGED, *_NO_CONFIG)
    writers = (call for call in code.calls_of(Role.WRITER) if len(call.arguments) > 1)
    for call in [*code.saves, *writers][:1]:
        desk.editor(call).report(call.node, Status.CHANGED, _NO_GRAPH)
    for call in redrawn:
        desk.editor(call).report(call.node, Status.CHANGED, _REDRAWN)
    desk.commit()
    names = {cargo.variable for cargo in functions.cargo.values()}
    for path in {cargo.statement.module.path for cargo in functions.cargo.values()}:
        editor = draft.editor(path)
        defined = editor.module.tree.nodes(ast.FunctionDef)
        set_apart(editor, [function for function in defined if function.name in names])
        draft.commit(editor)
