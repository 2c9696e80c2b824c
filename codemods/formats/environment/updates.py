"""Brings each file that declares requirements in line with the code that it serves."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from posixpath import basename, dirname

from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.formats import pins
from tfmigrate.codemods.formats.environment.distributions import canonical
from tfmigrate.codemods.formats.environment.listings import Declaration
from tfmigrate.codemods.formats.environment.needs import TreeNeeds
from tfmigrate.codemods.formats.environment.pip_lists import is_list
from tfmigrate.codemods.formats.environment.revision import RULE_NAME, Revision, names_tensorflow
from tfmigrate.codemods.formats.environment.setup_script import SETUP_SCRIPT
from tfmigrate.codemods.formats.environment.shipping import ship_shim
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.source import Source

# Lists that are meant to install a project, unlike those for its tests or its manual.
_MAIN_LISTS = {"requirements.txt", "requirement.txt", "requirements.in", "base.txt", "common.txt"}


def updated_files(
    needs: TreeNeeds, paths: Collection[str]
) -> Iterator[tuple[Source, list[Finding]]]:
    """The new text and the findings of each of these files."""
    tree = _Tree(needs)
    for path in sorted(needs.declarations.keys() & set(paths)):
        declared = needs.declarations[path]
        served = tree.served_by(path)
        findings = tree.revised(declared, served) if served is not None else []
        if declared.is_locked:
            yield declared.patch.source, findings
            continue
        findings += ship_shim(declared.patch, needs)
        source = declared.patch.result()
        yield source, [*findings, *(_still_stale(declared, source) if served is not None else ())]


def _still_stale(declared: Declaration, source: Source) -> list[Finding]:
    """Old pins in a form that the file's reader does not take."""
    if basename(source.path) == SETUP_SCRIPT:
        found = pins.pins_of_script(Module(source))
    else:
        in_text = pins.pins_of_text(source.text)
        found = [pin._replace(line=source.original_line(pin.line)) for pin in in_text]
    idle = (e for each in declared.listings for e in each.entries if not e.applies)
    lines = {declared.patch.line(entry.span[0]) for entry in idle}
    return pins.stale_pins(source.path, (pin for pin in found if pin.line not in lines))


class _Tree:
    def __init__(self, needs: TreeNeeds) -> None:
        self._needs = needs
        self._code: dict[str, list[str]] = defaultdict(list)  # By each folder that holds it.
        for path in needs.project.outlines:
            for folder in pins.folders_above(path) if basename(path) != SETUP_SCRIPT else ():
                self._code[folder].append(path)
        self._with_tensorflow = {f for p in needs.with_tensorflow for f in pins.folders_above(p)}
        self._naming_tensorflow = {
            dirname(path)
            for path, declared in needs.declarations.items()
            if names_tensorflow(declared.entries) and is_list(path)
        }

    def served_by(self, path: str) -> list[str] | None:
        """The code in the nearest folder that has any. None if the migration leaves that alone."""
        folders, needs = pins.folders_above(path), self._needs
        if names_tensorflow(needs.declarations[path].entries):
            return self._code[next((f for f in folders if f in self._with_tensorflow), "")]
        folder = next((folder for folder in folders if self._code[folder]), "")
        code, sources = self._code[folder], needs.project.sources
        is_ours = folder in self._with_tensorflow or any(
            file.endswith(".py") and sources[file].text != needs.texts[file] for file in code
        )
        return code if is_ours else None

    def revised(self, declared: Declaration, served: list[str]) -> list[Finding]:
        path, needs = declared.patch.source.path, self._needs
        if declared.is_package and not needs.with_tensorflow.isdisjoint(served):
            served = [file for file in served if file in needs.with_tensorflow]
        included = self._included(path)
        listed = {canonical(entry.name) for entry in declared.entries}
        wanted = needs.wanted(served, beside=listed | included)
        revision = Revision(declared, wanted)
        revision.revise()
        revision.complete(included, self._is_main(declared))
        findings = revision.findings
        if declared.is_locked and findings:
            message = "The pins are locked by hashes, so they were not updated."
            fix = f"Lock the file again with: {' '.join(map(''.join, wanted.items()))}"
            return [Finding(path, min(findings).line, RULE_NAME, Status.LEFT, message, fix)]
        return findings

    def _included(self, path: str) -> set[str]:
        """What the lists bring that this file pulls in."""
        declarations = self._needs.declarations
        paths = [path]
        for current in paths:
            paths += (
                p for p in declarations[current].includes if p in declarations and p not in paths
            )
        names = {canonical(entry.name) for p in paths[1:] for entry in declarations[p].entries}
        for other in paths[1:]:
            served = self.served_by(other)
            is_completed = names_tensorflow(declarations[other].entries) or self._is_main(
                declarations[other]
            )
            if served is not None and is_completed:
                names.update(map(canonical, self._needs.wanted(served)))
        return names

    def _is_main(self, declared: Declaration) -> bool:
        """Whether all that the code needs belongs in the file, although TensorFlow is not in it."""
        path = declared.patch.source.path
        folder = dirname(path)
        home = dirname(folder) if basename(folder) == "requirements" else folder
        if not (declared.entries and home in self._with_tensorflow):
            return False
        if is_list(path):
            return basename(path).lower() in _MAIN_LISTS and folder not in self._naming_tensorflow
        return not declared.is_package or any(e.is_main and e.entries for e in declared.listings)
