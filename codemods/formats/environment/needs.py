"""What the migrated programs of a tree need installed."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from tfmigrate.codemods.analysis.apis import shim_manifest
from tfmigrate.codemods.analysis.programs.usage import START_UP
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.formats.environment import distributions as table
from tfmigrate.codemods.formats.environment.declarations import read_declaration
from tfmigrate.codemods.formats.environment.distributions import normal
from tfmigrate.codemods.formats.environment.imports import OutsideImport, OutsideImports
from tfmigrate.codemods.formats.environment.listings import Declaration
from tfmigrate.codemods.formats.environment.unusable import UNUSABLE, UNUSABLE_ON_TENSORFLOW
from tfmigrate.codemods.syntax.source import Source

_WITH_TENSORFLOW = {"absl", "gast", "google", "h5py", "six", "wrapt"}
_FIRST = ("tensorflow", "numpy", "tf-keras", "tf-slim", "tensorflow-estimator", "tensorboard")
HUB_FOR_TF1 = tuple(
    f"tensorflow_hub.{start}"
    for start in ("Module", "add_signature", "create_", "get_", "image_", "load_module", "text_")
)
_OPENCV = table.DISTRIBUTIONS["cv2"]
_OPENCV_CONTRIB = {"xfeatures2d", "ximgproc", "xphoto", "optflow", "bgsegm", "saliency", "face"}
_OPENCV_WINDOWS = {"cv2.imshow", "cv2.namedWindow", "cv2.waitKey", "cv2.destroyAllWindows"}


@dataclass(frozen=True)
class Installation:
    requirements: list[str]  # Arguments for `pip install`, TensorFlow first.
    unknown: list[str]  # Modules that are not in the tree, and have no distribution to name.
    apart: list[str]  # Distributions that need a compiler, or are large and only for side scripts.
    unchecked: list[str]  # Those of `requirements` whose changes no rule covers.
    opens_windows: bool  # With OpenCV, whose build for servers cannot.


def keeps_networkx_1(project: Project) -> bool:
    """Whether the tree pins it, and imports nothing that needs a later release."""
    rivals = table.ABOVE_CEILING["networkx"]
    return project.background.pins_networkx_1 and not project.files_naming(
        lambda name: table.DISTRIBUTIONS.get(name.partition(".")[0]) in rivals
    )


class TreeNeeds:
    def __init__(self, project: Project, texts: Mapping[str, str]) -> None:
        """`texts` are all the files of the tree, as they were read."""
        self.project, self.texts = project, texts
        self.imports = OutsideImports(project, texts)

    @cached_property
    def declarations(self) -> dict[str, Declaration]:
        sources = (self.project.sources.get(p) or Source(p, text) for p, text in self.texts.items())
        return {s.path: found for s in sources if (found := read_declaration(s))}

    @cached_property
    def with_tensorflow(self) -> frozenset[str]:
        """The files that can be in one process with TensorFlow."""
        users = (
            found.path
            for found in self.imports.among(self.project.outlines)
            if table.DISTRIBUTIONS.get(found.module) in table.ON_TENSORFLOW
            or found.module in UNUSABLE_ON_TENSORFLOW
        )
        return self.project.graph.programs_with(users)

    def installation(self, paths: Collection[str]) -> Installation:
        imports = list(self.imports.among(paths))
        wanted = self.wanted(paths, optional=True)
        lacking = {
            found.module: table.DISTRIBUTIONS.get(found.module)
            for found in imports
            if not (found.site.is_optional or self._distribution(found))
        }
        known = {*wanted, *table.FOR_NEW_PYTHON}
        return Installation(
            [name + rest for name, rest in wanted.items()],
            sorted(m for m, name in lacking.items() if not (name or {m, normal(m)} & known)),
            sorted({name for name in lacking.values() if name and name not in wanted}),
            [
                name
                for name, rest in wanted.items()
                if table.canonical(name) not in table.CHECKED and ";" not in rest
            ],
            not _OPENCV_WINDOWS.isdisjoint(self._uses(paths)),
        )

    def wanted(
        self, paths: Collection[str], optional: bool = False, beside: Iterable[str] = ()
    ) -> dict[str, str]:
        """The distributions for these files, each with its specifiers or its marker.

        `optional` includes what they can do without. `beside` names what is installed with them.
        """
        imports = [i for i in self.imports.among(paths) if optional or not i.site.is_optional]
        modules, uses = {found.module for found in imports}, self._uses(paths)
        names = {*filter(None, map(self._distribution, imports)), *self._implied(paths, uses)}
        if not modules.isdisjoint(UNUSABLE_ON_TENSORFLOW) or "tensorflow" in beside:
            names.add("tensorflow")
        if is_old_hub := any(use.startswith(HUB_FOR_TF1) for use in uses):
            names.add("tensorflow-estimator")
        needed_too = {other for name in names for other in table.COMPANIONS.get(name, ())}
        names |= needed_too
        if not names.isdisjoint(table.ON_TENSORFLOW):
            names |= {"tensorflow", "numpy"}
        if _OPENCV in names and any(
            f"cv2.{part}." in f"{use}." for use in uses for part in _OPENCV_CONTRIB
        ):
            names = names - {_OPENCV} | {_OPENCV.replace("opencv", "opencv-contrib")}
        present = {*map(table.canonical, names), *beside}
        ordered = [n for n in _FIRST if n in names] + sorted(names.difference(_FIRST), key=normal)
        wanted = {name: table.specifiers(name, present) for name in ordered}
        if "pkg_resources" not in modules and "setuptools" not in needed_too:
            wanted |= dict.fromkeys(names & {"setuptools"}, "")
        if "tensorflow" not in names:
            wanted |= dict.fromkeys(names & {"numpy"}, "")
        if "networkx" in names and keeps_networkx_1(self.project):
            wanted["networkx"] = table.NETWORKX_1
        if not is_old_hub:
            wanted |= dict.fromkeys(names & {"tensorflow-hub"}, "")
        gone = {table.FOR_NEW_PYTHON[module] for module in modules & table.FOR_NEW_PYTHON.keys()}
        return wanted | {name: f'; python_version >= "{since}"' for name, since in sorted(gone)}

    def _distribution(self, found: OutsideImport) -> str | None:
        """The one to install for an import, if that is safe."""
        is_needed = found.path in self.with_tensorflow and not found.site.is_optional
        name = table.DISTRIBUTIONS.get(found.module)
        if name is None:
            is_vouched = is_needed and normal(found.module) in self._declared
            return normal(found.module) if is_vouched else None
        return None if name in table.COMPILED or (name in table.LARGE and not is_needed) else name

    @cached_property
    def _declared(self) -> set[str]:
        """The names that the owner has pip take from PyPI, and that are therefore no guess."""
        declarations = self.declarations.values()
        if any(declared.has_own_index for declared in declarations):
            return set()
        listings = (each for declared in declarations for each in declared.listings)
        entries = (e for each in listings if not each.is_for_conda for e in each.entries)
        names = {entry.name for entry in entries if entry.applies and not entry.has_address}
        return names.difference(table.DROPPED, map(normal, UNUSABLE))

    def _uses(self, paths: Collection[str]) -> set[str]:
        return {name for path in paths for name in self.project.outlines[path].names}

    def _implied(self, paths: Collection[str], uses: set[str]) -> set[str]:
        """What the shim imports, and what libraries load only for the functions that need it."""
        outlines = [self.project.outlines[path] for path in paths]
        modules = shim_manifest.libraries_for(uses) - _WITH_TENSORFLOW
        if START_UP in uses or any("TF_USE_LEGACY_KERAS" in o.environment for o in outlines):
            modules.add("tf_keras")
        if any(name.startswith("tfmigrate_compat.slim_repairs") for name in uses):
            modules |= {"tf_slim", "tf_keras"}
        if any(f"{name}.".startswith(("tf.estimator.", "tf.keras.estimator.")) for name in uses):
            modules.add("tensorflow_estimator")
        names = {table.DISTRIBUTIONS[name] for name in modules if name in table.DISTRIBUTIONS}
        libraries = {name.partition(".")[0] for name in uses}
        words = {word for name in uses for word in name.split(".")}
        words.update(*(outline.attributes for outline in outlines))
        for (library, word), name in table.LOADED_BY.items():
            if word in words and not libraries.isdisjoint(library.split()):
                names.update(name.split())
        return names
