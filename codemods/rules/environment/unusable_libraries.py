"""Names the libraries that a TensorFlow program imports and cannot have any more."""

import ast

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.formats.environment.needs import TreeNeeds
from tfmigrate.codemods.formats.environment.unusable import UNUSABLE, UNUSABLE_ON_TENSORFLOW
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

_TENSORPACK_FIX = (
    "Copy the release that you used into the project with `pip install --no-deps --target .`, and "
    "rewrite again; or move to the names of tensorpack 0.11, which runs."
)
# What libraries that still run have lost, with the advice.
_LOST = {
    "tensorflow_probability.edward2": "Use `tfp.distributions.JointDistributionCoroutine`.",
    "tensorpack.InputDesc": _TENSORPACK_FIX,
    "tensorpack.InputVar": _TENSORPACK_FIX,
    "tensorpack.tfutils.symbolic_functions": _TENSORPACK_FIX,
}
_OLD_TENSORPACK_METHODS = {"_build_graph", "_get_inputs", "_get_input_vars"}
_WATCHED = {*UNUSABLE, *(name.partition(".")[0] for name in _LOST)}


def _survey(project: Project) -> dict[str, set[str]]:
    """For each file, the watched libraries that it cannot do without."""
    if not (paths := project.files_naming(lambda name: name.partition(".")[0] in _WATCHED)):
        return {}
    needs = TreeNeeds(project, {})
    found: dict[str, set[str]] = {}
    for each in needs.imports.among(needs.with_tensorflow.intersection(paths)):
        # With a fallback, a model would run on other layers than it did.
        is_model = each.module in UNUSABLE_ON_TENSORFLOW and any(
            name.startswith(f"{each.module}.") for name in project.outlines[each.path].uses
        )
        if each.module in _WATCHED and (is_model or not each.site.is_optional):
            found.setdefault(each.path, set()).add(each.module)
    return found


def _report(editor: Editor, libraries: set[str]) -> None:
    module = editor.module
    imports = [(alias, module.import_target(alias)) for alias in module.tree.nodes(ast.alias)]
    faults: dict[tuple[str, str], list[ast.AST]] = {}
    for node, name in (*imports, *module.references):
        top = name.partition(".")[0]
        lost = next((lost for lost in _LOST if f"{name}.".startswith(f"{lost}.")), None)
        if top in libraries and top in UNUSABLE:
            _, why, fix = UNUSABLE[top]
            faults.setdefault((f"{top} {why}.", fix), []).append(node)
        elif top in libraries and lost:
            faults.setdefault((f"`{lost}` no longer exists.", _LOST[lost]), []).append(node)
    for method in module.tree.nodes(ast.FunctionDef) if "tensorpack" in libraries else ():
        if method.name in _OLD_TENSORPACK_METHODS:
            message = f"Current tensorpack never calls `{method.name}`."
            faults.setdefault((message, _TENSORPACK_FIX), []).append(method)
    for (message, fix), nodes in faults.items():
        editor.report(min(nodes, key=module.line), Status.LEFT, message, fix)


_EXAMPLE = "import tensorflow as tf\nimport tflearn  # Reported.\n"
RULE = FileRule(
    name="unusable-libraries",
    phase=Phase.OLD_NAMES,
    summary="Report libraries that cannot run beside current TensorFlow.",
    explanation=(
        "tflearn, TensorLayer 1, Sonnet 1 and others are TensorFlow 1 code themselves. Theano, "
        "MXNet, Chainer and Caffe cannot be had for current Python. A TensorFlow program that "
        "needs one is work left, unless the tree holds the library's source."
    ),
    before=_EXAMPLE,
    after=_EXAMPLE,
    run=_report,
    survey=_survey,
    is_for_old_code=True,
)
