"""Run the programs of corner_cases.txt on TensorFlow 1 and as migrated, and compare.

    python -m tests.proof.corner_cases [NAME...]

Naming some also prints their migrations. In a case, QUEUE is one pass over two CSV files, LINE
reads `q`, and `b` is drained unless the case runs something itself.
"""

import re
import sys
from pathlib import Path

from .fixtures import FOLDER
from .running import TF1_PYTHON, Runner, migrate, mismatch

HEADER = """import numpy as np
import tensorflow as tf
from drain import drain

FILES = ["digits-0.csv", "digits-2.csv"]
COLUMNS = [[0.0]] * 6
"""
SHORTHAND = {
    "QUEUE": "tf.train.string_input_producer(FILES, 1, shuffle=False)",
    "LINE": "tf.TextLineReader(1).read(q)",
}


def corner_cases():
    """Each case's files, by its name."""
    _, *parts = re.split(r"^@@ (.*)\n", Path(__file__).with_suffix(".txt").read_text(), flags=re.M)
    drain = (FOLDER / "buckets" / "before" / "drain.py").read_text()
    cases = {}
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        text = re.sub(r"\b(QUEUE|LINE)\b", lambda word: SHORTHAND[word[0]], text)
        ending = "" if re.search(r"drain\(|Session", text) else 'drain({"b": b})\n'
        cases[name] = {"main.py": HEADER + text + ending, "drain.py": drain}
    return cases


def main(names):
    if not TF1_PYTHON:
        return "Set TFMIGRATE_TF1_PYTHON to an interpreter that has TensorFlow 1.15.5."
    faults = 0
    with Runner(TF1_PYTHON) as tf1, Runner() as tf2:
        for name, files in corner_cases().items():
            if names and name not in names:
                continue
            original = tf1.run(files)
            try:
                after, result = migrate(files)
            except AssertionError as error:
                fault, outcomes = str(error), []
            else:
                fault = original.error or mismatch(original.printed, tf2.run(after))
                outcomes = [str(pipeline.outcome) for pipeline in result.pipelines]
                if names:
                    print(after["main.py"])
            faults += fault is not None
            print(f"{name} ({', '.join(outcomes)}): {fault or 'ok'}", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
