"""Small TF 1.15 sequence models, for record.py. Each returns tensors or plain values."""

import numpy as np
import tensorflow as tf
from tensorflow.contrib import crf, cudnn_rnn, legacy_seq2seq, rnn, seq2seq
from tensorflow.contrib.cudnn_rnn.python.ops import cudnn_rnn_ops
from tensorflow.contrib.rnn.python.ops import core_rnn_cell, rnn_cell
from tensorflow.contrib.seq2seq.python.ops import (
    attention_wrapper,
    basic_decoder,
    beam_search_decoder,
    loss,
    sampler,
)
from tensorflow.contrib.seq2seq.python.ops.helper import _transpose_batch_time, _unstack_ta

MODELS = {}
LENGTHS = [4, 2]
IS_MIGRATED = "tfmigrate_compat" in cudnn_rnn.CudnnGRU.__module__
TOKENS = np.array([[1, 4, 2, 0], [3, 3, 0, 0]], "int32")


def model(function):
    MODELS[function.__name__] = function
    return function


def for_each(**variants):
    def register(function):
        for name, variant in variants.items():
            MODELS[f"{function.__name__}_{name}"] = lambda given=variant: function(given)

    return register


def data(*shape):
    return tf.constant(np.random.RandomState(sum(shape)).uniform(-1, 1, shape), tf.float32)


def unsized(tensor, axes=1):
    """The tensor, with its first sizes unknown to the graph."""
    tensor = tf.convert_to_tensor(tensor)
    return tf.placeholder_with_default(tensor, [None] * axes + tensor.shape.as_list()[axes:])


def flat(tensors):
    return tf.concat([tf.reshape(tf.cast(part, tf.float32), [-1]) for part in tensors], 0)


def described(results, *inputs, gradients=True):
    """All values and gradients as two tensors, which is quick to run; and what is static."""
    parts = [
        part.stack() if isinstance(part, tf.TensorArray) else tf.convert_to_tensor(part)
        for part in tf.nest.flatten(results)
    ]
    facts = [str(tf.nest.map_structure(lambda part: isinstance(part, tf.TensorArray), results))]
    facts += [f"{part.dtype.name} {part.shape.rank and part.shape.as_list()}" for part in parts]
    facts += [f"{v.op.name} {v.shape.as_list()}" for v in tf.trainable_variables()]
    if not gradients:
        return "\n".join(facts), flat(parts)
    total = sum(tf.reduce_mean(tf.sin(part + 1)) for part in parts if part.dtype.is_floating)
    slopes = tf.gradients(total, [*inputs, *tf.trainable_variables()])
    facts += [str([slope is None or isinstance(slope, tf.IndexedSlices) for slope in slopes])]
    slopes = [tf.convert_to_tensor(slope) for slope in slopes if slope is not None]
    return "\n".join(facts), flat(parts), flat(slopes)


@for_each(known=(4, 0), unknown=(4, 2), one_step=(1, 0))
def random_field(sizes):
    steps, unknown = sizes
    scores = unsized(data(3, steps, 5), unknown)
    tags = unsized(np.vstack([TOKENS, TOKENS[:1]])[:, :steps].astype("int64"), unknown)
    lengths = tf.minimum([4, 2, 0], steps)
    likelihood, moves = crf.crf_log_likelihood(scores, tags, lengths)
    allowed = crf.crf_multitag_sequence_score(scores, scores > -0.7, lengths, moves)
    allowed.set_shape([3])  # TF 1.15 lost this shape in a `cond`.
    return described([likelihood, allowed, crf.crf_decode(scores, moves, lengths)], scores)


@model
def viterbi():
    rng = np.random.RandomState(1)
    path, score = crf.viterbi_decode(rng.randn(6, 4).astype("float32"), rng.randn(4, 4))
    tags = crf.crf_decode(data(2, 4, 3), data(3, 3), tf.constant(LENGTHS))[0]
    return str(path), f"{score:.5f}", score.dtype.name, tags.name


def attending(mechanism, memory, **options):
    return seq2seq.AttentionWrapper(rnn.LSTMCell(3), mechanism(3, memory, LENGTHS), **options)


