"""Write the shim's manifest and its page of the manual, from the imports and docstrings in compat/.

python scripts/build_shim_manifest.py
"""

import ast
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfmigrate.codemods.analysis.apis.shim_manifest import candidates

CHECKOUT = Path(__file__).resolve().parents[1]
_WITH_TENSORFLOW = {"absl", "gast", "google", "h5py", "numpy", "six", "wrapt"}
_PAGE = """\
# The shim's modules

`rewrite` copies the modules that your code names, and those that they import. You may edit your
copy: a later run leaves an edited file alone. [The shim](../shim.md) explains the start-up call and
the queues.

"Needs" are the libraries that a module imports beside TensorFlow and what comes with it. The
install line names them. `python scripts/build_shim_manifest.py` writes this page, and the manifest
`codemods/analysis/apis/tables/shim.json`.

| Module | Holds | Needs |
|---|---|---|
"""


@dataclass
class _Imports:
    files: set[str] = field(default_factory=set)
    libraries: set[str] = field(default_factory=set)


class _ShimFile:
    def __init__(self, folder: Path, path: Path) -> None:
        self._folder, self._path = folder, path.relative_to(folder)
        self.root = ast.parse(path.read_text("utf-8"))
        self.copied = self._imports(ast.walk(self.root)).files
        self.always = self._imports(
            node for statement in self.root.body if not _members(self, statement)
            for node in _certain(statement)
        )  # fmt: skip
        self.by_member = {
            name: self._imports(_certain(statement))
            for statement in self.root.body
            for name in _members(self, statement)
        }

    def constant(self, name: str) -> Any:
        for statement in self.root.body:
            match statement:
                case ast.Assign([ast.Name(target)], value) if target == name:
                    return ast.literal_eval(value)
        return []

    def _imports(self, nodes: Iterator[ast.AST]) -> _Imports:
        found = _Imports()
        for node in nodes:
            match node:
                case ast.Import(names):
                    found.libraries |= {alias.name.partition(".")[0] for alias in names}
                case ast.ImportFrom(str(module), _, 0):
                    found.libraries.add(module.partition(".")[0])
                case ast.ImportFrom(module, names, level):
                    base = [*self._path.parts[:-level], *filter(None, (module or "").split("."))]
                    ways = (candidates([*base, alias.name]) for alias in names)
                    found.files |= {f for way in ways for f in way if (self._folder / f).is_file()}
        found.files -= set(candidates(list(self._path.with_suffix("").parts)))  # Loaded already.
        found.libraries -= sys.stdlib_module_names
        return found


def _members(file: _ShimFile, statement: ast.stmt) -> list[str]:
    """The public names whose use alone runs the imports in this statement."""
    match statement:
        case ast.FunctionDef("__getattr__"):
            bound = {node.name for node in ast.walk(file.root) if isinstance(node, ast.alias)}
            return [name for name in file.constant("__all__") if name not in bound]
        case ast.FunctionDef(name) | ast.ClassDef(name) if not name.startswith("_"):
            return [] if name == "restore" else [name]
    return []


def _certain(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes below, without code that first asks whether a library is there."""
    match node:
        case ast.If(test) if any(word in ast.unparse(test) for word in ("find_spec", "CHECKING")):
            return
        case ast.FunctionDef(body=body) if any(map(_leaves_without_library, body)):
            return
        case ast.Try(handlers=handlers) if any("ImportError" in ast.unparse(h) for h in handlers):
            return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _certain(child)


def _leaves_without_library(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(test, [ast.Return()]):
            return "find_spec" in ast.unparse(test)
    return False


def _libraries(files: dict[str, _ShimFile], start: _Imports) -> set[str]:
    reached = list(start.files)
    libraries = set(start.libraries)
    for name in reached:
        lazy = files[name].constant("__all__")  # What a package hands out only when asked.
        called = [imports for key, imports in files[name].by_member.items() if key not in lazy]
        for imports in (files[name].always, *called):
            libraries |= imports.libraries
            reached += [other for other in imports.files if other not in reached]
    return libraries


def _read(folder: Path) -> dict[str, _ShimFile]:
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.py")}
    return {name: _ShimFile(folder, paths[name]) for name in sorted(paths)}


def manifest_of(folder: Path) -> dict[str, dict[str, Any]]:
    files, manifest = _read(folder), {}
    for name, file in files.items():
        needs = _libraries(files, file.always)
        extra = {key: _libraries(files, imports) - needs for key, imports in file.by_member.items()}
        packages = {f for f in candidates(name.split("/")[:-1]) if f in files} - {name}
        entry = {
            "imports": sorted(file.copied | packages),
            "needs": sorted(needs),
            "members_need": {key: sorted(found) for key, found in extra.items() if found},
            "used_by": list(file.constant("USED_BY")),
            "homes": {
                member: name.replace("__init__", home)
                for home, members in dict(file.constant("HOMES")).items()
                for member in members.split()
            },
        }
        manifest[name] = {key: value for key, value in entry.items() if value}
    return manifest


def _row(name: str, file: _ShimFile, entry: dict[str, Any]) -> str:
    module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    summary = (ast.get_docstring(file.root) or "").partition("\n\n")[0].replace("\n", " ")
    if stems := entry.get("used_by"):
        summary += f" Copied where code uses `{'` or `'.join(stems)}`."
    hidden = {"tensorflow", *_WITH_TENSORFLOW}
    always = set(entry.get("needs", ())) - hidden
    some = set().union(*entry.get("members_need", {}).values()) - hidden
    needs = [*sorted(always), *(f"{library} (in part)" for library in sorted(some))]
    return f"| `{module}` | {summary.replace('|', '&#124;')} | {', '.join(needs)} |\n"


def current_files() -> dict[Path, str]:
    folder = CHECKOUT / "compat"
    manifest = manifest_of(folder)
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in manifest.items())
    rows = (_row(n, file, manifest[n]) for n, file in _read(folder).items() if n != "__init__.py")
    return {
        CHECKOUT / "codemods/analysis/apis/tables/shim.json": "{\n" + ",\n".join(lines) + "\n}\n",
        CHECKOUT / "docs/reference/shim-modules.md": _PAGE + "".join(rows),
    }


if __name__ == "__main__":
    for path, text in current_files().items():
        path.write_text(text, "utf-8")
