"""Calls the `softmax_loss_function` that a program gives to a sequence loss."""

import inspect
from typing import Any


def call_loss(function: Any, labels: Any, logits: Any) -> Any:
    """Early releases passed these by position, in either order; the parameters' names tell."""
    names = list(inspect.signature(function).parameters)[:2]
    is_labels = ["label" in name or "target" in name for name in names]
    if is_labels in ([True, False], [False, True]) and set(names) != {"labels", "logits"}:
        return function(labels, logits) if is_labels[0] else function(logits, labels)
    return function(labels=labels, logits=logits)
