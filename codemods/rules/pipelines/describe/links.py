"""A link carries a dataset between two places while a pipeline is half converted.

In the draft's text a link is a pair of marker calls. `examples(tensors)` stands for the dataset of
those tensors, and `next(dataset)` for one of its elements. None is left in a finished draft.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.queue_api import LINK_PREFIX
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.findings import PipelineId

_MARKER = re.compile(rf"{LINK_PREFIX}([a-z]+)_(\d+)")
# The calls that can fail and serve only some parts of an element, each with those parts' keys.
Fallible = dict[Place, set[object]]


class Marker(StrEnum):
    EXAMPLES = "examples"
    NEXT = "next"
    QUEUE = "queue"  # A dataset where a producer's queue was.
    PROVIDE = "provide"  # The key and record behind a slim provider.
    EACH = "each"  # One of the equal inputs of a `*_join`, and how many there were.


class Structure(NamedTuple):
    """A dataset element: one tensor or dict, or a tuple of `length` tensors, if that is known."""

    is_tuple: bool = False
    length: int | None = None


@dataclass
class Link:
    number: int
    owners: set[PipelineId]
    structure: Structure = field(default_factory=Structure)
    threads: str = ""  # Those of the batch downstream, as the code upstream can name them.
    readers: str = ""  # Each of this many inputs of a join had a reader of its own.
    # Of a join whose ops can be counted: its inputs, and how often their steps were built.
    inputs: str = ""
    copies: str = ""
    shares_reader: bool = False
    stateful: bool = False  # Upstream uses tables or variables.
    default: Place | None = None  # Upstream uses this `placeholder_with_default`.
    fallible: Fallible = field(default_factory=dict)
    batched: bool = False
    was_list: bool = False  # The tuple stands for a list.
    variable: str = ""  # A new variable that holds the dataset, and may be assigned again.

    def call(self, marker: Marker, *arguments: str) -> str:
        return f"{LINK_PREFIX}{marker}_{self.number}({', '.join(arguments)})"

    def examples(self, parts: list[str]) -> str:
        """The dataset whose elements are these expressions."""
        return self.call(Marker.EXAMPLES, f"({', '.join(parts)})" if len(parts) > 1 else parts[0])

    def unpacking(self, names: Iterable[str], dataset: str) -> str:
        """The statement that gives one element's parts their old names."""
        return f"{', '.join(names)} = {self.call(Marker.NEXT, dataset)}"


def marker_of(place: Place) -> Marker | None:
    match = _MARKER.fullmatch(place.called_builtin)
    return Marker(match[1]) if match else None


def link_number(place: Place) -> int:
    return int(place.called_builtin.rpartition("_")[2])
