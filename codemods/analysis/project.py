"""The tree, or a part of it, during a rewrite. Modules are parsed when a rule asks for them."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cache
from typing import Any, TypeVar

from tfmigrate.codemods.analysis.ledger import PipelineLedger
from tfmigrate.codemods.analysis.programs.evidence import Background, Ruling
from tfmigrate.codemods.analysis.programs.import_graph import ImportGraph
from tfmigrate.codemods.analysis.programs.lookups import GraphReader, Lookup
from tfmigrate.codemods.analysis.programs.outline import Outline, outline_of
from tfmigrate.codemods.findings import Finding
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module, parsed
from tfmigrate.codemods.syntax.source import Source

T = TypeVar("T")
Scan = Callable[[Module], T]  # Gives plain facts about one file.


class Project:
    def __init__(
        self,
        sources: Mapping[str, Source],
        outlines: Mapping[str, Outline],
        read_only: frozenset[str] = frozenset(),
        scans: Mapping[str, Mapping[Scan[Any], Any]] | None = None,
        background: Background | None = None,
    ) -> None:
        self.rule = ""  # The name of the rule that is running.
        self._scans = scans or {}
        self.sources = dict(sources)
        self.outlines = dict(outlines)
        self.read_only = read_only  # Analysed, but never changed or reported.
        self.bound_together: list[frozenset[str]] = []  # Files whose edits only work together.
        self.graph = ImportGraph(self.outlines)
        self.lookups: Sequence[Lookup] = ()  # In a part: those of the tree's loaders of graphs.
        self.graph_readers: Sequence[GraphReader] = ()  # In a part: those of the whole tree.
        self.findings: list[Finding] = []
        self.pipelines = PipelineLedger()
        self._modules: dict[str, list[Module]] = {}
        self.first_outlines = dict(self.outlines)  # From before any rule of this project's phases.
        self.background = background or Background()
        self.original_outlines = self.first_outlines | dict(self.background.outlines)
        self.rulings: dict[str, dict[str, Ruling]] = {}  # By subject, then by file.
        self.newcomers: set[str] = set()  # Files that joined a program after it was migrated.

    def scanned(self, scan: Scan[T]) -> dict[str, T]:
        """What a rule's `scan` gave for each file, as it was read."""
        return {path: self._scans[path][scan] for path in self.sources}

    def scanned_originals(self, scan: Scan[T]) -> dict[str, T]:
        """The same for the originals of those files that earlier runs have changed."""
        return {path: scans[scan] for path, scans in self.background.scans.items()}

    def files_naming(self, is_wanted: Callable[[str], object]) -> list[str]:
        """The files that import or use a name which passes the test."""
        is_wanted = cache(is_wanted)
        return [
            path
            for path, outline in self.outlines.items()
            if any(map(is_wanted, outline.uses)) or any(map(is_wanted, outline.imports))
        ]

    def module(self, path: str) -> Module:
        source = self.sources[path]
        # The first version stays beside the latest: a dropped draft goes back to it.
        versions = self._modules.setdefault(path, [])
        for module in versions:
            if module.source == source:
                return module
        versions[1:] = [parsed(source, *self.graph.borrowed(path).items())]
        return versions[-1]

    def update(self, source: Source) -> None:
        """Take a file's new text. Nodes of its earlier `Module` are no longer current."""
        if source != self.sources[source.path]:
            self.sources[source.path] = source
            self.outlines[source.path] = outline_of(self.module(source.path))

    def take(self, source: Source, outline: Outline | None) -> None:
        """Like `update`, for a file that was rewritten and outlined elsewhere."""
        if source != self.sources[source.path]:
            self._modules.pop(source.path, None)
            self.sources[source.path] = source
        if outline:
            self.outlines[source.path] = outline

    def forget_modules(self) -> None:
        for versions in self._modules.values():
            for module in versions:
                module.forget_analyses()
        self._modules.clear()

    def editor(self, path: str) -> Editor:
        """A new editor for the running rule. `commit` takes its result."""
        return Editor(self.module(path), self.rule, self.graph.is_star_imported(path))

    def commit(self, editor: Editor) -> None:
        self.update(editor.result())
        self.findings += editor.findings

    def draft(self) -> "Project":
        """A copy to try edits on. It shares the parsed modules and the import graph."""
        draft = copy(self)
        draft.sources, draft.outlines = dict(self.sources), dict(self.outlines)
        draft.findings, draft.pipelines, draft.bound_together = [], self.pipelines.draft(), []
        return draft

    def adopt(self, draft: "Project") -> None:
        self.sources.update(draft.sources)
        self.outlines.update(draft.outlines)
        self.findings += draft.findings
        self.pipelines.adopt(draft.pipelines)
        self.bound_together += draft.bound_together
