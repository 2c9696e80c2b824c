"""The files of a tree that use standalone Keras, and the version that each program had."""

from functools import cached_property
from posixpath import dirname

from tfmigrate.codemods.analysis.apis.catalog import public_name
from tfmigrate.codemods.analysis.apis.old_keras import builds_models, is_plain, is_standalone
from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.programs.keras_signs import KerasRelease, keras_releases
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect

KERAS_RULE = "keras-package"
_USUAL = "2.2.4", "the usual one, for want of a pin"


class KerasPrograms:
    def __init__(self, project: Project, dialects: Dialects) -> None:
        self._project, self._dialects = project, dialects
        self._names = {
            path: names
            for path, outline in project.original_outlines.items()
            if path in project.outlines and any(map(is_standalone, outline.imports))
            if (names := [name for name in outline.names if self._is_of_keras(path, name)])
        }
        self.files = frozenset(self._names)  # Those that import it, or did before a rewrite.
        self.old = frozenset(p for p in self.files if dialects.rulings[p].dialect is Dialect.TF1)

    def _is_of_keras(self, path: str, name: str) -> bool:
        """A module of that name in the tree hides the library, unless it is in another package."""
        package = name.partition(".")[0]
        place = self._project.graph.locate(path, package) if is_standalone(name) else None
        folder = place and dirname(place[0].removesuffix("/__init__.py"))
        return is_standalone(name) and (
            not place or f"{folder}/__init__.py" in self._project.sources
        )

    def is_plain(self, path: str) -> bool:
        """Whether the file only loads and prepares data with it."""
        return all(map(is_plain, self._names[path]))

    @cached_property
    def _with_own_models(self) -> frozenset[str]:
        users = (path for path in self.old if any(map(builds_models, self._names[path])))
        return self._project.graph.programs_with(users)

    @cached_property
    def _with_other_models(self) -> frozenset[str]:
        outlines = self._project.original_outlines.items()
        return self._project.graph.programs_with(
            path
            for path, o in outlines
            if any(builds_models(public_name(n)) for n in o.usage.names)
        )

    def mixes_models(self, path: str) -> bool:
        """Whether its program builds models with `tf.keras` as well."""
        return any(map(builds_models, self._names[path])) and path in self._with_other_models

    @cached_property
    def standing_in(self) -> frozenset[str]:
        """The files that need Keras to behave as their version, and not as `tf.keras`."""
        return frozenset(
            path
            for path in self.old
            if not self.is_plain(path)
            and (path in self._with_own_models or path not in self._with_other_models)
        )

    def pinned(self, path: str) -> tuple[str, str] | None:
        pins = (pin for pin in self._dialects.pins(path) if pin.keras)
        return next(((pin.keras, str(pin)) for pin in pins), None)

    def version(self, path: str) -> tuple[str, str]:
        """That of the file's program, and what shows it."""
        shown = (release.value for release, files in self._showing.items() if path in files)
        return self.pinned(path) or next(shown, _USUAL)

    @cached_property
    def _showing(self) -> dict[KerasRelease, frozenset[str]]:
        project = self._project
        scans = project.scanned(keras_releases) | project.scanned_originals(keras_releases)
        return {
            release: project.graph.programs_with(path for path in scans if release in scans[path])
            for release in KerasRelease
        }
