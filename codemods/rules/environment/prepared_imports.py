"""Lets libraries be imported whose last suitable release uses what is gone."""

import ast

from tfmigrate.codemods.analysis.apis.shim_manifest import SHIM
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.formats.environment.imports import OutsideImports
from tfmigrate.codemods.formats.environment.needs import HUB_FOR_TF1, keeps_networkx_1
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

_HUB = "tensorflow_hub"
# The module of the shim that each needs to be imported first.
_PREPARATIONS = {
    "deepdish": f"{SHIM}.libraries.numpy_aliases",
    "imgaug": f"{SHIM}.libraries.numpy_aliases",
    "networkx": f"{SHIM}.libraries.networkx_1",
    _HUB: f"{SHIM}.estimator_repairs",
}


def _survey(project: Project) -> dict[str, set[str]]:
    if not (paths := project.files_naming(lambda name: name.partition(".")[0] in _PREPARATIONS)):
        return {}
    libraries = set(_PREPARATIONS)
    if not project.files_naming(lambda name: name.startswith(HUB_FOR_TF1)):
        libraries.remove(_HUB)  # The tree gets the current release.
    if not keeps_networkx_1(project):
        libraries.remove("networkx")
    found: dict[str, set[str]] = {}
    for module, path, _ in OutsideImports(project).among(paths):
        if module in libraries and _PREPARATIONS[module] not in project.outlines[path].imports:
            found.setdefault(path, set()).add(module)
    return found


def _prepare(editor: Editor, libraries: set[str]) -> None:
    module, prepared = editor.module, set[tuple[str, ast.AST]]()
    for alias in sorted(module.tree.nodes(ast.alias), key=lambda alias: alias.lineno):
        library = module.import_target(alias).partition(".")[0]
        statement = module.tree.statement(alias)
        place = _PREPARATIONS.get(library, ""), module.tree.parents[statement]
        if library in libraries and prepared.isdisjoint([place, (place[0], module.tree.root)]):
            prepared.add(place)
            package, _, name = place[0].rpartition(".")
            editor.statements.before(statement, f"from {package} import {name}  # noqa: F401")
            editor.report(statement, Status.CONVERTED, f"The shim now lets {library} be imported.")


RULE = FileRule(
    name="library-imports",
    phase=Phase.OLD_NAMES,
    summary="Let imgaug, deepdish, networkx 1 and the TF1 API of TensorFlow Hub be imported.",
    explanation=(
        "The last releases of imgaug and deepdish use names that NumPy removed, and the last one "
        "with `hub.Module` imports Estimator. A pinned networkx 1 uses names that Python removed. "
        "A module of the shim that provides these is imported just before them."
    ),
    before="import imgaug\n",
    after=f"from {SHIM}.libraries import numpy_aliases  # noqa: F401\nimport imgaug\n",
    run=_prepare,
    survey=_survey,
)
