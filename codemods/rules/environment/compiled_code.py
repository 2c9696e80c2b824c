"""Names the custom ops and extension modules that must be built again."""

import ast
import re
from collections import defaultdict
from posixpath import basename, dirname

from tfmigrate.codemods.analysis.arguments import argument_at, text_of
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.formats.environment.distributions import DISTRIBUTIONS
from tfmigrate.codemods.formats.environment.imports import import_sites, module_of
from tfmigrate.codemods.formats.environment.standard_library import STANDARD_MODULES
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module, api_name

_LOADS_OPS = re.compile(r"tf\.(?:\w+\.)*load_(?:op_library|library|file_system_library)")
_FOR_CURRENT_PYTHON = re.compile(r"\.(?:cpython-|cp)3(?:1[1-9]|[2-9]\d)\b|\.abi3\.")
_DONE = "Then pass `--ignore compiled-code`."
_OP_MESSAGE = (
    "This loads compiled ops, which work only with the TensorFlow that they were built for."
)
_OP_FIX = (
    "Build them again with `g++ -shared -fPIC op.cc -o op.so` and the flags that "
    "`tf.sysconfig.get_compile_flags()` and `get_link_flags()` give, without an old `-std` or "
    f"`-D_GLIBCXX_USE_CXX11_ABI`. Write `absl::OkStatus()` for `Status::OK()`. {_DONE}"
)
_CYTHON_FIX = (
    "Delete its generated C files and old binaries, and build it as before in the new environment. "
    "In `.pyx` files, write `np.intp_t` for `np.int_t`, `np.intp` for `np.int`, and `float` "
    "for `np.float`."
)
_EXTENSION_FIX = (
    "Delete the old binary, and build it as before in the new environment. A copy of pybind11 in "
    f"the project must be 2.12 or later. {_DONE}"
)


def _extensions_declared(module: Module) -> set[str]:
    """A scan: the last names of the modules that a setup script builds."""
    calls = (
        module.tree.call_of(node)
        for node, name in module.references
        if name.endswith(".Extension") and name.startswith(("setuptools", "distutils", "Cython"))
    )
    names = (text_of(argument_at(call, 0, "name")) for call in calls if call)
    return {name.rpartition(".")[2] for name in names if name}


class _Extensions:
    def __init__(self, project: Project) -> None:
        self._project, self._sites = project, project.scanned(import_sites)
        self._files: dict[str, list[str]] = defaultdict(list)  # By the name of their module.
        for path in sorted(project.background.compiled_files):
            self._files[basename(path).partition(".")[0]].append(path)
        self._declared = set[str]().union(*project.scanned(_extensions_declared).values())
        self._has_cython = any(path.endswith(".pyx") for path in project.background.compiled_files)

    def imported_by(self, path: str) -> dict[str, str]:
        """The advice for each import of the file that leads to one."""
        outline = self._project.outlines[path]
        if not (self._files or self._declared) or "pyximport" in outline.imports:
            return {}
        sites = self._sites[path]
        found = {target: self._advice(path, target) for target in outline.imports}
        return {
            target: advice
            for target, advice in found.items()
            if advice and not sites.get(target.partition(".")[0], (False,))[0]
        }

    def _advice(self, path: str, target: str) -> str:
        project, parts = self._project, target.lstrip(".").split(".")
        if place := project.graph.locate(path, target):
            file, rest = place
            outline = project.outlines[file]
            is_member = (
                bool(rest) and rest[0] in {*outline.definitions, *outline.aliases} and file != path
            )
            if basename(file) != "__init__.py" or (is_member and len(rest) == 1):
                return ""
            parts, folder = rest[:1], dirname(file)
        elif module_of(target) in DISTRIBUTIONS or parts[0] in STANDARD_MODULES:
            return ""
        else:
            folder = ""
        for name in parts:
            files = [file for file in self._files.get(name, ()) if file.startswith(folder)]
            if any(map(_FOR_CURRENT_PYTHON.search, files)):
                return ""
            if files or name in self._declared:
                is_cython = any(f.endswith(".pyx") for f in files) if files else self._has_cython
                return _CYTHON_FIX if is_cython else _EXTENSION_FIX
        return ""


def _survey(project: Project) -> dict[str, dict[str, str]]:
    extensions = _Extensions(project)
    found: dict[str, dict[str, str]] = {
        path: {} for path in project.files_naming(_LOADS_OPS.fullmatch)
    }
    return found | {p: advice for p in project.outlines if (advice := extensions.imported_by(p))}


def _report(editor: Editor, advice: dict[str, str]) -> None:
    module = editor.module
    for node, name in module.references:
        if _LOADS_OPS.fullmatch(api_name(name)):
            editor.report(node, Status.LEFT, _OP_MESSAGE, _OP_FIX)
    for alias in module.tree.nodes(ast.alias):
        if fix := advice.get(module.import_target(alias)):
            message = (
                "This imports a compiled module, which must be built for this Python and NumPy."
            )
            editor.report(module.tree.statement(alias), Status.LEFT, message, fix)


_EXAMPLE = 'import tensorflow as tf\n\nops = tf.load_op_library("roi_pooling.so")  # Reported.\n'
RULE = FileRule(
    name="compiled-code",
    phase=Phase.OLD_NAMES,
    summary="Report custom ops and extension modules that must be built again.",
    explanation=(
        "An op library loads only in the TensorFlow that it was built for, and a module from C, "
        "C++ or Cython only in its Python. Each use is reported with how to rebuild it. A module "
        "whose binary is named for Python 3.11 or later is not."
    ),
    before=_EXAMPLE,
    after=_EXAMPLE,
    run=_report,
    scan=_extensions_declared,
    survey=_survey,
    is_for_old_code=True,
)
