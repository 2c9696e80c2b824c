"""A native program's datasets, and the elements that it takes from them."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import tensorflow as tf
from tensorflow.python.data.ops import dataset_ops

from ..patching import replace

_MOST_DATASETS, _MOST_ELEMENTS = 500, 16


class UnreadDatasets:
    def __init__(self, is_probing: Callable[[], bool]) -> None:
        self._is_probing = is_probing
        self._made: deque[Any] = deque(maxlen=_MOST_DATASETS)
        replace(dataset_ops.DatasetV2, "__init__", self._make)

    def _make(self, real: Any, dataset: Any, *args: Any, **keywords: Any) -> None:
        real(dataset, *args, **keywords)
        if tf.executing_eagerly() and not self._is_probing():
            self._made.append(dataset)

    def candidates(self) -> list[Any]:
        """First those that no other is made from. Their inner stages may serve as well."""
        inner = {id(source) for dataset in self._made for source in _sources(dataset)}
        last = [dataset for dataset in self._made if id(dataset) not in inner]
        return [*last, *(dataset for dataset in reversed(self._made) if id(dataset) in inner)]


def _sources(dataset: Any) -> list[Any]:
    adapted = [dataset._dataset] if isinstance(dataset, dataset_ops.DatasetV1Adapter) else []
    return [*adapted, *dataset._inputs()]


@dataclass
class Element:
    dataset: Any
    specs: list[Any]
    tensors: list[Any]


class Elements:
    """Tells a batch from a feed, among a step's arguments."""

    def __init__(self) -> None:
        self._datasets: Any = weakref.WeakKeyDictionary()
        self._latest: deque[Element] = deque(maxlen=_MOST_ELEMENTS)

    def watch(self, iterator: Any, dataset: Any) -> None:
        self._datasets[iterator] = dataset

    def add(self, iterator: Any, element: Any) -> None:
        tensors = tf.nest.flatten(element, expand_composites=True)
        specs = tf.nest.flatten(iterator.element_spec, expand_composites=True)
        if all(isinstance(spec, tf.TensorSpec) for spec in specs):
            self._latest.append(Element(self._datasets.get(iterator), specs, tensors))

    def among(self, values: list[Any]) -> list[tuple[Element, list[list[int]]]]:
        """Each with the positions at which its tensors stand, in the order of those."""
        found = []
        for element in self._latest:
            uses = [[i for i, value in enumerate(values) if value is t] for t in element.tensors]
            if any(uses):
                found.append((element, uses))
        return sorted(found, key=lambda pair: min(filter(None, pair[1])))
