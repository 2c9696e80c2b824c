"""Migrate each repository in a folder, then resolve every TensorFlow, slim and shim name in it.

    python benchmarks/missing_names.py FOLDER

Run it with an interpreter that has tensorflow, tf-slim and tf-keras. It exits 1 if a name is
missing that the rewrite did not report.
"""

import argparse
import ast
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from tfmigrate.codemods.analysis.guards import is_guarded
from tfmigrate.codemods.engine.rewrite import accepts, rewrite_sources
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source
from tfmigrate.codemods.syntax.tree import dotted
from tfmigrate.shim.modules import COMPAT

_LIBRARIES = ("tensorflow", "tf_slim", "tfmigrate_compat")


@cache
def imports(statement: str) -> bool:
    try:
        exec(statement, {})
    except (ImportError, AttributeError):
        return False
    return True


@cache
def resolves(imported: str, attributes: tuple[str, ...]) -> bool:
    """Follows modules and classes; other objects, such as FLAGS, get attributes at run time."""
    package, _, name = imported.rpartition(".")
    scope: dict[str, object] = {}
    try:
        exec(f"from {package} import {name}" if package else f"import {name}", scope)
    except ImportError:
        return bool(package) and resolves(package, (name, *attributes))
    value = scope[name]
    for attribute in attributes:
        if not isinstance(value, ModuleType | type):
            break
        if not hasattr(value, attribute):
            return False
        value = getattr(value, attribute)
    return True


def missing_in(module: Module) -> Iterator[tuple[str, ast.AST]]:
    for alias in module.tree.nodes(ast.alias):
        target = module.import_target(alias)
        package, _, name = target.rpartition(".")
        is_from = isinstance(module.tree.parents[alias], ast.ImportFrom)
        statement = f"from {package} import {name}" if is_from else f"import {target}"
        if target.partition(".")[0] in _LIBRARIES and not imports(statement):
            yield target, alias
    assigned = tuple(name for node, name in module.references if type(node.ctx) is ast.Store)
    for node, qualified in module.references:
        call = module.tree.call_of(node)
        if qualified == "tfmigrate_compat.removed.name" and call:
            yield ast.literal_eval(call.args[0]), node
        elif qualified.partition(".")[0] in _LIBRARIES and not qualified.startswith(assigned):
            parts = qualified.split(".")
            written = (dotted(node) or "").count(".")
            # Importing a public module can replace it with a lesser one, so none is imported.
            is_public = parts[0] == "tensorflow" and parts[1:2] not in (["python"], ["core"])
            cut = 1 if is_public else max(len(parts) - written, 1)
            if not resolves(".".join(parts[:cut]), tuple(parts[cut:])):
                yield qualified, node


def check(tree: Path) -> tuple[list[str], list[str], list[str]]:
    """The files that do not compile, the reported missing names, and the unreported ones."""
    paths = {file.relative_to(tree).as_posix(): file for file in tree.rglob("*") if file.is_file()}
    texts = {p: file.read_text("utf-8-sig", "replace") for p, file in paths.items() if accepts(p)}
    first = rewrite_sources(texts)
    broken = sorted({finding.path for finding in first.findings if finding.status is Status.ERROR})
    left = [(f.path, f.message) for f in first.findings if f.status is Status.LEFT]
    # A run without rules indexes the result, so that names lent by other files resolve anew.
    result = rewrite_sources(texts | {p: s.text for p, s in first.changed.items()}, ["notebooks"])
    reported, silent = set(), set()
    for path, code in result.code.items():
        module = Module(Source(path, code), result.graph.borrowed(path))
        said = " ".join(message for where, message in left if where == path)
        for name, node in missing_in(module):
            if not is_guarded(module, node):
                told = any(f".{part}" in said for part in _telling_parts(name))
                (reported if told else silent).add(name if told else f"{path}: {name}")
    return broken, sorted(reported), sorted(silent)


def _telling_parts(name: str) -> list[str]:
    return [part for part in name.split(".")[1:] if part not in ("compat", "v1", "contrib")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    os.environ.update(TF_USE_LEGACY_KERAS="1", TF_CPP_MIN_LOG_LEVEL="3")
    sys.modules["tfmigrate_compat"] = shim = ModuleType("tfmigrate_compat")
    shim.__path__ = [str(COMPAT)]
    imports("import tfmigrate_compat.estimator_repairs")
    repositories = sorted(path for path in arguments.folder.iterdir() if path.is_dir())
    clean = unreported = 0
    for repository in repositories:
        broken, reported, silent = check(repository)
        clean += not (broken or reported or silent)
        unreported += len(silent)
        print(f"{repository.name}: {len(reported) + len(silent)} names missing", flush=True)
        for label, names in (("broken", broken), ("reported", reported), ("SILENT", silent)):
            for name in names:
                print(f"  {label} {name}")
    print(f"{clean} of {len(repositories)} repositories resolve; {unreported} names unreported")
    return 1 if unreported else 0


if __name__ == "__main__":
    sys.exit(main())
