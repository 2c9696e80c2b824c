"""The tensors through which a run takes its data, on either side."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .. import graphs


@dataclass
class Batch:
    taps: list[Any]
    tensors: list[Any]
    is_loose: bool
    skipped: int = 0  # Leading tensors of the original's that this side lacks.

    @property
    def outline(self) -> dict[str, Any]:
        types = [
            [tensor.dtype.name, None if tensor.shape.ndims is None else tensor.shape.as_list()]
            for tensor in self.tensors
        ]
        return {"is_loose": self.is_loose, "types": types}


def find(ops: set[Any], fetches: list[Any], outlines: Any) -> list[Batch] | None:
    """In the order of the original's `outlines`, where given. None if they cannot be paired."""
    taps = graphs.in_order(filter(graphs.is_tap, ops))
    if any(map(graphs.is_enclosed, taps)):
        return None
    whole = [_whole(t) for t in taps if graphs.is_batch_or_iterator(t) or graphs.is_fed_by_hand(t)]
    if outlines is None:
        batches = whole
    else:
        batches = []
        for outline in outlines:
            if not outline["is_loose"]:
                batches += _take_alike(whole, outline["types"])
    loose = [tap for tap in taps if not any(tap in batch.taps for batch in batches)]
    if loose:
        found = {t.name: t for tap in loose for t in graphs.frontier(tap, ops, fetches)}
        batches.append(Batch(loose, graphs.by_type(list(found.values())), True))
    if outlines is None:
        return batches
    if len(batches) != len(outlines) or (loose and not _fits(batches[-1], outlines[-1]["types"])):
        return None
    return batches


def _whole(tap: Any) -> Batch:
    return Batch([tap], graphs.TappedPipeline(tap, graphs.parts_of(tap, ())).tensors, False)


def _take_alike(free: list[Batch], types: list[Any]) -> list[Batch]:
    for skipped in (0, 1):  # tf.data need not deliver the number of a bucket.
        for index, batch in enumerate(free):
            if _fits(batch, types[skipped:]):
                batch.skipped = skipped
                return [free.pop(index)]
    return []


def _fits(batch: Batch, types: list[Any]) -> bool:
    return len(batch.tensors) == len(types) and all(
        tensor.dtype.name == types[i][0] and tensor.shape.is_compatible_with(types[i][1])
        for i, tensor in enumerate(batch.tensors)
    )
