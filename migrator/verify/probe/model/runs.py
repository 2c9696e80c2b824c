"""What a `Session.run` does, as far as the graph tells."""

from __future__ import annotations

import re
from typing import Any

import tensorflow as tf

from ..graphs import (
    LAYERS,
    VARIABLES,
    in_order,
    inputs_of,
    is_enclosed,
    is_gradient,
    is_tap,
    is_variable,
    reach,
    starts_input,
)
from . import closeness, draws, objectives
from .graph_variables import ASSIGNS, collected, initializer_of, moved_by_pipelines, written_by
from .kinks import Kinks
from .races import Races
from .steps import EVALUATION, READ, TRAINING

SETUP = "setup"  # It initialises, restores, saves or starts something. Only its effect counts.
LOOK = "look"  # It fetches variables as they are, or computes with the global step alone.

_HOUSEKEEPING = ("Save", "Restore", "MakeIterator", "IteratorToStringHandle", "InitializeTable")
_UNSTEADY = ("QueueSize", "QueueIsClosed", "ReaderNum", "Timestamp", "GetSessionHandle", "Encode")
_CHOICES = ("ArgMax", "ArgMin", "InTopK", "TopK", "Round", "NonMaxSuppression", "CTC")
_COMPARISONS = ("Greater", "GreaterEqual", "Less", "LessEqual")
_GRADIENT_OF = re.compile(r"gradients(?:_\d+)?/(.+?)_grad(?:_\d+)?/")
_SETTING = re.compile(r"(lr|alpha|momentum|rho|beta[12]|epsilon|l[12])$")
_BARE = {*VARIABLES, "Identity", "ReadVariableOp"}
_CHECKS = ("IsVariableInitialized", "VarIsInitializedOp")


def needed_for(roots: Any, fed: Any) -> set[Any]:
    """The ops that will run, up to the pipelines."""
    ops = [getattr(root, "op", root) for root in roots if root.name not in fed]

    def sources(op: Any) -> list[Any]:
        return [] if is_tap(op) else [i for i in inputs_of(op, fed) if not starts_input(i)]

    return reach(ops, sources)


class Run:
    def __init__(self, graph: Any, own: list[Any], hooks: list[Any], fed: Any) -> None:
        """`own` are the program's fetches. What `hooks` add can depend on the clock."""
        self.graph, self.fed = graph, fed
        self.everything = needed_for([*own, *hooks], fed)
        self.writers = in_order(filter(written_by, self.everything))
        self.written = {variable for op in self.writers for variable in written_by(op)}
        own = [fetch for fetch in own if not _is_summary(fetch, fed)]
        self.results = [fetch for fetch in own if _has_value(fetch)]
        self.loss = _objective(graph, needed_for(own, fed), fed)
        self.roots = [*own, *self.writers, *([] if self.loss is None else [self.loss])]
        self.ops = needed_for(self.roots, fed)
        self.kind = self._kind()
        self.computations: dict[str, Any] = {}  # For each way of finding its batches.

    def _kind(self) -> str:
        kinds = {op.type for op in self.ops}
        variables = set(filter(is_variable, self.ops))
        if any(kind.startswith(_HOUSEKEEPING) for kind in kinds):
            return SETUP
        # With no variable left, as after `num_epochs` has gone, this check is only a constant.
        if any("report_uninitialized_" in op.name for op in self.ops):
            return SETUP
        updates = [op for op in self.writers if not self._only_loads(op)]
        if updates:
            kept = {v for op in updates for v in written_by(op) if _is_float(v)}
            return TRAINING if kept - collected(self.graph, "local_variables") else EVALUATION
        if self.writers or not (self.results or self.fed):
            return SETUP
        if any(map(is_tap, self.ops)):
            return EVALUATION if variables or kinds & set(LAYERS) else READ
        users = [op for op in self.ops if not variables.isdisjoint(inputs_of(op))]
        if users and all(op.type in _CHECKS for op in users):
            return SETUP
        if not self.fed and any(kind.startswith(("Queue", "Reader")) for kind in kinds):
            return SETUP
        is_bare = kinds <= _BARE
        only_counts = variables and not any(map(_is_float, variables))
        return LOOK if (is_bare or only_counts) and not self.fed else EVALUATION

    def in_place(self) -> dict[str, Any] | None:
        """What it is known by, if a native program may do the same without a step."""
        used = {tensor.name for op in self.ops for tensor in op.inputs}
        is_fed = not used.union(result.name for result in self.results).isdisjoint(self.fed)
        if is_fed or any(is_tap(op) or is_gradient(op) for op in self.ops):
            return None
        return {
            "uses": sorted(op.name for op in self.ops if is_variable(op)),
            "writes": sorted(variable.name for variable in self.written),
            "types": [result.dtype.base_dtype.name for result in self.results],
            "is_bare": all(op.type in _BARE for op in self.ops),
            "draws": any(map(draws.is_draw, self.ops)),
        }

    def _only_loads(self, writer: Any) -> bool:
        if writer.type not in ASSIGNS:
            return False
        if writer is initializer_of(written_by(writer)[0]):
            return True
        sources = needed_for([writer.inputs[1]], self.fed)
        return not any(is_variable(op) or is_tap(op) for op in sources)

    def starting_draws(self) -> list[tuple[str, Any]]:
        """Those of a setup, each under the name of the first variable that is made from it."""
        found: dict[Any, str] = {}
        seen: set[Any] = set()

        def unseen(op: Any) -> list[Any]:
            return [source for source in inputs_of(op, self.fed) if source not in seen]

        for writer in self.writers:
            new = reach([writer], unseen)
            seen.update(new)
            own = [
                op for op in in_order(new & self.ops) if draws.is_draw(op) and not is_enclosed(op)
            ]
            for index, op in enumerate(own):
                found[op] = f"{written_by(writer)[0].name} {index}"
        return [(found[op], op) for op in in_order(found)]


