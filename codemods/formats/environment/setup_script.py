"""Reads the requirements of a `setup.py`, through the variables that carry them."""

import ast
from collections import defaultdict

from tfmigrate.codemods.formats.environment.entries import ListEntry, parse_entry
from tfmigrate.codemods.formats.environment.listings import ArrayListing, Declaration, Listing
from tfmigrate.codemods.formats.environment.patch import Patch
from tfmigrate.codemods.syntax.module import Module

SETUP_SCRIPT = "setup.py"
_OPTIONAL = ("extras_require", "setup_requires", "tests_require")


def read_setup_script(patch: Patch) -> Declaration:
    script = _Script(patch)
    listings = script.listings("install_requires")
    literal = (listing for listing in listings if isinstance(listing, ArrayListing))
    if main := next(literal, None) or next(iter(listings), None):
        main.is_main = True
    listings += [listing for key in _OPTIONAL for listing in script.listings(key)]
    return Declaration(patch, listings, script.python(), is_package=True)


def names_its_packages(patch: Patch) -> bool:
    script = _Script(patch)
    return any(script.given[key] for key in ("packages", "py_modules", "ext_modules"))


class _Script:
    def __init__(self, patch: Patch) -> None:
        self._patch, self._module = patch, Module(patch.source)
        self._seen: set[ast.AST] = set()
        self.given: dict[object, list[ast.expr]] = defaultdict(list)  # By keyword or key.
        self._held: dict[str, list[ast.expr]] = defaultdict(list)  # By variable or function.
        for node in ast.walk(self._module.tree.root):
            self._note(node)

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.keyword(key, value):
                self.given[key].append(value)
            case ast.Dict(keys, values):
                for label, value in zip(keys, values, strict=True):
                    self.given[getattr(label, "value", None)].append(value)
            case ast.Assign([ast.Subscript(holder, label)], value):
                self.given[getattr(label, "value", None)].append(value)
                self._held[getattr(holder, "id", "")].append(value)
            case (
                ast.Assign([ast.Name(name)], value)
                | ast.AugAssign(ast.Name(name), _, value)
                | ast.AnnAssign(ast.Name(name), _, ast.expr() as value)
                | ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "update"), [value])
            ):
                self._held[name].append(value)
            case ast.Return(ast.expr() as value):
                self._held[getattr(self._module.scopes.of(node), "name", "")].append(value)

    def listings(self, key: str) -> list[Listing]:
        found: list[Listing] = []
        pending = list(self.given[key])
        for node in pending:
            if node in self._seen:
                continue
            self._seen.add(node)
            if isinstance(node, ast.List):
                found.append(array := ArrayListing(self._patch, opening=self._span(node)[0] + 1))
                for item in node.elts:
                    array.take(self._entry(item), self._span(item))
                    self._seen.update([item] if isinstance(item, ast.Constant) else [])
            elif entry := self._entry(node):
                found.append(Listing(self._patch, [entry]))
            pending += self._parts(node)
        return found

    def _parts(self, node: ast.expr) -> list[ast.expr]:
        match node:
            case ast.Name(name) | ast.Call(ast.Name(name), [], []):
                return self._held[name]
            case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
                return parts
            case ast.BinOp(one, ast.Add(), other) | ast.IfExp(_, one, other):
                return [one, other]
            case ast.Starred(value) | ast.Subscript(value) | ast.Call(ast.Name("list"), [value]):
                return [value]
            case ast.Call(ast.Name("dict"), _, keywords):
                return [keyword.value for keyword in keywords]
        return []

    def _span(self, node: ast.AST) -> tuple[int, int]:
        return self._module.span(node)

    def _literal(self, node: ast.expr) -> tuple[str, int] | None:
        """A string and its offset, if all of it before a marker is written in one piece."""
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value):
            return None
        code = self._module.code(node)
        lead = len(code) - len(code.lstrip("uUrR").lstrip("'\""))
        is_plain = code.startswith(node.value.partition(";")[0], lead)
        return (node.value, self._span(node)[0] + lead) if is_plain else None

    def _entry(self, node: ast.expr) -> ListEntry | None:
        literal = self._literal(node)
        return parse_entry(*literal) if literal else None

    def python(self) -> ListEntry | None:
        given = self.given["python_requires"]
        nodes = [*given, *(part for node in given for part in self._parts(node))]
        for text, start in filter(None, map(self._literal, nodes)):
            return ListEntry((start, start + len(text)), "python", text)
        return None
