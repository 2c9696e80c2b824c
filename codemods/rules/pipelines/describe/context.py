"""What the analysis knows about one state of the draft."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tfmigrate.codemods.analysis.apis.queue_api import BATCHES, SOURCES
from tfmigrate.codemods.analysis.apis.seeds import GRAPH_SEEDS
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.programs.outline import Outline
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import SEQUENCES, Kind
from tfmigrate.codemods.findings import PipelineId

from .identity import ids_in
from .links import Link, Marker, link_number, marker_of
from .queue_calls import HEAD_MARKERS, queue_calls

_LEARN_ESTIMATOR = re.compile(r"tf\.contrib\.learn\..*(Classifier|Estimator|Regressor)$")


@dataclass
class Memory:
    """What one round of edits to a draft leaves for the next."""

    links: list[Link] = field(default_factory=list)
    edited: set[str] = field(default_factory=set)  # The files that can hold markers.
    record_takers: set[tuple[str, str]] = field(default_factory=set)  # Helpers, by file and name.


class Context(Facts):
    def __init__(self, project: Project, memory: Memory | None = None) -> None:
        super().__init__(project, is_source=lambda call: marker_of(call) in HEAD_MARKERS)
        self.project, self.memory = project, memory or Memory()
        self.batched: dict[tuple[ast.AST, ...], bool] = {}  # Whether these values reach a batch.
        self.new_globals: set[tuple[str, str]] = set()  # By file and name, for this round.
        self._marked_kinds = self.values.gathering(self._marked_kind)
        self._by_body: dict[str, dict[ast.AST, list[Place]]] = {}
        self._ids: dict[str, dict[ast.AST, PipelineId]] = {}

    @cached_property
    def has_learn_predictions(self) -> bool:
        """learn's `predict` reads all of a queue, but only the first batch of a dataset.

        The shim's tells a former queue by its `inputs.get_next`.
        """
        outlines = self.project.outlines.values()
        return any(a.startswith("predict") for o in outlines for a in o.attributes) and any(
            map(_LEARN_ESTIMATOR.match, (use for outline in outlines for use in outline.uses))
        )

    def calls(self) -> Iterator[Place]:
        """`queue_calls` of every file."""
        names = SOURCES.keys() | BATCHES.keys()
        for path, outline in self.project.outlines.items():
            if path in self.memory.edited or not names.isdisjoint(outline.uses):
                yield from queue_calls(self.project.module(path))

    def calls_beside(self, place: Place) -> list[Place]:
        """`queue_calls` of the same function."""
        if place.module.path not in self._by_body:
            by_body = self._by_body[place.module.path] = {}
            for call in queue_calls(place.module):
                by_body.setdefault(call.body, []).append(call)
        return self._by_body[place.module.path].get(place.body, [])

    def id_of(self, place: Place) -> PipelineId:
        """The id of the pipeline that starts here. Other places get one that no pipeline has."""
        module, node = place
        if module.path not in self._ids:
            self._ids[module.path] = ids_in(self.project, module)
        return self._ids[module.path].get(node) or PipelineId(module.path, module.line(node), -1)

    def new_link(self, owners: set[PipelineId], **facts: Any) -> Link:
        self.memory.links.append(Link(len(self.memory.links), set(owners), **facts))
        return self.memory.links[-1]

    def link(self, marker: Place) -> Link:
        return self.memory.links[link_number(marker)]

    def owners(self, head: Place) -> set[PipelineId]:
        return self.link(head).owners if marker_of(head) else {self.id_of(head)}

    def kinds(self, place: Place) -> set[Kind]:
        marked = self._marked_kinds(place)
        return set(marked) if marked and Kind.UNKNOWN not in marked else self.types.of(place).kinds

    def is_list(self, place: Place) -> bool:
        """Whether the owner's code had a list here, which may be travelling as a tuple."""
        origin = self.values.origin(place)
        if origin and marker_of(origin) is Marker.NEXT:
            return self.link(origin).was_list
        return self.kinds(place) & SEQUENCES == {Kind.LIST}

    def _marked_kind(self, origin: Place) -> list[Kind]:
        if marker_of(origin) is not Marker.NEXT:
            return [Kind.UNKNOWN]
        return [Kind.TUPLE if self.link(origin).structure.is_tuple else Kind.TENSOR]

    def outlines(self, place: Place) -> dict[str, Outline]:
        """Those of the files in a program with this place."""
        related = self.values.symbols.related(place.module.path)
        return {path: self.project.outlines[path] for path in related}

    def uses(self, place: Place) -> set[str]:
        """Library names used anywhere in a program with this place."""
        return self.values.symbols.uses(place.module.path)

    def seeds_python(self, place: Place) -> bool:
        """Whether a program with this place seeds Python's or NumPy's random numbers."""
        return any(use.endswith("random.seed") for use in self.uses(place))

    def seeds_graph(self, place: Place) -> bool:
        is_configured = any(o.usage.seeds_estimator for o in self.outlines(place).values())
        return is_configured or not GRAPH_SEEDS.isdisjoint(self.uses(place))
