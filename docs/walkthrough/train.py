import tensorflow as tf

import reader

slim = tf.contrib.slim

tf.app.flags.DEFINE_string("data", "data/*.tfrecord", "The records to train on.")
tf.app.flags.DEFINE_string("restore", "", "A checkpoint to go on from.")
tf.app.flags.DEFINE_string("save", "", "Where to write a checkpoint.")
FLAGS = tf.app.flags.FLAGS


def main(_):
    images, labels = reader.inputs(FLAGS.data, batch_size=10, epochs=3)
    net = slim.conv2d(images, 4, [3, 3], normalizer_fn=slim.batch_norm)
    logits = slim.fully_connected(slim.flatten(net), 10, activation_fn=None)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    train_op = slim.learning.create_train_op(loss, tf.train.GradientDescentOptimizer(0.05))
    saver = tf.train.Saver()

    with tf.Session() as sess:
        sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        if FLAGS.restore:
            saver.restore(sess, FLAGS.restore)
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess, coord)
        losses = []
        try:
            while True:
                losses.append(sess.run(train_op))
        except tf.errors.OutOfRangeError:
            print("%d steps, loss from %.4f to %.4f" % (len(losses), losses[0], losses[-1]))
        coord.request_stop()
        coord.join(threads)
        if FLAGS.save:
            saver.save(sess, FLAGS.save, write_meta_graph=False, write_state=False)


if __name__ == "__main__":
    tf.app.run()
