"""Run small programs in fixtures/data and compare what they print.

A program reports with `print(label, *values)`. The values keep their types, and a graph tensor
stands for its dtype and static shape. The start of the label says how to compare.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tfmigrate.codemods.engine.rewrite import rewrite_sources
from tfmigrate.codemods.findings import Status
from tfmigrate.comparison import Order, first_difference

TF1_PYTHON = os.environ.get("TFMIGRATE_TF1_PYTHON")
WORKER = Path(__file__).with_name("worker.py")
ORDERS = {"any order": Order.MULTISET, "shuffled": Order.ROWS}


@dataclass
class Run:
    printed: dict = field(default_factory=dict)
    queue_ops: list = field(default_factory=list)
    sessions: int = 0
    error: str | None = None


class Runner:
    """One interpreter with TensorFlow loaded, for any number of programs."""

    def __init__(self, python=sys.executable, worker=WORKER):
        self._scratch = tempfile.TemporaryDirectory()
        self._log = Path(self._scratch.name, "log")
        settings = {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": ""}
        settings |= {"TMPDIR": self._scratch.name, "TF_USE_LEGACY_KERAS": "1"}
        # Importing TensorFlow 2 in this process sets the variable, and TensorFlow 1.15 obeys it.
        inherited = {name: value for name, value in os.environ.items() if name != "TF2_BEHAVIOR"}
        with self._log.open("w") as log:
            self._worker = subprocess.Popen(
                [python, str(worker)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=inherited | settings,
                text=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._worker.communicate()
        self._scratch.cleanup()

    def run(self, files):
        """Run `main.py` of the texts given by path."""
        with tempfile.TemporaryDirectory() as folder:
            write_tree(Path(folder), files)
            print(json.dumps(folder), file=self._worker.stdin, flush=True)
            reply = self._worker.stdout.readline()
        if not reply:
            raise RuntimeError(f"The worker stopped:\n{self._log.read_text()[-2000:]}")
        return Run(**json.loads(reply))


def write_tree(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def migrate(files, rules=None):
    """The texts after the rules, and the engine's result. A second run must change nothing."""
    result = rewrite_sources(files, rules)
    assert [finding for finding in result.findings if finding.status is Status.ERROR] == []
    assert [f for f in result.findings if f.message.startswith("Internal error")] == []
    after = files | {path: source.text for path, source in result.changed.items()}
    assert list(rewrite_sources(after, rules).changed) == [], "a second rewrite changes files"
    return after, result


def mismatch(expected, run):
    """How `run` departs from what the original printed, or None."""
    if run.error:
        return run.error
    if not expected or expected.keys() != run.printed.keys():
        return f"labels: expected {sorted(expected)}, got {sorted(run.printed)}"
    for label, values in expected.items():
        order = next((o for start, o in ORDERS.items() if label.startswith(start)), Order.SEQUENCE)
        if difference := first_difference(values, run.printed[label], order):
            return f"{label}: {difference}"
    return None
