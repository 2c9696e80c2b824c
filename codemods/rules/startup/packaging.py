"""Keeps the shim importable for those who use a project as a library."""

import ast

from tfmigrate.codemods.analysis.arguments import argument_at, is_constant, is_spread
from tfmigrate.codemods.analysis.programs.starts import programs_of
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module

_SHIM = "tfmigrate_compat"
_SETUP = ("setuptools.setup", "distutils.core.setup")
_FINDERS = ("setuptools.find_packages", "setuptools.find_namespace_packages")


def _survey(project: Project) -> dict[str, bool]:
    """The files at the top of the project, beside the shim, that say how it is imported.

    Each comes with whether `setup.cfg` or `pyproject.toml` describes the package.
    """
    outlines = project.outlines
    importing = project.files_naming(lambda name: name.startswith(_SHIM))
    if project.read_only.issuperset([*programs_of(project).start_ups, *importing]):
        return {}
    paths = []
    if "setup.py" in outlines and not any(_SHIM in word for word in outlines["setup.py"].strings):
        paths.append("setup.py")
    at_top = (outline for path, outline in outlines.items() if "/" not in path)
    # Many projects have an `__init__.py` at their top that nothing uses.
    is_package = any(target.startswith(".") for outline in at_top for target in outline.imports)
    if is_package and "__init__.py" in outlines and _SHIM not in outlines["__init__.py"].imports:
        paths.append("__init__.py")
    return dict.fromkeys(paths, project.background.is_packaged)


def _offer_shim(editor: Editor, is_packaged: bool) -> None:
    if editor.module.path == "__init__.py":
        _put_folder_on_path(editor)
    for node, name in editor.module.references:
        if name in _SETUP and (call := editor.module.tree.call_of(node)):
            _install_it(editor, call, is_packaged)


def _put_folder_on_path(editor: Editor) -> None:
    """The folder that holds the shim is a package itself, and so is not on `sys.path`."""
    module = editor.module
    lines = ["import os", "import sys", "", "sys.path.append(os.path.dirname(__file__))"]
    lines.append(f"import {_SHIM}  # noqa: E402, F401")
    if first := next(filter(_may_load_code, module.tree.root.body), None):
        editor.statements.before(first, *lines, first=True)
    else:
        editor.append(*lines)
    editor.report(1, Status.CONVERTED, "The package's modules find the shim from anywhere.")


def _may_load_code(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.ImportFrom("__future__"):
            return False
    return True


def _install_it(editor: Editor, call: ast.Call, is_packaged: bool) -> None:
    module = editor.module
    packages, folders = (argument_at(call, None, key) for key in ("packages", "package_dir"))
    if _finds_all(module, packages):
        return
    if packages is None and (is_spread(call) or not argument_at(call, None, "py_modules")):
        if is_spread(call) or not (is_packaged or argument_at(call, None, "ext_modules")):
            message = f"An installed copy of this project may lack {_SHIM}, which it imports."
            editor.report(call, Status.CHANGED, message, f"Install the `{_SHIM}*` packages too.")
        return
    imports, shim = editor.imports, editor.string(_SHIM, call)
    find = imports.existing(_FINDERS[0], call) or (
        f"{imports.name_for('setuptools', call)}.find_packages"
    )
    found = f"{find}(include=[{editor.string(f'{_SHIM}*', call)}])"
    if packages is None:
        editor.arguments(call).add(found, "packages")
    elif isinstance(packages, ast.List) or _is_finder(module, packages):
        editor.rewrite(packages, "{} + {}", packages, found)
    else:
        editor.rewrite(packages, "list({}) + {}", packages, found)
    if folders:
        editor.rewrite(folders, f"dict({{}}, {_SHIM}={{}})", folders, shim)
    editor.report(call, Status.CONVERTED, "The shim is installed with the project.")


def _is_finder(module: Module, node: ast.expr | None) -> bool:
    return isinstance(node, ast.Call) and module.resolve(node.func) in _FINDERS


def _finds_all(module: Module, packages: ast.expr | None) -> bool:
    """Whether setuptools looks for any package at the top of the project."""
    if not (isinstance(packages, ast.Call) and _is_finder(module, packages)):
        return False
    where, include = argument_at(packages, 0, "where"), argument_at(packages, 2, "include")
    return not (is_spread(packages) or include) and (where is None or is_constant(where, "."))


RULE = FileRule(
    name="shim-packaging",
    phase=Phase.NAMES,
    summary="Keep the shim importable where the project is installed, or is itself a package.",
    explanation=(
        "The `setup.py` of a project that imports the shim installs that too. If the top folder "
        "of the project is a package with relative imports, its `__init__.py` adds that folder, "
        "which holds the shim, to the end of `sys.path`."
    ),
    before="""\
from setuptools import find_packages, setup
from tfmigrate_compat import old_flags

setup(name="nets", packages=["nets"])
""",
    after="""\
from setuptools import find_packages, setup
from tfmigrate_compat import old_flags

setup(name="nets", packages=["nets"] + find_packages(include=["tfmigrate_compat*"]))
""",
    example_path="setup.py",
    run=_offer_shim,
    survey=_survey,
)
