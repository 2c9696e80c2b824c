"""What programs printed on TensorFlow 1.15.5, kept for machines that do not have it."""

import gzip
import json

from .running import mismatch


def read_recording(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def record(path, files, tf1):
    run = tf1.run(files)
    if run.error:
        raise AssertionError(f"the original fails on TensorFlow 1: {run.error}")
    # Threads give another order each time, which is no reason to touch the file.
    if not path.exists() or mismatch(read_recording(path), run):
        text = json.dumps(run.printed, separators=(",", ":"))
        path.write_bytes(gzip.compress(text.encode(), mtime=0))
