"""Finds definitions and mentions by name, in the files that can share a process."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.scopes import bound_name


class Symbols:
    """What one file shows by itself."""

    sees_all_files = False

    def __init__(self, module: Module) -> None:
        self._module = module

    def related(self, path: str) -> list[str]:
        """The files that can share a process with this one."""
        return [path]

    def uses(self, path: str) -> set[str]:
        """Every library name used in a program with this file."""
        return {api_name(reference.qualified) for reference in self._module.references}

    def named(self, path: str, name: str, before: str = "") -> list[Place]:
        """Every name, attribute, import and definition so spelled, in programs with this file.

        Only files are parsed in which the pattern `before` precedes the name somewhere.
        """
        return _spelled(name, [self._module])

    def named_members(self, path: str, name: str) -> list[Place]:
        """Like `named`, in only those files that give some object or class such a member."""
        return self.named(path, name)

    def is_in_tree(self, module: Module, qualified: str) -> bool:
        return False

    def imported(self, module: Module, qualified: str) -> list[Place]:
        """What a resolved name means in the tree: bindings of a global, or a whole module."""
        return []

    def global_named(self, module: Module, name: str) -> list[Place]:
        """A module-level variable's bindings, looking through star imports."""
        return [Place(module, node) for node in module.scopes.bindings(name, module.tree.root)]

    def mentions(self, definition: Place, name: str) -> list[Place]:
        """Expressions that may mean a function, class or method, under its name or an alias."""
        found: list[Place] = []
        for place in self.named(definition.module.path, name):
            node = place.node
            if isinstance(node, ast.alias) and bound_name(node) != name:
                found += map(place.at, _by_name(place.module).get(bound_name(node), ()))
            found.append(place)
        return [place for place in found if isinstance(getattr(place.node, "ctx", 0), ast.Load)]

    def mentions_elsewhere(self, module: Module, name: str) -> list[Place]:
        """Those of `mentions` that lie in other files."""
        return []


class ProjectSymbols(Symbols):
    sees_all_files = True

    def __init__(self, project: Project) -> None:
        self.project = project
        self._related: dict[str, list[str]] = {}
        self._named: dict[tuple[str, str, str], list[Place]] = {}
        self._elsewhere: dict[tuple[Module, str], list[Place]] = {}
        self._uses: dict[str, set[str]] = {}

    def related(self, path: str) -> list[str]:
        if path not in self._related:
            self._related[path] = sorted(self.project.graph.programs_with([path]))
        return self._related[path]

    def uses(self, path: str) -> set[str]:
        if path not in self._uses:
            outlines = self.project.outlines
            self._uses[path] = set().union(*(outlines[file].uses for file in self.related(path)))
        return self._uses[path]

    def named(self, path: str, name: str, before: str = "") -> list[Place]:
        if (path, name, before) not in self._named:
            # A pattern that starts with plain text is searched for many times faster.
            word = re.compile(rf"{before}{re.escape(name)}\b(?<!\w{re.escape(name)})")
            texts = {file: self.project.sources[file].text for file in self.related(path)}
            files = (file for file, text in texts.items() if name in text and word.search(text))
            self._named[path, name, before] = self._spelled(name, files)
        return self._named[path, name, before]

    def named_members(self, path: str, name: str) -> list[Place]:
        outlines = self.project.outlines
        return self._spelled(name, (f for f in self.related(path) if name in outlines[f].members))

    def mentions_elsewhere(self, module: Module, name: str) -> list[Place]:
        if (module, name) not in self._elsewhere:
            found = self.mentions(Place(module, module.tree.root), name)
            self._elsewhere[module, name] = [place for place in found if place.module is not module]
        return self._elsewhere[module, name]

    def _spelled(self, name: str, files: Iterable[str]) -> list[Place]:
        return _spelled(name, map(self.project.module, files))

    def is_in_tree(self, module: Module, qualified: str) -> bool:
        return self.project.graph.locate(module.path, qualified) is not None

    def imported(self, module: Module, qualified: str) -> list[Place]:
        followed = set()
        while (module, qualified) not in followed:
            followed.add((module, qualified))
            found = self.project.graph.locate(module.path, qualified)
            if found is None or len(found[1]) > 1:
                return []
            module = self.project.module(found[0])
            if not found[1]:
                return [Place(module, module.tree.root)]
            bindings = self.global_named(module, found[1][0])
            if len(bindings) != 1 or not isinstance(bindings[0].node, ast.alias):
                return bindings
            module, qualified = (
                bindings[0].module,
                bindings[0].module.import_target(bindings[0].node),
            )
        return []

    def global_named(self, module: Module, name: str) -> list[Place]:
        modules = [module]
        for current in modules:
            if bindings := current.scopes.bindings(name, current.tree.root):
                return [Place(current, binding) for binding in bindings]
            for target in sorted(self.project.outlines[current.path].imports):
                found = self.project.graph.locate(current.path, target) if "*" in target else None
                if found and (offering := self.project.module(found[0])) not in modules:
                    modules.append(offering)
        return []


def _spelled(name: str, modules: Iterable[Module]) -> list[Place]:
    return [Place(module, node) for module in modules for node in _by_name(module).get(name, ())]


def _by_name(module: Module) -> dict[str, list[ast.AST]]:
    if "by name" not in module.analyses:
        index: dict[str, list[ast.AST]] = defaultdict(list)
        tree = module.tree
        for name in tree.nodes(ast.Name):
            index[name.id].append(name)
        for attribute in tree.nodes(ast.Attribute):
            index[attribute.attr].append(attribute)
        named: list[ast.FunctionDef | ast.ClassDef | ast.alias] = [
            *tree.nodes(ast.FunctionDef),
            *tree.nodes(ast.ClassDef),
            *tree.nodes(ast.alias),
        ]
        for node in named:
            index[node.name].append(node)
        module.analyses["by name"] = index
    found: dict[str, list[ast.AST]] = module.analyses["by name"]
    return found
