"""Finds definitions and mentions by name, in the files that can share a process."""

import ast
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any, cast

from tfmigrate.codemods.analysis.arguments import text_of
from tfmigrate.codemods.analysis.flow.mutation import is_changed_in_place
from tfmigrate.codemods.analysis.memo import Asking, kept, per_module
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.syntax.builtin_names import star_imports
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.scopes import Function, bound_name
from tfmigrate.codemods.syntax.tree import position

_SCOPE_WRITERS = ("exec", "execfile", "globals")
_NAME_FIELDS: dict[type[ast.AST], str] = {ast.Name: "id", ast.Attribute: "attr"}
_NAME_FIELDS |= dict.fromkeys((ast.FunctionDef, ast.ClassDef, ast.alias), "name")
_SPELLING_FIELDS = "variables", "attributes", "definitions"  # The same, in an outline.
# An index of all words costs about this many searches of the outlines. It changes no answer.
_SEARCHES_WORTH_AN_INDEX = 100


def _per_program(method: Asking) -> Asking:
    """Memoises a method that takes a path first."""
    ask = kept(method)
    return cast(Asking, lambda self, path, *rest: ask(self, self.first_beside(path), *rest))


class Symbols:
    """What one file shows by itself. `path` stands for all the programs with that file."""

    sees_all_files = False

    def __init__(self, module: Module) -> None:
        self._module = module

    def related(self, path: str) -> Collection[str]:
        """The files that can share a process with this one."""
        return [path]

    def first_beside(self, path: str) -> str:
        """One path for all that are in the same programs, so that they share their answers."""
        return path

    @kept
    def uses(self, path: str) -> set[str]:
        """Every library name that is used."""
        return {api_name(reference.qualified) for reference in self._module.references}

    def _modules(self, path: str, name: str, field: str) -> Iterable[Module]:
        """Those that may have the name: in this field of their outline, or else in any."""
        return [self._module]

    def modules_beside(self, path: str) -> Iterable[Module]:
        """Every file of `related`, parsed."""
        return map(self._load, self.related(path))

    def _spelled(self, path: str, name: str, field: str = "") -> list[Place]:
        modules = self._modules(path, name, field)
        return [Place(m, node) for m in modules for node in _by_name(m).get(name, ())]

    @_per_program
    def named(self, path: str, name: str) -> list[Place]:
        """Every name, attribute, import and definition so spelled."""
        return self._spelled(path, name)

    @_per_program
    def functions(self, path: str, name: str) -> list[Place]:
        """The functions and methods of that name."""
        return [p for p in self._spelled(path, name, "definitions") if isinstance(p.node, Function)]

    @_per_program
    def callables(self, path: str, name: str) -> list[Place]:
        """Like `functions`, with the constructors of the classes of that name."""
        return self.functions(path, name) + [
            place.at(method)
            for place in self._spelled(path, name, "definitions")
            if isinstance(place.node, ast.ClassDef)
            for method in place.node.body
            if isinstance(method, Function) and method.name == "__init__"
        ]

    @_per_program
    def stores(self, path: str, name: str) -> list[Place]:
        """The stores of an attribute of that name, on any object."""
        return [place for place in self._spelled(path, name, "members") if _is_store(place.node)]

    @_per_program
    def set_by_name(self, path: str) -> list[tuple[Place, str]]:
        """Each object that `setattr` or `__dict__` changes, with the name unless it is computed."""
        found = []
        dictionaries = self._spelled(path, "__dict__", "reflection")
        for place in dictionaries + self._builtins(path, "setattr"):
            match place.node:
                case ast.Call(_, [target, name, *_]):
                    found.append((place.at(target), text_of(name)))
                case ast.Attribute(target) if _is_written(place):
                    found.append((place.at(target), ""))
        return found

    def got_by_name(self, path: str, name: str) -> list[Place]:
        """The calls of `getattr` that name this attribute."""
        return self._getters(path).get(name, [])

    @_per_program
    def _getters(self, path: str) -> dict[str, list[Place]]:
        found = defaultdict(list)
        for call in self._builtins(path, "getattr"):
            if isinstance(call.node, ast.Call) and len(call.node.args) > 1:
                found[text_of(call.node.args[1])].append(call.at(call.node.args[1]))
        return found

    def _builtins(self, path: str, name: str) -> list[Place]:
        calls = ((m, m.tree.call_of(node)) for m, node in self._spelled(path, name, "reflection"))
        return [Place(module, call) for module, call in calls if call]

    @_per_program
    def loads(self, path: str, name: str) -> list[Place]:
        """The reads of a name or attribute so spelled, or imported under another name."""
        found: list[Place] = []
        for place in self.named(path, name):
            node = place.node
            if isinstance(node, ast.alias) and bound_name(node) != name:
                found += map(place.at, _by_name(place.module).get(bound_name(node), ()))
            found.append(place)
        return [place for place in found if isinstance(getattr(place.node, "ctx", 0), ast.Load)]

    @kept
    def mentions_elsewhere(self, module: Module, name: str) -> list[Place]:
        """Those of `loads` that lie in other files."""
        return [place for place in self.loads(module.path, name) if place.module is not module]

    def locate(self, module: Module, qualified: str) -> tuple[str, list[str]] | None:
        """The file of the tree that a resolved name lies in, and the attributes that follow."""
        return None

    def is_in_tree(self, module: Module, qualified: str) -> bool:
        return self.locate(module, qualified) is not None

    def _load(self, path: str) -> Module:
        return self._module

    def imported(self, module: Module, qualified: str) -> list[Place]:
        """What a resolved name means in the tree: bindings of a global, or a whole module."""
        followed = set()
        while (module, qualified) not in followed:
            followed.add((module, qualified))
            found = self.locate(module, qualified)
            if found is None or len(found[1]) > 1:
                return []
            module = self._load(found[0])
            if not found[1]:
                return [Place(module, module.tree.root)]
            bindings = self.global_named(module, found[1][0])
            if len(bindings) != 1 or not isinstance(alias := bindings[0].node, ast.alias):
                return bindings
            module = bindings[0].module
            qualified = module.import_target(alias)
        return []

    @kept
    def global_named(self, module: Module, name: str) -> list[Place]:
        """All that can assign a module-level variable, looking through star imports."""
        found, modules = [], {module: None}
        pending = [module]
        for current in pending:
            bindings = current.scopes.bindings(name, current.tree.root)
            found += [Place(current, binding) for binding in bindings]
            found += self._writers(current, name) if bindings else self._patches(current, name)
            for star in _stars_after(current, bindings):
                if place := self.locate(current, current.import_target(star)):
                    if (offering := self._load(place[0])) not in modules:
                        modules[offering] = None
                        pending.append(offering)
                elif bindings and _is_setting(bindings[0]):
                    found.append(Place(current, star))
        return found

    @kept
    def rebinders(self, module: Module, name: str) -> list[Place]:
        """Those of `global_named` that are not the module's own bindings."""
        own = module.scopes.bindings(name, module.tree.root)
        return self.global_named(module, name)[len(own) :]

    def _writers(self, module: Module, name: str) -> list[Place]:
        is_setting = _is_setting(module.scopes.bindings(name, module.tree.root)[0])
        return self._patches(module, name) + self._scope_writers(module) * is_setting

    def _patches(self, module: Module, name: str) -> list[Place]:
        """`module.name = ...` in other files."""
        return []

    @kept
    def _scope_writers(self, module: Module) -> list[Place]:
        """The calls of `exec` and `globals` that can assign any of the module's variables."""
        words = (word for word in _SCOPE_WRITERS if word in module.text)
        names = (name for word in words for name in _by_name(module).get(word, ()))
        calls = [Place(module, call) for name in names if (call := module.tree.call_of(name))]
        return [call for call in calls if _writes_globals(call)]


