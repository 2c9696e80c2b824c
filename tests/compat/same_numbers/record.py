"""Runs every model of `models.py` from one checkpoint, and saves what it computes.

TF1_PYTHON record.py write OUT.npz   writes the checkpoint first; both files are committed
TF2_PYTHON record.py read OUT.npz    after tfmigrate has rewritten this folder
"""

import os
import sys
import traceback

import models
import numpy as np
import tensorflow as tf

CHECKPOINT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "weights")


def scramble(session, rng):
    for variable in tf.global_variables():
        if variable in tf.trainable_variables() or "moving_" in variable.name:
            shape = variable.shape.as_list()
            spread = 1.5 / np.sqrt(max(np.prod(shape[:-1]), 4))
            centre = 1.0 if "variance" in variable.name or "gamma" in variable.name else 0.0
            variable.load(centre + rng.uniform(-spread, spread, shape), session)


def run(name, model, weights, results):
    outputs = tf.nest.flatten(model())
    variables = {name + "/" + v.op.name: v for v in tf.global_variables()}
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        session.run(tf.tables_initializer())
        if weights is not None:
            scramble(session, np.random.RandomState(0))
            weights.update(session.run(variables))
        elif variables:
            tf.train.Saver(variables).restore(session, CHECKPOINT)
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        for index, output in enumerate(outputs):
            value = session.run(output) if isinstance(output, (tf.Tensor, tf.Operation)) else output
            results[f"{name}:{index}"] = np.array(
                np.array(value).tolist() if value is not None else 0
            )
            if isinstance(output, tf.Tensor):
                results[f"{name}:{index}:type"] = f"{output.dtype.name} {output.shape.ndims}"
        coordinator.request_stop()
        coordinator.join(threads)
        results[f"{name}:variables"] = " ".join(sorted(variables))
        after = session.run([variables[key] for key in sorted(variables)])
        results[f"{name}:after"] = [np.abs(value).mean() for value in after]


def main(mode, out):
    weights, results = {} if mode == "write" else None, {}
    for name, model in models.MODELS.items():
        with tf.Graph().as_default():
            try:
                run(name, model, weights, results)
            except Exception:
                results[f"{name}:error"] = traceback.format_exc()
    names = sorted(results)
    np.savez_compressed(out, np.array(names), *[results[name] for name in names])
    if weights:
        with tf.Graph().as_default(), tf.Session() as session:
            variables = {name: tf.Variable(value) for name, value in weights.items()}
            session.run(tf.global_variables_initializer())
            tf.train.Saver(variables).save(
                session, CHECKPOINT, write_meta_graph=False, write_state=False
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
