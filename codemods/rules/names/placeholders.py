"""Takes an earlier run's placeholders out again, where the name has found a successor since."""

import ast

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.tree import dotted

from .missing import REMOVED


def _survey(project: Project) -> dict[str, None]:
    return {path: None for path, o in project.outlines.items() if f"{REMOVED}.name" in o.uses}


def _members_used(module: Module, call: ast.Call) -> list[str]:
    """What the file takes from the variable that holds this placeholder, as `.member`."""
    match module.tree.parents[call]:
        case ast.Assign([ast.Name(variable)]):
            names = filter(None, map(dotted, module.tree.nodes(ast.Attribute)))
            return [n.removeprefix(variable) for n in names if n.startswith(f"{variable}.")]
    return []


def _restore(editor: Editor, _: object) -> None:
    module, is_needed = editor.module, False
    for node in (node for node, name in module.references if name.startswith(REMOVED)):
        match call := module.tree.call_of(node):
            case ast.Call(args=[ast.Constant(str(name))]) if name.startswith("tf.") and any(
                not catalog.lookup(f"{catalog.TF}{name[2:]}{member}").is_gone
                for member in ("", *_members_used(module, call))
            ):
                editor.replace(call, editor.imports.tf(call) + name[2:])
                editor.report(call, Status.CONVERTED, f"{name} now has a successor.")
            case _:
                is_needed = True
    for alias in () if is_needed else module.tree.nodes(ast.alias):
        if module.import_target(alias) == REMOVED:
            editor.imports.replace(alias)


RULE = FileRule(
    name="placeholders",
    phase=Phase.OLD_NAMES,
    summary="Put a name back in place of its placeholder, once it has a successor.",
    explanation=(
        "An earlier release may have left `removed.name(...)` for a name that this one can "
        "migrate. The old name returns, and the renaming rules take it from there."
    ),
    before="""\
import tensorflow as tf
from tfmigrate_compat import removed

tf.compat.v1.disable_v2_behavior()


class Model(removed.name("tf.compat.v1.estimator.Estimator")):
    pass
""",
    after="""\
import tensorflow as tf

tf.compat.v1.disable_v2_behavior()


class Model(tf.compat.v1.estimator.Estimator):
    pass
""",
    run=_restore,
    survey=_survey,
)