def with_options(kind, **options):
    return lambda *given: kind(*given, **options)


class Covering(seq2seq.BahdanauAttention):
    """Keeps the sum of its alignments as its state, through the base's private fields."""

    def __call__(self, query, state):
        with tf.variable_scope(None, self._name, [query]):
            direction = tf.get_variable("direction", [self._num_units])
            keys = self._keys + state[..., None]
            score = attention_wrapper._bahdanau_score(self._query_layer(query), keys, direction)
        alignments = self._probability_fn(score, state)
        return alignments, state + alignments


class Dotted(attention_wrapper._BaseAttentionMechanism):
    def __init__(self, units, memory, lengths):
        layer = tf.layers.Dense(units, tf.tanh, dtype=tf.float32)
        squashed = lambda score, _: tf.sigmoid(score)  # noqa: E731
        super().__init__(None, memory, squashed, lengths, layer, score_mask_value=-2.0)

    def __call__(self, query, state):
        score = attention_wrapper._luong_score(query, self.keys, None)
        return self._probability_fn(score, state), state


@for_each(
    hard=with_options(seq2seq.LuongAttention, probability_fn=seq2seq.hardmax),
    parallel=with_options(seq2seq.BahdanauMonotonicAttention, normalize=True),
    recursive=with_options(seq2seq.LuongMonotonicAttention, scale=True, mode="recursive"),
    stopping=with_options(seq2seq.LuongMonotonicAttention, mode="hard"),
    subclass=Covering,
    private_base=Dotted,
)
def attention(mechanism):
    memory = data(2, 4, 2)
    cell = attending(mechanism, memory, attention_layer=tf.layers.Dense(2), alignment_history=True)
    return described(tf.nn.static_rnn(cell, tf.unstack(data(2, 2, 2)), dtype=tf.float32), memory)


@model
def attention_over_a_keras_cell():
    mechanisms = [seq2seq.LuongAttention(3, data(2, 4, 2)), Covering(2, data(2, 3, 5))]
    cell = seq2seq.AttentionWrapper(tf.keras.layers.LSTMCell(3), mechanisms, output_attention=False)
    results = cell(data(2, 2), cell.zero_state(2, tf.float32))
    return described(results)[1:]


class Skipping(seq2seq.TrainingHelper):
    """Feeds the steps last to first, through the base's private fields."""

    def __init__(self, inputs, lengths):
        super().__init__(inputs, lengths)
        self._input_tas = _unstack_ta(_transpose_batch_time(self.inputs)[::-1])


def doubling():
    return seq2seq.CustomHelper(
        lambda: (tf.constant([False, False]), data(2, 5)),
        lambda time, outputs, state: tf.argmin(outputs, 1, output_type=tf.int32),
        lambda time, outputs, state, sample_ids: (time >= [2, 1], 2 * outputs, state),
    )


@for_each(
    scheduled=lambda table, steps: seq2seq.ScheduledEmbeddingTrainingHelper(
        steps, LENGTHS, table, 0.6, seed=1, scheduling_seed=2
    ),
    fed_back=lambda table, steps: seq2seq.ScheduledOutputTrainingHelper(
        steps[..., :3], LENGTHS, 0.6, False, 3, lambda rows: rows[:, :3], steps[..., 3:]
    ),
    sampled=lambda table, steps: seq2seq.SampleEmbeddingHelper(table, [1, 3], 0, 0.5, seed=4),
    inference=lambda table, steps: seq2seq.InferenceHelper(
        tf.tanh, [5], tf.float32, steps[:, 0], lambda samples: samples[:, 0] > 0.3
    ),
    custom=lambda table, steps: doubling(),
    subclass=lambda table, steps: Skipping(steps, LENGTHS),
)
def helper(make):
    table, cell = tf.get_variable("table", [5, 5]), rnn.BasicRNNCell(3)
    given = make(table, tf.gather(table, TOKENS))
    decoder = seq2seq.BasicDecoder(cell, given, data(2, 3), tf.layers.Dense(5))
    results = seq2seq.dynamic_decode(decoder, maximum_iterations=4, parallel_iterations=1)
    results[0].sample_id.set_shape([2, None, *given.sample_ids_shape])
    return described(results)