class ProjectSymbols(Symbols):
    sees_all_files = True

    def __init__(self, project: Project) -> None:
        self.project = project
        self._searched = Counter[str]()  # Files, for each field.
        self._firsts: dict[frozenset[str], str] = {}

    @_per_program
    def related(self, path: str) -> Collection[str]:
        return dict.fromkeys(sorted(self.project.graph.related(path)))

    def first_beside(self, path: str) -> str:
        return self._firsts.setdefault(self.project.graph.related(path), path)

    @_per_program
    def uses(self, path: str) -> set[str]:
        return set().union(*(self.project.outlines[file].uses for file in self.related(path)))

    def _modules(self, path: str, name: str, field: str) -> Iterable[Module]:
        related, fields = self.related(path), [field] if field else _SPELLING_FIELDS
        files = {file for each in fields for file in self._having(related, name, each)}
        return map(self._load, sorted(files))

    def _having(self, related: Collection[str], name: str, field: str) -> list[str]:
        self._searched[field] += len(related)
        if self._searched[field] > _SEARCHES_WORTH_AN_INDEX * len(self.project.sources):
            return [file for file in self._index(field).get(name, ()) if file in related]
        return [file for file in related if name in getattr(self.project.outlines[file], field)]

    @kept
    def _index(self, field: str) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path, outline in self.project.outlines.items():
            for word in getattr(outline, field):
                index[word].append(path)
        return index

    def locate(self, module: Module, qualified: str) -> tuple[str, list[str]] | None:
        return self.project.graph.locate(module.path, qualified)

    def _load(self, path: str) -> Module:
        return self.project.module(path)

    def _patches(self, module: Module, name: str) -> list[Place]:
        found = []
        for path in self._patching(module.path).get(name, ()):
            other = self._load(path)
            for store in filter(_is_store, _by_name(other)[name]):
                if self.locate(other, other.resolve(store) or "") == (module.path, [name]):
                    found.append(Place(other, store))
        return found

    @kept
    def _patching(self, path: str) -> dict[str, list[str]]:
        """For each variable of the file, the other files that assign it."""
        graph, found = self.project.graph, defaultdict(list)
        for importer in sorted(graph.importers[path]):
            for qualified in self.project.outlines[importer].patches:
                match graph.locate(importer, qualified):
                    case file, [name] if file == path:
                        found[name].append(importer)
        return found


def _stars_after(module: Module, bindings: list[ast.AST]) -> list[Any]:
    """The star imports that can run after one of these bindings, or in place of them."""
    stars = _by_name(module)["*"] if star_imports(module) else []
    return [star for star in stars if not bindings or position(star) > position(bindings[0])]


def _is_setting(binding: ast.AST) -> bool:
    """Code that cannot be seen is taken to replace variables, and no functions or imports."""
    return isinstance(binding, ast.Name)


def _is_store(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)


def _is_written(place: Place) -> bool:
    return _is_store(place.node) or is_changed_in_place(*place)


def _writes_globals(call: Place) -> bool:
    assert isinstance(call.node, ast.Call)
    if call.called_builtin == "globals":
        user = call.at(call.parent or call.node)
        return _is_written(call) or user.called_builtin in _SCOPE_WRITERS
    return bool(call.called_builtin) and len(call.node.args) == 1 and type(call.body) is ast.Module


@per_module
def _by_name(module: Module) -> dict[str, list[ast.AST]]:
    index: dict[str, list[ast.AST]] = defaultdict(list)
    for kind, field in _NAME_FIELDS.items():
        for node in module.tree.nodes(kind):
            index[getattr(node, field)].append(node)
    return index
