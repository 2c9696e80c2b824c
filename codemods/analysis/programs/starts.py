"""The programs of a tree that use TensorFlow: where they start, and how they run."""

import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cache, cached_property
from weakref import WeakKeyDictionary

from tfmigrate.codemods.analysis.apis.catalog import is_estimator
from tfmigrate.codemods.analysis.apis.graph_api import is_from_keras, may_build, needs_graph
from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.programs.keras_programs import KerasPrograms
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.programs.tensorflow_signs import makes_iterators
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect
from tfmigrate.codemods.syntax.module import api_name

Paths = frozenset[str]

_STARTS_PROGRAM = re.compile(r"tf\.((\w+\.)?\w*Session|app\.run)$")
_known: WeakKeyDictionary[Project, "Programs"] = WeakKeyDictionary()


def programs_of(project: Project) -> "Programs":
    """Made when first asked for, and then shared by the rules."""
    if project not in _known:
        _known[project] = Programs(project)
    return _known[project]


class StartUp(Enum):
    """The forms of the start-up call."""

    GRAPH = auto()
    EAGER = auto()  # It leaves the mode alone.
    AS_SCRIPT = auto()  # As `GRAPH`, but not when the file is imported.


def _suits_eager(outline: Outline) -> bool:
    """Whether the file reads eager tensors, or tapes."""
    return (
        "numpy" in outline.attributes
        or "tf.GradientTape" in outline.uses
        or any(name.startswith("tf.contrib.eager") for name in outline.uses)
    )


def _zips_a_shuffle(outline: Outline) -> bool:
    """The branches of one shuffle stay paired only in a graph."""
    shuffles = not outline.attributes.isdisjoint(["shuffle", "list_files"])
    return shuffles and "tf.data.Dataset.zip" in outline.uses