@for_each(
    plain=(0, {}),
    penalties=(2, {"length_penalty_weight": 0.7, "coverage_penalty_weight": 0.4}),
    unsorted=(1, {"reorder_tensor_arrays": False, "length_penalty_weight": 2.0}),
)
def beams(variant):
    unknown, options = variant
    memory, lengths = seq2seq.tile_batch(
        (unsized(3 * data(2, 4, 2), unknown), np.int32(LENGTHS)), 3
    )
    mechanism = seq2seq.BahdanauAttention(3, memory, lengths)
    cell = seq2seq.AttentionWrapper(rnn.LSTMCell(3), mechanism, 4, alignment_history=True)
    firsts = unsized([1, 3], min(unknown, 1))
    start = cell.zero_state(tf.size(firsts) * 3, tf.float32)
    start = start.clone(cell_state=rnn.LSTMStateTuple(*[seq2seq.tile_batch(data(2, 3), 3)] * 2))
    head = tf.layers.Dense(5, lambda logits: 3 * logits)
    search = seq2seq.BeamSearchDecoder(cell, 3 * data(5, 2), firsts, 2, start, 3, head, **options)
    results = seq2seq.dynamic_decode(search, maximum_iterations=5)
    return described(results, gradients=False)


@model
def beams_wider_than_the_vocabulary():
    cell = rnn.MultiRNNCell([rnn.GRUCell(3), rnn.GRUCell(3)])
    start = cell.zero_state(8, tf.float32)
    search = seq2seq.BeamSearchDecoder(cell, 5 * data(3, 2), [0, 1], 2, start, 4)
    results = seq2seq.dynamic_decode(search, maximum_iterations=4)
    return described(results, gradients=False), results[0].predicted_ids.name


@model
def trees():
    rng = np.random.RandomState(0)
    ids, parents = rng.randint(0, 4, (2, 5, 4, 4)).astype("int32")
    lengths = rng.randint(0, 6, (4, 4))
    whole = seq2seq.gather_tree(ids, parents, [5, 0, 3, 9], 1)
    sort = beam_search_decoder.gather_tree_from_array
    return described([whole, sort(data(5, 16, 2), tf.constant(parents), lengths)], gradients=False)


@model
def keras_decoder():
    memory = data(2, 4, 2)
    mechanism = attention_wrapper.BahdanauAttentionV2(3, memory, tf.constant(LENGTHS), True)
    cell = seq2seq.AttentionWrapper(rnn.GRUCell(5), mechanism, output_attention=False)
    decoder = basic_decoder.BasicDecoderV2(cell, sampler.TrainingSampler())
    start = cell.zero_state(2, tf.float32)
    outputs = decoder(data(2, 4, 3), initial_state=start, sequence_length=tf.constant(LENGTHS))[0]
    weights = tf.sequence_mask(LENGTHS, 4, tf.float32)
    return described([outputs, loss.SequenceLoss()(tf.constant(TOKENS), outputs[0], weights)])


@for_each(
    embedding=lambda steps, fed: legacy_seq2seq.embedding_rnn_seq2seq(
        steps, steps, rnn.BasicLSTMCell(2), 5, 6, 3, feed_previous=fed
    ),
    tied=lambda steps, fed: legacy_seq2seq.embedding_tied_rnn_seq2seq(
        steps, steps, rnn.GRUCell(2), 5, 3, 4, feed_previous=fed
    ),
    projected=lambda steps, fed: legacy_seq2seq.embedding_attention_seq2seq(
        steps, steps, rnn.GRUCell(2), 5, 6, 3, 2, (data(2, 6), data(6)), fed
    ),
    many=lambda steps, fed: legacy_seq2seq.one2many_rnn_seq2seq(
        steps, {"a": steps}, rnn.GRUCell(2), {"a": rnn.GRUCell(2)}, 5, {"a": 6}, 3, fed
    ),
)
def unrolled(make):
    steps = tf.unstack(TOKENS.T[:2])
    return described(make(steps, unsized(True, 0)))


