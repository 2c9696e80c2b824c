"""Takes out the tracing of runs, whose result only went to TensorBoard."""

import ast

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import Status

from ..study.code import ProgramCode, call_node, is_mention
from ..study.obstacles import Why, require
from ..study.roles import Role
from ..write.desk import Desk

_MAKERS = {"tf.RunOptions": "options", "tf.RunMetadata": "run_metadata"}
_ONLY_REPORT = {"trace_level", "report_tensor_allocations_upon_oom"}
_DROPPED = "Runs are no longer traced.", "Profile with `tf.profiler.experimental`."


def drop_run_tracing(desk: Desk, code: ProgramCode) -> None:
    makers = [call for call in code.calls_of(Role.OUTDATED) if call.called_api in _MAKERS]
    for maker in makers:
        node = call_node(maker)
        is_plain = not node.args and {keyword.arg for keyword in node.keywords} <= _ONLY_REPORT
        require(is_plain, Why.NO_FORM, maker, maker.called_api)
        mentions = (p for p in code.places if is_mention(p) and maker in code.values.origins(p))
        for use in (maker, *mentions):
            require(_drop(desk, code, use, maker), Why.NO_FORM, use, maker.called_api)
    for maker in makers[:1]:
        desk.editor(maker).report(maker.node, Status.CHANGED, *_DROPPED)


def _drop(desk: Desk, code: ProgramCode, use: Place, maker: Place) -> bool:
    editor, parent = desk.editor(use), use.parent
    holder = use.at(parent) if isinstance(parent, ast.keyword) else use
    call = use.at(holder.parent or use.node)
    if use == maker and isinstance(parent, ast.Assign):
        editor.statements.remove(parent)
    elif code.values.origins(use) != [maker]:
        return False
    elif call.called_method == "add_run_metadata" and call.parent is call.statement:
        editor.statements.remove(call.statement)
    elif isinstance(parent, ast.keyword) and parent.arg == _MAKERS[maker.called_api]:
        editor.arguments(call_node(call)).remove(parent)
        return call.called_method == "run"
    else:
        return False
    return True
