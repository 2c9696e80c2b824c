"""Writes the start-up call for the libraries, into old code that runs ahead of TensorFlow's."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis import shim_manifest
from tfmigrate.codemods.analysis.programs.starts import StartUp, programs_of
from tfmigrate.codemods.analysis.programs.usage import LIBRARY_START_UP, callees
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.import_items import ImportStatement
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function
from tfmigrate.codemods.syntax.start_up import call_after
from tfmigrate.codemods.syntax.tree import position

from .starts import Reach, reaches, starts

_NAME = "library-behavior"
_HOME, _, _FUNCTION = LIBRARY_START_UP.rpartition(".")
_BUILD_TOOLS = re.compile(r"(setuptools|distutils\.core|Cython\.\w+|numpy\.distutils)\b")
_SETTINGS = (
    *("matplotlib.use", "matplotlib.pyplot.switch_backend"),
    *("numpy.random.seed", "numpy.set_printoptions", "numpy.seterr"),
)


class _Plan(NamedTuple):
    callees: frozenset[str]  # Its own and imported code that uses the libraries, as `callees` says.
    reach: Reach | None  # If the file gets TensorFlow's start-up call.


@cache
def _libraries() -> set[str]:
    topics = (e for file, e in shim_manifest.entries().items() if file.startswith("libraries/"))
    return {stem.partition(".")[0] for entry in topics for stem in entry.get("used_by", ())}


def _survey(project: Project) -> dict[str, _Plan]:
    graph, outlines, libraries = project.graph, project.outlines, _libraries()
    using = graph.loading(project.files_naming(lambda name: name.partition(".")[0] in libraries))
    if not using:
        return {}
    programs = programs_of(project)
    modern = graph.loaded_by(*programs.of_dialect(outlines, Dialect.TF2))
    paths = (using & programs.versions.with_old_libraries(_NAME)) - modern
    paths -= set(
        project.files_naming(_BUILD_TOOLS.match)
    )  # These run before anything is installed.
    forms = programs.start_ups
    started = frozenset(
        p for p in paths if forms.get(p, StartUp.AS_SCRIPT) is not StartUp.AS_SCRIPT
    )
    reached = reaches(project, started)
    return {
        path: _Plan(
            frozenset(name for name in outline.uses if programs.lies_in(using, path, name)) | {""},
            reached.get(path),
        )
        for path in paths
        if LIBRARY_START_UP not in (outline := outlines[path]).uses
        and (outline.runs_code or outline.usage.called_on_import)
    }


def _uses_libraries(module: Module, plan: _Plan, statement: ast.stmt) -> bool:
    """Whether running the statement can depend on them. An array of constants does not."""
    if not plan.callees.isdisjoint(callees(module, statement)):
        return True
    libraries = _libraries()
    for node in _run_at_once(statement):
        match node:
            case ast.Call(callee, given) if not (name := module.library_name(callee)).startswith(
                _SETTINGS
            ):
                is_constant = name.startswith("numpy.") and all(map(_is_literal, given))
                is_constant &= isinstance(statement, ast.Assign)
                if name.partition(".")[0] in libraries and not is_constant:
                    return True
            case ast.Subscript(whole) if module.api(whole).partition(".")[0] in libraries:
                return True
    return False


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    pending = [node]
    for node in pending:
        if not isinstance(node, Function | ast.Lambda):
            yield node
            pending += ast.iter_child_nodes(node)


def _is_literal(node: ast.expr) -> bool:
    """A number, or a regular list of them."""
    if not isinstance(node, ast.List | ast.Tuple):
        return isinstance(getattr(node, "operand", node), ast.Constant)
    lengths = {len(getattr(item, "elts", ())) for item in node.elts}
    return len(lengths) < 2 and all(map(_is_literal, node.elts))


def _add_call(editor: Editor, plan: _Plan) -> None:
    module = editor.module
    body = module.tree.root.body
    user = next((statement for statement in body if _uses_libraries(module, plan, statement)), None)
    if user is None:
        return
    found = starts(editor, plan.reach) if plan.reach else []
    if any(s.first in body and position(s.last or s.first) < position(user) for s in found):
        return
    imports = [each for each in body[: body.index(user)] if isinstance(each, ImportStatement)]
    if imports:
        call_after(editor, imports[-1], LIBRARY_START_UP)
    else:
        editor.statements.before(user, f"from {_HOME} import {_FUNCTION}", "", f"{_FUNCTION}()", "")
    editor.report(user, Status.CONVERTED, "Added the call that restores the libraries' behaviour.")


RULE = FileRule(
    name=_NAME,
    phase=Phase.NAMES,
    ends_phase=True,
    summary="Restore the old behaviour of NumPy and other libraries before a file uses them.",
    explanation=(
        "`restore_tf1_behavior()` also restores what NumPy, SciPy, h5py, pandas, networkx and "
        "matplotlib did in 2019. A file of a TF1 project that uses these without that call, or "
        "ahead of it, calls `restore_library_behavior()`, which loads no TensorFlow. Definitions "
        "and constants need no call, and no file that a TF2 program imports gets one."
    ),
    before="""\
import numpy as np

sentences = np.array([line.split() for line in open("train.txt")])

import tensorflow as tf

words = tf.placeholder(tf.string)
""",
    after="""\
import numpy as np
from tfmigrate_compat.libraries import restore_library_behavior

restore_library_behavior()

sentences = np.array([line.split() for line in open("train.txt")])

import tensorflow as tf

words = tf.placeholder(tf.string)
""",
    run=_add_call,
    survey=_survey,
)
