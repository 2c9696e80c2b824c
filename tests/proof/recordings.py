"""What programs printed on TensorFlow 1.15.5, kept for machines that do not have it."""

import gzip
import hashlib
import json

from .running import Run, mismatch


def read_recording(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def record(path, files, tf1):
    run = tf1.run(files)
    if run.error:
        raise AssertionError(f"the original fails on TensorFlow 1: {run.error}")
    # Threads give another order each time, which is no reason to touch the file.
    if not path.exists() or mismatch(read_recording(path), run):
        _write(path, run.printed)


def _write(path, printed):
    text = json.dumps(printed, separators=(",", ":"))
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


class CachingRunner:
    """Runs each program once, and keeps what it printed in a folder, under a hash of its text."""

    def __init__(self, runner, folder):
        self._runner, self._folder = runner, folder
        folder.mkdir(parents=True, exist_ok=True)

    def run(self, files):
        path = self._folder / f"{hashlib.sha256(json.dumps(files).encode()).hexdigest()}.json.gz"
        if path.exists():
            return Run(read_recording(path))
        run = self._runner.run(files)
        if not run.error:
            _write(path, run.printed)
        return run