class Computation:
    """The part of a run that lies after its batches."""

    def __init__(self, run: Run, batches: list[Any]) -> None:
        self.given = {*run.fed, *(tensor.name for batch in batches for tensor in batch.tensors)}
        self.ops = ops = needed_for(run.roots, self.given)
        sources = {op: [i for i in inputs_of(op, self.given) if i in ops] for op in ops}
        self._users: dict[Any, list[Any]] = {op: [] for op in ops}
        for op in ops:
            for source in sources[op]:
                self._users[source].append(op)
        self.races = Races(ops, sources, self._users)
        every_draw = in_order(filter(draws.is_draw, ops))
        self.draws = [op for op in every_draw if not is_enclosed(op)]
        self.enclosed_draws = [op for op in every_draw if is_enclosed(op)]
        self.is_left_to_chance = any(map(draws.hides_unseeded, ops)) or any(
            map(draws.is_unseeded, self.enclosed_draws)
        )
        self.is_half = any(t.dtype in (tf.float16, tf.bfloat16) for op in ops for t in op.outputs)
        used = {t.name for op in ops for t in op.inputs} | {t.name for t in run.results}
        feeds = [run.graph.get_tensor_by_name(name) for name in run.fed if name in used]
        self.feeds = sorted(feeds, key=lambda tensor: (tensor.op._id, tensor.value_index))
        unsteady = self._after(op for op in ops if op.type.startswith(_UNSTEADY))
        unsteady |= self._after(ops & moved_by_pipelines(run.graph))
        self._unsteady = unsteady | self.races.unsteady | (run.written & ops)
        self._discrete = self._after(op for op in ops if _is_choice(op))
        self._derived = self._after(filter(is_gradient, ops)) | self.races.after_update
        self.forward = ops - self._derived - self._unsteady
        self.callbacks = [op.get_attr("token") for op in in_order(ops) if "PyFunc" in op.type]
        self.is_new = True
        self.kinks = Kinks(ops if self._derived else set())
        self.settings = [
            (f"{name} of {written_by(op)[0].name}", op, tensor)
            for op in run.writers
            for name, tensor in _settings(op)
            if self.nature_of(tensor) in (closeness.COMPUTED, closeness.DISCRETE)
        ]
        racing = [op for op in run.writers if op in self.races.unsteady]
        self.unsteady_variables = {variable.name for op in racing for variable in written_by(op)}

    def _after(self, ops: Any) -> set[Any]:
        return reach(ops, self._users.__getitem__)

    def nature_of(self, tensor: Any) -> str:
        if tensor.op in self._unsteady:
            return closeness.UNSTEADY
        if tensor.op in self._derived:
            return closeness.DERIVED
        return closeness.DISCRETE if tensor.op in self._discrete else closeness.COMPUTED


def _objective(graph: Any, ops: set[Any], fed: Any) -> Any:
    """What the run's gradients are taken of, if computing that too has no effect."""
    names = (_GRADIENT_OF.search(op.name) for op in in_order(ops))
    guesses = (f"{match.group(1)}:0" for match in names if match)
    try:
        tensor = graph.get_tensor_by_name(objectives.of(graph, ops) or next(guesses, ""))
    except (KeyError, ValueError):
        return None
    op = tensor.op
    if is_enclosed(op) or not tensor.dtype.is_floating:
        return None
    more = [op for op in needed_for([op], fed) - ops if op.type != "ReadVariableOp"]
    is_harmful = any(
        op.op_def.is_stateful or op.type == "Placeholder" or written_by(op) for op in more
    )
    return None if is_harmful else tensor


def _settings(update: Any) -> list[tuple[str, Any]]:
    """An optimizer's rate, momentum and the like, each with TensorFlow's name for it."""
    if "Apply" not in update.type or is_enclosed(update):
        return []
    named = [(arg.name, update.inputs[i]) for i, arg in enumerate(update.op_def.input_arg)]
    named = [(name, tensor) for name, tensor in named if tensor.shape.ndims == 0]
    return [(name, tensor) for name, tensor in named if _SETTING.match(name)]


def _is_choice(op: Any) -> bool:
    """A dropout mask also comes from a comparison, but of a draw that both sides share."""
    if op.type in _COMPARISONS:
        return bool(op.inputs[0].dtype.is_floating) and "dropout" not in op.name.lower()
    return bool(op.type.startswith(_CHOICES))


def _is_float(variable: Any) -> bool:
    return bool(tf.as_dtype(variable.get_attr("dtype")).is_floating)


def _has_value(fetch: Any) -> bool:
    return not isinstance(fetch, tf.Operation) and fetch.dtype not in (tf.resource, tf.variant)


def _is_summary(fetch: Any, fed: Any) -> bool:
    """A queue adds summaries of its own, so the two sides cannot have the same."""
    if isinstance(fetch, tf.Operation):
        return "Summary" in fetch.type
    return fetch.dtype == tf.string and any("Summary" in op.type for op in needed_for([fetch], fed))
