"""Has a project that `setup.cfg` or `pyproject.toml` packages install the shim with itself."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from posixpath import dirname, normpath

from tfmigrate.codemods.analysis.apis import shim_manifest
from tfmigrate.codemods.analysis.apis.shim_manifest import SHIM
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.formats.environment.needs import TreeNeeds
from tfmigrate.codemods.formats.environment.patch import Patch
from tfmigrate.codemods.formats.environment.revision import RULE_NAME
from tfmigrate.codemods.formats.environment.setup_config import SETUP_CONFIG, config_values
from tfmigrate.codemods.formats.environment.setup_script import SETUP_SCRIPT, names_its_packages
from tfmigrate.codemods.formats.environment.toml_files import PYPROJECT
from tfmigrate.codemods.formats.environment.toml_values import Key, toml_values

_PATTERN = f"{SHIM}*"
_SETUPTOOLS = ("tool", "setuptools")
_WHEEL = ("tool", "hatch", "build", "targets", "wheel")
# Setuptools takes none of these for the project's package.
_NOT_PACKAGES = {
    *("benchmarks", "bin", "build", "ci", "doc", "docs", "example", "examples", "scripts", "test"),
    *("tests", "tools", "util", "utils"),
}
_NOT_MODULES = {"conftest", "setup", "test", "tests", "example", "examples", "build", "noxfile"}


def declares_package(path: str, text: str) -> bool:
    """Whether the file, and not a setup script beside it, says what the project is."""
    if path == SETUP_CONFIG:
        return not {("metadata", "name"), ("options", "")}.isdisjoint(config_values(text))
    keys = toml_values(text) if path == PYPROJECT else ()
    return any(key[0] == "project" or key[:2] in (_SETUPTOOLS, ("tool", "poetry")) for key in keys)


def ship_shim(patch: Patch, needs: TreeNeeds) -> list[Finding]:
    """Only a file at the top counts, since the shim lies there."""
    path = patch.source.path
    if not declares_package(path, patch.text) or not (layout := _Layout(needs)).shim:
        return []
    edits = patch.count
    if path == SETUP_CONFIG:
        _in_config(patch, layout)
    elif not _in_pyproject(patch, layout):
        message = f"An installed copy of this project lacks {SHIM}, which it imports."
        fix = f"Have the build install the `{_PATTERN}` packages too, as setuptools can."
        return [Finding(path, 1, RULE_NAME, Status.LEFT, message, fix)]
    message = "The shim is installed with the project."
    return [Finding(path, 1, RULE_NAME, Status.CONVERTED, message)] if patch.count > edits else []


class _Layout:
    def __init__(self, needs: TreeNeeds) -> None:
        self._needs = needs
        names = {name for outline in needs.project.outlines.values() for name in outline.names}
        files = shim_manifest.with_imports(shim_manifest.files_for(names))
        self.shim = sorted({normpath(f"{SHIM}/{dirname(f)}").replace("/", ".") for f in files})

    def packages(self, folder: str) -> list[str]:
        """The dotted names of the project's own packages in this folder."""
        folders = {dirname(path) for path in self._inside(folder)} - {""}
        names = (name.replace("/", ".") for name in folders)
        return sorted(n for n in names if n.partition(".")[0] not in _NOT_PACKAGES or folder != ".")

    def tops(self, folder: str) -> list[str]:
        return sorted({name.partition(".")[0] for name in self.packages(folder)})

    def modules(self, folder: str) -> list[str]:
        names = {path.removesuffix(".py") for path in self._inside(folder) if "/" not in path}
        return sorted(names - _NOT_MODULES)

    def _inside(self, folder: str) -> list[str]:
        lead = "" if normpath(folder) == "." else f"{normpath(folder)}/"
        paths = (p for p in self._needs.texts if p.endswith(".py") and p.startswith(lead))
        return [path.removeprefix(lead) for path in paths]

    def discovered(self, path: str, root: str = "") -> tuple[str, list[str], list[str]] | None:
        """The folder, packages and modules that setuptools finds if nothing names them.

        None if another file does, or if there is no single thing to build.
        """
        texts, script = self._needs.texts, self._needs.declarations.get(SETUP_SCRIPT)
        config = config_values(texts.get(SETUP_CONFIG, "") if path == PYPROJECT else "")
        if (script and names_its_packages(script.patch)) or any(
            ("options", key) in config for key in ("packages", "py_modules")
        ):
            return None
        if path == SETUP_CONFIG and declares_package(PYPROJECT, texts.get(PYPROJECT, "")):
            return None
        if (folder := root or "src") != "." and self._inside(folder):
            return folder, self.tops(folder), self.modules(folder)
        tops, modules = self.tops("."), self.modules(".")
        return (".", tops, [] if tops else modules) if len(tops or modules) == 1 else None


