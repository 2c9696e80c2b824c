"""Decides which files belong to Python 2 programs, and gathers what converting them needs."""

import ast
import re
from dataclasses import dataclass, field
from functools import cache

from codemods.moved_names import star_imported
from codemods.project import Project
from codemods.python2 import RULE_NAME, evidence
from codemods.python2.number_kinds import Kind, Kinds, flag_kinds
from codemods.python2.relative_imports import Siblings, package_members

_PROVIDABLE = (*evidence.OLD_BUILTINS, *evidence.OLD_METHODS, "long", "cmp", "file", "round")


@dataclass
class Plan:
    reason: str  # Why the file is taken for Python 2.
    is_certain: bool  # False if a name is the only sign, which a Python 3 run might never reach.
    # Why it may also run on Python 3. Then only what fails there is converted.
    doubt: str | None
    provided: frozenset[str]  # Names that the tree's own files give it.
    is_star_imported: bool
    siblings: Siblings | None
    kinds: dict[str, Kind] = field(default_factory=dict)  # Of imported constants, and of flags.
    unconverted: tuple[str, ...] = ()  # Read-only files that it imports and that divide.


class _Survey:
    def __init__(self, project: Project) -> None:
        self.project, self.graph = project, project.graph
        self.repaired = {f.path: f.line for f in project.findings if f.rule == RULE_NAME}
        self.python3 = cache(self._python3)
        self.provided = cache(self._provided)
        self._defined = cache(self._defined_in)
        self._assigned = cache(self._attributes_assigned_in)
        self._flags = cache(lambda path: flag_kinds(project.sources[path].text))

    def _place(self, path: str, line: int) -> str:
        return path if path.endswith(".ipynb") else f"{path}:{line}"

    def _declared(self, path: str) -> str:
        """The major version that the shebang or the notebook's kernel names."""
        text = self.project.sources[path].text
        if evidence.CONVERTED_NOTEBOOK in text:
            return "3"
        return match["version"][0] if (match := evidence.SHEBANG.match(text)) else ""

    def _python3(self, path: str) -> str | None:
        if self._declared(path) == "3" and path not in self.repaired:
            return path
        module = self.project.module(path)
        node = evidence.python3_sign(module, path in self.repaired)
        return self._place(path, module.line(node)) if node else None

    def python2(self, path: str) -> tuple[str, bool] | None:
        """The sign, and whether the programs that load this file must meet it."""
        if path in self.repaired:
            return f"Python 2 syntax in {self._place(path, self.repaired[path])}", True
        text = self.project.sources[path].text
        found = None
        if evidence.may_be_python2(text, self.project.outlines[path]):
            module = self.project.module(path)
            for node, sign in evidence.python2_signs(module, self.provided(path)):
                found = f"{sign} in {self._place(path, module.line(node))}"
                if self._is_called(path, evidence.enclosing_function(module, node)):
                    break
            else:
                if found and self._declared(path) != "2" and not self.python3(path):
                    return found, False
        if self._declared(path) == "2":
            found = f"the {'kernel' if path.endswith('.ipynb') else 'first line'} of {path}"
        return (found, True) if found and not self.python3(path) else None

    def weakness(self, path: str) -> tuple[bool, str]:
        return path not in self.repaired, path

    def _is_called(self, path: str, function: str | None) -> bool:
        if function is None or function == "main" or function.startswith(("__", "test")):
            return True
        mention = re.compile(rf"(?<!def )\b{function}\b")
        files = self.graph.loading([path])
        texts = (self.project.sources[file].text for file in files)
        return any(function in text and mention.search(text) for text in texts)

    def _defined_in(self, path: str) -> frozenset[str]:
        text, names = self.project.sources[path].text, "|".join(_PROVIDABLE)
        found = re.findall(rf"^(?:[ \t]*def ({names})\(|[ \t]*({names}) = )", text, re.M)
        imported = self.project.outlines[path].aliases.keys() & _PROVIDABLE
        return frozenset({defined or assigned for defined, assigned in found} | imported)

    def _provided(self, path: str) -> frozenset[str]:
        imports = self.project.outlines[path].imports
        places = {target: self.graph.locate(path, target) for target in imports}
        names = {target.partition(".")[0] for target, place in places.items() if place}
        for file in self.graph.loaded_by(path) - {path}:
            names |= self._defined(file) & evidence.OLD_METHODS
        for place in places.values():
            if place and place[1] == ["*"]:
                names.update(*map(self._defined, self.graph.loaded_by(place[0])))
        return frozenset(names)

    def _attributes_assigned_in(self, path: str) -> frozenset[str]:
        text = self.project.sources[path].text
        return frozenset(re.findall(r"(?<!self)\.(\w+)[ \t]*[-+*/]?=(?!=)", text))

    def kinds(self, path: str) -> dict[str, Kind]:
        """The types of the flags, and of the other files' constants, that this file uses."""
        module = self.project.module(path)
        if not any(isinstance(node.op, ast.Div) for node in module.tree.nodes(ast.BinOp)):
            return {}
        program = self.graph.programs_with([path])
        reassigned = frozenset().union(*map(self._assigned, program))
        flags: dict[str, set[Kind | None]] = {}
        for file in program:
            for name, flag in self._flags(file):
                flags.setdefault(name, set()).add(flag)
        found = {f"FLAGS.{name}": kinds.pop() for name, kinds in flags.items() if len(kinds) == 1}
        for _, qualified in module.references:
            place = self.graph.locate(path, qualified)
            if place and len(place[1]) == 1 and qualified not in found:
                found[qualified] = Kinds(self.project.module(place[0]), {}).of_global(place[1][0])
        return {
            name: kind
            for name, kind in found.items()
            if kind and name.rpartition(".")[2] not in reassigned
        }


def survey(project: Project) -> dict[str, Plan]:
    """A program is Python 2 if one of its files fails on Python 3 and none fails on Python 2."""
    facts, graph = _Survey(project), project.graph
    signs = {path: sign for path in project.sources if (sign := facts.python2(path))}
    reasons = {path: sign for path, (sign, _) in signs.items()}
    doubts = dict.fromkeys(signs, "no code that runs shows Python 2")
    binding = {path for path, (_, is_met) in signs.items() if is_met}
    for start in sorted(graph.loading(binding)):
        files = sorted(graph.loaded_by(start))
        reason = signs[min(binding.intersection(files), key=facts.weakness)][0]
        if not any(map(facts.python3, files)) or start in facts.repaired:
            for file in files:
                doubts.pop(file, None)
                if file not in reasons and not facts.python3(file):
                    reasons[file] = reason
    for path in reasons.keys() - facts.repaired.keys():
        users = sorted(graph.loading([path]) | (graph.loaded_by(path) if path in doubts else set()))
        if place := next(filter(None, map(facts.python3, users)), None):
            doubts[path] = f"{place} is Python 3 and runs with it"

    members = package_members(project) if reasons else {}
    return {
        path: Plan(
            reason,
            not reason.startswith("`"),
            doubts.get(path),
            facts.provided(path),
            star_imported(project, path),
            members.get(path),
            facts.kinds(path),
            tuple(sorted(graph.imports[path] & project.read_only & reasons.keys() - signs.keys())),
        )
        for path, reason in reasons.items()
        if path not in project.read_only
    }
