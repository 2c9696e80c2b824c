"""Finds the programs of a tree, and what each needs before its first TensorFlow call."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary

from tfmigrate.codemods.analysis import catalog
from tfmigrate.codemods.analysis.graph_api import needs_graph
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.usage import LOST_MEMBERS
from tfmigrate.codemods.syntax.module import api_name

from .changed_ops import has_volumes, sees_changed_ops
from .dialects import find_dialects
from .successors import Dialect

_WITHOUT_IMPORT = LOST_MEMBERS | {"value"}  # These need no import to stop working.
_SHIM_CELLS = ("contrib_attention", "contrib_legacy_seq2seq", "contrib_rnn")
_LOADERS = {"importlib.import_module", "imp.load_source", "imp.load_module", "runpy.run_path"}
_SAVES = re.compile(
    r"\.(Saver|Supervisor|MonitoredTrainingSession|\w+_from_checkpoint\w*|Estimator)$"
)
_STARTS_PROGRAM = re.compile(r"tf\.((\w+\.)?\w*Session|app\.run)$")
_BUILDS_NOTHING = re.compile(r"tf\.(app\.flags|flags|logging|gfile|io\.gfile|(io\.)?\w+Feature)\b")
_KERAS_2_ONLY = re.compile(
    r"(layers|nn\.rnn_cell|estimator|feature_column\.(input_layer|linear_model))\b"
)


@dataclass(frozen=True)
class FileFacts:
    """What the rest of the tree means for one file."""

    dialect: Dialect
    switch: bool  # It must switch TF1 behaviour on.
    legacy_keras: bool  # It must select tf-keras.
    slim_repairs: bool  # It must repair tf-slim.
    tf1_ops: bool  # It must restore the operations that have changed.
    graph_mode: bool  # Every program that loads it switches TF1 behaviour on.
    loading_imports: frozenset[str]  # Its import targets that load TensorFlow,
    working_imports: frozenset[str]  # those that also call it,
    tree_callees: frozenset[str]  # and the imported names that lie in the tree.
    exported: frozenset[str]  # Its aliases that other files use; "*" if one imports them all.
    first_uses: frozenset[str]  # `Outline.uses` before the run.
    uses_keras: bool  # Its program does.
    has_saver: bool  # Its program saves or restores variables by name.
    estimator: bool  # Its program needs the Estimator API.
    own_members: frozenset[str]  # Lost members that a class of the tree also has.


_surveys: WeakKeyDictionary[Project, dict[str, FileFacts]] = WeakKeyDictionary()


def survey(project: Project) -> dict[str, FileFacts]:
    """Facts for each file that can share a process with TensorFlow; several rules ask."""
    if project not in _surveys:
        _surveys[project] = _Programs(project).facts()
    return _surveys[project]


def calls_tensorflow(callee: str) -> bool:
    return catalog.is_tensorflow(callee) and not _BUILDS_NOTHING.match(api_name(callee))


@cache
def _public(qualified: str) -> str:
    return catalog.lookup(qualified).public or ""


@cache
def _needs_slim(qualified: str) -> bool:
    target = catalog.lookup(qualified).target
    return target is not None and target.module.startswith(
        ("tf_slim", "tfmigrate_compat.contrib_layers")
    )


@cache
def _needs_keras_2(qualified: str) -> bool:
    target = catalog.lookup(qualified).target
    return (
        qualified.startswith(f"{catalog.V1}.keras")
        or bool(_KERAS_2_ONLY.match(_public(qualified)))
        or (target is not None and target.module.endswith(_SHIM_CELLS))
    )


def _is_estimator(qualified: str) -> bool:
    return catalog.is_estimator(_public(qualified)) and ".ModeKeys." not in qualified


class _Programs:
    def __init__(self, project: Project) -> None:
        self.graph, self.outlines = project.graph, project.outlines
        self.sources = project.sources
        self.first = project.first_outlines
        self.dialects = find_dialects(self.first, self.graph)
        self.loading = self.graph.loading(self._using(bool))
        self.scripts = set(filter(self._is_script, self.loading))
        # What nothing imports is run or imported by the owner, even if it only defines things.
        self.entries = self.scripts | {
            path
            for path in self.loading
            if not self.graph.importers[path]
            and (self.outlines[path].usage.names or not path.endswith("__init__.py"))
        }
        # A test starts no program of the owner's, so a library that only tests load has no script.
        real = (path for path in self.scripts if "tf.test.main" not in self.outlines[path].uses)
        self.in_script = self._loaded_by(real)
        self.volumes = self.graph.programs_with(
            path for path, outline in self.outlines.items() if has_volumes(outline)
        )
        self.loaders = {
            path
            for path, outline in self.outlines.items()
            if outline.uses & _LOADERS or "__import__(" in project.sources[path].text
        }

    def _using(self, wanted: Callable[[str], bool]) -> set[str]:
        outlines = self.outlines.items()
        return {path for path, outline in outlines if any(map(wanted, outline.usage.names))}

    def _loaded_by(self, paths: Iterable[str]) -> set[str]:
        seen = set(paths)
        pending = list(seen)
        while pending:
            new = self.graph.imports[pending.pop()] - seen
            seen |= new
            pending += new
        return seen

    def _is_script(self, path: str) -> bool:
        outline = self.outlines[path]
        called = map(api_name, outline.usage.called_on_import)
        if outline.usage.has_main_guard or any(map(_STARTS_PROGRAM.match, called)):
            return True
        return outline.runs_code and not self.graph.importers[path]

    def _starts(self, users: set[str]) -> set[str]:
        """Where to prepare for these files: in their scripts, or else in themselves.

        A script that imports by a name made at run time may load any of them.
        """
        loading = self.graph.loading(users | self.loaders) if users else frozenset()
        return (self.entries & loading) | (users - self.in_script)

    def _eager_programs(self) -> frozenset[str]:
        outlines = self.outlines.items()
        declared = {path for path, outline in outlines if outline.usage.enables_eager}
        drained = {path for path, outline in outlines if self._lost_its_session(path)}
        modern = {path for path in self.entries if self.dialects[path] is not Dialect.TF1}
        # An imported script's own `enable_eager_execution()` stands under its main guard.
        libraries = {path for path in declared if not self.outlines[path].usage.has_main_guard}
        return self.graph.loading(libraries) | declared | drained | modern

    def _lost_its_session(self, path: str) -> bool:
        """An earlier rule made this an eager loop."""
        before, now = self.first[path].uses, self.outlines[path].uses
        had_one = any(use.endswith("Session") for use in before - now)
        return had_one and not any(map(needs_graph, now))

    def _builds_graph(self, path: str) -> bool:
        outline = self.outlines[path]
        iterators = {"make_one_shot_iterator", "make_initializable_iterator"} & outline.attributes
        return self.dialects[path] is Dialect.TF1 and (
            bool(iterators - outline.usage.defines)
            or any(needs_graph(api_name(name)) for name in outline.usage.names)
        )

    def _sees_changed_ops(self, path: str) -> bool:
        is_tf1 = self.dialects[path] is Dialect.TF1
        return is_tf1 and sees_changed_ops(
            self.outlines[path], self.sources[path].text, path in self.volumes
        )

    def _works_on_import(self, path: str) -> bool:
        return any(
            not callee or calls_tensorflow(callee) or self._lies_in(self.loading, path, callee)
            for callee in self.outlines[path].usage.called_on_import
        )

    def _lies_in(self, files: frozenset[str], importer: str, name: str) -> bool:
        place = self.graph.locate(importer, name)
        return place is not None and place[0] in files

    def _exported(self, path: str) -> frozenset[str]:
        aliases = self.outlines[path].aliases
        if not any(".contrib" in meaning or ".python" in meaning for meaning in aliases.values()):
            return frozenset()
        places = (
            self.graph.locate(importer, name)
            for importer in self.graph.importers[path]
            for name in self.outlines[importer].imports
        )
        # A file that imports the module itself can reach every name in it.
        return frozenset((place[1] or ["*"])[0] for place in places if place and place[0] == path)

    def facts(self) -> dict[str, FileFacts]:
        graph, outlines, dialects = self.graph, self.outlines, self.dialects
        eager = self._eager_programs()
        # A library that only eager programs load must not switch for itself.
        only_eager = self._loaded_by(eager) - self.in_script
        builders = set(filter(self._builds_graph, outlines)) - only_eager
        switch = self._starts(builders) - eager
        switched = {path for path in outlines if "tf.disable_v2_behavior" in outlines[path].uses}
        graph_mode = self._loaded_by(switch | switched) - self._loaded_by(
            eager - graph.loading(switched)
        )
        slim = self._using(_needs_slim)
        keras = self._using(lambda name: _public(name).startswith("keras"))
        uses_keras = graph.programs_with(keras)
        keras = {path for path in keras if dialects[path] is not Dialect.TF2}
        legacy_keras = self._starts(keras | self._using(_needs_keras_2))
        slim_repairs = self._starts(slim)
        tf1_ops = self._starts(set(filter(self._sees_changed_ops, self.loading)))
        working = graph.loading(filter(self._works_on_import, self.loading))
        estimator = graph.programs_with(self._using(_is_estimator))
        has_saver = graph.programs_with(self._using(lambda name: bool(_SAVES.search(name))))
        own_members = frozenset().union(*(outline.usage.defines for outline in outlines.values()))
        starts = switch | legacy_keras | slim_repairs | tf1_ops

        def reaching(files: frozenset[str], path: str, names: frozenset[str]) -> frozenset[str]:
            wanted = names if path in starts else ()
            return frozenset(name for name in wanted if self._lies_in(files, path, name))

        return {
            path: FileFacts(
                dialect=dialects[path],
                switch=path in switch,
                legacy_keras=path in legacy_keras,
                slim_repairs=path in slim_repairs,
                tf1_ops=path in tf1_ops,
                graph_mode=path in graph_mode,
                loading_imports=reaching(self.loading, path, outlines[path].imports),
                working_imports=reaching(working, path, outlines[path].imports),
                tree_callees=reaching(self.loading, path, outlines[path].usage.called_on_import),
                exported=self._exported(path),
                first_uses=self.first[path].uses,
                uses_keras=path in uses_keras,
                has_saver=path in has_saver,
                estimator=path in estimator,
                own_members=own_members,
            )
            for path in self._loaded_by(self.loading)
            if path in self.loading or outlines[path].attributes & _WITHOUT_IMPORT
        }
