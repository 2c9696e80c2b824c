"""Removes the local initializer from programs in which only the queues needed it."""

import ast
import re

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import Phase, ProjectRule
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name

from .queue_runners import has_only_datasets

_LOCAL = {"tf.local_variables_initializer", "tf.initialize_local_variables"}
_GLOBAL = {"tf.global_variables_initializer", "tf.initialize_all_variables"}
# These can make a local variable, or show the number or the names of a graph's ops.
_NEEDS_IT = re.compile(
    r"(?i)local|metric|contrib|keras|estimator|distribute|tpu|tf\.python|slim\.eval"
    r"|epochs|_once|replicas|seed|graph_?def|_graph$|graph_util|saved_model|compat\.inputs"
)
_STALE_COMMENT = re.compile(r"(?i)local|epoch|queue")


def _remove_initializers(project: Project) -> None:
    converted = {report.path for report in project.pipelines}
    for path, outline in list(project.outlines.items()):
        # A library's caller may have local variables of its own.
        if outline.uses.isdisjoint(_LOCAL) or path in project.read_only or not outline.runs_code:
            continue
        related = project.graph.programs_with([path])
        if converted & related and _has_no_local_variable(project, related):
            project.bound_together.append(frozenset({path, *(converted & related)}))
            editor = project.editor(path)
            for node, qualified in editor.module.references:
                call = editor.module.tree.call_of(node)
                if call and api_name(qualified) in _LOCAL and _drop(editor, call):
                    editor.report(call, Status.CONVERTED, "no local variable is left to initialize")
            project.commit(editor)


def _has_no_local_variable(project: Project, files: frozenset[str]) -> bool:
    outlines = [project.outlines[file] for file in files]
    names = (name for outline in outlines for name in outline.uses - _LOCAL)
    return (
        has_only_datasets(project, files)
        and not any(_NEEDS_IT.search(n) for n in names if n.startswith(("tf", "slim", "keras")))
        and not any("local_variables" in o.strings for o in outlines)
    )


def _drop(editor: Editor, call: ast.Call) -> bool:
    """Returns whether the initializer is run in a way that can do without it."""
    module = editor.module
    parent, statement = module.tree.parents[call], module.tree.statement(call)
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(holder, "run"), given, [])):
            if holder is call or given == [call]:
                editor.statements.remove(statement, _STALE_COMMENT)
                return True
            is_pair = given == [parent] and isinstance(parent, ast.List | ast.Tuple)
        case _:
            is_pair = False
    is_group = isinstance(parent, ast.Call) and module.api(parent.func) == "tf.group"
    items = getattr(parent, "elts", None) or getattr(parent, "args", [])
    match [item for item in items if item is not call]:
        case [ast.Call(callee) as other] if module.api(callee) in _GLOBAL:
            if is_pair or (is_group and not vars(parent)["keywords"]):
                editor.rewrite(parent, "{}", other)
                return True
    return False


RULE = ProjectRule(
    name="local-initializer",
    phase=Phase.RUNNERS,
    triggers=_LOCAL,
    run=_remove_initializers,
    summary="Remove the local initializer that only the queues needed.",
    explanation="""\
A queue counted its epochs in a local variable, and a dataset has none. The initializer stays in a
program that may have another, such as a metric's, and in one that seeds or exports its graph.""",
    before="""\
import tensorflow as tf

number = tf.train.range_input_producer(3, num_epochs=2, shuffle=False).dequeue()
with tf.Session() as sess:
    sess.run(tf.local_variables_initializer())
    print(sess.run(number))
""",
    after="""\
import tensorflow as tf

dataset = tf.data.Dataset.from_tensor_slices(tf.range(3)).repeat(2)
number = tf.compat.v1.data.make_one_shot_iterator(dataset).get_next()
with tf.Session() as sess:
    print(sess.run(number))
""",
    example_rules=("queues",),
)
