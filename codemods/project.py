"""The whole tree during a rewrite. Modules are parsed when a rule asks for them."""

from collections.abc import Mapping

from codemods.findings import Finding, PipelineReport
from codemods.import_graph import ImportGraph
from codemods.outline import Outline, outline_of
from codemods.syntax.module import Module
from codemods.syntax.source import Source


class Project:
    def __init__(
        self,
        sources: Mapping[str, Source],
        outlines: Mapping[str, Outline],
        rules: frozenset[str],
        read_only: frozenset[str] = frozenset(),
    ) -> None:
        self.sources = dict(sources)
        self.outlines = dict(outlines)
        self.rules = rules  # Names of the rules that run.
        self.read_only = read_only  # Analysed, but never changed or reported.
        self.bound_together: list[frozenset[str]] = []  # Files whose edits only work together.
        self.graph = ImportGraph(self.outlines)
        self.findings: list[Finding] = []
        self.pipelines: list[PipelineReport] = []
        self._modules: dict[str, Module] = {}
        for path, outline in outlines.items():
            if self._uses_borrowed_names(path, outline):
                self.outlines[path] = outline_of(self.module(path))

    def _uses_borrowed_names(self, path: str, outline: Outline) -> bool:
        borrowed = self.graph.borrowed(path)
        prefixes = tuple(f"{name}." for name in borrowed)
        return any("." not in name for name in borrowed) or any(
            f"{use}.".startswith(prefixes) for use in outline.uses
        )

    def module(self, path: str) -> Module:
        if path not in self._modules:
            self._modules[path] = Module(self.sources[path], self.graph.borrowed(path))
        return self._modules[path]

    def update(self, source: Source) -> None:
        """Take a file's new text. Nodes of its earlier `Module` are no longer current."""
        if source != self.sources[source.path]:
            self._modules[source.path] = Module(source, self.graph.borrowed(source.path))
            self.sources[source.path] = source
            self.outlines[source.path] = outline_of(self._modules[source.path])
