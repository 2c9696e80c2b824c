import tensorflow as tf


def read_digit(filename_queue):
    _, serialized = tf.TFRecordReader().read(filename_queue)
    features = tf.parse_single_example(serialized, features={
        "pixels": tf.FixedLenFeature([], tf.string),
        "label": tf.FixedLenFeature([], tf.int64),
    })
    # One byte a pixel, 0 to 16.
    image = tf.reshape(tf.decode_raw(features["pixels"], tf.uint8), [8, 8, 1])
    return tf.to_float(image) / 16, features["label"]


def inputs(pattern, batch_size, epochs):
    filenames = sorted(tf.gfile.Glob(pattern))
    filename_queue = tf.train.string_input_producer(filenames, epochs, shuffle=False)
    image, label = read_digit(filename_queue)
    return tf.train.batch([image, label], batch_size)
