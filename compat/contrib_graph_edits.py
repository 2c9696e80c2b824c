"""The part of `tf.contrib.graph_editor` that rewires a graph in place, before a Session runs it."""

from __future__ import annotations

from typing import Any

from . import contrib_graph_walks as walks
from .contrib_graph_views import SubGraphView, make_placeholder_from_tensor, make_view


def _rewire(ts0: Any, ts1: Any, is_swap: bool, can_modify: Any, cannot_modify: Any) -> int:
    """The readers of `ts1` get `ts0`, and in a swap the reverse too. Counts the changed inputs."""
    ts0, ts1 = walks.make_list_of_t(ts0), walks.make_list_of_t(ts1)
    if len(ts0) != len(ts1):
        raise ValueError(f"Cannot pair {len(ts0)} tensors with {len(ts1)}.")
    for new, old in zip(ts0, ts1):
        if not (
            new.dtype.is_compatible_with(old.dtype) and new.shape.is_compatible_with(old.shape)
        ):
            raise ValueError(f"{new} cannot stand for {old}.")
    allowed = None if can_modify is None else set(walks.make_list_of_op(can_modify))
    barred = set() if cannot_modify is None else set(walks.make_list_of_op(cannot_modify))
    edits = [
        (op, place, new)
        for new, old in [*zip(ts0, ts1), *(zip(ts1, ts0) if is_swap else ())]
        for op in walks.get_consuming_ops(old)
        if new is not old and op not in barred and (allowed is None or op in allowed)
        for place, read in enumerate(op.inputs)
        if read is old
    ]
    for op, place, new in edits:
        op._update_input(place, new)
    return len(edits)


def reroute_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    return _rewire(ts0, ts1, False, can_modify, cannot_modify)


def swap_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    return _rewire(ts0, ts1, True, can_modify, cannot_modify)


def _rewire_inputs(sgv0: Any, sgv1: Any, is_swap: bool) -> tuple[Any, Any]:
    first, second = make_view(sgv0), make_view(sgv1)
    readers = walks.get_consuming_ops(first.passthroughs + second.passthroughs)
    _rewire(first.inputs, second.inputs, is_swap, first.ops + second.ops + readers, None)
    for view, inputs in [(second, first.inputs), (first, second.inputs)][: 1 + is_swap]:
        now = dict(zip(map(id, view.inputs), inputs))
        view.outputs = [now[id(t)] if view.is_passthrough(t) else t for t in view.outputs]
        view.inputs, view.passthroughs = inputs, [now.get(id(t), t) for t in view.passthroughs]
    return first, second


def _rewire_outputs(sgv0: Any, sgv1: Any, is_swap: bool) -> tuple[Any, Any]:
    first, second = make_view(sgv0), make_view(sgv1)
    _rewire(first.outputs, second.outputs, is_swap, None, first.ops + second.ops)
    return first, second


def reroute_inputs(sgv0: Any, sgv1: Any) -> tuple[Any, Any]:
    return _rewire_inputs(sgv0, sgv1, False)


def swap_inputs(sgv0: Any, sgv1: Any) -> tuple[Any, Any]:
    return _rewire_inputs(sgv0, sgv1, True)


def reroute_outputs(sgv0: Any, sgv1: Any) -> tuple[Any, Any]:
    return _rewire_outputs(sgv0, sgv1, False)


def swap_outputs(sgv0: Any, sgv1: Any) -> tuple[Any, Any]:
    return _rewire_outputs(sgv0, sgv1, True)


def reroute_ios(sgv0: Any, sgv1: Any) -> tuple[Any, Any]:
    return reroute_inputs(*reroute_outputs(sgv0, sgv1))


def swap_ios(sgv0: Any, sgv1: Any) -> tuple[Any, Any]:
    return swap_inputs(*swap_outputs(sgv0, sgv1))


def add_control_inputs(op: Any, cops: Any) -> None:
    added = walks.make_list_of_op(cops)
    if set(added) & set(op.control_inputs):
        raise ValueError(f"{op.name} already waits for one of these ops.")
    op._add_control_inputs(added)


def remove_control_inputs(op: Any, cops: Any) -> None:
    removed, present = set(walks.make_list_of_op(cops)), op.control_inputs
    if not removed <= set(present):
        raise ValueError(f"{op.name} does not wait for all of these ops.")
    op._remove_all_control_inputs()
    op._add_control_inputs([other for other in present if other not in removed])


def detach_control_inputs(sgv: Any) -> None:
    inside = set(make_view(sgv).ops)
    for op in inside:
        remove_control_inputs(op, set(op.control_inputs) - inside)


def detach_control_outputs(sgv: Any, control_outputs: Any) -> None:
    inside = set(make_view(sgv).ops)
    for op in inside:
        for waiting in set(control_outputs.update().get(op)) - inside:
            remove_control_inputs(waiting, op)


def _placeholders(view: SubGraphView, tensors: list[Any]) -> list[Any]:
    with view.graph.as_default():  # type: ignore[union-attr]
        return list(map(make_placeholder_from_tensor, tensors))


def detach_inputs(sgv: Any, control_inputs: bool = False) -> tuple[Any, list[Any]]:
    view = make_view(sgv)
    placeholders = _placeholders(view, view.inputs)
    swap_inputs(view, placeholders)
    if control_inputs:
        detach_control_inputs(view)
    return view, placeholders


def detach_outputs(sgv: Any, control_outputs: Any = None) -> tuple[Any, list[Any]]:
    view = make_view(sgv)
    view = view.remap_outputs([tensor for tensor in view.outputs if tensor.consumers()])
    placeholders = _placeholders(view, view.outputs)
    swap_outputs(view, placeholders)
    if control_outputs is not None:
        detach_control_outputs(view, control_outputs)
    return view, placeholders


def detach(
    sgv: Any, control_inputs: bool = False, control_outputs: Any = None, control_ios: Any = None
) -> tuple[Any, list[Any], list[Any]]:
    backward, forward = walks.check_cios(control_inputs, control_outputs, control_ios)
    return sgv, detach_inputs(sgv, backward)[1], detach_outputs(sgv, forward)[1]


def connect(sgv0: Any, sgv1: Any, disconnect_first: bool = False) -> tuple[Any, Any]:
    first, second = make_view(sgv0), make_view(sgv1)
    if disconnect_first:
        detach_outputs(first)
    reroute_inputs(SubGraphView(passthrough_ts=first.outputs), second)
    return first, second


def bypass(sgv: Any) -> tuple[Any, list[Any]]:
    view = make_view(sgv)
    inputs = view.inputs
    _, placeholders = detach_inputs(view)
    reroute_ts(inputs, view.outputs)
    return view, placeholders
