"""Time `tfmigrate records` beside a Python loop over `TFRecordDataset` that does the same work.

    python benchmarks/records_speed.py [--records N]

Both check the checksums and gather the same statistics, with the same code. The loop's time leaves
out importing TensorFlow; tfmigrate's is that of its whole process. Needs the extra `[tf]`.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Reports its own peak, since a child's `ru_maxrss` starts from that of its large parent.
COMMAND = """
import atexit, sys
from migrator.cli import main
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
main()
"""


def write_records(path: Path, count: int) -> None:
    import tensorflow as tf

    rng, examples = random.Random(0), []
    for _ in range(1000):
        example = tf.train.Example()
        features = example.features.feature
        features["image"].bytes_list.value.append(rng.randbytes(784))
        features["label"].int64_list.value.append(rng.randrange(10))
        features["box"].float_list.value.extend(rng.random() for _ in range(4))
        examples.append(example.SerializeToString())
    with tf.io.TFRecordWriter(str(path)) as writer:
        for index in range(count):
            writer.write(examples[index % len(examples)])


def time_command(path: Path, count: int) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    command = [sys.executable, "-c", COMMAND, "records", "--format", "json", str(path)]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - start
    assert json.loads(done.stdout)["records"] == count
    return seconds, int(done.stderr.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def time_loop(path: Path, count: int) -> float:
    import tensorflow as tf

    from tfmigrate.records.features import Features
    from tfmigrate.records.schema import record_class

    features, parse = Features(are_sequences=False), record_class().FromString
    start = time.perf_counter()
    for index, record in enumerate(tf.data.TFRecordDataset(str(path))):
        features.add(parse(record.numpy()).features.entries[:], ("", index))
    seconds = time.perf_counter() - start
    assert features.named()["label"].present == count
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--records", type=int, default=1_200_000)
    most = parser.parse_args().records
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    print("| Records | tfmigrate | Loop over TFRecordDataset | Speed-up |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "data.tfrecord")
        for count in (most // 10, most):
            write_records(path, count)
            (ours, memory), loop = time_command(path, count), time_loop(path, count)
            cells = f"{ours:.1f} s, {memory:.0f} MB | {loop:.1f} s | {loop / ours:.1f}x"
            print(f"| {count:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
