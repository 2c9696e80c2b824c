"""Small TF 1.15 models. Each returns tensors and ops to run in order, or plain values."""

import os

import numpy as np
import tensorflow as tf
from tensorflow.contrib import legacy_seq2seq, rnn, seq2seq
from tensorflow.contrib.slim.nets import resnet_utils, resnet_v1, resnet_v2
from tensorflow.python.framework import tensor_shape
from tensorflow.python.ops import array_ops, control_flow_ops

slim = tf.contrib.slim
MODELS = {}
LENGTHS = [4, 2]
TOKENS = np.array([[1, 4, 2, 0], [3, 3, 0, 0]], "int32")


def model(function):
    MODELS[function.__name__] = function
    return function


def data(*shape):
    return tf.constant(np.random.RandomState(sum(shape)).uniform(-1, 1, shape), tf.float32)


def after_a_step(outputs):
    loss = tf.reduce_mean(tf.square(outputs - 0.5)) + tf.losses.get_regularization_loss()
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss)
    return outputs, step, outputs


def unrolled(cell):
    return tf.nn.dynamic_rnn(cell, data(2, 4, 3), LENGTHS, dtype=tf.float32)


@model
def resnets():
    outputs = []
    with slim.arg_scope(resnet_utils.resnet_arg_scope()):
        blocks = [resnet_v1.resnet_v1_block("block1", 1, 2, 2)]
        options = {"is_training": False, "include_root_block": False}
        outputs.append(resnet_v1.resnet_v1(data(2, 6, 6, 3), blocks, 3, **options)[0])
        blocks = [resnet_v2.resnet_v2_block("block1", 1, 1, 2)]
        outputs.append(resnet_v2.resnet_v2(data(2, 6, 6, 3), blocks, 3, **options)[0])
    return outputs


@model
def slim_training():
    net = data(4, 4, 4, 2)
    with slim.arg_scope([slim.conv2d], normalizer_fn=slim.batch_norm):
        net = slim.conv2d(net, 3, 3, weights_regularizer=slim.l2_regularizer(0.1))
        net = slim.conv2d(net, 2, 1, normalizer_params={"updates_collections": None, "decay": 0.5})
    net = slim.batch_norm(
        slim.flatten(slim.conv2d_transpose(net, 1, 2, 2)), fused=False, scale=True
    )
    loss = tf.reduce_mean(tf.square(slim.fully_connected(net, 2) - 1))
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    return slim.learning.create_train_op(loss, optimizer, clip_gradient_norm=0.1), loss


@model
def small_epsilon():
    faint = data(2, 3, 3, 2) * 1e-3
    return [
        tf.layers.batch_normalization(faint, epsilon=1e-5, training=True),
        tf.layers.batch_normalization(faint, epsilon=1e-9, training=True, fused=False),
        tf.layers.batch_normalization(faint[:, None], epsilon=1e-7, training=True),
        slim.batch_norm(faint, epsilon=1e-9),
        tf.nn.fused_batch_norm(faint, [1.0, 1.0], [0.0, 0.0], epsilon=0.0)[0],
    ]


@model
def volumes():
    net = tf.layers.conv3d(data(2, 2, 2, 1, 3), 2, 1)
    net = tf.layers.batch_normalization(net, momentum=0.5, training=True)
    net = slim.batch_norm(net * 3, decay=0.5)
    return after_a_step(tf.keras.layers.BatchNormalization(momentum=0.5)(net * 2, training=True))


@model
def transposed_convolutions():
    images = tf.placeholder_with_default(data(2, 3, 3, 2), [None, 3, 3, 2])
    kernel = data(3, 3, 4, 2)
    outputs = [
        tf.nn.conv2d_transpose(images, kernel, [2, 6, 6, 4], [1, 2, 2, 1]),
        tf.nn.atrous_conv2d_transpose(images, kernel, [2, 3, 3, 4], 2, "SAME"),
        tf.nn.conv1d_transpose(images[:, 0], kernel[0], [2, 6, 4], 2),
    ]
    return [tf.reshape(output, output.get_shape()) for output in outputs]


@model
def contrib_layers():
    layers = tf.contrib.layers
    embedded = layers.embed_sequence(TOKENS, 5, 3, unique=True)
    # The gradient of a linear loss would not wait for it, and the update would race with it.
    loss = tf.nn.l2_loss(layers.linear(layers.layer_norm(embedded), 2))
    step = tf.contrib.framework.get_or_create_global_step()
    return layers.optimize_loss(loss, step, 0.1, "Adagrad", clip_gradients=0.5), loss


