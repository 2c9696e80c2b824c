"""Drops the arguments that Python ignored, and now refuses."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.arguments import argument_at, text_of
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.builtin_names import builtin_called
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

_OPENS = ("codecs.open", "io.open")
_LOADS = ("json.load", "json.loads")


def _refused(module: Module) -> Iterator[tuple[ast.Call, ast.expr | ast.keyword]]:
    opening = [
        call for call in module.tree.nodes(ast.Call) if getattr(call.func, "id", "") == "open"
    ]
    opening = [call for call in opening if builtin_called(module, call)]
    for node, name in module.references:
        if name in _OPENS and (call := module.tree.call_of(node)):
            opening.append(call)
        elif name in _LOADS and (call := module.tree.call_of(node)):
            yield from ((call, keyword) for keyword in call.keywords if keyword.arg == "encoding")
    for call in opening:
        if (mode := argument_at(call, 1, "mode")) and "U" in text_of(mode):
            yield call, mode


def _scan(module: Module) -> bool:
    return any(_refused(module))


def _run(editor: Editor, _: None) -> None:
    for call, argument in list(_refused(editor.module)):
        if isinstance(argument, ast.keyword):
            editor.arguments(call).remove(argument)
            editor.report(call, Status.CONVERTED, "Dropped `encoding`, which `json` ignored.")
        else:
            mode = "r" + text_of(argument).replace("U", "").replace("r", "")
            editor.replace(argument, editor.string(mode, argument))
            editor.report(call, Status.CONVERTED, "Dropped the mode `U`, which is the default.")


RULE = FileRule(
    name="python-arguments",
    is_for_old_code=True,
    phase=Phase.OLD_NAMES,
    summary="Drop the mode `U` of `open`, and the `encoding` of `json.load`.",
    explanation="Python 3 ignored both, and now refuses them.",
    before='import json\n\nwords = json.load(open(path, "rU"), encoding="utf-8")\n',
    after='import json\n\nwords = json.load(open(path, "r"))\n',
    run=_run,
    scan=_scan,
    survey=lambda project: {path: None for path, found in project.scanned(_scan).items() if found},
)
