"""Learn to read digits: python digits.py fixtures/data/digits-0.tfrecord"""
import sys

import tensorflow as tf


def inputs(files):
    queue = tf.train.string_input_producer(files, shuffle=False)
    _, record = tf.TFRecordReader().read(queue)
    digit = tf.parse_single_example(record, FEATURES)
    pixels = tf.reshape(tf.decode_raw(digit["pixels"], tf.uint8), [64])  # 8 by 8
    return tf.train.batch([pixels / 16, digit["label"]], batch_size=8)


FEATURES = {"pixels": tf.io.FixedLenFeature([], tf.string),
            "label": tf.io.FixedLenFeature([], tf.int64)}
images, labels = inputs(sys.argv[1:])
weights = tf.Variable(tf.zeros([64, 10]))
errors = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=images @ weights)
loss = tf.reduce_mean(errors)
step = tf.train.GradientDescentOptimizer(0.5).minimize(loss)

with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    tf.train.start_queue_runners(sess)
    for _ in range(50):
        sess.run(step)
    print("loss %.3f" % sess.run(loss))
