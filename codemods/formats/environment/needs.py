"""What the migrated programs of a tree need installed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from tfmigrate.codemods.analysis.apis import shim_manifest
from tfmigrate.codemods.analysis.programs.usage import START_UP
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.formats.environment import distributions as table
from tfmigrate.codemods.formats.environment.distributions import normal
from tfmigrate.codemods.formats.environment.imports import OutsideImports

_NEED_TENSORFLOW = {
    *("tensorboard", "tensorflow", "tensorflow-datasets", "tensorflow-estimator"),
    *("tensorflow-hub", "tensorflow-probability", "tf-keras", "tf-slim", "keras"),
}
_WITH_TENSORFLOW = {"absl", "gast", "google", "h5py", "six", "wrapt"}
_FIRST = ("tensorflow", "numpy", "tf-keras", "tf-slim", "tensorboard")
_OPENCV = table.DISTRIBUTIONS["cv2"]
_OPENCV_CONTRIB = {"xfeatures2d", "ximgproc", "xphoto", "optflow", "bgsegm", "saliency", "face"}


@dataclass(frozen=True)
class Installation:
    requirements: list[str]  # Arguments for `pip install`, TensorFlow first.
    unknown: list[str]  # Modules that are neither in the tree nor in the table.
    apart: list[str]  # Distributions that need a compiler, or are large and only for side scripts.
    unchecked: list[str]  # Those of `requirements` whose changes no rule covers.


class TreeNeeds:
    def __init__(self, project: Project, other_paths: Iterable[str] = ()) -> None:
        self._project = project
        self.imports = OutsideImports(project, other_paths)

    @cached_property
    def with_tensorflow(self) -> frozenset[str]:
        """The files that can be in one process with TensorFlow."""
        users = (
            found.path
            for found in self.imports.among(self._project.outlines)
            if table.DISTRIBUTIONS.get(found.module) in _NEED_TENSORFLOW
        )
        return self._project.graph.programs_with(users)

    def of(self, paths: Collection[str]) -> Installation:
        names = self._implied(paths)
        apart, unknown, backfills = set[str](), set[str](), set[str]()
        for found in self.imports.among(paths):
            if name := table.DISTRIBUTIONS.get(found.module):
                is_wanted = found.path in self.with_tensorflow and not found.site.is_optional
                is_apart = name in table.COMPILED or (name in table.LARGE and not is_wanted)
                (apart if is_apart else names).add(name)
            elif name := table.FOR_NEW_PYTHON.get(found.module):
                backfills.add(f'{name}; python_version >= "3.13"')
            elif not found.site.is_optional:
                unknown.add(found.module)
        if not names.isdisjoint(_NEED_TENSORFLOW):
            names |= {"tensorflow", "numpy"}
        uses = {name for path in paths for name in self._project.outlines[path].names}
        ordered = [n for n in _FIRST if n in names] + sorted(names.difference(_FIRST), key=normal)
        return Installation(
            [*_pinned(ordered, uses), *sorted(backfills)],
            sorted(unknown),
            sorted(apart - names),
            [name for name in ordered if normal(name) not in table.CHECKED],
        )

    def _implied(self, paths: Collection[str]) -> set[str]:
        """What the shim imports, and what TensorFlow is told to load."""
        outlines = [self._project.outlines[path] for path in paths]
        uses = {name for outline in outlines for name in outline.names}
        modules = shim_manifest.libraries_for(uses) - _WITH_TENSORFLOW
        if START_UP in uses or any("TF_USE_LEGACY_KERAS" in o.environment for o in outlines):
            modules.add("tf_keras")
        if any(name.startswith("tfmigrate_compat.slim_repairs") for name in uses):
            modules |= {"tf_slim", "tf_keras"}
        if any(f"{name}.".startswith(("tf.estimator.", "tf.keras.estimator.")) for name in uses):
            modules.add("tensorflow_estimator")
        return {table.DISTRIBUTIONS[name] for name in modules if name in table.DISTRIBUTIONS}


def _pinned(names: list[str], uses: Collection[str]) -> list[str]:
    lines = {name: name + table.ceiling(name) for name in names}
    if "tensorflow" in lines:
        lines["tensorflow"] = "tensorflow>=2.16"
    if "tensorflow-estimator" in lines:
        lines["tensorflow-estimator"] = "tensorflow-estimator>=2.15"
    from_opencv = {name.split(".")[1] for name in uses if name.startswith("cv2.")}
    if _OPENCV in lines and from_opencv & _OPENCV_CONTRIB:
        lines[_OPENCV] = lines[_OPENCV].replace("opencv", "opencv-contrib")
    return list(lines.values())
