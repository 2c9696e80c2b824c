"""Runs the models of `models.py` from one checkpoint, and saves what they compute.

TF1_PYTHON record.py write recorded.json   writes the checkpoint first; both are committed
TF2_PYTHON record.py read OUT.json         after tfmigrate has rewritten this folder

A pattern after these keeps to the models that it matches.
"""

import json
import re
import sys
import traceback

import models
import numpy as np
import tensorflow as tf

CHECKPOINT = "./weights"
CONFIG = tf.ConfigProto()
CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True  # It costs more than the runs.
CONFIG.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0


def scrambled(variable):
    rng, shape = np.random.RandomState(len(variable.op.name)), variable.shape.as_list()
    return np.float32(rng.uniform(-0.8, 0.8, shape) + variable.op.name.endswith(("period", "_on")))


def run(name, weights):
    """Plain values stay as they are, and tensors become lists. `weights` are filled, or read."""
    results = tf.nest.flatten(models.MODELS[name]())
    tensors = {index: part for index, part in enumerate(results) if tf.is_tensor(part)}
    if not tensors:
        return results
    variables = {f"{name}/{variable.op.name}": variable for variable in tf.global_variables()}
    with tf.Session(config=CONFIG) as session:
        if weights is not None:
            weights.update({key: scrambled(variable) for key, variable in variables.items()})
            starts = [variable.initializer for variable in variables.values()]
            session.run(starts, {v.initializer.inputs[1]: weights[k] for k, v in variables.items()})
        elif variables:
            tf.train.Saver(variables).restore(session, CHECKPOINT)
        for index, value in session.run(tensors).items():
            results[index] = [float(f"{number:.6g}") for number in np.ravel(value)]
    return results


def main(mode, out, pattern=""):
    weights, results = {} if mode == "write" else None, {}
    for name in filter(re.compile(pattern).search, models.MODELS):
        with tf.Graph().as_default():
            try:
                results[name] = run(name, weights)
            except Exception:
                results[name] = traceback.format_exc()
    rows = [f"{json.dumps(name)}: {json.dumps(result)}" for name, result in results.items()]
    with open(out, "w") as file:
        file.write("{\n" + ",\n".join(rows) + "\n}\n")
    if weights:
        names = sorted(weights)
        with tf.Session(config=CONFIG) as session:
            tensors = {"tensor_names": names, "tensors": [weights[name] for name in names]}
            whole = [""] * len(names)
            session.run(tf.raw_ops.SaveV2(prefix=CHECKPOINT, shape_and_slices=whole, **tensors))


if __name__ == "__main__":
    main(*sys.argv[1:])