@model
def slim_image_decoder():
    png = tf.image.encode_png(tf.cast(data(3, 3, 1) * 100 + 100, tf.uint8))
    handler = slim.tfexample_decoder.Image(shape=[3, 3, 1], channels=1)
    return handler.tensors_to_item({"image/encoded": png, "image/format": tf.constant("png")})


@model
def layers():
    net = tf.layers.conv2d(data(4, 4, 4, 2), 3, 3, padding="same", activation=tf.nn.relu)
    net = tf.layers.batch_normalization(net, training=True, momentum=0.5)
    net = tf.layers.max_pooling2d(tf.layers.conv2d_transpose(net, 2, 2, 2), 4, 4)
    net = tf.layers.dense(tf.layers.flatten(net), 3, kernel_regularizer=slim.l1_regularizer(0.1))
    return after_a_step(tf.layers.batch_normalization(tf.layers.Dense(2)(net)))


@model
def core_cells():
    cells = [
        tf.nn.rnn_cell.BasicLSTMCell(3),
        rnn.ResidualWrapper(rnn.GRUCell(3)),
        rnn.LSTMCell(3, use_peepholes=True, num_proj=2),
        rnn.DropoutWrapper(rnn.BasicRNNCell(2), 1.0),
    ]
    return after_a_step(unrolled(rnn.MultiRNNCell(cells))[0])


@model
def contrib_cells():
    cells = [
        rnn.InputProjectionWrapper(rnn.LayerNormBasicLSTMCell(3), 2),
        rnn.LayerNormBasicLSTMCell(2, layer_norm=False),
        rnn.LSTMBlockCell(2, use_peephole=True),
        rnn.OutputProjectionWrapper(rnn.GRUBlockCellV2(2), 3, tf.tanh),
    ]
    return unrolled(rnn.MultiRNNCell(cells))


@model
def bidirectional_stacks():
    def cells():
        return [rnn.BasicRNNCell(2), rnn.BasicRNNCell(1)]

    x, options = data(2, 4, 3), {"dtype": tf.float32, "sequence_length": LENGTHS}
    steps = tf.unstack(x[:, :2], axis=1)
    return (
        rnn.stack_bidirectional_dynamic_rnn(cells(), cells(), x, **options),
        rnn.stack_bidirectional_rnn(cells(), cells(), steps, dtype=tf.float32, scope="static"),
    )


@model
def attention_decoding():
    memory, table = data(2, 4, 3), tf.get_variable("table", [5, 2])
    mechanisms = [
        seq2seq.BahdanauAttention(3, memory, LENGTHS, normalize=True),
        seq2seq.LuongAttention(3, memory, scale=True),
    ]
    cell = seq2seq.AttentionWrapper(rnn.GRUCell(3), mechanisms, [2, 1], alignment_history=True)
    start, head, results = cell.zero_state(2, tf.float32), tf.layers.Dense(5), []
    for helper in (
        seq2seq.TrainingHelper(tf.gather(table, TOKENS), LENGTHS),
        seq2seq.GreedyEmbeddingHelper(table, [1, 3], 0),
    ):
        decoder = seq2seq.BasicDecoder(cell, helper, start, head)
        outputs, state, lengths = seq2seq.dynamic_decode(decoder, False, True, 4)
        results += [outputs, lengths, state.cell_state, state.alignment_history[0].stack()]
    return results


@model
def attention_cell():
    mechanism = seq2seq.BahdanauAttention(2, data(2, 5, 3))
    return unrolled(seq2seq.AttentionWrapper(rnn.GRUCell(2), mechanism, 2))[0]


@model
def sequence_losses():
    given = data(2, 4, 5), tf.constant(TOKENS), tf.sequence_mask(LENGTHS, 4, tf.float32) / 2
    flags = [(1, 1, 0, 0), (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 0, 0), (0, 0, 1, 1), (0, 0, 0, 1)]
    losses = [seq2seq.sequence_loss(*given, *chosen) for chosen in flags]
    steps = [tf.unstack(tensor, axis=1) for tensor in given]
    return losses, legacy_seq2seq.sequence_loss(*steps), seq2seq.tile_batch(given[1], 2)


@model
def unrolled_translation():
    def translate(source, target):
        return legacy_seq2seq.embedding_attention_seq2seq(
            source, target, cell, 5, 5, 2, feed_previous=True
        )

    cell, steps = rnn.GRUCell(2), tf.unstack(TOKENS.T)
    weights = [tf.ones([2])] * 4
    return legacy_seq2seq.model_with_buckets(steps, steps, steps, weights, [(3, 2)], translate)


