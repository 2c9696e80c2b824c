"""A native training step against the Session's, on the same TensorFlow.

    python benchmarks/native_step.py [--rounds N]

Each program is migrated with and without `--native`, and times its own loop. The sides take turns.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import tfmigrate

PROGRAM = """\
import time
import numpy as np
import tensorflow as tf
slim = tf.contrib.slim

images = tf.placeholder(tf.float32, [None, {side}, {side}, 3])
labels = tf.placeholder(tf.int64, [None])
net = slim.conv2d(images, {width}, 3, normalizer_fn=slim.batch_norm)
net = slim.conv2d(net, {width}, 3, stride=2, normalizer_fn=slim.batch_norm)
logits = slim.fully_connected(slim.flatten(net), 10, activation_fn=None)
loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
    train_op = tf.train.AdamOptimizer().minimize(loss)

x = np.random.rand({batch}, {side}, {side}, 3).astype("float32")
y = np.random.randint(10, size={batch})
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    for steps in (10, {steps}):
        started = time.perf_counter()
        for _ in range(steps):
            _, value = sess.run([train_op, loss], {{images: x, labels: y}})
print((time.perf_counter() - started) / {steps})
"""
MODELS = {
    "small": {"batch": 10, "side": 8, "width": 8, "steps": 2000},
    "large": {"batch": 64, "side": 32, "width": 64, "steps": 30},
}


def sides(program: str) -> dict[str, dict[str, str]]:
    session, native = (
        tfmigrate.rewrite({"main.py": program}, native=n).files for n in (False, True)
    )
    compiled = native["main.py"].replace("autograph=False", "autograph=False, jit_compile=True")
    return {"Session": session, "native": native, "jit_compile": native | {"main.py": compiled}}


def seconds(files: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        done = subprocess.run(
            [sys.executable, "main.py"], cwd=folder, capture_output=True, check=True
        )
    return float(done.stdout.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    for name, sizes in MODELS.items():
        programs = sides(PROGRAM.format(**sizes))
        taken = [{side: seconds(files) for side, files in programs.items()} for _ in range(rounds)]
        medians = {side: statistics.median(each[side] for each in taken) for side in programs}
        for side, median in medians.items():
            print(f"{name:6} {side:12} {median * 1000:8.2f} ms  {medians['Session'] / median:.2f}x")


if __name__ == "__main__":
    main()
