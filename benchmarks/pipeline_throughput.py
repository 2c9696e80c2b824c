"""Examples a second of migrated pipelines, beside the original queue with 4 threads on TF 1.15.

    python benchmarks/pipeline_throughput.py TF1_PYTHON [NAME...] [--shards N] [--seconds S]

Run it with an interpreter that has tensorflow and tf-slim. Each program is rewritten by the
command, and both versions are drained through a Session, as a training loop would.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf

ROOT = Path(__file__).resolve().parent.parent
_RECORDS, _IMAGES = 64_000, 640

_START = """import glob, sys, time
import tensorflow as tf
files = sorted(glob.glob(sys.argv[1] + "/{kind}-*"))
"""
_QUEUE = "queue = tf.train.string_input_producer(files)\n"
_FEATURES = (
    '{"image": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)}'
)
_PARSE = f"""_, record = tf.TFRecordReader().read(queue)
example = tf.parse_single_example(record, {_FEATURES})
label = tf.cast(example["label"], tf.int32)
"""
_RAW = """image = tf.reshape(tf.decode_raw(example["image"], tf.uint8), [28, 28, 1])
image = tf.cast(image, tf.float32) / 255
"""
_HELPER = (
    "def read_example(queue):\n"
    + "".join(f"    {line}\n" for line in (_PARSE + _RAW).splitlines())
    + "    return image, label\n"
)
_END = """images, labels = tf.train.shuffle_batch([image, label], 64, 1000, 500, num_threads=4)
total = tf.Variable(0, name="total").assign_add(tf.size(labels))
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    coord = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coord)
    for _ in range(30):
        first = sess.run([images, total])[1]
    start = time.time()
    while time.time() - start < float(sys.argv[2]):
        last = sess.run([images, total])[1]
    print((last - first) / (time.time() - start))
    coord.request_stop()
    coord.join(threads)
"""
# Each program's kind of file, and its code from the files to `image` and `label`.
PROGRAMS = {
    "small records": ("raw", _QUEUE + _PARSE + _RAW),
    "small records, helper": ("raw", _HELPER + _QUEUE + "image, label = read_example(queue)\n"),
    "small records, shim": (
        "raw",
        _HELPER + _QUEUE + 'image, label = globals()["read_example"](queue)\n',
    ),
    "CSV": (
        "csv",
        _QUEUE
        + """_, line = tf.TextLineReader().read(queue)
columns = tf.decode_csv(line, [[0.0]] * 10)
image = tf.stack(columns[1:])
label = columns[0]
""",
    ),
    "fixed length": (
        "bin",
        _QUEUE
        + """_, record = tf.FixedLengthRecordReader(785).read(queue)
octets = tf.decode_raw(record, tf.uint8)
label = tf.cast(octets[0], tf.int32)
image = tf.cast(tf.reshape(octets[1:], [28, 28, 1]), tf.float32) / 255
""",
    ),
    "JPEG": (
        "jpeg",
        _QUEUE
        + _PARSE
        + """image = tf.image.decode_jpeg(example["image"], channels=3)
image = tf.image.random_flip_left_right(tf.image.resize_images(image, [64, 64]))
""",
    ),
    "slim provider": (
        "jpeg",
        f"""slim = tf.contrib.slim
features = dict({_FEATURES}, format=tf.FixedLenFeature([], tf.string, "jpeg"))
decoder = slim.tfexample_decoder.TFExampleDecoder(features, {{
    "image": slim.tfexample_decoder.Image("image", "format"),
    "label": slim.tfexample_decoder.Tensor("label")}})
data = slim.dataset.Dataset(files, tf.TFRecordReader, decoder, 0, {{}})
image, label = slim.dataset_data_provider.DatasetDataProvider(data).get(["image", "label"])
image = tf.image.resize_images(image, [64, 64])
""",
    ),
}


def write_data(folder: Path, shards: int) -> None:
    random = np.random.default_rng(0)
    rows = random.integers(0, 256, (_RECORDS // shards, 785), dtype=np.uint8)
    smooth = tf.image.resize(random.integers(0, 256, (16, 16, 3)), [256, 256])
    jpeg = tf.io.encode_jpeg(tf.cast(smooth, tf.uint8)).numpy()
    images = {"raw": [row[1:].tobytes() for row in rows], "jpeg": [jpeg] * (_IMAGES // shards)}
    for shard in range(shards):
        rows.tofile(folder / f"bin-{shard}")
        np.savetxt(folder / f"csv-{shard}", rows[:, :10], fmt="%d", delimiter=",")
        for kind, contents in images.items():
            with tf.io.TFRecordWriter(str(folder / f"{kind}-{shard}")) as writer:
                for content in contents:
                    example = tf.train.Example()
                    example.features.feature["image"].bytes_list.value.append(content)
                    example.features.feature["label"].int64_list.value.append(shard)
                    writer.write(example.SerializeToString())


def rate(python: str, program: Path, data: Path, seconds: float) -> float:
    command = [python, str(program), str(data), str(seconds)]
    env = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    env.pop("TF2_BEHAVIOR", None)  # Our own import of TensorFlow set it, and 1.15 obeys it.
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return float(done.stdout.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tf1_python")
    parser.add_argument("names", nargs="*", default=list(PROGRAMS))
    parser.add_argument("--shards", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=4)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        write_data(data, arguments.shards)
        print(f"{'':24}{'queue':>10}{'migrated':>10}{'ratio':>8}")
        for name in arguments.names:
            kind, code = PROGRAMS[name]
            program = data / name / "main.py"
            program.parent.mkdir()
            program.write_text(_START.format(kind=kind) + code + _END)
            before = rate(arguments.tf1_python, program, data, arguments.seconds)
            rewrite = [sys.executable, "-m", "migrator", "rewrite", str(program.parent)]
            subprocess.run(rewrite, cwd=ROOT, capture_output=True, check=True)
            after = rate(sys.executable, program, data, arguments.seconds)
            print(f"{name:24}{before:10.0f}{after:10.0f}{after / before:7.1f}x", flush=True)


if __name__ == "__main__":
    main()
