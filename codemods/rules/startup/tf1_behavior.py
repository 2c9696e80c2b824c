"""Switches TF1 behaviour on in each program that builds a graph."""

from tfmigrate.codemods.rules.names.programs import FileFacts, survey
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

from . import starts as startup


def _switch(editor: Editor, facts: FileFacts) -> None:
    module = editor.module
    if facts.switch and not startup.is_switched(module, facts):
        for start in startup.starts(module, facts):
            imports, v1 = startup.v1_at(editor, start)
            start.add(editor, [*imports, "", f"{v1}.disable_v2_behavior()"])


RULE = FileRule(
    name="tf1-behavior",
    phase=Phase.NAMES,
    ends_phase=True,
    summary="Switch TF1 behaviour on before a program builds its graph.",
    explanation=(
        "Each script that loads graph code calls `disable_v2_behavior()` after its imports, or "
        "ahead of an import that already builds something. A library with no script in the tree "
        "calls it itself. Eager programs, and programs that use no graph API, get no switch."
    ),
    before="""\
import tensorflow as tf

x = tf.placeholder(tf.float32)
""",
    after="""\
import tensorflow as tf

tf.compat.v1.disable_v2_behavior()

x = tf.placeholder(tf.float32)
""",
    run=_switch,
    survey=survey,
)
