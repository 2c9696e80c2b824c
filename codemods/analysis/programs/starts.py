"""The programs of a tree that use TensorFlow: where they start, and how they run."""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from weakref import WeakKeyDictionary

from tfmigrate.codemods.analysis.apis.catalog import is_tensorflow
from tfmigrate.codemods.analysis.apis.graph_api import needs_graph
from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.programs.tensorflow_signs import makes_iterators
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect
from tfmigrate.codemods.syntax.module import api_name

Paths = frozenset[str]

_STARTS_PROGRAM = re.compile(r"tf\.((\w+\.)?\w*Session|app\.run)$")
_BUILDS_NOTHING = re.compile(r"tf\.(app\.flags|flags|logging|gfile|io\.gfile|(io\.)?\w+Feature)\b")
_known: WeakKeyDictionary[Project, "Programs"] = WeakKeyDictionary()


def programs_of(project: Project) -> "Programs":
    """Made when first asked for, and then shared by the rules."""
    if project not in _known:
        _known[project] = Programs(project)
    return _known[project]


def calls_tensorflow(callee: str) -> bool:
    return is_tensorflow(callee) and not _BUILDS_NOTHING.match(api_name(callee))


class Programs:
    """A program is a script with all that it imports. Only outlines are read, and no file."""

    def __init__(self, project: Project) -> None:
        self._graph, self._outlines = graph, outlines = project.graph, project.outlines
        self._first = project.first_outlines
        self.versions = Dialects(project)
        self.dialects = {path: ruling.dialect for path, ruling in self.versions.rulings.items()}
        self.loading = graph.loading(self.using(bool))  # Importing these loads TensorFlow.
        self.files = graph.loaded_by(*self.loading)
        scripts = set(filter(self._is_script, self.loading))
        # What nothing imports is run or imported by the owner, even if it only defines things.
        self._entries = scripts | {
            path
            for path in self.loading
            if not graph.importers[path]
            and (outlines[path].usage.names or not path.endswith("__init__.py"))
        }
        # A test starts no program of the owner's, so a library that only tests load has no script.
        real = (path for path in scripts if "tf.test.main" not in outlines[path].uses)
        self._in_script = graph.loaded_by(*real)

    def _is_script(self, path: str) -> bool:
        outline = self._outlines[path]
        called = map(api_name, outline.usage.called_on_import)
        if outline.usage.has_main_guard or any(map(_STARTS_PROGRAM.match, called)):
            return True
        return outline.runs_code and not self._graph.importers[path]

    def using(self, is_wanted: Callable[[str], object]) -> Paths:
        """The files that import or use a wanted TensorFlow name."""
        is_wanted, outlines = cache(is_wanted), self._outlines.items()
        return frozenset(path for path, o in outlines if any(map(is_wanted, o.usage.names)))

    def beside(self, is_wanted: Callable[[str], object]) -> Paths:
        """The files whose program uses a wanted TensorFlow name."""
        return self._graph.programs_with(self.using(is_wanted))

    def of_dialect(self, paths: Iterable[str], *dialects: Dialect) -> Paths:
        return frozenset(path for path in paths if self.dialects[path] in dialects)

    def starts_for(self, users: Paths) -> Paths:
        """Where to prepare for these files: in their scripts, or else in themselves.

        A script that imports by a name made at run time may load any of them.
        """
        loaders = (path for path, outline in self._outlines.items() if outline.usage.loads_by_name)
        loading = self._graph.loading([*users, *loaders] if users else ())
        return (loading & self._entries) | (users - self._in_script)

    @cached_property
    def switching(self) -> Paths:
        """The files that must switch TF1 behaviour on, as their program builds a graph."""
        outlines = self._outlines.items()
        builders = self.using(lambda name: needs_graph(api_name(name)))
        builders |= {path for path, outline in outlines if makes_iterators(outline)}
        # A library that only eager programs load must not switch for itself.
        builders -= self._graph.loaded_by(*self._eager) - self._in_script
        return self.starts_for(self.of_dialect(builders, Dialect.TF1)) - self._eager

    @cached_property
    def in_graph_mode(self) -> Paths:
        """The files that only run with TF1 behaviour switched on."""
        graph, outlines = self._graph, self._outlines.items()
        switched = {path for path, outline in outlines if "tf.disable_v2_behavior" in outline.uses}
        eager = self._eager - graph.loading(switched)
        return graph.loaded_by(*self.switching, *switched) - graph.loaded_by(*eager)

    @cached_property
    def _eager(self) -> Paths:
        outlines = self._outlines
        declared = {path for path, outline in outlines.items() if outline.usage.enables_eager}
        drained = set(filter(self._lost_its_session, outlines))
        modern = self.of_dialect(self._entries, Dialect.TF2, Dialect.UNKNOWN)
        # An imported script's own `enable_eager_execution()` stands under its main guard.
        libraries = {path for path in declared if not outlines[path].usage.has_main_guard}
        return self._graph.loading(libraries) | declared | drained | modern

    def _lost_its_session(self, path: str) -> bool:
        """Whether an earlier rule made this an eager loop."""
        before, now = self._first[path].uses, self._outlines[path].uses
        had_one = any(use.endswith("Session") for use in before - now)
        return had_one and not any(map(needs_graph, now))

    @cached_property
    def working(self) -> Paths:
        """The files whose import may already call TensorFlow."""
        return self._graph.loading(
            path
            for path in self.loading
            for callee in self._outlines[path].usage.called_on_import
            if not callee or calls_tensorflow(callee) or self.lies_in(self.loading, path, callee)
        )

    def lies_in(self, files: Paths, importer: str, name: str) -> bool:
        """Whether a name that a file imports comes from one of these files."""
        place = self._graph.locate(importer, name)
        return place is not None and place[0] in files
