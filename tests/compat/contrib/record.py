"""Runs each public function of the modules here in a graph of its own, and saves its results.

TF1_PYTHON record.py write . [TOPIC...]      also writes the checkpoints; all of it is committed
TF2_PYTHON record.py read FOLDER [TOPIC...]  after tfmigrate has rewritten this folder

A function returns tensors and ops to run in order, functions of the session, or plain values. If it
has variables, all is run once more from the checkpoint that TF 1.15.5 wrote after the first round.
"""

import glob
import importlib
import inspect
import json
import os
import sys
import traceback

import numpy as np
import tensorflow as tf

HERE = os.path.dirname(os.path.abspath(__file__))


def plain(value):
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, float):
        return float(f"{value:.7g}")
    return value.decode("latin-1") if isinstance(value, bytes) else value


def evaluated(output, session):
    if isinstance(output, tf.Operation):
        return session.run(output)
    if tf.is_tensor(output):
        return [output.dtype.base_dtype.name, output.shape.ndims, plain(session.run(output))]
    return plain(output(session) if callable(output) else output)


def run(name, program, checkpoint, weights):
    outputs = tf.nest.flatten(program())
    variables = {name + "/" + variable.op.name: variable for variable in tf.global_variables()}
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        results = [evaluated(output, session) for output in outputs]
        if variables and weights is None:
            session.run(tf.global_variables_initializer())
            tf.train.Saver(variables).restore(session, checkpoint)
        elif variables:
            weights.update(session.run(variables))
        if variables:
            results += [sorted(variables)] + [evaluated(output, session) for output in outputs]
        coordinator.request_stop()
        coordinator.join(threads)
    return results


def record(topic, folder, weights):
    checkpoint, results = os.path.join(HERE, "recorded", topic), {}
    for name, program in inspect.getmembers(importlib.import_module(topic), inspect.isfunction):
        if program.__module__ == topic and not name.startswith("_"):
            with tf.Graph().as_default():
                try:
                    results[name] = run(name, program, checkpoint, weights)
                except Exception:
                    results[name] = traceback.format_exc()
    rows = (json.dumps(name) + ": " + json.dumps(result) for name, result in results.items())
    with open(os.path.join(folder, "recorded", topic + ".json"), "w") as file:
        file.write("{\n" + ",\n".join(rows) + "\n}\n")
    if weights:
        with tf.Graph().as_default(), tf.Session() as session:
            saver = tf.train.Saver({name: tf.Variable(value) for name, value in weights.items()})
            session.run(tf.global_variables_initializer())
            saver.save(session, checkpoint, write_meta_graph=False, write_state=False)


def main(mode, folder, *topics):
    os.makedirs(os.path.join(folder, "recorded"), exist_ok=True)
    every = [os.path.basename(path)[:-3] for path in glob.glob(os.path.join(HERE, "*_models.py"))]
    for topic in topics or sorted(every):
        record(topic, folder, {} if mode == "write" else None)


if __name__ == "__main__":
    main(*sys.argv[1:])
