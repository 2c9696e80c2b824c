"""Small training programs, one for each shape that `--native` converts or refuses, in *.txt.

    python -m tests.proof.native.cases [--record] [--show] [NAME...]

They read as those of `corner_cases`, with `=> native` or `=> session: the cause`.
"""

from functools import cache
from pathlib import Path

from tfmigrate.codemods.rules import selection

from ..corner_cases import Case, check_cases, sections, split_header
from ..running import migrate

FOLDER = Path(__file__).parent
HEADER = """import os
import tempfile
import numpy as np
import tensorflow as tf
slim = tf.contrib.slim
rng = np.random.RandomState(0)
X, Y = rng.randn(12, 4).astype("float32"), rng.randn(12, 2).astype("float32")
def fixed(shape, dtype=tf.float32, partition_info=None):
    shape = [int(size) for size in shape]
    return tf.constant(np.random.RandomState(sum(shape)).normal(0, 0.5, shape), dtype)
"""


@cache
def native_cases():
    cases = []
    for path in sorted(FOLDER.glob("*.txt")):
        for name, text in sections("@@", path.read_text())[1].items():
            outcomes, known_fault, text = split_header(text)
            main, others = sections("--", text)
            files = {"main.py": HEADER + main, **others}
            cases.append(Case(name, files, outcomes, known_fault, FOLDER))
    return cases


def migrate_natively(files):
    """The texts, and the outcome of each program."""
    after, result = migrate(files, selection(native=True))
    return after, [f"{p.outcome}: {p.cause}".rstrip(": ") for p in result.programs]


if __name__ == "__main__":
    raise SystemExit(check_cases(native_cases(), migrate_natively, __doc__))
