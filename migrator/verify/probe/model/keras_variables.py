"""A Keras model's weights and slots, under names that every version of Keras would give them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .recording import storable
from .variables import Store, Variable


class KerasVariables(Store):
    def __init__(self, model: Any, backend: Any, has_slots: bool, is_fresh: Any) -> None:
        """`is_fresh` says of a weight that it still holds an unseeded initial value."""
        self._backend = backend
        self.weights: dict[str, Any] = {}
        # In a graph, a model trains the weights that it had when it was compiled.
        stepped = getattr(model, "_collected_trainable_weights", model.trainable_weights)
        trainable = {id(weight) for weight in stepped}
        found = []
        for layer, weight in _weights(model, set()):
            role = weight.name.partition(":")[0].rpartition("/")[2]
            initializer = getattr(getattr(layer, "cell", layer), f"{_stem(role)}_initializer", None)
            is_drawn = is_fresh(weight) and getattr(initializer, "seed", None) is None
            name = f"{layer.name}/{role}"
            found.append(self._add(name, weight, layer, id(weight) in trainable, is_drawn))
        for name, slot, owner in self._slots(model, stepped, found) if has_slots else ():
            found.append(self._add(name, slot, None, False, False))
            found[-1].place = owner and owner.place
        Store.__init__(self, found)

    def _add(self, name: str, weight: Any, layer: Any, trains: bool, is_drawn: bool) -> Variable:
        while name in self.weights:
            name += "'"
        self.weights[name] = weight
        dtype = getattr(getattr(weight.dtype, "base_dtype", None), "name", weight.dtype)
        shape = [int(size) for size in weight.shape]
        return Variable(name, str(dtype), shape, PLACES.get(id(layer)), trains, is_drawn)

    def _slots(self, model: Any, stepped: list[Any], weights: list[Variable]) -> list[Any]:
        optimizer: Any = getattr(model, "optimizer", None)
        slots = []
        if hasattr(optimizer, "get_slot_names"):
            for weight in weights:
                for kind in sorted(optimizer.get_slot_names()) if weight.is_trainable else ():
                    slot = _slot(optimizer, self.weights[weight.name], kind)
                    slots += [] if slot is None else [(f"{weight.name}/{kind}", slot, weight)]
            return slots
        if hasattr(optimizer, "updates") and stepped:
            by_id = {id(self.weights[weight.name]): weight for weight in weights}
            return _listed_slots(model, [by_id.get(id(weight)) for weight in stepped])
        own = getattr(optimizer, "variables", None) or getattr(optimizer, "weights", [])
        own = own if isinstance(own, list) else own()
        family = type(optimizer).__module__.partition(".")[0]  # Each library has its own order.
        return [(f"{family} optimizer/{index}", slot, None) for index, slot in enumerate(own)]

    def read(self, names: list[str]) -> dict[str, Any]:
        weights = [self.weights[name] for name in names]
        if hasattr(self._backend, "batch_get_value"):
            values = self._backend.batch_get_value(weights)
        else:
            values = [weight.numpy() for weight in weights]
        return {name: np.array(storable(values[index])) for index, name in enumerate(names)}

    def write(self, values: dict[str, Any]) -> None:
        pairs = [(self.weights[name], values[name]) for name in sorted(values)]
        if hasattr(self._backend, "batch_set_value"):
            self._backend.batch_set_value(pairs)
        else:
            for weight, value in pairs:
                weight.assign(value)


PLACES: dict[int, Any] = {}  # Where each layer was made, by its id.


def _weights(layer: Any, seen: set[int]) -> Iterator[tuple[Any, Any]]:
    """Each with its layer. An RNN's cell does not count, as only later versions name it."""
    for inner in getattr(layer, "layers", ()):
        yield from _weights(inner, seen)
    for weight in layer.weights:
        if id(weight) not in seen:
            seen.add(id(weight))
            yield layer, weight


def _listed_slots(model: Any, owners: list[Any]) -> list[Any]:
    """Standalone Keras lists them kind by kind, and only for the model that it prepared last."""
    listed = vars(model.train_function).setdefault(
        "slots", list(vars(model.optimizer).get("weights", ()))
    )
    slots = [slot for slot in listed if len(slot.shape)]
    if len(slots) % len(owners) or None in owners:
        return [(f"optimizer/{index}", slot, None) for index, slot in enumerate(slots)]
    places = [divmod(index, len(owners)) for index in range(len(slots))]
    return [
        (f"{owners[i].name}/slot {kind}", slots[kind * len(owners) + i], owners[i])
        for kind, i in places
    ]


def _stem(role: str) -> str:
    return role[: -len("_kernel")] if role.endswith("_kernel") else role


def _slot(optimizer: Any, weight: Any, kind: str) -> Any:
    try:
        return optimizer.get_slot(weight, kind)
    except KeyError:  # It got no gradient.
        return None
