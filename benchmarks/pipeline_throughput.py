"""Examples a second of migrated pipelines, beside the original queue with 4 threads on TF 1.15.

    python benchmarks/pipeline_throughput.py TF1_PYTHON [NAME...] [--shards N] [--batch-size N]

Run it with an interpreter that has tensorflow and tf-slim. Each program is rewritten by the
command, and both versions are drained through a Session, as a training loop would.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from pipeline_programs import DECODING_ALONE, PROGRAMS

ROOT = Path(__file__).resolve().parent.parent
_RECORDS, _IMAGES = 64_000, 640


def write_data(folder: Path, shards: int) -> None:
    random = np.random.default_rng(0)
    rows = random.integers(0, 256, (_RECORDS // shards, 785), dtype=np.uint8)
    smooth = tf.image.resize(random.integers(0, 256, (16, 16, 3)), [256, 256])
    jpeg = tf.io.encode_jpeg(tf.cast(smooth, tf.uint8)).numpy()
    feature, octets, numbers = tf.train.Feature, tf.train.BytesList, tf.train.Int64List
    jpegs = [jpeg] * max(_IMAGES // shards, 1)
    features = {
        "raw": [{"image": feature(bytes_list=octets(value=[row[1:].tobytes()]))} for row in rows],
        "jpeg": [{"image": feature(bytes_list=octets(value=[each]))} for each in jpegs],
        "text": [{"words": feature(int64_list=numbers(value=r[: 5 + r[0] % 40]))} for r in rows],
    }
    for shard in range(shards):
        (folder / f"picture-{shard}").write_bytes(jpeg)
        rows.tofile(folder / f"bin-{shard}")
        np.savetxt(folder / f"csv-{shard}", rows[:, :10], fmt="%d", delimiter=",")
        label = {"label": feature(int64_list=numbers(value=[shard]))}
        for kind, contents in features.items():
            with tf.io.TFRecordWriter(str(folder / f"{kind}-{shard}")) as writer:
                for content in contents:
                    example = tf.train.Example(features={"feature": content | label})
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
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--rounds", type=int, default=1, help="take the median of so many")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        write_data(data, arguments.shards)
        print(f"{'':30}{'queue':>10}{'migrated':>10}{'ratio':>8}")
        for name in arguments.names:
            program = data / name / "main.py"
            program.parent.mkdir()
            program.write_text(PROGRAMS[name].text(arguments.batch_size))
            original = shutil.copy(program, data / "original.py")
            rewrite = [sys.executable, "-m", "tfmigrate", "rewrite", str(program.parent)]
            subprocess.run(rewrite, cwd=ROOT, capture_output=True, check=True)
            sides = (arguments.tf1_python, original), (sys.executable, program)
            rounds = [
                [rate(python, file, data, arguments.seconds) for python, file in sides]
                for _ in range(arguments.rounds)
            ]
            before, after = np.median(rounds, axis=0)
            print(f"{name:30}{before:10.0f}{after:10.0f}{after / before:7.1f}x", flush=True)
        if any("JPEG" in name for name in arguments.names):
            (program := data / "decoding.py").write_text(DECODING_ALONE)
            alone = rate(sys.executable, program, data, arguments.seconds)
            print(f"{'decoding alone':40}{alone:10.0f}")


if __name__ == "__main__":
    main()