def _in_config(patch: Patch, layout: _Layout) -> None:
    values = config_values(patch.text)

    def rows(section: str, key: str) -> list[str]:
        found = values[section, key].rows if (section, key) in values else []
        return [row.strip() for a, b in found for row in patch.text[a:b].split(",") if row.strip()]

    def add(section: str, key: str, new: Sequence[str]) -> None:
        new = [row for row in new if row not in rows(section, key)]
        if new and (value := values.get((section, key))):
            _add_rows(patch, value.rows, value.opening, value.lead(patch), new)
        elif new:
            added[section] += [f"{key} =", *(f"    {row}" for row in new)]

    finder = "options.packages.find"
    added: dict[str, list[str]] = {"options": [], finder: []}
    folders = [row.partition("=") for row in rows("options", "package_dir")]
    root = next((folder.strip() for name, _, folder in folders if not name.strip()), "")
    packages = rows("options", "packages")
    if packages[:1] in (["find:"], ["find_namespace:"]):
        where = normpath(next(iter(rows(finder, "where")), "."))
        if where == ".":
            add(finder, "include", [_PATTERN] if rows(finder, "include") else [])
        else:  # It searches one folder only.
            value = values["options", "packages"]
            start, end = value.rows[0]
            own = _matching(layout.packages(where), rows(finder, "include") or ["*"])
            names = [*sorted(own - _matching(own, rows(finder, "exclude"))), *layout.shim]
            start -= len(patch.before(start)) - len(patch.before(start).rstrip())
            patch.replace((start, end), "".join(f"\n    {name}" for name in names))
    elif packages or rows("options", "py_modules"):
        add("options", "packages", layout.shim)
    elif found := layout.discovered(SETUP_CONFIG, root):
        folder, _, modules = found
        add("options", "packages", [*layout.packages(folder), *layout.shim])
        add("options", "py_modules", modules)
        if folder != "." and not root:
            add("options", "package_dir", [f"= {folder}", f"{SHIM} = {SHIM}"])
    else:
        return
    add("options", "package_dir", [f"{SHIM} = {SHIM}"] if normpath(root) != "." else [])
    for section, lines in added.items():
        if lines and (section, "") in values:
            patch.add_lines(values[section, ""].opening, lines)
        elif lines:
            patch.append(["", f"[{section}]", *lines])


def _matching(names: Collection[str], patterns: Sequence[str]) -> set[str]:
    return {name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)}


def _add_rows(
    patch: Patch, rows: list[tuple[int, int]], opening: int, lead: str, new: Sequence[str]
) -> None:
    """Setuptools splits a value at commas only if all of it is on one line."""
    if len(rows) == 1 and patch.before(rows[0][0]).strip():
        patch.insert(rows[0][1], "".join(f", {row}" for row in new))
    else:
        patch.add_lines(rows[-1][1] if rows else opening, [lead + row for row in new])


class _Pyproject:
    def __init__(self, patch: Patch) -> None:
        self._patch, self._values = patch, toml_values(patch.text)
        self._new_tables: dict[Key, list[str]] = {}

    def get(self, *key: str) -> object:
        for count in range(len(key), 0, -1):
            if value := self._values.get(key[:count]):
                content = value.content
                for part in key[count:]:
                    content = content.get(part) if isinstance(content, dict) else None
                return content
        inner = (other for other in self._values if other[: len(key)] == key)
        return {other[len(key)]: None for other in inner} or None

    def extend(self, key: Key, items: Sequence[str]) -> None:
        """Adds to an array those items, in TOML, that it lacks. A missing one is made."""
        array, text = self._values.get(key), self._patch.text
        present = (
            {text[slice(*item.span)].replace("'", '"') for item in array.items} if array else ()
        )
        if not (items := [item for item in items if item not in present]):
            return
        if array is None:
            self.put(key, f"[{', '.join(items)}]")
        elif array.items:
            self._patch.add_items(array.items[-1].span, items)
        else:
            self._patch.insert(array.span[0] + 1, ", ".join(items))

    def put(self, key: Key, code: str) -> None:
        patch, line = self._patch, f"{key[-1]} = {code}"
        table = self._values.get(key[:-1])
        sibling = next((v for k, v in self._values.items() if k[:-1] == key[:-1]), None)
        if table and table.is_inline:
            patch.insert(table.span[0] + 1, line + ", " * bool(table.items))
        elif table:
            patch.add_lines(table.span[1], [line])
        elif sibling and sibling.start != sibling.span[0]:  # Its keys are written with dots.
            lead = patch.text[sibling.start : sibling.span[0]].rpartition(".")[0]
            patch.add_lines(sibling.span[1], [f"{lead}.{line}"])
        else:
            self._new_tables.setdefault(key[:-1], []).append(line)

    def finish(self) -> None:
        for table, lines in self._new_tables.items():
            self._patch.append(["", f"[{'.'.join(table)}]", *lines])


