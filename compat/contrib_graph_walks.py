"""The part of `tf.contrib.graph_editor` that lists, filters and walks over ops and tensors."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

import tensorflow as tf


def _distinct(items: Iterable[Any]) -> list[Any]:
    """By identity, since tensors need not be hashable."""
    return list({id(item): item for item in items}.values())


def _listed(given: Any, kind: Any, is_strict: bool) -> list[Any]:
    is_one = isinstance(given, (tf.Operation, tf.Tensor)) or not isinstance(given, Iterable)
    items = [given] if is_one else list(given)
    found = [item for item in items if isinstance(item, kind)]
    if is_strict and len(found) < len(items):
        raise TypeError(f"Expected only objects of {kind.__name__}, but got {given}.")
    if len({item.graph for item in found}) > 1:
        raise ValueError("These belong to several graphs.")
    return found


def make_list_of_op(
    ops: Any, check_graph: bool = True, allow_graph: bool = True, ignore_ts: bool = False
) -> list[Any]:
    ops = ops.get_operations() if isinstance(ops, tf.Graph) and allow_graph else ops
    return _listed(ops, tf.Operation, check_graph and not ignore_ts)


def get_tensors(graph: Any) -> list[Any]:
    return [tensor for op in graph.get_operations() for tensor in op.outputs]


def make_list_of_t(
    ts: Any, check_graph: bool = True, allow_graph: bool = True, ignore_ops: bool = False
) -> list[Any]:
    ts = get_tensors(ts) if isinstance(ts, tf.Graph) and allow_graph else ts
    return _listed(ts, tf.Tensor, check_graph and not ignore_ops)


def get_generating_ops(ts: Any) -> list[Any]:
    return [tensor.op for tensor in make_list_of_t(ts)]


def get_consuming_ops(ts: Any) -> list[Any]:
    return _distinct(op for tensor in make_list_of_t(ts) for op in tensor.consumers())


class ControlOutputs:
    """For each op of a graph, those that have it as a control input."""

    def __init__(self, graph: Any) -> None:
        self.graph, self._version = graph, None
        self.update()

    def update(self) -> ControlOutputs:
        if self._version != self.graph.version:
            self._version = self.graph.version
            self._waiting: dict[Any, list[Any]] = {}
            for op in self.graph.get_operations():
                for before in op.control_inputs:
                    self._waiting.setdefault(before, []).append(op)
        return self

    def get_all(self) -> dict[Any, list[Any]]:
        return self._waiting

    def get(self, op: Any) -> Any:
        return self._waiting.get(op, ())


def can_be_regex(obj: Any) -> bool:
    return isinstance(obj, (str, re.Pattern))


def make_regex(obj: Any) -> Any:
    return re.compile(obj)


def filter_ops(ops: Any, positive_filter: Any) -> list[Any]:
    return [op for op in make_list_of_op(ops) if positive_filter is True or positive_filter(op)]


def filter_ts(ops: Any, positive_filter: Any) -> list[Any]:
    """Of the ops' inputs, and then their outputs."""
    ops = make_list_of_op(ops)
    touched = [*(t for op in ops for t in op.inputs), *(t for op in ops for t in op.outputs)]
    return [t for t in _distinct(touched) if positive_filter is True or positive_filter(t)]


def filter_ops_from_regex(ops: Any, regex: Any) -> list[Any]:
    return filter_ops(ops, lambda op: re.search(regex, op.name))


def filter_ts_from_regex(ops: Any, regex: Any) -> list[Any]:
    return filter_ts(ops, lambda tensor: re.search(regex, tensor.name))


def get_name_scope_ops(ops: Any, scope: str) -> list[Any]:
    return filter_ops_from_regex(ops, f"^{scope.removesuffix('/')}(/.*)?$")


def _select(kind: str, args: Any, graph: Any, keep: Any, needs_mark: bool) -> list[Any]:
    """A pattern can be marked `(?#ops)` or `(?#ts)` to select only that kind."""
    found = []
    for arg in args:
        if not can_be_regex(arg):
            found += (make_list_of_op if kind == "ops" else make_list_of_t)(arg, False)
            continue
        if graph is None:
            raise ValueError("A pattern needs the keyword `graph`.")
        mark = re.match(r"\(\?#(ops|ts)\)", re.compile(arg).pattern)
        if mark[1] == kind if mark else not needs_mark:
            found += (filter_ops_from_regex if kind == "ops" else filter_ts_from_regex)(graph, arg)
    return [item for item in _distinct(found) if keep is None or keep(item)]


def select_ops(
    *args: Any, graph: Any = None, positive_filter: Any = None, restrict_ops_regex: bool = False
) -> list[Any]:
    return _select("ops", args, graph, positive_filter, restrict_ops_regex)


def select_ts(
    *args: Any, graph: Any = None, positive_filter: Any = None, restrict_ts_regex: bool = False
) -> list[Any]:
    return _select("ts", args, graph, positive_filter, restrict_ts_regex)


def select_ops_and_ts(*args: Any, **kwargs: Any) -> tuple[list[Any], list[Any]]:
    return select_ops(*args, **kwargs), select_ts(*args, restrict_ts_regex=True, **kwargs)