class Programs:
    """A program is a script with all that it imports. Only outlines are read, and no file."""

    def __init__(self, project: Project) -> None:
        self._graph, self._outlines = graph, outlines = project.graph, project.outlines
        self._first = project.first_outlines
        self.versions = Dialects(project)
        self.dialects = {path: ruling.dialect for path, ruling in self.versions.rulings.items()}
        self.keras = KerasPrograms(project, self.versions)
        self.loading = graph.loading(self.using(bool) | self.keras.old)  # These load TensorFlow.
        self.files = graph.loaded_by(*self.loading)
        self._scripts = scripts = frozenset(filter(self._is_script, self.loading))
        # What nothing imports is run or imported by the owner, even if it only defines things.
        self._entries = scripts | {
            path
            for path in self.loading
            if not graph.importers[path]
            and (
                outlines[path].usage.names
                or path in self.keras.old
                or not path.endswith("__init__.py")
            )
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
    def start_ups(self) -> dict[str, StartUp]:
        """The TF1 files that must make the start-up call, each with the form that it needs.

        Each file that builds something makes it, since anyone may import that file first. One
        that an eager or a TF2 program loads cannot choose the mode, and leaves that to its users.
        """
        graph, old = self._graph, self.of_dialect(self._outlines, Dialect.TF1)
        in_modern = graph.loaded_by(*self._modern)
        shared = graph.loaded_by(*self._eager_by_default) | in_modern
        building = self.building & old
        importers = (
            graph.importers[path] for path in graph.loading(self.building & shared) & shared
        )
        starting = building.union(*importers) & old
        switching = (starting & self._in_graph_program) - shared
        # It turns eager execution on itself, and no module that it imports later may undo that.
        switching |= (self._declaring & graph.programs_with(switching) & old) - shared
        scripts = graph.loading(self.building) & self._scripts & shared & old
        return {
            **dict.fromkeys(starting - in_modern, StartUp.EAGER),
            **dict.fromkeys(scripts - self._eager, StartUp.AS_SCRIPT),
            **dict.fromkeys(switching, StartUp.GRAPH),
        }

    @cached_property
    def building(self) -> Paths:
        """The files whose own code may build an op, or takes a class from Keras or Estimator."""
        return self._borrowing.union(
            path
            for outlines in (self._first, self._outlines)
            for path, outline in outlines.items()
            if any(map(may_build, outline.usage.applied))
        )

    @cached_property
    def with_estimator(self) -> Paths:
        """The files whose program needs more of Estimator than the names of its modes."""
        return self.beside(lambda name: is_estimator(name) and ".ModeKeys." not in name)

    @cached_property
    def estimating(self) -> Paths:
        """The files that need `tf.estimator` to be there."""
        return self.using(is_estimator) & self.with_estimator

    @cached_property
    def _borrowing(self) -> Paths:
        """The files that use a name which only a prepared TensorFlow gets right."""
        return self.using(is_from_keras) | self.estimating | self.keras.old

    @cached_property
    def in_graph_mode(self) -> Paths:
        """The files that only run with TF1 behaviour switched on."""
        graph, outlines = self._graph, self._outlines.items()
        switched = {path for path, outline in outlines if "tf.disable_v2_behavior" in outline.uses}
        eager = self._eager - graph.loading(switched)
        return (self._in_graph_program | graph.loaded_by(*switched)) - graph.loaded_by(*eager)

    @cached_property
    def _in_graph_program(self) -> Paths:
        """The files that a TF1 program loads, unless that is eager."""
        others = self._graph.loaded_by(*self._eager) - self._scripts
        return self._graph.loaded_by(
            *self.of_dialect(self.loading - others - self._eager, Dialect.TF1)
        )

    @cached_property
    def _eager(self) -> Paths:
        # An imported script's own `enable_eager_execution()` stands under its main guard.
        libraries = (p for p in self._declaring if not self._outlines[p].usage.has_main_guard)
        return self._graph.loading(libraries).union(
            self._declaring, self._eager_by_default, self._modern
        )

    @cached_property
    def _declaring(self) -> Paths:
        return frozenset(path for path, o in self._outlines.items() if o.usage.enables_eager)

    @cached_property
    def _modern(self) -> Paths:
        return self._entries - self.of_dialect(self._entries, Dialect.TF1)

    @cached_property
    def _eager_by_default(self) -> Paths:
        """The TF1 programs that need no graph, and run eagerly without asking for it."""
        graph, outlines = self._graph, self._outlines.items()
        with_graph = self.using(lambda name: needs_graph(api_name(name))).union(
            self.keras.standing_in,
            (path for path, o in outlines if makes_iterators(o) or _zips_a_shuffle(o)),
        )
        suited = graph.loading(path for path, outline in outlines if _suits_eager(outline))
        drained = filter(self._lost_its_session, self._outlines)
        started = (path for path in self._entries if self._outlines[path].usage.starts_eagerly)
        undeclared = (self._entries & suited).union(started) - graph.loading(self._declaring)
        return (undeclared - graph.loading(with_graph)).union(drained)

    def _lost_its_session(self, path: str) -> bool:
        """Whether an earlier rule made this an eager loop."""
        before, now = self._first[path].uses, self._outlines[path].uses
        had_one = any(use.endswith("Session") for use in before - now)
        return had_one and not any(map(needs_graph, now))

    def working(self, prepared: Paths) -> Paths:
        """The files whose import may use TensorFlow before one of `prepared` has set it up."""
        unprepared = self._graph.loading(self.building - prepared) - prepared
        return self._graph.loading(
            path
            for path in unprepared
            if path in self._borrowing
            or any(
                not callee or may_build(callee) or self.lies_in(self.loading, path, callee)
                for callee in self._outlines[path].usage.called_on_import
            )
        )

    def lies_in(self, files: Paths, importer: str, name: str) -> bool:
        """Whether a name that a file imports comes from one of these files."""
        place = self._graph.locate(importer, name)
        return place is not None and place[0] in files
