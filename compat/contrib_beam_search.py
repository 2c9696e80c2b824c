"""Beam search of `tf.contrib.seq2seq`, with the two penalties of Wu and others (2016).

Between steps, tensors are `[batch, beam, ...]`. The cell sees them as `[batch * beam, ...]`.
"""

from __future__ import annotations

import logging
import math
from typing import Any, NamedTuple

import tensorflow as tf

from .contrib_beam_trees import gather_tree, gather_tree_from_array
from .contrib_decoding import _CellDecoder, _embedded_unless_done, _embedder
from .sequence_sizes import field, of_rank, size_along

_v1 = tf.compat.v1
_map = tf.nest.map_structure
_UNSORTED = "To leave a TensorArray of the state unsorted, pass reorder_tensor_arrays=False."


class BeamSearchDecoderState(NamedTuple):
    cell_state: Any
    log_probs: Any
    finished: Any
    lengths: Any
    accumulated_attention_probs: Any = ()


class BeamSearchDecoderOutput(NamedTuple):
    scores: Any
    predicted_ids: Any
    parent_ids: Any


class FinalBeamSearchDecoderOutput(NamedTuple):
    predicted_ids: Any
    beam_search_decoder_output: Any


def _is_zero(weight: Any) -> bool:
    return bool(tf.get_static_value(weight) == 0)


def _mean(tensors: Any) -> Any:
    return tensors[0] if len(tensors) == 1 else tf.reduce_mean(tf.stack(tensors, -1), -1)


def attention_probs_from_attn_state(attention_state: Any) -> Any:
    return _mean(tf.nest.flatten(attention_state.alignments))


def get_attention_probs(next_cell_state: Any, coverage_penalty_weight: Any) -> Any:
    """The mean alignments of all attention layers, if coverage counts."""
    if not tf.is_tensor(coverage_penalty_weight) and coverage_penalty_weight == 0:
        return None
    is_stack = isinstance(next_cell_state, tuple) and not hasattr(next_cell_state, "alignments")
    layers = next_cell_state if is_stack else [next_cell_state]
    attending = [state for state in layers if hasattr(state, "alignments")]
    if not attending:
        raise ValueError("A coverage penalty needs a cell with an AttentionWrapper.")
    return _mean([attention_probs_from_attn_state(state) for state in attending])


def _length_penalty(sequence_lengths: Any, penalty_factor: Any) -> Any:
    if _is_zero(penalty_factor):
        return 1.0
    power = tf.cast(penalty_factor, tf.float32)
    return (tf.cast(sequence_lengths, tf.float32) + 5.0) ** power / 6.0**power


def _get_scores(
    log_probs: Any,
    sequence_lengths: Any,
    length_penalty_weight: Any,
    coverage_penalty_weight: Any,
    finished: Any,
    accumulated_attention_probs: Any,
) -> Any:
    """What the `[batch, beam, symbol]` continuations are ranked by."""
    dtype, attended = log_probs.dtype, accumulated_attention_probs
    scores = log_probs / tf.cast(_length_penalty(sequence_lengths, length_penalty_weight), dtype)
    if _is_zero(coverage_penalty_weight):
        return scores
    # What was never attended to is padding, and costs nothing.
    covered = tf.where(tf.equal(attended, 0), tf.ones_like(attended), tf.minimum(attended, 1))
    coverage = tf.reduce_sum(tf.math.log(covered), 2) * tf.cast(finished, dtype)
    return scores + (coverage * tf.cast(coverage_penalty_weight, dtype))[..., None]


def _mask_probs(probs: Any, eos_token: Any, finished: Any) -> Any:
    """Log-probabilities under which a finished beam goes on with the end token, at no cost."""
    costs = (tf.constant(cost, probs.dtype) for cost in (0, probs.dtype.min))
    only_end = tf.one_hot(eos_token, size_along(probs, 2), *costs)
    return tf.where(tf.expand_dims(finished, 2), only_end, probs)


def _has_rank(part: Any, least: int) -> bool:
    """Whether a part of the cell's state is a tensor with at least so many axes."""
    if isinstance(part, tf.TensorArray):
        return False
    if part.shape.rank is None:
        raise ValueError(f"A beam search must know the rank of each part of the state: {part}.")
    return bool(part.shape.rank >= least)


def _tensor_gather_helper(
    gather_indices: Any,
    gather_from: Any,
    batch_size: Any,
    range_size: Any,
    gather_shape: Any,
    name: str | None = None,
) -> Any:
    """Picks among each example's entries: numbers if `gather_shape` has one size, else rows."""
    with _v1.name_scope(name, "tensor_gather_helper"):
        entries = tf.convert_to_tensor(gather_from)
        if len(gather_shape) == 1:
            entries = tf.reshape(entries, [batch_size, range_size])
        picked = tf.gather(entries, gather_indices, batch_dims=1)
        picked.set_shape(gather_indices.shape.concatenate(entries.shape[2:]))
        return picked