@model
def images():
    image, contrib = data(5, 6, 2), tf.contrib.image
    turn = contrib.angles_to_projective_transforms(0.3, 5.0, 6.0)
    both = contrib.compose_transforms(turn, contrib.translations_to_projective_transforms([1, 0.5]))
    return (
        contrib.rotate(image, 0.7, "BILINEAR"),
        contrib.translate(image[..., 0], [1, 2]),
        contrib.transform(image[None], both),
        tf.image.per_image_standardization(tf.cast(image * 100 + 100, tf.uint8)),
        tf.image.per_image_standardization(image),
        tf.image.resize(image, [7, 9]),
    )


@model
def changed_meanings():
    rows = tf.where([True, False], data(2, 2), tf.zeros([2, 2]))
    filled = tf.constant([1, 2], shape=[4])
    single = tf.cond(tf.constant(True), lambda: [filled], lambda: [filled])
    labels = tf.nn.softmax(data(2, 3))
    entropy = tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=labels * 2)
    stacked = control_flow_ops.cond(
        tf.constant(True), lambda: array_ops.stack([1]), lambda: filled[:1]
    )
    return (
        (rows, filled, single + 1, stacked, tf.gradients(entropy, labels)),
        (tf.strings.split(["a b", "c"]).indices, tf.reduce_max(tf.nn.dropout(tf.ones([99]), 0.8))),
        (tf.argmax(rows, 0, "best"), tensor_shape.vector(3).as_list()),
    )


@model
def keras_layers():
    net = tf.keras.layers.LSTM(2, return_sequences=True)(data(2, 4, 3))
    net = tf.keras.layers.Dense(3)(tf.keras.layers.GRU(2)(net))
    losses = tf.keras.losses
    return net, losses.cosine(net, data(2, 3)), losses.CosineSimilarity()(net, data(2, 3))


@model
def datasets_and_tables():
    contrib = tf.contrib.data
    numbers = tf.data.Dataset.range(7)
    scalar = tensor_shape.scalar()
    pairs = numbers.map(lambda n: (n, {"twice": n * 2}))
    datasets = (
        pairs.apply(contrib.sliding_window_batch(3, window_shift=2)).skip(1),
        pairs.apply(contrib.assert_element_shape((scalar, {"twice": scalar}))),
        numbers.apply(contrib.batch_and_drop_remainder(3)).repeat().skip(2),
        numbers.map(tf.range).apply(contrib.padded_batch_and_drop_remainder(3, [None])),
    )
    table = tf.contrib.lookup.index_table_from_tensor(mapping=["a", "b"], num_oov_buckets=1)
    words = tf.contrib.lookup.index_to_string(tf.constant([1, 5], tf.int64), ["a", "b"])
    firsts = [dataset.make_one_shot_iterator().get_next() for dataset in datasets]
    return firsts, table.lookup(words)


@model
def bucketing_queue():
    length = tf.train.slice_input_producer([[1, 5, 2, 6, 1]], 1, shuffle=False)[0]
    bucket = tf.contrib.training.bucket_by_sequence_length
    lengths, (batch,) = bucket(length, [tf.range(length)], 3, [4], dynamic_pad=True)
    return tf.concat([lengths[:, None], batch], 1)


@model
def distributions():
    family = tf.contrib.distributions
    one = family.MultivariateNormalDiag(data(2, 3), data(3) + 2)
    other = family.MultivariateNormalDiag(tf.zeros([3]))
    values = one.log_prob(data(4, 2, 3)), one.entropy(), family.kl_divergence(one, other)
    return values, tf.shape(one.sample(5)), family.Bernoulli(probs=0.3).log_prob(1)


@model
def hyperparameters():
    hparams = tf.contrib.training.HParams(rate=0.5, sizes=[1], name="a", deep=False, steps=1)
    seen = [str(hparams.parse("rate=2,sizes=[3, 4],name=b/c.d,deep=true")), repr(hparams)]
    for text in ("steps=1.5", "size=1", "sizes=3", "rate=1,rate=2", "deep=yes", "rate", "deep=0"):
        try:
            seen.append(hparams.parse(text).to_json(sort_keys=True))
        except ValueError:
            seen.append("refused")
    return " | ".join(seen)


@model
def vocabulary():
    processor = tf.contrib.learn.preprocessing.VocabularyProcessor
    texts, seen = ["It's a well-known CamelCase, a NASA ASCIIText", "b a b It's", ""], []
    for least in (0, 1):
        words = processor(8, least).fit(texts)
        ids = np.array(list(words.transform([*texts, "new a"])))
        seen += [ids, len(words.vocabulary_), "|".join(words.reverse(ids))]
    saved = os.path.join(os.path.dirname(os.path.abspath(__file__)), "vocabulary.pickle")
    if not os.path.exists(saved):
        words.save(saved)
    return seen, np.array(list(processor.restore(saved).transform(texts)))