GRID = {"feature_size": 2, "frequency_skip": 1}
CELLS = {
    "coupled": lambda: rnn.CoupledInputForgetGateLSTMCell(2, True, None, 3, 0.1, 2, 2),
    "coupled_flat": lambda: rnn.CoupledInputForgetGateLSTMCell(
        3, state_is_tuple=False, layer_norm=True
    ),
    "grid": lambda: rnn.GridLSTMCell(2, True, cell_clip=0.2, num_frequency_blocks=[3], **GRID),
    "grid_flat": lambda: rnn.GridLSTMCell(
        2, True, True, None, None, 1, 1.0, 2, 1, [1, 2], [0, 1], [2, 4], True, False
    ),
    "grid_both": lambda: rnn.BidirectionalGridLSTMCell(
        1, feature_size=3, frequency_skip=1, num_frequency_blocks=[2], backward_slice_offset=-1
    ),
    "frequency": lambda: rnn.TimeFreqLSTMCell(2, True, 0.2, feature_size=4),
    "layer_norm": lambda: rnn_cell.LayerNormLSTMCell(3, True, 1.0, None, 2, layer_norm=True),
    "weight_norm": lambda: rnn_cell.WeightNormLSTMCell(3, True, True, num_proj=2, proj_clip=0.1),
    "groups": lambda: rnn.GLSTMCell(4, num_proj=2, number_of_groups=2, activation=tf.nn.elu),
    "block": lambda: rnn.LSTMBlockCell(3, 0.5, 0.1, True),
    "gru_block": lambda: rnn.GRUBlockCell(3),
    "nas": lambda: rnn.NASCell(3, 2, True),
    "ugrnn": lambda: rnn.UGRNNCell(3),
    "intersection": lambda: rnn.IntersectionRNNCell(3, 3),
    "sru": lambda: rnn.SRUCell(3),
    "ind": lambda: rnn.IndRNNCell(3),
    "indy_gru": lambda: rnn.IndyGRUCell(3),
    "indy_lstm": lambda: rnn.IndyLSTMCell(3),
    "minimal": lambda: rnn_cell.MinimalRNNCell(3),
    "chaos_free": lambda: rnn_cell.CFNCell(3),
    "turing": lambda: rnn_cell.NTMCell(rnn.BasicRNNCell(2), 4, 3, 1, 2, output_dim=2),
    "past": lambda: rnn.AttentionCellWrapper(rnn.BasicLSTMCell(2), 3, 4, 2),
    "past_flat": lambda: rnn.AttentionCellWrapper(rnn.GRUCell(2), 2, state_is_tuple=False),
    "highway": lambda: rnn.HighwayWrapper(rnn.BasicRNNCell(4), False),
    "compiled": lambda: rnn.CompiledWrapper(rnn.BasicRNNCell(2)),
    "cudnn_gru": lambda: cudnn_rnn.CudnnCompatibleGRUCell(3),
    "cudnn_lstm": lambda: cudnn_rnn.CudnnCompatibleLSTMCell(3),
}


def stepped(made, inputs):
    """One step from a state that is not blank. A second call must make no more variables."""

    def raised(part):
        return part + data(*part.shape.as_list()) / 4 + 0.3 if tf.is_tensor(part) else part

    start = tf.nest.map_structure(raised, made.zero_state(2, tf.float32))
    with tf.variable_scope("step") as scope:
        results = made(inputs, start)
        scope.reuse_variables()
        again = made(inputs, results[1])[0]
    slopes_for = [part for part in tf.nest.flatten([inputs, start]) if tf.is_tensor(part)]
    return described(results, *slopes_for), again, str(made.state_size), str(made.output_size)


@for_each(**CELLS)
def cell(make):
    return stepped(make(), data(2, 4))


@model
def cell_phased():
    made = rnn.PhasedLSTMCell(3, True, 0.01)
    return stepped(made, (data(2, 1), data(2, 3)))


@for_each(line=[4], plane=[3, 2], volume=[2, 1, 2])
def convolution(space):
    kind = [rnn.Conv1DLSTMCell, rnn.Conv2DLSTMCell, rnn.Conv3DLSTMCell][len(space) - 1]
    made = kind(input_shape=[*space, 2], output_channels=1, kernel_shape=[2] * len(space))
    return stepped(made, data(2, *space, 2))