def _strings(names: Sequence[str], suffix: str = "") -> list[str]:
    return [f'"{name}{suffix}"' for name in names]


def _in_pyproject(patch: Patch, layout: _Layout) -> bool:
    """False if the project's build backend cannot be told to."""
    file = _Pyproject(patch)
    backend = str(file.get("build-system", "build-backend") or "")
    name = str(file.get("project", "name") or file.get("tool", "poetry", "name"))
    name = name.lower().replace("-", "_").replace(".", "_")
    own = next((f for f in (".", "src") if name in (*layout.tops(f), *layout.modules(f))), None)
    is_module = own is not None and name not in layout.tops(own)
    own_path = name + ".py" * is_module
    if "poetry" in backend or (not backend and file.get("tool", "poetry")):
        key = ("tool", "poetry", "packages")
        first = f'{{include = "{own_path}"' + (', from = "src"}' if own == "src" else "}")
        if file.get(*key) or own:
            file.extend(key, [*([] if file.get(*key) else [first]), f'{{include = "{SHIM}"}}'])
    elif "hatchling" in backend:
        keys = (
            (*t, k) for t in (_WHEEL, _WHEEL[:3]) for k in ("packages", "only-include", "include")
        )
        if given := next((key for key in keys if file.get(*key)), None):
            file.extend(given, _strings([SHIM]))
        elif own:
            file.extend((*_WHEEL, "packages"), _strings([normpath(f"{own}/{own_path}"), SHIM]))
    elif not backend or backend.startswith("setuptools"):
        _for_setuptools(file, layout)
    else:
        return own is None
    file.finish()
    return True


def _for_setuptools(file: _Pyproject, layout: _Layout) -> None:
    packages, finder = (*_SETUPTOOLS, "packages"), (*_SETUPTOOLS, "packages", "find")
    folders = file.get(*_SETUPTOOLS, "package-dir")
    root = str(folders.get("", "")) if isinstance(folders, dict) else ""
    if isinstance(file.get(*packages), dict):
        where = file.get(*finder, "where")
        searched = [normpath(folder) for folder in where] if isinstance(where, list) else ["."]
        if "." not in searched:
            file.extend((*finder, "where"), _strings(["."]))
        if file.get(*finder, "include"):
            file.extend((*finder, "include"), _strings([_PATTERN]))
        elif "." not in searched:
            tops = [top for folder in searched for top in layout.tops(folder)]
            file.extend((*finder, "include"), _strings([*tops, SHIM], "*"))
    elif file.get(*packages) is not None or file.get(*_SETUPTOOLS, "py-modules"):
        file.extend(packages, _strings(layout.shim))
    elif found := layout.discovered(PYPROJECT, root):
        folder, tops, modules = found
        file.extend((*_SETUPTOOLS, "py-modules"), _strings(modules))
        if modules and folder != "." and not root:
            file.put((*_SETUPTOOLS, "package-dir"), f'{{"" = "{folder}", {SHIM} = "{SHIM}"}}')
        file.extend((*finder, "where"), _strings([folder, "."] if folder != "." else []))
        file.extend((*finder, "include"), _strings([*tops, SHIM], "*"))
    else:
        return
    if isinstance(folders, dict) and normpath(root) != "." and SHIM not in folders:
        file.put((*_SETUPTOOLS, "package-dir", SHIM), f'"{SHIM}"')