def _maybe_tensor_gather_helper(
    gather_indices: Any, gather_from: Any, batch_size: Any, range_size: Any, gather_shape: Any
) -> Any:
    if not _has_rank(gather_from, len(gather_shape)):
        return gather_from
    return _tensor_gather_helper(gather_indices, gather_from, batch_size, range_size, gather_shape)


def _beam_search_step(
    time: Any,
    logits: Any,
    next_cell_state: Any,
    beam_state: Any,
    batch_size: Any,
    beam_width: int,
    end_token: Any,
    length_penalty_weight: Any,
    coverage_penalty_weight: Any = 0.0,
) -> tuple[BeamSearchDecoderOutput, BeamSearchDecoderState]:
    """Keeps the best continuations of each example's beams."""
    symbols, done = size_along(logits, 2), beam_state.finished
    shape = tf.TensorShape([tf.get_static_value(batch_size), beam_width])
    totals = beam_state.log_probs[..., None] + _mask_probs(
        tf.nn.log_softmax(logits), end_token, done
    )
    # The end token counts in a beam's length, but not yet in the penalty of the step that adds it.
    grows = ~done[..., None] & tf.not_equal(tf.range(symbols), end_token)
    lengths = beam_state.lengths[..., None] + tf.cast(grows, tf.int64)
    attended = get_attention_probs(next_cell_state, coverage_penalty_weight)
    if attended is not None:
        attended *= tf.cast(~done, attended.dtype)[..., None]
        attended += beam_state.accumulated_attention_probs
    weights = length_penalty_weight, coverage_penalty_weight
    scores = _get_scores(totals, lengths, *weights, done, attended)
    best, picks = tf.math.top_k(tf.reshape(scores, [batch_size, -1]), beam_width)
    best.set_shape(shape)
    picks.set_shape(shape)
    parents, ids = picks // symbols, picks % symbols

    def inherited(part: Any) -> Any:
        return _maybe_tensor_gather_helper(parents, part, batch_size, beam_width, [-1, -1])

    was_done = inherited(done)
    state = BeamSearchDecoderState(
        cell_state=_map(inherited, next_cell_state),
        log_probs=_tensor_gather_helper(picks, totals, batch_size, beam_width * symbols, [-1]),
        finished=was_done | tf.equal(ids, end_token),
        lengths=inherited(beam_state.lengths) + tf.cast(~was_done, tf.int64),
        accumulated_attention_probs=() if attended is None else inherited(attended),
    )
    return BeamSearchDecoderOutput(best, ids, parents), state


def _check_batch_beam(t: Any, batch_size: Any, beam_width: int) -> Any:
    """Asserts that each step of the time-major tensor has a row for each beam."""
    sizes = tf.shape(t)
    fits = tf.equal(sizes[1], batch_size * beam_width)
    if t.shape.rank != 2:
        fits |= tf.equal(sizes[1], batch_size) & tf.equal(sizes[2], beam_width)
    return tf.Assert(fits, [f"A step of this shape has no row for each beam. {_UNSORTED}", sizes])


def _is_sorted(shape: Any, batch_size: int | None, beam_width: int) -> bool:
    """Whether TF 1.15 sorted a TensorArray with such steps, and so made a tensor of it.

    It refused most whose sizes were all known, and programs go on to stack those themselves.
    """
    if not shape.rank:
        return False
    rows, columns = [*shape.as_list(), None][:2]
    if batch_size is None or rows is None:
        return True
    is_split = (rows, columns) == (batch_size, beam_width)
    return bool(rows == batch_size * beam_width and (columns is None or is_split))