@model
def fused():
    steps, start = unsized(data(4, 3, 2), 2), (data(3, 3), data(3, 3) / 2)
    ahead = rnn.LSTMBlockFusedCell(3, 0.3, 0.5, True)(steps, start, sequence_length=[3, 2, 0])
    behind = rnn.TimeReversedFusedRNN(rnn.LSTMBlockFusedCell(2))(steps, dtype=tf.float32)
    adapted = rnn.TimeReversedFusedRNN(rnn.FusedRNNCellAdaptor(rnn.BasicRNNCell(2)))
    return described(
        [ahead, behind, adapted(data(3, 2, 2), None, tf.float32, [3, 1], "own")], steps
    )


@model
def private_projections():
    parts = [data(2, 3), data(2, 1)]
    with tf.variable_scope("split", partitioner=tf.fixed_size_partitioner(2)):
        kept = core_rnn_cell._Linear(parts, 2, True)
    return described([kept(parts), core_rnn_cell._linear(parts[0], 2, False)], gradients=False)


def canonical(make, steps, both, scope):
    """What TF 1.15 documents as the way to run a cuDNN layer's checkpoint on a CPU."""
    with tf.variable_scope(scope):
        if not both:
            cells = rnn.MultiRNNCell([make(), make()])
            return tf.nn.dynamic_rnn(cells, steps, LENGTHS, dtype=tf.float32, time_major=True)
        options = {"dtype": tf.float32, "sequence_length": LENGTHS, "time_major": True}
        sides = ([make(), make()] for _ in range(2))
        outputs, ahead, behind = rnn.stack_bidirectional_dynamic_rnn(*sides, steps, **options)
        return outputs, (ahead[0], behind[0], ahead[1], behind[1])


@for_each(
    lstm=(cudnn_rnn.CudnnLSTM, lambda: cudnn_rnn.CudnnCompatibleLSTMCell(3), True),
    gru=(cudnn_rnn.CudnnGRU, lambda: cudnn_rnn.CudnnCompatibleGRUCell(3), False),
    relu=(cudnn_rnn.CudnnRNNRelu, lambda: rnn.BasicRNNCell(3, tf.nn.relu), False),
)
def cudnn(variant):
    """TF 1.15 runs the layers only on a GPU, so it records their canonical cells."""
    (kind, make, both), steps = variant, data(4, 2, 2)
    if not IS_MIGRATED:
        outputs, states = canonical(make, steps, both, "layer")
        states = [tf.nest.flatten(state)[::-1] for state in states]
        states = tuple(tf.stack(part) for part in zip(*states))  # noqa: B905
    else:
        layer = kind(2, 3, direction="bidirectional" if both else "unidirectional", name="layer")
        outputs, states = layer(steps, sequence_lengths=tf.constant(LENGTHS))
    slopes = tf.gradients(tf.sin(outputs), sorted(tf.trainable_variables(), key=lambda v: v.name))
    return outputs, states, flat(slopes)


@for_each(
    lstm=(cudnn_rnn.CudnnParamsFormatConverterLSTM, [(5, 12)], [12]),
    gru=(cudnn_rnn.CudnnParamsFormatConverterGRU, [(5, 6), (2, 3), (3, 3)], [6, 3, 3]),
)
def cudnn_order(variant):
    """TF 1.15 sorts canonical weights for cuDNN on a CPU, and needs a GPU only to join them."""
    kind, kernels, biases = variant
    converter = kind(1, 3, 2, direction="bidirectional")
    weights = [data(*shape) * side for side in (1, 2) for shape in kernels]
    weights += [data(size) * (side + n) for side in (1, 4) for n, size in enumerate(biases)]
    if not IS_MIGRATED:
        return flat(
            tf.nest.flatten(converter._tf_canonical_to_cu_canonical(weights, None))
        ), weights
    params = converter.tf_canonical_to_opaque(weights)
    return params, converter.opaque_to_tf_canonical(params)


