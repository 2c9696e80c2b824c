"""A native program's variables, under the names that they had in its graph."""

from __future__ import annotations

import weakref
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import ops
from tensorflow.python.ops import resource_variable_ops

from ..model.places import here
from ..model.recording import storable
from ..model.starts import Starts
from ..model.variables import Store, Variable
from ..patching import replace


def outer_graph() -> Any:
    """It has no ops, and holds the collections."""
    return ops._default_graph_stack._GetGlobalDefaultGraph()


class Registry:
    """Knows each variable from its making."""

    def __init__(self, starts: Starts) -> None:
        self._starts = starts
        self._by_handle: Any = weakref.WeakValueDictionary()
        self._made: dict[int, Any] = {}  # By id: its description, and its graph's collections.

    def install(self) -> None:
        replace(resource_variable_ops.ResourceVariable, "__init__", self._make)

    def _make(self, real: Any, variable: Any, *args: Any, **keywords: Any) -> None:
        real(variable, *args, **keywords)
        name, shape = variable.name.partition(":")[0], variable.shape
        sizes = shape.as_list() if shape.is_fully_defined() else None
        is_drawn = self._starts.settle(name)
        described = Variable(name, variable.dtype.name, sizes, here(), variable.trainable, is_drawn)
        self._by_handle[id(variable.handle)] = variable
        self._made.pop(id(variable), None)
        self._made[id(variable)] = described, outer_graph()._collections

    def with_handle(self, handle: Any) -> Any:
        return self._by_handle.get(id(handle))

    def knows(self, variable: Any) -> bool:
        return isinstance(variable, tf.Variable) and self.with_handle(variable.handle) is variable

    def name_of(self, variable: Any) -> str:
        return str(self._made[id(variable)][0].name)

    def collections_of(self, variable: Any, keys: Any) -> list[str]:
        collections = self._made[id(variable)][1]
        return [key for key in keys if any(v is variable for v in collections.get(key, ()))]

    def store(self, used: list[Any], expected: list[Any]) -> EagerVariables:
        """Those of the `used` ones' model. A local one counts from when the original lists it."""
        collections = self._made[id(used[0])][1] if used else outer_graph()._collections
        names = {name for name, _, _ in expected}
        local = [v for v in collections.get("local_variables", ()) if self.knows(v)]
        listed = [v for v in local if self.name_of(v) in names]
        found = {
            id(v): v
            for v in (*collections.get(tf.compat.v1.GraphKeys.GLOBAL_VARIABLES, ()), *listed, *used)
        }
        return EagerVariables(
            [(made[0], found[key]) for key, made in self._made.items() if key in found]
        )


class EagerVariables(Store):
    def __init__(self, pairs: list[Any]) -> None:
        self._variables: dict[str, Any] = {}
        for described, variable in pairs:
            while described.name in self._variables:
                described.name += "'"  # So that a second one of a name shows.
            self._variables[described.name] = variable
        Store.__init__(self, [described for described, _ in pairs])

    def read(self, names: list[str]) -> dict[str, Any]:
        return {name: np.array(storable(self._variables[name].numpy())) for name in names}

    def write(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            self._variables[name].assign(value)