def check_cios(
    control_inputs: bool = False, control_outputs: Any = None, control_ios: Any = None
) -> tuple[bool, Any]:
    """`control_ios` stands for both of the others."""
    if control_ios is not None:
        if control_outputs is not None:
            raise ValueError("Give control_outputs or control_ios, not both.")
        return True, control_ios.update()
    return control_inputs, control_outputs and control_outputs.update()


def _before(op: Any, with_controls: bool, stops: Any = ()) -> list[Any]:
    makers = [tensor.op for tensor in op.inputs if id(tensor) not in stops]
    return makers + (op.control_inputs if with_controls else [])


def _after(op: Any, controls: Any, stops: Any = ()) -> list[Any]:
    readers = [user for t in op.outputs if id(t) not in stops for user in t.consumers()]
    return [*readers, *(controls.get(op) if controls else ())]


def get_ops_ios(
    ops: Any, control_inputs: bool = False, control_outputs: Any = None, control_ios: Any = None
) -> list[Any]:
    backward, forward = check_cios(control_inputs, control_outputs, control_ios)
    sides = (_before(op, backward) + _after(op, forward) for op in make_list_of_op(ops))
    return _distinct(op for side in sides for op in side)


def compute_boundary_ts(ops: Any) -> tuple[list[Any], list[Any], list[Any]]:
    """The tensors that enter the ops, those that leave or end there, and those between them."""
    ops = make_list_of_op(ops)
    inside, read = set(ops), _distinct(tensor for op in ops for tensor in op.inputs)
    made = [(tensor, set(tensor.consumers())) for op in ops for tensor in op.outputs]
    return (
        [tensor for tensor in read if tensor.op not in inside],
        [tensor for tensor, readers in made if not (readers and readers <= inside)],
        [tensor for tensor in read if tensor.op in inside],
    )


def _spread(seeds: list[Any], neighbours: Callable[[Any], Iterable[Any]]) -> list[Any]:
    reached = _distinct(seeds)
    seen = set(reached)
    for op in reached:
        fresh = [other for other in _distinct(neighbours(op)) if other not in seen]
        seen.update(fresh)
        reached += fresh
    return reached


def _walk(
    seeds: Any, of_tensors: Any, neighbours: Any, inclusive: bool, within: Any, admits: Any
) -> list[Any]:
    seeds = _listed(seeds, (tf.Operation, tf.Tensor), False)
    seeds = of_tensors(seeds) if seeds and isinstance(seeds[0], tf.Tensor) else seeds
    allowed = set(make_list_of_op(within)) if within else None
    seeds = _distinct(op for op in seeds if allowed is None or op in allowed)

    def is_open(op: Any) -> bool:
        return (allowed is None or op in allowed) and (admits is None or admits(op))

    return _spread(seeds, lambda op: filter(is_open, neighbours(op)))[
        0 if inclusive else len(seeds) :
    ]


def get_forward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    stop_at_ts: Any = (),
    control_outputs: Any = None,
) -> list[Any]:
    stops, controls = (
        set(map(id, make_list_of_t(stop_at_ts))),
        check_cios(False, control_outputs)[1],
    )
    limits = inclusive, within_ops, within_ops_fn
    return _walk(seed_ops, get_consuming_ops, lambda op: _after(op, controls, stops), *limits)


def get_backward_walk_ops(
    seed_ops: Any,
    inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    stop_at_ts: Any = (),
    control_inputs: bool = False,
) -> list[Any]:
    stops, limits = set(map(id, make_list_of_t(stop_at_ts))), (inclusive, within_ops, within_ops_fn)
    return _walk(
        seed_ops, get_generating_ops, lambda op: _before(op, control_inputs, stops), *limits
    )


def _both_walks(
    forward_seed_ops: Any,
    backward_seed_ops: Any,
    forward_inclusive: bool = True,
    backward_inclusive: bool = True,
    within_ops: Any = None,
    within_ops_fn: Any = None,
    control_inputs: bool = False,
    control_outputs: Any = None,
    control_ios: Any = None,
) -> tuple[list[Any], list[Any]]:
    backward, forward = check_cios(control_inputs, control_outputs, control_ios)
    limits = within_ops, within_ops_fn, ()
    return (
        get_forward_walk_ops(forward_seed_ops, forward_inclusive, *limits, forward),
        get_backward_walk_ops(backward_seed_ops, backward_inclusive, *limits, backward),
    )


def get_walks_intersection_ops(*args: Any, **kwargs: Any) -> list[Any]:
    forward, backward = _both_walks(*args, **kwargs)
    return list(filter(set(backward).__contains__, forward))


def get_walks_union_ops(*args: Any, **kwargs: Any) -> list[Any]:
    forward, backward = _both_walks(*args, **kwargs)
    return _distinct(forward + backward)


def get_within_boundary_ops(
    ops: Any,
    seed_ops: Any,
    boundary_ops: Any = (),
    inclusive: bool = True,
    control_inputs: bool = False,
    control_outputs: Any = None,
    control_ios: Any = None,
) -> list[Any]:
    seeds, boundary = make_list_of_op(seed_ops), set(make_list_of_op(boundary_ops))
    if boundary & set(seeds):
        raise ValueError("A seed lies on the boundary.")
    controls = control_inputs, control_outputs, control_ios
    reached = set(_spread(seeds, lambda op: [] if op in boundary else get_ops_ios(op, *controls)))
    return [
        op for op in make_list_of_op(ops) if op in reached and (inclusive or op not in boundary)
    ]
