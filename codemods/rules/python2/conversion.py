"""Converts one file of a Python 2 program, once its syntax is that of Python 3."""

from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.editor import Editor

from . import RULE_NAME, division, hash_order, library, lists, relative_imports, statements
from .evidence import CONVERTED_NOTEBOOK, SHEBANG
from .programs import Verdict


def convert(editor: Editor, plan: Verdict) -> None:
    module = editor.module
    imports = relative_imports.make_explicit(editor, plan.siblings) if plan.siblings else set()
    library.convert(editor, plan, imports)
    lists.convert(editor, plan)
    floored = division.convert(editor, plan)
    statements.convert(editor)
    if not plan.doubt:
        hash_order.report(editor)
    if floored and not plan.doubt:
        line = min(map(module.line, floored))
        message = f"`/` still floors integers: {plan.reason} shows a Python 2 program."
        status = Status.CONVERTED if plan.is_certain else Status.CHANGED
        fix = f"If you ran it on Python 3, undo and rewrite with `--ignore {RULE_NAME}`."
        editor.findings.append(Finding(module.path, line, RULE_NAME, status, message, fix))
    for path in plan.unconverted:
        message = f"{path} belongs to this Python 2 program, but is not being rewritten."
        fix = "Rewrite both in one run: a later run cannot tell that it was Python 2."
        editor.findings.append(Finding(module.path, 1, RULE_NAME, Status.LEFT, message, fix))
    _declare_python3(editor)


def _declare_python3(editor: Editor) -> None:
    """So that a second run takes the file for what it now is."""
    module = editor.module
    shebang = SHEBANG.match(module.text)
    if not shebang or not shebang["version"].startswith("2"):
        return
    if not module.path.endswith(".ipynb"):
        editor.replace(shebang.span("version"), "3")
    elif module.tree.root.body and CONVERTED_NOTEBOOK not in module.text:
        first = module.tree.root.body[0]
        start = layout.line_span(module, first)[0]
        editor.replace((start, start), f"{CONVERTED_NOTEBOOK}\n")
        message = "The notebook's metadata still names a Python 2 kernel."
        fix = "Choose a Python 3 kernel."
        editor.findings.append(Finding(module.path, 1, RULE_NAME, Status.CHANGED, message, fix))