class BeamSearchDecoder(_CellDecoder):
    """The memory of an attention, and the initial state, must have gone through `tile_batch`."""

    tracks_own_finished = True  # Beams change places, so that a finished place can open again.
    batch_size = field("_batch_size")

    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        initial_state: Any,
        beam_width: int,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: Any = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        self._cell, self._output_layer, self._beam_width = cell, output_layer, beam_width
        self._length_penalty_weight = length_penalty_weight
        self._coverage_penalty_weight = coverage_penalty_weight
        self._reorder_tensor_arrays = reorder_tensor_arrays
        self._embedding_fn = _embedder(embedding)
        first = of_rank(start_tokens, (1,), "start_tokens", tf.int32)
        self._end_token = of_rank(end_token, (0,), "end_token", tf.int32)
        self._batch_size = tf.size(first)
        self._initial_cell_state = self._split_state(initial_state)
        self._start_tokens = tf.tile(first[:, None], [1, beam_width])
        self._start_inputs = self._embedding_fn(self._start_tokens)
        # All beams start alike, so only the first is open.
        self._finished = tf.tile(tf.range(beam_width)[None] > 0, [self._batch_size, 1])

    @property
    def output_size(self) -> BeamSearchDecoderOutput:
        return BeamSearchDecoderOutput(*[tf.TensorShape([self._beam_width])] * 3)

    @property
    def output_dtype(self) -> BeamSearchDecoderOutput:
        scores = self._output_dtypes(self._initial_cell_state)
        return BeamSearchDecoderOutput(scores, tf.int32, tf.int32)

    def _regrouped(self, t: Any, old_axes: int, sizes: list[Any], depth: Any) -> Any:
        """Gives the tensor other leading axes. `depth` is what the cell says of the rest."""
        result = tf.reshape(t, tf.concat([sizes, tf.shape(t)[old_axes:]], 0))
        known = tf.TensorShape([tf.get_static_value(size) for size in sizes])
        depth = tf.get_static_value(depth) if tf.is_tensor(depth) else depth
        result.set_shape(known.concatenate(t.shape[old_axes:].merge_with(depth)))
        return result

    def _merge_batch_beams(self, t: Any, s: Any = None) -> Any:
        rows = tf.get_static_value(self._batch_size) or self._batch_size
        return self._regrouped(t, 2, [rows * self._beam_width], s)

    def _split_batch_beams(self, t: Any, s: Any = None) -> Any:
        rows, wanted = tf.compat.dimension_value(t.shape[0]), tf.get_static_value(self._batch_size)
        if None not in (rows, wanted) and rows != wanted * self._beam_width:
            raise ValueError(
                f"{wanted} examples of {self._beam_width} beams do not make the {rows} rows of "
                f"{t}. Pass the initial state through tile_batch."
            )
        return self._regrouped(t, 1, [self._batch_size, self._beam_width], s)

    def _maybe_merge_batch_beams(self, t: Any, s: Any) -> Any:
        return self._merge_batch_beams(t, s) if _has_rank(t, 2) else t

    def _maybe_split_batch_beams(self, t: Any, s: Any) -> Any:
        return self._split_batch_beams(t, s) if _has_rank(t, 1) else t

    def _split_state(self, state: Any) -> Any:
        return _map(self._maybe_split_batch_beams, state, self._cell.state_size)

    def initialize(self, name: str | None = None) -> tuple[Any, Any, BeamSearchDecoderState]:
        cell_state, closed = self._initial_cell_state, self._finished
        dtype = tf.nest.flatten(cell_state)[0].dtype
        attended = get_attention_probs(cell_state, self._coverage_penalty_weight)
        state = BeamSearchDecoderState(
            cell_state=cell_state,
            log_probs=tf.cast(tf.where(closed, -math.inf, 0.0), dtype),
            finished=closed,
            lengths=tf.zeros_like(closed, tf.int64),
            accumulated_attention_probs=() if attended is None else attended,
        )
        return closed, self._start_inputs, state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, ...]:
        with _v1.name_scope(name, "BeamSearchDecoderStep"):
            outputs, cell_state = self._cell(
                _map(self._merge_batch_beams, inputs),
                _map(self._maybe_merge_batch_beams, state.cell_state, self._cell.state_size),
            )
            chosen, state = _beam_search_step(
                time,
                self._projected(_map(self._split_batch_beams, outputs)),
                self._split_state(cell_state),
                state,
                self._batch_size,
                self._beam_width,
                self._end_token,
                self._length_penalty_weight,
                self._coverage_penalty_weight,
            )
            inputs = _embedded_unless_done(self, chosen.predicted_ids, state.finished)
        return chosen, state, inputs, state.finished

    def _maybe_sort_array_beams(self, t: Any, parent_ids: Any, sequence_length: Any) -> Any:
        if not isinstance(t, tf.TensorArray):
            return t
        rows, width = self._batch_size, self._beam_width
        if not _is_sorted(t.element_shape, tf.get_static_value(rows), width):
            message = "Steps of the shape %s are not sorted by beam. %s"
            logging.getLogger("tensorflow").warning(message, t.element_shape, _UNSORTED)
            return t
        steps = t.stack()
        with tf.control_dependencies([_check_batch_beam(steps, rows, width)]):
            return gather_tree_from_array(steps, parent_ids, sequence_length)

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        parents, lengths = outputs.parent_ids, final_state.lengths
        ids = gather_tree(
            outputs.predicted_ids, parents, tf.reduce_max(lengths, 1), self._end_token
        )
        if self._reorder_tensor_arrays:
            cell_state = _map(
                lambda part: self._maybe_sort_array_beams(part, parents, lengths),
                final_state.cell_state,
            )
            final_state = final_state._replace(cell_state=cell_state)
        return FinalBeamSearchDecoderOutput(ids, outputs), final_state