@model
def cudnn_flat_parameters():
    """Restored from the canonical cells' variables, and run with the batch first."""
    steps, start = data(2, 4, 2), data(2, 1, 3)
    if not IS_MIGRATED:
        made = rnn.MultiRNNCell([cudnn_rnn.CudnnCompatibleGRUCell(3)])
        outputs, (state,) = tf.nn.dynamic_rnn(made, steps, LENGTHS, (start[:, 0],))
        return outputs, state
    size = cudnn_rnn_ops.CudnnGRU(1, 3, 2).params_size()
    params = tf.Variable(tf.zeros([size]), validate_shape=False, collections=[], trainable=False)
    saveable = cudnn_rnn.CudnnGRUSaveable(params, 1, 3, 2, scope="cudnn_flat_parameters")
    names = [spec.name for spec in saveable.specs]
    weights = [tf.constant(tf.train.load_variable("./weights", name)) for name in names]
    restored = saveable.restore(weights, None)
    return cudnn_rnn_ops.cudnn_gru(steps, start, restored, False, LENGTHS, time_major=False)


@model
def looked_up():
    families = {rnn: "GRUCell NASCell static_rnn", seq2seq: "LuongAttention BeamSearchDecoder"}
    found = [getattr(family, name) for family, names in families.items() for name in names.split()]
    return [kind.__name__ for kind in found], str(len(vars(cudnn_rnn)) > 10)


def translator(mechanism, unknown, is_greedy):
    table = tf.get_variable("table", [5, 3])
    tokens, lengths = unsized(TOKENS, unknown), unsized(LENGTHS, min(unknown, 1))
    steps, rows = tf.nn.embedding_lookup(table, tokens), tf.shape(tokens)[0] if unknown > 1 else 2
    memory, state = tf.nn.dynamic_rnn(rnn.LSTMBlockCell(3), steps, lengths, dtype=tf.float32)
    inner = rnn.DropoutWrapper(rnn.BasicLSTMCell(3), 0.8)
    made = seq2seq.AttentionWrapper(inner, mechanism(3, memory, lengths), 3, is_greedy)
    start = made.zero_state(rows, tf.float32).clone(cell_state=state)
    if is_greedy:
        given = seq2seq.GreedyEmbeddingHelper(table, tf.fill([rows], 1), 0)
    else:
        given = seq2seq.TrainingHelper(steps, lengths)
    decoder = seq2seq.BasicDecoder(made, given, start, tf.layers.Dense(5))
    return seq2seq.dynamic_decode(decoder, False, is_greedy, 4 if is_greedy else None)[0][0]


def stacked():
    names = "highway block nas ugrnn sru ind indy_gru indy_lstm minimal chaos_free cudnn_gru"
    projected = rnn.InputProjectionWrapper(rnn.OutputProjectionWrapper(rnn.GRUBlockCell(2), 3), 2)
    made = rnn.MultiRNNCell([*(CELLS[name]() for name in names.split()), projected])
    return tf.nn.dynamic_rnn(made, unsized(data(2, 2, 4), 2), dtype=tf.float32)[0]


@for_each(
    known=lambda: translator(seq2seq.LuongAttention, 0, False),
    unknown=lambda: translator(with_options(seq2seq.BahdanauAttention, normalize=True), 2, False),
    greedy=lambda: translator(with_options(seq2seq.LuongAttention, scale=True), 2, True),
    greedy_half_known=lambda: translator(seq2seq.BahdanauAttention, 1, True),
    cells=stacked,
    fused=lambda: rnn.LSTMBlockFusedCell(2)(unsized(data(4, 2, 2), 2), None, tf.float32, LENGTHS)[
        0
    ],
    fused_known=lambda: rnn.LSTMBlockFusedCell(2)(data(4, 2, 2), None, tf.float32)[0],
)
def seeded(make):
    """The seeds of all random ops, and those of an op after the model and after its gradient."""
    tf.set_random_seed(1)
    outputs = make()
    nodes = [op.node_def for op in tf.get_default_graph().get_operations()]
    seeds = [node.attr["seed2"].i for node in nodes if "seed2" in node.attr]
    seeds.append(tf.get_seed(None)[1])
    tf.gradients(outputs, tf.trainable_variables())
    return str([*seeds, tf.get_seed(None)[1]])
